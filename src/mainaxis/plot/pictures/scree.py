"""The scree plot."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import NullFormatter, PercentFormatter, StrMethodFormatter

from mainaxis.arrays import Floats
from mainaxis.messages import say
from mainaxis.plot.canvas import Canvas
from mainaxis.plot.fonts import as_text
from mainaxis.plot.lettering import percent
from mainaxis.plot.style import BLUE, DASHED, GREY, INK, SMALL, VERMILION
from mainaxis.result import PCAResult
from mainaxis.stats.choosing import Choice, how_many
from mainaxis.stats.labelled import Undefined

_LIGHT_BLUE = "#A9CDE4"
_MOST_EVEN = 30  # more bars are set on a logarithmic axis
_DIGIT = 0.08  # inches, with its part of the gap between two shares


def scree(
    result: PCAResult,
    data: Any = None,
    ax: Axes | None = None,
    lang: str = "en",
    *,
    weights: Any = None,
) -> Axes:
    """Draw every eigenvalue, the cumulative share, and what parallel analysis expects by chance.

    ``data`` and ``weights`` are read only if the fit stopped before it saw every eigenvalue.
    """
    shares, chance = _shares(result, data, weights)
    canvas = Canvas(ax, lang, (6.4, 4.4))
    ax, numbers, kept = canvas.ax, np.arange(1, len(shares) + 1), result.n_components
    is_even = len(shares) <= _MOST_EVEN
    if is_even:
        ax.bar(numbers, shares, 0.72, color=np.where(numbers <= kept, BLUE, _LIGHT_BLUE))
        _number_bars(canvas, shares)
    else:
        edges = np.append(0.7, numbers + 0.5)
        ax.stairs(shares, edges, fill=True, color=_LIGHT_BLUE, linewidth=0)
        ax.stairs(shares[:kept], edges[: kept + 1], fill=True, color=BLUE, linewidth=0)
        ax.set(xscale="log", xlim=(0.7, 1.1 * len(shares)))
        ax.xaxis.set(
            major_formatter=StrMethodFormatter("{x:,.0f}"), minor_formatter=NullFormatter()
        )
        ax.set_xticks([n for n in np.outer(10 ** np.arange(7), [1, 2, 5]).flat if n <= len(shares)])
    canvas.explain(Patch(color=BLUE), "kept" if kept < len(shares) else "each")
    if kept < len(shares):
        canvas.explain(Patch(color=_LIGHT_BLUE), "not_kept")
    curve: dict[str, Any] = {"linewidth": 1.2, "markersize": 3.5 * is_even}
    canvas.explain(ax.plot(numbers, np.cumsum(shares), "o-", color=INK, **curve)[0], "cumulative")
    if chance is None:
        canvas.note("first_only", count=len(shares))
    elif np.isfinite(chance).all():
        (line,) = ax.plot(numbers, chance, color=VERMILION, marker="s", ls=DASHED, **curve)
        canvas.explain(line, "chance")
        canvas.note("chance_note")
    ax.set_ylim(0, 1.04)
    ax.yaxis.set_major_formatter(PercentFormatter(1, 0))
    _add_eigenvalue_axis(ax, result.total_variance, lang)
    return canvas.finish(canvas.say("component"), canvas.say("share"))


def _shares(result: PCAResult, data: Any, weights: Any) -> tuple[Floats, Floats | None]:
    """Return the components' shares and, if that is all of them, their thresholds by chance."""
    try:
        choice = data if isinstance(data, Choice) else how_many(result, data, weights=weights)
    except Undefined:
        return result.explained_ratio, None
    count = len(choice.thresholds)
    shares = np.square(result.deviations[:count] / result.total_deviation)
    if len(shares) < count:
        shares = choice.thresholds["eigenvalue"] / result.total_variance
    with np.errstate(all="ignore"):  # variances can be out of range where their shares are not
        return shares, choice.thresholds["parallel"] / result.total_variance


def _number_bars(canvas: Canvas, shares: Floats) -> None:
    """The shares stand under their bars, since the two curves run through the room above."""
    ax, numbers, texts = canvas.ax, range(1, len(shares) + 1), [*map(percent, shares)]
    if len(shares) * _DIGIT * max(map(len, texts)) <= canvas.width:
        labels = [f"{number}\n{text}" for number, text in zip(numbers, texts, strict=True)]
        ax.set_xticks(numbers, labels, size=SMALL - 1, **as_text(""))
    else:
        ax.set_xticks(numbers[:: 1 + len(shares) // 21])
    ax.set_xlim(0.4, len(shares) + 0.6)


def _add_eigenvalue_axis(ax: Axes, total: float, lang: str) -> None:
    if not 1e-200 < total < 1e200:
        return
    side = ax.secondary_yaxis(
        "right", functions=(lambda y: np.multiply(y, total), lambda y: np.divide(y, total))
    )
    title = say("fit.eigenvalue", lang)
    side.set_ylabel(title, **as_text(title))
    side.spines["right"].set_color(GREY)
    side.tick_params(color=GREY, labelcolor=INK, labelsize=SMALL)
