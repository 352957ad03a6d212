"""Eigenvalues and eigenvectors: exact where they can be read, and otherwise in long decimals."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from math import gcd, lcm
from typing import NamedTuple

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.core.conventions import canonical_basis, leading, signs
from mainaxis.exact.polynomial import Factor
from mainaxis.exact.real import BITS, Nested, Real, Rows, Vector, dot, floats

# More digits than these, and a radical says less than its decimal does.
_EIGENVALUE_DIGITS = 26
_VECTOR_DIGITS = 9
# Beside the largest, decimal eigenvalues this close are equal, and one this small is zero.
_NOISE = Fraction(1, 2 ** (BITS - 100))


class Component:
    """An eigenvalue, and a convenient multiple of its unit eigenvector."""

    def __init__(self, eigenvalue: Real, direction: Vector) -> None:
        self.eigenvalue = eigenvalue
        self.direction = direction
        self.square = dot(direction, direction)

    @cached_property
    def shrink(self) -> Real:
        """One over the length of ``direction``."""
        return Real(1) / self.square.sqrt()

    @cached_property
    def unit(self) -> Vector:
        return [entry * self.shrink for entry in self.direction]

    def normalised(self, value: Real) -> Real | Nested:
        """Return ``value`` over the length of ``direction``, exactly if both are exact."""
        if value.exact and self.square.exact and not self.shrink.exact:
            return Nested(value, self.square) if value else value
        return value * self.shrink


class Eigenspace(NamedTuple):
    """``solutions`` maps each free unknown of (M − λI)a = 0 to the solution in which it is 1."""

    eigenvalue: Real
    solutions: dict[int, Vector]
    components: Sequence[Component]


def eigenspaces(matrix: Rows, factors: Sequence[Factor]) -> list[Eigenspace]:
    """Return the eigenspaces by falling eigenvalue, given the polynomial's factors if known."""
    roots = {
        root: factor.power
        for factor in factors
        for root in factor.roots()
        if root.is_rational or root.digits <= _EIGENVALUE_DIGITS
    }
    if sum(roots.values()) == len(matrix) and all(entry.exact for row in matrix for entry in row):
        spaces = []
        for root in sorted(roots, key=lambda root: -root.value):
            solutions = _null_space(shifted(matrix, root))
            axes = _by_tie_rule(list(solutions.values()))
            spaces.append(Eigenspace(root, solutions, [Component(root, _tidy(v)) for v in axes]))
        entries = (e for space in spaces for each in space.components for e in each.direction)
        if all(entry.is_rational or entry.digits <= _VECTOR_DIGITS for entry in entries):
            return spaces
    if len(matrix) == 2 and matrix[0][1] and matrix[0][0] == matrix[1][1]:
        return _diagonal_axes(*matrix[0])
    return _decimal_eigenspaces(matrix, list(roots))


def shifted(matrix: Rows, eigenvalue: Real) -> list[list[Real]]:
    return [
        [entry - eigenvalue if i == j else entry for j, entry in enumerate(row)]
        for i, row in enumerate(matrix)
    ]


def projector_on(orthogonal: Sequence[Vector]) -> list[list[Real]]:
    """Return the matrix that projects on the span of vectors that are perpendicular."""
    duals = [_scaled(vector, dot(vector, vector)) for vector in orthogonal]
    return [
        [dot(first, second) for second in zip(*duals, strict=True)]
        for first in zip(*orthogonal, strict=True)
    ]


def _diagonal_axes(variance: Real, covariance: Real) -> list[Eigenspace]:
    """Two variables of equal variance have the axes (1, ±1), however ugly their covariance is."""
    spaces = []
    for sign in (1, -1) if covariance.value > 0 else (-1, 1):
        eigenvalue, axis = variance + covariance * sign, [Real(1), Real(sign)]
        spaces.append(Eigenspace(eigenvalue, {0: axis}, [Component(eigenvalue, axis)]))
    return spaces


