"""A covariance or correlation matrix in a file: square or one triangle, with or without names."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.errors import InputError
from mainaxis.files.atomic import PathLike
from mainaxis.files.cells import Kind, Row, kind_of, tidy
from mainaxis.files.columns import Names, unique_names
from mainaxis.files.formats import File, find_files
from mainaxis.files.grid import filled_rows
from mainaxis.files.numbers import CellError, Numbers
from mainaxis.files.options import ReadOptions, options_of
from mainaxis.messages import Note


@dataclass(frozen=True)
class GivenMatrix:
    name: str
    columns: tuple[str, ...]
    values: Floats
    notes: list[str]
    paths: list[Path]
    exact: Callable[[], list[list[Fraction]]]  # the entries as written, so that 0.1 is 1/10

    @property
    def kind(self) -> str | None:
        return matrix_kind(self.values)


def read_matrix(path: PathLike, options: ReadOptions | None = None) -> GivenMatrix:
    return matrix_in(find_files(path), options or options_of(path))


def matrix_in(files: list[File], options: ReadOptions) -> GivenMatrix:
    file, *others = files
    if others:
        raise InputError(f"There are {len(files):,} files, and a matrix is one file.")
    rows, separator = file.all_rows(replace(options, samples_in_columns=False))
    rows = [_without_stars(row) for row in filled_rows(rows, options)]
    header, body = _split(rows, options.header, file.name)
    labels, entries = _labels_and_entries(body, header)
    numbers = Numbers(options.decimal, separator)
    numbers.learn({0: [cell for row in entries[:50] for cell in row.cells]})
    notes = numbers.notes(["the matrix"])
    cells = _assemble(entries, file.name, notes)
    values = np.empty((len(cells), len(cells)))
    for at, own in enumerate(cells):
        try:
            values[at] = numbers.convert(own, [0])
        except CellError as error:
            is_mirrored = own[error.index] not in entries[at].cells
            line = entries[error.index if is_mirrored else at].line
            raise InputError(f"{file.name}, line {line:,}: {error}") from None

    names = unique_names(_names(header, labels, file.name), notes)
    lookup = Names(names, file.name)
    chosen = range(len(names)) if options.columns is None else lookup.several(options.columns)
    excluded = lookup.several(options.exclude or ())
    kept = [at for at in chosen if at not in excluded]
    if not kept:
        raise InputError(f"No column of {file.name} is left. Check --columns and --exclude.")

    def exact() -> list[list[Fraction]]:
        return [[numbers.exact(cells[i][j], 0) or Fraction() for j in kept] for i in kept]

    columns = tuple(names[at] for at in kept)
    return GivenMatrix(file.name, columns, values[np.ix_(kept, kept)], notes, file.paths, exact)


def matrix_kind(values: Floats) -> str | None:
    """Say whether rows of data look like a "covariance" or a "correlation" matrix."""
    if values.shape[0] != values.shape[1] or len(values) < 2:
        return None
    values = np.where(np.isnan(values), values.T, values)
    spread = np.sqrt(np.abs(np.diag(values)))
    bound = np.outer(spread, spread)
    is_symmetric = (np.abs(values - values.T) <= 1e-6 * bound).all()
    if not (
        is_symmetric and (np.diag(values) > 0).all() and (np.abs(values) <= 1.001 * bound).all()
    ):
        return None
    return "correlation" if np.allclose(spread, 1) else "covariance"


def _without_stars(row: Row) -> Row:
    """Papers mark significant correlations: .45**."""
    return Row(row.line, [re.sub(r"(?<=\d)\*+\s*$", "", c) if "*" in c else c for c in row.cells])


def _split(rows: list[Row], has_header: bool | None, name: str) -> tuple[Row | None, list[Row]]:
    """Return the header, if there is one, and the rows of the matrix."""

    def is_of_matrix(row: Row) -> bool:
        kinds = [kind_of(cell) for cell in row.cells[:50] + row.cells[50:][-50:]]
        is_dash = any(cell.strip() in ("-", "–", "—") for cell in row.cells[1:])
        return (Kind.NUMBER in kinds or is_dash) and Kind.WORD not in kinds[1:]

    inside = [at for at, row in enumerate(rows) if is_of_matrix(row)]
    if len(inside) < 2:
        raise InputError(f"{name} has no square of numbers. For rows of data, drop --matrix.")
    first, last = inside[0], inside[-1]
    # An edge row with one stray word is still part of the matrix, and is reported later.
    while last + 1 < len(rows) and sum(kind_of(c) is Kind.NUMBER for c in rows[last + 1].cells) > 1:
        last += 1
    top = [cell.strip() for cell in rows[first].cells if kind_of(cell) is Kind.NUMBER]
    counts_columns = len(top) == last - first > 1 and all(map(str.isdigit, top))
    if has_header is not False and (counts_columns or (has_header and first == 0)):
        first += 1
    return rows[first - 1] if first and has_header is not False else None, rows[first : last + 1]


def _labels_and_entries(body: list[Row], header: Row | None) -> tuple[list[str], list[Row]]:
    firsts = [row.cells[0].strip() for row in body]
    is_labelled = all(kind_of(cell) is Kind.WORD for cell in firsts[1:] or firsts) or (
        header is not None
        and firsts == [cell.strip() for cell in header.cells if cell.strip()][-len(body) :]
    )
    labels = [tidy(cell) if is_labelled else "" for cell in firsts]
    entries = [
        Row(row.line, [cell for cell in row.cells[is_labelled:] if kind_of(cell) is not Kind.GAP])
        for row in body
    ]
    return labels, entries


def _names(header: Row | None, labels: list[str], file: str) -> list[str]:
    """Return the names above the matrix, or else the ``labels`` at its left."""
    size = len(labels)
    above = [tidy(cell) for cell in header.cells if cell.strip()][-size:] if header else []
    if len(above) < size or (all(labels) and all(name.isdigit() for name in above)):
        return labels
    if sorted(labels) == sorted(above) and labels != above:
        raise InputError(f"The rows of {file} are not in the order of its columns. Sort them.")
    return above


def _assemble(rows: list[Row], name: str, notes: list[str]) -> list[list[str]]:
    """Return the cells of the full square."""
    size, counts = len(rows), [len(row.cells) for row in rows]
    at_row, start, end = np.arange(size), np.zeros(size, int), np.full(size, size)
    shapes = {  # the columns at which each row starts and stops
        "square": (start, end),
        "lower": (start, at_row + 1),
        "upper": (at_row, end),
        "below": (start, at_row),
        "above": (at_row + 1, end),
    }

    def misfits(shape: str) -> list[int]:
        return np.flatnonzero(shapes[shape][1] - shapes[shape][0] != counts).tolist()

    shape = min(shapes, key=lambda shape: len(misfits(shape)))
    starts, stops = shapes[shape]
    for at in misfits(shape)[:1]:
        raise InputError(
            f"{name} is not a square matrix or one triangle of it: there are {size:,} rows, and "
            f"line {rows[at].line:,} has {counts[at]:,} entries. For rows of data, drop --matrix."
        )
    cells = np.full((size, size), "", dtype=object)
    for at, row in enumerate(rows):
        cells[at, starts[at] : stops[at]] = row.cells
    if shape != "square":
        notes.append(Note("reading.triangle"))
    if shape in ("below", "above"):
        np.fill_diagonal(cells, "1")
        notes.append(Note("reading.no_diagonal"))
    return [list(row) for row in np.where(cells == "", cells.T, cells)]
