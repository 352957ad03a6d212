"""Fills, fits and fills again, until the components no longer change."""

from __future__ import annotations

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.core.factor import Factor
from mainaxis.core.filling import best_rank, shrunken_axes
from mainaxis.core.impute import fixed_point
from mainaxis.core.impute.table import GappedTable, Model
from mainaxis.core.request import Request, reciprocals
from mainaxis.core.solve import column_norms, solve_factor
from mainaxis.errors import ConvergenceError
from mainaxis.kernels import threads

_LONGEST = 1 - 1e-10
# The steps may use a plain scatter matrix if it has so few columns, spreads so near to 1, and no
# kept eigenvalue under this share of the first.
_WIDEST_SQUARED, _SQUARABLE_RANGE, _SQUARABLE_SHARE = 200, 1e100, 1e-4


class _Fitter:
    """Finds the model of a filled table. ``first`` is the table filled with the means."""

    def __init__(self, first: Factor, scale: bool, center: bool) -> None:
        self.scale, self.center = scale, center
        self.weight, norms = first.centre.weight, column_norms(first.rows(center))
        self.n, self.varies = max(self.weight, first.n_rows), norms > 0
        self.n_varying = int(np.count_nonzero(norms))
        self.spreads = np.where(self.varies, norms, 1) / self.weight**0.5
        in_range = max(self.spreads.max(), 1 / self.spreads.min()) < _SQUARABLE_RANGE
        self.may_square = in_range and len(norms) <= min(_WIDEST_SQUARED, first.n_rows)

    def of_factor(self, factor: Factor, rank: int) -> Model:
        solution = solve_factor(factor, Request(rank + 1, None, self.scale, self.center))[0]
        total = self.n_varying**0.5 if self.scale else column_norms(solution.norms[:, None])[0]
        shares = np.square(solution.values[: rank + 1] / total)
        return self._model(solution.centre.origin, solution.norms, shares, solution.axes[:rank])

    def refit(self, table: GappedTable, model: Model) -> Model:
        """Return the model of the table that ``model`` fills, by the scatter where that is safe."""
        rank = len(model.axes)
        if self.may_square:
            mean, scatter = table.scatter(model, self.center)
            norms = np.sqrt(scatter.diagonal())
            if self.scale:
                factors = reciprocals(norms)
                scatter *= factors[:, None] * factors
            values, vectors = np.linalg.eigh(scatter)
            shares, axes = values[::-1] / scatter.trace(), vectors.T[::-1][:rank] * self.varies
            if shares[rank - 1] > _SQUARABLE_SHARE * shares[0]:
                return self._model(mean, norms, np.maximum(shares, 0), axes)
            self.may_square = False
        return self.of_factor(table.factor(model), rank)

    def _model(self, mean: Floats, norms: Floats, shares: Floats, axes: Floats) -> Model:
        units = np.where(self.varies & self.scale, norms / self.weight**0.5, 1)
        return Model(mean, units, shrunken_axes(shares, axes, self.n, self.n_varying))


def converged(
    table: GappedTable, count: int | None, scale: bool, center: bool
) -> tuple[Factor, Floats]:
    p = len(table.origin)
    first = table.factor(Model(table.sums / table.seen, np.ones(p), np.zeros((0, p))))
    fitter = _Fitter(first, scale, center)
    most = min(fitter.n_varying, first.n_rows - center) - 1  # something must be left to call noise
    if most < 1:
        return first, np.zeros((0, p))
    if count is None or not 0 < count <= most:
        whole = solve_factor(first, Request(min(p, first.n_rows), None, scale, center))[0]
        n_seen = fitter.n * table.seen.mean() / fitter.weight
        count = best_rank(whole.values, whole.axes, n_seen, most)

    def packed(mean: Floats, units: Floats, axes: Floats) -> Floats:
        return np.concatenate([mean / fitter.spreads, np.log(units), axes.ravel()])

    model = fitter.of_factor(first, count)

    def step(point: Floats) -> Floats:
        nonlocal model
        axes = point[2 * p :].reshape(-1, p)
        given = Model(point[:p] * fitter.spreads, np.exp(point[p : 2 * p]), _shrinking(axes))
        model = fitter.refit(table, given)
        # Only WᵀW matters, so the new axes are turned to face the old.
        left, _, right = np.linalg.svd(axes @ model.axes.T)
        return packed(model.mean, model.units, left @ right @ model.axes)

    with threads.blas_for(min(p, first.n_rows)):
        if not fixed_point.settles(step, packed(*model)):
            raise ConvergenceError(
                f"Filling the gaps from {count:,} components did not converge in "
                f"{fixed_point.MOST_STEPS:,} steps: the values that are there do not pin so many "
                "down. Ask for fewer (n_components or -k), or leave out the emptiest columns."
            )
    return table.factor(model), model.axes


def _shrinking(axes: Floats) -> Floats:
    """Return W with every singular value under 1, which extrapolation may have overshot."""
    if np.abs(axes @ axes.T).sum(axis=1).max() < _LONGEST**2:  # bounds their squares
        return axes
    left, sizes, right = np.linalg.svd(axes, full_matrices=False)
    return np.asarray(left * np.minimum(sizes, _LONGEST) @ right)
