import numpy as np
import pytest

from pyg_deepwalk import InputError, read_graph
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.datasets import load_dataset, planted_partition
from pyg_deepwalk.readers import load_graph

ARROW = Graph.from_edges(np.array([0]), np.array([1]), ids=["7", "8"])


def test_a_datasets_name_is_a_source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load_graph("copurchase")[0].same_edges(load_dataset("copurchase").graph)
    with pytest.raises(InputError, match="takes no options"):
        read_graph("copurchase", directed=True)
    with pytest.raises(InputError, match="neither a file nor a dataset"):
        read_graph("copurchas")
    (tmp_path / "copurchase").write_text("source,target\na,b\n")
    assert read_graph("copurchase").node_ids == ["a", "b"]


def test_a_graph_is_a_source():
    assert load_graph(ARROW)[1].directed
    assert read_graph(ARROW).edge_index.tolist() == [[0], [1]]
    assert read_graph(ARROW, directed=False).edge_index.tolist() == [[0, 1], [1, 0]]
    assert load_graph(ARROW, known_ids=[8, 7])[0].ids == [7, 8]
    planted = planted_partition(20, 40, 2)
    assert load_graph(planted)[0] is planted.graph
