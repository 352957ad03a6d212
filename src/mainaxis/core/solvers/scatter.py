"""Tall data: the eigenpairs of the p x p scatter matrix, from one pass."""

from __future__ import annotations

from functools import partial

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.core import accuracy
from mainaxis.core.centring import Standardised, measure_columns, measure_scatter, require_variance
from mainaxis.core.eigen import decompose
from mainaxis.core.request import Centre, Request, Solution, reciprocals
from mainaxis.core.source import Matrix
from mainaxis.kernels.cross import Cross


def solve(source: Matrix, request: Request, single: bool) -> Solution:
    return solve_measured(source, request, *measure_scatter(source, request.center, single))


def solve_measured(
    source: Matrix, request: Request, centre: Centre, norms: Floats, cross: Cross
) -> Solution:
    matrix = cross.matrix
    squares = matrix.diagonal() + cross.sums * centre.offset
    if request.scale:
        factors = reciprocals(norms)
        matrix *= factors
        matrix *= factors[:, None]
        squares *= factors * factors
    find = partial(decompose, single_blocks=cross.single_blocks, request=request, is_scatter=True)
    if norms.all():
        values, axes, doubts = find(matrix, squares)
    else:  # constant columns are known to be null, and would only raise doubts
        require_variance(norms, request.center)
        varying = np.flatnonzero(norms)
        values, inner, doubts = find(matrix.take(varying, 0).take(varying, 1), squares[varying])
        axes = np.zeros((len(inner), len(norms)))
        axes[:, varying] = inner
    if len(doubts.positions):
        if cross.single_blocks and request.scale:  # an error in a scale would mix close axes
            centre, norms = measure_columns(source, request.center, single=False)
        data = Standardised(source, centre, norms, request.scale)
        accuracy.remeasure(values, axes, doubts.positions, data.scatter_along)
    return Solution(centre, norms, values, axes, len(doubts.positions), matrix)
