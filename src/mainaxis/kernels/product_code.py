"""Generates the kernel for Z @ operand and Zᵀ @ operand, where Z = data - origin.

BLAS would first copy Z into its own layout, which is most of the work when the operand is thin.
Here each value is read where it lies, converted and shifted in a register, and spread over a
vector. A line of Z, or of Zᵀ, gives one row of the result, as a sum of terms.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from mainaxis.kernels.jit import Code, Index, Value, kind_of

ARGUMENTS = """data row_step column_offsets origin n_lines n_terms line_step
               operand operand_step width start start_step out out_step"""

# The tiles and terms that are taken at a time, by whether a line's terms are adjacent in memory.
_BLOCKS = {True: (8, 1024), False: (32, 128)}
_FETCH_AHEAD = 128  # bytes, in each of a full block of terms


class ProductSpec(NamedTuple):
    """What a compiled kernel is specialised for."""

    stored: np.dtype[Any]
    working: np.dtype[Any]
    summed: np.dtype[Any]  # the type of the result
    transposed: bool
    shifted: bool  # otherwise the origin is zero
    squared: bool  # of two lanes, the second takes the squares of Z
    terms_are_adjacent: bool
    height: int  # a tile has so many lines,
    n_vectors: int  # each of so many vectors
    lanes: int


class ProductCode(Code):
    """out = start + the product. The operand's rows are padded to whole vectors."""

    def __init__(self, spec: ProductSpec) -> None:
        super().__init__(ARGUMENTS)
        self.spec, given = spec, self.given
        n_tiles, depth = _BLOCKS[spec.terms_are_adjacent]
        block = n_tiles * spec.height
        self.ahead = self.index(_FETCH_AHEAD * depth) // given.n_terms.at_most(depth).at_least(16)
        with (
            self.loop(0, given.n_lines, block) as first_line,
            self.loop(0, given.n_terms, depth) as first_term,
            self.loop(0, given.width, self._tile_width()) as left,
        ):
            columns = [left + at for at in range(0, self._tile_width(), spec.lanes)]
            end_line = (first_line + block).at_most(given.n_lines)
            end_term = (first_term + depth).at_most(given.n_terms)
            with self.loop(first_line, end_line, spec.height) as top:
                # A tile that would reach past the end repeats the last line.
                lines = [(top + i).at_most(end_line - 1) for i in range(spec.height)]
                sums = self._sums(lines, columns, first_term, end_term)
                self._store(sums, lines, columns, is_later=first_term.at_most(1))

    def _tile_width(self) -> int:
        return self.spec.n_vectors * self.spec.lanes

    def _sums(
        self, lines: list[Index], columns: list[Index], first_term: Index, end_term: Index
    ) -> list[list[Value]]:
        given, spec = self.given, self.spec
        vector, last = kind_of(spec.working, spec.lanes), (given.width - 1) // spec.lanes
        places = [column.at_most(last * spec.lanes) * spec.working.itemsize for column in columns]
        starts = [given.data + self._offset(line, is_column=spec.transposed) for line in lines]
        origins = [self._origin(line) for line in lines] if spec.transposed else []
        totals = [[self.variable(vector(None)) for _ in columns] for _ in lines]
        with self.loop(first_term, end_term) as term:
            offset = self._offset(term, is_column=not spec.transposed)
            next_tile = (term % spec.height + spec.height) * given.line_step
            ahead = next_tile if spec.terms_are_adjacent else self.ahead
            self.prefetch(starts[0] + offset + ahead)
            row = given.operand + term * given.operand_step
            operands = [self.read(row + place, vector) for place in places]
            origins = origins if spec.transposed else [self._origin(term)] * len(lines)
            for start, origin, own in zip(starts, origins, totals, strict=True):
                entry = self._entry(start + offset, origin)
                for operand, total in zip(operands, own, strict=True):
                    self.store(self.multiply_add(entry, operand, self.load(total)), total)
        return [[*map(self.load, own)] for own in totals]

    def _offset(self, position: Index, is_column: bool) -> Index:
        if is_column:
            return self.read_index(self.given.column_offsets + position * 8)
        return self.index(position * self.given.row_step)

    def _origin(self, column: Index) -> Value:
        working = self.spec.working
        value = self.read(self.given.origin + column * working.itemsize, kind_of(working))
        return self.spread(value, self.spec.lanes)

    def _entry(self, address: Index, origin: Value) -> Value:
        spec = self.spec
        value, stored = self.read(address, kind_of(spec.stored)), spec.stored
        if stored.itemsize < 4:  # a short integer is slow to spread
            widen, stored = self.sext if stored.kind == "i" else self.zext, np.dtype(np.int32)
            value = widen(self.as_number(value, spec.stored), kind_of(stored))
        vector = kind_of(spec.working, spec.lanes)
        values = self.convert(self.spread(value, spec.lanes), stored, vector)
        if spec.shifted:
            values = self.fsub(values, origin)
        if spec.squared:
            values = self.shuffle(values, self.fmul(values, values), [0, 3])
        return values

    def _store(
        self, sums: list[list[Value]], lines: list[Index], columns: list[Index], is_later: Index
    ) -> None:
        """The first terms are added to ``start``, and later ones to what they left in ``out``."""
        given, spec = self.given, self.spec
        kind = kind_of(spec.summed, spec.lanes)
        start = given.start + (given.out - given.start) * is_later
        step = given.start_step + (given.out_step - given.start_step) * is_later
        for j, column in enumerate(columns):
            offset = column * spec.summed.itemsize
            mask = self.first_lanes((given.width - column).at_most(self._tile_width()), spec.lanes)
            # All are read before any is written, as a repeated line must not be added twice.
            before = [self.read(start + line * step + offset, kind, mask) for line in lines]
            for line, own, old in zip(lines, sums, before, strict=True):
                new = self.fadd(old, self.convert(own[j], spec.working, kind))
                self.write(given.out + line * given.out_step + offset, new, mask)
