"""Runs the compiled eigensolver, which is quicker than LAPACK on matrices that fit in cache."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.kernels import eigen_code, jit, threads
from mainaxis.kernels.places import aligned_zeros
from mainaxis.kernels.steps import new_counters

_MARGIN = 8  # zeros past the matrix, for whole vectors to be read and written there
_PART_ROWS = 250  # for each thread of the reduction
_THREAD_WORK = 40_000  # rows times eigenpairs that repay waking a thread


class Tridiagonal:
    """A symmetric matrix with a positive trace and no eigenvalue much below zero, made tridiagonal.

    Small eigenvalues keep their digits if the diagonal is sorted, with the largest entry last.
    """

    def __init__(self, matrix: Floats) -> None:
        size, host = len(matrix), jit.host_vectors()
        self._size, self._trace = size, float(matrix.trace())
        self._group = eigen_code.group_size(host)
        width = (size + 2 * _MARGIN) // 16 * 16 + 8  # an odd number of cache lines
        n_parts = 1 if size < 2 * _PART_ROWS else min(size // _PART_ROWS, threads.allowed())
        self._memory = aligned_zeros((size + _MARGIN + 4 + n_parts, width))
        np.multiply(matrix, 1 / self._trace, out=self._memory[:size, :size])
        start, step = self._memory.ctypes.data, 8 * width
        diagonal, beside, *scratch = (start + (size + _MARGIN + row) * step for row in range(5))
        self._reflections, self._band = (start, step), (diagonal, beside)
        reduce = jit.compiled(eigen_code.write_reduction, host)
        counters = new_counters(n_parts)

        def run(lane: Iterator[int]) -> None:
            for thread in lane:
                shared = thread, n_parts, counters.ctypes.data
                reduce(size, *self._reflections, *self._band, *scratch, *shared)

        threads.run_lanes(run, [[thread] for thread in range(n_parts)])

    def values(self, count: int) -> Floats:
        """Return the ``count`` largest eigenvalues, falling."""
        bisect = jit.compiled(eigen_code.write_bisection, self._group)
        values = np.arange(count + self._group, dtype=float)
        address = values.ctypes.data
        self._each_group(lambda at: bisect(self._size, *self._band, address + 8 * at), count)
        return values[:count] * self._trace

    def vectors(self, values: Floats) -> tuple[Floats, float]:
        """Return a unit vector for each of ``values``, in rows, and the largest residual.

        Nothing makes them orthogonal but their accuracy, so equal values get the same one.
        """
        iterate = jit.compiled(eigen_code.write_vectors, self._group)
        size, group, count = self._size, self._group, len(values)
        shares, residuals = both = np.ones((2, count + group))
        shares[:count] = values / self._trace
        vectors, address = np.empty((count, size)), both.ctypes.data

        def find(at: int) -> None:
            scratch = aligned_zeros((2, size + 2, group))[:, 1:-1]  # zeros before and after
            places = address + 8 * at, address + 8 * at + both.strides[0]
            start = scratch.ctypes.data
            iterate(
                size, *self._reflections, *self._band, *places, start, start + scratch.strides[0]
            )
            vectors[at : at + group] = scratch[0].T[: count - at]

        self._each_group(find, count)
        return vectors, float(residuals[:count].max()) * self._trace

    def _each_group(self, function: Callable[[int], None], count: int) -> None:
        starts = range(0, count, self._group)
        if count * self._size > _THREAD_WORK:
            threads.fold(function, starts)
        else:
            for start in starts:
                function(start)
