"""Vectors with their ids, from an export, another program's table or a saved model."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.types import StrPath
from pyg_deepwalk.io.arrow import take, to_numpy
from pyg_deepwalk.io.ids import decode_ids
from pyg_deepwalk.io.sizes import require_parquet
from pyg_deepwalk.io.spreadsheet import unescape
from pyg_deepwalk.io.vectors import MODEL_SUFFIXES, arrays, tables, word2vec
from pyg_deepwalk.io.vectors.common import HEADER_KEY, Contents, read_header
from pyg_deepwalk.readers.files import File
from pyg_deepwalk.readers.headers import is_header
from pyg_deepwalk.readers.numbers import is_number, parse_numbers
from pyg_deepwalk.readers.text.delimited import TextTable
from pyg_deepwalk.readers.text.layout import Layout, find_layout, split_rows

_ID_NAMES = ("id", "ids", "node", "node_id", "nodeid", "node id", "name", "key", "word")
# What pandas calls an index that has no name.
_INDEX_NAMES = ("", "unnamed: 0", "__index_level_0__")
_REMEDY = "Give an id and then a vector of numbers in each row."


def read_vectors(path: StrPath) -> Contents:
    """Returns the ids, vectors and metadata in a file. Its extension selects the format."""
    if (suffix := Path(path).suffix.lower()) in MODEL_SUFFIXES:
        from pyg_deepwalk.io import checkpoint

        return checkpoint.read_vectors(path)
    file = File.at(path, "utf-8")
    read = _READERS.get(file.suffix)
    if read is None or (suffix != file.suffix and read not in (_read_csv, _read_word2vec)):
        known = ", ".join([*_READERS, *MODEL_SUFFIXES])
        raise InputError(f"{path}: the extension picks the format. Use one of {known}.")
    try:
        with file.parsed_as("vectors"):
            return read(file)
    except InputError as error:
        raise error if str(file) in str(error) else InputError(f"{path}: {error}") from None


def _read_csv(file: File) -> Contents:
    table = TextTable(file, _find_layout(file), _REMEDY)
    names = table.names if any(table.names) else [*map(str, range(len(table.names)))]
    columns = _choose_columns(names if table.sample or any(table.names) else [])
    ids, vectors = _read_rows(table, columns)
    _refuse_labels([names[i] for i in columns[1:]], vectors)
    unnamed = names[columns[0]].lower() not in _ID_NAMES
    if unnamed and all(map(is_number, ids)) and re.search("[.,]", "".join(ids)):
        raise InputError("The first column holds fractions. Put the ids first, under the name id.")
    # We quote every id if the blanks around any of them matter.
    if not "".join(file.head()[table.layout.skip :]).lstrip().startswith('"'):
        ids = [text.strip() for text in ids]
    return Contents([unescape(text) for text in ids], vectors, {})


def _find_layout(file: File) -> Layout:
    top = "".join(file.head()[:1]).strip()
    if re.fullmatch(r"id(,dim_\d+)+", top):  # Our own file: no id, however odd, can mislead.
        return Layout(",", top.split(","), 1, [], [])
    layout = find_layout(file, None, _stands_above_vectors, _REMEDY)
    above = [row.cells for row in split_rows(layout.preamble[:-1], layout.delimiter)]
    if any(len(row) == len(layout.names) and all(map(is_number, row[1:])) for row in above):
        return find_layout(file, False, is_header, _REMEDY)  # The "header" is the vector 1, 2, 3.
    return layout


def _stands_above_vectors(row: list[str], below: list[list[str]]) -> bool:
    """Asks ``is_header``, unless the row holds a value. A row of words is no vector."""
    if any(_is_value(cell) and not cell.isdecimal() for cell in row[1:]):
        return False
    if (verdict := row[:2] == ["", "0"] or is_header(row, below, _ID_NAMES)) is not None:
        return verdict
    return any(row[1:]) and any(r[:2] != ["", "0"] and any(map(_is_value, r)) for r in below[:1])


def _is_value(cell: str) -> bool:
    return is_number(cell) or cell.lower() in ("nan", "na", "n/a", "#n/a", "null", "none")


def _choose_columns(names: list[str]) -> list[int]:
    """Returns the position of the ids, by a usual name or else 0, then those of the dimensions."""
    names = [name.strip().lower() for name in names]
    first = next((names.index(name) for name in _ID_NAMES + _INDEX_NAMES[1:] if name in names), 0)
    values = [i for i, name in enumerate(names) if i != first and name not in _INDEX_NAMES]
    if not values:
        raise InputError(f"There is no column of numbers. {_REMEDY}")
    if all(re.fullmatch(r"dim_\d+", names[i]) for i in values):  # Ours, in whatever order.
        values.sort(key=lambda i: int(names[i].removeprefix("dim_")))
    return [first, *values]


def _refuse_labels(names: list[str], vectors: np.ndarray) -> None:
    """Refuses a column without a number among numbered ones, or of integers among fractions."""
    sample = vectors[:: len(vectors) // 1000 + 1]
    whole = (sample == sample.round()).all(axis=0) & sample.any(axis=0) & (len(sample) > 4)
    for odd in (whole, [not re.search(r"\d", name) for name in names]):
        found = [names[i] for i in np.flatnonzero(odd) if not names[i].startswith("dim_")]
        if found and 2 * sum(odd) < len(names):
            raise InputError(
                f"The column {found[0]!r} differs from the others, as labels would. "
                "Drop it or, if it is a dimension, name the dimensions dim_0, dim_1 and so on."
            )


def _read_rows(table: TextTable, columns: list[int]) -> tuple[list[str], np.ndarray]:
    """Returns the first column's text and the others' numbers, converted while Arrow reads on."""

    def convert(block: list[pa.Array]) -> tuple[list[str], np.ndarray]:
        numbers = to_numpy(pa.concat_arrays(block[1:]).cast(pa.float32()))
        return block[0].to_pylist(), numbers.reshape(len(columns) - 1, -1).T

    try:
        with ThreadPoolExecutor(2) as pool:
            parts = list(pool.map(convert, table.blocks(columns)))
    except pa.ArrowInvalid:  # There are blanks, decimal commas, rows without data, or a fault.
        rows = table.read(columns[:1], columns[1:])
        comma = any("," in row[i] for row in table.sample[:1] for i in columns[1:])
        how = rows.place, "the value", _REMEDY, ";" if comma else ","
        values = np.stack([parse_numbers(texts, *how) for texts in rows.plain], 1, dtype=np.float32)
        parts = [(take(rows.coded[0].values, rows.coded[0].codes).to_pylist(), values)]
    ids = [text for texts, _ in parts for text in texts]
    out = np.empty((len(ids), len(columns) - 1), np.float32)
    return ids, np.concatenate([values for _, values in parts], out=out) if parts else out


def _read_word2vec(file: File) -> Contents:
    top, sample, *_ = [*(line.rstrip("\r\n") for line in file.head()), "", ""]
    count, dim = word2vec.counts(top)
    if not count and not sample:  # No row vouches for the width, so no columns are set up.
        return Contents([], np.empty((0, dim), np.float32), {})
    if sample.rstrip(" ").count(" ") != dim:
        raise ValueError(f"line 2 is not an id and {dim} numbers with single spaces between")
    # The original word2vec and fastText end each row with a space.
    layout = Layout(" ", [""] * (1 + dim + sample.endswith(" ")), 1, [], [], quoted=False)
    ids, vectors = _read_rows(TextTable(file, layout, _REMEDY), [*range(dim + 1)])
    if len(ids) != count:
        raise ValueError(f"line 1 announces {count:,} vectors, but {len(ids):,} follow")
    return Contents(ids, vectors, {})


def _read_parquet(file: File) -> Contents:
    import pyarrow.parquet as pq

    with pq.ParquetFile(file.path, page_checksum_verification=True, pre_buffer=False) as stored:
        require_parquet([stored.metadata], "it")
        table = stored.read()
    header = read_header((table.schema.metadata or {}).get(HEADER_KEY.encode()))
    if table.schema.pandas_metadata:  # Only these files need pandas, for their index.
        from pyg_deepwalk.readers.frames import FrameTable

        table = pa.Table.from_pandas(FrameTable(table.to_pandas()).frame)
    table = table.select(_choose_columns(table.column_names))
    column, values = table.column(0), table.remove_column(0)
    if column.null_count or pa.types.is_floating(column.type) or pa.types.is_nested(column.type):
        raise InputError(f"The column {table.column_names[0]!r} does not hold an id. {_REMEDY}")
    ids = column.to_pylist()
    ids = decode_ids(f"[{','.join(ids)}]") if header.id_storage == "json" else ids
    if values.num_columns == 1 and pa.types.is_nested(values.column(0).type):
        return header.contents(ids, np.stack(values.column(0).to_numpy()))  # As Spark writes them.
    for field in values.schema:
        if not (pa.types.is_floating(field.type) or pa.types.is_integer(field.type)):
            raise InputError(f"The column {field.name!r} holds {field.type}, not numbers. Drop it.")
    _refuse_labels(values.column_names, vectors := tables.to_matrix(values))
    return header.contents(ids, vectors)


_READERS = {
    **dict.fromkeys((".csv", ".tsv"), _read_csv),
    ".parquet": _read_parquet,
    ".npz": lambda file: arrays.read_npz(file.path),
    ".npy": lambda file: arrays.read_npy(file.path),
    **dict.fromkeys(word2vec.TEXT_SUFFIXES, _read_word2vec),
    ".bin": lambda file: word2vec.read_binary(file.path),
}
