"""The scores U Vᵀ of a batch of walks, for autograd on a CPU.

A plain lookup copies a row for each place where it stands, and its gradient does so again. That is
tens of megabytes a batch, whose memory traffic costs more than the products. Here each distinct row
is looked up once, and the copies exist for a few walks at a time. Finding the distinct rows would
make a GPU wait for the host, so a GPU takes the plain lookup.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

# The copies of one block stay in a processor's cache.
BLOCK_VALUES = 2**19


def block_scores(inputs: nn.Module, contexts: nn.Module, u_rows: Tensor, v_rows: Tensor) -> Tensor:
    """Returns ``inputs(u_rows) @ contexts(v_rows).mT``. A sparse gradient lists each row once."""
    (u_nodes, u_index), (v_nodes, v_index) = (
        rows.unique(return_inverse=True) for rows in (u_rows, v_rows)
    )
    return _Products.apply(inputs(u_nodes), contexts(v_nodes), u_index, v_index)


class _Products(torch.autograd.Function):
    """``u[u_index] @ v[v_index].mT``."""

    @staticmethod
    def forward(u: Tensor, v: Tensor, u_index: Tensor, v_index: Tensor) -> Tensor:
        blocks = _blocks(u.size(1), u_index, v_index)
        return torch.cat([embedding(i, u) @ embedding(j, v).mT for i, j in blocks])

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        ctx.save_for_backward(*inputs)

    @staticmethod
    def backward(ctx: Any, errors: Tensor) -> tuple[Tensor, Tensor, None, None]:
        u, v, u_index, v_index = ctx.saved_tensors
        u_sums, v_sums = torch.zeros_like(u), torch.zeros_like(v)
        for i, j, block in _blocks(u.size(1), u_index, v_index, errors):
            u_sums.index_add_(0, i.flatten(), (block @ embedding(j, v)).flatten(0, 1))
            v_sums.index_add_(0, j.flatten(), (block.mT @ embedding(i, u)).flatten(0, 1))
        return u_sums, v_sums, None, None


def _blocks(dim: int, u_index: Tensor, v_index: Tensor, *more: Tensor) -> Iterator[Any]:
    walks = max(1, BLOCK_VALUES // (dim * (u_index.size(1) + v_index.size(1))))
    return zip(*(each.split(walks) for each in (u_index, v_index, *more)), strict=True)
