"""Three-dimensional axes: true to scale, seen from a telling side, and as large as their room."""

from __future__ import annotations

from itertools import product
from typing import Any

import numpy as np
from mpl_toolkits.mplot3d import Axes3D, proj3d  # type: ignore[import-untyped]

from mainaxis.arrays import Floats
from mainaxis.plot.canvas import Canvas, allowed_width

_SHORTEST_SIDE = 0.55  # of the longest: a shorter one has no room for its ticks
# In inches: left, below, right and above the box, for the ticks and titles.
_MARGINS = np.array([[0.65, 0.22], [0.65, 0.05]])
_WIDTH, _TALLEST, _LEGEND = 6.4, 6.2, 0.55


def canvas_in_space(given: Any, lang: str, places: Floats, axes: Floats) -> Canvas:
    """Frame ``places``, and look from where their drops on the plane of ``axes`` are seen best."""
    low, high = places.min(axis=0), places.max(axis=0)
    sides = np.maximum(high - low, _SHORTEST_SIDE * (high - low).max())
    up, around = _viewpoint(axes)
    across = np.abs([np.sin(around), np.cos(around), 0]) @ sides
    tall = np.abs(_towards(up + np.pi / 2, around)) @ sides
    width, (beside, below) = allowed_width(_WIDTH), _MARGINS.sum(axis=0)
    height = min((width - beside) * tall / across + below + _LEGEND, _TALLEST)
    canvas = Canvas(given, lang, (width, height), axes_class=_Filling, proj_type="ortho")
    ax: Any = canvas.ax
    ax.computed_zorder = False
    for letter, middle, side in zip("xyz", (low + high) / 2, sides, strict=True):
        ax.set(**{f"{letter}lim": (middle - side / 2, middle + side / 2)})
        getattr(ax, f"{letter}axis").set_pane_color((1, 1, 1, 0))
        ax.tick_params(axis=letter, pad=3 if letter == "z" else 0)
        ax.locator_params(axis=letter, nbins=round(1 + 4 * side / sides.max()))
    ax.set_box_aspect(sides / sides.max(), zoom=0.9)
    ax.view_init(np.degrees(up), np.degrees(around))
    # The upright axis and its ticks stand on one of the two outermost edges.
    outermost = np.sign([-np.sin(around), np.cos(around), 0])
    edges = [[side * outermost + [0, 0, end] for end in (-1, 1)] for side in (-1, 1)]
    canvas.labels.avoid_lines((low + high + np.array(edges) * sides) / 2)
    return canvas


class _Filling(Axes3D):  # type: ignore[misc]
    """Matplotlib keeps 3D axes square, which leaves blank bands around a flat box."""

    def apply_aspect(self, position: Any = None) -> None:
        corners = np.array([*product(self.get_xlim(), self.get_ylim(), self.get_zlim())])
        seen = np.transpose(proj3d.proj_transform(*corners.T, self.get_proj())[:2])
        inches = np.divide(self.bbox.size, self.figure.dpi)
        per_inch = (np.ptp(seen, axis=0) / np.maximum(inches - _MARGINS.sum(axis=0), 0.5)).max()
        middle = (seen.min(axis=0) + seen.max(axis=0) + per_inch * (_MARGINS[1] - _MARGINS[0])) / 2
        self.viewLim.set_points(middle + np.outer([-0.5, 0.5], per_inch * inches))


def _viewpoint(axes: Floats) -> tuple[float, float]:
    """PC1 should lie across the picture, and the plane be neither edge on nor face on."""
    views = np.radians(
        [*product((18, 26, 34), (a for a in range(-180, 180, 5) if 30 <= a % 90 <= 60))]
    )
    facing = np.abs(axes @ _towards(*views.T))
    up, around = views[
        (facing[0] + (2 * np.abs(facing[2] - 0.55) if len(axes) == 3 else 0)).argmin()
    ]
    return up, around


def _towards(up: Any, around: Any) -> Floats:
    return np.array([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])
