"""The rows of a log that are no edges: those that lack an id, and returns."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow.compute as pc

from pyg_deepwalk.core.messages import count
from pyg_deepwalk.io.arrow import is_text, matches
from pyg_deepwalk.readers.ids import Coded
from pyg_deepwalk.readers.table import Rows

_NULL = r"(?i)^(null|nan|none|n/?a|#n/a|<na>|\\N|-|\?)$"
_AT_MOST_ZERO = re.compile(r"[-\N{MINUS SIGN}(] ?\d.*|[\d.,]+-|0+([.,]0*)?")


def without_id(column: Coded, null_words: bool = False) -> np.ndarray:
    """Returns a mask of the empty cells and, among ids that all have digits, of words like NULL."""
    if isinstance(column.values, list):
        missing = np.array([value in (None, "") for value in column.values], bool)
    elif is_text(column.values):
        missing = matches(column.values, "^$")
        if null_words and (null := matches(column.values, _NULL)).any():
            numbered = matches(column.values, r"\d")
            missing = missing | (null & (numbered.sum() > 0.9 * (~missing & ~null).sum()))
    else:
        missing = np.zeros(0, bool)
    return missing[column.codes] if missing.any() else np.zeros(len(column.codes), bool)


def purchases(rows: Rows, quantity: Coded | None, note: Callable[[str], None]) -> Rows:
    """Returns the rows that have both ids and are not returns, and notes how many others there are.

    The first two coded columns hold the ids.
    """
    keep = ~(without_id(rows.coded[0], True) | without_id(rows.coded[1], True))
    if not keep.all():
        note(f"{count(int((~keep).sum()), 'row')} without an id skipped")
    if quantity is not None:
        texts = map(str, quantity.value_list())
        returned = np.array([bool(_AT_MOST_ZERO.fullmatch(t)) for t in texts], bool)[quantity.codes]
        if number := int((returned & keep).sum()):
            note(f"{count(number, 'return')} (a quantity of 0 or less) skipped")
        keep &= ~returned
    rows = rows.take(keep)
    return Rows([*map(_whole_numbers, rows.coded[:2]), *rows.coded[2:]], rows.plain, rows.place)


def _whole_numbers(column: Coded) -> Coded:
    """One missing id makes pandas turn a column's 17850 into 17850.0. This undoes that."""
    values = column.values
    if isinstance(values, list):
        whole = [int(v) if isinstance(v, float) and v.is_integer() else v for v in values]
        return column if any(isinstance(v, float) for v in whole) else Coded(whole, column.codes)
    if is_text(values) and matches(values, r"^\d+(\.0+)?$")[column.codes].all():
        return Coded(pc.replace_substring_regex(values, r"\.0+$", ""), column.codes)
    return column
