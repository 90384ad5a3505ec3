"""Excel workbooks as CSV text, to which the rules for text tables then apply."""

import csv
import io
import warnings
from pathlib import Path
from zipfile import ZipFile

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.messages import some
from pyg_deepwalk.io.sizes import require_unpacking


def sheet_as_csv(path: Path) -> str:
    """Returns the one visible sheet that holds a table."""
    from openpyxl import load_workbook

    with ZipFile(path) as archive:
        require_unpacking(archive, str(path))
    sheets = {}
    with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):  # About styles.
        for sheet in load_workbook(stream, read_only=True, data_only=True).worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # Some programs state a wrong size.
                sheets[sheet.title] = list(sheet.values)
    filled = {t: sum(len(row) - row.count(None) > 1 for row in rows) for t, rows in sheets.items()}
    if len(tables := [title for title in sheets if filled[title] > 1]) > 1:
        raise InputError(f"{path} has tables on the sheets {some(tables)}. Save one of them alone.")
    rows = sheets[max(sheets, key=lambda title: (filled[title], len(sheets[title])))]
    used = sorted({i for row in rows for i, cell in enumerate(row) if cell is not None})
    writer = csv.writer(text := io.StringIO())
    writer.writerows([row[i] if i < len(row) else None for i in used] for row in rows)
    return text.getvalue()
