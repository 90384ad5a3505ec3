"""Neither the labels nor held-out edges reach a score by way of the features."""

import json
import logging
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from pyg_deepwalk import Embedder, Embeddings, Graph, InputError, embed, read_graph, read_labels
from pyg_deepwalk.cli import main
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.embeddings.digests import copies_of
from pyg_deepwalk.evaluation import cluster, compare, evaluate, evaluate_links, split_edges
from pyg_deepwalk.experiments.sweeps.run import sweep
from pyg_deepwalk.plots import html_report
from pyg_deepwalk.readers.source import load_source

SMALL = {"embedding_dim": 8, "walks_per_node": 2, "walk_length": 10, "seed": 0}
FLAGS = [f"--{name}={value}" for name, value in SMALL.items()]
LABELS = ["--labels=nodes.csv", "--label.column=churned"]
COMPARE = ["compare", "g.csv", "--baselines=none", "--output=r.json", *FLAGS]
FIT = ["fit", "--data.graph=g.csv", "--model.embedding_dim=8", "--model.classifiers=[logistic]"]
FIT_LABELS = ["--data.labels=nodes.csv", "--data.label.column=churned"]
CHECKPOINT = "lightning_logs/version_0/checkpoints/last.ckpt"


@pytest.fixture(autouse=True)
def nodes(tmp_path, monkeypatch, blocks):
    """Writes a graph, and a table whose column churned holds coin flips."""
    monkeypatch.chdir(tmp_path)
    edges = (f"n{a},n{b}\n" for a, b in zip(blocks.graph.row, blocks.graph.col, strict=True))
    Path("g.csv").write_text("source,target\n" + "".join(edges))
    rng = np.random.default_rng(0)
    columns = {"age": rng.normal(size=400), "churned": rng.integers(0, 2, 400)}
    frame = pd.DataFrame({"id": [f"n{i}" for i in range(400)], **columns})
    frame.to_csv("nodes.csv", index=False)
    return frame


def last_score(path="r.json"):
    return json.loads(Path(path).read_text())["rows"][-1]["mean"]["micro_f1"]


@pytest.mark.parametrize("how", ["same", "copy", "renamed", "one-hot", "words", "found", "bare"])
def test_compare_leaves_the_labels_out_of_the_features(nodes, how, caplog):
    labels, features = LABELS, "nodes.csv" if how in ("same", "words", "found", "bare") else "f.csv"
    shutil.copy("nodes.csv", "f.csv")
    if how == "renamed":
        nodes.assign(left=7 - 2 * nodes.pop("churned"))[::-1].to_csv("f.csv", index=False)
    elif how == "one-hot":
        pd.get_dummies(nodes, columns=["churned"], dtype=int).to_csv("f.csv", index=False)
    elif how == "words":
        words = np.where(nodes.index < 20, "", np.where(nodes.churned, "yes", "no"))
        nodes.assign(churned=words).to_csv("nodes.csv", index=False)
    elif how == "found":
        nodes.rename(columns={"churned": "label"}).to_csv("nodes.csv", index=False)
        labels = LABELS[:1]
    elif how == "bare":
        nodes.to_csv("nodes.csv", index=False, header=False)
        labels = [LABELS[0], "--label.column=2"]
    with caplog.at_level(logging.INFO):
        main([*COMPARE, *labels, "--features", features])
    assert last_score() < 0.62
    assert "Left out of the features" in caplog.text


def test_an_honest_feature_stays_however_well_it_predicts(nodes):
    nodes.assign(risk=nodes.churned + nodes.age / 100).to_csv("nodes.csv", index=False)
    main([*COMPARE, *LABELS, "--features=nodes.csv"])
    assert last_score() > 0.98


def test_the_labels_cannot_be_asked_for_or_be_all_there_is(nodes):
    with pytest.raises(SystemExit, match=r"feature_columns holds the labels .* 'churned'"):
        main([*COMPARE, *LABELS, "--features=nodes.csv", "--feature_columns=[age,churned]"])
    for name in ("churned", "left"):
        pd.DataFrame({"id": nodes.id, name: nodes.churned}).to_csv("f.csv", index=False)
        with pytest.raises(SystemExit, match="nothing but the labels"):
            main([*COMPARE, *LABELS, "--features=f.csv"])


