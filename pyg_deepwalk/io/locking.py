"""Keeping two jobs that save to one file from losing each other's work."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Self

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.types import StrPath
from pyg_deepwalk.io.output import user_path


class Snapshot(NamedTuple):
    """A file as it was at one moment. ``stamp`` is ``None`` if it did not exist."""

    path: Path
    stamp: tuple[int, int, int] | None

    @classmethod
    def of(cls, path: StrPath) -> Self:
        path = user_path(path).resolve()
        if not path.exists():
            return cls(path, None)
        status = path.stat()
        return cls(path, (status.st_ino, status.st_mtime_ns, status.st_size))


@contextmanager
def unchanged(snapshot: Snapshot | None) -> Iterator[None]:
    """Refuses a file that was replaced after the snapshot, and locks it while the block writes."""
    if snapshot is None:
        yield
        return
    from filelock import FileLock

    path = snapshot.path
    with FileLock(path.with_name(f".{path.name}.lock"), is_singleton=True):
        if Snapshot.of(path).stamp not in (snapshot.stamp, None):
            raise InputError(
                f"Another job saved {path} after this update read it, so nothing was written. "
                "Run this update again on the current file."
            )
        yield
