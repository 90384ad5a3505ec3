"""The six kinds of model, for one class a node, several classes, or a number."""

import math
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import StandardScaler, add_dummy_feature, normalize
from sklearn.svm import SVC, SVR, LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.evaluation.nodes.mlp import MLP
from pyg_deepwalk.evaluation.nodes.splits import NodeSplit, at_most, hold_out

CLASSIFIERS = ("logistic", "mlp", "svm", "knn", "tree", "forest")
MAX_TRAINING_NODES = {"svm": 40_000, "knn": 250_000, "tree": 250_000}
# Training nodes times classes. A tree keeps a number for each class in each leaf.
MAX_NODES_TIMES_CLASSES = {"logistic": 10**9, "tree": 10**8}
MAX_NODES_PER_TREE = 20_000
# C, the inverse strength of the penalty, may move this many powers of ten from where it starts.
C_STEPS = {"logistic": 2, "svm": 1}
# C is chosen with at most this many nodes on each side. It weighs a sum over the nodes, so the
# best value changes little with their number.
MAX_NODES_TO_CHOOSE = {"logistic": 4000, "svm": 2000}
# With more classes, the nodes of this many choose it, so that each class still has several.
MAX_CLASSES_TO_CHOOSE = 200
# With fewer training nodes, rows get length 1. With more, standardising, which keeps what their
# lengths say, is tried first, and a change must cut the error to CLEAR_GAIN times what it was.
MANY_NODES = 1000
CLEAR_GAIN = 0.97

type Rows = np.ndarray | csr_array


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


def check_size(name: str, splits: dict[Any, list[NodeSplit]], labels: Labels) -> None:
    """Refuses a model whose time or memory would run away."""
    size = max(len(split.train) for group in splits.values() for split in group)
    classes = len(labels.class_names) or 1
    by_classes = MAX_NODES_TIMES_CLASSES.get(name, size * classes) // classes
    if size > (most := min(MAX_TRAINING_NODES.get(name, size), by_classes)):
        raise InputError(
            f"{name} takes at most {most:,} training nodes with these labels, not {size:,}. "
            "Choose another classifier, or lower shares."
        )


def fit_predict(name: str, x: Rows, y: np.ndarray, split: NodeSplit) -> Prediction:
    """Fits on the training nodes and predicts the test nodes, whose labels it never reads."""
    choice = _choose(name, x, y, split) if name in C_STEPS and y.ndim == 1 else None
    standardised, power = choice or (False, 0)
    rows = x[split.train], x[split.test]
    if y.ndim == 1 or name != "logistic":  # The paper does not scale for several labels.
        rows = _scaled(name, *rows, standardised)
    return Prediction(_predict(name, *rows, y[split.train], split.seed, power), choice)


def _scaled(name: str, x: Any, x_test: Any, standardised: bool = False) -> tuple[Any, Any]:
    if name in ("tree", "forest"):
        return x, x_test
    if issparse(x) and name != "mlp":
        scale = StandardScaler(with_mean=False).fit(x).transform if standardised else normalize
        return scale(x), scale(x_test)
    x, x_test = (rows.toarray() if issparse(rows) else rows for rows in (x, x_test))
    if standardised:
        mean = x.mean(axis=0, dtype=np.float64).astype(np.float32)
        x = x - mean
        spread = _lengths(x.T, math.sqrt(len(x)))
        return np.divide(x, spread, out=x), (x_test - mean) / spread
    length = math.sqrt(x.shape[1]) if name == "mlp" else 1
    return x / _lengths(x, length)[:, None], x_test / _lengths(x_test, length)[:, None]


def _lengths(x: np.ndarray, unit: float = 1.0) -> np.ndarray:
    """Returns the length of each row in that unit, and 1 for a row of zeros."""
    lengths = np.sqrt(np.einsum("ij,ij->i", x, x, dtype=np.float64)) / unit
    return np.where(lengths > 0, lengths, 1).astype(np.float32)


def _choose(name: str, x: Rows, y: np.ndarray, split: NodeSplit) -> Choice:
    """Chooses on the validation nodes, or else on a quarter of the training nodes."""
    rng, most = np.random.default_rng(split.seed), MAX_NODES_TO_CHOOSE[name]
    numeric = y.dtype.kind == "f"
    sides: Any = split.train, split.validation
    if split.validation is None:
        sides = hold_out(split.train, np.zeros(len(y), int) if numeric else y, 0.75, rng)
    if not numeric:
        classes = at_most(MAX_CLASSES_TO_CHOOSE, np.unique(y[split.train]), rng)
        sides = [rows[np.isin(y[rows], classes)] for rows in sides]
    fit, check = (at_most(most, rows, rng) for rows in sides)
    start = Choice(False, int(name == "logistic"))
    if not len(check):
        return start

    scaled = cache(partial(_scaled, name, x[fit], x[check]))

    @cache
    def error(choice: Choice) -> float:
        guess = _predict(name, *scaled(choice.standardised), y[fit], split.seed, choice.power)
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


def _predict(name: str, x: Any, x_test: Any, y: np.ndarray, seed: int, power: int) -> np.ndarray:
    if y.ndim == 1 and (y == y[0]).all():  # A fold took the only node of the other class.
        return np.full(x_test.shape[0], y[0])
    model: Any
    if name == "mlp":
        model = MLP(seed)
    elif y.ndim == 2 and name in C_STEPS:
        return _one_vs_rest(name, x, y, x_test, seed)
    else:
        # Regression on the 0/1 columns gives each class's share of a leaf or of the neighbours.
        y = y.astype(np.float32) if y.ndim == 2 else y
        model = _model(name, y, seed, 10.0**power)
    if y.ndim == 2 or y.dtype.kind != "f":
        return model.fit(x, y).predict(x_test)
    mean, spread = y.mean(), y.std()
    return model.fit(x, (y - mean) / spread).predict(x_test) * spread + mean


def _logistic(c: float, **options: object) -> LogisticRegression:
    """From version 1.10 on, scikit-learn takes ``alpha``, which is the inverse of ``C``."""
    model = LogisticRegression(max_iter=1000, **options)
    return model.set_params(**{"alpha": 1 / c} if hasattr(model, "alpha") else {"C": c})


def _model(name: str, y: np.ndarray, seed: int, c: float) -> Any:
    """Returns one of scikit-learn's models."""
    numeric = y.dtype.kind == "f"
    match name:
        case "logistic":
            # L-BFGS takes up to three times as long to come as close to the optimum.
            return Ridge(1 / c, solver="lsqr") if numeric else _logistic(c, solver="newton-cg")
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


def _one_vs_rest(name: str, x: Any, y: np.ndarray, x_test: Any, seed: int) -> np.ndarray:
    model = LinearSVC(dual=False, random_state=seed)
    if name == "logistic":  # The paper's solver, liblinear, penalises the intercept as a weight.
        model = _logistic(1.0, fit_intercept=False, tol=1e-5)
        x, x_test = add_dummy_feature(x), add_dummy_feature(x_test)
    scores = np.tile(np.where(y.all(axis=0), np.inf, -np.inf), (x_test.shape[0], 1))
    for column in np.flatnonzero(y.any(axis=0) & ~y.all(axis=0)):
        scores[:, column] = model.fit(x, y[:, column]).decision_function(x_test)
    return scores
