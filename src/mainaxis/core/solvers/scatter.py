"""Tall data: the eigenpairs of the p x p scatter matrix, from one pass."""

from __future__ import annotations

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.core import accuracy, costs
from mainaxis.core.centring import Standardised, measure_columns, measure_scatter, require_variance
from mainaxis.core.eigen import Products, decompose
from mainaxis.core.request import Centre, Request, Solution, reciprocals
from mainaxis.core.source import Matrix
from mainaxis.kernels.cross import Cross


def solve(source: Matrix, request: Request, single: bool) -> Solution:
    return solve_measured(source, request, *measure_scatter(source, request.center, single))


def solve_measured(
    source: Matrix, request: Request, centre: Centre, norms: Floats, cross: Cross
) -> Solution:
    matrix = inner = cross.matrix
    squares = matrix.diagonal() + cross.sums * centre.offset
    if request.scale:
        factors = reciprocals(norms)
        matrix *= factors
        matrix *= factors[:, None]
        squares *= factors * factors
    varying = norms.nonzero()[0]
    if len(varying) < len(norms):  # constant columns are null, and would only raise doubts
        require_variance(norms, request.center)
        inner, squares = matrix.take(varying, 0).take(varying, 1), squares[varying]

    def widened(vectors: Floats) -> Floats:
        if inner is matrix:
            return vectors
        axes = np.zeros((len(vectors), len(norms)))
        axes[:, varying] = vectors
        return axes

    def scatter_along(axes: Floats) -> Floats:
        return Standardised(source, centre, norms, request.scale).scatter_along(axes)

    def square_along(vectors: Floats) -> float:
        return float(scatter_along(widened(vectors)).trace())

    cost = costs.products(source.shape, source.n_stored, bool(cross.single_blocks))
    products = Products(inner, squares, cross.single_blocks, True, cost, square_along)
    values, vectors, doubts = decompose(products, request)
    axes, doubtful = widened(vectors), doubts.positions
    if len(doubtful):
        if cross.single_blocks and request.scale:  # an error in a scale would mix close axes
            centre, norms = measure_columns(source, request.center, single=False)
        accuracy.refine(values, axes, doubtful, scatter_along(axes[doubtful]))
    return Solution(centre, norms, values, axes, len(doubtful), matrix)
