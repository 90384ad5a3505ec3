"""Which columns of an edge table hold the two ends, the weight and the direction."""

import re
from dataclasses import dataclass

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.matching import kind_name
from pyg_deepwalk.core.messages import key
from pyg_deepwalk.readers.ends import guess_ends, holds_times, which_ends
from pyg_deepwalk.readers.headers import find_ends
from pyg_deepwalk.readers.numbers import is_number
from pyg_deepwalk.readers.options import ReadOptions
from pyg_deepwalk.readers.reading import Reading
from pyg_deepwalk.readers.table import Table

DIRECTIONS = ("directed", "undirected", "mutual", "")
_WEIGHT_NAMES = ("weight", "weights", "edge_weight")
_QUANTITY = re.compile(r"(order|item|line)?(quantity|qty|units)(ordered|sold|purchased)?")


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
    unnamed = [i for i in rest if not table.names[i] and any(map(is_number, table.cells(i)))]
    if weight is None and options.weight == "auto" and unnamed:
        if like is not None and len(unnamed) == 1:
            return EdgeColumns(source, target, unnamed[0], direction, [], time, quantity)
        if len(unnamed) == 1 or options.columns is None:
            raise _weight_question(table, unnamed[0], after=max(source, target))
    return EdgeColumns(source, target, weight, direction, rest, time, quantity)


def _weight_question(table: Table, column: int, after: int) -> InputError:
    answers = [f"--weight {column} if it holds weights", "--weight none to leave it out"]
    if column < after or holds_times(table.cells(column)):
        answers.reverse()
    return InputError(
        f"{table.name}: column {column} (counting from 0) has no name. "
        f"Give {', or '.join(answers)}."
    )


def _named_time(table: Table, options: ReadOptions, like: Reading | None) -> int | None:
    if options.time is not None:
        return table.require(options.time, "--time")
    earlier = like.time_column if like else None
    if earlier is None or (isinstance(earlier, int) and any(table.names)):
        return None
    return table.find(earlier)


def _named_weight(table: Table, options: ReadOptions, like: Reading | None) -> int | None:
    if options.weight is None:
        return None
    if options.weight == "count":  # A column of that name has done the counting.
        return None if like and like.weights == "count" else table.find("count")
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
    if len(ends := find_ends(table.names)) > 1:
        raise which_ends(table, sorted({i for pair in ends for i in pair}), ends[0])
    if ends:
        return ends[0]
    free = [
        i
        for i in table.content()
        if i not in (weight, time) and key(kind_name(table.names[i])) != "weight"
    ]
    if not table.sample and table.names == ["", ""]:
        return 0, 1
    if len(free) < 2:
        raise InputError(
            f"{table.name} needs a source column and a target column, but has only "
            f"{table.listing(table.content())}. Separate them with commas, tabs or spaces."
        )
    return guess_ends(table, free)


def _find_direction(table: Table) -> int | None:
    for i, name in enumerate(table.names):
        values = {cell.lower() for cell in table.cells(i)} if key(name) == "type" else set()
        if any(values) and values <= set(DIRECTIONS):
            return i
    return None
