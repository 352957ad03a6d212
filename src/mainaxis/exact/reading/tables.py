"""Tables and matrices in files, as the reader of `mainaxis fit` finds them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice

from mainaxis.errors import InputError
from mainaxis.exact import limits
from mainaxis.exact.reading.points import NO_VALUE, Layout, Points
from mainaxis.exact.reading.spelling import quoted
from mainaxis.files.formats import File
from mainaxis.files.options import ReadOptions
from mainaxis.files.square import matrix_in
from mainaxis.files.table import Table
from mainaxis.messages import Note


def from_tables(files: list[File], options: ReadOptions, layout: Layout) -> Points:
    if layout.matrix:
        return _from_matrix(files, options)
    options = replace(options, fractions=True, samples_in_columns=layout.samples_in_columns)
    table = Table(files, options)
    if len(table.columns) > limits.SAMPLES:  # Too wide either way round, and slow to read.
        limits.check_shape(limits.SAMPLES, len(table.columns))
    # Of a table that is too wide, a few rows show whether it would fit the other way round.
    most = limits.VARIABLES if len(table.columns) > limits.VARIABLES else limits.SAMPLES
    rows = list(islice(_rows(table, layout.allow_gaps), most + 1))
    limits.check_shape(len(rows), len(table.columns))
    points = _checked(rows, table.name, table.columns)
    labels = table.read().labels if table.label is not None else None
    # A worked solution makes no use of groups, so for it that column is just left out.
    notes = [
        Note("explain.left_out", names=[table.group], count=1)
        if getattr(note, "key", "") == "reading.group"
        else note
        for note in table.notes
    ]
    return points._replace(notes=notes, labels=() if labels is None else labels.tolist())


def _rows(table: Table, allow_gaps: bool) -> Iterator[list[Fraction | None]]:
    for row, place in table.exact_rows():
        if None in row and not allow_gaps:
            raise InputError(f"{place(row.index(None))} {NO_VALUE}")
        yield row


def _from_matrix(files: list[File], options: ReadOptions) -> Points:
    given = matrix_in(files, options)
    limits.check_shape(limits.SAMPLES, len(given.columns))
    return _checked(given.exact(), given.name, given.columns)._replace(notes=given.notes)


def _checked(rows: Sequence[Sequence[Fraction | None]], file: str, names: Sequence[str]) -> Points:
    points = Points.of(rows, names)
    for i, row in enumerate(points.rows, 1):
        for name, value in zip(names, row, strict=True):
            limits.checked_fraction(value, f"In {file}, row {i} of {quoted(name)}")
    # A third can only have been written as a fraction.
    whole = 10 ** (limits.DIGITS + limits.EXPONENT)
    in_fractions = any(whole % value.denominator for row in points.rows for value in row)
    return points._replace(in_fractions=in_fractions)
