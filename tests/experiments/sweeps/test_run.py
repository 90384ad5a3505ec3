import json
import shutil
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from platforms import KILLED

from pyg_deepwalk import Embeddings, InputError, embed, sweep
from pyg_deepwalk.cli import main
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.evaluation import evaluate, evaluate_links, split_edges
from pyg_deepwalk.evaluation.nodes.splits import Protocol
from pyg_deepwalk.experiments.sweeps import trials
from pyg_deepwalk.experiments.sweeps.grid import combinations

FIXTURES = Path(__file__).parents[2] / "fixtures"
SMALL = {"embedding_dim": 8, "walks_per_node": 2}
GRID = {"walk_length": [2, 20], "epochs": [1, 3]}


def scores_of(report):
    return {name: value for name, value in report.scores.items() if "seconds" not in name}


def test_validation_chooses_and_the_winner_alone_is_tested(blocks, trained, tmp_path):
    graph, labels = blocks.graph, blocks.labels
    report = sweep(graph, GRID, labels=labels, seed=3, output=tmp_path / "s.csv", **SMALL)
    assert len(trained) == 4
    assert report.best == {"walk_length": 20, "epochs": 3}
    vectors, how = embed(graph, seed=3, **SMALL, **report.best), {"classifiers": "logistic"}
    validation = evaluate(vectors, labels, part="validation", repeats=3, seed=3, **how)
    assert report.rows[3].runs["micro_f1"] == validation.rows[0].runs["micro_f1"]
    assert report.rows[4].runs == evaluate(vectors, labels, repeats=1, seed=3, **how).rows[0].runs
    names = {path.name for path in tmp_path.iterdir()}
    assert names == {"s.csv", "s.state.json", "s.score.png", "s.seconds.png"}


def test_cells_that_differ_in_post_processing_share_a_training(blocks, trained):
    grid = {"smooth": [0, 2], "epochs": [1, 2], "whiten": [False, True]}
    report = sweep(blocks, grid, repeats=1, walk_length=4, **SMALL)
    assert [options["epochs"] for options in trained] == [1, 2]
    for cell, row in zip(combinations(grid), report.rows, strict=False):
        vectors = embed(blocks, seed=0, walk_length=4, **SMALL, **cell)
        alone = evaluate(
            vectors, blocks.labels, part="validation", repeats=1, classifiers="logistic"
        )
        assert row.runs["macro_f1"] == alone.rows[0].runs["macro_f1"]
        assert (report.metadata == vectors.metadata) == (cell == report.best)


@pytest.mark.parametrize("options", [{}, {"recipe": "links"}])
def test_the_printed_flags_give_the_winner_even_if_it_has_a_default(blocks, tmp_path, options):
    edges, vectors = str(tmp_path / "edges.csv"), str(tmp_path / "z.npz")
    pd.DataFrame({"source": blocks.graph.row, "target": blocks.graph.col}).to_csv(
        edges, index=False
    )
    report = sweep(edges, {"window_size": [5]}, task="links", embedding_dim=8, **options)
    main(["embed", edges, "--output", vectors, *report.notes[1].split(": ")[1].split()])
    assert Embeddings.load(vectors).metadata["settings"]["window_size"] == 5


def test_test_labels_do_not_sway_the_choice(blocks):
    y = blocks.labels.y + 0.5
    spoilt = y.copy()
    spoilt[Protocol(repeats=1).splits(Labels(y))[None][0].test] *= -1
    clean, other = (
        sweep(blocks.graph, GRID, labels=Labels(each), metric="mae", **SMALL)
        for each in (y, spoilt)
    )
    assert [row.runs["mae"] for row in clean.rows[:4]] == [r.runs["mae"] for r in other.rows[:4]]
    assert clean.scores["test/r2"] > 0.5 > 0 > other.scores["test/r2"]
    assert clean.best == {"walk_length": 20, "epochs": 3}  # The lowest error wins.


def test_links_train_on_the_training_graph(blocks):
    report = sweep(blocks.graph, {"walk_length": [20, 2]}, task="links", scorer="cosine")
    split = split_edges(blocks.graph)
    vectors = embed(split.train, walk_length=20, seed=0)
    for name, part in (("walk_length=20", "validation"), ("test", "test")):
        expected = evaluate_links(vectors, split, part=part, scores="cosine", baselines=[])
        assert report.scores[f"{name}/auc"] == expected.scores["cosine/auc"]


