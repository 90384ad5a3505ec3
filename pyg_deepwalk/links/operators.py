"""One vector or one product for each pair of rows."""

from collections.abc import Callable, Iterator

import numpy as np

type Operator = Callable[[np.ndarray, np.ndarray], np.ndarray]

#: The edge vectors of node2vec (Grover and Leskovec, 2016).
OPERATORS: dict[str, Operator] = {
    "hadamard": np.multiply,
    "average": lambda a, b: (a + b) / 2,
    "l1": lambda a, b: np.abs(a - b),
    "l2": lambda a, b: np.square(a - b),
}
_PAIRS_PER_CHUNK = 2**12


def chunks(count: int) -> Iterator[slice]:
    """Cuts ``range(count)`` into at least one slice, each short enough to gather its rows."""
    return (slice(i, i + _PAIRS_PER_CHUNK) for i in range(0, max(count, 1), _PAIRS_PER_CHUNK))


def on_pairs(operator: Operator, x: np.ndarray, y: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Returns ``operator(x[a], y[b])`` for ``a, b = pairs``, without holding all of those rows."""
    a, b = pairs
    return np.concatenate([operator(x[a[part]], y[b[part]]) for part in chunks(len(a))])


def dot(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The product of each row with its partner, as float64."""
    return np.einsum("ij,ij->i", x, y, dtype=np.float64)


def cosine(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The cosine of each row with its partner, or 0 if either is all zeros."""
    norms = np.sqrt(dot(x, x) * dot(y, y))
    return dot(x, y) / np.where(norms > 0, norms, 1)
