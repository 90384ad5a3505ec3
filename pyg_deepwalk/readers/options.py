"""The options that say how a graph is read."""

import math
from collections.abc import Container
from dataclasses import dataclass
from typing import Any

from pyg_deepwalk.core.errors import InputError, check_choice, check_positive
from pyg_deepwalk.core.options import Checked, option

#: Each format's extensions and its reader, as ``module:function`` within this package. A reader is
#: imported when it is needed. It takes ``(file, options)`` and returns ``RawEdges`` or a ``Table``.
FORMATS = {
    "edgelist": ((".edgelist",), "text.opening:open_text"),
    "adjlist": ((".adjlist",), "text.adjlist:read_adjacency_list"),
    "parquet": ((".parquet", ".pq"), "frames:read_parquet"),
    "mtx": ((".mtx", ".mm"), "matrices:read_matrix_market"),
    "mat": ((".mat",), "matrices:read_matlab"),
    "matrix": ((), "text.opening:open_text"),
    "npz": ((".npz", ".npy"), "arrays:read_numpy"),
    "graphml": ((".graphml",), "markup:read_graphml"),
    "gml": ((".gml",), "markup:read_gml"),
    "gexf": ((".gexf",), "markup:read_gexf"),
    "pajek": ((".net", ".paj"), "markup:read_pajek"),
    "pyg": ((".pt", ".pth"), "saved_data:read_saved_data"),
}
TIME_FORMATS = ("day-first", "month-first", "year-first", "days", "seconds")
_COLUMN = "a column's name or position"


def _of_type(name: str, value: object, kind: Any, wanted: str) -> Any:
    if not isinstance(value, kind) or isinstance(value, bool):
        raise InputError(f"{name} must be {wanted}, not {value!r}.")
    return value


def _columns(name: str, value: Any, sizes: Container[int], wanted: str) -> list[int | str]:
    listed = [value] if name == "types" and isinstance(value, int | str) else value
    if not isinstance(listed, list | tuple) or len(listed) not in sizes:
        raise InputError(f"{name} must name {wanted}, not {value!r}.")
    return [_of_type(name, column, int | str, _COLUMN) for column in listed]


def _weight(name: str, value: object) -> Any:
    none = str(value).lower() == "none"
    return None if none else _of_type(name, value, int | str, "auto, none, count or a column")


def _half_life(name: str, days: Any) -> float:
    """A command line has no easy way to say infinity, so 0 stands for it."""
    return math.inf if days in (0, math.inf) else check_positive(name, days)


def _time_format(name: str, form: str) -> str:
    return form if "%" in str(form) else check_choice(name, form, TIME_FORMATS)


def _encoding(name: str, encoding: str) -> str:
    try:
        "".encode(encoding)
    except (LookupError, TypeError) as error:
        raise InputError(f"{name} {encoding!r} is unknown. Try utf-8 or cp1252.") from error
    return encoding


def _delimiter(name: str, text: object) -> str:
    """Some delimiters have a name, which is easier to type."""
    if not isinstance(text, str) or not text or set(text) & set('\r\n"'):
        raise InputError(f"{name} must be text such as ; or :: or tab, not {text!r}.")
    return {"tab": "\t", "\\t": "\t", "space": " ", "whitespace": " "}.get(text, text)


