"""A picture as a file, or as SVG for a web page."""

from __future__ import annotations

import io
import json
import re
import warnings
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mainaxis.arrays import Floats
from mainaxis.errors import InputError
from mainaxis.files.atomic import PathLike, atomic_output

_DOTS_PER_INCH = 200
# Without a date and with fixed ids, the same picture gives the same bytes.
_METADATA = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}
_SETTINGS = {"svg.hashsalt": "mainaxis", "pdf.fonttype": 42, "svg.image_inline": True}


class NamedPoints(Artist):
    """Draws nothing: it tells a web page which row is where."""

    def __init__(self, places: Floats, names: Sequence[str]) -> None:
        super().__init__()
        self.places, self.names = places, names
        self.set_in_layout(False)


def save(
    picture: Axes | Figure,
    path: PathLike,
    inputs: Iterable[PathLike] = (),
    *,
    dpi: int = _DOTS_PER_INCH,
) -> None:
    """Write a picture as PNG, SVG or PDF, by the suffix of ``path``: whole, or not at all.

    ``inputs`` are files that must not be overwritten.
    """
    kind = format_of(path)
    with atomic_output(path, inputs) as partial:
        _render(_figure_of(picture), partial, kind, {}, dpi=dpi)


def format_of(path: PathLike) -> str:
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in _METADATA:
        raise InputError(f"Cannot write a picture to {path}. End the name in .png, .svg or .pdf.")
    return kind


def svg(picture: Axes | Figure) -> str:
    """Return a picture as an ``<svg>`` element, whose text is set by the browser.

    Its ``data-points`` attribute lists the rows it shows, as JSON: ``[[x, y, name], ...]``.
    """
    figure, out = _figure_of(picture), io.StringIO()
    settings = {"svg.fonttype": "none", "savefig.bbox": None}
    _render(figure, out, "svg", settings, dpi=_DOTS_PER_INCH)
    text = out.getvalue()
    # Every picture has the same group ids, and its style sheet would reach the whole page.
    text = re.sub(r"(?s)<(metadata|style)\b.*?</\1>|(?<=<g) id=\"[^\"]*\"", "", text)
    text = re.sub(r"\s*\n\s*", " ", text[text.index("<svg") + len("<svg") :])
    text = re.sub(r"(?<=<text style=\")[^\"]*", _with_general_fonts, text)
    points = escape(json.dumps(_points(figure), ensure_ascii=False, separators=(",", ":")))
    return f'<svg role="img" stroke-linejoin="round" data-points="{points}"{text}'


def _figure_of(picture: Axes | Figure) -> Figure:
    figure = picture.figure
    while not isinstance(figure, Figure):
        figure = figure.figure
    return figure


def _render(
    figure: Figure, target: Path | io.StringIO, kind: str, settings: dict[str, Any], dpi: int
) -> None:
    rc: Any = _SETTINGS | settings
    with rc_context(rc), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `as_text` has said what to do
        figure.savefig(target, format=kind, dpi=dpi, metadata=_METADATA[kind])


def _with_general_fonts(style: re.Match[str]) -> str:
    """The reader's machine may have none of the fonts that this one has."""
    fonts = "font-family: 'DejaVu Sans', Verdana, sans-serif"
    return re.sub(r"font-family: [^;]*", fonts, style[0])


def _points(figure: Figure) -> list[list[Any]]:
    points = []
    for ax in figure.axes:
        for named in (child for child in ax.get_children() if isinstance(child, NamedPoints)):
            x, y = ax.transData.transform(named.places).T * 72 / figure.dpi
            places = np.round([x, 72 * figure.get_figheight() - y], 1).tolist()
            points += [list(point) for point in zip(*places, named.names, strict=True)]
    return points
