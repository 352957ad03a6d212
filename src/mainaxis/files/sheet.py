"""One table in one file, whatever the format."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple, Protocol

from mainaxis.arrays import Array, Floats
from mainaxis.errors import InputError
from mainaxis.files.numbers import CellError, Numbers

PIECE_CELLS = 240_000  # few enough to stay in cache
EVERY_ROW = slice(None)
_SAMPLE_CELLS, _WHOLE_CELLS = 10_000, 50_000


class NoRowsError(InputError):
    """A file has no rows. Among several, it is passed over."""


class Request(NamedTuple):
    """The positions of the columns to read: as numbers, and as text."""

    numeric: Sequence[int]
    text: Sequence[int] = ()


class Cells(Protocol):
    """Gives the text of a column. Making strings is slow, so it waits until they are wanted."""

    def __call__(self, position: int, rows: slice = EVERY_ROW) -> list[str]: ...


class Piece(NamedTuple):
    values: Floats  # NaN for a gap
    cells: Cells
    lines: Array
    share_read: float
    is_complete: bool  # whether ``values`` has no gap


class Sheet(ABC):
    name: str  # for messages
    names: list[str]
    sample: list[list[str]]  # the first rows of data, each as wide as ``names``
    is_sampled_whole: bool
    notes: list[str]
    numbers: Numbers
    row_names: int | None = None  # the column that the file itself marks as naming the rows
    row_word = "row"

    @abstractmethod
    def pieces(self, request: Request) -> Iterator[Piece]:
        """Read all the rows, in order."""

    def all_notes(self) -> list[str]:
        return [*dict.fromkeys(self.notes), *self.numbers.notes(self.names)]

    def learn(self, positions: Sequence[int]) -> None:
        """See how these columns write their numbers."""
        if positions:
            columns = list(zip(*self.sample, strict=True))
            self.numbers.learn({at: columns[at] for at in positions})

    def place(self, line: int, position: int | None = None) -> str:
        row = f"{self.name}, {self.row_word} {line:,}"
        return row if position is None else f"{row}, column {self.names[position]!r}"

    def place_among(self, positions: Sequence[int], line: int, column: int | None) -> str:
        return self.place(line, None if column is None else positions[column])

    def convert(self, cells: Sequence[str], lines: Array, positions: Sequence[int]) -> Floats:
        """Return, as a matrix, ``cells`` listed row by row for these lines and columns."""
        try:
            return self.numbers.convert(cells, positions).reshape(len(lines), len(positions))
        except CellError as error:
            row, column = divmod(error.index, len(positions))
            raise InputError(f"{self.place(int(lines[row]), positions[column])}: {error}") from None

    def exact(self, line: int, position: int, cell: str) -> Fraction | None:
        try:
            return self.numbers.exact(cell, position)
        except InputError as error:
            raise InputError(f"{self.place(line, position)}: {error}") from None


def sample_height(height: int, width: int) -> int:
    """Return how many rows to sample from a file that knows its shape: all, if it is small."""
    return height if height * width <= _WHOLE_CELLS else max(10, _SAMPLE_CELLS // width)
