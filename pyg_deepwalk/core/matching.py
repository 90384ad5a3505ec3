"""Finding a graph's rows by id."""

import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import PAD
from pyg_deepwalk.core.messages import key, quote


class IdIndex:
    """Finds a row by its id or, failing that, by the id's text: a file's "7" is a graph's 7."""

    def __init__(self, ids: Sequence[Hashable]) -> None:
        self.ids = ids.tolist() if hasattr(ids, "tolist") else ids
        self._by_id = {node: row for row, node in enumerate(self.ids)}

    @cached_property
    def _by_text(self) -> dict[str, int]:
        rows: dict[str, int] = {}
        for row, text in enumerate(map(as_text, self.ids)):
            rows[text] = -1 if text in rows else row
        return rows

    def find(self, node: Hashable) -> int:
        """Returns the node's row, or -1."""
        row = self._by_id.get(node)
        return self._by_text.get(as_text(node), -1) if row is None else row


def as_text(value: object) -> str:
    """Returns the text by which a value is matched: trimmed, with accents composed, 7.0 as 7."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = unicodedata.normalize("NFC", str(value).strip().replace("\N{NO-BREAK SPACE}", " "))
    return text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdecimal() else text


class NodeFinder(IdIndex):
    """Also finds the nodes of a bipartite graph without their prefixes."""

    def __init__(self, ids: Sequence[Hashable]) -> None:
        super().__init__(ids)
        self.prefixes = _find_prefixes(self.ids)

    def is_node(self, text: str) -> bool:
        return any(self.find(prefix + text) >= 0 for prefix in ("", *self.prefixes))

    def match(self, values: list[Any], column: str, name: str) -> np.ndarray:
        """Returns the rows of the ids in a column of the table ``name``, with -1 for none."""

        def find(prefix: str) -> np.ndarray:
            nodes = (prefix + as_text(value) for value in values) if prefix else values
            return np.array([self.find(node) for node in nodes], np.int64)

        found = find("")
        if (found >= 0).any() or not self.prefixes:
            return found
        prefixes = [
            prefix for prefix in self.prefixes if key(prefix) == key(column)
        ] or self.prefixes
        by_kind = np.stack([find(prefix) for prefix in prefixes])
        if (both := (by_kind >= 0).sum(axis=0) > 1).any():
            raise InputError(
                f"{name}: {quote(values[both.argmax()])} is a node of both kinds. Name "
                f"the column of ids {prefixes[0][:-1]} or {prefixes[1][:-1]}, or add the prefixes."
            )
        return np.asarray(by_kind.max(axis=0))


def _find_prefixes(ids: Sequence[Hashable]) -> list[str]:
    """Returns the two prefixes of a bipartite graph's ids, or none."""
    prefixes: set[str] = set()
    for node in ids:
        if not isinstance(node, str) or ":" not in node or len(prefixes) > 2:
            return []
        prefixes.add(node[: node.index(":") + 1])
    return sorted(prefixes) if len(prefixes) == 2 else []


def number_sequences(
    sequences: Iterable[Iterable[Hashable]], ids: Sequence[Hashable] = ()
) -> tuple[np.ndarray, list[Hashable]]:
    """Returns all the nodes as rows, with ``PAD`` after each sequence, and the id of each row.

    The rows go on from those of ``ids`` in the order in which new ids are met.
    """
    rows = {node: row for row, node in enumerate(ids)}

    def numbered() -> Iterable[int]:
        for sequence in sequences:
            if isinstance(sequence, str) or not isinstance(sequence, Iterable):
                raise InputError(f"Each sequence must be a list of ids, not {sequence!r}.")
            for node in sequence.tolist() if hasattr(sequence, "tolist") else sequence:
                yield rows.setdefault(node, len(rows))
            yield PAD

    return np.fromiter(numbered(), np.int32), list(rows)
