"""A folder of text parts, as Spark writes it, streamed as one table."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.messages import quote
from pyg_deepwalk.readers.files import File
from pyg_deepwalk.readers.text.delimited import TextTable
from pyg_deepwalk.readers.text.layout import Layout


def text_table(file: File, layout: Layout, ragged: str) -> TextTable:
    """Returns the table of a text file, or of a folder of parts that all have this layout."""
    return (PartsTable if file.parts else TextTable)(file, layout, ragged)


class PartsTable(TextTable):
    """The parts in turn. A folder's name such as ``day=7`` gives its parts one more column."""

    def __init__(self, file: File, layout: Layout, ragged: str) -> None:
        tops = [[line.strip() for line in part.head()[: layout.skip + 1]] for part in file.parts]
        if layout.unsure and len(tops) > 1 and all(top == tops[0] for top in tops):
            raise InputError(f"{file}: all parts start with {quote(tops[0][-1])}. Give --header.")
        header = [line.strip() for line in layout.preamble]
        for part, top in zip(file.parts, tops, strict=True):
            if top[: layout.skip] != header:
                raise InputError(
                    f"{part} starts with {quote(top[0])}, but another part with "
                    f"{quote(header[0])}. Give all parts the same header and columns."
                )
        self._parts = [TextTable(part, layout, ragged) for part in file.parts]
        self._keys = {k: v for k, v in file.partitions().items() if k not in layout.names}
        self._starts = [0]
        shown = [values[0] for values in self._keys.values()]
        sample = [row + shown for row in layout.sample]
        layout = replace(layout, names=[*layout.names, *self._keys], sample=sample)
        super().__init__(file, layout, ragged)

    def blocks(self, columns: list[int]) -> Iterator[list[pa.Array]]:
        width, self._starts = len(self.names) - len(self._keys), [0]
        own = [i for i in columns if i < width] or [0]
        for part, *keys in zip(self._parts, *self._keys.values(), strict=True):
            self._starts.append(self._starts[-1])
            for block in part.blocks(own):
                self._starts[-1] += len(block[0])
                found = dict(zip(own, block, strict=True))
                found |= {i: pa.repeat(key, len(block[0])) for i, key in enumerate(keys, width)}
                yield [found[i] for i in columns]

    def place(self, row: int) -> str:
        number = bisect_right(self._starts, row) - 1
        return self._parts[number].place(row - self._starts[number])
