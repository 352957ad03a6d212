"""What one cell of text holds: a number as people write it, a gap, a date or a word."""

from __future__ import annotations

import re
import unicodedata
from enum import Enum
from functools import lru_cache
from typing import NamedTuple


class Kind(Enum):
    GAP = "gap"
    NUMBER = "number"
    WORD = "word"


class Row(NamedTuple):
    line: int  # where it starts in the file, counted from 1
    cells: list[str]

    @property
    def excerpt(self) -> str:
        text = tidy(" ".join(self.cells[:30]))
        return text if len(text) <= 50 else text[:50] + "…"


class Written(NamedTuple):
    """A number, in the form that ``float`` or ``Fraction`` reads, under each decimal mark."""

    with_point: str | None
    with_comma: str | None
    unit: str

    @property
    def is_ambiguous(self) -> bool:
        return None not in self and self.with_point != self.with_comma

    def under(self, decimal: str | None) -> str:
        """Return its reading under this decimal mark, or else its only one."""
        readings = (self.with_point, self.with_comma)
        return next(filter(None, readings[::-1] if decimal == "," else readings))


class Stored(str):
    """The digits of a number that the file stored as a number: no decimal mark applies."""

    __slots__ = ()


_GAP_MARKS = {
    *("", "na", "n/a", "n.a.", "n.a", "nan", "-nan", "<na>", "null", "none", "nil", "missing"),
    *("\\n", "-", "--", "---", "–", "—", "——", "−", "?", ".", "..", "...", "…", "/", "缺失", "无"),
    *("#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#nv"),
}
PLAIN = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"

_CURRENCY = r"(?:US|R|A|C|HK|NT)?\$|[€£¥₹₩₽₺]|USD|EUR|GBP|CHF|CNY|RMB"
MEASURES = (
    r"[kmμn]?g|[kcmμn]?m[23]?|[mμ]?s|min|h|[mdμ]?[lL]|lbs?|oz|ft|in|mi|°[CF]?|[kMG]?(?:Hz|W|B)"
    r"|k?Pa|hPa|bar|k?cal|kJ|kWh|ppm|km/h|m/s|mph|mg/d?[lL]|mmHg|years?|days?|[万亿]?元|岁|人"
)
_DECORATED = re.compile(
    rf"(?P<open>\()?(?P<sign>[+-])? ?(?P<before>{_CURRENCY})? ?(?P<inner>[-(])?"
    r"(?P<digits>[0-9.,][0-9.,' ]*?)(?:[eED](?P<exponent>[+-]?[0-9]{1,4}))?(?P<minus>-)?"
    rf" ?(?P<after>%|‰|{_CURRENCY}|{MEASURES})?(?P<close>\))?"
)
# Thousands come in threes, or in twos above the first three, as in India.
_WITH_POINT = re.compile(r"(\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?")
_WITH_COMMA = re.compile(r"(\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,(\d+))?")
_FRACTION = re.compile(r"[+-]?[0-9]+/[1-9][0-9]*")
_ANGLE = re.compile(
    r"""([NSEW-]?)(\d{1,3})[°'] ?(\d\d?)['′] ?(\d\d?(?:\.\d+)?)(?:"|''|′′) ?([NSEW]?)"""
)
_INFINITY = re.compile(r"[+-]?(?:inf|infinity|∞)", re.IGNORECASE)
_CENSORED = re.compile(r"[<>≤≥~＜＞]=? ?[-\d.,]+|<? ?(?:n\.?d\.?|bdl|lo[dq])", re.IGNORECASE)
_PLAIN = re.compile(PLAIN)
_TYPOGRAPHY = str.maketrans("−–’", "--'")
# The £ of a Windows file with no accents, whose code page nothing shows. Ł1 may be a label.
_MISREAD_POUND = re.compile(r"Ł(?= ?[0-9]+[.,][0-9])")
_LONGEST_NUMBER = 400

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}(?:[T ].*)?|\d{4}[-/ ]?[QM]\d\d?|\d{4}[-/]\d\d?|\d{4}年.*"
    rf"|\d\d?:\d\d.*|\d\d?[- ]{_MONTH}(?:[- ,]+\d+.*)?|{_MONTH}[- ]\d+.*",
    re.IGNORECASE,
)


