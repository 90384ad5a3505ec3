"""The column names by which people mean an edge's two ends."""

import re
from collections.abc import Callable, Collection, Sequence
from itertools import permutations

from pyg_deepwalk.core.matching import kind_name
from pyg_deepwalk.core.messages import key
from pyg_deepwalk.readers.numbers import DATE, is_number

_NODE = "(node|vertex|user|page|item|product)?(id|idx|index|name)?"
_NOUN = "(node|vertex|id|protein|gene|drug|entity|user|item|product|word|page|author)(id)?"
_ID = "(id|no|nr|number|code|key)?"
_ORDER = f"(order|invoice|basket|cart|transaction|receipt|session){_ID}"
_USER = f"(user|customer|cust|client|visitor|buyer|reviewer|shopper|member|household){_ID}"
_ITEM = f"(item|product|movie|book|song|track|artist|article|business|game|sku|asin|stock){_ID}"
_ROLES = [
    ("source|src", "target|tgt|trg|dst|dest|destination"),
    ("from|origin|orig|departure", "to|dest|destination|arrival"),
    ("head|subject|parent|follower|citing|sender", "tail|object|child|followee|cited|receiver"),
    ("start", "end"),
]


def _pairs(roles: list[tuple[str, str]], form: str) -> list[tuple[str, str]]:
    return [(form.format(source), form.format(target)) for source, target in roles]


# Each pair of patterns, best first, with what both names must share in the group "same".
_PLAIN = [
    *_pairs(_ROLES[:2], f"({{}})(?P<same>{_NODE})"),
    *_pairs(_ROLES[3:], "({})(?P<same>node|id|nodeid)"),
]
# These could as well be ids.
_DOUBTFUL = [
    (f"(?P<same>{_NOUN})[1a]", f"(?P<same>{_NOUN})[2b]"),
    *_pairs(_ROLES[2:3], f"({{}})(?P<same>{_NODE})"),
    ("u(?P<same>)", "v(?P<same>)"),
    (f"{_USER}(?P<same>)", f"{_ITEM}(?P<same>)"),
    *_pairs(_ROLES, "({})(?P<same>[a-z]+)"),
    *_pairs(_ROLES, "(?P<same>[a-z]+?)({})"),
    (f"{_ORDER}(?P<same>)", f"{_ITEM}(?P<same>)"),
]
_PROPERTY = re.compile(
    r"(edge|row)?(id|index)|(.* )?(date|time|timestamp|ts|at|year|month|day|hour|type|kind|relation"
    r"|predicate|label|score|weight|rating|count|amount|value|price|quantity|qty|lat|lon|lng"
    r"|latitude|longitude|port|pos|position|comment|note)s?( id)?|(edge|row) (id|index)"
)
# Words for a node's part in an edge, which say nothing of its kind.
_PART = re.compile(
    "|".join(word for role in _ROLES for word in role)
    + "|left|right|first|second|other|related|similar|friend|followed|following|neighbou?r"
    "|manager|supervisor|recipient|reference|link|winner|home|node|vertex|row|col|column"
    r"|(call|pay|mention|trust|lik|invit|referr?|employ|ment|retweet)ee"
)


def find_ends(names: Sequence[str], plain_only: bool = False) -> list[tuple[int, int]]:
    """Returns the positions of a source and a target, or of several that fit equally well."""
    keys = [key(kind_name(name)) if not names_a_property(name) else "" for name in names]
    for patterns in _PLAIN if plain_only else _PLAIN + _DOUBTFUL:
        sources, targets = (
            [(match["same"], i) for i, name in enumerate(keys) if (match := re.fullmatch(p, name))]
            for p in patterns
        )
        # The ids come before other things that both ends have, such as names or countries.
        pairs = sorted(
            (2 * bool(same) - same.endswith(("id", "code")), i, j)
            for same, i in sources
            for other, j in targets
            if same == other and i != j
        )
        if pairs:
            return [(i, j) for rank, i, j in pairs if rank == pairs[0][0]]
    return []


def names_a_property(name: str) -> bool:
    """Whether a column's name says that it describes an edge, and holds no nodes."""
    return _PROPERTY.fullmatch(" ".join(_words(name))) is not None


def are_roles(a: str, b: str) -> bool:
    """Whether two names, such as source and target, are those of the two ends of any edge."""
    return bool(find_ends([a, b])) and not are_users_and_items(a, b)


def are_users_and_items(a: str, b: str) -> bool:
    return any(
        re.fullmatch(f"{_USER}|{_ORDER}", key(user)) and re.fullmatch(_ITEM, key(item))
        for user, item in permutations(map(kind_name, (a, b)))
    )


def are_different_nouns(a: str, b: str) -> bool:
    """Whether two names, such as customer_id and vendor_id, may be those of two kinds of node."""
    nouns = [{w for w in _words(name) if not re.fullmatch(f"{_ID}|idx|\\d+", w)} for name in (a, b)]
    if not all(any(len(word) > 2 for word in noun) for noun in nouns) or nouns[0] & nouns[1]:
        return False
    return not any(map(_PART.fullmatch, nouns[0] | nouns[1])) and not find_ends([a, b], True)


def _words(name: str) -> list[str]:
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+", kind_name(name))
    return [word.lower() for word in words]


def is_header(
    row: list[str],
    below: list[list[str]],
    names: Collection[str] = (),
    is_id: Callable[[str], bool] | None = None,
) -> bool | None:
    """Returns whether a table's row is its header, or ``None`` if the row does not show it.

    Args:
        row: Its cells.
        below: The rows below it.
        names: Column names that are expected. Any one of them makes the row a header.
        is_id: Whether a text is a known node. A row that starts with one is no header.
    """
    if find_ends(row, plain_only=True):
        return True
    expected = set(map(key, names)) - {""}
    named = [bool({key(cell), key(kind_name(cell))} & expected) for cell in row]
    if is_id and is_id(row[0]) and not named[0]:
        return False
    if len(row) > 1 and any(named) and (named[0] or not is_number(row[0])):
        return True
    counting = ([str(start + i) for i in range(len(row) - 1)] for start in (0, 1))
    if len(row) > 3 and not is_number(row[0]) and row[1:] in counting:
        return True  # pandas numbers the columns that have no names.
    ids = {cell for other in below if other != row for cell in other[:2]}
    # "node1,node2" above "node3,node4" is no header.
    if (ends := find_ends(row)) and not {_shape(row[i]) for i in ends[0]} & set(map(_shape, ids)):
        return True
    if row[:2] == ["0", "1"] and ids and not any(map(is_number, ids)):
        return None  # pandas numbers the columns that have no names.
    if len(row) > 3 and not is_number(row[0]) and [r[0] for r in below[:3]] in (row[:3], row[1:4]):
        return True  # A matrix names its columns as it does its rows.
    if row[0] and (ids.intersection(row[:2]) - {""} or any(map(is_number, row))):
        return False
    if not below or len(row) != len(below[0]) or sum(map(bool, row)) < 2:
        return None
    if not below[0][0] or is_header(below[0], [], names):
        return None  # A title may stand above a header of numbers.
    # A word above numbers or dates. pandas leaves the name of its index empty.
    for i, (name, *cells) in enumerate(zip(row, *below, strict=False)):
        for kind in (is_number, DATE.fullmatch):
            if (name or i == 0) and not kind(name) and all(map(kind, cells)):
                return True
    return None


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", text)