def test_sweep_and_fit_score_coin_flips_at_chance():
    grid = ["--grid", "epochs=1", "--output=r.json"]
    main(["sweep", "g.csv", *grid, *LABELS, "--features=nodes.csv", *FLAGS])
    assert last_score() < 0.65
    main([*FIT, *FIT_LABELS, "--data.features=nodes.csv"])
    main(["test", "--ckpt_path", CHECKPOINT])
    vectors = Embeddings.load(CHECKPOINT)
    assert vectors.metadata["features"]["columns"] == ["age"]
    assert vectors.vectors.shape[1] == 9


def test_python_guards_frames_and_numbers(nodes):
    visits = np.exp(np.random.default_rng(1).normal(size=400))
    features, labels = nodes.assign(v=np.log(visits)), dict(zip(nodes.id, visits, strict=True))
    report = sweep("g.csv", {"epochs": [1]}, labels=labels, features=features, **SMALL)
    assert report.rows[-1].mean["r2"] < 0.1
    assert report.metadata["features"]["columns"] == ["age", "churned"]
    graph = load_source("g.csv").graph
    y = nodes.churned.to_numpy()[[int(node[1:]) for node in graph.ids]]
    with pytest.raises(InputError, match="among their features, in the column 'churned'"):
        compare(graph, y, partial(embed, features=nodes, **SMALL), baselines=[])


def test_vectors_that_blend_the_labels_in_are_refused_later(nodes):
    embed("g.csv", features="nodes.csv", smooth=2, output="z.parquet", save_model="z.pt", **SMALL)
    embed("g.csv", features="z.parquet", output="zz.npz", **SMALL)
    main([*FIT, "--data.features=nodes.csv"])
    for command in (
        ["evaluate", "z.parquet", *LABELS],
        ["evaluate", "z.pt", *LABELS],
        ["evaluate", "zz.npz", *LABELS],
        [*COMPARE, *LABELS, "--train=false", "--vectors=z.parquet"],
        [*COMPARE, *LABELS, "--features=z.parquet"],
        ["test", "--ckpt_path", CHECKPOINT, *FIT_LABELS],
    ):
        with pytest.raises(SystemExit, match="their features, in the column 'churned'"):
            main(command)
    graph, vectors = load_source("g.csv").graph, Embeddings.load("z.parquet")
    with pytest.raises(InputError, match="among their features"):
        cluster(vectors, graph, read_labels(nodes, graph.ids, column="churned"))
    other = read_labels(nodes.assign(label=nodes.index % 2), graph.ids)
    assert evaluate(vectors, other, graph=graph, classifiers="logistic").rows


@pytest.mark.parametrize("kind", [np.asarray, csr_array])
def test_copies_are_told_from_good_predictors(kind):
    rng, rows = np.random.default_rng(0), np.arange(300)
    y = np.r_[3, -1, 3, rng.integers(0, 3, 297)]
    nearly, rare = np.where(rows == 9, 1 - (y == 0), y == 0), y == 3
    honest = [nearly, y + rng.normal(size=300) / 99, y < 2, np.ones(300), rare]
    assert copies_of(Labels(y), kind(np.stack(honest, 1)), rows) == []
    copies = [np.where(y < 0, 5, y * 3 % 4), y == 1, y == 3, nearly]
    assert copies_of(Labels(y), kind(np.stack(copies, 1)), rows) == [0, 1, 2]
    several = rng.random((300, 3)) < 0.4
    x = np.stack([several[:, 2], nearly, 1 - several[:, 0]], 1)
    assert copies_of(Labels(several), kind(x), rows) == [0, 2]
    price = rng.normal(size=300)
    x = np.stack([price + rng.normal(size=300) / 99, -np.exp(price), price > 0], 1)
    assert copies_of(Labels(price), kind(x.astype(np.float32)), rows) == [1]


def test_a_match_on_a_few_nodes_is_chance():
    y = np.array([0, 1, 0, 1, 1, 0, 0, 1])
    assert copies_of(Labels(y), y[:, None], np.arange(8)) == []
    y = np.r_[[9] * 3, np.arange(297) % 3]
    assert copies_of(Labels(y), (y == 9)[:, None], np.arange(300)) == []


