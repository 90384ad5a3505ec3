"""Names, values and counts as messages show them."""

import re
from collections.abc import Sequence
from typing import Any


def key(name: str) -> str:
    """Returns a column's name without its case, blanks and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def some(values: Sequence[Any], limit: int = 3) -> str:
    """Lists the first few values for a message."""
    return ", ".join(map(quote, values[:limit])) + (" and more" if len(values) > limit else "")


def quote(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
