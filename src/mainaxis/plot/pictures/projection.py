"""The projection picture: what PCA does to the samples, drawn in the data's own space."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from mainaxis.arrays import Floats
from mainaxis.core.conventions import canonical_basis, signs
from mainaxis.names import component_name
from mainaxis.plot.canvas import Canvas
from mainaxis.plot.cloud import Cloud, distance_in
from mainaxis.plot.lettering import shortened
from mainaxis.plot.marks import draw_cloud, group_styles, marker_size, name_groups, name_rows
from mainaxis.plot.pictures.scores import scores
from mainaxis.plot.style import BLUE, GREY, INK, PALE, SILVER, VERMILION
from mainaxis.result import PCAResult
from mainaxis.rows import Batch, Rows

_MOST_FEET = 300  # more drop lines would paint the picture grey
_ALL_NAMED = 20  # rows; the leaders of more labels would be taken for drop lines
_AXIS_STYLES: list[dict[str, Any]] = [
    {"color": INK, "linewidth": 1.4},
    {"color": GREY, "linewidth": 1.0, "linestyle": (0, (6, 3))},
    {"color": GREY, "linewidth": 1.0, "linestyle": (0, (1, 2))},
]
_DROP: dict[str, Any] = {"color": SILVER, "linewidth": 0.8}
_MEAN: dict[str, Any] = {"marker": "P", "linestyle": "", "color": INK, "mec": "white", "ms": 10}


def projection(
    result: PCAResult,
    data: Any,
    ax: Axes | None = None,
    lang: str = "en",
    *,
    labels: Any = None,
    groups: Any = None,
) -> Axes:
    """Draw the samples, their mean, the principal axes, and each sample's foot on what is kept.

    With two variables the feet fall on PC1. With three they fall on the plane of PC1 and PC2, or
    on PC1 if only that was kept; a given ``ax`` must then be a 3D one. Otherwise this is `scores`.
    Scaled data is drawn in standard deviations, the only units in which its angles are right.
    """
    width = len(result.mean)
    if not (width == 2 or (width == 3 and (ax is None or ax.name == "3d"))):
        return scores(result, data, ax, lang, labels=labels, groups=groups)
    scene = _Scene(result).filled(Rows(result, data, labels, groups))
    canvas = (_draw_flat if width == 2 else _draw_solid)(scene, ax, lang)
    name_rows(canvas, scene, None, _ALL_NAMED)
    if len(scene.drops) < scene.n_rows:
        canvas.note("some_feet", shown=len(scene.drops), rows=scene.n_rows)
    names = [shortened(name, 40) for name in result.columns]
    return canvas.finish(
        *(canvas.say("standardised", name=n) if result.scaled else n for n in names)
    )


class _Scene(Cloud):
    """The samples and all the principal axes, in the space that was analysed."""

    def __init__(self, result: PCAResult) -> None:
        super().__init__(is_equal=True)
        self.result, width = result, len(result.mean)
        self.n_kept = min(result.n_components, width - 1)
        self.mean = np.zeros(width) if result.scaled else result.mean
        self.axes, self.shares = result.components, [*result.explained_ratio]
        if result.n_components == width - 1:  # the last axis is the one direction that is left
            last = canonical_basis(self.axes, 1, complement=True)
            self.axes = np.vstack([self.axes, last * signs(last)])
            self.shares.append(max(0.0, 1 - sum(self.shares)))
        # Scores on the unit vectors are the centred and scaled rows themselves.
        self._unturned = replace(
            result,
            components=np.eye(width),
            deviations=np.ones(width),
            whiten=False,
            missing="drop",
        )

    def places(self, batch: Batch) -> Floats:
        return batch.scores(self._unturned) + self.mean

    def remoteness(self, places: Floats) -> Floats:
        kept = self.result.components
        return distance_in((places - self.mean) @ kept.T, self.result.deviations[: len(kept)])

    @cached_property
    def drops(self) -> Floats:
        """A line from the samples, or from some of very many, to their feet."""
        starts, kept = self.sample[:: -(-len(self.sample) // _MOST_FEET)], self.axes[: self.n_kept]
        return np.stack([starts, self.mean + (starts - self.mean) @ kept.T @ kept], axis=1)

    @property
    def foot(self) -> dict[str, Any]:
        """Among few samples, a foot is a ring wide enough to show one that lies on the axis."""
        size = float(np.interp(len(self.drops), [10, 100], [8.5, 3.5]))
        colour = VERMILION if len(self.group_names) == 1 else GREY  # not that of a group
        return {"marker": "o", "ls": "", "color": colour, "mfc": "none", "ms": size, "zorder": 2.5}

    @cached_property
    def spans(self) -> Floats:
        """How far each axis is drawn, backwards and forwards: a little past the samples."""
        along = (np.vstack([self.sample, self.points.places]) - self.mean) @ self.axes.T
        ends = np.column_stack([along.min(axis=0).clip(max=0), along.max(axis=0).clip(min=0)])
        return np.asarray(ends + 0.1 * np.ptp(ends[0]) * np.array([-1, 1]))

    @property
    def lines(self) -> Floats:
        return np.asarray(self.mean + self.spans[:, :, None] * self.axes[:, None])


def _draw_flat(scene: _Scene, ax: Axes | None, lang: str) -> Canvas:
    canvas = Canvas(ax, lang)
    ax = canvas.ax
    draw_cloud(canvas, scene)
    ax.add_collection(LineCollection([*scene.drops], zorder=1.2, **_DROP))
    for (start, end), style in zip(scene.lines, _AXIS_STYLES, strict=False):
        ax.plot(*np.transpose([start, end]), zorder=1.6, **style)
        head = {"arrowstyle": "-|>", "color": style["color"], "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", end + 0.01 * (end - start), end, arrowprops=head)
    ax.plot(*scene.mean[:, None], zorder=2.6, **_MEAN)
    ax.plot(*scene.drops[:, 1].T, **scene.foot)
    canvas.true_angles(0.1)
    _explain(canvas, scene)
    return canvas


def _draw_solid(scene: _Scene, given: Axes | None, lang: str) -> Canvas:
    from mpl_toolkits.mplot3d import art3d  # type: ignore[import-untyped]

    from mainaxis.plot.space import canvas_in_space

    sheet = np.empty((0, 3))
    if scene.n_kept == 2:
        (left, right), (near, far) = scene.spans[:2]
        corners = np.array([[left, near], [right, near], [right, far], [left, far]])
        sheet = scene.mean + corners @ scene.axes[:2]
    canvas = canvas_in_space(
        given, lang, np.vstack([*scene.lines, sheet, scene.sample]), scene.axes
    )
    ax: Any = canvas.ax
    if len(sheet):
        ax.add_collection3d(art3d.Poly3DCollection([sheet], fc=(0.5, 0.5, 0.5, 0.12), ec=PALE))
    ax.add_collection3d(art3d.Line3DCollection(scene.drops, **_DROP))
    ax.plot(*scene.drops[:, 1].T, **scene.foot)
    for group, style in group_styles(scene).items():
        places = scene.sample[scene.sample_groups == group]
        ax.plot(*places.T, linestyle="", ms=marker_size(scene), mew=0, **style)
    for line, style in zip(scene.lines, _AXIS_STYLES, strict=False):
        ax.plot(*line.T, **style)
    ax.plot(*scene.mean[:, None], zorder=2.6, **_MEAN)
    name_groups(canvas, scene)
    _explain(canvas, scene)
    return canvas


def _explain(canvas: Canvas, scene: _Scene) -> None:
    """Name each axis at its tip, and the markers in the legend."""
    titles = [canvas.titled(component_name(at), share) for at, share in enumerate(scene.shares)]
    canvas.labels.avoid_points(scene.drops[:, 1])
    canvas.labels.add_tips(scene.lines, titles, size=10)
    if not canvas.legend:
        canvas.explain(Line2D([], [], color=BLUE, marker="o", linestyle="", mew=0), "sample")
    canvas.explain(
        Line2D([], [], **scene.foot),
        "foot_on_axis" if scene.n_kept == 1 else "foot_on_plane",
    )
    canvas.explain(Line2D([], [], **_MEAN), "mean" if scene.result.centered else "origin")
