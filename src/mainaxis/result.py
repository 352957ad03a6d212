"""The outcome of a PCA: small, frozen, and without any of the data."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np

from mainaxis.arrays import Array, Floats
from mainaxis.core.dense import Dense
from mainaxis.core.plan import Plan
from mainaxis.core.request import checked_count
from mainaxis.core.solve import column_norms
from mainaxis.core.source import Matrix, float_type, is_single
from mainaxis.errors import InputError
from mainaxis.names import component_names, variable_names
from mainaxis.scoring import Scoring
from mainaxis.sources import as_source
from mainaxis.sources.selection import Fitted, find_columns
from mainaxis.sources.tables import is_frame, is_one_row, one_row

if TYPE_CHECKING:
    from mainaxis.document import Document

Missing = Literal["error", "drop", "impute"]
_MISSING = get_args(Missing)


def checked_missing(missing: Missing) -> Missing:
    if missing not in _MISSING:
        raise InputError(f"missing is {missing!r}. Choose from {', '.join(_MISSING)}.")
    return missing


@dataclass(frozen=True, eq=False, repr=False)
class PCAResult:
    """k principal components of p columns.

    Sizes are kept as standard deviations, which stay in range where variances would overflow.
    """

    components: Floats
    """k x p: unit eigenvectors, by falling eigenvalue."""
    deviations: Floats
    """The standard deviation along each component, and along later ones if the route saw them."""
    column_deviations: Floats
    """p: each column's standard deviation, in its own units."""
    mean: Floats
    """p: what is subtracted from each row. Zeros if the data was not centred."""
    mean_remainder: Floats
    """p: the part of the mean that is too fine for ``mean`` to hold."""
    n_samples: float | None
    """The number of rows, or the sum of their weights. A given matrix may come without one."""
    n_possible: int
    """How many components there are, kept or not."""
    plan: Plan
    """The route that computed this result, and why it was taken."""
    scaled: bool = False
    centered: bool = True
    ddof: int = 1
    whiten: bool = False
    missing: Missing = "error"
    rounding: float = 0.0
    """The relative precision in which the data was stored; 0 for integers."""
    names: Sequence[str] | None = None
    input_width: int | None = None
    """Set if the columns were picked from an array with so many."""
    notes: Sequence[str] = ()
    """What was assumed or left out, in sentences."""
    limits: Mapping[str, float] = field(default_factory=dict)
    """Monitoring limits, if ``mainaxis.stats`` has set any."""
    filling: Floats | None = None
    """r x p: the shrunken components that filled the gaps, if there were any to impute."""
    library: str | None = None
    """Of the frame that was fitted, in which ``mainaxis.stats`` then answers. It is not saved."""

    def __post_init__(self) -> None:
        for array in (self.components, self.deviations, self.column_deviations, self.mean):
            array.setflags(write=False)

    @property
    def n_components(self) -> int:
        return len(self.components)

    @property
    def columns(self) -> list[str]:
        """The columns' names: x1, x2, ... where the data had none."""
        return list(self.names or variable_names(len(self.mean)))

    @property
    def component_names(self) -> list[str]:
        return component_names(self.n_components)

    @property
    def eigenvalues(self) -> Floats:
        """k: the variances along the components, with divisor n - ddof."""
        return _squared(self.deviations[: self.n_components])

    @property
    def explained_ratio(self) -> Floats:
        """k: each eigenvalue's share of the total variance."""
        return _squared(self.deviations[: self.n_components] / self.total_deviation)

    @property
    def singular_values(self) -> Floats:
        """k: those of the centred (and scaled) data, √((n - ddof) λ)."""
        if self.n_samples is None:
            raise InputError("Singular values depend on the number of rows. Pass n_samples.")
        return np.asarray(
            self.deviations[: self.n_components] * (self.n_samples - self.ddof) ** 0.5
        )

    @property
    def total_variance(self) -> float:
        """The sum of all eigenvalues, kept or not."""
        return float(_squared(self._standardised_deviations).sum())

    @cached_property
    def total_deviation(self) -> float:
        return float(column_norms(self._standardised_deviations[:, None])[0])

    @property
    def loadings(self) -> Floats:
        """p x k: components times √λ. Under scaling, the columns' correlations with the scores."""
        return self.components.T * self.deviations[: self.n_components]

    @property
    def scale(self) -> Floats:
        """p: what each centred column is divided by. Ones if unscaled, and for a constant."""
        return np.where(self.scaled & (self.column_deviations > 0), self.column_deviations, 1.0)

    @cached_property
    def rank(self) -> int:
        """How many of the kept components vary by more than the data's own rounding."""
        sizes = (np.abs(self.mean) + self.column_deviations) * (self.column_deviations > 0)
        noise = self.rounding * column_norms((self.components * (sizes / self.scale)).T)
        real = np.flatnonzero(self.deviations[: self.n_components] > 2 * noise)
        return int(real[-1]) + 1 if len(real) else 1

    def keep(self, n_components: int | float) -> PCAResult:
        """Return the result with only the first components: a count, or a share of the variance."""
        request = checked_count(n_components, self.n_components, "this result has")
        count = request.count_given(self.explained_ratio, 1.0)
        if request.share and request.share - self.explained_ratio.sum() > 1e-9:
            raise InputError(
                f"This result explains only {self.explained_ratio.sum():.2%} of the variance. "
                "Fit again with that share."
            )
        return replace(self, components=self.components[:count].copy(), limits={})

    def transform(self, data: Any, *, missing: Missing | None = None) -> Any:
        """Return the n x k scores of ``data``; a frame gets a frame. Columns are matched by name.

        ``missing`` is by default what the fit used. Under "drop", a row with gaps scores NaN.
        """
        missing = checked_missing(missing or self.missing)
        if is_one_row(data):
            return _first_row(self.transform(one_row(data), missing=missing))
        source = as_source(data, fitted=Fitted(self.names, self.input_width))
        return source.map_rows(partial(self.scores_of, missing=missing), self.component_names)

    def inverse_transform(self, scores: Any) -> Any:
        """Return the n x p points, in the data's own units, that have these ``scores``."""
        if is_one_row(scores):
            return _first_row(self.inverse_transform(one_row(scores)))
        fitted = Fitted(self.component_names, None) if _has_column(scores, "PC1") else None
        model = self._in_input_order if self.input_width == len(self.mean) else self
        return as_source(scores, fitted=fitted).map_rows(model.points_at, model.columns)

    def scores_of(self, rows: Matrix, missing: Missing | None = None) -> Array:
        """``transform`` for one part of a source."""
        _require_width(rows, len(self.mean), "The data has", "columns were fitted")
        with np.errstate(all="ignore"):
            scores = self._scoring.of(rows)
            if not rows.are_finite(scores[:, 0]):
                rows.require_finite(allow_gaps=(missing or self.missing) != "error")
                if (missing or self.missing) == "impute":
                    filled = self.scores_of(Dense(self.filled(rows)), "drop")
                    return filled.astype(float_type(rows.dtype), copy=False)
        return scores

    def filled(self, rows: Matrix) -> Floats:
        """Return a copy of one part of a source, with its gaps filled from the components."""
        _require_width(rows, len(self.mean), "The data has", "columns were fitted")
        rows.require_finite(allow_gaps=True)
        from mainaxis.core.filling import Gaps

        values = np.concatenate([block for block, _ in rows.slices()])
        return Gaps(np.ascontiguousarray(values)).fill(self._filling, self.mean, self.scale)

    def fill_standardised(self, rows: Floats) -> None:
        """Fill the gaps of centred and scaled ``rows``, in place."""
        from mainaxis.core.filling import Gaps

        Gaps(rows).fill(self._filling, np.zeros(len(self.mean)), np.ones(len(self.mean)))

    def points_at(self, scores: Matrix) -> Array:
        """``inverse_transform`` for one part of a source."""
        _require_width(scores, self.n_components, "The scores have", "components were kept")
        axes = (self.loadings.T if self.whiten else self.components) * self.scale
        single = is_single(scores.dtype)
        with np.errstate(all="ignore"):
            return scores.project(np.zeros(self.n_components), axes, -self.mean, single)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the result to a file, from which ``mainaxis.load`` restores it to the bit."""
        from mainaxis.files.model import write_model

        write_model(path, vars(self) | {"plan": self.plan._asdict()})

    def summary(self, lang: str = "en") -> Document:
        """Return the variance table and the components, as a document."""
        from mainaxis.summary import summarise

        return summarise(self, lang)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what is only cached."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()

    def __repr__(self) -> str:
        return self.summary().to_text()

    def _repr_html_(self) -> str:
        return self.summary().to_html_fragment()

    @property
    def _standardised_deviations(self) -> Floats:
        return self.column_deviations / self.scale

    @cached_property
    def _in_input_order(self) -> PCAResult:
        """An array has no names to show that its columns were reordered, so that is undone."""
        order = np.argsort(find_columns(self.columns, variable_names(len(self.mean))))
        by_column = ("components", "column_deviations", "mean", "mean_remainder")
        reordered: dict[str, Any] = {name: getattr(self, name)[..., order] for name in by_column}
        return replace(self, names=None, input_width=None, **reordered)

    @cached_property
    def _filling(self) -> Floats:
        if self.filling is not None:
            return self.filling
        from mainaxis.core.filling import filling_of

        sizes, p = self.deviations / self.total_deviation, np.count_nonzero(self.column_deviations)
        return filling_of(sizes, self.components, self.n_samples, int(p))

    @cached_property
    def _scoring(self) -> Scoring:
        return Scoring(self)


def load(path: str | os.PathLike[str]) -> PCAResult:
    """Return the result that ``PCAResult.save`` or ``mainaxis fit --save`` wrote."""
    from mainaxis.files.model import read_model

    stored = read_model(path)
    stored.update(plan=Plan(**stored["plan"]), notes=tuple(stored["notes"]))
    return PCAResult(**stored)


def _squared(values: Floats) -> Floats:
    with np.errstate(over="ignore", under="ignore"):
        return values * values


def _first_row(table: Any) -> Any:
    return table.iloc[0] if is_frame(table) else table[0, :]


def _has_column(data: Any, name: str) -> bool:
    if not is_frame(data):
        return False
    from mainaxis.sources.frames import column_names

    return name in column_names(data)


def _require_width(rows: Matrix, width: int, subject: str, expected: str) -> None:
    if rows.shape[1] != width:
        raise InputError(f"{subject} {rows.shape[1]} columns, but {width} {expected}.")
