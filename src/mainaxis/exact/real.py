"""The numbers of a worked solution: sums of fractions times square roots.

They have one form each, so equality is decided without simplifying, and twelve thousand scores take
a fraction of a second. What they cannot hold goes on as a long decimal that knows it is not exact.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from math import gcd, isqrt, lcm
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mainaxis.arrays import Floats

# Approximations keep this many bits (301 digits): variances may lie 200 orders of magnitude apart.
BITS = 1000
# Square factors are sought by trial up to here, which settles any remainder below its cube.
_TRIAL = 10_000
_SHORT_DENOMINATOR = 64  # Bits.
_LONGEST_RADICAND = 700  # Bits; beyond it, only a perfect square is recognised.

Rational: TypeAlias = int | Fraction


class Real:
    """``terms`` maps each square-free radicand to its coefficient; 1 stands for no root."""

    __slots__ = ("exact", "terms")

    def __init__(self, value: Rational | dict[int, Fraction] = 0, exact: bool = True) -> None:
        terms = value if isinstance(value, dict) else {1: Fraction(value)}
        if not exact:
            terms = {1: _rounded(_value(terms))}
        self.terms: dict[int, Fraction] = {r: c for r, c in sorted(terms.items()) if c}
        self.exact = exact

    @property
    def value(self) -> Fraction:
        """The number itself if it is rational, or else a very close fraction."""
        return _value(self.terms)

    @property
    def is_rational(self) -> bool:
        return self.exact and self.terms.keys() <= {1}

    @property
    def denominator(self) -> int:
        return lcm(*(c.denominator for c in self.terms.values()))

    @property
    def digits(self) -> float:
        """About how many digits it takes to write, or infinity if it is not exact."""
        if not self.exact:
            return float("inf")
        below = self.denominator
        parts = [below, *self.terms, *(int(c * below) for c in self.terms.values())]
        return sum(1 + int(0.3 * part.bit_length()) for part in parts if abs(part) > 1)

    def approximate(self) -> Real:
        return Real(self.terms, exact=False)

    def decimal(self, digits: int = 30) -> Decimal:
        return Context(prec=digits).divide(*map(Decimal, self.value.as_integer_ratio()))

    def sqrt(self) -> Real:
        above, below = self.value.as_integer_ratio()
        if self.is_rational and (top := _root(above)) and (bottom := _root(below)):
            return top / bottom
        return Real(Fraction(isqrt(above * below << 2 * BITS), below << BITS), exact=not self)

    def expression(self) -> str:
        """Return it as Python's algebra libraries write it, such as ``3*sqrt(2)/2``."""
        if not self.exact:
            return (
                repr(float(self)) if abs(self.decimal().adjusted()) < 300 else f"{self.decimal(16)}"
            )
        parts = []
        for radicand, c in self.terms.items():
            factor = {1: "", -1: "-"}.get(c.numerator, f"{c.numerator}*")
            above = f"{factor}sqrt({radicand})" if radicand > 1 else f"{c.numerator}"
            parts.append(above if c.denominator == 1 else f"{above}/{c.denominator}")
        return " + ".join(parts).replace("+ -", "- ") or "0"

    def to_sympy(self) -> Any:
        import sympy

        if not self.exact:
            return sympy.Float(self.decimal(), 30)
        return sympy.Add(*(sympy.Rational(c) * sympy.sqrt(r) for r, c in self.terms.items()))

    def __add__(self, other: Real | Rational) -> Real:
        return total((self, _real(other)))

    def __sub__(self, other: Real | Rational) -> Real:
        return self + -other

    def __neg__(self) -> Real:
        return Real({r: -c for r, c in self.terms.items()}, self.exact)

    def __abs__(self) -> Real:
        return -self if self.value < 0 else self

    def __mul__(self, other: Real | Rational) -> Real:
        other = _real(other)
        terms: dict[int, Fraction] = {}
        for r, c in self.terms.items():
            for s, d in other.terms.items():
                shared = gcd(r, s)
                radicand = r * s // shared**2
                terms[radicand] = terms.get(radicand, 0) + c * d * shared
        return Real(terms, self.exact and other.exact)

    def __truediv__(self, other: Real | Rational) -> Real:
        above, below = self, _real(other)
        while (root := max(below.terms)) > 1:
            # Multiplying by a conjugate clears one root from the denominator.
            for radicand in below.terms:
                root = gcd(root, radicand) if gcd(root, radicand) > 1 else root
            conjugate = Real({r: c if r % root else -c for r, c in below.terms.items()})
            above, below = above * conjugate, below * conjugate
        return above * Real(1 / below.terms[1], below.exact)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Real | int | Fraction) and self.terms == _real(other).terms

    def __hash__(self) -> int:
        return hash(self.value)

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __float__(self) -> float:
        return float(self.value)

    def __repr__(self) -> str:
        return self.expression()


class Nested(NamedTuple):
    """``above / sqrt(square)``, which is exact although the root is not a `Real`."""

    above: Real
    square: Real

    def expression(self) -> str:
        return f"({self.above.expression()})/sqrt({self.square.expression()})"

    def to_sympy(self) -> Any:
        import sympy

        return self.above.to_sympy() / sympy.sqrt(self.square.to_sympy())


Vector: TypeAlias = Sequence[Real]
Rows: TypeAlias = Sequence[Sequence[Real]]


def total(values: Iterable[Real]) -> Real:
    terms: dict[int, Fraction] = {}
    exact = True
    for value in values:
        exact &= value.exact
        for radicand, c in value.terms.items():
            terms[radicand] = terms[radicand] + c if radicand in terms else c
    return Real(terms, exact)


def dot(first: Vector, second: Vector) -> Real:
    return total(a * b for a, b in zip(first, second, strict=True))


def floats(values: Vector | Rows) -> Floats:
    return np.array(values, dtype=object).astype(float)


def diagonal(rows: Rows) -> Vector:
    return [row[j] for j, row in enumerate(rows)]


def _real(value: Real | Rational) -> Real:
    return value if isinstance(value, Real) else Real(value)


def _value(terms: dict[int, Fraction]) -> Fraction:
    parts = [c if r == 1 else c * isqrt(r << 2 * BITS) / (1 << BITS) for r, c in terms.items()]
    return sum(parts[1:], parts[0]) if parts else Fraction(0)


def _rounded(value: Fraction) -> Fraction:
    above, below = value.as_integer_ratio()
    # Any other long denominator becomes a power of two, so that sums have no longer one.
    if below.bit_length() <= _SHORT_DENOMINATOR:
        return value
    shift = max(0, BITS + below.bit_length() - above.bit_length())
    return Fraction((above << shift) // below, 1 << shift)


def _root(number: int) -> Real | None:
    """Return the root of ``number`` in lowest terms, unless its factors are too hard to find."""
    outside = inside = 1
    for factor in range(2, _TRIAL if number.bit_length() < _LONGEST_RADICAND else 0):
        if factor**3 > number:
            break
        while number % factor**2 == 0:
            number, outside = number // factor**2, outside * factor
        if number % factor == 0:
            number, inside = number // factor, inside * factor
    if isqrt(number) ** 2 == number:
        return Real({inside: Fraction(outside * isqrt(number))})
    return Real({inside * number: Fraction(outside)}) if number < _TRIAL**3 else None
