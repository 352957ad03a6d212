"""Numbers as an answer gives them: ``1.67``, ``5/3``, ``3 + 2√2``, ``(-1, 1)/sqrt(2)``.

They are parsed by the small grammar below, never evaluated as code. Each keeps the room that its
rounding leaves: 1.67 stands for anything from 1.665 to 1.675.
"""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from operator import add, mul, sub, truediv
from typing import NamedTuple, TypeAlias

from mainaxis.errors import InputError
from mainaxis.exact import limits
from mainaxis.exact.reading.spelling import CLOSING, DECIMAL, PLAIN, pointed, quoted

_RAISED = "⁻?[⁰¹²³⁴-⁹]{1,3}"
_TOKEN = re.compile(rf"{DECIMAL}|{_RAISED}|sqrt|根号|\.\.\.|\^T|[A-Za-z]+|[^ ]", re.IGNORECASE)
_SIGNS = PLAIN | str.maketrans("×·⋅÷", "***/")
_TRANSPOSED = ("ᵀ", "^t", "t", "'", "′")
_ROOTS = ("√", "sqrt", "根号")
_ROW_ENDS = ("", ";", "\n", *CLOSING.values())
_DEEPEST = 20
_LARGEST = 1e110  # Above any sum of squares within the limits, and one over another is finite.
_ADVICE = 'Write numbers as 1.67, 5/3, 3 + 2√2 or sqrt(2)/2, and vectors as "(1, -1)/√2".'


class Amount(NamedTuple):
    value: float
    tolerance: float = 0.0
    is_integer: bool = False  # Written as one, with no decimals and no arithmetic.

    @property
    def room(self) -> float:
        """58 may be a rounded 57.7. But 1 is not a rounded 0.707, nor 0 a rounded 0.4."""
        return 0.5 if self.is_integer and abs(self.value) >= 10 else self.tolerance

    @property
    def ends(self) -> tuple[float, float]:
        return self.value - self.tolerance, self.value + self.tolerance


Amounts: TypeAlias = "Amount | list[Amounts]"


def parse_amounts(text: str) -> Amounts:
    """Return the number, vector or matrix that ``text`` holds."""
    return _Parser(text).rows("")


