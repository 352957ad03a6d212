"""``mainaxis apply``: the scores of new rows under a saved model."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mainaxis.cli import rows
from mainaxis.cli.console import show_notes
from mainaxis.cli.fitting import n_components_of
from mainaxis.cli.options import MISSING, files_argument, format_options, lang_option
from mainaxis.errors import InputError
from mainaxis.files.options import ReadOptions
from mainaxis.files.table import Table, open_table
from mainaxis.files.writers import check_table_output
from mainaxis.fit import NComponents
from mainaxis.messages import Note
from mainaxis.names import variable_names
from mainaxis.result import Missing, PCAResult, load

if TYPE_CHECKING:
    from mainaxis.cli.measures import Flags


@click.command("apply", short_help="Score new rows with a saved model.")
@click.argument("model")
@files_argument
@click.option(
    "-o",
    "--output",
    metavar="OUT",
    default="-",
    help="Write .csv, .tsv, .parquet, .xlsx or .npy. Without it, CSV is printed.",
)
@click.option(
    "-k", "n_components", metavar="K", callback=n_components_of, help="Use only K components."
)
@click.option("--reconstruct", is_flag=True, help="Write the data as the components give it back.")
@click.option(
    "--missing",
    type=MISSING,
    help="For a row with a missing value: leave it blank (drop), impute, or stop (error).  "
    "[default: impute if the model did, else drop]",
)
@click.option(
    "--flags/--no-flags",
    default=None,
    help="Add T², Q, their alarms and the variable most to blame.  "
    "[default: if the model has limits, except with --reconstruct or .npy]",
)
@lang_option
@format_options
def command(
    model: str,
    files: tuple[str, ...],
    reading: ReadOptions,
    output: str,
    n_components: NComponents,
    reconstruct: bool,
    missing: Missing | None,
    flags: bool | None,
    lang: str,
) -> None:
    """Score the rows of FILE with a MODEL that mainaxis fit --save wrote.

    Columns are matched by name, in any order, and others are ignored. The output has one row for
    each row of FILE, with its label and group, and with flags for rows that are unusual.
    """
    result = load(model)
    if isinstance(n_components, str):
        raise click.BadParameter("give a count or a share.", param_hint="-k")
    if n_components is not None:
        kept = result.keep(n_components)
        result = kept if kept.n_components < result.n_components else result
    if flags and not result.limits:
        raise InputError(
            "There are no control limits to flag rows by. They hold for all of a model's "
            "components, so drop any -k, or save a model of a table with mainaxis fit -k K --save."
        )
    if flags is None:
        flags = bool(result.limits) and not (reconstruct or output.lower().endswith(".npy"))
    table = open_table(files, replace(reading, columns=result.columns))
    _check_unnamed(result, table)
    inputs = [Path(model), *table.paths]
    check_table_output(output, inputs)
    missing = missing or ("impute" if result.missing == "impute" else "drop")
    measure = (rows.reconstruction if reconstruct else rows.scores)(result, missing)
    alarms = [_alarms(replace(result, missing=missing))] if flags else []
    n_blank = rows.write_rows(table, output, [measure, *alarms], inputs)
    notes = [*table.notes, *(each.note for each in alarms)]
    if result.plan.route == "matrix":
        notes.append(Note("reading.no_mean"))
    if n_blank:
        notes.append(Note("reading.blank", count=n_blank))
    show_notes(notes, lang)


def _check_unnamed(result: PCAResult, table: Table) -> None:
    """x1, x2, ... are only positions, and one more column at the left would shift them all."""
    width, fitted = len(table.names), result.columns
    if table.names != variable_names(width) or table.names == fitted:
        return
    numeric = table.choosing(None).columns
    is_shifted = len(numeric) == len(fitted) and set(numeric) != set(table.columns)
    if result.names is None or is_shifted:
        raise InputError(
            f"Neither the model nor {table.name} names its columns, and they have "
            f"{len(fitted):,} and {width:,}. Give a file with just the fitted columns."
        )


def _alarms(result: PCAResult) -> Flags:
    from mainaxis.cli.measures import Flags
    from mainaxis.stats import Monitor

    return Flags(Monitor(result))
