"""Drawing a cloud: markers or a density, groups, their ellipses, and the names of rows."""

from __future__ import annotations

import math
import re
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon

from mainaxis.errors import InputError
from mainaxis.plot.canvas import Canvas
from mainaxis.plot.choices import checked_number, largest
from mainaxis.plot.cloud import Cloud
from mainaxis.plot.density import Density
from mainaxis.plot.lettering import shortened
from mainaxis.plot.output import NamedPoints
from mainaxis.plot.style import BLUE, COLOURS, MARKERS, SILVER

Coverage = float | Literal["auto"] | None

_ALL_NAMED = 50  # rows at most; of more, only the most remote are named
_SOME_NAMED = 10
_CROWD = 5
_MOST_ELLIPSES = 10  # more, unasked, would hide the rows


def draw_cloud(canvas: Canvas, cloud: Cloud, alpha: float = 1.0) -> None:
    ax = canvas.ax
    points, styles = cloud.points, group_styles(cloud)
    opacity = alpha * float(np.interp(math.log10(cloud.n_rows), [1, 3.5], [1, 0.6]))
    marked = points
    if cloud.density is not None:
        _draw_density(ax, cloud.density, styles, alpha)
        canvas.note("density", rows=cloud.n_rows)
        # A lone cell is easily missed, but markers on all remote rows would look like a cluster.
        marked = points.taking(cloud.density.neighbours(points.places) < _CROWD)
    for group, style in styles.items():
        x, y = marked.places[marked.groups == group].T
        ax.scatter(x, y, marker_size(cloud) ** 2, alpha=opacity, linewidths=0, zorder=2, **style)
    groups = [cloud.group_names[group] for group in points.groups]
    names = [
        shortened(name if cloud.is_labelled else canvas.say("row", number=name), 80)
        + (f" · {shortened(group)}" if group else "")
        for name, group in zip(points.names, groups, strict=True)
    ]
    ax.add_artist(NamedPoints(points.places, names))
    name_groups(canvas, cloud)


def marker_size(cloud: Cloud) -> float:
    return float(np.interp(math.log10(cloud.n_rows), [1, 2, 3.5], [6.5, 5, 2.5]))


def group_styles(cloud: Cloud) -> dict[int, dict[str, Any]]:
    """Groups differ in both colour and shape. Group 0 holds the rows that have none."""
    names = cloud.group_names
    if len(names) == 1:
        return {0: {"color": BLUE, "marker": "o"}}
    ordered = sorted(range(1, len(names)), key=lambda group: _natural(names[group]))
    styles = {
        group: {"color": COLOURS[at % len(COLOURS)], "marker": MARKERS[at % len(MARKERS)]}
        for at, group in enumerate(ordered)
    }
    rest = cloud.density.counts[0] if cloud.density else cloud.points.groups == 0
    return styles | ({0: {"color": SILVER, "marker": "o"}} if rest.any() else {})


def name_groups(canvas: Canvas, cloud: Cloud) -> None:
    rest = canvas.say("other_groups" if cloud.has_more_groups else "no_group")
    for group, style in group_styles(cloud).items() if len(cloud.group_names) > 1 else ():
        marker = Line2D([], [], linestyle="", markeredgewidth=0, **style)
        canvas.legend.append((marker, shortened(cloud.group_names[group] or rest)))


def draw_ellipses(canvas: Canvas, cloud: Cloud, coverage: Coverage) -> None:
    if coverage == "auto":
        coverage = 0.95 if len(cloud.group_names[1:]) <= _MOST_ELLIPSES else None
    if not coverage:
        return
    if isinstance(coverage, str) or not 0 < coverage < 1:
        raise InputError(f"ellipse is {coverage!r}. Give a share, such as 0.95, or None.")
    radius = math.sqrt(-2 * math.log1p(-coverage))  # the χ² quantile for 2 degrees of freedom
    turns = np.linspace(0, 2 * np.pi, 96, endpoint=False)
    circle = radius * np.column_stack([np.cos(turns), np.sin(turns)])
    spreads = {group: cloud.spread(group) for group in group_styles(cloud) if group}
    opacity = 0 if cloud.density or len(cloud.group_names) > len(COLOURS) else 0.07
    for group, style in group_styles(cloud).items():
        if spread := spreads.get(group):
            outline, colour = spread[0] + circle @ spread[1].T, to_rgb(style["color"])
            canvas.ax.add_patch(
                Polygon(outline, ec=colour, fc=(*colour, opacity), lw=0.9, zorder=1.5)
            )
            canvas.labels.avoid_points(outline[::2])
    if any(spreads.values()):
        canvas.note("ellipses", coverage=f"{100 * coverage:g}%")


def name_rows(canvas: Canvas, cloud: Cloud, count: int | None, most: int = _ALL_NAMED) -> None:
    """Label the ``count`` most remote rows; by default, rows with names, and all if few."""
    points = cloud.points
    canvas.labels.avoid_points(points.places, are_rows=True)
    if count is None:
        count = cloud.is_labelled * (most if cloud.n_rows <= most else _SOME_NAMED)
    named = points.taking(largest(points.remoteness, checked_number(count, "n_labels")))
    canvas.labels.add_rows(named.places, [*named.names], ringed=cloud.density is not None)


def _draw_density(
    ax: Axes, density: Density, styles: dict[int, dict[str, Any]], alpha: float
) -> None:
    """A cell mixes its groups' colours, and is opaque by the logarithm of its count."""
    counts = density.counts[list(styles)]
    totals = counts.sum(axis=0)
    colours = np.array([to_rgb(style["color"]) for style in styles.values()])
    mixed = np.tensordot(counts, colours, (0, 0)) / np.maximum(totals, 1)[..., None]
    depth = np.log(np.maximum(totals, 1)) / math.log(max(totals.max(), 2))
    darkened = mixed * (1 - 0.45 * depth**3)[..., None]
    opacity = np.where(totals > 0, alpha * (0.25 + 0.75 * depth), 0)
    image = np.dstack([darkened, opacity]).transpose(1, 0, 2).clip(0, 1)
    ax.imshow(
        (255 * image).astype(np.uint8),
        origin="lower",
        extent=density.extent,
        aspect="auto",
        interpolation="none",
        zorder=1,
    )
    ax.use_sticky_edges = False
    ax.set_autoscale_on(True)


def _natural(name: str) -> list[str | int]:
    """Sorts group 2 before group 10."""
    parts = re.split(r"(\d{1,18})", name.casefold())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)]
