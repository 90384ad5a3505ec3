"""Tables with a row for a node, joined to a graph on the node's id."""

import logging
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.labels import PART_NAMES
from pyg_deepwalk.core.matching import NodeFinder
from pyg_deepwalk.core.messages import count, key, quote, some
from pyg_deepwalk.core.types import is_instance, is_path, is_table
from pyg_deepwalk.readers.cells import refuse_rounded, without_id
from pyg_deepwalk.readers.files import File
from pyg_deepwalk.readers.headers import is_header
from pyg_deepwalk.readers.ids import Coded
from pyg_deepwalk.readers.nodes.lines import count_line, frame_table, read_ragged
from pyg_deepwalk.readers.numbers import is_number
from pyg_deepwalk.readers.options import FORMATS, LabelOptions, TableOptions
from pyg_deepwalk.readers.parts import text_table
from pyg_deepwalk.readers.table import Rows, Table
from pyg_deepwalk.readers.text.layout import find_layout

logger = logging.getLogger(__name__)
_ID_NAMES = ("id", "nodeid", "node", "vertex", "vertexid")
#: The graph's row for each of a table's ids (-1 for none), and the graph's ids with any new ones.
type Located = tuple[np.ndarray, Sequence[Hashable]]
#: It takes a table's ids and their column's name.
type Locate = Callable[[list[Any], str], Located]
_RAGGED = "Fix the line. A node with several labels takes one row for each."


def refuse_conflicts(rows: Rows, values: np.ndarray, what: str) -> None:
    """Refuses joined rows that give one node different values."""
    nodes = rows.coded[0]
    _, first, group = np.unique(nodes.codes, return_index=True, return_inverse=True)
    if len(differs := np.argwhere(values != values[first[group]])):
        node = quote(nodes.values[nodes.codes[row := int(differs[0, 0])]])
        raise InputError(f"{rows.place(row)}: {node} has a second {what}. Keep one.")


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
        self.index = NodeFinder(ids)
        self._expected = {key(c) for c in (how.id_column, *expected) if c and isinstance(c, str)}
        self._id_names = {*_ID_NAMES, *map(key, self.index.prefixes)}
        self.table = self._open_file(source) if is_path(source) else self._open(source)
        self.id_column = self._find_ids()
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
        lines = self._labels and self.table.is_text and not any(self.table.names)
        every = f", or give separator={self.table.delimiter or ' '!r} if all do" if lines else ""
        raise InputError(
            f"{self.table.name}: which of {self.table.listing(self.others)} holds the {what}? "
            f"Name it with the option column (for labels, --label.column){every}."
        )

    def _are_names(self, column: int) -> bool:
        """Whether a column gives nearly each node a word of its own, as Gephi's Label does."""
        words = [cell for cell in self.table.cells(column) if self._labels and not is_number(cell)]
        return len(set(words)) > max(2, 0.9 * len(self.table.sample))

    def join(self, coded: list[int], plain: list[int], locate: Locate | None = None) -> Rows:
        """Reads the rows that match a node. Their first column holds the graph's ids and rows."""
        rows = self.table.read([self.id_column, *coded], plain)
        rows = rows.take(~without_id(rows.coded[0]))
        refuse_rounded(rows.coded[0], rows.place)
        used, codes = np.unique(rows.coded[0].codes, return_inverse=True)
        listed, column = rows.coded[0].value_list(), self.table.names[self.id_column]
        found, ids = (locate or self.match)([listed[i] for i in used], column)
        rows.coded[0] = Coded(ids, found[codes])
        return rows.take(found[codes] >= 0)

    def match(self, values: list[Any], column: str, warn: bool = True) -> Located:
        """Finds the rows of a column of ids. At least one must match."""
        name, remedy = self.table.name, "Name the column of ids after their kind, or add prefixes."
        found = self.index.match(values, self.index.kind_of_column(column), name, remedy)
        strays = [value for value, row in zip(values, found, strict=True) if row < 0]
        if len(strays) == len(values):
            raise InputError(
                f"{name}: no id matches a node. It has {some(values) or 'no rows'}, and the graph "
                f"has {some(self.index.ids)}. Check the ids, or name their column with id_column."
            )
        if strays and warn:
            what = count(len(strays), "id")
            logger.warning("%s: %s matched no node: %s.", name, what, some(strays))
        return found, self.index.ids

    def _open_file(self, path: Any) -> Table:
        how, labels = self._how, self._labels
        file = File.at(path, how.encoding or "utf-8", how.sheet)
        if file.suffix in FORMATS["parquet"][0]:
            from pyg_deepwalk.readers.frames import read_parquet

            return read_parquet(file)
        if file.suffix == ".mat" and labels:
            from pyg_deepwalk.readers.matrices import read_matlab_labels

            return frame_table(read_matlab_labels(file, labels.column), str(file))
        file.refuse_foreign()
        counts = None if how.header is False else count_line(file.head())
        judge = partial(is_header, names=self._expected | self._id_names, is_id=self._starts_data)
        rules = judge, None if labels else _RAGGED, how.delimiter, counts
        layout = find_layout(file, how.header if counts is None else False, *rules)
        # A first row that names no node loses nothing by being taken as the header.
        if layout.unsure and not set(layout.sample[0]) & {c for r in layout.sample[1:] for c in r}:
            layout = find_layout(file, True, *rules)
        table = text_table(file, layout, _RAGGED)
        listed = labels and labels.separator == (layout.delimiter or " ") and not any(layout.names)
        if labels and (listed or not table.is_even()):
            return read_ragged(file, layout, labels)
        return table

    def _open(self, source: Any) -> Table:
        from pyg_deepwalk.readers import frames

        if isinstance(source, Mapping) or is_instance(source, "pandas", "Series"):
            return frames.from_mapping(source)
        if not is_table(source):
            remedy = "Give a file's path, a DataFrame or a mapping from id to value."
            raise InputError(f"A {type(source).__name__} has no ids to join on. {remedy}")
        table = frames.FrameTable(frames.as_frame(source))
        named = self._how.id_column is not None or self._id_names & set(map(key, table.names))
        if named or table.index_was_named or table.frame is not source:
            return table
        if len(table.names) == 1 or source.index.dtype.kind not in "iu":
            return table.with_index("id")
        # Row numbers, and any column of small counts, match a graph's ids by chance.
        found = [set(filter(self.index.is_node, table.cells(i))) for i in range(len(table.names))]
        if not any(2 * len(f) > len(table.sample) or not all(map(is_number, f)) for f in found):
            remedy = "Name the column with id_column, or give the index a name."
            raise InputError(f"{table.name}: are the ids its index or a column? {remedy}")
        return table

    def _starts_data(self, cell: str) -> bool:
        return is_number(cell) or self.index.is_node(cell)

    def _find_ids(self) -> int:
        table = self.table
        if self._how.id_column is not None:
            return table.require(self._how.id_column, "id_column")
        if named := [i for name in _ID_NAMES if (i := table.find(name)) is not None]:
            return named[0]
        ids = {i: table.cells(i) for i in table.content() if any(table.names)}
        values = [ids.pop(i) for i in list(ids) if key(table.names[i]) in self._expected]
        # A log has a column for each kind. The values belong to the one that fixes them.
        if kinds := [i for i in ids if self.index.kind_of_column(table.names[i])]:
            rows = {i: set(zip(ids[i], *values, strict=True)) for i in kinds}
            return min(kinds, key=lambda i: len(rows[i]) / len({*ids[i], ""}))
        return max(ids, key=lambda i: sum(map(self.index.is_node, set(ids[i]))), default=0)
