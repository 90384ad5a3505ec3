"""Which two columns hold nodes, judged by their first cells when their names do not say."""

import re
from itertools import combinations, groupby

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.readers.headers import names_a_property
from pyg_deepwalk.readers.numbers import is_number
from pyg_deepwalk.readers.table import Table

_DATE = re.compile(r"(\d{4}[/.-]\d\d?[/.-]\d\d?|\d\d?[/.-]\d\d?[/.-](\d\d){1,2})([ T].*)?")
_UNIX_TIME = re.compile(r"([7-9]|1\d)\d{8}(\d{3})?")
_FRACTION = re.compile(r"[+-]?\d*[.,]\d*[1-9]\d*([eE]-\d+)?")
_COUNTER_ROWS = 10


def guess_ends(table: Table, free: list[int]) -> tuple[int, int]:
    """Returns the first two ``free`` columns if nothing speaks against them, or else asks."""
    if len(free) == 2:
        return free[0], free[1]
    values = {i: set(table.cells(i)) - {""} for i in free}
    likely = _without_properties(table, values)

    def overlap(pair: tuple[int, int]) -> float:
        a, b = (values[i] for i in pair)
        return len(a & b) / max(len(a | b), 1)

    def variety(pair: tuple[int, int]) -> int:
        return min(len(values[i]) for i in pair)

    first = free[0], free[1]
    pairs = sorted(combinations(likely[:30], 2), key=lambda pair: (-overlap(pair), -variety(pair)))
    if first in pairs:
        rival = max((overlap(pair) for pair in pairs if pair != first), default=-1)
        numbers = [all(map(is_number, values[i])) for i in likely]
        if not any(table.names) and all(numbers[2:]):
            # By custom, numbers follow the two ids. They equal ids by chance.
            if rival <= 2 * overlap(first) or len(table.sample) < _COUNTER_ROWS:
                return first
        elif overlap(first) > 2 * rival and (all(numbers[2:]) or not any(numbers[:2])):
            return first
    raise which_ends(table, free, pairs[0])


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


def holds_times(cells: list[str]) -> bool:
    return any(all(map(kind.fullmatch, filter(None, cells))) for kind in (_DATE, _UNIX_TIME))


def holds_measures(cells: list[str]) -> bool:
    """Whether a column holds dates or fractions, which are no ids."""
    cells = [cell for cell in cells if cell]
    fractions = all(map(is_number, cells)) and any(map(_FRACTION.fullmatch, cells))
    return fractions or (bool(cells) and all(map(_DATE.fullmatch, cells)))


def _without_properties(table: Table, values: dict[int, set[str]]) -> list[int]:
    """Rules out columns, by the surest signs first, as long as two others remain."""
    likely, rows = list(values), len(table.sample)

    def is_counter(i: int) -> bool:
        counts = ([str(start + row) for row in range(rows)] for start in (0, 1))
        return rows >= _COUNTER_ROWS and table.cells(i) in counts

    def is_category(i: int) -> bool:
        # A file that is sorted by its first column also begins with few values.
        if i == likely[0] and len(list(groupby(table.cells(i)))) == len(values[i]):
            return False
        return sum(len(values[other]) >= 2 * len(values[i]) for other in likely) >= 2

    for sign in (
        lambda i: not values[i] or holds_measures(table.cells(i)),
        lambda i: names_a_property(table.names[i]),
        lambda i: holds_times(table.cells(i)),
        is_counter,
        is_category,
    ):
        if len(rest := [i for i in likely if not sign(i)]) >= 2:
            likely = rest
    return likely
