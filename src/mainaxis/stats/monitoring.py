"""Which rows are unusual, and why: T² within the components' space, and Q away from it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mainaxis.arrays import Array, Floats
from mainaxis.core.source import Matrix
from mainaxis.document import Block, Heading, Line, Paragraph, Table
from mainaxis.errors import InputError
from mainaxis.messages import Note, say, translated
from mainaxis.result import Missing, PCAResult
from mainaxis.rows import Rows
from mainaxis.stats.labelled import Labelled, Statistic, Undefined, number
from mainaxis.stats.limits import Limits, has_residual, limits_of, with_limits
from mainaxis.stats.passes import (
    over_rows,
    row_table,
    safe_unit,
    squared_lengths,
    treating,
)
from mainaxis.stats.variables import unit_axes


class _Model:
    """The spaces within and beside the components that are not null, in the ``safe_unit``."""

    def __init__(self, result: PCAResult) -> None:
        self.unit, self.axes = safe_unit(result), result.components[: result.rank]
        self.sizes = result.deviations[: result.rank] / self.unit
        self.columns, self.has_residual = np.ascontiguousarray(self.axes.T), has_residual(result)

    def split(self, rows: Floats) -> Floats:
        """Return the unit-variance scores, and leave the residuals in ``rows``."""
        if self.unit != 1:
            rows /= self.unit
        scores = rows @ self.columns
        rows -= scores @ self.axes
        scores /= self.sizes
        return scores

    def distances(self, rows: Floats, scores: Floats | None = None) -> Floats:
        t2 = squared_lengths(self.split(rows) if scores is None else scores)
        return np.column_stack([t2, squared_lengths(rows) if self.has_residual else t2 * np.nan])


class Monitor:
    """Judges rows against a result's limits, a part at a time."""

    def __init__(self, result: PCAResult, training: bool = False) -> None:
        self.result, self.limits, self._model = result, limits_of(result), _Model(result)
        self.t2_limit = self.limits.t2_training if training else self.limits.t2_new
        self.q_limit = np.inf if self.limits.q is None else self.limits.q
        axes, sizes = self._model.axes, self._model.sizes
        self._pull = axes / sizes[:, None] / self.t2_limit
        own = squared_lengths((axes / sizes[:, None]).T) / self.t2_limit
        own += np.maximum(1 - squared_lengths(axes.T), 0) / self.q_limit
        self._leverage = np.where(own > 0, own, np.inf) ** -0.5
        self._names = np.array([*result.columns, ""], object)

    def numbers(self, part: Matrix) -> Floats:
        """Return T², Q, and the position of the variable to blame (-1 for none) for each row."""
        return over_rows(self.result, self._judge, 3, part)

    def table(self, numbers: Floats) -> Labelled:
        flags: dict[str, Array] = {
            "T2_alarm": numbers[:, 0] > self.t2_limit,
            "Q_alarm": numbers[:, 1] > self.q_limit,
            "blame": self._names[numbers[:, 2].astype(int)],
        }
        return Labelled(numbers[:, :2], None, ["T2", "Q"], "row", "#.5g", flags)

    def _judge(self, rows: Floats) -> Floats:
        """Blame the variable whose correction would lower T²/limit + Q/limit the most.

        Unlike the largest residual, this is sure to name a single sensor whose fault is large
        (Alcala and Qin, 2009).
        """
        scores = self._model.split(rows)
        distances, blame = self._model.distances(rows, scores), np.full(len(rows), -1)
        alarms = (distances[:, 0] > self.t2_limit) | (distances[:, 1] > self.q_limit)
        slopes = scores[alarms] @ self._pull + rows[alarms] / self.q_limit
        blame[alarms] = np.abs(slopes * self._leverage).argmax(axis=1)
        return np.column_stack([distances, blame])


def t2_and_q(result: PCAResult, data: Any, *, missing: Missing | None = None) -> Any:
    """Return T² = Σ score² / eigenvalue, and Q, the squared residual (NaN if there is none)."""
    return row_table(result, data, missing, _Model(result).distances, ["T2", "Q"], "#.5g")


def t2_contributions(result: PCAResult, data: Any, *, missing: Missing | None = None) -> Any:
    """Return each variable's part of each row's T². They are not negative, and add up to it."""
    coefficients = unit_axes(result)

    def squares(rows: Floats) -> Floats:
        return _squared(rows @ coefficients @ result.components[: result.rank])

    return row_table(result, data, missing, squares, result.columns)


def q_contributions(result: PCAResult, data: Any, *, missing: Missing | None = None) -> Any:
    """Return each variable's squared residual. A row of them adds up to Q."""
    model = _Model(result)
    if not model.has_residual:
        raise Undefined(Note("stats.no_residual"))

    def squares(rows: Floats) -> Floats:
        model.split(rows)
        return _squared(rows)

    return row_table(result, data, missing, squares, result.columns)


