"""The built-in walker: uniform, weighted and node2vec walks in memory linear in the edges."""

from typing import NamedTuple

import numpy as np

from pyg_deepwalk.backends.cpu import alias
from pyg_deepwalk.backends.cpu.jit import inline, kernel
from pyg_deepwalk.backends.cpu.random import below, fraction, random_bits
from pyg_deepwalk.backends.cpu.threads import in_shares
from pyg_deepwalk.core.graph import PAD, Graph

# So many walks advance in turn, so that their cache misses overlap.
_ABREAST = 64
_MIN_TRIALS = 16
# Rejection is quick while no factor is smaller than its bound by more than this ratio.
_MILD_RATIO = 16
# A hub has more edges than this, and a heavy edge has so many times the usual weight of its node's.
_HUB_DEGREE, _HEAVY = 64, 8


class Edges(NamedTuple):
    """A graph as the kernels read it. Without weights, all but the first two may be empty.

    Attributes:
        sums: For extreme ``p`` or ``q``, the tree of :func:`_sum_tree`. Otherwise empty.
        ready: For each edge, a row beyond the graph's own that holds the biased weights of the
            step after it, or ``PAD``. Empty if there are no such rows.
    """

    rowptr: np.ndarray
    col: np.ndarray
    weight: np.ndarray
    strength: np.ndarray
    table: np.ndarray
    sums: np.ndarray
    ready: np.ndarray


class Bias(NamedTuple):
    """node2vec's factors for a step back, to a neighbour of the last node, and farther away."""

    back: float
    near: float
    far: float


class NativeWalker:
    """Walks by edge weight, with node2vec's ``p`` and ``q``."""

    def __init__(self, graph: Graph, p: float = 1.0, q: float = 1.0) -> None:
        self.bias = bias = Bias(1 / p, 1.0, 1 / q)
        sums, ready = np.empty(0), np.empty(0, np.int32)
        if max(bias.near, bias.far) > _MILD_RATIO * min(bias):
            sums = _sum_tree(np.ones(graph.num_edges) if graph.weight is None else graph.weight)
            if len(heavy := _heavy_between_hubs(graph)):
                graph, ready = _with_ready_steps(graph, heavy, bias)
        if graph.weight is None:
            weighted = np.empty(0, np.float32), np.empty(0), np.empty(0, alias.ENTRY)
        else:
            table = alias.alias_tables(graph.rowptr, graph.col, graph.weight)
            weighted = graph.weight, graph.strength, table
        self.edges = Edges(graph.rowptr, graph.col, *weighted, sums, ready)

    def __call__(self, starts: np.ndarray, length: int, key: int, threads: int) -> np.ndarray:
        walks = np.empty((len(starts), length), np.int32)
        walks[:, 0] = starts

        def walk(start: int, stop: int) -> None:
            if self.bias == (1, 1, 1):
                _walk(self.edges, key, start, stop, walks, np.empty(_ABREAST, np.int64))
            else:
                _walk_biased(self.edges, self.bias, key, start, stop, walks)

        in_shares(walk, len(walks), threads)
        return walks


def _sum_tree(weight: np.ndarray) -> np.ndarray:
    """The second half holds the weights, and entry ``i`` the sum of ``2 * i`` and ``2 * i + 1``.

    Unlike running totals, it loses no light edge beside a heavy one.
    """
    sums, stop = np.concatenate([np.zeros(len(weight)), weight]), len(weight)
    while stop > 1:
        start = (stop + 1) // 2
        sums[start:stop] = sums[2 * start : 2 * stop].reshape(-1, 2).sum(axis=1)
        stop = start
    return sums


def _heavy_between_hubs(graph: Graph) -> np.ndarray:
    """The edges after which a step is both dear and frequent, as far as linear memory allows."""
    if graph.weight is None:
        return np.empty(0, np.int64)
    row, degree, scale = graph.row, np.diff(graph.rowptr), np.log(graph.weight)
    scale = scale - np.bincount(row, scale)[row] / degree[row]
    hub = degree > _HUB_DEGREE
    heavy = np.flatnonzero(hub[row] & hub[graph.col] & (scale > np.log(_HEAVY)))
    heavy = heavy[np.argsort(-scale[heavy], kind="stable")]
    return heavy[np.cumsum(degree[graph.col[heavy]]) <= 4 * graph.num_edges]


