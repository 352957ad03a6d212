"""The statistics of an analysis. Each is computed once, when it is first used."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from mainaxis import stats
from mainaxis.analysis import columns
from mainaxis.analysis.fitting import Analysis
from mainaxis.analysis.options import Wanted
from mainaxis.core.dense import Dense
from mainaxis.errors import InputError, TooLargeError
from mainaxis.files.options import Selection
from mainaxis.messages import Note
from mainaxis.result import PCAResult
from mainaxis.rows import lenient, weights_of
from mainaxis.stats.labelled import Statistic
from mainaxis.stats.supplementary import variables_of


class Statistics:
    """One that is not wanted is None. So are undefined limits and ranks, with a reason."""

    def __init__(self, analysis: Analysis, wanted: Wanted) -> None:
        self.analysis, self.wanted = analysis, wanted
        self.result, self.rows = lenient(analysis.result), analysis.rows
        self.no_limits: Note | None = None
        self.no_ranking: Note | None = None

    def asked_for(self) -> list[Statistic]:
        """Return the wanted statistics, in the order in which they are shown."""
        result, diagnostics = self.result, self.wanted.diagnostics
        found = [
            self.suitability if diagnostics else None,
            stats.how_many(result, self.analysis.fitted) if diagnostics else None,
            self.variables,
            self.rotation,
            self.supplementary,
            self.groups,
            self.intervals,
            self.outliers if diagnostics else None,
            self.ranking,
        ]
        return [statistic for statistic in found if statistic is not None]

    def measures(self, diagnostics: bool = True) -> list[columns.Measure]:
        """Return the columns that the wanted statistics add to the scores."""
        found = [columns.rotated(self.rotation)] if self.rotation else []
        if diagnostics and self.wanted.diagnostics:
            found.append(columns.qualities(self.result))
            found += [columns.Flags(self.monitor)] if self.monitor else []
        return [*found, columns.ranks(self.ranking)] if self.ranking else found

    def model(self) -> PCAResult:
        """Return the result to save: with control limits, or a note on why it has none."""
        result = self.analysis.result
        if self.monitor is not None:
            return replace(result, limits=self.monitor.result.limits)
        return replace(result, notes=(*result.notes, *filter(None, [self.no_limits])))

    @cached_property
    def suitability(self) -> stats.Suitability:
        return stats.suitability(self.result, self.analysis.fitted)

    @property
    def variables(self) -> stats.Variables | None:
        return stats.Variables(self.result) if self.wanted.diagnostics else None

    @cached_property
    def rotation(self) -> stats.Rotation | None:
        return stats.rotate(self.result, self.wanted.rotate) if self.wanted.rotate else None

    @cached_property
    def supplementary(self) -> stats.Supplementary | None:
        rows, selection = self.rows, self.wanted.supplementary
        if rows is None or not selection:
            return None
        if (table := rows.table) is None:
            weights = rows.given.get("weights")
            return stats.supplementary_variables(self.result, rows.data, selection, weights=weights)
        names = table.choosing(selection).columns
        blocks = table.choosing([*table.columns, *names]).blocks(labels=False)
        parts = (Dense(block.values, weights_of(block)) for block in blocks)
        return variables_of(self.result, parts, range(-len(names), 0), names)

    @cached_property
    def groups(self) -> stats.Groups | None:
        is_wanted = self.wanted.group_means or self.wanted.diagnostics
        if not (is_wanted and self.rows and self.rows.group):
            return None
        return stats.supplementary_groups(self.result, self.rows, self.rows.group)

    @cached_property
    def intervals(self) -> stats.Intervals | None:
        wanted, fitted = self.wanted, self.analysis.fitted
        if wanted.bootstrap is None:
            return None
        return stats.bootstrap(
            self.result, fitted, wanted.bootstrap, level=wanted.level, seed=wanted.seed
        )

    @cached_property
    def monitor(self) -> stats.Monitor | None:
        """Judges the fitted rows by limits that they have set."""
        if self.rows is None:
            return None
        try:
            limited = stats.with_limits(self.result, self.analysis.fitted, level=self.wanted.level)
            return stats.Monitor(limited, training=True)
        except stats.Undefined as error:
            self.no_limits = error.reason
        except TooLargeError:  # the fit may have needed far less, and still stands
            self.no_limits = Note("stats.limits_too_large")
        return None

    @cached_property
    def outliers(self) -> stats.Outliers | None:
        return stats.outliers(self.monitor.result, self.rows) if self.monitor else None

    @cached_property
    def ranking(self) -> stats.Ranking | None:
        if self.rows is None or not self.wanted.rank:
            return None
        lower = self._analysed(self.wanted.lower_is_better or ())
        try:
            return stats.rank(self.rotation or self.result, self.rows, lower_is_better=lower)
        except stats.Undefined as error:
            self.no_ranking = error.reason
            return None

    def _analysed(self, selection: Selection) -> Selection:
        """A typed list has ranges, and counts the positions in the file."""
        table = self.analysis.table
        if table is None or not isinstance(selection, str):
            return selection
        names = table.choosing(selection).columns
        if stray := [name for name in names if name not in self.result.columns]:
            raise InputError(f"--lower-is-better names {stray[0]!r}, which is not analysed.")
        return names
