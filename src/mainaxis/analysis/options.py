"""What a user asks of an analysis, on the command line or in a call of ``report``."""

from __future__ import annotations

from dataclasses import dataclass, replace

from mainaxis.errors import InputError
from mainaxis.files.options import ReadOptions, Selection
from mainaxis.fit import NComponents
from mainaxis.result import Missing


@dataclass(frozen=True)
class FitOptions:
    n_components: NComponents = None
    scale: bool = False
    center: bool = True
    ddof: int = 1
    whiten: bool = False
    missing: Missing = "drop"
    matrix: bool = False
    n_samples: int | None = None

    def check(self, is_weighted: bool) -> None:
        if self.n_samples is not None and not self.matrix:
            raise InputError("--n-samples goes with --matrix. A table's rows are counted.")
        if self.matrix and (is_weighted or not self.center or self.ddof != 1):
            raise InputError("--weights, --no-center and --ddof apply to rows, not to --matrix.")


@dataclass(frozen=True)
class Wanted:
    """The statistics to add to a fit."""

    diagnostics: bool = False
    group_means: bool = False
    rotate: str | None = None
    rank: bool = False
    lower_is_better: Selection | None = None
    supplementary: Selection | None = None
    bootstrap: int | None = None
    seed: int = 0
    level: float = 0.95

    @property
    def is_nothing(self) -> bool:
        return self == Wanted(seed=self.seed, level=self.level)

    def check(self, has_rows: bool) -> None:
        if self.lower_is_better and not self.rank:
            raise InputError("--lower-is-better goes with --rank. Add that.")
        for name in ("rank", "supplementary", "bootstrap"):
            if getattr(self, name) and not has_rows:
                raise InputError(f"--{name} needs rows, and a matrix has none. Give the table.")

    def reading(self, reading: ReadOptions) -> ReadOptions:
        """Return the options that keep the supplementary columns out of the fit."""
        lists = [names for names in (reading.exclude, self.supplementary) if names]
        if any(isinstance(names, str) for names in lists):
            typed = (own if isinstance(own, str) else ",".join(map(str, own)) for own in lists)
            return replace(reading, exclude=",".join(typed))
        return replace(reading, exclude=[name for names in lists for name in names] or None)
