"""The Skip-Gram step in plain torch. This is the definition that every kernel is tested against.

It runs on any device, and never waits for the host. All arithmetic has the precision of Adagrad's
sums. A row of a bfloat16 table is rounded once in a mini-batch, when it is written back.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from pyg_deepwalk.backends.gpu.support import upload
from pyg_deepwalk.core.graph import PAD
from pyg_deepwalk.skipgram.tables import GROUP, SPREAD, Chunk, Objective, Shape, Shard, Tables


def table_rows(walks: Tensor, negatives: Tensor) -> tuple[Tensor, Tensor]:
    """The rows of U, ``[B, L]``, and of V, ``[B, L + M]``.

    A position past a dead end has weight 0, so any row serves. It takes the walk's first.
    """
    nodes = torch.where(walks == PAD, walks[:, :1], walks).long()
    return nodes, torch.cat([nodes, negatives.long()], dim=1)


def distance_weights(objective: Objective, length: int) -> tuple[Tensor, Tensor]:
    """The ``[L, L]`` distances between the positions of a walk, and the weights of those pairs."""
    by_distance = torch.from_numpy(objective.pair_weights(length))
    by_distance = torch.nn.functional.pad(by_distance, (0, length - len(by_distance)))
    position = torch.arange(length)
    distances = (position[:, None] - position).abs()
    return distances, by_distance[distances]


def by_walk(walks: Tensor, shape: Shape, *by_tile: Tensor) -> list[Tensor]:
    """Returns the number of each walk's first token in its tile, and its row of ``by_tile``."""
    sizes = (walks != PAD).sum(dim=1)
    sizes = torch.nn.functional.pad(sizes, (0, -len(walks) % shape.packed)).view(-1, shape.packed)
    tile = torch.arange(len(walks), device=walks.device) // shape.packed
    return [(sizes.cumsum(dim=1) - sizes).flatten()[: len(walks)], *(t[tile] for t in by_tile)]


def mean_loss(scores: Tensor, walks: Tensor, objective: Objective) -> Tensor:
    """The loss of one pair, in expectation over the windows and the choice of negatives."""
    length = walks.size(1)
    _, pairs = distance_weights(objective._replace(min_weight=0.0), length)
    per_pair = objective.num_negative_samples / (scores.size(2) - length)
    loss, weight = walk_loss(scores, walks, upload(pairs.to(scores.dtype), scores.device), per_pair)
    return loss / weight.clamp(min=1)


def walk_loss(
    scores: Tensor, walks: Tensor, pairs: Tensor, per_pair: Tensor | float
) -> tuple[Tensor, Tensor]:
    """Returns the summed loss of the scores U Vᵀ, and the summed weight of the positive pairs.

    ``pairs`` weighs the positive pairs, and each of those gives ``per_pair`` to the negatives.
    """
    length = walks.size(1)
    alive = walks != PAD
    positive = pairs * (alive[:, :, None] & alive[:, None, :])
    negative = positive.sum(dim=2, keepdim=True) * per_pair
    attraction = (positive * softplus(-scores[:, :, :length])).sum()
    repulsion = (negative * softplus(scores[:, :, length:])).sum()
    return attraction + repulsion, positive.sum()


