"""What the formats share: the versioned header, and the choice of how to store ids."""

import json
import re
import zlib
from base64 import b64decode, b64encode
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.matching import types_from_prefixes
from pyg_deepwalk.io.ids import decode_ids, encode_ids, id_text, ids_as_text

VERSION = 2
HEADER_KEY = "pyg_deepwalk"
# NumPy drops a trailing NUL, and Arrow refuses a lone surrogate.
_UNSAFE = re.compile(r"[\0\ud800-\udfff]")


class Contents(NamedTuple):
    """What a file of vectors holds: the arguments of ``Embeddings``."""

    ids: Sequence[Hashable]
    vectors: np.ndarray
    metadata: dict[str, Any]
    node_type: np.ndarray | None = None
    type_names: Sequence[str] = ()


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


def write_header(id_storage: str, contents: Contents) -> str:
    """Returns the JSON that a file keeps under ``HEADER_KEY``.

    The types go here, so that a table still has just the ids and the dimensions as its columns.
    """
    header = {"version": VERSION, "ids": id_storage, "metadata": contents.metadata, "types": None}
    if contents.node_type is not None:
        packed = b64encode(zlib.compress(contents.node_type.astype("<i4").tobytes())).decode()
        ids = _checksum(contents.ids)
        header["types"] = {"names": contents.type_names, "rows": packed, "ids": ids}
    return json.dumps(header, sort_keys=True)


class Header(NamedTuple):
    """What :func:`write_header` wrote."""

    id_storage: str | None
    metadata: dict[str, Any]
    version: int = VERSION
    types: dict[str, Any] | None = None

    def contents(self, ids: Sequence[Hashable], vectors: np.ndarray) -> Contents:
        """Returns a file's rows with their metadata and their types."""
        match self.types:
            case {"names": list(names), "rows": str(packed), "ids": same} if same == _checksum(ids):
                data = zlib.decompressobj().decompress(b64decode(packed), 4 * len(ids) + 4)
                return Contents(ids, vectors, self.metadata, np.frombuffer(data, "<i4"), names)
            case None if self.version > 1:
                return Contents(ids, vectors, self.metadata)
        # Version 1 stored no types, and another tool may have sorted or filtered the rows.
        return Contents(ids, vectors, self.metadata, *types_from_prefixes(ids))


def read_header(text: str | bytes | None) -> Header:
    """Undoes :func:`write_header`. Another program's file has no header."""
    if text is None:
        return Header(None, {})
    match header := json.loads(text):
        case {"version": int(version)} if version > VERSION:
            raise InputError(f"Its format, version {version}, is too new. Upgrade pyg-deepwalk.")
        case {"version": int(version), "ids": str(id_storage), "metadata": dict(metadata)}:
            return Header(id_storage, metadata, version, header.get("types"))
    raise ValueError("its header is incomplete")


def _checksum(ids: Sequence[Hashable]) -> int:
    return zlib.crc32("\n".join(map(id_text, ids)).encode(errors="surrogatepass"))
