"""evaluate, compare, split, links, cluster and sweep, as a user runs them."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pyg_deepwalk import Embeddings, embed
from pyg_deepwalk.cli import main
from pyg_deepwalk.evaluation import evaluate
from pyg_deepwalk.evaluation.nodes.classifiers import CLASSIFIERS

SMALL = "--embedding_dim 16 --walk_length 30"
LABELLED = "edges.csv --labels labels.csv"


@pytest.fixture(scope="module")
def folder(tmp_path_factory, blocks):
    """A graph with text ids, its labels in another order, and vectors of the whole graph."""
    folder, graph = tmp_path_factory.mktemp("scoring"), blocks.graph
    ids, once = np.array([f"n{row}" for row in range(graph.num_nodes)]), graph.row < graph.col
    edges = pd.DataFrame({"source": ids[graph.row[once]], "target": ids[graph.col[once]]})
    edges.to_csv(folder / "edges.csv", index=False)
    labels = pd.DataFrame({"id": ids, "label": np.array(list("abcd"))[blocks.labels.y]})
    labels["size"] = blocks.labels.y + 0.5
    labels.sample(frac=1, random_state=0).to_csv(folder / "labels.csv", index=False)
    vectors = embed(folder / "edges.csv", embedding_dim=16, walk_length=30, seed=0)
    vectors.save(folder / "z.parquet")
    Embeddings(vectors.ids[::-1], vectors.vectors[::-1]).save(folder / "foreign.txt")
    main(["split", str(folder / "edges.csv"), "--output", str(folder / "split")])
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


def report_of(command):
    main([*command.split(), "--output", "report.json"])
    return json.loads(Path("report.json").read_text())


def means(command, metric="micro_f1"):
    return {row["name"]: row["mean"][metric] for row in report_of(command)["rows"]}


@pytest.mark.parametrize("graph", ["", "--graph edges.csv"])
def test_evaluate_draws_the_same_splits_for_files_in_any_order(graph):
    flags = f"{graph} --labels labels.csv --classifiers logistic --label.column size"
    ours, theirs = (
        means(f"evaluate {name} {flags}", "r2") for name in ("z.parquet", "foreign.txt")
    )
    assert ours == theirs
    assert 0.8 < ours["ridge"] < 1


def test_evaluate_gives_the_librarys_scores_and_names_its_inputs(capsys):
    report = report_of("evaluate z.parquet --labels labels.csv --shares 0.02,0.1 --details")
    ids = [f"n{row}" for row in range(400)]
    y = pd.read_csv("labels.csv", index_col="id")["label"][ids].to_numpy()
    expected = evaluate(Embeddings.load("z.parquet").aligned(ids), y, shares=[0.02, 0.1])
    assert [row["runs"] for row in report["rows"]] == [row.runs for row in expected.rows]
    assert {"vectors": "z.parquet", "labels": "labels.csv"}.items() <= report["settings"].items()
    assert "mlp/confusion" in capsys.readouterr().out


@pytest.mark.parametrize("command", ["evaluate", "cluster", "compare --train false --vectors"])
def test_vectors_of_another_graph_get_a_note(command):
    def notes(graph):
        name, *flags = command.split()
        graph = f"{graph} --baselines none" if flags else f"--graph {graph}"
        flags = " ".join([graph, *flags, "z.parquet --labels labels.csv --repeats 1"])
        return " ".join(report_of(f"{name} {flags}")["notes"])

    assert "other edges" in notes("split/train.edges")
    assert "other edges" not in notes("edges.csv")


def test_all_classifiers_and_a_numeric_column():
    command = "evaluate z.parquet --labels labels.csv --label.column size --repeats 1"
    scores = means(f"{command} --classifiers all", "r2")
    assert list(scores) == ["ridge", *CLASSIFIERS[1:]]
    assert min(scores.values()) > 0.7


def test_traffic_is_the_logarithm_of_the_visits(real_data):
    visits = pd.read_csv(real_data / "chameleon/chameleon_target.csv")["target"].to_numpy()
    noise = np.random.default_rng(0).normal(size=len(visits))  # One exact dimension is refused.
    Embeddings(range(len(visits)), np.c_[np.log(visits) - noise, noise]).save("exact.npz")
    command = "evaluate exact.npz --graph chameleon --traffic --classifiers logistic"
    assert means(command, "mae")["ridge"] < 0.01


def test_compare_trains_with_the_flags_and_seed_0_and_times_it():
    report = report_of(f"compare {LABELLED} {SMALL} --vectors mine=z.parquet --baselines Majority")
    trained, mine, majority = report["rows"]
    assert [row["name"] for row in report["rows"]] == ["DeepWalk", "mine", "Majority"]
    assert report["metadata"]["vectors"]["DeepWalk"] == report["metadata"]["vectors"]["mine"]
    assert trained["runs"]["micro_f1"] == mine["runs"]["micro_f1"]
    assert trained["mean"]["micro_f1"] > 0.95 > 0.3 > majority["mean"]["micro_f1"]
    assert "embed_seconds" in trained["mean"]
    others = means(f"compare {LABELLED} --train false --vectors foreign.txt --baselines none")
    assert others == {"foreign.txt": mine["mean"]["micro_f1"]}


def test_the_three_ways_to_score_links_agree():
    main(f"embed split/train.edges {SMALL} --output train.npz".split())
    scoring = "--scores cosine --baselines random"
    direct = means(f"links edges.csv {SMALL} {scoring}", "auc")
    assert direct == means(f"links --split split {SMALL} {scoring}", "auc")
    assert direct == means(f"links --split split --vectors train.npz {scoring}", "auc")
    assert direct["cosine"] > 0.7 > 0.56 > direct["random_cosine"]


def test_a_saved_model_has_its_own_link_score_too():
    main(f"embed split/train.edges {SMALL} --output train.npz --save_model train.pt".split())
    direct = means(f"links edges.csv {SMALL} --scores link,blend", "auc")
    assert direct == means("links --split split --vectors train.pt --scores link,blend", "auc")
    assert min(direct["link"], direct["blend"]) > 0.7


def test_cluster_writes_each_ids_community():
    scores = means(f"cluster z.parquet --graph {LABELLED} --assignments found.csv", "nmi")
    found = pd.read_csv("found.csv").merge(pd.read_csv("labels.csv"), on="id")
    assert scores["kmeans"] > 0.9
    assert pd.crosstab(found["label"], found["kmeans"]).max(axis=1).sum() > 0.95 * 400


def test_sweep_reads_the_grid(capsys):
    report = report_of(f"sweep {LABELLED} {SMALL} --grid lr=1e-3,null --grid epochs=[1,2]")
    assert report["settings"]["grid"] == {"lr": [0.001, None], "epochs": [1, 2]}
    assert report["best"]["lr"] is None
    assert "lr=None epochs=2" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate z.parquet", "--labels"),
        ("evaluate z.parquet --label labels.csv", "--labels"),
        ("evaluate z.parquet --graph edges.csv", "edges.csv has no labels"),
        ("evaluate z.parquet --labels labels.csv --output labels.csv", "also an input"),
        ("evaluate z.parquet --labels labels.csv --output r.pdf", "Name a .json"),
        ("evaluate z.parquet --labels labels.csv --shares half", "shares.*Expected a float.*half"),
        ("evaluate z.parquet --labels labels.csv --directed true", "Give --graph"),
        ("evaluate z.parquet --graph copurchase --label.column x", "Name it with --labels"),
        ("evaluate z.parquet --graph copurchase --traffic", "have traffic"),
        ("evaluate z.parquet --graph copurchase", "have no vector"),
        (f"compare {LABELLED} --baselines Cleora", "baselines must be"),
        (f"compare {LABELLED} --vectors a=z.parquet a=foreign.txt", "name of its own"),
        (f"compare {LABELLED} --vectors a=mine.csv --output mine.csv", "also an input"),
        ("split split/train.edges --output split", "also an input"),
        ("links --split split --vectors z.parquet", "trained on the whole graph"),
        ("links edges.csv --vectors foreign.txt", "made before the split"),
        ("links", "either a graph or --split"),
        ("links --split split --test 0.2", "--test has no effect"),
        ("links --split split --vectors foreign.txt --epochs 2", "--epochs has no effect"),
        ("links edges.csv --scores dots", "scores must be"),
        ("cluster z.parquet --graph edges.csv --assignments edges.csv", "also an input"),
        ("cluster z.parquet --graph edges.csv --assignments a.xlsx", "Name a .csv"),
        (f"sweep {LABELLED} --grid epochs --output s.json", "each option once"),
        (f"sweep {LABELLED} --grid epochs=1,2 --output labels.csv", "also an input"),
    ],
)
def test_a_mistake_is_one_line_before_any_training(command, message, monkeypatch):
    def fit(model, **_):
        assert model.model.num_nodes == 2, "It trained first, and not just to load the kernels."

    monkeypatch.setattr("pyg_deepwalk.Embedder.fit", fit)
    with pytest.raises(SystemExit, match=f"^error: .*{message}.*$"):
        main(command.split())


def test_help_loads_no_heavy_library():
    script = """import contextlib, sys
from pyg_deepwalk.cli import main
for command in "evaluate compare split links cluster sweep".split():
    with contextlib.suppress(SystemExit):
        main([command, "--help"])
print({"pandas", "sklearn", "torch"} & set(sys.modules))"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.count("usage:") == 6
    assert printed.endswith("set()\n")
