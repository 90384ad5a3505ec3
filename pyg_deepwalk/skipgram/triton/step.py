"""The fused Skip-Gram step for a GPU: one sort for each chunk, four launches for each mini-batch.

As on the CPU, the walks first write their gradients to slots while the tables stand still, and then
each row sums its slots in a fixed order. So the same card gives the same bytes.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from triton import cdiv, next_power_of_2

from pyg_deepwalk.backends.gpu.replay import Replays
from pyg_deepwalk.backends.gpu.support import upload
from pyg_deepwalk.core.graph import PAD
from pyg_deepwalk.skipgram.reference import by_walk
from pyg_deepwalk.skipgram.tables import Chunk, Objective, Shape, Shard, Tables
from pyg_deepwalk.skipgram.triton.rows import FAN, fold, update
from pyg_deepwalk.skipgram.triton.tile import differentiate

#: So many values of the tables are updated by one program.
UPDATE_VALUES = 512
# So many mini-batches are replayed as one CUDA graph.
_GROUP = 64


class TritonStep:
    """Trains contiguous float32 or bfloat16 tensors in place, as ``TorchStep`` does."""

    def __init__(
        self, tables: Tables, objective: Objective, shape: Shape, shard: Shard | None = None
    ) -> None:
        self.tables, self.shape, self.shard = tables, shape, shard
        self.dim, new = tables.inputs.size(1), tables.input_state.new_empty
        by_distance = objective.pair_weights(shape.length)
        by_reach = objective.negative_weights(shape)
        self.weights = [tables.input_state.new_tensor(each) for each in (by_distance, by_reach)]
        self.window = window = len(by_distance) - 1
        self.size = shape.batch_size * (2 * shape.length + shape.shared)
        self.slots = new(self.size, self.dim)
        weighted = window * (2 * shape.length - window - 1) + shape.length * shape.shared
        self.scores = new(shape.batch_size if shard else 1, weighted)
        self.norms = new(self.size if shard else 1)
        self.replays = Replays() if self.slots.is_cuda and shard is None else None

    def __call__(self, chunk: Chunk) -> None:
        walks, negatives, windows, rates = (upload(part, self.slots.device) for part in chunk)
        first, negatives, windows = by_walk(walks, self.shape, negatives, windows)
        nodes = torch.cat([walks, negatives, torch.stack([first.int(), windows], dim=1)], dim=1)
        keys = self._sorted_keys(walks, nodes[:, :-2])
        groups = [each.split(_GROUP) for each in (*keys, rates)]
        train = partial(self.replays, self._train) if self.replays else self._train
        with torch.cuda.device_of(self.slots):  # Triton launches on the current device.
            for group in zip(nodes.split(_GROUP * self.shape.batch_size), *groups, strict=True):
                train(*group)

    def _train(self, nodes: Tensor, keys: Tensor, order: Tensor, rates: Tensor) -> None:
        for batch, *rest in zip(
            nodes.split(self.shape.batch_size), keys, order, rates, strict=True
        ):
            self._differentiate(batch)
            self._update(*rest)

    def _sorted_keys(self, walks: Tensor, nodes: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the sorted keys of every mini-batch, and the slot of each key."""
        keys = torch.cat([walks, -2 - nodes], dim=1).flatten()
        keys = torch.nn.functional.pad(keys, (0, -len(keys) % self.size), value=PAD)
        return keys.view(-1, self.size).sort(dim=1, stable=True)

    def _differentiate(self, nodes: Tensor) -> None:
        _, length, shared, used, _ = self.shape
        tile = max(16, next_power_of_2(length + shared)) if length + shared <= 64 else 32
        strip = min(max(16, next_power_of_2(self.dim)), 32)
        tensors = nodes, *self.tables[:2], *self.weights, self.scores, self.slots
        sizes = length, shared, used, self.window, self.dim, tile, strip
        launch = partial(differentiate[(len(nodes),)], *tensors, *sizes, num_stages=2)
        self._in_halves(launch, self.scores[: len(nodes)])

    def _update(self, keys: Tensor, order: Tensor, lr: Tensor) -> None:
        width = max(16, next_power_of_2(self.dim))
        runs, rows = (keys, order, self.size, self.slots), cdiv(UPDATE_VALUES, width)
        for stride in (1, FAN.value):
            if cuts := (self.size - 1) // (FAN.value * stride):
                fold[(cuts,)](*runs, stride, self.dim, min(width, 128))
        sizes = self.shard.dim if self.shard else self.dim, self.dim, rows, width
        arguments = *runs, self.norms, *self.tables, lr, *sizes
        warps = min(cdiv(width, 512), 16)
        launch = partial(update[(cdiv(self.size, rows),)], *arguments, num_warps=warps)
        self._in_halves(launch, self.norms)

    def _in_halves(self, launch: Callable[[bool, bool], object], partial_sums: Tensor) -> None:
        """Runs both halves of a kernel at once, or has the ranks add up what lies between them."""
        if self.shard is None:
            launch(True, True)
        else:
            launch(True, False)
            self.shard.all_reduce(partial_sums)
            launch(False, True)
