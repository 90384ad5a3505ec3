import json
import re
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from lightning.pytorch import LightningModule
from platforms import KILLED, posix

from pyg_deepwalk import Embedder, Embeddings, embed
from pyg_deepwalk.cli import main
from pyg_deepwalk.skipgram.cpu.step import CpuStep

CONFIGS = Path(__file__).parents[2] / "lightning_configs"
CHECKPOINT = "lightning_logs/version_0/checkpoints/last.ckpt"
FIT = ["fit", "--data.graph=edges.csv", "--model.embedding_dim=16"]


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch, blocks):
    monkeypatch.chdir(tmp_path)
    edges = (f"n{a},n{b}\n" for a, b in zip(blocks.graph.row, blocks.graph.col, strict=True))
    Path("edges.csv").write_text("source,target\n" + "".join(edges))
    labels = [f"n{i},kind {y},x\n" for i, y in enumerate(blocks.labels.y)]
    Path("labels.csv").write_text("id,sort,other\n" + "".join(labels[:20:-1]))


def scores(name, version=0):
    report = json.loads(Path(f"lightning_logs/version_{version}/{name}.json").read_text())
    return {row["name"]: row["mean"] for row in report["rows"]}


def test_a_graph_alone_trains_and_its_checkpoint_alone_exports_what_embed_gives():
    main(FIT)
    Path("edges.csv").rename("moved.csv")
    main(["predict", "--ckpt_path", CHECKPOINT, "--output", "z.parquet"])
    found = Embeddings.load("z.parquet")
    expected = embed("moved.csv", embedding_dim=16, seed=0)
    assert found.ids == expected.ids
    assert (found.vectors == expected.vectors).all()


def test_sharpening_gives_what_embed_gives_and_reports_name_it(capsys):
    Path("sizes.csv").write_text("id,size\n" + "".join(f"n{i},{i % 7}\n" for i in range(400)))
    steps = ["--model.smooth=2", "--model.whiten=true", "--data.features=sizes.csv"]
    main([*FIT, *steps, "--data.labels=labels.csv", "--data.label.column=sort"])
    assert "DeepWalk + features + smoothing (2 hops) + whitening" in capsys.readouterr().out
    main(["predict", "--ckpt_path", CHECKPOINT, "--output", "z.npz"])
    expected = embed(
        "edges.csv", embedding_dim=16, seed=0, smooth=2, whiten=True, features="sizes.csv"
    )
    for path in ("z.npz", CHECKPOINT):
        assert (Embeddings.load(path).vectors == expected.vectors).all()
    with pytest.raises(SystemExit, match="features=True, not False"):
        main(["fit", "--ckpt_path", CHECKPOINT, "--data.features=false"])


def test_sequences_give_what_embed_gives_with_its_epochs_also_after_a_resume():
    rows = np.random.default_rng(0).integers(60, size=(300, 9))
    Path("carts.txt").write_text("".join(" ".join(map(str, r)) + "\n" for r in rows) + "x x\n")
    expected = embed("carts.txt", sequences=True, embedding_dim=16, seed=3)
    assert expected.metadata["epochs"] > 2
    args = [*FIT, "--data.graph=carts.txt", "--data.sequences=true", "--seed_everything=3"]
    main([*args, "--output=whole.npz"])
    main([*args, "--trainer.max_steps=2", "--checkpoint.dirpath=."])
    main(["fit", "--ckpt_path=last.ckpt", "--output=resumed.npz"])
    for name in ("whole.npz", "resumed.npz"):
        np.testing.assert_array_equal(Embeddings.load(name).vectors, expected.vectors)
    with pytest.raises(SystemExit, match="cannot be held out of sequences"):
        main([*args, "--data.link_prediction=true"])


def test_the_module_is_built_once_and_the_saved_config_repeats_the_run(monkeypatch):
    built, build = [], LightningModule.__init__
    monkeypatch.setattr(LightningModule, "__init__", lambda self: built.append(build(self)))
    main([*FIT, "--model.recipe=fast", "--seed_everything=3", "--output=a.npz"])
    assert len(built) == 1
    main(["fit", "--config=lightning_logs/version_0/config.yaml", "--output=b.npz"])
    expected = embed("edges.csv", embedding_dim=16, recipe="fast", seed=3)
    for name in ("a.npz", "b.npz"):
        assert np.array_equal(Embeddings.load(name).vectors, expected.vectors)


