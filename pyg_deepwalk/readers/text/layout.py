"""A look at a text file's first lines, which sets up the one read of its rows."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.messages import count
from pyg_deepwalk.readers.files import LONG_LINE, File
from pyg_deepwalk.readers.numbers import DATE, is_number
from pyg_deepwalk.readers.text.delimiters import (
    COMMENT,
    TITLE_ROWS,
    Judge,
    Row,
    blanks_of,
    find_delimiter,
    quotes_pair_up,
    split_rows,
    usual_width,
)

MARKS = ("#", "%")
_ATTRIBUTES = re.compile(r"([\s,;|])\{('.*)?\}\s*$")


class RaggedRowError(InputError):
    """A row has more or fewer cells than its table."""


def ragged_row(place: str, found: int, expected: int, remedy: str) -> InputError:
    return RaggedRowError(f"{place}: {count(found, 'field')} in a table of {expected}. {remedy}")


@dataclass(frozen=True)
class Layout:
    """How a text table is laid out.

    Attributes:
        delimiter: The text between two cells, or ``None`` for runs of blanks.
        names: Each column's name, or "" where it has none.
        skip: The number of lines above the first row of data.
        sample: The first rows of data.
        preamble: The lines above them.
        quoted: Whether quotes enclose cells, or are plain characters.
        padded: Whether a blank stands between a delimiter and a quote.
        attributes: Whether each line ends in a networkx dictionary.
        titles: The number of rows above the header that are not marked as comments.
        unsure: Whether the first row, taken as data, might be a header.
    """

    delimiter: str | None
    names: list[str]
    skip: int
    sample: list[list[str]]
    preamble: list[str]
    quoted: bool = True
    padded: bool = False
    attributes: bool = False
    titles: int = 0
    unsure: bool = False


def find_layout(
    file: File,
    header: bool | None,
    judge: Judge,
    ragged: str | None,
    delimiter: str | None = None,
    counts: int | None = None,
) -> Layout:
    """Finds the delimiter, the header and the first row of data.

    Args:
        file: The text file.
        header: The user's word on whether there is a header.
        judge: Knows the headers and the data of this kind of table.
        ragged: The remedy for rows of unequal length, or ``None`` to allow them.
        delimiter: The user's word on the delimiter. A space stands for any blanks.
        counts: A line that states the table's size, and is no part of it.
    """
    lines = ["\n" if i == counts else line for i, line in enumerate(file.head())]
    if lines and len(lines[-1]) == LONG_LINE:
        remedy = ragged or "Fix it."
        raise InputError(f"{file}, line {len(lines)}: the line is very long for a table. {remedy}")
    body = [line for line in lines if line.strip() and not line.startswith(MARKS)]
    if body and all(map(_ATTRIBUTES.search, body)):
        return _networkx_layout(lines, body[0])
    if delimiter in (None, " "):
        delimiter = blanks_of(body) if delimiter else find_delimiter(lines, body, judge)
    quoted = delimiter != "\t" or quotes_pair_up(lines)
    rows = split_rows(lines, delimiter, quoted)
    top, has_header = _find_top(rows, header, judge)
    if header and has_header and _header_is_above(lines, rows, top, delimiter):
        has_header = False
    data = rows[top + bool(has_header) :]
    skip = rows[top].end if has_header else data[0].start if data else len(lines)
    sample = [row.cells for row in data]
    names = _fit(rows[top].cells, sample) if has_header else [""] * usual_width(sample)
    if not has_header and header is not False and skip:
        known = (lambda *_: True) if header else partial(_names_columns, judge)
        names = _commented_names(lines[skip - 1], delimiter, sample, known) or names
    for row in data:
        if ragged and len(row.cells) != len(names):
            raise ragged_row(f"{file}, line {row.start + 1}", len(row.cells), len(names), ragged)
    padded = any(re.search(f'{re.escape(delimiter or "")} +"', x) for x in body) and bool(delimiter)
    titles = sum(not row.cells[0].startswith((*MARKS, "sep=")) for row in rows[:top])
    layout = Layout(delimiter, names, skip, sample, lines[:skip], quoted, padded, titles=titles)
    return replace(layout, unsure=has_header is None)


def count_comments(lines: list[str]) -> int:
    """Returns the number of comment lines on top of a file that can have no header."""
    top = next((i for i, x in enumerate(lines) if x.strip() and x[0] not in MARKS), len(lines))
    ids_are_marked = top == len(lines) or any(re.search(r"(^|\s)[#%]\S", x) for x in lines[top:])
    sure = [i + 1 for i, line in enumerate(lines[:top]) if re.match(COMMENT, line)]
    return max(sure, default=0) if ids_are_marked else top


def _networkx_layout(lines: list[str], first: str) -> Layout:
    mark = _ATTRIBUTES.findall(first)[0][0]
    delimiter = None if mark == " " else mark
    skip = next(i for i, line in enumerate(lines) if _ATTRIBUTES.search(line))
    names = ["source", "target", "attributes"]
    return Layout(delimiter, names, skip, [], lines[:skip], quoted=False, attributes=True)


def _find_top(rows: list[Row], header: bool | None, judge: Judge) -> tuple[int, bool | None]:
    """Returns the table's first row, and whether it is a header (``None`` if unsure)."""
    cells = [row.cells for row in rows]
    width = usual_width(cells)
    top = 0
    while top < len(cells) and _is_remark(cells[top], cells[top + 1 :], width):
        top += 1
    if header is False or top == len(cells):
        return top, False
    for i in range(top, min(len(cells), TITLE_ROWS)):
        # Names below rows whose ids come again are an edge between words.
        above = [row for row in cells[top:i] if len(row) == width]
        if judge(cells[i], cells[i + 1 :]) and not _recur(above, cells[i:]):
            return i, True
    full = (i for i, row in enumerate(cells) if len(row) == width and sum(map(bool, row)) > 1)
    first = max(top, next(full, top))
    # Titles stand only above a header: without one they are faulty rows, for the read to name.
    if header or _is_above_numbers(cells[first], cells[first + 1 :], judge):
        return first, True
    return top, False if judge(cells[top], cells[top + 1 :]) is False else None


