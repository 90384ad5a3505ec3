"""The rows of a text table, parsed by Arrow as a stream."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.progress import progress
from pyg_deepwalk.io.arrow import matches, release_memory, take, to_numpy
from pyg_deepwalk.readers.files import File
from pyg_deepwalk.readers.ids import Coded, Coder
from pyg_deepwalk.readers.table import Rows, Table
from pyg_deepwalk.readers.text.layout import COMMENT, Layout, RaggedRowError, is_simple, ragged_row
from pyg_deepwalk.readers.text.stream import find_filler, read_batches, read_lines, split

SLAB_BYTES = 3 << 25


class TextTable(Table):
    """A delimited text file. ``ragged`` is the remedy for rows of unequal length."""

    is_text = True

    def __init__(self, file: File, layout: Layout, ragged: str) -> None:
        self.name, self.names, self.sample = str(file), layout.names, layout.sample
        self.delimiter = layout.delimiter
        self.file, self.layout, self.ragged = file, layout, ragged
        self._skipped: list[int] = []  # The lines that are no rows, counted from the first row.

    def read(self, coded: Sequence[int], plain: Sequence[int] = ()) -> Rows:
        coders = [Coder() for _ in coded]
        kept: list[list[pa.Array]] = [[] for _ in plain]
        coding: Iterable[None] = ()
        with ThreadPoolExecutor(len(coders)) as pool, progress(f"Reading {self.name}"):
            for slab in self._slabs([*coded, *plain], coders):
                list(coding)  # One slab is coded while the next is parsed.
                coding = pool.map(Coder.add, coders, slab)
                for chunks, new in zip(kept, slab[len(coders) :], strict=True):
                    chunks += new
            list(coding)
        columns = [coder.finish() for coder in coders]
        release_memory()
        texts = [pa.chunked_array(chunks, pa.string()) for chunks in kept]
        return self._without_filler(Rows(columns, texts, self.place), coded)

    def blocks(self, columns: list[int]) -> Iterator[list[pa.Array]]:
        """Yields the raw text of some columns, block by block. Empty rows may still be there."""
        self._skipped = []
        by_line = not is_simple(self.delimiter) or self.layout.attributes
        return self._split_lines(columns) if by_line else self._parse(columns)

    def is_even(self) -> bool:
        """Whether every row, down to the last, has the table's width."""
        try:
            deque(self.blocks([0]), 0)
        except RaggedRowError:
            return False
        return True

    def _slabs(self, columns: list[int], coders: list[Coder]) -> Iterator[list[list[pa.Array]]]:
        """Gathers blocks until they outweigh the known ids, which each slab hashes again."""
        slab: list[list[pa.Array]] = [[] for _ in columns]
        size = 0
        for block in self.blocks(columns):
            for chunks, chunk in zip(slab, block, strict=True):
                chunks.append(chunk)
                size += chunk.nbytes
            if size > max(SLAB_BYTES, 2 * sum(coder.values.nbytes for coder in coders)):
                yield slab
                slab, size = [[] for _ in columns], 0
        yield slab

    def _parse(self, columns: list[int]) -> Iterator[list[pa.Array]]:
        width, faults = len(self.names), []

        def skip_comment(row: Any) -> str:
            if re.match(COMMENT, row.text) or not row.text.strip(f" \t{self.delimiter}"):
                self._skipped.append(row.number - 1 - self.layout.skip)
                return "skip"
            place = f"{self.name}, line {row.number}"
            faults.append(ragged_row(place, row.actual_columns, width, self.ragged))
            return "error"

        options = csv.ParseOptions(
            delimiter=self.delimiter,
            quote_char='"' if self.layout.quoted else False,
            newlines_in_values=self.layout.quoted,
            ignore_empty_lines=False,
            invalid_row_handler=skip_comment,
        )
        rows, last = 0, ""
        wanted = sorted({*columns, width - 1})
        for batch in read_batches(self.file, self.layout.skip, width, wanted, options, faults):
            rows, last = rows + len(batch), batch.columns[-1][-1].as_py()
            block = [batch.column(str(column)) for column in columns]
            yield [_unquote(texts) for texts in block] if self.layout.padded else block
        # Arrow lets an open quote swallow the rest of the file.
        if re.search("[\r\n]", last) and not self._last_quote_closes():
            raise InputError(f"{self.place(rows - 1)}: a quote is never closed. Close it.")

    def _last_quote_closes(self) -> bool:
        with self.file.text() as lines:
            return deque(lines, 1)[0].rstrip().endswith('"')

    def _split_lines(self, columns: list[int]) -> Iterator[list[pa.Array]]:
        width, seen = len(self.names), 0
        most = width - 1 if self.layout.attributes else None
        for lines in read_lines(self.file, self.layout.skip):
            filler = find_filler(lines)
            numbers = seen + np.flatnonzero(~filler)
            self._skipped += (seen + np.flatnonzero(filler)).tolist()
            cells = split(
                take(lines, numbers - seen) if filler.any() else lines, self.delimiter, most
            )
            seen += len(lines)
            widths = to_numpy(pc.list_value_length(cells))
            if (widths != width).any():
                row = (widths != width).argmax()
                place = f"{self.name}, line {self.layout.skip + numbers[row] + 1}"
                raise ragged_row(place, widths[row], width, self.ragged)
            yield [take(cells.flatten(), np.arange(len(cells)) * width + i) for i in columns]

    def place(self, row: int) -> str:
        """Names the file and the line of a row, for a message."""
        for line in self._skipped:
            row += line <= row
        return f"{self.name}, line {self.layout.skip + row + 1}"

    def _without_filler(self, rows: Rows, positions: Sequence[int]) -> Rows:
        """Drops the empty rows and comments that have the table's width, and repeated headers."""
        first = rows.coded[0]
        drop = np.zeros(len(first.codes), bool)
        if pc.min(pc.binary_length(first.values)).as_py() == 0:
            drop |= True
            for column in rows.coded:
                drop &= matches(column.values, "^$")[column.codes]
            for texts in rows.plain:
                drop &= matches(texts, r"^\s*$")
        if 0 in positions:
            drop |= self._comments(rows.coded[list(positions).index(0)])
        if all(self.names[i] for i in positions):
            drop |= _repeated_headers(rows.coded, [self.names[i] for i in positions])
        return rows.take(~drop)

    def _comments(self, column: Coded) -> np.ndarray | bool:
        marked = matches(column.values, r"^[#%]+(\s|$)" if self.delimiter == "\t" else r"^[#%]+\s")
        if not marked.any():
            return False
        # Arrow has taken the quotes off, and in quotes the same text is an id.
        with self.file.text() as lines:
            quoted = any(re.match(r'"[#%]+[\s"]', line) for line in lines)
        return False if quoted else np.asarray(marked[column.codes])


def _repeated_headers(columns: list[Coded], names: list[str]) -> np.ndarray | bool:
    """Finds the headers inside files that were joined end to end."""
    pairs = list(zip(columns, names, strict=True))
    if not all(pc.any(pc.ends_with(column.values, name)).as_py() for column, name in pairs):
        return False
    masks = [matches(c.values, rf"^\x{{feff}}?\Q{name}\E$")[c.codes] for c, name in pairs]
    # Where the names also stand in other rows, they are ids.
    return masks[0] if all(np.array_equal(mask, masks[0]) for mask in masks) else False


def _unquote(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, r'^\s+"(.*)"\s*$', r"\1")
