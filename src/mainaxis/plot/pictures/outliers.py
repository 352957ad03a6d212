"""Hotelling's T² against Q, with their limits."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from mainaxis.arrays import Floats
from mainaxis.files.table import Table
from mainaxis.plot.canvas import Canvas
from mainaxis.plot.choices import checked_number
from mainaxis.plot.cloud import Cloud
from mainaxis.plot.marks import draw_cloud, name_rows
from mainaxis.plot.style import DASHED, INK
from mainaxis.result import PCAResult
from mainaxis.rows import Batch, Rows
from mainaxis.sources.file import table_source
from mainaxis.stats.limits import with_limits
from mainaxis.stats.monitoring import Monitor

_LIMIT: dict[str, Any] = {"color": INK, "linewidth": 1, "linestyle": DASHED, "zorder": 1.5}


class DistanceCloud(Cloud):
    """T² and Q or, where the components leave no residual, T² by row."""

    def __init__(self, monitor: Monitor) -> None:
        super().__init__(is_equal=False)
        self.monitor, self.has_q = monitor, monitor.limits.q is not None
        t2 = monitor.t2_limit
        self.limits = (t2, monitor.q_limit) if self.has_q else (np.inf, t2)

    def places(self, batch: Batch) -> Floats:
        numbers = self.monitor.numbers(batch.matrix)
        return numbers[:, :2] if self.has_q else batch.by_row(numbers[:, 0])

    def remoteness(self, places: Floats) -> Floats:
        return np.maximum(places[:, 0] / self.limits[0], places[:, 1] / self.limits[1])


def outliers(
    result: PCAResult,
    data: Any,
    ax: Axes | None = None,
    lang: str = "en",
    *,
    labels: Any = None,
    groups: Any = None,
    weights: Any = None,
    training: bool | None = None,
    n_labels: int = 10,
) -> Axes:
    """Draw each row's T² and Q, and name the ``n_labels`` rows that are furthest past a limit.

    If ``result`` has limits, from ``stats.with_limits``, the rows are taken as new unless
    ``training`` is set. If it has none, ``data`` and ``weights`` must be what was fitted, and
    set them at 95%.
    """
    cloud = data
    if not isinstance(cloud, DistanceCloud):
        training = not result.limits if training is None else training
        if not result.limits:
            drop = result.missing == "drop"
            fitted = table_source(data, drop_gaps=drop) if isinstance(data, Table) else data
            result = with_limits(result, fitted, weights=weights)
        rows = Rows(result, data, labels, groups, weights)
        cloud = DistanceCloud(Monitor(result, training)).filled(rows)
    canvas = Canvas(ax, lang, (6.4, 4.8))
    ax, (x, y), t2 = canvas.ax, cloud.limits, canvas.say("t2", count=result.rank)
    draw_cloud(canvas, cloud)
    canvas.explain(ax.axhline(y, **_LIMIT), "limit", level=f"{100 * cloud.monitor.limits.level:g}%")
    if cloud.has_q:
        ax.axvline(x, **_LIMIT)
        canvas.labels.avoid_lines(np.array([[[1, -1e6], [1, 1e6]], [[-1e6, 1], [1e6, 1]]]) * (x, y))
    else:
        ax.locator_params(axis="x", integer=True)
    ax.update_datalim([(0, 0), (x if cloud.has_q else 0, y)], updatex=cloud.has_q)
    ax.margins(0.07)
    n_past = int(np.count_nonzero(cloud.points.remoteness > 1))
    name_rows(canvas, cloud, min(n_past, checked_number(n_labels, "n_labels")))
    return canvas.finish(*((t2, canvas.say("q")) if cloud.has_q else (canvas.say("rows"), t2)))
