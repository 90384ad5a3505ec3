"""Parquet: the id and one column for each dimension, with a header in the schema's metadata."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.io.ids import decode_ids, encode_ids
from pyg_deepwalk.io.sizes import require_parquet
from pyg_deepwalk.io.vectors import common, tables

if TYPE_CHECKING:
    import pyarrow as pa


def prepare(ids: Sequence[Hashable]) -> tuple[list[Any], str]:
    """Returns the id column. Each row has its own JSON, so that other tools may sort or filter."""
    plain, storage = common.storable_ids(ids)
    return [encode_ids([node])[1:-1] for node in plain] if storage == "json" else plain, storage


def write(
    path: Path, ids: tuple[list[Any], str], vectors: np.ndarray, metadata: dict[str, Any]
) -> None:
    import pyarrow.parquet as pq

    from pyg_deepwalk.io.arrow import from_numpy, from_texts

    values, storage = ids
    column = from_numpy(np.array(values, np.int64)) if storage == "int64" else from_texts(values)
    table = tables.to_table(vectors).add_column(0, "id", column)
    table = table.replace_schema_metadata(
        {common.HEADER_KEY: common.write_header(storage, metadata)}
    )
    # Trained floats do not repeat, so dictionaries and compression would only cost time.
    pq.write_table(table, path, use_dictionary=False, compression="none", write_page_checksum=True)


def read(path: Path) -> common.Contents:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with pq.ParquetFile(path, page_checksum_verification=True, pre_buffer=False) as file:
        require_parquet([file.metadata], "it")
        table = _with_index_first(file.read())
    header = (table.schema.metadata or {}).get(common.HEADER_KEY.encode())
    storage, metadata = common.read_header(header)
    first, values = tables.choose_columns(table.column_names)
    column = table.column(first)
    if column.null_count or pa.types.is_floating(column.type) or pa.types.is_nested(column.type):
        raise InputError(
            f"The column {table.column_names[first]!r} does not hold an id for each row. "
            "Put text or whole numbers first, under the name id."
        )
    ids = column.to_pylist()
    if storage == "json":
        ids = decode_ids(f"[{','.join(ids)}]")
    return ids, _vectors(table.select(values)), metadata


def _with_index_first(table: pa.Table) -> pa.Table:
    """pandas writes a named index last or, if it is a range, only in its own metadata."""
    match (table.schema.pandas_metadata or {}).get("index_columns"):
        case [str(name)] if name in table.column_names and name not in tables.INDEX_NAMES:
            return table.drop_columns(name).add_column(0, name, table[name])
        case [{"name": str(name), "start": start, "stop": stop, "step": step}]:
            return table.add_column(0, name, [np.arange(start, stop, step)])
    return table


def _vectors(table: pa.Table) -> np.ndarray:
    """Takes a column for each dimension or, as Spark and vector stores write it, one of lists."""
    import pyarrow as pa

    if table.num_columns == 1 and pa.types.is_nested(table.column(0).type):
        return np.stack(table.column(0).to_numpy())
    for field in table.schema:
        if not (pa.types.is_floating(field.type) or pa.types.is_integer(field.type)):
            raise InputError(f"The column {field.name!r} holds {field.type}, not numbers. Drop it.")
    return tables.to_matrix(table)
