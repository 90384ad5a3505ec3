"""Node ids in files: as JSON that keeps their types, or as plain text."""

import json
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.matching import to_python


def encode_ids(ids: Iterable[Hashable]) -> str:
    """Returns ids as ASCII JSON: text, numbers, booleans, ``None``, and tuples of those."""
    return json.dumps(list(ids), separators=(",", ":"), default=_storable)


def decode_ids(text: str) -> list[Hashable]:
    """Undoes :func:`encode_ids`."""
    try:
        ids = json.loads(text)
        if not isinstance(ids, list):
            raise ValueError("not a list")
        return [_hashable(item) for item in ids]
    except (ValueError, RecursionError) as error:
        raise InputError("The stored ids are damaged. Save the file again.") from error


def id_text(node: Hashable) -> str:
    """Returns an id as a text file holds it."""
    return node if type(node) is str else str(to_python(node))


def ids_as_text(ids: Sequence[Hashable]) -> list[str]:
    """Returns the text of each id, and refuses ids that their text would not tell apart."""
    texts = [id_text(node) for node in ids]
    if len(set(texts)) < len(texts):
        text = Counter(texts).most_common(1)[0][0]
        first, second, *_ = (node for node in ids if id_text(node) == text)
        raise InputError(
            f"The ids {first!r} and {second!r} are the same as text. "
            "Rename one, or save as .parquet or .npz."
        )
    try:
        "".join(texts).encode()
    except UnicodeEncodeError as error:
        character = error.object[error.start]
        raise InputError(
            f"An id holds {character!r}, which UTF-8 cannot store. Save as .parquet or .npz."
        ) from error
    return texts


def _storable(node: Any) -> Any:
    if isinstance(plain := to_python(node), int | float):
        return plain
    raise InputError(
        f"The id {node!r} is a {type(node).__name__}, which cannot be stored. "
        "Use text, numbers or tuples of them as ids."
    )


def _hashable(item: Any) -> Hashable:
    if isinstance(item, dict):
        raise ValueError("not an id")
    return tuple(map(_hashable, item)) if isinstance(item, list) else item
