"""A matrix in memory or mapped from a file, read a cache-sized slice at a time on all cores."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from mainaxis.arrays import Array, Floats
from mainaxis.core.source import Matrix, float_type, working_type
from mainaxis.errors import InputError, RowError
from mainaxis.kernels import threads
from mainaxis.kernels.cross import SMALL, Cross, cross_products, is_small
from mainaxis.kernels.places import padded_zeros
from mainaxis.kernels.product import DenseScorer, Scorer, Shifted, SmallScorer, is_small_product
from mainaxis.kernels.rows import Rows, Taken

SAMPLE_ROWS = 32
_SLICE_VALUES = 100_000
_FEWEST_LINES = 64  # in a slice


class Dense(Matrix):
    """``data`` is never written to or copied whole.

    ``row_number`` and ``column_numbers`` place a cell in the user's data, for errors. ``wrap``
    gives results the labels of the data.
    """

    row_number: Callable[[int], int] = int
    column_numbers: Sequence[int] | None = None
    wrap: Callable[[Array, Sequence[str]], Any] | None = None

    def __init__(self, data: Rows, weights: Floats | None = None) -> None:
        self.data, self.weights, self.dtype = data, weights, data.dtype
        n, p = data.shape
        self.shape = n, p
        self.weight = n if weights is None else float(weights.sum())

    def map_rows(self, function: Callable[[Matrix], Array], names: Sequence[str]) -> Any:
        values = function(self)
        return values if self.wrap is None else self.wrap(values, names)

    def sample(self) -> Floats:
        return self._read(slice(0, None, -(-self.shape[0] // SAMPLE_ROWS)))

    def slices(self) -> Iterator[tuple[Floats, Floats | None]]:
        for rows in _slices(*self.shape, 0):
            yield self._read(rows), None if self.weights is None else self.weights[rows]

    def taking(self, rows: Array, weights: Floats | None) -> Dense:
        """Return the matrix of the rows at these positions."""
        return Dense(Taken(self.data, rows), weights)

    def complete_rows(self) -> Array:
        """Return a mask of the rows that have no gap."""
        complete = np.ones(self.shape[0], bool)

        def mark(rows: slice) -> None:
            complete[rows.start + np.flatnonzero(np.isnan(self.data[rows])) // self.shape[1]] = (
                False
            )

        if self.dtype.kind == "f":
            threads.fold(mark, self._row_slices())
        return complete

    def require_finite(self, *, allow_gaps: bool = False) -> None:
        for rows in self._row_slices():
            block = self._read(rows)
            faulty = np.isinf(block) if allow_gaps else ~np.isfinite(block)
            if faulty.any():
                row, column = map(int, np.unravel_index(faulty.argmax(), block.shape))
                raise self._not_finite(block[row, column], rows.start + row, column)

    def _not_finite(self, value: float, row: int, column: int) -> InputError:
        if self.names is None or self.input_width:
            label = repr(self.column_numbers[column] if self.column_numbers else column)
        else:
            label = repr(self.names[column])
        if np.isnan(value):
            advice = (
                "Fill it in or remove the row; mainaxis.pca does either with "
                'missing="impute" or missing="drop".'
            )
            return cell_error("a missing value (NaN)", self.row_number(row), label, advice)
        advice = "Correct it, or remove the row."
        return cell_error("an infinity", self.row_number(row), label, advice)

    def column_sums(self, origin: Floats) -> tuple[Floats, Floats]:
        n, p = self.shape
        if is_small_product(n, n * p, 2):
            block = np.subtract(self.data[:], origin, dtype=np.float64)
            weights = np.ones(n) if self.weights is None else self.weights
            return weights @ block, weights @ np.square(block, out=block)
        sums = partial(Shifted(self.data, np.ascontiguousarray(origin)).sums, weights=self.weights)
        totals = threads.fold(sums, _slices(n, p, 2), operator.iadd).T.copy()
        return totals[0], totals[1]

    def cross(self, origin: Floats, single: bool) -> Cross:
        roots = None if self.weights is None else np.sqrt(self.weights)
        return cross_products(self.data, origin, roots, single=single)

    def gram(self, origin: Floats, factors: Floats | None, single: bool) -> Cross:
        return cross_products(self.data[:].T, origin, factors, origin_by_row=True, single=single)

    def combine_rows(self, origin: Floats, mixtures: Floats, single: bool) -> Floats:
        data, working = self.data[:], working_type(single)
        origin, mixtures = origin.astype(working), mixtures.astype(working, order="C")
        combined = np.empty((len(mixtures), self.shape[1]))

        def combine(columns: slice) -> None:
            block, less = data[:, columns], origin[columns]
            block = np.subtract(block, less, dtype=working) if less.any() else block
            np.matmul(mixtures, _for_blas(block, less.dtype), out=combined[:, columns])

        threads.fold(combine, _slices(*self.shape[::-1], len(mixtures)))
        return combined

    def normal(self, origin: Floats, vectors: Floats, shift: Floats, single: bool) -> Cross:
        scorer, slices = self._scorer(origin, vectors, shift, single)

        def run(lane: Iterator[slice]) -> Cross:
            total = Cross(np.zeros(len(shift)), padded_zeros(vectors.shape, np.float64))
            room = padded_zeros((slices[0].stop + 1, len(shift)), working_type(single))
            for rows in lane:
                scorer.score(rows, scores := room[: rows.stop - rows.start])
                if self.weights is not None:
                    scores *= self.weights[rows, None]
                total.sums += np.ones(len(scores), scores.dtype) @ scores
                scorer.add_products(rows, scores, total.matrix)
            return total

        lanes = [slices[lane] for lane in threads.split(len(slices), threads.allowed())]
        cross = reduce(operator.iadd, threads.run_lanes(run, lanes))
        return Cross(cross.sums, np.ascontiguousarray(cross.matrix.T))

    def projected_scatter(self, origin: Floats, vectors: Floats, shift: Floats) -> Floats:
        scorer, slices = self._scorer(origin, vectors, shift, False)

        def scatter(rows: slice) -> Floats:
            scorer.score(rows, scores := np.empty((rows.stop - rows.start, len(shift))))
            roots = None if self.weights is None else np.sqrt(self.weights[rows])
            if roots is None and is_small(*scores.shape):  # spares a shifted copy and its sums
                return scores.T @ scores
            return cross_products(scores, np.zeros(len(shift)), roots).matrix

        return threads.fold(scatter, slices, operator.iadd)

    def project(self, origin: Floats, vectors: Floats, shift: Floats, single: bool) -> Array:
        scorer, slices = self._scorer(origin, vectors, shift, single)
        out = np.empty((self.shape[0], len(shift)), float_type(self.dtype))
        threads.fold(lambda rows: scorer.score(rows, out[rows]), slices)
        return out

    def _scorer(
        self, origin: Floats, vectors: Floats, shift: Floats, single: bool
    ) -> tuple[Scorer, list[slice]]:
        """Return what gives Y, and the slices of rows to ask it for."""
        (n, p), k, working = self.shape, len(shift), working_type(single)
        shift = shift.astype(working)
        if not is_small_product(n, n * p, k):
            return DenseScorer(self.data, origin, vectors, shift), _slices(n, p, k)
        if np.count_nonzero(origin):
            shifted = np.subtract(self.data[:], origin, dtype=working)
        else:
            shifted = self.data[:].astype(working, copy=False)
        return SmallScorer(shifted, vectors, shift), [slice(0, n)]

    def _read(self, rows: slice) -> Floats:
        return np.asarray(self.data[rows], np.float64)

    def _row_slices(self) -> list[slice]:
        return _slices(*self.shape, 0)


def cell_error(content: str, row: int, column: object, advice: str) -> RowError:
    after = f", column {column} (counting from 0). {advice}"
    return RowError(f"The data has {content} in row ", row, after)


def _slices(n_lines: int, length: int, n_outputs: int) -> list[slice]:
    """Cut lines of ``length`` values, from each of which ``n_outputs`` are to be computed."""
    longer = max(length, n_outputs)
    if n_lines * (longer + length * n_outputs // 32) < (4 if n_outputs else 2) * SMALL:
        return [slice(0, n_lines)]
    lines = max(_SLICE_VALUES // longer, _FEWEST_LINES)
    if n_outputs:  # the other operand is read again for each slice, which only a tall one repays
        lines = max(3 * lines, min(8 * min(length, n_outputs), 1024))
    return threads.split(n_lines, 2 * -(-n_lines // (2 * lines)))


def _for_blas(block: Array, dtype: np.dtype[Any]) -> Array:
    is_readable = block.itemsize in block.strides and min(block.strides) > 0
    return block.astype(dtype, copy=not is_readable)
