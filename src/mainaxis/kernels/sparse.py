"""A sparse matrix times a thin one."""

from __future__ import annotations

from typing import Any

import numpy as np

from mainaxis.arrays import Array
from mainaxis.kernels.places import LINE_BYTES, padded
from mainaxis.kernels.product import Scorer, lanes_for


class SparseScorer(Scorer):
    """The kernel trusts the indices of the CSR ``matrix``. It works in the type of ``shift``."""

    def __init__(self, matrix: Any, vectors: Array, shift: Array) -> None:
        bounds = matrix.indptr.astype(matrix.indices.dtype, copy=False)
        self._parts = [*map(np.ascontiguousarray, (bounds, matrix.indices, matrix.data))]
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
