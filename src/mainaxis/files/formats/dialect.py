"""How a text file's lines split into cells."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from mainaxis.errors import InputError
from mainaxis.files import limits
from mainaxis.files.cells import Kind, Row, kind_of

_TRIAL_LINES, _TRIAL_CHARACTERS, _TRIAL_CELLS = 120, 4_000, 40
_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\r?\n', re.IGNORECASE)  # Excel's own first line
_UNSPLIT = re.compile(r"\d\s*[,;|，]\s*[-+.\d]|\d[ \t]+[-+.\d]|^[,;|]|\d[,;|]$")


@dataclass(frozen=True)
class Dialect:
    separator: str
    gap: int = 1  # with spaces: how many of them part two cells
    long_labels: bool = False  # with spaces: the words that start a row are one cell

    def rows(self, text: str, first_line: int, name: str) -> Iterator[Row]:
        lines: list[str] = list(io.StringIO(text + "\n" * (text[-1:] not in "\r\n"), newline=None))
        if (
            self.separator != " "
            and len(longest := max(lines, key=len, default="")) > limits.COLUMNS
        ):
            limits.check_columns(longest.count(self.separator) + 1, name)
        separator = self.separator
        if self.gap > 1:
            lines = [re.sub(r"\s{2,}|\t", "\t", line.strip()) + "\n" for line in lines]
            separator = "\t"
        elif separator == " ":
            lines = [" ".join(line.split()) + "\n" for line in lines]
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
        done = 0
        try:
            for cells in reader:
                if reader.line_num > done + 1 or (cells and cells[-1].endswith("\n")):
                    # A cell of several lines must be quoted properly, or it swallows whole rows.
                    own = (line.strip(" ") for line in lines[done : reader.line_num])
                    list(csv.reader(own, reader.dialect, strict=True))
                yield Row(first_line + done, _join_label(cells) if self.long_labels else cells)
                done = reader.line_num
        except csv.Error as error:
            cause = "a quotation mark opens a cell and is not closed"
            if "limit" in str(error) and '"' not in lines[done]:
                cause = f"a cell is longer than the limit of {csv.field_size_limit():,} characters"
            raise InputError(
                f"{name}, line {first_line + done:,}: {cause}. "
                "Correct the line, or name the separator with --sep."
            ) from None


# In order of preference: a tab is hardly ever part of a cell, and a space often is.
_DIALECTS = (
    *map(Dialect, "\t;|,， "),
    Dialect(" ", gap=2),
    Dialect(" ", long_labels=True),
)


def find_dialect(text: str, separator: str | None, *, is_ragged: bool = False) -> Dialect:
    """Return the dialect that splits the start of ``text`` into the most regular table."""
    if separator is None and (hint := _HINT.match(text)):
        separator = hint[1]
    if separator not in (None, " "):
        return Dialect(str(separator))
    lines = list(islice(io.StringIO(text, newline=None), _TRIAL_LINES))
    is_cut = any(len(line) > _TRIAL_CHARACTERS for line in lines)
    trial = "".join(line[:_TRIAL_CHARACTERS].rstrip("\n") + "\n" for line in lines)
    scores = {
        dialect: _score(dialect, trial, is_ragged or is_cut)
        for dialect in _DIALECTS
        if separator in (None, dialect.separator)
        and (dialect.separator in trial or dialect.separator in " ,")
    }
    best = max(regular for regular, _, _ in scores.values())
    if best == 0:  # no numbers, or one column: the error to come should show sensible cells
        return max(scores, key=lambda dialect: trial.count(dialect.separator.strip(" ") or "\0"))
    # A title with a number in it can add a row or two to a wrong dialect's count.
    close = [dialect for dialect, score in scores.items() if score[0] >= 0.6 * best]
    fewest = min(scores[dialect][1] for dialect in close)
    clean = [dialect for dialect in close if scores[dialect][1] == fewest]
    spaced = [dialect for dialect in clean if dialect.separator == " "]
    if "\t\t" in trial and spaced and scores[spaced[0]][0] > scores[clean[0]][0]:
        clean = spaced  # columns lined up with as many tabs as it took
    if clean[0].separator == " ":
        return max(clean, key=lambda dialect: (scores[dialect][0], scores[dialect][2]))
    return clean[0]


def _score(dialect: Dialect, trial: str, is_ragged: bool) -> tuple[int, float, int]:
    """Count the regular rows of numbers, the share left partly unsplit, and the rows as wide."""
    rows = []
    try:
        for row in dialect.rows(trial, 1, ""):
            rows.append(row.cells)
    except InputError:
        pass  # the trial may end inside a quoted cell
    kinds = [[kind_of(cell) for cell in cells[:_TRIAL_CELLS]] for cells in rows]
    numeric = [
        (cells, own)
        for cells, own in zip(rows, kinds, strict=True)
        if len(cells) > 1 and Kind.NUMBER in own
    ]
    if not numeric:
        return 0, 0, 0
    width, regular = Counter(len(cells) for cells, _ in numeric).most_common(1)[0]
    unsplit = sum(
        any(
            kind is Kind.WORD and _UNSPLIT.search(cell) and not re.search(r"[^\W\d]|:", cell)
            for cell, kind in zip(cells, own, strict=False)
        )
        for cells, own in numeric
    )
    as_wide = sum(width - 1 <= len(cells) <= width for cells in rows)
    return len(numeric) if is_ragged else regular, round(unsplit / len(numeric), 1), as_wide


def _join_label(cells: list[str]) -> list[str]:
    words = next((at for at, cell in enumerate(cells) if kind_of(cell) is not Kind.WORD), 0)
    return [" ".join(cells[:words]), *cells[words:]] if words > 1 else cells
