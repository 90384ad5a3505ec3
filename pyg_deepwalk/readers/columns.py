"""The schema of a table, from the options and its first rows: what each column holds."""

import re
from dataclasses import replace

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.matching import kind_name
from pyg_deepwalk.core.messages import key
from pyg_deepwalk.readers.baskets import refuse_baskets
from pyg_deepwalk.readers.ends import counts_or_times, guess_ends, which_ends
from pyg_deepwalk.readers.headers import are_roles, are_users_and_items, find_ends
from pyg_deepwalk.readers.kinds import with_two_kinds
from pyg_deepwalk.readers.numbers import is_number
from pyg_deepwalk.readers.options import ReadOptions
from pyg_deepwalk.readers.schema import Column, EdgeSchema
from pyg_deepwalk.readers.table import Table
from pyg_deepwalk.readers.typed import find_type_columns, order_type_columns

_WEIGHT_NAMES = ("weight", "weights", "edge_weight")
_QUANTITY = re.compile(r"(order|item|line)?(quantity|qty|units)(ordered|sold|purchased)?")


def resolve_schema(table: Table, options: ReadOptions, earlier: EdgeSchema | None) -> EdgeSchema:
    """Returns the schema of a first table, or an ``earlier`` one with this table's columns."""
    types = _again(table, earlier.types) if earlier and options.types is None else []
    if found_types := not types and (earlier is None or bool(options.types or earlier.relations)):
        types = find_type_columns(table, options)
    weight = _find_weight(table, options, earlier)
    time = _again(table, [earlier.time_column]) if earlier else []
    if options.time is not None:
        time = [table.require(options.time, "--time")]
    free = [i for i in table.content() if i not in (*types, *weight, *time)]
    ends = _find_ends(table, options, earlier, free)
    if found_types and options.types is None:
        types = order_type_columns(table, types, ends)
    if len({*ends, *weight, *time}) < len([*ends, *weight, *time]):
        raise InputError(
            f"{table.name}: source, target, weight and time need columns of their own. "
            "Check --columns, --weight and --time."
        )
    rest = [i for i in free if i not in (*ends, *table.direction())]
    if not weight and options.weight == "auto":
        weight = _unnamed_weight(table, options, earlier, ends, rest)
    schema = replace(
        earlier or _first_schema(table, options, ends, typed=bool(types)),
        columns=[table.label(i) for i in ends],
        types=[table.label(i) for i in types] or None,
        weight_column=table.label(weight[0]) if weight else None,
        time_column=table.label(time[0]) if time else None,
        unused=[table.label(i) for i in rest if i not in weight],
    )
    quantity = _find_quantity(table, schema, ends)
    unused = [name for name in schema.unused if name != quantity]
    if earlier and earlier.time_column is not None and not time:
        lacking = f"times, {earlier.time_column!r}"
        _refuse_renamed(table, earlier, unused, lacking, "Name its times with --time")
    if earlier and earlier.quantity_column is not None and quantity is None:
        lacking = f"quantities, {earlier.quantity_column!r}"
        _refuse_renamed(table, earlier, unused, lacking, "Restore that name, which marks returns")
    return replace(
        schema,
        quantity_column=quantity,
        unused=unused,
        id_separator=schema.id_separator if options.id_separator is None else options.id_separator,
        time_format=options.time_format or schema.time_format,
    )


def _find_quantity(table: Table, schema: EdgeSchema, ends: list[int]) -> Column | None:
    """Returns the column that marks the returns in a log of purchases, if there is one."""
    shopping = are_users_and_items(*(table.names[i] for i in ends))
    if not (schema.log and (shopping or schema.prefixed or schema.time_column is not None)):
        return None
    others = (i for i in table.content() if i not in ends)
    return next((table.label(i) for i in others if _QUANTITY.fullmatch(key(table.names[i]))), None)


