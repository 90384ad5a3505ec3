"""Random numbers as a function of a key and a counter, so that any thread can make any of them."""

from enum import IntEnum
from typing import Any

import numpy as np

from pyg_deepwalk.backends.cpu.jit import inline


class Stream(IntEnum):
    """The independent uses of one seed."""

    INIT = 0
    ORDER = 1
    WALKS = 2
    NEGATIVES = 3
    VISITS = 4


def stream_key(seed: int, stream: Stream, *position: int) -> int:
    """Returns the key, below 2**63, of one use of a seed at one position in the run."""
    sequence = np.random.SeedSequence(seed, spawn_key=(int(stream), *position))
    return int(sequence.generate_state(1, np.uint64)[0]) >> 1


@inline
def random_bits(key: Any, counter: int) -> np.uint64:
    """Output number ``counter`` of the SplitMix64 generator that starts from ``key``."""
    x = np.uint64(key) + np.uint64(counter + 1) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@inline
def below(bits: np.uint64, count: int) -> np.int64:
    """A whole number in ``range(count)``, from the high 40 bits."""
    return np.int64(np.int64(bits >> np.uint64(24)) * 2.0**-40 * count)


@inline
def fraction(bits: np.uint64) -> np.float32:
    """A number in [0, 1), from the low 24 bits, and so independent of :func:`below`."""
    return np.float32(np.int64(bits & np.uint64(0xFFFFFF))) * np.float32(2.0**-24)
