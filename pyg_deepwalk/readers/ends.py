"""Which two columns hold nodes, judged by their first cells when their names do not say."""

import re
from itertools import combinations, groupby

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.matching import kind_name
from pyg_deepwalk.core.messages import key, some
from pyg_deepwalk.readers.headers import names_a_property
from pyg_deepwalk.readers.numbers import DATE, is_number
from pyg_deepwalk.readers.table import Rows, Table

_UNIX_TIME = re.compile(r"([7-9]|1\d)\d{8}(\d{3})?")
_FRACTION = re.compile(r"[+-]?\d*[.,]\d*[1-9]\d*([eE]-\d+)?")
_MANY_ROWS = 10


def guess_ends(table: Table, free: list[int]) -> list[int]:
    """Returns the first two ``free`` columns if nothing speaks against them, or else asks."""
    free = [i for i in free if key(kind_name(table.names[i])) != "weight"]
    if len(free) < 2:
        raise InputError(
            f"{table.name} needs a source column and a target column, but has only "
            f"{table.listing(table.content())}. Separate them with commas, tabs or spaces."
        )
    if len(free) == 2:
        return free
    lengths = {row.index("") if "" in row else len(row) for row in table.sample}
    if len(lengths) > 2 and not any(table.names):
        raise InputError(
            f"{table.name}: its rows differ in length. Give --sequences if each is a basket or a "
            "walk, --format adjlist if each is a node and its neighbours, or else --columns."
        )
    values = {i: set(table.cells(i)) - {""} for i in free}
    likely = _without_properties(table, values)

    def overlap(pair: tuple[int, int]) -> float:
        a, b = (values[i] for i in pair)
        return len(a & b) / max(len(a | b), 1)

    def rank(pair: tuple[int, int]) -> tuple[bool, float, int]:
        a, b = (len(values[i]) for i in pair)
        # An id and its name always come together.
        twins = a == b == len(set(zip(*map(table.cells, pair), strict=True))) < len(table.sample)
        return twins, -overlap(pair), -min(a, b)

    first = free[0], free[1]
    pairs = sorted(combinations(likely[:30], 2), key=rank)
    if first in pairs:
        rival = max((overlap(pair) for pair in pairs if pair != first), default=-1)
        numbers = [all(map(is_number, values[i])) for i in likely]
        if not any(table.names) and all(numbers[2:]):
            # By custom, numbers follow the two ids. They equal ids by chance.
            count_first = (free[1], free[2]) == pairs[0] and not overlap(first)
            if rival <= 2 * overlap(first) or (len(table.sample) < _MANY_ROWS and not count_first):
                return free[:2]
        elif overlap(first) > 2 * rival and (all(numbers[2:]) or not any(numbers[:2])):
            return free[:2]
    raise which_ends(table, free, pairs[0])


def refuse_triples(table: Table) -> None:
    """Asks about three columns whose middle one may hold relations, and whose last holds nodes."""
    values = {i: set(table.cells(i)) for i in range(3)}
    if _without_properties(table, values) == [0, 2] and len(values[0] & values[2]) > 1:
        raise which_ends(table, [0, 1, 2], (0, 2))


def refuse_properties(table: Table, rows: Rows, ends: list[int]) -> None:
    """Refuses columns that were taken by position, but hold dates, fractions or two classes."""
    cells, (a, b) = [table.cells(i) for i in ends], rows.coded[:2]
    # Codes such as 0704.0001 show that they are ids by standing at both ends.
    codes = all(map(_holds_measures, cells)) and set(a.value_list()) & set(b.value_list())
    for position, first, column in zip(ends, cells, (a, b), strict=True):
        two = len(column.values) == 2 and len(first) >= _MANY_ROWS
        classes = two and (set(first) <= {"0", "1"} or not re.search(r"\d", "".join(first)))
        if classes or (_holds_measures(first) and not codes):
            raise InputError(
                f"{table.name}: column {table.label(position)!r} holds {some(sorted(set(first)))}, "
                f"which do not look like nodes. If they are, give {columns_flag(table, *ends)}."
            )


def which_ends(table: Table, columns: list[int], best: tuple[int, int]) -> InputError:
    return InputError(
        f"{table.name}: which of the columns {table.listing(columns)} are the two ends of an edge? "
        f"Give {columns_flag(table, *best)}, or name two others."
    )


def columns_flag(table: Table, *columns: int) -> str:
    """Returns the flag that chooses columns, by their names where those are safe to type."""
    names = [table.names[i] for i in columns]
    plain = all(re.fullmatch(r"[^\W\d][\w .-]*", n) and table.names.count(n) == 1 for n in names)
    return f'--columns "[{",".join(names if plain else map(str, columns))}]"'


def is_counter(cells: list[str]) -> bool:
    counts = ([str(start + row) for row in range(len(cells))] for start in (0, 1))
    return len(cells) >= _MANY_ROWS and cells in counts


def holds_times(cells: list[str]) -> bool:
    return any(all(map(kind.fullmatch, filter(None, cells))) for kind in (DATE, _UNIX_TIME))


def _holds_measures(cells: list[str]) -> bool:
    """Whether a column holds dates or fractions, which are no ids."""
    cells = [cell for cell in cells if cell]
    fractions = all(map(is_number, cells)) and any(map(_FRACTION.fullmatch, cells))
    return fractions or (bool(cells) and all(map(DATE.fullmatch, cells)))


def _without_properties(table: Table, values: dict[int, set[str]]) -> list[int]:
    """Rules out columns, by the surest signs first, as long as two others remain."""
    likely, rows = list(values), len(table.sample)

    def is_sorted(i: int) -> bool:
        """Whether equal cells stand together. The first rows then show few of the values."""
        return len(list(groupby(table.cells(i)))) == len(values[i])

    def is_category(i: int) -> bool:
        size = len(values[i])
        few = 2 * size**2 < rows  # So few nodes could not have so many edges.
        wider = [j for j in likely if len(values[j]) >= 2 * size or (few and is_sorted(j))]
        return len(set(wider) - {i}) >= 2 and not (i == likely[0] and is_sorted(i))

    for sign in (
        lambda i: not values[i] or _holds_measures(table.cells(i)),
        lambda i: names_a_property(table.names[i]),
        lambda i: holds_times(table.cells(i)),
        lambda i: rows >= _MANY_ROWS and len(values[i]) == 2 and not is_sorted(i),  # A flag.
        lambda i: is_counter(table.cells(i)),
        is_category,
    ):
        if len(rest := [i for i in likely if not sign(i)]) >= 2:
            likely = rest
    return likely
