"""Excel workbooks as CSV text, to which the rules for text tables then apply."""

import csv
import io
from datetime import date
from pathlib import Path
from zipfile import ZipFile

from python_calamine import CalamineSheet, SheetTypeEnum, SheetVisibleEnum, load_workbook

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.messages import some
from pyg_deepwalk.io.sizes import require_unpacking

#: The cells of a row that hold something, by their column.
type Row = dict[int, object]


def sheet_as_csv(path: Path, sheet: int | str | None) -> str:
    """Returns a sheet by its name or position, or else the one visible sheet that has a table."""
    with ZipFile(path) as archive:
        require_unpacking(archive, str(path))
    with load_workbook(path) as book:
        wanted = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
        names = [each.name for each in book.sheets_metadata if (each.typ, each.visible) == wanted]
        if sheet is not None:
            names = [_find(path, book.sheet_names, sheet)]
        sheets = {n: _rows(book.get_sheet_by_name(n, load_merged_cells=True)) for n in names}
    filled = {name: sum(len(row) > 1 for row in rows) for name, rows in sheets.items()}
    if len(tables := [name for name in sheets if filled[name] > 1]) > 1:
        raise InputError(
            f"{path} has tables on the sheets {some(tables, 8)}. "
            "Choose one with --sheet (for labels, --label.sheet), or save it alone."
        )
    rows = sheets[max(sheets, key=lambda name: (filled[name], len(sheets[name])))]
    used = sorted({column for row in rows for column in row})
    csv.writer(text := io.StringIO()).writerows(map(row.get, used) for row in rows)
    return text.getvalue()


def _find(path: Path, names: list[str], sheet: int | str) -> str:
    if str(sheet) in names:
        return str(sheet)
    if sheet not in range(len(names)):
        raise InputError(f"{path} has no sheet {sheet!r}. Choose one of {some(names, 8)}.")
    return names[int(sheet)]


def _rows(sheet: CalamineSheet) -> list[Row]:
    """A cell that is merged over several rows counts in each of them."""
    if sheet.start is None:
        return []
    numbered = (enumerate(row, sheet.start[1]) for row in sheet.iter_rows())
    rows = [{i: _plain(cell) for i, cell in row if cell != ""} for row in numbered]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            row[left] = rows[top].get(left)
    return rows


def _plain(cell: object) -> object:
    """Every number in a workbook is a float. Above 2^53 it stays one, since digits may be lost."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return f"{cell} 00:00:00" if type(cell) is date else cell  # As the times beside it.
