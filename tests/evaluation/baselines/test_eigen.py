import networkx as nx
import numpy as np
import pytest

from pyg_deepwalk.evaluation.adjacency import undirected_view
from pyg_deepwalk.evaluation.baselines.eigen import modularity, spectral


def assert_eigenvectors(matrix, vectors, values):
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(len(values)), atol=1e-3)
    np.testing.assert_allclose(matrix @ vectors, vectors * values, atol=1e-2)


@pytest.mark.parametrize("dim", [3, 12])
def test_spectral_agrees_with_a_dense_solver_on_many_components(dim):
    graph = nx.disjoint_union_all([nx.les_miserables_graph(), *[nx.path_graph(2)] * 5])
    laplacian = nx.normalized_laplacian_matrix(graph).toarray()
    graph.add_node("isolated")
    vectors = spectral(nx.to_scipy_sparse_array(graph, dtype=float), dim, seed=0)
    assert_eigenvectors(laplacian, vectors[:-1], np.linalg.eigvalsh(laplacian)[:dim])
    assert not vectors[-1].any()


def test_modularity_agrees_with_a_dense_solver(from_networkx):
    graph = nx.les_miserables_graph()
    matrix = nx.modularity_matrix(graph, weight="weight")
    vectors = modularity(undirected_view(from_networkx(graph))[0], 8, seed=0)
    assert_eigenvectors(matrix, vectors, np.linalg.eigvalsh(matrix)[::-1][:8])
