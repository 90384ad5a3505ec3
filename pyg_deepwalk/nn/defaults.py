"""The settings that follow from the corpus.

``lengths`` describes a corpus throughout: ``lengths[k]`` is the number of walks of ``k`` nodes, for
each node that is trained.
"""

from dataclasses import replace

import numpy as np

from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.nn.batch_size import (
    MAX_USED,
    TILE_TOKENS,
    TOKENS_PER_NEGATIVE,
    default_batch_size,
)
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.skipgram.tables import GROUP, Objective, Shape
from pyg_deepwalk.walks.metapaths import walked_graph
from pyg_deepwalk.walks.options import MAX_WALK_LENGTH
from pyg_deepwalk.walks.statistics import full_lengths, mean_length, walk_lengths
from pyg_deepwalk.walks.walker import choose_walker

#: Where each row's Adagrad sum starts. From a lower start, the first steps are large and noisy.
#: Contexts start higher, because a shared negative takes the push of several tokens at once.
INPUT_STATE, CONTEXT_STATE = 15.0, 50.0
#: The length of a part that all contexts get before the first step. Along it, training lowers all
#: scores as a bias would. Until then the negatives have large gradients, whose noise stays.
CONTEXT_OFFSET = 2.5
_SPARSE_LR, _DENSE_LR, _MAX_LR = 0.12, 0.28, 0.7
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
    batch_size = given.batch_size or default_batch_size(graph, given, lengths)
    return replace(settings, lr=lr, batch_size=batch_size)


def default_passes(lengths: np.ndarray) -> int:
    """How many passes over these walks give each node the tokens of ten walks of full length."""
    return max(1, round(WALKS_PER_NODE * (len(lengths) - 1) / _tokens(lengths)))


def default_lr(graph: Graph, settings: Settings, lengths: np.ndarray) -> float:
    """Grows with the mean degree, and falls with the length of the run, whose walks are given.

    In a dense graph each pair says less. In a sparse one, a high rate fits single edges at the cost
    of communities. A run with few pairs needs a high rate to get anywhere, but a narrow window
    alone does not.
    """
    by_graph = np.clip(_mean_degree(graph) / 150, _SPARSE_LR, _DENSE_LR)
    by_graph *= _long_run_factor(lengths) ** -0.1
    widened = replace(settings, window_size=max(settings.window_size, Settings.window_size))
    short_run_factor = _pairs(Settings(), _USUAL_LENGTHS) / _pairs(widened, lengths)
    by_length = min(_SPARSE_LR * short_run_factor**0.45, _MAX_LR)
    return round(float(max(by_graph, by_length)), 3)


def tile_shape(graph: Graph, settings: Settings, lengths: np.ndarray, batch_size: int) -> Shape:
    """Packs walks into tiles of about 40 tokens, and chooses how many negatives they get.

    Fewer than 8 negatives for a token are too noisy for linear classifiers. More are needed if
    the token has many pairs, and in a dense graph, where each pair says less.
    """
    length, mean = len(lengths) - 1, mean_length(lengths)
    most = max(1, min(int(TILE_TOKENS / mean), MAX_WALK_LENGTH // length))
    packed = max(count for count in range(1, most + 1) if batch_size % count == 0)
    usual = _negatives_per_token(Settings(), _USUAL_LENGTHS)
    by_pairs = (_negatives_per_token(settings, lengths) / usual) ** 1.2
    by_graph = float(np.interp(_mean_degree(graph), [18, 28], [2, 3]))
    used = min(GROUP * max(2, round(by_pairs * by_graph)), MAX_USED)
    turns = max(1, round(packed * mean / (TOKENS_PER_NEGATIVE * used)))
    return Shape(batch_size, length, turns * used, used, packed)


def scaled_lr(settings: Settings) -> float:
    """The learning rate for this dimension. Narrow vectors need longer steps than wide ones."""
    assert settings.lr is not None
    return settings.lr * _narrowness(settings) ** 0.75


def initial_states(settings: Settings) -> tuple[float, float]:
    """Adagrad's sum for an input row and for a context row before training."""
    return INPUT_STATE * _narrowness(settings), CONTEXT_STATE * _narrowness(settings)


def initial_norms(lengths: np.ndarray) -> tuple[float, float]:
    """The expected length of the random part of an input row and of a context row.

    With contexts at zero, as in word2vec, a short run on a dense graph is largely spent near that
    saddle. A long run has the time, and does better from a smaller start, which leaves less noise.
    """
    return 0.01, 0.1 / _long_run_factor(lengths)


def _mean_degree(graph: Graph) -> float:
    return graph.num_edges / np.count_nonzero(graph.degree)


def _narrowness(settings: Settings) -> float:
    """How many times larger mean(g²) is than in the default dimension, for one length of g."""
    return Settings.embedding_dim / settings.embedding_dim


def _negatives_per_token(settings: Settings, lengths: np.ndarray) -> float:
    """Proportional to the number of negatives that word2vec would draw."""
    return settings.num_negative_samples * _pairs(settings, lengths) / _tokens(lengths)


def _long_run_factor(lengths: np.ndarray) -> float:
    """How many times more tokens a run has than the default one, if it has more."""
    return max(1.0, _tokens(lengths) / _tokens(_USUAL_LENGTHS))


def _tokens(lengths: np.ndarray) -> float:
    return float(lengths @ np.arange(len(lengths)))


def _pairs(settings: Settings, lengths: np.ndarray) -> float:
    """The total weight of the pairs in these walks."""
    objective = Objective(settings.window_size, settings.num_negative_samples)
    weights = objective.pair_weights(len(lengths) - 1)
    pairs = np.maximum(np.arange(len(lengths))[:, None] - np.arange(len(weights)), 0)
    return float(lengths @ pairs @ weights)
