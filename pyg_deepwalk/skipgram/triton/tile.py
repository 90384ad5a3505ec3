"""Steps 1 to 4 in Triton. One program takes one walk: gather, score, weigh the errors, multiply.

``i`` counts the rows of U, and ``j`` those of V: the walk's contexts, then its negatives. The
scores are cut into squares of the side ``TILE``, and those that hold no weight are passed over. By
default a walk is one square, and its scores never leave the chip. Walks that share their negatives
each have a copy of them.
"""

from typing import Any

import triton
import triton.language as tl

from pyg_deepwalk.core import graph
from pyg_deepwalk.skipgram import tables

PAD = tl.constexpr(graph.PAD)
_GROUP = tl.constexpr(tables.GROUP)
# Three passes on the tensor cores, which together are as exact as float32.
_PRECISION = tl.constexpr("tf32x3")


@triton.jit(do_not_specialize_on_alignment=["nodes"])
def differentiate(
    nodes: tl.tensor,
    inputs: tl.tensor,
    contexts: tl.tensor,
    by_distance: tl.tensor,
    by_reach: tl.tensor,
    packed: tl.tensor,
    slots: tl.tensor,
    LENGTH: tl.constexpr,
    SHARED: tl.constexpr,
    USED: tl.constexpr,
    WINDOW: tl.constexpr,
    DIM: tl.constexpr,
    TILE: tl.constexpr,
    STRIP: tl.constexpr,
    SCORE: tl.constexpr,
    MULTIPLY: tl.constexpr,
) -> None:
    """Writes the gradients of each walk's U and V to its ``2 * LENGTH + SHARED`` slots.

    A row of ``nodes`` holds a walk, its negatives, the number of its first token, and its window.
    With ``SCORE`` alone it stops at the scores and packs them, and with ``MULTIPLY`` alone it goes
    on from packed scores, so that ranks can sum them in between.
    """
    walk = tl.program_id(0).to(tl.int64)
    nodes += walk * (LENGTH + SHARED + 2)
    first, window = tl.load(nodes + LENGTH + SHARED), tl.load(nodes + LENGTH + SHARED + 1)
    packed += walk * (WINDOW * (2 * LENGTH - WINDOW - 1) + LENGTH * SHARED)
    u_slots = slots + walk * (2 * LENGTH + SHARED) * DIM
    v_slots = u_slots + LENGTH * DIM
    last = _last_position(nodes, LENGTH, TILE)
    for top in range(0, LENGTH, TILE):
        for left in range(0, LENGTH + SHARED, TILE):
            has_negatives = left + TILE > LENGTH
            if has_negatives | ((left < top + TILE + WINDOW) & (top < left + TILE + WINDOW)):
                i, j = top + tl.arange(0, TILE), left + tl.arange(0, TILE)
                u = tl.load(nodes + i, i < LENGTH, PAD).to(tl.int64)
                v = tl.load(nodes + j, j < LENGTH + SHARED, PAD).to(tl.int64)
                place, counted = _packing(i[:, None], j[None, :], LENGTH, SHARED, WINDOW)
                if SCORE:
                    scores = _score(inputs, u, contexts, v, DIM, TILE, STRIP)
                else:
                    scores = tl.load(packed + place, counted, 0)
                if MULTIPLY:
                    turn = (first + i) // _GROUP % (SHARED // USED)
                    chosen = turn[:, None] == (tl.maximum(j - LENGTH, 0) // USED)[None, :]
                    g = _errors(scores, i, j, last, window, chosen, by_distance, by_reach, LENGTH)
                    # The first square to reach a slot overwrites it, and the later ones add.
                    u_begun = left > tl.maximum(top - WINDOW, 0)
                    v_begun = top > tl.where(has_negatives, 0, tl.maximum(left - WINDOW, 0))
                    _multiply(g, contexts, v, u_slots, i, u != PAD, u_begun, DIM, STRIP)
                    _multiply(tl.trans(g), inputs, u, v_slots, j, v != PAD, v_begun, DIM, STRIP)
                    tl.debug_barrier()  # The next square reads what other threads wrote.
                else:
                    tl.store(packed + place, scores, counted)


@triton.jit
def _gather(table: tl.tensor, nodes: tl.tensor, k: tl.tensor, DIM: tl.constexpr) -> Any:
    """The columns ``k`` of these nodes' rows, with zeros past a dead end."""
    mask = (nodes != PAD)[:, None] & (k < DIM)[None, :]
    return tl.load(table + nodes[:, None] * DIM + k[None, :], mask, 0).to(tl.float32)


@triton.jit
def _score(
    inputs: tl.tensor,
    u: tl.tensor,
    contexts: tl.tensor,
    v: tl.tensor,
    DIM: tl.constexpr,
    TILE: tl.constexpr,
    STRIP: tl.constexpr,
) -> Any:
    """Scores are U Vᵀ."""
    scores = tl.zeros([TILE, TILE], tl.float32)
    for start in range(0, DIM, STRIP):
        k = start + tl.arange(0, STRIP)
        left, right = _gather(inputs, u, k, DIM), _gather(contexts, v, k, DIM)
        scores = tl.dot(left, tl.trans(right), scores, input_precision=_PRECISION)
    return scores


@triton.jit
def _errors(
    scores: tl.tensor,
    i: tl.tensor,
    j: tl.tensor,
    last: tl.tensor,
    window: tl.tensor,
    chosen: tl.tensor,
    by_distance: tl.tensor,
    by_reach: tl.tensor,
    LENGTH: tl.constexpr,
) -> Any:
    """G is the derivative of the weighted loss by each score."""
    distance = tl.abs(i[:, None] - j[None, :])
    paired = (i <= last)[:, None] & (j <= last)[None, :] & (distance <= window)
    pull = tl.load(by_distance + distance, paired, 0)
    push = tl.load(by_reach + tl.minimum(i, window), i <= last, 0)
    push += tl.load(by_reach + tl.minimum(last - i, window), i <= last, 0)
    negative = (j >= LENGTH)[None, :]
    weight = tl.where(negative, tl.where(chosen, push[:, None], 0), -pull)
    return weight * tl.sigmoid(tl.where(negative, scores, -scores))


@triton.jit
def _multiply(
    errors: tl.tensor,
    table: tl.tensor,
    nodes: tl.tensor,
    slots: tl.tensor,
    rows: tl.tensor,
    alive: tl.tensor,
    begun: tl.tensor,
    DIM: tl.constexpr,
    STRIP: tl.constexpr,
) -> None:
    """The gradients are G V and Gᵀ U."""
    for start in range(0, DIM, STRIP):
        k = start + tl.arange(0, STRIP)
        target = slots + rows.to(tl.int64)[:, None] * DIM + k[None, :]
        mask = alive[:, None] & (k < DIM)[None, :]
        gradient = tl.dot(errors, _gather(table, nodes, k, DIM), input_precision=_PRECISION)
        tl.store(target, tl.load(target, mask & begun, 0) + gradient, mask)


@triton.jit
def _packing(
    i: tl.tensor, j: tl.tensor, LENGTH: tl.constexpr, SHARED: tl.constexpr, WINDOW: tl.constexpr
) -> Any:
    """Each score's place, and whether it has one: the negatives', then the band by diagonals."""
    distance = tl.abs(i - j)
    diagonal = (distance - 1) * (2 * LENGTH - distance) + tl.where(i < j, LENGTH - distance, 0)
    in_band = LENGTH * SHARED + diagonal + tl.minimum(i, j)
    counted = tl.where(j < LENGTH, (distance > 0) & (distance <= WINDOW), j < LENGTH + SHARED)
    return tl.where(j < LENGTH, in_band, i * SHARED + j - LENGTH), counted & (i < LENGTH)


@triton.jit
def _last_position(nodes: tl.tensor, LENGTH: tl.constexpr, TILE: tl.constexpr) -> Any:
    alive = tl.zeros([TILE], tl.int32)
    for top in range(0, LENGTH, TILE):
        i = top + tl.arange(0, TILE)
        alive += (tl.load(nodes + i, i < LENGTH, PAD) != PAD).to(tl.int32)
    return tl.sum(alive) - 1
