"""The six kinds of model, for one class a node, several classes, or a number."""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.svm import SVC, SVR, LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.evaluation.nodes.mlp import MLP
from pyg_deepwalk.evaluation.nodes.splits import NodeSplit, hold_out

CLASSIFIERS = ("logistic", "mlp", "svm", "knn", "tree", "forest")
MAX_TRAINING_NODES = {"svm": 40_000, "knn": 250_000, "tree": 250_000}
MAX_NODES_PER_TREE = 20_000
# C, the inverse strength of the penalty, may move this many powers of ten from where it starts.
C_STEPS = {"logistic": 2, "svm": 1}
# C is chosen with at most this many nodes on each side. It weighs a sum over the nodes, so the
# best value changes little with their number.
MAX_NODES_TO_CHOOSE = {"logistic": 4000, "svm": 2000}
# With fewer training nodes, rows get length 1. With more, standardising, which keeps what their
# lengths say, is tried first, and a change must cut the error to CLEAR_GAIN times what it was.
MANY_NODES = 1000
CLEAR_GAIN = 0.97


class Choice(NamedTuple):
    """The scaling and the power of ten that is C."""

    standardised: bool
    power: int

    def __str__(self) -> str:
        return f"{'standardised' if self.standardised else 'unit rows'} C={10.0**self.power:g}"


class Prediction(NamedTuple):
    """Classes, numbers, or a score for each of several classes, and what was chosen for them."""

    guess: np.ndarray
    choice: Choice | None = None


def check_size(name: str, splits: dict[Any, list[NodeSplit]]) -> None:
    """Refuses a model whose time would run away."""
    num_training_nodes = max(len(split.train) for group in splits.values() for split in group)
    if num_training_nodes > MAX_TRAINING_NODES.get(name, np.inf):
        raise InputError(
            f"{name} takes at most {MAX_TRAINING_NODES[name]:,} training nodes, not "
            f"{num_training_nodes:,}. Choose another classifier, or lower shares."
        )


def fit_predict(name: str, x: Any, y: np.ndarray, split: NodeSplit) -> Prediction:
    """Fits on the training nodes and predicts the test nodes, whose labels it never reads."""
    if y.ndim == 2:
        rows = x[split.train], x[split.test]
        x_train, x_test = rows if name == "logistic" else _scaled(name, *rows)  # As in the paper.
        return Prediction(_class_scores(name, x_train, y[split.train], x_test, split.seed))
    choice = _choose(name, x, y, split) if name in C_STEPS else None
    guess = _predict(name, x[split.train], y[split.train], x[split.test], split.seed, choice)
    return Prediction(guess, choice)


def _scaled(name: str, x: Any, x_test: Any, standardised: bool = False) -> tuple[Any, Any]:
    if name in ("tree", "forest"):
        return x, x_test
    if standardised:
        scaler = StandardScaler(with_mean=not issparse(x)).fit(x)
        return scaler.transform(x), scaler.transform(x_test)
    length = math.sqrt(x.shape[1]) if name == "mlp" else 1
    return normalize(x) * length, normalize(x_test) * length


def _choose(name: str, x: Any, y: np.ndarray, split: NodeSplit) -> Choice:
    """Chooses on the validation nodes, or else on a quarter of the training nodes."""
    rng, most = np.random.default_rng(split.seed), MAX_NODES_TO_CHOOSE[name]
    numeric, sides = y.dtype.kind == "f", (split.train, split.validation)
    if split.validation is None:
        sides = hold_out(split.train, np.zeros(len(y), int) if numeric else y, 0.75, rng)
    fit, check = (_at_most(most, rows, rng) for rows in sides)
    start = Choice(False, int(name == "logistic"))
    if not len(check):
        return start

    @cache
    def error(choice: Choice) -> float:
        guess = _predict(name, x[fit], y[fit], x[check], split.seed, choice)
        return float(np.mean((guess - y[check]) ** 2 if numeric else guess != y[check]))

    gain = CLEAR_GAIN if (many := len(split.train) >= MANY_NODES) else 1
    if many and error(start) >= gain * error(Choice(True, 0)):
        start = Choice(True, 0)
    best = start
    for step in (1, -1):  # Upwards for as long as the error falls, or else downwards.
        while abs(best.power + step - start.power) <= C_STEPS[name]:
            if error(other := best._replace(power=best.power + step)) >= gain * error(best):
                break
            best = other
    return best


def _at_most(size: int, rows: Any, rng: np.random.Generator) -> np.ndarray:
    return rng.choice(rows, size, replace=False) if len(rows) > size else rows


def _predict(
    name: str, x: Any, y: np.ndarray, x_test: Any, seed: int, choice: Choice | None
) -> np.ndarray:
    if (y == y[0]).all():  # A fold took the only node of the other class.
        return np.full(x_test.shape[0], y[0])
    standardised, power = choice or (False, 0)
    x, x_test = _scaled(name, x, x_test, standardised)
    model = _model(name, y, seed, 10.0**power)
    if y.dtype.kind == "f":
        model = TransformedTargetRegressor(model, transformer=StandardScaler(), check_inverse=False)
    return model.fit(x, y).predict(x_test)


def _model(name: str, y: np.ndarray, seed: int, c: float = 1.0) -> Any:
    numeric = y.dtype.kind == "f"
    match name:
        case "logistic":
            return (
                Ridge(1 / c, solver="lsqr") if numeric else LogisticRegression(C=c, max_iter=1000)
            )
        case "mlp":
            return MLP(seed)
        case "svm":
            return (SVR if numeric else SVC)(C=c, cache_size=500)
        case "knn":
            return (KNeighborsRegressor if numeric else KNeighborsClassifier)(min(5, len(y)))
        case "tree":
            tree = DecisionTreeRegressor if numeric else DecisionTreeClassifier
            return tree(min_samples_leaf=max(1, min(5, len(y) // 100)), random_state=seed)
    return (RandomForestRegressor if numeric else RandomForestClassifier)(
        max_features="sqrt", max_samples=min(len(y), MAX_NODES_PER_TREE), random_state=seed
    )


def _class_scores(name: str, x: Any, y: np.ndarray, x_test: Any, seed: int) -> np.ndarray:
    if name == "mlp":
        return MLP(seed).fit(x, y).predict_proba(x_test)
    if name not in ("logistic", "svm"):
        # Regression on the 0/1 columns gives each class's share of a leaf or of the neighbours.
        shares = y.astype(np.float32)
        return _model(name, shares, seed).fit(x, shares).predict(x_test)
    model = LogisticRegression(solver="liblinear") if name == "logistic" else LinearSVC(dual=False)
    model.set_params(random_state=seed)
    scores = np.tile(np.where(y.all(axis=0), np.inf, -np.inf), (x_test.shape[0], 1))
    for column in np.flatnonzero(y.any(axis=0) & ~y.all(axis=0)):
        scores[:, column] = model.fit(x, y[:, column]).decision_function(x_test)
    return scores
