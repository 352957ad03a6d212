"""One composite score for each row, and its rank, whatever signs the components came with."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from mainaxis.arrays import Array, Floats
from mainaxis.document import Block, Heading, Line, Paragraph, Table, grid, shown
from mainaxis.fit import frame_library
from mainaxis.messages import Note, say
from mainaxis.result import Missing, PCAResult
from mainaxis.rows import Rows, text_of
from mainaxis.sources.selection import find_columns, listed
from mainaxis.stats.labelled import Labelled, Statistic, Undefined, number
from mainaxis.stats.passes import RowFunction, over_rows, treating
from mainaxis.stats.rotation import Rotation
from mainaxis.stats.variables import correlations_of

_CLEAR = 1 / 3  # agreement at which the indicators are two to one for a direction
_BALANCED = 1e-8
_TIED = 1e-11  # of the largest score
_MOST_DOUBTFUL = 12
_MOST_RANKED = 2_000_000  # rows times orientations that are tried one by one


@dataclass(frozen=True, repr=False)
class Recipe:
    """The score is Σ weight · sign · component."""

    names: Sequence[str]
    weights: Floats
    """Each component's share of the variance that is kept."""
    signs: Floats
    """1 or -1, so that it rises with the indicators; 0 if they are balanced for and against."""
    agreement: Floats
    """From 0 to 1: the net of its correlations with the indicators, over their sum of sizes."""
    lower_is_better: Sequence[str]
    is_rotated: bool
    is_scaled: bool

    @property
    def doubtful(self) -> Array:
        return np.asarray(self.agreement < _CLEAR)

    def blocks(self, lang: str = "en") -> list[Block]:
        words = {1: "as_is", -1: "reversed", 0: "left_out"}
        columns = [
            [f"{weight:.2%}" for weight in self.weights],
            [say(f"stats.{words[int(sign)]}", lang) for sign in self.signs],
            [f"{agreement:.2f}" for agreement in self.agreement],
            [say("stats.doubtful" if doubt else "stats.clear", lang) for doubt in self.doubtful],
        ]
        keys = ("weight", "direction", "agreement", "orientation")
        recipe = say("stats.recipe_rotated" if self.is_rotated else "stats.recipe", lang)
        lower = "stats.lower_is_better" if self.lower_is_better else "stats.higher_is_better"
        blocks: list[Block] = [
            Paragraph(recipe),
            Paragraph(say(lower, lang, names=list(self.lower_is_better))),
            grid(
                self.names, [say(f"stats.{key}", lang) for key in keys], lambda i, j: columns[j][i]
            ),
        ]
        return blocks if self.is_scaled else [*blocks, Paragraph(say("stats.rank_unscaled", lang))]


@dataclass(frozen=True, repr=False)
class Ranking(Statistic):
    """Arrays in the order of the rows. Rank 1 is the best; a row that has no rank has NaN."""

    scores: Floats
    ranks: Floats
    best: Floats
    """The best rank that a row takes if doubtful components are turned either way."""
    worst: Floats
    range_is_exact: bool
    """False if there were too many orientations to try, so that the range is an outer bound."""
    recipe: Recipe
    labels: Any = None
    _data: Any = None

    @property
    def table(self) -> Any:
        """score, rank, best and worst for each row: a frame if a frame was ranked."""
        values = np.column_stack([self.scores, self.ranks, self.best, self.worst])
        names = ["score", "rank", "best", "worst"]
        return Labelled(values, self.labels, names, "row", ".6g").like(self._data)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(replace(self, _data=None).table, dtype)

    def name_of(self, row: int) -> str:
        return ("" if self.labels is None else text_of(self.labels[row])) or str(row)

    def shown_rows(self, max_rows: int = 60) -> list[int | None]:
        """Return the positions of the rows that ``blocks`` lists: None stands for the middle."""
        order = np.argsort(self.ranks, kind="stable")[: np.count_nonzero(self.ranks > 0)]
        return [None if at is None else int(order[at]) for at in shown(len(order), max_rows)]

    def blocks(self, lang: str = "en", max_rows: int = 60) -> list[Block]:
        has_doubt = self.recipe.doubtful.any()
        header = [say(f"stats.{key}", lang) for key in ("rank", "row", "score", "could_be")]
        rows = [["⋮"] * 4 if at is None else self._line(at) for at in self.shown_rows(max_rows)]
        width = 4 if has_doubt else 3
        blocks: list[Block] = [
            Heading(say("stats.ranking", lang)),
            *self.recipe.blocks(lang),
            Table(header[:width], [row[:width] for row in rows], align="rlr"),
        ]
        if has_doubt:
            key = "stats.range_exact" if self.range_is_exact else "stats.range_bound"
            blocks.append(Paragraph(say(key, lang), "note"))
        return blocks

    def _line(self, row: int) -> list[Line]:
        best, worst = f"{self.best[row]:,.0f}", f"{self.worst[row]:,.0f}"
        return [
            f"{self.ranks[row]:,.0f}",
            self.name_of(row),
            number(self.scores[row], "z.4f" if self.recipe.is_scaled else "z#.6g"),
            best if best == worst else f"{best}–{worst}",
        ]

    def to_dict(self) -> dict[str, Any]:
        def listed_as(kind: type, values: Floats) -> list[Any]:
            return [kind(value) if value == value else None for value in values.tolist()]

        recipe = self.recipe
        return {
            "ranking": {
                "labels": None if self.labels is None else [*map(text_of, self.labels)],
                "scores": listed_as(float, self.scores),
                "ranks": listed_as(int, self.ranks),
                "best": listed_as(int, self.best),
                "worst": listed_as(int, self.worst),
                "range_is_exact": self.range_is_exact,
                "weights": recipe.weights.tolist(),
                "signs": listed_as(int, recipe.signs),
                "agreement": recipe.agreement.tolist(),
                "doubtful": recipe.doubtful.tolist(),
                "lower_is_better": list(recipe.lower_is_better),
            }
        }


