"""A graph's edges as the tensors that both GPU walkers read."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pyg_deepwalk.backends.cpu.alias import ENTRY
from pyg_deepwalk.backends.gpu import draws
from pyg_deepwalk.core.graph import PAD
from pyg_deepwalk.walks.native import NativeWalker


class DeviceEdges(NamedTuple):
    """Each node's ``degree`` edges from ``first`` on. ``entries`` is ``None`` without weights.

    One more node stands last, where ``PAD`` indexes, and one more edge, which leads to ``PAD``.
    That edge is the first of every node that has none, so that a dead end needs no mask.
    """

    first: Tensor
    degree: Tensor
    col: Tensor
    entries: Tensor | None


def device_edges(walker: NativeWalker, device: torch.device) -> DeviceEdges:
    rowptr, col, table = walker.edges.rowptr, walker.edges.col, walker.edges.table
    degree = np.diff(rowptr, append=len(col))
    arrays = np.where(degree > 0, rowptr, len(col)), degree, np.append(col, np.int32(PAD))
    first, degrees, targets = (torch.from_numpy(array).to(device) for array in arrays)
    if not len(table):
        return DeviceEdges(first, degrees, targets, None)
    table = np.append(table, np.array((1, PAD, PAD), ENTRY))
    return DeviceEdges(first, degrees, targets, draws.alias_entries(table, device))
