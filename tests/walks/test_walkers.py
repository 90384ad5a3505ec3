"""One suite for both walkers, then what only the built-in one does."""

from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from pyg_deepwalk import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.walks.walker import choose_walker, make_walker

EDGES = [(0, 1), (0, 2), (0, 3), (0, 4), (1, 2), (2, 3), (4, 5), (5, 1)]
BOTH_WAYS = EDGES + [(b, a) for a, b in EDGES]
# A repeated edge, a self-loop, a one-way edge, and a dead end at 6.
ROUGH = [*BOTH_WAYS, (1, 0), (2, 2), (3, 5), (4, 6)]


def graph_of(edges, weight=None):
    return Graph.from_edge_index(np.array(edges).T, weight)


def exact_chances(edges, weight, p, q, length):
    """The probability of every walk from node 0, by node2vec's definition."""
    walks = {(0,): 1.0}
    for _ in range(length - 1):
        longer = Counter()
        for walk, chance in walks.items():
            mass = Counter()
            for (a, b), w in zip(edges, weight, strict=True):
                if a == walk[-1]:
                    near = len(walk) == 1 or (walk[-2], b) in edges
                    mass[b] += w * (1 / p if walk[-2:-1] == (b,) else 1 if near else 1 / q)
            for node, part in (mass or {-1: 1}).items():
                longer[(*walk, node)] += chance * part / (mass.total() or 1)
        walks = longer
    return walks


def fit_of(walks, chances):
    seen = Counter(map(tuple, walks.tolist()))
    assert set(seen) <= set(chances)
    common = [walk for walk, chance in chances.items() if chance * len(walks) >= 5]
    observed, expected = [seen[w] for w in common], [chances[w] * len(walks) for w in common]
    if (rare := len(walks) - sum(expected)) > 0.01:
        observed, expected = [*observed, len(walks) - sum(observed)], [*expected, rare]
    return chisquare(observed, expected, sum_check=False).pvalue


@pytest.mark.parametrize("edges", [BOTH_WAYS, ROUGH])
def test_walks_are_uniform(walker, edges):
    walks = make_walker(graph_of(edges), Settings(walker=walker))(np.zeros(60_000, int), 5, 1, 2)
    ones = [1] * len(edges)
    assert fit_of(walks, exact_chances(edges, ones, 1, 1, 5)) > 1e-3
    assert fit_of(walks, exact_chances(edges, ones, 1.15, 1, 5)) < 1e-9


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12)), min_size=1), st.integers(2, 9))
def test_walks_follow_edges_and_stop_at_dead_ends(walker, edges, length):
    graph = graph_of(edges)
    starts = np.arange(graph.num_nodes)
    walks = make_walker(graph, Settings(walker=walker))(starts, length, 5, 2)
    assert walks.shape == (len(starts), length)
    assert (walks[:, 0] == starts).all()
    for a, b in zip(walks[:, :-1].ravel(), walks[:, 1:].ravel(), strict=True):
        assert (a, b) in edges if a in {a for a, _ in edges} else b == -1


def test_the_key_alone_decides_the_walks(walker):
    walk, starts = make_walker(graph_of(ROUGH), Settings(walker=walker)), np.arange(999) % 6
    state = torch.get_rng_state()
    first = walk(starts, 9, 7, 1)
    assert torch.equal(state, torch.get_rng_state())
    torch.rand(1)
    assert (first == walk(starts, 9, 7, 3)).all()
    assert (first != walk(starts, 9, 8, 1)).any()


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("p", "q"),
    [(1, 1), (0.25, 4), (4, 0.25), (0.5, 1), (1, 2), (0.01, 0.5), (300, 100), (1, 0.004)],
)
def test_weighted_and_biased_walks_have_the_exact_probabilities(weighted, p, q):
    weight = np.random.default_rng(0).uniform(0.2, 5, len(ROUGH)) if weighted else None
    walk = make_walker(graph_of(ROUGH, weight), Settings(p=p, q=q, walker="native"))
    chances = exact_chances(ROUGH, weight if weighted else [1] * len(ROUGH), p, q, 4)
    assert fit_of(walk(np.zeros(100_000, int), 4, 1, 2), chances) > 1e-3


