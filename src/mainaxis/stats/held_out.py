"""The limit of Q, from rows that the components have not seen.

Components bend towards their own rows, whose residuals are therefore smaller than a new row's.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np

from mainaxis.arrays import Array, Floats
from mainaxis.core.dense import Dense
from mainaxis.core.factor import Factor
from mainaxis.core.impute import Summary
from mainaxis.errors import InputError
from mainaxis.fit import fit_source
from mainaxis.kernels import threads
from mainaxis.messages import Note
from mainaxis.result import PCAResult
from mainaxis.stats.labelled import Undefined
from mainaxis.stats.passes import squared_lengths, standardised
from mainaxis.stats.training import TrainingRows, training_rows

_MOST_HELD, _MOST_HELD_VALUES, _FEWEST_HELD = 20_000, 8_000_000, 1_000
_FEW_ROWS, _FEW_FOLDS, _FOLDS = 100, 20, 10
_LEAST_SEEN, _FEWEST_TELLING = 0.6, 4
_ENOUGH_IN_TAIL = 10  # values above a quantile, for it to be read off with no model


def held_out_limit(result: PCAResult, data: Any, weights: Any, level: float) -> float:
    sample, chances, rest = _sample(result, data, weights)
    rows, n = sample.values, len(sample.values)
    # A filled cell leaves no residual, so a row with gaps shows only this part of its Q.
    seen = 1 - sample.n_gaps / (len(result.mean) - result.rank)
    telling = seen >= _LEAST_SEEN
    if telling.sum() < _FEWEST_TELLING:
        raise Undefined(Note("stats.limits_need_rows", rows=int(telling.sum()), kept=result.rank))
    # Neighbours stay together, since in a process they resemble each other.
    n_folds = _FEW_FOLDS if n <= _FEW_ROWS else math.ceil(_FOLDS * n / (n + rest.n_rows))
    folds = threads.split(n, n_folds)
    factors = [Factor.of(_weighted(sample, fold)) for fold in folds]
    q = np.empty(n)
    for fold, others in zip(folds, _each_left_out(factors, rest), strict=True):
        q[fold] = _residuals(result, others, rows[fold])
    return _upper_limit(q[telling] / seen[telling], (sample.counts / chances)[telling], level)


def _sample(result: PCAResult, data: Any, weights: Any) -> tuple[TrainingRows, Floats, Factor]:
    """Return the rows to hold out in turn, the chance that each had, and the factor of the rest."""
    p = len(result.mean)
    wanted = max(_FEWEST_HELD, min(_MOST_HELD, _MOST_HELD_VALUES // p))
    random, rest, held = np.random.default_rng(0), Factor.of(Dense(np.empty((0, p)))), []
    for block in training_rows(result, data, weights):
        chances = np.minimum(block.counts * wanted / (result.n_samples or 1), 1)
        chosen = random.random(len(chances)) < chances
        held.append([each[chosen] for each in (block.values, block.counts, block.n_gaps, chances)])
        if not chosen.all():
            rest = rest.merge(Factor.of(_weighted(block, ~chosen)))
    rows, counts, n_gaps, chances = map(np.concatenate, zip(*held, strict=True))
    return TrainingRows(rows, None if (counts == 1).all() else counts, n_gaps), chances, rest


def _each_left_out(factors: list[Factor], rest: Factor) -> Iterator[Factor]:
    """Yield ``rest`` merged with all the factors but one. Halving lets them share the merges."""
    if len(factors) == 1:
        yield rest
        return
    half = len(factors) // 2
    for own, others in [(factors[:half], factors[half:]), (factors[half:], factors[:half])]:
        yield from _each_left_out(own, reduce(Factor.merge, others, rest))


def _weighted(block: TrainingRows, rows: Array | slice) -> Dense:
    return Dense(block.values[rows], None if block.weights is None else block.weights[rows])


def _residuals(result: PCAResult, others: Factor, rows: Floats) -> Floats:
    count = min(result.rank, others.n_rows)
    ddof = result.ddof if others.centre.weight > result.ddof + 1e-6 else 0
    try:
        refit = fit_source(Summary(others), count, result.scaled, result.centered, ddof).result
    except InputError:  # the other rows are all alike, so that nothing of these is explained
        return squared_lengths(rows - others.centre.origin)
    values, axes = standardised(refit, rows, Dense(rows)), refit.components[: refit.rank]
    return squared_lengths(values - values @ axes.T @ axes)


def _upper_limit(q: Floats, counts: Floats, level: float) -> float:
    """Return what the next value stays under with probability ``level``."""
    n = len(q)
    if n * (1 - level) >= _ENOUGH_IN_TAIL:
        return float(np.quantile(q, level * (n + 1) / n, method="inverted_cdf", weights=counts))
    from scipy.special import stdtrit

    # Q is close to a multiple of χ², whose fourth root is close to normal. The usual cube root
    # gives too many alarms where a few directions hold most of the residual.
    roots = q**0.25
    mean = np.average(roots, weights=counts)
    variance = np.average((roots - mean) ** 2, weights=counts) * (n + 1) / (n - 1)
    return float((mean + stdtrit(n - 1, level) * variance**0.5) ** 4)
