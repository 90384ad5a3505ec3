"""Running kernels on several threads.

Numba's own pool resets torch's thread count and is unsafe across a fork, so kernels run on Python
threads, and meet inside the kernel through the atomic counters here.

The counters do not rely on x86's strong memory ordering, so they are right on Arm too. A task's
writes come before the release in ``finish``, and a later phase's reads come after the acquire in
``await_phase``. Only atomic additions change that counter, so one acquire sees the writes of every
task that it counts. The tasks of one phase write to different rows. At the start and the end of a
kernel, the locks of the thread pool order the memory.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Self

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from pyg_deepwalk.backends.cpu.jit import CACHE_LINE, inline
from pyg_deepwalk.core.memory import cpu_limit

_SPINS_BEFORE_YIELD = 256
_intrinsic: Any = intrinsic  # Its stubs count the typing context as an argument of each call.


def num_threads() -> int:
    """As many threads as torch uses, within the CPU quota that torch itself ignores.

    A worker of :class:`SharedThreads` gets its share of them.
    """
    import torch

    if _caller.shared is not None:
        return _caller.shared.per_worker()
    return min(torch.get_num_threads(), cpu_limit())


class SharedThreads:
    """Divides the threads evenly among the workers that are busy.

    Training asks for its number of threads before each chunk. So the last workers take over the
    threads of the finished ones, and all stop within a chunk once the ``with`` block is left.
    """

    def __init__(self) -> None:
        self._threads, self._busy, self._ended = num_threads(), 0, False
        self._change = threading.Condition()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._change:
            self._ended = True
            self._change.wait_for(lambda: not self._busy)

    @contextmanager
    def share(self) -> Iterator[None]:
        """Makes the calling thread a busy worker."""
        with self._change:
            self.per_worker()  # None starts after the end.
            self._busy += 1
        try:
            _caller.shared = self
            yield
        finally:
            _caller.shared = None
            with self._change:
                self._busy -= 1
                self._change.notify()

    def per_worker(self) -> int:
        if self._ended:
            raise CancelledError
        return max(1, self._threads // max(1, self._busy))


def in_threads(task: Callable[[int], object], threads: int) -> None:
    """Calls ``task(0)`` to ``task(threads - 1)`` side by side, and returns when all have ended."""
    futures = [_caller.pool(os.getpid(), threads - 1).submit(task, i) for i in range(1, threads)]
    try:
        task(0)
    finally:  # On Ctrl-C too, so that no thread writes after the caller has moved on.
        wait(futures)
    for future in futures:
        future.result()


def in_shares(task: Callable[[int, int], object], count: int, threads: int) -> None:
    """Calls ``task(start, stop)`` on each thread, for even shares of ``range(count)``."""
    in_threads(lambda i: task(count * i // threads, count * (i + 1) // threads), threads)


def _pool(pid: int, workers: int) -> ThreadPoolExecutor:
    """Keyed by process, because a forked child inherits none of its parent's threads."""
    return ThreadPoolExecutor(workers, thread_name_prefix="pyg-deepwalk")


class _Caller(threading.local):
    """What each thread that starts kernels has to itself."""

    def __init__(self) -> None:
        self.pool = lru_cache(maxsize=2)(_pool)
        self.shared: SharedThreads | None = None


_caller = _Caller()


def new_board(parts: int) -> np.ndarray:
    """Returns the counters by which threads share out phases of ``parts`` tasks each.

    Any thread may claim any task, so a thread that the system has put aside holds nobody up
    between tasks. Each counter has its own cache line, and the last one counts finished tasks.
    """
    return np.zeros((parts + 1, CACHE_LINE // 8), np.int64)


@inline
def claim(board: np.ndarray, phase: int, part: int) -> bool:
    """Whether the calling thread is the one to do this part of this phase."""
    return _read(board[part]) == phase and _raise_to(board[part], phase + 1) == phase


@inline
def finish(board: np.ndarray) -> None:
    """Publishes the writes of a claimed task."""
    _add(board[-1], 1)


@inline
def await_phase(board: np.ndarray, phase: int) -> None:
    """Returns once every task of the earlier phases is finished."""
    spins = 0
    while _read(board[-1]) < phase * (len(board) - 1):
        spins += 1
        if spins > _SPINS_BEFORE_YIELD:
            _yield_core()


def _atomic(operation: str) -> Any:
    @_intrinsic
    def update(_: Any, counter: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
            data = context.make_array(counter)(context, builder, args[0]).data
            return builder.atomic_rmw(operation, data, args[1], "acq_rel")

        return types.int64(counter, types.int64), emit

    return update


_add, _raise_to = _atomic("add"), _atomic("max")


@_intrinsic
def _read(_: Any, counter: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        data = context.make_array(counter)(context, builder, args[0]).data
        return builder.load_atomic(data, "acquire", 8)

    return types.int64(counter), emit


@_intrinsic
def _yield_core(_: Any) -> Any:
    def emit(context: Any, builder: Any, *_: Any) -> Any:
        name = "SwitchToThread" if sys.platform == "win32" else "sched_yield"
        kind = ir.FunctionType(ir.IntType(32), [])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [])

    return types.int32(), emit
