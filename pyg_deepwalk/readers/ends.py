"""Which two columns hold nodes, judged by their first cells when their names do not say."""

import re
from itertools import combinations, groupby

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.messages import some
from pyg_deepwalk.readers.headers import names_a_property
from pyg_deepwalk.readers.numbers import DATE, is_number
from pyg_deepwalk.readers.table import Table

_UNIX_TIME = re.compile(r"([7-9]|1\d)\d{8}(\d{3})?")
_FRACTION = re.compile(r"[+-]?\d*[.,]\d*[1-9]\d*([eE]-\d+)?")
_MANY_ROWS = 10


def guess_ends(table: Table, free: list[int]) -> list[int]:
    """Returns the first two ``free`` columns if nothing speaks against them, or else asks."""
    if len(free) < 2:
        raise InputError(
            f"{table.name} needs a source column and a target column, but has only "
            f"{table.listing(table.content())}. Separate them with commas, tabs or spaces."
        )
    lengths = {row.index("") if "" in row else len(row) for row in table.sample}
    if len(lengths) > 2 and not any(table.names):
        raise InputError(
            f"{table.name}: its rows differ in length. Give --sequences if each is a basket or a "
            "walk, --format adjlist if each is a node and its neighbours, or else --columns."
        )
    values = {i: set(table.cells(i)) for i in free}

    def overlap(pair: tuple[int, ...]) -> float:
        a, b = (values[i] for i in pair)
        return len(a & b) / max(len(a | b), 1)

    first = free[0], free[1]
    likely = [i for i in free if not _is_property(table, i, len(free) > 2)]
    likely = [i for i in likely if not _holds_classes(table, i, likely)]
    # Two columns that share many ids hold nodes, whatever those look like.
    likely = free if len(likely) < 2 and overlap(first) > 0.2 else likely
    # An id and its name come together, so they make fewer distinct pairs than the ends of edges.
    pairs = {
        p: len({(r[p[0]], r[p[1]]) for r in table.sample}) for p in combinations(likely[:30], 2)
    }
    best = max(pairs, key=lambda pair: (overlap(pair), pairs[pair]), default=first)
    if likely[:2] == free[:2]:
        # By custom, unnamed numbers follow the two ids. In few rows they equal ids by chance.
        custom = all(not table.names[i] and all(map(is_number, values[i])) for i in likely[2:])
        few = len(table.sample) < _MANY_ROWS and (overlap(first) or best != tuple(free[1:3]))
        if (custom and (few or overlap(best) == overlap(first))) or 2 * overlap(first) > overlap(
            best
        ):
            return free[:2]
    raise which_ends(table, free, best)


def refuse_triples(table: Table) -> None:
    """Asks about three columns whose middle one may hold relations, and whose last holds nodes."""
    if _holds_classes(table, 1, [0, 1, 2]) and len(set(table.cells(0)) & set(table.cells(2))) > 1:
        guess_ends(table, [0, 1, 2])


def _is_property(table: Table, column: int, has_rivals: bool) -> bool:
    """Whether a column describes the edges. The weaker signs count only beside other columns."""
    cells = [cell for cell in table.cells(column) if cell]
    fractions = all(map(is_number, cells)) and any(map(_FRACTION.fullmatch, cells))
    if fractions or (cells and all(map(DATE.fullmatch, cells))):
        return True
    return has_rivals and (names_a_property(table.names[column]) or counts_or_times(cells))


def _holds_classes(table: Table, column: int, columns: list[int]) -> bool:
    """Whether a column has too few values for nodes. If it is sorted, more may follow."""
    cells = table.cells(column)
    if len(list(groupby(cells))) == (size := len(set(cells))):
        return False
    two = size == 2 and len(cells) >= _MANY_ROWS
    if len(columns) == 2:
        return two and (set(cells) == {"0", "1"} or "".join(cells).isalpha())
    wider = sum(len(set(table.cells(i))) >= 2 * size for i in columns[:30])
    return two or wider >= 2 or 2 * size**2 < len(cells)


def counts_or_times(cells: list[str]) -> bool:
    """Whether cells are row numbers or Unix times."""
    counts = ([str(start + row) for row in range(len(cells))] for start in (0, 1))
    return (len(cells) >= _MANY_ROWS and cells in counts) or all(map(_UNIX_TIME.fullmatch, cells))


def which_ends(table: Table, columns: list[int], best: tuple[int, ...]) -> InputError:
    return InputError(
        f"{table.name}: which of the columns {table.listing(columns)} are the two ends of an edge? "
        f"The first row is {some(table.sample[0] if table.sample else [], 8)}. "
        f"Give {columns_flag(table, *best)}, or name two others."
    )


def columns_flag(table: Table, *columns: int) -> str:
    """Returns the flag that chooses columns, by their names where those are safe to type."""
    names = [str(table.label(i)) for i in columns]
    plain = all(re.fullmatch(r"[^\W\d][\w .-]*", name) for name in names)
    return f'--columns "[{",".join(names if plain else map(str, columns))}]"'
