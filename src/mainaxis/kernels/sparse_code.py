"""Generates the kernels for X @ operand, Xᵀ @ operand and XᵀX, where X is in CSR form."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from mainaxis.kernels.jit import Code, Index, Value, kind_of
from mainaxis.kernels.reals import Real, Reals


class SparseSpec(NamedTuple):
    """What a compiled kernel is specialised for."""

    stored: np.dtype[Any]
    working: np.dtype[Any]
    index_bytes: int
    transposed: bool = False
    lanes: int = 1


class Indices(NamedTuple):
    """An array of integers of ``n_bytes`` each."""

    address: Index
    n_bytes: int

    def at(self, position: Index) -> Index:
        return self.address.code.read_index(self.address + position * self.n_bytes, self.n_bytes)


def write_sparse(spec: SparseSpec) -> Code:
    return _SparseCode(spec)


class _SparseCode(Code):
    """Set scores to X @ table + start; or, transposed, add Xᵀ @ scores to table.

    The table has a row for each column of X, padded to whole vectors.
    """

    def __init__(self, spec: SparseSpec) -> None:
        super().__init__("n_rows bounds columns values width table table_step scores step start")
        self.spec, given = spec, self.given
        self.vector = kind_of(spec.working, spec.lanes)
        bounds = Indices(given.bounds, spec.index_bytes)
        self.columns = Indices(given.columns, spec.index_bytes)
        with self.loop(0, given.n_rows) as row:
            entries = bounds.at(row), bounds.at(row + 1)
            with self.loop(0, given.width, spec.lanes) as left:
                offset = left * spec.working.itemsize
                scores, table = given.scores + row * given.step + offset, given.table + offset
                if spec.transposed:
                    self._add_to(table, entries, self.read(scores, self.vector))
                else:
                    mask = self.first_lanes(given.width - left, spec.lanes)
                    start = self.read(given.start + offset, self.vector, mask)
                    self.write(scores, self._sum(table, entries, start), mask)

    def _sum(self, table: Index, entries: tuple[Index, Index], start: Value) -> Value:
        # Two sums take turns, so that neither waits for its own last addition.
        total, other = self.variable(start), self.variable(self.vector(None))
        with self.loop(*entries) as position:
            address, value = self._entry(table, position)
            added = self.multiply_add(value, self.read(address, self.vector), self.load(total))
            self.store(self.load(other), total)
            self.store(added, other)
        return self.fadd(self.load(total), self.load(other))

    def _add_to(self, table: Index, entries: tuple[Index, Index], scores: Value) -> None:
        with self.loop(*entries) as position:
            address, value = self._entry(table, position)
            self.write(address, self.multiply_add(value, scores, self.read(address, self.vector)))

    def _entry(self, table: Index, position: Index) -> tuple[Index, Value]:
        given, stored = self.given, self.spec.stored
        value = self.read(given.values + position * stored.itemsize, kind_of(stored))
        address = table + self.columns.at(position) * given.table_step
        return address, self.convert(self.spread(value, self.spec.lanes), stored, self.vector)


def write_pairs(spec: SparseSpec) -> Code:
    """Add to ``matrix`` each pair of entries of a row once, times the row's weight.

    With its transpose that is XᵀWX. A thread takes the columns from ``top`` to ``bottom``.
    """
    code = Code("n_rows bounds columns values weights top bottom sums matrix row_step")
    given, stored = code.given, spec.stored
    bounds, columns = (Indices(at, spec.index_bytes) for at in (given.bounds, given.columns))

    def value_at(position: Index) -> Real:
        value = code.read(given.values + position * stored.itemsize, kind_of(stored))
        return Real(code, code.convert(value, stored, kind_of(spec.working)))

    with code.loop(0, given.n_rows) as row:
        stop = bounds.at(row + 1)
        with code.loop(bounds.at(row), stop) as first:
            column = columns.at(first)
            with code.if_then(code.and_(given.top - 1 < column, column < given.bottom)):
                products = Reals(given.matrix + column * given.row_step)
                factor = value_at(first) * Reals(given.weights)[row]
                Reals(given.sums)[column] += factor
                products[column] += factor * value_at(first) * 0.5
                with code.loop(first + 1, stop) as second:
                    products[columns.at(second)] += factor * value_at(second)
    return code