@pytest.mark.parametrize("steps", [{}, {"recipe": "enhanced"}], ids=["pca", "enhanced"])
@pytest.mark.parametrize("kind", ["codes", "words", "gaps", "one-hot", "numbers", "several"])
def test_a_renamed_copy_is_refused_after_any_step_and_a_near_copy_is_not(nodes, kind, steps):
    rng = np.random.default_rng(1)
    y = rng.integers(0, 3, 400)
    labels = {"numbers": rng.normal(size=400), "several": np.c_[y == 0, y > 0, nodes.age > 0]}
    labels = labels.get(kind, np.where(nodes.index < 99, -1, y) if kind == "gaps" else y)

    def score(y):
        copy = {
            "codes": lambda: {"left": 5 - y},
            "one-hot": lambda: {"left": 1 * (y == 1), "right": 1 * (y == 2)},
            "numbers": lambda: {"left": np.exp(-y)},
            "several": lambda: {"left": 1 * y[:, 2]},
        }.get(kind, lambda: {"left": np.array(["a", "b", "c", ""])[y]})()
        brands = {"id": nodes.id, "brand": [f"b{i % 100}" for i in range(400)]}
        features = pd.DataFrame(brands | copy)
        embed("g.csv", features=features[::-1], output="z.parquet", **steps, **SMALL)
        graph = load_source("g.csv").graph
        truth = Labels(labels[[int(node[1:]) for node in graph.ids]])
        return evaluate(Embeddings.load("z.parquet"), truth, graph=graph, classifiers="logistic")

    with pytest.raises(InputError, match=r"among their features, in the column .*'left'"):
        score(labels)
    near = labels.copy()
    near[-12:] = labels[-24:-12]
    assert score(near).rows


def test_a_copy_is_refused_if_the_features_lack_some_nodes(nodes):
    features = nodes.rename(columns={"churned": "left"})[40:]
    vectors = embed("g.csv", features=features, recipe="enhanced", **SMALL)
    labels = nodes[["id", "churned"]]
    for graph in (None, "g.csv"):
        with pytest.raises(InputError, match="among their features, in the column 'left'"):
            evaluate(vectors, labels, graph=graph, classifiers="logistic")
    assert evaluate(vectors, labels.assign(churned=nodes.index % 2), classifiers="logistic").rows


def test_a_reduced_copy_is_refused_if_the_labels_lack_some_nodes(nodes):
    brands = [f"b{i % 100}" for i in range(400)]
    labels = nodes[["id", "churned"]].sample(390, random_state=0)
    near = nodes.churned.where(nodes.index != labels.index[0], 1 - nodes.churned)

    def score(copy):
        features = pd.DataFrame({"id": nodes.id, "brand": brands, "left": copy})
        return evaluate(embed("g.csv", features=features, **SMALL), labels, classifiers="logistic")

    with pytest.raises(InputError, match="among their features, in the column 'left'"):
        score(nodes.churned)
    assert score(near).scores["logistic/accuracy"] > 0.9


def test_isolated_nodes_do_not_hide_a_copy_from_partial_labels(blocks):
    graph = Graph.from_edge_index([blocks.graph.row, blocks.graph.col], num_nodes=450)
    y = np.random.default_rng(0).integers(3, size=450)
    vectors = embed(graph, features=np.eye(3)[y], whiten=True, **SMALL)
    with pytest.raises(InputError, match="among their features"):
        evaluate(vectors, np.where(np.arange(450) % 2, y, -1), classifiers="logistic")


def test_a_page_shows_no_score_for_vectors_that_hold_the_labels(nodes, caplog):
    vectors = embed("g.csv", features=nodes.rename(columns={"churned": "left"}), smooth=1, **SMALL)
    html_report(vectors, nodes[["id", "churned"]], "page.html", method="pca")
    assert "no scores: The vectors have the labels to predict" in caplog.text
    assert "Confusion matrix" not in Path("page.html").read_text()


def test_an_unchanged_copy_is_refused_for_labels_on_a_part_of_the_nodes(nodes):
    vectors = embed("g.csv", features=nodes.rename(columns={"churned": "left"}), **SMALL)
    with pytest.raises(InputError, match="among their features"):
        evaluate(vectors, nodes[["id", "churned"]][::2], classifiers="logistic")


