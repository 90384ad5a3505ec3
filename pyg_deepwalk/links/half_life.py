"""Chooses how fast the rows of a log fade."""

import numpy as np

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.links.holdout import faded_graph, recall, split_by_time
from pyg_deepwalk.links.list_walks import Allowed, Queries, ShortWalks
from pyg_deepwalk.readers.logs import DAY, EdgeRows

_K, _MIN_QUERIES, _MAX_QUERIES = 10, 30, 1000
# Exact walks from one node may follow every edge, so a large graph gets fewer queries.
_MAX_EDGES_FOLLOWED = 5e8


def choose_half_life(rows: EdgeRows, graph: Graph, directed: bool) -> float | None:
    """Returns the days with which short walks best predict the new edges of a log's last period.

    Of the half-lives within a standard error of the best, it is the longest. ``None`` stands for
    no decay, which is also the result if the log is too small to tell.

    Args:
        rows: The log, with times.
        graph: It gives the nodes and their types. Its edges are not used.
        directed: Whether a row is an edge in one direction only.
    """
    if not len(rows.times):
        return None
    early, late = split_by_time(rows)
    known = faded_graph(early, graph, directed, None)
    new = faded_graph(late, graph, directed, None).without(known)
    nodes = np.unique(late.source)
    nodes = nodes[(new.degree[nodes] > 0) & (known.degree[nodes] > 0)]
    if len(nodes) < _MIN_QUERIES:
        return None
    size = int(np.clip(_MAX_EDGES_FOLLOWED / known.num_edges, _MIN_QUERIES, _MAX_QUERIES))
    nodes = np.random.default_rng(0).permutation(nodes)[:size]
    wanted, targets = new.to_scipy()[nodes], ~known.isolated
    if graph.node_type is not None:
        targets &= np.isin(graph.node_type, graph.node_type[rows.target])

    def recalls_with(days: float | None) -> np.ndarray:
        faded = faded_graph(early, graph, directed, days)
        allowed = Allowed.of(targets, faded.strength)
        found, chances = ShortWalks(faded)(Queries.each(nodes), allowed, known, _K, budget=None)
        return recall(np.where(chances.any(axis=2), found, -1), wanted)[0]

    candidates = [None, *_half_lives(rows.times)]
    recalls = np.stack(list(map(recalls_with, candidates)))
    gaps = recalls[recalls.mean(axis=1).argmax()] - recalls
    return candidates[(gaps.mean(axis=1) <= gaps.std(axis=1) / len(nodes) ** 0.5).argmax()]


def _half_lives(time: np.ndarray) -> list[float]:
    """From a half to a 64th of the time before the last period. Rows far outside do not count."""
    low, end = np.quantile(time, [0.1, 0.9], method="higher")
    usual = time[time >= low - 3 * (end - low)]
    span = (end - np.quantile(usual, 0.01)) / DAY
    return [float(f"{span / 2**k:.2g}") for k in range(1, 7) if span > 0]
