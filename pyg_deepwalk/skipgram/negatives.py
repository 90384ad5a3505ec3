"""Drawing the negatives that a walk shares."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from pyg_deepwalk.backends.cpu import alias
from pyg_deepwalk.backends.cpu.jit import kernel
from pyg_deepwalk.backends.cpu.random import below, random_bits
from pyg_deepwalk.backends.cpu.threads import in_shares, num_threads
from pyg_deepwalk.backends.gpu import draws

_WORTH_THREADS = 2**16


class NegativeSampler:
    """Draws nodes by their frequency to the power 0.75, as word2vec does."""

    def __init__(self, frequency: np.ndarray) -> None:
        nodes = np.flatnonzero(frequency)
        weight = (frequency[nodes] / frequency.max()) ** 0.75
        self.table = alias.alias_tables(np.array([0, len(nodes)]), nodes, weight)

    def __call__(self, walks: int, shared: int, key: int) -> np.ndarray:
        """Returns int32 nodes ``[walks, shared]``."""
        negatives = np.empty((walks, shared), np.int32)
        threads = num_threads() if negatives.size > _WORTH_THREADS else 1
        in_shares(partial(_draw, self.table, key, negatives.reshape(-1)), negatives.size, threads)
        return negatives


class DeviceNegatives:
    """Draws the very negatives of ``sampler``, on a device."""

    def __init__(self, sampler: NegativeSampler, device: torch.device) -> None:
        self.entries = draws.alias_entries(sampler.table, device)

    def __call__(self, walks: int, shared: int, key: int) -> Tensor:
        bits = draws.random_bits(key, (walks, shared), self.entries.device)
        entries = self.entries[(draws.quantile(bits) * len(self.entries)).long()]
        return draws.own_or_other(entries, draws.fraction(bits))


@kernel
def _draw(table: np.ndarray, key: int, out: np.ndarray, start: int, stop: int) -> None:
    for i in range(start, stop):
        bits = random_bits(key, i)
        out[i] = alias.value_at(table, below(bits, len(table)), bits)
