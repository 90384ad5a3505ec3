import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit, log_expit
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

from pyg_deepwalk.evaluation.nodes import classifiers
from pyg_deepwalk.evaluation.nodes.classifiers import fit_predict
from pyg_deepwalk.evaluation.nodes.splits import NodeSplit


def problem(num_nodes, classes):
    """Correlated columns of unequal scale, off centre, one of them constant; unequal classes."""
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(num_nodes, 12))
    scores = hidden @ rng.normal(size=(12, classes)) / 2 - np.linspace(0, 2, classes)
    x = hidden @ rng.normal(size=(12, 12)) * np.geomspace(0.03, 3, 12) + 1
    x[:, 0] = 2
    return x.astype(np.float32), scores + rng.gumbel(size=scores.shape)


def test_several_labels_penalise_the_intercept_as_liblinear_does():
    x, scores = problem(300, 3)
    y, rows = scores > 1.5, np.c_[x, np.ones(300)]
    split = NodeSplit(np.arange(300), np.arange(300), 0)
    guess = fit_predict("logistic", x, np.c_[y, y[:, 0] | True, y[:, 0] & False], split).guess
    for column, sign in enumerate(2 * y.T - 1):
        signed = sign[:, None] * rows
        best = minimize(lambda w, a: w @ w / 2 - log_expit(a @ w).sum(), np.zeros(13), (signed,))
        assert_allclose(expit(guess[:, column]), expit(rows @ best.x), atol=5e-3)
    assert guess[:, 4].max() < guess[:, :3].min() < guess[:, :3].max() < guess[:, 3].min()


@pytest.mark.parametrize("num_nodes", [600, 2400])
def test_the_chosen_scaling_and_penalty_predict_as_in_scikit_learn(num_nodes):
    x, scores = problem(num_nodes + 1000, 4)
    y, (train, test) = scores.argmax(axis=1), np.split(np.arange(len(x)), [num_nodes])
    guess, choice = fit_predict("logistic", x, y, NodeSplit(train, test, 0))
    assert choice.standardised == (num_nodes > 1000)
    scaler = StandardScaler() if choice.standardised else Normalizer()
    model = make_pipeline(scaler, LogisticRegression(solver="newton-cg", tol=1e-8, max_iter=1000))
    weights = np.full(num_nodes, 10.0**choice.power)  # Weighting every node by C is the same as C.
    model.fit(x[train].astype(float), y[train], logisticregression__sample_weight=weights)
    assert np.mean(guess == model.predict(x[test])) > 0.996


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
