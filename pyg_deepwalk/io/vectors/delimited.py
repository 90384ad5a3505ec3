"""CSV: a header, then the id and one column for each dimension."""

import csv
import re
from collections.abc import Hashable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.io.ids import ids_as_text
from pyg_deepwalk.io.spreadsheet import cell, unescape
from pyg_deepwalk.io.vectors import tables
from pyg_deepwalk.io.vectors.common import Contents, column_names

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+]?inf|nan", re.IGNORECASE)


def prepare(ids: Sequence[Hashable]) -> list[str]:
    """Returns each id as a field. If blanks around any id matter, all are quoted."""
    texts = ids_as_text(ids)
    quote = any(text != text.strip() for text in texts)
    return [cell(text, quote=quote) for text in texts]


def write(path: Path, ids: list[str], vectors: np.ndarray, metadata: dict[str, Any]) -> None:
    tables.write_lines(path, ",".join(["id", *column_names(vectors)]), ids, vectors, ",")


def read(path: Path) -> Contents:
    """Sets up one read from the first two rows. Ids come back as text."""
    with path.open(encoding="utf-8-sig") as file:
        lines = list(islice(((n, line) for n, line in enumerate(file, 1) if line.strip()), 2))
    if not lines:
        raise ValueError("it is empty")
    (line_number, top), (_, sample) = lines[0], lines[-1]
    delimiter = next((mark for mark in "\t;" if mark in re.sub('".*?"', "", top)), ",")
    first_row = [field.strip() for field in next(csv.reader([top], delimiter=delimiter))]
    header = _is_header(first_row)
    columns = tables.choose_columns(first_row if header else [*map(str, range(len(first_row)))])
    ids, vectors = tables.read_lines(
        path,
        len(first_row),
        columns,
        skip_rows=line_number - 1 + header,
        decimal_point="," if delimiter != "," and "," in sample.partition(delimiter)[2] else ".",
        delimiter=delimiter,
        newlines_in_values=True,
    )
    ids, vectors = _without_empty_rows(ids, vectors)
    if first_row[columns[0]].lower() not in tables.ID_NAMES and _are_fractions(ids):
        raise InputError("The first column holds fractions. Put the ids first, under the name id.")
    if not sample.startswith('"'):
        ids = [text.strip() for text in ids]
    return [unescape(text) for text in ids], vectors, {}


def _is_header(row: list[str]) -> bool:
    """Whether the row names the ids, or the dimensions by words or by counting as pandas does."""
    first, *rest = row
    counted = any(rest == [str(i + start) for i in range(len(rest))] for start in (0, 1))
    named = first.lower() in tables.ID_NAMES + tables.INDEX_NAMES
    if counted and (named or len(rest) > 2):
        return True
    return not any(map(_NUMBER.fullmatch, rest)) or any(f.lower() in tables.ID_NAMES for f in rest)


def _without_empty_rows(ids: list[str], vectors: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Spreadsheets save an empty row as a row of delimiters."""
    empty = {i for i, text in enumerate(ids) if not text and np.isnan(vectors[i]).all()}
    if not empty:
        return ids, vectors
    return [text for i, text in enumerate(ids) if i not in empty], np.delete(vectors, [*empty], 0)


def _are_fractions(ids: list[str]) -> bool:
    numbers = all(_NUMBER.fullmatch(text.strip()) for text in ids)
    return numbers and any("." in text or "," in text for text in ids)
