"""Between arrays and Arrow tables, which format and parse numbers far faster than Python."""

from __future__ import annotations

import re
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.io.vectors.common import column_names

if TYPE_CHECKING:
    import pyarrow as pa

ID_NAMES = ("id", "ids", "node", "node_id", "nodeid", "node id", "name", "key", "word")
# What pandas calls an index that has no name.
INDEX_NAMES = ("", "unnamed: 0", "__index_level_0__")
BLOCK_ROWS = 4096
BLOCK_BYTES = 2**23


def choose_columns(names: Sequence[str]) -> tuple[int, list[int]]:
    """Returns the place of the ids, by a usual name or else first, and of the dimensions."""
    names = [name.strip().lower() for name in names]
    first = next((names.index(name) for name in ID_NAMES + INDEX_NAMES if name in names), 0)
    values = [i for i, name in enumerate(names) if i != first and name not in INDEX_NAMES]
    if not values:
        raise InputError("There is no column of numbers. Give an id and then a vector in each row.")
    if all(re.fullmatch(r"dim_\d+", names[i]) for i in values):  # Ours, in whatever order.
        values.sort(key=lambda i: int(names[i].removeprefix("dim_")))
    return first, values


def to_table(vectors: np.ndarray) -> pa.Table:
    """Returns one column for each dimension."""
    import pyarrow as pa

    from pyg_deepwalk.io.arrow import from_numpy

    columns = np.empty(vectors.shape[::-1], np.float32)
    for start in range(0, len(vectors), 256):  # A transpose in pieces stays in the cache.
        columns[:, start : start + 256] = vectors[start : start + 256].T
    return pa.Table.from_arrays([*map(from_numpy, columns)], names=column_names(vectors))


def to_matrix(table: pa.Table) -> np.ndarray:
    """Undoes :func:`to_table`. An empty cell becomes NaN."""
    matrix = np.empty(table.shape, np.float32)
    start = 0
    for batch in table.to_batches(BLOCK_ROWS):
        matrix[start : start + len(batch)] = batch.to_tensor(null_to_nan=True).to_numpy()
        start += len(batch)
    return matrix


def write_lines(
    path: Path, header: str, ids: list[str], vectors: np.ndarray, delimiter: str
) -> None:
    """Writes each id as it stands, then the shortest digits that give back its numbers exactly."""
    from pyarrow import csv

    options = csv.WriteOptions(include_header=False, delimiter=delimiter)
    with path.open("wb") as file:
        file.write(f"{header}\n".encode())
        for start in range(0, len(ids), BLOCK_ROWS):
            block, numbers = slice(start, start + BLOCK_ROWS), BytesIO()
            csv.write_csv(to_table(vectors[block]), numbers, options)
            numbers.seek(0)
            for node, line in zip(ids[block], numbers, strict=True):
                file.write((node + delimiter).encode() + line)


def read_lines(
    path: Path,
    width: int,
    columns: tuple[int, Sequence[int]],
    *,
    skip_rows: int,
    decimal_point: str = ".",
    **parse_options: Any,
) -> tuple[list[str], np.ndarray]:
    """Returns the ids and vectors in ``columns`` of a text file with ``width`` fields a row."""
    import pyarrow as pa
    from pyarrow import csv

    types = {str(columns[0]): pa.string()} | {str(i): pa.float32() for i in columns[1]}
    table = csv.read_csv(
        path,
        csv.ReadOptions(
            column_names=[str(i) for i in range(width)],
            skip_rows=skip_rows,
            block_size=BLOCK_BYTES,
            # On one thread, Arrow's errors give the row.
            use_threads=path.stat().st_size > BLOCK_BYTES,
        ),
        csv.ParseOptions(**parse_options),
        csv.ConvertOptions(
            column_types=types, include_columns=list(types), decimal_point=decimal_point
        ),
    )
    return table.column(0).to_pylist(), to_matrix(table.remove_column(0))
