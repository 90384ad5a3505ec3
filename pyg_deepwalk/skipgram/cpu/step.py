"""The Skip-Gram step on CPU threads.

Each mini-batch has two phases. First the threads share out the walks, write their gradients, and
update the rows that one walk alone holds. Then they share out the other rows and update those. How
the work is shared changes no sum's order, so any number of threads gives the same bytes.
"""

from typing import NamedTuple

import numpy as np

from pyg_deepwalk.backends.cpu.jit import inline, kernel
from pyg_deepwalk.backends.cpu.threads import await_phase, claim, finish, in_threads, new_board
from pyg_deepwalk.core.graph import PAD
from pyg_deepwalk.skipgram.cpu import rows, tile
from pyg_deepwalk.skipgram.cpu.gather import find_slots, find_values, look_ahead
from pyg_deepwalk.skipgram.cpu.plan import Planner
from pyg_deepwalk.skipgram.tables import Chunk, Objective, Shape, Tables


class Job(NamedTuple):
    """All that the threads share while they train on a chunk."""

    inputs: rows.Side
    contexts: rows.Side
    chunk: Chunk
    batch_size: int
    weights: tile.Weights


class CpuStep:
    """Trains float32 arrays in place, as :class:`~pyg_deepwalk.skipgram.reference.TorchStep`."""

    def __init__(self, tables: Tables, objective: Objective, shape: Shape) -> None:
        self.tables, self.shape, self.dim = tables, shape, tables.inputs.shape[1]
        self.weights = tile.new_weights(objective, shape)
        self.planner = Planner(shape, own=True)
        size, length, shared = shape
        self.common = rows.new_slots(size * (2 * length + shared), self.dim)

    def __call__(self, chunk: Chunk, threads: int) -> None:
        threads = min(threads, self.shape.batch_size)
        job, board = self.plan(chunk, threads), new_board(threads)
        in_threads(lambda i: _train(job, tile.new_tile(self.shape, self.dim), board, i), threads)

    def plan(self, chunk: Chunk, threads: int) -> Job:
        size, length, _ = self.shape
        plans = self.planner(chunk, threads)
        # The inputs have the first slots, and the contexts the rest, so that ranks can sum the
        # norms of both in one exchange.
        common = self.common, rows.Slots._make(array[size * length :] for array in self.common)
        inputs, contexts = map(rows.Side, self.tables[:2], self.tables[2:], plans, common)
        return Job(inputs, contexts, chunk, size, self.weights)


@kernel
def _train(job: Job, scratch: tile.Tile, board: np.ndarray, thread: int) -> None:
    parts = len(board) - 1
    for phase in range(2 * len(job.chunk.rates)):
        await_phase(board, phase)
        for turn in range(parts):
            part = (thread + turn) % parts  # Its own part first, whose slots are in its cache.
            if claim(board, phase, part):
                if phase % 2 == 0:
                    _take_walks(job, phase // 2, part, parts, scratch)
                else:
                    _update_common(job, phase // 2, part, parts)
                finish(board)


@inline
def walks_of(job: Job, batch: int, part: int, parts: int) -> range:
    """One of ``parts`` even shares of a mini-batch, as rows of the chunk."""
    first = batch * job.batch_size
    size = min(job.batch_size, len(job.chunk.walks) - first)
    return range(first + size * part // parts, first + size * (part + 1) // parts)


@inline
def gather(job: Job, b: int, scratch: tile.Tile) -> tile.Walk:
    """Finds U and V for walk ``b`` of the chunk."""
    nodes = job.chunk.walks[b]
    while len(nodes) > 1 and nodes[-1] == PAD:
        nodes = nodes[:-1]
    find_values(scratch.inputs, job.inputs.table, nodes)
    find_values(scratch.contexts, job.contexts.table, nodes)
    find_values(scratch.negatives, job.contexts.table, job.chunk.negatives[b])
    return tile.Walk(len(nodes), job.chunk.negatives.shape[1], job.inputs.table.shape[1])


@inline
def differentiate(job: Job, b: int, walk: tile.Walk, scratch: tile.Tile) -> tuple[int, int]:
    """Turns the scores into gradients. Returns the number of own slots in each table."""
    (walks, negatives, _), u, v = job.chunk, job.inputs, job.contexts
    nodes, length, after = walks[b, : walk.length], walks.shape[1], min(b + 1, len(walks) - 1)
    inputs = find_slots(scratch.inputs, u, nodes, u.plan.slots[b])
    contexts = find_slots(scratch.contexts, v, nodes, v.plan.slots[b])
    contexts += find_slots(scratch.negatives, v, negatives[b], v.plan.slots[b, length:])
    look_ahead(scratch.inputs, u, walks[after], u.plan.slots[after])
    look_ahead(scratch.contexts, v, walks[after], v.plan.slots[after])
    look_ahead(scratch.negatives, v, negatives[after], v.plan.slots[after, length:])
    tile.weigh_errors(scratch, walk, job.weights)
    tile.write_gradients(scratch, walk, job.weights.window)
    return inputs, contexts


@inline
def _take_walks(job: Job, batch: int, part: int, parts: int, scratch: tile.Tile) -> None:
    for b in walks_of(job, batch, part, parts):
        walk = gather(job, b, scratch)
        tile.score(scratch, walk, job.weights.window)
        counts = differentiate(job, b, walk, scratch)
        for i, side in enumerate((job.inputs, job.contexts)):
            own = (scratch.inputs.own, scratch.contexts.own)[i]
            rows.update_rows(side, rows.between(own, 0, counts[i]), job.chunk.rates[batch])


@inline
def _update_common(job: Job, batch: int, part: int, parts: int) -> None:
    for side in (job.inputs, job.contexts):
        rows.update_rows(side, rows.common_share(side, batch, part, parts), job.chunk.rates[batch])
