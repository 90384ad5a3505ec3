"""The epochs of one ``fit``, cut into numbered chunks of walks.

A chunk is a function of the seed and its number alone, so a run can stop and go on at any of them.
"""

import numpy as np

from pyg_deepwalk.backends.cpu.random import Stream, stream_key
from pyg_deepwalk.backends.cpu.threads import num_threads
from pyg_deepwalk.backends.gpu.support import is_host
from pyg_deepwalk.nn.defaults import SHARED_NEGATIVES, narrowness
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.skipgram.negatives import make_negatives
from pyg_deepwalk.skipgram.steps import make_step
from pyg_deepwalk.skipgram.tables import Chunk, Objective, Shape, Shard, Tables
from pyg_deepwalk.walks.corpus import Corpus

# A chunk is long enough to hide the cost of a Lightning step and of waking dozens of threads, and
# short enough for Ctrl-C. Its size decides the walks, so it never depends on the machine.
MIN_TOKENS, _USUAL_TOKENS, _MAX_TOKENS = 2**18, 2**21, 2**24
MIN_BATCHES = 32


class Run:
    """Trains ``tables`` in place on ``epochs`` epochs of ``corpus``.

    Args:
        tables: Tensors. Their device and type choose the back end.
        corpus: The walks, which are drawn on that device.
        settings: With nothing left open.
        epochs: The learning rate falls to zero over so many.
        first_epoch: How many epochs came before, so that these draw other walks.
        shard: Set where ``tables`` hold only this rank's columns.
        types: Each node's type, if negatives are drawn by type.
    """

    def __init__(
        self,
        tables: Tables,
        corpus: Corpus,
        settings: Settings,
        epochs: int,
        first_epoch: int = 0,
        shard: Shard | None = None,
        types: np.ndarray | None = None,
    ) -> None:
        assert settings.lr is not None
        assert settings.seed is not None
        device = tables.inputs.device
        self.corpus = corpus if is_host(device) else corpus.to(device)
        self.lr, self.seed = settings.lr * narrowness(settings) ** 0.5, settings.seed
        self.epochs, self.first_epoch = epochs, first_epoch
        self.shape = shape_of(settings, corpus)
        self.chunk_size = chunk_size(self.shape, len(tables.inputs))
        self.chunks_per_epoch = -(-len(corpus) // self.chunk_size)
        sampler = make_negatives(self.corpus.frequency(num_threads()), types)
        self.negatives = sampler if is_host(device) else sampler.to(device)
        self.train = make_step(tables, objective_of(settings), self.shape, shard)

    def __len__(self) -> int:
        return self.epochs * self.chunks_per_epoch

    def chunk(self, number: int) -> Chunk:
        """Draws the walks and negatives of one chunk, to be passed to ``train``."""
        epoch, within = divmod(number, self.chunks_per_epoch)
        start, size = within * self.chunk_size, len(self.corpus)
        stop = min(start + self.chunk_size, size)
        walks = self.corpus.walks(self.first_epoch + epoch, start, stop, num_threads())
        key = stream_key(self.seed, Stream.NEGATIVES, self.first_epoch + epoch, start)
        negatives = self.negatives.for_walks(walks, self.shape.shared, key)
        return Chunk(walks, negatives, self.rates(number))

    def rates(self, number: int) -> np.ndarray:
        """Returns the learning rate of each mini-batch of a chunk."""
        epoch, within = divmod(number, self.chunks_per_epoch)
        start, size = within * self.chunk_size, len(self.corpus)
        done = np.arange(start, min(start + self.chunk_size, size), self.shape.batch_size)
        return (self.lr * (1 - (epoch * size + done) / (self.epochs * size))).astype(np.float32)


def objective_of(settings: Settings) -> Objective:
    return Objective(settings.window_size, settings.num_negative_samples)


def shape_of(settings: Settings, corpus: Corpus) -> Shape:
    assert settings.batch_size is not None
    return Shape(min(settings.batch_size, len(corpus)), corpus.length, SHARED_NEGATIVES)


def chunk_size(shape: Shape, num_nodes: int) -> int:
    """The walks in a chunk: whole mini-batches, and within bounds one for every other node."""
    wanted = max(MIN_TOKENS, min(num_nodes * shape.length // 2, _USUAL_TOKENS))
    tokens = shape.batch_size * shape.length
    batches = min(max(wanted // tokens, MIN_BATCHES), _MAX_TOKENS // tokens)
    return max(1, batches) * shape.batch_size
