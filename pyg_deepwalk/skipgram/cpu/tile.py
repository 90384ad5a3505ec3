"""One tile as a small matrix product: score its rows, weigh the errors, multiply.

Only the band of positive pairs is computed. Blocks run past the end of a tile into padding or stale
rows; what they produce there is never read. The products prefetch the next tile's rows a block at
a time, which hides most of the wait for memory. Inside their innermost loops, prefetching would
take more registers than AVX2 has.
"""

from typing import Any, NamedTuple

import numpy as np

from pyg_deepwalk.backends.cpu import simd
from pyg_deepwalk.backends.cpu.jit import aligned_zeros, inline
from pyg_deepwalk.backends.cpu.simd import COLUMNS, LANES, ROWS, SPAN
from pyg_deepwalk.skipgram.cpu.gather import Rows
from pyg_deepwalk.skipgram.cpu.rows import round_up
from pyg_deepwalk.skipgram.tables import GROUP, Objective, Shape


class Scores(NamedTuple):
    """A tile's scores, and the derivative of the loss by each.

    Attributes:
        bands: Token ``i`` pairs with the other tokens from ``bands[i, 0]`` to before
            ``bands[i, 1]``. Its negatives start at ``bands[i, 2]``.
        positive: ``[token, token]``.
        negative: ``[token, used]``.
        pulls: The derivatives by ``positive``, and zeros outside the bands.
        pushes: The derivatives by ``negative``.
    """

    bands: np.ndarray
    positive: np.ndarray
    negative: np.ndarray
    pulls: np.ndarray
    pushes: np.ndarray


class Weights(NamedTuple):
    """The loss's weights in the form that the kernel reads.

    Attributes:
        by_offset: Minus the weight of the pair ``(i, j)``, at ``[0, window + j - i]``; then zeros.
        by_reach: What a token gives each negative for pairing with ``k`` tokens on one side.
    """

    by_offset: np.ndarray
    by_reach: np.ndarray


class Size(NamedTuple):
    """The number of a tile's tokens, of its negatives, of one token's negatives, and of columns.

    ``stored`` is the size of a row in its table, in units of four bytes.
    """

    tokens: Any
    shared: int
    used: int
    dim: int
    stored: int


def new_scores(shape: Shape) -> Scores:
    rows = shape.room + ROWS
    sizes = [(rows, rows + LANES), (rows, round_up(shape.used, LANES))] * 2
    return Scores(np.zeros((rows, 3), np.uint32), *(aligned_zeros(*size) for size in sizes))


def new_weights(objective: Objective, shape: Shape) -> Weights:
    by_distance = objective.pair_weights(shape.length)
    by_offset = np.concatenate([-by_distance[:0:-1], -by_distance, np.zeros(LANES)])
    by_reach = objective.negative_weights(shape)
    return Weights(by_offset[None].astype(np.float32), by_reach.astype(np.float32))


@inline
def find_bands(bands: np.ndarray, ends: np.ndarray, window: int, size: Size) -> None:
    """Fills the bands of the walks that have these ``ends``."""
    start, first = 0, 0
    for stop in ends:
        for i in range(start, stop):
            at = np.uint64(i)
            bands[at, 0], bands[at, 1] = max(start, i - window), min(stop, i + window + 1)
            bands[at, 2] = first
            first += size.used * (i % GROUP == GROUP - 1)
            first *= first < size.shared
        start = stop


@inline
def score(scores: Scores, u: Rows, v: Rows, size: Size) -> None:
    """Scores are U Vᵀ. The next inputs are prefetched here, and contexts with the gradients."""
    for i in range(0, size.tokens, ROWS):
        start, stop, first = _band(scores.bands, i, size.tokens)
        for j in range(start, stop, COLUMNS):
            block = _dots(u.values, i, v.values, size.shared + j, size.dim)
            simd.store_dots(scores.positive, i, j, block)
        for j in range(0, size.used, COLUMNS):
            block = simd.zero_block()
            for k in range(0, size.dim, SPAN):
                if j == 0 and k < size.stored:
                    simd.reserve_block(u.next_written, i, k)
                    simd.prefetch_block(u.next_read, i, k)
                block = simd.add_dots(block, u.values, i, v.values, first + j, k)
            simd.store_dots(scores.negative, i, j, block)


