"""The nodes at which short walks from a query most likely end. An edge counts either way."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyg_deepwalk.backends.cpu.jit import inline, kernel
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.embeddings.neighbours import mean_operator

#: The most edges that one step follows by default, and the most that it follows from one node.
BUDGET, MAX_BRANCHES = 2**14, 2**10
_LEVELS = 128
# Added to each move, so that a node that was reached never has a probability of 0.
_TINY = np.float32(1e-30)


class Queries(NamedTuple):
    """Sets of rows in CSR form: query ``i`` is ``rows[starts[i] : starts[i + 1]]``, never empty."""

    starts: np.ndarray
    rows: np.ndarray

    @classmethod
    def each(cls, rows: np.ndarray) -> "Queries":
        """One query for each row."""
        return cls(np.arange(len(rows) + 1), rows.astype(np.int64))

    @classmethod
    def of(cls, sets: Sequence[np.ndarray]) -> "Queries":
        """One query for each array of distinct rows."""
        return cls(np.cumsum([0, *map(len, sets)]), np.concatenate(sets).astype(np.int64))

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    def part(self, first: int, last: int) -> "Queries":
        starts = self.starts[first : last + 1]
        return Queries(starts - starts[0], self.rows[starts[0] : starts[-1]])

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Each query's mean of ``values``, which has an entry for each of ``rows``."""
        sums = np.add.reduceat(values, self.starts[:-1])
        return np.asarray((sums.T / np.diff(self.starts)).T, values.dtype)


class Allowed(NamedTuple):
    """The nodes that may be found: as a mask, and as rows with the most popular first."""

    mask: np.ndarray
    popular: np.ndarray

    @classmethod
    def of(cls, mask: np.ndarray, popularity: np.ndarray) -> "Allowed":
        rows = np.flatnonzero(mask)
        return cls(mask, rows[np.argsort(-popularity[rows], kind="stable")])

    def within(self, mask: np.ndarray) -> "Allowed":
        return Allowed(self.mask & mask, self.popular[mask[self.popular]])


