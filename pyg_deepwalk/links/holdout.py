"""Holds out edges at random or by time, and measures how many of them a list finds."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.core.merge import clean_graph
from pyg_deepwalk.links.components import join
from pyg_deepwalk.links.keys import among, unpack
from pyg_deepwalk.links.non_edges import draw_non_edges, either_way, orient_non_edges
from pyg_deepwalk.readers.logs import EdgeRows, decay

if TYPE_CHECKING:
    from scipy.sparse import csr_array

#: The fraction of the edges, or of a log's rows, that is held out by default.
HELD_OUT = 0.1


def split_at_random(
    graph: Graph, linked: np.ndarray, count: int, seed: int, forest: bool, limit: int | None = None
) -> tuple[Graph, np.ndarray, np.ndarray]:
    """Holds out ``count`` of a graph's ``linked_pairs``. With ``forest``, a spanning forest stays.

    Returns:
        The graph without them. Its linked pairs ``[2, n]``, up to ``limit``, shuffled and with the
        held-out ones first. As many pairs that are not linked, or all if there are fewer.
    """
    rng = np.random.default_rng(seed)
    keys = _forest_last(linked, count, graph.num_nodes, rng) if forest else rng.permutation(linked)
    if count >= len(keys):
        raise InputError("The graph is too small: no edge is left to train on. Hold out less.")
    absent, keys = draw_non_edges(linked, count, rng, limit), keys[:limit].copy()
    edges = either_way(unpack(keys), rng)
    if not graph.is_undirected:  # A pair gets a direction in which the graph has the edge.
        edges = np.where(among(edges[0] << 32 | edges[1], graph.keys), edges, edges[::-1])
    held = edges[:, :count]
    train = graph.without(graph.with_edges(*np.hstack([held, held[::-1]])))
    return train, edges, orient_non_edges(unpack(absent), graph, rng)


def last_period(time: np.ndarray) -> float:
    """Returns the time at which the latest tenth of a log's rows begins."""
    return float(np.quantile(time, 1 - HELD_OUT, method="higher"))


def split_by_time(rows: EdgeRows, end: float | None = None) -> tuple[EdgeRows, EdgeRows]:
    """Returns a log's rows before the time ``end``, by default its last period, and the others."""
    early = rows.times < (last_period(rows.times) if end is None else end)
    return rows.take(early), rows.take(~early)


def faded_graph(rows: EdgeRows, nodes: Graph, directed: bool, half_life: float | None) -> Graph:
    """Returns a graph with the nodes of another, and these rows as edges at their latest time."""
    weight = decay(rows.weight, rows.times.max(initial=-np.inf) - rows.times, half_life)
    ends = rows.source, rows.target
    graph = clean_graph(*ends, weight, ids=nodes.ids, directed=directed, events=True)
    return graph.with_types(nodes.node_type, nodes.type_names)


def recall(lists: np.ndarray, wanted: csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Returns the recall of each list, and a mask of the hits.

    Args:
        lists: Columns of ``wanted`` in the shape ``[num_lists, k]``, padded with -1.
        wanted: A row for each list, whose entries are the columns to find. No row is empty.
    """
    hits, real = np.zeros(lists.shape, bool), lists >= 0
    if real.any():
        hits[real] = wanted[real.nonzero()[0], lists[real]] != 0
    return hits.sum(axis=1) / np.diff(wanted.indptr), hits


def _forest_last(
    linked: np.ndarray, count: int, num_nodes: int, rng: np.random.Generator
) -> np.ndarray:
    """Shuffles the keys so that none of the first ``count`` is in a random spanning forest."""
    ordered = np.empty_like(linked)
    ordered[rng.permutation(len(linked))] = linked
    forest = np.sort(ordered[join(np.arange(num_nodes), *unpack(ordered, np.int32))])
    spare = rng.permutation(linked[~among(linked, forest)])
    if len(spare) < count:
        raise InputError(
            f"The graph is too near a tree: only {len(spare):,} of its {len(linked):,} edges can "
            f"go without cutting it apart, and the split needs {count:,}. Hold out smaller "
            "shares, or set forest to false."
        )
    return np.r_[spare[:count], rng.permutation(np.r_[spare[count:], forest])]
