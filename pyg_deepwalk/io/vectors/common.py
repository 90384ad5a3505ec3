"""What the formats share: the versioned header, and the choice of how to store ids."""

import json
import re
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.io.ids import decode_ids, encode_ids, ids_as_text

VERSION = 1
HEADER_KEY = "pyg_deepwalk"
# NumPy drops a trailing NUL, and Arrow refuses a lone surrogate.
_UNSAFE = re.compile(r"[\0\ud800-\udfff]")

Contents = tuple[Sequence[Hashable], np.ndarray, dict[str, Any]]


def column_names(vectors: np.ndarray) -> list[str]:
    """Returns the name of each dimension in a table."""
    return [f"dim_{i}" for i in range(vectors.shape[1])]


def storable_ids(ids: Sequence[Hashable]) -> tuple[list[Any], str]:
    """Returns plain Python ids and how to store them: as ``int64``, ``text`` or ``json``."""
    try:
        plain: list[Any] = decode_ids(encode_ids(ids))
    except InputError:  # Dates, UUIDs and the like stay whole as their text.
        plain = ids_as_text(ids)
    kinds = set(map(type, plain))
    if kinds == {int} and min(plain) >= -(2**63) and max(plain) < 2**63:
        return plain, "int64"
    if kinds <= {str} and not _UNSAFE.search("".join(plain)):
        return plain, "text"
    return plain, "json"


def write_header(id_storage: str, metadata: dict[str, Any]) -> str:
    """Returns the JSON that a file keeps under ``HEADER_KEY``."""
    return json.dumps({"version": VERSION, "ids": id_storage, "metadata": metadata}, sort_keys=True)


def read_header(text: str | bytes | None) -> tuple[str | None, dict[str, Any]]:
    """Undoes :func:`write_header`. Another program's file has no header."""
    if text is None:
        return None, {}
    match json.loads(text):
        case {"version": int(version)} if version > VERSION:
            raise InputError(f"Its format, version {version}, is too new. Upgrade pyg-deepwalk.")
        case {"version": int(), "ids": str(id_storage), "metadata": dict(metadata)}:
            return id_storage, metadata
    raise ValueError("its header is incomplete")
