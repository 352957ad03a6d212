"""Memory as the kernels see it: where a matrix lies, and buffers that start on cache lines."""

from __future__ import annotations

import math
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from mainaxis.arrays import Array
from mainaxis.kernels.rows import Columns, Rows

LINE_BYTES = 64  # of a cache line


class Place(NamedTuple):
    """The value in row i and column j is at ``address + i * row_step + columns[j]``."""

    owner: object  # keeps the memory alive
    dtype: np.dtype[Any]
    address: int
    row_step: int
    column_step: int  # about so far apart
    columns: Array

    def from_row(self, row: int) -> Place:
        owner, dtype, address, row_step, column_step, columns = self
        return Place(owner, dtype, address + row * row_step, row_step, column_step, columns)


def place_of(data: Rows) -> Place | None:
    """Return where the values lie, if a kernel can read them there."""
    dtype = data.dtype
    if not dtype.isnative or dtype.char in "eg":  # half and extended precision
        return None
    if isinstance(data, Columns) and data.addresses is not None:
        return Place(data, dtype, 0, dtype.itemsize, dtype.itemsize * data.shape[0], data.addresses)
    if not isinstance(data, np.ndarray):
        return None
    row_step, column_step = data.strides
    columns = np.arange(data.shape[1], dtype=np.int64) * column_step
    return Place(data, dtype, data.ctypes.data, row_step, column_step, columns)


def place_of_copy(block: Array, dtype: DTypeLike, order: Literal["C", "K"] = "K") -> Place:
    place = place_of(np.array(block, dtype, order=order))
    assert place is not None
    return place


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> Array:
    """Return zeros that start on a cache line."""
    size = math.prod(shape)
    raw = np.zeros(size + LINE_BYTES, dtype)
    start = -raw.ctypes.data % LINE_BYTES // raw.itemsize
    return raw[start : start + size].reshape(shape)


def padded_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Return zeros whose every row starts on a cache line, so that whole vectors can be read."""
    (n_rows, width), per_line = shape, LINE_BYTES // np.dtype(dtype).itemsize
    n_lines = -(-width // per_line)
    n_lines += n_lines % 4 == 0  # or else a column would crowd a few sets of the cache
    return aligned_zeros((n_rows, n_lines * per_line), dtype)[:, :width]


def padded(matrix: Array, dtype: DTypeLike) -> Array:
    """Return ``matrix`` laid out as ``padded_zeros`` are, without a copy if it already is."""
    row_step, column_step = matrix.strides
    is_aligned = not (row_step % LINE_BYTES or matrix.ctypes.data % LINE_BYTES)
    if matrix.dtype == dtype and column_step == matrix.itemsize and is_aligned:
        return matrix
    copy = padded_zeros(matrix.shape, dtype)
    copy[:] = matrix
    return copy
