"""The rows in the plane of two components."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from matplotlib.axes import Axes

from mainaxis.arrays import Floats
from mainaxis.plot.canvas import Canvas
from mainaxis.plot.choices import positions_of
from mainaxis.plot.cloud import Cloud, distance_in
from mainaxis.plot.marks import Coverage, draw_cloud, draw_ellipses, name_rows
from mainaxis.plot.style import PALE
from mainaxis.result import PCAResult
from mainaxis.rows import Batch, Rows


class ScoreCloud(Cloud):
    """The scores on two components or, where only one was kept, on that one by row."""

    def __init__(
        self, result: PCAResult, components: Sequence[int] | None = None, equal: bool = True
    ) -> None:
        self.by_row = components is None and result.n_components == 1
        super().__init__(is_equal=equal and not self.by_row)
        wanted = (1, 2) if components is None else components
        self.positions = [0] if self.by_row else positions_of(result, wanted, 2)
        # Gaps are filled in from all the components; otherwise later ones need not be scored.
        needed = None if result.missing == "impute" else max(self.positions) + 1
        self._scoring = replace(result, components=result.components[:needed], whiten=False)

    def places(self, batch: Batch) -> Floats:
        scores = batch.scores(self._scoring)[:, self.positions]
        return batch.by_row(scores) if self.by_row else scores

    def remoteness(self, places: Floats) -> Floats:
        scores = places[:, 1:] if self.by_row else places
        return distance_in(scores, self._scoring.deviations[self.positions])


def plane_titles(canvas: Canvas, result: PCAResult, positions: Sequence[int]) -> list[str]:
    return [canvas.titled(result.component_names[i], result.explained_ratio[i]) for i in positions]


def scores(
    result: PCAResult,
    data: Any,
    ax: Axes | None = None,
    lang: str = "en",
    *,
    components: Sequence[int] | None = None,
    labels: Any = None,
    groups: Any = None,
    ellipse: Coverage = "auto",
    n_labels: int | None = None,
    equal: bool = True,
) -> Axes:
    """Draw the rows' scores, never whitened. Many rows are drawn as a density.

    Args:
        components: the two to draw, numbered from 1. By default PC1 and PC2.
        labels: the rows' names: a column's name, or a value for each row. By default a frame's
            index, or the column that names the rows of a file.
        groups: likewise, the rows' groups. Each gets a colour, a shape and an ellipse.
        ellipse: the share of a normal distribution, fitted to a group, that its ellipse covers.
            "auto" is 0.95, and no ellipses for more than 10 groups.
        n_labels: how many of the outermost rows are named. By default all of up to 50, else 10.
        equal: give a unit the same length on both axes, so that distances are true.
    """
    cloud = data
    if not isinstance(cloud, ScoreCloud):
        cloud = ScoreCloud(result, components, equal).filled(Rows(result, data, labels, groups))
    canvas = Canvas(ax, lang)
    titles = plane_titles(canvas, result, cloud.positions)
    draw_cloud(canvas, cloud)
    if cloud.by_row:
        canvas.ax.axhline(0, color=PALE, linewidth=0.8, zorder=0.8)
        canvas.ax.locator_params(axis="x", integer=True)
        titles.insert(0, canvas.say("rows"))
    else:
        draw_ellipses(canvas, cloud, ellipse)
        canvas.cross_at_origin()
        if cloud.is_equal:
            canvas.true_angles()
        else:
            canvas.note("unequal")
    name_rows(canvas, cloud, n_labels)
    return canvas.finish(*titles)
