"""A few components of a large matrix: block Lanczos on its scatter matrix, never formed."""

from __future__ import annotations

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.core import accuracy, costs
from mainaxis.core.centring import Standardised, measure_columns, require_variance
from mainaxis.core.lanczos import Iteration, leading_pairs
from mainaxis.core.request import NeedsDirectRoute, NeedsDouble, Request, Solution
from mainaxis.core.source import Matrix, is_single

_ANGLE = {False: 1e-9, True: 3e-5}  # by whether the data is float32
_NULL = 1e-20  # of the largest eigenvalue: what projecting it out may leave behind
_SINGLE_ROUNDING = 3e-8  # of a float32 product, relative to the largest eigenvalue


def solve(source: Matrix, request: Request, single: bool, budget: float) -> Solution:
    centre, norms = measure_columns(source, request.center, single)
    require_variance(norms, request.center)
    data = Standardised(source, centre, norms, request.scale, single)
    pass_cost = costs.krylov_pass(source.shape, source.n_stored, single)
    angle = _ANGLE[is_single(source.dtype)]
    how = Iteration(costs.krylov_block(source.n_stored), angle, pass_cost, budget)
    total = float(np.count_nonzero(norms) if request.scale else norms @ norms)
    squares, axes = np.zeros(0), np.zeros((0, len(norms)))

    def beyond(rows: Floats) -> Floats:
        return rows - (rows @ axes.T) @ axes if len(axes) else rows

    def deflated(rows: Floats) -> Floats:
        """Multiply by the scatter matrix of what the axes found so far leave of the data."""
        return beyond(data.times_scatter(beyond(rows)))

    while (wanted := request.count_given(squares, total)) > len(squares):
        count = wanted - len(squares)
        if request.share is not None:
            count = _next_batch(request, squares, total, how, len(norms))
        values, vectors = leading_pairs(deflated, len(norms), count, how)
        if len(squares) and values[0] <= _NULL * squares[0]:
            break
        squares, axes = np.append(squares, values[:-1]), np.vstack([axes, beyond(vectors)])
        if single and len(vectors) < count:
            raise NeedsDouble("float32 products would spoil the smaller components")

    solution = Solution(centre, norms, np.sqrt(squares), axes)
    if single:
        known, error = np.append(squares, values[-1]), _SINGLE_ROUNDING * float(squares[0])
        doubts = accuracy.find_doubts(known, error, wanted, accuracy.SINGLE)
        if doubts.has_weak or doubts.extent > len(squares):
            raise NeedsDouble("float32 products would spoil the smaller components")
        if len(doubts.positions):
            exact = Standardised(source, centre, norms, request.scale)
            along = exact.scatter_along(axes[doubts.positions])
            accuracy.refine(solution.values, axes, doubts.positions, along)
            solution.n_refined = len(doubts.positions)
    return solution


def _next_batch(request: Request, squares: Floats, total: float, how: Iteration, size: int) -> int:
    """Return how many more components to find on the way to a share of the variance."""
    assert request.share is not None
    if not len(squares):
        return 2 * how.block
    at_least = int((request.share * total - squares.sum()) / squares[-1]) + 1
    count = min(max(at_least, len(squares)), request.count - len(squares))
    each_pass = how.product_cost + costs.orthogonalisation(size, 3 * count, how.block)
    if costs.krylov_passes(len(squares) + count, how.block, False) * each_pass > how.budget:
        raise NeedsDirectRoute(f"that share takes {len(squares) + at_least:,} components or more")
    return count
