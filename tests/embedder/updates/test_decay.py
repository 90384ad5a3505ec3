"""Updates of a log with times give the graph of the whole log."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pyg_deepwalk import Embedder, InputError
from pyg_deepwalk.readers.logs import graph_of

RNG = np.random.default_rng(0)
LOG = pd.DataFrame({"a": RNG.integers(20, size=600), "b": RNG.integers(20, 40, size=600)})
LOG["day"] = np.sort(RNG.integers(20, size=600))
LOG["when"] = pd.Timestamp("2026-03-01") + pd.to_timedelta(LOG.day, "D")
HOW = {"columns": ["a", "b"], "time": "when", "half_life": 4, "embedding_dim": 4, "seed": 0}
HOW["bipartite"] = False


def days(first, last):
    return LOG[LOG.day.between(first, last)]


def weights(model):
    graph, found = model.model.graph, np.zeros((40, 40))
    ids = np.array(graph.ids, int)
    found[ids[graph.row], ids[graph.col]] = graph.weight
    return found


@pytest.fixture(scope="module")
def first():
    return Embedder.of(days(0, 9), **HOW).fit()


@pytest.mark.parametrize(
    "exports",
    [
        [(day, day) for day in range(10, 20)],
        [(day - 6, day) for day in range(10, 20)],
        [(0, 14), (0, 19)],
        [(15, 19), (10, 14)],
    ],
    ids=["daily", "overlapping", "whole log", "late"],
)
def test_the_graph_is_that_of_the_whole_log(first, tmp_path, exports):
    model, expected = first, np.zeros((40, 40))
    for export in exports:
        model.update(days(*export), save_model=tmp_path / "model.pt")
        model = Embedder.load(tmp_path / "model.pt")
    np.add.at(expected, (LOG.a, LOG.b), 0.5 ** ((19 - LOG.day) / 4))
    assert_allclose(weights(model), expected + expected.T, rtol=1e-5)
    assert_allclose(weights(model), weights(Embedder.of(LOG, **HOW)), rtol=1e-5)


@pytest.mark.parametrize("repeats", ["add", "replace"])
def test_the_stored_rows_still_make_up_the_graph(first, tmp_path, repeats):
    first.save(tmp_path / "model.pt")
    cuts = {"remove_nodes": [5, 25], "remove_edges": LOG[["b", "a"]][:30], "repeats": repeats}
    model = Embedder.load(tmp_path / "model.pt").update(days(8, 12), **cuts)
    model = model.update(pd.DataFrame({"a": [1], "b": [77]}))
    graph = model.model.graph
    rebuilt = graph_of(model.log(), graph.ids, model.schema)
    assert_array_equal(rebuilt.keys, graph.keys)
    assert_allclose(rebuilt.weight, graph.weight, rtol=1e-5)


def test_the_same_basket_counts_on_another_day_only(first):
    basket = days(9, 9)
    assert_array_equal(first.update(basket).vectors(), first.vectors())
    later = first.update(basket.assign(when=basket.when + pd.Timedelta(days=4)))
    added = np.zeros((40, 40))
    np.add.at(added, (basket.a, basket.b), 1)
    assert_allclose(weights(later), weights(first) / 2 + added + added.T, rtol=1e-5)


def test_decay_alone_is_no_change(first):
    later = first.update(pd.DataFrame({"a": [3], "b": [3], "when": ["2026-03-18"]}))
    assert_allclose(weights(later), weights(first) / 4, rtol=1e-6)
    assert_array_equal(later.vectors(), first.vectors())
    assert (later.history.updates, later.history.drift) == (0, 0)


def test_the_first_graph_settles_the_decay(first):
    with pytest.raises(InputError, match="settles the half-life"):
        first.update(days(10, 10), half_life=9)
    untimed = Embedder.of(days(0, 9)[["a", "b"]], weight="count", embedding_dim=4).fit()
    with pytest.raises(InputError, match="has no times"):
        untimed.update(days(10, 10), time="when")
