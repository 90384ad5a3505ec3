"""A look at a text file's first lines, which sets up the one read of its rows."""

import csv
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.messages import count
from pyg_deepwalk.readers.files import LONG_LINE, File
from pyg_deepwalk.readers.numbers import is_number

_MARKS = ("#", "%")
_ATTRIBUTES = re.compile(r"([\s,;|])\{('.*)?\}\s*$")
COMMENT = r"^\s*[#%]+(\s|$)"
_TITLE_ROWS = 30
_DECIMAL_COMMA = re.compile(r"\s*[^\s,;]+ +[^\s,;]+ +\d+(,\d+)?\s*$")

# Given a row and the rows below it: True for a header, False for data, None if it cannot tell.
type Judge = Callable[[list[str], list[list[str]]], bool | None]


class Row(NamedTuple):
    start: int
    end: int
    cells: list[str]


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
    body = [line for line in lines if line.strip() and not line.startswith(_MARKS)]
    if body and all(map(_ATTRIBUTES.search, body)):
        return _networkx_layout(lines, body[0])
    if delimiter in (None, " "):
        delimiter = _blanks_of(body) if delimiter else _find_delimiter(lines, body, judge)
    quoted = delimiter != "\t" or _quotes_pair_up(lines)
    rows = split_rows(lines, delimiter, quoted)
    top, has_header = _find_top(rows, header, judge)
    if header and has_header and all(map(is_number, rows[top].cells)) and rows[top].start:
        # The header that the user means may stand behind a comment mark.
        has_header = not _commented_names(lines[rows[top].start - 1], delimiter, [rows[top].cells])
    data = rows[top + bool(has_header) :]
    skip = rows[top].end if has_header else data[0].start if data else len(lines)
    sample = [row.cells for row in data]
    names = _fit(rows[top].cells, sample) if has_header else [""] * _usual_width(sample)
    if not has_header and header is not False and skip:
        said = _commented_names(lines[skip - 1], delimiter, sample)
        if said and (header or judge(said, []) or said[-1].lower() == "weight"):
            names = said
    for row in data:
        if ragged and len(row.cells) != len(names):
            if row is data[0] and has_header is None:
                ragged = f"Give --header true if it is a title above a header. {ragged}"
            raise ragged_row(f"{file}, line {row.start + 1}", len(row.cells), len(names), ragged)
    padded = any(re.search(f'{re.escape(delimiter or "")} +"', x) for x in body) and bool(delimiter)
    titles = sum(not row.cells[0].startswith((*_MARKS, "sep=")) for row in rows[:top])
    layout = Layout(delimiter, names, skip, sample, lines[:skip], quoted, padded, titles=titles)
    return replace(layout, unsure=has_header is None)


def count_comments(lines: list[str]) -> int:
    """Returns the number of comment lines on top of a file that can have no header."""
    top = next((i for i, x in enumerate(lines) if x.strip() and x[0] not in _MARKS), len(lines))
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
    width = _usual_width(cells)
    top = 0
    # A comment that is not marked for sure may be an id like "#python", or a header.
    while top < len(cells) and cells[top][0].startswith((*_MARKS, "sep=")):
        numbered = all(is_number(row[0]) for row in cells[top + 1 :] or [[""]])
        if len(cells[top]) == width and not numbered and not cells[top][0].startswith("sep="):
            break
        top += 1
    if header is False or top == len(cells):
        return top, False
    seen = Counter(cell for row in cells for cell in set(row[:2]) if not is_number(cell))
    full = [i for i in range(top, len(cells)) if len(cells[i]) == width > cells[i].count("") + 1]
    for i, row in enumerate(cells[:_TITLE_ROWS][top:], top):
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
    width = _usual_width(sample)
    if width == len(names) + 1 and [row[0] for row in sample] == names[: len(sample)]:
        return ["", *names]  # R writes no cell above a matrix's row names.
    if not sample or any(names[width:]) or any(any(row[len(names) :]) for row in sample):
        return names
    return (names + [""] * width)[:width]


def _commented_names(line: str, delimiter: str | None, sample: list[list[str]]) -> list[str]:
    """Returns the names in a comment such as SNAP's "# FromNodeId ToNodeId", if they fit."""
    splits = ([name.strip() for name in line.lstrip("#% \t").split(m)] for m in (delimiter, None))
    fitting = (names for names in splits if len(names) == _usual_width(sample))
    return next(fitting, []) if line.startswith(_MARKS) else []


def is_simple(delimiter: str | None) -> bool:
    """Whether a CSV parser takes the delimiter. Other lines are split without regard to quotes."""
    return delimiter is not None and len(delimiter.encode()) == 1


def _blanks_of(body: list[str]) -> str | None:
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


def _find_delimiter(lines: list[str], body: list[str], judge: Judge) -> str | None:
    """Takes the delimiter that gives most rows one width, with a known header if there is one."""
    if body and all(map(_DECIMAL_COMMA.match, body)):
        return None
    blanks, words = _blanks_of(body), [line.split() for line in body]
    even = len({len(row) for row in words}) == 1 and len(words[0]) > 1
    scores: dict[str | None, tuple[bool, bool, float]] = {}
    for delimiter in ("\t", ";", ",", "|", "::", blanks):
        split = split_rows(lines, delimiter, quoted=delimiter != "\t")
        rows = [row.cells for row in split]
        width = _usual_width(rows)
        share = sum(len(row) == width for row in rows) / len(rows) if width > 1 and rows else 0
        heads = [row for row in split[:_TITLE_ROWS] if len(row.cells) > 1]
        # Blanks also stand inside ids, names and titles, so they count only if nothing else fits.
        if delimiter == blanks:
            others = [mark for mark, (_, fits, _) in scores.items() if mark and fits]
            heads = [row for row in heads if share > 0.5 and len(row.cells) == width]
            heads = [row for row in heads if not any(mark in lines[row.start] for mark in others)]
        named = any(judge(row.cells, []) for row in heads)
        if even and not named and (delimiter == "::" or (delimiter == "|" and width > 4)):
            share = 0  # More likely part of the ids, as in sp|P04637|P53_HUMAN or Gene::7157.
        fits = delimiter != blanks and share > 0.5
        if delimiter == "\t" and even and _mixes_tabs_and_spaces(rows, words, judge):
            fits, share = False, 0
        scores[delimiter] = (named, fits, share)
    best = max(scores, key=scores.__getitem__)
    return best if any(scores[best]) else blanks if len("".join(body).split()) > len(body) else ","


def _mixes_tabs_and_spaces(rows: list[list[str]], words: list[list[str]], judge: Judge) -> bool:
    """Whether both separate cells, given the rows split at tabs, and at any blanks."""
    width = len(words[0])
    top = next((i for i, row in enumerate(rows) if len(row) > 1), 0)
    if judge(rows[top], rows[top + 1 :]) is not False:
        rows = rows[top:]  # A title may stand above a header.
    if all(len(row) == width for row in rows):
        return False
    numbers = all(is_number(word) for row in words[1:] or words for word in row)
    return numbers or _usual_width(rows) == width


def _quotes_pair_up(lines: list[str]) -> bool:
    """Many programs write tab-separated files without quoting, and leave quotes in the ids."""
    try:
        list(csv.reader(lines, delimiter="\t", strict=True))
    except csv.Error:
        return False
    return True


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width > 1), default=2)
