"""Eigenpairs of a scatter or Gram matrix, with the doubts that rounding leaves."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.core import accuracy, costs
from mainaxis.core.accuracy import Doubts
from mainaxis.core.request import NeedsDouble, Request
from mainaxis.core.symmetric import Eigenproblem

_SMALL, _LARGE = 100, 250
_SPARE = 16  # vectors past the wanted ones, with which float32 errors may have mixed them
_N_PROBES = 2


class Products(NamedTuple):
    """A scatter or Gram matrix, and what it takes to judge it."""

    matrix: Floats
    squares: Floats  # the diagonal as it was summed, before any centring cancelled part of it
    single_blocks: float
    is_scatter: bool
    square_along: Callable[[Floats], float]  # the trace of rows @ matrix @ rowsᵀ, from the data


class _Attempt(NamedTuple):
    values: Floats  # all of them, or the leading ones and an estimate of the next
    vectors: Callable[[int], Floats]  # gives at least so many, if it can


def decompose(products: Products, request: Request) -> tuple[Floats, Floats, Doubts]:
    """Return square roots of falling eigenvalues, eigenvectors in rows, and the doubts."""
    for attempt in _attempts(products, request):
        values, vectors, doubts = _judged(attempt, products, request)
        if doubts.extent <= len(vectors):
            break
    known = values if len(values) == len(products.matrix) else values[:-1]
    return np.sqrt(np.maximum(known, 0)), vectors, doubts


def _attempts(products: Products, request: Request) -> Iterator[_Attempt]:
    """Yield solutions by the quickest means first."""
    matrix, size, count = products.matrix, len(products.matrix), request.expected
    if size > _LARGE and costs.is_worth_iterating(size, request):
        from mainaxis.core.lanczos import leading_pairs_of

        if found := leading_pairs_of(matrix, count, 1e-6 if products.single_blocks else 1e-10):
            yield _Attempt(found[0], lambda _: found[1])
    # The later eigenvalues are worth having too, unless they would take most of the time.
    if size > _LARGE + 8 * request.count:
        most = count + 2 * _SPARE
        few = Eigenproblem(matrix, count, most + 1)
        yield _Attempt(few.values, lambda wanted: few.vectors(min(wanted, most)))
    whole = Eigenproblem(matrix, count, size)
    yield _Attempt(whole.values, whole.vectors)
    yield _Attempt(whole.values, lambda _: whole.vectors(size))


def _judged(
    attempt: _Attempt, products: Products, request: Request
) -> tuple[Floats, Floats, Doubts]:
    """Mend what the eigensolver spoilt, as far as the matrix allows, and say what is left."""
    (matrix, squares, single_blocks, is_scatter, _), values = products, attempt.values
    count, largest = min(request.count_given(values, matrix.trace()), len(matrix)), squares.max()
    within = accuracy.SINGLE if single_blocks else accuracy.DOUBLE
    error = accuracy.DOUBLE_ROUNDING * float(max(values[0], largest))
    doubts = accuracy.find_doubts(values, error, count, within)
    doubtful = doubts.positions
    if len(doubtful) > _N_PROBES and values[doubtful[0]] < error and not single_blocks:
        rank = int(doubtful[0])
        if _leave_nothing(vectors := attempt.vectors(rank)[:rank], products, values[0]):
            return (
                np.where(np.arange(len(values)) < rank, values, 0),
                vectors,
                accuracy.no_doubts(rank),
            )

    vectors = attempt.vectors(doubts.extent + _SPARE * bool(single_blocks))
    if doubts.extent > len(vectors):
        return values, vectors, doubts
    # The float32 error of two large columns that cancel can hide a wanted component.
    may_hide = single_blocks and accuracy.SINGLE_WORST * largest > values[count - 1]
    is_sound = (len(doubtful) or may_hide) and is_scatter and accuracy.is_sound(matrix)
    if is_sound and len(doubtful):
        sizes, axes = np.sqrt(np.maximum(values, 0)), vectors[doubtful]
        accuracy.refine(sizes, vectors, doubtful, axes @ matrix @ axes.T)
        values, error, doubts = sizes**2, 0.0, accuracy.no_doubts(count)
    if single_blocks:
        errors = error + accuracy.single_errors(matrix, squares, values, vectors, single_blocks)
        doubts = accuracy.find_doubts(values, errors, count, within)
        is_dear = 3 * len(doubts.positions) > len(matrix) > _SMALL  # beside a float64 pass
        if doubts.has_weak or is_dear or (may_hide and not is_sound):
            raise NeedsDouble("float32 products would spoil the smaller components")
    return values, vectors, doubts


def _leave_nothing(vectors: Floats, products: Products, largest: float) -> bool:
    """Whether the data is null beyond ``vectors``. A few random directions there can tell."""
    probes = np.random.default_rng(0).standard_normal((_N_PROBES, vectors.shape[1]))
    for _ in range(2):
        probes -= probes @ vectors.T @ vectors
    return products.square_along(probes) < accuracy.LOST**2 * largest
