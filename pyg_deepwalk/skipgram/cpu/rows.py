"""Summing each row's gradients, and its Adagrad step."""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from pyg_deepwalk.backends.cpu import simd
from pyg_deepwalk.backends.cpu.jit import aligned_zeros, inline
from pyg_deepwalk.backends.cpu.simd import SPAN
from pyg_deepwalk.skipgram.cpu.plan import Plan
from pyg_deepwalk.skipgram.tables import SPREAD

# So many values are summed and then updated at a time, while they are in the first-level cache.
_AT_A_TIME = 4096


class Slots(NamedTuple):
    """Gradients in the order of their nodes, and room for what their update works out.

    Attributes:
        nodes: The node of each slot. Equal nodes form a *run*.
        gradients: The last slot of a run takes its sum.
        squares: The squared norm of each sum, in the same place, and later its step size.
        order: The slots that end a run, and from the back those that do not.
    """

    nodes: np.ndarray
    gradients: np.ndarray
    squares: np.ndarray
    order: np.ndarray


class Side(NamedTuple):
    """The inputs or the contexts: their table and Adagrad state, plan, slots and rounding."""

    table: np.ndarray
    state: np.ndarray
    plan: Plan
    common: Slots
    stochastic: bool


@register_jitable
def round_up(count: int, multiple: int) -> int:
    return (count + multiple - 1) // multiple * multiple


def new_slots(count: int, dim: int) -> Slots:
    nodes, order = np.zeros((2, count), np.uint32)
    return Slots(nodes, aligned_zeros(count, round_up(dim, SPAN)), aligned_zeros(count), order)


@inline
def between(slots: Slots, start: int, stop: int) -> Slots:
    nodes, gradients, squares, order = slots
    return Slots(nodes[start:stop], gradients[start:stop], squares[start:stop], order[start:stop])


@inline
def common_share(side: Side, batch: int, part: int, parts: int) -> Slots:
    """One of ``parts`` nearly even shares of a mini-batch's common slots, with whole runs."""
    count = side.plan.counts[batch]
    nodes, (_, gradients, squares, order) = side.plan.nodes[batch, :count], side.common
    start, stop = _cut(nodes, count * part // parts), _cut(nodes, count * (part + 1) // parts)
    return between(Slots(nodes, gradients, squares, order), start, stop)


@inline
def update_rows(side: Side, slots: Slots, lr: float) -> None:
    """Takes one Adagrad step for each node."""
    start = 0
    while start < len(slots.nodes):
        stop = _cut(slots.nodes, start + 1 + _AT_A_TIME // slots.gradients.shape[1])
        group, start = between(slots, start, stop), stop
        descend(side, group, sum_rows(side, group), side.table.shape[1], lr)


@inline
def sum_rows(side: Side, slots: Slots) -> int:
    """Sums each run, and returns their number."""
    gradients, count = slots.gradients, list_runs(slots)
    for i in slots.order[count:][::-1]:
        for k in range(0, gradients.shape[1], SPAN):
            so_far, more = simd.load_strip(gradients, i, k), simd.load_strip(gradients, i + 1, k)
            simd.store_strip(gradients, i + 1, k, simd.fma_strip(1.0, more, so_far))
    for i in slots.order[:count]:
        squares = simd.broadcast(0.0)
        simd.reserve(side.state[None, :], 0, slots.nodes[i])
        for k in range(0, gradients.shape[1], SPAN):
            simd.reserve_strip(side.table, slots.nodes[i], k)
            squares = simd.add_squares(squares, simd.load_strip(gradients, i, k))
        slots.squares[i] = simd.total(squares)
    return count


@inline
def list_runs(slots: Slots) -> int:
    """Fills ``order``, with no branch on whether a node repeats, which no processor can predict."""
    nodes, order, last = slots.nodes, slots.order, len(slots.nodes) - 1
    ends, others = 0, last
    for i in range(len(nodes)):
        order[ends] = order[others] = i
        repeats = (i < last) & (nodes[i] == nodes[min(i + 1, last)])
        ends, others = ends + (not repeats), others - repeats
    return ends


@inline
def descend(side: Side, slots: Slots, runs: int, dim: int, lr: float) -> None:
    """h += mean(g²), x -= lr g / √h, for rows of ``dim`` columns, of which the table has some."""
    table, state, key = side.table, side.state, np.int64(np.float32(lr).view(np.int32))
    for i in slots.order[:runs]:
        node = slots.nodes[i]
        h = state[node] = state[node] + slots.squares[i] * np.float32(1 / dim)
        slots.squares[i] = np.float32(-lr) / np.sqrt(h)
    for i in slots.order[:runs]:  # Apart, so that no row waits for its square root.
        node, step = slots.nodes[i], slots.squares[i]
        noise = ((node + key) % 2**31 * SPREAD >> 16) & 0xFFFF
        for k in range(0, table.shape[1], SPAN):
            gradient = simd.load_strip(slots.gradients, i, k)
            strip = simd.fma_strip(step, gradient, read_strip(table, node, k))
            if table.itemsize == 2:  # As round_rows does.
                strip = simd.add_to_bits(strip, noise if side.stochastic else 0x8000)
            _write_strip(table, node, k, strip)


@inline
def read_strip(table: np.ndarray, node: int, k: int) -> Any:
    if k + SPAN <= table.shape[1]:
        return simd.load_strip(table, node, k)
    return simd.load_tail(table, node, k)


@inline
def _write_strip(table: np.ndarray, node: int, k: int, strip: Any) -> None:
    if k + SPAN <= table.shape[1]:
        simd.store_strip(table, node, k, strip)
    else:
        simd.store_tail(table, node, k, strip)


@inline
def _cut(nodes: np.ndarray, at: int) -> int:
    """The first place from ``at`` on where a cut leaves every run whole."""
    while 0 < at < len(nodes) and nodes[at] == nodes[at - 1]:
        at += 1
    return min(at, len(nodes))