class _Parser:
    """rows = row (";" row)*;  row = sum (","? sum)*;  sum = product (("+" | "-") product)*;
    product = factor (("*" | "/")? factor)*;
    factor = ("-" | "√") factor | (number | "(" rows ")") ("^" factor)?.
    """

    def __init__(self, text: str) -> None:
        self._text, self._plain = text, text.translate(_SIGNS)
        self._tokens = _TOKEN.finditer(self._plain)
        self._token, self._depth = "", 0
        self._operations_left = 100 + len(text)  # A factor on a vector takes one for each entry.
        self._advance()

    def rows(self, closing: str) -> Amounts:
        rows = [self._row()]
        while self._take(";", "\n"):
            rows.append(self._row())
        if not (filled := [row if len(row) > 1 else row[0] for row in rows if row]):
            raise self._error("A number is missing here.")
        if self._token != closing:
            raise self._error(
                "This bracket closes none of its kind."
                if self._token
                else "A bracket is not closed."
            )
        self._advance()
        return filled if len(filled) > 1 else filled[0]

    def _row(self) -> list[Amounts]:
        row: list[Amounts] = []
        commas: set[bool] = set()  # Between its numbers: whether each separator is one.
        after_comma = False
        while self._token not in _ROW_ENDS:
            start, is_bracket = self._start, self._token in CLOSING
            found = self._sum()
            if row and isinstance(row[-1], Amount):
                if is_bracket and isinstance(found, list) and not after_comma:
                    # Across a space, only a vector or a matrix takes a factor: 1/√2 (1, 1).
                    found = self._combined(mul, row.pop(), found)
                else:
                    commas.add(after_comma)
            if len(commas) > 1:  # 3 1/2, 3 √2 and 3,5 3,5 each have two readings.
                problem = "This row separates its numbers both by commas and by spaces."
                raise pointed(self._text, start, problem, _ADVICE)
            row.append(found)
            after_comma = bool(self._take(","))
        return row

    def _sum(self) -> Amounts:
        found = self._product()
        # In "5 -2" the minus starts a second number; in "5 - 2" and "5-2" it subtracts.
        while self._token in ("+", "-") and not (self._space_at(-1) and not self._space_at(1)):
            found = self._combined(add if self._advance() == "+" else sub, found, self._product())
        return found

    def _product(self) -> Amounts:
        found, sign = self._factor(), ""
        while True:
            is_joined = not self._space_at(-1)
            if self._token in ("*", "/"):
                sign = self._advance()
            elif is_joined and self._token in _ROOTS and sign == "/":
                advice = "Write it as 1/(2√2) or as (1/2)√2."
                raise self._error("This root may be above or below the line.", advice)
            elif is_joined and self._token in (*_ROOTS, "(") and isinstance(found, Amount):
                sign = "*"  # 2√2 and 0.7(1, 1) are products, while (2, 4)(3, 3) is two vectors.
            else:
                return found
            found = self._combined(truediv if sign == "/" else mul, found, self._factor())

    def _factor(self) -> Amounts:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise self._error("This is nested too deeply.")
        if sign := self._take("-", "+"):
            found = _negated(self._factor()) if sign == "-" else self._factor()
        elif self._take(*_ROOTS):
            found = self._combined(math.pow, self._factor(), Amount(0.5))
        else:
            found = self._bracketed() if self._token in CLOSING else self._number()
            if re.fullmatch(_RAISED, self._token):
                exponent = unicodedata.normalize("NFKC", self._advance()).translate(PLAIN)
                found = self._combined(math.pow, found, Amount(int(exponent)))
            elif self._take("^"):
                found = self._combined(math.pow, found, self._factor())
        self._depth -= 1
        return found

    def _bracketed(self) -> Amounts:
        found = self.rows(CLOSING[self._advance()])
        if isinstance(found, Amount) or not self._take(*_TRANSPOSED):
            return found
        if not (rows := [row for row in found if isinstance(row, list)]):
            return found  # A vector is the same, standing or lying.
        if len(rows) < len(found) or len({*map(len, rows)}) > 1:
            raise self._error("The rows of this matrix are not equally long.")
        return [[*column] for column in zip(*rows, strict=True)]

    def _number(self) -> Amount:
        if not re.fullmatch(DECIMAL, token := self._token):
            raise self._error(
                f"{quoted(token)} is not a number." if token else "A number is missing."
            )
        value = float(limits.decimal_fraction(self._advance(), quoted(token)))
        last_place = int(Decimal(token).as_tuple().exponent) if value or "e" not in token else -99
        half = 0.5 * 10.0**last_place
        if self._take("...", "…"):  # 1.666… is cut off, and not rounded.
            return Amount(value + half, half)
        if self._token.startswith(".") and not self._space_at(-1):
            raise self._error("A number has only one decimal point.")
        return Amount(value, half) if last_place else Amount(value, is_integer=True)

    def _combined(
        self, operation: Callable[[float, float], float], left: Amounts, right: Amounts
    ) -> Amounts:
        if isinstance(left, list) and isinstance(right, Amount) and operation in (mul, truediv):
            return [self._combined(operation, each, right) for each in left]
        if isinstance(left, Amount) and isinstance(right, list) and operation is mul:
            return self._combined(mul, right, left)
        if isinstance(left, list) or isinstance(right, list):
            raise self._error("A vector can only be multiplied or divided by a number.")
        self._operations_left -= 1
        if self._operations_left < 0:
            raise self._error("This has too many factors. Multiply them together first.")
        if operation is truediv and abs(right.value) <= right.tolerance:
            raise self._error("What ends here divides by zero.")
        if operation is math.pow:  # The exponent of 2^0.5 is not a rounded one.
            right = Amount(right.value)
        try:
            value = operation(left.value, right.value)
            tolerance = max(abs(operation(a, b) - value) for a in left.ends for b in right.ends)
        except (ValueError, ArithmeticError):
            raise self._error("What ends here is not a finite real number.") from None
        if (value and not 1 / _LARGEST < abs(value) < _LARGEST) or tolerance > _LARGEST:
            raise self._error("What ends here is too large or too small.")
        return Amount(value, tolerance + math.ulp(value) * bool(value % 1))

    def _advance(self) -> str:
        """Go on to the next token, and return the one that is passed."""
        passed, found = self._token, next(self._tokens, None)
        self._token = found[0].lower() if found else ""
        self._start = found.start() if found else len(self._plain)
        return passed

    def _take(self, *tokens: str) -> str:
        return self._advance() if self._token in tokens else ""

    def _space_at(self, offset: int) -> bool:
        return self._plain.startswith(" ", self._start + offset)

    def _error(self, problem: str, advice: str = _ADVICE) -> InputError:
        return pointed(self._text, self._start, problem, advice)


def _negated(found: Amounts) -> Amounts:
    if isinstance(found, Amount):
        return found._replace(value=-found.value)
    return [_negated(each) for each in found]