def test_torch_cluster_walks_only_on_request_and_only_uniformly():
    plain, weighted = graph_of(EDGES), graph_of(EDGES, np.ones(len(EDGES)))
    assert choose_walker(plain, Settings()) == "native"
    assert choose_walker(weighted, Settings()) == choose_walker(plain, Settings(q=2)) == "native"
    with pytest.raises(InputError, match="takes no weights, p or q"):
        choose_walker(weighted, Settings(walker="torch_cluster"))


def test_without_torch_cluster_auto_is_native_and_asking_for_it_names_the_remedy(monkeypatch):
    monkeypatch.setattr("pyg_deepwalk.walks.walker.find_spec", lambda name: None)
    assert choose_walker(graph_of(EDGES), Settings()) == "native"
    with pytest.raises(InputError, match="no-build-isolation"):
        choose_walker(graph_of(EDGES), Settings(walker="torch_cluster"))


EXTREMES = [(1e6, 1e6), (1e6, 1e-6), (1e-6, 1e6), (1e-6, 1e-6), (1, 1e6), (1e6, 1), (40, 30)]


def two_hubs(leaves, shared, bridge=None):
    """The linked hubs 0 and ``leaves // 2``, whose other edges have weights near 1, or none."""
    rng, hub = np.random.default_rng(0), leaves // 2
    others = rng.permutation(np.delete(np.arange(leaves), [0, hub]))
    ends = np.r_[others, others[:shared]]
    hubs = np.r_[np.arange(len(others)) % 2, 1 - np.arange(shared) % 2] * hub
    edges = np.array([np.r_[0, hubs], np.r_[hub, ends]])
    weight = None if bridge is None else np.tile(np.r_[bridge, rng.uniform(0.2, 5, len(ends))], 2)
    return Graph.from_edge_index(np.hstack([edges, edges[::-1]]), weight)


@pytest.mark.parametrize(("p", "q"), EXTREMES)
@pytest.mark.parametrize(
    ("shared", "bridge"), [(3, None), (145, None), (3, 4), (3, 1e8), (0, 1e14)]
)
def test_steps_at_hubs_have_the_exact_probabilities(p, q, shared, bridge):
    graph = two_hubs(150, shared, bridge)
    walks = make_walker(graph, Settings(p=p, q=q))(np.arange(30_000) % 150, 5, 1, 2)
    weight = graph.to_scipy().toarray().astype(float)
    last, node, after = (walks[:, i : i + 3].ravel() for i in range(3))
    factor = np.where(np.eye(150, dtype=bool), 1 / p, np.where(weight > 0, 1, 1 / q))
    chances = factor[:, None] * weight[None]
    chances /= chances.sum(axis=2, keepdims=True)
    seen = np.zeros(chances.shape)
    np.add.at(seen, (last, node, after), 1)
    assert not seen[chances == 0].any()
    expected = chances * seen.sum(axis=2, keepdims=True)
    common = expected > 0.5
    assert seen[~common].sum() <= 1.1 * expected[~common].sum() + 30
    # Each of these terms has a mean of 1, which a wrong weight or factor raises.
    varying = common & (chances < 0.99)
    terms = (seen - expected)[varying] ** 2 / (expected * (1 - chances))[varying]
    assert terms.sum() <= len(terms) + 8 * np.sqrt(len(terms)) + 10


@pytest.mark.parametrize(("p", "q"), EXTREMES)
@pytest.mark.parametrize(
    ("shared", "bridge"), [(0, None), (99_990, None), (1, 1e6), (99_990, 1e12)]
)
def test_extreme_p_and_q_walk_past_huge_hubs(p, q, shared, bridge):
    """With a pass over a hub's edges in each step, one case would take many minutes."""
    graph = two_hubs(100_000, shared, bridge)
    walks = make_walker(graph, Settings(p=p, q=q))(np.arange(20_000), 8, 1, 2).astype(np.int64)
    assert np.isin(walks[:, :-1] << 32 | walks[:, 1:], graph.keys).all()
