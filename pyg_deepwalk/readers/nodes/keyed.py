"""Tables with a row for a node, joined to a graph on the node's id."""

import logging
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.labels import PART_NAMES
from pyg_deepwalk.core.matching import NodeFinder
from pyg_deepwalk.core.messages import count, key, quote, some
from pyg_deepwalk.core.types import is_instance, is_path, is_table
from pyg_deepwalk.readers.cells import without_id
from pyg_deepwalk.readers.files import File
from pyg_deepwalk.readers.headers import is_header
from pyg_deepwalk.readers.nodes.lines import count_line, frame_table, read_ragged
from pyg_deepwalk.readers.numbers import is_number
from pyg_deepwalk.readers.options import FORMATS, LabelOptions, TableOptions
from pyg_deepwalk.readers.parts import text_table
from pyg_deepwalk.readers.table import Rows, Table
from pyg_deepwalk.readers.text.delimited import TextTable
from pyg_deepwalk.readers.text.layout import find_layout

logger = logging.getLogger(__name__)
_ID_NAMES = ("id", "nodeid", "node", "vertex", "vertexid")
#: From a table's ids and their column's name to their rows, and the graph's ids with any new ones.
Locate = Callable[[list[Any], str], tuple[np.ndarray, Sequence[Hashable]]]
_RAGGED = "Fix the line. A node with several labels takes one row for each."


@dataclass(frozen=True)
class Joined:
    """Columns of a keyed table, and the graph's row for each of their rows (-1 for none)."""

    rows: Rows
    nodes: np.ndarray
    ids: Sequence[Hashable]

    def only(self, rows: np.ndarray) -> "Joined":
        """Returns the nodes and places of some rows, without the columns."""
        return Joined(Rows([], [], self.rows.place).take(rows), self.nodes[rows], self.ids)

    def refuse_conflicts(self, values: np.ndarray, what: str) -> None:
        """Refuses rows that give one node different values. Every row must have a node."""
        _, first, group = np.unique(self.nodes, return_index=True, return_inverse=True)
        if len(differs := np.argwhere(values != values[first[group]])):
            node = quote(self.ids[self.nodes[row := int(differs[0, 0])]])
            raise InputError(f"{self.rows.place(row)}: {node} has a second {what}. Keep one.")


