"""CSV and its relatives, streamed.

Python's ``csv`` module reads the first and last chunks, where titles and notes stand, so that a
small file never pays for importing Polars. Polars reads the chunks between. It hands back any
chunk that is not one regular row on each line, and ``csv`` then reads it or names the fault.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from copy import deepcopy
from itertools import filterfalse
from pathlib import Path

import numpy as np

from mainaxis.errors import InputError
from mainaxis.files import limits
from mainaxis.files.cells import Kind, Row, kind_of
from mainaxis.files.formats.dialect import find_dialect
from mainaxis.files.formats.text import Text
from mainaxis.files.grid import Grid, Turned
from mainaxis.files.options import ReadOptions
from mainaxis.files.sheet import Piece, Request, Sheet
from mainaxis.messages import Note

_SEPARATORS = {"\t": "tabs", ";": "semicolons", " ": "spaces"}
_LEGIBLE_ROWS = 200


def open_sheet(path: Path, name: str, options: ReadOptions) -> Sheet:
    if not options.samples_in_columns:
        return Delimited(Text(path, name, options.encoding, options.skip), options)
    rows, separator = all_rows(path, name, options)
    return Turned(name, rows, options, separator)


def all_rows(path: Path, name: str, options: ReadOptions) -> tuple[list[Row], str]:
    text = Text(path, name, options.encoding, options.skip)
    head, line, _ = _head(text, options)
    # Unless they are a table to be turned, the rows may be one triangle of a matrix.
    dialect = find_dialect(head, options.sep, is_ragged=not options.samples_in_columns)
    rows, cells = list[Row](), 0
    for number, (chunk, _) in enumerate(text.chunks()):
        own = chunk.decode() if number else head
        for row in dialect.rows(own, line, name):
            rows.append(row)
            cells += len(row.cells)
        limits.check_held_cells(cells, name, "Save it with one row for each sample, or as .npy.")
        line += _count_lines(own)
    _require_legible(rows, text, options)
    return rows, dialect.separator


class Delimited(Grid):
    row_word = "line"

    def __init__(self, text: Text, options: ReadOptions) -> None:
        head, first_line, is_whole = _head(text, options)
        self._text, self._dialect = text, find_dialect(head, options.sep)
        self._line_after_head = first_line + _count_lines(head)
        rows = list(self._dialect.rows(head, first_line, text.name))
        _require_legible(rows, text, options)
        separator = self._dialect.separator
        super().__init__(text.name, rows, options, separator, is_whole=is_whole)
        if options.sep is None and separator != ",":
            key = _SEPARATORS.get(separator, "separator")
            self.notes.insert(0, Note(f"reading.{key}", separator=separator))
        self._is_encoding_given = options.encoding is not None

    def all_notes(self) -> list[str]:
        encoding = self._text.encoding or "utf-8"
        if self._is_encoding_given or encoding.startswith("utf-8"):
            return super().all_notes()
        return [Note("reading.encoding", encoding=encoding), *super().all_notes()]

    def pieces(self, request: Request) -> Iterator[Piece]:
        if self.is_sampled_whole:
            yield from super().pieces(request)
            return
        from mainaxis.files.formats.bulk import Bulk

        chunks = self._text.chunks()
        next(chunks)
        yield self.piece(self.rows, request, self._text.share_read)
        bulk = Bulk(self, self._dialect, request)
        line, totals = self._line_after_head, deepcopy(self.totals)
        for (chunk, is_last), parsed in bulk.parsed(chunks):
            if parsed is None:
                text = chunk.decode()
                rows = list(self._dialect.rows(text, line, self.name))
                rows = self.without_totals(self.without_remarks(rows, is_last=is_last), totals)
                yield self.piece(rows, request, self._text.share_read)
                line += _count_lines(text)
            else:
                lines = np.arange(line, line := line + len(parsed.drafted.values))
                yield from bulk.pieces(parsed, lines, totals, self._text.share_read)


def _head(text: Text, options: ReadOptions) -> tuple[str, int, bool]:
    """Return the first chunk below the skipped lines, its first line, and whether it is all."""
    chunk, is_whole = next(text.chunks())
    skip = options.skip or 0
    return b"".join(chunk.splitlines(True)[skip:]).decode(), skip + 1, is_whole


def _require_legible(rows: list[Row], text: Text, options: ReadOptions) -> None:
    """A few signs say little of the encoding, and a wrong one would turn numbers into words."""
    encoding = text.encoding or "utf-8"
    if options.encoding or encoding.startswith("utf"):
        return
    for row in rows[:_LEGIBLE_ROWS]:
        for cell in filterfalse(str.isascii, row.cells):
            western = cell.encode(encoding, "replace").decode("cp1252", "replace")
            has_digit = re.search("[0-9]", cell)
            if has_digit and kind_of(cell) is Kind.WORD and kind_of(western) is Kind.NUMBER:
                raise InputError(
                    f"{text.name}, line {row.line:,}: a cell is {western!r} or {cell!r}, depending "
                    f"on the encoding. Give --encoding cp1252 or --encoding {encoding}."
                )


def _count_lines(text: str) -> int:
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)
