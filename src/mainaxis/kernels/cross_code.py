"""Generates the fused kernel, which adds ZᵀZ to a matrix, for Z = (data - origin) * factors.

Z never exists whole. For each block of at most ``DEPTH`` rows the kernel

1. packs the shifted block into panels, each one vector wide, which stay in cache;
2. multiplies them a tile at a time, in registers, for the upper triangle only;
3. adds each tile to a float64 matrix, so that no float32 sum is longer than a block.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from mainaxis.kernels.jit import Code, Index, Value, Vectors, kind_of

DEPTH = 256  # sums of this many products of bytes are still exact in float32
_CACHED_BYTES = 3 << 17  # the panels that tiles sweep over should fit in any level-2 cache
_CACHE_LINE = 64
_DOUBLE = np.dtype(np.float64)

ARGUMENTS = """data n_rows row_step column_offsets width origin factors factor_step
               dither share n_shares panels sums matrix"""


@dataclass(frozen=True)
class CrossSpec:
    """What a compiled kernel is specialised for."""

    stored: np.dtype[Any]
    working: np.dtype[Any]
    rows_are_contiguous: bool  # otherwise columns are
    origin_by_row: bool  # otherwise by column
    vectors: Vectors


def panel_bytes(vectors: Vectors) -> int:
    """One spare row keeps the panels from falling on the same cache sets."""
    return (DEPTH + 1) * vectors.n_bytes


class CrossCode(Code):
    stacked = 1  # rows of the data in one row of a panel

    def __init__(self, spec: CrossSpec) -> None:
        super().__init__(ARGUMENTS)
        self.spec, given = spec, self.given
        self.lanes = spec.vectors.n_bytes // spec.working.itemsize
        self.scalar, self.vector = kind_of(spec.working), kind_of(spec.working, self.lanes)
        self.n_panels = (given.width + (self.lanes - 1)) // self.lanes
        most = DEPTH * self.stacked
        n_blocks = (given.n_rows + (most - 1)) // most
        with self.loop(0, n_blocks) as block:
            self.first_row = block * given.n_rows // n_blocks
            self.depth = (block + 1) * given.n_rows // n_blocks - self.first_row
            self.packed_depth = (self.depth + (self.stacked - 1)) // self.stacked
            self._begin(block)
            if spec.rows_are_contiguous:
                self._pack_rows()
            else:
                self._pack_columns()
            self._add_sums()
            self._add_triangle()

    def _begin(self, block: Index) -> None:
        """Choose the block's gain, a factor in [1, 2): 1 unless ``dither`` is positive.

        Repeated values would round the same way in every block. With a different gain each,
        the blocks' rounding errors are independent and average out.
        """
        golden, scale = 5184443, 1 << 23
        dither = self.given.dither
        steps = (block + dither) * dither.at_most(1) * golden % scale + scale
        self.gain = self.fmul(self.sitofp(steps.value, self.scalar), self.scalar(1 / scale))

    def _pack_rows(self) -> None:
        given, stored = self.given, kind_of(self.spec.stored, self.lanes)
        whole, step = given.width // self.lanes, self.lanes * self.spec.stored.itemsize
        with self.loop(0, self.depth) as row:
            start = given.data + (self.first_row + row) * given.row_step
            factor = self._factor(row)
            with self.loop(0, whole) as panel:
                self._pack(self.read(start + panel * step, stored), panel, row, factor)
            with self.if_then(whole < self.n_panels):
                mask = self.first_lanes(given.width % self.lanes, self.lanes)
                self._pack(self.read(start + whole * step, stored, mask), whole, row, factor)

    def _pack_columns(self) -> None:
        given, stored = self.given, kind_of(self.spec.stored, self.lanes)
        with self.loop(0, self.n_panels) as panel, self.loop(0, self.depth, self.lanes) as start:
            row = start.at_most(self.depth - self.lanes)  # the last square overlaps, harmlessly
            top = given.data + (self.first_row + row) * self.spec.stored.itemsize
            offsets = given.column_offsets + panel * (8 * self.lanes)
            columns = [
                self.read(top + self.read_index(offsets + 8 * lane), stored)
                for lane in range(self.lanes)
            ]
            for lane, values in enumerate(self._transposed(columns)):
                self._pack(values, panel, row + lane, self._factor(row + lane))

    def _transposed(self, square: list[Value]) -> list[Value]:
        """Interleaving the two halves log2(lanes) times transposes a square."""
        half = self.lanes // 2
        low = [lane // 2 + lane % 2 * self.lanes for lane in range(self.lanes)]
        for _ in range(half.bit_length()):
            square = [
                self.shuffle(square[i], square[i + half], [lane + shift for lane in low])
                for i in range(half)
                for shift in (0, half)
            ]
        return square

    def _factor(self, row: Index) -> Value:
        address = self.given.factors + (self.first_row + row) * self.given.factor_step
        return self.spread(self.fmul(self.read(address, self.scalar), self.gain), self.lanes)

    def _pack(self, values: Value, panel: Index, row: Index, factor: Value) -> None:
        spec, origin = self.spec, self.given.origin
        if spec.origin_by_row:
            address = origin + (self.first_row + row) * spec.working.itemsize
            shift = self.spread(self.read(address, self.scalar), self.lanes)
        else:
            shift = self.read(origin + panel * spec.vectors.n_bytes, self.vector)
        shifted = self.fsub(self.convert(values, spec.stored, self.vector), shift)
        self.write(self._packed(panel, row), self.fmul(shifted, factor))

    def _packed(self, panel: Index, row: Index | int = 0) -> Index:
        vectors = self.spec.vectors
        start: Index = self.given.panels + panel * panel_bytes(vectors)
        return start + row * vectors.n_bytes

    def _add_sums(self) -> None:
        with self.loop(0, self.n_panels) as panel:
            total = self.variable(self.vector(None))
            with self.loop(0, self.packed_depth) as row:
                values = self.read(self._packed(panel, row), self.vector)
                self.store(self._add_row(values, row, self.load(total)), total)
            self._add_to(self.given.sums + panel * (8 * self.lanes), self.load(total))

    def _add_row(self, values: Value, row: Index, total: Value) -> Value:
        return self.fadd(self.fmul(values, self._factor(row)), total)

    def _add_product(self, entry: Value, across: Value, total: Value) -> Value:
        return self.multiply_add(entry, across, total)

    def _add_triangle(self) -> None:
        """Sweep each band of rows of the matrix over as many panels as stay in cache."""
        given, vectors = self.given, self.spec.vectors
        height = vectors.n_registers // 4  # three vectors wide, a tile fills 3/4 of the registers
        sweep = _CACHED_BYTES // (DEPTH * vectors.n_bytes)
        self.fetched = self.variable(self.index(0).value)
        with self.loop(0, self.n_panels, sweep) as left:
            right = (left + sweep).at_most(self.n_panels)
            bottom = (right * self.lanes).at_most(given.width)
            with self.loop(given.share * height, bottom, given.n_shares * height) as top:
                start = (top // self.lanes).at_least(left)
                rest = right - (right - start) % 3
                with self.loop(start, rest, 3) as panel:
                    self._add_tile(top, height, panel, 3)
                with self.loop(rest, right) as panel:
                    self._add_tile(top, height, panel, 1)

    def _add_tile(self, top: Index, height: int, panel: Index, n_vectors: int) -> None:
        given, size, vectors = self.given, self.spec.working.itemsize, self.spec.vectors
        cells = [(i, j) for i in range(height) for j in range(n_vectors)]
        totals = {cell: self.variable(self.vector(None)) for cell in cells}
        lefts = self._packed(top // self.lanes) + top % self.lanes * size
        rights = self._packed(panel)
        ahead, ahead_step = self._next_to_fetch()
        with self.loop(0, self.packed_depth) as row:
            self.prefetch(ahead + row * ahead_step)
            left, right = lefts + row * vectors.n_bytes, rights + row * vectors.n_bytes
            across = [
                self.read(right + j * panel_bytes(vectors), self.vector) for j in range(n_vectors)
            ]
            for i in range(height):
                address = left + (i // self.lanes * panel_bytes(vectors) + i % self.lanes * size)
                entry = self.spread(self.read(address, self.scalar), self.lanes)
                for j in range(n_vectors):
                    total = totals[i, j]
                    self.store(self._add_product(entry, across[j], self.load(total)), total)
        for i, j in cells:
            cell = ((top + i) * self.n_panels + panel + j) * (8 * self.lanes)
            self._add_to(given.matrix + cell, self.load(totals[i, j]))

    def _next_to_fetch(self) -> tuple[Index, Index]:
        """Each tile fetches a strip of the next block, so that memory works while we multiply."""
        given, size = self.given, self.spec.stored.itemsize
        strip = self.index(self.load(self.fetched))
        self.store((strip + 1).value, self.fetched)
        ahead = given.data + (self.first_row + self.depth) * given.row_step
        if self.spec.rows_are_contiguous:
            offset, end = strip * _CACHE_LINE, given.width * size
            return ahead + offset.at_most(end - 1), given.row_step * (end - offset).at_least(
                0
            ).at_most(1)
        column = strip.at_most(given.width - 1)
        return ahead + self.read_index(given.column_offsets + column * 8), given.row_step

    def _add_to(self, address: Index, total: Value) -> None:
        doubles = kind_of(_DOUBLE, self.lanes)
        gain = self.convert(self.gain, self.spec.working, kind_of(_DOUBLE))
        undo = self.spread(self.fdiv(gain.type(1), self.fmul(gain, gain)), self.lanes)
        total = self.convert(total, self.spec.working, doubles)
        self.write(address, self.multiply_add(total, undo, self.read(address, doubles)))
