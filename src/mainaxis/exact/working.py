"""Every quantity of a worked solution, each computed when it is first asked for."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from math import lcm

import numpy as np

from mainaxis.arrays import Array
from mainaxis.core.request import checked_count
from mainaxis.errors import InputError
from mainaxis.exact import limits, polynomial
from mainaxis.exact.eigen import Component, Eigenspace, eigenspaces, projector_on
from mainaxis.exact.reading import Points
from mainaxis.exact.real import Real, Rows, Vector, diagonal, dot, floats, total
from mainaxis.fit import NComponents, pca_from_matrix, require_rows

# Past this many digits in its constant term, nobody could read the polynomial or wait for factors.
_POLYNOMIAL_DIGITS = 800


class Working:
    """PCA of ``points``: of samples or, with ``matrix``, of a covariance matrix already made."""

    def __init__(
        self,
        points: Points,
        n_components: NComponents = None,
        *,
        scale: bool = False,
        ddof: int = 1,
        matrix: bool = False,
    ) -> None:
        self.points, self.scale, self.ddof, self.has_samples = points, scale, ddof, not matrix
        self.n, self.p = len(points.rows), len(points.rows[0])
        if matrix and ddof != 1:
            raise InputError("ddof applies to samples, not to a matrix. Leave it out.")
        self.divisor = self._checked_divisor() if self.has_samples else 1
        whole, below = _integers(points.rows)
        if self.has_samples:
            sums = whole.sum(axis=0)
            self.mean = [Real(Fraction(each, self.n * below)) for each in sums]
            # The centred data is these integers over this denominator.
            self._centred, self._below = whole * self.n - sums, self.n * below
            whole, below = self._centred.T @ self._centred, self._below**2
        self.scatter = [[Real(Fraction(entry, below)) for entry in row] for row in whole]
        self.covariance = [[entry / self.divisor for entry in row] for row in self.scatter]
        self.variances = diagonal(self.covariance)
        self._check_variances()
        self._longest = int(np.abs(whole).max() + below).bit_length() * 0.3
        self._check_eigenvalues()
        self.notes = list(points.notes)
        self.k = self._kept(n_components)
        # Unasked, the points are projected on few enough components to be drawn.
        self.projected_on = max(1, min(2, self.p - 1)) if n_components is None else self.k

    @cached_property
    def deviations(self) -> Vector:
        """The standard deviation of each variable."""
        return [variance.sqrt() for variance in self.variances]

    @cached_property
    def units(self) -> Vector:
        """What each centred variable is divided by. A constant one is left as it is."""
        return [each or Real(1) for each in self.deviations] if self.scale else [Real(1)] * self.p

    @cached_property
    def correlation(self) -> Rows:
        """A constant variable has zeros, so that it adds no variance."""
        rows = [[Real()] * self.p for _ in range(self.p)]
        for i, row in enumerate(self.covariance):
            for j, entry in enumerate(row[: i + 1]):
                if entry:
                    size = (entry * entry / (self.variances[i] * self.variances[j])).sqrt()
                    rows[i][j] = rows[j][i] = size if entry.value > 0 else -size
        return rows

    @property
    def matrix(self) -> Rows:
        """The matrix whose eigenvectors are the components."""
        return self.correlation if self.scale else self.covariance

    @cached_property
    def trace(self) -> Real:
        return total(diagonal(self.matrix))

    @cached_property
    def factors(self) -> list[polynomial.Factor]:
        """The factors of the polynomial, or none if it is too long to be worked exactly."""
        return polynomial.factorise(self._coefficients) if self._coefficients else []

    @cached_property
    def polynomial(self) -> Vector:
        """The coefficients of det(λI − matrix), highest power first."""
        return [Real(c) for c in self._coefficients] or polynomial.from_roots(self.eigenvalues)

    @cached_property
    def spaces(self) -> list[Eigenspace]:
        return eigenspaces(self.matrix, self.factors)

    @cached_property
    def components(self) -> list[Component]:
        """All ``p`` of them, however many are kept."""
        return [component for space in self.spaces for component in space.components]

    @cached_property
    def eigenvalues(self) -> Vector:
        return [component.eigenvalue for component in self.components]

    @cached_property
    def shares(self) -> Vector:
        return [eigenvalue / self.trace for eigenvalue in self.eigenvalues]

    @cached_property
    def cumulative(self) -> Vector:
        return list(accumulate(self.shares))

    def sample(self, row: int) -> Vector:
        return [*map(Real, self.points.rows[row])]

    def centred(self, row: int) -> Vector:
        return [Real(Fraction(entry, self._below)) for entry in self._centred[row]]

    def standardised(self, row: int) -> Vector:
        """The row as the components see it: centred and, if asked, scaled."""
        return [entry / unit for entry, unit in zip(self.centred(row), self.units, strict=True)]

    def along(self, direction: Vector, rows: Sequence[int]) -> list[Real]:
        """Return the dot product of ``direction`` with each standardised row."""
        weights = [entry / unit for entry, unit in zip(direction, self.units, strict=True)]
        exact = all(weight.exact for weight in weights)
        terms: list[dict[int, Fraction]] = [{} for _ in rows]
        for radicand in {radicand for weight in weights for radicand in weight.terms}:
            parts = [weight.terms.get(radicand, Fraction(0)) for weight in weights]
            below = lcm(*(part.denominator for part in parts))
            whole = np.array([int(part * below) for part in parts], dtype=object)
            for each, product in zip(terms, self._centred[list(rows)] @ whole, strict=True):
                each[radicand] = Fraction(product, below * self._below)
        return [Real(each, exact) for each in terms]

    def scores(self, component: Component, rows: Sequence[int]) -> list[Real]:
        if not component.eigenvalue:  # Exactly, whatever rounding the direction has.
            return [Real()] * len(rows)
        return self.along(component.unit, rows)

    def projected(self, rows: Sequence[int]) -> list[Vector]:
        """Return the projections of ``rows``, in the original coordinates."""
        columns = [
            [mean + entry for entry in self.along([each * unit for each in weights], rows)]
            for weights, mean, unit in zip(self._projector, self.mean, self.units, strict=True)
        ]
        return list(zip(*columns, strict=True))

    def squared_distance(self, row: int) -> Real:
        """How far the standardised row lies from its projection."""
        point = self.standardised(row)
        left_out = [c for c in self.components[self.projected_on :] if c.eigenvalue]
        lengths = ((dot(point, c.direction), c.square) for c in left_out)
        return total(length * length / square for length, square in lengths)

    @property
    def reconstruction_error(self) -> Real:
        """The sum of all the squared distances."""
        return total(self.eigenvalues[self.projected_on :]) * self.divisor

    @cached_property
    def _projector(self) -> Rows:
        kept = self.components[: self.projected_on]
        if len(kept) == self.p:
            return [[Real(int(i == j)) for j in range(self.p)] for i in range(self.p)]
        return projector_on([component.direction for component in kept])

    @cached_property
    def _coefficients(self) -> list[Fraction]:
        if self._longest * self.p > _POLYNOMIAL_DIGITS:
            return []
        # The correlation matrix is similar to D⁻¹Σ, with the variances in D, which has no roots.
        divisors = [(each.value or 1) if self.scale else 1 for each in self.variances]
        rows = zip(self.covariance, divisors, strict=True)
        return polynomial.characteristic([[entry.value / d for entry in row] for row, d in rows])

    def _checked_divisor(self) -> int:
        if self.n < 2:
            raise InputError(
                "PCA needs at least two samples, and there is one. "
                'Separate typed points by semicolons, as in "2,4; 3,3; 4,2".'
            )
        require_rows(self.n, self.n, self.ddof)
        return self.n - int(self.ddof)

    def _check_variances(self) -> None:
        for j, row in enumerate(self.covariance):
            if row[j].value < 0 or (any(row) and not row[j]):
                raise _impossible(f"the variance in row {j + 1} is {row[j]}")
        if not any(self.variances):
            cause = "All the samples are equal" if self.has_samples else "The matrix is zero"
            raise InputError(f"{cause}, so there is no variance to analyse.")

    def _check_eigenvalues(self) -> None:
        if not self.has_samples and (smallest := self.eigenvalues[-1]).value < 0:
            raise _impossible(f"it has the negative eigenvalue {smallest.decimal(4):g}")

    def _kept(self, asked: NComponents) -> int:
        if isinstance(asked, str):  # A rule, which is the numeric code's to apply.
            n = self.n if self.has_samples else None
            result = pca_from_matrix(floats(self.covariance), asked, n_samples=n, scale=self.scale)
            self.notes += result.notes
            return result.n_components
        request = checked_count(asked, self.p, "the variables allow only")
        return request.count_given(floats(self.shares), 1.0) if request.share else request.count


def _integers(rows: Sequence[Sequence[Fraction]]) -> tuple[Array, int]:
    """Return ``rows`` as integers over one denominator: integers add without any reducing."""
    below, too_long = 1, 10**limits.DENOMINATOR_DIGITS
    for denominator in {entry.denominator for row in rows for entry in row}:
        if (below := lcm(below, denominator)) >= too_long:
            raise limits.refusal(
                f"The common denominator of the fractions has more than "
                f"{limits.DENOMINATOR_DIGITS:,} digits. Write them as decimals."
            )
    whole = [[entry.numerator * (below // entry.denominator) for entry in row] for row in rows]
    return np.array(whole, dtype=object), below


def _impossible(problem: str) -> InputError:
    return InputError(
        f"No data has this covariance or correlation matrix: {problem}. Look for a typing slip or "
        "too much rounding or, if these are samples, leave out --matrix."
    )
