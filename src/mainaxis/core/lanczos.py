"""Block Lanczos: the leading eigenpairs of a symmetric matrix of which only products are seen.

Vectors are rows. The basis is kept fully orthogonal, and is cut back to the best Ritz vectors when
it is full. The start is seeded, and the end is decided by residuals.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.core import costs
from mainaxis.core.accuracy import DOUBLE_ROUNDING, unresolved_gaps
from mainaxis.core.dense import Dense
from mainaxis.core.request import NeedsDirectRoute
from mainaxis.core.symmetric import Eigenproblem
from mainaxis.kernels import threads

# Beside a much larger eigenvalue, products lose the digits of the ones under this share of it.
VISIBLE = 1e-4
_SEED = 0x2545F4914F6C  # not one from which anybody would have drawn their data
_SETTLING = 1e-3
_LARGEST_BLOCK = 128
_SLICE_COLUMNS = 8192


@dataclass(frozen=True)
class Iteration:
    """How to iterate. Costs are in the units of ``costs``."""

    block: int
    angle: float  # the bound on each axis's error, residual over gap, at which to stop
    product_cost: float
    budget: float


def capacity(count: int, block: int) -> int:
    """Return the most vectors that the basis holds."""
    return max(5 * count, count + 16 * block) // block * block


@threads.serial_blas()  # idle BLAS threads would spin beside ours
def leading_pairs(
    product: Callable[[Floats], Floats], size: int, count: int, how: Iteration
) -> tuple[Floats, Floats]:
    """Return falling eigenvalues and their vectors, and one more value: an estimate of the next.

    There are more than ``count`` vectors if a cluster goes on past it, and fewer if the rest are
    not ``VISIBLE``.
    """
    block, rng = how.block, np.random.default_rng(_SEED)
    most = min(capacity(count, block), size - 2 * block)
    if most < count + 3 * block:
        raise NeedsDirectRoute("too many components are wanted for iteration")
    basis, projected = np.empty((most, size)), np.zeros((most, most))
    remainder = rng.standard_normal((block, size))
    used = coupled = 0
    spent = checked_at = 0.0
    while spent < how.budget:
        last, used = slice(used, used + block), used + block
        basis[last] = _orthonormal(remainder, basis[: last.start], rng)
        remainder = product(basis[last])
        # A product reaches back only to the block before, or to all that a restart kept.
        projected[last, coupled:used] = _remove(remainder, basis[coupled:used])
        coupled = last.start
        spent += how.product_cost + costs.orthogonalisation(size, used, block)
        full = used + block > most
        may_be_done = used >= 3 * count + 3 * block
        kept = count + (used - count) // 3
        check_cost = costs.eigensolver(used, kept) + costs.RITZ_BOOKKEEPING
        if not (full or (may_be_done and spent - checked_at > check_cost)):
            continue
        spent = checked_at = spent + check_cost
        lower = np.tril(projected[:used, :used])
        problem = Eigenproblem(lower + np.tril(lower, -1).T, kept, kept, 3 * how.product_cost)
        values, mixtures = problem.values, problem.vectors(kept)
        residuals = _lengths(mixtures[:, last], remainder)
        found, largest_cluster = _converged(values, residuals, count, how.angle)
        if largest_cluster >= block:  # a block cannot see more copies than it has vectors
            if block >= _LARGEST_BLOCK:
                raise NeedsDirectRoute(f"{block} or more eigenvalues are equal")
            larger = Iteration(2 * block, how.angle, 2 * how.product_cost, how.budget - spent)
            return leading_pairs(product, size, count, larger)
        if found:
            return values[: found + 1], mixtures[:found] @ basis[:used]
        n_settled = np.count_nonzero(residuals[:count] < _SETTLING * values[:count])
        if spent * count > how.budget * (n_settled + 2 * block):  # at this rate it will not pay
            break
        if full:
            _remove(remainder, basis[:used])
            basis[:kept] = mixtures[:kept] @ basis[:used]
            projected[:] = 0
            projected[:kept, :kept], used, coupled = np.diag(values[:kept]), kept, 0
    raise NeedsDirectRoute("the spectrum is too flat for iteration to pay")


def leading_pairs_of(matrix: Floats, count: int, angle: float) -> tuple[Floats, Floats] | None:
    """Return ``leading_pairs`` of a matrix at hand, or None if a direct method is needed."""
    size, dense = len(matrix), Dense(matrix)

    def product(rows: Floats) -> Floats:
        return dense.project(np.zeros(size), rows.T, np.zeros(len(rows)), False).T.copy()

    budget = costs.eigensolver(size, count)
    how = Iteration(costs.matrix_block(count), angle, costs.matrix_product(size), budget)
    try:
        values, vectors = leading_pairs(product, size, count, how)
    except NeedsDirectRoute:
        return None
    return (values, vectors) if len(vectors) >= count else None


def _lengths(mixtures: Floats, rows: Floats) -> Floats:
    """Return the lengths of ``mixtures @ rows`` without forming them."""
    unit = np.abs(rows).max() or 1
    overlaps = (rows / unit) @ (rows / unit).T
    return np.asarray(unit * np.sqrt(np.abs((mixtures @ overlaps * mixtures).sum(axis=1))))


def _converged(values: Floats, residuals: Floats, count: int, angle: float) -> tuple[int, int]:
    """Return how many pairs to hand back and their largest cluster; zeros if any is unsettled."""
    if values[0] <= 0:
        return 1, 1
    visible = int(np.count_nonzero(values[:count] >= VISIBLE * values[0]))
    gaps = values[:-1] - values[1:]
    ends = 1 + np.flatnonzero(gaps > unresolved_gaps(values))
    ends = ends[: np.searchsorted(ends, visible) + 1]
    if not len(ends) or ends[-1] < visible:
        return 0, 0
    found, sizes, below = int(ends[-1]), np.diff(ends, prepend=0), gaps[ends - 1]
    bounds = angle * np.minimum(below, np.concatenate([[np.inf], below[:-1]]))
    # A cluster may be a tie, which shows only in well-converged values.
    bounds = np.repeat(np.where(sizes > 1, np.minimum(bounds, 1e-7 * below), bounds), sizes)
    if visible < count:  # these will be projected out, and must leave nothing behind
        bounds = np.minimum(bounds, DOUBLE_ROUNDING * values[0])
    if (residuals[:found] > bounds).any() or residuals[found] > below[-1] / 2:
        return 0, 0
    return found, int(sizes.max())


def _remove(block: Floats, basis: Floats) -> Floats:
    """Take from ``block``, in place, its part in the span of ``basis``; return that part."""
    parts = threads.split(basis.shape[1], 2 * (basis.shape[1] // _SLICE_COLUMNS))
    along: Floats = threads.fold(lambda c: block[:, c] @ basis[:, c].T, parts, operator.iadd)
    threads.fold(lambda c: np.subtract(block[:, c], along @ basis[:, c], out=block[:, c]), parts)
    return along


def _orthonormal(block: Floats, basis: Floats, rng: np.random.Generator) -> Floats:
    """Return orthonormal rows, orthogonal to ``basis``, that span what is new in ``block``."""
    block = block / (np.abs(block).max() or 1)
    while True:
        squares, turn = np.linalg.eigh(block @ block.T)
        lengths = np.sqrt(np.maximum(squares, DOUBLE_ROUNDING * (squares[-1] or 1)))
        block = (turn / lengths).T @ block
        _remove(block, basis)
        squares, turn = np.linalg.eigh(block @ block.T)
        if squares[0] > 0.25:
            return np.asarray((turn / np.sqrt(squares)).T @ block)
        # Where the products have nothing new to offer, any new direction will do.
        block, exhausted = turn.T @ block, squares < DOUBLE_ROUNDING
        block[exhausted] = rng.standard_normal((exhausted.sum(), block.shape[1]))
