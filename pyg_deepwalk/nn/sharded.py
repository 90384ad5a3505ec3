"""One DeepWalk model whose columns are split among the ranks of ``torch.distributed``.

Averaging separately trained replicas ruins the vectors, and exchanging gradients costs a kilobyte
per token. So every rank draws the same walks, holds some columns of both tables, and shares only
scores and norms (Ordentlich et al., CIKM 2016). The result is that of one device, to rounding.
"""

import os
from hashlib import blake2b
from typing import Any, Self

import torch
import torch.distributed as dist
from torch import Tensor

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import Graph
from pyg_deepwalk.nn.model import DeepWalk
from pyg_deepwalk.nn.settings import Settings
from pyg_deepwalk.skipgram.tables import Shard

TABLES = ("embedding.weight", "context.weight")
# Tables are gathered this many values at a time, so that no device ever holds a whole one.
_GATHER_VALUES = 2**22


class ShardedDeepWalk(DeepWalk):
    """This rank's part of a model. Every rank must make the same calls, in the same order.

    ``forward`` and ``state_dict`` give this rank's columns, and :meth:`gather` the whole model.
    """

    def _own_columns(self) -> range:
        if self.embedding_dim < dist.get_world_size():
            raise InputError(
                f"embedding_dim={self.embedding_dim} cannot be split among "
                f"{dist.get_world_size()} ranks. Use fewer devices."
            )
        return columns_of(dist.get_rank(), self.embedding_dim)

    @property
    def shard(self) -> Shard:
        return Shard(self.embedding_dim, dist.all_reduce)

    def _scores(self, u_rows: Tensor, v_rows: Tensor) -> Tensor:
        partial = super()._scores(u_rows, v_rows)
        whole = partial.detach().clone()
        dist.all_reduce(whole)
        return whole + (partial - partial.detach())  # Each rank differentiates by its own columns.

    @classmethod
    def agreed(cls, graph: Graph, settings: Settings) -> Self:
        """Returns this rank's part of a new model, after checking that all ranks ask for it."""
        seeded = os.environ.get("PL_GLOBAL_SEED") if settings.seed is None else None
        check_agreement(graph, **vars(settings), seed_everything=seeded)
        model = cls.from_settings(graph, settings)
        seed = [model.seed]  # If none was given, each rank has drawn its own.
        dist.broadcast_object_list(seed)
        if seed[0] != model.seed:
            model.reset_parameters(seed[0])
        return model

    @classmethod
    def of(cls, whole: DeepWalk) -> Self:
        """Returns this rank's part of a whole model, which every rank holds."""
        part = cls.blank(whole.graph, whole.requested, whole.settings)
        part.load_state_dict(part.own_part(whole.state_dict()))
        return part

    def own_part(self, state: dict[str, Tensor]) -> dict[str, Tensor]:
        """Cuts the tables of a whole model's ``state_dict`` down to this rank's columns."""
        own = slice(self.columns.start, self.columns.stop)
        return {name: t[:, own] if name.endswith(TABLES) else t for name, t in state.items()}

    def gather(self, *, contexts: bool = True) -> DeepWalk | None:
        """Returns a copy of the whole model on rank 0, on the CPU, and ``None`` on the others.

        Without ``contexts``, that table stays zero, and the copy serves for its vectors alone.
        """
        whole = None
        if dist.get_rank() == 0:
            whole = DeepWalk.blank(self.graph, self.requested, self.settings)
            whole.set_extra_state(self.get_extra_state())
            for target, state in zip(whole.tables[2:], self.tables[2:], strict=True):
                target.copy_(state)
        for number, table in enumerate(self.tables[: 2 if contexts else 1]):
            _gather_columns(
                table, self.embedding_dim, None if whole is None else whole.tables[number]
            )
        return whole


def columns_of(rank: int, dim: int) -> range:
    ranks = dist.get_world_size()
    return range(dim * rank // ranks, dim * (rank + 1) // ranks)


def check_agreement(graph: Graph, **facts: Any) -> None:
    """Raises on every rank unless all were given the same graph and the same ``facts``."""
    digest = blake2b(graph.fingerprint.encode())
    for array in (graph.rowptr, graph.col, graph.weight):
        digest.update(b"" if array is None else array.data)
    described = f"{graph.num_nodes:,} nodes, {graph.num_edges:,} edges, #{digest.hexdigest()[:8]}"
    everyone: list[Any] = [None] * dist.get_world_size()
    dist.all_gather_object(everyone, {"graph": described, **facts})
    for rank, theirs in enumerate(everyone):
        for name, value in theirs.items():
            if value != everyone[0][name]:
                raise InputError(
                    f"The ranks differ in their {name}: rank 0 has {everyone[0][name]}, and rank "
                    f"{rank} has {value}. Give all of them the same data and options."
                )


def _gather_columns(table: Tensor, dim: int, whole: Tensor | None) -> None:
    shares = [columns_of(rank, dim) for rank in range(dist.get_world_size())]
    width, step = max(map(len, shares)), max(1, _GATHER_VALUES // dim)
    for start in range(0, len(table), step):
        block = torch.nn.functional.pad(table[start : start + step], (0, width - table.size(1)))
        parts = None if whole is None else [torch.empty_like(block) for _ in shares]
        dist.gather(block, parts)
        if whole is not None and parts is not None:
            own = [part[:, : len(share)] for part, share in zip(parts, shares, strict=True)]
            whole[start : start + step] = torch.cat(own, dim=1)
