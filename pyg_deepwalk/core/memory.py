"""The memory and the cores that this process may use, and refusing work that cannot fit."""

import math
import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import psutil

from pyg_deepwalk.core.errors import InputError

_MEMBERSHIP = Path("/proc/self/cgroup")
_CGROUPS = Path("/sys/fs/cgroup")


class NotEnoughMemoryError(InputError):
    """Work that was refused before it began, because it cannot fit."""


def available_bytes() -> int:
    """The memory that this process can still take, in a container and under ``ulimit -v`` too."""
    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available]
    for group in _groups("memory"):
        limits = _numbers(group, "memory.max", "memory.limit_in_bytes")
        room += [limit - used.rss for limit in limits]
    if sys.platform == "linux":  # Other systems do not enforce it.
        limit = process.rlimit(psutil.RLIMIT_AS)[0]
        room += [] if limit == psutil.RLIM_INFINITY else [limit - used.vms]
    return max(int(min(room)), 0)


def require_memory(needed: int, what: str, remedy: str) -> None:
    """Raises a :class:`NotEnoughMemoryError` unless ``needed`` bytes are available."""
    if needed > (available := available_bytes()):
        raise NotEnoughMemoryError(
            f"{what} would need {needed / 1e9:,.1f} GB of memory, "
            f"and {available / 1e9:,.1f} GB are available. {remedy}"
        )


def cpu_limit() -> int:
    """The cap on a thread count: the CPU quota of a container or a job, rounded up.

    It is ``sys.maxsize`` where there is no quota, or the user has set ``OMP_NUM_THREADS``.
    """
    return sys.maxsize if os.environ.get("OMP_NUM_THREADS") else _cpu_quota()


@cache
def _cpu_quota() -> int:
    names = "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"
    pairs = (_numbers(group, *names) for group in _groups("cpu"))  # A quota and its period.
    return min((math.ceil(p[0] / p[1]) for p in pairs if len(p) == 2), default=sys.maxsize)


def _groups(controller: str) -> Iterator[Path]:
    """Yields the folders of this process's cgroup and of those above it, in v1 and in v2."""
    for line in _read(_MEMBERSHIP).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            top = _CGROUPS / controller if controllers else _CGROUPS
            # Docker may show the host's name for the group, and mount the group itself at the top.
            group = Path(name.lstrip("/"))
            yield from (top / folder for folder in (group, *group.parents))


def _numbers(group: Path, *names: str) -> list[int]:
    """The numbers in a cgroup's files, without the "max" and -1 that mean no limit."""
    return [int(word) for name in names for word in _read(group / name).split() if word.isdigit()]


def _read(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""
