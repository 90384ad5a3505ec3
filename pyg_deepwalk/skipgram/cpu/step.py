"""The Skip-Gram step on CPU threads.

Each mini-batch has two phases. First the threads share out the tiles, write their gradients, and
update the rows that one tile alone holds. Then they share out the other rows and update those. How
the work is shared changes no sum's order, so any number of threads gives the same bytes.
"""

from typing import NamedTuple

import numpy as np

from pyg_deepwalk.backends.cpu.jit import inline, kernel
from pyg_deepwalk.backends.cpu.threads import await_phase, claim, finish, in_threads, new_board
from pyg_deepwalk.skipgram.cpu import rows, tile
from pyg_deepwalk.skipgram.cpu.gather import Rows, find_slots, find_values, look_ahead, new_rows
from pyg_deepwalk.skipgram.cpu.plan import Planner, Tiles
from pyg_deepwalk.skipgram.tables import Chunk, Objective, Shape, Tables

# A phase is cut into about so many parts, so that a fast core can take over from a slow one.
_PARTS = 16


class Job(NamedTuple):
    """All that the threads share while they train on a chunk."""

    inputs: rows.Side
    contexts: rows.Side
    tiles: Tiles
    windows: np.ndarray
    rates: np.ndarray
    tiles_per_batch: int
    shared: int
    used: int
    weights: tile.Weights


class Scratch(NamedTuple):
    """What one thread has to itself."""

    inputs: Rows
    contexts: Rows
    scores: tile.Scores


class CpuStep:
    """Trains arrays in place, as :class:`~pyg_deepwalk.skipgram.reference.TorchStep` does.

    The tables are float32, or the bits of bfloat16 as uint16.
    """

    def __init__(self, tables: Tables, objective: Objective, shape: Shape) -> None:
        self.tables, self.shape, self.dim = tables, shape, tables.inputs.shape[1]
        self.weights = tile.new_weights(objective, shape)
        self.planner = Planner(shape, len(tables.inputs), own=True)
        self.common = rows.new_slots(shape.tiles * (2 * shape.room + shape.shared), self.dim)

    def __call__(self, chunk: Chunk, threads: int) -> None:
        threads = min(threads, self.shape.tiles)
        each = max(1, min(_PARTS, self.shape.tiles) // threads) if threads > 1 else 1
        job, board = self.plan(chunk, threads), new_board(threads * each)
        in_threads(lambda i: _train(job, self.new_scratch(), board, i * each, each), threads)

    def new_scratch(self) -> Scratch:
        sides = (new_rows(self.shape.room + more, self.dim) for more in (0, self.shape.shared))
        return Scratch._make([*sides, tile.new_scores(self.shape)])

    def plan(self, chunk: Chunk, threads: int) -> Job:
        shape, (tiles, *plans) = self.shape, self.planner(chunk, threads)
        # The inputs have the first slots, and the contexts the rest, so that ranks can sum the
        # norms of both in one exchange.
        rest = rows.Slots._make(array[shape.tiles * shape.room :] for array in self.common)
        slots = self.common, rest
        sides = map(rows.Side, self.tables[:2], self.tables[2:], plans, slots, (False, True))
        sizes = shape.tiles, shape.shared, shape.used
        return Job._make([*sides, tiles, *chunk[2:], *sizes, self.weights])


@kernel
def _train(job: Job, scratch: Scratch, board: np.ndarray, first: int, each: int) -> None:
    """Takes its own parts, whose slots are in its cache, and then the others' from their end."""
    parts = len(board) - 1
    for phase in range(2 * len(job.rates)):
        await_phase(board, phase)
        for turn in range(parts):
            part = first + turn if turn < each else (first + each - 1 - turn) % parts
            if claim(board, phase, part):
                if phase % 2 == 0:
                    _take_tiles(job, phase // 2, part, parts, scratch)
                else:
                    _update_common(job, phase // 2, part, parts)
                finish(board)


@inline
def tiles_of(job: Job, batch: int, part: int, parts: int) -> range:
    """One of ``parts`` even shares of a mini-batch, as tiles of the chunk."""
    first = batch * job.tiles_per_batch
    size = min(job.tiles_per_batch, len(job.windows) - first)
    return range(first + size * part // parts, first + size * (part + 1) // parts)


@inline
def gather(job: Job, t: int, scratch: Scratch) -> tile.Size:
    """Finds U and V for tile ``t`` of the chunk, the pairs among them, and the next rows."""
    u, v, shared, after = job.inputs, job.contexts, job.shared, min(t + 1, len(job.windows) - 1)
    dim, stored = u.table.shape[1], (u.table.shape[1] * u.table.itemsize + 3) // 4
    size = tile.Size(np.int64(job.tiles.ends[t, -1]), shared, job.used, dim, stored)
    nodes = job.tiles.nodes[t, : shared + size.tokens]
    later = job.tiles.nodes[after, : shared + job.tiles.ends[after, -1]]
    find_values(scratch.inputs, u.table, nodes[shared:])
    find_values(scratch.contexts, v.table, nodes)
    look_ahead(scratch.inputs, u, later[shared:], u.plan.slots[after, shared:])
    look_ahead(scratch.contexts, v, later, v.plan.slots[after])
    tile.find_bands(scratch.scores.bands, job.tiles.ends[t], job.windows[t], size)
    return size


@inline
def differentiate(job: Job, t: int, size: tile.Size, scratch: Scratch) -> tuple[int, int]:
    """Turns the scores into gradients. Returns the number of own slots in each table."""
    u, v, shared = job.inputs, job.contexts, size.shared
    nodes = job.tiles.nodes[t, : shared + size.tokens]
    inputs = find_slots(scratch.inputs, u, nodes[shared:], u.plan.slots[t, shared:])
    contexts = find_slots(scratch.contexts, v, nodes, v.plan.slots[t])
    tile.weigh_errors(scratch.scores, size, job.weights)
    tile.write_gradients(scratch.scores, scratch.inputs, scratch.contexts, size)
    return inputs, contexts


@inline
def _take_tiles(job: Job, batch: int, part: int, parts: int, scratch: Scratch) -> None:
    for t in tiles_of(job, batch, part, parts):
        size = gather(job, t, scratch)
        tile.score(scratch.scores, scratch.inputs, scratch.contexts, size)
        counts = differentiate(job, t, size, scratch)
        lr, u, v = job.rates[batch], scratch.inputs.own, scratch.contexts.own
        for side, own, count in ((job.inputs, u, counts[0]), (job.contexts, v, counts[1])):
            rows.update_rows(side, rows.between(own, 0, count), lr)


@inline
def _update_common(job: Job, batch: int, part: int, parts: int) -> None:
    for side in (job.inputs, job.contexts):
        rows.update_rows(side, rows.common_share(side, batch, part, parts), job.rates[batch])
