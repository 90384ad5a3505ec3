"""Arrays between Arrow and NumPy. Arrow's own converters import pandas, which is slow to load."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def to_numpy(values: Any) -> np.ndarray:
    """Returns numbers or booleans without nulls as a read-only array."""
    if pa.types.is_boolean(values.type):
        return to_numpy(values.cast(pa.uint8())).view(bool)
    if not len(values):
        return np.empty(0, values.type.to_pandas_dtype())
    chunked = isinstance(values, pa.ChunkedArray)
    return np.from_dlpack(values.combine_chunks() if chunked else values)


def from_numpy(values: np.ndarray) -> Any:
    """Returns a row of numbers as an Arrow array."""
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def from_texts(texts: Sequence[str]) -> Any:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)])
    if offsets[-1] >= 2**31:  # More than one array holds.
        return pa.array(texts, pa.string())
    buffers = pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(b"".join(encoded))
    return pa.StringArray.from_buffers(len(texts), *buffers)


def take(values: Any, rows: np.ndarray) -> Any:
    return values.take(from_numpy(np.asarray(rows, np.int64)))


def matches(texts: Any, pattern: str) -> np.ndarray:
    """Returns a mask of the texts in which a regular expression is found."""
    return to_numpy(pc.match_substring_regex(texts, pattern))


def is_text(values: Any) -> bool:
    return bool(pa.types.is_string(values.type) or pa.types.is_large_string(values.type))


def as_integers(values: Any) -> np.ndarray | None:
    """Returns int64 values as an array, and texts too if ``str`` of a number gives each back."""
    if not is_text(values):
        return to_numpy(values) if values.type == pa.int64() else None
    if not pc.all(pc.ascii_is_decimal(values)).as_py():
        return None
    digits = to_numpy(pc.binary_length(values))
    if digits.max() > 18 or (to_numpy(pc.starts_with(values, "0")) & (digits > 1)).any():
        return None
    return to_numpy(values.cast(pa.int64()))


def release_memory() -> None:
    """Returns what this thread has freed, which Arrow would keep and NumPy could not use."""
    pa.default_memory_pool().release_unused()
