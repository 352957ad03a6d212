"""Regularised iterative PCA (Josse and Husson, 2012): gaps are filled from shrunken components.

The model of a standardised row z is z WᵀW, where each row of W is a component times
√(1 - noise / eigenvalue). Without that shrinking, the components would chase their own fillings.
"""

from __future__ import annotations

from contextlib import ExitStack, suppress
from typing import NamedTuple

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.core.factor import Factor, Summarised
from mainaxis.core.impute.fitter import converged
from mainaxis.core.impute.table import GappedTable
from mainaxis.core.request import Centre
from mainaxis.core.source import Matrix, Source
from mainaxis.errors import InputError
from mainaxis.messages import Note


class Summary(Summarised):
    """Rows of which only ``factor`` is left."""

    dtype = np.dtype(np.float64)

    def __init__(self, factor: Factor) -> None:
        self._factor = factor

    @property
    def factor(self) -> Factor:
        return self._factor


class Imputed(NamedTuple):
    source: Source
    filling: Floats | None  # W, if there were gaps


def impute(source: Source, count: int | None, scale: bool, center: bool) -> Imputed:
    """Fill the gaps with ``count`` components or, if that leaves no noise, with the best number."""
    if isinstance(source, Summarised):
        return Imputed(source, None)
    if isinstance(source, Matrix):
        with suppress(InputError):
            source.require_finite()
            return Imputed(source, None)
    with ExitStack() as stack:
        table = GappedTable(source, center, stack)
        if table.n_gaps:
            factor, filling = converged(table, count, scale, center)
        else:
            factor, filling = table.complete, None
    weight, origin, offset = factor.centre
    shifted = Centre(weight, table.origin, origin).renormalised()
    centre = Centre(weight, shifted.origin, shifted.offset + offset)
    summary = Summary(Factor(factor.n_rows, centre, factor.blocks, factor.height))
    summary.names, summary.input_width = source.names, source.input_width
    summary.dtype, summary.notes = source.dtype, source.notes
    if filling is not None:
        cells = factor.n_rows * len(origin)
        figures = {"count": table.n_gaps, "share": table.n_gaps / cells, "rank": len(filling)}
        summary.notes = (*source.notes, Note("stats.imputed", **figures))
        if table.n_empty:
            summary.notes = (*summary.notes, Note("stats.empty_rows", count=table.n_empty))
    return Imputed(summary, filling)
