"""DataFrames and Parquet files as tables."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pyg_deepwalk.core.progress import progress
from pyg_deepwalk.core.types import is_tensor
from pyg_deepwalk.io.sizes import require_parquet
from pyg_deepwalk.readers.files import HEAD_LINES, File
from pyg_deepwalk.readers.ids import Coded, Coder
from pyg_deepwalk.readers.table import Rows, Table

_SLAB_ROWS = 2**22
_INTEGER = re.compile(r"(0|-?[1-9]\d{0,17})?")


class FrameTable(Table):
    """A DataFrame. The levels of a named index count as its first columns."""

    def __init__(self, frame: pd.DataFrame, name: str = "The DataFrame") -> None:
        levels = [level for level in frame.index.names if level is not None]
        self.index_was_named = any(level not in frame.columns for level in levels)
        if self.index_was_named:
            frame = frame.reset_index(allow_duplicates=True)
        self.frame, self.name = frame, name
        unnamed = list(frame.columns) == list(range(frame.shape[1]))
        self.names = ["" if unnamed else str(column).strip() for column in frame.columns]
        head = frame.head(HEAD_LINES).astype(object)
        self.sample = [list(map(_show, row)) for row in head.where(head.notna(), "").to_numpy()]

    def read(self, coded: Sequence[int], plain: Sequence[int] = ()) -> Rows:
        ids = [self.coded(i) for i in coded]
        return Rows(ids, [_to_arrow(self.column(i)) for i in plain], self.place)

    def coded(self, position: int) -> Coded:
        return _code(self.column(position))

    def column(self, position: int) -> pd.Series:
        return self.frame.iloc[:, position]

    def place(self, row: int) -> str:
        return f"{self.name}, row {row}"

    def with_labels(self, always: bool) -> "FrameTable":
        """Makes the index a first column if it repeats the columns' names, as in a matrix."""
        index, columns = self.frame.index, self.frame.columns
        if self.index_was_named or not any(self.names):
            return self
        own = not index.equals(pd.RangeIndex(len(index)))
        same = len(index) == len(columns) and set(map(str, index)) == set(self.names)
        return self.with_index("") if same or (always and own) else self

    def with_index(self, name: str) -> "FrameTable":
        return FrameTable(self.frame.rename_axis(name), self.name)


def from_mapping(mapping: Any) -> FrameTable:
    """Returns a mapping or a Series as the columns id and value."""
    frame = pd.DataFrame(list(mapping.items()), columns=["id", "value"], dtype=object)
    return FrameTable(frame, "The mapping")


def as_frame(table: Any) -> pd.DataFrame:
    """Returns a table of pandas, Arrow or Polars as a DataFrame."""
    if isinstance(table, pd.DataFrame):
        return table
    # Without this, one missing value would turn whole ids into rounded floats.
    return pa.table(table).to_pandas(integer_object_nulls=True)


class ParquetTable(FrameTable):
    """A Parquet file or a folder of parts. Only the wanted columns are read, one at a time."""

    def __init__(self, file: File, dataset: Any) -> None:
        super().__init__(as_frame(dataset.head(HEAD_LINES)), str(file))
        self._file, self._dataset = file, dataset

    def coded(self, position: int) -> Coded:
        """Integers are coded as a stream, unless one is missing."""
        name, coder = str(self.frame.columns[position]), Coder(pa.int64())
        if self._dataset.schema.field(name).type not in (pa.int64(), pa.int32()):
            return super().coded(position)
        slab: list[pa.Array] = []
        with self._file.parsed_as("Parquet"), progress(f"Reading the column {name}"):
            batches = self._dataset.to_batches([name], fragment_readahead=0, batch_readahead=0)
            for (chunk,) in batches:
                if chunk.null_count:
                    return super().coded(position)
                slab.append(chunk.cast(pa.int64()))
                if sum(map(len, slab)) > max(_SLAB_ROWS, 2 * len(coder.values)):
                    coder.add(slab)
        coder.add(slab)
        return coder.finish()

    def column(self, position: int) -> pd.Series:
        with self._file.parsed_as("Parquet"):
            values = self._dataset.to_table([str(self.frame.columns[position])]).column(0)
            return values.to_pandas(integer_object_nulls=True)

    def place(self, row: int) -> str:
        for part in self._dataset.get_fragments():
            if row < part.metadata.num_rows:
                break
            row -= part.metadata.num_rows
        return f"{part.path}, row {row}"


def read_parquet(file: File, _options: object = None) -> FrameTable:
    with file.parsed_as("Parquet"):
        dataset = _open_dataset(file)
        # pandas stores an index that counts up as its bounds, which fit only the whole table.
        index = (dataset.schema.pandas_metadata or {}).get("index_columns", [])
        if any(isinstance(level, dict) and level["name"] for level in index):
            return FrameTable(as_frame(dataset.to_table()), str(file))
        return ParquetTable(file, dataset)


def _open_dataset(file: File) -> Any:
    """Arrow would take the columns of the first part alone, and the folder ``id=007`` as 7."""
    import pyarrow.dataset as ds

    paths = [part.path.as_posix() for part in file.parts or [file]]
    parts = list(ds.dataset(paths).get_fragments())
    require_parquet((part.metadata for part in parts), str(file))
    schema = pa.unify_schemas([p.physical_schema for p in parts], promote_options="permissive")
    keys = [
        pa.field(key, pa.int64() if all(map(_INTEGER.fullmatch, values)) else pa.string())
        for key, values in file.partitions().items()
        if key not in schema.names
    ]
    folders = ds.partitioning(pa.schema(keys), flavor="hive")
    schema = pa.schema([*schema, *keys], schema.metadata)
    return ds.dataset(paths, schema, partitioning=folders, partition_base_dir=file.path.as_posix())


def _code(column: pd.Series) -> Coded:
    """Missing values become ``None``, and lists become tuples."""
    if column.dtype == object:
        column = pd.Series([_hashable(value) for value in column], dtype=object)
    codes, distinct = pd.factorize(column)
    values = distinct.tolist() + [None] * bool((codes < 0).any())
    codes[codes < 0] = len(values) - 1
    digits = np.finfo(f"f{column.dtype.itemsize}").nmant + 1 if column.dtype.kind == "f" else 53
    return replace(Coded.of(values, codes), exact_below=2**digits)


def _show(value: Any) -> str:
    return str(value.tolist() if isinstance(value, np.ndarray) else value)


def _hashable(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic) or is_tensor(value):
        value = value.tolist()
    if isinstance(value, Decimal) and value.is_finite() and value == int(value):
        return int(value)  # Databases export their integers as decimal(38,0).
    if isinstance(value, list | set):
        return tuple(map(_hashable, value))
    return str(value) if isinstance(value, dict) else value


def _to_arrow(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "biuf":
        return pa.array(column.to_numpy(np.float64, na_value=np.nan), from_pandas=True)
    return pa.array(column.astype("string"), pa.large_string())
