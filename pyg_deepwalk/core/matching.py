"""Finding a graph's rows by id."""

import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from itertools import compress, repeat
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import PAD
from pyg_deepwalk.core.messages import key, quote

_NUMPY_SCALARS = (np.integer, np.floating, np.bool_, np.str_)


class IdIndex:
    """Finds a row by its id or, failing that, by the id's text: a file's "7" is a graph's 7.

    Attributes:
        ids: The ids in row order.
        exact: The row of each id, spelled exactly as in ``ids``.
    """

    def __init__(self, ids: Sequence[Hashable]) -> None:
        self.ids = ids.tolist() if hasattr(ids, "tolist") else ids
        self.exact = dict(zip(self.ids, range(len(ids)), strict=True))

    @cached_property
    def _by_text(self) -> dict[str, int]:
        rows: dict[str, int] = {}
        for row, text in enumerate(map(as_text, self.ids)):
            rows[text] = -1 if text in rows else row
        return rows

    def find(self, node: Hashable) -> int:
        """Returns the node's row, or -1 if no id matches or several match equally well."""
        if (row := self.exact.get(node)) is None and (row := self.exact.get(str(node))) is None:
            return self._by_text.get(as_text(node), -1)
        return row

    def find_all(self, nodes: Sequence[Hashable], exact: bool = False) -> np.ndarray:
        """Returns each node's row, or -1. With ``exact``, other spellings do not match."""
        rows = np.fromiter(map(self.exact.get, nodes, repeat(-1)), np.int64, len(nodes))
        if not exact:
            rows[rows < 0] = list(map(self.find, compress(nodes, (rows < 0).tolist())))
        return rows


def to_python(node: Any) -> Any:
    """Returns an id with Python's numbers and strings in place of NumPy's."""
    if isinstance(node, tuple):
        return tuple(map(to_python, node))
    return node.item() if isinstance(node, _NUMPY_SCALARS) else node


def as_text(value: object) -> str:
    """Returns the text by which a value is matched: trimmed, with accents composed, 7.0 as 7."""
    if isinstance(value := to_python(value), float) and value.is_integer():
        value = int(value)
    text = unicodedata.normalize("NFC", str(value).strip().replace("\N{NO-BREAK SPACE}", " "))
    return text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdecimal() else text


class NodeFinder(IdIndex):
    """Also finds the nodes of a bipartite graph without their prefixes."""

    @cached_property
    def prefixes(self) -> list[str]:
        """The two prefixes of a bipartite graph's ids, or none."""
        found: set[str] = set()
        for node in self.ids:
            if not isinstance(node, str) or ":" not in node or len(found) > 2:
                return []
            found.add(node[: node.index(":") + 1])
        return sorted(found) if len(found) == 2 else []

    def is_node(self, text: str) -> bool:
        return any(self.find(prefix + text) >= 0 for prefix in ("", *self.prefixes))

    def match(self, values: list[Any], column: str, name: str) -> np.ndarray:
        """Returns the rows of the ids in a column of the table ``name``, with -1 for none."""
        found = self.find_all(values)
        if (found >= 0).any() or not self.prefixes:
            return found
        named = [prefix for prefix in self.prefixes if key(prefix) == key(column)]
        prefixes = named or self.prefixes
        by_kind = np.stack([self.find_all([p + as_text(v) for v in values]) for p in prefixes])
        if (both := (by_kind >= 0).sum(axis=0) > 1).any():
            raise InputError(
                f"{name}: {quote(values[both.argmax()])} is a node of both kinds. Name "
                f"the column of ids {prefixes[0][:-1]} or {prefixes[1][:-1]}, or add the prefixes."
            )
        return np.asarray(by_kind.max(axis=0))

    def match_each(self, nodes: list[Any]) -> np.ndarray:
        """As :meth:`match`, for a list in which only some ids may have their prefix."""
        return np.array([self.match([node], "", "The list")[0] for node in nodes], np.int64)


def number_sequences(
    sequences: Iterable[Iterable[Hashable]], ids: Sequence[Hashable] = ()
) -> tuple[np.ndarray, list[Hashable]]:
    """Returns all the nodes as rows, with ``PAD`` after each sequence, and the id of each row.

    A node that matches one of ``ids`` gets its row. New ids follow in order of first appearance.
    """
    rows: dict[Hashable, int] = {}

    def numbered() -> Iterable[int]:
        for sequence in sequences:
            if isinstance(sequence, str) or not isinstance(sequence, Iterable):
                raise InputError(f"Each sequence must be a list of ids, not {sequence!r}.")
            for node in sequence.tolist() if hasattr(sequence, "tolist") else sequence:
                yield rows.setdefault(node, len(rows))
            yield PAD

    nodes = np.fromiter(numbered(), np.int32)
    if not len(ids):
        return nodes, list(rows)
    new = (found := IdIndex(ids).find_all(list(rows))) < 0
    found[new] = len(ids) + np.arange(new.sum())
    return np.append(found, PAD).astype(np.int32)[nodes], [*ids, *compress(rows, new)]
