import json
import shlex
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_limits

from pyg_deepwalk import Embedder, Embeddings, Graph, InputError, Labels, embed, searched, sweep
from pyg_deepwalk.cli import main
from pyg_deepwalk.evaluation import compare, evaluate
from pyg_deepwalk.evaluation.nodes.splits import Protocol
from pyg_deepwalk.evaluation.threads import allowed_threads
from pyg_deepwalk.experiments.sweeps import tasks
from pyg_deepwalk.experiments.sweeps.search import _simplest

#: So little training that post-processing has something to add.
WEAK = {"embedding_dim": 8, "walk_length": 3, "walks_per_node": 2, "repeats": 1}
FOLDED = WEAK | {"repeats": None}
FLAGS = ["--embedding_dim", "8", "--walk_length", "3", "--walks_per_node", "2"]


@pytest.fixture(scope="module")
def awkward(blocks):
    """Directed edges, whose huge weights all lie between the communities."""
    graph, y = blocks.graph, blocks.labels.y
    row, col = graph.row[graph.row < graph.col], graph.col[graph.row < graph.col]
    return Graph.from_edges(row, col, np.where(y[row] == y[col], 1.0, 40.0), num_nodes=400)


def test_three_trainings_serve_the_whole_search(blocks, trained, caplog):
    caplog.set_level("INFO", "pyg_deepwalk")
    report = sweep(blocks, embedding_dim=8, walk_length=3, repeats=1)
    assert [(each.get("window_size"), each.get("epochs")) for each in trained] == [
        (5, None),
        (10, 3),
        (2, None),
    ]
    assert len(report.rows) <= 8 + 1
    counts = [line.split()[0] for line in caplog.messages if ", trained in " in line]
    assert counts == [f"{number}." for number in range(1, len(report.rows))]
    assert report.scores["test/accuracy"] > 0.9


@pytest.mark.parametrize("change", [{"weight_power": 0.25}, {"directed": False}], ids=str)
def test_the_printed_flags_and_the_saved_model_give_the_winner(
    blocks, awkward, change, tmp_path, capsys
):
    edges, labels, model = tmp_path / "g.csv", tmp_path / "y.csv", tmp_path / "m.pt"
    table = pd.DataFrame({"source": awkward.row, "target": awkward.col, "weight": awkward.weight})
    fixed = FLAGS
    if "directed" in change:  # Every walk ends after one step, so odd nodes learn nothing.
        table = pd.DataFrame({"source": blocks.graph.row, "target": blocks.graph.col})
        table = table[(table.source % 2 == 0) & (table.target % 2 == 1)]
        fixed = ["--embedding_dim=8", "--recipe=plain", "--walks_per_node=4"]
    edges.write_text("# Directed graph\n" + table.to_csv(index=False))
    pd.DataFrame({"id": range(400), "label": blocks.labels.y}).to_csv(labels, index=False)
    files = [f"--labels={labels}", f"--save_model={model}", f"--output={tmp_path / 's.json'}"]
    main(["sweep", str(edges), *files, *fixed, "--repeats=1", "--seed=3"])
    report = json.loads((tmp_path / "s.json").read_text())
    assert report["best"].items() >= change.items()
    flags = capsys.readouterr().out.split("the same graph and: ")[1].splitlines()[0]
    main(["embed", str(edges), f"--output={tmp_path / 'z.npz'}", *shlex.split(flags)])
    again, saved = Embeddings.load(tmp_path / "z.npz"), Embedder.load(model)
    assert again.vectors.tobytes() == saved.vectors().tobytes()
    assert again.metadata == report["metadata"]
    assert saved.schema.directed == report["best"].get("directed", True)
    scored = compare(edges, labels, again, baselines="none", repeats=1, seed=3).rows[0]
    assert scored.runs["macro_f1"] == report["rows"][-1]["runs"]["macro_f1"]
    assert (tmp_path / "s.score.png").exists()


