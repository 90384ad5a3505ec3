import networkx as nx
import numpy as np
import pytest

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.evaluation import cluster


def test_both_methods_find_blocks_and_random_vectors_do_not(blocks):
    graph, labels, x = blocks
    scores = cluster(x, graph, labels).scores
    assert min(scores[f"{m}/{s}"] for m in ("kmeans", "louvain") for s in ("nmi", "ari")) > 0.9
    control = cluster(np.random.default_rng(0).permutation(x), graph, labels)
    for metric in ("modularity", "nmi", "ari"):
        assert control.scores[f"kmeans/{metric}"] == pytest.approx(0, abs=0.03)
    assert "louvain beats the vectors in modularity, nmi, ari." in control.notes


def test_without_labels_louvain_sets_the_number_of_clusters(blocks):
    graph, _, x = blocks
    assert cluster(x, graph).settings["num_clusters"] == 3
    assert cluster(x, graph, num_clusters=5).scores["kmeans/clusters"] == 5


def test_assignments_have_the_reported_modularity_and_leave_out_isolated_nodes(from_networkx):
    graph = nx.les_miserables_graph()
    graph.add_node("nobody")
    x = nx.to_numpy_array(graph)
    report = cluster(x, from_networkx(graph), repeats=2)
    table = report.tables["assignments"]
    assert table.loc["nobody"].tolist() == [-1, -1]
    for row in report.rows:
        parts = [set(nodes) for nodes in table.groupby(row.name).groups.values()]
        assert max(row.runs["modularity"]) == pytest.approx(nx.community.modularity(graph, parts))


def test_bad_input_is_refused_by_name(blocks):
    graph, _, x = blocks
    with pytest.raises(InputError, match="num_clusters must be"):
        cluster(x, graph, num_clusters=451)
    with pytest.raises(InputError, match="no edge"):
        cluster(x[:2], Graph.from_edge_index([[0, 1], [0, 1]]))
