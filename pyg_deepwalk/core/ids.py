"""Ids that are whole numbers, kept in one array."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

_BLOCK = 2**16


class IntegerIds(Sequence[Any]):
    """Distinct ids that read like a list, in 8 bytes each. A Python object would take 60.

    Attributes:
        numbers: An int64 array.
        as_text: Whether each id is the string of its number, as in a text file.
    """

    def __init__(self, numbers: np.ndarray, as_text: bool) -> None:
        self.numbers, self.as_text = numbers, as_text

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, index: Any) -> Any:
        found = self.numbers[index].tolist()
        if not self.as_text:
            return found
        return list(map(str, found)) if isinstance(found, list) else str(found)

    def __iter__(self) -> Iterator[Any]:
        for start in range(0, len(self), _BLOCK):
            yield from self[start : start + _BLOCK]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | IntegerIds) and self[:] == other[:]

    def __repr__(self) -> str:
        return repr(self[:])

    def tolist(self) -> list[Any]:
        return list(self)
