"""What a fitted estimator holds. After ``partial_fit`` it decomposes only when asked."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import NotFittedError

from mainaxis.core.factor import Factor
from mainaxis.core.request import Centre, Solution
from mainaxis.core.source import Source, float_type
from mainaxis.errors import InputError
from mainaxis.estimator.gaussian import Gaussian
from mainaxis.fit import fit_source
from mainaxis.result import PCAResult
from mainaxis.sources.moments import Moments
from mainaxis.sources.selection import Fitted

# scikit-learn keeps components until a share is exceeded, where ``pca`` stops on reaching it.
_EXCEEDED = 2e-12
_KEPT_TO_RESUME = 1 << 20  # values that a fit keeps for a later partial_fit
_RESULT_NAMES = {
    "components_": "components",
    "explained_variance_": "eigenvalues",
    "explained_variance_ratio_": "explained_ratio",
    "singular_values_": "singular_values",
}
_CHANGEABLE = {"components_": "components", "mean_": "mean", "explained_variance_": "deviations"}


class Settings(NamedTuple):
    n_components: Any
    scale: bool
    ddof: int
    whiten: bool


class State:
    def __init__(self, settings: Settings, moments: Moments | None = None) -> None:
        self.settings, self._moments = settings, moments
        self._gaussian: Gaussian | None = None
        self._solution: Solution | None = None
        self.attributes: dict[str, Any] = {}  # as handed to the user, who may change them

    def fit(self, source: Source) -> Gaussian:
        wanted, scale, ddof, whiten = self.settings
        if isinstance(wanted, float | np.floating):
            wanted = min(float(wanted) + _EXCEEDED, np.nextafter(1, 0))
        wanted = 1 if wanted == 0 else wanted  # a result has at least one; ``count`` hides it
        result, solution = fit = fit_source(source, wanted, scale, True, ddof, whiten)
        self.dtype = float_type(source.dtype)
        self._solution = _to_resume_from(solution, result)
        count = 0 if self.settings.n_components == 0 else result.n_components
        self._gaussian = Gaussian.of(fit, count, source)
        return self._gaussian

    @property
    def gaussian(self) -> Gaussian:
        if self._gaussian is not None:
            return self._gaussian
        assert self._moments is not None
        try:
            return self.fit(self._moments)
        except InputError as error:
            raise NotFittedError(f"The rows so far are not enough. {error}") from error

    @property
    def result(self) -> PCAResult:
        return self.gaussian.result

    @property
    def count(self) -> int:
        components = self.attributes.get("components_")
        return self.gaussian.count if components is None else len(components)

    def attribute(self, name: str) -> Any:
        if name not in self.attributes:
            self.attributes[name] = self._original(name)
        return self.attributes[name]

    def model(self, whiten: bool) -> PCAResult:
        """Return the result, with whatever the user has changed since the fit."""
        changes: dict[str, Any] = {} if whiten == self.result.whiten else {"whiten": whiten}
        for name, field in _CHANGEABLE.items():
            values = self.attributes.get(name)
            if values is not None and not np.array_equal(values, self._original(name)):
                values = np.array(values, np.float64)
                changes[field] = np.sqrt(values) if field == "deviations" else values
        return replace(self.result, **changes) if changes else self.result

    def moments(self) -> Moments:
        """Return the moments of all rows so far, to add more to."""
        if self._moments is not None:
            return Moments().merge(self._moments)
        result, solution = self.result, self._solution
        if solution is not None:
            centre, axes = solution.centre, solution.axes
            rows = solution.values[: len(axes), None] * axes
            if solution.scatter is not None:
                squares, others = np.linalg.eigh(solution.scatter_beyond(axes))
                others *= np.sqrt(np.maximum(squares, 0))
                rows = np.vstack([rows, others.T * (solution.norms > 0)])
            rows = rows * solution.norms if result.scaled else rows
        elif result.n_components >= _span(result):
            centre = Centre(result.n_samples or 0, result.mean, result.mean_remainder)
            rows = result.singular_values[:, None] * result.components * result.scale
        else:
            raise InputError(
                "fit found only the leading components of this table, so partial_fit cannot go on "
                "from it exactly. Use partial_fit for the first rows too."
            )
        factor = Factor.holding(max(2, result.n_possible), centre, rows)
        return Moments.resuming(factor, Fitted(result.names, None), self.dtype)

    def _original(self, name: str) -> Any:
        result, count = self.result, self.gaussian.count
        match name:
            case "n_components_":
                return count
            case "n_samples_" | "n_samples_seen_":
                return result.n_samples
            case "noise_variance_":
                return self.dtype.type(self.gaussian.noise_variance)
            case "mean_" | "scale_":
                values = getattr(result, name[:-1])
            case _:
                values = getattr(result, _RESULT_NAMES[name])[:count]
        with np.errstate(over="ignore", under="ignore"):
            return values.astype(self.dtype)


def _to_resume_from(solution: Solution, result: PCAResult) -> Solution | None:
    """Return the solution, if its axes or else its scatter hold all the variance, and are small."""
    later = solution.values[len(solution.axes) :]
    if len(solution.axes) >= _span(result) or (len(later) and not later.any()):
        solution = replace(solution, scatter=None)
    elif solution.scatter is None:
        return None
    held = solution.axes if solution.scatter is None else solution.scatter
    return solution if held.size <= _KEPT_TO_RESUME else None


def _span(result: PCAResult) -> int:
    """Return how many components are enough to hold all of the variance."""
    n_varying = int(np.count_nonzero(result.column_deviations))
    return min(n_varying, result.n_possible - (result.n_possible < len(result.mean)))
