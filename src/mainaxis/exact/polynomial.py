"""The characteristic polynomial, its factors over the rationals, and their roots."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from math import lcm
from typing import NamedTuple

import numpy as np

from mainaxis.exact.real import Real, Vector


class Factor(NamedTuple):
    """A monic polynomial, highest power first, and the number of times that it divides."""

    coefficients: Vector
    power: int

    @property
    def degree(self) -> int:
        return len(self.coefficients) - 1

    def roots(self) -> list[Real]:
        """Return the roots of a linear or quadratic factor, and none for any other."""
        if self.degree == 1:
            return [-self.coefficients[1]]
        if self.degree > 2:
            return []
        _, b, c = self.coefficients
        root = (b * b - c * 4).sqrt()
        return [(root - b) / 2, (-root - b) / 2]


def characteristic(matrix: Sequence[Sequence[Fraction]]) -> list[Fraction]:
    """Return det(λI − matrix), by the Faddeev–LeVerrier recurrence on integers."""
    below = lcm(*(entry.denominator for row in matrix for entry in row))
    whole = np.array([[int(entry * below) for entry in row] for row in matrix], dtype=object)
    adjugate = identity = np.identity(len(matrix), dtype=object)
    coefficients = [Fraction(1)]
    for k in range(1, len(matrix) + 1):
        product = whole @ adjugate
        coefficient = -product.trace() // k
        adjugate = product + coefficient * identity
        coefficients.append(Fraction(coefficient, below**k))
    return coefficients


def factorise(coefficients: Sequence[Fraction]) -> list[Factor]:
    """Return the irreducible factors: the linear ones first, by falling root."""
    whole = Factor([*map(Real, coefficients)], 1)
    if whole.degree <= 2:  # The usual exercise need not wait for SymPy to load.
        roots = whole.roots()
        if not roots[0].is_rational:
            return [whole]
        return [Factor([Real(1), -r], roots.count(r)) for r in dict.fromkeys(roots)]
    import sympy

    _, found = sympy.Poly(coefficients, sympy.Symbol("x"), domain=sympy.QQ).factor_list()
    factors = [
        Factor([Real(Fraction(int(c.p), int(c.q))) for c in factor.monic().all_coeffs()], power)
        for factor, power in found
    ]
    return sorted(
        factors, key=lambda factor: (factor.degree, [c.value for c in factor.coefficients])
    )


def from_roots(roots: Sequence[Real]) -> list[Real]:
    coefficients = [Real(1)]
    for root in roots:
        pairs = zip([*coefficients, Real()], [Real(), *coefficients], strict=True)
        coefficients = [high - low * root for high, low in pairs]
    return coefficients
