"""Packing walks into tiles, and deciding where each gradient waits for its row's update.

Each negative and each token of a tile has a *slot* for its gradient. A node's slots are adjacent
and in the order of the tiles, so their sum does not depend on the threads.

Most nodes occur in just one tile of a mini-batch. They are that tile's *own*: no other tile reads
their rows, so its thread updates them at once, while they are in its cache. The slots of the other
nodes are *common*, and wait until the mini-batch ends. The result is the same either way.

    tiles        slots           nodes of the common slots
    5 2 5        ~0  0 ~1        2 2 7 7
    7 2 9         2  1 ~0
    4 7 3        ~1  3 ~0
"""

from typing import NamedTuple

import numpy as np

from pyg_deepwalk.backends.cpu.jit import inline, kernel
from pyg_deepwalk.backends.cpu.threads import in_shares
from pyg_deepwalk.core.graph import PAD
from pyg_deepwalk.skipgram.tables import Chunk, Shape

_KEYS_AT_A_TIME = 2**16


class Tiles(NamedTuple):
    """A chunk's tiles.

    Attributes:
        nodes: A tile's negatives, and then its tokens with no gap between the walks.
        ends: The number of tokens up to the end of each of its walks.
    """

    nodes: np.ndarray
    ends: np.ndarray


class Plan(NamedTuple):
    """One table's slots for a chunk.

    Attributes:
        slots: Of each entry of ``Tiles.nodes``. A tile's own slot ``i`` is written ``~i``.
        nodes: Mini-batch ``i`` has common slots for ``nodes[i, :counts[i]]``, which is sorted.
    """

    slots: np.ndarray
    nodes: np.ndarray
    counts: np.ndarray


class _Layout(NamedTuple):
    """A key holds a node, its tile in the mini-batch, and in the lowest bits its place there."""

    tiles: int
    shared: int
    node_bit: int
    tile_bit: int
    own: bool


class Planner:
    """Plans one chunk after another in the same memory. Without ``own``, every slot is common."""

    def __init__(self, shape: Shape, num_nodes: int, own: bool) -> None:
        self.shape, self.width = shape, shape.shared + shape.room
        tile_bit = (self.width - 1).bit_length()
        node_bit = tile_bit + (shape.tiles - 1).bit_length()
        self.layout = _Layout(shape.tiles, shape.shared, node_bit, tile_bit, own)
        # Short keys sort about three times as fast. The largest value marks the end of the keys.
        self.key_type = np.uint32 if num_nodes << node_bit < 2**32 else np.int64
        self._make_room(0)

    def __call__(self, chunk: Chunk, threads: int) -> tuple[Tiles, Plan, Plan]:
        """Returns the tiles, and the plans of the inputs and of the contexts."""
        if len(chunk.rates) > len(self.inputs.counts):
            self._make_room(len(chunk.rates))
        in_shares(lambda *batches: self._plan(chunk, *batches), len(chunk.rates), threads)
        return self.tiles, self.inputs, self.contexts

    def _make_room(self, batches: int) -> None:
        count = batches * self.shape.tiles
        nodes, ends = (np.empty((count, n), np.int32) for n in (self.width, self.shape.packed))
        self.tiles = Tiles(nodes, ends)
        self.inputs, self.contexts = (
            Plan(
                np.empty((count, self.width), np.int32),
                np.empty((batches, self.shape.tiles * width), np.uint32),
                np.empty(batches, np.int64),
            )
            for width in (self.shape.room, self.width)
        )

    def _plan(self, chunk: Chunk, start: int, stop: int) -> None:
        layout, width = self.layout, self.contexts.nodes.shape[1]
        room = np.empty((1 + _KEYS_AT_A_TIME // width, width), self.key_type)
        taken, later = np.empty(layout.tiles, np.int32), np.empty(width, np.bool_)
        for first in range(start, stop, len(room)):
            keys, counts = room[: stop - first], np.empty(len(room), np.int64)
            most = _pack(chunk.walks, chunk.negatives, self.tiles, layout, first, keys, counts)
            keys[:, :most].sort()
            for plan in (self.contexts, self.inputs):
                _assign(keys, counts, first, layout, taken, later, plan)


@kernel
def _pack(
    walks: np.ndarray,
    negatives: np.ndarray,
    tiles: Tiles,
    layout: _Layout,
    first: int,
    keys: np.ndarray,
    counts: np.ndarray,
) -> int:
    """Fills the tiles, and a row of keys, for each mini-batch from ``first`` on.

    Returns:
        The largest of the ``counts`` of keys. Shorter rows are filled up with the largest key.
    """
    packed, most = tiles.ends.shape[1], 0
    for row in range(len(keys)):
        start, count = (first + row) * layout.tiles, 0
        for t in range(start, min(start + layout.tiles, len(negatives))):
            nodes = tiles.nodes[t]
            size = _append(negatives[t], nodes, 0)
            for b in range(packed):
                if t * packed + b < len(walks):
                    size = _append(walks[t * packed + b], nodes, size)
                tiles.ends[t, b] = size - layout.shared
            place = (t - start) << layout.tile_bit
            for i in range(size):
                key = np.int64(nodes[np.uint64(i)]) << layout.node_bit | (place + i)
                keys[row, np.uint64(count + i)] = key
            count += size
        counts[row], most = count, max(most, count)
    for row in range(len(keys)):
        for i in range(counts[row], most):
            keys[row, i] = np.iinfo(keys.dtype).max
    return most


@inline
def _append(more: np.ndarray, nodes: np.ndarray, size: int) -> int:
    for node in more:
        if node == PAD:
            break
        nodes[np.uint64(size)] = node
        size += 1
    return size


@kernel
def _assign(
    rows: np.ndarray,
    counts: np.ndarray,
    first: int,
    layout: _Layout,
    taken: np.ndarray,
    later: np.ndarray,
    plan: Plan,
) -> None:
    """Gives a slot to each sorted key, and then drops the negatives' keys, which inputs lack.

    It has no branch that the processor could mispredict, and unsigned indices, which Numba need
    not wrap. ``taken`` counts each tile's own slots, and ``later`` says whether a key's node comes
    in a later tile.
    """
    places = (1 << layout.tile_bit) - 1
    for row in range(len(rows)):
        keys, batch = rows[row], first + row
        slots, nodes = plan.slots[batch * layout.tiles :], plan.nodes[batch]
        for t in range(layout.tiles):
            taken[t] = 0
        met, last = False, np.int64(-1)
        for i in range(counts[row] - 1, -1, -1):
            key = np.int64(keys[np.uint64(i)])
            met, last = _met(met, key ^ last, layout), key
            later[np.uint64(i)] = met | (not layout.own)
        count, kept, last = np.int64(0), np.int64(0), np.int64(-1)
        for i in range(counts[row]):
            key = np.int64(keys[np.uint64(i)])
            met, last = _met(met, key ^ last, layout), key
            common, node = np.int64(met | later[np.uint64(i)]), key >> layout.node_bit
            tile = np.uint64((key ^ node << layout.node_bit) >> layout.tile_bit)
            slots[tile, np.uint64(key & places)] = common * count + (1 - common) * ~taken[tile]
            nodes[np.uint64(count)], keys[np.uint64(kept)] = node, key
            taken[tile] += 1 - common
            count, kept = count + common, kept + (key & places >= layout.shared)
        plan.counts[batch], counts[row] = count, kept


@inline
def _met(met: bool, change: np.int64, layout: _Layout) -> bool:
    """Whether a scan has met a key's node in another tile, given that for the key before."""
    return (change >> layout.node_bit == 0) & (met | (change >> layout.tile_bit != 0))
