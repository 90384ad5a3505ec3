"""Arrow's parser, set up to yield a text file block by block."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.io.arrow import matches
from pyg_deepwalk.io.output import one_line
from pyg_deepwalk.readers.files import HEAD_LINES, File

BLOCK_BYTES = 1 << 20
_NO_DELIMITER = "\x1f"


def read_lines(file: File, skip: int, long_lines: bool = False) -> Iterator[pa.Array]:
    """Yields blocks of whole lines, without the blanks around them."""
    options = csv.ParseOptions(delimiter=_NO_DELIMITER, quote_char=False, ignore_empty_lines=False)
    for batch in read_batches(file, skip, 1, [0], options, [], long_lines):
        yield pc.ascii_trim_whitespace(batch.column(0))


def find_filler(lines: pa.Array) -> np.ndarray:
    """Returns a mask of the empty lines and the comments."""
    return matches(lines, r"^([#%]+(\s|$)|$)")


def split(lines: pa.Array, delimiter: str | None, most: int | None = None) -> pa.Array:
    if delimiter is None:
        return pc.ascii_split_whitespace(lines, max_splits=most)
    return pc.split_pattern(lines, delimiter, max_splits=most)


def read_batches(
    file: File,
    skip: int,
    width: int,
    columns: list[int],
    options: Any,
    faults: list[InputError],
    long_lines: bool = False,
) -> Iterator[pa.RecordBatch]:
    """The one library read. ``faults`` is where the handler of bad rows leaves its error."""
    if len(file.head()[skip:]) == 0 and skip < HEAD_LINES:
        return
    names = [str(i) for i in range(width)]
    reading = csv.ReadOptions(
        use_threads=False,  # With threads, Arrow does not number the lines.
        block_size=BLOCK_BYTES * (64 if long_lines else 1),  # A line must fit in a block.
        skip_rows=skip,
        column_names=names,
    )
    converting = csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()),
        include_columns=[names[i] for i in columns],
    )
    with file.native_utf8() as stream:
        try:
            yield from filter(len, csv.open_csv(stream, reading, options, converting))
        except pa.ArrowInvalid as error:
            if faults:
                raise faults[0] from None
            if "UTF8" in str(error):
                raise file.wrong_encoding() from error
            cause = (
                "a line is very long or a quote is never closed"
                if "straddl" in str(error)
                else one_line(error)
            )
            raise InputError(f"{file} is not a well-formed table: {cause}. Fix it.") from error