@pytest.mark.parametrize(("seeds", "workers"), [(1, 3), (2, 1), (2, 3)])
def test_a_cell_scores_its_mean_over_the_seeds_on_any_workers(blocks, seeds, workers):
    how = {"task": "links", "scorer": "dot", "seed": 4, "seeds": seeds, "workers": workers}
    report, split = sweep(blocks.graph, GRID, **how, **SMALL), split_edges(blocks.graph, seed=4)

    def mean(cell, part):
        vectors = (embed(split.train, seed=4 + i, **SMALL, **cell) for i in range(seeds))
        reports = (evaluate_links(z, split, part=part, scores="dot", baselines=[]) for z in vectors)
        return np.mean([each.scores["dot/auc"] for each in reports])

    cells = combinations(GRID)
    expected = [mean(cell, "validation") for cell in cells]
    assert report.best == cells[np.argmax(expected)]
    expected.append(mean(report.best, "test"))
    assert [row.mean["auc"] for row in report.rows] == pytest.approx(expected)


def test_any_option_of_embed_can_vary(blocks):
    data = blocks.graph.to_data()
    noise = np.random.default_rng(0).normal(0, 0.05, (400, 4))  # An exact copy would be left out.
    data.y, data.x = blocks.labels.y, np.eye(4)[blocks.labels.y] + noise
    report = sweep(data, {"features": [False, True]}, walk_length=2, **SMALL)
    assert report.best == {"features": True}
    assert report.scores["test/accuracy"] == 1


@pytest.mark.parametrize(
    ("grid", "options", "message"),
    [
        ({"walk_length": [10, 1]}, {}, "With walk_length=1: walk_length must"),
        ({"epochs": [1, 0]}, {}, "epochs must"),
        ({"walk_lenght": [10]}, {}, "not an option"),
        ({"output": ["z.csv"]}, {}, "not an option"),
        ({"directed": [True, False]}, {}, "changes the graph"),
        ({"epochs": 2}, {}, "list of values"),
        ({"epochs": [1, 1]}, {}, "no repeats"),
        ({"epochs": range(101)}, {}, "too large"),
        ({"seed": [0, 1]}, {}, "never chooses seed.*--seeds"),
        (GRID, {"seeds": 0}, "seeds must"),
        ({}, {}, "grid must"),
        (GRID, {"metric": "auc"}, "metric must"),
        (GRID, {"scorer": "dot"}, "scorer must"),
        (GRID, {"repeats": 0}, "repeats must"),
        (GRID, {"labels": None}, "no labels"),
        (GRID, {"task": "links", "repeats": 2}, "Drop repeats"),
        (GRID, {"output": "s.png"}, "Name a .json"),
    ],
)
def test_every_mistake_is_found_before_training(blocks, trained, grid, options, message):
    with pytest.raises(InputError, match=message):
        sweep(blocks.graph, grid, **{"labels": blocks.labels, **options})
    assert not trained


def test_goes_on_after_a_kill(blocks, trained, tmp_path):
    script = f"""import logging, os, sys
from pyg_deepwalk import sweep
from pyg_deepwalk.datasets import planted_partition
class Kill(logging.Handler):
    def emit(self, record):
        if record.getMessage().startswith("2/4"):
            os.kill(os.getpid(), {abs(KILLED)})
logging.basicConfig(level="INFO", handlers=[Kill()])
data = planted_partition(400, 4000, num_blocks=4, mixing=0.15)
sweep(data.graph, {GRID}, labels=data.labels, output=sys.argv[1], **{SMALL})"""
    output = tmp_path / "s.json"
    assert subprocess.run([sys.executable, "-c", script, output]).returncode == KILLED
    resumed = sweep(blocks.graph, GRID, labels=blocks.labels, output=output, **SMALL)
    assert [cell["walk_length"] for cell in trained] == [20, 20]
    unbroken = sweep(blocks.graph, GRID, labels=blocks.labels, **SMALL)
    assert scores_of(resumed) == scores_of(unbroken)
    assert json.loads(output.read_text())["best"] == unbroken.best


