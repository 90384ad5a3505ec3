"""Unordered pairs of nodes, each packed into one int64 so that sets of them are plain arrays."""

import numpy as np
from scipy.sparse import csr_array, triu

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph


def pack(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """One key for ``(a, b)`` and ``(b, a)``."""
    return np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b)


def unpack(keys: np.ndarray) -> np.ndarray:
    """Returns ``[2, len(keys)]``, the smaller node first."""
    return np.stack([keys >> 32, keys & 0xFFFFFFFF])


def distinct(keys: np.ndarray) -> np.ndarray:
    """As ``np.unique``, which in recent NumPy hashes and is many times slower on these keys."""
    keys = np.sort(keys)
    return keys[np.diff(keys, prepend=-1) != 0]


def among(keys: np.ndarray, sorted_keys: np.ndarray) -> np.ndarray:
    """A mask of the ``keys`` that occur in ``sorted_keys``, which must not be empty."""
    return sorted_keys.take(np.searchsorted(sorted_keys, keys), mode="clip") == keys


def linked_pairs(graph: Graph) -> np.ndarray:
    """The sorted keys of all pairs of different nodes with an edge in either direction."""
    row = graph.row
    return distinct(pack(row, graph.col)[row != graph.col])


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
