"""Sums and cross-products of shifted rows: the loop in which a PCA spends its time."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mainaxis.arrays import Array, Floats
from mainaxis.kernels import threads
from mainaxis.kernels.places import Place, aligned_zeros, place_of, place_of_copy
from mainaxis.kernels.rows import Rows

SMALL = 250_000  # with fewer values than this, threads would not pay
_LEAST_PRODUCTS = 6_000_000  # which repay compiling even so
_FEWEST_ROWS = 128  # the kernel needs a vector's worth of rows
_OVERHANG = 8  # the last tile may reach so many rows past the matrix
_CALL_BYTES = 1 << 21  # a slice that has to be copied stays in cache
_CALL_FLOPS = 1 << 30  # Ctrl-C is seen between calls
_LANE_ROWS = 1000  # for each column and thread, before further lanes are worth their matrices
_THREAD_FLOPS = 40_000_000  # less work than this does not repay waking a thread
_SINGLE, _DOUBLE, _WHOLE = np.dtype(np.float32), np.dtype(np.float64), np.dtype(np.int32)


@dataclass
class Cross:
    """``sums`` = fᵀZ and ``matrix`` = ZᵀZ, for Z = (data - origin) * f with a factor f a row."""

    sums: Floats
    matrix: Floats
    single_blocks: float = 0  # how many blocks were rounded to float32, independently

    def __iadd__(self, other: Cross) -> Cross:
        self.sums += other.sums
        self.matrix += other.matrix
        self.single_blocks += other.single_blocks
        return self


def cross_products(
    data: Rows,
    origin: Floats,
    factors: Floats | None = None,
    *,
    origin_by_row: bool = False,
    single: bool = False,
) -> Cross:
    """Return the sums and products, without a copy of ``data``.

    ``single`` allows float32 products. Those of bytes about a whole origin are always exact.
    """
    if is_small(*data.shape):
        return _by_numpy(data[:], origin[:, None] if origin_by_row else origin, factors)
    exact = data.dtype.itemsize == 1 and factors is None and not (origin % 1).any()
    return _Job(data, origin, factors, origin_by_row, single, exact).run()


def is_small(n: int, p: int) -> bool:
    """Whether the kernel would gain too little on NumPy to be worth compiling."""
    return n < _FEWEST_ROWS or (n * p < SMALL and n * p * p < _LEAST_PRODUCTS)


def _by_numpy(block: Array, origin: Floats, factors: Floats | None) -> Cross:
    # NumPy's loops are slow along short rows.
    shifted = np.subtract(block, origin, dtype=_DOUBLE, order="F" if block.shape[1] < 12 else "K")
    if factors is None:
        return Cross(np.ones(len(shifted)) @ shifted, shifted.T @ shifted)
    shifted *= factors[:, None]
    return Cross(factors @ shifted, shifted.T @ shifted)


class _Worker(NamedTuple):
    share: int
    panels: Floats
    sums: Floats
    matrix: Floats


class _Job:
    """One call of ``cross_products`` on the compiled kernel."""

    def __init__(
        self,
        data: Rows,
        origin: Floats,
        factors: Floats | None,
        origin_by_row: bool,
        single: bool,
        exact: bool,
    ) -> None:
        from mainaxis.kernels import jit

        self.data, self.dither = data, single and not exact
        self.origin, self.origin_by_row = origin, origin_by_row
        self.vectors = jit.host_vectors()
        self.working: np.dtype[Any] = _SINGLE if single or exact else _DOUBLE
        if exact and self.vectors.multiplies_bytes and not origin_by_row:
            self.working = _WHOLE
        self.lanes = self.vectors.n_bytes // self.working.itemsize
        n, p = data.shape
        # Rows narrower than half a vector are folded: several lie side by side as one.
        most = 1 if origin_by_row or factors is not None else n // self.lanes
        self.fold = max(1, min(self.lanes // p, most))
        self.width = p * self.fold
        self.padded = -(-self.width // self.lanes) * self.lanes
        self.parts, self.columns = np.divmod(np.arange(self.padded) % self.width, p)
        self.whole = self._place_of(data)
        shifts = origin if origin_by_row else origin[self.columns]
        self.shifts = np.ascontiguousarray(shifts, self.working)
        self.factors = np.ascontiguousarray(1 if factors is None else factors, self.working)
        self.factor_step = 0 if factors is None else self.working.itemsize

    def run(self) -> Cross:
        from mainaxis.kernels.cross_code import DEPTH, panel_bytes

        n, p = self.data.shape
        rows = _CALL_FLOPS // (p + 64) ** 2 if self.whole else _CALL_BYTES // (8 * p)
        # Each lane of rows needs a matrix of its own. Where those would take too much memory,
        # several threads share a lane, and each adds its own bands of the matrix.
        n_threads = 1 + n * p * (p + 100) // _THREAD_FLOPS
        n_threads = min(n_threads, threads.allowed()) if n_threads > 1 else 1
        affordable = n * self.data.dtype.itemsize // (160 * p) + (1 << 22) // (p * p)
        is_long = n > _LANE_ROWS * (p + 100) * n_threads
        wanted = n_threads * (threads.LANES_PER_THREAD if is_long else 1)
        n_lanes = max(1, min(wanted, affordable, n // _FEWEST_ROWS))
        self.n_shares = max(1, n_threads // n_lanes)
        n_calls = n_lanes * max(1, n // (n_lanes * max(rows, 2 * DEPTH * self.fold)))
        calls = threads.split(n, n_calls, self.fold)
        matrices = [aligned_zeros((self.padded + _OVERHANG, self.padded)) for _ in range(n_lanes)]
        # Buffers are made here: each allocation in a worker would hand the GIL back and forth.
        panels = ((self.padded + _OVERHANG) // self.lanes + 1, panel_bytes(self.vectors) // 8)
        lanes = []
        for lane, matrix in zip(threads.split(len(calls), n_lanes), matrices, strict=True):
            for share in range(self.n_shares):
                worker = _Worker(share, aligned_zeros(panels), np.zeros(self.padded), matrix)
                lanes.append([(rows, worker) for rows in calls[lane]])
        threads.run_lanes(self._run_lane, lanes)
        sums = np.add.reduce([lane[0][1].sums for lane in lanes[:: self.n_shares]])
        for matrix in matrices[1:]:
            matrices[0] += matrix
        if self.working == _WHOLE:
            self._move_to_origin(sums, matrices[0][: self.padded])
        cross = self._unfolded(sums, _mirrored(matrices[0][: self.width, : self.width]))
        if n % self.fold:
            cross += _by_numpy(self.data[n - n % self.fold :], self.origin, None)
        cross.single_blocks = -(-n // DEPTH) if self.dither else 0
        return cross

    def _run_lane(self, calls: Iterator[tuple[slice, _Worker]]) -> None:
        from mainaxis.kernels.byte_code import ByteCode
        from mainaxis.kernels.cross_code import DEPTH, CrossCode, CrossSpec
        from mainaxis.kernels.jit import compiled

        write = ByteCode if self.working == _WHOLE else CrossCode
        for rows, (share, panels, sums, matrix) in calls:
            place = self.whole.from_row(rows.start) if self.whole else self._read(rows)
            n_rows, by_rows = (rows.stop - rows.start) // self.fold, self._has_whole_rows(place)
            # Where columns are contiguous, folding puts the block's later parts beside its first.
            offsets = self.parts * (n_rows * place.row_step) + place.columns[self.columns]
            spec = CrossSpec(place.dtype, self.working, by_rows, self.origin_by_row, self.vectors)
            compiled(write, spec)(
                place.address,
                n_rows,
                place.row_step * (self.fold if by_rows else 1),
                offsets.ctypes.data,
                self.width,
                self.shifts[rows.start * self.origin_by_row :].ctypes.data,
                self.factors.ctypes.data + rows.start * self.factor_step,
                self.factor_step,
                self.dither * (1 + rows.start // (DEPTH * self.fold)),
                share,
                self.n_shares,
                panels.ctypes.data,
                sums.ctypes.data,
                matrix.ctypes.data,
            )

    @threads.serial_blas()  # idle BLAS threads would spin beside the eigensolver's
    def _move_to_origin(self, sums: Floats, matrix: Floats) -> None:
        """Turn what ``ByteCode`` sums into what was asked for. All terms are whole numbers."""
        n = self.data.shape[0] // self.fold
        signed_origin = self.origin[self.columns] - (0 if self.data.dtype.kind == "i" else 128)
        signed_sums = sums.copy()
        sums -= n * signed_origin
        matrix -= np.array([signed_sums, signed_origin]).T @ [signed_origin + 128, sums]

    def _read(self, rows: slice) -> Place:
        block = self.data[rows]
        dtype = block.dtype if block.itemsize == 1 else self.working
        return self._place_of(block) or place_of_copy(block, dtype)

    def _place_of(self, data: Rows) -> Place | None:
        """The kernel reads whole vectors, so rows or columns have to be contiguous."""
        place = place_of(data)
        if place and (self._has_whole_rows(place) or place.row_step == place.dtype.itemsize):
            return place
        return None

    def _has_whole_rows(self, place: Place) -> bool:
        size, p = place.dtype.itemsize, len(place.columns)
        can_fold = self.fold == 1 or place.row_step == p * size
        return place.column_step == size and p > 1 and can_fold

    def _unfolded(self, sums: Floats, matrix: Floats) -> Cross:
        fold, p = self.fold, self.data.shape[1]
        if fold > 1:
            matrix = np.einsum("aiaj->ij", matrix.reshape(fold, p, fold, p))
        return Cross(sums[: self.width].reshape(fold, p).sum(axis=0), matrix)


def _mirrored(matrix: Floats, band: int = 128) -> Floats:
    """Copy the upper triangle to the lower, in bands that stay in cache."""
    for top in range(0, len(matrix), band):
        rows, below = slice(top, top + band), slice(top + band, None)
        matrix[below, rows] = matrix[rows, below].T
        corner = matrix[rows, rows]
        np.copyto(corner, corner.T.copy(), where=np.tri(len(corner), dtype=bool))
    return matrix
