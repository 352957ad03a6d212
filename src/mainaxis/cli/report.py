"""``mainaxis report``: from a table to one page that can be sent to a colleague."""

from __future__ import annotations

import shlex
from dataclasses import replace
from typing import Any

import click

from mainaxis.analysis.fitting import SourceMaker
from mainaxis.analysis.options import FitOptions, Wanted
from mainaxis.cli import options
from mainaxis.cli.cluster import scheduler_option
from mainaxis.cli.console import progress, show_notes
from mainaxis.cli.fit import analysed
from mainaxis.cli.outputs import Outputs, output_options
from mainaxis.files.options import ReadOptions
from mainaxis.report.paths import check_page_name, shareable

_PATHS = ("output", "scores", "filled", "plot", "save")


@click.command("report", short_help="Write one offline page of findings, tables and pictures.")
@options.files_argument
@click.option("-o", "--output", required=True, metavar="OUT", help="Write to a file: .html.")
@click.option("--title", metavar="TEXT", help="The page's title.")
@options.fit_options
@options.statistics_options
@options.lang_option
@output_options
@options.weighted_reading_options
@scheduler_option
def command(
    files: tuple[str, ...],
    output: str,
    title: str | None,
    reading: ReadOptions,
    fitting: FitOptions,
    wanted: Wanted,
    outputs: Outputs,
    lang: str,
    source_of: SourceMaker,
) -> None:
    """Analyse the table in FILE, and write a web page that needs no network.

    The page opens with the findings in plain sentences. FILE and the options are those of
    mainaxis fit, except that without -k, parallel analysis chooses how many components to keep.
    """
    check_page_name(output)
    if fitting.n_components is None and options.is_given("n_components"):
        fitting = replace(fitting, n_components="all")
    from mainaxis.report.page import write_page
    from mainaxis.report.study import Study, whole_fit

    analysis = analysed(files, reading, whole_fit(fitting), wanted, outputs, output, source_of)
    show_notes(analysis.result.notes, lang)
    with progress(analysis.table, "Studying"):
        study = Study(analysis, fitting, wanted)
        write_page(study, output, _as_typed(), title, lang)
    statistics = study.statistics
    outputs.write(replace(analysis, result=statistics.model()), statistics.measures(), lang)
    click.echo(f"Wrote {output}.", err=True)


def _as_typed() -> str:
    """Return the command, less the folders and the cluster's address, which are private."""
    context, words = click.get_current_context(), ["mainaxis", "report"]
    for parameter in context.command.params:
        name = parameter.name or ""
        if not options.is_given(name) or "--scheduler" in parameter.opts:
            continue
        value: Any = context.params[name]
        if isinstance(parameter, click.Argument):
            words += shareable(*value)
        elif isinstance(value, bool):
            words.append((parameter.opts if value else parameter.secondary_opts)[0])
        else:
            text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
            text = "all" if value is None else shareable(text)[0] if name in _PATHS else text
            words += [parameter.opts[0], text]
    return shlex.join(words)
