"""Logistic regression on dense vectors, with the optimum of scikit-learn's in fewer iterations."""

import numpy as np
from scipy.optimize import minimize

from pyg_deepwalk.evaluation.nodes.losses import blocks, loss_and_gradient, predictions

MAX_ITERATIONS = 1000
# The fit ends when an iteration lowers the summed loss by less than this for each weight.
TOLERANCE = 1e-5


class Logistic:
    """L-BFGS in the eigenbasis of the features, where the curvature is about 1 in all directions.

    For class numbers it solves the problem of ``LogisticRegression(C=c)``. For 0/1 rows it solves
    that of one-vs-rest liblinear, which penalises the intercept too, for all labels at once.
    """

    def __init__(self, c: float) -> None:
        self.c = c

    def fit(self, x: np.ndarray, y: np.ndarray) -> "Logistic":
        """Fits on float32 rows."""
        self.classes, self.mean = None, np.zeros(x.shape[1], np.float32)
        penalty = np.full(x.shape[1] + 1, 1 / self.c)
        if y.ndim == 2:
            share = (y.sum(axis=0) + 0.5) / (len(y) + 1)
            start = np.log(share / (1 - share))
        else:
            self.classes, y, sizes = np.unique(y, return_inverse=True, return_counts=True)
            self.mean, share = x.mean(axis=0), sizes / len(y)
            start, penalty[-1] = np.log(share), 0
            penalty *= 2 if len(sizes) == 2 else 1  # Two classes share one vector of weights.
        x = self._with_ones(x)
        # A sample of the rows would miss columns that few nodes use, such as spectral ones.
        exact = (x[block].astype(np.float64) for block in blocks(len(x)))
        variances, axes = np.linalg.eigh(sum(rows.T @ rows for rows in exact) / len(x))
        curvature = np.outer(share * (1 - share), np.maximum(variances, 0))
        scale = 1 / np.sqrt(curvature + penalty @ axes**2 / len(x))
        axes, penalty = axes.astype(np.float32), penalty.astype(np.float32)

        def weights_at(point: np.ndarray) -> np.ndarray:
            weights = (point.reshape(scale.shape) * scale).astype(np.float32) @ axes.T
            weights[:, -1] += start
            return weights

        def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
            weights = weights_at(point)
            gradient = weights * penalty
            loss = (gradient * weights).sum(dtype=np.float64) / 2
            for block in blocks(len(x)):
                scores = weights @ x[block].T
                loss += loss_and_gradient(scores, y[block])
                gradient += scores @ x[block]
            return loss / len(x), (gradient @ axes * scale).ravel() / len(x)

        limits = {"maxiter": MAX_ITERATIONS, "gtol": 1e-7, "ftol": TOLERANCE * scale.size / len(x)}
        best = minimize(
            objective, np.zeros(scale.size), method="L-BFGS-B", jac=True, options=limits
        )
        self.weights = weights_at(best.x)
        return self

    def predict(self, x: np.ndarray) -> np.ndarray:
        """Returns a class for each row, or for several labels the log-odds of each."""
        return predictions(lambda rows: self.weights @ self._with_ones(rows).T, x, self.classes)

    def _with_ones(self, x: np.ndarray) -> np.ndarray:
        rows = np.ones((len(x), x.shape[1] + 1), np.float32)
        np.subtract(x, self.mean, out=rows[:, :-1])
        return rows
