"""The delimiter of a text file, from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from pyg_deepwalk.readers.numbers import is_number

COMMENT = r"^\s*[#%]+(\s|$)"
TITLE_ROWS = 30
_DECIMAL_COMMA = re.compile(r"\s*[^\s,;]+ +[^\s,;]+ +\d+(,\d+)?\s*$")

# Given a row and the rows below it: True for a header, False for data, None if it cannot tell.
Judge = Callable[[list[str], list[list[str]]], bool | None]


class Row(NamedTuple):
    start: int
    end: int
    cells: list[str]


def is_simple(delimiter: str | None) -> bool:
    """Whether a CSV parser takes the delimiter. Other lines are split without regard to quotes."""
    return delimiter is not None and len(delimiter.encode()) == 1


def blanks_of(body: list[str]) -> str | None:
    """Returns one space if lines start with quoted ids, or else ``None`` for runs of blanks."""
    return " " if any(line.startswith('"') for line in body) else None


def split_rows(lines: list[str], delimiter: str | None, quoted: bool = True) -> list[Row]:
    """Returns the rows that are neither empty nor surely comments."""
    lines = ["" if re.match(COMMENT, line) else line for line in lines]
    if delimiter is None:
        rows = [Row(i, i + 1, re.findall(r"\S+", x, re.ASCII)) for i, x in enumerate(lines)]
    elif not is_simple(delimiter):
        rows = [Row(i, i + 1, line.split(delimiter)) for i, line in enumerate(lines)]
    else:
        mark = '"' if quoted else None
        reader = csv.reader(lines, delimiter=delimiter, quotechar=mark, skipinitialspace=True)
        rows = []
        try:
            for cells in reader:
                rows.append(Row(rows[-1].end if rows else 0, reader.line_num, cells))
        except csv.Error:
            pass  # A quote has swallowed many lines. The read itself names the place.
        if len(rows) > 1 and rows[-1].end - rows[-1].start > 1:
            rows.pop()  # The sample may end inside a quoted cell.
    rows = [row._replace(cells=[cell.strip() for cell in row.cells]) for row in rows]
    return [row for row in rows if any(row.cells)]


def find_delimiter(lines: list[str], body: list[str], judge: Judge) -> str | None:
    """Takes the delimiter that gives most rows one width, with a known header if there is one."""
    if body and all(map(_DECIMAL_COMMA.match, body)):
        return None
    blanks, words = blanks_of(body), [line.split() for line in body]
    even = len({len(row) for row in words}) == 1 and len(words[0]) > 1
    scores: dict[str | None, tuple[bool, bool, float]] = {}
    for delimiter in ("\t", ";", ",", "|", "::", blanks):
        rows = [row.cells for row in split_rows(lines, delimiter, quoted=delimiter != "\t")]
        width = usual_width(rows)
        share = sum(len(row) == width for row in rows) / len(rows) if width > 1 and rows else 0
        named = any(len(row) > 1 and judge(row, []) for row in rows[:TITLE_ROWS])
        # Blanks also stand inside ids and titles, so they count only where nothing else fits.
        if delimiter == blanks:  # Not a title, such as "Flights from Paris to Rome".
            named = share > 0.5 and any(len(r) == width and judge(r, []) for r in rows[:TITLE_ROWS])
        if even and not named and (delimiter == "::" or (delimiter == "|" and width > 4)):
            share = 0  # More likely part of the ids, as in sp|P04637|P53_HUMAN or Gene::7157.
        fits = delimiter != blanks and share > 0.5
        if delimiter == "\t" and even and (share < 1, width) != (False, len(words[0])):
            numbers = all(is_number(word) for row in words for word in row)
            if numbers or width == len(words[0]):
                fits, share = False, 0  # Tabs and spaces are mixed.
        scores[delimiter] = (named, fits, share)
    best = max(scores, key=scores.__getitem__)
    return best if any(scores[best]) else blanks if len("".join(body).split()) > len(body) else ","


def quotes_pair_up(lines: list[str]) -> bool:
    """Many programs write tab-separated files without quoting, and leave quotes in the ids."""
    try:
        list(csv.reader(lines, delimiter="\t", strict=True))
    except csv.Error:
        return False
    return True


def usual_width(rows: list[list[str]]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width > 1), default=2)
