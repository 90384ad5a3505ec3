"""Arrays that are too large to hold beside a model, and wait in temporary files."""

import mmap
import sys
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile, TemporaryFile, gettempdir
from typing import IO, Any

import numpy as np

from pyg_deepwalk.core.graph import as_numpy

#: An array of more bytes than this is large.
LARGE = 2**28
#: Whether to map the tensors of a user's file. Windows cannot replace a file while it is mapped.
MAP_INPUTS = sys.platform != "win32"
_BLOCK_VALUES = 2**24


class _Mapping(mmap.mmap):
    """It is shared with its file, so its pages can leave this process without any loss."""


def is_large(array: Any) -> bool:
    return bool(array.nbytes > LARGE)


def scratch_file() -> IO[bytes]:
    """Returns a file that stays in memory until it is large."""
    return SpooledTemporaryFile(LARGE)


def append(file: IO[bytes], array: np.ndarray) -> None:
    """Writes to a temporary file. A failure names the folder, because the file has no name."""
    try:
        file.write(np.ascontiguousarray(array).data)
        file.flush()
    except OSError as error:
        remedy = "Set TMPDIR to a folder with more room for temporary files"
        raise OSError(error.errno, f"{error.strerror}. {remedy}", gettempdir()) from error


def float32_copy(table: Any) -> np.ndarray:
    """Copies a matrix or a tensor on any device. A large copy is mapped from a temporary file."""
    if 4 * len(table) * table.shape[1] <= LARGE:
        return np.array(as_numpy(table), np.float32, order="C")
    blocks = (as_numpy(table[rows]).astype(np.float32, copy=False) for rows in row_blocks(table))
    return in_file(blocks).view(np.float32).reshape(table.shape)


def in_file(blocks: Iterable[np.ndarray]) -> np.ndarray:
    """Returns the bytes of some arrays, mapped from a file that lasts as long as they do."""
    with TemporaryFile() as file:
        for block in blocks:
            append(file, block)
        return np.ndarray(file.tell(), np.uint8, _Mapping(file.fileno(), 0))


def row_blocks(table: Any) -> Iterator[slice]:
    """Cuts an array or a tensor into blocks of rows, in at least one.

    After each block, the pages that it has read from a file of :func:`in_file` are given back.
    """
    owner, size = table, max(1, _BLOCK_VALUES // table.shape[1])
    while isinstance(owner, np.ndarray):
        owner = owner.base
    for start in range(0, max(len(table), 1), size):
        yield slice(start, start + size)
        if isinstance(owner, _Mapping) and hasattr(mmap, "MADV_DONTNEED"):  # Windows lacks it.
            owner.madvise(mmap.MADV_DONTNEED)
