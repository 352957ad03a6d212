"""Passes over the data in a result's own terms, a cache-sized slice at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from mainaxis.arrays import Array, Floats
from mainaxis.core.dense import Dense
from mainaxis.core.source import Matrix, Source
from mainaxis.errors import InputError
from mainaxis.kernels import threads
from mainaxis.result import Missing, PCAResult, checked_missing
from mainaxis.sources import as_source
from mainaxis.sources.selection import Fitted
from mainaxis.sources.tables import is_one_row, one_row
from mainaxis.stats.labelled import Labelled

# From centred and scaled rows, which it may overwrite, to some numbers for each.
RowFunction: TypeAlias = Callable[[Floats], Floats]

_SLICE_VALUES, _BLOCK_VALUES = 60_000, 2_000_000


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
