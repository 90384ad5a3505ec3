"""A list of ids, given in Python or as a file."""

import csv
from typing import Any

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.messages import some
from pyg_deepwalk.core.types import is_path
from pyg_deepwalk.io.spreadsheet import unescape
from pyg_deepwalk.readers.files import File


def read_nodes(source: Any, encoding: str, name: str = "remove_nodes") -> list[Any]:
    """Returns the ids of an iterable, or of a file with one to a line."""
    if not is_path(source):
        if hasattr(source, "columns") or not hasattr(source, "__iter__"):
            raise InputError(f"{name} must be a list of ids, or a file with one to a line.")
        return source.tolist() if hasattr(source, "tolist") else list(source)
    file = File.at(source, encoding)
    file.refuse_foreign()
    delimiter = "," if file.suffix == ".csv" else "\t"
    with file.parsed_as("a list of ids"), file.text() as lines:
        rows = [
            [c.strip() for c in row if c.strip()] for row in csv.reader(lines, delimiter=delimiter)
        ]
    for line, row in enumerate(rows, 1):
        if len(row) > 1:
            raise InputError(f"{file}, line {line}: {some(row)} is not one id. Keep the ids alone.")
    return [unescape(row[0]) for row in rows if row]