def _decimal_eigenspaces(matrix: Rows, known: Sequence[Real]) -> list[Eigenspace]:
    from mpmath import mp

    context = mp.clone()  # The shared context's precision is the user's.
    context.prec = BITS
    entries = [[context.fdiv(*entry.value.as_integer_ratio()) for entry in row] for row in matrix]
    values, vectors = context.eigsy(context.matrix(entries))
    unit = max(map(abs, values))

    def rounded(number: object, scale: object = 1) -> Real:
        shift = BITS - context.mag(scale)
        whole = int(context.ldexp(number, shift))
        return Real(whole / Fraction(2) ** shift * (abs(whole) > _NOISE * 2**BITS), exact=False)

    gap = abs(rounded(unit, unit).value) * _NOISE
    groups: dict[Real, list[Vector]] = {}
    for index in reversed(range(len(matrix))):
        found = rounded(values[index], unit)
        same = (each for each in (*known, *groups) if abs(each.value - found.value) <= gap)
        groups.setdefault(next(same, found), []).append([rounded(x) for x in vectors[:, index]])
    spaces = []
    for eigenvalue, span in groups.items():
        basis = _by_tie_rule(span)
        leaders = leading(np.abs(_unit_floats(basis))).tolist()
        # With its leading entry as 1, an axis reads well and keeps the sign rule.
        axes: list[Vector] = [_scaled(v, v[j]) for v, j in zip(basis, leaders, strict=True)]
        solutions = {leaders[0]: axes[0]} if len(axes) == 1 else {}
        spaces.append(Eigenspace(eigenvalue, solutions, [Component(eigenvalue, v) for v in axes]))
    return spaces


def _null_space(rows: list[list[Real]]) -> dict[int, Vector]:
    """Solve ``rows`` · a = 0 by Gauss–Jordan elimination."""
    size = len(rows)
    pivots: dict[int, list[Real]] = {}
    for column in range(size):
        if chosen := next((row for row in rows if row[column]), None):
            pivot = _scaled(chosen, chosen[column])
            rows = [_minus(row, pivot, row[column]) for row in rows if row is not chosen]
            pivots = {j: _minus(row, pivot, row[column]) for j, row in pivots.items()}
            pivots[column] = pivot
    return {
        free: [-pivots[j][free] if j in pivots else Real(int(j == free)) for j in range(size)]
        for free in range(size)
        if free not in pivots
    }


def _by_tie_rule(span: Sequence[Vector]) -> Sequence[Vector]:
    """The numeric rule says which variables to project, and they are projected exactly."""
    if len(span) == 1:
        return span
    span = _perpendicular(span)
    variables = leading(np.abs(canonical_basis(_unit_floats(span), len(span))))
    projector = projector_on(span)
    return _perpendicular([projector[variable] for variable in variables])


def _perpendicular(vectors: Sequence[Vector]) -> list[Vector]:
    """Remove from each vector its parts along the earlier ones."""
    found: list[Vector] = []
    for vector in vectors:
        for earlier in found:
            vector = _minus(vector, earlier, dot(vector, earlier) / dot(earlier, earlier))
        found.append(vector)
    return found


def _tidy(vector: Vector) -> Vector:
    """Return the multiple of ``vector`` that is shortest to write, signed by the sign rule."""
    multiples = []
    for entry in filter(None, vector):
        multiple = _scaled(vector, entry)
        parts = [c for each in multiple for c in each.terms.values()]
        content = Fraction(gcd(*(c.numerator for c in parts)), lcm(*(c.denominator for c in parts)))
        multiples.append(_scaled(multiple, Real(content)))
    best = min(multiples, key=lambda multiple: sum(entry.digits for entry in multiple))
    return _scaled(best, Real(int(signs(_unit_floats([best]))[0])))


def _unit_floats(vectors: Sequence[Vector]) -> Floats:
    # Dividing by the largest entry first keeps long integers inside the range of a float.
    rows = floats([_scaled(v, Real(max(abs(entry.value) for entry in v))) for v in vectors])
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def _scaled(vector: Vector, divisor: Real) -> list[Real]:
    factor = Real(1) / divisor
    return [entry * factor for entry in vector]


def _minus(vector: Vector, other: Vector, times: Real) -> list[Real]:
    return [a - b * times for a, b in zip(vector, other, strict=True)]
