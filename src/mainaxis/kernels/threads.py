"""Runs slices of a job on all allowed cores, with BLAS held to one thread meanwhile."""

from __future__ import annotations

import contextvars
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache, reduce
from itertools import pairwise, takewhile
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

Job = TypeVar("Job")
Value = TypeVar("Value")

LANES_PER_THREAD = 4  # so that a thread on a slow or busy core takes fewer of them


def split(total: int, parts: int, multiple: int = 1) -> list[slice]:
    """Cut ``range(total)`` into near-equal slices whose inner bounds divide by ``multiple``."""
    parts = max(1, min(parts, total // multiple))
    bounds = [total // multiple * part // parts * multiple for part in range(parts)]
    return [slice(start, stop) for start, stop in pairwise([*bounds, total])]


def allowed() -> int:
    """Return the least thread count that BLAS, ``OMP_NUM_THREADS`` and CPU affinity allow."""
    if getattr(_this_thread, "confined", False):
        return 1
    with _shared.lock:
        limits = list(_shared.blas_threads or _blas_threads())
    has_affinity = hasattr(os, "sched_getaffinity")
    limits.append(len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1)
    requested = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    if requested.isdecimal() and int(requested):
        limits.append(int(requested))
    return min(limits)


@contextmanager
def confined() -> Iterator[None]:
    """Keep the calling thread's work on that thread, as a worker of any pool must."""
    before = getattr(_this_thread, "confined", False)
    _this_thread.confined = True
    try:
        with serial_blas():
            yield
    finally:
        _this_thread.confined = before


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread. The limit is process-wide, so the last holder lifts it."""
    holder = object()
    try:
        with _shared.lock:
            _shared.holders.add(holder)
            if not _shared.blas_threads:
                _shared.blas_threads = _blas_threads()
                _set_blas_threads(held=True)
        yield
    finally:
        with _shared.lock:
            _shared.holders.discard(holder)
            if not _shared.holders:
                _set_blas_threads(held=False)
                _shared.blas_threads = []


def blas_for(size: int) -> AbstractContextManager[None]:
    """Hold BLAS to one thread around matrices of a middling ``size``.

    Its threads would gain little on them, and then spin for a while on the cores that ours need.
    """
    return serial_blas() if 25 < size < 500 else nullcontext()


def run_lanes(
    work: Callable[[Iterator[Job]], Value], lanes: Sequence[Sequence[Job]]
) -> list[Value]:
    """Call ``work`` on the jobs of each lane, on all allowed cores; return the values in order.

    A free thread takes the next lane. But lanes are fixed beforehand, so that the same call adds
    in the same order and gives the same bits. After an error or Ctrl-C, no further job starts.
    """
    if len(lanes) == 1:
        return [work(iter(lanes[0]))]
    waiting, values, stopped = iter(range(len(lanes))), {}, False

    def run(cores: set[int] | None = None) -> None:
        if cores:
            with suppress(OSError):  # a sandbox may forbid it
                os.sched_setaffinity(0, cores)
        with confined():
            for lane in waiting:
                values[lane] = work(takewhile(lambda _: not stopped, lanes[lane]))

    helpers, n_helpers = [], min(allowed(), len(lanes)) - 1
    other_cores = _other_cores() if n_helpers else None
    with serial_blas():
        try:
            with suppress(RuntimeError):  # once the interpreter shuts down, a pool takes no work
                for _ in range(n_helpers):  # the context carries NumPy's error state along
                    helpers.append(_pool().submit(contextvars.copy_context().run, run, other_cores))
            run()
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
            return [values[lane] for lane in range(len(lanes))]
        finally:
            stopped = True
            for helper in helpers:
                if not helper.cancel():
                    helper.exception()  # waits, so that nothing of ours runs on after the call


def fold(
    function: Callable[[Job], Value],
    jobs: Sequence[Job],
    merge: Callable[[Value, Value], Value] = lambda first, second: first,
) -> Value:
    """Map ``function`` over ``jobs`` on all allowed cores, and merge the values in order."""
    if len(jobs) == 1:
        return function(jobs[0])
    lanes = [jobs[lane] for lane in split(len(jobs), LANES_PER_THREAD * allowed())]
    values: list[Value] = run_lanes(lambda lane: _reduce(merge, map(function, lane)), lanes)
    return reduce(merge, values)


def _reduce(merge: Callable[[Value, Value], Value], values: Iterator[Value]) -> Any:
    """Like ``functools.reduce``, but a lane that was stopped before it began is no error."""
    total: Any = next(values, None)
    for value in values:
        total = merge(total, value)
    return total


def _other_cores() -> set[int] | None:
    """Return the allowed cores but the caller's, for its workers to run on.

    Linux tends to wake a thread on the core that woke it, where a short job would then take turns.
    """
    if sys.platform != "linux":
        return None
    return os.sched_getaffinity(0) - {_libc().sched_getcpu()}


@cache
def _libc() -> Any:
    import ctypes

    return ctypes.PyDLL(None)


class _Shared:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.holders: set[object] = set()
        self.blas_threads: list[int] = []  # what to restore; empty unless BLAS is held


_shared = _Shared()
_this_thread = threading.local()


@cache
def _pool() -> ThreadPoolExecutor:
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(4 * (os.cpu_count() or 1), thread_name_prefix="mainaxis")


@cache
def _blas_libraries() -> list[Any]:
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _blas_threads() -> list[int]:
    return [library.get_num_threads() for library in _blas_libraries()]


def _set_blas_threads(held: bool) -> None:
    for position, count in enumerate(_shared.blas_threads):
        if count == 1:
            continue
        library = _blas_libraries()[position]
        # Since 3.8, threadpoolctl ignores all threads but the first that set a limit. Our first
        # and last holder may be any two, and neither should keep that right from the user.
        release = getattr(library, "clear_controlling_thread", lambda force: None)
        release(force=True)
        library.set_num_threads(1 if held else count)
        release(force=True)


def _start_afresh() -> None:
    """A forked child has none of its parent's threads, so none of their locks or holds."""
    global _shared
    _set_blas_threads(held=False)
    _shared = _Shared()
    _pool.cache_clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)
