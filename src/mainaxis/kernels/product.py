"""Shifted rows times a thin matrix: scores, and the passes of an iteration."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from mainaxis.arrays import Array
from mainaxis.kernels.places import Place, padded, place_of, place_of_copy
from mainaxis.kernels.rows import Rows

_LEAST_COMPILED = 1_500_000  # multiplications, counting the reading of a value as eight


def is_small_product(n_rows: int, n_values: int, n_vectors: int) -> bool:
    """Whether a library's own product is as quick as a kernel."""
    return n_rows < 8 or n_values * (n_vectors + 8) < _LEAST_COMPILED


def lanes_for(row: Array, n_bytes: int) -> int:
    """Return the lanes of a vector of at most ``n_bytes`` that is not much longer than ``row``."""
    return min(n_bytes // row.itemsize, 1 << (len(row) - 1).bit_length())


def suits_dots(data: Rows, n_vectors: int) -> bool:
    """Whether the rows are contiguous, and long enough to repay adding up lanes."""
    is_contiguous = isinstance(data, np.ndarray) and data.strides[1] == data.itemsize
    has_gain = n_vectors % 8 > 0 or data.dtype.kind != "f"  # idle lanes, or values to convert
    return is_contiguous and has_gain and data.shape[1] >= 24 + 6 * n_vectors


def laid_out(vectors: Array, dtype: np.dtype[Any], by_dots: bool) -> Array:
    """Return ``vectors`` as a kernel reads them, without a copy if they already are so."""
    return padded(vectors.T, dtype).T if by_dots else padded(vectors, dtype)


class Scorer(ABC):
    """Multiplies slices of the rows of a matrix Z by some vectors."""

    _start: Array  # minus the shift, in the type that products are formed in

    def score(self, rows: slice, out: Array) -> None:
        """Set ``out`` to Z[rows] @ vectors - shift."""
        if out.dtype == self._start.dtype:
            self._score(rows, out)
        else:
            self._score(rows, finer := np.empty(out.shape, self._start.dtype))
            out[:] = finer

    @abstractmethod
    def _score(self, rows: slice, out: Array) -> None: ...

    @abstractmethod
    def add_products(self, rows: slice, scores: Array, out: Array) -> None:
        """Add Z[rows]ᵀ @ scores to ``out``. Both are laid out as ``padded_zeros`` are."""


class SmallScorer(Scorer):
    """Z is anything with an ``@``, and is only ever taken whole."""

    def __init__(self, shifted: Any, vectors: Array, shift: Array) -> None:
        self._shifted, self._vectors, self._start = shifted, vectors, -shift

    def _score(self, rows: slice, out: Array) -> None:
        np.add(self._shifted @ self._vectors, self._start, out, casting="same_kind")

    def add_products(self, rows: slice, scores: Array, out: Array) -> None:
        out += self._shifted.T @ scores


class DenseScorer(Scorer):
    """Z is ``data`` - ``origin``. The kernel works in the type of ``shift``."""

    def __init__(self, data: Rows, origin: Array, vectors: Array, shift: Array) -> None:
        self._shifted = Shifted(data, np.ascontiguousarray(origin, shift.dtype))
        self._start, self._by_dots = -shift, suits_dots(data, len(shift))
        self._vectors = laid_out(vectors, shift.dtype, self._by_dots)

    def _score(self, rows: slice, out: Array) -> None:
        self._shifted.multiply(rows, self._vectors, self._start, out, by_dots=self._by_dots)

    def add_products(self, rows: slice, scores: Array, out: Array) -> None:
        self._shifted.multiply(rows, scores, out, out, transposed=True)


class Shifted:
    """Z = ``data`` - ``origin``, as the kernel reads it."""

    def __init__(self, data: Rows, origin: Array) -> None:
        self._data, self._whole, self._origin = data, place_of(data), origin
        self._is_shifted = bool(np.count_nonzero(origin))

    def sums(self, rows: slice, weights: Array | None) -> Array:
        """Return wᵀZ and wᵀ(Z * Z) for these rows, as two columns."""
        both = np.ones(2) if weights is None else np.column_stack([weights[rows]] * 2)
        out = np.zeros((len(self._origin), 2))
        operand = np.broadcast_to(both, (rows.stop - rows.start, 2))
        self.multiply(rows, operand, out, out, transposed=True, squared=True)
        return out

    def multiply(
        self,
        rows: slice,
        operand: Array,
        start: Array,
        out: Array,
        *,
        transposed: bool = False,
        squared: bool = False,
        by_dots: bool = False,
    ) -> None:
        """Set ``out`` to ``start`` + Z[rows] @ ``operand``, or the same with Z[rows]ᵀ."""
        from mainaxis.kernels import jit
        from mainaxis.kernels.dot_code import DotCode
        from mainaxis.kernels.product_code import ProductCode, ProductSpec

        place, host = self._place(rows, by_dots), jit.host_vectors()
        steps = place.row_step, place.column_step
        line_step, term_step = steps[::-1] if transposed else steps
        lanes = lanes_for(operand[:, 0] if by_dots else operand[0], host.n_bytes)
        tile = (_dot_tile if by_dots else _tile)(out.shape[1], lanes, host.n_registers)
        spec = ProductSpec(
            *(place.dtype, operand.dtype, out.dtype),
            *(transposed, self._is_shifted, squared, abs(term_step) < abs(line_step)),
            *(*tile, lanes),
        )
        jit.compiled(DotCode if by_dots else ProductCode, spec)(
            *(place.address, place.row_step, place.columns.ctypes.data, self._origin.ctypes.data),
            *(len(out), len(operand), line_step),
            *(operand.ctypes.data, operand.strides[by_dots], out.shape[1]),
            *(start.ctypes.data, start.strides[0] if start.ndim > 1 else 0),
            *(out.ctypes.data, out.strides[0]),
        )

    def _place(self, rows: slice, by_dots: bool) -> Place:
        if self._whole:
            return self._whole.from_row(rows.start)
        block = self._data[rows]
        return place_of(block) or place_of_copy(block, self._origin.dtype, "C" if by_dots else "K")


def _dot_tile(width: int, lanes: int, n_registers: int) -> tuple[int, int]:
    """Return the lines and columns of a tile. The result is cut into near-equal parts."""
    n_parts = -(-width // min(lanes, n_registers // 5))
    return 4 if n_registers > 16 else 3, -(-width // n_parts)


def _tile(width: int, lanes: int, n_registers: int) -> tuple[int, int]:
    """Return the lines and vectors of a tile, for a result of this ``width``."""
    needed = -(-width // lanes)
    n_vectors = min(needed, 2 if needed < 12 and -needed % 3 > needed % 2 else 3)
    # The compiler loads an entry of every line at once, and spills unless those fit too.
    return min(8, (n_registers - n_vectors) // (n_vectors + 1)), n_vectors
