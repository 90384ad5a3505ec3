"""Vectors with their ids, from an export, another program's table or a saved model."""

import logging
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.messages import some
from pyg_deepwalk.core.types import StrPath
from pyg_deepwalk.io.arrow import matches, take, to_numpy
from pyg_deepwalk.io.ids import decode_ids
from pyg_deepwalk.io.output import one_line, user_path
from pyg_deepwalk.io.sizes import require_parquet
from pyg_deepwalk.io.spreadsheet import unescape
from pyg_deepwalk.io.vectors import MODEL_SUFFIXES, arrays, tables, word2vec
from pyg_deepwalk.io.vectors.common import HEADER_KEY, Contents, read_header
from pyg_deepwalk.readers.files import File
from pyg_deepwalk.readers.headers import is_header
from pyg_deepwalk.readers.numbers import parse_numbers
from pyg_deepwalk.readers.text.delimited import TextTable
from pyg_deepwalk.readers.text.delimiters import split_rows
from pyg_deepwalk.readers.text.layout import Layout, find_layout

logger = logging.getLogger(__name__)
_ID_NAMES = ("id", "ids", "node", "node_id", "nodeid", "node id", "name", "key", "word")
# What pandas calls an index that has no name.
_INDEX_NAMES = ("", "unnamed: 0", "__index_level_0__")
# A missing value counts as a number, so that its row is refused and not taken for a header.
_NUMBER = re.compile(r"(?i)[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|inf)|nan|#?n/?a|null|none")
_REMEDY = "Give an id and then a vector of numbers in each row."


class _Utf8File(File):
    def wrong_encoding(self) -> InputError:
        return InputError(f"{self} is not utf-8 text. Save the vectors as UTF-8.")


def read_vectors(path: StrPath) -> Contents:
    """Returns the ids, vectors and metadata in a file. Its extension selects the format."""
    if (suffix := Path(path).suffix.lower()) in MODEL_SUFFIXES:
        from pyg_deepwalk.io import checkpoint

        return checkpoint.read_vectors(path)
    if not user_path(path).is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    file = _Utf8File.at(path, "utf-8")
    read = _READERS.get(file.suffix)
    if read is None or (suffix != file.suffix and read not in (_read_csv, _read_word2vec)):
        known = ", ".join([*_READERS, *MODEL_SUFFIXES])
        raise InputError(f"{path}: the extension picks the format. Use one of {known}.")
    try:
        return read(file)
    except InputError as error:
        named = str(error).startswith(str(file))
        raise error if named else InputError(f"{path}: {error}") from None
    except MemoryError:
        raise
    except Exception as error:  # Arrow, NumPy and zipfile raise many types for a damaged file.
        raise InputError(
            f"{path} is damaged or holds no vectors: {one_line(error)}. Export the vectors again."
        ) from error


def _read_csv(file: File) -> Contents:
    table = TextTable(file, _find_layout(file), _REMEDY)
    names = table.names if any(table.names) else [*map(str, range(len(table.names)))]
    used = [i for i, name in enumerate(table.names) if name or any(table.cells(i))]
    if not used:
        raise ValueError("it is empty")
    columns = [used[i] for i in _choose_columns([names[i] for i in used])]
    ids, vectors = _read_rows(table, columns)
    _refuse_labels([names[i] for i in columns[1:]], vectors)
    numeric = names[columns[0]].lower() not in _ID_NAMES and all(map(_is_number, ids))
    if numeric and any("." in text or "," in text for text in ids):
        raise InputError("The first column holds fractions. Put the ids first, under the name id.")
    # We quote every id if the blanks around any of them matter.
    if not "".join(file.head()[table.layout.skip :]).lstrip().startswith('"'):
        ids = [text.strip() for text in ids]
    return Contents([unescape(text) for text in ids], vectors, {})


def _find_layout(file: File) -> Layout:
    top = "".join(file.head()[:1]).strip()
    if re.fullmatch(r"id(,dim_\d+)+", top):  # Our own file: no id, however odd, can mislead.
        return Layout(",", top.split(","), 1, [], [])
    layout = find_layout(file, None, _is_header, _REMEDY)
    above = [row.cells for row in split_rows(layout.preamble[:-1], layout.delimiter)]
    if any(len(row) == len(layout.names) and all(map(_is_number, row[1:])) for row in above):
        return find_layout(file, False, _is_header, _REMEDY)  # The "header" is the vector 1, 2, 3.
    return layout


