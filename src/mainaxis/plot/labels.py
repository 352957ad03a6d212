"""Labels that keep clear of each other, of arrows and of points.

They are placed each time the picture is drawn, because only then is its size known: a layout,
a resized window or a zoom all move the points against the letters.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.text import Text

from mainaxis.arrays import Array, Floats
from mainaxis.plot.fonts import as_text
from mainaxis.plot.lettering import as_label
from mainaxis.plot.style import GREY, INK, SMALL

# Lengths are in points.
_GAPS = np.array([3.5, 6, 10, 15, 21, 28, 37, 48, 62, 80, 105, 135])  # between spot and label
_TURNS = np.radians(np.arange(0, 360, 15))
_LEADER_FROM = 8  # a label further away is tied to its spot by a line
_FARTHEST_OPTIONAL = 50
_PADDING = 1.0
_MARKER_RADIUS = 2.5
_FEW_POINTS = 200
_MOST_POINTS = 1_500  # more would only slow the search down
# What a place costs, beside its gap.
_COVERING, _CROSSING, _TURNED_ASIDE = 14.0, 12.0, 6.0


class Labels(Artist):
    """Moves its texts just before they are drawn, and draws only their leaders and rings.

    A place has as many coordinates as the axes have: two, or three.
    """

    zorder = 3.5  # above the rows and arrows, and before its texts

    def __init__(self, ax: Axes) -> None:
        super().__init__()
        self._ax, width = ax, 3 if ax.name == "3d" else 2
        self._wanted: list[tuple[Text, Floats, Floats | None]] = []  # with the spot, and the tail
        self._points = self._obstacles = self._ringed = np.empty((0, width))
        self._lines = np.empty((0, 2, width))
        ax.add_artist(self)
        self.set_in_layout(False)

    def avoid_points(self, points: Floats, *, are_rows: bool = False) -> None:
        """A row's label would rather be left out than hide one of a few rows."""
        if are_rows and len(points) <= _FEW_POINTS:
            self._obstacles = points
        self._points = np.vstack([self._points, points[:: 1 + len(points) // _MOST_POINTS]])

    def avoid_lines(self, lines: Floats) -> None:
        """``lines`` holds a start and an end for each."""
        self._lines = np.concatenate([self._lines, lines])

    def add_tips(self, arrows: Floats, names: Sequence[str], **style: Any) -> None:
        """Such a label would rather continue its arrow, and goes further to find room."""
        self.avoid_lines(arrows)
        backing = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5}
        for (tail, tip), name in zip(arrows, names, strict=True):
            self._add(name, tip, tail, {"color": INK, "size": SMALL, "bbox": backing, **style})

    def add_rows(self, spots: Floats, names: Sequence[str], *, ringed: bool) -> None:
        """``ringed``: the rows have no markers of their own."""
        self._ringed = spots if ringed else self._ringed
        for spot, name in zip(spots, names, strict=True):
            self._add(name, spot, None, {"color": GREY, "size": SMALL - 1})

    def _add(self, name: str, spot: Floats, tail: Floats | None, style: dict[str, Any]) -> None:
        label = as_label(name)
        style |= {"ha": "center", "va": "center", "zorder": 5, "in_layout": False, **as_text(label)}
        self._wanted.append((Axes.text(self._ax, spot[0], spot[1], label, **style), spot, tail))

    def draw(self, renderer: RendererBase) -> None:
        """Earlier labels get the better places, and one that finds no room is left out."""
        point, figure = self._ax.figure.dpi / 72, self._ax.figure
        to_data, frame = self._ax.transData.inverted(), self._ax.bbox.get_points() / point
        page = _Page(frame, *map(self._on_page, (self._points, self._obstacles, self._lines)))
        for text, spot, tail in self._wanted:
            text.set_visible(True)
            half = np.array(text.get_window_extent(renderer).size) / (2 * point) + _PADDING
            at = self._on_page(spot)
            centre = page.place(at, half, None if tail is None else at - self._on_page(tail))
            text.set_visible(centre is not None)
            if centre is not None:
                text.set_position(tuple(to_data.transform(centre * point)))
        x, y = self._on_page(self._ringed).T * point
        rings = Line2D(x, y, ls="", marker="o", ms=3.8, mfc="none", mec=GREY, mew=0.6)
        for marks in (LineCollection([*page.leaders * point], colors=GREY, linewidths=0.5), rings):
            marks.set(figure=figure, clip_box=self._ax.bbox)
            marks.draw(renderer)

    def _on_page(self, places: Floats) -> Floats:
        ax: Any = self._ax
        flat = places.reshape(-1, places.shape[-1])
        if ax.name == "3d":
            seen = np.column_stack([flat, np.ones(len(flat))]) @ ax.M.T
            flat = seen[:, :2] / seen[:, 3:]
        on_page = ax.transData.transform(flat) * 72 / ax.figure.dpi
        return np.asarray(on_page.reshape(*places.shape[:-1], 2))


class _Page:
    """What is taken so far."""

    def __init__(self, frame: Floats, points: Floats, obstacles: Floats, lines: Floats) -> None:
        self.frame, self.points, self.obstacles, self.lines = frame, points, obstacles, lines
        self.centres, self.halves = np.empty((0, 2)), np.empty((0, 2))
        self.leaders = np.empty((0, 2, 2))

    def place(self, spot: Floats, half: Floats, heading: Floats | None) -> Floats | None:
        """Take, and return the centre of, the best free box of this half-size near ``spot``."""
        if not ((self.frame[0] <= spot) & (spot <= self.frame[1])).all():
            return None
        turns = _TURNS + (np.pi / 2 if heading is None else np.arctan2(heading[1], heading[0]))
        directions = np.column_stack([np.cos(turns), np.sin(turns)])
        aside = (1 - np.cos(_TURNS)) * (0.1 if heading is None else _TURNED_ASIDE)
        best: tuple[float, Floats, Floats] | None = None
        for gap in _GAPS if heading is not None else _GAPS[_GAPS <= _FARTHEST_OPTIONAL]:
            if best is not None and best[0] <= gap:
                break
            ends = spot + gap * directions
            centres = ends + half * np.clip(2.5 * directions, -1, 1)
            leaders = np.stack([np.broadcast_to(spot, ends.shape), ends], axis=1)
            costs = gap + aside + self._costs(centres, half)
            if heading is None:
                costs[_within(centres, self.obstacles, half + _PADDING).any(axis=1)] = np.inf
            if gap >= _LEADER_FROM:
                costs += self._leader_costs(leaders)
            at = int(costs.argmin())
            if costs[at] < (best[0] if best else np.inf):
                best = costs[at], centres[at], leaders[at : at + int(gap >= _LEADER_FROM)]
        if best is None:
            return None
        self.centres = np.vstack([self.centres, best[1]])
        self.halves = np.vstack([self.halves, half])
        self.leaders = np.concatenate([self.leaders, best[2]])
        return best[1]

    def _costs(self, centres: Floats, half: Floats) -> Floats:
        inside = ((centres - half >= self.frame[0]) & (centres + half <= self.frame[1])).all(axis=1)
        on_label = _within(centres, self.centres, half + self.halves).any(axis=1)
        lines = np.concatenate([self.lines, self.leaders])
        on_line = _cuts(lines[None], centres[:, None], half + _PADDING / 2).any(axis=1)
        covered = _within(centres, self.points, half + _MARKER_RADIUS - _PADDING).sum(axis=1)
        return np.where(inside & ~on_label & ~on_line, _COVERING * covered**0.5, np.inf)

    def _leader_costs(self, leaders: Floats) -> Floats:
        through_label = _cuts(leaders[:, None], self.centres[None], self.halves).any(axis=1)
        lines = np.concatenate([self.lines, self.leaders])[None]
        own = leaders[:, None]
        crossings = (_straddles(own, lines) & _straddles(lines, own)).sum(axis=1)
        return np.where(through_label, np.inf, _CROSSING * crossings)


def _within(centres: Floats, others: Floats, reach: Floats) -> Array:
    across, up = (np.abs(centres[:, None, i] - others[:, i]) < reach[..., i] for i in (0, 1))
    return np.asarray(across & up)


def _cuts(lines: Floats, centres: Floats, halves: Floats) -> Array:
    """Whether lines meet boxes: neither an edge's direction nor the line's own separates them."""
    along = (lines[..., 1, :] - lines[..., 0, :]) / 2
    apart = lines[..., 0, :] + along - centres
    near = (np.abs(apart) < halves + np.abs(along)).all(axis=-1)
    reach = (halves * np.abs(along[..., ::-1])).sum(axis=-1)
    return np.asarray(near & (np.abs(_cross(along, apart)) <= reach))


def _straddles(lines: Floats, others: Floats) -> Array:
    start, along = lines[..., 0, :], lines[..., 1, :] - lines[..., 0, :]
    first, second = (_cross(along, others[..., end, :] - start) for end in (0, 1))
    return np.asarray(first * second < -1e-6)


def _cross(a: Floats, b: Floats) -> Floats:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
