"""Rows that sum up other rows, wherever they stand.

A total equals the sum of the rows since the last total, or since the start. Small numbers can do
so by chance, so the less a row looks like a total, the more numbers have to add up.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from mainaxis.arrays import Array, Floats
from mainaxis.files.cells import Row
from mainaxis.files.numbers import decimal_mark, rough_values

TOTAL = (
    r"(grand |sub[- ]?|sous[- ])?totale?s?|sum|gesamt|(zwischen)?summe"
    r"|[合小] ?[计計]|[总總] ?[计計和]"
)
STATISTIC = r"mean|average|avg|median|std\.? ?(dev)?|st\.? ?dev|moyenne|平均值?|均值|标准差"
# A cell that is worth a look. Polars searches for it too, so it keeps to what both engines know.
CLUE = rf"(?i)^ *$|(^|[^a-z])({TOTAL}|{STATISTIC})([^a-z]|$)"
_CLUE = re.compile(CLUE)
_HAS_TOTAL = re.compile(rf"(?i)(^|[^a-z])({TOTAL})([^a-z]|$)")
# Total may be a firm, and three letters a code.
_NO_NAME = re.compile(rf"(?i)(?!(total|[a-z]{{3}})\W*$)({TOTAL}|{STATISTIC})[:：]?")

_MOST_SUMMED, _MOST_SEARCHED = 8, 3  # columns
_LEVELS = 3  # subtotals, their totals, and the grand total
# By which a printed total may miss the sum of the printed rows: any, and one that is called so.
_ROUNDING, _NAMED_ROUNDING = 1e-3, 0.05
# A row with no other sign must match so many digits, or the sum of so many rows.
_DIGITS_BEYOND_CHANCE, _ROWS_BEYOND_CHANCE = 6, 50


class Look(IntEnum):
    """How much a row looks like a total before its numbers are added up."""

    PLAIN = 0
    OUTERMOST = 1  # all the other rows lie on one side of it
    APART = 2  # it lacks its label
    NAMED = 3  # "North total"
    SURE = 4  # "Subtotal" or "Mean", where the other rows have names of their own


class Clues:
    """Where the rows of one table would show that they are totals."""

    def __init__(self, rows: list[Row], numeric: list[int], width: int, decimal: str | None):
        measures = numeric[1:] if len(numeric) > 4 else numeric  # the first is often a counter
        self.summed = measures[:: 1 + len(measures) // (_MOST_SUMMED + 1)]
        self.searched = sorted({*range(width)} - {*numeric})[:_MOST_SEARCHED]
        self.decimal = decimal or decimal_mark(_cells(rows, self.summed))
        self._with_names = [at for at in self.searched if _are_names(_cells(rows, [at]))]

    def look_of(self, cell: str, position: int) -> Look:
        if position in self._with_names and _NO_NAME.fullmatch(cell.strip()):
            return Look.SURE
        if _HAS_TOTAL.search(cell):
            return Look.NAMED
        return Look.APART if position in self._with_names and not cell.strip() else Look.PLAIN

    def read(self, rows: list[Row]) -> tuple[Floats, Array]:
        """Return the numbers to add up, and each row's look."""
        looks = np.zeros(len(rows), int)
        for at in self.searched:
            cells = _cells(rows, [at])
            if found := {cell: self.look_of(cell, at) for cell in set(cells) if _CLUE.search(cell)}:
                looks = np.maximum(looks, [found.get(cell, Look.PLAIN) for cell in cells])
        values = rough_values(_cells(rows, self.summed), self.decimal)
        return values.reshape(len(rows), len(self.summed)), looks


