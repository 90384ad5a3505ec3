"""The CPU step for a rank that holds some of the columns.

It is the one-process step with two pauses, in which the ranks sum first their partial scores and
then their partial squared norms. All else that a column needs is in that column. No row can be
updated before its norm is whole, so every slot is common.
"""

from collections.abc import Callable

import numpy as np
import torch

from pyg_deepwalk.backends.cpu import simd
from pyg_deepwalk.backends.cpu.jit import aligned_zeros, inline, kernel
from pyg_deepwalk.backends.cpu.threads import in_threads
from pyg_deepwalk.skipgram.cpu import rows, tile
from pyg_deepwalk.skipgram.cpu.plan import Planner
from pyg_deepwalk.skipgram.cpu.step import CpuStep, Job, Scratch, differentiate, gather, tiles_of
from pyg_deepwalk.skipgram.tables import Chunk, Objective, Shape, Shard, Tables


class ShardedCpuStep(CpuStep):
    def __init__(self, tables: Tables, objective: Objective, shape: Shape, shard: Shard) -> None:
        super().__init__(tables, objective, shape)
        self.shard, self.planner = shard, Planner(shape, len(tables.inputs), own=False)
        window = len(objective.pair_weights(shape.length)) - 1
        per_walk = shape.length * (2 * window + 1 + shape.used) - window * (window + 1)
        self.scores = aligned_zeros(shape.tiles, shape.packed * per_walk)

    def __call__(self, chunk: Chunk, threads: int) -> None:
        job = self.plan(chunk, threads)
        spaces = [self.new_scratch() for _ in range(threads)]

        def over_tiles(task: Callable[..., None], batch: int) -> None:
            in_threads(lambda i: task(job, batch, self.scores, spaces[i], i, threads), threads)

        def over_rows(task: Callable[..., None], *arguments: int) -> None:
            in_threads(lambda i: task(job, *arguments, i, threads), threads)

        for batch in range(len(chunk.rates)):
            self.scores.fill(0)
            over_tiles(_score, batch)
            self.shard.all_reduce(torch.from_numpy(self.scores))
            over_tiles(_differentiate, batch)
            self.common.squares.fill(0)
            over_rows(_sum, batch)
            self.shard.all_reduce(torch.from_numpy(self.common.squares))
            over_rows(_descend, batch, self.shard.dim)


@kernel
def _score(job: Job, batch: int, packed: np.ndarray, own: Scratch, part: int, parts: int) -> None:
    for t in tiles_of(job, batch, part, parts):
        size = gather(job, t, own)
        _prefetch_contexts(job, min(t + 1, len(job.windows) - 1))
        tile.score(own.scores, own.inputs, own.contexts, size)
        _move_scores(own.scores, size, packed[t % len(packed)], True)


@kernel
def _differentiate(
    job: Job, batch: int, packed: np.ndarray, own: Scratch, part: int, parts: int
) -> None:
    for t in tiles_of(job, batch, part, parts):
        size = gather(job, t, own)
        _move_scores(own.scores, size, packed[t % len(packed)], False)
        differentiate(job, t, size, own)


@kernel
def _sum(job: Job, batch: int, part: int, parts: int) -> None:
    for side in (job.inputs, job.contexts):
        rows.sum_rows(side, rows.common_share(side, batch, part, parts))


@kernel
def _descend(job: Job, batch: int, dim: int, part: int, parts: int) -> None:
    for side in (job.inputs, job.contexts):
        slots = rows.common_share(side, batch, part, parts)
        rows.descend(side, slots, rows.list_runs(slots), dim, job.rates[batch])


@inline
def _prefetch_contexts(job: Job, t: int) -> None:
    """Here the scores do not follow the last tile's gradients, which would fetch these rows."""
    for node in job.tiles.nodes[t, : job.shared + job.tiles.ends[t, -1]]:
        for k in range(0, job.contexts.table.shape[1], simd.SPAN):
            simd.prefetch_strip(job.contexts.table, node, k)


@inline
def _move_scores(scores: tile.Scores, size: tile.Size, packed: np.ndarray, pack: bool) -> None:
    """Copies the band and the negatives' scores from the tile to ``packed``, or back."""
    at = 0
    for i in range(size.tokens):
        band = scores.positive[i, scores.bands[i, 0] : scores.bands[i, 1]]
        for row in (band, scores.negative[i, : size.used]):
            source, target = (row, packed[at:]) if pack else (packed[at:], row)
            for j in range(len(row)):
                target[j] = source[j]
            at += len(row)
