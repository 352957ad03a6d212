"""What a column holds, told from some of its cells and its name."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import Enum
from itertools import pairwise

from mainaxis.files.cells import PLAIN, Kind, is_censored, is_date, is_gap, kind_of

_SHORTEST_COUNTER = 10  # in fewer rows, 1, 2, 3 may well be measurements
_ALL_PLAIN = re.compile(rf"(?:{PLAIN}\n)*+")
_WHOLE = re.compile(r"\s*(\d{1,30})(?:\.0+)?\s*")
_COUNTER_NAME = re.compile(
    r"#|no\.?|nr\.?|n°|num(ber)?|row(names?)?|index|idx|obs|case|sample|subject|s\.? ?no\.?"
    r"|序号|序號|year|年份?|unnamed: 0|__index_level_\d+__",
    re.IGNORECASE,
)
_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[\s_.-])?(id|code|zip|zipcode|postcode))|.*[a-z]I[dD]|.*(代码|代碼|编号|編號|编码|学号)"
)
_DATE_NAME = re.compile(r"(.*[\s_.-])?(date|datetime|timestamp)|.*日期", re.IGNORECASE)


class Content(Enum):
    """What a column holds. The value is the key of the note that says it was left out."""

    NUMBERS = "numbers"
    EMPTY = "empty"
    TEXT = "text"
    MIXED = "mixed"
    DATES = "dates"
    COUNTER = "counter"
    IDENTIFIER = "identifier"
    SPARSE = "sparse"


def content_of(
    cells: Sequence[str], name: str, is_row_names: bool, fractions: bool
) -> tuple[Content, float]:
    """Return what the cells hold, and the share of them that are gaps."""
    if _ALL_PLAIN.fullmatch("\n".join(cells) + "\n"):
        return _of_numbers(cells, name, is_row_names), 0.0
    filled = [cell for cell in cells if not is_gap(cell)]
    content = _of_text(filled, is_row_names, fractions) or _of_numbers(filled, name, is_row_names)
    return content, 1 - len(filled) / len(cells)


def names_no_variable(name: str) -> bool:
    return bool(_COUNTER_NAME.fullmatch(name) or _IDENTIFIER_NAME.fullmatch(name))


def _of_text(filled: list[str], is_row_names: bool, fractions: bool) -> Content | None:
    if not filled:
        return Content.EMPTY
    words = [cell for cell in filled if kind_of(cell) is Kind.WORD]
    is_ratio = not fractions and all("/" in cell for cell in filled)
    if 2 * len(words) > len(filled) or _are_codes(words, filled) or is_ratio:
        if not is_ratio and not is_row_names and 4 * len(words) <= 3 * len(filled):
            return Content.MIXED
        return Content.DATES if 2 * sum(map(is_date, filled)) > len(filled) else Content.TEXT
    return None


def _of_numbers(filled: Sequence[str], name: str, is_row_names: bool) -> Content:
    if _DATE_NAME.fullmatch(name):
        return Content.DATES
    if not all(map(_WHOLE.fullmatch, filled)):
        return Content.NUMBERS
    whole = [int(cell.partition(".")[0].strip()) for cell in filled]
    if _counts(whole, is_row_names or _COUNTER_NAME.fullmatch(name) is not None):
        return Content.COUNTER
    distinct = len(set(whole)) / len(whole)
    is_index = is_row_names or name.lower().startswith(("unnamed: 0", "__index"))
    is_code = distinct > 0.9 or (name.lower() != "code" and name.lower().endswith("id"))
    if (is_index and distinct == 1) or (_IDENTIFIER_NAME.fullmatch(name) and is_code):
        return Content.IDENTIFIER
    return Content.NUMBERS


def _counts(whole: list[int], is_named: bool) -> bool:
    """Whether nearly every step is 1: a few rows may have been deleted, or not sampled."""
    # Files that were joined, or are read together, each count from the start again.
    steps = [b - a for a, b in pairwise(whole) if not (is_named and b == whole[0] < a)]
    return steps.count(1) > 0.95 * len(steps) and (is_named or len(whole) >= _SHORTEST_COUNTER)


def _are_codes(words: list[str], filled: Sequence[str]) -> bool:
    """Words among numbers are faults, unless they are many and varied and the numbers are whole."""
    distinct = {word for word in words if not is_censored(word)}
    return (
        len(distinct) > 10
        and 10 * len(words) > len(filled)
        and all(map(_WHOLE.fullmatch, set(filled) - set(words)))
    )