def rank(
    result: PCAResult | Rotation,
    data: Any,
    *,
    lower_is_better: Any = (),
    labels: Any = None,
    weights: Any = None,
    missing: Missing | None = None,
) -> Ranking:
    """Rank the rows by their scores, weighted by each component's share of the variance.

    Each component is first turned so that it rises as the indicators improve. ``lower_is_better``
    names those that improve as they fall. ``labels`` name the rows; by default a pandas index or a
    file's labels do. A row of weight 0 gets no rank, and every other counts once.
    """
    fit = treating(result.result if isinstance(result, Rotation) else result, missing)
    rows = Rows(fit, data, labels, weights=weights)
    recipe, axes = _recipe(result, fit, lower_is_better)
    axes, doubtful = axes * recipe.weights, recipe.doubtful
    firm = axes[:, ~doubtful] @ recipe.signs[~doubtful]
    n_doubtful = int(doubtful.sum())
    vectors = np.column_stack([axes @ recipe.signs, firm, axes[:, doubtful]])

    def are_few(n_rows: float) -> bool:
        return n_doubtful <= _MOST_DOUBTFUL and n_rows * (2**n_doubtful - 1) <= _MOST_RANKED

    def summed(terms: Floats) -> Floats:
        return np.column_stack([terms[:, :2], np.abs(terms[:, 2:]).sum(axis=1)])

    if few := are_few(fit.n_samples or 1):
        terms, counted, labels = _read(fit, rows, lambda z: z @ vectors, 2 + n_doubtful)
        terms = terms if (few := are_few(counted.sum())) else summed(terms)
    else:
        terms, counted, labels = _read(fit, rows, lambda z: summed(z @ vectors), 3)
    places = np.full((3, len(terms)), np.nan)
    places[:, counted] = _places(terms if counted.all() else terms[counted], few)
    ranks, best, worst = places
    frame = rows.data if frame_library(rows.data) else None
    return Ranking(terms[:, 0].copy(), ranks, best, worst, few, recipe, labels, frame)


def _read(fit: PCAResult, rows: Rows, terms_of: RowFunction, width: int) -> tuple[Any, Array, Any]:
    """Return every row's terms, whether it gets a rank, and its name."""
    terms, counted, names = [], [], []
    for batch in rows:
        terms.append(over_rows(fit, terms_of, width, batch.matrix))
        counted.append(~np.isnan(terms[-1][:, 0]) & (batch.weights is None or batch.weights > 0))
        if rows.table:
            names.append(batch.numbers if batch.labels is None else np.array(batch.names(), object))
    known = rows.given.get("labels", rows.given.get("numbers"))
    return np.vstack(terms), np.concatenate(counted), np.concatenate(names) if names else known


def _recipe(result: PCAResult | Rotation, fit: PCAResult, lower: Any) -> tuple[Recipe, Floats]:
    """Return the recipe, and the p x k coefficients of the scores that it weighs."""
    if isinstance(result, Rotation):
        names, shares = result.names, result.explained_ratio
        loadings, axes = result.structure.values, result.score_coefficients.values
    else:
        names, shares = fit.component_names[: fit.rank], fit.explained_ratio[: fit.rank]
        loadings, axes = fit.loadings[:, : fit.rank], fit.components[: fit.rank].T
    lower = [] if lower is None else listed(lower)
    reversed_ = find_columns(lower, fit.columns) if lower else []
    correlations = np.nan_to_num(correlations_of(fit, loadings))
    correlations[reversed_] *= -1
    net = correlations.sum(axis=0) / np.abs(correlations).sum(axis=0)
    signs = np.sign(net) * (np.abs(net) > _BALANCED)
    if not signs.any():
        raise Undefined(Note("stats.no_direction"))
    lower = [fit.columns[column] for column in reversed_]
    sizes = fit.column_deviations[fit.column_deviations > 0]
    is_scaled = fit.scaled or bool(np.allclose(sizes, 1, rtol=0.1))
    weights, is_rotated = shares / shares.sum(), isinstance(result, Rotation)
    return Recipe(names, weights, signs, np.abs(net), lower, is_rotated, is_scaled), axes


def _places(terms: Floats, try_each: bool) -> tuple[Floats, Floats, Floats]:
    """``terms`` holds the score, its firm part, and the doubtful terms or their total size."""
    scores, firm, doubtful = terms[:, 0], terms[:, 1], terms[:, 2:]
    slack = _TIED * np.abs(scores).max(initial=0)
    ranks = 1 + _count_above(scores, scores + slack)
    if not try_each:
        low, high = firm - doubtful[:, 0], firm + doubtful[:, 0]
        own = high > low + slack  # a row cannot be above itself
        return ranks, 1 + _count_above(low, high + slack), 1 + _count_above(high, low + slack) - own
    best, worst = ranks.copy(), ranks.copy()
    for signs in product((1.0, -1.0), repeat=doubtful.shape[1]) if doubtful.size else ():
        turned = firm + doubtful @ signs
        places = 1 + _count_above(turned, turned + slack)
        np.minimum(best, places, out=best)
        np.maximum(worst, places, out=worst)
    return ranks, best, worst


def _count_above(values: Floats, bars: Floats) -> Floats:
    order, counts = np.argsort(bars), np.empty(len(bars))  # searching in order stays in cache
    counts[order] = len(values) - np.searchsorted(np.sort(values), bars[order], side="right")
    return counts
