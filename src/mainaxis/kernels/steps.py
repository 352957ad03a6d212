"""Lets several threads that run one kernel share the parts of many short steps."""

from __future__ import annotations

from collections.abc import Callable

from mainaxis.arrays import Array
from mainaxis.kernels.jit import Code, Index
from mainaxis.kernels.places import LINE_BYTES, aligned_zeros

ARGUMENTS = "thread n_parts counters"


def new_counters(n_parts: int) -> Array:
    """Return zeros for the threads of one call to share, with a cache line for each counter."""
    return aligned_zeros((n_parts + 2, LINE_BYTES), "u1")


def write_steps(
    code: Code,
    n_steps: Index,
    do_part: Callable[[Index, Index], None],
    conclude: Callable[[Index], None],
) -> None:
    """Write ``do_part(step, part)`` for every part of every step, and ``conclude(step)`` between.

    A thread does its own part, which is in its cache, and then any that nobody has begun. So none
    waits for a thread that has not arrived. A step is too short to sleep through, so they spin.
    """
    given = code.given
    done, concluded, begun = (given.counters + LINE_BYTES * line for line in range(3))
    with code.loop(0, n_steps) as step:
        with code.loop(given.thread, given.thread + given.n_parts) as turn:
            part = turn % given.n_parts
            with code.if_then(code.claim(begun + part * LINE_BYTES, step)):
                do_part(step, part)
                with code.if_then((step + 1) * given.n_parts - 1 < code.count(done)):
                    conclude(step)
                    code.count(concluded)
        with code.loop_while(lambda: code.watch(concluded) < step + 1):
            pass
