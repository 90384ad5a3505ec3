"""Means over a node's neighbours. An edge counts whichever way it leads."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pyg_deepwalk.backends.cpu.jit import inline, kernel
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.merge import clean_graph

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def both_ways(graph: Graph) -> Graph:
    """Returns the graph without direction, in which a sink has neighbours too."""
    if graph.is_undirected:
        return graph
    return clean_graph(graph.row, graph.col, graph.weight, ids=graph.ids)


def mean_operator(graph: Graph) -> csr_array:
    """Returns the matrix that turns each row of an undirected graph into its neighbours' mean."""
    from scipy.sparse import csr_array

    shares, strength = np.empty(graph.num_edges, np.float32), graph.strength
    for row, edges in graph.blocks():
        shares[edges] = (1.0 if graph.weight is None else graph.weight[edges]) / strength[row]
    # With row pointers of 32 bits, SciPy shares the columns and does not widen them.
    rowptr = graph.rowptr.astype(np.int32 if graph.num_edges < 2**31 else np.int64)
    return csr_array((shares, graph.col, rowptr), shape=(graph.num_nodes,) * 2)


def fill_outwards(graph: Graph, known: np.ndarray, *tables: np.ndarray) -> np.ndarray:
    """Gives each other row the mean of its neighbours that are one step nearer to a known row.

    Args:
        graph: An undirected graph.
        known: A mask of the rows that stay as they are.
        *tables: float32 ``[num_nodes, any]``, changed in place.

    Returns:
        A mask of the rows that reach no known row, which are left alone.
    """
    depth, order = known.astype(np.int32) - 1, np.empty(graph.num_nodes, np.int32)
    order = order[: _search(graph.rowptr, graph.col, depth, order)]
    weight = np.empty(0, np.float32) if graph.weight is None else graph.weight
    for table in tables:
        _fill(graph.rowptr, graph.col, weight, depth, order, table)
    return depth < 0


def average_walks(
    graph: Graph, known: np.ndarray, table: np.ndarray, steps: int, *, by_rarity: bool
) -> None:
    """Sets each unknown row to the mean of the known rows on walks from it, by probability.

    A row that meets none within ``steps`` is left alone. ``by_rarity`` weighs a row as TF-IDF does.
    """
    worth, strength = known.astype(np.float32), graph.strength
    if by_rarity:  # In the long run a walk visits each node in proportion to its strength.
        worth[known] = np.log(strength.sum() / strength[known])
    step, new = mean_operator(graph), np.flatnonzero(~known)
    # The chances are kept as a product of sparse steps, each from the rows that walks can be at.
    stages, rows = [], new
    for _ in range(steps):
        moves = step[rows]
        rows = np.flatnonzero(np.bincount(moves.indices, minlength=graph.num_nodes))
        stages.append((moves[:, rows], rows))
    total, mass = np.zeros_like(table[rows]), np.zeros(len(rows), np.float32)
    for moves, rows in reversed(stages):
        visited = table[rows]
        visited *= worth[rows, None]
        visited += total
        total, mass = moves @ visited, moves @ (mass + worth[rows])
    met = mass > 0
    table[new[met]] = total[met] / mass[met, None]


@kernel
def _search(rowptr: np.ndarray, col: np.ndarray, depth: np.ndarray, order: np.ndarray) -> int:
    """Lists the rows of depth -1 breadth first, without a pass over the known rows' edges."""
    size = 0
    for node in range(len(depth)):
        for e in range(rowptr[node], rowptr[node + 1] if depth[node] < 0 else 0):
            if depth[col[e]] == 0:
                depth[node], order[size] = 1, node
                size += 1
                break
    head = 0
    while head < size:
        node = order[head]
        head += 1
        for e in range(rowptr[node], rowptr[node + 1]):
            if depth[col[e]] < 0:
                depth[col[e]], order[size] = depth[node] + 1, col[e]
                size += 1
    return size


@kernel
def _fill(
    rowptr: np.ndarray,
    col: np.ndarray,
    weight: np.ndarray,
    depth: np.ndarray,
    order: np.ndarray,
    table: np.ndarray,
) -> None:
    for node in order:
        edges, total = range(rowptr[node], rowptr[node + 1]), 0.0
        for e in edges:
            if depth[col[e]] < depth[node]:
                total += weight[e] if len(weight) else 1.0
        table[node] = 0
        for e in edges:
            if depth[col[e]] < depth[node]:
                share = np.float32((weight[e] if len(weight) else 1.0) / total)
                _add(table[node], share, table[col[e]])


@inline
def _add(out: np.ndarray, share: np.float32, row: np.ndarray) -> None:
    for k in range(len(out)):
        out[k] += share * row[k]
