"""What is asked of a solver, what it answers, and how it declines."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.errors import InputError

# Lets 3/5 of the variance satisfy a request for 0.6, whichever way it was rounded.
_SHARE_ROUNDING = 1e-12


class Request(NamedTuple):
    """``count`` components, or as few of them as explain ``share`` of the variance."""

    count: int  # type: ignore[assignment]  # hides tuple.count, which nothing here needs
    share: float | None = None
    scale: bool = False
    center: bool = True
    flatness: float = 1  # by which iteration is expected to take longer; infinite once it failed

    @property
    def expected(self) -> int:
        """A guess at how many components will be wanted, to plan by."""
        return self.count if self.share is None else 1 + self.count // 4

    def count_given(self, squares: Floats, total: float) -> int:
        """Return how many are wanted; more than ``len(squares)`` if these fall short."""
        if self.share is None:
            return self.count
        target = (self.share - _SHARE_ROUNDING) * total
        return min(self.count, int(np.searchsorted(np.cumsum(squares), target)) + 1)


def checked_count(n_components: object, most: int, holder: str) -> Request:
    """Read ``n_components`` as a count of at most ``most``, or as a share. None means all."""
    if n_components is None:
        return Request(most)
    if isinstance(n_components, int | np.integer) and not isinstance(n_components, bool):
        if 1 <= n_components <= most:
            return Request(int(n_components))
        raise InputError(
            f"{n_components} components cannot be kept: {holder} {most:,}. Ask for 1 to {most:,}."
        )
    if isinstance(n_components, float | np.floating) and 0 < n_components < 1:
        return Request(most, float(n_components))
    raise InputError(
        f"n_components is {n_components!r}. Give a whole number of components (2), a share of the "
        "variance between 0 and 1 (0.95), the name of a rule, or None for all."
    )


class Centre(NamedTuple):
    """The mean of ``weight`` rows, as ``origin + offset``: one float may be too coarse for it."""

    weight: float
    origin: Floats
    offset: Floats

    def renormalised(self) -> Centre:
        """Return the same mean, as its nearest float and the remainder."""
        mean = self.origin + self.offset
        return Centre(self.weight, mean, (self.origin - mean) + self.offset)


@dataclass(slots=True)
class Solution:
    """Leading singular values and axes (in rows) of the centred data.

    ``norms`` are the lengths of the centred columns; under scaling each was divided by its own.
    There may be more values than axes, and fewer of both than were asked for if the rest are null.
    """

    centre: Centre
    norms: Floats
    values: Floats
    axes: Floats
    n_refined: int = 0
    scatter: Floats | None = None  # of the centred and scaled data, if the route formed it

    def scatter_beyond(self, axes: Floats) -> Floats:
        """Return the scatter matrix of what orthonormal ``axes`` leave of the data."""
        assert self.scatter is not None
        half = self.scatter - axes.T @ (axes @ self.scatter)
        return np.asarray(half - half @ axes.T @ axes)


def reciprocals(norms: Floats) -> Floats:
    """Return the factors that scale columns to unit length. A constant column gets 0."""
    return 1 / np.where(norms > 0, norms, np.inf)


class HandOver(Exception):
    """A route cannot keep the accuracy contract. The message says why."""


class NeedsDouble(HandOver):
    """Float32 products were too coarse."""


class NeedsDirectRoute(HandOver):
    """Iteration does not pay on this spectrum."""


class OutOfRange(HandOver):
    """Squares of the data overflow or underflow."""
