"""Wide data: the eigenvectors of the n x n Gram matrix say how to mix the rows into axes."""

from __future__ import annotations

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.core import costs
from mainaxis.core.centring import Standardised, measure_columns, require_variance, subtract_outer
from mainaxis.core.eigen import Products, decompose
from mainaxis.core.request import Request, Solution, reciprocals
from mainaxis.core.source import Matrix


def solve(source: Matrix, request: Request, single: bool) -> Solution:
    n = source.shape[0]
    centre, norms = measure_columns(source, request.center, single)
    require_variance(norms, request.center)
    cross = source.gram(centre.origin, reciprocals(norms) if request.scale else None, single)
    weights = np.ones(n) if source.weights is None else source.weights
    matrix, roots = cross.matrix, np.sqrt(weights)
    squares = matrix.diagonal() * weights
    if request.center:  # moves the rows from the origin to their mean
        means = matrix @ weights / centre.weight
        matrix -= means
        subtract_outer(matrix, means - means @ weights / centre.weight, np.ones(n))
    if source.weights is not None:
        matrix *= np.outer(roots, roots)

    def axes_of(vectors: Floats, single: bool = False) -> Floats:
        mixtures = vectors * roots
        if request.center:  # mixtures that sum to zero cancel any origin
            mixtures -= mixtures.sum(axis=1, keepdims=True) * (weights / centre.weight)
        data = Standardised(source, centre, norms, request.scale, single)
        axes = source.combine_rows(data.origin, mixtures, single)
        if data.factors is not None:
            axes *= data.factors
        return axes

    # Centred rows span one dimension less than their number.
    wanted, span = min(request.count, n), n - request.center
    cost = costs.products(source.shape, source.n_stored, bool(cross.single_blocks))
    products = Products(
        matrix, squares, cross.single_blocks, False, cost, lambda v: np.square(axes_of(v)).sum()
    )
    values, vectors, doubts = decompose(products, request._replace(count=min(wanted, span)))
    doubtful, extent = doubts.positions, doubts.extent
    values[max(span, extent) :] = 0
    lengths = values[:extent].copy()
    lengths[doubtful] = 1
    # A spare row of zeros leaves room for the null axis, which saves copying all the others.
    scaled = np.zeros((extent + (extent == span < wanted), n))
    scaled[:extent] = vectors[:extent] / lengths[:, None]
    single = bool(cross.single_blocks) and not len(doubtful)
    axes = axes_of(scaled, single)
    if single:
        axes[:extent] /= np.sqrt(np.einsum("ij,ij->i", axes[:extent], axes[:extent]))[:, None]
    if len(doubtful):
        # The doubtful mixtures hold all of their part of the data, and a trace of the sound axes.
        rest, axes[doubtful] = axes[doubtful], 0
        rest -= (rest @ axes.T) @ axes
        turned, values[doubtful], _ = np.linalg.svd(rest.T, full_matrices=False)
        axes[doubtful] = turned.T
    return Solution(centre, norms, values, axes, len(doubtful))
