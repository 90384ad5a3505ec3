import numpy as np
import pandas as pd
import pytest

from pyg_deepwalk import Embedder, InputError, Recommender, backtest
from pyg_deepwalk.cli import main
from pyg_deepwalk.evaluation import Report
from pyg_deepwalk.evaluation.recommendations.baselines import baselines
from pyg_deepwalk.experiments.backtests import run

READ = {"columns": ["customer", "product"], "time": "time"}
QUICK = {"embedding_dim": 16, "walks_per_node": 5, "walk_length": 20}
UNTIL, OURS = "2024-03-25", "DeepWalk + short walks"


@pytest.fixture(scope="module")
def log():
    """Each customer buys from one of ten shelves, on which the fashion moves on."""
    rng = np.random.default_rng(0)
    customer, day = rng.integers(600, size=12_000), rng.uniform(0, 100, 12_000)
    product = customer % 10 * 100 + (0.6 * day + rng.normal(20, 7, 12_000)).clip(0, 99).astype(int)
    time = pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D").round("s")
    return pd.DataFrame({"customer": customer, "product": product, "time": time}).astype(str)


@pytest.fixture(scope="module")
def report(log):
    return backtest(log, until=UNTIL, **READ, **QUICK)


def test_the_scores_are_those_of_a_model_of_the_earlier_rows(log, report):
    early, late = log[log.time < UNTIL], log[log.time >= UNTIL]
    model = Embedder.of(early, seed=0, **READ, **QUICK).fit()
    assert report.settings["half_life"] == model.schema.half_life is not None
    known = late[late.customer.isin(early.customer) & late["product"].isin(early["product"])]
    before, after = (part.groupby("customer")["product"].agg(set) for part in (early, known))
    for task, choose in (("new", set.difference), ("repeat", set.intersection)):
        truths = {c: t for c, bought in after.items() if (t := choose(bought, before[c]))}
        recommender = Recommender(model, kind="product", include_neighbors=task == "repeat")
        found = recommender.for_each([f"customer:{c}" for c in truths])
        lists = [{match.id.removeprefix("product:") for match in each} for each in found]
        recalls = [len(t & top) / len(t) for t, top in zip(truths.values(), lists, strict=True)]
        assert report.scores[f"{OURS}/{task}_recall@10"] == pytest.approx(np.mean(recalls))
        coverage = len(set.union(*lists)) / early["product"].nunique()
        assert report.scores[f"{OURS}/{task}_coverage@10"] == pytest.approx(coverage)


def test_the_model_finds_tastes_and_no_method_finds_random_purchases(log, report):
    assert report.scores[f"{OURS}/new_recall@10"] > 2 * report.scores["Popularity/new_recall@10"]
    late, rng = log.time >= UNTIL, np.random.default_rng(1)
    noise = log.copy()
    noise.loc[late, "product"] = rng.choice(log["product"].unique(), late.sum())
    scores = backtest(noise, until=UNTIL, **READ, **QUICK).scores
    assert max(value for name, value in scores.items() if "new_recall" in name) < 0.03


def test_changing_the_later_rows_changes_no_list(log, monkeypatch):
    runs, evaluate = [], run.evaluate_lists

    def record(methods, split, *rest):
        rows, rankers = np.arange(split.past.shape[0]), [methods[OURS], *baselines(split).values()]
        lists = [each(rows, 10, repeats).tolist() for each in rankers for repeats in (False, True)]
        runs.append((list(split.train.graph.ids), split.train.schema.half_life, lists))
        return evaluate(methods, split, *rest)

    monkeypatch.setattr(run, "evaluate_lists", record)
    early = log[log.time < UNTIL]
    # Ids with letters would change how the numeric ids sort, and no fashion would mean no decay.
    other = early.assign(time="2031-01-01 00:00:00", product=early["product"].to_numpy()[::-1])
    other.iloc[:50, :2] = "a newcomer", "a novelty"
    for rows in (log, pd.concat([other, early]), log.drop(early.index[:50])):
        backtest(rows, until=UNTIL, **READ, **QUICK)
    assert runs[0] == runs[1]
    assert runs[0][2][0] != runs[2][2][0]  # Earlier rows do change the lists.


def test_the_command_counts_the_unseen_and_names_the_baselines_that_win(tmp_path, capsys):
    train, test, saved = (tmp_path / name for name in ("train.csv", "test.csv", "report.json"))
    train.write_text("user,item\n0,0\n0,1\n1,1\n1,2\n2,2\n2,3\n2,0\n")
    test.write_text("user,item\n0,2\n0,2\n0,1\n1,9\n7,0\n7,9\n")
    flags = ["--bipartite", "--k", "2", "--embedding_dim", "4"]
    main(["backtest", str(train), "--test", str(test), "--output", str(saved), *flags])
    text, found = capsys.readouterr().out, Report.load(saved)
    assert "Of 5 test purchases, 2 by 1 customer and another 1 of 1 product" in text
    assert "New recall@2 %" in text
    assert "100.00" in text
    assert found.scores["Buy again/repeat_recall@2"] == 1
    assert not {"Buy again/new_recall@2", "Recent popularity/new_recall@2"} & set(found.scores)
    with pytest.raises(SystemExit, match=r"test\.csv"):
        main(["backtest", str(train), "--test", str(test), "--output", str(test), *flags])


