"""Eigenpairs of a scatter or Gram matrix, with the doubts that rounding leaves."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.core import accuracy, costs
from mainaxis.core.accuracy import Doubts
from mainaxis.core.dense import Dense
from mainaxis.core.request import NeedsDirectRoute, NeedsDouble, Request
from mainaxis.core.symmetric import Eigenproblem
from mainaxis.kernels import threads

_SMALL, _LARGE = 100, 450
_SPARE = 16  # vectors past the wanted ones, with which float32 errors may have mixed them


def decompose(
    matrix: Floats, squares: Floats, single_blocks: float, request: Request, *, is_scatter: bool
) -> tuple[Floats, Floats, Doubts]:
    """Return square roots of falling eigenvalues, eigenvectors in rows, and the doubts.

    ``squares`` is the diagonal as it was summed, before any centring cancelled part of it.
    """
    within, largest = accuracy.SINGLE if single_blocks else accuracy.DOUBLE, max(squares.tolist())
    for values, first_vectors in _attempts(matrix, request, 1e-6 if single_blocks else 1e-10):
        count = min(request.count_given(values, matrix.trace()), len(matrix))
        error = accuracy.DOUBLE_ROUNDING * max(values[0].item(), largest)
        doubts = accuracy.find_doubts(values, error, count, within)
        vectors = first_vectors(doubts.extent + _SPARE * bool(single_blocks))
        if doubts.extent > len(vectors):
            continue
        # The float32 error of two large columns that cancel can hide a wanted component.
        may_hide = single_blocks and accuracy.SINGLE_WORST * largest > values[count - 1]
        is_sound = (len(doubts.positions) or may_hide) and is_scatter and accuracy.is_sound(matrix)
        if is_sound and len(doubts.positions):  # the matrix can stand for the data
            sizes, doubtful = np.sqrt(np.maximum(values, 0)), vectors[doubts.positions]
            accuracy.refine(sizes, vectors, doubts.positions, doubtful @ matrix @ doubtful.T)
            values, error, doubts = sizes**2, 0.0, accuracy.no_doubts(count)
        if single_blocks:
            errors = error + accuracy.single_errors(matrix, squares, values, vectors, single_blocks)
            doubts = accuracy.find_doubts(values, errors, count, within)
            is_dear = 3 * len(doubts.positions) > len(matrix) > _SMALL  # beside a float64 pass
            if doubts.has_weak or is_dear or (may_hide and not is_sound):
                raise NeedsDouble("float32 products would spoil the smaller components")
        if doubts.extent <= len(vectors):
            break
    known = values if len(values) == len(matrix) else values[:-1]  # iteration ends on an estimate
    return np.sqrt(np.maximum(known, 0)), vectors, doubts


def _attempts(
    matrix: Floats, request: Request, angle: float
) -> Iterator[tuple[Floats, Callable[[int], Floats]]]:
    """Yield eigenvalues and a way to their vectors, by the quickest means first."""
    size, count = len(matrix), request.expected
    if size > _SMALL and costs.is_worth_iterating(size, request):
        from mainaxis.core.lanczos import Iteration, leading_pairs

        block, product_cost = costs.matrix_block(count), costs.matrix_product(size)
        how = Iteration(block, angle, product_cost, costs.eigensolver(size, count))
        with suppress(NeedsDirectRoute), threads.serial_blas():
            values, vectors = leading_pairs(partial(_times, Dense(matrix)), size, count, how)
            if len(vectors) >= count:
                yield values, lambda _: vectors
    # The later eigenvalues are worth having too, unless they would take most of the time.
    is_few = size > _LARGE and 12 * request.count < size
    problem = Eigenproblem(matrix, count, count + 2 * _SPARE if is_few else size)
    n_judged = len(problem.values) - is_few
    yield problem.values, lambda wanted: problem.vectors(min(wanted, n_judged))[:n_judged]
    problem = Eigenproblem(matrix, size, size)
    yield problem.values, lambda _: problem.vectors(size)


def _times(symmetric: Dense, rows: Floats) -> Floats:
    products = symmetric.project(np.zeros(rows.shape[1]), rows.T, np.zeros(len(rows)), False)
    return np.ascontiguousarray(products.T)
