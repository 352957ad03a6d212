"""Chooses a route from the shape of the data and the request alone."""

from __future__ import annotations

import math
from typing import NamedTuple

from mainaxis.core import costs, memory
from mainaxis.core.request import Request
from mainaxis.kernels.cross import is_small

_MOST_PASSES = 50_000


class Plan(NamedTuple):
    """The route by which a result is computed, why, and the working memory it takes."""

    route: str  # "scatter", "gram", "krylov", "moments", "qr" or "matrix"
    reason: str
    memory: int  # bytes, estimated
    single: bool = False  # whether products are formed in float32
    budget: float = 0.0  # what iteration may cost before it hands over

    def __str__(self) -> str:
        arithmetic = ", float32 products" if self.single else ""
        return f"{self.route} route ({self.memory / 1e6:,.1f} MB{arithmetic}): {self.reason}"


def choose(
    shape: tuple[int, int], request: Request, *, n_stored: int | None = None, single: bool = False
) -> Plan:
    """Return the cheapest plan. ``n_stored`` counts the entries of a sparse matrix."""
    n, p = shape
    if n >= p:
        direct = Plan("scatter", "there are no more columns than rows", 40 * p * p)
    else:
        size = 40 * n * n + 8 * p * (request.count + 8)
        direct = Plan("gram", "there are more columns than rows", size)
    short, long = sorted(shape)
    if is_small(long, short):
        return direct

    eigenpairs = sure_eigenpairs = costs.eigensolver(short, request.expected)
    if costs.is_worth_iterating(short, request):
        eigenpairs = request.flatness * costs.leading_eigensolver(short, request.count)
    saving = costs.dense_products(long, short, False) - costs.dense_products(long, short, True)
    # If float32 proves too coarse, the eigenpairs have to be found again.
    pays = saving > eigenpairs / 2 + costs.JUDGING_SINGLE
    pays &= costs.single_may_do(long, short, request.expected)
    direct = direct._replace(single=single and pays)
    if math.isinf(request.flatness):
        return direct
    products = costs.products(shape, n_stored, direct.single)
    expected, at_worst = products + eigenpairs, products + sure_eigenpairs
    return _or_krylov(direct, expected, at_worst, shape, request, n_stored, single)


def _or_krylov(
    direct: Plan,
    direct_cost: float,
    budget: float,
    shape: tuple[int, int],
    request: Request,
    n_stored: int | None,
    is_float32: bool,
) -> Plan:
    from mainaxis.core.lanczos import capacity

    block, short, p = costs.krylov_block(n_stored), min(shape), shape[1]
    count = request.count if request.share is None else 4 * block
    if 4 * (count + block) > short:
        return direct
    single = is_float32 and n_stored is None
    each_pass = costs.krylov_pass(shape, n_stored, single)
    each_pass += costs.orthogonalisation(p, 3 * count, block)
    size = 8 * p * (2 * capacity(count, block) + 8 * block)
    if not memory.fits(direct.memory):
        reason = f"a {short:,} x {short:,} matrix would not fit in memory"
        return Plan("krylov", reason, size, single, _MOST_PASSES * each_pass)
    n_passes = request.flatness * costs.krylov_passes(count, block, is_float32)
    cost = n_passes * each_pass + costs.ritz_pairs(count)
    if cost > costs.WORTH_ITERATING * direct_cost:
        return direct
    return Plan("krylov", "few components of a large matrix are wanted", size, single, budget)
