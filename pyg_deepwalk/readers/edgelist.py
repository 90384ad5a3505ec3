"""The rows of a table as edges, read as its schema says."""

from dataclasses import replace

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.matching import IdIndex
from pyg_deepwalk.core.messages import count, some
from pyg_deepwalk.readers import cells, kinds, typed
from pyg_deepwalk.readers.baskets import unfold
from pyg_deepwalk.readers.columns import resolve_schema
from pyg_deepwalk.readers.edges import RawEdges, parse_weights
from pyg_deepwalk.readers.ends import columns_flag
from pyg_deepwalk.readers.options import ReadOptions
from pyg_deepwalk.readers.schema import EdgeSchema
from pyg_deepwalk.readers.table import Rows, Table


def read_table(
    table: Table, options: ReadOptions, earlier: EdgeSchema | None, known: IdIndex
) -> tuple[RawEdges, EdgeSchema]:
    """Returns a table's edges, with every row in its place, and the schema that was applied.

    Args:
        table: One edge to a row.
        options: What the user said of it.
        earlier: The schema that the table must fit, if it is a later batch.
        known: The earlier graph's ids, which help to tell a first edge from a header.
    """
    schema = resolve_schema(table, options, earlier)
    ends, types = table.positions(schema.columns), table.positions(schema.types)
    time, weight = table.positions([schema.time_column]), table.positions([schema.weight_column])
    direction, quantity = table.direction(), table.positions([schema.quantity_column])
    coded = [*ends, *types, *time, *direction, *quantity]
    rows = table.read(coded, weight)
    notes = list(table.notes)
    rows = _edge_rows(table, rows, schema, bool(quantity), notes)
    columns = dict(zip(coded, rows.coded, strict=True))

    edges = kinds.number_edges(rows.coded[:2], apart=schema.prefixed)
    if earlier is None and options.bipartite is None and not (schema.kinds or types):
        schema = kinds.decide_kinds(table.name, [table.names[i] for i in ends], schema, edges)
        if schema.prefixed:
            edges = kinds.number_edges(rows.coded[:2], apart=True)
    if schema.kinds:
        kinds.apply_kinds(table.name, edges, schema, later=earlier is not None)
    elif table.is_text:
        cells.report_lookalikes(table.name, edges.ids)
    if table.unsure and not _first_is_edge(edges, known):
        raise InputError(
            f"{rows.place(0)}: {some(table.sample[0])} may be a header or an edge. "
            "Give --header true or --header false."
        )

    edges.notes, edges.unused, edges.directed = notes, schema.unused, table.directed
    if time:
        from pyg_deepwalk.readers.dates import parse_times

        edges.time, form = parse_times(columns[time[0]], rows.place, schema.time_format)
        schema = replace(schema, time_format=form)
    if weight:
        edges.weight = parse_weights(rows.plain[0], rows.place, table.delimiter)
        edges.weight_column = schema.weight_column
    if direction:
        words = [str(word).lower() for word in columns[direction[0]].value_list()]
        edges.two_way = np.isin(words, ["undirected", "mutual"])[columns[direction[0]].codes]
        edges.directed |= not edges.two_way.all()
    if types:
        directed = edges.directed if options.directed is None else options.directed
        edges = typed.apply_types(edges, [columns[i] for i in types], rows.place, directed)
    return edges, schema


def _edge_rows(
    table: Table, rows: Rows, schema: EdgeSchema, has_quantity: bool, notes: list[str]
) -> Rows:
    """Returns the rows that are edges, with one id in each of the first two columns."""
    for end in (0, 1) if schema.id_separator else ():
        rows = unfold(rows, end, str(schema.id_separator))
    missing = [cells.without_id(column, schema.log) for column in rows.coded[:2]]
    skipped = missing[0] | missing[1]
    if skipped.any() and not schema.skip_missing:
        row, flag = int(skipped.argmax()), columns_flag(table, *table.positions(schema.columns))
        raise InputError(
            f"{rows.place(row)}: the {'source' if missing[0][row] else 'target'} is missing. "
            f"Fill it, or give {flag} to skip such rows."
        )
    if skipped.any():
        notes.append(f"{count(int(skipped.sum()), 'row')} without an id skipped")
    if has_quantity and (returns := cells.is_return(rows.coded[-1]) & ~skipped).any():
        notes.append(f"{count(int(returns.sum()), 'return')} (a quantity of 0 or less) skipped")
        skipped |= returns
    rows = rows.take(~skipped)
    rows.coded[:2] = cells.as_ids(rows.coded[:2], rows.place, schema.log)
    return rows


def _first_is_edge(edges: RawEdges, known: IdIndex) -> bool:
    """Whether an id of the first row comes again, anywhere in the file or in the earlier graph."""
    return any(
        node in edges.source[1:] or node in edges.target[1:] or known.find(edges.ids[node]) >= 0
        for node in (*edges.source[:1], *edges.target[:1])
    )
