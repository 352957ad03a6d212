"""``mainaxis explain``: a worked solution, in fractions and radicals."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Sequence
from dataclasses import asdict
from os.path import relpath
from pathlib import Path

import click

from mainaxis.cli.options import n_components_of
from mainaxis.cli.options import Command, ddof_option, lang_option, missing_option, reading_options
from mainaxis.errors import InputError
from mainaxis.exact import explain
from mainaxis.exact.readable import Readable
from mainaxis.exact.reading import names_a_file
from mainaxis.files.atomic import atomic_output, check_output
from mainaxis.files.options import ReadOptions, TableFile
from mainaxis.result import Missing

_FORMATS = {
    ".txt": "text",
    ".md": "markdown",
    ".tex": "latex",
    ".html": "html",
    ".htm": "html",
    ".json": "json",
}
# These cannot hold a picture, so it goes beside them.
_PICTURES = {"markdown": "png", "latex": "pdf"}
_WIDEST = 100


def _file_or_none(_context: object, _option: object, name: str | None) -> str | None:
    return None if name == "-" else name


def document_options(command: Command) -> Command:
    """Declare ``lang``, ``form``, ``as_json`` and ``output``."""
    forms = click.Choice(list(dict.fromkeys(_FORMATS.values())), case_sensitive=False)
    for option in (
        click.option(
            "-o",
            "--output",
            metavar="OUT",
            callback=_file_or_none,
            help="Write here: .html, .tex, .md, .txt.",
        ),
        click.option("--json", "as_json", is_flag=True, help="The same as --format json."),
        click.option(
            "--format", "form", type=forms, help="By default text, or as OUT's name ends."
        ),
        lang_option,
    ):
        command = option(command)
    return command


def chosen_format(form: str | None, as_json: bool, output: str | None) -> str:
    if as_json and form not in (None, "json"):
        raise click.UsageError(f"Give --json or --format {form}, not both.")
    if as_json or form or output is None:
        return "json" if as_json else form or "text"
    suffix = Path(output).suffix.lower()
    if suffix and suffix not in _FORMATS:
        advice = "For a PDF, write a .tex file and run xelatex on it, or print the .html page."
        raise InputError(f"Cannot write a {suffix} file. Use {', '.join(_FORMATS)}. {advice}")
    return _FORMATS.get(suffix, "text")


def write(
    content: Readable,
    form: str,
    output: str | None,
    inputs: Sequence[str | Path],
    picture: str = "",
) -> None:
    on_screen = output is None and sys.stdout.isatty()
    width = min(shutil.get_terminal_size().columns - 1, _WIDEST) if on_screen else 80
    forms = {
        "text": lambda: content.to_text(width),
        "markdown": lambda: content.to_markdown(picture),
        "latex": lambda: content.to_latex(picture),
        "html": content.to_html,
        "json": content.to_json,
    }
    text = forms[form]().rstrip("\n") + "\n"
    if output is None:
        click.echo(text if on_screen else text.encode(), nl=False)
        return
    with atomic_output(output, inputs) as partial:
        partial.write_text(text, "utf-8")


# Unknown options are let through so that the data may start with a minus sign.
@click.command("explain", context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, required=True, metavar="DATA")
@click.option(
    "-k",
    "--components",
    metavar="K",
    callback=n_components_of,
    help="Keep K components, or a share (0.85 or 85%).",
)
@click.option("--scale", is_flag=True, help="Standardise: analyse the correlation matrix.")
@ddof_option
@missing_option
@click.option("--matrix", is_flag=True, help="DATA is a covariance or correlation matrix.")
@document_options
@click.option("--plot", metavar="OUT", help="Draw the projection: .png, .svg or .pdf.")
@reading_options
def command(
    words: tuple[str, ...],
    components: float | None,
    scale: bool,
    ddof: int,
    missing: Missing,
    matrix: bool,
    lang: str,
    form: str | None,
    as_json: bool,
    output: str | None,
    plot: str | None,
    reading: ReadOptions,
) -> None:
    """Work out a small PCA step by step, in fractions and radicals.

    DATA is points in quotation marks, as in "2,4; 3,3; 4,2; 5,5" or "(2,0) (2,1) (3,0)"; or a file
    of such points or with a table; or - for standard input.
    """
    text, form = _text(words), chosen_format(form, as_json, output)
    inputs = ["/dev/stdin" if text == "-" else text] if names_a_file(text) else []
    for path in filter(None, (output, plot)):
        check_output(path, inputs)
    if not inputs and reading != ReadOptions(samples_in_columns=reading.samples_in_columns):
        raise InputError(
            "Options such as --columns and --decimal are for files. Save the data in one, "
            "or send it to standard input and give - as DATA."
        )
    solution = explain(
        TableFile(text, **asdict(reading)) if inputs else text,
        components,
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
    is_document = form in _PICTURES and Path(output or "").suffix  # Not a pipe or device.
    if plot is None and output and is_document and solution.has_picture:
        plot = f"{Path(output).with_suffix('')}-projection.{_PICTURES[form]}"
        solution.save_plot(plot)
        click.echo(f"The picture is in {plot}.", err=True)
    write(solution, form, output, inputs, _seen_from(output, plot) if plot else "")


def _text(words: Sequence[str]) -> str:
    context = click.get_current_context()
    for word in words:
        if word.startswith("-") and word.lstrip("-")[:1].isalpha():
            known = [name for parameter in context.command.params for name in parameter.opts]
            raise click.NoSuchOption(word, possibilities=known, ctx=context)
    if len(words) > 1 and any(map(names_a_file, words)):
        raise click.UsageError("Give one file, or the points in quotation marks.")
    return " ".join(words)


def _seen_from(output: str | None, picture: str) -> str:
    """A document names its picture from its own folder."""
    return Path(relpath(picture, Path(output or "").parent)).as_posix()
