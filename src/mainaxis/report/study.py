"""Everything that a report says, before it is put into words and pictures."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any

from mainaxis import stats
from mainaxis.analysis.fitting import Analysis, fit_rows
from mainaxis.analysis.options import FitOptions, Wanted
from mainaxis.analysis.statistics import Statistics
from mainaxis.core.rules import rule_named
from mainaxis.messages import Note
from mainaxis.plot.pictures.outliers import DistanceCloud
from mainaxis.plot.pictures.scores import ScoreCloud
from mainaxis.result import PCAResult
from mainaxis.rows import Rows, lenient
from mainaxis.stats.groups import GroupSums
from mainaxis.stats.training import refitted

_FLAT = 12  # PC1's spread over PC2's, at which the rows, drawn to one scale, are just a line


def whole_fit(fitting: FitOptions) -> FitOptions:
    """Return the fit that a report starts from: of every component, so as to weigh them all."""
    count = fitting.n_components
    if isinstance(count, str) and count != "all":
        rule_named(count)
    fills_gaps = fitting.missing == "impute" and isinstance(count, int) and not fitting.matrix
    return fitting if fills_gaps else replace(fitting, n_components=None)


class Components:
    """A fit of every component, and the choice of those to keep."""

    def __init__(self, whole: PCAResult, wanted: Any) -> None:
        self.whole, self.choice = whole, stats.how_many(whole)
        self.wanted = wanted
        if wanted is None:
            wanted = "kaiser" if self.choice["parallel"] is None else "parallel"
        self.rule = wanted if isinstance(wanted, str) and wanted != "all" else None
        wanted = self.choice.kept_by(self.rule) if self.rule else wanted
        self.kept = whole if wanted == "all" else whole.keep(wanted)
        # Pictures show a plane wherever the data has one, even if a line was kept.
        self.drawn = whole.keep(max(min(2, whole.rank), self.kept.rank))
        first, second = self.drawn.deviations[[0, min(1, self.drawn.n_components - 1)]]
        self.cloud = ScoreCloud(self.drawn, equal=bool(first < _FLAT * second))


class Study:
    """The statistics of the kept components, and what the pictures need of the rows."""

    def __init__(self, analysis: Analysis, fitting: FitOptions, wanted: Wanted) -> None:
        self.analysis, self.fitting, self.rows = analysis, fitting, analysis.rows
        self.main = Components(_completed(analysis), fitting.n_components)
        self.kept = self.main.kept
        self.statistics = Statistics(replace(analysis, result=self.kept), wanted)
        self.suitability = stats.suitability(self.main.whole, analysis.fitted)
        monitor = self.statistics.monitor
        self.distances = DistanceCloud(monitor) if monitor else None
        self.groups: stats.Groups | None = None
        self.is_labelled = self.is_weighted = False
        self.n_rows = 0  # fitted or not
        if self.rows is not None:
            self._read(self.rows)

    def note(self, key: str) -> Note | None:
        notes = (note for note in self.analysis.result.notes if isinstance(note, Note))
        return next((note for note in notes if note.key == key), None)

    @property
    def dominant(self) -> Note | None:
        """The note that one column decides the analysis by its units, if it does."""
        return self.note("command.dominant")

    @cached_property
    def standardised(self) -> Components | None:
        """A second opinion, where one column drowns out the others."""
        if self.dominant is None:
            return None
        fitting = replace(self.fitting, scale=True, n_components=None)
        return Components(fit_rows(self.analysis.fitted, fitting), None)

    def _read(self, rows: Rows) -> None:
        """One reading serves the pictures, and the groups on the components that are drawn."""
        cloud, sums = self.main.cloud, GroupSums(lenient(self.main.drawn))
        others = [self.distances, self.standardised.cloud if self.standardised else None]
        for batch in rows:
            for each in (cloud, *filter(None, others)):
                each.add_batch(batch)
            if not cloud.has_more_groups:
                sums.add_batch(batch)
            self.n_rows = batch.place.stop
            self.is_labelled, self.is_weighted = batch.labels is not None, batch.weights is not None
        if len(cloud.group_names) > 2 and not cloud.has_more_groups:  # the first is for no group
            self.groups = sums.answer()


def _completed(analysis: Analysis) -> PCAResult:
    """Only a fit that filled gaps was cut short, since the count decides the filling."""
    result = analysis.result
    if result.missing != "impute" or result.n_components == result.n_possible:
        return result
    whole = refitted(result, analysis.fitted, None, result.scaled)
    return replace(result, components=whole.components, deviations=whole.deviations)
