"""Estimates which eigenpairs of a matrix of products rounding has spoilt, and mends them.

An error e in the matrix moves an eigenvalue by e, and turns two axes by e over the gap between
their eigenvalues. Only the few pairs for which that is too much are measured again.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mainaxis.arrays import Array, Floats

RESOLUTION = 1e-8  # singular values, and gaps between them, are promised down to this share
DOUBLE_ROUNDING = 1e-15  # of a float64 matrix and its eigensolver, relative to its norm
LOST = 1e-13  # axes that are all this much smaller than the first need no sorting out
_UNTURNED = 1e-9  # an angle
_SINGLE_EPSILON = float(np.finfo(np.float32).eps)
SINGLE_WORST = 1e-5  # of the largest column's squares: well above any float32 error in the matrix
# With no correlation eigenvalue under this, a scatter matrix holds all that its data does.
_WELL_CONDITIONED = 1e-4


class Tolerance(NamedTuple):
    value: float  # relative error of an eigenvalue
    axis: float  # angle


DOUBLE = Tolerance(1e-10, 1e-7)
SINGLE = Tolerance(1e-5, 5e-5)


class Doubts(NamedTuple):
    """The first ``extent`` pairs include the wanted ones and all that could mix with them."""

    extent: int
    positions: Array  # of the pairs to measure again
    has_weak: bool  # whether an eigenvalue is in doubt, and not only an axis


_NONE = np.zeros(0, int)


def no_doubts(count: int) -> Doubts:
    return Doubts(count, _NONE, False)


def find_doubts(values: Floats, errors: Floats | float, count: int, within: Tolerance) -> Doubts:
    """Judge the first ``count`` of the falling eigenvalues ``values``, given their ``errors``."""
    gaps = values[:-1] - values[1:]
    if isinstance(errors, float):
        strong = errors <= within.value * values[count - 1]
        if strong and errors <= within.axis * min(gaps[:count].tolist(), default=np.inf):
            return no_doubts(count)
        errors = np.full(len(values), errors)
    mixing = np.sqrt(errors[:-1]) * np.sqrt(errors[1:])
    near = mixing > within.axis * gaps
    runs = np.zeros(len(values), int)  # neighbours that mix share a number
    np.cumsum(~near, out=runs[1:])
    extent = int(runs.searchsorted(runs[count - 1], side="right"))
    weak = errors > within.value * values
    # Neighbours closer than the resolution are one subspace, so their mixing is no error.
    apart = near & (gaps + mixing > unresolved_gaps(values))
    spoilt = np.zeros(len(values), bool)
    spoilt[runs[weak]] = spoilt[runs[1:][apart]] = True
    return Doubts(extent, spoilt[runs[:extent]].nonzero()[0], bool(weak[:extent].any()))


def unresolved_gaps(values: Floats) -> Floats:
    """Return for each neighbouring pair of eigenvalues a gap under which they form one cluster."""
    return np.asarray(RESOLUTION * values[0] ** 0.5 * np.sqrt(np.maximum(values[1:], 0)))


def single_errors(
    matrix: Floats, squares: Floats, values: Floats, vectors: Floats, n_blocks: float
) -> Floats:
    """Return the error along each of ``vectors`` of a matrix summed from float32 blocks.

    An entry's error is proportional to the lengths of its two columns (whose ``squares`` are
    given), larger where they are correlated, and independent from block to block. It is largest
    on the diagonal of data with few distinct values, whose equal terms all round the same way.
    Along an axis that sums many correlated columns, their errors add up too. The last error is
    repeated for the ``values`` that have no vector.
    """
    correlation = np.linalg.norm(matrix) / matrix.trace()
    parts = np.square(vectors) * squares
    own = parts.sum(axis=1)
    errors = (1 + 6 * correlation) * own + 16 * np.linalg.norm(parts, axis=1)
    errors += np.maximum(values[: len(own)] - own, 0)
    errors = np.append(errors, np.full(len(values) - len(own), errors[-1]))
    return np.asarray(_SINGLE_EPSILON / n_blocks**0.5 * errors)


def is_sound(scatter: Floats) -> bool:
    """Whether ``scatter`` is as good as the data for every component. No column may be constant."""
    try:
        np.linalg.cholesky(scatter - np.diag(_WELL_CONDITIONED * scatter.diagonal()))
    except np.linalg.LinAlgError:
        return False
    return True


def refine(values: Floats, axes: Floats, positions: Array, scatter: Floats) -> None:
    """Mend the singular ``values`` and ``axes`` at ``positions``, in place.

    ``scatter`` is that of the data's scores on those axes. They are nearly orthogonal already, so
    it squares no condition number, and the SVD of its root is as good as the data's.
    """
    norms = np.sqrt(scatter.diagonal())
    if norms.max() < LOST * values[0] or _is_diagonal(scatter, norms):
        values[positions] = norms
        return
    units = np.where(norms > 0, norms, 1)
    squares, vectors = np.linalg.eigh(scatter / units / units[:, None])
    root = np.sqrt(np.maximum(squares, 0))[:, None] * vectors.T * norms
    _, values[positions], turn = np.linalg.svd(root)
    axes[positions] = turn @ axes[positions]


def _is_diagonal(scatter: Floats, norms: Floats) -> bool:
    """Whether the axes are in order, and so nearly right that turning them would be for nothing."""
    room = _UNTURNED * np.abs(norms[:, None] - norms) * np.minimum(norms[:, None], norms)
    np.fill_diagonal(room, np.inf)
    return bool((np.abs(scatter) <= room).all() and (norms[:-1] >= norms[1:]).all())
