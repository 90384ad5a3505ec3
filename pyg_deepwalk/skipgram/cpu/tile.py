"""One walk as a small matrix product: score its rows, weigh the errors, multiply.

Only the band of positive pairs is computed. Blocks run past the end of a walk into padding or stale
rows; what they produce there is never read. The gradients' products prefetch the next walk's rows a
little at a time, which hides most of the wait for memory.
"""

from typing import Any, NamedTuple

import numpy as np

from pyg_deepwalk.backends.cpu import simd
from pyg_deepwalk.backends.cpu.jit import aligned_zeros, inline
from pyg_deepwalk.backends.cpu.simd import COLUMNS, LANES, LINE, ROWS, SPAN
from pyg_deepwalk.skipgram.cpu.gather import Rows, new_rows
from pyg_deepwalk.skipgram.cpu.rows import new_slots, round_up
from pyg_deepwalk.skipgram.tables import Objective, Shape


class Tile(NamedTuple):
    """One thread's scratch space."""

    inputs: Rows
    contexts: Rows
    negatives: Rows
    pos_scores: np.ndarray
    neg_scores: np.ndarray
    pos_errors: np.ndarray
    neg_errors: np.ndarray


class Weights(NamedTuple):
    """The loss's weights in the form that the kernel reads.

    Attributes:
        window: The largest distance of a positive pair.
        by_offset: Minus the weight of the pair ``(i, j)``, at ``[0, window + j - i]``; then zeros.
        by_reach: What a row gives each negative for having ``k`` nodes on one side, at ``[k]``.
    """

    window: int
    by_offset: np.ndarray
    by_reach: np.ndarray


class Walk(NamedTuple):
    """The number of a walk's nodes up to any dead end, of its negatives, and of their columns."""

    length: int
    shared: int
    dim: int


def new_tile(shape: Shape, dim: int) -> Tile:
    _, length, shared = shape
    rows = round_up(length, ROWS)
    pos, neg = (rows, round_up(rows, LANES) + LANES), (rows, round_up(shared, LANES))
    inputs, contexts = new_slots(length + 1, dim), new_slots(length + shared + 1, dim)
    return Tile(
        new_rows(length, inputs),
        new_rows(length, contexts),
        new_rows(shared, contexts),
        *(aligned_zeros(*size) for size in (pos, neg, pos, neg)),
    )


def new_weights(objective: Objective, shape: Shape) -> Weights:
    by_distance = objective.pair_weights(shape.length)
    by_offset = np.concatenate([-by_distance[:0:-1], -by_distance, np.zeros(shape.length + LANES)])
    by_reach = np.cumsum(by_distance) * objective.num_negative_samples / shape.shared
    return Weights(
        len(by_distance) - 1, by_offset[None].astype(np.float32), by_reach.astype(np.float32)
    )


@inline
def score(tile: Tile, walk: Walk, window: int) -> None:
    """Scores are U Vᵀ."""
    u, v, n = tile.inputs.values, tile.contexts.values, tile.negatives.values
    for i in range(0, walk.length, ROWS):
        start, stop = _band(i, walk.length, window)
        _dots(u, i, v, start, stop, walk.dim, tile.pos_scores)
        _dots(u, i, n, 0, walk.shared, walk.dim, tile.neg_scores)


@inline
def weigh_errors(tile: Tile, walk: Walk, weights: Weights) -> None:
    """G is the derivative of the weighted loss by each score."""
    window, last = weights.window, walk.length - 1
    for offset in range(0, min(2 * window + 1, walk.length), LANES):
        for i in range(walk.length):
            j = min(max(0, i - window) + offset, last)
            weight = simd.load(weights.by_offset, 0, window + j - i)
            divisor = _one_plus_exp(simd.load(tile.pos_scores, i, j), 1.0)
            simd.store(tile.pos_errors, i, j, simd.divide(weight, divisor))
    for j in range(0, walk.shared, LANES):
        for i in range(walk.length):
            share = weights.by_reach[min(i, window)] + weights.by_reach[min(last - i, window)]
            divisor = _one_plus_exp(simd.load(tile.neg_scores, i, j), -1.0)
            simd.store(tile.neg_errors, i, j, simd.divide(share, divisor))


@inline
def write_gradients(tile: Tile, walk: Walk, window: int) -> None:
    """The gradients are G V and Gᵀ U."""
    u, v, n = tile.inputs, tile.contexts, tile.negatives
    pos, neg, zeros = tile.pos_errors, tile.neg_errors, simd.zero_block()
    for i in range(0, walk.length, ROWS):
        start, stop = _band(i, walk.length, window)
        for k in range(0, walk.dim, SPAN):
            block = _product(zeros, pos, i, v.values, start, stop, k, None)
            block = _product(block, neg, i, n.values, 0, walk.shared, k, u)
            simd.store_block(u.gradients, i, k, block)
            block = _product(zeros, pos.T, i, u.values, start, stop, k, v)
            simd.store_block(v.gradients, i, k, block)
    for k in range(0, walk.dim, SPAN):
        for j in range(0, walk.shared, ROWS):
            block = _product(zeros, neg.T, j, u.values, 0, walk.length, k, n)
            simd.store_block(n.gradients, j, k, block)


@inline
def _band(i: int, length: int, window: int) -> tuple[int, int]:
    """The positions that pair with any of the ``ROWS`` positions from ``i``."""
    return max(0, i - window), min(length, i + ROWS + window)


@inline
def _dots(
    a: np.ndarray, i: int, b: np.ndarray, start: int, stop: int, dim: int, out: np.ndarray
) -> None:
    """``out[i:i + ROWS, start:stop] = a[i:i + ROWS] @ b[start:stop].T``"""
    for j in range(start, stop, COLUMNS):
        block = simd.zero_block()
        for k in range(0, dim, LANES):
            block = simd.add_dots(block, a, i, b, j, k)
        simd.store_dots(out, i, j, block)


@inline
def _product(
    block: Any, a: np.ndarray, i: int, b: np.ndarray, start: int, stop: int, k: int, ahead: Any
) -> Any:
    """``block + a[i:i + ROWS, start:stop] @ b[start:stop, k:k + SPAN]``

    Meanwhile it prefetches the same block of the next walk's rows ``ahead``, by half strips.
    """
    for j in range(start, stop):
        if ahead is not None:
            row, half = i + (j - start) // 2 % ROWS, k + (j - start) % 2 * (SPAN // 2)
            for line in range(0, SPAN // 2, LINE):
                simd.reserve(ahead.next_written, row, half + line)
                simd.prefetch(ahead.next_read, row, half + line)
        block = simd.add_scaled(block, a, i, j, b, k)
    return block


@inline
def _one_plus_exp(x: Any, sign: float) -> Any:
    """``1 + exp(sign * x)``, by a Taylor series for ``exp(x / 32)`` that is squared five times.

    Its reciprocal is within 1e-6 of the sigmoid, which is flat to that precision past the clamp.
    """
    t = simd.clamp(simd.multiply(x, sign / 32), -0.5, 0.5)
    y = simd.fma(simd.fma(simd.fma(simd.fma(t, 1 / 24, 1 / 6), t, 1 / 2), t, 1.0), t, 1.0)
    for _ in range(4):
        y = simd.multiply(y, y)
    return simd.fma(y, y, 1.0)
