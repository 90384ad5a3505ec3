"""Raw rows of edges to a clean graph: no repeats, no self-loops, mirrored unless directed.

It is a merge sort, so that the finished graph is the only new array as long as the edges. Blocks of
rows are sorted into runs, which wait in a temporary file. The runs are then merged for one range of
source nodes at a time. A key holds an edge's source, its target and, in the lowest bit, whether it
is the reverse of a row.
"""

import math
import os
from collections.abc import Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import (
    Graph,
    checked_weight,
    count_nodes,
    known_undirected,
    sort_weighted,
)
from pyg_deepwalk.core.memory import cpu_limit, require_memory
from pyg_deepwalk.core.progress import tracked
from pyg_deepwalk.core.scratch import append, scratch_file

type Weight = np.ndarray | None
# A thread sorts a block of keys at a time. Small blocks stay in the cache, but each range must
# still find enough keys in each run to be worth a read from the disk.
MIN_BLOCK, KEYS_PER_READ = 2**19, 2**13
_SAMPLES, _MAX_THREADS = 256, 4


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
    size, sides = count_nodes(source, target, None, ids), 1 if directed else 2
    weight = None if weight is None else checked_weight(weight, len(source))
    most = sides * len(source)
    block = max(MIN_BLOCK, math.isqrt(most * KEYS_PER_READ))
    require_memory(
        8 * size + most * (4 if weight is None else 9),
        f"A graph of {size:,} nodes and {len(source):,} edges",
        "Use a part of the edges, or a machine with more memory.",
    )
    rowptr, col, twins = np.zeros(size + 1, np.int64), np.empty(most, np.int32), []
    sums = None if weight is None else np.empty(most, np.float32)
    threads = min(os.cpu_count() or 1, cpu_limit(), _MAX_THREADS)
    cuts, step = _cuts([source, target][:sides], size, block), block // sides
    with scratch_file() as file, ThreadPoolExecutor(threads) as pool:
        runs = _Runs(file, cuts, weight is not None, directed)

        def add(start: int) -> int:
            rows = slice(start, start + step)
            return runs.add(source[rows], target[rows], None if weight is None else weight[rows])

        starts, ranges = range(0, max(len(source), 1), step), range(len(cuts) - 1)
        proper = sum(tracked(pool.map(add, starts), "Sorting the edges", len(starts)))
        parts = tracked(pool.map(runs.merge, ranges), "Merging the edges", len(ranges))
        stored = listed = 0
        for first, last, part in zip(cuts[:-1], cuts[1:], parts, strict=True):
            at = slice(stored, stored + len(part.col))
            rowptr[first + 1 : last + 1], col[at] = stored + part.ends, part.col
            if sums is not None:
                sums[at] = part.weight
                twins.append((at, part.twins))
            stored, listed = at.stop, listed + part.listed
    for array in (col,) if sums is None else (col, sums):
        array.resize(stored, refcheck=False)
    # A pair that is listed both ways gives two keys for each of its two stored edges.
    pairs = (listed - stored if sums is None else sum(int(mask.sum()) for _, mask in twins)) // 2
    mirrored = not events and (4 * pairs == listed if sums is None else 8 * pairs > listed)
    if sums is not None and not mirrored:
        for at, mask in twins:
            sums[at][mask] = _as_float32(2 * sums[at][mask].astype(np.float64))
    graph, both_ways = Graph(rowptr, col, sums, ids), pairs * mirrored
    rows = len(source) if weight is None else int(np.count_nonzero(weight))
    repeats = proper - stored // sides - both_ways
    cleaning = Cleaning(repeats, rows - proper, len(source) - rows, both_ways)
    return graph if directed else known_undirected(graph), cleaning


class _Part(NamedTuple):
    """The edges of a range of source nodes.

    Attributes:
        ends: Where each node's edges end.
        col: The targets.
        weight: The weights. That of a twin is not yet added to its reverse's.
        twins: A mask of the edges that were listed both ways with the same weight.
        listed: The number of different keys.
    """

    ends: np.ndarray
    col: np.ndarray
    weight: Weight
    twins: np.ndarray
    listed: int


