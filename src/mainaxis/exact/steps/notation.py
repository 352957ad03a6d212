"""How numbers are written: exactly where that can be read, and otherwise rounded."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from decimal import ROUND_HALF_UP, Context, Decimal

from mainaxis.document import Math, Matrix
from mainaxis.document.maths import superscript
from mainaxis.exact.real import Real, Rows, Vector, diagonal
from mainaxis.exact.steps.typeset import (
    after,
    equal,
    fraction,
    is_plain,
    is_rounded,
    operand,
    root,
    shown_in_sum,
    summed,
    whole,
)

# The most digits of an exact number. The more of them share a line, the shorter each must be.
SHORT, MEDIUM, USUAL, LONG = 9, 12, 16, 28
_PLACES = 4
_ROUNDING = Context(prec=40, rounding=ROUND_HALF_UP)  # As taught at school.


class Notation:
    """``decimals``: the data came as decimals, so 0.69 is not to be written as 69/100."""

    def __init__(self, decimals: bool) -> None:
        self.decimals = decimals

    def exact(self, value: Real, digits: int = USUAL) -> Math | None:
        """Return ``value`` as it is, if that takes no more than about ``digits`` digits."""
        if value.digits > 2 * digits:
            return None
        below = value.denominator
        if value.is_rational and (below == 1 or (self.decimals and 10**10 % below == 0)):
            text = f"{value.decimal(2 * digits + 10):f}".replace("-", "−")
            return Math.of(text) if len(text.lstrip("−")) <= digits + 1 else None
        return _in_radicals(value) if value.digits <= digits else None

    def number(self, value: Real, digits: int = USUAL) -> Math:
        return self.exact(value, digits) or rounded(value)

    def several(self, values: Vector, digits: int = USUAL, apart: bool = False) -> list[Math]:
        """Return ``values`` all exact or all rounded: alike or, if ``apart``, each by its size."""
        exact = [each for value in values if (each := self.exact(value, digits))]
        if len(exact) < len(values):
            return in_decimals(values, apart)
        if self.decimals and not is_plain(*exact):  # Do not mix 189.873 with 61301/600.
            return Notation(decimals=False).several(values, digits, apart)
        return exact

    def forms(self, values: Vector, digits: int, apart: bool = False) -> list[list[Math]]:
        """Return ``values`` as `several` does and, if that shows no decimals, in decimals too."""
        first = self.several(values, digits, apart)
        is_enough = is_rounded(first) or is_plain(*first)
        return [first] if is_enough else [first, in_decimals(values, apart)]

    def equals(self, value: Real, digits: int = LONG) -> list[Math]:
        """Return the end of an equation: ``= 4/3`` and ``≈ 1.3333``, as far as each is needed."""
        return [equal(*form)[0] for form in self.forms([value], digits)]

    def matrix(self, rows: Rows, digits: int = USUAL) -> Matrix:
        return self._matrices(rows, digits)[0]

    def equals_matrix(self, rows: Rows, digits: int = USUAL) -> list[Matrix]:
        return [equal(form)[0] for form in self._matrices(rows, digits)]

    def worked(self, terms: Sequence[Math], value: Real) -> list[Math]:
        """Return ``terms``, which have the numbers put in, and then their ``value``."""
        steps = equal(*terms)
        if is_rounded(terms):
            is_whole = value.is_rational and value.denominator == 1
            return [*steps, after("≈ ", self.number(value) if is_whole else rounded(value))]
        ending = self.equals(value, USUAL)
        return ending if [step.text for step in steps] == [ending[0].text] else [*steps, *ending]

    def sum(self, count: int, term: Callable[[int], Real], value: Real, limit: int) -> list[Math]:
        """Return a sum of ``count`` numbers, and then its ``value``."""
        shown = [i for i in shown_in_sum(count, limit) if i is not None]
        written = dict(zip(shown, self.several([*map(term, shown)], SHORT), strict=True))
        return self.worked(summed(count, lambda i: operand(written[i]), limit), value)

    def combination(
        self, pairs: Iterable[tuple[Real, Math | str]], digits: int = USUAL
    ) -> list[Math]:
        """Return the terms of a sum of coefficients times symbols, each with its sign."""
        terms: list[Math] = []
        is_exact = True  # A coefficient of 0 or 1 is not written, but may be approximate too.
        for coefficient, symbol in pairs:
            is_exact &= coefficient.exact
            if not coefficient:
                continue
            named, negative = Math.of(symbol), coefficient.value < 0
            sign = ("− " if negative else "+ ") if terms else "−" * negative
            size = operand(self.number(abs(coefficient), digits))
            if named.text:
                size = Math.of("") if abs(coefficient) == 1 else whole(size, "/√×")
            terms.append(Math.of(sign, size, named))
        return [term.rounded(not is_exact) for term in terms or [Math.of("0")]]

    def _matrices(self, rows: Rows, digits: int) -> list[Matrix]:
        width, values = len(rows[0]), [value for row in rows for value in row]
        forms = self.forms(values, digits, apart=len(rows) == width and far_apart(diagonal(rows)))
        return [Matrix([form[i : i + width] for i in range(0, len(form), width)]) for form in forms]


def rounded(value: Real, places: int | None = None) -> Math:
    """Return ``value`` to ``places`` decimals, or to as many as its size calls for."""
    number = value.decimal()
    if places is None and (places := _common_places([value])) is None:
        digits, exponent = f"{number:.{_PLACES}e}".split("e")
        text = f"{digits}×10{superscript(int(exponent))}"
    else:
        text = f"{_ROUNDING.quantize(number, Decimal(1).scaleb(-places)):zf}"
    return Math.of(text.replace("-", "−")).rounded()


def in_decimals(values: Vector, apart: bool = False) -> list[Math]:
    """Return ``values`` as decimals: exactly if they end soon, as 1/4 does, or else rounded."""
    ending = [each for value in values if (each := Notation(decimals=True).exact(value, 6))]
    if len(ending) == len(values) and is_plain(*ending):
        return ending
    places = None if apart else _common_places(values)
    return [rounded(value, places) for value in values]


def far_apart(values: Vector) -> bool:
    """Whether the smallest would vanish if rounded like the largest, as in different units."""
    sizes = [value.decimal(3).adjusted() for value in values if value]
    return bool(sizes) and max(sizes) - min(sizes) > 2


def column(values: Vector) -> Rows:
    return [[value] for value in values]


def _common_places(values: Vector) -> int | None:
    """Return the decimals that suit the largest of ``values``, or ``None`` if none do."""
    size = max((value.decimal(6).adjusted() for value in values if value), default=0)
    if not -5 <= size <= 11:
        return None
    return max(_PLACES, 2 - size) if size < 3 else max(1, 6 - size)


def _in_radicals(value: Real) -> Math:
    below = value.denominator
    terms = [(int(c * below), radicand) for radicand, c in value.terms.items()]
    if below > 1 and all(factor < 0 for factor, _ in terms):
        return Math.of("−", _in_radicals(-value))
    if terms[0][0] < 0:  # √2 − 1 rather than −1 + √2.
        terms.sort(key=lambda term: term[0] < 0)
    parts: list[Math | str] = []
    for factor, radicand in terms:
        sign = (" − " if factor < 0 else " + ") if parts else "−" * (factor < 0)
        size = "" if abs(factor) == 1 and radicand > 1 else str(abs(factor))
        parts += [sign + size, root(str(radicand)) if radicand > 1 else ""]
    return fraction(Math.of(*parts), str(below)) if below > 1 else Math.of(*parts)
