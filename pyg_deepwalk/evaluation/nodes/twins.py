"""Nodes with the same neighbours, which let a classifier look a test node's label up."""

import numpy as np

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.links.keys import distinct, unpack

# Twins are reported once this share of the labelled nodes has one.
COMMON = 0.25


def find_twins(graph: Graph, labels: Labels) -> tuple[np.ndarray | None, list[str]]:
    """Returns a number for each node that only its twins share, and a note, if twins are common.

    Twins have edges to the same nodes, and to at least one. Weights and self-loops do not count.
    """
    if not graph.num_edges:
        return None, []
    row = graph.row.astype(np.int64)
    row, col = unpack(distinct((row << 32 | graph.col)[row != graph.col]))
    starts = np.searchsorted(row, np.arange(graph.num_nodes + 1)).tolist()
    groups, first = np.arange(graph.num_nodes), dict[bytes, int]()
    for node in np.flatnonzero(labels.known).tolist():
        if neighbours := col[starts[node] : starts[node + 1]].tobytes():
            groups[node] = first.setdefault(neighbours, node)
    share = np.mean(np.bincount(groups)[groups[labels.known]] > 1)
    if share < COMMON:
        return None, []
    return groups, [
        f"{share:.0%} of the labelled nodes have a twin with the same neighbours, which can "
        "inflate scores. The twin-free score covers the test nodes that have no twin in training."
    ]
