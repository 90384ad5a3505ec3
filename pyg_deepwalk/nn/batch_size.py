"""The default number of walks in a mini-batch: the largest power of two within two limits.

Quality sets the first. A mini-batch visits at most a quarter of the nodes, so that few updates of
one row are summed. The device's type sets the second, on the size of a mini-batch's gradients.
``shared`` is the number of negatives of a walk, and ``lengths`` is as in ``defaults``.
"""

import numpy as np
import torch

from pyg_deepwalk.backends.gpu.support import is_host
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.walks.corpus import Corpus
from pyg_deepwalk.walks.metapaths import walked_graph
from pyg_deepwalk.walks.statistics import walk_lengths

# So many gradient rows stay in a processor's cache.
_CPU_ROWS = 2**14
# On a GPU, so many take far longer than the launches of their kernels, and at most 256 MiB.
_GPU_ROWS, _GPU_VALUES = 2**19, 2**26


def default_batch_size(graph: Graph, settings: Settings, lengths: np.ndarray, shared: int) -> int:
    """Returns the default for a CPU."""
    return min(_by_quality(np.count_nonzero(graph.degree), lengths), _by_cache(settings, shared))


def batch_size_on(
    device: torch.device, graph: Graph, settings: Settings, corpus: Corpus | None, shared: int
) -> int:
    """Adapts the default in ``settings``, which may have been chosen on any device, to this one.

    Without a ``corpus``, the walks are the ordinary ones of ``graph``.
    """
    assert settings.batch_size is not None
    by_cache = _by_cache(settings, shared)
    if is_host(device) or settings.batch_size < by_cache:  # Quality allows no more than that.
        return min(settings.batch_size, by_cache)
    nodes = int(np.count_nonzero(walked_graph(graph, settings).degree))
    lengths = walk_lengths(graph, settings) if corpus is None else corpus.lengths()
    if corpus is not None:  # An update or some sequences may stay in a small part of the graph.
        nodes = min(nodes, round(len(corpus) / lengths.sum()))
    rows = min(_GPU_ROWS, _GPU_VALUES // settings.embedding_dim)
    by_memory = _power_of_two(rows / (2 * settings.walk_length + shared))
    return max(by_cache, min(_by_quality(nodes, lengths), by_memory))


def _by_quality(nodes: int | np.integer, lengths: np.ndarray) -> int:
    return _power_of_two(nodes / (4 * np.average(np.arange(len(lengths)), weights=lengths)))


def _by_cache(settings: Settings, shared: int) -> int:
    return _power_of_two(_CPU_ROWS / (2 * settings.walk_length + shared))


def _power_of_two(limit: float) -> int:
    return 2 ** int(np.log2(max(2, limit)))