def test_a_cell_is_reused_only_if_nothing_changed(blocks, trained, tmp_path, monkeypatch):
    monkeypatch.setattr("pyg_deepwalk.plots.heatmap", lambda *_, **__: None)  # It is slow.
    graph, table, finished = blocks.graph, tmp_path / "features.csv", set()

    def new_cells(**changes):
        before = len(finished)
        options = {"source": graph, "labels": blocks.labels, **SMALL, **changes}
        report = sweep(grid={"walk_length": [5, 2]}, output=tmp_path / "s.md", **options)
        finished.update(json.loads((tmp_path / "s.state.json").read_text())["cells"])
        return len(finished) - before, scores_of(report)

    count, scores = new_cells()
    assert (count, new_cells()) == (2, (0, scores))
    assert len(trained) == 3  # The second run trained only the winner, for its test score.
    weighted = Graph.from_edges(graph.row, graph.col, 1.0 + graph.row + graph.col)
    for changes in (
        {"source": weighted},
        {"labels": Labels(np.roll(blocks.labels.y, 1))},
        {"window_size": 2},
        {"seed": 1},
        {"seeds": 2},
        {"scorer": "knn"},
        {"repeats": 1},
    ):
        assert new_cells(**changes)[0] == 2, changes
    for modulus in (2, 3):  # One name, and other contents.
        table.write_text("id,x\n" + "".join(f"{i},{i % modulus}\n" for i in range(400)))
        assert new_cells(features=table)[0] == 2


def test_another_version_keeps_a_state_and_scores_its_trials_again(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(trials, "__version__", "0.2.0")
    state = Path(shutil.copy(FIXTURES / "sweep_v1_karate.state.json", "s.state.json"))
    before, graph = json.loads(state.read_text())["cells"], nx.karate_club_graph()
    nx.to_pandas_edgelist(graph)[["source", "target"]].to_csv("edges.csv", index=False)
    pd.DataFrame(graph.nodes(data="club"), columns=["id", "label"]).to_csv("y.csv", index=False)
    sweep("edges.csv", {"epochs": [1, 2]}, labels="y.csv", embedding_dim=8, output="s.json")
    flags = "--task=links", "--grid", "smooth=0,1", "--embedding_dim=8", "--output=s.json"
    main(["sweep", "edges.csv", *flags])
    after = json.loads(state.read_text())["cells"]
    assert len(trained) == 3  # The two trials of smoothing share one.
    assert len(after) == len(before) + 4
    assert before.items() <= after.items()


def test_a_state_keeps_the_trials_of_other_sweeps_and_is_refused_if_unreadable(blocks, tmp_path):
    path = Path(shutil.copy(FIXTURES / "sweep_v1.state.json", tmp_path))
    how = {"output": tmp_path / "sweep_v1.json", **SMALL}
    sweep(blocks, {"epochs": [1]}, **how)
    assert json.loads(path.read_text())["cells"]["0f"] == {"auc": [0.75], "embed_seconds": [1.5]}
    for text, message in (("[1", "damaged"), ('{"version": 2, "cells": {}}', "Upgrade")):
        path.write_text(text)
        with pytest.raises(InputError, match=message):
            sweep(blocks, {"epochs": [1]}, **how)


def test_the_heatmap_has_the_last_option_across(blocks, tmp_path, monkeypatch):
    tables = []
    monkeypatch.setattr("pyg_deepwalk.plots.heatmap", lambda table, *_, **__: tables.append(table))
    grid = {"smooth": [1, 0], "whiten": [False, True], "walk_length": [20, 3, 5]}
    report = sweep(blocks, grid, repeats=1, output=tmp_path / "s.json", **SMALL)
    scores, seconds = tables
    assert (scores.index.name, scores.columns.name) == ("smooth, whiten", "walk_length")
    assert list(scores.index) == ["1, False", "1, True", "0, False", "0, True"]
    assert list(seconds.columns) == ["20", "3", "5"]
    expected = [100 * row.mean["micro_f1"] for row in report.rows[:-1]]
    assert scores.to_numpy().ravel().tolist() == expected
