"""The ways in which someone may have gone from step to step.

Each step of an answer may be built on an earlier one as it was written down, or on the unrounded
value still in the calculator. A `Route` is one such choice for every step so far.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.exact.checking.answers import Part
from mainaxis.exact.checking.written import NOISE, Written
from mainaxis.exact.real import floats
from mainaxis.exact.working import Working

_SAME_AXIS = 0.99


@dataclass(frozen=True)
class Route:
    """``taken`` holds the steps that are used as written. ``astray``: one of them was not right.

    ``slip`` names a wrong method that this route follows from the start.
    """

    working: Working
    deviations: Floats  # From the true mean, which are exact even if the data is far from zero.
    taken: dict[str, Floats] = field(default_factory=dict)
    vectors: dict[int, Written] = field(default_factory=dict)
    astray: bool = False
    slip: str = ""

    @classmethod
    def of(cls, working: Working) -> Route:
        """The right route."""
        rows = [working.centred(i) for i in range(working.n)] if working.has_samples else []
        return cls(working, floats(rows))

    def taking(self, parts: list[Part], astray: bool) -> Route | None:
        """Return this route going on from one step as written, if that has a usable shape."""
        step, p = parts[0].step, self.working.p
        astray |= self.astray
        if step == "components":
            vectors = {part.component: part.written for part in parts}
            usable = {i: each for i, each in vectors.items() if each.values.shape == (p,)}
            return replace(self, vectors=usable, astray=astray)
        values = parts[0].written.values
        shapes = {"mean": (p,), "eigenvalues": values.shape, "scores": None}
        if values.shape == shapes.get(step, (p, p)):
            return replace(self, taken=self.taken | {step: values}, astray=astray)
        return None

    @property
    def mean(self) -> Floats:
        return self.taken.get("mean", floats(self.working.mean))

    @cached_property
    def centred(self) -> Floats:
        offset: Floats = floats(self.working.mean) - self.mean
        return self.deviations + offset

    @cached_property
    def scatter(self) -> Floats:
        if "mean" not in self.taken:
            return self.taken.get("scatter", floats(self.working.scatter))
        return self.taken.get("scatter", self.centred.T @ self.centred)

    @cached_property
    def covariance(self) -> Floats:
        work = self.working
        divisors = {"divisor_n": work.n, "divisor_less": work.n - 1, "no_divisor": 1}
        return self.taken.get("covariance", self.scatter / divisors.get(self.slip, work.divisor))

    @cached_property
    def spread(self) -> Floats:
        variances = np.diag(self.covariance)
        return np.sqrt(np.where(variances > 0, variances, 1))

    @cached_property
    def correlation(self) -> Floats:
        return self.taken.get("correlation", self.covariance / np.outer(self.spread, self.spread))

    @property
    def scales(self) -> bool:
        return self.working.scale != (self.slip in ("scaled", "not_scaled"))

    @property
    def matrix(self) -> Floats:
        return self.correlation if self.scales else self.covariance

    @property
    def standardised(self) -> Floats:
        return self.centred / self.spread if self.scales else self.centred

    @property
    def eigenvalues(self) -> Floats:
        return self._eigen[0]

    def space(self, component: int) -> Floats:
        """Return orthonormal rows that span all the right choices for ``component``."""
        values, axes, gap = self._eigen
        same: Floats = axes[np.abs(values - values[component]) <= gap]
        return same

    def axes(self, component: int) -> Floats:
        """Return the vector that was written for ``component``, or else all the right choices."""
        own = self.vectors.get(component)
        return self.space(component) if own is None else own.values[None]

    def solved_by_hand(self, component: int) -> Iterator[Floats]:
        """Yield what solving all but one equation gives, with the eigenvalue as it was written."""
        written, p = self.taken.get("eigenvalues", np.empty(0)), self.working.p
        if component >= len(written) or p == 1:
            return
        system = self.matrix - written[component] * np.identity(p)
        _, sizes, axes = np.linalg.svd([np.delete(system, row, axis=0) for row in range(p)])
        for size, axis in zip(sizes, axes[:, -1], strict=True):
            # Rounding nudges an axis. If it swings, an equation that mattered was left out.
            near = np.linalg.norm(self.space(component) @ axis) > _SAME_AXIS
            if size[-1] > NOISE * np.abs(system).max() and (near or self.astray):
                yield axis

    @cached_property
    def _eigen(self) -> tuple[Floats, Floats, float]:
        work = self.working
        if not self.slip and self.taken.keys() <= {"eigenvalues"}:
            axes = floats([component.unit for component in work.components])
            return floats(work.eigenvalues), axes, 0.0
        values, columns = np.linalg.eigh((self.matrix + self.matrix.T) / 2)
        return values[::-1], columns.T[::-1], NOISE * float(np.abs(values).max())


def wrong_methods(right: Route) -> list[Route]:
    """Return a route for each of the usual slips that carry on through the later steps."""
    work = right.working
    routes = [replace(right, slip="not_scaled" if work.scale else "scaled")]
    if not work.has_samples:
        return routes
    divisors = [replace(right, slip=s) for s in ("divisor_n", "divisor_less", "no_divisor")]
    uncentred = replace(right, slip="no_centring", taken={"mean": np.zeros(work.p)})
    return [*divisors, uncentred, *routes]