def _is_header(row: list[str], below: list[list[str]]) -> bool:
    """The common rule, with the fact that only the id of a vector is no number."""
    if any(_is_number(cell) and not cell.isdecimal() for cell in row[1:]):
        return False
    if (verdict := row[:2] == ["", "0"] or is_header(row, below, _ID_NAMES)) is not None:
        return verdict
    above_numbers = bool(below) and any(row[1:]) and any(map(_is_number, below[0]))
    return above_numbers and not _is_header(below[0], below[1:2])


def _is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text.strip()) is not None


def _choose_columns(names: Sequence[str]) -> list[int]:
    """Returns the position of the ids, by a usual name or else 0, then those of the dimensions."""
    names = [name.strip().lower() for name in names]
    first = next((names.index(name) for name in _ID_NAMES + _INDEX_NAMES if name in names), 0)
    values = [i for i, name in enumerate(names) if i != first and name not in _INDEX_NAMES]
    others = [i for i in values if not re.search(r"\d", names[i])]
    if others and 2 * len(others) < len(values):
        logger.warning(
            "Left out %s, as not numbered like the dimensions.", some([names[i] for i in others])
        )
        values = [i for i in values if i not in others]
    if not values:
        raise InputError(f"There is no column of numbers. {_REMEDY}")
    if all(re.fullmatch(r"dim_\d+", names[i]) for i in values):  # Ours, in whatever order.
        values.sort(key=lambda i: int(names[i].removeprefix("dim_")))
    return [first, *values]


def _refuse_labels(names: list[str], vectors: np.ndarray) -> None:
    """Trained numbers are fractions. A few rows may be whole by chance."""
    sample = vectors[:: len(vectors) // 1000 + 1]
    whole = (sample == sample.round()).all(axis=0) & sample.any(axis=0)
    found = [names[i] for i in np.flatnonzero(whole) if not names[i].startswith("dim_")]
    if found and len(sample) > 4 and 2 * whole.sum() < len(names):
        raise InputError(
            f"The column {found[0]!r} holds whole numbers among fractions, as labels would. "
            "Drop it or, if it is a dimension, name the dimensions dim_0, dim_1 and so on."
        )


def _read_rows(table: TextTable, columns: list[int]) -> tuple[list[str], np.ndarray]:
    """Returns the first column's text and the others' numbers, converted while Arrow reads on."""
    dim, header = len(columns) - 1, [table.names[i] for i in columns]
    comma = any("," in row[i] for row in table.sample[:1] for i in columns[1:])

    def convert(start: int, block: list[pa.Array]) -> tuple[list[str], np.ndarray]:
        texts, cells = block[0].to_pylist(), pa.concat_arrays(block[1:])
        try:
            return texts, to_numpy(cells.cast(pa.float32())).reshape(dim, -1).T
        except pa.ArrowInvalid:  # There are blanks, decimal commas, rows without data, or a fault.
            rows = np.flatnonzero(~_find_filler(block, header))
        kept = take(cells, (rows[:, None] + len(texts) * np.arange(dim)).ravel())
        how = "the value", _REMEDY, ";" if comma else ","
        values = parse_numbers(kept, lambda i: table.place(start + int(rows[i // dim])), *how)
        return [texts[row] for row in rows], values.astype(np.float32).reshape(-1, dim)

    with ThreadPoolExecutor(2) as pool:
        jobs, start = [], 0
        for block in table.blocks(columns):
            jobs.append(pool.submit(convert, start, block))
            start += len(block[0])
    parts = [job.result() for job in jobs]
    ids = [text for texts, _ in parts for text in texts]
    out = np.empty((len(ids), dim), np.float32)
    return ids, np.concatenate([values for _, values in parts], out=out) if parts else out


def _find_filler(block: list[pa.Array], header: list[str]) -> np.ndarray:
    """Returns a mask of the empty rows, comments and repeated headers."""
    first, *rest = block = [pc.utf8_trim_whitespace(cells) for cells in block]
    empty = np.all([matches(cells, "^$") for cells in rest], axis=0)
    named = [matches(cells, rf"^\Q{name}\E$") for cells, name in zip(block, header, strict=True)]
    return (empty & matches(first, r"^([#%]+\s|$)")) | np.all(named, axis=0)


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
        raise InputError(
            f"The column {table.column_names[0]!r} does not hold an id for each row. "
            "Put text or whole numbers first, under the name id."
        )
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
