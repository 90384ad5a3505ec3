"""Which columns of an edge table hold the two ends, the weight and the direction."""

import re
from dataclasses import dataclass

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.messages import key
from pyg_deepwalk.readers.headers import find_ends
from pyg_deepwalk.readers.options import ReadOptions
from pyg_deepwalk.readers.reading import Reading
from pyg_deepwalk.readers.table import Table

DIRECTIONS = ("directed", "undirected", "mutual", "")
_WEIGHT_NAMES = ("weight", "weights", "edge_weight")
_QUANTITY = re.compile(r"(order|item|line)?(quantity|qty|units)(ordered|sold|purchased)?")
_NOT_AN_END = re.compile(r"(edge|row)?(id|index)|date|time|timestamp|year|type|relation|score")


@dataclass(frozen=True)
class EdgeColumns:
    """Positions in a table. ``direction`` is Gephi's Type column."""

    source: int
    target: int
    weight: int | None
    direction: int | None
    unused: list[int]
    time: int | None = None
    quantity: int | None = None


def choose_columns(table: Table, options: ReadOptions, like: Reading | None) -> EdgeColumns:
    weight = _named_weight(table, options, like)
    time = _named_time(table, options, like)
    source, target = _find_ends(table, options, like, weight, time)
    taken = [i for i in (source, target, weight, time) if i is not None]
    if len(set(taken)) < len(taken):
        raise InputError(
            f"{table.name}: source, target, weight and time need columns of their own. "
            "Check --columns, --weight and --time."
        )
    others = (i for i in table.content() if i not in (source, target))
    quantity = next((i for i in others if _QUANTITY.fullmatch(key(table.names[i]))), None)
    direction = _find_direction(table)
    rest = [i for i in table.content() if i not in (*taken, direction)]
    unnamed = [i for i in rest if not table.names[i]]
    if weight is None and options.weight == "auto" and unnamed:
        if like is not None and len(unnamed) == 1:
            return EdgeColumns(source, target, unnamed[0], direction, [], time, quantity)
        if len(unnamed) == 1 or options.columns is None:
            raise InputError(
                f"{table.name}: column {unnamed[0]} (counting from 0) has no name. If it holds "
                f"weights, give --weight {unnamed[0]}; if not, --weight none."
            )
    return EdgeColumns(source, target, weight, direction, rest, time, quantity)


def _named_time(table: Table, options: ReadOptions, like: Reading | None) -> int | None:
    if options.time is not None:
        return table.require(options.time, "--time")
    earlier = like and like.time_column
    if earlier is None or (isinstance(earlier, int) and any(table.names)):
        return None
    return table.find(earlier)


def _named_weight(table: Table, options: ReadOptions, like: Reading | None) -> int | None:
    if options.weight is None or options.weight == "count":
        return None
    if options.weight != "auto":
        return table.require(options.weight, "--weight")
    earlier = [] if like is None or like.weight_column is None else [like.weight_column]
    names = [name for name in earlier if isinstance(name, str) or not any(table.names)]
    found = (table.find(name) for name in (*names, *_WEIGHT_NAMES))
    return next((position for position in found if position is not None), None)


def _find_ends(
    table: Table, options: ReadOptions, like: Reading | None, weight: int | None, time: int | None
) -> tuple[int, int]:
    if options.columns is not None:
        if len(options.columns) != 2:
            raise InputError(f"columns must name a source and a target, not {options.columns}.")
        source, target = (table.require(column, "--columns") for column in options.columns)
        return source, target
    if like is not None and like.columns is not None:
        usable = [c for c in like.columns if isinstance(c, str) or not any(table.names)]
        found = [i for i in map(table.find, usable) if i is not None]
        if len(found) == 2:
            return found[0], found[1]
    if ends := find_ends(table.names):
        return ends
    free = [
        i for i in table.content() if i not in (weight, time) and key(table.names[i]) != "weight"
    ]
    if not table.sample and table.names == ["", ""]:
        return 0, 1
    if len(free) < 2:
        raise InputError(
            f"{table.name} needs a source column and a target column, but has only "
            f"{table.listing(table.content())}. Separate them with commas, tabs or spaces."
        )
    if len(free) > 2 and table.names[1:4] == table.cells(0)[:3]:
        raise InputError(f"{table.name} is an adjacency matrix. Save it as one edge to a row.")
    if len(free) > 2 and any(_NOT_AN_END.fullmatch(key(table.names[i])) for i in free[:2]):
        raise InputError(
            f"{table.name}: which of {table.listing(free)} are the two ends of an edge? "
            'Name them with --columns "[a,b]".'
        )
    return free[0], free[1]


def _find_direction(table: Table) -> int | None:
    for i, name in enumerate(table.names):
        values = {cell.lower() for cell in table.cells(i)} if key(name) == "type" else set()
        if any(values) and values <= set(DIRECTIONS):
            return i
    return None
