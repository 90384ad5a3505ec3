"""The walks of each epoch, made when they are asked for."""

import logging
from collections.abc import Callable
from copy import copy
from typing import Any, Protocol, Self

import numpy as np
import torch

from pyg_deepwalk.backends.cpu.random import Stream, stream_key
from pyg_deepwalk.backends.gpu.support import upload
from pyg_deepwalk.core.graph import PAD, Graph
from pyg_deepwalk.walks.device import device_walker
from pyg_deepwalk.walks.metapaths import states_of
from pyg_deepwalk.walks.options import WalkOptions
from pyg_deepwalk.walks.statistics import visits_follow_degree, walk_lengths, walk_starts
from pyg_deepwalk.walks.walker import Walker

logger = logging.getLogger(__name__)
# The pass that counts visits takes at least this many walks, one from each node, and a tenth of an
# epoch.
_COUNTING_WALKS = 2**15


class Corpus(Protocol):
    """Walks of at most ``length`` nodes."""

    length: int

    def __len__(self) -> int:
        """The number of walks in an epoch."""

    def walks(self, epoch: int, start: int, stop: int, threads: int) -> Any:
        """Returns these walks of an epoch as int32 rows, with ``PAD`` after their ends."""

    def frequency(self, threads: int) -> np.ndarray:
        """How often each node occurs, up to a common factor."""

    def lengths(self) -> np.ndarray:
        """An epoch's number of walks of each length, for each node that occurs in them."""

    def to(self, device: torch.device) -> Self:
        """Returns a corpus with the same walks, as tensors on ``device`` if it can draw them."""


class Shuffler:
    """Rounds over ``range(size)``, each in a random order of its own.

    A ``device`` is sent each round's order once, so that it trains in the order of the host.
    """

    def __init__(self, size: int, seed: int, device: torch.device | None = None) -> None:
        self.size, self.seed, self.device = size, seed, device
        self._latest: tuple[tuple[int, int], Any] | None = None

    def take(self, epoch: int, start: int, stop: int) -> Any:
        """Returns places ``start`` to ``stop`` of an epoch's rounds, laid end to end."""
        parts = [
            self._order(epoch, turn)[max(0, start - turn * self.size) : stop - turn * self.size]
            for turn in range(start // self.size, (stop - 1) // self.size + 1)
        ]
        return np.concatenate(parts) if self.device is None else torch.cat(parts)

    def _order(self, epoch: int, turn: int) -> Any:
        if self._latest is None or self._latest[0] != (epoch, turn):
            generator = np.random.default_rng(stream_key(self.seed, Stream.ORDER, epoch, turn))
            order = generator.permutation(self.size)
            self._latest = (epoch, turn), _on(self.device, order)
        return self._latest[1]


class RandomWalks:
    """``walks_per_node`` rounds of walks from ``starts``: by default, each node with a way out.

    With a metapath, the walker goes from state to state, and ``self.starts`` holds states.
    """

    def __init__(
        self,
        graph: Graph,
        walker: Walker,
        settings: WalkOptions,
        seed: int,
        starts: np.ndarray | None = None,
    ) -> None:
        assert settings.walks_per_node is not None
        self.graph, self.walker, self.settings, self.seed = graph, walker, settings, seed
        self.rounds, self.length = settings.walks_per_node, settings.walk_length
        self._states = states_of(graph, settings)
        self._nodes: Any = self._states and self._states.nodes
        self._all_starts = walk_starts(graph, settings)
        self.starts: Any = self._all_starts if starts is None else self.starts_at(starts)
        self._shuffler = Shuffler(len(self.starts), seed)

    def __len__(self) -> int:
        return len(self.starts) * self.rounds

    def walks(self, epoch: int, start: int, stop: int, threads: int) -> Any:
        starts = self.starts[self._shuffler.take(epoch, start, stop)]
        key = stream_key(self.seed, Stream.WALKS, epoch, start)
        return self.draw(starts, key, threads)

    def start_nodes(self) -> np.ndarray:
        """The nodes from which an ordinary epoch's walks leave."""
        starts = self._all_starts
        return starts if self._states is None else np.unique(self._states.nodes[starts])

    def starts_at(self, nodes: np.ndarray) -> np.ndarray:
        """Returns what :meth:`draw` takes for one round of walks from these nodes."""
        return nodes if self._states is None else self._states.at(nodes)

    def draw(self, starts: Any, key: int, threads: int) -> Any:
        """Returns the nodes of one walk from each start."""
        walks = self.walker(starts, self.length, key, threads)
        return walks if self._nodes is None else self._nodes[walks]

    def lengths(self) -> np.ndarray:
        return self.rounds * walk_lengths(self.graph, self.settings)

    def frequency(self, threads: int) -> np.ndarray:
        if visits_follow_degree(self.graph, self.settings):
            return self.graph.strength
        starts = self._all_starts
        rounds = max(-(-_COUNTING_WALKS // len(starts)), self.rounds // 10)
        starts = _on(self._shuffler.device, np.tile(starts, rounds))

        def walks(start: int, stop: int) -> Any:
            key = stream_key(self.seed, Stream.VISITS, start)
            return self.draw(starts[start:stop], key, threads)

        return count_visits(walks, len(starts), self.graph.num_nodes)

    def to(self, device: torch.device) -> Self:
        if (walker := device_walker(self.walker, device)) is None:
            logger.info("These walks are drawn on the CPU, and copied to %s.", device)
            return self
        moved = copy(self)
        moved.walker, moved.starts = walker, torch.as_tensor(self.starts, device=device)
        if self._nodes is not None:
            moved._nodes = torch.as_tensor(self._nodes, device=device)
        moved._shuffler = Shuffler(len(self.starts), self.seed, device)
        return moved


def count_visits(walks: Callable[[int, int], Any], size: int, num_nodes: int) -> np.ndarray:
    """Counts the nodes of ``size`` walks, of which ``walks(start, stop)`` makes a few at a time."""
    counts = torch.zeros(num_nodes + 1, dtype=torch.int64, device="cpu")  # The first is of PAD.
    for start in range(0, size, _COUNTING_WALKS):
        nodes = torch.as_tensor(walks(start, min(start + _COUNTING_WALKS, size))).flatten()
        counts = counts.to(nodes.device)
        counts.index_add_(0, nodes - PAD, counts.new_ones(1).expand(len(nodes)))
    return counts[1:].cpu().double().numpy()


def _on(device: torch.device | None, array: np.ndarray) -> Any:
    return array if device is None else upload(array, device)
