"""From trained rows to final vectors."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.memory import require_memory
from pyg_deepwalk.embeddings.alignment import rotate
from pyg_deepwalk.embeddings.neighbours import both_ways, mean_operator
from pyg_deepwalk.embeddings.options import Sharpening

# Added to each variance, as a share of their mean, so that empty directions are not blown up.
_RIDGE = 1e-4
_BLOCK = 2**14
# The least standard deviation that log degrees are divided by. In a regular graph it would be 0.
_LEAST_SPREAD = 0.5
# How far a log degree may lie from the mean, so that extreme weights cannot overflow float32.
_MAX_LOG = 20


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
    """Returns new final vectors, and the whitening, which is fitted unless it is given.

    The whitening is block-diagonal, with a block for each depth of smoothing. If the options use
    the degree, it has one more column, which standardises the log of the degree.

    Args:
        rows: float32 ``[num_nodes, dim]``, from any method. They are not changed.
        features: The columns to append, which join the last block.
        graph: The graph. Its direction is ignored, and a degree is a node's total weight.
        options: The steps.
        whitening: What an earlier call with these options returned, to stay in its space.
    """
    dim = rows.shape[1]
    options.check_dimension(dim)
    x = rows.copy() if features is None else np.hstack([unit(rows), features])
    live, width, parts = ~graph.isolated, x.shape[1], len(options.depths)
    blocks = _blocks(dim, width, parts)
    uses_degree = bool(options.degree_power or options.degree_weight)
    if options.smooth or uses_degree:
        graph = both_ways(graph)
    x[~live] = 0
    if options.smooth:
        _smooth(x, blocks, graph, options)
    live &= x.any(axis=1)
    fitting, size = whitening is None, width + uses_degree
    mean, matrix = whitening or (np.zeros(size, np.float32), np.eye(size, dtype=np.float32))
    if uses_degree:
        logs = np.log(np.where(live, graph.strength, 1))
        if fitting:
            mean[-1], matrix[-1, -1] = logs[live].mean(), 1 / max(logs[live].std(), _LEAST_SPREAD)
        # Relative to the mean, so that the unit of the weights does not matter.
        logs = np.clip(logs - mean[-1], -_MAX_LOG, _MAX_LOG).astype(np.float32)
    if options.degree_power:
        x *= np.exp(options.degree_power * logs)[:, None]
    power = options.whiten_power or 1.0
    for block in blocks if options.whiten else ():
        with threadpool_limits(1, "blas"):  # The same bytes at any number of threads.
            if fitting:
                mean[block], matrix[block, block] = _fit_whitening(x[live, block], power)
            x[:, block] = (x[:, block] - mean[block]) @ matrix[block, block]
        if parts > 1:  # A shallow block would drown a deep one.
            x[:, block] = unit(x[:, block])
    # Whitening is symmetric, so the last columns still stand for the features.
    x[:, dim:] *= options.feature_weight
    if options.degree_weight:
        x = unit(x)
        x[:, dim - 1] = options.degree_weight * matrix[-1, -1] * logs
    x[~live] = 0
    if options.whiten or options.norm:  # At norm 1, a regularised classifier would underfit them.
        x = unit(x) * np.float32(options.norm or width ** (power / 2))
    return x, Affine(mean, matrix) if options.whiten or uses_degree else None


def rotate_whitening(
    whitening: Affine, own: np.ndarray, reference: np.ndarray, dim: int, options: Sharpening
) -> None:
    """Changes a whitening in place, so that its final vectors ``own`` come near ``reference``.

    Each block is rotated by itself. The features and the degree keep their columns.
    """
    for block in _blocks(dim, dim - bool(options.degree_weight), len(options.depths)):
        if block.start < block.stop:
            rotate(own[:, block], reference[:, block], whitening.matrix[:, block])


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


def _blocks(dim: int, width: int, parts: int) -> list[slice]:
    """Divides ``dim`` trained columns equally. The last block ends at ``width``."""
    return [slice(*ends) for ends in pairwise([*(dim * i // parts for i in range(parts)), width])]


def _smooth(x: np.ndarray, blocks: list[slice], graph: Graph, options: Sharpening) -> None:
    own = options.self_weight or 0.0
    mean = mean_operator(graph) * np.float32(1 - own)
    for block, depth in zip(blocks, options.depths, strict=True):
        part = x[:, block]
        for _ in range(depth):
            around = mean @ part
            part *= own
            part += around


def _fit_whitening(x: np.ndarray, power: float) -> Affine:
    """ZCA: of all whitenings it moves the vectors least, and it has no signs left to chance."""
    mean = x.mean(axis=0, dtype=np.float64)
    blocks = (x[start : start + _BLOCK] - mean for start in range(0, len(x), _BLOCK))
    variances, axes = np.linalg.eigh(sum(block.T @ block for block in blocks) / np.float64(len(x)))
    variances = variances + (_RIDGE * variances.mean() or 1.0)
    matrix = axes / np.sqrt(variances) ** power @ axes.T
    return Affine(mean.astype(np.float32), matrix.astype(np.float32))