def test_a_training_that_wins_ends_the_search(blocks, trained):
    report = sweep(blocks, embedding_dim=8, walk_length=2, smooth=0, repeats=1)
    assert report.best["epochs"] == 3
    assert len(trained) == 2


def test_cells_scored_side_by_side_score_as_they_do_alone(blocks, monkeypatch, caplog):
    def scores(threads):
        monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
        with threadpool_limits(threads):
            assert allowed_threads() == threads
            return [(row.name, row.runs["macro_f1"]) for row in sweep(blocks, **WEAK).rows]

    assert scores(1) == scores(3)
    assert "not trained" not in caplog.text


@pytest.mark.parametrize(("enough", "folds"), [(5000, 3), (200, 2)])
def test_the_search_cross_validates_on_the_training_nodes(blocks, monkeypatch, enough, folds):
    used = []

    def spy(vectors, labels, *, graph, classifiers, **how):
        used.append(Protocol(**how).splits(labels)[None])
        return evaluate(vectors, labels, graph=graph, classifiers=classifiers, **how)

    monkeypatch.setattr(tasks, "evaluate", spy)
    monkeypatch.setattr(tasks, "_ENOUGH_NODES", enough)
    report = sweep(blocks, recipe="plain", window_size=2, **FOLDED)
    inner, (outer,) = used
    assert len(inner) == report.settings["folds"] == folds
    assert len({node for fold in inner for node in fold.test}) == {3: 320, 2: 214}[folds]
    for fold in inner:
        assert sorted([*fold.train, *fold.test]) == outer.train.tolist()


def test_split_random_ignores_a_given_split(blocks):
    def scores(labels, **how):
        report = sweep(blocks.graph, {"epochs": [1]}, labels=labels, **WEAK, **how)
        return [row.runs["macro_f1"] for row in report.rows], report.settings["split"]

    nodes = np.arange(400)
    split = {"train": nodes[::4], "valid": nodes[1::4], "test": nodes[2::4]}
    plain, masked = Labels(blocks.labels.y), Labels(blocks.labels.y, split=split)
    assert scores(masked, split="random") == scores(plain) != scores(masked)
    assert scores(plain, split=split) == scores(masked)
    with pytest.raises(InputError, match="No split is given"):
        scores(plain, split="given")
    with pytest.raises(InputError, match="Drop split"):
        sweep(blocks, task="links", split="random")


def test_given_options_stay_fixed(blocks, awkward, trained, capsys):
    fixed = {"window_size": 5, "weight_power": 1, "directed": True, "smooth": 0}
    report = sweep(awkward, labels=blocks.labels, **fixed, **WEAK)
    assert len(trained) == 1
    assert not [row.name for row in report.rows for name in fixed if f"{name}=" in row.name]
    main(["sweep", "copurchase", *FLAGS, "--window_size=5", "--recipe", "plain"])
    assert "micro_f1: defaults." in capsys.readouterr().out
    assert len(trained) == 2


def test_shuffled_labels_stay_at_chance(blocks):
    shuffled = [Labels(np.random.default_rng(i).permutation(blocks.labels.y)) for i in range(3)]
    scores = [sweep(blocks.graph, labels=y, **FOLDED).scores["test/accuracy"] for y in shuffled]
    assert np.mean(scores) < 0.25 + 0.07  # Two and a half standard errors.
    assert sweep(blocks, **FOLDED).scores["test/accuracy"] > 0.7


