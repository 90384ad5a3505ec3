"""The epochs of one ``fit``, cut into numbered chunks of walks.

A chunk is a function of the seed and its number alone, so a run can stop and go on at any of them.
"""

from collections.abc import Callable

import numpy as np
from torch import Tensor

from pyg_deepwalk.backends.cpu.random import Stream, stream_key
from pyg_deepwalk.backends.cpu.threads import num_threads
from pyg_deepwalk.backends.gpu.support import is_host, upload
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.nn.defaults import scaled_lr, tile_shape
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.skipgram.negatives import make_negatives
from pyg_deepwalk.skipgram.reference import by_walk
from pyg_deepwalk.skipgram.steps import make_step
from pyg_deepwalk.skipgram.tables import Chunk, Objective, Shard, Tables
from pyg_deepwalk.walks.corpus import Corpus

# A chunk is long enough to hide the cost of a Lightning step and of waking dozens of threads, and
# short enough for Ctrl-C. Its size decides the walks, so it never depends on the threads.
MIN_TOKENS, _USUAL_TOKENS, _MAX_TOKENS = 2**18, 2**21, 2**24
MIN_BATCHES = 32
# Pairs with a lower weight are sampled. At 1, as in word2vec, dense graphs lose quality.
_MIN_WEIGHT = 0.6
_GOLDEN_RATIO = (5**0.5 - 1) / 2


class Run:
    """Trains ``tables`` in place on ``epochs`` epochs of ``corpus``.

    Args:
        tables: Tensors. Their device and type choose the back end.
        graph: The graph that is walked.
        corpus: The walks, which are drawn on that device.
        settings: With nothing left open.
        epochs: The learning rate falls to zero over so many.
        on_change: Called after each chunk has changed the tables.
        first_epoch: How many epochs came before, so that these draw other walks.
        shard: Set where ``tables`` hold only this rank's columns.
        types: Each node's type, if negatives are drawn by type.
    """

    def __init__(
        self,
        tables: Tables,
        graph: Graph,
        corpus: Corpus,
        settings: Settings,
        epochs: int,
        on_change: Callable[[], None],
        first_epoch: int = 0,
        shard: Shard | None = None,
        types: np.ndarray | None = None,
    ) -> None:
        assert settings.seed is not None
        self.device = device = tables.inputs.device
        self.corpus = corpus if is_host(device) else corpus.to(device)
        self.lr, self.seed = scaled_lr(settings), settings.seed
        self.epochs, self.first_epoch, self.on_change = epochs, first_epoch, on_change
        size = batch_size_of(settings, len(corpus))
        self.shape = tile_shape(graph, settings, corpus.lengths(), size)
        self.objective = objective_of(settings)
        self.chunk_size = chunk_size(size, corpus.length, graph.num_nodes)
        self.chunks_per_epoch = -(-len(corpus) // self.chunk_size)
        sampler = make_negatives(self.corpus.frequency(num_threads()), types)
        self.negatives = sampler if is_host(device) else sampler.to(device)
        self.step = make_step(tables, self.objective, self.shape, shard)

    def __len__(self) -> int:
        return self.epochs * self.chunks_per_epoch

    def chunk(self, number: int) -> Chunk:
        """Draws the walks and negatives of one chunk, to be passed to ``train``."""
        epoch, within = divmod(number, self.chunks_per_epoch)
        start, size = within * self.chunk_size, len(self.corpus)
        stop = min(start + self.chunk_size, size)
        walks = self.corpus.walks(self.first_epoch + epoch, start, stop, num_threads())
        key = stream_key(self.seed, Stream.NEGATIVES, self.first_epoch + epoch, start)
        negatives = self.negatives.for_walks(walks, self.shape.shared, key, self.shape.packed)
        # The walks come in a random order, so evenly spread numbers are as good as a draw.
        quantiles = (key / 2**63 + np.arange(len(negatives)) * _GOLDEN_RATIO) % 1
        windows = self.objective.windows(quantiles, self.shape.length)
        return Chunk(walks, negatives, windows, self.rates(number))

    def train(self, chunk: Chunk) -> None:
        """Takes the steps of one chunk."""
        try:
            self.step(chunk)
        finally:
            self.on_change()

    def sample(self, chunk: Chunk, count: int) -> tuple[Tensor, Tensor]:
        """Returns the first walks of a chunk, each with all the negatives of its tile."""
        walks, negatives = (upload(nodes[:count], self.device) for nodes in chunk[:2])
        return walks, by_walk(walks, self.shape, negatives)[1]

    def rates(self, number: int) -> np.ndarray:
        """Returns the learning rate of each mini-batch of a chunk."""
        epoch, within = divmod(number, self.chunks_per_epoch)
        start, size = within * self.chunk_size, len(self.corpus)
        done = np.arange(start, min(start + self.chunk_size, size), self.shape.batch_size)
        left = 1 - (epoch * size + done) / (self.epochs * size)
        # Adagrad's sums already slow the steps, so a linear fall would end the learning too early.
        return (self.lr * np.sqrt(left.clip(0))).astype(np.float32)


def objective_of(settings: Settings) -> Objective:
    return Objective(settings.window_size, settings.num_negative_samples, _MIN_WEIGHT)


def batch_size_of(settings: Settings, num_walks: int) -> int:
    assert settings.batch_size is not None
    return min(settings.batch_size, num_walks)


def chunk_size(batch_size: int, length: int, num_nodes: int) -> int:
    """The walks in a chunk: whole mini-batches, and within bounds one for every other node."""
    wanted = max(MIN_TOKENS, min(num_nodes * length // 2, _USUAL_TOKENS))
    tokens = batch_size * length
    batches = min(max(wanted // tokens, MIN_BATCHES), _MAX_TOKENS // tokens)
    return max(1, batches) * batch_size
