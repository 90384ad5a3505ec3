"""NumPy files, which are written and read without pickle."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.io.ids import decode_ids, encode_ids, id_text
from pyg_deepwalk.io.sizes import require_unpacking
from pyg_deepwalk.io.vectors import common

# NumPy pads all strings to the longest, so one long id among many could fill the disk.
MAX_PADDED_CHARACTERS = 2**28


def prepare_npz(ids: Sequence[Hashable]) -> tuple[np.ndarray, str]:
    """Returns the ids as int64, as strings, or else as the bytes of one JSON list."""
    plain, storage = common.storable_ids(ids)
    if storage == "int64":
        return np.array(plain, np.int64), storage
    if storage == "text" and len(plain) * max(map(len, plain), default=0) <= MAX_PADDED_CHARACTERS:
        return np.array(plain, str), storage
    return np.frombuffer(encode_ids(plain).encode(), np.uint8), "json"


def write_npz(path: Path, ids: tuple[np.ndarray, str], contents: common.Contents) -> None:
    header: dict[str, Any] = {common.HEADER_KEY: common.write_header(ids[1], contents)}
    with path.open("wb") as file:
        np.savez(file, ids=ids[0], vectors=contents.vectors, **header)


def read_npz(path: Path) -> common.Contents:
    with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as arrays:
        assert arrays.zip is not None
        require_unpacking(arrays.zip, "it")
        text = arrays.get(common.HEADER_KEY)
        header = common.read_header(None if text is None else str(text))
        if not {"ids", "vectors"} <= set(arrays):
            raise ValueError(f"it needs the arrays ids and vectors, and has {list(arrays)}")
        ids, vectors = arrays["ids"], arrays["vectors"]
    if ids.ndim != 1:
        raise ValueError("its ids are not a flat list")
    if header.id_storage == "json":
        return header.contents(decode_ids(ids.tobytes().decode()), vectors)
    ids = np.char.decode(ids, "utf-8") if ids.dtype.kind == "S" else ids
    return header.contents(ids.tolist(), vectors)


def prepare_npy(ids: Sequence[Hashable]) -> None:
    """A bare matrix loses nothing only where each id is its row's number."""
    for row, node in enumerate(ids):
        if id_text(node) != str(row):
            raise InputError(
                f"A .npy file holds no ids, but row {row} has the id {node!r}. Save as .npz."
            )


def write_npy(path: Path, ids: None, contents: common.Contents) -> None:
    with path.open("wb") as file:
        np.save(file, contents.vectors)


def read_npy(path: Path) -> common.Contents:
    with path.open("rb") as file:
        vectors = np.lib.format.read_array(file, allow_pickle=False)
    return common.Contents(range(len(np.atleast_1d(vectors))), vectors, {})
