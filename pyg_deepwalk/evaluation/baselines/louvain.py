"""Louvain communities (Blondel et al., 2008), and the modularity that they maximise."""

import numpy as np
from scipy.sparse import csr_array

from pyg_deepwalk.backends.cpu.jit import kernel

# A sweep that gains less modularity than this ends its level.
MIN_GAIN = 1e-6


def modularity_of(adjacency: csr_array, community: np.ndarray) -> float:
    """Newman's modularity of a partition, at resolution 1."""
    merged = _merge(adjacency / adjacency.sum(), community)
    return float(merged.diagonal().sum() - (merged.sum(axis=1) ** 2).sum())


def louvain(adjacency: csr_array, seed: int) -> np.ndarray:
    """Returns each node's community.

    On the Facebook graph (22,470 nodes) this takes 0.03 seconds and networkx takes 4.6, for a
    modularity of 0.813 against 0.815 (``benchmarks/libraries.py``).
    """
    rng = np.random.default_rng(seed)
    matrix, result = adjacency / adjacency.sum(), np.arange(adjacency.shape[0])
    while True:
        size, strength = matrix.shape[0], matrix.sum(axis=1)
        order, scratch, due = rng.permutation(size), np.zeros(size), np.ones(size, bool)
        rows = matrix[order]  # Laid out in the order of the visits, for the cache.
        graph = rows.indptr.astype(np.int64), rows.indices.astype(np.int32), rows.data
        community, total = np.arange(size, dtype=np.int32), strength.copy()
        while _sweep(*graph, strength, order, community, total, scratch, due) > MIN_GAIN:
            pass
        used, community = np.unique(community, return_inverse=True)
        if len(used) == size:
            return result
        matrix, result = _merge(matrix, community), community[result]


def _merge(matrix: csr_array, community: np.ndarray) -> csr_array:
    members = csr_array((np.ones(len(community)), (np.arange(len(community)), community)))
    return csr_array(members.T @ matrix @ members)


@kernel
def _sweep(
    indptr: np.ndarray,
    indices: np.ndarray,
    weight: np.ndarray,
    strength: np.ndarray,
    order: np.ndarray,
    community: np.ndarray,
    total: np.ndarray,
    link: np.ndarray,
    due: np.ndarray,
) -> float:
    """Moves each node to its best neighbouring community, and returns the modularity gained.

    A node is ``due`` for another look only once a neighbour has moved to some other community.
    """
    gained = 0.0
    for row, node in enumerate(order):
        if not due[node]:
            continue
        edges = range(indptr[row], indptr[row + 1])
        for i in edges:
            if indices[i] != node:
                link[community[indices[i]]] += weight[i]
        best = community[node]
        total[best] -= strength[node]
        best_gain = stay = link[best] - strength[node] * total[best]
        for i in edges:
            other = community[indices[i]]
            gain = link[other] - strength[node] * total[other]
            link[other] = 0  # A second look at this community then scores lower, which is harmless.
            if gain > best_gain:
                best, best_gain = other, gain
        link[community[node]] = 0
        if best != community[node]:
            for i in edges:
                due[indices[i]] |= community[indices[i]] != best
        community[node], due[node] = best, False
        total[best] += strength[node]
        gained += 2 * (best_gain - stay)
    return gained
