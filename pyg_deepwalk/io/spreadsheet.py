"""CSV cells that a spreadsheet shows as text and never runs as formulas."""

import re
from collections.abc import Iterable

from pyg_deepwalk.core.types import StrPath
from pyg_deepwalk.io.output import atomic_path

# Apostrophes are looked past, so that an id which already looks escaped is escaped once more.
# Some spreadsheets also take the full-width forms of = + - and @ as the start of a formula.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])")
_NEGATIVE_NUMBER = re.compile(r"-(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?", re.ASCII)
# Spreadsheets in many countries split at semicolons.
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]')


def escape(text: str) -> str:
    """Puts an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def unescape(text: str) -> str:
    """Undoes :func:`escape`."""
    return text[1:] if text.startswith("'") and escape(text[1:]) == text else text


def cell(value: object, *, quote: bool = False) -> str:
    """Returns a value as one CSV field: escaped, and in quotes if it needs them or on request."""
    text = "" if value is None else escape(str(value))
    return '"' + text.replace('"', '""') + '"' if quote or _NEEDS_QUOTES.search(text) else text


def write_csv(path: StrPath, header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    """Writes a table atomically as UTF-8, with every cell escaped. ``None`` is an empty cell."""
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.write(_line(header))
        file.writelines(map(_line, rows))


def _line(row: Iterable[object]) -> str:
    return ",".join(map(cell, row)) + "\n"
