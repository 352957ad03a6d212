"""Confidence intervals for eigenvalues and loadings, by resampling the rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.core import memory
from mainaxis.document import Block, Heading, Paragraph, grid
from mainaxis.errors import InputError
from mainaxis.messages import Note, say
from mainaxis.result import PCAResult
from mainaxis.stats.arguments import checked_level, checked_seed
from mainaxis.stats.labelled import Labelled, Statistic, Undefined, number, ratio
from mainaxis.stats.passes import safe_unit
from mainaxis.stats.resampling import Resampler
from mainaxis.stats.training import training_rows

_FEWEST_ROWS, _FEWEST_RESAMPLES, _MOST_RESAMPLES = 5, 20, 100_000
_STABLE = 0.9  # the cosine with its original that a component keeps in most resamples


@dataclass(frozen=True, repr=False)
class Intervals(Statistic):
    """For the kept components that are not null."""

    eigenvalues: Labelled
    """k x 3: estimate, low and high."""
    loadings: Labelled
    loadings_low: Labelled
    loadings_high: Labelled
    stability: Labelled
    """k: the cosine between a component and its resampled self that nine in ten resamples reach."""
    level: float
    resamples: int
    seed: int

    def blocks(self, lang: str = "en") -> list[Block]:
        names, values = self.loadings.columns, self.eigenvalues
        style = "z.2f" if np.abs(self.loadings.values).max() < 1.001 else "z#.3g"

        def interval(row: int, column: int) -> str:
            ends = (self.loadings_low[row, column], self.loadings_high[row, column])
            low, high = (number(end, style) for end in ends)
            return f"{number(self.loadings[row, column], style)} [{low}, {high}]"

        header = [say(key, lang) for key in ("fit.eigenvalue", "stats.low", "stats.high")]
        how = {"level": f"{100 * self.level:g}%", "resamples": self.resamples, "seed": self.seed}
        caption = say("stats.loading_intervals", lang)
        blocks: list[Block] = [
            Heading(say("stats.bootstrap", lang)),
            Paragraph(say("stats.bootstrap_how", lang, **how)),
            grid(names, header, lambda i, j: number(values[i, j], "#.5g")),
            grid(self.loadings.row_names, names, interval, caption=caption, max_rows=40),
        ]
        if unstable := [
            names[at] for at in np.flatnonzero(self.stability.values < _STABLE).tolist()
        ]:
            warning = say("stats.unstable", lang, names=unstable, count=len(unstable))
            blocks.append(Paragraph(warning, "note"))
        return blocks

    def to_dict(self) -> dict[str, Any]:
        found = {name: getattr(self, name) for name in ("level", "resamples", "seed")}
        found |= {f"eigenvalues_{end}": self.eigenvalues[end].tolist() for end in ("low", "high")}
        tables = ("loadings_low", "loadings_high", "stability")
        return {"bootstrap": found | {name: getattr(self, name).tolist() for name in tables}}


def bootstrap(
    result: PCAResult,
    data: Any,
    resamples: int = 1000,
    *,
    level: float = 0.95,
    seed: int = 0,
    weights: Any = None,
) -> Intervals:
    """Return intervals from refits to the rows of ``data``, drawn with replacement.

    Each refit's components are matched to the original's, in order and in sign.
    """
    level, seed = checked_level(level), checked_seed(seed)
    n, k, p = result.n_samples, result.rank, len(result.mean)
    is_count = isinstance(resamples, int | np.integer)
    if not (is_count and _FEWEST_RESAMPLES <= resamples <= _MOST_RESAMPLES):
        raise InputError(
            f"{resamples!r} resamples cannot be drawn. Ask for {_FEWEST_RESAMPLES} to "
            f"{_MOST_RESAMPLES:,}; 1,000 is usual."
        )
    if n is None:
        raise Undefined(Note("stats.needs_n"))
    if n < _FEWEST_ROWS:
        raise Undefined(Note("stats.bootstrap_needs_rows", least=_FEWEST_ROWS))
    memory.require(40 * resamples * k * p, f"Keeping {resamples:,} resamples", "Ask for fewer.")
    resampler = Resampler(result, training_rows(result, data, weights), seed)
    deviations, axes = resampler.draw(resamples)
    unit, tails = safe_unit(result), _tails(level, n)
    loadings = axes * (deviations * unit)[:, :, None]
    most = result.total_variance if result.scaled else np.inf
    bounds = _eigenvalue_bounds((result.deviations[:k] / unit) ** 2, deviations**2, tails, most)
    with np.errstate(over="ignore", under="ignore"):  # as the eigenvalues themselves do
        eigenvalues = np.column_stack([result.eigenvalues[:k], *bounds * unit * unit])
    low, high = np.quantile(loadings, tails, axis=0, method="weibull").transpose(0, 2, 1)
    cosines = np.einsum("bkp,kp->bk", axes, result.components[:k])
    names, columns = result.component_names[:k], result.columns
    ends = ["eigenvalue", "low", "high"]
    return Intervals(
        Labelled(eigenvalues, names, ends, "component", "#.5g"),
        Labelled(result.loadings[:, :k], columns, names),
        Labelled(low, columns, names),
        Labelled(high, columns, names),
        Labelled(np.quantile(cosines, 0.1, axis=0), names, ["stability"], "component"),
        level,
        int(resamples),
        seed,
    )


def _tails(level: float, n: float) -> Floats:
    """Percentiles are too narrow in small samples, as z is against t (Hesterberg, 2015)."""
    from scipy.special import ndtr, stdtrit

    tail = ndtr((n / (n - 1)) ** 0.5 * stdtrit(n - 1, (1 - level) / 2))
    return np.array([tail, 1 - tail])


def _eigenvalue_bounds(estimates: Floats, draws: Floats, tails: Floats, most: float) -> Floats:
    """Resamples overstate a leading eigenvalue by as much as the sample overstated the truth.

    So that factor is taken out twice.
    """
    bias = np.nan_to_num(ratio(np.median(draws, axis=0), estimates), nan=1)
    low, high = np.quantile(draws, tails, axis=0, method="weibull") / np.clip(bias, 0.5, 2) ** 2
    return np.array([np.minimum(low, estimates), np.maximum(np.minimum(high, most), estimates)])
