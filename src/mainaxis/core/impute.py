"""Regularised iterative PCA (Josse and Husson, 2012): gaps are filled from shrunken components.

The model of a standardised row z is z WᵀW, where each row of W is a component times
√(1 - noise / eigenvalue). Without that shrinking, the components would chase their own fillings.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import cached_property, reduce
from typing import IO, NamedTuple

import numpy as np

from mainaxis.arrays import Array, Floats
from mainaxis.core.dense import Dense
from mainaxis.core.factor import Factor, Summarised
from mainaxis.core.filling import Gaps, best_rank, shrunken_axes
from mainaxis.core.request import Centre, Request, reciprocals
from mainaxis.core.solve import column_norms, solve_factor
from mainaxis.core.source import Matrix, Source
from mainaxis.errors import ConvergenceError, InputError
from mainaxis.kernels import threads
from mainaxis.messages import Note, spelt
from mainaxis.names import variable_names

_TOLERANCE, _MOST_STEPS = 1e-12, 5_000
_STALLED, _PATIENCE = 1e-8, 10  # steps this small that no longer shrink are rounding
_LONGEST = 1 - 1e-10
_SMOOTH, _DEPTH = 1e-2, 8  # extrapolate from so many steps, once they are this small
# The steps may use a plain scatter matrix if it has so few columns, spreads so near to 1, and no
# kept eigenvalue under this share of the first.
_WIDEST_SQUARED, _SQUARABLE_RANGE, _SQUARABLE_SHARE = 200, 1e100, 1e-4
_BLOCK_VALUES, _VALUES_IN_MEMORY = 2_000_000, 12_000_000


class Summary(Summarised):
    """Rows of which only ``factor`` is left."""

    dtype = np.dtype(np.float64)

    def __init__(self, factor: Factor) -> None:
        self._factor = factor

    @property
    def factor(self) -> Factor:
        return self._factor


class Imputed(NamedTuple):
    source: Source
    filling: Floats | None  # W, if there were gaps


def impute(source: Source, count: int | None, scale: bool, center: bool) -> Imputed:
    """Fill the gaps with ``count`` components or, if that leaves no noise, with the best number."""
    if isinstance(source, Summarised):
        return Imputed(source, None)
    if isinstance(source, Matrix):
        with suppress(InputError):
            source.require_finite()
            return Imputed(source, None)
    with ExitStack() as stack:
        table = _Table(source, center, stack)
        if table.n_gaps:
            factor, filling = _converged(table, count, scale, center)
        else:
            factor, filling = table.complete, None
    weight, origin, offset = factor.centre
    shifted = Centre(weight, table.origin, origin).renormalised()
    centre = Centre(weight, shifted.origin, shifted.offset + offset)
    summary = Summary(Factor(factor.n_rows, centre, factor.blocks, factor.height))
    summary.names, summary.input_width = source.names, source.input_width
    summary.dtype, summary.notes = source.dtype, source.notes
    if filling is not None:
        cells = factor.n_rows * len(origin)
        figures = {"count": table.n_gaps, "share": table.n_gaps / cells, "rank": len(filling)}
        summary.notes = (*source.notes, Note("stats.imputed", **figures))
        if table.n_empty:
            summary.notes = (*summary.notes, Note("stats.empty_rows", count=table.n_empty))
    return Imputed(summary, filling)


class _Table:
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

    def factor(self, model: _Model) -> Factor:
        """Return the factor of all rows, with the gaps filled from ``model``."""
        return reduce(Factor.merge, map(Factor.of, self._filled(model)), self.complete)

    def scatter(self, model: _Model, center: bool) -> tuple[Floats, Floats]:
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

    def _filled(self, model: _Model) -> Iterator[Dense]:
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


class _Model(NamedTuple):
    mean: Floats
    units: Floats
    axes: Floats  # W


class _Fitter:
    """Finds the model of a filled table. ``first`` is the table filled with the means."""

    def __init__(self, first: Factor, scale: bool, center: bool) -> None:
        self.scale, self.center = scale, center
        self.weight, norms = first.centre.weight, column_norms(first.rows(center))
        self.n, self.varies = max(self.weight, first.n_rows), norms > 0
        self.n_varying = int(np.count_nonzero(norms))
        self.spreads = np.where(self.varies, norms, 1) / self.weight**0.5
        in_range = max(self.spreads.max(), 1 / self.spreads.min()) < _SQUARABLE_RANGE
        self.may_square = in_range and len(norms) <= min(_WIDEST_SQUARED, first.n_rows)

    def of_factor(self, factor: Factor, rank: int) -> _Model:
        solution = solve_factor(factor, Request(rank + 1, None, self.scale, self.center))[0]
        total = self.n_varying**0.5 if self.scale else column_norms(solution.norms[:, None])[0]
        shares = np.square(solution.values[: rank + 1] / total)
        return self._model(solution.centre.origin, solution.norms, shares, solution.axes[:rank])

    def refit(self, table: _Table, model: _Model) -> _Model:
        """Return the model of the table that ``model`` fills, by the scatter where that is safe."""
        rank = len(model.axes)
        if self.may_square:
            mean, scatter = table.scatter(model, self.center)
            norms = np.sqrt(scatter.diagonal())
            if self.scale:
                factors = reciprocals(norms)
                scatter *= factors[:, None] * factors
            values, vectors = np.linalg.eigh(scatter)
            shares, axes = values[::-1] / scatter.trace(), vectors.T[::-1][:rank] * self.varies
            if shares[rank - 1] > _SQUARABLE_SHARE * shares[0]:
                return self._model(mean, norms, np.maximum(shares, 0), axes)
            self.may_square = False
        return self.of_factor(table.factor(model), rank)

    def _model(self, mean: Floats, norms: Floats, shares: Floats, axes: Floats) -> _Model:
        units = np.where(self.varies & self.scale, norms / self.weight**0.5, 1)
        return _Model(mean, units, shrunken_axes(shares, axes, self.n, self.n_varying))


def _converged(
    table: _Table, count: int | None, scale: bool, center: bool
) -> tuple[Factor, Floats]:
    p = len(table.origin)
    first = table.factor(_Model(table.sums / table.seen, np.ones(p), np.zeros((0, p))))
    fitter = _Fitter(first, scale, center)
    most = min(fitter.n_varying, first.n_rows - center) - 1  # something must be left to call noise
    if most < 1:
        return first, np.zeros((0, p))
    if count is None or not 0 < count <= most:
        whole = solve_factor(first, Request(min(p, first.n_rows), None, scale, center))[0]
        n_seen = fitter.n * table.seen.mean() / fitter.weight
        count = best_rank(whole.values, whole.axes, n_seen, most)

    def packed(mean: Floats, units: Floats, axes: Floats) -> Floats:
        return np.concatenate([mean / fitter.spreads, np.log(units), axes.ravel()])

    model = fitter.of_factor(first, count)

    def step(point: Floats) -> Floats:
        nonlocal model
        axes = point[2 * p :].reshape(-1, p)
        given = _Model(point[:p] * fitter.spreads, np.exp(point[p : 2 * p]), _shrinking(axes))
        model = fitter.refit(table, given)
        # Only WᵀW matters, so the new axes are turned to face the old.
        left, _, right = np.linalg.svd(axes @ model.axes.T)
        return packed(model.mean, model.units, left @ right @ model.axes)

    with threads.blas_for(min(p, first.n_rows)):
        if not _settles(step, packed(*model)):
            raise ConvergenceError(
                f"Filling the gaps from {count:,} components did not converge in {_MOST_STEPS:,} "
                "steps: the values that are there do not pin so many down. Ask for fewer "
                "(n_components or -k), or leave out the emptiest columns."
            )
    return table.factor(model), model.axes


def _shrinking(axes: Floats) -> Floats:
    """Return W with every singular value under 1, which extrapolation may have overshot."""
    if np.abs(axes @ axes.T).sum(axis=1).max() < _LONGEST**2:  # bounds their squares
        return axes
    left, sizes, right = np.linalg.svd(axes, full_matrices=False)
    return np.asarray(left * np.minimum(sizes, _LONGEST) @ right)


def _settles(step: Callable[[Floats], Floats], point: Floats) -> bool:
    """Call ``step`` until it returns its argument, with Anderson's extrapolation."""
    images: list[Floats] = []
    moves: list[Floats] = []
    least, idle, last, plain_until = np.inf, 0, np.inf, 0
    for count in range(_MOST_STEPS):
        image = step(point)
        move = image - point
        size = float(np.abs(move).max())
        least, idle = (size, 0) if size < least else (least, idle + 1)
        if size < _TOLERANCE or (size < _STALLED and idle > _PATIENCE):
            return True
        if idle > _PATIENCE and count > plain_until:
            # Extrapolation is drawn to saddles too. Plain steps lead away from them.
            least, idle, plain_until = np.inf, 0, count + count // 2
        if size > _SMOOTH or size > 2 * last or count <= plain_until:
            images, moves = [], []
        images, moves, last = [*images[-_DEPTH:], image], [*moves[-_DEPTH:], move], size
        point = image
        if len(moves) > 1:
            mixture = np.linalg.lstsq(np.diff(moves, axis=0).T, move, rcond=1e-10)[0]
            leap = mixture @ np.diff(images, axis=0)
            point = image - leap * min(1, 0.3 / max(float(np.abs(leap).max()), 1e-300))
    return False
