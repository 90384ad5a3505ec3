"""Numbering the ids of a column."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.ids import IntegerIds
from pyg_deepwalk.io.arrow import as_integers, from_numpy, is_text, release_memory, take, to_numpy

_TABLE_PER_CELL, _MAX_TABLE = 32, 2**28


@dataclass(frozen=True)
class Coded:
    """A column as its values, each held once, and one code for each row.

    Attributes:
        values: An Arrow array, or a list of Python objects.
        codes: int32, each row's position in ``values``.
        exact_below: The size from which the column's floats no longer hold every whole number.
    """

    values: Any
    codes: np.ndarray
    exact_below: int = 2**53

    @classmethod
    def of(cls, values: list[Any], codes: np.ndarray) -> "Coded":
        """Holds text or whole numbers in Arrow, and anything else as it is."""
        kinds = set(map(type, values))
        if kinds == {str} or (kinds == {int} and max(map(abs, values)) < 2**63):
            values = pa.array(values, pa.large_string() if kinds == {str} else pa.int64())
        return cls(values, codes.astype(np.int32))

    def value_list(self) -> list[Any]:
        return self.values if isinstance(self.values, list) else self.values.to_pylist()


class Coder:
    """Codes a stream of text or of integers in slabs, so that the whole column is never held.

    The values are in the order of their first rows. While they are small whole numbers, a table
    finds their codes, which is several times as fast as hashing them.
    """

    def __init__(self, kind: Any = None) -> None:
        self.values = pa.nulls(0, kind or pa.string())
        self._codes = bytearray()  # It grows without a second copy.
        self._table: np.ndarray | None = np.zeros(0, np.int32)  # Each number's code plus 1.

    def add(self, chunks: list[pa.Array]) -> None:
        """Takes the chunks of a slab out of the list."""
        chunks[:] = filter(len, chunks)
        if self._table is not None:
            self._look_up(self._table, chunks)
        if chunks:
            # The known values go first, which keeps their codes.
            try:
                coded = pa.chunked_array([self.values, *chunks]).dictionary_encode()
            except pa.ArrowCapacityError as error:
                raise InputError(
                    "The different ids in one column take more than 2 GiB. "
                    "Give the nodes shorter ids, such as numbers."
                ) from error
            codes = np.concatenate([to_numpy(chunk.indices) for chunk in coded.chunks])
            self._codes += codes[len(self.values) :].data
            self.values, self._table = coded.chunks[-1].dictionary, None
            del coded, chunks[:]
            release_memory()

    def finish(self) -> Coded:
        """Returns the column without the blanks around its values, which may make some equal."""
        values = pc.utf8_trim_whitespace(self.values) if is_text(self.values) else self.values
        return Coded(values, np.frombuffer(self._codes, np.int32))

    def _look_up(self, table: np.ndarray, chunks: list[pa.Array]) -> None:
        """Codes the leading chunks, as long as the table is not far longer than the column."""
        limit = min(_TABLE_PER_CELL * (len(self._codes) // 4 + sum(map(len, chunks))), _MAX_TABLE)
        values, size = [self.values], len(self.values)
        while chunks and (numbers := as_integers(chunks[0])) is not None:
            if numbers.min() < 0 or (top := int(numbers.max())) >= limit:
                break
            if top >= len(table):
                table = np.pad(table, (0, min(2 * top + 1, limit) - len(table)))
            codes = table.take(numbers)
            unknown = np.flatnonzero(codes == 0)
            new = from_numpy(numbers[unknown]).unique()
            table[to_numpy(new)] = size + 1 + np.arange(len(new))
            codes[unknown], size = table[numbers[unknown]], size + len(new)
            self._codes += (codes - 1).data
            values.append(new.cast(chunks.pop(0).type))
        self.values, self._table = pa.concat_arrays(values), table


def number_ids(*given: Coded) -> tuple[Sequence[Hashable], list[np.ndarray]]:
    """Returns the ids that the columns use, in row order, and each column as row numbers."""
    columns = _as_one_type(given)
    used = [np.flatnonzero(_used(column)) for column in columns]
    if _same_type(columns):
        # Together, the columns may hold more text than 32-bit offsets reach.
        kind = pa.large_string() if is_text(columns[0].values) else pa.int64()
        parts = [take(c.values, u).cast(kind) for c, u in zip(columns, used, strict=True)]
        ids, rows = _number_sorted(pa.concat_arrays(parts))
    else:
        lists = [column.value_list() for column in columns]
        ids, rows = number_as_met([v[i] for v, u in zip(lists, used, strict=True) for i in u])
    release_memory()
    numbered = []
    for column, kept in zip(columns, used, strict=True):
        lookup = np.zeros(len(column.values), np.int32)
        lookup[kept], rows = rows[: len(kept)], rows[len(kept) :]
        numbered.append(lookup[column.codes])
    return ids, numbered


def _same_type(columns: Sequence[Coded]) -> bool:
    types = {getattr(column.values, "type", None) for column in columns}
    return len(types) == 1 and None not in types


def _as_one_type(columns: Sequence[Coded]) -> Sequence[Coded]:
    """Turns all integers into text if one of them is also there as text, so that 2 is "2"."""
    if _same_type(columns):
        return columns
    lists = [column.value_list() for column in columns]
    if {str(v) for v in chain(*lists) if type(v) is int}.isdisjoint(chain(*lists)):
        return columns
    texts = ([str(v) if type(v) is int else v for v in values] for values in lists)
    return [Coded.of(values, c.codes) for values, c in zip(texts, columns, strict=True)]


def _used(column: Coded) -> np.ndarray:
    used = np.zeros(len(column.values), bool)
    used[column.codes] = True
    return used


def _number_sorted(values: pa.Array) -> tuple[Sequence[Hashable], np.ndarray]:
    """Sorting makes the rows independent of the order of the file's lines and columns."""
    if (numbers := as_integers(values)) is not None:
        distinct, rows = np.unique(numbers, return_inverse=True)
        return IntegerIds(distinct, is_text(values)), rows.astype(np.int32)
    coded = values.dictionary_encode()
    keys = {"id": coded.dictionary}
    if is_text(values) and pc.all(pc.ascii_is_decimal(coded.dictionary)).as_py():
        keys = {"digits": pc.binary_length(coded.dictionary), **keys}  # 9 comes before 10.
    table = pa.RecordBatch.from_arrays(list(keys.values()), list(keys))
    order = pc.sort_indices(table, [(key, "ascending") for key in keys])
    rank = np.empty(len(order), np.int32)
    rank[to_numpy(order)] = np.arange(len(order))
    return coded.dictionary.take(order).to_pylist(), rank[to_numpy(coded.indices)]


def number_as_met(values: list[Hashable]) -> tuple[list[Hashable], np.ndarray]:
    rows: dict[Hashable, int] = {}
    numbers = np.array([rows.setdefault(value, len(rows)) for value in values], np.int32)
    return list(rows), numbers
