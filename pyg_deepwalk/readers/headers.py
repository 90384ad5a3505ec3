"""The column names by which people mean an edge's two ends."""

import re
from collections.abc import Sequence

from pyg_deepwalk.core.messages import key
from pyg_deepwalk.readers.numbers import is_number

_REST = "(node|vertex|user|page|item|product)?(id|idx|index|name)?"
_NOUN = "(node|vertex|id|protein|gene|user|item|product|word|page|author)(id)?"
_ID = "(id|no|nr|number|code|key)?"
_ORDER = f"(order|invoice|basket|cart|transaction|receipt|session){_ID}"
_USER = f"(user|customer|cust|client|visitor|buyer|reviewer|shopper|member|household){_ID}"
_ITEM = f"(item|product|movie|book|song|track|artist|article|business|game|sku|asin|stock){_ID}"
# Each pair of patterns, best first, with what both names must share in the group "same".
_PLAIN = [
    (f"(source|src)(?P<same>{_REST})", f"(target|tgt|trg|dst|dest|destination)(?P<same>{_REST})"),
    (f"(from|origin)(?P<same>{_REST})", f"(to|dest|destination)(?P<same>{_REST})"),
    ("start(?P<same>node|id|nodeid)", "end(?P<same>node|id|nodeid)"),
]
# These could as well be ids.
_DOUBTFUL = [
    (f"(?P<same>{_NOUN})[1a]", f"(?P<same>{_NOUN})[2b]"),
    (
        f"(head|parent|follower|citing)(?P<same>{_REST})",
        f"(tail|child|followee|cited)(?P<same>{_REST})",
    ),
    ("u(?P<same>)", "v(?P<same>)"),
    (f"{_USER}(?P<same>)", f"{_ITEM}(?P<same>)"),
]


def find_ends(names: Sequence[str], plain_only: bool = False) -> tuple[int, int] | None:
    """Returns the positions of the source and the target, if their names are known."""
    keys = [key(name) for name in names]
    for patterns in _PLAIN if plain_only else _PLAIN + _DOUBTFUL:
        sources, targets = (
            {match["same"]: i for i, name in enumerate(keys) if (match := re.fullmatch(p, name))}
            for p in patterns
        )
        if shared := sources.keys() & targets.keys():
            return sources[min(shared)], targets[min(shared)]
    return None


def are_users_and_items(a: str, b: str) -> bool:
    return any(
        re.fullmatch(f"{_USER}|{_ORDER}", key(user)) and re.fullmatch(_ITEM, key(item))
        for user, item in ((a, b), (b, a))
    )


def judge_row(row: list[str], below: list[list[str]], expected: Sequence[str] = ()) -> bool | None:
    """Returns whether an edge list's row is its header, or ``None`` if the row does not show it.

    Args:
        row: Its cells.
        below: The rows below it.
        expected: The column names that the user gave.
    """
    if find_ends(row, plain_only=True):
        return True
    if expected and {key(name) for name in expected} <= {key(cell) for cell in row}:
        return True
    ids = {cell for other in below if other != row for cell in other[:2]}
    # "node1,node2" above "node3,node4" is no header.
    if (ends := find_ends(row)) and not {_shape(row[i]) for i in ends} & set(map(_shape, ids)):
        return True
    if row[:2] == ["0", "1"] and ids and not any(map(is_number, ids)):
        return None  # pandas numbers the columns that have no names.
    if row[0] and (ids.intersection(row[:2]) - {""} or any(map(is_number, row))):
        return False
    return None


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", text)
