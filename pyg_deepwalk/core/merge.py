"""Raw rows of edges to a clean graph: no repeats, no self-loops, mirrored unless directed."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph

Weight = np.ndarray | None
_BLOCK = 1 << 18


@dataclass(frozen=True)
class Cleaning:
    """What became of the rows that are not edges of their own.

    Attributes:
        repeats: Rows merged into another row.
        self_loops: Rows dropped for joining a node to itself.
        zeros: Rows dropped for a weight of 0.
        both_ways: Edges that were listed both ways, and whose two weights were not added up.
    """

    repeats: int
    self_loops: int
    zeros: int
    both_ways: int


def clean_graph(
    source: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray | None = None,
    *,
    ids: Sequence[Hashable],
    directed: bool = False,
    events: bool = False,
) -> Graph:
    """Merges repeats, drops self-loops and, unless ``directed``, mirrors each edge.

    The weights of repeats add up. But if most rows of an undirected graph have a reverse of the
    same weight, the source lists its edges both ways, and each such pair is one edge. The result
    does not depend on the order of the rows.

    Args:
        source: The row number in ``ids`` of each edge's first node.
        target: The same for its second node.
        weight: One number for each edge. An edge of weight 0 is no edge.
        ids: Every node, with or without edges.
        directed: Whether an edge leads from ``source`` to ``target`` only.
        events: Whether each row is an event of a log, which always adds to its edge.
    """
    return clean_and_count(source, target, weight, ids, directed, events)[0]


def clean_and_count(
    source: np.ndarray,
    target: np.ndarray,
    weight: Weight,
    ids: Sequence[Hashable],
    directed: bool,
    events: bool = False,
) -> tuple[Graph, Cleaning]:
    """As :func:`clean_graph`, and also says what was merged or dropped."""
    listed = Graph.from_edges(source, target, weight, ids=ids)
    size, weight = listed.num_edges, listed.weight
    # An edge is one number, its source above its target. All steps work within this one buffer.
    buffer = np.empty(size if directed else 2 * size, np.int64)
    row = listed.row
    _pack(row, listed.col, out=buffer[:size])
    proper = row != listed.col
    del listed, row
    keys, weight = _compact(buffer[:size], proper), None if weight is None else weight[proper]
    loops = size - len(keys)
    keys, weight = _merge_repeats(keys, weight)
    both_ways = 0
    if not directed and len(keys):
        keys, weight, both_ways = _mirror(buffer[: 2 * len(keys)], weight, events)
    rowptr = np.searchsorted(keys, np.arange(len(ids) + 1, dtype=np.int64) << 32)
    edges = len(keys) if directed else len(keys) // 2 + both_ways
    cleaning = Cleaning(size - loops - edges, loops, len(source) - size, both_ways)
    return Graph(rowptr, keys.astype(np.int32), weight, ids), cleaning


def _pack(source: np.ndarray, target: np.ndarray, out: np.ndarray) -> None:
    out[:] = source
    out <<= 32
    out |= target


def _compact(keys: np.ndarray, keep: np.ndarray) -> np.ndarray:
    """Returns ``keys[keep]`` in the memory of ``keys``."""
    size = 0
    for start in range(0, len(keys), _BLOCK):
        block = keys[start : start + _BLOCK][keep[start : start + _BLOCK]]
        keys[size : size + len(block)] = block
        size += len(block)
    return keys[:size]


def _merge_repeats(keys: np.ndarray, weight: Weight) -> tuple[np.ndarray, Weight]:
    """Merges the equal neighbours among sorted keys."""
    first = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=first[1:])
    if first.all():
        return keys, weight
    if weight is not None:
        sums = np.add.reduceat(weight, np.flatnonzero(first), dtype=np.float64)
        if sums.max() > np.finfo(np.float32).max:
            raise InputError("Repeated edges' weights add up past float32. Scale the weights down.")
        weight = sums.astype(np.float32)
    return _compact(keys, first), weight


def _mirror(keys: np.ndarray, weight: Weight, events: bool) -> tuple[np.ndarray, Weight, int]:
    """Fills the second half of ``keys`` with the first half's reverses, and merges the two."""
    forward, backward = np.split(keys, 2)
    np.right_shift(forward, 32, out=backward)
    _pack(forward.astype(np.int32), backward.astype(np.int32), out=backward)
    reverse_weight = _sort(backward, weight)
    if not events and np.array_equal(forward, backward) and np.all(weight == reverse_weight):
        return forward, weight, len(forward) // 2
    both, mirrored = _sort(keys, None if weight is None else np.r_[weight, reverse_weight]), 0
    if both is not None and not events:
        twins = (keys[1:] == keys[:-1]) & (both[1:] == both[:-1])
        if 2 * twins.sum() > len(forward):
            both[1:][twins], mirrored = 0, int(twins.sum()) // 2
    return *_merge_repeats(keys, both), mirrored


def _sort(keys: np.ndarray, weight: Weight) -> Weight:
    """Sorts ``keys`` in place, and returns their weights in the new order."""
    weight = None if weight is None else weight[np.argsort(keys)]
    keys.sort()
    return weight
