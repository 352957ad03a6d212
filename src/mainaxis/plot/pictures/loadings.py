"""Loadings: a heat map or, for spectra, lines."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np
from matplotlib.axes import Axes

from mainaxis.arrays import Array, Floats
from mainaxis.document.text import cells
from mainaxis.messages import say
from mainaxis.plot.canvas import Canvas, height_for, name_ticks
from mainaxis.plot.choices import check_word, checked_number, largest, positions_of
from mainaxis.plot.fonts import as_text
from mainaxis.plot.lettering import percent, shortened
from mainaxis.plot.style import COLOURS, INK, LETTER, PALE, SMALL
from mainaxis.result import PCAResult
from mainaxis.stats.rotation import Rotation

_MOST_COLUMNS, _MOST_LINES = 8, 3
_SHORTEST_SPECTRUM = 30
_NARROWEST_CELL = 0.43  # inches
_DASHES = ("-", (0, (5, 1.5)), (0, (1, 1)), (0, (5, 1.5, 1, 1.5)))
_NUMBERED = re.compile(r"(\D*?)(\d+(?:\.\d+)?)(.*)")


def loadings(
    result: PCAResult | Rotation,
    ax: Axes | None = None,
    lang: str = "en",
    *,
    components: Sequence[int] | None = None,
    kind: Literal["auto", "heatmap", "lines"] = "auto",
    n_variables: int = 30,
) -> Axes:
    """Draw the loadings of a result or of a rotation.

    "auto" draws lines if neighbouring variables load alike, as in a spectrum. A heat map shows
    the ``n_variables`` strongest, sorted by the component that they load on most.
    """
    check_word(kind, "kind", "auto", "heatmap", "lines")
    fit = result.result if isinstance(result, Rotation) else result
    names = result.names if isinstance(result, Rotation) else result.component_names
    values = np.asarray(result.loadings)
    as_lines = kind == "lines" or (kind == "auto" and is_spectrum(fit))
    if components is None:
        positions = [*range(min(fit.rank, _MOST_LINES if as_lines else _MOST_COLUMNS))]
    else:
        positions = positions_of(fit.keep(len(names)), components)
    titles = [(names[at], result.explained_ratio[at]) for at in positions]
    if as_lines:
        return _draw_lines(Canvas(ax, lang, (6.4, 4.0)), values[:, positions], fit.columns, titles)
    count = checked_number(n_variables, "n_variables", 1)
    return _draw_heat_map(
        ax, values[:, positions], fit, titles, components is not None, count, lang
    )


def is_spectrum(result: PCAResult) -> bool:
    """Whether there are many variables, and each loads much as its neighbour does."""
    if len(result.mean) < _SHORTEST_SPECTRUM:
        return False
    axes = result.components[:2]
    spread = np.median(np.abs(axes - np.median(axes, axis=1, keepdims=True)), axis=1)
    return bool((np.median(np.abs(np.diff(axes)), axis=1) < 0.5 * spread).all())


def are_correlations(result: PCAResult) -> bool:
    """Whether the loadings are: so too for a given correlation matrix, which needs no scaling."""
    return result.scaled or bool(np.allclose(result.column_deviations, 1, rtol=1e-6))


def by_component(values: Floats, count: int) -> Array:
    """Return the ``count`` strongest rows, sorted by the column where each is largest, and size."""
    sizes = np.abs(np.nan_to_num(values))
    peaks, homes = sizes.max(axis=1), sizes.argmax(axis=1)
    order = np.lexsort((-peaks, homes))
    # Each column gets its turn, so that the first does not crowd the others out.
    turns = np.arange(len(order)) - np.searchsorted(homes[order], homes[order])
    return np.asarray(order[np.sort(largest(-turns.astype(float), count))])


def left_out(shown: tuple[int, ...], whole: tuple[int, int], lang: str) -> list[str]:
    """Say what a table of variables by components, chosen by `by_component`, does not show."""
    keys = "plot.strongest_of_each", "plot.first_components"
    return [
        say(key, lang, shown=some, total=total)
        for key, some, total in zip(keys, shown, whole, strict=True)
        if some < total
    ]


def _draw_heat_map(
    ax: Axes | None,
    values: Floats,
    fit: PCAResult,
    titles: list[tuple[str, float]],
    are_chosen: bool,
    count: int,
    lang: str,
) -> Axes:
    """Unless the components were chosen, those that find no room are left out."""
    columns = fit.columns
    names_width = LETTER * max(cells(shortened(columns[at])) for at in by_component(values, count))
    wanted = 1.4 + names_width + 0.7 * len(titles)
    canvas = Canvas(ax, lang, (min(max(wanted, 4), 7.5), height_for(min(count, len(values)))))
    ax = canvas.ax
    # A subplot's cell, with its margins, is this much wider than its axes start out.
    room = int((1.29 * canvas.width - names_width - 1.1) / _NARROWEST_CELL)
    if not are_chosen:
        values, titles = values[:, : max(room, 2)], titles[: max(room, 2)]
    rows = by_component(values, count)
    shown, top = values[rows], 1.0 if are_correlations(fit) else float(np.abs(values).max()) or 1.0
    edges = (np.arange(size + 1) - 0.5 for size in shown.shape[::-1])
    mesh = ax.pcolormesh(*edges, shown, cmap="RdBu_r", vmin=-top, vmax=top, ec="white", lw=1)
    style = "z.2f" if 0.5 <= top < 100 else "z.3f" if 0.05 <= top < 100 else "z.3g"
    for (row, column), value in np.ndenumerate(shown) if len(titles) <= room else ():
        text = format(value, style).replace("-", "−")
        colour = "white" if abs(value) > 0.58 * top else INK
        ax.text(column, row, text, ha="center", va="center", size=SMALL - 1, color=colour)
    ax.set_ylim(len(rows) - 0.5, -0.5)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    name_ticks(ax.yaxis, [shortened(columns[row]) for row in rows])
    name_ticks(ax.xaxis, [f"{name}\n{percent(share)}" for name, share in titles])
    ax.tick_params(axis="x", labelrotation=90 * (len(titles) > max(room, 2)))
    bar = ax.figure.colorbar(mesh, ax.inset_axes((1.04, 0, 0.04, 1)))
    title = canvas.say("loading")
    bar.set_label(title, **as_text(title))
    bar.ax.tick_params(labelsize=SMALL, length=0)
    bar.ax.spines[:].set_visible(False)
    canvas.notes += left_out(shown.shape, (len(values), 0 if are_chosen else fit.rank), lang)
    return canvas.finish()


def _draw_lines(
    canvas: Canvas, values: Floats, names: list[str], titles: list[tuple[str, float]]
) -> Axes:
    ax, (rows, places, unit) = canvas.ax, _scale_of(names)
    for at, title in enumerate(titles):
        colour, dashes = COLOURS[at % len(COLOURS)], _DASHES[at % len(_DASHES)]
        (line,) = ax.plot(places, values[rows, at], color=colour, linestyle=dashes, linewidth=1.3)
        canvas.legend.append((line, canvas.titled(*title)))
    ax.axhline(0, color=PALE, linewidth=0.8, zorder=0.8)
    ax.margins(x=0.01)
    if others := [shortened(names[at], 12) for at in np.setdiff1d(np.arange(len(names)), rows)]:
        canvas.note("off_scale", names=others)
    across = canvas.say("variable_in" if unit else "variable", unit=unit)
    return canvas.finish(across, canvas.say("loading"))


def _scale_of(names: list[str]) -> tuple[Array, Floats, str]:
    """Return the variables that names such as "900 nm" put on a scale, their places and unit."""
    matches = [_NUMBERED.fullmatch(name) for name in names]
    forms = [match and (match[1], match[3]) for match in matches]
    form, times = Counter(forms).most_common(1)[0]
    if form and times >= max(2, len(names) - 5, 0.9 * len(names)):
        rows = np.flatnonzero([own == form for own in forms])
        places = np.array([float(m[2]) for m in matches if m and (m[1], m[3]) == form])
        if abs(np.sign(np.diff(places)).sum()) == len(places) - 1:
            return rows, places, shortened(form[1].strip(" _"), 12)
    return np.arange(len(names)), np.arange(1.0, len(names) + 1), ""
