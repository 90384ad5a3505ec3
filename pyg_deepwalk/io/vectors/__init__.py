"""Vectors with their ids in files. The extension picks the format."""

import json
import zlib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import BadZipFile

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.io.output import StrPath, atomic_path, one_line, user_path
from pyg_deepwalk.io.vectors import arrays, delimited, parquet, word2vec
from pyg_deepwalk.io.vectors.common import Contents, column_names

__all__ = [
    "FORMATS",
    "MODEL_SUFFIXES",
    "check_format",
    "column_names",
    "read_vectors",
    "write_vectors",
]


@dataclass(frozen=True)
class _Format:
    """One kind of file.

    Attributes:
        prepare: Turns ids into what ``write`` takes, and refuses those that it cannot hold.
        write: Takes a path, the prepared ids, the vectors and the metadata.
        read: Raises ``ValueError`` with the cause for a damaged file.
    """

    prepare: Callable[[Sequence[Hashable]], Any]
    write: Callable[[Path, Any, np.ndarray, dict[str, Any]], None]
    read: Callable[[Path], Contents]


FORMATS = {
    ".csv": _Format(delimited.prepare, delimited.write, delimited.read),
    ".parquet": _Format(parquet.prepare, parquet.write, parquet.read),
    ".npz": _Format(arrays.prepare_npz, arrays.write_npz, arrays.read_npz),
    ".npy": _Format(arrays.prepare_npy, arrays.write_npy, arrays.read_npy),
    **dict.fromkeys(
        (".emb", ".txt", ".vec", ".w2v"),
        _Format(word2vec.prepare, word2vec.write_text, word2vec.read_text),
    ),
    ".bin": _Format(word2vec.prepare, word2vec.write_binary, word2vec.read_binary),
}
#: Of saved models and checkpoints, whose own module loads torch.
MODEL_SUFFIXES = (".pt", ".ckpt")
# What Arrow, NumPy and zipfile raise for a damaged file.
_DAMAGE = (ValueError, OSError, EOFError, RuntimeError, BadZipFile, TokenError, zlib.error)


def check_format(path: StrPath, ids: Sequence[Hashable] | None = None) -> None:
    """Refuses, before any training, an unknown extension or ids that its format cannot hold."""
    _prepared(path, () if ids is None else ids)


def write_vectors(
    path: StrPath, ids: Sequence[Hashable], vectors: np.ndarray, metadata: dict[str, Any]
) -> None:
    """Writes float32 vectors atomically. Equal contents give equal bytes."""
    prepared = _prepared(path, ids)
    try:
        json.dumps(metadata, sort_keys=True)
    except (TypeError, ValueError) as error:
        raise InputError(f"metadata must hold only what JSON can: {error}.") from error
    with atomic_path(path) as scratch:
        _format(path).write(scratch, prepared, vectors, metadata)


def read_vectors(path: StrPath) -> Contents:
    """Returns the ids, vectors and metadata of an export, a saved model or a checkpoint."""
    if Path(path).suffix.lower() in MODEL_SUFFIXES:
        from pyg_deepwalk.io.checkpoint import read_vectors as read_model

        return read_model(path)
    read = _format(path, *MODEL_SUFFIXES).read
    if not user_path(path).is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    try:
        return read(user_path(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except _DAMAGE as error:
        raise InputError(
            f"{path} is damaged or holds no vectors: {one_line(error)}. Export the vectors again."
        ) from error


def _format(path: StrPath, *others: str) -> _Format:
    if (suffix := Path(path).suffix.lower()) not in FORMATS:
        known = ", ".join([*FORMATS, *others])
        raise InputError(f"{path}: the extension picks the format of vectors. Use one of {known}.")
    return FORMATS[suffix]


def _prepared(path: StrPath, ids: Sequence[Hashable]) -> Any:
    prepare = _format(path).prepare
    try:
        return prepare(ids)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
