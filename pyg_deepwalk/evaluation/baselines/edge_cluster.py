"""EdgeCluster: k-means on the edges, and nodes described by their edges' clusters (Tang, Liu)."""

import numpy as np
from scipy.sparse import csr_array, triu
from sklearn.preprocessing import normalize

from pyg_deepwalk.backends.cpu.jit import kernel

MAX_ROUNDS = 30
SETTLED = 1e-3


def edge_cluster(adjacency: csr_array, dim: int, seed: int) -> csr_array:
    """Returns sparse ``[num_nodes, dim]``: 1 where a node has an edge in a cluster.

    An edge is the 0/1 vector of its two nodes, and similarity is the cosine. So a centroid is
    sparse, and an edge can only join a cluster that it touches.
    """
    edges = triu(adjacency, format="coo")
    ends = np.stack([edges.row, edges.col]).astype(np.int32)
    # With the larger end first and its edges together, the kernel spreads a hub's row only once.
    degree = np.diff(adjacency.indptr)[ends]
    ends = np.where(degree[0] >= degree[1], ends, ends[::-1])
    order = np.argsort(ends[0], kind="stable")
    ends, weight = np.ascontiguousarray(ends[:, order]), edges.data[order]

    dim = min(dim, len(weight))
    cluster = np.full(len(weight), -1, np.int32)
    cluster[np.random.default_rng(seed).choice(len(weight), dim, replace=False)] = np.arange(dim)

    def memberships() -> csr_array:
        placed = cluster >= 0
        where = ends[:, placed].ravel(), np.tile(cluster[placed], 2)
        return csr_array((np.tile(weight[placed], 2), where), shape=(adjacency.shape[0], dim))

    for _ in range(MAX_ROUNDS):
        c = csr_array(normalize(memberships(), axis=0))
        moved = _assign(ends, c.indptr, c.indices, c.data, cluster, np.zeros(dim))
        if moved <= SETTLED * len(weight):
            break
    return (memberships() > 0).astype(np.float32)


@kernel
def _assign(
    ends: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    cluster: np.ndarray,
    spread: np.ndarray,
) -> int:
    """Moves each edge to its nearest centroid, and returns how many moved."""
    moved, edge = 0, 0
    while edge < len(cluster):
        hub, hub_best, hub_score = ends[0, edge], -1, 0.0
        for i in range(indptr[hub], indptr[hub + 1]):
            spread[indices[i]] = data[i]
            if data[i] > hub_score:
                hub_best, hub_score = indices[i], data[i]
        while edge < len(cluster) and ends[0, edge] == hub:
            best, score = hub_best, hub_score
            for i in range(indptr[ends[1, edge]], indptr[ends[1, edge] + 1]):
                if data[i] + spread[indices[i]] > score:
                    best, score = indices[i], data[i] + spread[indices[i]]
            moved += best != cluster[edge]
            cluster[edge] = best
            edge += 1
        for i in range(indptr[hub], indptr[hub + 1]):
            spread[indices[i]] = 0
    return moved
