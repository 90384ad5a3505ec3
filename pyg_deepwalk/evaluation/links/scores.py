"""Scores for pairs of nodes, from their vectors or from the training graph alone."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

from pyg_deepwalk.evaluation.links.splits import EdgeSplit

Operator = Callable[[np.ndarray, np.ndarray], np.ndarray]
#: From pairs of rows ``[2, n]`` to their ``n`` scores. Each makes one run of a report's row.
Scorer = Callable[[np.ndarray], np.ndarray]

OPERATORS: dict[str, Operator] = {
    "hadamard": np.multiply,
    "average": lambda a, b: (a + b) / 2,
    "l1": lambda a, b: np.abs(a - b),
    "l2": lambda a, b: np.square(a - b),
}
SCORES = ("dot", "cosine", *OPERATORS)
HEURISTICS = ("common_neighbors", "adamic_adar", "preferential_attachment")

# Of each kind. A linear model of a few hundred weights gains nothing from more.
MAX_FITTED_PAIRS = 50_000
_PAIRS_PER_CHUNK = 2**15
_NEIGHBORS_PER_CHUNK = 2**23


def vector_scores(name: str, x: np.ndarray, split: EdgeSplit, pairs: np.ndarray) -> np.ndarray:
    """Scores ``pairs`` by a similarity, or by a logistic regression on the training pairs."""
    if name in OPERATORS:
        score = _fit(OPERATORS[name], x, split)
    else:
        x = normalize(x) if name == "cosine" else x
        score = partial(np.einsum, "ij,ij->i", dtype=np.float64)
    chunks = np.array_split(pairs, -(-pairs.shape[1] // _PAIRS_PER_CHUNK), axis=1)
    return np.concatenate([score(x[a], x[b]) for a, b in chunks])


def heuristic_scores(name: str, adjacency: csr_array, pairs: np.ndarray) -> np.ndarray:
    """Scores ``pairs`` from the neighbours in a symmetric 0/1 adjacency."""
    degree = np.diff(adjacency.indptr).astype(np.float64)
    if name == "preferential_attachment":
        return degree[pairs].prod(axis=0)
    worth = 1 / np.log(np.maximum(degree, 2)) if name == "adamic_adar" else np.ones(len(degree))
    load = np.cumsum(degree[pairs].sum(axis=0)) // _NEIGHBORS_PER_CHUNK
    chunks = np.split(pairs, np.flatnonzero(np.diff(load)) + 1, axis=1)
    sums = np.concatenate([adjacency[a].multiply(adjacency[b]) @ worth for a, b in chunks])
    return sums.round(9)  # Equal terms summed in another order are still a tie.


def _fit(operator: Operator, x: np.ndarray, split: EdgeSplit) -> Operator:
    sides = [side["train"][:, :MAX_FITTED_PAIRS] for side in (split.positives, split.negatives)]
    source, target = np.concatenate(sides, axis=1)
    model = make_pipeline(StandardScaler(copy=False), LogisticRegression(max_iter=1000))
    model.fit(operator(x[source], x[target]), np.arange(len(source)) < sides[0].shape[1])
    return lambda a, b: model.decision_function(operator(a, b))
