"""The default number of walks in a mini-batch: the largest power of two within two limits.

Quality sets the first. A mini-batch visits at most a quarter of the nodes, so that few updates of
one row are summed. The device's type sets the second, on the size of a mini-batch's gradients.
``lengths`` is as in ``defaults``.
"""

import numpy as np
import torch

from pyg_deepwalk.backends.gpu.support import is_host
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.walks.corpus import Corpus
from pyg_deepwalk.walks.metapaths import walked_graph
from pyg_deepwalk.walks.statistics import mean_length, walk_lengths

#: A tile has about so many tokens, and one negative for every so many of them.
TILE_TOKENS, TOKENS_PER_NEGATIVE = 40, 2
#: The most negatives of one token.
MAX_USED = 32
# The gradients of so many tokens stay in a processor's cache.
_CPU_TOKENS = 2**12
# On a GPU, so many rows take far longer than the launches of their kernels, and at most 256 MiB.
_MAX_ROWS, _MAX_VALUES = 2**19, 2**26


def default_batch_size(graph: Graph, settings: Settings, lengths: np.ndarray) -> int:
    """Returns the default for a CPU."""
    tokens = min(np.count_nonzero(graph.degree) / 4, _CPU_TOKENS)
    return min(_walks_with(tokens, lengths), _by_memory(settings))


def batch_size_on(
    device: torch.device, graph: Graph, settings: Settings, corpus: Corpus | None
) -> int:
    """Adapts the default in ``settings``, which may have been chosen on any device, to this one.

    Without a ``corpus``, the walks are the ordinary ones of ``graph``.
    """
    assert settings.batch_size is not None
    lengths = walk_lengths(graph, settings) if corpus is None else corpus.lengths()
    on_cpu = min(settings.batch_size, _walks_with(_CPU_TOKENS, lengths))
    if is_host(device):
        return on_cpu
    nodes = int(np.count_nonzero(walked_graph(graph, settings).degree))
    if corpus is not None:  # An update or some sequences may stay in a small part of the graph.
        nodes = min(nodes, round(len(corpus) / lengths.sum()))
    return max(on_cpu, min(_walks_with(nodes / 4, lengths), _by_memory(settings)))


def most_rows(length: int) -> int:
    """The most gradient rows of one walk: its inputs, its contexts and its tile's negatives."""
    return 2 * length + max(length, TILE_TOKENS) // TOKENS_PER_NEGATIVE + MAX_USED // 2


def _by_memory(settings: Settings) -> int:
    """The buffers have room for walks of full length, however early they end."""
    rows = min(_MAX_ROWS, _MAX_VALUES // settings.embedding_dim)
    return _power_of_two(rows / most_rows(settings.walk_length))


def _walks_with(tokens: float, lengths: np.ndarray) -> int:
    return _power_of_two(tokens / mean_length(lengths))


def _power_of_two(limit: float) -> int:
    return 2 ** int(np.log2(max(2, limit)))
