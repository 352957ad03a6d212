"""How people spell a number, and how a fault in their text is shown to them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction

from mainaxis.document.model import printable
from mainaxis.document.text import cells
from mainaxis.errors import InputError, MainaxisError
from mainaxis.exact import limits

# One character for one, so that positions still point into what was typed. Unicode's own
# normalisation would not do: it turns 2² into 22.
PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "−–—‐‑‒﹣、。【】⁄\r\t\u3000\u00a0\u2009\u200b\ufeff", "-------,;[]/\n      "
)
DECIMAL = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
NUMBER = rf"[-+]?(?>{DECIMAL})(?: */ *[-+]?(?>{DECIMAL}))?+"
EXAMPLE = 'Type points as in "2,4; 3,3; 4,2" or "(2,4) (3,3) (4,2)".'
CLOSING = dict(zip("([{", ")]}", strict=True))


def is_number(plain: str) -> bool:
    return bool(re.fullmatch(NUMBER, plain))


def parse_number(text: str, place: str) -> Fraction:
    """Return the value of one decimal or fraction. ``place`` starts the sentence of an error."""
    plain = text.translate(PLAIN).strip()
    if not is_number(plain):
        raise InputError(f"{place} is {quoted(text)}, which is not a number such as 3, 0.5 or 7/2.")
    above, *below = (limits.decimal_fraction(part.strip(), place) for part in plain.split("/"))
    if below == [0]:
        raise InputError(f"{place} is {quoted(text)}, which divides by zero.")
    return limits.checked_fraction(above / below[0], place) if below else above


@contextmanager
def faults_in(place: object) -> Iterator[None]:
    """Start the message of any fault with ``place``."""
    try:
        yield
    except MainaxisError as error:
        raise type(error)(f"{place}: {error}") from error


def quoted(text: str) -> str:
    return f"'{printable(text[:30])}{'…' * (len(text) > 30)}'"


def pointed(text: str, position: int, problem: str, advice: str = EXAMPLE) -> InputError:
    """Return an error that shows ``text`` with a caret under ``position``."""
    start = text.rfind("\n", 0, position) + 1
    before = "…" * (position - start > 36) + printable(text[max(start, position - 36) : position])
    rest = text[position:].partition("\n")[0]
    after = printable(rest[:30]) + "…" * (len(rest) > 30)
    return InputError(f"{problem}\n  {before}{after}\n  {' ' * cells(before)}^\n{advice}")
