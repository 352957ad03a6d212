"""How the rows and the components relate. Rows that took no part in the fit are welcome too."""

from __future__ import annotations

from typing import Any

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.messages import Note
from mainaxis.result import Missing, PCAResult
from mainaxis.rows import Rows
from mainaxis.stats.labelled import Labelled, Undefined, ratio, style_for
from mainaxis.stats.passes import mapped, over_rows, row_table, squared_lengths


def row_cos2(result: PCAResult, data: Any, *, missing: Missing | None = None) -> Any:
    """Return the share of each row's squared distance from the centre along each component."""
    axes = np.ascontiguousarray(result.components.T)

    def shares(rows: Floats) -> Floats:
        rows *= 1 / result.total_deviation  # keeps the squares in range
        return ratio(np.square(rows @ axes), squared_lengths(rows)[:, None])

    return row_table(result, data, missing, shares, result.component_names)


def row_distances(result: PCAResult, data: Any, *, missing: Missing | None = None) -> Any:
    """Return each row's distance from the centre, in the units that were analysed."""
    unit = result.total_deviation

    def lengths(rows: Floats) -> Floats:
        rows *= 1 / unit
        return np.sqrt(squared_lengths(rows))[:, None] * unit

    return row_table(result, data, missing, lengths, ["distance"], style_for(unit))


def row_contributions(result: PCAResult, data: Any, *, weights: Any = None) -> Any:
    """Return each fitted row's share of each component's variance. A column adds up to 1."""
    if result.n_samples is None:
        raise Undefined(Note("stats.needs_n"))
    sizes = np.where(np.arange(result.n_components) < result.rank, result.singular_values, np.nan)
    axes, names = np.ascontiguousarray(result.components.T / sizes), result.component_names

    def shares(rows: Floats) -> Floats:
        return np.square(rows @ axes)

    if weights is None:
        return row_table(result, data, None, shares, names, ".2%")
    found = [
        over_rows(result, shares, len(names), batch.matrix) * np.c_[batch.weights]
        for batch in Rows(result, data, weights=weights)
    ]
    return Labelled(np.vstack(found), None, names, "row", ".2%").like(data)


def fill(result: PCAResult, data: Any) -> Any:
    """Return the analysed columns of ``data``, with each gap filled from the components."""
    return mapped(result, data, result.filled, result.columns, ".6g")