class _Runs:
    """Sorted keys in a file, with the places at which the ranges between ``cuts`` begin."""

    def __init__(self, file: Any, cuts: np.ndarray, weighted: bool, directed: bool) -> None:
        self.file, self.cuts, self.directed, self.lock = file, cuts, directed, Lock()
        self.dtypes = [np.uint64, np.float32][: 1 + weighted]
        self.places: list[list[np.ndarray]] = [[] for _ in self.dtypes]

    def add(self, source: np.ndarray, target: np.ndarray, weight: Weight) -> int:
        """Writes one run, and returns how many of the rows are edges."""
        keep = source != target if weight is None else (source != target) & (weight > 0)
        source, target = source[keep], target[keep]
        keys = _pack(source, target)
        if not self.directed:
            keys = np.concatenate([keys, _pack(target, source) | 1])
        # The rows' own weights come first, and again for their reverses.
        weights = [] if weight is None else [weight[keep][np.argsort(keys) % max(len(source), 1)]]
        keys.sort()
        starts = keys.searchsorted(_pack(self.cuts, 0))
        with self.lock:
            for places, array in zip(self.places, [keys, *weights], strict=True):
                places.append(self.file.tell() + starts * array.itemsize)
                append(self.file, array)
        return len(source)

    def merge(self, number: int) -> _Part:
        """Merges the repeats in each direction, and then the two directions."""
        keys, weight = self._read(0, number), None
        if len(self.dtypes) == 1:
            keys.sort()
        else:
            keys, weight = _merge_repeats(*sort_weighted(keys, self._read(1, number)))
        listed, twins = int(np.count_nonzero(_firsts(keys))), np.zeros(len(keys), bool)
        keys >>= 1
        if weight is not None:
            twins[1:] = (keys[1:] == keys[:-1]) & (weight[1:] == weight[:-1])
            weight[twins] = 0
            twins = np.roll(twins, -1)[_firsts(keys)]
        keys, weight = _merge_repeats(keys, weight)
        after = np.arange(self.cuts[number] + 1, self.cuts[number + 1] + 1, dtype=np.uint64)
        return _Part(keys.searchsorted(after << 32), keys.astype(np.int32), weight, twins, listed)

    def _read(self, column: int, number: int) -> np.ndarray:
        spans = [places[number : number + 2].tolist() for places in self.places[column]]
        data, done = np.empty(sum(stop - start for start, stop in spans), np.uint8), 0
        with self.lock:
            for start, stop in spans:
                self.file.seek(start)
                done += self.file.readinto(data[done : done + stop - start].data)
        return data.view(self.dtypes[column])


def _cuts(sources: list[np.ndarray], num_nodes: int, block: int) -> np.ndarray:
    """Divides the nodes into ranges with about a block of keys each, from a sample."""
    sample = np.sort(np.concatenate([nodes[:: block // _SAMPLES] for nodes in sources]))
    return np.unique(np.r_[0, sample[_SAMPLES::_SAMPLES].astype(np.int64), num_nodes])


def _pack(source: np.ndarray, target: np.ndarray | int) -> np.ndarray:
    keys = source.astype(np.uint64)
    keys <<= 32
    np.bitwise_or(keys, target, out=keys, dtype=np.uint64, casting="unsafe")
    keys <<= 1
    return keys


def _firsts(keys: np.ndarray) -> np.ndarray:
    first = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=first[1:])
    return first


def _merge_repeats(keys: np.ndarray, weight: Weight) -> tuple[np.ndarray, Weight]:
    """Merges the equal neighbours among sorted keys."""
    if (first := _firsts(keys)).all():
        return keys, weight
    if weight is not None:
        weight = _as_float32(np.add.reduceat(weight, np.flatnonzero(first), dtype=np.float64))
    return keys[first], weight


def _as_float32(sums: np.ndarray) -> np.ndarray:
    if sums.max(initial=0) > np.finfo(np.float32).max:
        raise InputError("Repeated edges' weights add up past float32. Scale the weights down.")
    return sums.astype(np.float32)
