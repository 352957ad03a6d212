"""SciPy's sparse matrices, which are centred by algebra and never made dense whole."""

from __future__ import annotations

import operator
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse

from mainaxis.arrays import Array, Floats
from mainaxis.core import costs
from mainaxis.core.dense import Dense
from mainaxis.core.source import is_single, working_type
from mainaxis.errors import InputError
from mainaxis.kernels import threads
from mainaxis.kernels.cross import SMALL, Cross, cross_products
from mainaxis.kernels.product import Scorer, SmallScorer, is_small_product
from mainaxis.kernels.sparse import SparseScorer, sparse_products

_SLICE_ENTRIES = 1 << 19


class _Densified:
    """A CSR matrix whose slices are arrays."""

    def __init__(self, matrix: Any) -> None:
        self.matrix, self.shape, self.dtype = matrix, matrix.shape, matrix.dtype

    def __getitem__(self, rows: slice) -> Array:
        return np.asarray(self.matrix[rows].toarray())


class Sparse(Dense):
    """The origin is zero except in nearly full columns, so subtracting it adds few entries."""

    def __init__(self, matrix: Any, weights: Floats | None = None) -> None:
        matrix = matrix.tocsr()
        if matrix.dtype.char == "g":
            matrix = matrix.astype(np.float64)
        super().__init__(_Densified(matrix), weights)
        self.matrix, self.n_stored = matrix, matrix.nnz
        self._last_shift: tuple[Array, Any] = (np.zeros(self.shape[1]), matrix)

    def taking(self, rows: Array, weights: Floats | None) -> Dense:
        return Sparse(self.matrix[rows], weights)

    def sample(self) -> Floats:
        return self._sample

    @cached_property
    def _sample(self) -> Floats:
        return super().sample()

    def origin(self) -> Floats:
        return np.where(self.sample().all(axis=0), super().origin(), 0)

    def complete_rows(self) -> Array:
        complete = np.ones(self.shape[0], bool)
        complete[self._rows_of(np.flatnonzero(np.isnan(self.matrix.data)))] = False
        return complete

    def require_finite(self, *, allow_gaps: bool = False) -> None:
        values = self.matrix.data
        faulty = np.flatnonzero(np.isinf(values) if allow_gaps else ~np.isfinite(values))[:1]
        for entry, row in zip(faulty, self._rows_of(faulty), strict=True):
            raise self._not_finite(values[entry], int(row), int(self.matrix.indices[entry]))

    def column_sums(self, origin: Floats) -> tuple[Floats, Floats]:
        _require_intact(self.matrix)
        shifted, weights = self._shifted(origin), self._weights()
        if not shifted.has_canonical_format:  # repeated entries must be added before squaring
            shifted = shifted.copy()
            shifted.sum_duplicates()

        def sums(rows: slice) -> Floats:
            block = _rows_as(shifted, rows, origin.dtype)
            plain = weights[rows] @ block
            block.data = np.square(block.data)
            return np.array([plain, weights[rows] @ block])

        totals = threads.fold(sums, self._row_slices(), operator.iadd)
        return totals[0], totals[1]

    def cross(self, origin: Floats, single: bool) -> Cross:
        if not self._stays_sparse(*self.shape, single):
            return super().cross(origin, single)
        return _sparse_cross(self._shifted(origin), self._weights())

    def gram(self, origin: Floats, factors: Floats | None, single: bool) -> Cross:
        n, p = self.shape
        if self._stays_sparse(p, n, single):
            columns = self._shifted(origin).T.tocsr()
            return _sparse_cross(columns, np.ones(p) if factors is None else factors**2)
        columns = _Densified(self.matrix.T.tocsr())
        return cross_products(columns, origin, factors, origin_by_row=True, single=single)

    def combine_rows(self, origin: Floats, mixtures: Floats, single: bool) -> Floats:
        shifted = self._shifted(origin)
        parts = threads.split(len(mixtures), threads.allowed())
        return np.vstack(threads.fold(lambda r: [mixtures[r] @ shifted], parts, operator.iadd))

    def _stays_sparse(self, n_lines: int, length: int, single: bool) -> bool:
        dense_cost = costs.dense_products(n_lines, length, single) + 200 * n_lines * length
        sparse_cost = costs.sparse_products(n_lines, length, self.matrix.nnz)
        return n_lines * length >= SMALL and sparse_cost < dense_cost

    def _shifted(self, origin: Array) -> Any:
        if not np.array_equal(origin, self._last_shift[0]):
            ones = scipy.sparse.csr_array(np.ones((self.shape[0], 1)))
            self._last_shift = origin, self.matrix - ones @ scipy.sparse.csr_array(origin[None])
        return self._last_shift[1]

    def _scorer(
        self, origin: Floats, vectors: Floats, shift: Floats, single: bool
    ) -> tuple[Scorer, list[slice]]:
        shifted, n, k = self._shifted(origin), self.shape[0], len(shift)
        shift = shift.astype(working_type(single and is_single(shifted.dtype)))
        if is_small_product(n, shifted.nnz + n, k):
            return SmallScorer(shifted, vectors, shift), [slice(0, n)]
        work = shifted.nnz * (1 + k // 8) + n * (4 + k)
        return SparseScorer(shifted, vectors, shift), _slices_for(n, work)

    def _row_slices(self) -> list[slice]:
        return _slices_for(self.shape[0], self.matrix.nnz)

    def _weights(self) -> Floats:
        return np.ones(self.shape[0]) if self.weights is None else self.weights

    def _rows_of(self, entries: Array) -> Array:
        return np.asarray(np.searchsorted(self.matrix.indptr, entries, side="right") - 1)


def _slices_for(n_rows: int, work: int) -> list[slice]:
    return threads.split(n_rows, 2 * ((work + _SLICE_ENTRIES // 2) // _SLICE_ENTRIES))


def _rows_as(matrix: Any, rows: slice, dtype: np.dtype[Any]) -> Any:
    """Return rows of a CSR matrix. SciPy's own slicing tests every entry's column."""
    bounds = matrix.indptr[rows.start : rows.stop + 1]
    entries = slice(bounds[0], bounds[-1])
    parts = (
        matrix.data[entries].astype(dtype, copy=False),
        matrix.indices[entries],
        bounds - bounds[0],
    )
    return scipy.sparse.csr_array(parts, shape=(len(bounds) - 1, matrix.shape[1]))


def _sparse_cross(matrix: Any, weights: Floats) -> Cross:
    _require_intact(matrix)
    return sparse_products(matrix, weights)


def _require_intact(matrix: Any) -> None:
    """A kernel is about to write where the indices say."""
    try:
        scipy.sparse.csr_array(matrix).check_format()
    except ValueError as error:
        raise InputError(f"The sparse matrix is damaged: {error}.") from error
