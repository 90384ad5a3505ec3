"""What text files, Parquet files and DataFrames have in common."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.matching import kind_name
from pyg_deepwalk.core.messages import key, some
from pyg_deepwalk.io.arrow import take
from pyg_deepwalk.readers.ids import Coded

_DIRECTIONS = re.compile("((un)?directed|mutual)+", re.IGNORECASE)


@dataclass(frozen=True)
class Rows:
    """The columns that were asked for.

    Attributes:
        coded: Columns of ids or classes.
        plain: Columns of numbers, or of their text, as Arrow arrays.
        place: Names the source and the line of a row, for a message.
    """

    coded: list[Coded]
    plain: list[Any]
    place: Callable[[int], str]

    def take(self, keep: np.ndarray) -> "Rows":
        """Returns the rows of a mask, or those at some positions. They keep their places."""
        if keep.dtype == bool:
            return self if keep.all() else self.take(np.flatnonzero(keep))
        return Rows(
            [replace(column, codes=column.codes[keep]) for column in self.coded],
            [take(texts, keep) for texts in self.plain],
            lambda row: self.place(int(keep[row])),
        )


class Table(ABC):
    """A table whose first rows have been seen.

    Attributes:
        name: What messages call it.
        names: Each column's name, or "" where it has none.
        sample: The first rows as text.
        delimiter: A text file's delimiter.
        is_text: Whether it is a text file, whose ids are all strings.
        directed: Whether its format says that the edges are directed.
        bipartite: Whether its format says that the columns hold two kinds of node.
        unsure: Whether the first row might be a header.
        index_was_named: Whether its first column was a DataFrame's index.
        notes: What was skipped above the rows, for the summary.
    """

    name: str
    names: list[str]
    sample: list[list[str]]
    delimiter: str | None = None
    is_text = directed = bipartite = unsure = index_was_named = False
    notes: Sequence[str] = ()

    @abstractmethod
    def read(self, coded: Sequence[int], plain: Sequence[int] = ()) -> Rows:
        """Reads columns by position. The first of ``coded`` holds ids."""

    def find(self, column: int | str) -> int | None:
        """Returns the position of a column, by its name in any spelling or by its position.

        A negative position counts from the end.
        """
        found = [i for i, name in enumerate(self.names) if name == str(column)]
        if isinstance(column, int):
            width = len(self.names)
            return column % width if -width <= column < width else next(iter(found), None)
        found = found or [i for i, n in enumerate(self.names) if n and key(n) == key(column)]
        found = found or [i for i, n in enumerate(self.names) if n and kind_name(n) == column]
        if len(found) > 1:
            raise InputError(
                f"{self.name} has {len(found)} columns named {column!r}. "
                "Choose one by its position from 0."
            )
        return next(iter(found), None)

    def require(self, column: int | str, option: str) -> int:
        position = self.find(column)
        if position is None:
            raise InputError(
                f"{self.name} has no column {column!r}. "
                f"Give {option} one of: {self.listing(range(len(self.names)))}."
            )
        return position

    def positions(self, columns: Iterable[int | str | None] | None) -> list[int]:
        """Returns the positions of the columns that a schema names, leaving out any ``None``."""
        return [self.require(column, "--columns") for column in columns or () if column is not None]

    def content(self) -> list[int]:
        """Returns the columns, but for empty ones without a name and a saved row index."""
        columns = [i for i, name in enumerate(self.names) if name or any(self.cells(i))]
        indexed = any(self.names) and key(self.names[0]) in ("", "unnamed0")
        return columns[1:] if indexed and len(columns) > 2 and columns[0] == 0 else columns

    def direction(self) -> list[int]:
        """Returns Gephi's Type column, if there is one."""
        named = (i for i, name in enumerate(self.names) if key(name) == "type")
        return [i for i in named if _DIRECTIONS.fullmatch("".join(self.cells(i)))][:1]

    def cells(self, column: int) -> list[str]:
        return [row[column] for row in self.sample]

    def label(self, column: int) -> int | str:
        """Returns a column's name, or its position if it has no name of its own."""
        name = self.names[column]
        return name if name and self.names.count(name) == 1 else column

    def listing(self, columns: Iterable[int]) -> str:
        return some([self.label(column) for column in columns], 8)
