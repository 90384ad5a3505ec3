import networkx as nx
import pytest
import torch
from torch_geometric.data import Data, HeteroData
from torch_geometric.utils import from_networkx

from pyg_deepwalk import DeepWalk, Graph, read_graph
from pyg_deepwalk.readers.convert import as_graph, as_source

EDGES = torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]])


@pytest.mark.parametrize(
    "data",
    [
        from_networkx(nx.Graph([(0, 1, {"weight": 2.0}), (1, 2, {"weight": 3.0})])),
        Data(edge_index=EDGES, edge_weight=torch.tensor([[2], [2], [3], [3]]), num_nodes=3),
    ],
    ids=["from_networkx", "ogb"],
)
def test_a_data_has_the_same_weights_everywhere(tmp_path, data):
    torch.save(data, tmp_path / "data.pt")
    graphs = [as_graph(data), as_source(data).graph, Graph.from_data(data), DeepWalk(data).graph]
    for graph in (*graphs, as_graph(tmp_path / "data.pt"), as_graph(read_graph(data))):
        assert graph.weight.tolist() == [2, 2, 3, 3]


def test_weights_of_nodes_are_no_weights_of_edges():
    graph = nx.path_graph(3)
    nx.set_node_attributes(graph, 5.0, "weight")
    assert read_graph(from_networkx(graph)).edge_weight is None


@pytest.mark.parametrize("name", ["pos", "n_id", "feat", "node_feat"])
def test_nodes_are_counted_as_pyg_counts_them(tmp_path, name):
    typed = HeteroData({"user": {name: torch.arange(7)}, "item": {"num_nodes": 4}})
    typed["user", "buys", "item"].edge_index = EDGES
    for data in (typed, Data(edge_index=EDGES, **{name: torch.arange(11)})):
        torch.save(data, tmp_path / "data.pt")
        assert as_graph(data).num_nodes == as_graph(tmp_path / "data.pt").num_nodes == 11


def test_node_types_survive_a_data_and_its_file(tmp_path):
    typed = HeteroData({"user": {"num_nodes": 3}, "item": {"num_nodes": 4}})
    typed["user", "buys", "item"].edge_index = EDGES
    torch.save(data := read_graph(typed), tmp_path / "data.pt")
    for source in (typed, data, read_graph(data), tmp_path / "data.pt"):
        graph = as_graph(source)
        assert graph.node_type.tolist() == [0, 0, 0, 1, 1, 1, 1]
        assert graph.type_names == ("user", "item")
