"""CSV and its relatives, streamed.

Python's ``csv`` module reads the first and last chunks, where titles and notes stand, so that a
small file never pays for importing Polars. Polars reads the chunks between. It hands back any
chunk that is not one regular row on each line, and ``csv`` then reads it or names the fault.
"""

from __future__ import annotations

from collections.abc import Iterator
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mainaxis.arrays import Array
from mainaxis.files import limits
from mainaxis.files.cells import Row
from mainaxis.files.formats.dialect import Dialect, find_dialect
from mainaxis.files.formats.text import Text
from mainaxis.files.grid import Grid, Turned
from mainaxis.files.layout.totals import Totals
from mainaxis.files.options import ReadOptions
from mainaxis.files.sheet import PIECE_CELLS, Piece, Request, Sheet
from mainaxis.messages import Note

if TYPE_CHECKING:
    from mainaxis.files.formats.frames import Draft

_WIDEST_FRAME = 2_000  # beyond it, Polars spends longer on the columns than on the cells
_SEPARATORS = {"\t": "tabs", ";": "semicolons", " ": "spaces"}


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
    return rows, dialect.separator


class Delimited(Grid):
    row_word = "line"

    def __init__(self, text: Text, options: ReadOptions) -> None:
        head, first_line, is_whole = _head(text, options)
        self._text, self._dialect = text, find_dialect(head, options.sep)
        self._line_after_head = first_line + _count_lines(head)
        self._tries_numbers = True
        rows = list(self._dialect.rows(head, first_line, text.name))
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
        from mainaxis.files.formats import frames

        chunks = self._text.chunks()
        next(chunks)
        yield self.piece(self.rows, request, self._text.share_read)
        line, totals = self._line_after_head, deepcopy(self.totals)
        for (chunk, is_last), drafted in frames.ahead(partial(self._draft, request), chunks):
            if drafted is None:
                text = chunk.decode()
                rows = list(self._dialect.rows(text, line, self.name))
                rows = self.without_totals(self.without_remarks(rows, is_last=is_last), totals)
                yield self.piece(rows, request, self._text.share_read)
                line += _count_lines(text)
            else:
                lines = np.arange(line, line := line + len(drafted.values))
                yield from self._finished(drafted, lines, request, totals)

    def _finished(
        self, drafted: Draft, lines: Array, request: Request, totals: Totals
    ) -> Iterator[Piece]:
        """Yield a chunk that Polars parsed, without its totals, in equal pieces."""
        from mainaxis.files.formats import frames

        if found := totals.among(*frames.signs_of_totals(drafted, self, request, self.clues)):
            self.note_totals([*map(_row, lines[found].tolist(), drafted.frame[found].rows())])
            kept = np.delete(np.arange(len(lines)), found)
            drafted, lines = drafted.only(kept), lines[kept]
        step = len(lines) // (1 + drafted.values.size // PIECE_CELLS) + 1
        for start in range(0, len(lines), step):
            rows, share = slice(start, start + step), self._text.share_read
            yield frames.finish(drafted.only(rows), self, request, lines[rows], share)

    def _draft(self, request: Request, item: tuple[bytes, bool]) -> Draft | None:
        """Parse a chunk with Polars, or return None if it needs a closer look."""
        import polars as pl

        from mainaxis.files.formats.frames import draft

        chunk, is_last = item
        separator, width = self._dialect.separator, len(self.names)
        is_simple = self._dialect == Dialect(separator) and separator.isascii()
        if is_last or width > _WIDEST_FRAME or not is_simple:
            return None
        if separator == " " and b'"' not in chunk:
            chunk = _squeezed(chunk)
        numbers = self.numbers
        # Polars would take a thousands point for a decimal one, even among decimal commas.
        as_numbers = self._tries_numbers and (numbers.trusts_points or b"." not in chunk)
        numeric = set(request.numeric) - {*request.text, *numbers.units, *numbers.grouped}
        numeric = numeric if as_numbers else set()
        schema = {str(at): pl.Float64 if at in numeric else pl.String for at in range(width)}
        try:
            # Every column is parsed, since Polars does not check the fields that it skips.
            frame = pl.read_csv(
                chunk,
                has_header=False,
                separator=separator,
                schema=schema,
                decimal_comma=numbers.decimal == "," != separator,
            )
        except (pl.exceptions.PolarsError, OSError):
            if not as_numbers:
                return None
            self._tries_numbers = False  # "NA" or "$5": from here on, read the cells as text
            return self._draft(request, item)
        drafted = draft(frame, self, request)
        return drafted if self._is_regular(chunk, drafted) else None

    def _is_regular(self, chunk: bytes, drafted: Draft) -> bool:
        """Whether each line gave one row of data. Polars pads short and blank lines with nulls."""
        frame, separator = drafted.frame, self._dialect.separator
        codes = np.frombuffer(chunk, np.uint8)
        if np.count_nonzero(codes == ord("\n")) != frame.height:
            return False
        if not drafted.is_complete:
            gaps = np.isnan(drafted.values)
            rows = [_row(0, cells) for cells in frame[np.flatnonzero(gaps.all(axis=1))].rows()]
            if len(self.without_remarks(rows, is_last=False)) < len(rows):
                return False
        if frame[:, -1].null_count() == 0:
            return True
        is_separator = codes == ord(separator)
        if b'"' in chunk:
            is_separator &= ~np.logical_xor.accumulate(codes == ord('"'))
        return bool(np.count_nonzero(is_separator) == frame.height * (frame.width - 1))


def _row(line: int, cells: tuple[object, ...]) -> Row:
    return Row(line, ["" if cell is None else str(cell) for cell in cells])


def _head(text: Text, options: ReadOptions) -> tuple[str, int, bool]:
    """Return the first chunk below the skipped lines, its first line, and whether it is all."""
    chunk, is_whole = next(text.chunks())
    skip = options.skip or 0
    return b"".join(chunk.splitlines(True)[skip:]).decode(), skip + 1, is_whole


def _count_lines(text: str) -> int:
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


def _squeezed(chunk: bytes) -> bytes:
    """Return aligned text with one space between cells and none at the ends of a line."""
    codes = np.frombuffer(chunk.replace(b"\t", b" ").replace(b"\r\n", b"\n"), np.uint8)
    is_spare = codes == ord(" ")
    is_spare[1:] &= codes[:-1] <= ord(" ")
    return bytes(codes[~is_spare]).replace(b" \n", b"\n")
