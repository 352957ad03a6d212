"""``mainaxis fit``: the principal components of a table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from mainaxis.analysis.columns import Measure
from mainaxis.analysis.fitting import Analysis, SourceMaker, analyse_files
from mainaxis.analysis.options import FitOptions, Wanted
from mainaxis.cli import options
from mainaxis.cli.cluster import scheduler_option
from mainaxis.cli.console import chosen_format, progress, show, show_notes
from mainaxis.cli.outputs import Outputs, output_options
from mainaxis.errors import InputError
from mainaxis.files.options import ReadOptions

if TYPE_CHECKING:
    from mainaxis.stats.labelled import Statistic


@click.command("fit", short_help="Find the principal components of a table.")
@options.files_argument
@options.fit_options
@options.statistics_options
@options.document_options
@output_options
@options.weighted_reading_options
@scheduler_option
def command(
    files: tuple[str, ...],
    reading: ReadOptions,
    fitting: FitOptions,
    wanted: Wanted,
    outputs: Outputs,
    form: str | None,
    as_json: bool,
    output: str,
    lang: str,
    source_of: SourceMaker,
) -> None:
    """Find the principal components of the table in FILE.

    FILE is CSV or other delimited text (packed or not), an Excel workbook, Parquet or .npy; - is
    standard input. Several files with the same columns are read as one. The separator, header
    and numeric columns are found unaided, and notes on standard error say what was assumed.
    """
    if output.lower().endswith((".csv", ".tsv", ".parquet", ".xlsx", ".npy")):
        raise click.UsageError(f"-o writes the summary. For the rows, give --scores {output}.")
    is_crowded_out = outputs.prints_rows and output == "-"
    if is_crowded_out and (as_json or form):
        raise click.UsageError("The summary and the rows cannot share standard output. Give -o.")
    form = chosen_format(form, as_json, output)
    analysis = analysed(files, reading, fitting, wanted, outputs, output, source_of)
    wanted = replace(wanted, group_means=reading.group is not None)
    analysis, found, measures = _studied(analysis, wanted, outputs, form)
    if form != "json":
        show_notes(analysis.result.notes, lang)
    outputs.write(analysis, measures, lang)
    if form == "json":
        show(record(analysis, found), form, output, analysis.inputs)
    elif not is_crowded_out:
        summary = replace(analysis.result, notes=()).summary(lang)
        blocks = [*summary.blocks, *(block for each in found for block in each.blocks(lang))]
        show(summary._replace(blocks=blocks), form, output, analysis.inputs)


def analysed(
    files: Sequence[str],
    reading: ReadOptions,
    fitting: FitOptions,
    wanted: Wanted,
    outputs: Outputs,
    output: str,
    source_of: SourceMaker,
) -> Analysis:
    """Refuse options that contradict each other, then read and fit."""
    if options.is_given("source_of") and (fitting.matrix or fitting.missing == "impute"):
        raise click.UsageError("--matrix and --missing impute run here alone. Drop --scheduler.")
    wanted.check(has_rows=not fitting.matrix)
    outputs.check(fitting)
    check = partial(outputs.check_paths, files=[] if output == "-" else [output])
    return analyse_files(files, wanted.reading(reading), fitting, check, progress, source_of)


def _studied(
    analysis: Analysis, wanted: Wanted, outputs: Outputs, form: str
) -> tuple[Analysis, list[Statistic], list[Measure]]:
    """Return the analysis with any limits and new notes, its statistics, and their columns."""
    if wanted.is_nothing and outputs.save is None:
        return analysis, [], []  # and nothing more is imported
    from mainaxis.analysis.statistics import Statistics

    statistics = Statistics(analysis, wanted)
    with progress(analysis.table, "Studying"):
        found = statistics.asked_for()
        result = statistics.model() if wanted.diagnostics or outputs.save else analysis.result
    if statistics.no_ranking:
        raise InputError(statistics.no_ranking)
    if wanted.diagnostics and form == "json":  # where null alone would not say why
        result = replace(result, notes=(*result.notes, *statistics.suitability.reasons))
    return replace(analysis, result=result), found, statistics.measures()


def record(analysis: Analysis, found: Sequence[Statistic]) -> dict[str, Any]:
    """Return what --json gives."""
    result, rows = analysis.result, analysis.rows
    basis = ("n_samples", "scaled", "centered", "ddof", "whiten", "mean", "scale")
    spectrum = ("total_variance", "eigenvalues", "explained_ratio", "components", "loadings")
    return {
        "columns": result.columns,
        "label": rows and rows.label,
        "group": rows and rows.group,
        **{name: getattr(result, name) for name in (*basis, *spectrum, "notes")},
        **{key: value for statistic in found for key, value in statistic.to_dict().items()},
    }
