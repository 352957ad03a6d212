"""A picture in the making: its axes, and the labels, legend and footnotes that gather for it."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.transforms import ScaledTranslation, Transform

from mainaxis.document import Document, Paragraph
from mainaxis.document.text import cells
from mainaxis.messages import say
from mainaxis.plot.fonts import as_text
from mainaxis.plot.labels import Labels
from mainaxis.plot.lettering import percent
from mainaxis.plot.style import GREY, INK, LETTER, PALE, SMALL

_offscreen_width: ContextVar[float | None] = ContextVar("offscreen_width", default=None)


@contextmanager
def offscreen(max_width: float = math.inf) -> Iterator[None]:
    """Keep the pictures made in this block away from pyplot, and so from windows and notebooks.

    None is wider than ``max_width`` inches.
    """
    token = _offscreen_width.set(max_width)
    try:
        yield
    finally:
        _offscreen_width.reset(token)


class Canvas:
    """The user's ``ax``, or new axes in a figure of ``size`` inches."""

    def __init__(
        self, ax: Axes | None, lang: str, size: tuple[float, float] = (6.4, 5.0), **subplot: Any
    ) -> None:
        if ax is None:
            figure = _figure(size)
            with rc_context({"grid.color": "#E4E4E4"}):  # 3D axes take it from nowhere else
                ax = figure.add_subplot(**subplot)
            ax.ticklabel_format(scilimits=(-4, 5))  # longer numbers would run into each other
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[:].set_color(GREY)
        ax.tick_params(color=GREY, labelcolor=INK, labelsize=SMALL)
        self.ax, self.lang = ax, lang
        self.legend: list[tuple[Artist, str]] = []
        self.notes: list[str] = []

    @cached_property
    def labels(self) -> Labels:
        return Labels(self.ax)

    @property
    def width(self) -> float:
        """In inches, before an equal aspect or a layout has changed it."""
        figure = self.ax.figure
        return self.ax.get_position(original=True).width * figure.bbox.width / figure.dpi

    def say(self, key: str, **values: Any) -> str:
        return say(f"plot.{key}", self.lang, **values)

    def note(self, key: str, **values: Any) -> None:
        self.notes.append(self.say(key, **values))

    def explain(self, mark: Artist, key: str, **values: Any) -> None:
        self.legend.append((mark, self.say(key, **values)))

    def titled(self, component: str, share: float) -> str:
        return self.say("axis", name=component, share=percent(share))

    def cross_at_origin(self) -> None:
        for line in (self.ax.axhline, self.ax.axvline):
            line(0, color=PALE, linewidth=0.8, linestyle=(0, (4, 3)), zorder=0.8)

    def true_angles(self, margin: float = 0.08) -> None:
        """Give a unit the same length on both axes."""
        ax = self.ax
        ax.use_sticky_edges = False
        ax.margins(margin)
        # Matplotlib cannot widen limits that are shared with other axes.
        groups = (ax.get_shared_x_axes(), ax.get_shared_y_axes())
        is_shared = any(len(group.get_siblings(ax)) > 1 for group in groups)
        ax.set_aspect("equal", adjustable="box" if is_shared else "datalim")

    def finish(self, *titles: str) -> Axes:
        """Name the axes. The legend and footnotes go under them, where they hide no data."""
        ax, room = self.ax, int(self.width / LETTER) + 4
        for letter, title in zip("xyz", titles, strict=False):
            getattr(ax, f"set_{letter}label")(title, **as_text(title))
        above: Any = ax.xaxis.label if ax.get_xlabel() else self._under(28)
        if self.legend:
            above = self._add_legend(room)
        if self.notes:
            text = "\n".join(Document("", [Paragraph(n)]).to_text(room + 8) for n in self.notes)
            style = {"ha": "center", "va": "top", "color": GREY, "size": SMALL, **as_text(text)}
            ax.annotate(text, (0.5, 0), (0, -5), above, "offset points", **style)
        return ax

    def _add_legend(self, room: int) -> Legend:
        drop = 24  # 3D axes hold most of their ticks and titles
        if self.ax.name != "3d":
            drop = 46 if any("\n" in tick.get_text() for tick in self.ax.get_xticklabels()) else 36
        handles, names = zip(*self.legend, strict=True)
        legend = self.ax.legend(
            handles,
            [""] * len(names),  # a name that starts with "_" would be left out
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            bbox_transform=self._under(drop),
            ncols=_legend_columns([*map(cells, names)], room),
            frameon=False,
            fontsize=SMALL,
            borderaxespad=0,
            borderpad=0.1,
            columnspacing=1.3,
            handlelength=1.5,
            handletextpad=0.4,
        )
        for blank, name in zip(legend.get_texts(), names, strict=True):
            blank.set(text=name, **as_text(name))
        return legend

    def _under(self, points: float) -> Transform:
        inches = self.ax.figure.dpi_scale_trans
        return self.ax.transAxes + ScaledTranslation(0, -points / 72, inches)


def name_ticks(axis: Axis, names: Sequence[str]) -> None:
    axis.set_ticks(range(len(names)), names, **as_text("".join(names)))


def height_for(n_rows: int) -> float:
    """Return the height, in inches, of a figure with a line of text for each row."""
    return max(2.4, 1.1 + 0.25 * n_rows)


def allowed_width(wanted: float) -> float:
    return min(wanted, _offscreen_width.get() or wanted)


def _figure(size: tuple[float, float]) -> Figure:
    # Only pyplot can show a figure, but it is slow to load and never lets go of one.
    layout = ConstrainedLayoutEngine(h_pad=0.08, w_pad=0.08)
    if _offscreen_width.get() or not {"matplotlib.pyplot", "ipykernel"} & sys.modules.keys():
        return Figure((allowed_width(size[0]), size[1]), layout=layout)
    from matplotlib import pyplot

    return pyplot.figure(figsize=size, layout=layout)


def _legend_columns(lengths: list[int], room: int) -> int:
    """Return the fewest columns that give the fewest lines. A marker and a gap take six cells."""
    for n_lines in range(1, len(lengths)):
        columns = np.array_split(lengths, -(-len(lengths) // n_lines))
        if sum(column.max() + 6 for column in columns) <= room:
            return len(columns)
    return 1
