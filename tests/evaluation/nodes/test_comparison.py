import numpy as np
import pytest

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.datasets import load_dataset, planted_partition
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.evaluation import compare, evaluate
from pyg_deepwalk.evaluation.nodes.comparison import BASELINES

SMALL = {"baseline_dim": 24, "repeats": 2}


@pytest.mark.parametrize("kind", ["single", "multi", "numeric"])
def test_baselines_learn_blocks_and_not_shuffled_labels(blocks, kind):
    graph, labels, _ = blocks
    y = {"single": labels.y, "multi": labels.y[:, None] == [0, 1, 2], "numeric": labels.y * 1.0}
    metric, chance, good = ("r2", 0, 0.75) if kind == "numeric" else ("micro_f1", 1 / 3, 0.85)
    real, control = (
        compare(graph, Labels(target), **SMALL).scores
        for target in (y[kind], np.random.default_rng(0).permutation(y[kind]))
    )
    for name in set(BASELINES) - {"Majority", "RandomVectors"}:
        assert real[f"{name}/{metric}"] > good, name
        assert control[f"{name}/{metric}"] < chance + 0.1, name
    assert real[f"RandomVectors/{metric}"] > chance + 0.1 > control[f"RandomVectors/{metric}"]
    assert real[f"Majority/{metric}"] == pytest.approx(chance, abs=0.08)


def test_own_vectors_get_the_splits_of_evaluate_with_their_time_and_method(blocks):
    graph, labels, x = blocks
    weak = Embeddings(graph.ids[::-1], x[::-1, 2:], {"method": "DeepWalk (p=0.5, q=2)"})
    options = {"shares": [0.1, 0.5], "repeats": 2, "seed": 4}
    report = compare(
        graph, labels, {"mine": weak}, seconds={"mine": 7}, baselines="wvRN", **options
    )
    alone = evaluate(x[:, 2:], labels, classifiers="logistic", **options)
    mine = [row for row in report.rows if row.name == "mine"]
    assert [row.runs["macro_f1"] for row in mine] == [row.runs["macro_f1"] for row in alone.rows]
    assert report.scores["mine/0.1/embed_seconds"] == 7
    assert "mine is DeepWalk (p=0.5, q=2)." in report.notes
    assert "wvRN beats the vectors with 10% labelled in accuracy, macro_f1." in report.notes


@pytest.mark.parametrize("classifier", ["logistic", "mlp", "svm", "knn", "tree", "forest"])
def test_a_tiny_graph_with_isolated_nodes_works_with_each_classifier(classifier):
    data = planted_partition(30, 20, num_blocks=2)
    assert data.graph.isolated.any()
    report = compare(data.graph, data.labels, classifier=classifier, repeats=1)
    assert [row.name for row in report.rows] == list(BASELINES)
    assert report.scores["Majority/accuracy"] == 0.5


def test_baselines_get_the_dimension_of_the_vectors(blocks):
    graph, labels, x = blocks
    report = compare(graph, labels, {"narrow": x[:, :2], "wide": x}, repeats=1)
    assert list(report.settings["baseline_dim"].values()) == [x.shape[1]] * 4


def test_the_controls_are_named_when_they_win(blocks):
    graph, labels, _ = blocks
    noise = np.random.default_rng(0).normal(size=(graph.num_nodes, 32)).astype(np.float32)
    steps = {"smooth": 3, "whiten": True}
    mine = Embeddings(graph.ids, noise, {"sharpening": steps})
    report = compare(graph, labels, mine, baselines=["wvRN", *BASELINES[5:]], repeats=1)
    for name in ("wvRN", "LINK", "RandomVectors"):
        assert f"{name} beats the vectors in accuracy, macro_f1." in report.notes
    assert "RandomVectors is random vectors + smoothing (3 hops) + whitening." in report.notes
    how = {"classifiers": "logistic", "repeats": 1}
    dense = evaluate(graph.to_scipy().toarray(), labels, **how).scores["logistic/accuracy"]
    assert report.scores["LINK/accuracy"] == pytest.approx(dense)


def test_bad_input_is_refused_before_any_work(blocks):
    graph, labels, x = blocks
    with pytest.raises(InputError, match="names no baseline"):
        compare(graph, labels, {"wvRN": x})
    with pytest.raises(InputError, match="seconds names 'other'"):
        compare(graph, labels, {"mine": x}, seconds={"other": 1})
    large = planted_partition(60_000, 10)
    with pytest.raises(InputError, match="baseline_dim to at most 456"):
        compare(large.graph, large.labels, baseline_dim=500)


@pytest.mark.usefixtures("real_data")
def test_the_quick_baselines_reproduce_the_deepwalk_paper(tmp_path):
    data = load_dataset("blogcatalog", tmp_path)
    report = compare(data.graph, data.labels, baselines=BASELINES[3:5], shares=[0.5], repeats=2)
    found = [100 * row.mean[metric] for row in report.rows for metric in ("micro_f1", "macro_f1")]
    assert found == pytest.approx([30.37, 15.86, 16.91, 2.58], abs=2)
