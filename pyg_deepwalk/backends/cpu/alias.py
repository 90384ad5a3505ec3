"""Weighted draws in constant time, by Walker's alias method."""

import numpy as np

from pyg_deepwalk.backends.cpu.jit import inline, kernel
from pyg_deepwalk.backends.cpu.random import fraction

# One record holds all that a draw needs, so that a draw costs one cache miss.
ENTRY = np.dtype([("keep", np.float32), ("own", np.int32), ("other", np.int32)])


def alias_tables(rowptr: np.ndarray, values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Returns one table for each CSR row, from which :func:`draw` takes ``values`` by weight."""
    table = np.empty(len(values), ENTRY)
    table["keep"], table["own"], table["other"] = 1, values, values
    longest = int(np.diff(rowptr).max(initial=0))
    weight = weight.astype(np.float32, copy=False)
    _fill(table, rowptr, weight, np.empty(longest), np.empty(longest, np.int64))
    return table


@inline
def value_at(table: np.ndarray, at: int, bits: np.uint64) -> int:
    """Ends a draw. ``at`` is an entry of a row, which ``below`` chose from the same bits."""
    entry = table[at]
    own, other = entry.own, entry.other
    return own if fraction(bits) < entry.keep else other


@kernel
def _fill(
    table: np.ndarray, rowptr: np.ndarray, weight: np.ndarray, mass: np.ndarray, todo: np.ndarray
) -> None:
    for row in range(len(rowptr) - 1):
        start, count = rowptr[row], rowptr[row + 1] - rowptr[row]
        total = 0.0
        for i in range(count):
            total += weight[start + i]
        # Entries under the mean stack up from the front of `todo`, and the others from its back.
        light, heavy = 0, count
        for i in range(count):
            mass[i] = weight[start + i] / total * count
            if mass[i] < 1:
                todo[light] = i
                light += 1
            else:
                heavy -= 1
                todo[heavy] = i
        while light > 0 and heavy < count:
            taker, giver = todo[light - 1], todo[heavy]
            table[start + taker].keep = mass[taker]
            table[start + taker].other = table[start + giver].own
            mass[giver] -= 1 - mass[taker]
            if mass[giver] < 1:
                todo[light - 1] = giver
                heavy += 1
            else:
                light -= 1
