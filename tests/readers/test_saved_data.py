import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch_geometric import EdgeIndex
from torch_geometric.data import Data, InMemoryDataset
from torch_geometric.datasets import FakeDataset, KarateClub

from pyg_deepwalk import InputError
from pyg_deepwalk.readers.source import load_source

KARATE = KarateClub()[0]


@pytest.mark.parametrize("form", ["data", "EdgeIndex", "processed", "collated", "dataset"])
def test_each_form_gives_the_graph_labels_and_features(tmp_path, form):
    source, data = tmp_path / "data.pt", KARATE.clone()
    if form == "EdgeIndex":
        data.edge_index = EdgeIndex(data.edge_index)
    if form == "processed":
        InMemoryDataset.save([data], str(source))
    elif form == "dataset":
        source = KarateClub()
    else:
        torch.save(InMemoryDataset.collate([data]) if form == "collated" else data, source)
    loaded = load_source(source)
    assert np.array_equal([loaded.graph.row, loaded.graph.col], KARATE.edge_index)
    assert np.array_equal(loaded.labels.y, KARATE.y)
    assert loaded.features().equal(KARATE.x)


def test_ids_weights_and_isolated_nodes_load_without_pyg(tmp_path):
    edges = {"edge_index": torch.tensor([[0], [1]]), "edge_weight": torch.tensor([2.0])}
    torch.save(Data(**edges, node_ids=["a", "b", "c"]), tmp_path / "named.pt")
    InMemoryDataset.save([Data(**edges, x=torch.ones(4, 1))], str(tmp_path / "data.pt"))
    script = """import sys
from pyg_deepwalk.readers import load_graph
named, plain = (load_graph(name)[0] for name in ("named.pt", "data.pt"))
print(named.ids, named.weight, plain.num_nodes, "torch_geometric" in sys.modules)"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed == "['a', 'b', 'c'] [2.] 4 False\n"


def test_no_code_runs(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    torch.save(Data(edge_index=KARATE.edge_index, extra=Touch()), tmp_path / "data.pt")
    with pytest.raises(InputError, match="could run code"):
        load_source(tmp_path / "data.pt")
    assert not (tmp_path / "ran").exists()


def test_other_contents_are_named(tmp_path):
    path = tmp_path / "data.pt"
    for saved, message in (
        (KARATE.x, "holds no Data"),
        (InMemoryDataset.collate([KARATE] * 3), "holds 3 graphs"),
    ):
        torch.save(saved, path)
        with pytest.raises(InputError, match=message):
            load_source(path)
    with pytest.raises(InputError, match="holds 2 graphs"):
        load_source(FakeDataset(2, avg_num_nodes=10))
    with pytest.raises(InputError, match="saved model, not a graph"):
        load_source(Path(__file__).parents[1] / "fixtures/model_v1.pt")
    torch.save(KARATE, path)
    whole, y = path.read_bytes(), KARATE.y.numpy().tobytes()
    for damaged, message in (
        (whole[:-99], "cannot be read"),
        (whole.replace(y, y[::-1]), "damaged"),
    ):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=message):
            load_source(path)
