"""Tables that hold an adjacency matrix."""

from itertools import chain

import numpy as np
import pyarrow as pa

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.matching import IdIndex
from pyg_deepwalk.core.messages import some
from pyg_deepwalk.io.arrow import from_texts
from pyg_deepwalk.readers.edges import RawEdges
from pyg_deepwalk.readers.files import HEAD_LINES
from pyg_deepwalk.readers.headers import find_ends
from pyg_deepwalk.readers.numbers import is_number, parse_numbers
from pyg_deepwalk.readers.options import ReadOptions
from pyg_deepwalk.readers.table import Table


def is_matrix(table: Table, options: ReadOptions) -> bool:
    """Whether a table is surely a matrix. If it only looks like one, this asks."""
    if options.format == "matrix":
        return True
    if options.format == "edgelist" or options.columns or find_ends(table.names):
        return False
    if len(table.names) < 3 or len(table.sample) < 2:
        return False
    # Under pandas' header 0, 1, 2, such numbers are as likely to be entries.
    if not is_number(table.names[0]) and _repeats_header(table):
        return True
    if set(table.cells(-1)) == set(table.names[:-1]) and not is_number(table.names[0]):
        raise InputError(f"{table.name} looks like an adjacency matrix. Put its rows' ids first.")
    columns = _value_columns(table)
    cells = [[row[i] or "0" for i in columns] for row in table.sample]
    if not all(map(is_number, chain(*cells))):
        return False
    values = np.array([[float(cell.replace(",", ".")) for cell in row] for row in cells])
    height, width = values.shape
    square = height == width or (height >= HEAD_LINES - 1 and width > height)
    plain = square and (width > 4 or not values.diagonal().any() or (values == values.T).all())
    sparse = (values == 0).mean() > 1 / 3 and (values[:, :2] == 0).mean(axis=0).min() > 1 / 9
    if plain or (width > 2 and (sparse or np.isin(values, (0, 1)).all())):
        raise InputError(
            f"{table.name} looks like an adjacency matrix. Give --format matrix, or "
            "--format edgelist if each row is an edge."
        )
    return False


def read_grid(table: Table, options: ReadOptions) -> RawEdges:
    """Reads a matrix. Its header and first column may hold the ids, and an empty cell is 0."""
    from pyg_deepwalk.readers.matrices import read_matrix

    columns = _value_columns(table)
    if columns[0] == 0 and table.names[0] and _may_be_ids(table):
        raise InputError(
            f"{table.name}: the column {table.names[0]!r} may hold the rows' ids or entries. "
            "Leave its name empty if it holds ids, or else add a first column with the ids."
        )
    rows = table.read([0], columns)
    values = np.empty((len(rows.coded[0].codes), len(columns)))
    for i, cells in enumerate(rows.plain):
        filled = from_texts([cell or "0" for cell in cells.cast(pa.string()).to_pylist()])
        values[:, i] = parse_numbers(filled, rows.place, "the entry", "Fix it.", table.delimiter)
    if not any(table.names) and values[:1].tolist() == [[*range(len(values) - 1)]]:
        values = values[1:]  # pandas numbers the columns that have no names.
    names = [table.names[i] for i in columns] if any(table.names) else None
    first = rows.coded[0].value_list()
    labels = [first[code] for code in rows.coded[0].codes] if columns[0] else None
    for ids in (names or [], labels or []):
        if len(set(ids) - {"", None}) < len(ids):
            raise InputError(f"{table.name}: give each row and each column an id of its own.")
    two_kinds = options.bipartite
    if names and labels and not two_kinds:
        order = IdIndex(names).find_all(labels)
        if len(names) == len(labels) and (order >= 0).all():
            values = values[:, order]
        elif two_kinds is None and (order < 0).all():
            two_kinds = True
        else:
            raise InputError(
                f"{table.name}: its rows and its columns have different ids, such as "
                f"{some(sorted(set(names) ^ set(labels), key=str))}. Make them agree, or give "
                "--bipartite true if they are two kinds of node."
            )
    edges = read_matrix(values, table.name, options, two_kinds=bool(two_kinds))
    if edges.two_kinds:
        edges.ids = [*(labels or range(len(values))), *(names or range(len(columns)))]
    else:
        edges.ids = labels or names or edges.ids
    return edges


def _repeats_header(table: Table) -> bool:
    """Whether most of the first column's cells are the names of the other columns."""
    return 3 * len((set(table.names[1:]) - {""}) & set(table.cells(0))) > 2 * len(table.sample)


def _may_be_ids(table: Table) -> bool:
    """Whether the first column holds distinct whole numbers, and is no node's column of entries."""
    cells = table.cells(0)
    distinct = len(set(cells)) == len(cells) > 1 and all(map(str.isdecimal, cells))
    square = len(cells) == len(table.names)
    return distinct and not (square and (cells[0] == "0" or cells == table.sample[0]))


def _value_columns(table: Table) -> list[int]:
    """Returns the columns but for trailing empty ones, and a first one that holds the rows' ids."""
    width = max(table.content(), default=0) + 1
    labelled = not all(is_number(cell or "0") for cell in table.cells(0))
    if any(table.names):
        labelled |= table.names[0] in ("", "Unnamed: 0") or _repeats_header(table)
        labelled |= table.index_was_named
    return list(range(labelled, width)) or [0]
