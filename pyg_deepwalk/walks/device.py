"""Walks on a GPU. They are the very walks of the built-in walker, for the same key."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pyg_deepwalk.backends.cpu.alias import ENTRY
from pyg_deepwalk.backends.gpu import draws
from pyg_deepwalk.backends.gpu.support import use_triton
from pyg_deepwalk.core.graph import PAD
from pyg_deepwalk.walks.native import NativeWalker
from pyg_deepwalk.walks.walker import Walker


class DeviceEdges(NamedTuple):
    """Each node's ``degree`` edges from ``first`` on. ``entries`` is ``None`` without weights.

    One more node stands last, where ``PAD`` indexes, and one more edge, which leads to ``PAD``.
    That edge is the first of every node that has none, so that a dead end needs no mask.
    """

    first: Tensor
    degree: Tensor
    col: Tensor
    entries: Tensor | None


def device_walker(walker: Walker, device: torch.device) -> Walker | None:
    """Returns a walker of tensors on ``device``, or ``None`` if only the host has these walks."""
    if not isinstance(walker, NativeWalker):
        return None
    if use_triton(device, default=walker.bias != (1, 1, 1)):
        from pyg_deepwalk.walks.triton_walker import TritonWalker

        return TritonWalker(walker, device)
    # Rejection loops until it accepts, which plain torch could learn only by asking the host.
    return TorchWalker(walker, device) if walker.bias == (1, 1, 1) else None


def device_edges(walker: NativeWalker, device: torch.device) -> DeviceEdges:
    rowptr, col, table = walker.edges.rowptr, walker.edges.col, walker.edges.table
    degree = np.diff(rowptr, append=len(col))
    arrays = np.where(degree > 0, rowptr, len(col)), degree, np.append(col, np.int32(PAD))
    first, degrees, targets = (torch.from_numpy(array).to(device) for array in arrays)
    if not len(table):
        return DeviceEdges(first, degrees, targets, None)
    table = np.append(table, np.array((1, PAD, PAD), ENTRY))
    return DeviceEdges(first, degrees, targets, draws.alias_entries(table, device))


class TorchWalker:
    """Uniform and weighted walks in plain torch. All walks take each step together."""

    def __init__(self, walker: NativeWalker, device: torch.device) -> None:
        self.edges = device_edges(walker, device)

    def __call__(self, starts: Tensor, length: int, key: int, threads: int) -> Tensor:
        first, degree, col, entries = self.edges
        bits = draws.random_bits(key, (len(starts), length), starts.device)
        quantiles, fractions = draws.quantile(bits), draws.fraction(bits)
        nodes = [starts.int()]
        for step in range(1, length):
            here = nodes[-1].long()
            edge = first[here] + (quantiles[:, step] * degree[here]).long()
            if entries is None:
                nodes.append(col[edge])
            else:
                nodes.append(draws.own_or_other(entries[edge], fractions[:, step]))
        return torch.stack(nodes, dim=1)
