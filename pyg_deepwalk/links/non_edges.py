"""Pairs of nodes that could be edges and are not."""

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.links.components import join
from pyg_deepwalk.links.keys import among, distinct, pack, unpack


def draw_non_edges(
    linked: np.ndarray, num_held: int, rng: np.random.Generator, limit: int | None = None
) -> np.ndarray:
    """Draws one distinct non-edge for each edge, up to ``limit``, or all if there are fewer."""
    size = min(len(linked), limit or len(linked))
    nodes, first, count, total = _partners(unpack(linked, np.int32))
    if total - len(linked) < 2 * num_held:
        raise InputError(
            f"The graph is too dense: it has {total - len(linked):,} non-edges, and the split "
            f"needs {2 * num_held:,}. Hold out smaller shares."
        )

    def absent(a: np.ndarray, offset: np.ndarray) -> np.ndarray:
        a, b = nodes[a], nodes[first[a] + offset]
        keys = distinct(pack(a, b)[a != b])
        return keys[~among(keys, linked)]

    if total <= 2 * (len(linked) + size):
        a = np.repeat(np.arange(len(nodes)), count)
        found = absent(a, np.arange(len(a)) - (np.cumsum(count) - count)[a])
    else:
        found = np.empty(0, np.int64)
        while len(found) < size:
            draws = rng.multinomial(2 * (size - len(found)) + 16, count / count.sum())
            a = np.repeat(np.arange(len(nodes)), draws)
            found = distinct(np.concatenate([found, absent(a, rng.integers(count[a]))]))
    return rng.permutation(found)[:size]


def either_way(pairs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Gives each pair a random direction, so that the order of the rows tells a scorer nothing."""
    return np.where(rng.random(pairs.shape[1]) < 0.5, pairs, pairs[::-1])


def orient_non_edges(pairs: np.ndarray, graph: Graph, rng: np.random.Generator) -> np.ndarray:
    """Gives non-edges a random direction, or the only one that an edge of ``graph`` can have.

    If all edges lead from one side to the other, as from users to items, a pair that leads back
    would give itself away.
    """
    pairs, row = either_way(pairs, rng), graph.row
    starts, ends = np.zeros((2, graph.num_nodes), bool)
    between = row != graph.col
    starts[row[between]] = ends[graph.col[between]] = True
    if (starts & ends).any():
        return pairs
    return np.where(ends[pairs[0]] | starts[pairs[1]], pairs[::-1], pairs)


def _partners(edges: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """Returns the nodes, the run of them that each may be paired with, and the number of pairs.

    A pair that no edge could join would give itself away. So a node with no edge is in no pair, and
    in a bipartite graph a pair takes one node from each side of a component.
    """
    nodes, size = np.flatnonzero(np.bincount(edges.ravel())), int(edges.max()) + 1
    # Each edge leads from one copy of the nodes to the other. Only an odd cycle joins a node's two.
    label = np.arange(2 * size)
    for source, target in edges, edges[::-1]:
        join(label, source, target + size)
    own, opposite = label.reshape(2, size)
    if (own == opposite).any():
        everyone = np.full(len(nodes), len(nodes))
        return nodes, np.zeros_like(everyone), everyone, len(nodes) * (len(nodes) - 1) // 2
    nodes = nodes[np.argsort(own[nodes], kind="stable")]
    first, last = (np.searchsorted(own[nodes], opposite[nodes] + end) for end in (0, 1))
    return nodes, first, last - first, int((last - first).sum()) // 2
