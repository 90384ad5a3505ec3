"""A small learned model that turns the features of a pair into one score."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from pyg_deepwalk.embeddings.links.edges import chunks, dot

#: Of each kind of pair. A model of about a hundred weights gains nothing from more.
MAX_EXAMPLES = 10_000
# Products count for less than single features, so the penalty keeps a fit to few edges near linear.
_PRODUCT_SCALE = 0.25
# A column that varies by less than this is constant but for rounding.
_MIN_SPREAD = 1e-6


@dataclass(frozen=True, eq=False)
class Blend:
    """A logistic regression on standardised features and on their products, as plain arrays.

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

    @classmethod
    def fit(cls, edges: np.ndarray, non_edges: np.ndarray) -> "Blend":
        """Learns to tell two sets of features apart, as if both were equally common."""
        from sklearn.linear_model import LogisticRegression

        x = np.concatenate([edges, non_edges])
        mean, spread = x.mean(axis=0), x.std(axis=0)
        scale = np.where(spread > _MIN_SPREAD, spread, 1)
        model = LogisticRegression(solver="newton-cholesky", class_weight="balanced")
        with threadpool_limits(1):  # The same bytes at any number of threads.
            model.fit(_terms((x - mean) / scale), np.arange(len(x)) < len(edges))
        weights = np.append(model.coef_, model.intercept_)
        return cls(x.min(axis=0), x.max(axis=0), mean, scale, weights)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """Returns the log-odds of an edge for each row of ``features``."""
        z = (features.clip(self.low, self.high) - self.mean) / self.scale
        sums = [dot(_terms(z[part]), self.weights[None, :-1]) for part in chunks(len(z))]
        return np.concatenate(sums) + self.weights[-1]


def _terms(z: np.ndarray) -> np.ndarray:
    first, second = np.triu_indices(z.shape[1])
    # In row order a row's sum does not depend on how many rows there are.
    return np.ascontiguousarray(np.hstack([z, _PRODUCT_SCALE * z[:, first] * z[:, second]]))
