"""Writing files so that a failure or a kill loses nothing."""

import os
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pyg_deepwalk.core.errors import InputError
from pyg_deepwalk.core.types import StrPath, is_path

# A scratch folder holds a lock and, from the moment when that is taken, a folder for the new file.
_SCRATCH_PREFIX, _LOCK, _CONTENT = ".partial-", "lock", "content"


def user_path(path: StrPath) -> Path:
    """Where a user's path leads. All that reads, writes or compares paths expands ``~`` here."""
    # A name like ~draft.csv names no user. Windows would invent one, and Path.expanduser raise.
    if sys.platform == "win32" and Path(path).parts[:1] != ("~",):
        return Path(path)
    return Path(os.path.expanduser(Path(path)))  # noqa: PTH111


def check_suffix(path: StrPath, what: str, *suffixes: str) -> str:
    """Returns the extension of an output in lower case, if it is one of ``suffixes``."""
    if (suffix := Path(path).suffix.lower()) not in suffixes:
        choices = " or ".join(filter(None, [", ".join(suffixes[:-1]), suffixes[-1]]))
        raise InputError(f"Cannot write {what} to {path}. Name a {choices} file.")
    return suffix


@contextmanager
def atomic_path(path: StrPath) -> Iterator[Path]:
    """Yields a scratch path of the same name, which replaces ``path`` once the block succeeds.

    An ``OSError`` in the block becomes an :class:`InputError` that names ``path``. What killed
    writes have left beside ``path`` is removed first.
    """
    target = user_path(path).resolve()
    with _scratch_folder(path) as folder:
        scratch = Path(folder, Path(path).name)
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)


@contextmanager
def exit_on_sigterm() -> Iterator[None]:
    """Makes SIGTERM raise ``SystemExit(143)`` in the block, so that clean-up runs.

    A handler that the program or Lightning has set stays in charge.
    """
    on_main = threading.current_thread() is threading.main_thread()
    if not on_main or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def check_outputs(*outputs: StrPath | None, inputs: Iterable[object] = ()) -> None:
    """Refuses, before any long work, outputs that cannot be written or would replace a file in use.

    Outputs that are ``None`` and inputs that are not paths are skipped.
    """
    taken = [(user_path(path), "an input") for path in inputs if is_path(path)]
    for path in (user_path(path) for path in outputs if path is not None):
        for other, role in taken:
            if _same_file(path, other):
                raise InputError(f"{path} is also {role}. Choose another name for the output.")
        with _scratch_folder(path):
            taken.append((path, "another output"))


def _same_file(a: Path, b: Path) -> bool:
    return a.samefile(b) if a.exists() and b.exists() else a.resolve() == b.resolve()


@contextmanager
def _scratch_folder(path: StrPath) -> Iterator[Path]:
    target = user_path(path).resolve()
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is not a plain file. Give a file's name.")
        target.parent.mkdir(parents=True, exist_ok=True)
        for content in list(target.parent.glob(f"{_SCRATCH_PREFIX}*/{_CONTENT}")):
            with _try_lock(content.parent) as abandoned:
                pass  # Windows cannot remove a lock file while it is held.
            if abandoned:
                shutil.rmtree(content.parent, ignore_errors=True)
        scratch = tempfile.TemporaryDirectory(
            prefix=_SCRATCH_PREFIX, dir=target.parent, ignore_cleanup_errors=True
        )
        with exit_on_sigterm(), scratch as folder, _try_lock(Path(folder)) as locked:
            content = Path(folder, _CONTENT if locked else "")
            content.mkdir(exist_ok=True)
            yield content
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else one_line(error)
        raise InputError(f"Cannot write {path}: {cause}. Choose another place.") from error


@contextmanager
def _try_lock(folder: Path) -> Iterator[bool]:
    """Yields whether the folder's lock was free. The system frees it when its holder is killed."""
    from filelock import FileLock

    lock = FileLock(folder / _LOCK, timeout=0)
    with suppress(OSError, NotImplementedError):  # It is held, or the file system has no locks.
        lock.acquire()
    try:
        yield lock.is_locked
    finally:
        lock.release()


def one_line(error: Exception) -> str:
    """A library's message as one short line: some quote a whole row, or raw bytes."""
    text = "".join(c if c.isprintable() else " " for c in str(error)[:200])
    return " ".join(text.split()).rstrip(". ")
