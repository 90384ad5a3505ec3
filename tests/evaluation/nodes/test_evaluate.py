import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from threadpoolctl import threadpool_limits

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.embeddings.vectors import Embeddings
from pyg_deepwalk.evaluation import evaluate
from pyg_deepwalk.evaluation.nodes import classifiers
from pyg_deepwalk.evaluation.nodes.classifiers import CLASSIFIERS, fit_predict
from pyg_deepwalk.evaluation.nodes.splits import NodeSplit, Protocol

QUICK = {"classifiers": "logistic", "repeats": 2}


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_each_classifier_learns_labels_and_is_at_chance_on_shuffled_ones(blocks, name):
    _, labels, x = blocks
    shuffled = np.random.default_rng(1).permutation(labels.y)
    real, control = (evaluate(x, y, classifiers=name, folds=2) for y in (labels, shuffled))
    assert real.scores[f"{name}/weighted_f1"] > 0.93
    assert control.scores[f"{name}/accuracy"] == pytest.approx(1 / 3, abs=0.08)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_each_classifier_takes_several_labels_and_numbers(blocks, name):
    _, labels, x = blocks
    options = {"classifiers": name, "repeats": 1}
    several = labels.y[:, None] == [0, 1, 2, 0]
    assert evaluate(x, several, **options).rows[0].mean["macro_f1"] > 0.9
    number = 1e4 * x[:, 0] + 1e6
    assert evaluate(x, number, **options).rows[0].mean["r2"] > 0.8
    assert evaluate(x, np.roll(number, 7), **options).rows[0].mean["r2"] < 0.1


@pytest.mark.parametrize("num_nodes", [300, 1500])
def test_the_mlp_learns_what_a_line_cannot(num_nodes):
    x = np.random.default_rng(0).normal(size=(num_nodes, 2))
    scores = evaluate(x, x[:, 0] * x[:, 1] > 0, repeats=1).scores
    assert scores["mlp/accuracy"] > 0.9
    assert scores["logistic/accuracy"] < 0.7


def test_several_labels_follow_the_papers_protocol(blocks):
    x = blocks[2] * np.linspace(0.01, 0.2, 8)  # Scaling would change the result.
    y = x[:, :5] / x[:, :5].std(axis=0) + np.random.default_rng(0).normal(size=(450, 5)) > 1
    report = evaluate(x, y, classifiers="logistic", shares=[0.5], repeats=1)

    ((train, test, *_),) = Protocol(shares=[0.5], repeats=1).splits(Labels(y))[0.5]
    x = np.c_[x, np.ones(450)]  # liblinear penalises the intercept.
    model = OneVsRestClassifier(LogisticRegression(fit_intercept=False)).fit(x[train], y[train])
    guess = np.zeros_like(y[test])
    for row, chances in enumerate(model.predict_proba(x[test])):
        guess[row, chances.argsort()[-y[test[row]].sum() :]] = True
    for average in ("micro", "macro"):
        expected = f1_score(y[test], guess, average=average)
        assert report.scores[f"logistic/0.5/{average}_f1"] == pytest.approx(expected)
    assert "knows each node's label count" in str(report)


def test_scores_agree_with_the_confusion_matrix(blocks):
    _, labels, x = blocks
    y = np.where(np.arange(450) % 3, labels.y, 0)
    report = evaluate(x, Labels(y, ["a", "b", "c"]), classifiers="logistic", repeats=1)
    counts = report.tables["logistic/confusion"].to_numpy()
    support = counts.sum(axis=1)
    f1 = 2 * counts.diagonal() / (support + counts.sum(axis=0))
    accuracy = counts.trace() / counts.sum()
    assert support.tolist() == [round(0.2 * n) for n in np.bincount(y)]
    assert report.tables["logistic/per_class"]["f1"].to_dict() == pytest.approx(
        dict(zip("abc", f1, strict=True))
    )
    assert list(report.rows[0].mean.values()) == pytest.approx(
        [accuracy, accuracy, f1.mean(), np.average(f1, weights=support)]
    )


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_prediction_does_not_depend_on_the_other_test_nodes(blocks, name):
    _, labels, x = blocks
    x = np.vstack([x[:100], x[100:150] * 0.3, np.eye(8)[:1] * 1e6])
    guesses = [
        fit_predict(name, x, labels.y, NodeSplit(np.arange(100), np.arange(100, end), 0)).guess[:50]
        for end in (150, 151)
    ]
    np.testing.assert_array_equal(*guesses)


