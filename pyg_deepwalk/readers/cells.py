"""Cells that are not the ids they seem: missing ones, and numbers that a program has respelled."""

import logging
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow.compute as pc

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.ids import IntegerIds
from pyg_deepwalk.core.messages import quote, some
from pyg_deepwalk.io.arrow import from_texts, is_text, matches, take, to_numpy
from pyg_deepwalk.readers.ids import Coded

logger = logging.getLogger(__name__)
_NULL = r"(?i)^(null|nan|none|n/?a|#n/a|<na>|\\N|-|\?)$"
_AT_MOST_ZERO = re.compile(r"[-\N{MINUS SIGN}(] ?\d.*|[\d.,]+-|0+([.,]0*)?")
# A spreadsheet shows numbers of twelve digits or more with an exponent.
_LARGE_FLOAT = r"^-?(\d([.,]\d+)?[eE]\+(1[1-9]|[2-9]\d)|\d{16,}\.0+)$"


def without_id(column: Coded, null_words: bool = False) -> np.ndarray:
    """Returns a mask of the empty cells and, among ids that all have digits, of words like NULL."""
    texts, missing = _texts(column), np.zeros(len(column.values), bool)
    if texts is not None:
        missing = to_numpy(pc.binary_length(texts)) == 0
        if null_words and (null := matches(texts, _NULL)).any():
            missing |= null & (matches(texts, r"\d").sum() > 0.9 * (~missing & ~null).sum())
    return missing[column.codes] if missing.any() else np.zeros(len(column.codes), bool)


def _texts(column: Coded) -> Any:
    """Returns the values as Arrow text, or ``None`` for integers, with which nothing goes wrong."""
    if isinstance(column.values, list):
        return from_texts(["" if value is None else str(value) for value in column.values])
    return column.values if is_text(column.values) else None


def is_return(quantity: Coded) -> np.ndarray:
    """Returns a mask of the rows whose quantity is 0 or less."""
    texts = map(str, quantity.value_list())
    return np.array([bool(_AT_MOST_ZERO.fullmatch(t)) for t in texts], bool)[quantity.codes]


def as_ids(ends: list[Coded], place: Callable[[int], str], log: bool) -> list[Coded]:
    """Undoes what pandas does to whole numbers beside a missing one: 17850.0 is 17850 again.

    The columns of a log count apart. Elsewhere both must hold whole numbers, or neither changes.
    """
    for column in ends:
        refuse_rounded(column, place)
    whole = [_as_whole_numbers(column) for column in ends]
    if not log and not all(whole):
        return ends
    return [new or old for new, old in zip(whole, ends, strict=True)]


def _as_whole_numbers(column: Coded) -> Coded | None:
    if isinstance(values := column.values, list):
        if not all(v.is_integer() for v in values if isinstance(v, float)):
            return None
        # The rows without an id are gone, and None would keep the others out of Arrow.
        blank = next((v for v in values if v is not None), None)
        filled = (blank if v is None else v for v in values)
        column = Coded.of([int(v) if isinstance(v, float) else v for v in filled], column.codes)
    if isinstance(values := column.values, list) or not is_text(values):
        return column
    if not pc.any(pc.match_substring(values, ".")).as_py():
        return column
    if not matches(values, r"^\d+(\.0+)?$")[column.codes].all():
        return None
    return Coded(pc.replace_substring_regex(values, r"\.0+$", ""), column.codes)


def refuse_rounded(column: Coded, place: Callable[[int], str]) -> None:
    """Refuses ids that have lost digits, since different nodes would merge."""
    if (values := _texts(column)) is None:
        return
    rounded = matches(values, _LARGE_FLOAT).copy()
    texts = take(values, np.flatnonzero(rounded)).to_pylist()
    numbers = [Decimal(text.replace(",", ".")) for text in texts]
    rounded[rounded] = [abs(n) >= 2**53 or int(n.as_tuple().exponent) > 0 for n in numbers]
    if column.exact_below < 2**53:
        rounded = np.array([abs(value or 0) >= column.exact_below for value in column.values], bool)
    if rounded.any() and (rows := rounded[column.codes]).any():
        row = int(rows.argmax())
        raise InputError(
            f"{place(row)}: the id {quote(column.value_list()[column.codes[row]])} is a rounded "
            "number, so different ids may have become one. Export the ids as text or as integers."
        )


def report_lookalikes(name: str, ids: Sequence[Any]) -> None:
    """Warns of ids that are probably typos. They stay as written, since any text may be an id."""
    if isinstance(ids, IntegerIds) or (joined := "".join(ids)).isdecimal():
        return
    words = [node for node in ids if not node.isdecimal()]
    if 0 < 2 * len(words) <= len(ids):
        logger.warning("%s: the ids are whole numbers, except %s.", name, some(words))
    present = dict.fromkeys(() if joined.isascii() else ids)
    if twins := [node for node in present if node != normalize("NFKC", node) in present]:
        cause = "a no-break space or the form of a character"
        logger.warning("%s: only %s sets %s apart from another id.", name, cause, some(twins))
