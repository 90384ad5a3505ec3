from pyg_deepwalk import Embeddings, Graph
from pyg_deepwalk.plots.inputs import as_nodes


def test_a_node_with_no_edge_is_matched_like_any_other():
    graph = Graph.from_edge_index([[0, 1], [1, 0]], ids=[1, 2, 3, 4])
    vectors = Embeddings(["1.0", "2.0", "3.0"], [[1], [2], [3]])
    assert as_nodes(vectors, None, graph)[0].tolist() == [[1], [2], [3], [0]]
