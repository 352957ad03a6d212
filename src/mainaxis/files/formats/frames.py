"""Numbers out of a Polars frame, whose columns are numeric already or text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from mainaxis.arrays import Array, Floats
from mainaxis.files.sheet import EVERY_ROW, Piece, Request, Sheet

# Polars casts column by column, which is slow for thousands. No mix of these loses a digit.
_WIDENED_BY_NUMPY = {pl.Float64, pl.Float32, pl.Int64, pl.Int32, pl.Int16, pl.UInt16, pl.UInt8}


class Draft(NamedTuple):
    """What Polars made of a frame. The cells that it could not read are NaN so far."""

    frame: pl.DataFrame
    values: Floats
    is_complete: bool

    def only(self, rows: slice | Array) -> Draft:
        return Draft(self.frame[rows], self.values[rows], self.is_complete)


def draft(frame: pl.DataFrame, sheet: Sheet, positions: Sequence[int]) -> Draft:
    """Read the plain numbers. ``frame`` names its columns by their positions in the sheet."""
    names = [str(at) for at in positions]
    numeric = frame if names == frame.columns else frame.select(names)
    if pl.String in numeric.dtypes:
        numbers = sheet.numbers
        dressed = {*numbers.units, *numbers.grouped} & set(positions)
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
    if not set(numeric.dtypes) <= _WIDENED_BY_NUMPY:
        numeric = numeric.cast(pl.Float64)
    values = np.asarray(numeric.to_numpy(), float) if numeric.width else np.empty((frame.height, 0))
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
            cells = texts(series.gather(rows))
            distinct = cells.arg_unique().sort()
            read = sheet.convert(cells[distinct].to_list(), lines[rows[distinct]], [position])
            if len(rows):
                values[rows, column] = cells.replace_strict(cells[distinct], read[:, 0]).to_numpy()
    is_complete = drafted.is_complete or not np.isnan(values).any()
    return Piece(values, partial(_column, frame), lines, share, is_complete)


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
    return texts(frame[str(position)][rows]).to_list()


def texts(series: pl.Series) -> pl.Series:
    cells = series.cast(pl.String)
    return cells.fill_null("") if cells.has_nulls() else cells
