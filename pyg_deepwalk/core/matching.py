"""Finding a graph's rows by id."""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import compress, repeat
from typing import Any, Self

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.graph import PAD, Graph
from pyg_deepwalk.core.messages import key, quote
from pyg_deepwalk.core.types import to_list

_NUMPY_SCALARS = (np.integer, np.floating, np.bool_, np.str_)
_WHOLE = re.compile(r"(-?\d+)\.0+")
_SCIENTIFIC = re.compile(r"-?\d\.(\d+)e\+(\d\d)")
_DECLARED_TYPE = re.compile(r"(?i)(?<=\w):(token|string|int|long|float|double)$|(?<=_ID)\(.*\)$")
# With more prefixes than this, a colon is just a part of ids that have no types.
_MAX_PREFIXES = 50
#: In place of a type's name, this stands for all nodes.
ANY = "any"


class IdIndex:
    """Finds a row by its id or, failing that, by the id's text: a file's "7" is a graph's 7.

    Attributes:
        ids: The ids in row order.
        exact: The row of each id, spelled exactly as in ``ids``.
    """

    def __init__(self, ids: Sequence[Hashable]) -> None:
        self.ids = to_list(ids)
        self.exact = dict(zip(self.ids, range(len(ids)), strict=True))

    def _text(self, node: Hashable) -> str:
        return as_text(node)

    @cached_property
    def _by_text(self) -> dict[str, int]:
        rows: dict[str, int] = {}
        for row, text in enumerate(map(self._text, self.ids)):
            rows[text] = -1 if text in rows else row
        return rows

    def find(self, node: Hashable) -> int:
        """Returns the node's row, or -1 if no id matches or several match equally well."""
        if (row := self.exact.get(node)) is None and (row := self.exact.get(str(node))) is None:
            return self._by_text.get(self._text(node), -1)
        return row

    def find_all(self, nodes: Sequence[Hashable], exact: bool = False) -> np.ndarray:
        """Returns each node's row, or -1. With ``exact``, other spellings do not match."""
        rows = np.fromiter(map(self.exact.get, nodes, repeat(-1)), np.int64, len(nodes))
        if not exact:
            rows[rows < 0] = list(map(self.find, compress(nodes, (rows < 0).tolist())))
        return rows


def in_row_order(values: Any, ids: Sequence[Hashable], name: str) -> Any:
    """Returns the values, sorted as ``ids`` if they have a pandas index that holds those."""
    if not hasattr(values, "iloc") or len(values) != len(ids):
        return values
    index, positions = values.index, np.arange(len(ids))
    if (integers := index.dtype.kind in "iu") and np.array_equal(index, positions):
        return values
    rows = IdIndex(ids).find_all(index.tolist())
    complete = np.array_equal(np.sort(rows), positions)
    if ((rows < 0) | (rows == positions)).all() or (integers and not complete):
        return values
    # Sorting a table leaves its earlier row numbers in the index, and they may equal the ids.
    if not complete or (integers and np.array_equal(np.sort(index), positions)):
        raise InputError(
            f"The index of {name} has nodes in another order than the graph. Sort it as the "
            "graph's ids with .reindex(), or give .to_numpy() if its rows are in that order."
        )
    return values.iloc[rows.argsort()]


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


def types_from_prefixes(
    ids: Sequence[Hashable], first: str | None = None, *, stated: bool = False
) -> tuple[np.ndarray | None, list[str]]:
    """Returns ``node_type`` and ``type_names`` for ids that spell their types.

    Args:
        ids: They have types if all are ``type:id``, and not addresses such as ``https://a.org``.
        first: The type that comes first. The others follow in the order of their first nodes.
        stated: Whether the user or a file says that there are types, however many.
    """
    numbers = {} if first is None else {first: 0}
    node_type = np.empty(len(ids), np.int32)
    for row, node in enumerate(ids):
        name, colon, rest = node.partition(":") if isinstance(node, str) else ("", "", "")
        if not colon or (name not in numbers and rest.startswith("//") and not stated):
            return None, []
        node_type[row] = numbers.setdefault(name, len(numbers))
    typed = stated or 2 <= len(numbers) <= _MAX_PREFIXES
    return (node_type, list(numbers)) if typed else (None, [])


