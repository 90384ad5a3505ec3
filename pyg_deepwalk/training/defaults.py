"""The settings that follow from the graph. None depends on the machine, but for the walker."""

from dataclasses import replace

import numpy as np

from pyg_deepwalk.graph import Graph
from pyg_deepwalk.settings import Settings
from pyg_deepwalk.skipgram.tables import Objective
from pyg_deepwalk.walks import choose_walker

#: Where each row's Adagrad sum starts. From 0, a row's first step would ignore its gradient's size.
#: Contexts start higher: a shared negative takes a whole walk's push at once, which is noisy.
INPUT_STATE, CONTEXT_STATE = 5.0, 100.0
#: The negatives that all the positions of one walk share.
SHARED_NEGATIVES = 16
_MAX_SLOTS = 2**14
_SPARSE_LR = 0.12


def resolve(settings: Settings, graph: Graph) -> Settings:
    """Returns the settings with nothing left open but the seed."""
    return replace(
        settings,
        walker=choose_walker(graph, settings),
        lr=settings.lr or default_lr(graph, settings),
        batch_size=settings.batch_size or default_batch_size(graph, settings),
    )


def default_lr(graph: Graph, settings: Settings, epochs: int = 1) -> float:
    """Grows with the mean degree, and falls with the length of the run.

    In a dense graph each pair says less. In a sparse one, a high rate fits single edges at the cost
    of communities. A short run needs a high rate to get anywhere.
    """
    mean_degree = graph.num_edges / np.count_nonzero(graph.degree)
    by_graph = np.clip(mean_degree / 120, _SPARSE_LR, 0.25) * _effort(settings, epochs) ** -0.1
    hurry = _pairs(Settings()) / (_pairs(settings) * epochs)
    by_length = min(_SPARSE_LR * hurry**0.45, 0.6)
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


def initial_norms(settings: Settings) -> tuple[float, float]:
    """The expected length of an input row and of a context row before training.

    With contexts at zero, as in word2vec, a short run on a dense graph is largely spent near that
    saddle. A long run has the time, and does better from a smaller start, which leaves less noise.
    """
    return 0.01, 0.1 / _effort(settings)


def default_batch_size(graph: Graph, settings: Settings) -> int:
    """A power of two. A mini-batch visits at most a quarter of the graph, so that few updates of
    one row are summed, and its gradients stay small enough for a processor's cache.
    """
    by_graph = np.count_nonzero(graph.degree) / (4 * settings.walk_length)
    by_cache = _MAX_SLOTS / (2 * settings.walk_length + SHARED_NEGATIVES)
    return 2 ** int(np.log2(max(2, min(by_graph, by_cache))))


def _effort(settings: Settings, epochs: int = 1) -> float:
    """How many times more tokens a run has than the default one, if it has more."""
    usual = Settings.walks_per_node * Settings.walk_length
    return max(1.0, epochs * settings.walks_per_node * settings.walk_length / usual)


def _pairs(settings: Settings) -> float:
    """The weight of the pairs in one node's walks of an epoch."""
    objective = Objective(settings.window_size, settings.num_negative_samples)
    weights = objective.pair_weights(settings.walk_length)
    return settings.walks_per_node * float(
        weights @ (settings.walk_length - np.arange(len(weights)))
    )
