"""Refits to rows that are drawn with replacement, matched to the original components."""

from __future__ import annotations

import operator
from collections.abc import Iterator

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.core import memory
from mainaxis.core.dense import Dense
from mainaxis.core.request import reciprocals
from mainaxis.fit import fit_source
from mainaxis.kernels import threads
from mainaxis.result import PCAResult
from mainaxis.stats.passes import safe_unit
from mainaxis.stats.training import TrainingRows

_BUNDLES, _WIDEST_BUNDLED = 1_000, 150
_SQUARABLE = 1e-5  # a deviation that is this share of the first survives in a scatter matrix
_RIVALS = 3  # later components that may take a kept one's place
_BATCH_VALUES = 400_000


class Resampler:
    """Refits standardised rows under random weights.

    Where columns are few, a refit needs only sums of products. Many rows are then dealt at random
    into bundles, and the bundles are drawn: their sums are as independent as the rows were.
    """

    def __init__(self, result: PCAResult, blocks: Iterator[TrainingRows], seed: int) -> None:
        self.result, self.random = result, np.random.default_rng(seed)
        self.p, self.n = len(result.mean), float(result.n_samples or 0)
        self.n_candidates = min(result.rank + _RIVALS, self.p)
        self.unit = 1.0 if result.scaled else result.total_deviation / safe_unit(result)
        sizes = result.deviations
        squarable = self.p <= _WIDEST_BUNDLED and sizes[result.rank - 1] > _SQUARABLE * sizes[0]
        self.pairs = np.triu_indices(self.p + 1 if squarable else 0)
        self.products: Floats | None = None  # of [1, z] with itself, for each row or bundle
        held: list[TrainingRows] = []
        for block in blocks:
            if squarable and self.n > _BUNDLES and block.weights is None:
                self._deal(block.values)
                continue
            held.append(block)
            memory.require(16 * self.p * sum(len(each.values) for each in held), "A bootstrap")
        if not held:
            return
        self.rows = np.vstack([block.values for block in held]) / self.unit
        self.counts = np.concatenate([block.counts for block in held])
        if squarable and len(self.rows) <= 2 * _BUNDLES:
            rows = np.column_stack([np.ones(len(self.rows)), self.rows])
            self.products = rows[:, self.pairs[0]] * rows[:, self.pairs[1]]

    def _deal(self, rows: Floats) -> None:
        if self.products is None:
            self.products, self.dealt = np.zeros((_BUNDLES, len(self.pairs[0]))), 0
            self.counts = np.ones(_BUNDLES)
        products, order = self.products, self.random.permutation(len(rows))
        first, flat = self.dealt, self.pairs[0] * (self.p + 1) + self.pairs[1]

        def add(hands: slice) -> None:
            for hand in range(hands.start, hands.stop):
                chosen = order[hand::_BUNDLES]
                own = np.ones((len(chosen), self.p + 1))
                np.multiply(rows[chosen], 1 / self.unit, out=own[:, 1:])
                products[(first + hand) % _BUNDLES] += (own.T @ own).take(flat)

        threads.fold(add, threads.split(min(len(rows), _BUNDLES), 1 + rows.size // _BATCH_VALUES))
        self.dealt += len(rows)

    def draw(self, resamples: int) -> tuple[Floats, Floats]:
        """Return resamples x k deviations and resamples x k x p axes, matched to the result's.

        The deviations are in the ``safe_unit``.
        """
        size = max(self.p**2, len(self.counts)) if self.products is not None else _BATCH_VALUES
        batches = threads.split(resamples, max(2, resamples * size // _BATCH_VALUES))
        jobs = list(zip(batches, self.random.spawn(len(batches)), strict=True))
        found = threads.fold(lambda job: [self._batch(*job)], jobs, operator.iadd)
        deviations, axes = (np.concatenate(each) for each in zip(*found, strict=True))
        return deviations * self.unit, axes

    def _batch(self, batch: slice, random: np.random.Generator) -> tuple[Floats, Floats]:
        size, m, total = batch.stop - batch.start, len(self.counts), self.counts.sum()
        if (self.counts == 1).all():
            drawn = random.integers(m, size=(size, m)) + m * np.arange(size)[:, None]
            weights = np.bincount(drawn.ravel(), minlength=size * m).reshape(size, m).astype(float)
        else:
            draws = round(total)
            weights = random.multinomial(draws, self.counts / total, size) * (total / draws)
        if self.products is not None:
            return self._matched(*self._from_sums(weights @ self.products))
        deviations, axes = zip(*map(self._from_rows, weights), strict=True)
        return self._matched(np.array(deviations), np.array(axes))

    def _from_sums(self, sums: Floats) -> tuple[Floats, Floats]:
        result = self.result
        moments = np.empty((len(sums), self.p + 1, self.p + 1))
        moments[:, self.pairs[0], self.pairs[1]] = moments[:, self.pairs[1], self.pairs[0]] = sums
        n, totals, scatter = moments[:, :1, :1], moments[:, :1, 1:], moments[:, 1:, 1:]
        raw = scatter.diagonal(axis1=1, axis2=2).copy()
        if result.centered:
            scatter = scatter - totals.transpose(0, 2, 1) * (totals / n)
        if result.scaled:
            squares = scatter.diagonal(axis1=1, axis2=2)
            factors = reciprocals(np.sqrt(np.where(squares > 1e-12 * raw, squares, 0)))
            scatter = scatter * factors[:, None] * factors[:, :, None]
        else:
            scatter = scatter / (n - result.ddof)
        values, vectors = np.linalg.eigh(scatter)
        leading = slice(-1, -1 - self.n_candidates, -1)
        return np.sqrt(np.maximum(values[:, leading], 0)), vectors[:, :, leading].transpose(0, 2, 1)

    def _from_rows(self, weights: Floats) -> tuple[Floats, Floats]:
        result, drawn = self.result, np.flatnonzero(weights)
        deviations, axes = np.zeros(self.n_candidates), np.zeros((self.n_candidates, self.p))
        source = Dense(self.rows[drawn], weights[drawn])
        count = min(self.n_candidates, len(drawn))
        if (source.data[:] != source.data[:1]).any():
            refit = fit_source(source, count, result.scaled, result.centered, result.ddof).result
            deviations[:count], axes[:count] = refit.deviations[:count], refit.components
        return deviations, axes

    def _matched(self, deviations: Floats, axes: Floats) -> tuple[Floats, Floats]:
        """Pair off components, the most alike first, and turn each to face its original."""
        k, each = self.result.rank, np.arange(len(axes))
        cosines = self.result.components[:k] @ axes.transpose(0, 2, 1)
        likeness, partners = np.abs(cosines), np.empty((len(axes), k, 1), np.intp)
        for _ in range(k):
            best = likeness.reshape(len(axes), -1).argmax(axis=1)
            original, partner = np.divmod(best, self.n_candidates)
            partners[each, original, 0] = partner
            likeness[each, original, :] = likeness[each, :, partner] = -1
        turns = np.copysign(1, np.take_along_axis(cosines, partners, 2))
        matched = np.take_along_axis(axes, partners, 1) * turns
        return np.take_along_axis(deviations, partners[:, :, 0], 1), matched