def kind_of(cell: str) -> Kind:
    if _PLAIN.fullmatch(cell):
        return Kind.NUMBER
    if is_gap(cell):
        return Kind.GAP
    return Kind.NUMBER if written(cell) else Kind.WORD


def is_gap(cell: str) -> bool:
    return cell.strip().lower() in _GAP_MARKS


def is_blank(cells: list[str]) -> bool:
    return not any(map(str.strip, cells))


def is_censored(cell: str) -> bool:
    """Whether it stands for a number too small or too large to measure: "<0.5", "ND"."""
    return _CENSORED.fullmatch(cell.strip()) is not None


def rough_value(cell: str, decimal: str | None = None) -> float | None:
    """Return a cell's likeliest number, to judge a layout by. It raises no doubts."""
    if decimal != "," and _PLAIN.fullmatch(cell):
        return float(cell)
    text = (number := written(cell)) and number.under("." if type(cell) is Stored else decimal)
    return float(text) if text and "/" not in text else None


def is_date(cell: str) -> bool:
    return _DATE.fullmatch(cell.strip()) is not None


def tidy(text: str) -> str:
    """Return a name or label on one line, with its accents in one standard form."""
    if text.isascii() and text.isprintable() and "  " not in text:
        return text.strip()
    shown = (" " if unicodedata.category(char) == "Cc" else char for char in text)
    return " ".join(unicodedata.normalize("NFC", "".join(shown)).replace("\ufeff", "").split())


@lru_cache(maxsize=1 << 14)
def written(cell: str) -> Written | None:
    """Return the number in ``cell``, or None if it holds anything else."""
    text = cell.strip()
    if len(text) > _LONGEST_NUMBER:
        return None
    if not text.isascii():
        if re.search("(?<!m)[⁰¹²³⁴-⁹]", text):
            return None  # a power or a footnote mark, which would turn into a digit
        text = unicodedata.normalize("NFKC", _MISREAD_POUND.sub("£", text)).translate(_TYPOGRAPHY)
    match = _DECORATED.fullmatch(text)
    if match is None:
        if angle := _ANGLE.fullmatch(text):  # a coordinate in degrees, minutes and seconds
            degrees = int(angle[2]) + int(angle[3]) / 60 + float(angle[4]) / 3600
            text = repr(-degrees if (angle[1] or angle[5]) in ("S", "W", "-") else degrees)
            return Written(text, text, "")
        if _INFINITY.fullmatch(text):
            return Written("inf", "inf", "")
        return Written(text, text, "") if _FRACTION.fullmatch(text) else None
    opened = bool(match["open"]) or match["inner"] == "("
    minuses = (match["sign"] == "-") + bool(match["open"]) + bool(match["inner"] or match["minus"])
    if opened != bool(match["close"]) or minuses > 1 or (match["before"] and match["after"]):
        return None
    sign, exponent = "-" * minuses, f"e{match['exponent']}" if match["exponent"] else ""
    point, comma = (
        digits and sign + digits + exponent
        for digits in (_digits(form, match["digits"]) for form in (_WITH_POINT, _WITH_COMMA))
    )
    if exponent and point and comma and point != comma:  # 1,234E+05 has no thousands
        point, comma = (point, None) if "." in match["digits"] else (None, comma)
    return (
        Written(point, comma, match["before"] or match["after"] or "") if point or comma else None
    )


def _digits(form: re.Pattern[str], text: str) -> str | None:
    match = form.fullmatch(text)
    if match is None or not (match[1] or match[2]):
        return None
    whole = re.sub(r"\D", "", match[1])
    return f"{whole}.{match[2]}" if match[2] else whole
