"""Files and text. Either may hold typed points, or a table as a spreadsheet writes it."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mainaxis.exact import limits
from mainaxis.exact.reading import typed
from mainaxis.exact.reading.points import Layout, Points
from mainaxis.exact.reading.spelling import PLAIN, faults_in
from mainaxis.files.options import ReadOptions, options_of

if TYPE_CHECKING:
    from mainaxis.files.formats import File


def names_a_file(data: object) -> bool:
    """Typed points have digits; a name has none, or ends like ``.csv``, or is really there."""
    if not isinstance(data, str):
        return isinstance(data, os.PathLike)
    if len(data) > 4096 or "\n" in data or not data.strip():
        return False
    named = re.search(r"\.(?![eE][0-9])[A-Za-z]\w*$|^[^\d,;()\[\]]+$", data)
    return bool(named and ";" not in data and data.isprintable()) or os.path.exists(data)


def from_text(text: str, layout: Layout) -> Points:
    limits.check_length(text, "The text")
    if not typed.is_table(text):
        return _from_typed(text, layout)
    from tempfile import TemporaryDirectory

    from mainaxis.exact.reading.tables import from_tables
    from mainaxis.files.formats import File

    with TemporaryDirectory(prefix="mainaxis-") as folder:  # The reader of tables takes files.
        path = Path(folder, "table.txt")
        path.write_bytes(text.encode(errors="replace"))
        file = File(str(path))
        file.name = "the pasted table"
        return from_tables([file], ReadOptions(encoding="utf-8"), layout)


def from_file(path: Any, layout: Layout) -> Points:
    from mainaxis.exact.reading.tables import from_tables
    from mainaxis.files.formats import find_files

    files, options = find_files(path), options_of(path)
    if options.samples_in_columns and not layout.matrix:
        layout = layout._replace(samples_in_columns=True)
    describes_a_table = replace(options, encoding=None, samples_in_columns=False) != ReadOptions()
    if len(files) > 1 or describes_a_table or not (text := _typed_text(files[0], options)):
        return from_tables(files, options, layout)
    with faults_in(files[0].name):
        return _from_typed(text, layout)


def _typed_text(file: File, options: ReadOptions) -> str:
    """Return the text of ``file`` if it holds typed points, and otherwise nothing."""
    from mainaxis.files.formats.text import Text

    if file.format != "delimited":
        return ""
    text = ""
    for chunk, _ in Text(file.path, file.name, options.encoding, None).chunks():
        if not text and not typed.is_points(chunk.decode()):
            break
        text += chunk.decode()
        limits.check_length(text, file.name)
    return text


def _from_typed(text: str, layout: Layout) -> Points:
    rows = typed.parse_rows(text, triangle=layout.matrix)
    points = Points(rows, in_fractions="/" in text.translate(PLAIN))
    return points.transposed() if layout.samples_in_columns else points
