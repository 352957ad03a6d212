"""Shifted rows times a thin matrix: scores, and the passes of an iteration."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from mainaxis.arrays import Array
from mainaxis.kernels.places import Place, padded, place_of, place_of_copy
from mainaxis.kernels.rows import Rows

_LEAST_COMPILED = 1_500_000  # multiplications, counting the reading of a value as eight


def is_small(n_rows: int, n_values: int, n_vectors: int) -> bool:
    """Whether a library's own product is as quick as a kernel."""
    return n_rows < 8 or n_values * (n_vectors + 8) < _LEAST_COMPILED


def lanes_for(row: Array, n_bytes: int) -> int:
    """Return the lanes of a vector of at most ``n_bytes`` that is not much longer than ``row``."""
    return min(n_bytes // row.itemsize, max(2, 1 << (len(row) - 1).bit_length()))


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
        self._data, self._whole = data, place_of(data)
        self._vectors, self._start = padded(vectors, shift.dtype), -shift
        self._origin = np.ascontiguousarray(origin, shift.dtype)
        self._is_shifted = bool(np.count_nonzero(origin))

    def _score(self, rows: slice, out: Array) -> None:
        self._multiply(rows, self._vectors, self._start, out, transposed=False)

    def add_products(self, rows: slice, scores: Array, out: Array) -> None:
        self._multiply(rows, scores, out, out, transposed=True)

    def _multiply(
        self, rows: slice, operand: Array, start: Array, out: Array, transposed: bool
    ) -> None:
        place = self._place(rows)
        steps = place.row_step, place.column_step
        line_step, term_step = steps[::-1] if transposed else steps
        self._kernel(place, out, transposed, abs(term_step) < abs(line_step))(
            *(place.address, place.row_step, place.columns.ctypes.data, self._origin.ctypes.data),
            *(len(out), len(operand), line_step),
            *(operand.ctypes.data, operand.strides[0], out.shape[1]),
            *(start.ctypes.data, start.strides[0] * (start.ndim - 1)),
            *(out.ctypes.data, out.strides[0]),
        )

    def _place(self, rows: slice) -> Place:
        if self._whole:
            return self._whole.from_row(rows.start)
        block = self._data[rows]
        return place_of(block) or place_of_copy(block, self._origin.dtype)

    def _kernel(
        self, place: Place, out: Array, transposed: bool, is_adjacent: bool
    ) -> Callable[..., None]:
        from mainaxis.kernels import jit
        from mainaxis.kernels.product_code import ProductSpec, write_product

        host = jit.host_vectors()
        lanes = lanes_for(self._start, host.n_bytes)
        needed = -(-len(self._start) // lanes)
        # Three vectors across fill 3/4 of the registers, but two may leave fewer lanes idle.
        n_vectors = min(needed, 2 if needed < 12 and -needed % 3 > needed % 2 else 3)
        types = place.dtype, self._start.dtype, out.dtype
        tile = host.n_registers // 4, n_vectors, lanes
        spec = ProductSpec(*types, transposed, self._is_shifted, is_adjacent, *tile)
        return jit.compiled(write_product, spec)
