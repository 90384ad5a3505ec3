"""Node files that are no even table: lines of several labels, and a first line of counts."""

import re
from typing import Any

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.messages import quote
from pyg_deepwalk.readers.files import HEAD_LINES, File
from pyg_deepwalk.readers.numbers import is_number
from pyg_deepwalk.readers.options import LabelOptions
from pyg_deepwalk.readers.table import Table
from pyg_deepwalk.readers.text.layout import Layout, ragged_row, split_rows


def count_line(head: list[str]) -> int | None:
    """Returns 0 if the first line gives the numbers of rows and of features, as word2vec's does."""
    top, *rows = [re.findall(r"[^\s,;]+", line) for line in head if line.strip()] or [[]]
    if len(top) != 2 or not all(map(str.isdecimal, top)) or not head[0].strip():
        return None
    fits = int(top[0]) == len(rows) or (len(head) == HEAD_LINES and int(top[0]) > len(rows))
    return 0 if fits and top[1] != "1" and {len(r) - 1 for r in rows} == {int(top[1])} else None


def read_ragged(file: File, layout: Layout, how: LabelOptions) -> Table:
    """Reads short rows as ending in empty cells, and a node's further cells as more labels."""
    with file.text() as text:
        lines = ["" if i < layout.skip else line for i, line in enumerate(text)]
    found, names = split_rows(lines, layout.delimiter, layout.quoted), layout.names
    if split_rows(lines[(end := found[-1].end if found else 0) :], layout.delimiter, quoted=False):
        raise InputError(f"{file}, line {end + 1}: a quote is never closed. Close it.")
    columns = any(names) and not (len(names) == 2 and names[1].lower().endswith("s"))
    if columns or (not any(names) and how.column not in (None, 1)):
        width = len(names) if columns else max(len(row.cells) for row in found)
        if long := next((row for row in found if any(row.cells[width:])), None):
            remedy = "Fix it, or quote a cell of several labels."
            raise ragged_row(f"{file}, line {long.start + 1}", len(long.cells), width, remedy)
        rows: list[Any] = [(row.cells + [""] * width)[:width] for row in found]
        return frame_table(rows, str(file), names if columns else None)
    rows = [(row.cells[0], tuple(filter(None, row.cells[1:]))) for row in found]
    if layout.delimiter is None and how.separator == "":
        rows = [(node, " ".join(words)) for node, words in rows]
    elif layout.delimiter is None and how.separator is None:
        for _, words in rows:
            if len(words) > 1 and not all(map(is_number, words)):
                raise several_labels(str(file), " ".join(words), " ")
    return frame_table(rows, str(file), names if any(names) else ["id", "labels"])


def several_labels(name: str, cell: str, mark: str) -> InputError:
    remedy = f'Give separator="{mark}" if so, or separator="" if it is one.'
    return InputError(f"{name}: {quote(cell)} may be several labels. {remedy}")


def frame_table(rows: Any, name: str, columns: list[str] | None = None) -> Table:
    import pandas as pd

    from pyg_deepwalk.readers.frames import FrameTable

    return FrameTable(pd.DataFrame(rows, columns=columns), name)