class KeyedTable:
    """A table keyed by node id.

    Args:
        source: A text or Parquet file, a DataFrame, a Series, or a mapping from id to value.
        ids: The graph's ids, in row order.
        how: How to read it. With ``LabelOptions``, a line may have several labels.
        expected: Columns that the user named, by which a header is known.
    """

    def __init__(
        self, source: Any, ids: Sequence[Hashable], how: TableOptions, expected: Sequence[object]
    ) -> None:
        self._how, self._labels = how, how if isinstance(how, LabelOptions) else None
        self.index, id_column = NodeFinder(ids), how.id_column
        self._expected = {key(c) for c in (id_column, *expected) if c and isinstance(c, str)}
        self._id_names = {*_ID_NAMES, *map(key, self.index.prefixes)}
        self.table = self._open(source)
        self.id_column = (
            self._find_ids() if id_column is None else self.table.require(id_column, "id_column")
        )
        self.others = [i for i in self.table.content() if i != self.id_column]
        if not self.others:
            raise InputError(f"{self.table.name} needs a column of ids and a column of values.")

    def names_parts(self, column: int) -> bool:
        """Whether any of a column's first cells says train, valid or test."""
        return any(key(cell) in PART_NAMES for cell in self.table.cells(column))

    def set_aside(self, columns: Sequence[int]) -> None:
        """Keeps columns from being taken by default, unless there are no others."""
        self.others = [i for i in self.others if i not in columns] or self.others

    def choose(self, column: int | str | None, usual: Sequence[str], what: str) -> int:
        """Returns the column named, or the only one, or the one whose name fits a pattern."""
        if column is not None:
            return self.table.require(column, "column")
        for pattern in (".*", *usual):
            found = [i for i in self.others if re.fullmatch(pattern, key(self.table.names[i]))]
            if len(found) == 1 and (pattern == ".*" or not self._are_names(found[0])):
                return found[0]
        lines = self._labels and isinstance(self.table, TextTable) and not any(self.table.names)
        every = f", or give separator={self.table.delimiter or ' '!r} if all do" if lines else ""
        raise InputError(
            f"{self.table.name}: which of {self.table.listing(self.others)} holds the {what}? "
            f"Name it with the option column (for labels, --label.column){every}."
        )

    def _are_names(self, column: int) -> bool:
        """Whether a column gives nearly each node a word of its own, as Gephi's Label does."""
        words = [cell for cell in self.table.cells(column) if self._labels and not is_number(cell)]
        return len(set(words)) > max(2, 0.9 * len(self.table.sample))

    def join(
        self, coded: Sequence[int] = (), plain: Sequence[int] = (), locate: Locate | None = None
    ) -> Joined:
        """Reads columns. Unless ``locate`` finds the rows, ids that match no node are reported."""
        rows = self.table.read([self.id_column, *coded], plain)
        rows = rows if locate is None else rows.take(~without_id(rows.coded[0]))
        used, codes = np.unique(rows.coded[0].codes, return_inverse=True)
        listed, column = rows.coded[0].value_list(), self.table.names[self.id_column]
        found, ids = (locate or self._match)([listed[i] for i in used], column)
        return Joined(Rows(rows.coded[1:], rows.plain, rows.place), found[codes], ids)

    def find(self, values: list[Any], column: str) -> tuple[np.ndarray, Sequence[Hashable]]:
        """Returns the rows of a column of ids, with -1 for none, and the graph's ids."""
        name, remedy = self.table.name, "Name the column of ids after their kind, or add prefixes."
        found = self.index.match(values, self.index.kind_of_column(column), name, remedy)
        if not (found >= 0).any():
            raise InputError(
                f"{name}: no id matches a node. It has {some(values) or 'no rows'}, and the graph "
                f"has {some(self.index.ids)}. Check the ids, or name their column with id_column."
            )
        return found, self.index.ids

    def _match(self, values: list[Any], column: str) -> tuple[np.ndarray, Sequence[Hashable]]:
        found, ids = self.find(values, column)
        if strays := [value for value, row in zip(values, found, strict=True) if row < 0]:
            what = count(len(strays), "id")
            logger.warning("%s: %s matched no node: %s.", self.table.name, what, some(strays))
        return found, ids

    def _open(self, source: Any) -> Table:
        if is_path(source):
            file = File.at(source, self._how.encoding or "utf-8", self._how.sheet)
            if file.suffix == ".mat" and self._labels:
                from pyg_deepwalk.readers.matrices import read_matlab_labels

                return frame_table(read_matlab_labels(file, self._labels.column), str(file))
            if file.suffix not in FORMATS["parquet"][0]:
                return self._open_text(file)
        from pyg_deepwalk.readers import frames

        if is_path(source):
            return frames.ParquetTable(file)
        if is_instance(source, "pandas", "DataFrame"):
            return self._with_index(frames.FrameTable(source))
        if is_table(source):
            return frames.FrameTable(frames.as_frame(source))
        if isinstance(source, Mapping) or is_instance(source, "pandas", "Series"):
            return frames.from_mapping(source)
        raise InputError(
            f"A {type(source).__name__} has no ids to join on. "
            "Give a file's path, a DataFrame or a mapping from id to value."
        )

    def _open_text(self, file: File) -> Table:
        file.refuse_foreign()
        counts = None if self._how.header is False else count_line(file.head())
        judge = partial(is_header, names=self._expected | self._id_names, is_id=self._starts_data)
        how = judge, None if self._labels else _RAGGED, self._how.delimiter, counts
        layout = find_layout(file, self._how.header if counts is None else False, *how)
        # A first row that names no node loses nothing by being taken as the header.
        if layout.unsure and not set(layout.sample[0]) & {c for r in layout.sample[1:] for c in r}:
            layout = find_layout(file, True, *how)
        table = text_table(file, layout, _RAGGED)
        if self._labels is not None:
            listed = self._labels.separator == (layout.delimiter or " ") and not any(layout.names)
            if listed or not table.is_even():
                return read_ragged(file, layout, self._labels)
        return table

    def _with_index(self, table: Any) -> Table:
        """Takes a frame's unnamed index as its ids, where no column is."""
        named = self._how.id_column is not None or self._id_names & set(map(key, table.names))
        if named or table.index_was_named:
            return table
        if len(table.names) == 1 or table.frame.index.dtype.kind not in "iu":
            return table.with_index("id")
        # Row numbers, and any column of small counts, match a graph's ids by chance.
        found = [set(filter(self.index.is_node, table.cells(i))) for i in range(len(table.names))]
        if not any(2 * len(f) > len(table.sample) or not all(map(is_number, f)) for f in found):
            raise InputError(
                f"{table.name}: are the ids its index or a column? Name the column with "
                "id_column, or give the index a name."
            )
        return table

    def _starts_data(self, cell: str) -> bool:
        return is_number(cell) or self.index.is_node(cell)

    def _find_ids(self) -> int:
        table = self.table
        for name in _ID_NAMES:
            if (position := table.find(name)) is not None:
                return position
        kinds = [i for p in self.index.prefixes if (i := table.find(p[:-1])) is not None]
        if kinds:  # A log has a column for each kind. The values belong to the one that fixes them.
            values = [table.cells(i) for i, n in enumerate(table.names) if key(n) in self._expected]
            ids = {i: table.cells(i) for i in kinds}
            return min(
                kinds, key=lambda i: len({*zip(ids[i], *values, strict=True)}) / len({*ids[i], ""})
            )
        columns = table.content() if any(table.names) else []
        columns = [i for i in columns if key(table.names[i]) not in self._expected]
        return max(
            columns, key=lambda i: sum(map(self.index.is_node, set(table.cells(i)))), default=0
        )
