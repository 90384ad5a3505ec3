"""A batch cannot ruin a model by its dates, and a full training chooses the half-life again."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from pyg_deepwalk import Embedder, InputError, update

SMALL = {"time": "when", "embedding_dim": 4, "walks_per_node": 1, "seed": 0}


def shop(days=80, size=150):
    """Each customer buys in one of ten aisles, and moves to another every twenty days."""
    rng = np.random.default_rng(0)
    day, customer = np.repeat(np.arange(days), size), rng.integers(200, size=days * size)
    aisle = rng.integers(10, size=(days, 200))[day // 20, customer]
    product = 30 * aisle + rng.integers(30, size=len(day))
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")
    return pd.DataFrame({"customer": customer, "product": product, "when": when})


LOG = shop()
WEEK, TODAY = LOG[:1050], LOG[1050:1200]
ONCE = TODAY.drop_duplicates()


def later(rows, days):
    return rows.assign(when=rows.when + pd.Timedelta(days=days))


def weights(model):
    graph = model.model.graph
    ids = np.array(graph.ids)
    return pd.Series(graph.weight, [ids[graph.row], ids[graph.col]]).sort_index()


@pytest.fixture(scope="module", params=[None, 10])
def week(request):
    return Embedder.of(WEEK, half_life=request.param, **SMALL).fit()


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (later(TODAY, 366), "150 rows from 2025-01-08"),
        (pd.concat([TODAY[19:], TODAY[:19].assign(when=pd.Timestamp("2099-01-01"))]), "19 rows"),
        (pd.concat([WEEK, TODAY[1:], later(TODAY[:1], 366)]), "1 row from 2025-01-08"),
    ],
    ids=["next year", "an eighth", "one row of the whole log"],
)
@pytest.mark.parametrize("repeats", ["add", "replace"])
def test_dates_long_after_the_model_are_refused(week, rows, words, repeats):
    with pytest.raises(InputError, match=f"ends at 2024-01-07, and the batch has {words}"):
        week.update(rows, repeats=repeats)


def test_a_shop_that_was_closed_can_say_so(week):
    with pytest.raises(InputError, match="give --max_gap 201"):
        week.update(later(TODAY, 200))
    reopened = week.update(later(TODAY, 200), max_gap=201)
    reopened.update(later(TODAY, 201))
    with pytest.raises(InputError, match="after 366 days"):  # One pause does not excuse the next.
        reopened.update(later(TODAY, 566))
    with pytest.raises(InputError, match="after 3 days"):
        week.update(later(TODAY, 2), max_gap=2)
    with pytest.raises(InputError, match="max_gap must"):
        week.update(TODAY, max_gap=0)


def test_holidays_long_batches_and_yearly_logs_are_no_gap(week):
    assert week.update(later(TODAY, 20), retrain=False).history.updates == 1
    assert week.update(LOG, retrain=False).history.updates == 1
    years = LOG[:600].assign(when=pd.to_datetime((2020 + np.arange(600) // 150).astype(str)))
    assert Embedder.of(years[:450], **SMALL).fit().update(years[450:]).history.updates == 1


@pytest.mark.parametrize("options", [{}, {"time": "date"}])
def test_the_whole_log_with_its_times_renamed_is_not_counted_again(week, options):
    renamed = LOG[:1200].rename(columns={"when": "date"})
    if options:
        assert weights(week.update(renamed, **options)).equals(weights(week.update(TODAY)))
    else:
        with pytest.raises(InputError, match="'when'"):
            week.update(renamed)


def test_the_whole_log_without_its_times_is_refused(week):
    with pytest.raises(InputError, match="time"):
        week.update(LOG[:1200].drop(columns="when"))


@pytest.mark.parametrize("first", [0, 600])
def test_old_rows_with_rounded_times_are_refused(first):
    exact = LOG.assign(when=LOG.when + pd.Timedelta(hours=9))
    model = Embedder.of(exact[:1050], **SMALL).fit()
    with pytest.raises(InputError, match="write their times as the first log did"):
        model.update(LOG[first:1200])
    assert model.update(LOG[first:1200], new_batch=True).history.updates == 1
    assert model.update(later(exact[first:1050], 7)).history.updates == 1  # Standing orders.
    assert model.update(later(exact[1050:2100], -7)).history.updates == 1  # Rows that came late.


@pytest.mark.parametrize("stray", [None, "1970-01-01"])
def test_a_full_training_chooses_the_half_life_again(tmp_path, stray):
    log = LOG.copy()
    if stray:
        log.loc[:20, "when"] = pd.Timestamp(stray)
    first = Embedder.of(log[:150], **SMALL).fit()
    first.save(tmp_path / "day.pt", ranking=False)
    assert first.schema.half_life is None
    assert update(tmp_path / "day.pt", log, retrain=False).schema.half_life is None
    grown, fresh = update(tmp_path / "day.pt", log), Embedder.of(log, **SMALL)
    assert 1 < grown.schema.half_life < 20
    graph = Embedder.of(log, half_life=grown.schema.half_life, **SMALL)
    assert_allclose(weights(grown), weights(graph), rtol=1e-5)
    assert grown.schema.half_life == fresh.schema.half_life
    assert grown.model.graph.type_names == ("customer", "product")


@pytest.mark.parametrize(("given", "kept"), [(50, 50), (np.inf, None)])
def test_a_half_life_that_the_user_gave_stays(given, kept):
    model = Embedder.of(WEEK, half_life=given, **SMALL).fit()
    assert model.update(LOG, retrain=True).schema.half_life == kept


def test_a_few_rows_of_2099_cannot_become_the_latest_time():
    log = pd.concat([WEEK, WEEK[:3].assign(when=pd.Timestamp("2099-01-01"))])
    with pytest.raises(InputError, match="2099"):
        Embedder.of(log, **SMALL)


def test_a_second_purchase_in_the_other_half_of_a_day_is_not_lost(week):
    morning = week.update(TODAY[:75])
    afternoon = pd.concat([TODAY[75:100], TODAY[30:31], TODAY[100:]])
    with pytest.raises(InputError, match=r"2 rows of 2024-01-08 .*--new_batch"):
        morning.update(afternoon)
    whole = week.update(pd.concat([TODAY[:75], afternoon]))
    assert_allclose(weights(morning.update(afternoon, new_batch=True)), weights(whole), rtol=1e-5)


@pytest.mark.parametrize(
    ("first", "second"),
    [(ONCE[:75], ONCE[70:]), (ONCE[70:], ONCE[:75]), (ONCE[:20], ONCE[::-1])],
    ids=["oldest first", "newest first", "grown"],
)
def test_exports_may_overlap_within_a_day(week, first, second):
    parts = week.update(first).update(second)
    assert_allclose(weights(parts), weights(week.update(ONCE)), rtol=1e-5)


def test_an_export_may_bring_the_whole_of_a_day_that_an_unsorted_log_began():
    begun = Embedder.of(pd.concat([WEEK[:500], ONCE[:20], WEEK[500:]]), half_life=10, **SMALL).fit()
    whole = Embedder.of(pd.concat([WEEK[:500], ONCE, WEEK[500:]]), half_life=10, **SMALL).fit()
    assert_allclose(weights(begun.update(ONCE)), weights(whole), rtol=1e-5)


def test_returns_do_not_count_once_their_column_has_another_name(tmp_path):
    Embedder.of(LOG[:1050].assign(quantity=1), **SMALL).fit().save(path := tmp_path / "model.pt")
    model = update(path, LOG[1050:1200])  # A day without the column does not make it forgotten.
    assert "quantity" not in model.schema.summary
    day = LOG[1200:1202].assign(product=[900, 901], quantity=[1, -1])
    assert [n for n in model.update(day).model.graph.ids if ":90" in n][-1] == "product:900"
    with pytest.raises(InputError, match=r"quantities, 'quantity', and has \['amount'\]"):
        model.update(day.rename(columns={"quantity": "amount"}))
    removal = LOG[:1].drop(columns="when").assign(reason="wrong")
    assert model.update(remove_edges=removal).history.removed