def _with_ready_steps(graph: Graph, edges: np.ndarray, bias: Bias) -> tuple[Graph, np.ndarray]:
    """Returns the graph with one more row for the step after each edge, and ``Edges.ready``."""
    assert graph.weight is not None
    ready = np.full(graph.num_edges, PAD, np.int32)
    cols, weights = [graph.col], [graph.weight]
    for last, node in zip(graph.row[edges], graph.col[edges], strict=True):
        own, first = slice(*graph.rowptr[node : node + 2]), graph.rowptr[last]
        col, lasts = graph.col[own], graph.col[first : graph.rowptr[last + 1]]
        near = lasts.take(np.searchsorted(lasts, col), mode="clip") == col
        mass = graph.weight[own] * np.select([col == last, near], bias[:2], bias.far)
        ready[first + np.searchsorted(lasts, node)] = graph.num_nodes + len(cols) - 1
        cols.append(col)
        weights.append((mass / mass.max()).astype(np.float32))
    rowptr = np.concatenate([graph.rowptr[:-1], np.cumsum([len(col) for col in cols])])
    ids = range(len(rowptr) - 1)
    return Graph(rowptr, np.concatenate(cols), np.concatenate(weights), ids), ready


@kernel
def _walk(
    edges: Edges, key: int, start: int, stop: int, walks: np.ndarray, chosen: np.ndarray
) -> None:
    """Choosing an edge and following it each miss the cache. In two loops, neither waits."""
    length = walks.shape[1]
    for first in range(start, stop, len(chosen)):
        group = walks[first : min(first + len(chosen), stop)]
        for step in range(1, length):
            alive = False
            for i in range(len(group)):
                bits = random_bits(key, (first + i) * length + step)
                chosen[i] = _choose(edges, group[i, step - 1], bits)
                alive |= chosen[i] != PAD
            if not alive:
                for i in range(len(group)):
                    for later in range(step, length):
                        group[i, later] = PAD
                break
            for i in range(len(group)):
                bits = random_bits(key, (first + i) * length + step)
                group[i, step] = _follow(edges, chosen[i], bits)


@kernel
def _walk_biased(
    edges: Edges, bias: Bias, key: int, start: int, stop: int, walks: np.ndarray
) -> None:
    length = walks.shape[1]
    for i in range(start, stop):
        walks[i, 1] = _neighbour(edges, walks[i, 0], random_bits(key, i * length + 1))
        for step in range(2, length):
            bits = random_bits(key, i * length + step)
            walks[i, step] = _biased_step(edges, bias, walks[i, step - 2], walks[i, step - 1], bits)


@inline
def _neighbour(edges: Edges, node: int, bits: np.uint64) -> int:
    return _follow(edges, _choose(edges, node, bits), bits)


@inline
def _choose(edges: Edges, node: int, bits: np.uint64) -> int:
    """One of the node's edges, each as likely, or ``PAD`` if it has none."""
    if node == PAD:
        return PAD
    start, stop = edges.rowptr[np.uint64(node)], edges.rowptr[np.uint64(node + 1)]
    return start + below(bits, stop - start) if stop > start else PAD


@inline
def _follow(edges: Edges, edge: int, bits: np.uint64) -> int:
    """The edge's target, or with weights perhaps its alias."""
    if edge < 0:
        return PAD
    return alias.value_at(edges.table, edge, bits) if len(edges.table) else edges.col[edge]


