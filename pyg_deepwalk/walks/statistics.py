"""How long a graph's walks are and where they go, from a small sample of them.

The sample depends on the graph alone, so the defaults are the same for every seed and walker.
"""

from weakref import WeakKeyDictionary

import numpy as np

from pyg_deepwalk.core.graph import PAD, Graph
from pyg_deepwalk.walks.metapaths import states_of, walked_graph
from pyg_deepwalk.walks.native import NativeWalker
from pyg_deepwalk.walks.options import WalkOptions
from pyg_deepwalk.walks.walker import damped

_SAMPLE_WALKS = 2**12
# How far the visits of nodes of one degree may be from what that degree predicts, as a factor, and
# the number of visits that is put down to chance.
_MAX_FACTOR, _NOISE = 4, 200
# Each graph keeps its latest counts of lengths, with the values of the settings that decide them.
_DECISIVE = "walk_length", "p", "q", "weight_power", "metapath"
_LATEST: WeakKeyDictionary[Graph, tuple[list[object], np.ndarray]] = WeakKeyDictionary()


def full_lengths(walk_length: int) -> np.ndarray:
    """The :func:`walk_lengths` of a graph in which no walk ends early."""
    return np.eye(1, walk_length + 1, walk_length)[0]


def walk_starts(graph: Graph, settings: WalkOptions) -> np.ndarray:
    """The nodes that have a way out or, with a metapath, the states at its start."""
    return states.starts if (states := states_of(graph, settings)) else np.flatnonzero(graph.degree)


def walk_lengths(graph: Graph, settings: WalkOptions) -> np.ndarray:
    """Counts the walks of each length when one leaves every start, per node that can be visited."""
    asked = [getattr(settings, name) for name in _DECISIVE]
    latest = _LATEST.get(graph)  # Read once, because another thread may replace it.
    if latest is None or latest[0] != asked:
        latest = _LATEST[graph] = asked, _count_lengths(graph, settings)
    return latest[1]


def mean_length(lengths: np.ndarray) -> float:
    """The mean number of nodes in a walk, from the counts of :func:`walk_lengths`."""
    return float(np.average(np.arange(len(lengths)), weights=lengths))


def visits_follow_degree(graph: Graph, settings: WalkOptions) -> bool:
    """Whether the degrees can stand in for a count of the visits, which is slower and noisier.

    Uniform walks on an undirected graph end up visiting each node in proportion to its degree. But
    a short walk stays near its start, so a dense part that few walks reach gets far fewer visits.
    """
    if (
        settings.is_biased
        or settings.metapath
        or graph.weight is not None
        or not graph.is_undirected
    ):
        return False
    degree = graph.degree
    group = np.frexp(degree)[1]  # The nodes whose degrees have the same number of bits.
    visited = _sample(graph, settings)[:, settings.walk_length // 2 :].ravel()
    expected = np.bincount(group, degree) * (len(visited) / graph.num_edges) + _NOISE
    found = np.bincount(group[visited], minlength=len(expected)) + _NOISE
    return bool(np.maximum(found / expected, expected / found).max() < _MAX_FACTOR)


def _count_lengths(graph: Graph, settings: WalkOptions) -> np.ndarray:
    if settings.metapath is None and np.array_equal(graph.degree == 0, graph.isolated):
        return full_lengths(settings.walk_length)
    sizes = (_sample(graph, settings) != PAD).sum(axis=1)
    visited = np.count_nonzero(~walked_graph(graph, settings).isolated)
    starts_per_node = len(walk_starts(graph, settings)) / visited
    return np.bincount(sizes, minlength=settings.walk_length + 1) * (starts_per_node / len(sizes))


def _sample(graph: Graph, settings: WalkOptions) -> np.ndarray:
    graph = damped(graph, settings)
    starts = np.random.default_rng(0).choice(walk_starts(graph, settings), _SAMPLE_WALKS)
    if states := states_of(graph, settings):
        graph = states.graph
    return NativeWalker(graph, settings.p, settings.q)(starts, settings.walk_length, 0, 1)
