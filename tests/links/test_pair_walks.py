from functools import partial

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pyg_deepwalk import Graph
from pyg_deepwalk.links import pair_walks
from pyg_deepwalk.links.pair_walks import count_walks
from pyg_deepwalk.links.structure import Structure


def counter_of(graph):
    return partial(count_walks, Structure(graph))


def counter(matrix):
    row, col = matrix.nonzero()
    return counter_of(Graph.from_edges(row, col, matrix[row, col], num_nodes=len(matrix)))


def all_pairs(size):
    return np.stack(np.triu_indices(size, 1))


def test_counts_are_those_of_networkx():
    graph, pairs = nx.karate_club_graph(), all_pairs(34)
    found, listed = counter(nx.to_numpy_array(graph, weight=None))(pairs), pairs.T.tolist()
    assert found.common_neighbors.tolist() == [
        len([*nx.common_neighbors(graph, *p)]) for p in listed
    ]
    assert_allclose(found.adamic_adar, [x for *_, x in nx.adamic_adar_index(graph, listed)])
    assert_allclose(found.two_steps, [x for *_, x in nx.resource_allocation_index(graph, listed)])


def test_weighted_walks_are_matrix_products_that_skip_the_pairs_own_edge():
    matrix, pairs = nx.to_numpy_array(nx.karate_club_graph()), all_pairs(34)
    found, inverse = counter(matrix)(pairs), np.diag(1 / matrix.sum(axis=1))
    for i, (a, b) in enumerate(pairs.T):
        rest = matrix.copy()
        rest[a, b] = rest[b, a] = 0
        two = rest[a] @ inverse @ rest
        assert found.two_steps[i] == pytest.approx(two[b])
        assert found.three_steps[i] == pytest.approx((two @ inverse @ rest)[b])


def test_direction_repeats_and_self_loops_do_not_count():
    messy = Graph.from_edge_index([[0, 0, 2, 1, 1], [1, 1, 1, 1, 0]])
    assert np.ravel(counter_of(messy)(np.array([[0], [2]]))).tolist() == [1, 1 / np.log(2), 0.5, 0]


def test_hubs_get_a_close_estimate():
    count = counter(nx.to_numpy_array(nx.gnp_random_graph(300, 0.5, seed=0)))
    pairs = all_pairs(300)[:, ::200]
    ratio = count(pairs).three_steps / count(pairs, branches=300).three_steps
    assert 0 < np.abs(ratio - 1).max() < 0.15
    assert ratio.mean() == pytest.approx(1, abs=0.02)


def test_a_pair_gets_the_same_bytes_in_any_order_and_on_any_threads(blocks, monkeypatch):
    count, pairs = counter_of(blocks.graph), all_pairs(100)
    monkeypatch.setattr(pair_walks, "num_threads", lambda: 1)
    expected = np.array(count(pairs, branches=8))
    monkeypatch.setattr(pair_walks, "num_threads", lambda: 3)
    assert_array_equal(np.array(count(pairs[::-1, ::-1], branches=8))[:, ::-1], expected)
