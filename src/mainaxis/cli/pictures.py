"""``--plot``: which picture, and where it goes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from mainaxis.cli.console import progress
from mainaxis.cli.options import gathered, one_of, plot_option
from mainaxis.files.table import Table
from mainaxis.result import PCAResult

# Each kind's function in mainaxis.plot.
_OF_ROWS = {name: name for name in ("projection", "scores", "biplot", "outliers")}
_OF_RESULT = {name: name for name in ("scree", "loadings", "contributions")}
_FUNCTIONS = _OF_ROWS | _OF_RESULT | {"circle": "correlation_circle"}
_WITHOUT_COMPONENTS = ("projection", "scree", "outliers")


@dataclass(frozen=True)
class Picture:
    plot: str | None = None
    plot_kind: str | None = None
    plot_components: Sequence[int] | None = None

    def kind(self, has_rows: bool) -> str:
        if self.plot_kind is not None:
            return self.plot_kind
        return "circle" if not has_rows else "scores" if self.plot_components else "projection"

    def check(self, has_rows: bool) -> None:
        if self.plot is None:
            if self.plot_kind or self.plot_components:
                raise click.UsageError("Name the picture's file too, as in --plot picture.png.")
            return
        if self.plot == "-":
            raise click.UsageError("--plot needs the name of a file.")
        kind = self.kind(has_rows)
        if kind in _OF_ROWS and not has_rows:
            raise click.UsageError(
                f"The picture '{kind}' shows rows, and a matrix has none. Choose --plot-kind "
                "scree, circle, loadings or contributions."
            )
        if self.plot_components and kind in _WITHOUT_COMPONENTS:
            raise click.UsageError(f"--plot-components does not apply to the picture '{kind}'.")
        from mainaxis.plot.output import format_of

        format_of(self.plot)

    def write(
        self, result: PCAResult, table: Table | None, inputs: Sequence[Path], lang: str
    ) -> None:
        if self.plot is None:
            return
        from mainaxis import plot

        kind = self.kind(table is not None)
        options: dict[str, Any] = {"lang": lang}
        if kind in _OF_ROWS:
            options["data"] = table
        if self.plot_components:
            options["components"] = self.plot_components
        with plot.offscreen(), progress(table, "Drawing"):
            ax = getattr(plot, _FUNCTIONS[kind])(result, **options)
            plot.save(ax, self.plot, inputs)


def _numbers(_context: object, _option: object, text: str | None) -> list[int] | None:
    if text is None:
        return None
    found = [re.fullmatch(r"(?i)\s*(?:PC)?([0-9]{1,6})\s*", part) for part in text.split(",")]
    if not all(found):
        raise click.BadParameter("give the components' numbers, such as 1,3.")
    return [int(match[1]) for match in found if match]


# Passes the command one keyword, ``picture``: a Picture.
picture_options = gathered(
    "picture",
    Picture,
    [
        plot_option,
        click.option(
            "--plot-kind",
            type=one_of(*_FUNCTIONS),
            metavar="KIND",
            help=f"Which picture: {', '.join(_FUNCTIONS)}. The first is the default.",
        ),
        click.option(
            "--plot-components",
            metavar="LIST",
            callback=_numbers,
            help="The components to draw, such as 1,3.",
        ),
    ],
)
