"""Shifted rows times a thin matrix: scores, and the passes of an iteration."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from mainaxis.arrays import Array
from mainaxis.kernels.places import Place, padded, place_of, place_of_copy
from mainaxis.kernels.rows import Rows

_LEAST_COMPILED = 1_500_000  # multiplications, counting each value's reading as eight


class Scorer:
    """Multiplies slices of Z by ``vectors``. ``block_at`` gives one, as anything with an ``@``."""

    def __init__(self, block_at: Callable[[slice], Any], vectors: Array, shift: Array) -> None:
        self._block_at, self._vectors, self._shift = block_at, vectors, shift

    def score(self, rows: slice, out: Array) -> None:
        """Set ``out`` to Z[rows] @ vectors - shift."""
        np.subtract(self._block_at(rows) @ self._vectors, self._shift, out, casting="same_kind")

    def add_products(self, rows: slice, scores: Array, out: Array) -> None:
        """Add Z[rows]ᵀ @ scores to ``out``."""
        out += self._block_at(rows).T @ scores


def dense_scorer(data: Rows, origin: Array, vectors: Array, shift: Array) -> Scorer:
    """Return the scorer of Z = ``data`` - ``origin``, which works in the origin's type."""
    (n, p), working = data.shape, origin.dtype
    if n >= 8 and n * p * (len(shift) + 8) >= _LEAST_COMPILED:
        return _Compiled(data, origin, padded(vectors, working), shift)

    def block_at(rows: slice) -> Array:
        if np.count_nonzero(origin):
            return np.subtract(data[rows], origin, dtype=working)
        return data[rows].astype(working, copy=False)

    return Scorer(block_at, vectors.astype(working, copy=False), shift)


class _Compiled(Scorer):
    def __init__(self, data: Rows, origin: Array, vectors: Array, shift: Array) -> None:
        self._data, self._whole, self._vectors = data, place_of(data), vectors
        self._origin, self._start = np.ascontiguousarray(origin), -shift.astype(origin.dtype)
        self._is_shifted = bool(np.count_nonzero(origin))

    def score(self, rows: slice, out: Array) -> None:
        # Partial sums rest in the result, so it must be no coarser than they are.
        sums = out if out.dtype == self._start.dtype else np.empty(out.shape, self._start.dtype)
        self._multiply(rows, self._vectors, self._start, sums, transposed=False)
        if sums is not out:
            out[:] = sums

    def add_products(self, rows: slice, scores: Array, out: Array) -> None:
        self._multiply(rows, padded(scores, self._origin.dtype), out, out, transposed=True)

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

        host, working, width = jit.host_vectors(), self._origin.dtype, out.shape[1]
        lanes = min(host.n_bytes // working.itemsize, max(2, 1 << (width - 1).bit_length()))
        needed = -(-width // lanes)
        # Three vectors across fill 3/4 of the registers, but two may leave fewer lanes idle.
        n_vectors = min(needed, 2 if needed < 12 and -needed % 3 > needed % 2 else 3)
        types, tile = (place.dtype, working, out.dtype), (host.n_registers // 4, n_vectors, lanes)
        spec = ProductSpec(*types, transposed, self._is_shifted, is_adjacent, *tile)
        return jit.compiled(write_product, spec)
