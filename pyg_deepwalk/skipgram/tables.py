"""What Skip-Gram trains and what it trains on, in the terms that every back end shares."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

#: So many consecutive tokens of a tile have the same negatives.
GROUP = 4
#: 2**32 divided by the golden ratio. Its multiples spread evenly over 32 bits.
SPREAD = 0x9E3779B1


class Tables(NamedTuple):
    """Both ``[num_nodes, dim]`` tables and each row's Adagrad sum, as tensors or as arrays."""

    inputs: Any
    contexts: Any
    input_state: Any
    context_state: Any


class Objective(NamedTuple):
    """The settings that define the loss.

    Attributes:
        min_weight: A pair with a lower weight than this is trained with this weight, but in only
            some of the tiles. At 1 that is word2vec's random window, and at 0 nothing is random.
    """

    window_size: int
    num_negative_samples: int
    min_weight: float = 0.0

    def pair_weights(self, length: int) -> np.ndarray:
        """The weight of a pair at each distance, from 0 to the farthest that counts in a walk.

        Unless it is raised to ``min_weight``, it is the chance that word2vec's window, whose radius
        is uniform, covers the pair.
        """
        distance = np.arange(min(self.window_size, length - 1) + 1)
        chance = (self.window_size - distance + 1) / self.window_size
        return np.where(distance > 0, np.maximum(chance, self.min_weight), 0.0)

    def negative_weights(self, shape: "Shape") -> np.ndarray:
        """What a token gives each of its negatives, by the number of its pairs on one side."""
        return np.cumsum(self.pair_weights(shape.length)) * self.num_negative_samples / shape.used

    def windows(self, quantiles: np.ndarray, length: int) -> np.ndarray:
        """Turns uniform numbers into windows under which each pair has its expected weight."""
        left_out = (quantiles * self.min_weight * self.window_size).astype(np.int64)
        return np.minimum(self.window_size - left_out, length - 1).astype(np.int32)


class Shape(NamedTuple):
    """The size of a mini-batch, and how its walks form tiles.

    The tokens of a tile are numbered in the order of its walks. Groups of them take its negatives
    in turn: token ``t`` gets the ``used`` negatives from ``t // GROUP * used % shared`` on.

    Attributes:
        batch_size: The number of walks in a mini-batch, which is a multiple of ``packed``.
        length: The most nodes in a walk.
        shared: The number of negatives of a tile, which is a multiple of ``used``.
        used: The number of negatives of a token, which is a multiple of ``GROUP``.
        packed: The number of consecutive walks in a tile.
    """

    batch_size: int
    length: int
    shared: int
    used: int = GROUP
    packed: int = 1

    @property
    def tiles(self) -> int:
        """The number of tiles in a mini-batch."""
        return self.batch_size // self.packed

    @property
    def room(self) -> int:
        """The most tokens in a tile."""
        return self.packed * self.length


class Chunk(NamedTuple):
    """Many mini-batches in a row. The last mini-batch and its last tile may be short.

    Attributes:
        walks: int32 ``[count, length]``.
        negatives: int32 ``[tiles, shared]``.
        windows: An int32 array with the largest distance of a pair in each tile.
        rates: A float32 array with the learning rate of each mini-batch.
    """

    walks: Any
    negatives: Any
    windows: np.ndarray
    rates: np.ndarray


class Shard(NamedTuple):
    """How a rank's tables, which hold some of the columns, relate to the whole ones.

    Attributes:
        dim: The number of columns of all ranks together.
        all_reduce: Sums a contiguous tensor over the ranks, in place.
    """

    dim: int
    all_reduce: Callable[[Any], object]
