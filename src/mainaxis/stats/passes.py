"""Passes over the data in a result's own terms, a cache-sized slice at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mainaxis.arrays import Array, Floats
from mainaxis.core.dense import Dense
from mainaxis.core.source import Matrix, Source
from mainaxis.errors import InputError
from mainaxis.fit import fit_source, pca_from_matrix
from mainaxis.kernels import threads
from mainaxis.result import Missing, PCAResult, checked_missing
from mainaxis.sources import as_source
from mainaxis.sources.selection import Fitted
from mainaxis.sources.tables import is_one_row, one_row
from mainaxis.stats.labelled import Labelled

# From centred and scaled rows, which it may overwrite, to some numbers for each.
RowFunction: TypeAlias = Callable[[Floats], Floats]

_SLICE_VALUES, _BLOCK_VALUES = 60_000, 2_000_000
_SAME_SPREAD = 1e-2  # far above what rounding leaves, even in float32


def source_for(result: PCAResult, data: Any, weights: Any = None, drop: bool = False) -> Source:
    """Return the columns of ``data`` that ``result`` was fitted to."""
    fitted = Fitted(result.names, result.input_width)
    return as_source(one_row(data) if is_one_row(data) else data, None, weights, drop, fitted)


def treating(result: PCAResult, missing: Missing | None) -> PCAResult:
    """Return ``result`` with another way to meet gaps in new rows, if one is given."""
    return result if missing is None else replace(result, missing=checked_missing(missing))


def standardised(result: PCAResult, rows: Array, part: Matrix) -> Floats:
    """Centre and scale some ``rows`` of ``part``. A row with gaps is filled, or is all NaN."""
    if rows.shape[1] != len(result.mean):
        raise InputError(
            f"The data has {rows.shape[1]} columns, but {len(result.mean)} columns were fitted."
        )
    with np.errstate(all="ignore"):
        values: Floats = np.subtract(rows, result.mean, dtype=np.float64, order="C")
        if (np.abs(result.mean_remainder) > 1e-14 * result.column_deviations).any():
            values -= result.mean_remainder
        if result.scaled:
            values *= 1 / result.scale
        if np.isfinite(np.vdot(values, values)):
            return values
    if result.missing == "error" or np.isinf(rows).any():
        part.require_finite(allow_gaps=result.missing != "error")
    if result.missing == "impute":
        result.fill_standardised(values)
    else:
        values[np.isnan(values).any(axis=1)] = np.nan
    return values


def over_rows(
    result: PCAResult, function: RowFunction, width: int, part: Matrix, only: slice = slice(None)
) -> Floats:
    """Return ``width`` numbers for each row of ``part``, computed on all cores."""
    if not isinstance(part, Dense):
        found = [function(standardised(result, rows, part)) for rows, _ in part.slices()]
        return np.vstack(found)[only]
    start, stop, _ = only.indices(part.shape[0])
    n = stop - start
    out = np.empty((n, width))

    def compute(rows: slice) -> None:
        own = part.data[start + rows.start : start + rows.stop]
        out[rows] = function(standardised(result, own, part))

    threads.fold(compute, threads.split(n, min(n * part.shape[1] // _SLICE_VALUES, n // 32)))
    return out


def standardised_blocks(result: PCAResult, part: Matrix) -> Iterator[tuple[slice, Floats]]:
    """Yield the standardised rows of ``part`` in a few large blocks, each with its place."""
    n, p = part.shape
    for rows in threads.split(n, n * p // _BLOCK_VALUES if isinstance(part, Dense) else 1):
        yield rows, over_rows(result, lambda values: values, p, part, rows)


def row_table(
    result: PCAResult,
    data: Any,
    missing: Missing | None,
    function: RowFunction,
    names: Sequence[str],
    style: str = "z.4f",
) -> Any:
    """Return ``over_rows`` of all the data, as ``mapped`` does."""
    of_part = partial(over_rows, treating(result, missing), function, len(names))
    return mapped(result, data, of_part, names, style)


def mapped(
    result: PCAResult,
    data: Any,
    function: Callable[[Matrix], Floats],
    names: Sequence[str],
    style: str,
) -> Any:
    """Return ``function`` of each part as the kind of object the data came in, with names."""
    table = source_for(result, data).map_rows(function, names)
    return Labelled(table, None, names, "row", style) if isinstance(table, np.ndarray) else table


def squared_lengths(rows: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def safe_unit(result: PCAResult) -> float:
    """Return 1 or, if the analysed values cannot be squared, a power of ten near their size."""
    size = result.total_deviation
    return 1.0 if 1e-140 < size < 1e140 else float(10.0 ** np.floor(np.log10(size)))


class TrainingRows(NamedTuple):
    values: Floats  # standardised and filled
    weights: Floats | None
    n_gaps: Array  # that were filled, in each row

    @property
    def counts(self) -> Floats:
        return np.ones(len(self.values)) if self.weights is None else self.weights


def training_rows(result: PCAResult, data: Any, weights: Any) -> Iterator[TrainingRows]:
    """Yield the rows that counted in the fit, and check that they add up to it.

    Their values are in the ``safe_unit``.
    """
    total, squares, unit = 0.0, 0.0, safe_unit(result)
    for part in source_for(result, data, weights, drop=result.missing == "drop").parts():
        n_gaps = np.zeros(part.shape[0], int)
        if result.filling is not None:
            n_gaps = np.concatenate([np.isnan(rows).sum(axis=1) for rows, _ in part.slices()])
        for rows, values in standardised_blocks(result, part):
            if unit != 1:
                values /= unit
            kept = ~np.isnan(values[:, 0]) if np.isnan(values[:, 0]).any() else slice(None)
            own = None if part.weights is None else part.weights[rows][kept]
            block = TrainingRows(values[kept], own, n_gaps[rows][kept])
            total += block.counts.sum()
            squares += float(block.counts @ squared_lengths(block.values))
            if len(block.values):
                yield block
    require_training(result, total)
    expected = (total - result.ddof) * (result.total_deviation / unit) ** 2
    if result.plan.route != "matrix" and not abs(squares / expected - 1) < _SAME_SPREAD:
        raise InputError(
            f"These are not the rows that were fitted: they have {squares / expected:.4g} times "
            "their variance about the fitted centre. Pass the data that was fitted, in the same "
            "units, and its weights if any."
        )


def require_training(result: PCAResult, weight: float) -> None:
    if result.n_samples is not None and not np.isclose(weight, result.n_samples, rtol=1e-9, atol=0):
        raise InputError(
            f"The data has {weight:,.15g} rows that count, but the fit had "
            f"{result.n_samples:,.15g}. Pass the data that was fitted, and its weights if any."
        )


def refitted(result: PCAResult, data: Any, weights: Any, scale: bool) -> PCAResult:
    """Return all the components of the data that ``result`` was fitted to, or of its matrix."""
    if result.plan.route == "matrix":
        n_samples = None if result.n_samples is None else int(result.n_samples)
        return replace(pca_from_matrix(data, n_samples=n_samples, scale=scale), names=result.names)
    source = source_for(result, data, weights, drop=result.missing == "drop")
    if result.missing == "impute":
        source = Filled(result, source)
    whole = fit_source(source, None, scale, result.centered, result.ddof).result
    require_training(result, whole.n_samples or 0)
    return whole


class Filled(Source):
    """Another source, with its gaps filled as ``result`` would fill them."""

    def __init__(self, result: PCAResult, source: Source) -> None:
        self.result, self.source = result, source
        self.names, self.dtype = result.names, np.dtype(np.float64)

    def parts(self) -> Iterator[Matrix]:
        return (Dense(self.result.filled(part), part.weights) for part in self.source.parts())

    def map_rows(self, function: Callable[[Matrix], Array], names: Sequence[str]) -> Any:
        return self.source.map_rows(lambda part: function(Dense(self.result.filled(part))), names)
