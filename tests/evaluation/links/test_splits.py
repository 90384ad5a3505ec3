import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.evaluation import evaluate_links, split_edges


def edges_of(graph):
    return list(zip(graph.row.tolist(), graph.col.tolist(), graph.weight.tolist(), strict=True))


def components(graph):
    return sorted(map(sorted, nx.connected_components(nx.Graph(graph.to_scipy()))))


@given(st.integers(0, 2**32), st.sampled_from([16, 60]), st.booleans())
def test_nothing_leaks_on_graphs_with_repeats_loops_and_reciprocal_edges(seed, size, undirected):
    rng = np.random.default_rng(seed)
    edges = rng.integers(size, size=(2, 6 * size))
    edges = np.hstack([edges, edges[:, :20], edges[::-1, 10:40]])
    weight = rng.uniform(1, 2, edges.shape[1])
    if undirected:
        edges, weight = np.hstack([edges, edges[::-1]]), np.tile(weight, 2)
    graph = Graph.from_edge_index(edges, weight, ids=[f"n{i}" for i in range(size + 2)])
    split = split_edges(graph, seed=seed)

    arcs = set(map(tuple, edges.T.tolist()))
    linked = {frozenset(arc) for arc in arcs if arc[0] != arc[1]}
    positives, negatives = (
        {part: [frozenset(pair) for pair in pairs.T.tolist()] for part, pairs in side.items()}
        for side in (split.positives, split.negatives)
    )
    held = {*positives["validation"], *positives["test"]}
    assert edges_of(split.train) == [e for e in edges_of(graph) if frozenset(e[:2]) not in held]
    assert split.train.ids == graph.ids
    assert components(split.train) == components(graph)
    assert {*positives["train"], *held} == linked
    assert all(tuple(arc) in arcs for pairs in split.positives.values() for arc in pairs.T.tolist())
    every = [pair for side in (positives, negatives) for pairs in side.values() for pair in pairs]
    assert len(set(every)) == len(every)
    assert all(len(pair) == 2 and not graph.isolated[list(pair)].any() for pair in every)
    for part, share in [("validation", 0.05), ("test", 0.1)]:
        assert len(positives[part]) == len(negatives[part]) == round(share * len(linked))


def test_the_seed_fixes_the_split(blocks):
    graph = blocks[0]
    first, again, other = (
        split_edges(graph),
        split_edges(graph.to_data()),
        split_edges(graph, seed=1),
    )
    assert first.train.same_edges(again.train)
    assert not first.train.same_edges(other.train)
    np.testing.assert_array_equal(first.negatives["test"], again.negatives["test"])


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (nx.path_graph(2), {}, "too small"),
        (nx.star_graph(100), {}, "too near a tree"),
        (nx.complete_graph(20), {}, "too dense"),
        (nx.karate_club_graph(), {"test": 0}, "test must be"),
        (nx.karate_club_graph(), {"validation": -0.1}, "validation must be"),
        (nx.karate_club_graph(), {"validation": 0.5, "test": 0.5}, "must leave edges"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(from_networkx, graph, options, message):
    with pytest.raises(InputError, match=message):
        split_edges(from_networkx(graph), **options)


def test_each_function_loads_only_what_it_needs():
    code = (
        "import sys, pyg_deepwalk.evaluation as e; e.split_edges; "
        "print('sklearn' in sys.modules); [getattr(e, name) for name in e.__all__]; "
        "print('sklearn' in sys.modules, 'torch' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output.split() == ["False", "True", "False"]


@pytest.mark.parametrize(("users", "items", "edges"), [(3000, 150, 20_000), (60, 20, 500)])
def test_a_bipartite_graphs_non_edges_join_its_two_kinds(users, items, edges):
    rng = np.random.default_rng(0)
    bought = rng.integers(users, size=edges), users + rng.integers(items, size=edges)
    graph = Graph.from_edges(np.concatenate(bought), np.concatenate(bought[::-1]))
    split = split_edges(graph)
    negatives = np.hstack(list(split.negatives.values()))
    assert ((negatives < users).sum(axis=0) == 1).all()
    assert not graph.to_scipy()[negatives[0], negatives[1]].any()
    kind = np.stack([np.arange(graph.num_nodes) < users, np.ones(graph.num_nodes)], axis=1)
    scores = evaluate_links(kind, split, scores=["average"], baselines=[]).scores
    assert scores["average/auc"] == 0.5


def test_the_direction_of_a_pair_does_not_give_a_one_way_bipartite_graph_away():
    rng = np.random.default_rng(0)
    users, items = np.split(rng.permutation(600), 2)
    edges = np.stack([rng.choice(users, 4000), rng.choice(items, 4000)])
    split = split_edges(Graph.from_edge_index(np.hstack([edges, [users[:1], users[:1]]])))
    assert all(np.isin(pairs[0], users).all() for pairs in split.negatives.values())
    how = {"scores": "dot", "baselines": "blend_without_vectors"}
    scores = evaluate_links(rng.normal(size=(600, 2)), split, **how).scores
    assert scores["blend_without_vectors/auc"] == pytest.approx(0.5, abs=0.08)
