"""The middle of a long text file, parsed by Polars a chunk at a time, on threads."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import polars as pl

from mainaxis.arrays import Array, Floats
from mainaxis.files.cells import Row
from mainaxis.files.formats.dialect import Dialect
from mainaxis.files.formats.frames import Draft, draft, finish, texts
from mainaxis.files.grid import Grid
from mainaxis.files.layout.totals import CLUE, Totals
from mainaxis.files.numbers import rough_values
from mainaxis.files.sheet import PIECE_CELLS, Piece, Request

_AHEAD = 2
_WIDEST = 2_000  # columns; beyond them, Polars spends longer on the columns than on the cells

Chunk = tuple[bytes, bool]  # and whether it is the last


class Parsed(NamedTuple):
    drafted: Draft
    clues: tuple[Floats, Array]  # as `Clues.read` gives them


class Bulk:
    def __init__(self, grid: Grid, dialect: Dialect, request: Request) -> None:
        self._grid, self._request, self._separator = grid, request, dialect.separator
        is_simple = dialect == Dialect(dialect.separator) and dialect.separator.isascii()
        self._is_fit, self._tries_numbers = is_simple and len(grid.names) <= _WIDEST, True

    def parsed(self, chunks: Iterable[Chunk]) -> Iterator[tuple[Chunk, Parsed | None]]:
        """Yield each chunk in order, with its rows, or with None if it needs a closer look."""
        pending: deque[tuple[Chunk, Future[Parsed | None]]] = deque()
        with ThreadPoolExecutor(_AHEAD) as pool:
            for chunk in chunks:
                pending.append((chunk, pool.submit(self._parse, *chunk)))
                if len(pending) > _AHEAD:
                    oldest, future = pending.popleft()
                    yield oldest, future.result()
            yield from ((chunk, future.result()) for chunk, future in pending)

    def pieces(self, parsed: Parsed, lines: Array, totals: Totals, share: float) -> Iterator[Piece]:
        """Yield a chunk's rows, without the totals, in equal pieces."""
        drafted = parsed.drafted
        if found := totals.among(*parsed.clues):
            self._grid.note_totals([*map(_row, lines[found].tolist(), drafted.frame[found].rows())])
            kept = np.delete(np.arange(len(lines)), found)
            drafted, lines = drafted.only(kept), lines[kept]
        step = len(lines) // (1 + drafted.values.size // PIECE_CELLS) + 1
        for start in range(0, len(lines), step):
            rows = slice(start, start + step)
            yield finish(drafted.only(rows), self._grid, self._request, lines[rows], share)

    def _parse(self, chunk: bytes, is_last: bool) -> Parsed | None:
        if is_last or not self._is_fit:
            return None
        if self._separator == " " and b'"' not in chunk:
            chunk = _squeezed(chunk)
        request, numbers = self._request, self._grid.numbers
        # Polars would take a thousands point for a decimal one, even among decimal commas.
        as_numbers = self._tries_numbers and (numbers.trusts_points or b"." not in chunk)
        plain = {*request.numeric} - {*request.text, *numbers.units, *numbers.grouped}
        try:
            # Every column is parsed, since Polars does not check the fields that it skips.
            frame = pl.read_csv(
                chunk,
                has_header=False,
                separator=self._separator,
                schema={
                    str(at): pl.Float64 if as_numbers and at in plain else pl.String
                    for at in range(len(self._grid.names))
                },
                decimal_comma=numbers.decimal == "," != self._separator,
            )
        except (pl.exceptions.PolarsError, OSError):
            if not as_numbers:
                return None
            self._tries_numbers = False  # "NA" or "$5": from here on, read the cells as text
            return self._parse(chunk, is_last)
        drafted = draft(frame, self._grid, request.numeric)
        return Parsed(drafted, self._clues(drafted)) if self._is_regular(chunk, drafted) else None

    def _is_regular(self, chunk: bytes, drafted: Draft) -> bool:
        """Whether each line gave one row of data. Polars pads short and blank lines with nulls."""
        frame, separator = drafted.frame, self._separator
        codes = np.frombuffer(chunk, np.uint8)
        if np.count_nonzero(codes == ord("\n")) != frame.height:
            return False
        if not drafted.is_complete:
            gaps = np.isnan(drafted.values)
            rows = [_row(0, cells) for cells in frame[np.flatnonzero(gaps.all(axis=1))].rows()]
            if len(self._grid.without_remarks(rows, is_last=False)) < len(rows):
                return False
        if frame[:, -1].null_count() == 0:
            return True
        is_separator = codes == ord(separator)
        if b'"' in chunk:
            is_separator &= ~np.logical_xor.accumulate(codes == ord('"'))
        return bool(np.count_nonzero(is_separator) == frame.height * (frame.width - 1))

    def _clues(self, drafted: Draft) -> tuple[Floats, Array]:
        clues, numeric = self._grid.clues, self._request.numeric
        frame, values, is_complete = drafted
        looks = np.zeros(frame.height, np.int8)
        for at in {*clues.searched} - {*numeric}:
            cells = texts(frame[str(at)])
            telling = cells.filter(cells.str.contains(CLUE)).unique()
            if found := {cell: int(clues.look_of(cell, at)) for cell in telling}:
                looks = np.maximum(looks, cells.replace_strict(found, default=0).to_numpy())
        if {*clues.summed} <= {*numeric}:
            values = values.T[[*map(numeric.index, clues.summed)]].T  # still column by column
        else:
            _, values, is_complete = draft(frame, self._grid, clues.summed)
        if not is_complete:
            values = np.array(values, order="F")
            for column, at in zip(values.T, clues.summed, strict=True):
                unread, cells = np.flatnonzero(~np.isfinite(column)), frame[str(at)]
                column[unread] = 0
                if cells.dtype == pl.String and at in numeric:  # "1 234" and "(3)" are no gaps
                    column[unread] = rough_values(texts(cells[unread]).to_list(), clues.decimal)
        return values, looks


def _row(line: int, cells: tuple[object, ...]) -> Row:
    return Row(line, ["" if cell is None else str(cell) for cell in cells])


def _squeezed(chunk: bytes) -> bytes:
    """Return aligned text with one space between cells and none at the ends of a line."""
    codes = np.frombuffer(chunk.replace(b"\t", b" ").replace(b"\r\n", b"\n"), np.uint8)
    is_spare = codes == ord(" ")
    is_spare[1:] &= codes[:-1] <= ord(" ")
    return bytes(codes[~is_spare]).replace(b" \n", b"\n")
