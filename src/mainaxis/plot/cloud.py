"""Rows as points in a plane: each of them while they are few, and their density after that.

A cloud takes its rows a block at a time, and its memory does not grow with their number.
A picture takes a filled cloud in place of its data, so that one reading can serve several.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from mainaxis.arrays import Array, Floats
from mainaxis.errors import InputError
from mainaxis.plot.choices import largest
from mainaxis.plot.density import Density
from mainaxis.rows import Batch, text_of

MOST_POINTS = 3_000
MOST_GROUPS = 20  # later ones are shown together, with the rows that have no group
_REMOTE_POINTS = 100  # stay known by name in a density
_NO_ROW = "There is no row to draw: each has a missing value."


class Points(NamedTuple):
    places: Floats
    remoteness: Floats
    groups: Array  # positions in ``Cloud.group_names``
    names: Array

    def taking(self, rows: Array) -> Points:
        return Points(*(field[rows] for field in self))


class Cloud(ABC):
    """``is_equal``: a unit is to have one length on both axes.

    ``sample`` holds the places of all the rows or, of more than ``MOST_POINTS``, an even choice.
    """

    def __init__(self, is_equal: bool) -> None:
        self.is_equal = is_equal
        self.sample, self.sample_groups, self._stride = np.empty(0), np.empty(0, int), 1
        self.n_rows = 0
        self.is_labelled = False
        self.group_names, self.has_more_groups = [""], False
        self.density: Density | None = None
        self._points: Points | None = None
        # For each group: its weight, and the sums of x, y, xx, xy and yy in units of ``_unit``.
        self._sums = np.zeros((MOST_GROUPS + 1, 6))
        self._unit = 0.0

    @abstractmethod
    def places(self, batch: Batch) -> Floats:
        """Return each row's coordinates, or NaN. The density is that of the first two."""

    @abstractmethod
    def remoteness(self, places: Floats) -> Floats:
        """Return how far places stand out: the most remote get labels first."""

    @property
    def points(self) -> Points:
        """All the rows in their order or, once there is a density, the most remote."""
        if self._points is None:
            raise InputError(_NO_ROW)
        return self._points

    def filled(self, batches: Iterable[Batch]) -> Self:
        for batch in batches:
            self.add_batch(batch)
        if not self.n_rows:
            raise InputError(_NO_ROW)
        return self

    def add_batch(self, batch: Batch) -> None:
        places, weights = self.places(batch), batch.weights
        counts = np.isfinite(places[:, 0] + places[:, 1])
        rows = np.flatnonzero(counts if weights is None else counts & (weights > 0))
        if not len(rows):
            return
        places = places if len(rows) == len(places) else places[rows]
        groups = np.zeros(len(rows), int)
        if batch.groups is not None:
            groups = self._coded(batch.groups[rows].tolist())
            self._add_sums(places, groups, np.ones(len(rows)) if weights is None else weights[rows])
        self._add_to_sample(places, groups)
        self.n_rows += len(rows)
        self.is_labelled = batch.labels is not None
        remoteness, kept = self.remoteness(places), np.arange(len(rows))
        if self.n_rows > MOST_POINTS:
            if self.density is None:
                self.density = Density(self.is_equal)
                if self._points is not None:
                    self.density.add(self._points.places, self._points.groups)
            self.density.add(places, groups)
            kept = largest(remoteness, _REMOTE_POINTS)
        names = np.array(batch.names(rows[kept]), object)
        points = Points(places[kept], remoteness[kept], groups[kept], names)
        if self._points is not None:
            points = Points(*map(np.concatenate, zip(self._points, points, strict=True)))
        if self.density is not None:
            points = points.taking(largest(points.remoteness, _REMOTE_POINTS))
        self._points = points

    def spread(self, group: int) -> tuple[Floats, Floats] | None:
        """Return a group's mean and a square root of its covariance, if it has three rows."""
        weight, x, y, xx, xy, yy = self._sums[group]
        if weight < 3:
            return None
        mean = np.array([x, y]) / weight
        scatter = np.array([[xx, xy], [xy, yy]]) - weight * np.outer(mean, mean)
        variances, axes = np.linalg.eigh(scatter / (weight - 1))
        return mean * self._unit, axes * np.sqrt(np.maximum(variances, 0)) * self._unit

    def _coded(self, values: list[object]) -> Array:
        codes = dict.fromkeys(values, 0)
        for value in codes:
            name = text_of(value)
            if name not in self.group_names and len(self.group_names) <= MOST_GROUPS:
                self.group_names.append(name)
            self.has_more_groups |= name not in self.group_names
            codes[value] = self.group_names.index(name) if name in self.group_names else 0
        return np.fromiter(map(codes.__getitem__, values), int, len(values))

    def _add_to_sample(self, places: Floats, groups: Array) -> None:
        new = slice(-self.n_rows % self._stride, None, self._stride)
        self.sample = np.vstack([self.sample.reshape(-1, places.shape[1]), places[new]])
        self.sample_groups = np.append(self.sample_groups, groups[new])
        if (step := -(-len(self.sample) // MOST_POINTS)) > 1:
            self.sample, self.sample_groups = self.sample[::step], self.sample_groups[::step]
            self._stride *= step

    def _add_sums(self, places: Floats, groups: Array, weights: Floats) -> None:
        self._unit = self._unit or float(np.abs(places[:, :2]).max())
        x, y = places.T[:2] / (self._unit or 1.0)
        for column, values in enumerate([1.0, x, y, x * x, x * y, y * y]):
            self._sums[:, column] += np.bincount(groups, weights * values, MOST_GROUPS + 1)


def distance_in(scores: Floats, deviations: Floats) -> Floats:
    """Return the squared distances from the origin, in these standard deviations."""
    units = np.maximum(deviations, 1e-8 * deviations.max())
    return np.asarray(np.square(scores / units) @ np.ones(len(units)))
