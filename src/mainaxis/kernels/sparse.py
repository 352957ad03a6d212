"""Runs the sparse kernel on all allowed cores."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.kernels import threads
from mainaxis.kernels.cross import Cross
from mainaxis.kernels.jit import compiled
from mainaxis.kernels.places import aligned_zeros
from mainaxis.kernels.sparse_code import SparseSpec, write_normal

_CALL_ENTRIES = 1 << 21  # Ctrl-C is seen between calls


def normal_products(matrix: Any, weights: Floats, vectors: Floats, shift: Floats) -> Cross:
    """Return wᵀY and Yᵀ diag(w) X, for a CSR matrix X and Y = X @ vectors - shift."""
    spec = SparseSpec(matrix.dtype, matrix.indices.itemsize, len(shift))
    kernel = compiled(write_normal, spec)
    aligned = aligned_zeros(vectors.shape)
    aligned[:] = vectors
    bounds = matrix.indptr.astype(matrix.indices.dtype, copy=False)
    inputs = [*map(np.ascontiguousarray, (bounds, matrix.indices, matrix.data, weights))]
    inputs += [aligned, np.ascontiguousarray(shift)]

    def run(calls: Iterator[slice]) -> Cross:
        sums, products = aligned_zeros(shift.shape), aligned_zeros(vectors.shape)
        for rows in calls:
            kernel(rows.start, rows.stop, *(a.ctypes.data for a in (*inputs, sums, products)))
        return Cross(sums, products.T)

    n_lanes = threads.allowed()
    calls = even_slices(matrix, n_lanes * (1 + matrix.nnz // (n_lanes * _CALL_ENTRIES)))
    lanes = [calls[lane] for lane in threads.split(len(calls), n_lanes)]
    return reduce(operator.iadd, threads.run_lanes(run, lanes))


def even_slices(matrix: Any, parts: int) -> list[slice]:
    """Cut the rows of a CSR matrix into slices with about equally many entries."""
    inner = np.searchsorted(matrix.indptr, np.arange(1, parts) * matrix.nnz // parts)
    bounds = sorted({0, *inner.tolist(), matrix.shape[0]})
    return [*map(slice, bounds, bounds[1:])]
