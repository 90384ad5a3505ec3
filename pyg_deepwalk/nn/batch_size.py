"""The default number of walks in a mini-batch."""

import numpy as np

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.nn.settings import Settings

_MAX_SLOTS = 2**14


def default_batch_size(graph: Graph, settings: Settings, lengths: np.ndarray, shared: int) -> int:
    """A power of two. A mini-batch visits at most a quarter of the graph, so that few updates of
    one row are summed, and its gradients stay small enough for a processor's cache.
    """
    mean_length = np.average(np.arange(len(lengths)), weights=lengths)
    by_graph = np.count_nonzero(graph.degree) / (4 * mean_length)
    by_cache = _MAX_SLOTS / (2 * settings.walk_length + shared)
    return 2 ** int(np.log2(max(2, min(by_graph, by_cache))))
