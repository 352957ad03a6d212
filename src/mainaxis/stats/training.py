"""The rows that were fitted, read again: to resample them, or to see every component."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mainaxis.arrays import Array, Floats
from mainaxis.core.dense import Dense
from mainaxis.core.source import Matrix, Source
from mainaxis.errors import InputError
from mainaxis.fit import fit_source, pca_from_matrix
from mainaxis.messages import Note
from mainaxis.result import PCAResult
from mainaxis.stats.labelled import Undefined
from mainaxis.stats.passes import safe_unit, source_for, squared_lengths, standardised_blocks

_SAME_SPREAD = 1e-2  # far above what rounding leaves, even in float32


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
    _require_weight(result, total)
    expected = (total - result.ddof) * (result.total_deviation / unit) ** 2
    if result.plan.route != "matrix" and not abs(squares / expected - 1) < _SAME_SPREAD:
        raise InputError(
            f"These are not the rows that were fitted: they have {squares / expected:.4g} times "
            "their variance about the fitted centre. Pass the data that was fitted, in the same "
            "units, and its weights if any."
        )


def _require_weight(result: PCAResult, weight: float) -> None:
    if result.n_samples is not None and not np.isclose(weight, result.n_samples, rtol=1e-9, atol=0):
        raise InputError(
            f"The data has {weight:,.15g} rows that count, but the fit had "
            f"{result.n_samples:,.15g}. Pass the data that was fitted, and its weights if any."
        )


def with_spectrum(result: PCAResult, data: Any, weights: Any) -> PCAResult:
    """Return a result that holds every eigenvalue that is not null."""
    seen: Floats = result.deviations / result.total_deviation
    if len(seen) >= result.n_possible or seen @ seen > 1 - 1e-12:
        return result
    if data is None:
        raise Undefined(Note("stats.needs_spectrum"))
    return refitted(result, data, weights, result.scaled)


def refitted(result: PCAResult, data: Any, weights: Any, scale: bool) -> PCAResult:
    """Return all the components of the data that ``result`` was fitted to, or of its matrix."""
    if result.plan.route == "matrix":
        n_samples = None if result.n_samples is None else int(result.n_samples)
        return replace(pca_from_matrix(data, n_samples=n_samples, scale=scale), names=result.names)
    source = source_for(result, data, weights, drop=result.missing == "drop")
    if result.missing == "impute":
        source = _Filled(result, source)
    whole = fit_source(source, None, scale, result.centered, result.ddof).result
    _require_weight(result, whole.n_samples or 0)
    return whole


class _Filled(Source):
    """Another source, with its gaps filled as ``result`` would fill them."""

    def __init__(self, result: PCAResult, source: Source) -> None:
        self.result, self.source = result, source
        self.names, self.dtype = result.names, np.dtype(np.float64)

    def parts(self) -> Iterator[Matrix]:
        return (Dense(self.result.filled(part), part.weights) for part in self.source.parts())

    def map_rows(self, function: Callable[[Matrix], Array], names: Sequence[str]) -> Any:
        return self.source.map_rows(lambda part: function(Dense(self.result.filled(part))), names)
