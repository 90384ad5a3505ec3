"""The small learned models that turn the features of a pair or of a candidate into one score."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from pyg_deepwalk.links.operators import chunks, dot

#: Of each kind of pair. A model of about a hundred weights gains nothing from more.
MAX_EXAMPLES = 10_000
# Products count for less than single features, so the penalty keeps a fit to few edges near linear.
_PRODUCT_SCALE = 0.25
# A column that varies by less than this is constant but for rounding.
_MIN_SPREAD = 1e-6
_LIST_PENALTY, _LIST_STEPS = 2.0, 40


@dataclass(frozen=True, eq=False)
class Quadratic:
    """A linear function of standardised features and of their products, as plain arrays.

    Fit it on edges that the features never saw: a training edge always looks certain.

    Attributes:
        low: The least value of each feature in the fit. Features are clipped to the range that was
            seen, because a quadratic function may turn round outside it.
        high: The greatest value.
        mean: The mean of each feature.
        scale: Its standard deviation, or 1 for a constant.
        weights: One for each feature and for each product of two, and last the intercept.
    """

    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray
    scale: np.ndarray
    weights: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """Returns a score for each row of ``features``."""
        z = (features.clip(self.low, self.high) - self.mean) / self.scale
        sums = [dot(_terms(z[part]), self.weights[None, :-1]) for part in chunks(len(z))]
        return np.concatenate(sums) + self.weights[-1]


class PairClassifier(Quadratic):
    """A logistic regression whose score is the log-odds of an edge."""

    @classmethod
    def fit(cls, edges: np.ndarray, non_edges: np.ndarray) -> Self:
        """Learns to tell two sets of features apart, as if both were equally common."""
        from sklearn.linear_model import LogisticRegression

        x = np.concatenate([edges, non_edges])
        low, high, mean, scale = _summary(x)
        model = LogisticRegression(solver="newton-cholesky", class_weight="balanced")
        with threadpool_limits(1):  # The same bytes at any number of threads.
            model.fit(_terms((x - mean) / scale), np.arange(len(x)) < len(edges))
        return cls(low, high, mean, scale, np.append(model.coef_, model.intercept_))


class ListRanker(Quadratic):
    """A function whose scores compare only within one list."""

    @classmethod
    def fit(cls, features: np.ndarray, worth: np.ndarray, filled: np.ndarray) -> Self:
        """Learns to rank within lists, by the cross-entropy of a softmax over each.

        Args:
            features: float32 ``[num_lists, length, num_features]``.
            worth: ``[num_lists, length]``, positive for the entries that should come first.
            filled: A mask of the entries that are not padding.
        """
        from scipy.optimize import minimize
        from scipy.special import softmax

        low, high, mean, scale = _summary(features[filled].astype(np.float64))
        x = features.reshape(worth.size, -1)
        terms = np.empty((len(x), _terms(x[:1]).size), np.float32)
        for part in chunks(len(x)):
            terms[part] = _terms(((x[part] - mean) / scale).astype(np.float32))
        worth = worth * (len(worth) / worth.sum())

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            scores = (terms @ weights.astype(np.float32)).reshape(worth.shape)
            chances = softmax(np.where(filled, scores, -np.inf), axis=1)
            errors = (chances * worth.sum(axis=1, keepdims=True) - worth).astype(np.float32)
            entropy = -worth[worth > 0] @ np.log(chances[worth > 0] + 1e-30)
            penalty = _LIST_PENALTY * weights
            return entropy + penalty @ weights / 2, errors.ravel() @ terms + penalty

        with threadpool_limits(1):
            how = {"jac": True, "method": "L-BFGS-B", "options": {"maxiter": _LIST_STEPS}}
            weights = minimize(loss, np.zeros(terms.shape[1]), **how).x
        return cls(low, high, mean, scale, np.append(weights, 0))


def _summary(x: np.ndarray) -> tuple[np.ndarray, ...]:
    scale = np.where((spread := x.std(axis=0)) > _MIN_SPREAD, spread, 1)
    return x.min(axis=0), x.max(axis=0), x.mean(axis=0), scale


def _terms(z: np.ndarray) -> np.ndarray:
    first, second = np.triu_indices(z.shape[1])
    # In row order a row's sum does not depend on how many rows there are.
    return np.ascontiguousarray(np.hstack([z, _PRODUCT_SCALE * z[:, first] * z[:, second]]))
