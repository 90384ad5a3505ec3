"""The settings that follow from the corpus. None depends on the machine, but for the walker.

``lengths`` describes a corpus throughout: ``lengths[k]`` is the number of walks of ``k`` nodes, for
each node that is trained.
"""

from dataclasses import replace

import numpy as np

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.nn.batch_size import default_batch_size
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.skipgram.tables import Objective
from pyg_deepwalk.walks.metapaths import walked_graph
from pyg_deepwalk.walks.statistics import full_lengths, walk_lengths
from pyg_deepwalk.walks.walker import choose_walker

#: Where each row's Adagrad sum starts. From 0, a row's first step would ignore its gradient's size.
#: Contexts start higher: a shared negative takes a whole walk's push at once, which is noisy.
INPUT_STATE, CONTEXT_STATE = 5.0, 100.0
#: The negatives that all the positions of one walk share.
SHARED_NEGATIVES = 16
_SPARSE_LR = 0.12
#: The default for walks that never end early.
WALKS_PER_NODE = 10
# Only a graph in which a few nodes lead to all the others would ask for more.
_MAX_WALKS_PER_NODE = 10_000
_USUAL_LENGTHS = WALKS_PER_NODE * full_lengths(Settings.walk_length)


def resolve(settings: Settings, graph: Graph) -> Settings:
    """Returns the settings with nothing left open but the seed."""
    lengths = walk_lengths(graph, settings)
    walks = settings.walks_per_node or min(default_passes(lengths), _MAX_WALKS_PER_NODE)
    in_force = replace(settings, walks_per_node=walks, walker=choose_walker(graph, settings))
    return settle(in_force, settings, graph, walks * lengths)


def settle(settings: Settings, given: Settings, graph: Graph, lengths: np.ndarray) -> Settings:
    """Returns ``settings`` with the ``lr`` and ``batch_size`` for a run of these walks."""
    graph = walked_graph(graph, settings)
    lr = given.lr or default_lr(graph, given, lengths)
    batch_size = given.batch_size or default_batch_size(graph, given, lengths, SHARED_NEGATIVES)
    return replace(settings, lr=lr, batch_size=batch_size)


def default_passes(lengths: np.ndarray) -> int:
    """How many passes over these walks give each node the tokens of ten walks of full length."""
    return max(1, round(WALKS_PER_NODE * (len(lengths) - 1) / _tokens(lengths)))


def default_lr(graph: Graph, settings: Settings, lengths: np.ndarray) -> float:
    """Grows with the mean degree, and falls with the length of the run, whose walks are given.

    In a dense graph each pair says less. In a sparse one, a high rate fits single edges at the cost
    of communities. A run with few pairs needs a high rate to get anywhere.
    """
    mean_degree = graph.num_edges / np.count_nonzero(graph.degree)
    by_graph = np.clip(mean_degree / 120, _SPARSE_LR, 0.25) * _long_run_factor(lengths) ** -0.1
    short_run_factor = _pairs(Settings(), _USUAL_LENGTHS) / _pairs(settings, lengths)
    by_length = min(_SPARSE_LR * short_run_factor**0.45, 0.6)
    return round(float(max(by_graph, by_length)), 3)


def narrowness(settings: Settings) -> float:
    """How many times larger mean(g²) is than in the default dimension, for one length of g.

    The first sums are scaled by this and the rate by its root, so that one ``lr`` gives steps of
    one length in any dimension.
    """
    return Settings.embedding_dim / settings.embedding_dim


def initial_states(settings: Settings) -> tuple[float, float]:
    """Adagrad's sum for an input row and for a context row before training."""
    return INPUT_STATE * narrowness(settings), CONTEXT_STATE * narrowness(settings)


def initial_norms(lengths: np.ndarray) -> tuple[float, float]:
    """The expected length of an input row and of a context row before training.

    With contexts at zero, as in word2vec, a short run on a dense graph is largely spent near that
    saddle. A long run has the time, and does better from a smaller start, which leaves less noise.
    """
    return 0.01, 0.1 / _long_run_factor(lengths)


def mean_length(lengths: np.ndarray) -> float:
    """The mean number of nodes in a walk."""
    return _tokens(lengths) / float(lengths.sum())


def _long_run_factor(lengths: np.ndarray) -> float:
    """How many times more tokens a run has than the default one, if it has more."""
    return max(1.0, _tokens(lengths) / _tokens(_USUAL_LENGTHS))


def _tokens(lengths: np.ndarray) -> float:
    return float(lengths @ np.arange(len(lengths)))


def _pairs(settings: Settings, lengths: np.ndarray) -> float:
    """The total weight of the pairs in these walks."""
    objective = Objective(settings.window_size, settings.num_negative_samples)
    weights = objective.pair_weights(settings.walk_length)
    pairs = np.maximum(np.arange(len(lengths))[:, None] - np.arange(len(weights)), 0)
    return float(lengths @ pairs @ weights)
