"""A look at a text file's first lines, which sets up the one read of its rows."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.messages import count
from pyg_deepwalk.readers.files import LONG_LINE, File
from pyg_deepwalk.readers.numbers import is_number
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
    if header and has_header and all(map(is_number, rows[top].cells)) and rows[top].start:
        # The header that the user means may stand behind a comment mark.
        has_header = not _commented_names(lines[rows[top].start - 1], delimiter, [rows[top].cells])
    data = rows[top + bool(has_header) :]
    skip = rows[top].end if has_header else data[0].start if data else len(lines)
    sample = [row.cells for row in data]
    names = _fit(rows[top].cells, sample) if has_header else [""] * usual_width(sample)
    if not has_header and header is not False and skip:
        said = _commented_names(lines[skip - 1], delimiter, sample)
        if said and (header or judge(said, []) or said[-1].lower() == "weight"):
            names = said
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
    # A comment that is not marked for sure may be an id like "#python", or a header.
    while top < len(cells) and cells[top][0].startswith((*MARKS, "sep=")):
        numbered = all(is_number(row[0]) for row in cells[top + 1 :] or [[""]])
        if len(cells[top]) == width and not numbered and not cells[top][0].startswith("sep="):
            break
        top += 1
    if header is False or top == len(cells):
        return top, False
    seen = Counter(cell for row in cells for cell in set(row[:2]) if not is_number(cell))
    full = [i for i in range(top, len(cells)) if len(cells[i]) == width > cells[i].count("") + 1]
    for i, row in enumerate(cells[:TITLE_ROWS][top:], top):
        # Below rows with numbers, which may be data, only its names can make a row the header.
        numbers = any(is_number(cell) for j in full if j < i for cell in cells[j])
        if judge(row, cells[i + 1 :]) and (not numbers or judge(row, [])):
            return i, True
        if (
            i in full
            and all(row[:2])
            and (is_number(row[0]) or max(map(seen.__getitem__, row[:2])) > 1)
        ):
            break
    # Titles stand only above a header: without one they are faulty rows, for the read to name.
    if header:
        return min(full, default=top), True
    return top, False if judge(cells[top], cells[top + 1 :]) is False else None


def _fit(names: list[str], sample: list[list[str]]) -> list[str]:
    """Evens out empty cells that trail only the header, or only the rows."""
    width = usual_width(sample)
    if width == len(names) + 1 and [row[0] for row in sample] == names[: len(sample)]:
        return ["", *names]  # R writes no cell above a matrix's row names.
    if not sample or any(names[width:]) or any(any(row[len(names) :]) for row in sample):
        return names
    return (names + [""] * width)[:width]


def _commented_names(line: str, delimiter: str | None, sample: list[list[str]]) -> list[str]:
    """Returns the names in a comment such as SNAP's "# FromNodeId ToNodeId", if they fit."""
    splits = ([name.strip() for name in line.lstrip("#% \t").split(m)] for m in (delimiter, None))
    fitting = (names for names in splits if len(names) == usual_width(sample))
    return next(fitting, []) if line.startswith(MARKS) else []