class Totals:
    """The running sums of one pass over the rows."""

    def __init__(self, width: int) -> None:
        # For each level and column: the sum so far, and how many positive numbers went into it.
        # With both signs, a sum passes through many values by chance, so one minus voids the count.
        self._state = np.zeros((_LEVELS, 2, width))

    @np.errstate(all="ignore")
    def among(self, values: Floats, looks: Array) -> list[int]:
        """Return which of the next rows are totals. A gap must be given as 0."""
        if not values.size or (not looks.any() and self._passes_over(values)):
            return []
        # In 1, 2, 4, 8, ... every number is nearly the sum of those before it.
        doubles = np.abs(values / np.roll(values, 1, axis=0) - 2) < 10 * _ROUNDING
        doubles &= np.roll(doubles, 1, axis=0)
        targets = np.where(doubles & (looks < Look.APART)[:, None], np.nan, values)
        found, start, height = [], 0, 8  # each total changes the sums, so look only a little ahead
        while start < len(values):
            rows = slice(start, start + height)
            own, own_looks = values[rows], looks[rows]
            steps = np.stack([own, np.where(own < 0, -np.inf, own > 0)], axis=1)
            added = np.concatenate([np.zeros_like(steps[:1]), steps]).cumsum(axis=0)
            above = self._state[:, None] + added  # level x row x (sum, count) x column
            is_total = _adds_up(targets[rows], own_looks, above[:, :-1, 0], above[:, :-1, 1])
            at = int(np.append(is_total.any(axis=0) | (own_looks == Look.SURE), True).argmax())
            self._state = above[:, at].copy()
            if at == len(own):
                start, height = start + at, min(4 * height, 2048)
                continue
            if is_total[:, at].any():
                self._state[: is_total[:, at].argmax() + 1] = 0
            found.append(start + at)
            start, height = start + at + 1, 8
        return found

    def _passes_over(self, values: Floats) -> bool:
        """Add all the rows at once, if none is large enough to be a total. Most are not."""
        sums, counts = self._state[0]
        low, high = values.min(axis=0), values.max(axis=0)
        if np.count_nonzero((counts >= 0) & (high > 0) & (high >= sums * (1 - _ROUNDING))) > 1:
            return False
        self._state += [values.sum(axis=0), np.where(low < 0, -np.inf, (high > 0) * len(values))]
        return True


def _adds_up(values: Floats, looks: Array, sums: Floats, counts: Floats) -> Array:
    """Return, for each level and row, whether the row is the total of those above it."""
    miss = np.abs(sums / values - 1)
    is_near = miss < np.where(looks >= Look.NAMED, _NAMED_ROUNDING, _ROUNDING)[:, None]
    most = np.maximum(2, np.count_nonzero(values, axis=1) / 2)  # others may be rates or codes

    def columns(is_equal: Array, fewest_rows: int) -> Array:
        return np.asarray(np.count_nonzero(is_equal & (counts >= fewest_rows), axis=2))

    is_exact = (miss < 1e-9) & (counts >= 3)
    digits = np.where(is_exact, _digits(values), 0).sum(axis=2)
    if_plain = (columns(is_exact, 3) >= most) & (digits >= _DIGITS_BEYOND_CHANCE)
    if_plain |= columns(is_near, _ROWS_BEYOND_CHANCE) >= most
    addends = np.where(is_near & (counts >= 3), counts, 0).sum(axis=2)
    if_outermost = (columns(is_near, 3) >= most) & (addends >= 10)
    if_apart = columns(is_near, 2) >= most
    if_named = ((miss < _ROUNDING).sum(axis=2) >= most) | (columns(miss < _ROUNDING, 3) > 0)
    tests = (if_plain, if_outermost, if_apart, if_named)
    return np.asarray(np.any([test & (looks >= look) for look, test in enumerate(tests)], axis=0))


def _digits(values: Floats) -> Floats:
    """Return about how many digits the numbers have, with at most two decimals."""
    decimals = sum(values != values.round(places) for places in (0, 1))
    return np.asarray(np.log10(np.abs(values)) + decimals)


def _cells(rows: list[Row], positions: Sequence[int]) -> list[str]:
    return [row.cells[at] if at < len(row.cells) else "" for row in rows for at in positions]


def _are_names(cells: list[str]) -> bool:
    """Whether they differ from row to row. Among a few categories, "Average" is just one more."""
    own = [cell for cell in cells if cell.strip() and not _NO_NAME.fullmatch(cell.strip())]
    return 2 * len(own) > len(cells) and len(set(own)) >= 0.9 * len(own)
