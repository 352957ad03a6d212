"""The characteristic equation: set up, expanded, factored and solved."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from mainaxis.document import Block, Formula, Math, Matrix
from mainaxis.document.maths import superscript
from mainaxis.exact.polynomial import Factor
from mainaxis.exact.real import Vector
from mainaxis.exact.steps.notation import LONG, SHORT, USUAL
from mainaxis.exact.steps.typeset import (
    after,
    bracketed,
    equal,
    fraction,
    is_rounded,
    joined,
    operand,
    power,
    root,
    squared,
)
from mainaxis.exact.steps.writer import Writer

_COEFFICIENT_DIGITS = 120
_WRITTEN_OUT = 4  # The largest determinant that is shown entry by entry.


def eigenvalues(w: Writer) -> Iterator[Block]:
    work = w.working
    yield w.paragraph("eigenvalues")
    yield from _expansion(w)
    yield from _solving(w)
    roots = zip(w.numbered("λ"), work.eigenvalues, strict=True)
    yield Formula([[name, *w.equals(value)] for name, value in roots])
    for space in work.spaces:
        if len(space.components) > 1 and space.eigenvalue:
            value = w.number(space.eigenvalue, LONG)
            yield w.paragraph("repeated", value=value, times=len(space.components))
    if zeros := sum(not each for each in work.eigenvalues):
        few = "zero_few" if work.has_samples and work.n <= work.p else ""
        yield w.paragraph("zero", few, count=zeros, rank=work.p - zeros, n=work.n, most=work.n - 1)


def _expansion(w: Writer) -> Iterator[Block]:
    work = w.working
    rows: list[Sequence[Math | Matrix]] = []
    if 1 < work.p <= _WRITTEN_OUT:
        cells = [list(row) for row in w.matrix(work.matrix, SHORT if work.p > 3 else USUAL).rows]
        for j, row in enumerate(cells):
            row[j] = Math.of(row[j], " − λ") if work.matrix[j][j] else Math.of("−λ")
        rows.append(equal(Matrix(cells, bars=True)))
        if work.p == 2:
            product = Math.of(bracketed(cells[0][0]), bracketed(cells[1][1]))
            rows.append(equal(product, after("− ", squared(cells[0][1]))))
    # The determinant is (−1)ᵖ times the monic polynomial.
    signed = [-each if work.p % 2 else each for each in work.polynomial]
    if is_exact := not is_rounded(terms := _terms(w, signed)):
        rows.append(equal(*terms))
    if not (is_exact and _is_short(signed)):
        rows.append(equal(*_terms(w, [each.approximate() for each in signed])))
    factors = sorted(work.factors, key=lambda factor: factor.coefficients[-1] != 0)  # λ first.
    if sum(f.power for f in factors) > 1 and all(_is_short(f.coefficients) for f in factors):
        first, *others = (_factor(w, each) for each in factors)
        rows.append(equal(after("−" * (work.p % 2), first), *others))
    left = Math.of(f"det({w.symbol} − λI)")
    if work.p <= 3:
        yield Formula([[Math.of("") if i else left, *row] for i, row in enumerate(rows)])
    else:  # The long lines need the whole width.
        rows.insert(0, [left])
        yield Formula([[Math.of(""), *row] for row in rows])
    if not is_exact:
        yield w.paragraph("long_polynomial")


def _solving(w: Writer) -> Iterator[Block]:
    work = w.working
    degree = max((factor.degree for factor in work.factors), default=0)
    for factor in work.factors:
        if factor.degree == 2 and _is_short(factor.coefficients):
            _, b, c = factor.coefficients
            equation = Math.of(joined(_terms(w, factor.coefficients)), " = 0")
            yield w.paragraph("quadratic", equation=equation)
            square, constant = squared(w.number(abs(b), LONG)), operand(w.number(c, LONG))
            above = Math.of(w.number(-b, LONG), " ± ", root(Math.of(square, " − 4 × ", constant)))
            yield Formula([[Math.of("λ"), *equal(fraction(above, "2"))]])
    if degree > 2:
        yield w.paragraph("irreducible", degree=degree)
    else:
        is_exact = all(w.exact(each, LONG) for each in work.eigenvalues)
        yield w.paragraph("roots" if is_exact else "unreadable")


def _is_short(coefficients: Vector) -> bool:
    return all(each.digits <= LONG for each in coefficients)


def _factor(w: Writer, factor: Factor) -> Math:
    terms = _terms(w, factor.coefficients)
    base = bracketed(joined(terms)) if len(terms) > 1 else terms[0]
    return Math.of(base, superscript(factor.power) if factor.power > 1 else "")


def _terms(w: Writer, coefficients: Vector) -> list[Math]:
    powers = [power("λ", exponent) for exponent in reversed(range(len(coefficients)))]
    return w.combination(zip(coefficients, powers, strict=True), _COEFFICIENT_DIGITS)
