"""Rows that were applied are never counted again, and new rows always are."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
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
    baskets = [["1", "2", "3"], ["2", "3", "2"]]
    model = Embedder.of([["0", "1", "2"]], sequences=True, embedding_dim=4).fit()
    grown = update(update(model, baskets[:1]), baskets)
    assert weights(grown)[[1, 2], [2, 3]].tolist() == [2, 3]


def test_a_model_of_format_1_knows_its_own_graph():
    model = Embedder.load(FIXTURES / "model_v1.pt")
    rows = [["ann", "tea", 2], ["ann", "cup", 4], ["bo", "pot", 3], ["bo", "tea", 1]]
    again = update(model, pd.DataFrame(rows, columns=["user", "item", "n"]))
    assert again.model.graph.same_edges(model.model.graph)


def test_rows_that_were_counted_do_not_undo_a_removal(monday):
    gone = update(monday, remove_nodes=["3"], remove_edges=MONDAY[:5])
    fresh = pd.DataFrame({"source": ["1"], "target": ["41"]})
    later = update(gone, pd.concat([FIRST, MONDAY, fresh]))
    assert later.model.graph.ids == [*gone.model.graph.ids, "41"]
    assert later.model.graph.num_edges == gone.model.graph.num_edges + 2


def orders_by_day(size, days=21):
    """Customers who keep buying from their own twenty products, so that most rows are repeats."""
    rng = np.random.default_rng(0)
    day, customer = np.repeat(np.arange(days), size), rng.integers(40, size=days * size)
    product = (7 * customer + rng.integers(20, size=len(day))) % 100
    return pd.DataFrame({"customer": customer, "product": product}), day


ORDERS, DAY = orders_by_day(size=50)
COUNT = {"weight": "count", "bipartite": True, "embedding_dim": 4, "walks_per_node": 1}


def total(model):
    return model.model.graph.weight.sum() / 2


@pytest.mark.parametrize(
    ("start", "order"),
    [(0, "oldest first"), (0, "newest first"), (7, "shuffled")],
)
def test_a_rolling_export_is_refused(start, order):
    def export(first, last):
        rows = ORDERS[(first <= DAY) & (last >= DAY)]
        if order == "shuffled":
            return rows.sample(frac=1, random_state=0)
        return rows[::-1] if order == "newest first" else rows

    model = Embedder.of(export(start, 13), **COUNT).fit()
    with pytest.raises(InputError, match=r"repeat the latest .*--time.*--new_batch"):
        model.update(export(8, 14))
    assert total(model.update(export(8, 14), new_batch=True)) == total(model) + 350


def test_a_rolling_export_of_earlier_daily_files_counts_once():
    model = Embedder.of(ORDERS[DAY == 0], **COUNT).fit()
    for day in range(1, 6):
        model = model.update(ORDERS[(day >= DAY) & (day - (2 if day > 2 else 0) <= DAY)])
    assert total(model) == 6 * 50


@pytest.mark.parametrize("size", [50, 800, 4000])
def test_a_day_of_repeat_purchases_counts_in_full(size):
    orders, day = orders_by_day(size=size)
    model = Embedder.of(orders[day < 18], **COUNT).fit()
    assert orders.duplicated()[day >= 18].mean() > 0.6
    for today in (18, 19, 20):
        model = model.update(orders[day == today])
    assert total(model) == len(orders)
