"""The options that say how a graph is read."""

import codecs
import math
from dataclasses import dataclass

from pyg_deepwalk.core.errors import InputError, check_choice, check_positive, check_switch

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


@dataclass(frozen=True)
class ReadOptions:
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
            stands for any white space. By default it is found from the first lines.
        id_separator: What separates several ids in one cell, each of which then gets an edge.
            "" keeps each cell whole.
        time: A log's column of dates or Unix times. Older rows then count less.
        half_life: The number of days after which a row of a log counts half, or 0 if rows never
            fade. By default it is chosen on the log's own last period.
        time_format: What the column of times does not show: day-first, month-first or year-first
            for a date such as 01/02/03, days or seconds for a count from any start, or a strptime
            pattern.
        sheet: The sheet of a workbook, by name or by position from 0.
    """

    format: str | None = None
    header: bool | None = None
    columns: list[int | str] | None = None
    weight: int | str | None = "auto"
    directed: bool | None = None
    bipartite: bool | None = None
    encoding: str = "utf-8"
    sequences: bool | None = None
    root: str = "datasets"
    types: list[int | str] | None = None
    delimiter: str | None = None
    id_separator: str | None = None
    time: int | str | None = None
    half_life: float | None = None
    time_format: str | None = None
    sheet: int | str | None = None

    def __post_init__(self) -> None:
        if self.format is not None:
            check_choice("format", self.format, FORMATS)
        for name in ("header", "directed", "bipartite", "sequences"):
            check_switch(name, getattr(self, name))
        check_encoding(self.encoding)
        if _is_column(self.types):
            object.__setattr__(self, "types", [self.types])
        for name, sizes, wanted in (
            ("types", (0, 1, 2, 3), "at most three columns"),
            ("columns", (1, 2), "two columns, as in [from,to]"),
        ):
            if (given := getattr(self, name)) is not None:
                sized = isinstance(given, list | tuple) and len(given) in sizes
                if not sized or not all(map(_is_column, given)):
                    raise InputError(f"{name} must name {wanted}, not {given!r}.")
                object.__setattr__(self, name, list(given))
        object.__setattr__(self, "delimiter", checked_delimiter(self.delimiter))
        if not isinstance(self.id_separator, str | None):
            raise InputError(f"id_separator must be text, such as |, not {self.id_separator!r}.")
        if self.time is not None and not _is_column(self.time):
            raise InputError(f"time must be a column's name or position, not {self.time!r}.")
        if self.half_life == 0:  # A command line has no easy way to say infinity.
            object.__setattr__(self, "half_life", math.inf)
        if self.half_life not in (None, math.inf):
            check_positive("half_life", self.half_life)
        if self.time_format is not None and "%" not in str(self.time_format):
            check_choice("time_format", self.time_format, TIME_FORMATS)
        if isinstance(self.weight, str) and self.weight.lower() == "none":
            object.__setattr__(self, "weight", None)
        if self.weight is not None and not _is_column(self.weight):
            raise InputError(f"weight must be auto, none, count or a column, not {self.weight!r}.")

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
class TableOptions:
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
    encoding: str | None = None
    delimiter: str | None = None
    sheet: int | str | None = None

    def __post_init__(self) -> None:
        check_switch("header", self.header)
        check_encoding(self.encoding or "utf-8")
        object.__setattr__(self, "delimiter", checked_delimiter(self.delimiter))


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


def check_encoding(encoding: str) -> None:
    """Refuses a name that is not one of Python's text encodings."""
    try:
        "".encode(codecs.lookup(encoding).name)
    except (LookupError, TypeError) as error:
        raise InputError(f"encoding {encoding!r} is unknown. Try utf-8 or cp1252.") from error


def checked_delimiter(delimiter: object) -> str | None:
    """Returns a delimiter, which may be given by a name that is easier to type."""
    if delimiter is None:
        return None
    if not isinstance(delimiter, str) or not delimiter or set(delimiter) & set('\r\n"'):
        raise InputError(f"delimiter must be text such as ; or :: or tab, not {delimiter!r}.")
    return {"tab": "\t", "\\t": "\t", "space": " ", "whitespace": " "}.get(delimiter, delimiter)


def _is_column(value: object) -> bool:
    return isinstance(value, int | str) and not isinstance(value, bool)
