"""The six kinds of model, for one class a node, several classes, or a number."""

from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.evaluation.nodes.mlp import MLP
from pyg_deepwalk.evaluation.nodes.splits import NodeSplit

CLASSIFIERS = ("logistic", "mlp", "svm", "knn", "tree", "forest")
MAX_TRAINING_NODES = {"svm": 40_000, "knn": 250_000, "tree": 250_000}
MAX_NODES_PER_TREE = 20_000


def check_size(name: str, splits: dict[Any, list[NodeSplit]]) -> None:
    """Refuses a model whose time would run away."""
    num_training_nodes = max(len(split.train) for group in splits.values() for split in group)
    if num_training_nodes > MAX_TRAINING_NODES.get(name, np.inf):
        raise InputError(
            f"{name} takes at most {MAX_TRAINING_NODES[name]:,} training nodes, not "
            f"{num_training_nodes:,}. Choose another classifier, or lower shares."
        )


def fit_predict(
    name: str, x: Any, y: np.ndarray, x_test: Any, seed: int, *, scale: bool = True
) -> np.ndarray:
    """Fits on ``x`` and ``y`` alone. Returns classes, numbers, or a score for each of several."""
    if y.ndim == 1 and (y == y[0]).all():  # A fold took the only node of the other class.
        return np.full(x_test.shape[0], y[0])
    papers_protocol = y.ndim == 2 and name == "logistic"
    if scale and not papers_protocol:
        scaler = (Normalizer() if name == "knn" else StandardScaler()).fit(x)
        x, x_test = scaler.transform(x), scaler.transform(x_test)
    if y.ndim == 2:
        return _class_scores(name, x, y, x_test, seed)
    model = _model(name, y, seed)
    if y.dtype.kind == "f":
        model = TransformedTargetRegressor(model, transformer=StandardScaler(), check_inverse=False)
    return model.fit(x, y).predict(x_test)


def _model(name: str, y: np.ndarray, seed: int) -> Any:
    numeric = y.dtype.kind == "f"
    match name:
        case "logistic":
            return Ridge(solver="lsqr") if numeric else LogisticRegression(max_iter=1000)
        case "mlp":
            return MLP(seed)
        case "svm":
            return (SVR if numeric else SVC)(cache_size=500)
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
