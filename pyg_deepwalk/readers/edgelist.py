"""Tables with one edge to a row."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.matching import IdIndex, as_text, kind_name
from pyg_deepwalk.core.messages import count, quote, some
from pyg_deepwalk.readers import typed
from pyg_deepwalk.readers.baskets import refuse_baskets, unfold
from pyg_deepwalk.readers.columns import EdgeColumns, choose_columns
from pyg_deepwalk.readers.ends import columns_flag, refuse_properties
from pyg_deepwalk.readers.files import File
from pyg_deepwalk.readers.grids import is_matrix, read_grid
from pyg_deepwalk.readers.headers import (
    are_different_nouns,
    are_users_and_items,
    find_ends,
    judge_row,
)
from pyg_deepwalk.readers.ids import number_ids
from pyg_deepwalk.readers.lookalikes import refuse_float_column, report_lookalikes
from pyg_deepwalk.readers.options import FORMATS, ReadOptions
from pyg_deepwalk.readers.orders import purchases, without_id
from pyg_deepwalk.readers.parts import text_table
from pyg_deepwalk.readers.reading import RawEdges, Reading, join_kinds, parse_weights
from pyg_deepwalk.readers.table import Rows, Table
from pyg_deepwalk.readers.text.adjlist import advise_on_lists
from pyg_deepwalk.readers.text.counts import count_line, refuse_solver_format
from pyg_deepwalk.readers.text.delimited import TextTable
from pyg_deepwalk.readers.text.dialects import networkx_attribute, read_metadata
from pyg_deepwalk.readers.text.layout import find_layout


def read_edge_list(
    file: File, options: ReadOptions, like: Reading | None, known: IdIndex
) -> RawEdges:
    if file.suffix in FORMATS["parquet"][0]:
        return read_parquet_edges(file, options, like)
    given = options.columns or (like and like.columns) or []
    names = [name for name in given if isinstance(name, str)]
    if not names and isinstance(options.weight, str) and options.weight not in ("auto", "count"):
        names = [options.weight]
    head = file.head()
    if "%matrixmarket" in "".join(head[:1]).lower():
        raise InputError(f"{file} is a Matrix Market file. Give --format mtx.")
    refuse_solver_format(file, head)
    counts = None if like else count_line(file, head, options.header)
    header = options.header if counts is None else False
    # KONECT's columns are separated by any white space.
    delimiter = options.delimiter or (" " if read_metadata(head[:1]).names else None)
    judge, ragged = partial(judge_row, expected=names), advise_on_lists(head)
    layout = find_layout(file, header, judge, ragged, delimiter, counts)
    said = read_metadata(layout.preamble)
    if said.names and not any(layout.names) and len(layout.names) <= len(said.names):
        layout = replace(layout, names=list(said.names[: len(layout.names)]))
    if said.bipartite and options.bipartite is None:
        options = replace(options, bipartite=True)
    table = text_table(file, layout, ragged)
    read = _read_networkx if layout.attributes else read_edge_table
    edges = read(table, options, like)
    edges.directed |= said.directed
    headless = like is not None and isinstance((like.columns or [""])[0], int)
    if layout.unsure and edges.columns and not headless and not _first_is_edge(edges, known):
        raise InputError(
            f"{file}, line {layout.skip + 1}: {some(layout.sample[0])} may be a header or an "
            "edge. Give --header true or --header false."
        )
    if counts is not None:
        edges.notes.append("a first line of counts skipped")
    if edges.prefixes is None and edges.columns:
        report_lookalikes(table.name, cast(list[str], edges.ids))
    if layout.titles:
        edges.notes.append(f"{count(layout.titles, 'row')} above the header skipped")
    return edges


def read_parquet_edges(
    file: File, options: ReadOptions, like: Reading | None, *_: object
) -> RawEdges:
    from pyg_deepwalk.readers.frames import ParquetTable

    return read_edge_table(ParquetTable(file), options, like)


def read_edge_table(table: Table, options: ReadOptions, like: Reading | None) -> RawEdges:
    if (like is None or options.format) and is_matrix(table, options):
        return read_grid(table, options, like)
    if types := typed.find_type_columns(table, options, like):
        options = replace(options, bipartite=False)
    at = choose_columns(typed.without_columns(table, types), options, like)
    if options.types is None and not (like and like.types == [table.label(i) for i in types]):
        types = typed.order_type_columns(table, types, (at.source, at.target))
    log = like.log if like else options.columns is not None or at.time is not None
    shopping = log and are_users_and_items(table.names[at.source], table.names[at.target])
    quantity = (
        at.quantity if shopping or (log and (options.bipartite or at.time is not None)) else None
    )
    coded = [
        i for i in (at.source, at.target, at.direction, at.time, *types, quantity) if i is not None
    ]
    rows = table.read(coded, [] if at.weight is None else [at.weight])
    separator = options.id_separator
    if separator is None and like is not None:
        separator = like.id_separator or ""
    for i, position in enumerate((at.source, at.target)):
        if separator is None:
            refuse_baskets(table, position)
        elif separator:
            rows = unfold(rows, i, separator)
    if like is None and not options.columns and not find_ends(table.names):
        refuse_properties(table, rows, (at.source, at.target))
    notes: list[str] = []
    if log:
        rows = purchases(rows, None if quantity is None else rows.coded[-1], notes.append)
    elif isinstance(table, TextTable) and not options.bipartite:
        refuse_float_column(table.name, table.cells(at.source), table.cells(at.target))
    if options.bipartite is None and shopping and at.time is not None:
        options = replace(options, bipartite=True)
    edges = _number_edges(table, rows, at, options, like)
    edges.log, edges.notes, edges.id_separator = log, notes, separator or None
    if at.time is not None:
        from pyg_deepwalk.readers.dates import parse_times

        form = options.time_format or (like.time_format if like else None)
        times = rows.coded[coded.index(at.time)]
        edges.time, edges.time_format = parse_times(times, rows.place, form)
        edges.time_column = table.label(at.time)
    if at.weight is not None:
        edges.weight = parse_weights(rows.plain[0], rows.place, table.delimiter)
        edges.weight_column = table.label(at.weight)
    if at.direction is not None:
        kinds = [str(kind).lower() for kind in rows.coded[2].value_list()]
        edges.two_way = np.isin(kinds, ["undirected", "mutual"])[rows.coded[2].codes]
        edges.directed = not edges.two_way.all()
    if types:
        edges.types = [table.label(i) for i in types]
        directed = edges.directed if options.directed is None else options.directed
        columns = [rows.coded[coded.index(i)] for i in types]
        return typed.apply_types(edges, columns, rows.place, directed)
    return edges


def _read_networkx(table: Table, options: ReadOptions, like: Reading | None) -> RawEdges:
    rows = table.read([0, 1], [2])
    edges = _number_edges(table, rows, EdgeColumns(0, 1, None, None, []), options, like)
    name = options.weight_attribute(like and like.weight_column)
    texts = networkx_attribute(rows.plain[0], name, rows.place)
    if texts is not None:
        edges.weight, edges.weight_column = parse_weights(texts, rows.place), name
    return edges


def _number_edges(
    table: Table, rows: Rows, at: EdgeColumns, options: ReadOptions, like: Reading | None
) -> RawEdges:
    ends, names = rows.coded[:2], [table.names[at.source], table.names[at.target]]
    for column, role in zip(ends, ("source", "target"), strict=True):
        if (missing := without_id(column)).any():
            flag = columns_flag(table, at.source, at.target)
            skip = f", or give {flag} to skip such rows" if like is None else ""
            raise InputError(
                f"{rows.place(int(missing.argmax()))}: the {role} is missing. Fill it{skip}."
            )
    prefixes = None
    if options.bipartite:
        kinds = [kind_name(name) for name in names]
        distinct = all(kinds) and kinds[0] != kinds[1]
        prefixes = [f"{kind}:" for kind in (kinds if distinct else ("source", "target"))]
        prefixes = (like and like.prefixes) or prefixes
        (sources, (source,)), (targets, (target,)) = map(number_ids, ends)
        if like is not None:
            sources, targets = map(_without_prefix, (sources, targets), prefixes)
        ids = join_kinds(sources, targets, prefixes)
        target += len(sources)
    else:
        ids, (source, target) = number_ids(*ends)
        if options.bipartite is None:
            _refuse_collision(table, names, ids, source, target)
    columns = [table.label(at.source), table.label(at.target)]
    unused = [table.label(i) for i in at.unused]
    return RawEdges(source, target, ids, prefixes=prefixes, columns=columns, unused=unused)


def _without_prefix(ids: list[Hashable], prefix: str) -> list[Hashable]:
    """A later file may name its nodes as the outputs do, with their prefixes."""
    if all(isinstance(node, str) and node.startswith(prefix) for node in ids):
        return [str(node).removeprefix(prefix) for node in ids]
    return ids


def _refuse_collision(
    table: Table, names: list[str], ids: list[Hashable], source: np.ndarray, target: np.ndarray
) -> None:
    """Two kinds of node are numbered apart, so their numbers may be equal by chance."""
    known = are_users_and_items(*names)
    if not known and not are_different_nouns(*names):
        return
    shared = np.flatnonzero(
        np.bincount(source, minlength=len(ids)) * np.bincount(target, minlength=len(ids))
    )
    if len(shared) and (known or as_text(ids[shared[0]]).isdecimal()):
        raise InputError(
            f"{table.name}: {quote(ids[shared[0]])} is both in {names[0]} and in {names[1]}. Give "
            "--bipartite true if these are different nodes, or --bipartite false if they are one."
        )


def _first_is_edge(edges: RawEdges, known: IdIndex) -> bool:
    """Whether an id of the first row comes again, anywhere in the file or in the earlier graph."""
    for node in (*edges.source[:1], *edges.target[:1]):
        if node in edges.source[1:] or node in edges.target[1:] or known.find(edges.ids[node]) >= 0:
            return True
    return False
