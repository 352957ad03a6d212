"""What the commands show: results on standard output, notes and progress on standard error."""

from __future__ import annotations

import json
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click
import numpy as np

from mainaxis.document import Document
from mainaxis.document.model import printable
from mainaxis.errors import InputError
from mainaxis.files.atomic import PathLike, atomic_output
from mainaxis.files.table import Table
from mainaxis.messages import say, translated

_MANY_NUMBERS = 200_000
FORMATS = {
    ".txt": "text",
    ".md": "markdown",
    ".tex": "latex",
    ".html": "html",
    ".htm": "html",
    ".json": "json",
}


def chosen_format(form: str | None, as_json: bool, output: str) -> str:
    """Return the format that --format, --json and -o ask for."""
    if as_json and form not in (None, "json"):
        raise click.UsageError(f"Give --json or --format {form}, not both.")
    if as_json or form:
        return form or "json"
    suffix = Path(output).suffix.lower()
    if suffix and suffix not in FORMATS:
        advice = "For a PDF, write a .tex file and run xelatex on it, or print the .html page."
        raise InputError(f"Cannot write a {suffix} file. Use {', '.join(FORMATS)}. {advice}")
    return FORMATS.get(suffix, "text")


def rendered(content: Document | Mapping[str, Any], form: str, width: int) -> str:
    """A mapping is JSON, with a key to a line, and null for what is not finite."""
    if isinstance(content, Mapping):
        lines = (f"  {json.dumps(key)}: {_as_json(own)}" for key, own in content.items())
        return "{\n" + ",\n".join(lines) + "\n}\n"
    text: str = content.to_text(width) if form == "text" else getattr(content, f"to_{form}")()
    return text.rstrip("\n") + "\n"


def show(
    content: Document | Mapping[str, Any],
    form: str,
    output: str = "-",
    inputs: Iterable[PathLike] = (),
    has_maths: bool = False,
) -> None:
    """Print ``content``, or write it to the file ``output``. Maths is piped as UTF-8."""
    width = shutil.get_terminal_size((100, 24)).columns if output == "-" else 100
    text = rendered(content, form, width)
    if output == "-":  # Markdown, LaTeX and HTML are UTF-8, whatever the console is
        is_for_console = form == "text" and (sys.stdout.isatty() or not has_maths)
        click.echo(text if is_for_console else text.encode(), nl=False)
        return
    with atomic_output(output, inputs) as partial:
        partial.write_text(text, "utf-8")


def show_notes(notes: Iterable[str], lang: str = "en") -> None:
    for note in notes:
        click.echo(say("command.note", lang) + printable(translated(note, lang)), err=True)


@contextmanager
def progress(table: Table | None, action: str = "Reading") -> Iterator[None]:
    """Show a bar on a terminal while ``table`` is read, unless it is small."""
    with ExitStack() as stack:
        if table and sys.stderr.isatty() and not table.is_small:
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            task = stack.enter_context(bar).add_task(action, total=None)
            table.on_progress = lambda share: bar.update(task, completed=share, total=1)
            stack.callback(setattr, table, "on_progress", None)
        yield


def _as_json(value: Any) -> str:
    if not isinstance(value, np.ndarray) or value.size < _MANY_NUMBERS:
        return json.dumps(_plain(value))
    import polars  # which writes the same numbers several times as fast

    return polars.DataFrame({"": value[None]}).write_ndjson().removeprefix('{"":').rstrip("}\n")


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.ndarray | np.generic | float):
        array = np.asarray(value)
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            array = np.where(np.isfinite(array), array.astype(object), np.array(None))
        return array.tolist()
    return value
