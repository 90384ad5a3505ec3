"""Finding a graph's rows by id."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import compress, repeat
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import PAD
from pyg_deepwalk.core.messages import key, quote

_NUMPY_SCALARS = (np.integer, np.floating, np.bool_, np.str_)
_WHOLE = re.compile(r"(-?\d+)\.0+")
_SCIENTIFIC = re.compile(r"-?\d\.(\d+)e\+(\d\d)")
_DECLARED_TYPE = re.compile(r"(?i)(?<=\w):(token|string|int|long|float|double)$|(?<=_ID)\(.*\)$")
# With more prefixes than this, a colon is just a part of the ids.
_MAX_KINDS = 50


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
    if "." not in text:
        return text
    # As numpy.savetxt writes numbers, unless digits were rounded away.
    if (found := _SCIENTIFIC.fullmatch(text)) and len(found[1]) >= int(found[2]):
        return str(int(number)) if (number := Decimal(text)) == int(number) else text
    return found[1] if (found := _WHOLE.fullmatch(text)) else text


def kind_name(column: str) -> str:
    """Returns a column's name as it stands in a prefix: without a declared type or any colon."""
    return _DECLARED_TYPE.sub("", column).strip(":").replace(":", "_")


class NodeFinder(IdIndex):
    """Also finds the nodes of a bipartite or typed graph without their prefixes."""

    @cached_property
    def prefixes(self) -> list[str]:
        """The prefixes of a bipartite or typed graph's ids, or none."""
        found: set[str] = set()
        for node in self.ids:
            if not isinstance(node, str) or ":" not in node or len(found) > _MAX_KINDS:
                return []
            found.add(node[: node.index(":") + 1])
        return sorted(found) if 2 <= len(found) <= _MAX_KINDS else []

    def find(self, node: Hashable) -> int:
        """Also matches the text after a prefix: user:7.0 is user:7."""
        if (row := super().find(node)) < 0 and isinstance(node, str) and ":" in node:
            kind, _, own = node.partition(":")
            return super().find(f"{kind}:{as_text(own)}") if self.prefixes else -1
        return row

    def is_node(self, text: str) -> bool:
        spellings = [text, *(p + text for p in self.prefixes), *self._with_colon(text)]
        return any(self.find(spelling) >= 0 for spelling in spellings)

    def _with_colon(self, text: str) -> list[str]:
        """The ids that a text such as p7 may stand for: here p:7."""
        return [p + text[len(p) - 1 :] for p in self.prefixes if text.startswith(p[:-1])]

    def match(self, values: list[Any], column: str, name: str) -> np.ndarray:
        """Returns the rows of the ids in a column of the table ``name``, with -1 for none."""
        found = self.find_all(values)
        if (found >= 0).any() or not self.prefixes:
            return found
        named = [prefix for prefix in self.prefixes if key(prefix) == key(kind_name(column))]
        prefixes = named or self.prefixes
        by_kind = np.stack([self.find_all([p + as_text(v) for v in values]) for p in prefixes])
        if by_kind.max(initial=-1) < 0:
            options = (self._with_colon(as_text(value)) for value in values)
            return np.array([max(map(self.find, each), default=-1) for each in options], np.int64)
        if (both := (by_kind >= 0).sum(axis=0) > 1).any():
            prefixes = list(compress(prefixes, by_kind[:, both.argmax()] >= 0))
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
