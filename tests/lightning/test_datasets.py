import json
import shutil
import sys
from pathlib import Path

import pytest
import torch

from pyg_deepwalk import Embeddings
from pyg_deepwalk.cli import main
from pyg_deepwalk.io.checkpoint import KEY

CONFIGS = Path(__file__).parents[2] / "lightning_configs"
CHECKPOINT = "lightning_logs/version_0/checkpoints/last.ckpt"
FIT = ["fit", "--model.embedding_dim=8", "--model.classifiers=logistic", "--model.repeats=1"]
KARATE, FAKE = "torch_geometric.datasets.KarateClub", "torch_geometric.datasets.FakeDataset"
PLAIN = ["--trainer.limit_val_batches=0"]


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def report(version=0):
    path = Path(f"lightning_logs/version_{version}/test-node-classification.json")
    return json.loads(path.read_text())["rows"][0]["mean"]


def test_cora_is_scored_on_its_public_split_also_from_the_checkpoint_alone(real_data, monkeypatch):
    shutil.copytree(real_data / "cora", "datasets/Cora/raw")
    main(["fit", f"--config={CONFIGS}/cora.yaml"])
    first, checkpoint = report(), Path(CHECKPOINT).resolve()
    assert 0.65 < first["accuracy"] < 0.76  # Random 80/20 splits give about 0.85.
    monkeypatch.chdir("datasets")
    main(["test", f"--ckpt_path={checkpoint}"])
    assert report() == first
    main(["test", f"--ckpt_path={checkpoint}", "--data.split=random", "--model.repeats=1"])
    assert report(1)["accuracy"] > 0.8


def test_flags_name_a_dataset_and_override_a_config(capsys):
    sizes = ["--data.graph.init_args.avg_num_nodes", "60", "--data.graph.avg_degree=4"]
    main([*FIT, *PLAIN, f"--data.graph={FAKE}", *sizes])
    stored = torch.load(CHECKPOINT, weights_only=True)[KEY]["run"]["data"]["graph"]
    assert stored == {"class_path": FAKE, "init_args": {"avg_num_nodes": 60, "avg_degree": 4}}
    assert 40 < len(Embeddings.load(CHECKPOINT)) < 80
    with pytest.raises(SystemExit, match="0"):
        main(["fit", f"--config={CONFIGS}/cora.yaml", "--print_config", "--data.graph.name=PubMed"])
    assert "root: datasets name: PubMed" in " ".join(capsys.readouterr().out.split())


def test_a_saved_data_is_a_graph(blocks):
    data = blocks.graph.to_data()
    data.y = torch.tensor(blocks.labels.y)
    torch.save(data, "graph.pt")
    main([*FIT, *PLAIN, "--data.graph=graph.pt"])
    main(["test", f"--ckpt_path={CHECKPOINT}"])
    assert report(1)["accuracy"] > 0.8


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([f"--data.graph.class_path={FAKE}", "--data.graph.num_graphs=3"], "FakeDataset holds 3"),
        ([f"--data.graph={KARATE}", "--data.graph.colour=red"], "KarateClub.*colour"),
        (["--data.graph.class_path=collections.Counter"], "not a subclass of PyG's Dataset"),
        (["--data.graph.name=Cora"], "takes a class_path"),
    ],
)
def test_a_faulty_dataset_is_refused(args, message):
    with pytest.raises(SystemExit, match=message):
        main([*FIT, *args])


def test_a_checkpoint_imports_no_class_that_the_command_does_not_name(monkeypatch):
    source = "from torch_geometric.datasets import KarateClub\nclass Club(KarateClub): pass\n"
    Path("own_dataset.py").write_text(source)
    monkeypatch.syspath_prepend(".")
    own = {"class_path": "own_dataset.Club"}
    main([*FIT, *PLAIN, f"--data.graph={KARATE}"])
    for changes in (
        {"graph": own},
        {"graph": json.dumps(own)},
        {"graph": {"class_path": KARATE, "init_args": {"transform": own}}},
        {"graph": {"class_path": KARATE, "init_args": {"transform": [own]}}},
        {"graph": {"class_path": "torch_geometric.transforms.ToUndirected"}},
        {"labels": own},
        {"features": own},
    ):
        checkpoint = torch.load(CHECKPOINT, weights_only=True)
        checkpoint[KEY]["run"]["data"] |= changes
        torch.save(checkpoint, "changed.ckpt")
        with pytest.raises(SystemExit):
            main(["fit", "--ckpt_path=changed.ckpt", "--output=z.npz"])
        assert "own_dataset" not in sys.modules
    main(["predict", f"--ckpt_path={CHECKPOINT}", "--output=z.npz", f"--data.graph={own}"])
    assert sys.modules.pop("own_dataset")


def test_a_config_may_give_a_dataset_a_transform():
    loops = "{class_path: torch_geometric.transforms.AddSelfLoops}"
    main([*FIT, *PLAIN, f"--data.graph={KARATE}", f"--data.graph.transform={loops}"])
    with pytest.raises(SystemExit, match=r"AddSelfLoops.*--config or --data\.graph again"):
        main(["test", f"--ckpt_path={CHECKPOINT}"])
    args = {"transform": {"class_path": "torch_geometric.transforms.AddSelfLoops"}}
    graph = {"class_path": KARATE, "init_args": args}
    Path("club.yaml").write_text(json.dumps({"data": {"graph": graph}}))
    main(
        ["test", f"--config={CONFIGS}/cora.yaml", "--config=club.yaml", f"--ckpt_path={CHECKPOINT}"]
    )
    assert report(1)["accuracy"] > 0.5
