"""Turning one file's cells into numbers: its decimal mark, its units, and its stray words."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain, islice

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.errors import InputError
from mainaxis.files.cells import MEASURES, Stored, Written, is_gap, rough_value, written
from mainaxis.messages import Note

_PLAIN_CHARACTERS = b"0123456789.eE+- "
_EVIDENCE_CELLS = 500  # marked numbers that are asked about the decimal mark
_CLEAR_MAJORITY = 4
_WORTH_POLARS = 150_000  # cells, as in a chunk of a table that is too wide to parse by columns
_PAIR = re.compile(r"\s*\(\d+,\d+\)\s*")  # a point, or an accountant's negative number


class CellError(Exception):
    """A cell that is no number. The sheet, which knows its place, reports it."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = index


class Numbers:
    """Reads the numbers of one file.

    Most cells can be read in only one way. The decimal mark matters for "1,234" and "1.234", and
    is settled by the file's other numbers. ``separator`` hints at the file's origin.
    """

    def __init__(self, decimal: str | None, separator: str | None = None) -> None:
        self.decimal = decimal
        self.units: dict[int, str] = {}
        self._separator = separator
        self.grouped: set[int] = set()  # the columns that have thousands separators
        self._is_given = decimal is not None
        self._mixed: set[int] = set()  # the columns that show the other decimal mark

    @property
    def trusts_points(self) -> bool:
        """Whether "1.234" is a little more than one. Semicolons go with thousands points."""
        return self.decimal == "." or (self.decimal is None and self._separator != ";")

    def learn(self, columns: dict[int, Sequence[str]]) -> None:
        """Find the decimal mark and each column's unit from a sample of the numeric columns."""
        if self.decimal is None and all(all(map(_PAIR.fullmatch, c)) for c in columns.values()):
            raise InputError(
                "Every cell is a pair in brackets, such as (2,4). Write points as rows, without "
                "brackets. If these are negative numbers, give --decimal."
            )
        odd = {at: cells for at, cells in columns.items() if not _is_plain("".join(cells))}
        self.decimal = self.decimal or decimal_mark(chain(*odd.values(), *columns.values()))
        for position, cells in odd.items():
            numbers = [number for cell in cells if (number := written(cell))]
            units = Counter(number.unit for number in numbers if number.unit)
            for unit, count in units.most_common(1):
                # Accountants write the currency on the first row only.
                if 2 * count >= len(numbers) or not re.fullmatch(f"%|‰|{MEASURES}", unit):
                    self.units[position] = unit
            if self.decimal is None and self._separator == "," and _counts_in_thousands(numbers):
                self.decimal = "."
        # Among decimal commas, even a column of plain digits and points needs a closer look.
        for position, cells in (columns if self.decimal == "," else odd).items():
            if any(map(self._is_grouped, cells)):
                self.grouped.add(position)
            if not self._is_given and any(map(self._has_other_mark, cells)):
                self._mixed.add(position)

    def follow(self, first: Numbers, positions: Sequence[int]) -> None:
        """Keep to the mark and units of the ``first`` file, whose columns are at ``positions``."""
        self.decimal = self.decimal or first.decimal
        self.units |= {positions[at]: unit for at, unit in first.units.items()}

    def notes(self, names: Sequence[str]) -> list[str]:
        notes: list[str] = [Note("reading.decimal_comma")] if self.decimal == "," else []
        if self.grouped:
            example = "1.234" if self.decimal == "," else "1,234"
            notes.append(Note("reading.thousands", example=example))
        for unit in dict.fromkeys(self.units.values()):
            columns = [names[at] for at, own in self.units.items() if own == unit]
            notes.append(Note("reading.unit", unit=unit, columns=columns))
        return notes

    def convert(self, cells: Sequence[str], positions: Sequence[int]) -> Floats:
        """Return ``cells`` as numbers, with NaN for gaps. They are listed row by row."""
        joined = "|".join(cells)
        if self.decimal is None and not self.trusts_points:
            self.decimal = decimal_mark(cells)
        elif self.decimal is None and "," in joined and decimal_mark(cells) == ".":
            self.decimal = "."  # a late "1,5" must not turn the points read so far
        values = self._convert_plain(cells, joined)
        for index in np.flatnonzero(np.isnan(values)).tolist():
            try:
                values[index] = self._value(cells[index], positions[index % len(positions)])
            except ValueError as error:
                raise CellError(index, str(error)) from None
        for infinite in np.flatnonzero(np.isinf(values))[:1]:
            raise CellError(int(infinite), not_finite(cells[infinite].strip()))
        return values

    def exact(self, cell: str, position: int) -> Fraction | None:
        """Return the value of a cell that ``convert`` accepted, without rounding."""
        try:
            text = self._plain(cell, position)
        except ValueError:  # ``float`` reads more: hundreds of digits, or those of other scripts
            raise InputError(f"{_shown(cell)} cannot be read exactly. Write it plainly.") from None
        if text is not None and re.search(r"e[+-]?\d{4}", text):
            raise InputError(f"{cell!r} is too small to work with exactly. Round it.")
        return None if text is None else Fraction(text)

    def _convert_plain(self, cells: Sequence[str], joined: str) -> Floats:
        """Convert at once the cells that have only digits and a decimal mark. Others are NaN."""
        is_many, unread = len(cells) > _WORTH_POLARS, np.full(len(cells), np.nan)
        if self.units or not (is_many or _is_plain(joined, b"|,")):
            return unread
        if "." in joined and not self.trusts_points:
            return unread
        if self.decimal == ",":
            cells = [cell.replace(",", ".") for cell in cells]
        if is_many:
            import polars

            numbers = polars.Series(cells, dtype=polars.String).cast(float, strict=False)
            return numbers.to_numpy(writable=True)
        with suppress(ValueError):
            return np.array(cells, dtype=np.float64)
        return unread

    def _value(self, cell: str, position: int) -> float:
        if self.trusts_points and "_" not in cell and position not in self.units:
            try:
                return float(cell)
            except ValueError:
                pass
        text = self._plain(cell, position)
        if text is None:
            return math.nan
        numerator, _, denominator = text.partition("/")
        return float(numerator) / float(denominator or 1)

    def _plain(self, cell: str, position: int) -> str | None:
        if isinstance(cell, Stored):
            return cell
        number = written(cell)
        unit = self.units.get(position, "")
        if number is None:
            if is_gap(cell):
                return None
            if unit and cell.replace(unit, "").strip() == "-":
                return "0"  # a spreadsheet's accounting format writes zero as "$ -"
            raise ValueError(
                f"{_shown(cell)} is not a number. Correct it, empty the cell to mark it as "
                "missing, or leave the column out with --exclude."
            )
        if number.is_ambiguous and not self._is_settled(cell, position):
            low, high = sorted(
                (number.with_point, number.with_comma), key=lambda s: "." not in str(s)
            )
            mark, other = (",", ".") if "," in cell else (".", ",")
            raise ValueError(
                f"{_shown(cell)} could be {low} or {high}, and nothing else in the file settles "
                f"it. Give --decimal '{mark}' for the first or --decimal '{other}' for the second."
            )
        text = number.under(self.decimal)
        is_share = unit == "%" and not number.unit and "/" not in text and 0 < abs(float(text)) < 1
        if is_share or number.unit not in ("", unit):
            others = f"are in {unit}" if unit else "have no unit"
            raise ValueError(
                f"{_shown(cell)} is not written like the column's other numbers, which {others}. "
                "Write the whole column in one unit."
            )
        return text

    def _is_settled(self, cell: str, position: int) -> bool:
        if self.decimal is None:
            return "." in cell and self.trusts_points
        return self.decimal in cell or position not in self._mixed

    def _has_other_mark(self, cell: str) -> bool:
        number = written(cell) if self.decimal and type(cell) is str else None
        return bool(
            number and not (number.with_comma if self.decimal == "," else number.with_point)
        )

    def _is_grouped(self, cell: str) -> bool:
        number = written(cell)
        if self.decimal == ",":
            return bool(number and number.with_comma and "." in cell and type(cell) is str)
        return bool(number and number.with_point and "," in cell)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the mark that clearly most of the cells show, of those that have only one reading."""
    marked = (cell for cell in cells if ("," in cell or "." in cell) and type(cell) is str)
    votes = Counter(
        "." if number.with_point else ","
        for cell in islice(marked, _EVIDENCE_CELLS)
        if (number := written(cell)) and None in number
    )
    return next((a for a, b in (".,", ",.") if votes[a] > _CLEAR_MAJORITY * votes[b]), None)


def rough_values(cells: Sequence[str], decimal: str | None) -> Floats:
    """Return each cell's likeliest number, or 0 if it has none."""
    if decimal != ",":
        with suppress(ValueError):
            return np.nan_to_num(np.array(cells, dtype=np.float64))
    read = {cell: rough_value(cell, decimal) or 0.0 for cell in set(cells)}
    values: Floats = np.array([*map(read.get, cells)])
    return np.nan_to_num(values)


def not_finite(shown: object) -> str:
    return (
        f"{shown!s:.40} is not a finite number. Correct it, or empty the cell to mark it as "
        "missing."
    )


def _counts_in_thousands(numbers: list[Written]) -> bool:
    """Whether "1,234" stands among whole hundreds, or dollars, as no three decimals would."""
    return any(number.is_ambiguous for number in numbers) and any(
        number.unit in ("$", "£")
        or (not number.is_ambiguous and re.fullmatch(r"-?\d{3}", number.with_point or ""))
        for number in numbers
    )


def _is_plain(text: str, also: bytes = b"") -> bool:
    return text.isascii() and not text.encode().translate(None, _PLAIN_CHARACTERS + also)


def _shown(cell: str) -> str:
    text = cell.strip()
    return repr(text if len(text) <= 40 else text[:40] + "...")
