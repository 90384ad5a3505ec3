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
from pyg_deepwalk.skipgram.cpu.step import CpuStep, Job, differentiate, gather, walks_of
from pyg_deepwalk.skipgram.tables import Chunk, Objective, Shape, Shard, Tables


class ShardedCpuStep(CpuStep):
    def __init__(self, tables: Tables, objective: Objective, shape: Shape, shard: Shard) -> None:
        super().__init__(tables, objective, shape)
        self.shard, self.planner = shard, Planner(shape, own=False)
        self.scores = aligned_zeros(shape.batch_size, objective.count_scores(shape))

    def __call__(self, chunk: Chunk, threads: int) -> None:
        job = self.plan(chunk, threads)
        tiles = [tile.new_tile(self.shape, self.dim) for _ in range(threads)]

        def over_walks(task: Callable[..., None], batch: int) -> None:
            in_threads(lambda i: task(job, batch, self.scores, tiles[i], i, threads), threads)

        def over_rows(task: Callable[..., None], *arguments: int) -> None:
            in_threads(lambda i: task(job, *arguments, i, threads), threads)

        for batch in range(len(chunk.rates)):
            self.scores.fill(0)
            over_walks(_score, batch)
            self.shard.all_reduce(torch.from_numpy(self.scores))
            over_walks(_differentiate, batch)
            self.common.squares.fill(0)
            over_rows(_sum, batch)
            self.shard.all_reduce(torch.from_numpy(self.common.squares))
            over_rows(_descend, batch, self.shard.dim)


@kernel
def _score(
    job: Job, batch: int, scores: np.ndarray, scratch: tile.Tile, part: int, parts: int
) -> None:
    for b in walks_of(job, batch, part, parts):
        walk = gather(job, b, scratch)
        _prefetch_walk(job, min(b + 1, len(job.chunk.walks) - 1))
        tile.score(scratch, walk, job.weights.window)
        _move_scores(scratch, walk, job.weights.window, scores[b % job.batch_size], True)


@kernel
def _differentiate(
    job: Job, batch: int, scores: np.ndarray, scratch: tile.Tile, part: int, parts: int
) -> None:
    for b in walks_of(job, batch, part, parts):
        walk = gather(job, b, scratch)
        _move_scores(scratch, walk, job.weights.window, scores[b % job.batch_size], False)
        differentiate(job, b, walk, scratch)


@kernel
def _sum(job: Job, batch: int, part: int, parts: int) -> None:
    for side in (job.inputs, job.contexts):
        rows.sum_rows(side, rows.common_share(side, batch, part, parts))


@kernel
def _descend(job: Job, batch: int, dim: int, part: int, parts: int) -> None:
    for side in (job.inputs, job.contexts):
        slots = rows.common_share(side, batch, part, parts)
        rows.descend(side, slots, rows.list_runs(slots), dim, job.chunk.rates[batch])


@inline
def _prefetch_walk(job: Job, b: int) -> None:
    """Here the scores do not follow the last walk's gradients, which would fetch these rows."""
    u, v, (walks, negatives, _) = job.inputs.table, job.contexts.table, job.chunk
    for table, nodes in ((u, walks[b]), (v, walks[b]), (v, negatives[b])):
        for node in nodes:
            for k in range(0, table.shape[1], simd.LINE):
                simd.prefetch(table, node, k)


@inline
def _move_scores(
    scratch: tile.Tile, walk: tile.Walk, window: int, packed: np.ndarray, pack: bool
) -> None:
    """Copies the band and the negatives' scores from the tile to ``packed``, or back."""
    at = 0
    for i in range(walk.length):
        band = scratch.pos_scores[i, max(0, i - window) : min(walk.length, i + window + 1)]
        for scores in (band, scratch.neg_scores[i, : walk.shared]):
            source, target = (scores, packed[at:]) if pack else (packed[at:], scores)
            for j in range(len(scores)):
                target[j] = source[j]
            at += len(scores)
