"""The sign rule and the tie rule, which make the axes the same on every route."""

from __future__ import annotations

import math

import numpy as np

from mainaxis.arrays import Array, Floats

# Magnitudes this close count as equal, so that rounding cannot decide which of them leads.
_NEAR = 1e-6


def leading(magnitudes: Floats, power: int = 1) -> Array:
    """Return, along the last axis, the first position that is as good as the largest.

    Both rules choose a variable this way, in the exact code as well as the numeric. The
    magnitudes may be given raised to a ``power``.
    """
    largest = np.maximum.reduce(magnitudes, -1, keepdims=True)
    position: Array = (magnitudes >= (1 - _NEAR) ** power * largest).argmax(-1)
    return position


def signs(axes: Floats) -> Floats:
    """Return the factor, 1 or -1, that makes each row's leading entry positive."""
    return np.copysign(1.0, axes[np.arange(len(axes)), leading(np.abs(axes))])


def canonical_basis(span: Floats, count: int, *, complement: bool = False) -> Floats:
    """Return ``count`` axes of the space of the orthonormal rows ``span``, or of its complement.

    Each is the projection of the variable that projects longest on what is left of the space.
    """
    squares = np.einsum("ij,ij->j", span, span)
    squares = 1 - squares if complement else squares
    basis = np.empty((count, span.shape[1]))
    for found, axis in enumerate(basis):
        variable = leading(squares, 2)
        np.dot(span[:, variable], span, out=axis)
        if complement:
            np.negative(axis, axis)[variable] += 1
        axis -= basis[:found, variable].dot(basis[:found])
        axis /= math.sqrt(axis.dot(axis))
        squares -= axis * axis
    return basis
