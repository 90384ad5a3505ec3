"""The built-in walker: uniform, weighted and node2vec walks in memory linear in the edges."""

from typing import NamedTuple

import numpy as np

from pyg_deepwalk.graph import PAD, Graph
from pyg_deepwalk.kernels import alias
from pyg_deepwalk.kernels.jit import inline, kernel
from pyg_deepwalk.kernels.random import below, fraction, random_bits
from pyg_deepwalk.kernels.threads import in_shares

# So many walks advance in turn, so that their cache misses overlap.
_ABREAST = 64
_MIN_TRIALS = 16


class Edges(NamedTuple):
    """A graph as the kernels read it. The last three are empty where it has no weights."""

    rowptr: np.ndarray
    col: np.ndarray
    weight: np.ndarray
    strength: np.ndarray
    table: np.ndarray


class Bias(NamedTuple):
    """node2vec's factors for a step back, to a neighbour of the last node, and farther away."""

    back: float
    near: float
    far: float


class NativeWalker:
    """Walks by edge weight, with node2vec's ``p`` and ``q``."""

    def __init__(self, graph: Graph, p: float = 1.0, q: float = 1.0) -> None:
        self.bias = Bias(1 / p, 1.0, 1 / q)
        if graph.weight is None:
            weighted = np.empty(0, np.float32), np.empty(0), np.empty(0, alias.ENTRY)
        else:
            table = alias.alias_tables(graph.rowptr, graph.col, graph.weight)
            weighted = graph.weight, graph.strength, table
        self.edges = Edges(graph.rowptr, graph.col, *weighted)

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


@kernel
def _walk(
    edges: Edges, key: int, start: int, stop: int, walks: np.ndarray, chosen: np.ndarray
) -> None:
    """Choosing an edge and following it each miss the cache. In two loops, neither waits."""
    length = walks.shape[1]
    for first in range(start, stop, len(chosen)):
        group = walks[first : min(first + len(chosen), stop)]
        for step in range(1, length):
            for i in range(len(group)):
                bits = random_bits(key, (first + i) * length + step)
                chosen[i] = _choose(edges, group[i, step - 1], bits)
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
    low, high = min(bias.near, bias.far), max(bias.near, bias.far)
    excess = (bias.back - high) * _chance(edges, node, last) if bias.back > high else 0.0
    trials = _MIN_TRIALS + edges.rowptr[node + 1] - edges.rowptr[node]
    for trial in range(trials):
        height = fraction(random_bits(key, 2 * trial)) * (high + excess)
        if height >= high:
            return last
        proposal = _neighbour(edges, node, random_bits(key, 2 * trial + 1))
        surely = proposal != last and height < low  # Spares the search among the neighbours.
        if surely or height < _factor(edges, bias, last, proposal):
            return proposal
    # Extreme p or q: by now a pass over all the edges costs no more than the trials did.
    return _exact_step(edges, bias, last, node, fraction(random_bits(key, 2 * trials)))


@inline
def _exact_step(edges: Edges, bias: Bias, last: int, node: int, quantile: float) -> int:
    start, stop = edges.rowptr[node], edges.rowptr[node + 1]
    total = 0.0
    for e in range(start, stop):
        total += _weight(edges, e) * _factor(edges, bias, last, edges.col[e])
    left = total * quantile
    for e in range(start, stop - 1):
        left -= _weight(edges, e) * _factor(edges, bias, last, edges.col[e])
        if left < 0:
            return edges.col[e]
    return edges.col[stop - 1]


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