@inline
def _biased_step(edges: Edges, bias: Bias, last: int, node: int, key: np.uint64) -> int:
    """Draws by rejection. A large factor for the step back is drawn apart, as in KnightKing."""
    if node == PAD or edges.rowptr[node] == edges.rowptr[node + 1]:
        return PAD
    if len(edges.ready) and edges.ready[_find(edges, last, node)] != PAD:
        return _neighbour(edges, edges.ready[_find(edges, last, node)], key)
    low, high = min(bias.near, bias.far), max(bias.near, bias.far)
    excess = (bias.back - high) * _chance(edges, node, last) if bias.back > high else 0.0
    trials = _MIN_TRIALS + edges.rowptr[node + 1] - edges.rowptr[node]
    if len(edges.sums):
        trials = min(trials, _MIN_TRIALS + edges.rowptr[last + 1] - edges.rowptr[last])
    for trial in range(trials):
        height = fraction(random_bits(key, 2 * trial)) * (high + excess)
        if height >= high:
            return last
        proposal = _neighbour(edges, node, random_bits(key, 2 * trial + 1))
        surely = proposal != last and height < low  # Spares the search among the neighbours.
        if surely or height < _factor(edges, bias, last, proposal):
            return proposal
    # By now an exact draw costs about as much as the trials did.
    return _exact_step(edges, bias, last, node, key, 2 * trials)


@inline
def _exact_step(edges: Edges, bias: Bias, last: int, node: int, key: np.uint64, used: int) -> int:
    """Draws a block of edges by its mass, and then one of its edges by weight."""
    start, stop = edges.rowptr[node], edges.rowptr[node + 1]
    e, total = start, 0.0
    while e < stop:
        size, mass = _block(edges, bias, last, e, stop)
        total += mass
        e += size
    e, left = start, total * fraction(random_bits(key, used))
    while True:
        size, mass = _block(edges, bias, last, e, stop)
        left -= mass
        if left < 0 or e + size == stop:
            break
        e += size
    while size > 1:
        size, used = size >> 1, used + 1
        at = (len(edges.sums) // 2 + e) // size
        if fraction(random_bits(key, used)) * edges.sums[at >> 1] >= edges.sums[at]:
            e += size
    return edges.col[e]


@inline
def _block(edges: Edges, bias: Bias, last: int, e: int, stop: int) -> tuple[int, float]:
    """The number and biased weight of the edges from ``e`` on that one entry of ``sums`` covers.

    They all lead far away, unless there is just one. So a node has about as many blocks as the
    smaller of its degree and that of ``last``, times a logarithm.
    """
    target = edges.col[e]
    factor = _factor(edges, bias, last, target)
    if not len(edges.sums):
        return 1, _weight(edges, e) * factor
    later = _find(edges, last, target)
    limit = edges.col[later] if later < edges.rowptr[last + 1] else len(edges.rowptr)
    limit = min(limit, last) if last >= target else limit
    at, size = len(edges.sums) // 2 + e, 1
    while at & 1 == 0 and e + 2 * size <= stop and edges.col[e + 2 * size - 1] < limit:
        at, size = at >> 1, 2 * size
    return size, edges.sums[at] * factor


@inline
def _factor(edges: Edges, bias: Bias, last: int, proposal: int) -> float:
    if proposal == last:
        return bias.back
    e = _find(edges, last, proposal)
    return bias.near if e < edges.rowptr[last + 1] and edges.col[e] == proposal else bias.far


@inline
def _chance(edges: Edges, node: int, target: int) -> float:
    """The probability that an unbiased step from ``node`` goes to ``target``."""
    e, stop, weight = _find(edges, node, target), edges.rowptr[node + 1], 0.0
    while e < stop and edges.col[e] == target:
        weight += _weight(edges, e)
        e += 1
    return weight / (edges.strength[node] if len(edges.weight) else stop - edges.rowptr[node])


@inline
def _weight(edges: Edges, e: int) -> float:
    return edges.weight[e] if len(edges.weight) else 1.0


@inline
def _find(edges: Edges, node: int, target: int) -> int:
    """The first edge of ``node``, which has some, that goes to ``target`` or a later node."""
    e, count = edges.rowptr[node], edges.rowptr[node + 1] - edges.rowptr[node]
    while count > 1:
        half = count >> 1
        e += half * (edges.col[e + half - 1] < target)  # No branch to mispredict.
        count -= half
    return e + (edges.col[e] < target)
