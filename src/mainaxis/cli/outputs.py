"""The files that ``fit`` and ``report`` write on request, beside their own output."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from mainaxis.analysis import columns
from mainaxis.analysis.fitting import Analysis
from mainaxis.analysis.options import FitOptions
from mainaxis.cli.console import progress
from mainaxis.cli.options import gathered
from mainaxis.cli.pictures import Picture, picture_options
from mainaxis.files.atomic import check_output
from mainaxis.files.writers import check_table_output, write_table
from mainaxis.rows import Rows, lenient


@dataclass(frozen=True)
class Outputs:
    picture: Picture
    scores: str | None = None
    filled: str | None = None
    save: str | None = None

    @property
    def prints_rows(self) -> bool:
        return "-" in (self.scores, self.filled)

    def check(self, fitting: FitOptions) -> None:
        if fitting.matrix and self.scores is not None:
            raise click.UsageError(
                "A matrix has no rows to score. Use --save, then mainaxis apply."
            )
        if self.filled is not None and (fitting.matrix or fitting.missing != "impute"):
            raise click.UsageError("--filled goes with a table and --missing impute.")
        if self.save == "-":
            raise click.UsageError("--save needs the name of a file.")
        self.picture.check(has_rows=not fitting.matrix)

    def check_paths(self, inputs: Sequence[Path], files: Sequence[str] = ()) -> None:
        """``files`` are what else the command writes."""
        tables = [path for path in (self.scores, self.filled) if path is not None]
        files = [*files, *(path for path in (self.picture.plot, self.save) if path is not None)]
        if len({*map(os.path.realpath, [*tables, *files])}) < len(tables) + len(files):
            raise click.UsageError("Each output needs a file of its own.")
        for path in tables:
            check_table_output(path, inputs)
        for path in files:
            check_output(path, inputs)

    def write(self, analysis: Analysis, measures: Sequence[columns.Measure], lang: str) -> None:
        """``measures`` are the columns that follow the scores."""
        result, rows, inputs = analysis.result, analysis.rows, analysis.inputs
        self.picture.write(lenient(result), analysis.table, inputs, lang)
        if self.save is not None:
            result.save(self.save)
        if rows and self.scores is not None:
            write_rows(self.scores, rows, [columns.Scores(lenient(result)), *measures], inputs)
        if rows and self.filled is not None:
            write_rows(self.filled, rows, [columns.filled(result)], inputs)


def write_rows(
    path: str, rows: Rows, measures: Sequence[columns.Measure], inputs: Sequence[Path]
) -> None:
    with progress(rows.table, "Writing"):
        write_table(path, columns.blocks(rows, measures), inputs)


output_options = gathered(
    "outputs",
    Outputs,
    [
        click.option(
            "--scores",
            metavar="OUT",
            help="Write each row's scores: .csv, .tsv, .parquet, .xlsx, .npy, or - to print them.",
        ),
        click.option(
            "--filled", metavar="OUT", help="With --missing impute: write the table, gaps filled."
        ),
        picture_options,
        click.option("--save", metavar="MODEL", help="Save the model, for mainaxis apply."),
    ],
)
