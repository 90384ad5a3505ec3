"""A user's own sequences as a corpus."""

from collections.abc import Hashable, Iterable
from copy import copy
from typing import Any, Self

import numpy as np
import torch

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import PAD, Graph
from pyg_deepwalk.core.matching import number_sequences
from pyg_deepwalk.walks.corpus import Shuffler, count_visits


class Sequences:
    """Numbered sequences, in a new order in each epoch.

    One that is longer than ``length`` is cut into pieces that share their end nodes, so that each
    step counts once. A sequence of one node holds no pair and is left out.
    """

    def __init__(self, nodes: np.ndarray, num_nodes: int, length: int, seed: int) -> None:
        self.nodes: Any = nodes
        self.num_nodes, self.length = num_nodes, length
        ends = np.flatnonzero(nodes == PAD)
        begins = np.concatenate([[0], ends + 1])[:-1]
        pieces = -(-np.maximum(ends - begins - 1, 0) // (length - 1))
        if not pieces.any():
            raise InputError("No sequence has two nodes, so there is nothing to train on.")
        turn = np.arange(pieces.sum()) - np.repeat(np.cumsum(pieces) - pieces, pieces)
        self.begins: Any = np.repeat(begins, pieces) + turn * (length - 1)
        self.ends: Any = np.repeat(ends, pieces)
        self.steps: Any = np.arange(length)
        self._shuffler = Shuffler(len(self), seed)
        paired = np.repeat(pieces > 0, ends + 1 - begins) & (nodes != PAD)
        sizes = np.bincount(np.minimum(self.ends - self.begins, length), minlength=length + 1)
        self._lengths = sizes / np.count_nonzero(np.bincount(nodes[paired]))

    @classmethod
    def on(
        cls, graph: Graph, sequences: Iterable[Iterable[Hashable]], length: int, seed: int
    ) -> Self:
        """Takes sequences of the ids of ``graph``."""
        nodes, ids = number_sequences(sequences, graph.ids)
        if len(ids) > graph.num_nodes:
            raise InputError(
                f"sequences holds {ids[graph.num_nodes]!r}, which is not in the graph."
            )
        return cls(nodes, graph.num_nodes, length, seed)

    def __len__(self) -> int:
        return len(self.begins)

    def walks(self, epoch: int, start: int, stop: int, threads: int) -> Any:
        pieces = self._shuffler.take(epoch, start, stop)
        places = self.begins[pieces, None] + self.steps
        return self.nodes[places.clip(max=self.ends[pieces, None])]

    def lengths(self) -> np.ndarray:
        return self._lengths

    def frequency(self, threads: int) -> np.ndarray:
        return count_visits(lambda a, b: self.walks(0, a, b, threads), len(self), self.num_nodes)

    def to(self, device: torch.device) -> Self:
        moved = copy(self)
        moved.nodes, moved.begins, moved.ends, moved.steps = (
            torch.as_tensor(array, device=device)
            for array in (self.nodes, self.begins, self.ends, self.steps)
        )
        moved._shuffler = Shuffler(len(self), self._shuffler.seed, device)
        return moved
