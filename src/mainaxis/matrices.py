"""The scatter, covariance and correlation matrices. Options mean what they do in ``pca``."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.core import memory
from mainaxis.core.centring import measure_scatter
from mainaxis.core.factor import Factor
from mainaxis.core.request import OutOfRange, reciprocals
from mainaxis.core.solve import column_norms
from mainaxis.core.source import Matrix, Source
from mainaxis.fit import frame_library, open_source, require_rows
from mainaxis.result import Missing


def scatter_matrix(
    data: Any,
    *,
    center: bool = True,
    weights: Any = None,
    columns: Any = None,
    missing: Missing = "error",
) -> Any:
    """Return S = Σ (x - x̄)(x - x̄)ᵀ over the rows x. It has no divisor."""
    source = _filled(data, columns, weights, missing, center)
    matrix, units, _ = _scatter(source, center, 0)
    return _labelled(_times(matrix, units), source, data)


def covariance_matrix(
    data: Any,
    *,
    center: bool = True,
    ddof: int = 1,
    weights: Any = None,
    columns: Any = None,
    missing: Missing = "error",
) -> Any:
    """Return S / (n - ddof)."""
    source = _filled(data, columns, weights, missing, center)
    matrix, units, weight = _scatter(source, center, ddof)
    return _labelled(_times(matrix / (weight - ddof), units), source, data)


def correlation_matrix(
    data: Any,
    *,
    center: bool = True,
    weights: Any = None,
    columns: Any = None,
    missing: Missing = "error",
) -> Any:
    """Return Sᵢⱼ / √(Sᵢᵢ Sⱼⱼ). A constant column gets zeros, as it does in a scaled PCA."""
    source = _filled(data, columns, weights, missing, center, scale=True)
    matrix, _, _ = _scatter(source, center, 0)
    norms = np.sqrt(matrix.diagonal())
    matrix = np.clip(_times(matrix, reciprocals(norms)), -1, 1)
    np.fill_diagonal(matrix, norms > 0)
    return _labelled(matrix, source, data)


def _labelled(matrix: Floats, source: Source, data: Any) -> Any:
    """A frame gets a frame, whose names show which columns were analysed."""
    library = frame_library(data)
    if library is None or source.names is None:
        return matrix
    from mainaxis.sources.frames import frame_of

    return frame_of(library, matrix, source.names, list(source.names))


def _filled(
    data: Any, columns: Any, weights: Any, missing: Missing, center: bool, scale: bool = False
) -> Source:
    source = open_source(data, columns, weights, missing)
    if missing != "impute":
        return source
    from mainaxis.core.impute import impute

    return impute(source, None, scale, center).source


def _scatter(source: Source, center: bool, ddof: int) -> tuple[Floats, Floats | None, float]:
    """Return the scatter in some units that keep it in range, those units, and n."""
    if isinstance(source, Matrix):
        require_rows(source.shape[0], source.weight, ddof)
        _require_room(source.shape[1])
        with suppress(OutOfRange), np.errstate(all="ignore"):
            matrix = measure_scatter(source, center, single=False)[2].matrix
            return (matrix + matrix.T) / 2, None, source.weight
    factor = Factor.of_source(source)
    require_rows(factor.n_rows, factor.centre.weight, ddof)
    rows = factor.rows(center)
    _require_room(rows.shape[1])
    units = np.ldexp(1.0, np.frexp(column_norms(rows))[1] - 1)  # powers of two round nothing
    rows /= units
    return rows.T @ rows, units, factor.centre.weight


def _require_room(p: int) -> None:
    memory.require(24 * p * p, f"A {p:,} x {p:,} matrix")


def _times(matrix: Floats, factors: Floats | None) -> Floats:
    with np.errstate(over="ignore", under="ignore"):
        return matrix if factors is None else matrix * np.outer(factors, factors)