@pytest.mark.parametrize(
    ("scores", "winner"),
    [
        ((0.80, 0.805, 0.81, 0.81), 0),
        ((0.7, 0.8, 0.81, 0.81), 1),
        ((0.7, 0.7, 0.8, 0.81), 2),
        ((0.7, 0.7, 0.78, 0.81), 3),
    ],
)
@pytest.mark.parametrize("training", [{"epochs": 3}, {"window_size": 2, "smooth": 8}], ids=str)
def test_noise_does_not_beat_a_simpler_cell(scores, winner, training):
    cells = [{}, {"recipe": "enhanced"}, {"smooth": 8}, training]

    def merit(cell):
        return scores[cells.index(cell)]

    job = SimpleNamespace(size=250)  # The standard error of a difference is 0.012.
    tried = SimpleNamespace(trials=dict(enumerate(cells)), merit=merit, task=job, metric="accuracy")
    tried.leader = lambda: max(cells, key=merit)
    assert _simplest(tried) == cells[winner]


def test_links_search_the_training_alone(blocks):
    report = sweep(blocks, task="links", embedding_dim=8, walk_length=10)
    names = [row.name for row in report.rows]
    narrow = ["window_size=2 walks_per_node=20", "window_size=1 walks_per_node=40"]
    assert (names[:3], len(names), report.settings["scorer"]) == (["defaults", *narrow], 5, "blend")
    assert report.scores["test/auc"] > 0.7


def test_a_graph_too_small_for_a_blend_is_searched_by_the_link_score():
    report = sweep(nx.karate_club_graph(), task="links", embedding_dim=8)
    assert report.settings["scorer"] == "link"
    with pytest.raises(InputError, match="A blend needs"):
        sweep(nx.karate_club_graph(), task="links", scorer="blend", embedding_dim=8)


def test_compare_chooses_for_each_split_without_its_test_labels(blocks, trained):
    def choice(y, split):
        vectors, name = searched(blocks.graph, Labels(y), **FOLDED).choose(split)
        return name, vectors.vectors[0].vectors.tobytes()

    y = blocks.labels.y
    split = Protocol(repeats=2, shares=[0.5]).splits(blocks.labels)[0.5][1]
    spoilt = y.copy()
    spoilt[split.test] = np.random.default_rng(0).permutation(y[split.test])
    assert choice(y, split) == choice(spoilt, split)
    trained.clear()
    rows = {"Searched": searched(blocks, **WEAK)}
    report = compare(blocks, vectors=rows, baselines="none", repeats=2)
    assert len(trained) == 3  # The splits share them.
    assert min(report.rows[0].runs["accuracy"]) > 0.7


def test_compare_has_a_flag_for_the_search(capsys):
    fixed = ["--recipe=enhanced", "--window_size=2"]
    main(["compare", "copurchase", "--search", "--baselines=none", "--repeats=1", *FLAGS, *fixed])
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    scores = {line[0]: line[1] for line in reversed(lines) if line[1:]}
    assert scores["Searched"] == scores["DeepWalk"]


def test_weight_power_is_the_same_as_damped_weights(awkward):
    roots = Graph.from_edges(awkward.row, awkward.col, np.sqrt(awkward.weight), num_nodes=400)
    how = {"embedding_dim": 8, "seed": 0, "recipe": "enhanced"}
    model, expected = Embedder.of(awkward, weight_power=0.5, **how), Embedder.of(roots, **how)
    assert_allclose(model.fit().vectors(), expected.fit().vectors(), atol=1e-5)
    assert not np.allclose(model.vectors(), embed(awkward, **how).vectors, atol=0.1)
    new = pd.DataFrame({"source": [400, 400], "target": [0, 399], "weight": [1.0, 100.0]})
    inferred = expected.infer(new.assign(weight=[1.0, 10.0])).vectors
    assert_allclose(model.infer(new).vectors, inferred, atol=1e-5)
    assert model.update(new).model.graph.weight.max() == 100
    with pytest.raises(InputError, match="weight_power must be at most 1"):
        embed(awkward, weight_power=2)


def test_links_may_ignore_direction_and_damp_weights(awkward):
    report = sweep(awkward, task="links", embedding_dim=8, walk_length=10)
    assert report.scores["directed=False weight_power=0.25/auc"] > report.scores["defaults/auc"]
