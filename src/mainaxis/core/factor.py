"""The one-pass summary of a set of rows: their mean, and a few rows with the same scatter."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import reduce
from typing import NoReturn

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.core import accuracy, memory
from mainaxis.core.centring import measure_scatter
from mainaxis.core.dense import Dense
from mainaxis.core.request import Centre, OutOfRange, Request
from mainaxis.core.solvers import scatter
from mainaxis.core.source import Matrix, Source
from mainaxis.errors import InputError
from mainaxis.kernels import threads

_LARGEST = np.finfo(np.float64).max


@dataclass(frozen=True)
class Factor:
    """Stacked, ``blocks`` are a matrix R whose RᵀR is the scatter of ``n_rows`` rows.

    Unlike the scatter matrix itself, R does not square the condition number or the range of the
    data, so any way of cutting the rows into parts gives the answer of the whole.
    """

    n_rows: int
    centre: Centre
    blocks: tuple[Floats, ...]
    height: int

    @classmethod
    def of(cls, source: Matrix) -> Factor:
        n, p = source.shape
        if not n:
            return cls(0, Centre(0, np.zeros(p), np.zeros(p)), (), 0)
        with np.errstate(all="ignore"):
            try:
                if n > _most_rows(p):
                    return cls.holding(n, *_root(source, center=True))
            except OutOfRange:
                pass
            memory.require(16 * min(n, _most_rows(p)) * p, f"Summing {n:,} x {p:,} values")
            try:
                return reduce(cls.merge, (cls._of_rows(*part) for part in source.slices()))
            except OutOfRange:
                source.require_finite()
                raise _too_large() from None

    @classmethod
    def of_source(cls, source: Source) -> Factor:
        return source.factor if isinstance(source, Summarised) else source.fold(cls.of, cls.merge)

    @classmethod
    def _of_rows(cls, rows: Floats, weights: Floats | None) -> Factor:
        weights = np.ones(len(rows)) if weights is None else weights
        weight = float(weights.sum())
        origin = rows[0] + (weights / weight) @ (rows - rows[0])
        centred = rows - origin
        offset = (weights / weight) @ centred
        centred -= offset
        centred *= np.sqrt(weights)[:, None]
        if not np.isfinite(centred).all():
            raise OutOfRange
        kept = centred if len(rows) > 1 else centred[:0]  # a lone row is its own mean
        return cls.holding(len(rows), Centre(weight, origin, offset), kept)

    @classmethod
    def holding(cls, n_rows: int, centre: Centre, rows: Floats) -> Factor:
        return cls(n_rows, centre.renormalised(), (rows,) if len(rows) else (), len(rows))

    def merge(self, other: Factor) -> Factor:
        """Return the summary of both sets of rows."""
        if not (self.n_rows and other.n_rows):
            return self if self.n_rows else other
        mine, theirs = self.centre, other.centre
        weight, p = mine.weight + theirs.weight, len(mine.origin)
        step = (theirs.origin - mine.origin) + (theirs.offset - mine.offset)
        centre = Centre(weight, mine.origin, mine.offset + step * (theirs.weight / weight))
        # The scatter between the two means is that of one more row.
        between = step[None] * (mine.weight / weight * theirs.weight) ** 0.5
        n_rows, height = self.n_rows + other.n_rows, self.height + other.height + 1
        blocks = (*self.blocks, *other.blocks, between)
        memory.require(24 * height * p, f"Summing {n_rows:,} x {p:,} values")
        if height <= _most_rows(p):
            return Factor(n_rows, centre.renormalised(), blocks, height)
        return self.holding(n_rows, centre, _compressed(np.vstack(blocks)))

    def reordered(self, columns: list[int]) -> Factor:
        weight, origin, offset = self.centre
        centre = Centre(weight, origin[columns], offset[columns])
        return replace(self, centre=centre, blocks=tuple(rows[:, columns] for rows in self.blocks))

    def rows(self, center: bool = True) -> Floats:
        """Return R, as a new array; without ``center``, for the scatter about zero."""
        mean = self.centre.origin[None] * (0 if center else self.centre.weight**0.5)
        rows = np.vstack(self.blocks if center and self.blocks else [*self.blocks, mean])
        if not np.maximum(rows.max(), -rows.min()) < _LARGEST / rows.size**0.5:
            raise _too_large()
        return rows


class Summarised(Source):
    """A source of which only the factor is left."""

    @property
    @abstractmethod
    def factor(self) -> Factor: ...

    def parts(self) -> NoReturn:
        raise InputError("Moments do not keep the rows. Pass the data itself.")

    def map_rows(self, function: object, names: object) -> NoReturn:
        self.parts()


def _most_rows(p: int) -> int:
    return 2 * p + 500


def _root(source: Matrix, center: bool) -> tuple[Centre, Floats]:
    """Return R by way of the scatter matrix, measuring again whatever that is too coarse for."""
    with threads.blas_for(source.shape[1]):
        centre, norms, cross = measure_scatter(source, center, single=False)
        # A constant column gets a stand-in on the diagonal, and its row of R is dropped.
        filled = cross.matrix + np.diag(norms == 0)
        if accuracy.is_sound(filled):
            root = np.linalg.cholesky(filled, upper=True)[norms > 0]
        else:
            request = Request(len(norms), scale=True, center=center)
            solution = scatter.solve_measured(source, request, centre, norms, cross)
            real = np.flatnonzero(solution.values > accuracy.DOUBLE_ROUNDING * solution.values[0])
            root = solution.values[real, None] * solution.axes[real] * norms
    return centre, root


def _compressed(rows: Floats) -> Floats:
    if not np.isfinite(rows).all():
        raise _too_large()
    with np.errstate(all="ignore"):
        try:
            return _root(Dense(rows), center=False)[1]
        except OutOfRange:
            return np.asarray(np.linalg.qr(rows, mode="r"))


def _too_large() -> InputError:
    return InputError(
        "The values are so large (near 1e308) that their sums overflow. Divide them by a power "
        "of ten first."
    )