@inline
def weigh_errors(scores: Scores, size: Size, weights: Weights) -> None:
    """G is the derivative of the weighted loss by each score."""
    by_offset, by_reach = weights
    for i in range(size.tokens):
        start, stop = np.int64(scores.bands[i, 0]), np.int64(scores.bands[i, 1])
        for j in range(start, stop, LANES):
            weight = simd.load(by_offset, 0, len(by_reach) - 1 + j - i)
            divisor = _one_plus_exp(simd.load(scores.positive, i, j), 1.0)
            simd.store(scores.pulls, i, j, simd.divide(weight, divisor))
        simd.store(scores.pulls, i, stop, 0.0)
        share = by_reach[np.uint64(i - start)] + by_reach[np.uint64(stop - 1 - i)]
        for j in range(0, size.used, LANES):
            divisor = _one_plus_exp(simd.load(scores.negative, i, j), -1.0)
            simd.store(scores.pushes, i, j, simd.divide(share, divisor))


@inline
def write_gradients(scores: Scores, u: Rows, v: Rows, size: Size) -> None:
    """The gradients are G V and Gᵀ U. Afterwards ``pulls`` is all zeros again."""
    (tokens, shared, used, dim, _), pulls, pushes = size, scores.pulls, scores.pushes
    for i in range(0, tokens, ROWS):
        start, stop, first = _band(scores.bands, i, tokens)
        for k in range(0, dim, SPAN):
            block = simd.zero_block()
            for j in range(start, stop):
                block = simd.add_scaled(block, pulls, i, j, v.values, shared + j, k)
            for j in range(used):
                block = simd.add_scaled(block, pushes, i, j, v.values, first + j, k)
            simd.store_block(u.gradients, i, k, block)
            block = _start(v, shared + i, k, size)
            for j in range(start, stop):
                block = simd.add_scaled(block, pulls.T, i, j, u.values, j, k)
            simd.store_block(v.gradients, shared + i, k, block)
    for j in range(0, shared, ROWS):
        turn, column = divmod(j, used)
        for k in range(0, dim, SPAN):
            block = _start(v, j, k, size)
            for group in range(turn * GROUP, tokens, shared // used * GROUP):
                for i in range(group, min(group + GROUP, tokens)):
                    block = simd.add_scaled(block, pushes.T, column, i, u.values, i, k)
            simd.store_block(v.gradients, j, k, block)
    for i in range(tokens):
        for j in range(scores.bands[i, 0], scores.bands[i, 1], LANES):
            simd.store(pulls, i, j, 0.0)


@inline
def _band(bands: np.ndarray, i: int, tokens: int) -> tuple[Any, Any, Any]:
    """The tokens that pair with any of the ``ROWS`` tokens from ``i``, and their first negative."""
    last = min(i + ROWS, tokens) - 1
    return np.int64(bands[i, 0]), np.int64(bands[last, 1]), np.int64(bands[i, 2])


@inline
def _dots(a: np.ndarray, i: int, b: np.ndarray, j: int, dim: int) -> Any:
    """``a[i:i + ROWS] @ b[j:j + COLUMNS].T``, with each sum still spread over the lanes."""
    block = simd.zero_block()
    for k in range(0, dim, SPAN):
        block = simd.add_dots(block, a, i, b, j, k)
    return block


@inline
def _start(rows: Rows, i: int, k: int, size: Size) -> Any:
    """Returns a block of zeros, and prefetches the same block of the next tile's rows."""
    if k < size.stored:
        simd.reserve_block(rows.next_written, i, k)
        simd.prefetch_block(rows.next_read, i, k)
    return simd.zero_block()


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
