"""CSV and Parquet, with the id and a column for each dimension. Arrow formats the numbers."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pyg_deepwalk.core.ids import IntegerIds
from pyg_deepwalk.core.scratch import row_blocks
from pyg_deepwalk.io.ids import encode_ids, ids_as_text
from pyg_deepwalk.io.spreadsheet import cell
from pyg_deepwalk.io.vectors.common import (
    HEADER_KEY,
    Contents,
    column_names,
    storable_ids,
    write_header,
)

if TYPE_CHECKING:
    import pyarrow as pa

BLOCK_ROWS = 4096


def prepare_csv(ids: Sequence[Hashable]) -> list[str]:
    """Returns each id as a field. If blanks around any id matter, all are quoted."""
    texts = ids_as_text(ids)
    quote = any(text != text.strip() for text in texts)
    return [cell(text, quote=quote) for text in texts]


def write_csv(path: Path, ids: list[str], contents: Contents) -> None:
    vectors = contents.vectors
    write_lines(path, ",".join(["id", *column_names(vectors)]), ids, vectors, ",")


def prepare_parquet(ids: Sequence[Hashable]) -> tuple[Any, str]:
    """Returns the id column. Each row has its own JSON, so that other tools may sort or filter."""
    if isinstance(ids, IntegerIds):
        return ids.numbers, "text" if ids.as_text else "int64"
    plain, storage = storable_ids(ids)
    if storage == "int64":
        return np.array(plain, np.int64), storage
    return [encode_ids([node])[1:-1] for node in plain] if storage == "json" else plain, storage


def write_parquet(path: Path, ids: tuple[Any, str], contents: Contents) -> None:
    """Each block of rows becomes a row group, so that the matrix is never copied."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    from pyg_deepwalk.io.arrow import from_numpy, from_texts

    (values, storage), vectors = ids, contents.vectors
    convert = from_numpy if isinstance(values, np.ndarray) else from_texts
    key = pa.field("id", pa.int64() if storage == "int64" else pa.string())
    header = {HEADER_KEY: write_header(storage, contents)}
    schema = to_table(vectors[:0]).schema.insert(0, key).with_metadata(header)
    # Trained floats do not repeat, so dictionaries and compression would only cost time.
    options = {"use_dictionary": False, "compression": "none", "write_page_checksum": True}
    with pq.ParquetWriter(path, schema, **options) as writer, ThreadPoolExecutor(1) as pool:
        writing: Future[None] = pool.submit(lambda: None)
        for rows in row_blocks(vectors):  # Each is transposed while the one before is written.
            block = to_table(vectors[rows]).add_column(0, key, convert(values[rows]).cast(key.type))
            writing.result()
            writing = pool.submit(writer.write_table, block)
        writing.result()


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
