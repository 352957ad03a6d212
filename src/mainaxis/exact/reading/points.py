"""The data of an exercise, and what to do about its gaps."""

from __future__ import annotations

from collections.abc import Sequence, Sized
from fractions import Fraction
from itertools import compress
from math import floor, log10
from typing import NamedTuple, TypeVar

import numpy as np

from mainaxis.errors import InputError
from mainaxis.fit import NComponents, pca
from mainaxis.messages import Note
from mainaxis.names import variable_name

Entry = TypeVar("Entry")

NO_VALUE = 'is missing. Fill it in, or choose "drop" or "impute" for the option missing.'
_FILLED_DIGITS = 4  # A filled value is rounded to this many places below its column's range.


class Layout(NamedTuple):
    samples_in_columns: bool = False
    matrix: bool = False
    allow_gaps: bool = False


class Points(NamedTuple):
    """``names`` and ``labels`` may be empty. ``in_fractions``: the user wrote 1/2, not 0.5.

    ``gaps`` has the row and column of each missing value, which stands in ``rows`` as zero.
    """

    rows: Sequence[Sequence[Fraction]]
    names: Sequence[str] = ()
    notes: Sequence[str] = ()
    in_fractions: bool = False
    labels: Sequence[str] = ()
    gaps: frozenset[tuple[int, int]] = frozenset()

    @classmethod
    def of(cls, cells: Sequence[Sequence[Fraction | None]], names: Sequence[str] = ()) -> Points:
        """``None`` is a gap. Names that merely count the columns are left out."""
        gaps = ((i, j) for i, row in enumerate(cells) for j, c in enumerate(row) if c is None)
        made_up = all(name in (variable_name(j), str(j)) for j, name in enumerate(names))
        rows = [[cell or Fraction(0) for cell in row] for row in cells]
        return cls(rows, () if made_up else names, gaps=frozenset(gaps))

    @property
    def in_decimals(self) -> bool:
        return not self.in_fractions and any(c.denominator > 1 for row in self.rows for c in row)

    def transposed(self) -> Points:
        gaps = frozenset((j, i) for i, j in self.gaps)
        return self._replace(rows=list(zip(*self.rows, strict=True)), names=(), gaps=gaps)

    def without_gaps(self) -> Points:
        """Return the complete rows."""
        if not (dropped := {i for i, _ in self.gaps}):
            return self
        kept = [i not in dropped for i in range(len(self.rows))]
        if sum(kept) < 2 <= len(kept):
            raise InputError(
                f"{len(dropped):,} of the {len(kept):,} samples have a missing value, which leaves "
                "too few. Leave the worst columns out, or fill the gaps with --missing impute."
            )
        return self._replace(
            rows=list(compress(self.rows, kept)),
            labels=list(compress(self.labels, kept)),
            notes=[*self.notes, Note("fit.dropped", count=len(dropped))],
            gaps=frozenset(),
        )

    def filled(self, n_components: NComponents, scale: bool, ddof: int) -> Points:
        """Return the rows with each gap filled as `mainaxis.pca` fills it, in a short decimal."""
        if not self.gaps:
            return self
        from mainaxis.stats import fill

        rows = np.array(self.rows, dtype=object)
        is_gap = np.zeros(rows.shape, bool)
        is_gap[*np.transpose(list(self.gaps))] = True
        # Measured from one of its own values, a column loses no digits in floating point.
        origin = rows[is_gap.argmin(axis=0), range(rows.shape[1])]
        data = np.where(is_gap, np.nan, (rows - origin).astype(float))
        result = pca(data, n_components, scale=scale, ddof=ddof, missing="impute")
        data = np.asarray(fill(result, data))
        for i, j in self.gaps:
            rows[i, j] = origin[j]
            if spread := np.ptp(data[:, j]):
                places = _FILLED_DIGITS - floor(log10(spread))
                rows[i, j] = round(origin[j] + Fraction(data[i, j]), places)
        notes = [*self.notes, Note("explain.filled", count=len(self.gaps))]
        return self._replace(rows=rows.tolist(), notes=notes, gaps=frozenset())


def is_triangle(rows: Sequence[Sized]) -> bool:
    return all(len(row) == length for length, row in enumerate(rows, 1))


def mirrored(rows: Sequence[Sequence[Entry]]) -> list[list[Entry]]:
    """Return the symmetric matrix with the lower triangle of ``rows``."""
    size = range(len(rows))
    return [[rows[max(i, j)][min(i, j)] for j in size] for i in size]
