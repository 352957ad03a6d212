"""Groups of rows, set against components that were fitted without knowing them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mainaxis.arrays import Array, Floats
from mainaxis.document import Block, Heading, grid
from mainaxis.errors import InputError
from mainaxis.messages import say
from mainaxis.result import PCAResult
from mainaxis.rows import Batch, Rows, text_of
from mainaxis.stats.labelled import Labelled, Statistic, number, ratio, style_for
from mainaxis.stats.passes import squared_lengths, standardised_blocks
from mainaxis.stats.variables import coefficients_of


@dataclass(frozen=True, repr=False)
class Groups(Statistic):
    """Tables of groups, in sorted order, by components."""

    counts: Labelled
    means: Labelled
    """The mean of the scores that ``transform`` gives."""
    cos2: Labelled
    """The share of the squared distance that lies along the component."""
    distances: Labelled
    """Of the group's mean from the centre, over all columns."""
    v_test: Labelled
    """The mean score in standard errors of as many rows drawn at random."""
    eta2: Labelled
    """For each component, the share of its variance that lies between the groups."""

    @property
    def names(self) -> list[str]:
        return list(self.means.row_names)

    def blocks(self, lang: str = "en") -> list[Block]:
        def cell(row: int, column: int) -> str:
            table, at = (self.means, (row, column - 1)) if column else (self.counts, (row,))
            return number(table[at], table.style)

        header = [say("stats.count", lang), *self.means.columns]
        eta2 = Labelled(self.eta2.values[None], ["η²"], self.means.columns)
        return [
            Heading(say("stats.groups", lang)),
            grid(self.names, header, cell, caption=say("stats.group_means", lang)),
            self.v_test.table(say("stats.v_test", lang), 20),
            eta2.table(say("stats.eta2", lang)),
        ]

    def to_dict(self) -> dict[str, Any]:
        tables = ("counts", "means", "cos2", "v_test", "eta2")
        return {
            "groups": {"names": self.names} | {key: getattr(self, key).tolist() for key in tables}
        }


def supplementary_groups(
    result: PCAResult, data: Any, groups: Any, *, weights: Any = None
) -> Groups:
    """Place ``groups`` of the fitted rows: a label for each row, or the name of their column."""
    sums = GroupSums(result)
    for batch in Rows(result, data, groups=groups, weights=weights):
        sums.add_batch(batch)
    return sums.answer()


class GroupSums:
    """Gathers what ``Groups`` needs, a batch at a time."""

    def __init__(self, result: PCAResult) -> None:
        self.result = result
        self._axes = np.ascontiguousarray(result.components.T / result.total_deviation)
        self._totals: dict[Any, Floats] = {}  # each group's weight, and the sum of its rows
        self._squares = np.zeros(result.n_components)  # of the scores

    def add_batch(self, batch: Batch) -> None:
        if batch.groups is None:
            return
        for place, rows in standardised_blocks(self.result, batch.matrix):
            labels = batch.groups[place].tolist()
            codes = {label: code for code, label in enumerate(dict.fromkeys(labels))}
            coded = np.fromiter(map(codes.__getitem__, labels), np.intp, len(labels))
            is_label = np.array([text_of(label) != "" for label in codes], bool)
            counted = ~np.isnan(rows[:, 0]) & is_label[coded]
            rows[~counted] = 0
            weights = counted * (1.0 if batch.weights is None else batch.weights[place])
            self._squares += weights @ np.square(rows @ self._axes)
            totals = np.column_stack([np.bincount(coded, weights), _sums(coded, weights, rows)])
            for label, total in zip(codes, totals, strict=True):
                if total[0]:
                    self._totals[label] = self._totals.get(label, 0) + total

    def answer(self) -> Groups:
        if not self._totals:
            raise InputError("No row has a group. Give a label for each row.")
        numeric = all(isinstance(label, int | float) for label in self._totals)
        order = sorted(self._totals, key=float if numeric else str)
        totals = np.array([self._totals[label] for label in order])
        return _groups(self.result, [*map(str, order)], totals, self._squares)


def _sums(coded: Array, weights: Floats, rows: Floats) -> Floats:
    n, n_groups = len(coded), int(coded.max(initial=-1)) + 1
    if n_groups > 32:
        return np.column_stack([np.bincount(coded, weights * column) for column in rows.T])
    members = np.zeros((n_groups, n))
    members[coded, np.arange(n)] = weights
    return members @ rows


def _groups(result: PCAResult, names: list[str], totals: Floats, squares: Floats) -> Groups:
    unit = result.total_deviation  # in which the squares stay in range
    counts, centres = totals[:, 0], totals[:, 1:] / totals[:, :1] / unit
    means, n = centres @ result.components.T, counts.sum()
    overall = counts @ means / n
    spread = np.where(np.arange(len(squares)) < result.rank, squares - n * overall**2, 0)
    # The variance of the mean of so many rows, drawn without replacement.
    chance = np.outer(ratio(np.maximum(n - counts, 0), counts * max(n - 1, 0)), spread / n)
    components, distances = result.component_names, np.sqrt(squared_lengths(centres))
    scores = centres * unit @ coefficients_of(result).values

    def table(values: Floats, columns: Sequence[str], style: str = "z.4f") -> Labelled:
        return Labelled(values, names, columns, "group", style)

    return Groups(
        table(counts, ["count"], ",.10g"),
        table(scores, components, style_for(1 if result.whiten else unit)),
        table(ratio(means, distances[:, None]) ** 2, components),
        table(distances * unit, ["distance"], style_for(unit)),
        table(ratio(means - overall, np.sqrt(np.maximum(chance, 0))), components, "z.2f"),
        Labelled(ratio(counts @ (means - overall) ** 2, spread), components, ["eta2"], "component"),
    )
