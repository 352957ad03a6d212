"""Whether a first row of numbers is data, or names the columns: years, wavelengths, 0, 1, 2.

Two signs speak for a header: the numbers form a series, and they are unlike those below them.
Data shows either one by chance, so one alone is only a reason to ask.
"""

from __future__ import annotations

import math
import re
from itertools import pairwise

from mainaxis.files.cells import rough_value

# What stands above a column of labels, and is hardly ever a label itself.
_CORNER = re.compile(
    r"(\w+[ _.])?(id|name|label)s?|(sample|subject|student|country|region|state|city|gene|variable"
    r"|item|class|group|specie|date|time|year|wavelength|ppm)s?|姓名|名称|地区|省份|城市|样本|编号|年份",
    re.IGNORECASE,
)
_NEAR = 3  # how many of its column's ranges a value may lie beyond the rest
_LONG_SERIES = 8
_NO_CHANCE = 1e-5


class NumberedRow:
    """The first row that has numbers, and the rows below it."""

    def __init__(self, cells: list[str], below: list[list[str]]) -> None:
        self._cells, self._below = cells, below
        self._own, self._others = _numbers(cells), [*map(_numbers, below)]
        self._values = [value for row in self._others for value in row]
        corner = cells[0].strip()
        self._has_corner = _CORNER.fullmatch(corner) is not None and all(
            row[0].strip() != corner for row in below
        )

    def names_columns(self, *, is_above_row_names: bool, has_words: bool, has_labels: bool) -> bool:
        """Whether it is plainly a header."""
        own = self._own
        if len(own) < 2 or not self._values:
            return False
        if self._has_corner or not _is_ordered(own):
            return self._has_corner
        if is_above_row_names:
            return _are_whole(own) or has_labels
        if has_words and len(own) > 2 and _are_whole(own):
            return True  # "weight, 1, 2, 3"
        low, high = min(self._values), max(self._values)
        is_above_all = min(own) > 2 * high - low
        if self._is_only_series():
            return is_above_all or self._is_far() or self._is_only_whole() or self._is_no_chance()
        return is_above_all and len(own) > 4

    @property
    def doubt(self) -> str | None:
        """Why it may be a header, if it is not plainly one."""
        own, height = self._own, len(self._others)
        # Those who type a small table by hand often start it with 1, 2, 3.
        is_long = len(own) > 2 + min(own, default=0) and height > 5
        has_no_peer = height > 3 and not any(map(_are_whole, self._others))
        if self._is_only_series() and (not _counts(own) or is_long or has_no_peer):
            return "its numbers form a series, as names do"
        if len(set(own)) < max(2, len(own)) or height < 3:
            return None
        is_unlike = self._is_far() or (len(own) > 2 and height > 4 and self._is_only_whole())
        return "its numbers are unlike those below them" if is_unlike else None

    @property
    def is_like_data(self) -> bool:
        return not self._has_corner and max(self._distances(), default=_NEAR + 1) <= _NEAR

    def _is_only_series(self) -> bool:
        """Whether it is a series, and rows of data here seldom are."""
        if _counts(self._own):
            alike = [row for row in self._others if _steps(row) == {1}]
        elif _are_years(self._own) and _is_ordered(self._own):
            alike = [row for row in self._others if row and _are_years(row)]
        elif _is_even(self._own):
            alike = [row for row in self._others if _is_ordered(row)]
        else:
            return False
        return bool(self._values) and 20 * len(alike) <= len(self._others)

    def _is_no_chance(self) -> bool:
        """Whether the table's own numbers would hardly ever fall into such a series."""
        own, values = self._own, self._values
        chance = math.prod((values.count(value) + 1) / (len(values) + 1) for value in own)
        return len(own) >= _LONG_SERIES or (
            len(own) > 2 and _steps(own) == {1} and chance < _NO_CHANCE
        )

    def _is_only_whole(self) -> bool:
        values, own = self._values, sum(cell.strip().isdigit() for cell in self._cells)
        return own == len(self._own) and max(3, 5 * sum(map(float.is_integer, values))) < len(
            values
        )

    def _is_far(self) -> bool:
        # The range of a few rows says little about the next.
        near = max(_NEAR, 300 / len(self._others) ** 2)
        return 4 * sum(distance > near for distance in self._distances()) >= 3 * len(self._own)

    def _distances(self) -> list[float]:
        """How far each number lies outside the range of those below it, in such ranges."""
        distances = []
        for cell, *cells in zip(self._cells, *self._below, strict=False):
            value, column = rough_value(cell), _numbers(cells)
            if value is not None and column and (low := min(column)) < (high := max(column)):
                distances.append(max(low - value, value - high) / (high - low))
        return distances


def _numbers(cells: list[str]) -> list[float]:
    return [value for cell in cells if (value := rough_value(cell)) is not None]


def _steps(values: list[float]) -> set[float]:
    return {b - a for a, b in pairwise(values)}


def _is_ordered(values: list[float]) -> bool:
    steps = _steps(values)
    return bool(steps) and (min(steps) > 0 or max(steps) < 0)


def _counts(values: list[float]) -> bool:
    return _steps(values) == {1} and values[0] in (0, 1)


def _is_even(values: list[float]) -> bool:
    steps = [*map(abs, _steps(values))]
    return len(values) > 4 and _is_ordered(values) and max(steps) < 1.5 * min(steps)


def _are_whole(values: list[float]) -> bool:
    return all(value.is_integer() for value in values)


def _are_years(values: list[float]) -> bool:
    return _are_whole(values) and all(1800 <= value <= 2100 for value in values)
