import numpy as np
import pytest
from numpy.testing import assert_allclose

from pyg_deepwalk.core.merge import clean_graph
from pyg_deepwalk.links import list_walks
from pyg_deepwalk.links.list_walks import Allowed, Queries, ShortWalks


def everyone(graph):
    return Allowed.of(np.ones(graph.num_nodes, bool), graph.strength)


def test_the_candidates_are_the_likeliest_ends_of_walks():
    rng = np.random.default_rng(0)
    graph = clean_graph(*rng.integers(80, size=(2, 400)), rng.random(400), ids=range(80))
    step = graph.to_scipy().toarray() / graph.strength[:, None]
    powers = np.stack([step, step @ step, step @ step @ step], axis=-1)
    sets = [np.array([5]), np.array([1, 2, 3]), np.array([5])]
    rows, chances = ShortWalks(graph)(Queries.of(sets), everyone(graph), graph, 10)
    for members, found, chance in zip(sets, rows, chances, strict=True):
        expected = powers[members].mean(axis=0)
        assert_allclose(chance, expected[found], atol=1e-7)
        expected[members] = expected[step[members].any(axis=0)] = 0
        assert set(found) == set(np.argsort(-expected.sum(axis=1))[:10])


def test_popular_nodes_fill_a_short_list():
    graph = clean_graph(np.array([0, 1, 3, 3, 3, 4]), np.array([1, 2, 4, 5, 6, 5]), ids=range(7))
    search, query = ShortWalks(graph), Queries.each(np.array([0]))
    assert set(search(query, everyone(graph), graph, 3)[0][0]) == {2, 3, 4}
    assert sorted(search(query, everyone(graph), graph, 6)[0][0]) == [-1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(("budget", "reached"), [(99, range(46, 51)), (None, range(2, 51))])
def test_a_hub_follows_its_heaviest_edges(monkeypatch, budget, reached):
    monkeypatch.setattr(list_walks, "MAX_BRANCHES", 5)
    leaves = np.arange(1, 51)
    star = clean_graph(0 * leaves, leaves, leaves, ids=range(51))
    rows, chances = ShortWalks(star)(Queries.each(leaves[:1]), everyone(star), star, 49, 2, budget)
    assert set(rows[chances[..., 1] > 0]) == set(reached)


def test_a_step_spends_its_budget_on_the_likeliest_nodes():
    middle = np.arange(1, 5)
    ends = np.r_[0 * middle, middle], np.r_[middle, middle + 4]
    graph = clean_graph(*ends, np.r_[4**middle, 4**middle], ids=range(9))
    rows, chances = ShortWalks(graph)(Queries.each(np.array([0])), everyone(graph), graph, 4, 2, 4)
    assert set(rows[chances[..., 1] > 0]) == {7, 8}
