"""Generates the kernel for Z @ operand where Z has long, contiguous rows.

Vectors lie along the rows, so no lane is idle however thin the operand is, and one instruction
converts or shifts many values. The price is adding up the lanes of each result.
"""

from __future__ import annotations

from mainaxis.kernels.jit import Index, Value, kind_of
from mainaxis.kernels.product_code import ProductCode

_TILES_AHEAD = 3


class DotCode(ProductCode):
    """The operand is in Fortran order, and a tile is ``n_vectors`` of its columns wide."""

    def _tile_width(self) -> int:
        return self.spec.n_vectors

    def _sums(
        self, lines: list[Index], columns: list[Index], first_term: Index, end_term: Index
    ) -> list[list[Value]]:
        given, spec, lanes = self.given, self.spec, self.spec.lanes
        vector, stored = kind_of(spec.working, lanes), kind_of(spec.stored, lanes)
        starts = [given.data + line * given.row_step for line in lines]
        own = [(columns[0] + j).at_most(given.width - 1) for j in range(spec.n_vectors)]
        places = [given.operand + column * given.operand_step for column in own]
        totals = [[self.variable(vector(None)) for _ in places] for _ in lines]
        ahead = given.row_step * (_TILES_AHEAD * spec.height)

        def add(term: Index, repeated: Value = None) -> None:
            offset, entries = term * spec.working.itemsize, []
            for address in (start + term * spec.stored.itemsize for start in starts):
                self.prefetch(address + ahead)
                entry = self.convert(self.read(address, stored), spec.stored, vector)
                if spec.shifted:
                    entry = self.fsub(entry, self.read(given.origin + offset, vector))
                entries.append(self.select(repeated, vector(None), entry) if repeated else entry)
            for j, place in enumerate(places):
                operand = self.read(place + offset, vector)
                for entry, row in zip(entries, totals, strict=True):
                    self.store(self.multiply_add(entry, operand, self.load(row[j])), row[j])

        with self.loop(first_term, end_term - (lanes - 1), lanes) as term:
            add(term)
        with self.if_then(self.index(0) < end_term % lanes):  # the last overlaps the one before
            add(end_term - lanes, self.first_lanes(self.index(lanes) - end_term % lanes, lanes))
        return [[self._added_across([*map(self.load, row)])] for row in totals]

    def _added_across(self, vectors: list[Value]) -> Value:
        """Return a vector whose first lanes are the sums of ``vectors``."""
        lanes = self.spec.lanes
        evens, odds = ([*range(first, 2 * lanes, 2)] for first in (0, 1))
        for _ in range(lanes.bit_length() - 1):
            pairs = zip(vectors[::2], [*vectors[1::2], vectors[-1]], strict=False)
            vectors = [
                self.fadd(self.shuffle(a, b, evens), self.shuffle(a, b, odds)) for a, b in pairs
            ]
        return vectors[0]
