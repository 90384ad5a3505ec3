"""Drawing the negatives that the walks of a tile share."""

from copy import copy
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from pyg_deepwalk.backends.cpu import alias
from pyg_deepwalk.backends.cpu.jit import kernel
from pyg_deepwalk.backends.cpu.random import below, random_bits
from pyg_deepwalk.backends.cpu.threads import in_shares, num_threads
from pyg_deepwalk.backends.gpu import draws
from pyg_deepwalk.backends.gpu.support import upload
from pyg_deepwalk.core.graph import PAD

_WORTH_THREADS = 2**16
_POWER = 0.75


class NegativeSampler:
    """Draws nodes by their frequency to the power 0.75, as word2vec does."""

    def __init__(self, frequency: np.ndarray) -> None:
        nodes = np.flatnonzero(frequency).astype(np.int32)  # This step is the peak of memory.
        weight = ((frequency[nodes] / frequency.max()) ** _POWER).astype(np.float32)
        self.table = alias.alias_tables(np.array([0, len(nodes)]), nodes, weight)

    def __call__(self, tiles: int, shared: int, key: int) -> np.ndarray:
        """Returns int32 nodes ``[tiles, shared]``."""
        negatives = np.empty((tiles, shared), np.int32)
        threads = num_threads() if negatives.size > _WORTH_THREADS else 1
        in_shares(partial(_draw, self.table, key, negatives.reshape(-1)), negatives.size, threads)
        return negatives

    def for_walks(self, walks: Any, shared: int, key: int, packed: int = 1) -> np.ndarray:
        return self(-(-len(walks) // packed), shared, key)

    def to(self, device: torch.device) -> "DeviceNegatives":
        return DeviceNegatives(self, device)


class DeviceNegatives:
    """Draws the very negatives of ``sampler``, on a device."""

    def __init__(self, sampler: NegativeSampler, device: torch.device) -> None:
        self.entries = draws.alias_entries(sampler.table, device)

    def __call__(self, tiles: int, shared: int, key: int) -> Tensor:
        bits = draws.random_bits(key, (tiles, shared), self.entries.device)
        entries = self.entries[(draws.quantile(bits) * len(self.entries)).long()]
        return draws.own_or_other(entries, draws.fraction(bits))

    def for_walks(self, walks: Any, shared: int, key: int, packed: int = 1) -> Tensor:
        return self(-(-len(walks) // packed), shared, key)


class TypedNegatives:
    """Gives each negative the type of a random token of its tile, and draws it within that type.

    The host and a device draw the same negatives.
    """

    def __init__(self, frequency: np.ndarray, types: np.ndarray) -> None:
        uncounted = np.bincount(types, frequency)[types] == 0  # A rare type may yet be visited.
        frequency = np.where(uncounted, frequency.max(), frequency)
        nodes = np.flatnonzero(frequency)
        nodes = nodes[np.argsort(types[nodes], kind="stable")]
        first = np.searchsorted(types[nodes], np.arange(types.max() + 2))
        table = alias.alias_tables(first, nodes, (frequency[nodes] / frequency.max()) ** _POWER)
        # Arrays, because tensors would reach a loader's workers through scarce shared memory.
        self.parts: list[Any] = [types.astype(np.int64), first, table.view(np.int32).reshape(-1, 3)]

    def for_walks(self, walks: Any, shared: int, key: int, packed: int = 1) -> Any:
        """Returns int32 nodes ``[tiles, shared]``, as an array on the host."""
        on_host = isinstance(self.parts[0], np.ndarray)
        types, first, entries = map(torch.from_numpy, self.parts) if on_host else self.parts
        walks = pad(upload(walks, entries.device), (0, 0, 0, -len(walks) % packed), value=PAD)
        tiles = walks.view(len(walks) // packed, -1)
        place_bits, bits = draws.random_bits(key, (2, len(tiles), shared), entries.device)
        tokens = (tiles != PAD).cumsum(dim=1)
        chosen = (draws.quantile(place_bits) * tokens[:, -1:]).long()
        kinds = types[tiles.gather(1, torch.searchsorted(tokens, chosen, side="right")).long()]
        at = first[kinds] + (draws.quantile(bits) * first.diff()[kinds]).long()
        negatives = draws.own_or_other(entries[at], draws.fraction(bits))
        return negatives.numpy() if on_host else negatives

    def to(self, device: torch.device) -> "TypedNegatives":
        moved = copy(self)
        moved.parts = [torch.as_tensor(part, device=device) for part in self.parts]
        return moved


def make_negatives(
    frequency: np.ndarray, types: np.ndarray | None
) -> NegativeSampler | TypedNegatives:
    """Returns the sampler that draws by type, if each node's type is given."""
    return NegativeSampler(frequency) if types is None else TypedNegatives(frequency, types)


@kernel
def _draw(table: np.ndarray, key: int, out: np.ndarray, start: int, stop: int) -> None:
    for i in range(start, stop):
        bits = random_bits(key, i)
        out[i] = alias.value_at(table, below(bits, len(table)), bits)
