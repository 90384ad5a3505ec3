"""From trained rows to final vectors."""

from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.memory import require_memory
from pyg_deepwalk.embeddings.neighbours import both_ways, mean_operator
from pyg_deepwalk.embeddings.options import Sharpening

# Added to each variance, as a share of their mean, so that empty directions are not blown up.
_RIDGE = 1e-4
_BLOCK = 2**14


class Affine(NamedTuple):
    """The map ``(x - mean) @ matrix``."""

    mean: np.ndarray
    matrix: np.ndarray


def sharpen(
    rows: np.ndarray,
    features: np.ndarray | None,
    graph: Graph,
    options: Sharpening,
    whitening: Affine | None = None,
) -> tuple[np.ndarray, Affine | None]:
    """Returns new final vectors, and the whitening, which is fitted unless it is given."""
    x = rows.copy() if features is None else np.hstack([unit(rows), features])
    live = ~graph.isolated
    x[~live] = 0
    if options.smooth:
        mean = mean_operator(both_ways(graph)) * np.float32(1 - options.self_weight)
        for _ in range(options.smooth):
            around = mean @ x
            x *= options.self_weight
            x += around
    if options.whiten:
        live &= x.any(axis=1)
        with threadpool_limits(1, "blas"):  # The same bytes at any number of threads.
            whitening = whitening or _fit_whitening(x[live])
            x = (x - whitening.mean) @ whitening.matrix
        x[~live] = 0
    # Whitening is symmetric, so the last columns still stand for the features.
    x[:, rows.shape[1] :] *= options.feature_weight
    if options.whiten:  # At length 1, a regularised classifier would underfit them.
        x = unit(x) * np.float32(x.shape[1] ** 0.5)
    return x, whitening


def check_room(num_nodes: int, columns: int) -> None:
    """Refuses, before training, vectors whose working copies would not fit."""
    require_memory(
        16 * columns * (num_nodes + 2 * columns),
        f"Sharpening {num_nodes:,} vectors of {columns:,} dimensions",
        "Lower embedding_dim or feature_dim.",
    )


def unit(x: np.ndarray) -> np.ndarray:
    """Returns the rows at length 1. Zeros stay zeros."""
    norms = np.linalg.norm(x, axis=1, keepdims=True)
    return x / np.where(norms > 0, norms, 1)


def _fit_whitening(x: np.ndarray) -> Affine:
    """ZCA: of all whitenings it moves the vectors least, and it has no signs left to chance."""
    mean = x.mean(axis=0, dtype=np.float64)
    blocks = (x[start : start + _BLOCK] - mean for start in range(0, len(x), _BLOCK))
    variances, axes = np.linalg.eigh(sum(block.T @ block for block in blocks) / np.float64(len(x)))
    variances = variances + (_RIDGE * variances.mean() or 1.0)
    matrix = axes / np.sqrt(variances) @ axes.T
    return Affine(mean.astype(np.float32), matrix.astype(np.float32))
