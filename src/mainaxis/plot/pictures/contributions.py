"""Contributions of the variables: to components, or to one row's T² or Q."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes

from mainaxis.arrays import Floats
from mainaxis.core.dense import Dense
from mainaxis.errors import InputError
from mainaxis.messages import say
from mainaxis.names import component_name
from mainaxis.plot.canvas import Canvas, height_for, name_ticks
from mainaxis.plot.choices import check_word, checked_number, largest, positions_of
from mainaxis.plot.lettering import percent, shortened
from mainaxis.plot.style import BLUE, DASHED, SMALL, VERMILION
from mainaxis.result import PCAResult
from mainaxis.rows import Batch, Rows
from mainaxis.stats.limits import has_residual
from mainaxis.stats.monitoring import q_contributions, t2_contributions
from mainaxis.stats.variables import Variables


def contributions(
    result: PCAResult,
    data: Any = None,
    ax: Axes | None = None,
    lang: str = "en",
    *,
    components: int | Sequence[int] = 1,
    row: int | str | None = None,
    statistic: Literal["T2", "Q"] | None = None,
    labels: Any = None,
    n_variables: int = 15,
) -> Axes:
    """Draw the variables' shares of ``components``, or of the T² or Q of a ``row`` of ``data``.

    Several components count by their eigenvalues. ``row`` is a label, or a number as `outliers`
    shows it. ``statistic`` is by default Q, if the components leave a residual.
    """
    if row is None:
        positions = positions_of(result, components)
        parts = Variables(result).contributions.values[:, positions]
        parts = parts @ (result.explained_ratio[positions] if len(positions) > 1 else [1.0])
        whole = say("plot.of_components", lang, names=[*map(component_name, positions)])
    else:
        statistic = statistic or ("Q" if has_residual(result) else "T2")
        parts = _of_row(result, data, labels, row, statistic)
        name = shortened(row) if isinstance(row, str) else say("plot.a_row", lang, number=row)
        whole = say("plot.of_row", lang, statistic=statistic.replace("2", "²"), row=name)
    shares, columns = parts / (parts.sum() or 1), result.columns
    shown = largest(shares, checked_number(n_variables, "n_variables", 1))
    canvas = Canvas(ax, lang, (6.4, height_for(len(shown)) + 0.3))
    ax = canvas.ax
    bars = ax.barh(np.arange(len(shown)), shares[shown], 0.7, color=BLUE)
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    ax.bar_label(bars, [*map(percent, shares[shown])], padding=3, size=SMALL - 1, bbox=backing)
    even = ax.axvline(1 / len(shares), color=VERMILION, linewidth=1.2, linestyle=DASHED)
    ax.set(ylim=(len(shown) - 0.4, -0.6), xlim=(0, 1.14 * max(shares.max(), 1 / len(shares))))
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    ax.tick_params(axis="y", length=0)
    name_ticks(ax.yaxis, [shortened(columns[at]) for at in shown])
    canvas.explain(even, "even")
    if len(shown) < len(shares):
        canvas.note("strongest", shown=len(shown), total=len(shares))
    return canvas.finish(whole)


def _of_row(result: PCAResult, data: Any, labels: Any, row: int | str, statistic: str) -> Floats:
    measures = {"T2": t2_contributions, "Q": q_contributions}
    check_word(statistic, "statistic", *measures)
    for batch in Rows(result, data, labels):
        if (values := _row_in(batch, row)) is not None:
            parts = np.asarray(measures[statistic](result, Dense(values)))[0]
            if np.isnan(parts).any():
                raise InputError(f"The row {row!r} has a missing value. Choose another.")
            return np.asarray(parts)
    raise InputError(f"The data has no row {row!r}. Give a row's label, or its number.")


def _row_in(batch: Batch, wanted: int | str) -> Floats | None:
    """Return the row with this number or label, as a matrix, if it is in this batch."""
    keys = np.array(batch.names(), object) if isinstance(wanted, str) else batch.numbers
    if not (keys == wanted).any():
        return None
    at = int((keys == wanted).argmax())
    for rows, _ in batch.matrix.slices():
        if at < len(rows):
            return rows[at : at + 1]
        at -= len(rows)
    return None
