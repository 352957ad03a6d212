"""A step as it was written: a vector or a matrix, with the room that its rounding leaves."""

from __future__ import annotations

from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from mainaxis.arrays import Array, Floats
from mainaxis.errors import InputError
from mainaxis.exact import limits
from mainaxis.exact.checking.amounts import Amount, Amounts, parse_amounts
from mainaxis.exact.reading.points import is_triangle, mirrored

NOISE = 1e-12  # What floating point loses: here, or in the program that an answer was copied from.
_NOT_A_TABLE = "Give a list of numbers, or a list of such lists."


class Written(NamedTuple):
    values: Floats
    room: Floats

    def matches(self, expected: Floats) -> bool:
        return self.values.shape == expected.shape and bool(self.agrees(expected).all())

    def agrees(self, expected: Floats) -> Array:
        """Say for each entry whether it is ``expected``, rounded."""
        sizes = np.nan_to_num(np.abs(expected), posinf=0)
        # A program's last digits, and its zeros, are noise beside the largest entry. A short number
        # is judged by itself, or in small units any value would do.
        is_long = (self.room > 0) & (self.room < 1e-9 * np.abs(self.values))
        noise = NOISE * np.where(is_long | (self.values * sizes == 0), sizes.max(), sizes)
        return np.abs(self.values - expected) <= self.room * (1 + 1e-9) + noise


def table(entry: Any, signs: str = "+-") -> Written:
    """``signs`` are what ± and ∓ stand for."""
    return _rectangle(_rows(_amounts(entry, signs)))


def vector(entry: Any, signs: str = "+-") -> Written:
    values, room = table(entry, signs)
    if min(values.shape) > 1:
        raise InputError("This is a matrix, where one list of numbers is needed.")
    return Written(values.ravel(), room.ravel())


def spectrum(entry: Any) -> Written:
    """3 ± 2√2 is two eigenvalues. It leaves their order unsaid, so they are sorted."""
    plus = vector(entry)
    minus = vector(entry, "-+") if len(plus.values) <= limits.VARIABLES else plus
    if not (twofold := plus.values != minus.values).any():
        return plus
    values, room = (np.append(a, b[twofold]) for a, b in zip(plus, minus, strict=True))
    return Written(values[order := np.argsort(-values)], room[order])


def symmetric(entry: Any, may_be_r: bool) -> Written:
    """A symmetric matrix may be given by its lower triangle, and two variables' by their r."""
    rows = _rows(_amounts(entry, "+-"))
    if may_be_r and len(rows) == len(rows[0]) == 1:
        rows = [[Amount(1)], [rows[0][0], Amount(1)]]
    return _rectangle(mirrored(rows) if is_triangle(rows) else rows)


def _rows(amounts: Amounts) -> list[list[Amounts]]:
    """One list of numbers is one row."""
    listed: list[Amounts] = amounts if isinstance(amounts, list) else [amounts]
    if not any(isinstance(row, list) for row in listed):
        return [listed]
    return [row if isinstance(row, list) else [row] for row in listed]


def _rectangle(rows: list[list[Amounts]]) -> Written:
    for position, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise InputError(
                f"Row {position} has length {len(row)}, but the first has length {len(rows[0])}."
            )
    cells = [cell for row in rows for cell in row if isinstance(cell, Amount)]
    if not cells or len(cells) != len(rows) * len(rows[0]):
        raise InputError(_NOT_A_TABLE)
    values, room = np.array([[cell.value, cell.room] for cell in cells]).T
    return Written(values.reshape(len(rows), -1), room.reshape(len(rows), -1))


def _amounts(entry: Any, signs: str, depth: int = 0) -> Amounts:
    is_list = isinstance(entry, list | tuple) or (isinstance(entry, np.ndarray) and entry.ndim > 0)
    if is_list and depth < 3:
        if len(entry) > limits.SAMPLES:
            raise limits.refusal(f"This list has more than {limits.SAMPLES:,} entries.")
        return [_amounts(each, signs, depth + 1) for each in entry]
    if is_list or isinstance(entry, bool | Mapping):
        raise InputError(_NOT_A_TABLE)
    if isinstance(entry, int):  # One with thousands of digits cannot even be spelt.
        limits.checked_fraction(Fraction(entry), "This number")
    text = f"{entry:g}" if isinstance(entry, Decimal) else str(entry)
    return parse_amounts(text.translate(str.maketrans("±∓", signs)))
