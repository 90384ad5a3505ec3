"""Deciding where each gradient of a mini-batch waits for its row's update.

Each position of a walk, and each negative, has a *slot* for its gradient. A node's slots are
adjacent and in the order of the walks, so their sum does not depend on the threads.

Most nodes occur in just one walk of a mini-batch. They are that walk's *own*: no other walk reads
their rows, so its thread updates them at once, while they are in its cache. The slots of the other
nodes are *common*, and wait until the mini-batch ends. The result is the same either way.

    walks        slots           nodes of the common slots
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

# A key holds a node from bit 32, its walk in the mini-batch from bit 12, and then its position.
_NODE, _WALK = 32, 12
_POSITION = 2**_WALK - 1
_NO_KEY = np.iinfo(np.int64).max
_KEYS_AT_A_TIME = 2**16


class Plan(NamedTuple):
    """One table's slots for a chunk.

    Attributes:
        slots: Of each position of each walk, and for the contexts then of its negatives. A walk's
            own slot ``i`` is written ``~i``.
        nodes: Mini-batch ``i`` has common slots for ``nodes[i, :counts[i]]``, which is sorted.
    """

    slots: np.ndarray
    nodes: np.ndarray
    counts: np.ndarray


class Planner:
    """Plans one chunk after another in the same memory. Without ``own``, every slot is common."""

    def __init__(self, shape: Shape, own: bool) -> None:
        self.shape, self.own = shape, own
        self._make_room(0)

    def __call__(self, chunk: Chunk, threads: int) -> tuple[Plan, Plan]:
        """Returns the plans of the inputs and of the contexts."""
        if len(chunk.rates) > len(self.inputs.counts):
            self._make_room(len(chunk.rates))
        in_shares(lambda *batches: self._plan(chunk, *batches), len(chunk.rates), threads)
        return self.inputs, self.contexts

    def _make_room(self, batches: int) -> None:
        size, length, shared = self.shape
        self.inputs, self.contexts = (
            Plan(
                np.empty((batches * size, width), np.int32),
                np.empty((batches, size * width), np.uint32),
                np.empty(batches, np.int64),
            )
            for width in (length, length + shared)
        )

    def _plan(self, chunk: Chunk, start: int, stop: int) -> None:
        size, width = self.shape.batch_size, self.contexts.nodes.shape[1]
        room = np.empty((1 + _KEYS_AT_A_TIME // width, width), np.int64)
        scratch = _Scratch(self.own, np.empty(size, np.int32), np.empty(width, np.bool_))
        for first in range(start, stop, len(room)):
            keys = room[: stop - first]
            _write_keys(chunk, size, first, keys)
            keys.sort()
            _assign(keys, first, scratch, self.inputs, self.contexts)


class _Scratch(NamedTuple):
    """Each walk's count of own slots, and whether each key's node comes in a later walk."""

    own: bool
    taken: np.ndarray
    later: np.ndarray


@kernel
def _write_keys(chunk: Chunk, size: int, first: int, out: np.ndarray) -> None:
    """Fills a row with the contexts' keys for each mini-batch from ``first`` on."""
    length, shared = chunk.walks.shape[1], chunk.negatives.shape[1]
    for row, keys in enumerate(out):
        start, at = (first + row) * size, 0
        for b in range(min(size, len(chunk.walks) - start)):
            _write_nodes(chunk.walks[start + b], b << _WALK, keys[at:])
            _write_nodes(chunk.negatives[start + b], (b << _WALK) + length, keys[at + length :])
            at += length + shared
        for i in range(at, len(keys)):
            keys[i] = _NO_KEY


@inline
def _write_nodes(nodes: np.ndarray, place: int, keys: np.ndarray) -> None:
    for i in range(len(nodes)):
        keys[i] = _NO_KEY if nodes[i] == PAD else np.int64(nodes[i]) << _NODE | (place + i)


@kernel
def _assign(rows: np.ndarray, first: int, scratch: _Scratch, inputs: Plan, contexts: Plan) -> None:
    for row, keys in enumerate(rows):
        count, kept = len(keys), 0
        while keys[count - 1] == _NO_KEY:
            count -= 1
        _assign_table(keys[:count], first + row, scratch, contexts)
        for key in keys[:count]:  # The inputs have the same keys, but for the negatives.
            keys[np.uint64(kept)] = key
            kept += key & _POSITION < inputs.slots.shape[1]
        _assign_table(keys[:kept], first + row, scratch, inputs)


@inline
def _assign_table(keys: np.ndarray, batch: int, scratch: _Scratch, plan: Plan) -> None:
    """Gives a slot to each of the sorted keys.

    It has no branch that the processor could mispredict, and unsigned indices, which Numba need
    not wrap.
    """
    own, taken, later = scratch
    slots, nodes = plan.slots[batch * len(taken) :], plan.nodes[batch]
    for b in range(len(taken)):
        taken[b] = 0
    met, last = False, -1
    for i in range(len(keys)):
        at = np.uint64(len(keys) - 1 - i)
        met, last = _met(met, keys[at], last), keys[at]
        later[at] = met | (not own)
    count, last = 0, -1
    for i, key in enumerate(keys):
        met, last = _met(met, key, last), key
        common, walk = np.int64(met | later[np.uint64(i)]), np.uint64(np.uint32(key) >> _WALK)
        slots[walk, np.uint64(key & _POSITION)] = common * count + (1 - common) * ~taken[walk]
        nodes[np.uint64(count)] = key >> _NODE
        taken[walk] += 1 - common
        count += int(common)
    plan.counts[batch] = count


@inline
def _met(met: bool, key: int, last: int) -> bool:
    """Whether a scan has met this key's node in another walk, given that for the ``last`` key."""
    return ((key ^ last) >> _NODE == 0) & (met | ((key ^ last) >> _WALK != 0))