def _header_is_above(lines: list[str], rows: list[Row], top: int, delimiter: str | None) -> bool:
    """Whether a row of numbers has its header behind a comment mark, or counts in place of one."""
    start, _, cells = rows[top]
    if not start or not all(map(is_number, cells)):
        return False
    if not lines[start - 1].startswith(MARKS):
        return top == 1 and all(map(is_number, rows[0].cells))
    return _commented_names(lines[start - 1], delimiter, [cells], lambda *_: True) is not None


def _recur(above: list[list[str]], below: list[list[str]]) -> bool:
    """Whether rows are data: they start with a number, or with an id that comes again."""
    seen = Counter(cell for row in above + below for cell in set(row[:2]))
    full = [row for row in above if len(row) > 1 and all(row[:2])]
    return any(
        is_number(row[0]) or seen[row[0]] > 1 or (seen[row[1]] > 1 and not is_number(row[1]))
        for row in full
    )


def _is_remark(row: list[str], below: list[list[str]], width: int) -> bool:
    """Whether a top row such as "#exported today" is a comment, and not an id like "#python"."""
    if not row[0].startswith(MARKS):
        return row[0].startswith("sep=")  # Excel's hint at the delimiter.
    return len(row) != width or (bool(below) and all(is_number(r[0]) for r in below))


def _is_above_numbers(row: list[str], below: list[list[str]], judge: Judge) -> bool:
    """Whether a word stands above a column of numbers or of dates."""
    if not below or judge(row, below) is False:
        return False
    return any(
        (name or i == 0) and not kind(name) and all(map(kind, column))
        for i, (name, column) in enumerate(zip(row, zip(*below, strict=False), strict=False))
        for kind in (is_number, DATE.fullmatch)
    )


def _fit(names: list[str], sample: list[list[str]]) -> list[str]:
    """Evens out empty cells that trail only the header, or only the rows."""
    width = usual_width(sample)
    if width == len(names) + 1 and [row[0] for row in sample] == names[: len(sample)]:
        return ["", *names]  # R writes no cell above a matrix's row names.
    if not sample or any(names[width:]) or any(any(row[len(names) :]) for row in sample):
        return names
    return (names + [""] * width)[:width]


def _names_columns(judge: Judge, row: list[str], below: list[list[str]]) -> bool:
    return bool(judge(row, below)) or (len(row) > 2 and row[-1].lower() == "weight")


def _commented_names(
    line: str, delimiter: str | None, sample: list[list[str]], judge: Judge
) -> list[str] | None:
    """Returns the names in a comment such as SNAP's "# FromNodeId ToNodeId"."""
    for mark in (delimiter, None):
        names = [name.strip() for name in line.lstrip("#% \t").split(mark)]
        if len(names) == usual_width(sample) and judge(names, sample):
            return names
    return None
