"""Variables as arrows: in the correlation circle, and over the scores in a biplot."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Circle, FancyArrowPatch

from mainaxis.arrays import Floats
from mainaxis.document.text import cells
from mainaxis.plot.canvas import Canvas
from mainaxis.plot.choices import check_word, checked_number, largest, positions_of
from mainaxis.plot.cloud import Cloud
from mainaxis.plot.lettering import as_label
from mainaxis.plot.marks import Coverage, draw_cloud, draw_ellipses, name_rows
from mainaxis.plot.pictures.scores import ScoreCloud, plane_titles
from mainaxis.plot.style import BLUE, INK, LETTER, PALE
from mainaxis.result import PCAResult
from mainaxis.rows import Rows
from mainaxis.stats.variables import correlations_of

_SIZE = (6.4, 5.4)
_ALL_LABELLED, _SOME_LABELLED = 20, 12  # variables
_CROWD = 60  # of more variables, the strongest are often all but the same
_MOST_FAINT = 500
_APART = 0.2  # of the longest arrow: in a crowd, one arrow stands for the tips within this
_MOST_ROOM = 0.3  # of the axes' width, for the names on one side
_ALL_ROWS_NAMED = 30


def biplot(
    result: PCAResult,
    data: Any,
    ax: Axes | None = None,
    lang: str = "en",
    *,
    components: Sequence[int] = (1, 2),
    labels: Any = None,
    groups: Any = None,
    ellipse: Coverage = "auto",
    n_labels: int | None = None,
    n_variables: int | None = None,
    arrows: Literal["loadings", "components"] = "loadings",
) -> Axes:
    """Draw the rows' scores and the variables' arrows, stretched by a factor that is stated.

    The angles between "loadings" show the variables' correlations. With "components", a point's
    projection on an arrow shows its value of that variable. ``n_variables`` of the strongest are
    labelled: by default all of up to 20, else 12. For the other options, see `scores`.
    """
    check_word(arrows, "arrows", "loadings", "components")
    positions, cloud = positions_of(result, components, 2), data
    if not isinstance(cloud, ScoreCloud):
        cloud = ScoreCloud(result, components).filled(Rows(result, data, labels, groups))
    tips = (result.loadings if arrows == "loadings" else result.components.T)[:, positions]
    factor = _stretch(tips, cloud, result.deviations[positions])
    canvas = Canvas(ax, lang, _SIZE)
    canvas.note(f"biplot_{arrows}", factor=f"{factor:g}")
    draw_cloud(canvas, cloud, alpha=0.8)
    _draw_arrows(canvas, factor * tips, result.columns, n_variables, INK)
    draw_ellipses(canvas, cloud, ellipse)
    name_rows(canvas, cloud, n_labels, _ALL_ROWS_NAMED)
    canvas.cross_at_origin()
    canvas.true_angles()
    return canvas.finish(*plane_titles(canvas, result, positions))


def correlation_circle(
    result: PCAResult,
    ax: Axes | None = None,
    lang: str = "en",
    *,
    components: Sequence[int] = (1, 2),
    n_variables: int | None = None,
) -> Axes:
    """Draw each variable's correlations with two components.

    An arrow that reaches the circle lies wholly in their plane.
    """
    positions = positions_of(result, components, 2)
    tips = np.nan_to_num(correlations_of(result, result.loadings[:, positions]))
    canvas, ticks = Canvas(ax, lang, _SIZE), np.linspace(-1, 1, 5)
    canvas.note("circle" if result.centered else "cosines")
    canvas.ax.add_patch(Circle((0, 0), 1, fill=False, edgecolor=PALE, linewidth=1))
    _draw_arrows(canvas, tips, result.columns, n_variables, BLUE)
    canvas.cross_at_origin()
    canvas.true_angles(0.05)
    canvas.ax.set(xticks=ticks, yticks=ticks)
    return canvas.finish(*plane_titles(canvas, result, positions))


def _stretch(tips: Floats, cloud: Cloud, deviations: Floats) -> float:
    """Return a round factor that makes the arrows reach about as far as the rows do."""
    reach = np.abs(cloud.points.places).max(axis=0)
    reach = np.minimum(reach, 4 * deviations.max())  # a lone outlier must not set the scale
    reach = np.maximum(reach, 0.6 * reach.max())
    needed = float((np.abs(tips).max(axis=0) / reach).max()) if reach.all() else 0.0
    if not needed:
        return 1.0
    unit = 10.0 ** math.floor(math.log10(0.95 / needed))
    steps = (1, 1.2, 1.5, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8)
    return unit * max((step for step in steps if step * unit * needed <= 0.95), default=1)


def _draw_arrows(
    canvas: Canvas, tips: Floats, names: Sequence[str], count: int | None, colour: str
) -> None:
    """Draw the strongest as labelled arrows, and the others faintly."""
    if count is None:
        count = len(tips) if len(tips) <= _ALL_LABELLED else _SOME_LABELLED
    ax, lengths = canvas.ax, np.hypot(*tips.T)
    chosen = _strongest(tips, lengths, checked_number(count, "n_variables"))
    lines = np.stack([np.zeros_like(tips), tips], axis=1)
    faint = np.setdiff1d(np.arange(len(tips)), chosen)
    faint = faint[:: 1 + len(faint) // _MOST_FAINT]
    ax.add_collection(LineCollection([*lines[faint]], colors=PALE, linewidths=0.5, zorder=0.9))
    style: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 9, "shrinkA": 0, "shrinkB": 0}
    for at in chosen:
        if lengths[at] > 0.02 * lengths.max():  # a shorter one would be nothing but its head
            ax.add_artist(FancyArrowPatch((0, 0), tips[at], color=colour, lw=1, zorder=3, **style))
    canvas.labels.add_tips(lines[chosen], [names[at] for at in chosen])
    _make_room(canvas, tips[chosen], [names[at] for at in chosen])
    if len(chosen) < len(tips):
        canvas.note("some_variables", shown=len(chosen), total=len(tips))


def _make_room(canvas: Canvas, tips: Floats, names: Sequence[str]) -> None:
    """Widen the axes until each name fits beyond its tip, unless it would take most of them."""
    widths = [max(map(cells, as_label(name).split("\n"))) * LETTER for name in names]
    ax, shares = canvas.ax, np.minimum(np.divide(widths, canvas.width), _MOST_ROOM)
    outwards = np.outer(shares * np.cos(np.arctan2(tips[:, 1], tips[:, 0])), [1, 0])
    ax.update_datalim([(0, 0), *tips * (1, 1.08)])
    for _ in range(3):  # wider axes make a name wider in their units
        ax.update_datalim(tips + outwards * max(ax.dataLim.size))


def _strongest(tips: Floats, lengths: Floats, count: int) -> list[int]:
    """Return the longest arrows. Of many that point alike, as in a spectrum, one stands for all."""
    if count >= len(tips) or len(tips) < _CROWD:
        return [*map(int, largest(lengths, count))]
    chosen: list[int] = []
    apart = _APART * lengths.max()
    waiting = np.where(lengths >= 0.3 * lengths.max(), lengths, -1.0)
    while len(chosen) < count and waiting.max() >= 0:
        chosen.append(int(waiting.argmax()))
        waiting[np.hypot(*(tips - tips[chosen[-1]]).T) <= apart] = -1
    return chosen