def test_validation_never_looks_at_the_test_nodes(blocks):
    _, labels, x = blocks
    spoiled = x.copy()
    spoiled[Protocol().splits(labels)[None][0].test] = 1e3
    scores = [evaluate(v, labels, part="validation", **QUICK).scores for v in (x, spoiled)]
    assert scores[0] == scores[1]
    assert evaluate(x, labels, **QUICK).scores != evaluate(spoiled, labels, **QUICK).scores


def test_rare_classes_and_unlabelled_nodes_are_handled_and_reported(blocks):
    _, labels, x = blocks
    y = labels.y.copy()
    y[:50], y[50], y[51:53] = -1, 4, 5
    report = evaluate(x, Labels(y, [*"abc", "unused", "one", "two"]), repeats=1)
    assert report.scores["logistic/accuracy"] > 0.9
    assert list(report.tables["mlp/per_class"].index) == [*"abc", "one", "two"]
    assert "50 of 450 nodes have no label" in report.notes[0]
    assert report.notes[1].endswith("'one', 'two'.")


def test_a_fold_may_take_the_only_node_of_a_class():
    report = evaluate(np.eye(20), np.arange(20) == 0, classifiers="logistic", folds=2)
    assert report.rows[0].runs["accuracy"] == [1.0, 0.9]


def test_every_form_of_input_gives_the_same_scores(blocks):
    graph, labels, x = blocks
    expected = evaluate(x, labels, **QUICK).scores
    tensors = torch.tensor(x, requires_grad=True), torch.tensor(labels.y)[:, None]
    assert evaluate(*tensors, **QUICK).scores == expected
    assert evaluate(x, [f"class {c}" for c in labels.y], **QUICK).scores == expected
    order = np.random.default_rng(0).permutation(450)
    shuffled = Embeddings(map(str, order), x[order], {"method": "Mine + smoothing"})
    report = evaluate(shuffled, labels, graph=graph.to_data(), **QUICK)
    assert report.scores == expected
    data = graph.to_data().update({"y": torch.tensor(labels.y)})
    assert evaluate(shuffled, data, **QUICK).scores == expected
    with pytest.raises(InputError, match="another order than the labels"):
        evaluate(shuffled, labels)
    with pytest.raises(InputError, match="another order than the labels"):
        evaluate(Embeddings(order, x[order], {"graph": graph.fingerprint}), labels.y)
    assert str(report).startswith("Node classification: Mine + smoothing\n")


def test_the_seed_alone_fixes_the_scores(blocks):
    _, labels, x = blocks
    x, runs = x[:150, 2:], []
    for threads, seed in [(1, 0), (2, 0), (2, 1)]:
        with threadpool_limits(threads):
            runs.append(evaluate(x, labels.y[:150], repeats=2, seed=seed).scores)
    assert runs[0] == runs[1] != runs[2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"classifiers": ["boost"]}, "classifiers must be one of"),
        ({"classifiers": []}, "classifiers is empty"),
        ({"part": "train"}, "part must be"),
        ({"shares": [10]}, "shares must be"),
        ({"shares": [0.5], "folds": 3}, "Give one of them"),
        ({"folds": 11}, "too few for 11 folds"),
        ({"labels": np.zeros(20, int)}, "at least two classes"),
        ({"labels": np.arange(20) % 2.0}, "look like class numbers"),
        ({"labels": np.arange(20)}, "too few for this split"),
        ({"labels": np.arange(19) % 2}, "there are 20 nodes"),
        ({"labels": np.full((20, 3), 0.5)}, "only 0 and 1"),
        ({"vectors": np.full((20, 2), np.nan)}, "vector of 0 has a missing or infinite"),
        ({"vectors": np.ones(20)}, r"shape \[20\]"),
        (
            {
                "vectors": np.ones((60_000, 1)),
                "labels": np.arange(60_000) % 2,
                "classifiers": "svm",
            },
            "svm takes at most",
        ),
        (
            {"vectors": np.ones((100_000, 1)), "labels": np.arange(100_000) % 20_000},
            "logistic takes at most 50,000 training nodes with these labels",
        ),
    ],
)
def test_bad_input_is_refused_by_name(change, message):
    with pytest.raises(InputError, match=message):
        evaluate(**{"vectors": np.eye(20), "labels": np.arange(20) % 2, **change})


def test_a_fit_that_runs_out_of_iterations_is_scored_without_a_warning(
    blocks, monkeypatch, recwarn
):
    _, labels, x = blocks
    monkeypatch.setattr(classifiers, "_model", lambda *_: LogisticRegression(max_iter=1))
    assert evaluate(x, labels, **QUICK).scores["logistic/accuracy"] > 0.9
    assert not recwarn