def sum_by_node(nodes: Tensor, gradients: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the nodes sorted, with each one's summed gradient at its first place and zeros after.

    The shapes do not depend on the data, and the sums do not depend on the order of any threads.
    """
    nodes, order = nodes.flatten().sort(stable=True)
    start, stop = (torch.searchsorted(nodes, nodes, side=side) for side in ("left", "right"))
    lengths = (stop - start) * (start == torch.arange(len(nodes), device=nodes.device))
    gradients = gradients.flatten(0, 1)[order]
    return nodes, torch.segment_reduce(gradients, "sum", lengths=lengths, unsafe=True)


def round_rows(rows: Tensor, nodes: Tensor, lr: float, stochastic: bool) -> Tensor:
    """Rounds to the nearest bfloat16, or else up or down so that the expected value is kept.

    Contexts are rounded stochastically, because their many small steps as negative samples would
    be lost. Inputs are not, because that noise costs a classifier more than the lost steps do.
    A row's random number is a hash of its node and of the learning rate, which tells mini-batches
    apart.
    """
    key = int(np.float32(lr).view(np.int32))
    noise = (((nodes + key) % 2**31 * SPREAD >> 16) & 0xFFFF).int()[:, None]
    bits = rows.float().view(torch.int32) + (noise if stochastic else 0x8000)
    return (bits >> 16).short().view(torch.bfloat16)


class TorchStep:
    """Trains tensors in place, by autograd and row-wise Adagrad."""

    def __init__(
        self, tables: Tables, objective: Objective, shape: Shape, shard: Shard | None = None
    ) -> None:
        self.tables, self.objective, self.shape, self.shard = tables, objective, shape, shard
        self.dim = tables.inputs.size(1) if shard is None else shard.dim
        self.device = tables.inputs.device
        distances, pairs = distance_weights(objective, shape.length)
        self.distances, self.pairs = distances.to(self.device), pairs.to(tables.input_state)
        counted = torch.nn.functional.pad(pairs, (0, shape.shared), value=1)
        self.counted = counted.flatten().nonzero().flatten().to(self.device)

    def __call__(self, chunk: Chunk) -> None:
        walks, *by_tile = (upload(part, self.device) for part in chunk[:3])
        parts = walks, *by_walk(walks, self.shape, *by_tile)
        batches = (part.split(self.shape.batch_size) for part in parts)
        for batch in zip(*batches, chunk.rates.tolist(), strict=True):
            self._step(*batch)

    @torch.no_grad()
    def _step(
        self, walks: Tensor, first: Tensor, negatives: Tensor, windows: Tensor, lr: float
    ) -> None:
        """Takes one step on one mini-batch."""
        u_rows, v_rows = table_rows(walks, negatives)
        u = self.tables.inputs[u_rows].to(self.pairs.dtype)
        v = self.tables.contexts[v_rows].to(self.pairs.dtype)
        errors = self._errors(self._whole_scores(u @ v.mT), walks, first, windows)
        sums = sum_by_node(u_rows, errors @ v), sum_by_node(v_rows, errors.mT @ u)
        squares = torch.cat([gradient.square().sum(dim=1) for _, gradient in sums])
        if self.shard is not None:
            self.shard.all_reduce(squares)
        means = (squares / self.dim).split([u_rows.numel(), v_rows.numel()])
        for side, (nodes, gradient) in enumerate(sums):
            table, state = self.tables[side], self.tables[side + 2]
            state.index_add_(0, nodes, means[side])
            rows = table[nodes] + gradient * (-lr * state[nodes].rsqrt())[:, None]
            if table.dtype == torch.bfloat16:
                rows = round_rows(rows, nodes, lr, stochastic=side == 1)
            table.index_copy_(0, nodes, rows[torch.searchsorted(nodes, nodes)].to(table.dtype))

    def _whole_scores(self, scores: Tensor) -> Tensor:
        """Sums the ranks' partial scores, of the pairs in the window and of the negatives."""
        if self.shard is not None:
            packed = scores.flatten(1).index_select(1, self.counted)
            self.shard.all_reduce(packed)
            scores.flatten(1).index_copy_(1, self.counted, packed)
        return scores

    @torch.enable_grad()
    def _errors(self, scores: Tensor, walks: Tensor, first: Tensor, windows: Tensor) -> Tensor:
        _, length, shared, used, _ = self.shape
        pairs = self.pairs * (self.distances <= windows[:, None, None])
        tokens = first[:, None, None] + torch.arange(length, device=self.device)[:, None]
        turns = torch.arange(shared, device=self.device) // used
        chosen = (tokens // GROUP % (shared // used) == turns).to(scores.dtype)
        per_pair = chosen * (self.objective.num_negative_samples / used)
        loss, _ = walk_loss(scores.requires_grad_(), walks, pairs, per_pair)
        return torch.autograd.grad(loss, scores)[0]
