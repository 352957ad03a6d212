"""Finding the table among the rows of a file: its header, and what stands above it."""

from __future__ import annotations

from dataclasses import dataclass

from mainaxis.errors import InputError
from mainaxis.files import limits
from mainaxis.files.cells import Kind, Row, tidy
from mainaxis.files.columns import unique_names
from mainaxis.files.layout.header import Shape, uncommented
from mainaxis.messages import Note


@dataclass
class Layout:
    names: list[str]
    header: list[str] | None  # as written
    start: int  # the index of the first row of data
    numeric: list[int]  # columns that hold numbers; of a wide table, the first ones
    row_names: int | None  # 0 if the first column has no name, as R and pandas write it
    is_spaced: bool  # whether mere spaces part the cells, which leaves no empty one
    notes: list[str]


def find_layout(rows: list[Row], header: bool | None, name: str, is_spaced: bool) -> Layout:
    """Find the header and the first row of data. ``rows`` are the first that are not blank."""
    shape = Shape(rows, name, is_spaced)
    at, start = shape.header_and_start(header)
    cells = None if at is None else uncommented(rows[at].cells, shape.width)
    notes: list[str] = [Note("reading.no_header")] if cells is None and header is None else []
    if above := rows[: start if at is None else at]:
        notes.append(Note("reading.above", count=len(above), text=above[0].excerpt))
    if (
        at is not None
        and header is None
        and shape.numeric
        and shape.count(at, Kind.NUMBER) >= shape.count(at, Kind.WORD)
    ):
        notes.append(Note("reading.numeric_header", line=rows[at].line))
    if at is not None and start > at + 1:
        notes.append(Note("reading.units_row", line=rows[at + 1].line))
    names = [tidy(cell) for cell in cells or []]
    if cells and len(names) == shape.width - 1 and shape.starts_with_row_names(start):
        names.insert(0, "")
        notes.append(Note("reading.short_header"))
    if cells and len(names) < shape.filled_width(start):
        raise InputError(
            f"{name}: the header on line {rows[start - 1].line:,} has {len(names)} names, but "
            f"the rows below it have {shape.width} fields. Name every column, or give --sep. "
            "If that line is a title, give --no-header."
        )
    row_names = 0 if names[:1] == [""] else None
    names += [""] * (shape.width - len(names))
    limits.check_columns(len(names), name)
    names = unique_names(names, notes)
    return Layout(names, cells, start, shape.numeric, row_names, is_spaced, notes)