def _squared(values: Floats) -> Floats:
    with np.errstate(over="ignore"):  # a wild reading gives infinity, as it does in T² and Q
        return np.square(values, out=values)


def monitor(
    result: PCAResult, data: Any, *, training: bool = False, missing: Missing | None = None
) -> Any:
    """Return T2, Q, T2_alarm, Q_alarm and the variable to blame, for each row.

    ``result`` comes from ``with_limits``. Set ``training`` if these are the rows that were fitted.
    """
    judge, rows = Monitor(treating(result, missing), training), Rows(result, data)
    numbers = np.vstack([judge.numbers(batch.matrix) for batch in rows])
    return judge.table(numbers).like(rows.data)


@dataclass(frozen=True, repr=False)
class Outliers(Statistic):
    """How many rows pass each limit, and the worst of them."""

    limits: Limits
    n_rows: int
    n_t2: int
    n_q: int
    positions: Array
    """Of the worst rows, counted from 0."""
    worst: Labelled

    def blocks(self, lang: str = "en") -> list[Block]:
        blocks: list[Block] = [
            Heading(say("stats.unusual", lang)),
            *self.limits.blocks(lang),
            Paragraph(translated(self.limits.tally(self.n_rows, self.n_t2, self.n_q), lang)),
        ]
        header = [say("stats.row", lang), "T²", "Q", say("stats.blame", lang)]
        lines = [*map(self._line, range(len(self.worst)))]
        table = Table(header, lines, say("stats.worst_rows", lang), "lrrl")
        return [*blocks, table] if lines else blocks

    def _line(self, at: int) -> list[Line]:
        worst = self.worst
        marked = [
            ("* " if worst[f"{name}_alarm"][at] else "") + number(worst[name][at], "#.4g")
            for name in worst.columns
        ]
        return [worst.row_names[at], *marked, worst["blame"][at]]

    def to_dict(self) -> dict[str, Any]:
        worst = self.worst
        rows = zip(self.positions.tolist(), worst.row_names, worst.tolist(), strict=True)
        listed = [
            {"row": row + 1, "label": label, "t2": t2, "q": q, "blame": blame}
            for (row, label, (t2, q)), blame in zip(rows, worst["blame"], strict=True)
        ]
        found = {"over_t2": self.n_t2, "over_q": self.n_q, "worst": listed}
        return self.limits.to_dict() | {"outliers": found}


def outliers(
    result: PCAResult,
    data: Any,
    count: int = 10,
    *,
    training: bool = True,
    missing: Missing | None = None,
    weights: Any = None,
    **options: Any,
) -> Outliers:
    """Return the ``count`` rows that pass a limit by the largest factor, in bounded memory.

    If ``result`` has no limits yet, or any ``options`` of ``control_limits`` are given, the limits
    are set from ``data``. Rows of weight 0 are passed over.
    """
    if not (isinstance(count, int | np.integer) and count >= 0):
        raise InputError(f"count is {count!r}. Give the number of rows to list, such as 10.")
    if options or not result.limits:
        if isinstance(data, Iterator):
            raise InputError(
                "Setting the limits would use up the iterator. Set them first, with "
                "mainaxis.stats.with_limits, and pass a new iterator here."
            )
        result = with_limits(result, data, weights=weights, **options)
    judge = Monitor(treating(result, missing), training)
    bars = np.array([judge.t2_limit, judge.q_limit])
    worst, over, n_rows = np.empty((0, 4)), np.zeros(2, int), 0  # the numbers, and the position
    names: dict[int, str] = {}

    def worst_first(numbers: Floats) -> Array:
        return np.argsort(-np.fmax.reduce(numbers[:, :2] / bars, axis=1), kind="stable")[:count]

    for batch in Rows(result, data, weights=weights):
        numbers = judge.numbers(batch.matrix)
        if batch.weights is not None:
            numbers[batch.weights == 0] = np.nan
        over += np.count_nonzero(numbers[:, :2] > bars, axis=0)
        n_rows += int(np.count_nonzero(~np.isnan(numbers[:, 0])))
        alarms = np.flatnonzero(numbers[:, 2] >= 0)
        own = alarms[worst_first(numbers[alarms])]
        names |= zip((own + batch.place.start).tolist(), batch.names(own), strict=True)
        worst = np.vstack([worst, np.column_stack([numbers[own], own + batch.place.start])])
        worst = worst[worst_first(worst)]
    positions, (n_t2, n_q) = worst[:, 3].astype(int), over.tolist()
    table = replace(judge.table(worst), rows=[names[at] for at in positions.tolist()])
    return Outliers(judge.limits, n_rows, n_t2, n_q, positions, table)
