"""The eigenvalues of a matrix of products, and as many eigenvectors as turn out to be needed."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.core import costs
from mainaxis.core.accuracy import DOUBLE_ROUNDING

_GRADED = 1e3  # a diagonal that spans more than this is worth sorting
_BAND = 128
_NOTICEABLE = 0.03
_OVERLAP = 1e-6  # eigenvectors that are further from orthogonal belong to a tie
_NEGLIGIBLE_OVERLAP = 1e-11


class Eigenproblem:
    """``values`` are the ``n_values`` largest. ``count`` is a guess at the vectors needed.

    The compiled solver is tried where it saves a noticeable share of the work that was done
    ``beside`` this, and LAPACK answers whenever it cannot.
    """

    def __init__(self, matrix: Floats, count: int, n_values: int, beside: float = 0) -> None:
        size, diagonal = len(matrix), matrix.diagonal()
        self._matrix, self._order, self._compiled = matrix, None, None
        # Both solvers keep the digits of small eigenvalues if they meet the large entries first.
        if size > 2 and max(listed := diagonal.tolist()) > _GRADED * min(listed):
            self._order = diagonal.argsort()
            self._matrix = matrix.take(self._order, 0).take(self._order, 1)
        saving = costs.lapack(size) - costs.compiled_eigensolver(size, count)
        if saving > _NOTICEABLE * beside and diagonal.sum() > 0:
            from mainaxis.kernels.eigen import Tridiagonal

            self._compiled = Tridiagonal(self._matrix)
        self.values = (
            self._compiled.values(n_values) if self._compiled else self._lapack[0][:n_values]
        )

    def vectors(self, count: int) -> Floats:
        """Return the eigenvectors of the first ``count`` of ``values``, in rows."""
        vectors = None if self._compiled is None else self._compiled_vectors(count)
        vectors = self._lapack[1][: len(self.values[:count])] if vectors is None else vectors
        return vectors if self._order is None else vectors.take(self._order.argsort(), 1)

    @cached_property
    def _lapack(self) -> tuple[Floats, Floats]:
        values, vectors = np.linalg.eigh(self._matrix[::-1, ::-1])
        return values[::-1], vectors.T[::-1, ::-1]

    def _compiled_vectors(self, count: int) -> Floats | None:
        assert self._compiled is not None
        values = self.values[:count]
        vectors, residual = self._compiled.vectors(values)
        is_right = residual <= DOUBLE_ROUNDING * values[0]
        return vectors if is_right and _make_orthogonal(vectors, values, residual) else None


def _make_orthogonal(vectors: Floats, values: Floats, residual: float) -> bool:
    """Let each vector give way to the stronger ones, in place, unless two of them are too alike.

    Two overlap by at most twice the residual over their gap, so only near ones are compared.
    """
    reach = 2 * residual / _NEGLIGIBLE_OVERLAP
    for top in range(0, len(vectors), _BAND):
        own = vectors[top : top + _BAND]
        first = int(np.count_nonzero(values > values[top] + reach))
        near = vectors[first : top + _BAND]
        overlaps = np.tril(own @ near.T, top - first - 1)
        worst = np.abs(overlaps).max()
        if not worst < _OVERLAP:
            return False
        if worst > _NEGLIGIBLE_OVERLAP:
            own -= overlaps @ near
    return True