class NodeFinder(IdIndex):
    """Also finds a node without its prefix, which is only a spelling, and selects nodes by type.

    Attributes:
        node_type: Each node's position in ``type_names``, or 0 if all are of one kind.
        type_names: The names of the types, or none.
    """

    def __init__(
        self,
        ids: Sequence[Hashable],
        node_type: np.ndarray | None = None,
        type_names: Sequence[str] = (),
    ) -> None:
        super().__init__(ids)
        self.node_type = np.zeros(len(ids), np.int32) if node_type is None else node_type
        self.type_names = tuple(type_names)

    @classmethod
    def of(cls, graph: Graph) -> Self:
        """Returns the finder for the nodes of a graph."""
        return cls(graph.ids, graph.node_type, graph.type_names)

    @cached_property
    def prefixes(self) -> list[str]:
        """What all the ids start with, such as ``["user:", "item:"]``, in the types' order."""
        if not self.type_names:
            return [f"{name}:" for name in types_from_prefixes(self.ids)[1]]
        prefixes = [f"{name}:" for name in self.type_names]
        own = zip(self.ids, self.node_type.tolist(), strict=True)
        return prefixes if all(str(node).startswith(prefixes[t]) for node, t in own) else []

    def _text(self, node: Hashable) -> str:
        """The text after a prefix is matched in the same way: user:7.0 is user:7."""
        kind, colon, own = (text := as_text(node)).partition(":")
        return f"{kind}:{as_text(own)}" if colon and self.prefixes else text

    def match(
        self,
        nodes: Sequence[Hashable],
        kind: str | None = None,
        name: str = "The list",
        remedy: str = "Add its prefix.",
    ) -> np.ndarray:
        """Returns each node's row, or -1. An id may lack its prefix if just one node has it.

        Args:
            nodes: The ids.
            kind: The prefix, without its colon, of the ids that have none. By default any.
            name: What holds the ids, for the error.
            remedy: What to do about an id that several nodes have.
        """
        rows = self.find_all(nodes)
        for i in np.flatnonzero(rows < 0).tolist():
            if len(found := self._without_prefix(as_text(nodes[i]), kind)) > 1:
                both = " or ".join(quote(self.ids[row]) for row in found[:2])
                raise InputError(f"{name}: {quote(nodes[i])} may be {both}. {remedy}")
            rows[i] = found[0] if found else -1
        return rows

    def is_node(self, text: str) -> bool:
        return self.find(text) >= 0 or bool(self._without_prefix(text, None))

    def kind_of_column(self, column: str) -> str | None:
        """Returns the kind of node that a column is named after, if any."""
        return next((p[:-1] for p in self.prefixes if key(p) == key(kind_name(column))), None)

    def named_type(self, node: Hashable) -> int:
        """Returns the type that the prefix of an unknown id asks for, or -1."""
        prefixes = self.prefixes if self.type_names else []
        return next((t for t, prefix in enumerate(prefixes) if str(node).startswith(prefix)), -1)

    def bare(self, row: int) -> Hashable:
        """Returns a node's id without its prefix."""
        return str(self.ids[row]).partition(":")[2] if self.prefixes else self.ids[row]

    def mask(self, kind: str) -> np.ndarray:
        """Returns a mask of the nodes of a type, or of all for ``ANY``.

        Where there are no types, as in a CSV file of vectors, ``kind`` selects ids by their start.
        """
        if (name := str(kind).removesuffix(":")) in self.type_names:
            return np.asarray(self.node_type == self.type_names.index(name))
        if kind == ANY:
            return np.ones(len(self.ids), bool)
        if not self.type_names:
            mask = np.array([str(node).startswith(f"{name}:") for node in self.ids], bool)
            if mask.any():
                return mask
        kinds = " or ".join(self.type_names or [prefix[:-1] for prefix in self.prefixes])
        remedy = f"Choose {kinds}" if kinds else "Read the graph with bipartite, or drop it"
        raise InputError(f"No node is of the kind {kind!r}. {remedy}.")

    def _without_prefix(self, text: str, kind: str | None) -> list[int]:
        """Returns the rows that 7 may stand for, such as that of p:7, or else those for p7."""
        prefixes = [p for p in self.prefixes if kind in (None, ANY, p, p[:-1])]
        if rows := [row for p in prefixes if (row := self.find(p + text)) >= 0]:
            return rows
        joined = (p + text[len(p) - 1 :] for p in prefixes if text.startswith(p[:-1]))
        return [row for row in map(self.find, joined) if row >= 0]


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
            for node in to_list(sequence):
                yield rows.setdefault(node, len(rows))
            yield PAD

    nodes = np.fromiter(numbered(), np.int32)
    if not len(ids):
        return nodes, list(rows)
    new = (found := IdIndex(ids).find_all(list(rows))) < 0
    found[new] = len(ids) + np.arange(new.sum())
    return np.append(found, PAD).astype(np.int32)[nodes], [*ids, *compress(rows, new)]