class ShortWalks:
    """Spreads probability from queries over an undirected graph, with bounded work for each."""

    def __init__(self, graph: Graph) -> None:
        chance, strength, col = mean_operator(graph).data, graph.strength, graph.col.copy()
        # A hub follows its heaviest edges, and among equals those to popular nodes.
        for hub in np.flatnonzero(graph.degree > MAX_BRANCHES):
            own = slice(*graph.rowptr[hub : hub + 2])
            order = np.lexsort((-strength[col[own]], -chance[own]))
            col[own], chance[own] = col[own][order], chance[own][order]
        self._edges, self._num_nodes = (graph.rowptr, col, chance), graph.num_nodes
        self._spare: list[tuple[np.ndarray, ...]] = []  # Work space, which kernels leave clean.

    def __call__(
        self,
        queries: Queries,
        allowed: Allowed,
        barred: Graph | None,
        count: int,
        steps: int = 3,
        budget: int | None = BUDGET,
        extra: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Finds each query's candidates. Where walks reach too few, popular nodes fill the list.

        Args:
            queries: Walks start at a random member. The members are never candidates.
            allowed: The nodes that may be candidates.
            barred: Nor are the targets of the members' edges in this graph.
            count: The number of candidates. With 0, only ``extra`` gets probabilities.
            steps: The length of the longest walks, at most 3.
            budget: The most edges that one step follows. ``None`` follows every edge, at any cost.
            extra: Further rows ``[num_queries, any]``, which follow the candidates unless barred.

        Returns:
            Rows ``[num_queries, count]``, in no order and padded with -1, and the probabilities
            ``[num_queries, count, 3]`` of being at them after one, two and three steps.
        """
        rows = np.full((queries.size, count), -1, np.int64)
        rows = rows if extra is None else np.hstack([rows, extra])
        chances, n = np.zeros((*rows.shape, 3), np.float32), self._num_nodes
        bars = (barred.rowptr, barred.col) if barred else tuple(a[:0] for a in self._edges[:2])
        limits = (2**62, 2**62) if budget is None else (budget, MAX_BRANCHES)
        try:
            space = self._spare.pop()
        except IndexError:
            space = np.zeros((4, n), np.float32), np.zeros((4, n + 1), np.int32), np.zeros(n, bool)
        small = np.zeros(4, np.int64), np.zeros(_LEVELS, np.int64), np.zeros(count, np.float32)
        _search(self._edges, *queries, *allowed, bars, steps, limits, space + small, rows, chances)
        self._spare.append(space)
        return rows, chances


@kernel
def _search(
    edges: tuple[np.ndarray, ...],
    starts: np.ndarray,
    members: np.ndarray,
    allowed: np.ndarray,
    popular: np.ndarray,
    bars: tuple[np.ndarray, ...],
    steps: int,
    limits: tuple[int, int],
    space: tuple[np.ndarray, ...],
    rows: np.ndarray,
    chances: np.ndarray,
) -> None:
    """After ``t`` steps, ``mass[t]`` is positive at the nodes ``reached[t, : sizes[t]]``."""
    mass, reached, taken, sizes, costs, keys = space
    for query in range(len(rows)):
        own, best = members[starts[query] : starts[query + 1]], rows[query]
        sizes[0] = len(own)
        for i in range(len(own)):
            reached[0, i], mass[0, own[i]] = own[i], 1 / len(own)
        for t in range(steps):
            front = reached[t, : sizes[t]]
            sizes[t + 1] = _step(edges, limits, costs, front, mass[t], reached[t + 1], mass[t + 1])
        _mark(own, bars, taken, True)
        for i in range(len(keys)):
            keys[i] = 0
        for i in range(len(keys), len(best)):
            best[i] = -1 if taken[best[i]] else best[i]
        for t in range(1, steps + 1 if len(keys) else 0):
            for node in reached[t, : sizes[t]]:
                if allowed[node] and not taken[node]:
                    taken[node] = True
                    _offer(keys, best, mass[1, node] + mass[2, node] + mass[3, node], node)
        at = 0
        for i in range(len(best)):
            while best[i] < 0 and i < len(keys) and at < len(popular):
                if not taken[popular[at]]:
                    best[i] = popular[at]
                at += 1
            for t in range(steps if best[i] >= 0 else 0):
                chances[query, i, t] = mass[t + 1, best[i]]
        _mark(own, bars, taken, False)
        for t in range(steps + 1):
            for node in reached[t, : sizes[t]]:
                mass[t, node], taken[node] = 0, False


@inline
def _step(
    edges: tuple[np.ndarray, ...],
    limits: tuple[int, int],
    costs: np.ndarray,
    front: np.ndarray,
    before: np.ndarray,
    reached: np.ndarray,
    after: np.ndarray,
) -> int:
    """Moves on from the nodes with the most probability for each edge, within the budget."""
    (rowptr, col, chance), (budget, branches) = edges, limits
    for level in range(_LEVELS):
        costs[level] = 0
    for node in front:
        degree = rowptr[node + 1] - rowptr[node]
        costs[_level(before[node], degree)] += min(degree, branches)
    last = size = 0
    while last < _LEVELS and costs[last] <= budget:
        budget -= costs[last]
        last += 1
    for node in front:
        degree, share = rowptr[node + 1] - rowptr[node], before[node]
        level, followed = _level(share, degree), min(degree, branches)
        if level < last or (level == last and budget > 0):
            budget -= followed * (level == last)
            for e in range(np.uint64(rowptr[node]), np.uint64(rowptr[node] + followed)):
                target = np.uint32(col[e])  # Unsigned, so that no negative index is looked for.
                reached[np.uint64(size)] = target
                size += after[target] == 0
                after[target] += share * chance[e] + _TINY
    return size


@inline
def _level(share: float, degree: int) -> int:
    """Grows by 2 as the probability for each edge halves. It reads the bits of a float32."""
    bits = int(np.float32(share / max(degree, 1)).view(np.int32))
    return max(0, min(254 - (bits >> 22), _LEVELS - 1))


@inline
def _mark(own: np.ndarray, bars: tuple[np.ndarray, ...], taken: np.ndarray, value: bool) -> None:
    rowptr, col = bars
    for node in own:
        taken[node] = value
        if len(rowptr):
            for e in range(rowptr[node], rowptr[node + 1]):
                taken[col[e]] = value


@inline
def _offer(keys: np.ndarray, rows: np.ndarray, key: float, row: int) -> None:
    """Replaces the least entry of a heap, if ``key`` is greater."""
    if key <= keys[0]:
        return
    at = 0
    while 2 * at + 1 < len(keys):
        left, right = 2 * at + 1, min(2 * at + 2, len(keys) - 1)
        child = right if keys[right] < keys[left] else left
        if keys[child] >= key:
            break
        keys[at], rows[at] = keys[child], rows[child]
        at = child
    keys[at], rows[at] = key, row