@dataclass(frozen=True)
class ReadOptions(Checked):
    """How to read a graph. What is left unset is taken from the source itself.

    Args:
        format: One of {formats}. By default the file's extension decides, and a file with any
            other extension is an edge list, separated by commas, tabs or spaces.
        header: Whether the first row of an edge list names its columns.
        columns: The source and target columns, by name or by position from 0. For a .mat file,
            the one variable that holds the graph.
        weight: auto uses a column named weight, none ignores weights, and count weights each edge
            by how often it is listed. Anything else is a column's name, or its position from 0.
        directed: Whether the edges are directed. By default they are only if the source says so.
        bipartite: Whether the two columns hold different kinds of node, such as users and items.
            Each id then takes its column's name as a prefix.
        types: The columns that hold the source's type, the target's type and, if there is one,
            the relation. Or one column with cells such as paper-author, or prefix for ids such
            as paper:7, or [] to ignore types.
        encoding: The encoding of a text file, such as cp1252 or utf-16.
        sequences: Whether the source holds sequences of ids, to train on in place of random walks:
            a file with one on each line, or in Python an iterable of lists.
        root: The folder in which datasets are kept.
        delimiter: What separates the columns of a text file, such as ; or :: or tab. A space
            stands for any white space. By default the first 500 lines show whether it is a tab,
            a semicolon, a comma, a pipe, :: or white space.
        id_separator: What separates several ids in one cell, each of which then gets an edge.
            "" keeps each cell whole.
        time: A log's column of times. Older rows then count less. It may hold ISO dates, dates
            with month names or like 31/12/2024, Unix times in seconds to nanoseconds, 20241231,
            years, or a spreadsheet's day numbers.
        half_life: The number of days after which a row of a log counts half, or 0 if rows never
            fade. By default it is chosen on the log's own last period.
        time_format: What the column of times does not show: day-first, month-first or year-first
            for a date such as 01/02/03, days or seconds for a count from any start, or a strptime
            pattern.
        sheet: The sheet of a workbook, by name or by position from 0.
    """

    format: str | None = option(None, check_choice, FORMATS)
    header: bool | None = None
    columns: list[int | str] | None = option(None, _columns, (1, 2), "two columns, as in [from,to]")
    weight: int | str | None = option("auto", _weight)
    directed: bool | None = None
    bipartite: bool | None = None
    encoding: str = option("utf-8", _encoding)
    sequences: bool | None = None
    root: str = "datasets"
    types: list[int | str] | None = option(None, _columns, range(4), "at most three columns")
    delimiter: str | None = option(None, _delimiter)
    id_separator: str | None = option(None, _of_type, str, "text, such as |")
    time: int | str | None = option(None, _of_type, int | str, _COLUMN)
    half_life: float | None = option(None, _half_life)
    time_format: str | None = option(None, _time_format)
    sheet: int | str | None = None

    @property
    def describe_edges(self) -> bool:
        """Whether any option says how to read a table or a graph object."""
        return self != ReadOptions(encoding=self.encoding, sequences=self.sequences, root=self.root)

    @property
    def types_from_prefixes(self) -> bool:
        """Whether each id is written as ``type:id``."""
        return self.types == ["prefix"]

    def weight_attribute(self, usual: object = None) -> str | None:
        """Returns the edge attribute to take weights from, or None if no attribute is read.

        Args:
            usual: The attribute that ``weight="auto"`` chooses. By default it is ``weight``.
        """
        if self.weight in (None, "count"):
            return None
        if self.weight != "auto":
            return str(self.weight)
        return usual if isinstance(usual, str) else "weight"


ReadOptions.__doc__ = (ReadOptions.__doc__ or "").replace("{formats}", ", ".join(FORMATS))


@dataclass(frozen=True)
class TableOptions(Checked):
    """How to read a table that has a row for each node.

    Args:
        id_column: The column of ids, by name or by position from 0.
        header: Whether the first row names the columns.
        encoding: The file's encoding. By default utf-8, or that of a graph that is read with it.
        delimiter: What separates the columns. By default it is found from the first lines.
        sheet: The sheet of a workbook, by name or by position from 0.
    """

    id_column: int | str | None = None
    header: bool | None = None
    encoding: str | None = option(None, _encoding)
    delimiter: str | None = option(None, _delimiter)
    sheet: int | str | None = None


@dataclass(frozen=True)
class LabelOptions(TableOptions):
    """How to read a label file. What is left unset is taken from the file itself.

    Args:
        column: The column of labels, by name or by position from 0, with -1 for the last. For a
            .mat file, the variable that holds them.
        numeric: Whether the labels are quantities, as opposed to classes.
        separator: The text that separates several labels in one cell. "" keeps each cell whole.
        split_column: The column that says train, valid or test for each node. By default, any such
            column with a name like split, set or partition. "" reads no split.
    """

    column: int | str | None = None
    numeric: bool | None = None
    separator: str | None = None
    split_column: int | str | None = None
