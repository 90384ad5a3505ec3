"""Refusing archives and Parquet files whose own index shows that they cannot fit."""

from collections.abc import Iterable
from typing import Any
from zipfile import ZipFile

from pyg_deepwalk.core.memory import require_memory

TOO_LARGE = "Check that it is the right file, or use a machine with more memory."


def require_unpacking(archive: ZipFile, name: str) -> None:
    packed = sum(member.file_size for member in archive.infolist() if member.compress_type)
    require_memory(packed, f"Unpacking {name}", TOO_LARGE)


def require_parquet(parts: Iterable[Any], name: str) -> None:
    """Takes each file's metadata. A cell is held at least twice, in four bytes or more."""
    groups = (part.row_group(i) for part in parts for i in range(part.num_row_groups))
    columns = (group.column(i) for group in groups for i in range(group.num_columns))
    needed = sum(max(8 * c.num_values, c.total_uncompressed_size) for c in columns)
    require_memory(needed, f"Unpacking {name}", TOO_LARGE)
