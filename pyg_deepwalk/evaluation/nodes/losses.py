"""What logistic regression and the perceptron share. Scores have a column for each node."""

from collections.abc import Callable, Iterator

import numpy as np

# Nodes are taken in blocks, which stay in the cache and bound the memory for many classes.
_BLOCK = 1024
# Less likely classes count as this unlikely. Subnormal numbers are slow on many processors.
_LEAST_LOG = -30


def blocks(num_nodes: int) -> Iterator[slice]:
    """Yields slices that cover the nodes."""
    return (slice(start, start + _BLOCK) for start in range(0, num_nodes, _BLOCK))


def loss_and_gradient(scores: np.ndarray, y: np.ndarray) -> float:
    """Returns the summed loss, and overwrites the scores with its gradient.

    Args:
        scores: ``[outputs, nodes]``.
        y: Class numbers for a softmax, 0/1 rows for a sigmoid on each label, or floats.
    """
    if y.dtype.kind == "f":
        scores -= y
        return float(np.square(scores).sum(dtype=np.float64)) / 2
    if y.ndim == 2:
        sign = 1 - 2 * y.T.astype(np.float32, order="C")
        wrong = scores * sign
        odds = np.exp(np.clip(wrong, _LEAST_LOG, -_LEAST_LOG))
        np.divide(sign * odds, 1 + odds, out=scores)
        return float(np.maximum(np.log(1 + odds), wrong).sum(dtype=np.float64))
    own = y, np.arange(len(y))
    scores -= scores.max(axis=0)
    loss = -scores[own].sum(dtype=np.float64)
    total = np.exp(np.maximum(scores, _LEAST_LOG, out=scores), out=scores).sum(axis=0)
    scores *= 1 / total
    scores[own] -= 1
    return float(loss + np.log(total).sum(dtype=np.float64))


def predictions(
    scores_of: Callable[[np.ndarray], np.ndarray], x: np.ndarray, classes: np.ndarray | None
) -> np.ndarray:
    """Returns the best of the classes for each row, or with no classes a row of its scores."""
    parts = (scores_of(x[block]) for block in blocks(len(x)))
    return np.concatenate([s.T if classes is None else classes[s.argmax(axis=0)] for s in parts])
