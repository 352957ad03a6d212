"""A result read as probabilistic PCA (Tipping and Bishop, 1999).

The rows are Gaussian, with the kept variances along the first ``count`` components and one noise
variance in every other direction. Nothing here depends on whitening.
"""

from __future__ import annotations

import operator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.core.factor import Summarised
from mainaxis.core.source import Matrix, Source
from mainaxis.core.spectrum import NULL
from mainaxis.errors import InputError
from mainaxis.fit import Fit
from mainaxis.result import PCAResult

# A remainder under this share of the variance has lost its digits, by the type of the products.
_CANCELLED = {False: 1e-7, True: 1e-2}


@dataclass(frozen=True)
class Gaussian:
    result: PCAResult
    count: int
    share_left: float  # of the variance, by the components

    @classmethod
    def of(cls, fit: Fit, count: int, source: Source) -> Gaussian:
        result = fit.result
        n_varying = int(np.count_nonzero(result.column_deviations))
        if count >= min(result.n_possible, n_varying) or not result.deviations[: count or 1].all():
            return cls(result, count, 0.0)
        left = 1 - float(result.explained_ratio[:count].sum())
        if left < _CANCELLED[result.plan.single]:
            left = _share_in_scatter(fit) or _residual_share(result, source)
        return cls(result, count, left)

    @cached_property
    def noise_variance(self) -> float:
        """The discarded variance, spread over the p - k discarded directions."""
        result = self.result
        sizes = (np.abs(result.mean) + result.column_deviations) / result.scale
        rounding = result.rounding * np.linalg.norm(sizes / result.total_deviation)
        if self.share_left**0.5 <= max(NULL, rounding / 2):
            return 0.0
        return self.share_left * result.total_variance / (len(result.mean) - self.count)

    def covariance(self) -> Floats:
        return self._matrix(self._variances, self.noise_variance, self.result.scale)

    def precision(self) -> Floats:
        if self._is_singular:
            raise InputError(
                "The model's covariance matrix has no inverse, as the data does not vary in every "
                f"direction. Keep fewer than {self.result.rank} components."
            )
        noise = 1 / self.noise_variance if self.noise_variance else 0.0
        return self._matrix(1 / self._variances, noise, 1 / self.result.scale)

    def log_likelihoods(self, rows: Matrix) -> Floats:
        """Return each row's log density; minus infinity if the model has none."""
        rows.require_finite()
        if self._is_singular:
            return np.full(rows.shape[0], -np.inf)
        result, noise, p = self.result, self.noise_variance, rows.shape[1]
        log_volume = np.log(self._variances).sum() + 2 * np.log(result.scale).sum()
        log_volume += (p - self.count) * np.log(noise or 1) + p * np.log(2 * np.pi)
        distances = []
        for block, _ in rows.slices():
            scores, residuals = _split(_standardised(result, block), self._axes)
            distances.append(
                (1 / self._variances) @ np.square(scores) + residuals / (noise or np.inf)
            )
        return np.asarray(-(np.concatenate(distances) + log_volume) / 2)

    @property
    def _axes(self) -> Floats:
        return self.result.components[: self.count]

    @property
    def _variances(self) -> Floats:
        return self.result.eigenvalues[: self.count]

    @property
    def _is_singular(self) -> bool:
        return not self.noise_variance and min(self.result.rank, self.count) < len(self.result.mean)

    def _matrix(self, along: Floats, elsewhere: float, units: Floats) -> Floats:
        matrix = self._axes.T * (along - elsewhere) @ self._axes
        matrix[np.diag_indices_from(matrix)] += elsewhere
        return np.asarray(matrix * np.outer(units, units))


def _share_in_scatter(fit: Fit) -> float | None:
    """Return the share that the components leave, if it is not small beside its own columns'."""
    scatter, axes = fit.solution.scatter, fit.result.components
    if scatter is None:
        return None
    left = fit.solution.scatter_beyond(axes).trace()
    own = scatter.diagonal() @ np.abs(1 - np.einsum("ij,ij->j", axes, axes))
    return (
        float(left / scatter.trace()) if left > _CANCELLED[fit.result.plan.single] * own else None
    )


def _residual_share(result: PCAResult, source: Source) -> float:
    """Measure the share of the variance that the components leave."""
    unit = result.total_deviation * ((result.n_samples or 0) - result.ddof) ** 0.5
    if isinstance(source, Summarised):
        columns = (source.factor.rows() / result.scale / unit).T
        return float(_split(columns, result.components)[1].sum())

    def measure(rows: Matrix) -> float:
        total = 0.0
        for block, weights in rows.slices():
            residuals = _split(_standardised(result, block) / unit, result.components)[1]
            total += float(residuals.sum() if weights is None else weights @ residuals)
        return total

    return float(source.fold(measure, operator.add))


def _standardised(result: PCAResult, rows: Floats) -> Floats:
    """Return the rows as columns, along which NumPy's loops are long however narrow the data."""
    columns = np.subtract(rows.T, result.mean[:, None], order="C")
    columns -= result.mean_remainder[:, None]
    columns /= result.scale[:, None]
    return np.asarray(columns)


def _split(columns: Floats, axes: Floats) -> tuple[Floats, Floats]:
    """Return the scores, and the squared lengths of what they leave. ``columns`` is used up."""
    scores = axes @ columns
    columns -= np.dot(axes.T, scores)
    return scores, np.einsum("ij,ij->j", columns, columns)
