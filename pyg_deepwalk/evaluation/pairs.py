"""A graph as a symmetric adjacency matrix."""

import numpy as np
from scipy.sparse import csr_array, triu

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph


def simple_adjacency(graph: Graph, *, weighted: bool) -> csr_array:
    """The symmetric float64 adjacency without self-loops. Weights of both directions add up."""
    matrix = graph.to_scipy().astype(np.float64)
    upper = triu(matrix + matrix.T, 1, format="csr")
    if graph.weight is None or not weighted:
        upper.data[:] = 1
    elif graph.is_undirected:
        upper.data /= 2
    return csr_array(upper + upper.T)


def undirected_view(graph: Graph) -> tuple[csr_array, list[str]]:
    """The weighted :func:`simple_adjacency` of a graph with edges, and a note if it is directed."""
    adjacency = simple_adjacency(graph, weighted=True)
    if not adjacency.nnz:
        raise InputError("The graph has no edge between two nodes, so there is nothing to score.")
    directed = ["The graph is directed. Baselines and scores on it take each edge both ways."]
    return adjacency, [] if graph.is_undirected else directed
