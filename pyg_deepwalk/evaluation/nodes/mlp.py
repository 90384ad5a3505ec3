"""A perceptron of one hidden layer that stops early, on few nodes or many."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.neural_network import MLPClassifier, MLPRegressor

from pyg_deepwalk.evaluation.nodes.splits import hold_out

MAX_EPOCHS = 60
MIN_NODES_TO_STOP_EARLY = 500
# Small training sets get smaller batches, so that an epoch is always worth judging.
MIN_STEPS_PER_EPOCH = 16


class MLP(BaseEstimator):
    """scikit-learn's perceptron, with its weights averaged over the last few epochs.

    Against ``MLPClassifier(early_stopping=True)``, validation micro-F1 is 93.2% to 92.6% on
    Facebook (22,470 nodes) and 37.0% to 35.4% on BlogCatalog (10,312), in about a quarter less
    time. On Cora (2,708) they score alike (``benchmarks/libraries.py``).
    """

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def fit(self, x: np.ndarray, y: np.ndarray) -> "MLP":
        """Trains until a tenth of the training nodes, kept aside, stops improving."""
        if len(y) < MIN_NODES_TO_STOP_EARLY:
            *_, self.network_ = self._epochs(x, y)
            return self
        strata = y if y.dtype.kind == "i" else np.zeros(len(y), int)
        train, aside = hold_out(np.arange(len(y)), strata, 0.9, np.random.default_rng(self.seed))
        aside = aside if len(aside) else train
        patience = 4 if len(aside) > 1000 else 10
        best, best_epoch = np.inf, 0
        for epoch, network in enumerate(self._epochs(x[train], y[train])):
            error = _error(network, x[aside], y[aside])
            if error < best:
                best, best_epoch, self.network_ = error, epoch, deepcopy(network)
            elif epoch - best_epoch >= patience:
                break
        return self

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.network_.predict(x)

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        return self.network_.predict_proba(x)

    def _epochs(self, x: np.ndarray, y: np.ndarray) -> Iterator[Any]:
        """Yields the averaged network after each epoch."""
        numeric = y.dtype.kind == "f"
        network = (MLPRegressor if numeric else MLPClassifier)(
            hidden_layer_sizes=(256,),
            alpha=0.1,
            learning_rate_init=3e-3,
            batch_size=min(max(len(y) // MIN_STEPS_PER_EPOCH, 16), 256, len(y)),
            random_state=np.random.RandomState(self.seed),
        )
        classes = np.arange(y.shape[1]) if y.ndim == 2 else np.unique(y)
        average = deepcopy(network.partial_fit(x, y, **({} if numeric else {"classes": classes})))
        for epoch in range(2, MAX_EPOCHS + 1):
            network.partial_fit(x, y)
            for kind in ("coefs_", "intercepts_"):
                for mean, last in zip(getattr(average, kind), getattr(network, kind), strict=True):
                    mean += max(0.3, 1 / epoch) * (last - mean)
            yield average


def _error(network: Any, x: np.ndarray, y: np.ndarray) -> float:
    if y.dtype.kind == "i":
        return float(np.mean(network.predict(x) != y))
    guess = network.predict_proba(x) if y.ndim == 2 else network.predict(x)
    return float(np.mean((guess - y) ** 2))
