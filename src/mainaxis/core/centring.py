"""Finds the mean in the same pass as the products, and centres without a copy of the data."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.core.request import Centre, NeedsDouble, OutOfRange, reciprocals
from mainaxis.core.source import Matrix
from mainaxis.errors import InputError
from mainaxis.kernels.cross import Cross

Extra = TypeVar("Extra")

# Mean squares outside these bounds may have lost digits, or would in the products to come.
_RANGE = {False: (1e-240, 1e240), True: (1e-24, 1e28)}
# Correcting for the offset may cancel this much of a sum of squares before we measure again.
_CANCELLATION = 32
# A mean this many deviations from zero is subtracted before multiplying; a smaller one after.
_LARGE_MEAN = {False: 64, True: 2}  # in float64 and in float32


def measure_columns(source: Matrix, center: bool, single: bool) -> tuple[Centre, Floats]:
    """Return the centre, and each column's length about it."""

    def measure(origin: Floats) -> tuple[Floats, Floats, None]:
        return *source.column_sums(origin), None

    return _about_the_mean(source, measure, center, single)[:2]


def measure_scatter(source: Matrix, center: bool, single: bool) -> tuple[Centre, Floats, Cross]:
    """Return the same, and the scatter matrix."""

    def measure(origin: Floats) -> tuple[Floats, Floats, Cross]:
        cross = source.cross(origin, single)
        return cross.sums, cross.matrix.diagonal(), cross

    centre, norms, cross = _about_the_mean(source, measure, center, single)
    if center:
        subtract_outer(cross.matrix, cross.sums, centre.offset)
    return centre, norms, cross


def _about_the_mean(
    source: Matrix,
    measure: Callable[[Floats], tuple[Floats, Floats, Extra]],
    center: bool,
    single: bool,
) -> tuple[Centre, Floats, Extra]:
    """Measure about a guess at the mean, and again if the guess proves poor."""
    origin = (
        _representable(source.origin(), source, single) if center else np.zeros(source.shape[1])
    )
    while True:
        sums, squares, extra = measure(origin)
        _require_in_range(source, origin, sums, squares, single)
        offset = sums / source.weight if center else origin
        centred = squares - sums * offset
        poor = squares > _CANCELLATION * centred
        if poor.any():
            better = _representable(np.where(poor, origin + offset, origin), source, single)
            if (better != origin).any():
                origin = better
                continue
            centred = np.maximum(centred, 0)
        return Centre(source.weight, origin, offset), np.sqrt(centred), extra


def _representable(origin: Floats, source: Matrix, single: bool) -> Floats:
    if source.dtype.itemsize == 1:
        return np.rint(origin)
    return origin.astype(np.float32).astype(np.float64) if single else origin


def _require_in_range(
    source: Matrix, origin: Floats, sums: Floats, squares: Floats, single: bool
) -> None:
    low, high = _RANGE[single]
    low *= max(source.weight, 1)
    if not squares.max() < high * min(source.weight, 1e30):
        source.require_finite()
    elif squares.min() > low:
        return
    else:  # a constant column is the innocent cause
        small = squares <= low
        moved = squares[small].any() or sums[small].any()
        if not moved and (source.sample()[:, small] == origin[small]).all():
            return
    if single:
        raise NeedsDouble("the squares of the values do not fit in float32")
    raise OutOfRange("the squares of the values do not fit in float64")


def require_variance(norms: Floats, center: bool) -> None:
    if not norms.any():
        cause = "all rows are equal" if center else "all values are zero"
        raise InputError(f"The data has no variance: {cause}. Check that it is the right table.")


def subtract_outer(matrix: Floats, left: Floats, right: Floats) -> None:
    """Subtract the outer product in place, in bands, so that no second matrix is made."""
    band = 1 + (1 << 15) // len(right)
    for top in range(0, len(left), band):
        matrix[top : top + band] -= left[top : top + band, None] * right


class Standardiser:
    """Splits centring and scaling into what touches the data, and what the algebra can do."""

    def __init__(
        self, centre: Centre, spreads: Floats, factors: Floats | None, single: bool
    ) -> None:
        self.factors, self.single = factors, single
        mean = centre.origin + centre.offset
        origin = np.where(np.abs(mean) > _LARGE_MEAN[single] * spreads, mean, 0)
        self.origin = origin.astype(np.float32).astype(np.float64) if single else origin
        self.offset = (centre.origin - self.origin) + centre.offset

    def operands(self, axes: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the origin, vectors and shift that give the scores on the rows of ``axes``."""
        vectors = (axes if self.factors is None else axes * self.factors).T
        return self.origin, vectors, self.offset @ vectors


class Standardised(Standardiser):
    """The data as solvers take it: centred and, under ``scale``, with columns of unit length."""

    def __init__(
        self, source: Matrix, centre: Centre, norms: Floats, scale: bool, single: bool = False
    ) -> None:
        factors = reciprocals(norms) if scale else None
        super().__init__(centre, norms / centre.weight**0.5, factors, single)
        self.source = source

    def scatter_along(self, axes: Floats) -> Floats:
        """Return the scatter matrix of the scores on ``axes``."""
        return self.source.projected_scatter(*self.operands(axes))

    def times_scatter(self, axes: Floats) -> Floats:
        """Return ``axes`` times the scatter matrix, without forming it."""
        cross = self.source.normal(*self.operands(axes), self.single)
        subtract_outer(cross.matrix, cross.sums, self.offset)
        return cross.matrix if self.factors is None else cross.matrix * self.factors
