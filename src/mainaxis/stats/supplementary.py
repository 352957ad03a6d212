"""Variables that took no part in the fit, set against its components."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.core.dense import Dense
from mainaxis.core.source import Matrix
from mainaxis.document import Block, Heading
from mainaxis.errors import InputError
from mainaxis.messages import say
from mainaxis.names import variable_names
from mainaxis.result import PCAResult
from mainaxis.rows import Rows
from mainaxis.sources import as_source
from mainaxis.sources.selection import find_columns, listed
from mainaxis.stats.labelled import Labelled, Statistic, ratio
from mainaxis.stats.passes import over_rows


@dataclass(frozen=True, repr=False)
class Supplementary(Statistic):
    """Tables of variables by components. Each variable uses the rows in which it has a value."""

    correlations: Labelled

    @property
    def cos2(self) -> Labelled:
        return replace(self.correlations, values=self.correlations.values**2)

    def blocks(self, lang: str = "en") -> list[Block]:
        table = self.correlations.table(say("stats.correlations", lang))
        return [Heading(say("stats.supplementary", lang)), table]

    def to_dict(self) -> dict[str, Any]:
        tables = {"correlations": self.correlations.tolist(), "cos2": self.cos2.tolist()}
        return {"supplementary": {"columns": list(self.correlations.row_names), **tables}}


def supplementary_variables(
    result: PCAResult, data: Any, variables: Any, *, weights: Any = None
) -> Supplementary:
    """Correlate more ``variables`` with the scores: columns of ``data`` by name, or a table."""
    if isinstance(variables, str | list | tuple) and all(isinstance(v, str) for v in variables):
        names = [*map(str, listed(variables))]
        if result.names is None or result.input_width:
            raise InputError("The data has no names, so pass the variables' values themselves.")
        others = [name for name in names if name not in result.names]
        both = [*result.names, *others]
        parts = as_source(data, both, weights).parts()
        return variables_of(result, parts, find_columns(names, both), names)
    values, names = _values_of(variables)
    sums, n_rows = _PairSums(result), 0
    for batch in Rows(result, data, weights=weights):
        if (n_rows := batch.place.stop) <= len(values):
            sums.add(batch.matrix, batch.weights, values[batch.place])
    if n_rows != len(values):
        raise InputError(
            f"The data has {n_rows:,} rows, but {len(values):,} are given beside it. Give one for "
            "each row."
        )
    return sums.answer(names)


def _values_of(variables: Any) -> tuple[Floats, list[str]]:
    """Return a table or a single column as one array, gaps and all, and its names."""
    is_column = len(getattr(variables, "shape", None) or np.shape(variables)) == 1
    source = as_source(np.asarray(variables)[:, None] if is_column else variables)
    values = np.vstack([rows for part in source.parts() for rows, _ in part.slices()])
    name = getattr(variables, "name", None) if is_column else None
    return values, [str(name)] if name else list(source.names or variable_names(values.shape[1]))


def variables_of(
    result: PCAResult, parts: Iterable[Matrix], positions: Sequence[int], names: Sequence[str]
) -> Supplementary:
    """``supplementary_variables`` for parts that hold the fitted columns first, and then others."""
    sums, p = _PairSums(result), len(result.mean)
    for part in parts:
        for rows, counts in part.slices():
            active = Dense(rows[:, :p])
            active.names = result.names
            sums.add(active, counts, rows[:, positions])
    return sums.answer(names)


class _PairSums:
    """Sums for the correlation of each variable with each score, over the rows that have both."""

    def __init__(self, result: PCAResult) -> None:
        self.result = result
        self.axes = np.ascontiguousarray(result.components.T / result.total_deviation)
        self.sums: Any = 0
        self.origin: Any = np.nan
        self.unit: Any = np.nan

    def add(self, part: Matrix, counts: Floats | None, values: Floats) -> None:
        if np.isinf(values).any():
            raise InputError("A supplementary variable has an infinity. Correct it.")
        scores = over_rows(self.result, lambda rows: rows @ self.axes, self.axes.shape[1], part)
        present = ~np.isnan(values) & ~np.isnan(scores[:, :1])
        # Each variable's first values set its origin and its unit, so that no digits are lost.
        highest = np.fmax.reduce(values, axis=0, initial=np.nan)
        self.origin = np.where(np.isnan(self.origin), highest, self.origin)
        size = np.fmax.reduce(np.abs(values), axis=0, initial=np.nan)
        self.unit = np.where(np.isnan(self.unit), size + (size == 0), self.unit)
        x = np.where(present, (values - self.origin) / self.unit, 0)
        w = present * (1.0 if counts is None else counts[:, None])
        scores[np.isnan(scores)] = 0
        wx = w * x
        own = [own.sum(axis=0)[:, None] for own in (w, wx, wx * x)]
        shared = [w.T @ scores, w.T @ np.square(scores), wx.T @ scores]
        self.sums = self.sums + np.array(np.broadcast_arrays(*own, *shared))

    def answer(self, names: Sequence[str]) -> Supplementary:
        n, x, xx, t, tt, xt = self.sums
        spreads = np.sqrt(np.maximum((n * xx - x * x), 0) * np.maximum(n * tt - t * t, 0))
        spreads[:, self.result.rank :] = 0
        correlations = np.clip(ratio(n * xt - x * t, spreads), -1, 1)
        return Supplementary(Labelled(correlations, names, self.result.component_names))