def _first_schema(table: Table, options: ReadOptions, ends: list[int], typed: bool) -> EdgeSchema:
    """Decides what holds for all later batches too."""
    for end in ends if options.id_separator is None else ():
        refuse_baskets(table, end)
    names, timed = [table.names[i] for i in ends], options.time is not None
    bipartite = options.bipartite
    if bipartite is None:
        bipartite = not typed and (table.bipartite or (timed and are_users_and_items(*names)))
    log = timed or bipartite or (all(names) and not are_roles(*names))
    schema = EdgeSchema(columns=list(names), log=log, skip_missing=timed or bool(options.columns))
    return with_two_kinds(schema, prefixed=True) if bipartite else schema


def _again(table: Table, columns: list[Column | None] | list[Column] | None) -> list[int]:
    """Returns the columns of an earlier table, if all are here. Positions need unnamed columns."""
    wanted = [c for c in columns or [] if isinstance(c, str) or not any(table.names)]
    found = [i for c in wanted if c is not None and (i := table.find(c)) is not None]
    return found if len(found) == len(columns or []) else []


def _find_weight(table: Table, options: ReadOptions, earlier: EdgeSchema | None) -> list[int]:
    if options.weight not in (None, "auto", "count"):
        return [table.require(options.weight, "--weight")]
    names: list[Column | None] = []
    if options.weight == "auto":
        names = [earlier.weight_column if earlier else None, *_WEIGHT_NAMES]
    elif options.weight == "count" and not (earlier and earlier.weights == "count"):
        names = ["count"]  # A column of that name has done the counting.
    return [i for name in names for i in _again(table, [name])][:1]


def _unnamed_weight(
    table: Table, options: ReadOptions, earlier: EdgeSchema | None, ends: list[int], rest: list[int]
) -> list[int]:
    """Asks about a column of numbers without a name, unless the earlier graph has weights."""
    unnamed = [i for i in rest if not table.names[i] and any(map(is_number, table.cells(i)))]
    if not unnamed or (len(unnamed) > 1 and options.columns):
        return []
    if earlier and len(unnamed) == 1:
        return unnamed
    answers = [f"--weight {unnamed[0]} if it holds weights", "--weight none to leave it out"]
    if min(ends) < unnamed[0] < max(ends) or counts_or_times(table.cells(unnamed[0])):
        answers.reverse()
    if options.columns is None:
        answers.append("--columns first if two other columns hold the nodes")
    raise InputError(
        f"{table.name}: columns {ends[0]} and {ends[1]} (counting from 0) are read as nodes, and "
        f"column {unnamed[0]} has no name. "
        f"Give {', or '.join(answers)}."
    )


def _find_ends(
    table: Table, options: ReadOptions, earlier: EdgeSchema | None, free: list[int]
) -> list[int]:
    if options.columns is not None:
        if len(options.columns) != 2:
            raise InputError(f"columns must name a source and a target, not {options.columns}.")
        return [table.require(column, "--columns") for column in options.columns]
    if earlier and (ends := _again(table, earlier.columns)):
        return ends
    if len(named := find_ends(table.names)) > 1:
        raise which_ends(table, sorted({i for pair in named for i in pair}), named[0])
    if earlier and any(table.names) and isinstance((earlier.columns or [0])[0], str):
        # Under other names, it must be beyond doubt which column is which.
        roles = named and are_roles(*(table.names[i] for i in named[0]))
        if not roles and (earlier.kinds or len(free) > 2):
            raise InputError(
                f"{table.name} has the columns {table.listing(table.content())}, but the earlier "
                f"graph was read from {earlier.columns}. Rename them, or give --columns."
            )
    if named or (not table.sample and table.names == ["", ""]):
        return list(named[0]) if named else [0, 1]
    return guess_ends(table, [i for i in free if key(kind_name(table.names[i])) != "weight"])


def _refuse_renamed(
    table: Table, earlier: EdgeSchema, unused: list[Column], lacking: str, remedy: str
) -> None:
    """Without its times, old rows would count as the latest. Without quantities, returns count."""
    seen = {key(str(name)) for name in (*earlier.unused, *_WEIGHT_NAMES)}
    if new := [name for name in unused if key(str(name)) not in seen]:
        raise InputError(
            f"{table.name} lacks the earlier log's column of {lacking}, and has {new} instead. "
            f"{remedy}, or drop the new columns."
        )