def test_a_file_may_hold_the_options_of_the_model_or_of_the_data():
    Path("model.yaml").write_text("embedding_dim: 4\nrecipe: fast\n")
    Path("data.yaml").write_text("graph: edges.csv\ndirected: true\n")
    main(["fit", "--model=model.yaml", "--data=data.yaml", "--output=z.npz"])
    expected = embed("edges.csv", directed=True, embedding_dim=4, recipe="fast", seed=0)
    main(["predict", "--ckpt_path", CHECKPOINT, "--model=model.yaml", "--output=y.npz"])
    for name in ("z.npz", "y.npz"):
        assert np.array_equal(Embeddings.load(name).vectors, expected.vectors)


def test_another_recipe_replaces_that_of_a_saved_config():
    main([*FIT, "--model.recipe=fast"])
    config = "--config=lightning_logs/version_0/config.yaml"
    main(["fit", config, "--model.recipe=enhanced", "--output=z.npz"])
    expected = embed("edges.csv", embedding_dim=16, recipe="enhanced", seed=0)
    assert np.array_equal(Embeddings.load("z.npz").vectors, expected.vectors)


def test_an_interactive_slurm_shell_starts_one_rank(monkeypatch):
    job = {"JOB_NAME": "bash", "NTASKS": "8", "STEP_NUM_TASKS": "8", "STEP_NUM_NODES": "1"}
    for name, value in job.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: pytest.fail("It started a rank."))
    main([*FIT, "--model.ranking=false"])
    assert Embeddings.load(CHECKPOINT).metadata["epochs"] == 1


def test_switches_work_without_a_value():
    scoring = ["--data.labels=labels.csv", "--data.label.column=sort", "--model.repeats=1"]
    main([*FIT, "--data.directed", "--then_test", *scoring, "--model.classifiers=logistic"])
    assert Embedder.load(CHECKPOINT).schema.directed
    assert scores("test-node-classification")["logistic"]["accuracy"] > 0.85


def test_a_checkpoint_finds_its_labels_and_its_split_again(capsys):
    labels = ["--data.labels=labels.csv", "--data.label.column=sort", "--model.repeats=2"]
    main([*FIT, *labels, "--data.link_prediction=true", "--data.split_seed=4", "--then_test=true"])
    main(["test", "--ckpt_path", CHECKPOINT])
    main(["validate", "--ckpt_path", CHECKPOINT])
    for name in ("test-node-classification", "test-link-prediction"):
        assert scores(name) == scores(name, 1)
    assert scores("validation-node-classification", 2)["logistic"]["accuracy"] > 0.85
    assert "kind 3" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["fit"], "--data.graph"),
        (["fit", "--data.graph=facebok"], "neither a file nor a dataset"),
        ([*FIT, "--model.walk_length=1"], "walk_length"),
        ([*FIT, "--model.walk_lenght=9"], "walk_lenght"),
        ([*FIT, "--model.classifiers=[oracle]"], "classifiers"),
        ([*FIT, "--trainer.max_epochs=3"], "--model.epochs"),
        ([*FIT, "--trainer.accelerator=abacus"], "abacus"),
        ([*FIT, "--trainer.accelerator=tpu"], "trainer: .*(XLA|xla)"),
        ([*FIT, "--trainer.precision=16-true"], "precision=16-true"),
        ([*FIT, "--trainer.precision=transformer-engine"], "transformer.engine"),
        ([*FIT, "--then_test=true"], "nothing to score"),
        ([*FIT, "--output=edges.csv"], "also an input"),
        ([*FIT, "--output=z.xlsx"], "extension"),
        ([*FIT, "--checkpoint.dirpath=edges.csv/sub"], "Cannot write"),
        (["test", "--data.graph=edges.csv"], "--ckpt_path"),
        (["test", "--ckpt_path=edges.csv"], "not a model"),
    ],
)
def test_a_mistake_is_one_line_before_any_training(args, message, monkeypatch):
    monkeypatch.setattr("pyg_deepwalk.lightning.LitDeepWalk.training_step", lambda *_: 1 / 0)
    with pytest.raises(SystemExit, match=message) as caught:
        main(args)
    assert "\n" not in str(caught.value)