@pytest.mark.parametrize("whole", ["z.parquet", "z.npz", "z.pt"])
def test_features_from_the_whole_graph_are_refused_before_training(whole, monkeypatch):
    embed("g.csv", **{"save_model" if whole == "z.pt" else "output": whole}, **SMALL)
    main(["split", "g.csv", "--output=split"])
    embed("split/train.edges", features=whole, output="two.parquet", save_model="two.pt", **SMALL)
    Embedder.load("two.pt").embeddings().save("again.npz")
    monkeypatch.setattr("pyg_deepwalk.nn.model.DeepWalk.new_run", lambda *_: pytest.fail("trained"))
    for command in (
        ["links", "--split=split", "--features", whole],
        ["links", "g.csv", "--features", whole],
        ["sweep", "g.csv", "--task=links", "--output=r.md", "--features", whole, "--grid", "p=1"],
        [*FIT, "--data.link_prediction=true", "--data.features", whole],
        ["links", "--split=split", "--vectors=two.parquet"],
        ["links", "--split=split", "--vectors=again.npz"],
        ["links", "--split=split", "--features=two.pt"],
    ):
        with pytest.raises(SystemExit, match="trained on the whole graph"):
            main(command)


def test_embeddings_serve_as_features_if_they_saw_the_training_graph_alone():
    graph = load_source("g.csv").graph
    split = split_edges(graph)
    method = partial(embed, features=embed(split.train, **SMALL), **SMALL)
    assert evaluate_links(method, split, scores="dot", baselines=[]).settings["embedding_dim"] == 16
    whole = embed(graph, **SMALL)
    with pytest.raises(InputError, match="have features that were trained on the whole graph"):
        evaluate_links(partial(embed, features=whole, **SMALL), split)
    with pytest.raises(InputError, match="These features were trained on the whole graph"):
        sweep(graph, {"features": [False, whole]}, task="links", **SMALL)


def with_shops(nodes, shop):
    """Returns the graph with one more type of node, to which ``shop`` assigns the others."""
    edges = pd.read_csv("g.csv").assign(target_type="node")
    more = pd.DataFrame({"source": nodes.id, "target": shop, "target_type": "shop"})
    return pd.concat([edges, more.astype(str)]).assign(source_type="node")


@pytest.mark.parametrize("directed", [False, True])
def test_classes_that_are_nodes_are_refused(nodes, directed):
    labels = nodes[["id", "churned"]].rename(columns={"churned": "shop"})
    graph = read_graph(with_shops(nodes, 7 - nodes.churned), directed=directed)
    vectors = embed(graph, **SMALL)
    with pytest.raises(InputError, match="are nodes of the graph"):
        evaluate(vectors, nodes[["id", "churned"]], graph=graph)
    with pytest.raises(InputError, match="'shop' is also a type of node"):
        evaluate(vectors, labels)
    honest = read_graph(with_shops(nodes, nodes.index % 2), directed=directed)
    report = evaluate(embed(honest, **SMALL), labels, graph=honest, classifiers=["logistic"])
    assert report.rows[-1].mean["micro_f1"] < 0.7


def test_class_nodes_that_no_walk_visits_are_no_leak(nodes):
    graph, labels = read_graph(with_shops(nodes, nodes.churned)), nodes[["id", "churned"]]
    vectors = embed(graph, metapath="node-node", **SMALL)
    report = evaluate(vectors, labels, graph=graph, classifiers=["logistic"])
    assert report.rows[-1].mean["micro_f1"] < 0.7


@pytest.mark.parametrize("header", [True, False])
def test_a_numeric_target_in_a_file_of_vectors_is_refused(header):
    values = np.random.default_rng(0).normal(size=(400, 4))
    frame = pd.DataFrame(values, [f"n{i}" for i in range(400)], ["x", "y", "z", "price"])
    frame.rename_axis("id").to_csv("z.csv", header=header)
    with pytest.raises(InputError, match="target to predict as dimension 3"):
        evaluate(Embeddings.load("z.csv"), dict(frame["price"]))
    frame.drop(columns="price").rename_axis("id").to_csv("z.csv", header=header)
    honest = evaluate(Embeddings.load("z.csv"), dict(frame["price"]), classifiers=["logistic"])
    assert next(score for key, score in honest.scores.items() if key.endswith("r2")) < 0.1
