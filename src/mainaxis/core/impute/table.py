"""A table with gaps, kept so that it can be filled and summed many times."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property, reduce
from typing import IO, NamedTuple

import numpy as np

from mainaxis.arrays import Array, Floats
from mainaxis.core.dense import Dense
from mainaxis.core.factor import Factor
from mainaxis.core.filling import Gaps
from mainaxis.core.source import Source
from mainaxis.errors import InputError
from mainaxis.messages import spelt
from mainaxis.names import variable_names

_BLOCK_VALUES, _VALUES_IN_MEMORY = 2_000_000, 12_000_000


class Model(NamedTuple):
    mean: Floats
    units: Floats
    axes: Floats  # W


class GappedTable:
    """The complete rows as a factor, and the others in blocks: on disk, if they are many.

    All are less ``origin``, which is one of each column's own values.
    """

    def __init__(self, source: Source, center: bool, stack: ExitStack) -> None:
        self._stack, self._n_stored = stack, 0
        self._kept: list[tuple[Gaps, Floats | None]] = []
        self._file: IO[bytes] | None = None
        self.n_gaps = self.n_empty = self._n_values = 0
        for number, (rows, weights) in enumerate(_blocks(source)):
            if not number:
                p = rows.shape[1]
                self.origin, self.sums, self.seen = np.zeros((3, p))
                self.complete = Factor.of(Dense(rows[:0]))
            self._add(rows, weights, center)
        if not self.seen.all():
            names = source.names or variable_names(p)
            empty = [repr(names[column]) for column in np.flatnonzero(self.seen == 0).tolist()]
            raise InputError(
                f"There is no value at all in the column {spelt(empty, 'en')}, so nothing to "
                "fill it from. Leave it out."
            )

    def _add(self, rows: Floats, weights: Floats | None, center: bool) -> None:
        gaps = np.isnan(rows)
        if center and len(rows):
            fresh = np.flatnonzero((self.seen == 0) & ~gaps.all(axis=0))
            self.origin[fresh] = rows[gaps[:, fresh].argmin(axis=0), fresh]
        rows -= self.origin
        counts = np.ones(len(rows)) if weights is None else weights
        self.sums += counts @ np.where(gaps, 0, rows)
        self.seen += counts @ ~gaps
        each = np.count_nonzero(gaps, axis=1)
        self.n_gaps += int(each.sum())
        self.n_empty += int(np.count_nonzero(each == rows.shape[1]))

        def taken(chosen: Array) -> tuple[Floats, Floats | None]:
            return rows[chosen], None if weights is None else weights[chosen]

        self.complete = self.complete.merge(Factor.of(Dense(*taken(each == 0))))
        if each.any():
            self._store(*taken(each > 0))

    def _store(self, rows: Floats, weights: Floats | None) -> None:
        self._n_values += rows.size
        if self._n_values <= _VALUES_IN_MEMORY:
            self._kept.append((Gaps(rows), weights))
            return
        if self._file is None:
            from tempfile import TemporaryFile

            self._file = self._stack.enter_context(TemporaryFile())  # noqa: SIM115
        np.save(self._file, rows)
        np.save(self._file, np.empty(0) if weights is None else weights)
        self._n_stored += 1

    def factor(self, model: Model) -> Factor:
        """Return the factor of all rows, with the gaps filled from ``model``."""
        return reduce(Factor.merge, map(Factor.of, self._filled(model)), self.complete)

    def scatter(self, model: Model, center: bool) -> tuple[Floats, Floats]:
        """Return their mean (zeros without ``center``) and their scatter about it."""
        weight, origin, _ = self.complete.centre
        step = origin - model.mean
        sums = weight * step
        scatter = self._complete_scatter + sums[:, None] * step
        for part in self._filled(model):
            cross = part.cross(model.mean, single=False)
            weight, sums, scatter = weight + part.weight, sums + cross.sums, scatter + cross.matrix
        shift = sums * (center / weight)
        return model.mean + shift, scatter - sums[:, None] * shift

    @cached_property
    def _complete_scatter(self) -> Floats:
        rows = self.complete.rows()
        return rows.T @ rows

    def _filled(self, model: Model) -> Iterator[Dense]:
        for gaps, weights in self._incomplete():
            yield Dense(gaps.fill(model.axes, model.mean, model.units), weights)

    def _incomplete(self) -> Iterator[tuple[Gaps, Floats | None]]:
        yield from self._kept
        if self._file is not None:
            self._file.seek(0)
            for _ in range(self._n_stored):
                rows, weights = np.load(self._file), np.load(self._file)
                yield Gaps(rows), weights if len(weights) else None


def _blocks(source: Source) -> Iterator[tuple[Floats, Floats | None]]:
    """Yield copies of the rows, in blocks that are large enough for all cores."""
    waiting: list[tuple[Floats, Floats | None]] = []

    def joined() -> tuple[Floats, Floats | None]:
        rows, weights = zip(*waiting, strict=True)
        waiting.clear()
        return np.concatenate(rows), None if weights[0] is None else np.concatenate(weights)

    size = 0
    for part in source.parts():
        part.require_finite(allow_gaps=True)
        for piece in part.slices():
            waiting.append((piece[0].copy(), piece[1]))  # a stream may use its array again
            if (size := size + piece[0].size) >= _BLOCK_VALUES:
                size = 0
                yield joined()
    if waiting:
        yield joined()
