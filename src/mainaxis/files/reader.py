"""Any one of a table's files, read just as the first one is."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from mainaxis.arrays import Array
from mainaxis.errors import InputError
from mainaxis.files.block import Block
from mainaxis.files.cells import is_gap, tidy
from mainaxis.files.columns import Names
from mainaxis.files.formats import File
from mainaxis.files.numbers import Numbers
from mainaxis.files.options import ReadOptions
from mainaxis.files.roles import Roles
from mainaxis.files.sheet import NoRowsError, Piece, Request, Sheet
from mainaxis.files.survey import Survey
from mainaxis.messages import Note


@dataclass(frozen=True)
class Reader:
    """What the first file decided. It holds no rows, so it can be sent to another machine."""

    options: ReadOptions
    first_name: str
    names: list[str]
    numbers: Numbers
    roles: Roles

    def blocks(
        self, file: File, survey: Survey, labels: bool = False, first: Sheet | None = None
    ) -> Iterator[Block]:
        """Yield the rows, and show them to ``survey``. ``first`` saves opening that file again."""
        roles, width = self.roles, len(self.roles.analysed)
        label, group = (roles.label, roles.group) if labels else (None, None)
        text = [*survey.watched, *(at for at in (label, group) if at is not None)]
        for sheet, request, piece in self.pieces(file, Request(roles.numeric, text), survey, first):
            own = dict(zip(text, request.text, strict=True))
            survey.add(piece, width, request.text[: len(survey.watched)])
            yield Block(
                piece.values[:, :width],
                None if label is None else _labels(piece.cells(own[label])),
                None if group is None else _groups(piece.cells(own[group])),
                None if roles.weights is None else piece.values[:, width],
                piece.is_complete,
                piece.share_read,
                partial(_place, sheet, request, piece.lines),
            )

    def pieces(
        self, file: File, request: Request, survey: Survey, first: Sheet | None
    ) -> Iterator[tuple[Sheet, Request, Piece]]:
        """Yield the pieces with their sheet, and with ``request`` in that sheet's own positions."""
        file.check_unchanged()
        try:
            sheet = first or file.open(self.options)
        except NoRowsError:  # Spark and Dask often write such a part
            survey.notes.append(Note("reading.no_rows", file=file.name))
            return
        if first is None:
            positions = matched(self.first_name, self.names, sheet)
            request = Request(*([positions[at] for at in wanted] for wanted in request))
            sheet.learn(request.numeric)
            sheet.numbers.follow(self.numbers, positions)
        yield from ((sheet, request, piece) for piece in sheet.pieces(request) if len(piece.lines))
        file.check_unchanged()
        survey.notes += sheet.all_notes()


def matched(first_name: str, names: list[str], sheet: Sheet) -> list[int]:
    """Return where ``sheet`` has each column of the first file."""
    lookup = Names(sheet.names, sheet.name)
    positions = [at for name in names if (at := lookup.find(name)) is not None]
    if not len(set(positions)) == len(names) == len(sheet.names):
        odd = [name for name in names if lookup.find(name) is None]
        odd += [name for at, name in enumerate(sheet.names) if at not in positions]
        raise InputError(
            f"{first_name} and {sheet.name} do not have the same columns: {(odd or names)[0]!r} is "
            "in only one of them. Files that are read together must match."
        )
    return positions


def _place(sheet: Sheet, request: Request, lines: Array, row: int, column: int | None) -> str:
    return sheet.place_among(request.numeric, int(lines[row]), column)


def _labels(cells: list[str]) -> Array:
    return np.array([*map(tidy, cells)], dtype=object)


def _groups(cells: list[str]) -> Array:
    # "None" is a gap among numbers, but a group like any other: treatment, none.
    shown = {
        cell: "" if is_gap(cell) and cell.strip().lower() != "none" else tidy(cell)
        for cell in set(cells)
    }
    return np.array([shown[cell] for cell in cells], dtype=object)
