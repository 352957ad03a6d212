"""What its words alone show to be no part of the table: notes and summaries at either end."""

from __future__ import annotations

import re
from collections import Counter
from itertools import pairwise

from mainaxis.files.cells import Kind, Row, is_gap, kind_of
from mainaxis.files.layout import Layout
from mainaxis.files.layout.totals import STATISTIC, TOTAL
from mainaxis.messages import Note

_FOOTER_ROWS = 100
_REMARK = re.compile(r"(?i)[#*©`]|(sources?|notes?|quelle|注|说明|备注|\w{0,2}来源)\s*\d?[:：]")
_SUMMARY = re.compile(rf"(?i)({TOTAL}|{STATISTIC})[:：]?")
# Max is a name too, and SD a state. These sum up only in the company of another such row.
_MAYBE_SUMMARY = re.compile(r"(?i)min(imum)?|max(imum)?|sd")


def without_footer(
    rows: list[Row], layout: Layout, notes: list[str], keep_totals: bool
) -> list[Row]:
    """Take remarks and summaries off the end of a file's last rows, and say so in ``notes``."""
    end, remarks, summaries = len(rows), [], list[str]()
    while end > max(1, len(rows) - _FOOTER_ROWS):
        row = rows[end - 1]
        if not keep_totals and _is_summary(rows, end - 1):
            summaries.insert(0, Note("reading.summary_row", line=row.line, text=_label(row)))
        elif _is_remark(row, _is_set_apart(rows, end - 1), layout):
            remarks.append(row)
        else:
            break
        end -= 1
    notes += summaries
    if remarks:
        notes.append(Note("reading.below", count=len(remarks), text=remarks[-1].excerpt))
    return rows[:end]


def starts_with_total(rows: list[Row]) -> bool:
    """Yearbooks put the whole country above its provinces."""
    label = _label(rows[0]) if len(rows) > 2 else ""
    return bool(re.fullmatch(rf"(?i)({TOTAL})[:：]?", label)) and not _is_category(label, rows[1:])


def _label(row: Row) -> str:
    return next((cell.strip() for cell in row.cells if cell.strip()), "")


def _is_category(label: str, others: list[Row]) -> bool:
    return any(label in row.cells for row in others)


def _is_summary(rows: list[Row], at: int) -> bool:
    label = _label(rows[at])
    if _MAYBE_SUMMARY.fullmatch(label):
        above = _label(rows[at - 1])
        is_named = bool(_SUMMARY.fullmatch(above) or _MAYBE_SUMMARY.fullmatch(above))
        is_named |= {"min", "max"} <= {_label(row).lower()[:3] for row in rows[at : at + 2]}
    else:
        is_named = bool(_SUMMARY.fullmatch(label))
    return is_named and not _is_category(label, rows[:at])


def _is_set_apart(rows: list[Row], at: int) -> bool:
    """Whether a blank line stands a little above this row, and not between all rows."""
    steps = [after.line - row.line for row, after in pairwise(rows[max(0, at - 12) : at + 1])]
    return 1 in steps and max(steps) > 1


def _is_remark(row: Row, is_apart: bool, layout: Layout) -> bool:
    label, is_misfit = _label(row), len(row.cells) != len(layout.names)
    kinds = Counter(kind_of(row.cells[at]) for at in layout.numeric if at < len(row.cells))
    if kind_of(label) is not Kind.WORD:
        return False
    if kinds[Kind.NUMBER]:  # "Source: Smith, 2019"
        is_prose = layout.is_spaced and kinds[Kind.WORD] > kinds[Kind.NUMBER]
        return is_misfit and (is_prose or _REMARK.match(label) is not None)
    if is_apart or _REMARK.match(label):
        return True
    if is_misfit:  # a lone short word is more likely a row that was cut off
        return len(row.cells) > 1 or re.fullmatch(r"[\w.-]{1,15}", label, re.ASCII) is None
    if layout.is_spaced:
        return kinds[Kind.WORD] == len(layout.numeric) > 1
    # A label with every number missing is a row of data; a sentence is not.
    is_alone = sum(not is_gap(cell) for cell in row.cells) == 1 and len(layout.names) > 1
    return is_alone and len(label.split()) > (1 if kinds[Kind.WORD] else 5)
