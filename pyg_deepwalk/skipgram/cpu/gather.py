"""Finding the rows of one tile, the slots of their gradients, and the rows of the next tile.

Rows are read where they lie in the table, through their addresses. Rows are copied only to pad
them with zeros to a whole number of strips, or to convert them from bfloat16.
"""

from typing import NamedTuple

import numpy as np

from pyg_deepwalk.backends.cpu import simd
from pyg_deepwalk.backends.cpu.jit import aligned_zeros, inline
from pyg_deepwalk.backends.cpu.simd import COLUMNS, ROWS, SPAN
from pyg_deepwalk.skipgram.cpu.rows import Side, Slots, new_slots, read_strip


class Rows(NamedTuple):
    """A tile's inputs, or its negatives and contexts. Further addresses are stale, but valid.

    Attributes:
        values: The address of each row.
        gradients: The address of each row's slot.
        next_read: The addresses of the next tile's rows.
        next_written: What it will write for each: the row if that is its own, and else the slot.
        copies: Room for padded rows. The last takes the gradients of a block's surplus rows.
        own: The tile's own slots, and a spare one.
    """

    values: np.ndarray
    gradients: np.ndarray
    next_read: np.ndarray
    next_written: np.ndarray
    copies: np.ndarray
    own: Slots


def new_rows(count: int, dim: int) -> Rows:
    own = new_slots(count + 1, dim)
    copies = aligned_zeros(count + 1, own.gradients.shape[1])
    addresses = np.full((4, count + ROWS + COLUMNS), copies.ctypes.data, np.int64)
    return Rows._make([*addresses, copies, own])


@inline
def find_values(rows: Rows, table: np.ndarray, nodes: np.ndarray) -> None:
    if table.shape[1] % SPAN == 0 and table.itemsize == 4:
        for i in range(len(nodes)):
            rows.values[i] = _address(table, nodes[i])
    else:
        for i in range(len(nodes)):
            rows.values[i] = _address(rows.copies, i)
            for k in range(0, table.shape[1], SPAN):
                simd.store_strip(rows.copies, i, k, read_strip(table, nodes[i], k))


@inline
def find_slots(rows: Rows, side: Side, nodes: np.ndarray, slots: np.ndarray) -> int:
    """Returns how many of the slots are the tile's own."""
    count = 0
    for i in range(len(nodes)):
        own = _address(rows.own.gradients, ~slots[i])
        rows.gradients[i] = own if slots[i] < 0 else _address(side.common.gradients, slots[i])
        count += slots[i] < 0
    for i in range(len(nodes)):
        rows.own.nodes[~min(slots[i], 0)] = nodes[i]  # A common slot gives -1, the spare one.
        simd.reserve(side.state[None, :], 0, nodes[i])
    for i in range(len(nodes), len(nodes) + ROWS):
        rows.gradients[i] = _address(rows.copies, len(rows.copies) - 1)
    return count


@inline
def look_ahead(rows: Rows, side: Side, nodes: np.ndarray, slots: np.ndarray) -> None:
    for i in range(len(nodes)):
        row = rows.next_read[i] = _address(side.table, nodes[i])
        rows.next_written[i] = row if slots[i] < 0 else _address(side.common.gradients, slots[i])


@inline
def _address(matrix: np.ndarray, i: int) -> np.int64:
    return np.int64(matrix.ctypes.data) + i * matrix.strides[0]
