"""How many rows fall in each cell of a grid, counted a block at a time."""

from __future__ import annotations

import math

import numpy as np

from mainaxis.arrays import Array, Floats

_MOST_CELLS = 400  # along a side, which has at least half as many


class Density:
    """Counts of rows, by group, in cells that double in size whenever new rows need the room."""

    def __init__(self, square: bool) -> None:
        self._square = square
        self.counts = np.zeros((0, 0, 0), np.int64)  # group x across x up
        self._cell = np.zeros(2)  # powers of two, so that old cells nest in new ones
        self._first = np.zeros(2)  # the lowest cell, counted from the origin
        self._low, self._high = np.full(2, np.inf), np.full(2, -np.inf)

    @property
    def extent(self) -> tuple[float, float, float, float]:
        left, bottom = self._cell * self._first
        right, top = self._cell * (self._first + self.counts.shape[1:])
        return left, right, bottom, top

    def add(self, places: Floats, groups: Array) -> None:
        x, y = places[:, 0], places[:, 1]
        self._low = np.minimum(self._low, [x.min(), y.min()])
        self._high = np.maximum(self._high, [x.max(), y.max()])
        self._make_room(max(len(self.counts), int(groups.max()) + 1))
        self.counts += self._binned(x, y, groups, None)

    def neighbours(self, places: Floats, reach: int = 8) -> Array:
        """Return how many rows lie within ``reach`` cells of each place."""
        totals = np.pad(self.counts.sum(axis=0), reach)
        cells = (np.floor(places[:, :2] / self._cell) - self._first).astype(int)
        side = 2 * reach + 1
        return np.array([totals[x : x + side, y : y + side].sum() for x, y in cells])

    def _make_room(self, n_groups: int) -> None:
        finest = np.maximum(np.maximum(-self._low, self._high) * 2.0**-50, 1e-300)
        needed = np.maximum((self._high - self._low) / _MOST_CELLS, finest)
        cell = 2.0 ** np.ceil(np.log2(np.full(2, needed.max()) if self._square else needed))
        first = np.floor(self._low / cell)
        shape = (n_groups, *(np.floor(self._high / cell) - first + 1).astype(int))
        if shape == self.counts.shape and (cell == self._cell).all():
            return
        groups, *filled = np.nonzero(self.counts)
        counts = self.counts[groups, *filled]
        x, y = ((self._first[i] + filled[i] + 0.5) * self._cell[i] for i in (0, 1))
        self._cell, self._first, self.counts = cell, first, np.zeros(shape, np.int64)
        self.counts += self._binned(x, y, groups, counts)

    def _binned(self, x: Floats, y: Floats, groups: Array, counts: Array | None) -> Array:
        _, width, height = shape = self.counts.shape
        across, up = (np.floor(v / self._cell[i]) - self._first[i] for i, v in enumerate((x, y)))
        cells = ((groups * width + across) * height + up).astype(np.intp)
        return np.bincount(cells, counts, math.prod(shape)).astype(np.int64).reshape(shape)
