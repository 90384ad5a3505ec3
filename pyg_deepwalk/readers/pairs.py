"""A user's pairs of nodes, with every pair kept in its place."""

from collections.abc import Hashable, Iterable, Set
from dataclasses import replace
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.matching import IdIndex
from pyg_deepwalk.core.messages import quote
from pyg_deepwalk.core.types import is_path, is_table, to_list
from pyg_deepwalk.readers.edgelist import read_table
from pyg_deepwalk.readers.edges import RawEdges
from pyg_deepwalk.readers.ids import number_as_met
from pyg_deepwalk.readers.load import open_source
from pyg_deepwalk.readers.options import ReadOptions
from pyg_deepwalk.readers.schema import EdgeSchema
from pyg_deepwalk.readers.table import Table


def as_pairs(
    source: Any, name: str, options: ReadOptions, schema: EdgeSchema, known: IdIndex
) -> RawEdges:
    """Returns pairs of ids, spelled as in the graph, and merges nothing.

    Args:
        source: A list, an array ``[num_pairs, 2]``, a table, an edge list or a Parquet file.
        name: What messages call a list.
        options: How to read a table. Its ``weight`` is ``None``, or a column to read as well.
        schema: How the graph was read, which names the columns and the kinds of node.
        known: The graph's ids, which help to tell a first pair from a header.
    """
    if is_path(source) or is_table(source):
        name, table = open_source(source, options, schema)
        if not isinstance(table, Table):
            raise InputError(f"{name} is no table of pairs. Save them as CSV or Parquet.")
        named = all(table.find(column) is not None for column in schema.columns or ())
        columns = schema.columns if named else None
        plain = EdgeSchema(columns=columns, types=schema.types, relations=schema.relations)
        # Unless they are directed, a listed reverse is dropped.
        pairs = read_table(table, replace(options, directed=True, bipartite=False), plain, known)[0]
    elif options.header is None and options.columns is None:
        pairs = _from_list(to_list(source), name)
    else:
        raise InputError("header and columns describe a table. Drop them for a list of pairs.")
    return _with_prefixes(pairs, tuple(schema.prefixes)) if schema.prefixes else pairs


def _from_list(source: Any, name: str) -> RawEdges:
    if not isinstance(source, Iterable) or isinstance(source, Set):
        raise InputError(f"{name} must be a list of pairs of ids, a DataFrame or a file.")
    ends: list[Any] = []
    for number, pair in enumerate(map(to_list, source), 1):
        ids = [*map(to_list, pair)] if isinstance(pair, list | tuple) else []
        if len(ids) != 2 or not all(isinstance(node, Hashable) for node in ids):
            raise InputError(
                f"{name}: item {number:,} is {quote(pair)}, and not two ids. Give a list of pairs "
                "such as [(a, b)], or for an edge_index its transpose."
            )
        ends += ids
    ids, places = number_as_met(ends)
    return RawEdges(places[::2], places[1::2], ids)


def _with_prefixes(pairs: RawEdges, prefixes: tuple[str, ...]) -> RawEdges:
    """An id with no prefix is of the kind of its column in the graph."""
    size = len(pairs.ids)
    used, ends = np.unique(np.r_[pairs.source, pairs.target + size], return_inverse=True)
    texts = ((prefixes[i // size], str(pairs.ids[i % size])) for i in used.tolist())
    ids, rows = number_as_met([t if t.startswith(prefixes) else own + t for own, t in texts])
    source, target = rows[ends].reshape(2, -1)
    return replace(pairs, source=source, target=target, ids=ids)
