"""Opening an edge list as a table, with what its comments and its first lines say."""

from dataclasses import replace
from functools import partial

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.messages import count
from pyg_deepwalk.readers.files import File
from pyg_deepwalk.readers.headers import is_header
from pyg_deepwalk.readers.options import ReadOptions
from pyg_deepwalk.readers.parts import text_table
from pyg_deepwalk.readers.schema import EdgeSchema
from pyg_deepwalk.readers.table import Table
from pyg_deepwalk.readers.text.dialects import NetworkxTable, count_line, read_metadata
from pyg_deepwalk.readers.text.layout import find_layout

_RAGGED = (
    "Fix the line, or give --format adjlist if each line is a node and its neighbours, "
    "or --sequences if each line is a basket or a walk."
)


def open_text(file: File, options: ReadOptions, earlier: EdgeSchema | None = None) -> Table:
    """Returns an edge list as a table. The columns of an ``earlier`` one help to find a header."""
    head = file.head()
    if "%matrixmarket" in "".join(head[:1]).lower():
        raise InputError(f"{file} is a Matrix Market file. Give --format mtx.")
    columns = options.columns or (earlier and earlier.columns) or []
    weight = None if options.weight in ("auto", "count") else options.weight
    names = [name for name in (*columns, weight, options.time) if isinstance(name, str)]
    counts = count_line(file, head, False if earlier else options.header)
    header = options.header if counts is None else False
    # KONECT's columns are separated by any white space.
    delimiter = options.delimiter or (" " if read_metadata(head[:1]).names else None)
    layout = find_layout(file, header, partial(is_header, names=names), _RAGGED, delimiter, counts)
    said = read_metadata(layout.preamble)
    if said.names and not any(layout.names) and len(layout.names) <= len(said.names):
        layout = replace(layout, names=list(said.names[: len(layout.names)]))
    if not (any(layout.names) or columns) and (keys := list(file.partitions())):
        raise InputError(
            f"{file}: the parts have no header, and the folders add the column {keys[0]!r}. Give "
            f'--columns "[0,1]" if the parts hold both ends, or else --columns "[{keys[0]},0]".'
        )
    table: Table = text_table(file, layout, _RAGGED)
    if layout.attributes:
        usual = earlier and earlier.weight_column
        table = NetworkxTable(file, table, options.weight_attribute(usual))
    table.directed, table.bipartite = said.directed, said.bipartite
    table.unsure = layout.unsure and not (earlier and isinstance((earlier.columns or [""])[0], int))
    if counts is not None:
        table.notes = ["a first line of counts skipped"]
    if layout.titles:
        table.notes = [f"{count(layout.titles, 'row')} above the header skipped"]
    return table
