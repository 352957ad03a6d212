"""Numbers out of a Polars frame, whose columns are numeric already or text."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

from mainaxis.arrays import Array, Floats
from mainaxis.files.layout.totals import ANY_WORD, Clues
from mainaxis.files.sheet import EVERY_ROW, Piece, Request, Sheet

_AHEAD = 2
Item = TypeVar("Item")
Done = TypeVar("Done")


class Draft(NamedTuple):
    """What Polars made of a frame. The cells that it could not read are NaN so far."""

    frame: pl.DataFrame
    values: Floats
    is_complete: bool

    def only(self, rows: slice | Array) -> Draft:
        return Draft(self.frame[rows], self.values[rows], self.is_complete)


def draft(frame: pl.DataFrame, sheet: Sheet, request: Request) -> Draft:
    """Read the plain numbers. ``frame`` names its columns by their positions in the sheet."""
    names = [str(at) for at in request.numeric]
    numeric = frame if names == frame.columns else frame.select(names)
    if pl.String in numeric.dtypes:
        numbers = sheet.numbers
        dressed = {*numbers.units, *numbers.grouped} & set(request.numeric)
        numeric = numeric.with_columns(
            _undressed(pl.col(str(at)), numbers.units.get(at, ""), numbers.decimal)
            for at in dressed
            if numeric.schema[str(at)] == pl.String
        )
        text = pl.col(pl.String).str.strip_chars(" ")
        if not numbers.trusts_points:
            text = pl.when(~text.str.contains(".", literal=True)).then(text)
        if numbers.decimal == ",":
            text = text.str.replace(",", ".", literal=True)
        numeric = numeric.with_columns(text.cast(pl.Float64, strict=False))
    if set(numeric.dtypes) - {pl.Float64}:
        numeric = numeric.cast(pl.Float64)
    values = numeric.to_numpy() if numeric.width else np.empty((frame.height, 0))
    return Draft(frame, values, bool(np.isfinite(values).all()))


def finish(drafted: Draft, sheet: Sheet, request: Request, lines: Array, share: float) -> Piece:
    """Read the remaining cells one by one: marks for gaps, currency, and faults to report."""
    values, frame = drafted.values, drafted.frame
    if not drafted.is_complete:
        values = np.require(values, requirements="W")
        unread = ~np.isfinite(values)
        for column in np.flatnonzero(unread.any(axis=0)).tolist():
            position = request.numeric[column]
            series = frame[str(position)]
            is_text = series.dtype == pl.String
            rows = np.flatnonzero(unread[:, column] if is_text else np.isinf(values[:, column]))
            cells = _texts(series.gather(rows))
            distinct = cells.arg_unique().sort()
            read = sheet.convert(cells[distinct].to_list(), lines[rows[distinct]], [position])
            if len(rows):
                values[rows, column] = cells.replace_strict(cells[distinct], read[:, 0]).to_numpy()
    is_complete = drafted.is_complete or not np.isnan(values).any()
    return Piece(values, partial(_column, frame), lines, share, is_complete)


def signs_of_totals(
    drafted: Draft, sheet: Sheet, request: Request, clues: Clues
) -> tuple[Floats, Array]:
    """Return what `Clues.read` does for rows of text."""
    frame, looks = drafted.frame, np.zeros(drafted.frame.height, np.int8)
    for at in clues.searched:
        if (cells := frame[str(at)]).dtype == pl.String:
            worded = cells.filter(cells.str.contains(ANY_WORD)).unique()
            if found := {cell: int(clues.look_of(cell, at)) for cell in worded}:
                looks = np.maximum(looks, cells.replace_strict(found, default=0).to_numpy())
    if request.numeric[:: clues.step] == clues.summed:
        values, is_complete = drafted.values[:, :: clues.step], drafted.is_complete
    else:
        _, values, is_complete = draft(frame, sheet, Request(clues.summed))
    return values if is_complete else np.nan_to_num(values), looks


def ahead(work: Callable[[Item], Done], items: Iterable[Item]) -> Iterator[tuple[Item, Done]]:
    """Yield each item with its result, in order, while threads work on the next few."""
    pending: deque[tuple[Item, Future[Done]]] = deque()
    with ThreadPoolExecutor(_AHEAD) as pool:
        for item in items:
            pending.append((item, pool.submit(work, item)))
            if len(pending) > _AHEAD:
                oldest, future = pending.popleft()
                yield oldest, future.result()
        for item, future in pending:
            yield item, future.result()


def _undressed(cells: pl.Expr, unit: str, decimal: str | None) -> pl.Expr:
    """Take the column's unit and thousands marks off the cells that have them in the usual way."""
    cells = cells.str.strip_chars(" ")
    if unit:
        cells = cells.str.replace(f"^{re.escape(unit)}|{re.escape(unit)}$", "")
    if decimal is None:
        return cells
    mark = "," if decimal == "." else "."
    is_grouped = cells.str.contains(rf"^-?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{decimal}]\d+)? ?$")
    return pl.when(is_grouped).then(cells.str.replace_all(mark, "", literal=True)).otherwise(cells)


def _column(frame: pl.DataFrame, position: int, rows: slice = EVERY_ROW) -> list[str]:
    return _texts(frame[str(position)][rows]).to_list()


def _texts(series: pl.Series) -> pl.Series:
    return series.cast(pl.String).fill_null("")
