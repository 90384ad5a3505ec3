"""A graph as a symmetric adjacency matrix."""

import numpy as np
from scipy.sparse import csr_array, triu

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph


def undirected_view(graph: Graph) -> tuple[csr_array, list[str]]:
    """Returns the symmetric float64 adjacency without self-loops, and a note if it is directed.

    The weights of an edge's two directions add up, unless the graph is undirected.
    """
    matrix = graph.to_scipy().astype(np.float64)
    upper = triu(matrix + matrix.T, 1, format="csr")
    if not upper.nnz:
        raise InputError("The graph has no edge between two nodes, so there is nothing to score.")
    upper.data[:] = 1 if graph.weight is None else upper.data / (1 + graph.is_undirected)
    directed = ["The graph is directed. Baselines and scores on it take each edge both ways."]
    return csr_array(upper + upper.T), [] if graph.is_undirected else directed
