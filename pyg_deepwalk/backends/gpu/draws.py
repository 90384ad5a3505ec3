"""``cpu.random`` and ``cpu.alias`` in plain torch, with the same results bit for bit."""

import math

import numpy as np
import torch
from torch import Tensor


def random_bits(key: int, shape: tuple[int, ...], device: torch.device) -> Tensor:
    """The first outputs of SplitMix64 from ``key``, as int64, whose products wrap as uint64's."""
    x = torch.arange(1, math.prod(shape) + 1, device=device).view(shape)
    x = x * _signed(0x9E3779B97F4A7C15) + key
    x = (x ^ _shift(x, 30)) * _signed(0xBF58476D1CE4E5B9)
    x = (x ^ _shift(x, 27)) * _signed(0x94D049BB133111EB)
    return x ^ _shift(x, 31)


def quantile(bits: Tensor) -> Tensor:
    """A float64 in [0, 1) from the high 40 bits. Times a count, its whole part is ``below``."""
    return _shift(bits, 24).double() * 2.0**-40


def fraction(bits: Tensor) -> Tensor:
    """A float32 in [0, 1) from the low 24 bits."""
    return (bits & 0xFFFFFF).float() * 2.0**-24


def alias_entries(table: np.ndarray, device: torch.device) -> Tensor:
    """An alias table as int32 rows of (the bits of ``keep``, ``own``, ``other``)."""
    return torch.from_numpy(table.view(np.int32).reshape(-1, 3)).to(device)


def own_or_other(entries: Tensor, fractions: Tensor) -> Tensor:
    keep, own, other = entries.unbind(-1)
    return torch.where(fractions < keep.view(torch.float32), own, other)


def _shift(x: Tensor, by: int) -> Tensor:
    """Shifts to the right with zeros, where int64 would bring in its sign."""
    return (x >> by) & (2 ** (64 - by) - 1)


def _signed(value: int) -> int:
    return value - 2**64
