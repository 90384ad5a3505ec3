"""Metapath walks, against the exact probabilities of each step."""

import numpy as np
import pytest
import torch

from pyg_deepwalk import DeepWalk, Graph
from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.merge import clean_graph
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.skipgram.negatives import TypedNegatives
from pyg_deepwalk.walks.metapath_text import Step, parse_metapaths

IDS = [f"{kind}:{i}" for i in range(4) for kind in "aps"]
TYPES = np.array([node[0] for node in IDS])


def dense_graph(weighted=True):
    rng = np.random.default_rng(0)
    source, target = np.triu_indices(len(IDS), 1)
    kept = rng.random(len(source)) < 0.8
    weight = rng.integers(1, 6, kept.sum()).astype(np.float32) if weighted else None
    return clean_graph(source[kept], target[kept], weight, ids=IDS)


def walks_of(graph, metapath, **options):
    model = DeepWalk(graph, 4, metapath=metapath, walk_length=9, seed=0, **options)
    return np.vstack(list(model.walks()))


def worst_deviation(walks, adjacency, cycle):
    """The largest z-score of any step's count, at any position."""
    worst = 0
    for position in range(walks.shape[1] - 1):
        counts = np.zeros(adjacency.shape)
        np.add.at(counts, (walks[:, position], walks[:, position + 1]), 1)
        chance = adjacency * (cycle[(position + 1) % len(cycle)] == TYPES)
        chance /= chance.sum(axis=1, keepdims=True)
        expected = counts.sum(axis=1, keepdims=True) * chance
        assert not counts[expected == 0].any()
        worst = max(worst, (abs(counts - expected) / np.sqrt(expected + 1e-9)).max())
    return worst


@pytest.mark.parametrize(("weighted", "walker"), [(True, "native"), (False, "auto")])
@pytest.mark.parametrize("cycle", ["ap", "apsp", "pp", "apps"])
def test_each_step_has_its_type_and_its_exact_frequency(cycle, weighted, walker):
    graph = dense_graph(weighted)
    walks = walks_of(graph, "-".join(cycle + cycle[0]), walks_per_node=5000, walker=walker)
    assert (TYPES[walks] == np.resize(list(cycle), 9)).all()
    assert np.bincount(walks[:, 0], minlength=12)[cycle[0] == TYPES].tolist() == [5000] * 4
    assert worst_deviation(walks, graph.to_scipy().toarray(), cycle) < 4.5
    other = dense_graph(not weighted).to_scipy().toarray()
    assert worst_deviation(walks, other, cycle) > 10


def test_several_metapaths_never_mix_and_an_open_one_ends():
    walks = walks_of(dense_graph(), "p-a-p,p-s-p,a-p-s", walks_per_node=50)
    kinds, counts = np.unique(["".join(TYPES[w[w >= 0]]) for w in walks], return_counts=True)
    assert dict(zip(kinds, counts, strict=True)) == dict.fromkeys(
        ["aps", "papapapap", "pspspspsp"], 200
    )


def test_a_device_draws_the_same_walks_and_negatives():
    model = DeepWalk(dense_graph(), 4, metapath="a-p-s,p-s-p", walk_length=9, seed=0)
    corpus, device = model.corpus(), torch.device("cpu")
    walks = corpus.walks(0, 0, 60, 1)
    assert np.array_equal(corpus.to(device).walks(0, 0, 60, 1), walks)
    sampler = TypedNegatives(corpus.frequency(1), np.arange(12) % 3)
    moved = sampler.to(device).for_walks(torch.from_numpy(walks), 16, 5)
    assert np.array_equal(moved, sampler.for_walks(walks, 16, 5))


def test_typed_negatives_follow_the_walk_and_the_frequency_within_a_type():
    frequency, types = np.arange(1.0, 13), np.arange(12) % 3
    walks = np.tile(np.array([[0, 1, 3, 6, -1], [2, 5, -1, -1, -1]], np.int32), (5000, 1))
    negatives = TypedNegatives(frequency, types).for_walks(walks, 16, 0)
    within = frequency**0.75 / np.bincount(types, frequency**0.75)[types]
    for drawn, shares in ((negatives[::2], [0.75, 0.25, 0]), (negatives[1::2], [0, 0, 1])):
        expected = drawn.size * np.array(shares)[types] * within
        assert (abs(np.bincount(drawn.ravel(), minlength=12) - expected) <= 4 * expected**0.5).all()


def test_the_defaults_follow_the_nodes_that_are_visited(caplog):
    model = DeepWalk(dense_graph(), 4, metapath="a-p-a", typed_negatives=True, seed=0).fit()
    assert model.settings.walks_per_node == 20  # Four starts must train eight nodes.
    assert np.array_equal(model().detach().any(dim=1), TYPES != "s")
    assert "No metapath visits 4 nodes, so they are not trained: 4 of the type s" in caplog.text
    walks, negatives = next(iter(model.loader()))
    assert set(TYPES[walks[:, 0]]) == {"a"}
    assert set(TYPES[negatives].ravel()) == {"a", "p"}
    assert model.loss(walks, negatives) > 0


def test_every_form_becomes_one_text():
    writes = [("a", "writes", "p"), ("p", "p-a", "a")]
    for given, text in (
        (writes, "a-[writes]-p-[p-a]-a"),
        ([writes, "p-s-p"], "a-[writes]-p-[p-a]-a,p-s-p"),
        (["a", "p", "a"], "a-p-a"),
        (["a-p-a", "p-s-p"], "a-p-a,p-s-p"),
        ("a-p-a, p-s-p", "a-p-a,p-s-p"),
    ):
        assert Settings(metapath=given).metapath == text == Settings(metapath=text).metapath
    odd = Step("a-b, c", "[50%]", " d")
    assert parse_metapaths(Settings(metapath=[tuple(odd)]).metapath) == [[odd]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metapath": "a"}, "author-paper-author"),
        ({"metapath": []}, "author-paper-author"),
        ({"metapath": [("a", "r", "p"), ("s", "r", "a")]}, "where the last one ends"),
        ({"metapath": "a-x-a"}, "the type 'x'. Choose from 'a', 'p', 's'"),
        ({"metapath": "a-p-a", "q": 2}, "no p or q"),
        ({"metapath": "a-p-s-p-a", "walk_length": 3}, "at least 5"),
    ],
)
def test_a_bad_metapath_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        DeepWalk(dense_graph(), **options)


def test_a_graph_that_cannot_follow_it_is_refused():
    one_way = Graph.from_edge_index([[0], [1]], ids=["a:0", "p:0"])
    with pytest.raises(InputError, match="from 'p' to 'a'"):
        DeepWalk(one_way, metapath="a-p-a")
    for option in ({"metapath": "a-p-a"}, {"typed_negatives": True}):
        with pytest.raises(InputError, match="type:id"):
            DeepWalk([[0, 1], [1, 0]], **option)
    with pytest.raises(InputError, match="drop metapath"):
        DeepWalk(dense_graph(), metapath="a-p-a").fit(sequences=[IDS])
