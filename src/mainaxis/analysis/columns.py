"""The columns of an output that has a row for each row of the data."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from mainaxis.core.dense import Dense
from mainaxis.files.writers import Columns
from mainaxis.messages import Note
from mainaxis.result import PCAResult
from mainaxis.rows import Batch, Rows, text_of

if TYPE_CHECKING:
    from mainaxis import stats

# Makes some of the columns for a batch of rows.
Measure = Callable[[Batch], Sequence[Columns]]


def blocks(
    rows: Rows, measures: Sequence[Measure], numbered: bool = False
) -> Iterator[list[Columns]]:
    """Yield what ``write_table`` takes: any labels and groups, and then the measures.

    With ``numbered``, a row without a label has its number for one.
    """
    for batch in rows:
        labels, groups = batch.names() if numbered else batch.labels, batch.groups
        if groups is not None and rows.table is None:
            groups = np.array([*map(text_of, groups)])
        roles = [(rows.label or "row", labels), (rows.group or "group", groups)]
        texts = [_text(name, cells) for name, cells in roles if cells is not None]
        yield [*texts, *(columns for measure in measures for columns in measure(batch))]


def _text(name: str, cells: object) -> Columns:
    return Columns([name], np.asarray(cells, object)[:, None])


class Scores:
    """The scores or, to ``reconstruct``, the points that have them. It counts the blank rows."""

    def __init__(self, result: PCAResult, reconstruct: bool = False) -> None:
        self.result, self.reconstruct, self.n_blank = result, reconstruct, 0

    def __call__(self, batch: Batch) -> list[Columns]:
        result = self.result
        scores = batch.scores(result, strict=True)
        self.n_blank += int(np.isnan(scores[:, 0]).sum())
        if self.reconstruct:
            return [Columns(result.columns, result.points_at(Dense(scores)))]
        return [Columns(result.component_names, scores)]


class Flags:
    """T², Q, their alarms and the variable to blame. It counts the alarms."""

    def __init__(self, monitor: stats.Monitor) -> None:
        self.monitor, self.n_rows, self.over = monitor, 0, np.zeros(2, int)

    def __call__(self, batch: Batch) -> list[Columns]:
        table = self.monitor.table(self.monitor.numbers(batch.matrix))
        alarms = np.column_stack([table["T2_alarm"], table["Q_alarm"]])
        self.n_rows += int(np.count_nonzero(~np.isnan(table["T2"])))
        self.over += alarms.sum(axis=0)
        width = 1 if self.monitor.limits.q is None else 2
        return [
            Columns(table.columns[:width], table.values[:, :width]),
            Columns(["T2_alarm", "Q_alarm"][:width], alarms[:, :width]),
            _text("blame", table["blame"]),
        ]

    @property
    def note(self) -> Note:
        return self.monitor.limits.tally(self.n_rows, *self.over.tolist())


def filled(result: PCAResult) -> Measure:
    return lambda batch: [Columns(result.columns, result.filled(batch.matrix))]


def rotated(rotation: stats.Rotation) -> Measure:
    return lambda batch: [Columns(rotation.names, np.asarray(rotation.transform(batch.matrix)))]


def qualities(result: PCAResult) -> Measure:
    from mainaxis.stats import row_contributions, row_cos2

    def measure(batch: Batch) -> list[Columns]:
        tables = {
            "cos2": row_cos2(result, batch.matrix),
            "contribution": row_contributions(result, batch.matrix, weights=batch.weights),
        }
        return [
            Columns([f"{kind}_{name}" for name in result.component_names], np.asarray(values))
            for kind, values in tables.items()
        ]

    return measure


def ranks(ranking: stats.Ranking) -> Measure:
    places = np.column_stack([ranking.ranks, ranking.best, ranking.worst])
    places = places if np.isnan(places).any() else places.astype(np.int64)
    return lambda batch: [
        Columns(["score"], ranking.scores[batch.place, None]),
        Columns(["rank", "best_rank", "worst_rank"], places[batch.place]),
    ]
