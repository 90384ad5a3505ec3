import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

from pyg_deepwalk.evaluation.nodes import classifiers
from pyg_deepwalk.evaluation.nodes.classifiers import fit_predict
from pyg_deepwalk.evaluation.nodes.logistic import Logistic
from pyg_deepwalk.evaluation.nodes.splits import NodeSplit

EXACT = {"solver": "newton-cg", "tol": 1e-8, "max_iter": 1000}


def problem(num_nodes, classes):
    """Correlated columns of unequal scale, off centre, one of them constant; unequal classes."""
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(num_nodes, 12))
    scores = hidden @ rng.normal(size=(12, classes)) / 2 - np.linspace(0, 2, classes)
    x = hidden @ rng.normal(size=(12, 12)) * np.geomspace(0.03, 3, 12) + 1
    x[:, 0] = 2
    return x.astype(np.float32), scores + rng.gumbel(size=scores.shape)


@pytest.mark.parametrize(
    ("num_nodes", "classes", "c"), [(60, 3, 1), (2500, 2, 0.01), (2500, 7, 10)]
)
def test_probabilities_are_those_of_scikit_learn(num_nodes, classes, c):
    x, scores = problem(num_nodes, classes)
    y = 2 * scores.argmax(axis=1)
    ours = Logistic(c).fit(x, y)
    theirs = LogisticRegression(C=c, **EXACT).fit(x.astype(float), y)
    chances = softmax(ours._with_ones(x) @ ours.weights.T, axis=1)
    assert_allclose(chances, theirs.predict_proba(x), atol=5e-3)
    assert np.mean(ours.predict(x) == theirs.predict(x)) > 0.998


def test_columns_that_few_nodes_use_reach_the_optimum_too():
    """Spectral vectors are like this: a column is large on one small community alone."""
    x, scores = problem(6000, 4)
    rng = np.random.default_rng(1)
    rare = rng.normal(size=(6000, 60)) * np.geomspace(1e-4, 1e-1, 60)
    rare[rng.integers(6000, size=(4, 60)), np.arange(60)] = 10
    y = (scores + 3 * np.tanh(rare[:, :40] * 100) @ rng.normal(size=(40, 4))).argmax(axis=1)
    x = StandardScaler().fit_transform(np.c_[x, rare]).astype(np.float32)
    theirs = LogisticRegression(C=100, solver="newton-cholesky").fit(x.astype(float), y)
    assert np.mean(Logistic(100).fit(x, y).predict(x) == theirs.predict(x)) > 0.99


def test_several_labels_get_the_probabilities_of_liblinear():
    x, scores = problem(1500, 6)
    y = scores > 1.5
    theirs = OneVsRestClassifier(LogisticRegression(solver="liblinear", tol=1e-8)).fit(x, y)
    ours = expit(Logistic(1).fit(x, np.c_[y, y[:, 0] | True, y[:, 0] & False]).predict(x))
    assert_allclose(ours[:, :6], theirs.predict_proba(x), atol=5e-3)
    assert ours[:, 7].max() < 0.05 < 0.95 < ours[:, 6].min()


@pytest.mark.parametrize("num_nodes", [600, 2400])
def test_the_chosen_scaling_and_penalty_predict_as_in_scikit_learn(num_nodes):
    x, scores = problem(num_nodes + 1000, 4)
    y, (train, test) = scores.argmax(axis=1), np.split(np.arange(len(x)), [num_nodes])
    guess, choice = fit_predict("logistic", x, y, NodeSplit(train, test, 0))
    assert choice.standardised == (num_nodes > 1000)
    scaler = StandardScaler() if choice.standardised else Normalizer()
    model = make_pipeline(scaler, LogisticRegression(C=10.0**choice.power, **EXACT))
    assert np.mean(guess == model.fit(x[train].astype(float), y[train]).predict(x[test])) > 0.996


@pytest.mark.parametrize("name", ["logistic", "mlp"])
@pytest.mark.parametrize("several", [False, True])
def test_sparse_rows_predict_as_dense_ones(name, several):
    x, scores = problem(500, 3)
    x = StandardScaler().fit_transform(x)  # scikit-learn's default tolerance is loose otherwise.
    y = scores > 1 if several else scores.argmax(axis=1)
    split = NodeSplit(np.arange(300), np.arange(300, 500), 0)
    dense, sparse = (fit_predict(name, rows, y, split).guess for rows in (x, csr_array(x)))
    assert np.isclose(dense, sparse, atol=0.05).mean() > 0.98


def test_many_classes_are_all_learned_though_few_choose_the_penalty(monkeypatch):
    monkeypatch.setattr(classifiers, "MAX_CLASSES_TO_CHOOSE", 5)
    rng, y = np.random.default_rng(0), np.arange(600) % 60
    x = (rng.normal(size=(60, 16))[y] + 0.2 * rng.normal(size=(600, 16))).astype(np.float32)
    guess, _ = fit_predict("logistic", x, y, NodeSplit(np.arange(480), np.arange(480, 600), 0))
    assert np.mean(guess == y[480:]) > 0.97