def test_a_checkpoint_is_refused_when_damaged_or_at_odds_with_the_command():
    main([*FIT, "--data.link_prediction=true"])
    with pytest.raises(SystemExit, match="embedding_dim=16, not 8"):
        main(["fit", "--ckpt_path", CHECKPOINT, "--model.embedding_dim=8"])
    with pytest.raises(SystemExit, match="smooth=0, not 2"):
        main(["predict", "--ckpt_path", CHECKPOINT, "--model.smooth=2", "--output=z.csv"])
    Embedder.load(CHECKPOINT).save("model.pt")
    with pytest.raises(SystemExit, match="not a checkpoint of fit"):
        main(["predict", "--ckpt_path=model.pt", "--output=z.csv"])
    with pytest.raises(SystemExit, match="another graph"):
        main(["test", "--ckpt_path", CHECKPOINT, "--data.graph=copurchase"])
    content = bytearray(Path(CHECKPOINT).read_bytes())
    content[len(content) // 3] ^= 1
    Path(CHECKPOINT).write_bytes(content)
    with pytest.raises(SystemExit, match="damaged"):
        main(["fit", "--ckpt_path", CHECKPOINT])


@pytest.mark.parametrize("number", [signal.SIGINT, pytest.param(signal.SIGTERM, marks=posix)])
def test_a_signal_in_the_kernel_saves_a_checkpoint_that_resumes_to_the_same_bytes(
    monkeypatch, request, caplog, number
):
    request.addfinalizer(partial(signal.signal, number, signal.getsignal(number)))
    train, chunks = CpuStep.__call__, []

    def interrupted(*args):
        chunks.append(train(*args))
        if len(chunks) == 2:
            signal.raise_signal(number)

    with monkeypatch.context() as patch:
        patch.setattr(CpuStep, "__call__", interrupted)
        with pytest.raises(SystemExit, match=str(128 + number)):
            main([*FIT, "--model.epochs=3"])
    Embeddings.load(CHECKPOINT)
    assert "unfinished run: 2 of" in caplog.text
    main([*FIT, "--model.epochs=3", "--ckpt_path", CHECKPOINT, "--output=z.npz"])
    caplog.clear()
    Embeddings.load(CHECKPOINT.replace("version_0", "version_1"))
    assert "unfinished" not in caplog.text
    unbroken = embed("edges.csv", embedding_dim=16, epochs=3, seed=0)
    assert np.array_equal(Embeddings.load("z.npz").vectors, unbroken.vectors)


def test_ctrl_c_lets_a_checkpoint_be_written_to_its_end(monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(SystemExit, match="130"):
        main([*FIT, "--model.epochs=3", "--checkpoint.every_seconds=1e-6"])
    assert Embeddings.load(CHECKPOINT).metadata["epochs"] == 0


def test_a_run_that_inherits_an_ignored_sigint_keeps_ignoring_it(monkeypatch):
    train = CpuStep.__call__
    monkeypatch.setattr(
        CpuStep, "__call__", lambda *args: (train(*args), signal.raise_signal(signal.SIGINT))
    )
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    main([*FIT, "--model.epochs=2"])
    assert signal.getsignal(signal.SIGINT) == signal.SIG_IGN
    assert Embeddings.load(CHECKPOINT).metadata["epochs"] == 2


@pytest.mark.parametrize(
    "number", [None, *(pytest.param(n, marks=posix) for n in (signal.SIGINT, signal.SIGTERM))]
)
def test_a_stopped_run_leaves_a_whole_checkpoint_and_resumes_to_the_same_bytes(number):
    args = [*FIT, "--model.epochs=60", "--checkpoint.dirpath=.", "--checkpoint.every_seconds=1e-6"]
    args.append("--model.walks_per_node=2")
    run = subprocess.Popen([sys.executable, "-m", "pyg_deepwalk", *args], stderr=subprocess.PIPE)
    while not Path("last.ckpt").exists():
        assert run.poll() is None
        time.sleep(0.005)
    if number is None:
        run.kill()
    else:
        run.send_signal(number)
    assert b"Traceback" not in run.communicate(timeout=100)[1]
    assert run.returncode == (KILLED if number is None else 128 + number)
    assert Embeddings.load("last.ckpt").metadata["epochs"] == 0
    main(["fit", "--ckpt_path=last.ckpt", "--output=z.npz"])
    unbroken = embed("edges.csv", embedding_dim=16, walks_per_node=2, epochs=60, seed=0)
    assert np.array_equal(Embeddings.load("z.npz").vectors, unbroken.vectors)


# The least score of each config, under its own settings.
FLOORS = {
    "facebook": {"logistic/weighted_f1": 0.89, "mlp/weighted_f1": 0.925},
    "fast": {"logistic/weighted_f1": 0.9, "mlp/weighted_f1": 0.94},
    "enhanced": {"logistic/weighted_f1": 0.905},
    "sharp": {"mlp/weighted_f1": 0.95},
    "short_recipe": {"mlp/weighted_f1": 0.925},
    "link_prediction": {"hadamard/auc": 0.975},
    "chameleon": {"logistic/weighted_f1": 0.53},
    "crocodile": {"logistic/weighted_f1": 0.6},
    "squirrel": {"logistic/weighted_f1": 0.33},
    "github": {"logistic/weighted_f1": 0.84},
    "blogcatalog": {"logistic/micro_f1": 0.36},
    "demo": {"mlp/weighted_f1": 0.9, "hadamard/auc": 0.75},
    "product_recipe": {"mlp/weighted_f1": 0.9},
}
# One split of the nodes is enough: two of these have many test nodes, and one is checked on links.
ONE_SPLIT = "blogcatalog", "github", "link_prediction"
DEVICE_CONFIGS = {"one_gpu": (1, 1), "several_gpus": (4, 1), "several_machines": (4, 2)}


@pytest.mark.parametrize("name", FLOORS)
def test_each_config_reaches_its_score(name, request):
    if name not in ("demo", "product_recipe"):
        request.getfixturevalue("real_data")
    needed = {key.split("/")[0] for key in FLOORS[name]} - {"hadamard"} or {"logistic"}
    args = ["fit", f"--config={CONFIGS}/{name}.yaml", f"--model.classifiers=[{','.join(needed)}]"]
    args += ["--model.ranking=false"]
    args += ["--model.repeats=1"] if name in ONE_SPLIT else []
    main(args if name == "demo" else [*args, "--trainer.limit_val_batches=0"])  # It is slow.
    for key, floor in FLOORS[name].items():
        row, metric = key.split("/")
        task = "link-prediction" if row == "hadamard" else "node-classification"
        assert scores(f"test-{task}")[row][metric] >= floor


def test_the_tensorboard_config_writes_events():
    main([*FIT, f"--config={CONFIGS}/tensorboard.yaml"])
    assert b"train/loss" in next(Path().glob("lightning_logs/version_0/events.*")).read_bytes()


@pytest.mark.parametrize(("name", "size"), DEVICE_CONFIGS.items())
def test_the_device_configs_ask_for_their_devices_and_train_on_one_processor(name, size, capsys):
    args = [*FIT, f"--config={CONFIGS}/one_gpu.yaml", f"--config={CONFIGS}/{name}.yaml"]
    with pytest.raises(SystemExit):
        main([*args, "--print_config"])
    printed = capsys.readouterr().out
    assert all(
        f"{k}: {v}\n" in printed for k, v in zip(("devices", "num_nodes"), size, strict=True)
    )
    main([*args, "--trainer.accelerator=cpu", "--trainer.devices=1", "--trainer.num_nodes=1"])
    assert Embeddings.load(CHECKPOINT).metadata["epochs"] == 1


def test_every_config_is_tested():
    others = "tensorboard", "cora"  # test_datasets.py runs cora.
    assert {path.stem for path in CONFIGS.iterdir()} == {*FLOORS, *DEVICE_CONFIGS, *others}


def test_a_checkpoint_of_format_1_opens_whole_and_resumes():
    path = Path(__file__).parents[1] / "fixtures" / "checkpoint_v1.ckpt"
    Path("ring.csv").write_text("source,target\na,b\nb,c\nc,d\nd,a\n")
    model, stored = Embedder.load(path).model, torch.load(path, weights_only=True)["state_dict"]
    assert (list(model.graph.ids), model.graph.num_edges) == (["a", "b", "c", "d"], 8)
    for name, tensor in model.state_dict().items():  # The extra state has gained an entry since.
        assert torch.equal(tensor[: len(old := stored[f"model.{name}"])], old)
    main(["fit", f"--ckpt_path={path}", "--data.graph=ring.csv", "--output=z.npz"])
    model.epochs_trained = 0
    run = model.new_run(2)
    run.train(run.chunk(1))  # The second of two epochs, which are a chunk each.
    assert not torch.equal(model(), stored["model.embedding.weight"])
    np.testing.assert_array_equal(Embeddings.load("z.npz").vectors, model().detach())


@pytest.mark.parametrize("command", ["fit", "validate", "test", "predict"])
def test_the_short_help_is_a_part_of_the_full_one(capsys, monkeypatch, command):
    def flags(flag):
        with pytest.raises(SystemExit, match="0"):
            main([command, flag])
        entries = re.split(r"\n  (?=-)", capsys.readouterr().out)[1:]
        return {re.search(r"--[\w.]+", e)[0]: e.partition("\n\n")[0].split() for e in entries}

    monkeypatch.setenv("COLUMNS", "500")
    short, full = flags("--help"), flags("--full_help")
    assert set(short) - set(full) == {"--full_help"}
    assert "--trainer.devices" in set(full) - set(short)
    ours = [name for name in full if name.startswith(("--model.", "--data."))]
    assert command != "fit" or set(ours) <= set(short)
    assert all(short[name] == full[name] for name in ours if name in short)


@pytest.mark.filterwarnings("error:The dirpath has changed")
def test_a_command_reads_its_checkpoint_once_and_quietly(monkeypatch):
    main(FIT)
    loads, load = [], torch.load
    monkeypatch.setattr(torch, "load", lambda path, **how: loads.append(path) or load(path, **how))
    main(["predict", "--ckpt_path", CHECKPOINT, "--output", "z.npz"])
    assert len(loads) == 1
