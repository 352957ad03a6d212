"""Eigenpairs of a scatter or Gram matrix, with the doubts that rounding leaves."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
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
_PROBE_SEED = 0x5DEECE66D1B3  # not one from which anybody would have drawn their data


@dataclass
class Products:
    """A scatter or Gram matrix, and what it takes to judge it."""

    matrix: Floats
    squares: Floats  # the diagonal as it was summed, before any centring cancelled part of it
    single_blocks: float
    is_scatter: bool
    cost: float  # of forming it
    square_along: Callable[[Floats], float]  # the trace of rows @ matrix @ rowsᵀ, from the data

    @cached_property
    def is_sound(self) -> bool:
        """Whether the matrix can stand for the data, as it can if only units spread its values."""
        return self.is_scatter and accuracy.is_sound(self.matrix)


class _Attempt(NamedTuple):
    values: Floats  # unless they are all, the last is only there to show the gap above it
    vectors: Callable[[int], Floats]  # gives so many, if it can


class _Pairs(NamedTuple):
    values: Floats
    vectors: Floats
    doubts: Doubts


def decompose(products: Products, request: Request) -> _Pairs:
    """Return square roots of falling eigenvalues, eigenvectors in rows, and the doubts."""
    for attempt in _attempts(products, request):
        values, vectors, doubts = _judged(attempt, products, request)
        if doubts.extent <= len(vectors):
            break
    known = values if len(values) == len(products.matrix) else values[:-1]
    return _Pairs(np.sqrt(np.maximum(known, 0)), vectors, doubts)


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
        few = Eigenproblem(matrix, count, most + 1, products.cost)
        yield _Attempt(few.values, lambda wanted: few.vectors(min(wanted, most)))
    whole = Eigenproblem(matrix, count, size, products.cost)
    yield _Attempt(whole.values, whole.vectors)
    yield _Attempt(whole.values, lambda _: whole.vectors(size))


def _judged(attempt: _Attempt, products: Products, request: Request) -> _Pairs:
    """Mend what the eigensolver spoilt, as far as the matrix allows, and say what is left."""
    matrix, values, is_single = products.matrix, attempt.values, bool(products.single_blocks)
    count = min(request.count_given(values, matrix.trace()), len(matrix))
    error = accuracy.DOUBLE_ROUNDING * float(max(values[0], products.squares.max()))
    within = accuracy.SINGLE if is_single else accuracy.DOUBLE
    doubts = accuracy.find_doubts(values, error, count, within)
    doubtful = doubts.positions
    may_be_null = len(doubtful) > _N_PROBES and values[doubtful[0]] < error and not is_single
    if may_be_null and (pairs := _if_null_from(int(doubtful[0]), attempt, products)):
        return pairs
    vectors = attempt.vectors(doubts.extent + _SPARE * is_single)
    if doubts.extent > len(vectors):
        return _Pairs(values, vectors, doubts)
    if (
        len(doubtful)
        and (is_single or _spares_a_pass(products, len(doubtful)))
        and products.is_sound
    ):
        sizes, axes = np.sqrt(np.maximum(values, 0)), vectors[doubtful]
        accuracy.refine(sizes, vectors, doubtful, axes @ matrix @ axes.T)
        values, error, doubts = sizes**2, 0.0, accuracy.no_doubts(count)
    if is_single:
        doubts = _single_doubts(products, values, vectors, error, count)
    return _Pairs(values, vectors, doubts)


def _spares_a_pass(products: Products, n_axes: int) -> bool:
    """Whether testing the matrix is quicker than measuring so many axes on the data."""
    size = len(products.matrix)
    return size <= _SMALL or 2 * size**3 < products.cost / size * (2 * n_axes + 20)


def _if_null_from(rank: int, attempt: _Attempt, products: Products) -> _Pairs | None:
    """Return the first pairs, if the data is null beyond them. A few random directions can tell."""
    vectors = attempt.vectors(rank)
    probes = np.random.default_rng(_PROBE_SEED).standard_normal((_N_PROBES, vectors.shape[1]))
    for _ in range(2):
        probes -= probes @ vectors.T @ vectors
    if products.square_along(probes) >= accuracy.LOST**2 * attempt.values[0]:
        return None
    values = np.where(np.arange(len(attempt.values)) < rank, attempt.values, 0)
    return _Pairs(values, vectors, accuracy.no_doubts(rank))


def _single_doubts(
    products: Products, values: Floats, vectors: Floats, solver_error: float, count: int
) -> Doubts:
    matrix, squares = products.matrix, products.squares
    errors = accuracy.single_errors(matrix, squares, values, vectors, products.single_blocks)
    doubts = accuracy.find_doubts(values, solver_error + errors, count, accuracy.SINGLE)
    # The error of two large columns that cancel can hide a wanted component among the last.
    may_hide = accuracy.SINGLE_WORST * squares.max() > values[count - 1] and not products.is_sound
    is_dear = 3 * len(doubts.positions) > len(matrix) > _SMALL  # to refine, beside a float64 pass
    if doubts.has_weak or may_hide or is_dear:
        raise NeedsDouble("float32 products would spoil the smaller components")
    return doubts
