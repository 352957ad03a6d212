"""A sheet made of rows of text cells, among which the table has to be found."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from operator import itemgetter

import numpy as np

from mainaxis.errors import InputError
from mainaxis.files.cells import Kind, Row, is_blank, kind_of
from mainaxis.files.layout import find_layout
from mainaxis.files.layout.edges import starts_with_total, without_footer
from mainaxis.files.layout.totals import Clues, Look, Totals
from mainaxis.files.numbers import Numbers
from mainaxis.files.options import ReadOptions
from mainaxis.files.sheet import EVERY_ROW, PIECE_CELLS, NoRowsError, Piece, Request, Sheet
from mainaxis.messages import Note


class Grid(Sheet):
    """``rows`` are all the rows or, unless ``is_whole``, the first ones."""

    def __init__(
        self,
        name: str,
        rows: list[Row],
        options: ReadOptions,
        separator: str | None = None,
        *,
        is_whole: bool = True,
    ) -> None:
        self.name, self.is_sampled_whole = name, is_whole
        self.numbers, self._keeps_totals = Numbers(options.decimal, separator), options.keep_totals
        rows = filled_rows(rows, options)
        self.layout = layout = find_layout(rows, options.header, name, separator == " ")
        self.names, self.row_names, self.notes = layout.names, layout.row_names, layout.notes
        rows = self.without_remarks(rows[layout.start :], is_last=is_whole)
        summed = [] if options.keep_totals else layout.numeric
        self.clues = Clues(rows, summed, len(self.names), options.decimal)
        self.totals = Totals(len(self.clues.summed))
        self._totals_found: dict[int, str] = {}
        if not options.keep_totals and starts_with_total(rows):
            self.note_totals([rows.pop(0)])
        self.rows = self.without_totals(rows, self.totals)
        if is_whole:  # only then can totals that stand above their rows be seen
            self.rows = self.without_totals(self.rows, Totals(len(self.clues.summed)), step=-1)
        if not self.rows:
            raise NoRowsError(f"{name} has a header but no rows of data below it.")
        self.sample = [self._padded(row.cells) for row in self.rows]

    def pieces(self, request: Request) -> Iterator[Piece]:
        step = max(1, PIECE_CELLS // len(self.names))
        for start in range(0, len(self.rows), step):
            rows = self.rows[start : start + step]
            yield self.piece(rows, request, (start + len(rows)) / len(self.rows))

    def all_notes(self) -> list[str]:
        if not (found := self._totals_found):
            return super().all_notes()
        line = min(found)
        note = Note("reading.totals", count=len(found), line=line, text=found[line])
        return [*super().all_notes(), note]

    def without_remarks(self, rows: list[Row], *, is_last: bool) -> list[Row]:
        """Return ``rows`` without blank lines, comments, repeated headers and the footer."""
        rows = [row for row in rows if not is_blank(row.cells)]
        if is_last:
            rows = without_footer(rows, self.layout, self.notes, self._keeps_totals)
        kept = [row for row in rows if not self._is_interruption(row.cells)]
        if len(kept) < len(rows):
            self.notes.append(Note("reading.between"))
        return kept

    def without_totals(self, rows: list[Row], totals: Totals, step: int = 1) -> list[Row]:
        values, looks = self.clues.read(rows)
        ordered, looks = rows[::step], looks[::step]
        if self.is_sampled_whole and len(rows) > 2:
            is_apart = step > 0 and rows[-1].line - rows[-2].line > rows[1].line - rows[0].line
            looks[-1] = max(looks[-1], Look.APART if is_apart else Look.OUTERMOST)
        self.note_totals([ordered[at] for at in totals.among(values[::step], looks)])
        return [row for row in rows if row.line not in self._totals_found]

    def note_totals(self, rows: Sequence[Row]) -> None:
        self._totals_found |= {row.line: row.excerpt for row in rows}

    def piece(self, rows: list[Row], request: Request, share_read: float) -> Piece:
        width, needed = len(self.names), max((0, *request.numeric, *self.layout.numeric)) + 1
        for row in rows:
            # Spaces cannot show which of a row's cells is the missing one.
            is_short = len(row.cells) < (width if self.layout.is_spaced else needed)
            if is_short or (len(row.cells) > width and not is_blank(row.cells[width:])):
                raise self._ragged(row)
        lines = np.array([row.line for row in rows], dtype=np.int64)
        if len(request.numeric) > 1:
            pick = itemgetter(*request.numeric)
            numeric = list(chain.from_iterable(pick(row.cells) for row in rows))
        else:
            numeric = [row.cells[at] for row in rows for at in request.numeric]
        values, own = self.convert(numeric, lines, request.numeric), rows

        def cells(position: int, rows: slice = EVERY_ROW) -> list[str]:
            return [row.cells[position] if position < len(row.cells) else "" for row in own[rows]]

        return Piece(values, cells, lines, share_read, not np.isnan(values).any())

    def _padded(self, cells: list[str]) -> list[str]:
        width = len(self.names)
        return cells if len(cells) == width else (cells + [""] * width)[:width]

    def _is_interruption(self, cells: list[str]) -> bool:
        if cells[0].startswith("#") and kind_of(cells[0]) is Kind.WORD:
            return len(cells) != len(self.names) or cells[0] == "#" or is_blank(cells[1:])
        # A header of numbers could be a row of data too.
        return cells == self.layout.header and any(kind_of(cell) is Kind.WORD for cell in cells)

    def _ragged(self, row: Row) -> InputError:
        count, width = len(row.cells), len(self.names)
        advice = (
            "Put quotation marks round a cell that contains the separator"
            if count > width
            else "Complete the row, writing NA for a missing value"
        )
        return InputError(
            f"{self.place(row.line)} has {count:,} field{'s' * (count != 1)} where the table "
            f"has {width:,}. {advice}, or name the separator with --sep."
        )


class Turned(Grid):
    """A table that has its samples in columns, turned so that they are rows."""

    def __init__(
        self, name: str, rows: list[Row], options: ReadOptions, separator: str | None = None
    ) -> None:
        rows = filled_rows(rows, options)
        # A title or a note fills one cell, or, split at its spaces, holds no number.
        body = [row for row in rows if any(kind_of(cell) is Kind.NUMBER for cell in row.cells[1:])]
        width = max((len(row.cells) for row in body), default=0)
        table = [
            row
            for row in rows
            if not is_blank(row.cells[1:])
            and (
                len(row.cells) >= width - 1 or (body and body[0].line <= row.line <= body[-1].line)
            )
        ]
        grid = [row.cells for row in table]
        if len(grid) > 1 and len(grid[0]) == width - 1 and table[0] not in body[:1]:
            grid[0] = ["", *grid[0]]
        for row, cells in zip(table, grid, strict=True):
            if len(cells) != width:
                raise InputError(
                    f"{name}, line {row.line:,} has {len(cells):,} fields where the table has "
                    f"{width:,}. Complete the row, writing NA for a missing value."
                )
        self._lines = [row.line for row in table]
        turned = [Row(at, list(cells)) for at, cells in enumerate(zip(*grid, strict=True), 1)]
        super().__init__(name, turned, replace(options, skip=None), separator)
        if len(table) < len(rows):
            self.notes.append(Note("reading.around", count=len(rows) - len(table)))

    def place(self, line: int, position: int | None = None) -> str:
        where = "" if position is None else f", line {self._lines[position]:,}"
        return f"{self.name}{where}, column {line:,}"


def filled_rows(rows: list[Row], options: ReadOptions) -> list[Row]:
    return [row for row in rows if row.line > (options.skip or 0) and not is_blank(row.cells)]
