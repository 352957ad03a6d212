"""``mainaxis matrix``: the scatter, covariance or correlation matrix of a table."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np

from mainaxis.analysis.fitting import SourceMaker
from mainaxis.arrays import Floats
from mainaxis.cli import options
from mainaxis.cli.cluster import scheduler_option
from mainaxis.cli.console import FORMATS, chosen_format, progress, show, show_notes
from mainaxis.document import Document, Paragraph, grid
from mainaxis.files.atomic import check_output
from mainaxis.files.options import ReadOptions
from mainaxis.files.table import open_table
from mainaxis.files.writers import Columns, check_table_output, write_table
from mainaxis.matrices import correlation_matrix, covariance_matrix, scatter_matrix
from mainaxis.messages import say
from mainaxis.result import Missing

_MOST_SHOWN = 30


@click.command("matrix", short_help="Print a scatter, covariance or correlation matrix.")
@options.files_argument
@click.option(
    "--kind",
    type=options.one_of("scatter", "covariance", "correlation"),
    default="covariance",
    help="Which matrix: by default, covariance.",
)
@options.center_option
@options.ddof_option
@options.missing_option
@options.format_option
@options.json_option
@options.output_option("the whole table as .csv, .xlsx, .npy and so on, or .md, .tex, .html, .json")
@options.lang_option
@options.weighted_reading_options
@scheduler_option
def command(
    files: tuple[str, ...],
    reading: ReadOptions,
    kind: str,
    center: bool,
    ddof: int,
    missing: Missing,
    form: str | None,
    as_json: bool,
    output: str,
    lang: str,
    source_of: SourceMaker,
) -> None:
    """Print the scatter, covariance or correlation matrix of the table in FILE.

    The scatter is S = Σ (x − mean)(x − mean)ᵀ over the rows x, and the covariance is S / (n − 1).
    """
    is_asked = as_json or form is not None
    is_table = options.is_given("output") and _names_a_table(output, is_asked)
    shown_in = "-" if is_table else output
    form = chosen_format(form, as_json, shown_in)
    if options.is_given("source_of") and missing == "impute":
        raise click.UsageError("--missing impute runs here alone. Drop --scheduler.")
    table = open_table(files, reading)
    if is_table or output != "-":
        (check_table_output if is_table else check_output)(output, table.paths)
    source = source_of(table, drop_gaps=missing == "drop")
    with progress(table):
        if missing == "impute":  # here, and not in the functions below, to keep its notes
            from mainaxis.core.impute import impute

            source = impute(source, None, kind == "correlation", center).source
        if kind == "covariance":
            matrix = covariance_matrix(source, center=center, ddof=ddof)
        else:
            of_kind = scatter_matrix if kind == "scatter" else correlation_matrix
            matrix = of_kind(source, center=center)
    names = table.columns
    if form != "json":
        show_notes(source.notes, lang)
    if is_table:
        labels = Columns(["variable"], np.array(names, dtype=object)[:, None])
        write_table(output, [[labels, Columns(names, matrix)]], table.paths)
    if form == "json":
        record = {"kind": kind, "columns": names, "matrix": matrix, "notes": source.notes}
        show(record, form, shown_in, table.paths)
    elif is_asked or not is_table:
        show(_document(matrix, names, kind, center, ddof, lang), form, shown_in, table.paths)


def _names_a_table(output: str, has_format: bool) -> bool:
    """Standard output and .txt could take either, and get the table unless a format is given."""
    suffix = Path(output).suffix.lower()
    return not has_format if suffix in ("", ".txt") else suffix not in FORMATS


def _document(
    matrix: Floats, names: Sequence[str], kind: str, center: bool, ddof: int, lang: str
) -> Document:
    form = "z.4f" if kind == "correlation" else "z.7g"
    table = grid(
        names,
        names,
        lambda i, j: format(matrix[i, j], form),
        max_rows=_MOST_SHOWN,
        max_columns=_MOST_SHOWN,
    )
    remarks = [] if center else ["uncentred"]
    remarks += ["shortened"] if len(names) > _MOST_SHOWN else []
    return Document(
        say(f"command.matrix_{kind}", lang, divisor=f"n − {ddof}" if ddof else "n"),
        [table, *(Paragraph(say(f"command.matrix_{key}", lang)) for key in remarks)],
        lang,
    )
