"""Unordered pairs of nodes, each packed into one int64 so that sets of them are plain arrays."""

from hashlib import blake2b

import numpy as np

from pyg_deepwalk.core.graph import Graph

_KEYS_AT_A_TIME = 2**20

#: The attribute in which ``AddDeepWalk`` records the :func:`digest_pairs` of its training graph,
#: and after a space the :func:`digest_rows` of the vectors.
TRAINED_ON = "deepwalk_graph"


def pack(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """One key for ``(a, b)`` and ``(b, a)``."""
    return np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b)


def unpack(keys: np.ndarray, dtype: type = np.int64) -> np.ndarray:
    """Returns ``[2, len(keys)]``, the smaller node first."""
    return np.stack([(keys >> 32).astype(dtype), (keys & 0xFFFFFFFF).astype(dtype)])


def distinct(keys: np.ndarray) -> np.ndarray:
    """As ``np.unique``, which in recent NumPy hashes and is many times slower on these keys."""
    keys = np.sort(keys)
    return keys[np.r_[True, keys[1:] != keys[:-1]][: len(keys)]]


def among(keys: np.ndarray, sorted_keys: np.ndarray) -> np.ndarray:
    """A mask of the ``keys`` that occur in ``sorted_keys``."""
    if not len(sorted_keys):
        return np.zeros(keys.shape, bool)
    parts = np.array_split(keys, 1 + keys.size // _KEYS_AT_A_TIME)
    found = (sorted_keys.take(np.searchsorted(sorted_keys, p), mode="clip") == p for p in parts)
    return np.concatenate(list(found))


def linked_pairs(graph: Graph) -> np.ndarray:
    """The sorted keys of all pairs of different nodes with an edge in either direction."""
    row = graph.row
    listed = row < graph.col if graph.is_undirected else row != graph.col
    return distinct(pack(row[listed], graph.col[listed]))


def digest_pairs(graph: Graph) -> str:
    """A hash of which rows are linked. Ids, weights, direction and self-loops do not count."""
    return blake2b(linked_pairs(graph).astype("<i8").data, digest_size=8).hexdigest()


def digest_rows(x: np.ndarray) -> str:
    """A hash of some vectors, which their copies share."""
    return blake2b(np.ascontiguousarray(x, "<f4").data, digest_size=8).hexdigest()