def test_each_baseline_that_wins_is_named(report):
    ours, *others = report.rows
    for row in others:
        said = " ".join(note for note in report.notes if note.startswith(f"{row.name} beats"))
        for metric, value in row.mean.items():
            assert (metric in said) == (value > ours.mean[metric] and "coverage" not in metric)
    assert any(note.startswith("Buy again beats") for note in report.notes)


def test_the_default_date_and_a_sample_are_stated(log):
    found = backtest(log, sample=50, score="link", **READ, **QUICK)
    assert found.settings["until"] == log.time.sort_values().iloc[10_800][:10]
    assert any("sample of 50 of" in note for note in found.notes)


def test_no_sample_scores_all_customers(log):
    found = backtest(log, sample=None, score="link", **READ, **QUICK)
    assert found.settings["sample"] is None
    assert not any("sample" in note for note in found.notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample": 0}, "sample must"),
        ({"until": "2030-01-01"}, "runs from 2024-01-01.* does not divide it"),
        ({"until": "2020-01-01"}, "does not divide it"),
        ({"until": "soon"}, "until: the time 'soon' is not a date"),
        ({"until": UNTIL, "test": "test.csv"}, "Give one of them"),
        ({"time": None}, "--time, or give a file as --test"),
        ({"bipartite": False}, "two kinds of node"),
        ({"directed": True}, "--directed false"),
        ({"init": "vectors.npz"}, "Drop init"),
        ({"k": 0}, "k must"),
        ({"untill": UNTIL}, "untill is not an option"),
        ({"test": pd.DataFrame({"customer": ["x"], "product": ["1"]})}, "nothing to score"),
    ],
)
def test_bad_input_is_refused(log, options, message):
    with pytest.raises(InputError, match=message):
        backtest(log, **READ | options)


@pytest.mark.parametrize("timed", [True, False])
def test_a_test_that_training_would_see_is_refused(log, timed):
    log = log.sort_values("time") if timed else log.sort_values("time").drop(columns="time")
    how = {"bipartite": True, "time": "time" if timed else None, "score": "link", **QUICK}
    early, late = log[:10_000], log[10_000:]
    assert backtest(early, test=late, **how).scores["Short walks/new_recall@10"] > 0.02
    cases = [(log, late), (early, log), (early, early[-1:]), *[(late, early)] * timed]
    for train, test in cases:
        with pytest.raises(InputError, match="that the log holds" if timed else "holds all"):
            backtest(train, test=test, **how)


def test_two_kinds_need_no_prefixes(log):
    named = log.assign(Email="z" + log.customer + "@a.org", SKU="p" + log["product"])
    how = {"columns": ["Email", "SKU"], **QUICK}
    early, late = (
        named.loc[rows, how["columns"]] for rows in (log.time < UNTIL, log.time >= UNTIL)
    )
    scores = backtest(early, test=late, **how).scores
    prefixed = backtest(early, test=late, bipartite=True, **how).scores
    for name in ("Item cosine/new_recall@10", "Short walks/new_recall@10"):
        assert scores[name] == pytest.approx(prefixed[name], abs=0.005)
    found = Embedder.of(early, seed=0, **how).fit().recommend("z1@a.org", 1000)
    assert {match.id[0] for match in found} == {"p"}


def test_a_users_own_lists_are_a_row(log, tmp_path):
    how, late = {"until": UNTIL, "score": "link", "k": 30, **READ, **QUICK}, log[log.time >= UNTIL]
    oracle = late.groupby("customer")["product"].agg(list).to_dict()
    report = backtest(log, lists=oracle, **how)
    assert (
        report.scores["Your lists/new_recall@30"]
        == report.scores["Your lists/repeat_recall@30"]
        == 1
    )
    assert any(note.startswith("Your lists beats") for note in report.notes)
    # Products that were never sold fill the lists of the even customers.
    unsold = [(c, f"x{i}") for c in range(0, 600, 2) for i in range(30)]
    table = pd.concat([pd.DataFrame(unsold, columns=READ["columns"]), late[READ["columns"]]])
    table.to_csv(tmp_path / "lists.csv", index=False)
    scores = backtest(log, lists=tmp_path / "lists.csv", **how).scores
    assert scores["Your lists/new_recall@30"] == pytest.approx(0.5, abs=0.05)
    with pytest.raises(InputError, match="lists must pair"):
        backtest(log, lists={"nobody": ["1"]}, **how)
