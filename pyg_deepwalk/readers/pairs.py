"""A table of pairs of nodes, with every row kept in its place."""

from dataclasses import replace
from typing import Any

from pyg_deepwalk.core.matching import IdIndex
from pyg_deepwalk.readers.edgelist import read_table
from pyg_deepwalk.readers.edges import RawEdges
from pyg_deepwalk.readers.files import File
from pyg_deepwalk.readers.options import FORMATS, ReadOptions
from pyg_deepwalk.readers.schema import EdgeSchema
from pyg_deepwalk.readers.text.opening import open_text


def read_pairs(
    table: Any, name: str, options: ReadOptions, like: EdgeSchema, known: IdIndex
) -> RawEdges:
    """Reads a ``File`` or a DataFrame as an earlier graph was read, and merges nothing.

    Args:
        table: An edge list, a Parquet file or a DataFrame.
        name: What messages call a DataFrame.
        options: How to read it.
        like: How the graph was read, which names the columns and the kinds of node.
        known: The graph's ids, which help to tell a first pair from a header.
    """
    if isinstance(table, File):
        table.refuse_foreign()
    if isinstance(table, File) and table.suffix not in FORMATS["parquet"][0]:
        table = open_text(table, options, like)
    else:
        from pyg_deepwalk.readers.frames import FrameTable, ParquetTable

        table = ParquetTable(table) if isinstance(table, File) else FrameTable(table, name)
    named = all(table.find(column) is not None for column in like.columns or ())
    schema = EdgeSchema(columns=like.columns if named else None, types=like.types)
    if like.prefixes:
        schema = replace(schema, kinds=like.kinds, prefixed=True)
    options = replace(options, directed=True)  # Or else a listed reverse would be dropped.
    return read_table(table, options, replace(schema, relations=like.relations), known)[0]
