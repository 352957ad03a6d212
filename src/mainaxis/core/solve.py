"""Runs the planned route, and the next one whenever a route hands over."""

from __future__ import annotations

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.core import costs, memory
from mainaxis.core.centring import require_variance
from mainaxis.core.dense import Dense
from mainaxis.core.factor import Factor
from mainaxis.core.plan import Plan, choose
from mainaxis.core.request import (
    Centre,
    NeedsDirectRoute,
    NeedsDouble,
    OutOfRange,
    Request,
    Solution,
)
from mainaxis.core.solvers import gram, scatter
from mainaxis.core.source import Matrix, is_single
from mainaxis.kernels import threads


def solve(source: Matrix, request: Request) -> tuple[Solution, Plan]:
    try:
        return _solve_in_range(source, request)
    except OutOfRange as cause:
        solution, plan = solve_factor(Factor.of(source), request)
        return solution, plan._replace(route="qr", reason=str(cause))


def solve_factor(factor: Factor, request: Request) -> tuple[Solution, Plan]:
    """Solve for the few rows that stand for the data, brought to a size that can be squared."""
    rows = factor.rows(request.center)
    norms = column_norms(rows)
    require_variance(norms, request.center)
    unit = 1.0 if request.scale else float(norms.max())
    rows /= np.where(norms > 0, norms, 1) if request.scale else unit
    rows[:, norms < (0 if request.scale else 1e-100 * unit)] = 0  # far below what counts as null
    inner = Request(min(request.count, len(rows)), request.share, center=False)
    solution, plan = _solve_in_range(Dense(rows), inner)
    weight, zeros = factor.centre.weight, np.zeros_like(norms)
    solution.centre = factor.centre if request.center else Centre(weight, zeros, zeros)
    solution.norms, solution.values = norms, solution.values * unit
    if solution.scatter is not None:
        solution.scatter = solution.scatter * unit**2 if 1e-100 < unit < 1e100 else None
    return solution, Plan("moments", "the rows are read once", plan.memory + 2 * rows.nbytes)


def column_norms(rows: Floats) -> Floats:
    """Return the lengths of the columns, even where their squares would be out of range."""
    largest = np.maximum(rows.max(axis=0), -rows.min(axis=0))
    shrunk = rows / np.where(largest > 0, largest, 1)
    return np.asarray(np.sqrt(np.einsum("ij,ij->j", shrunk, shrunk)) * largest)


def _solve_in_range(source: Matrix, request: Request) -> tuple[Solution, Plan]:
    single, history = _allows_single(source), ""
    if source.n_stored is not None:
        request = request._replace(flatness=costs.SPARSE_FLATNESS)
    while True:
        plan = choose(source.shape, request, n_stored=source.n_stored, single=single)
        if not memory.fits(plan.memory):
            n, p = source.shape
            cause = f" ({history.lstrip('; ')})" if history else ""
            job = f"Finding {request.count:,} components of {n:,} x {p:,} values{cause}"
            memory.require(plan.memory, job, "Ask for fewer with n_components or -k.")
        try:
            # Every route checks its own range, so NumPy need not warn.
            with np.errstate(all="ignore"), threads.blas_for(min(source.shape)):
                solution = _run(plan, source, request)
        except (NeedsDouble, NeedsDirectRoute) as cause:
            if isinstance(cause, NeedsDouble):
                single = False
            else:
                request = request._replace(flatness=np.inf)
            history += f"; {cause}"
            continue
        if solution.n_refined:
            history += f"; an SVD refined {solution.n_refined} of the components"
        return solution, plan._replace(reason=plan.reason + history) if history else plan


def _run(plan: Plan, source: Matrix, request: Request) -> Solution:
    if plan.route == "krylov":
        from mainaxis.core.solvers import krylov

        return krylov.solve(source, request, plan.single, plan.budget)
    direct = scatter.solve if plan.route == "scatter" else gram.solve
    return direct(source, request, plan.single)


def _allows_single(source: Matrix) -> bool:
    if not is_single(source.dtype):
        return False
    weights = source.weights
    return weights is None or bool(weights.min() > 1e-8 and weights.max() < 1e8)
