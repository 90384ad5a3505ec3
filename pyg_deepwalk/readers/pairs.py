"""A table of pairs of nodes, with every row kept in its place."""

from dataclasses import replace
from typing import Any

from pyg_deepwalk.core.matching import IdIndex
from pyg_deepwalk.readers import edgelist
from pyg_deepwalk.readers.files import File
from pyg_deepwalk.readers.options import ReadOptions
from pyg_deepwalk.readers.reading import RawEdges, Reading


def read_pairs(
    table: Any, name: str, options: ReadOptions, like: Reading, known: IdIndex
) -> RawEdges:
    """Reads a ``File`` or a DataFrame as an earlier graph was read, and merges nothing.

    Args:
        table: An edge list, a Parquet file or a DataFrame.
        name: What messages call a DataFrame.
        options: How to read it.
        like: How the graph was read, which names the columns and the kinds of node.
        known: The graph's ids, which help to tell a first pair from a header.
    """
    like = replace(like, log=False, time_column=None, id_separator=None)
    options = replace(options, directed=True)  # Or else a listed reverse would be dropped.
    if not isinstance(table, File):
        from pyg_deepwalk.readers.frames import FrameTable

        return edgelist.read_edge_table(FrameTable(table, name), options, like)
    table.refuse_foreign()
    return edgelist.read_edge_list(table, options, like, known)
