"""``mainaxis explain``: a worked solution, in fractions and radicals."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from os.path import relpath
from pathlib import Path

import click

from mainaxis.cli import options
from mainaxis.cli.console import chosen_format, show
from mainaxis.errors import InputError
from mainaxis.exact import explain
from mainaxis.exact.reading import names_a_file
from mainaxis.files.atomic import check_output
from mainaxis.files.options import ReadOptions, TableFile
from mainaxis.fit import NComponents
from mainaxis.result import Missing

# These cannot hold a picture, so it goes beside them.
_PICTURES = {"markdown": "png", "latex": "pdf"}


# Unknown options are let through so that the data may start with a minus sign.
@click.command("explain", context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, required=True, metavar="DATA")
@options.n_components_option
@options.scale_option
@options.ddof_option
@options.missing_option
@options.matrix_option
@options.document_options
@options.plot_option
@options.reading_options
def command(
    words: tuple[str, ...],
    n_components: NComponents,
    scale: bool,
    ddof: int,
    missing: Missing,
    matrix: bool,
    lang: str,
    form: str | None,
    as_json: bool,
    output: str,
    plot: str | None,
    reading: ReadOptions,
) -> None:
    """Work out a small PCA step by step, in fractions and radicals.

    DATA is points in quotation marks, as in "2,4; 3,3; 4,2; 5,5" or "(2,0) (2,1) (3,0)"; or a file
    of such points or with a table; or - for standard input.
    """
    text, form = _text(words), chosen_format(form, as_json, output)
    inputs = ["/dev/stdin" if text == "-" else text] if names_a_file(text) else []
    for path in {output, plot or "-"} - {"-"}:
        check_output(path, inputs)
    if not inputs and reading != ReadOptions(samples_in_columns=reading.samples_in_columns):
        raise InputError(
            "Options such as --columns and --decimal are for files. Save the data in one, "
            "or send it to standard input and give - as DATA."
        )
    solution = explain(
        TableFile(text, **asdict(reading)) if inputs else text,
        n_components,
        scale=scale,
        ddof=ddof,
        samples_in_columns=reading.samples_in_columns,
        matrix=matrix,
        missing=missing,
        lang=lang,
    )
    if plot is not None:
        solution.save_plot(plot)
    if form == "latex" and plot and plot.lower().endswith(".svg"):
        plot = None  # TeX cannot read it.
    is_file = Path(output).suffix  # Not a pipe or device.
    if plot is None and form in _PICTURES and is_file and solution.has_picture:
        plot = f"{Path(output).with_suffix('')}-projection.{_PICTURES[form]}"
        solution.save_plot(plot)
        click.echo(f"The picture is in {plot}.", err=True)
    # A document names its picture from its own folder.
    picture = Path(relpath(plot, Path(output).parent)).as_posix() if plot else ""
    if form == "json":
        show(solution.to_dict(), form, output, inputs)
    else:
        document = solution.document(draw=form == "html", picture=picture)
        show(document, form, output, inputs, has_maths=True)


def _text(words: Sequence[str]) -> str:
    context = click.get_current_context()
    for word in words:
        if word.startswith("-") and word.lstrip("-")[:1].isalpha():
            known = [name for parameter in context.command.params for name in parameter.opts]
            raise click.NoSuchOption(word, possibilities=known, ctx=context)
    if len(words) > 1 and any(map(names_a_file, words)):
        raise click.UsageError("Give one file, or the points in quotation marks.")
    return " ".join(words)
