"""Rows that were applied are never counted again, and new rows always are."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_array_equal

from pyg_deepwalk import Embedder, InputError, embed, update

FIXTURES = Path(__file__).parents[2] / "fixtures"


def log(rows, seed, nodes=40):
    ends = np.random.default_rng(seed).integers(nodes, size=(rows, 2))
    return pd.DataFrame(ends, columns=["source", "target"]).astype(str)


def counted(*tables):
    counts = np.zeros((40, 40))
    np.add.at(counts, tuple(pd.concat(tables).astype(int).to_numpy().T), 1)
    return (counts + counts.T) * (1 - np.eye(40))


def weights(model):
    graph, found = model.model.graph, np.zeros((40, 40))
    ids = np.array(graph.ids, int)
    found[ids[graph.row], ids[graph.col]] = graph.weight
    return found


FIRST, MONDAY, TUESDAY, LATE = log(300, 0), log(60, 1), log(60, 2), log(1, 3)


@pytest.fixture(scope="module")
def monday(tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "model.pt"
    embed(FIRST, weight="count", embedding_dim=4, seed=0, save_model=path)
    update(path, MONDAY, save_model=path)
    return path


@pytest.mark.parametrize("suffix", [None, ".csv", ".csv.gz"])
@pytest.mark.parametrize(
    ("parts", "new"),
    [
        ([MONDAY], []),
        ([MONDAY[::-1]], []),
        ([FIRST], []),
        ([MONDAY, LATE], [LATE]),
        ([MONDAY, MONDAY[:1]], [MONDAY[:1]]),
        ([MONDAY[:30], LATE, MONDAY[30:]], [LATE]),
        ([FIRST, MONDAY, TUESDAY], [TUESDAY]),
        ([TUESDAY, MONDAY[:40]], [TUESDAY, MONDAY[:40]]),
    ],
    ids=["same", "sorted", "first", "grown", "row twice", "inserted", "whole log", "bought again"],
)
def test_only_new_rows_count(monday, tmp_path, parts, new, suffix):
    source = pd.concat(parts)
    if suffix:
        source.to_csv(path := tmp_path / f"today{suffix}", index=False)
        source = path
    once = update(monday, source)
    assert_array_equal(weights(once), counted(FIRST, MONDAY, *new))
    assert_array_equal(weights(update(update(once, source), MONDAY)), weights(once))


def test_an_identical_batch_counts_on_request(monday):
    twice = update(monday, MONDAY, new_batch=True)
    assert_array_equal(weights(twice), counted(FIRST, MONDAY, MONDAY))


def test_a_row_that_came_late_can_come_again_on_another_day(monday):
    grown = update(monday, pd.concat([MONDAY, LATE]))
    later = update(grown, pd.concat([LATE, TUESDAY]))
    assert_array_equal(weights(later), counted(FIRST, MONDAY, LATE, LATE, TUESDAY))


def test_a_busy_day_that_contains_a_quiet_one_by_chance_counts_in_full():
    quiet, busy = log(100, 4, nodes=5), log(1000, 5, nodes=5)
    model = Embedder.of(quiet, weight="count", embedding_dim=4, seed=0).fit()
    assert_array_equal(weights(update(model, busy)), counted(quiet, busy))


def test_sequences_count_once():
    baskets = [["1", "2", "3"], ["2", "3"]]
    model = Embedder.of(pd.DataFrame([["1", "2"]]), weight="count", embedding_dim=4).fit()
    model.schema = type(model.schema)(weights="count", sequences=True)
    grown = update(update(model, baskets[:1]), baskets)
    assert weights(grown)[[1, 2], [2, 3]].tolist() == [2, 2]


def test_a_model_of_format_1_knows_its_own_graph():
    model = Embedder.load(FIXTURES / "model_v1.pt")
    rows = [["ann", "tea", 2], ["ann", "cup", 4], ["bo", "pot", 3], ["bo", "tea", 1]]
    again = update(model, pd.DataFrame(rows, columns=["user", "item", "n"]))
    assert again.model.graph.same_edges(model.model.graph)


def test_an_updated_model_of_format_1_knows_its_first_rows_by_their_weights(monday, tmp_path):
    checkpoint = torch.load(monday)
    checkpoint["pyg_deepwalk"]["version"] = 1
    torch.save(checkpoint, tmp_path / "old.pt")
    later = update(tmp_path / "old.pt", LATE)
    assert_array_equal(weights(update(later, FIRST)), counted(FIRST, MONDAY, LATE))
    assert_array_equal(weights(update(later, TUESDAY)), counted(FIRST, MONDAY, LATE, TUESDAY))


def test_rows_that_were_counted_do_not_undo_a_removal(monday):
    gone = update(monday, remove_nodes=["3"], remove_edges=MONDAY[:5])
    fresh = pd.DataFrame({"source": ["1"], "target": ["41"]})
    later = update(gone, pd.concat([FIRST, MONDAY, fresh]))
    assert later.model.graph.ids == [*gone.model.graph.ids, "41"]
    assert later.model.graph.num_edges == gone.model.graph.num_edges + 2


def test_a_mistyped_year_is_refused():
    days = pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(360) // 10, "D")
    rows = pd.concat([FIRST, MONDAY]).assign(time=days)
    model = Embedder.of(rows[:300], time="time", half_life=10, embedding_dim=4, seed=0).fit()
    update(model, rows[300:].assign(time=days[300:] + pd.Timedelta(days=200)))  # A long pause.
    rows.iloc[-1, -1] = pd.Timestamp("2062-02-05")
    with pytest.raises(InputError, match="from 2062-02-05"):
        update(model, rows[300:])
