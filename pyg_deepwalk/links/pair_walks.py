"""Counts of the short walks between two nodes. An edge counts whichever way it leads."""

from typing import NamedTuple

import numpy as np

from pyg_deepwalk.backends.cpu.jit import inline, kernel
from pyg_deepwalk.backends.cpu.threads import in_shares, num_threads
from pyg_deepwalk.links.structure import Structure

#: The most neighbours of a node that the walks of three steps follow.
MAX_BRANCHES = 64
_PAIRS_PER_THREAD = 2**10


class Counts(NamedTuple):
    """One float64 for each pair ``(a, b)``. No walk uses an edge between the two themselves.

    Attributes:
        common_neighbors: The number of nodes that are linked to both.
        adamic_adar: The sum of ``1 / log(degree)`` over those nodes.
        two_steps: The probability that a walk of two steps leads from ``a`` to ``b``, times the
            total weight of ``a``'s edges, which makes it symmetric. Without weights, this is the
            resource allocation index.
        three_steps: The same for three steps.
    """

    common_neighbors: np.ndarray
    adamic_adar: np.ndarray
    two_steps: np.ndarray
    three_steps: np.ndarray


def count_walks(structure: Structure, pairs: np.ndarray, branches: int = MAX_BRANCHES) -> Counts:
    """Returns the counts of ``pairs [2, num_pairs]``. Each depends on its pair alone.

    Args:
        structure: That of the graph.
        pairs: Rows of the graph, which are not checked.
        branches: At a node with more neighbours, ``three_steps`` is estimated from so many evenly
            spaced ones, which bounds the cost at hubs. With 0 it is not computed.
    """
    graph, pairs = structure.simple, np.sort(pairs, axis=0).astype(np.int64)
    # Walks start at the end with fewer neighbours. Those of the other end are marked, once for all
    # the pairs that share it.
    pairs = np.where(np.greater(*structure.degree[pairs]), pairs[::-1], pairs)
    order, out = np.argsort(pairs[1]), np.zeros((pairs.shape[1], len(Counts._fields)))
    weight = np.empty(0, np.float32) if graph.weight is None else graph.weight
    edges, pairs = (graph.rowptr, graph.col, weight, structure.strength), pairs.T.copy()

    def count(first: int, last: int) -> None:
        _count(edges, pairs, order[first:last], branches, np.zeros(graph.num_nodes), out)

    in_shares(count, len(order), min(num_threads(), 1 + len(order) // _PAIRS_PER_THREAD))
    return Counts(*out.T)


@kernel
def _count(
    edges: tuple[np.ndarray, ...],
    pairs: np.ndarray,
    order: np.ndarray,
    branches: int,
    marks: np.ndarray,
    out: np.ndarray,
) -> None:
    """``marks`` holds the probability of a step from each node to the current end."""
    (rowptr, col, weight, strength), end = edges, -1
    for pair in order:
        if pairs[pair, 1] != end:
            if end >= 0:
                for e in range(rowptr[end], rowptr[end + 1]):
                    marks[col[e]] = 0
            end = pairs[pair, 1]
            for e in range(rowptr[end], rowptr[end + 1]):
                marks[col[e]] = _weight(weight, e) / strength[col[e]]
        start = pairs[pair, 0]
        for e in range(rowptr[start], rowptr[start + 1]):
            if marks[col[e]] > 0:
                out[pair, 0] += 1
                out[pair, 1] += 1 / np.log(max(rowptr[col[e] + 1] - rowptr[col[e]], 2))
                out[pair, 2] += _weight(weight, e) * marks[col[e]]
        taken, stride = _spread(rowptr, start, branches)
        for i in range(taken):
            e = rowptr[start] + int((i + 0.5) * stride)
            if col[e] != end:
                onwards = _reach(edges, marks, col[e], start, branches)
                out[pair, 3] += stride * _weight(weight, e) * onwards / strength[col[e]]


@inline
def _reach(
    edges: tuple[np.ndarray, ...], marks: np.ndarray, node: int, start: int, branches: int
) -> float:
    """The weighted sum of the marks of a node's neighbours, other than ``start``."""
    (rowptr, col, weight, _), total = edges, 0.0
    taken, stride = _spread(rowptr, node, branches)
    for i in range(taken):
        e = rowptr[node] + int((i + 0.5) * stride)
        if col[e] != start:
            total += _weight(weight, e) * marks[col[e]]
    return total * stride


@inline
def _spread(rowptr: np.ndarray, node: int, branches: int) -> tuple[int, float]:
    """How many of a node's edges are followed, and how many each of those stands for."""
    degree = rowptr[node + 1] - rowptr[node]
    taken = min(degree, branches)
    return taken, degree / max(taken, 1)


@inline
def _weight(weight: np.ndarray, edge: int) -> float:
    return np.float64(weight[edge]) if len(weight) else 1.0
