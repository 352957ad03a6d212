"""What the first rows of a file look like: which is the header, and where the data starts."""

from __future__ import annotations

import re
from collections import Counter

from mainaxis.errors import InputError
from mainaxis.files.cells import MEASURES, Kind, Row, is_censored, kind_of, written
from mainaxis.files.layout.numbered import NumberedRow
from mainaxis.files.sheet import NoRowsError

_ROWS_ASKED, _COLUMNS_ASKED, _TITLE_ROWS = 200, 100, 10
_UNIT = re.compile(rf"[(\[（].*[)\]）]|%|-|[$€£¥]|{MEASURES}|\w+/\w+|units?|单位", re.IGNORECASE)


class Shape:
    """The kinds of the cells in the first rows, and the columns of numbers that they show."""

    def __init__(self, rows: list[Row], name: str, is_spaced: bool) -> None:
        self._name, self._is_spaced = name, is_spaced
        self.rows = rows[:_ROWS_ASKED]
        self.kinds = [[kind_of(cell) for cell in row.cells[:_COLUMNS_ASKED]] for row in self.rows]
        self._unmask_names()
        with_numbers = [at for at, kinds in enumerate(self.kinds) if Kind.NUMBER in kinds]
        if not rows:
            raise NoRowsError(f"{name} is empty. Give a table with one row for each sample.")
        if not with_numbers and len(rows) == 1:
            raise NoRowsError(f"{name} has only one line, and no rows of numbers below it.")
        widths = Counter(len(self.rows[at].cells) for at in with_numbers or range(len(self.rows)))
        named = len(rows[0].cells) if 0 not in with_numbers else 0
        self.width = max(widths, key=lambda width: (widths[width], width == named))
        body = [self.kinds[at] for at in with_numbers if len(rows[at].cells) == self.width]
        self.numeric = [
            position
            for position, column in enumerate(zip(*body, strict=True))
            if column.count(Kind.NUMBER) >= max(1, column.count(Kind.WORD))
        ]
        counts = sorted(kinds.count(Kind.NUMBER) for kinds in body) or [0]
        self._usual_numbers = counts[len(counts) // 2]

    def count(self, at: int, kind: Kind) -> int:
        kinds = self.kinds[at]
        return sum(kinds[column] is kind for column in self.numeric if column < len(kinds))

    def header_and_start(self, header: bool | None) -> tuple[int | None, int]:
        """Return the index of the header, if there is one, and of the row where data starts."""
        first = next((at for at in range(len(self.rows)) if self._is_data(at)), 0)
        at = None if header is False else self._header(first, header)
        if at is None:
            return None, self._first_without_header(first)
        return at, at + 1 + (at + 1 < first and self._is_units(at + 1))

    def _is_data(self, at: int) -> bool:
        numbers = self.count(at, Kind.NUMBER)
        return (
            numbers > self.count(at, Kind.WORD)
            and 2 * numbers >= self._usual_numbers
            and len(self.rows[at].cells) >= max(self.numeric[-1] + 1, self.width - 1)
            and not (len(self.rows[at].cells) != self.width and self._is_comment(at))
        ) or (at == 0 and self._is_short_numeric_header())

    def _header(self, first: int, is_certain: bool | None) -> int | None:
        """``first`` is the first row that is full of numbers."""
        if not self.numeric:
            return 0
        named = [at for at in range(first) if self._could_be_header(at)]
        if not named:
            if self._is_numeric_header(first):
                return first
            if is_certain or (first and self._is_misfit_header(first - 1)):
                return max(0, first - 1)
            if doubt := self._numbered(first).doubt:
                raise self._in_doubt(first, doubt)
            return None
        # A row with a stray word is data, if a header stands above it.
        wordy = [at for at in named if self.count(at, Kind.NUMBER) == 0]
        while len(wordy) > 1 and self._is_censored(wordy[-1]):
            wordy.pop()
        at = wordy[-1] if wordy else named[0]
        if at - 1 in named and self._is_units(at):
            return at - 1
        if self._is_comment(at) and self._is_numeric_header(first):
            return first
        if not (is_certain or wordy) and self._is_half_data(at):
            raise self._in_doubt(at, "it has both words and numbers like those below them")
        return at

    def _first_without_header(self, first: int) -> int:
        """Rows with gaps, or with a fault, may stand above the first full row of numbers."""
        while first and not self._is_comment(first - 1):
            kinds, width = self.kinds[first - 1], len(self.rows[first - 1].cells)
            is_gappy = width == self.width and self.count(first - 1, Kind.NUMBER) > 0
            # A line of bare numbers under a title, "22 10", gives the table's size.
            is_faulty = first == 1 and Kind.WORD not in kinds and not self._is_size(0)
            if not (is_gappy or is_faulty):
                break
            first -= 1
        return first

    def starts_with_row_names(self, start: int) -> bool:
        names = [row.cells[0] for row in self.rows[start:] if len(row.cells) == self.width]
        is_measured = all(kind_of(name) is Kind.NUMBER for name in names) and not all(
            name.strip().isdigit() for name in names
        )
        return (
            self.filled_width(start) == self.width
            and len(set(names)) == len(names)
            and not is_measured
        )

    def filled_width(self, start: int) -> int:
        """The width without the empty columns at the right."""
        regular = [row.cells for row in self.rows[start:] if len(row.cells) == self.width]
        filled = (at for at in range(self.width, 0, -1) if any(r[at - 1].strip() for r in regular))
        return next(filled, 0)

    def _unmask_names(self) -> None:
        """Take "100m" or "900 nm" for a name, where the numbers below it have no such unit."""
        for at, row in enumerate(self.rows[: min(_TITLE_ROWS, len(self.rows) - 1)]):
            for column, cell in enumerate(row.cells[:_COLUMNS_ASKED]):
                unit = number.unit if (number := written(cell)) else ""
                others = (
                    r.cells[column] for r in self.rows if r is not row and column < len(r.cells)
                )
                if (
                    unit
                    and unit not in "$€£¥"
                    and not any((other := written(own)) and other.unit == unit for own in others)
                ):
                    self.kinds[at][column] = Kind.WORD

    def _is_comment(self, at: int) -> bool:
        return self.rows[at].cells[0].startswith("#") and self.kinds[at][0] is Kind.WORD

    def _is_censored(self, at: int) -> bool:
        return 2 * sum(map(is_censored, self.rows[at].cells)) > self.count(at, Kind.WORD)

    def _is_size(self, at: int) -> bool:
        cells = [cell.strip() for cell in self.rows[at].cells]
        sizes = {str(self.width), str(len(self.numeric)), str(len(self.rows) - 1)}
        return len(cells) <= 2 and all(map(str.isdigit, cells)) and cells[-1] in sizes

    def _could_be_header(self, at: int) -> bool:
        cells = uncommented(self.rows[at].cells, self.width)
        if self._is_comment(at) and len(cells) != self.width:
            return False
        if len(cells) == 1 < self.width:
            return False
        shift = len(cells) == self.width - 1
        names = [cells[c - shift] for c in self.numeric if 0 <= c - shift < len(cells)]
        filled = sum(bool(name.strip()) for name in names)
        unnamed = 0 in self.numeric and not cells[0].strip()  # a column of row numbers
        return self.count(at, Kind.WORD) > 0 and filled > 0.6 * (len(self.numeric) - unnamed)

    def _is_units(self, at: int) -> bool:
        cells = self.rows[at].cells
        own = [cells[c].strip() for c in self.numeric if c < len(cells) and cells[c].strip()]
        if len(cells) == 1 and len(self.rows[at - 1].cells) == self.width - 1 > 1:
            return True  # pandas prints the name of the index on a line of its own
        if (
            not own
            or self.count(at, Kind.NUMBER)
            or self.rows[at].line > self.rows[at - 1].line + 1
        ):
            return False
        if set("".join(cells)) <= set("-=:+ "):  # a ruled line, or a dash for each unit
            return True
        if self.count(at, Kind.WORD) == 0 or self._is_censored(at):  # a row of data
            return False
        units = sum(bool(_UNIT.fullmatch(cell)) for cell in own)
        # Below a full row of names, these describe them. Split at spaces, a title can look full.
        above = [cell.strip() for cell in self.rows[at - 1].cells]
        is_second = not self._is_spaced and len({*above} - {""}) == len(above) == self.width > 1
        return (
            2 * units >= len(own)
            or len(set(own)) < len(own)
            or (is_second and len(own) == len(self.numeric))
        )

    def _is_short_numeric_header(self) -> bool:
        is_short = len(self.rows[0].cells) == self.width - 1
        return is_short and 0 not in self.numeric and self._is_numeric_header(0)

    def _is_numeric_header(self, at: int) -> bool:
        cells = self.rows[at].cells
        is_corner_empty = not cells[0].strip() or len(cells) < self.width
        return self._numbered(at).names_columns(
            is_above_row_names=is_corner_empty and self.starts_with_row_names(at + 1),
            has_words=self.count(at, Kind.WORD) > 0,
            has_labels=0 not in self.numeric,
        )

    def _is_misfit_header(self, at: int) -> bool:
        """Whether names, too few for the rows, stand right above them. A title has one cell."""
        is_adjacent = self.rows[at + 1].line == self.rows[at].line + 1
        return (
            is_adjacent
            and not (self._is_spaced or self._is_comment(at))
            and self.kinds[at].count(Kind.WORD) == len(self.kinds[at]) > 1
        )

    def _is_half_data(self, at: int) -> bool:
        is_half = self.count(at, Kind.NUMBER) >= self.count(at, Kind.WORD)
        return is_half and self._numbered(at).is_like_data

    def _numbered(self, at: int) -> NumberedRow:
        below = [row for row in self.rows[at + 1 :] if len(row.cells) == self.width]
        first, *others = (row.cells[:_COLUMNS_ASKED] for row in (self.rows[at], *below))
        return NumberedRow(first, others)

    def _in_doubt(self, at: int, reason: str) -> InputError:
        return InputError(
            f"{self._name}: line {self.rows[at].line:,} could be the header or the first row of "
            f"data, as {reason}. Give --header or --no-header."
        )


def uncommented(cells: list[str], width: int) -> list[str]:
    """NumPy and gnuplot write the header as a comment: "# x y z"."""
    if cells[0] == "#" and len(cells) == width + 1:
        return cells[1:]
    return [cells[0].removeprefix("# "), *cells[1:]]
