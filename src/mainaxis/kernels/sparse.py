"""Products of a CSR matrix. The kernels trust its indices."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from mainaxis.arrays import Array, Floats
from mainaxis.kernels import threads
from mainaxis.kernels.cross import Cross
from mainaxis.kernels.places import LINE_BYTES, padded
from mainaxis.kernels.product import Scorer, lanes_for

_CALL_PAIRS = 1 << 26  # Ctrl-C is seen between calls
_THREAD_PAIRS = 1 << 19


class SparseScorer(Scorer):
    """Z is ``matrix``. The kernel works in the type of ``shift``."""

    def __init__(self, matrix: Any, vectors: Array, shift: Array) -> None:
        self._parts = _parts_of(matrix)
        self._vectors, self._start = padded(vectors, shift.dtype), -shift

    def _score(self, rows: slice, out: Array) -> None:
        self._multiply(rows, self._vectors, out, transposed=False)

    def add_products(self, rows: slice, scores: Array, out: Array) -> None:
        self._multiply(rows, out, scores, transposed=True)

    def _multiply(self, rows: slice, table: Array, scores: Array, transposed: bool) -> None:
        from mainaxis.kernels.jit import compiled
        from mainaxis.kernels.sparse_code import SparseSpec, write_sparse

        bounds, columns, values = self._parts
        lanes = lanes_for(self._start, LINE_BYTES)
        spec = SparseSpec(values.dtype, self._start.dtype, columns.itemsize, transposed, lanes)
        compiled(write_sparse, spec)(
            *(len(scores), bounds[rows].ctypes.data, columns.ctypes.data, values.ctypes.data),
            *(len(self._start), table.ctypes.data, table.strides[0]),
            *(scores.ctypes.data, scores.strides[0], self._start.ctypes.data),
        )


def sparse_products(matrix: Any, weights: Floats) -> Cross:
    """Return wᵀX and Xᵀ diag(w) X."""
    from mainaxis.kernels.jit import compiled
    from mainaxis.kernels.sparse_code import SparseSpec, write_pairs

    (n, p), (bounds, columns, values) = matrix.shape, _parts_of(matrix)
    weights, sums, half = np.ascontiguousarray(weights), np.zeros(p), np.zeros((p, p))
    kernel = compiled(write_pairs, SparseSpec(values.dtype, half.dtype, columns.itemsize))
    n_pairs = matrix.nnz**2 // n

    def add(calls: Iterator[tuple[slice, int, int]]) -> None:
        for rows, top, bottom in calls:
            kernel(
                *(len(weights[rows]), bounds[rows].ctypes.data, columns.ctypes.data),
                *(values.ctypes.data, weights[rows].ctypes.data),
                *(top, bottom, sums.ctypes.data, half.ctypes.data, half.strides[0]),
            )

    # Sorted entries fill the upper triangle, which is cut into bands of equal areas.
    n_bands = min(1 + n_pairs // _THREAD_PAIRS, 2 * threads.allowed())
    cuts = [round(p * (1 - (1 - band / n_bands) ** 0.5)) for band in range(n_bands + 1)]
    calls = threads.split(n, n_pairs // _CALL_PAIRS)
    threads.run_lanes(add, [[(rows, *band) for rows in calls] for band in pairwise(cuts)])
    return Cross(sums, half + half.T)


def _parts_of(matrix: Any) -> list[Array]:
    bounds = matrix.indptr.astype(matrix.indices.dtype, copy=False)
    return [*map(np.ascontiguousarray, (bounds, matrix.indices, matrix.data))]
