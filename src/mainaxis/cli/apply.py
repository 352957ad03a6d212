"""``mainaxis apply``: the scores of new rows under a saved model."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import click

from mainaxis.analysis.columns import Flags, Scores
from mainaxis.cli import options
from mainaxis.cli.console import show_notes
from mainaxis.cli.outputs import Outputs, write_rows
from mainaxis.cli.pictures import Picture, picture_options
from mainaxis.errors import InputError
from mainaxis.files.options import ReadOptions
from mainaxis.files.table import Table, open_table
from mainaxis.fit import NComponents
from mainaxis.messages import Note
from mainaxis.names import variable_names
from mainaxis.result import Missing, PCAResult, load
from mainaxis.rows import Rows


@click.command("apply", short_help="Score new rows with a saved model.")
@click.argument("model")
@options.files_argument
@options.n_components_option
@options.missing_option
@click.option("--reconstruct", is_flag=True, help="Write the data as the components give it back.")
@click.option(
    "--flags/--no-flags",
    default=None,
    help="Add T², Q, their alarms and the variable most to blame. By default they are added if "
    "the model has limits, except with --reconstruct or .npy.",
)
@options.output_option(".csv, .tsv, .parquet, .xlsx or .npy")
@options.lang_option
@picture_options
@options.format_options
def command(
    model: str,
    files: tuple[str, ...],
    reading: ReadOptions,
    n_components: NComponents,
    missing: Missing,
    reconstruct: bool,
    flags: bool | None,
    output: str,
    lang: str,
    picture: Picture,
) -> None:
    """Score the rows of FILE with a MODEL that mainaxis fit --save wrote.

    Columns are matched by name, in any order, and others are ignored. The output has one row for
    each row of FILE, with its label and group, and with flags for rows that are unusual. A row
    that is dropped for a missing value is left blank.
    """
    result = _shortened(load(model), n_components)
    if options.is_given("missing") or result.missing != "impute":
        result = replace(result, missing=missing)
    picture.check(has_rows=True)
    if (flags or picture.plot_kind == "outliers") and not result.limits:
        raise InputError(
            "There are no control limits to flag rows by. They hold for all of a model's "
            "components, so drop any -k, or save a model of a table with mainaxis fit -k K --save."
        )
    if flags is None:
        flags = bool(result.limits) and not (reconstruct or output.lower().endswith(".npy"))
    table = open_table(files, replace(reading, columns=result.columns))
    _check_unnamed(result, table)
    inputs = [Path(model), *table.paths]
    Outputs(picture, scores=output).check_paths(inputs)
    picture.write(result, table, inputs, lang)
    scores, alarms = Scores(result, reconstruct), [_flags(result)] if flags else []
    write_rows(output, Rows(result, table), [scores, *alarms], inputs)
    notes = [*table.notes, *(each.note for each in alarms)]
    if result.plan.route == "matrix":
        notes.append(Note("command.no_mean"))
    if scores.n_blank:
        notes.append(Note("command.blank", count=scores.n_blank))
    show_notes(notes, lang)


def _shortened(result: PCAResult, n_components: NComponents) -> PCAResult:
    """Return the model with so many components, and with its limits if that is all of them."""
    if isinstance(n_components, str):
        from mainaxis.stats import Undefined, how_many

        try:
            n_components = how_many(result).kept_by(n_components)
        except Undefined:
            raise InputError(
                f"The model does not hold what the rule {n_components!r} needs. Give -k a count or "
                "a share, or fit again with that rule."
            ) from None
    kept = result if n_components is None else result.keep(n_components)
    return kept if kept.n_components < result.n_components else result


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


def _flags(result: PCAResult) -> Flags:
    from mainaxis.stats import Monitor

    return Flags(Monitor(result))
