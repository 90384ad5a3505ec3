"""A column of numbers, as programs and spreadsheets write them."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.messages import quote
from pyg_deepwalk.io.arrow import is_text, matches, to_numpy

_NUMBER = r"^[+-]?([0-9]+{0}?[0-9]*|{0}[0-9]+)([eE][+-]?[0-9]+)?$"
_THOUSANDS = r"^[+-]?[1-9][0-9]{{0,2}}{0}[0-9]{{3}}$"
_ANY_NUMBER = re.compile(_NUMBER.format("[.,]"))
DATE = re.compile(r"(\d{4}[/.-]\d\d?[/.-]\d\d?|\d\d?[/.-]\d\d?[/.-](\d\d){1,2})([ T].*)?")


def is_number(text: str) -> bool:
    return _ANY_NUMBER.match(text) is not None


def parse_numbers(
    column: Any, place: Callable[[int], str], what: str, remedy: str, delimiter: str | None = None
) -> np.ndarray:
    """Returns an Arrow column as float64, all finite and within the range of float32.

    Args:
        column: Numbers, or their text with a decimal point or a decimal comma.
        place: Names a row for a message.
        what: What a message calls a value, such as "weight".
        remedy: The sentence that ends a message.
        delimiter: That of the file. Semicolons go with decimal commas.
    """

    def refuse(bad: np.ndarray, cause: str) -> None:
        if bad.any():
            row = int(bad.argmax())
            value = column[row].as_py()
            fault = "is missing." if value in ("", None) else f"{quote(value)} {cause}"
            raise InputError(f"{place(row)}: {what} {fault} {remedy}")

    refuse(to_numpy(column.is_null()), "")
    if is_text(column):
        column = pc.utf8_trim_whitespace(column)
        values = _from_text(column, refuse, "," if delimiter == ";" else ".")
    else:
        values = to_numpy(column.cast(pa.float64(), safe=False))
    refuse(~(np.abs(values) <= np.finfo(np.float32).max), "is not a finite float32.")
    return values


def _from_text(texts: Any, refuse: Callable[[np.ndarray, str], None], usual: str) -> np.ndarray:
    mark = "," if pc.any(pc.match_substring(texts, ",")).as_py() else "."
    if mark != usual:
        marked = matches(texts, f"[{mark}]")
        if (matches(texts, _THOUSANDS.format(f"[{mark}]")) == marked).all():
            refuse(marked, "may have a thousands separator: save the numbers without one.")
    try:
        if mark == ".":
            return to_numpy(texts.cast(pa.float64()))
    except pa.ArrowInvalid:
        pass  # The pattern below finds the row, which Arrow does not name.
    refuse(~matches(texts, _NUMBER.format("[.,]")), "is not a plain number.")
    refuse(~matches(texts, _NUMBER.format(f"[{mark}]")), "mixes decimal points with commas.")
    return to_numpy(pc.replace_substring(texts, ",", ".").cast(pa.float64()))
