"""``PCA``: scikit-learn's interface, checks and names, over the core."""

from __future__ import annotations

from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_array, validate_data

from mainaxis.arrays import Array
from mainaxis.core.source import Matrix, Source
from mainaxis.errors import InputError
from mainaxis.estimator.state import Settings, State
from mainaxis.fit import check_early
from mainaxis.result import PCAResult
from mainaxis.sources import as_source
from mainaxis.sources.selection import checked_weights
from mainaxis.sources.tables import is_frame, is_tensor, libraries_of

_SOLVERS = ("auto", "full", "covariance_eigh", "arpack", "randomized")
_NORMALIZERS = ("auto", "QR", "LU", "none")
_ALL_ZERO = "Every sample weight is zero. Give some rows a positive one."


class _FittedAttribute:
    """Worked out on first use, so that ``partial_fit`` need not decompose."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, estimator: PCA | None, owner: type) -> Any:
        return self if estimator is None else estimator._fitted().attribute(self.name)

    def __set__(self, estimator: PCA, value: Any) -> None:
        estimator._fitted().attributes[self.name] = value


class PCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Principal component analysis, with the interface of ``sklearn.decomposition.PCA``.

    Parameters
    ----------
    n_components : int, float, str or None
        A count, a share of the variance to exceed, or a rule such as "mle". None keeps all.
    whiten : bool
        Give the scores unit variance.
    scale : bool
        Analyse the correlation matrix.
    ddof : int
        Variances are divided by n - ddof.
    copy, svd_solver, tol, iterated_power, n_oversamples, power_iteration_normalizer, random_state
        Accepted and checked. The route is planned from the data, is always accurate and
        repeatable, and never writes to the input, so none of them changes the answer.

    Attributes
    ----------
    result_ : PCAResult
        The whole result, for ``mainaxis.stats`` and ``mainaxis.plot``. The other attributes are
        scikit-learn's, and ``scale_``.
    """

    components_ = _FittedAttribute()
    explained_variance_ = _FittedAttribute()
    explained_variance_ratio_ = _FittedAttribute()
    singular_values_ = _FittedAttribute()
    mean_ = _FittedAttribute()
    scale_ = _FittedAttribute()
    noise_variance_ = _FittedAttribute()
    n_components_ = _FittedAttribute()
    n_samples_ = _FittedAttribute()
    n_samples_seen_ = _FittedAttribute()

    def __init__(
        self,
        n_components: int | float | str | None = None,
        *,
        copy: bool = True,
        whiten: bool = False,
        svd_solver: str = "auto",
        tol: float = 0.0,
        iterated_power: int | str = "auto",
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        random_state: Any = None,
        scale: bool = False,
        ddof: int = 1,
    ) -> None:
        self.n_components = n_components
        self.copy = copy
        self.whiten = whiten
        self.svd_solver = svd_solver
        self.tol = tol
        self.iterated_power = iterated_power
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer
        self.random_state = random_state
        self.scale = scale
        self.ddof = ddof

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit the rows of ``X``. ``sample_weight`` holds their frequencies."""
        settings = self._settings()
        self.__dict__.pop("_state", None)
        source = self._source(X, sample_weight, reset=True, min_rows=2)
        if isinstance(source, Matrix):
            if not source.shape[0]:
                raise InputError(_ALL_ZERO)
            if settings.n_components is None and self.svd_solver == "arpack":
                settings = settings._replace(n_components=min(source.shape) - 1)  # as theirs does
        state = State(settings)
        state.fit(source)
        self._state = state
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Add rows. The answer is that of one ``fit`` on all rows so far."""
        from mainaxis.sources.moments import Moments

        settings, is_first = self._settings(), not self.__sklearn_is_fitted__()
        rows = self._source(X, sample_weight, reset=is_first)
        check_early(settings.n_components or None)
        if _is_count(settings.n_components, self.n_features_in_ + 1):
            raise InputError(
                f"n_components is {settings.n_components}, but there are only "
                f"{self.n_features_in_} columns."
            )
        moments = Moments() if is_first else self._state.moments()
        self._state = State(settings, moments.update(rows))
        return self

    def transform(self, X: Any) -> Any:
        """Return the scores of the rows of ``X``."""
        state = self._fitted()
        model = state.model(bool(self.whiten))
        scores = self._source(X).map_rows(model.scores_of, model.component_names)
        return scores if state.count else scores[:, :0]

    def inverse_transform(self, X: Any) -> Any:
        """Return the points that have the scores ``X``."""
        state = self._fitted()
        if not state.count:
            return np.tile(self.mean_, (len(X), 1))
        if not _lives_elsewhere(X):
            X = check_array(X, input_name="X")
        return state.model(bool(self.whiten)).inverse_transform(X)

    def get_covariance(self) -> Array:
        """Return the covariance matrix of the probabilistic model, in the data's units."""
        state = self._fitted()
        return state.gaussian.covariance().astype(state.dtype, copy=False)

    def get_precision(self) -> Array:
        """Return the inverse of ``get_covariance()``."""
        state = self._fitted()
        return state.gaussian.precision().astype(state.dtype, copy=False)

    def score_samples(self, X: Any) -> Any:
        """Return each row's log-likelihood under the probabilistic model."""
        gaussian = self._fitted().gaussian
        column = self._source(X).map_rows(
            lambda rows: gaussian.log_likelihoods(rows)[:, None], ["log"]
        )
        return column[:, 0]

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return the mean log-likelihood of the rows."""
        values = np.asarray(self.score_samples(X))
        if sample_weight is None:
            return float(values.mean())
        weights = checked_weights(sample_weight, len(values))
        if not weights.any():
            raise InputError(_ALL_ZERO)
        return float(np.average(values[weights > 0], weights=weights[weights > 0]))

    @property
    def result_(self) -> PCAResult:
        return self._fitted().result

    @property
    def _n_features_out(self) -> int:
        return self._fitted().count

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_state")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.input_tags.sparse = True
        return tags

    def _fitted(self) -> State:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError("This PCA instance is not fitted yet. Call fit first.")
        return self._state

    def _source(
        self, X: Any, weights: Any = None, reset: bool = False, min_rows: int = 1
    ) -> Source:
        """Check ``X`` as scikit-learn does, but leave finiteness to the pass that reads it."""
        if is_frame(X) and not _lives_elsewhere(X):
            from mainaxis.sources.frames import EveryColumn, column_names

            names, known = column_names(X), getattr(self, "feature_names_in_", None)
            if reset and {*map(type, X.columns)} == {str}:  # all that it would check
                self.feature_names_in_, self.n_features_in_ = np.array(names, object), len(names)
            elif reset or known is None or names != known.tolist():
                validate_data(self, X, reset=reset, skip_check_array=True)
            source = as_source(X, EveryColumn(names), weights)
            source.wrap = None  # type: ignore[attr-defined]
            if not hasattr(self, "feature_names_in_"):
                source.names = None
            return source
        if isinstance(X, np.ma.MaskedArray) or _lives_elsewhere(X):
            validate_data(self, X, reset=reset, skip_check_array=True)
        elif self._is_plain(X, reset, min_rows):
            self.n_features_in_ = X.shape[1]
        else:
            options = {"accept_sparse": True, "ensure_min_samples": min_rows}
            X = validate_data(self, X, reset=reset, ensure_all_finite=False, **options)
        return as_source(X, weights=weights)

    def _is_plain(self, X: Any, reset: bool, min_rows: int) -> bool:
        """The full check would take longer than the PCA of a small array, and find nothing."""
        is_matrix = type(X) is np.ndarray or bool(issparse(X))
        return (
            is_matrix
            and X.dtype.kind in "biuf"
            and X.ndim == 2
            and X.shape[0] >= min_rows
            and (X.shape[1] > 0 if reset else X.shape[1] == self.n_features_in_)
            and not hasattr(self, "feature_names_in_")
        )

    def _settings(self) -> Settings:
        wanted = self.n_components
        valid = {
            "n_components": wanted is None
            or isinstance(wanted, str)
            or _is_count(wanted, 0)
            or (isinstance(wanted, float | np.floating) and 0 < wanted < 1),
            "copy": isinstance(self.copy, bool | np.bool_),
            "whiten": isinstance(self.whiten, bool | np.bool_),
            "scale": isinstance(self.scale, bool | np.bool_),
            "svd_solver": self.svd_solver in _SOLVERS,
            "tol": isinstance(self.tol, int | float | np.number) and self.tol >= 0,
            "iterated_power": self.iterated_power == "auto" or _is_count(self.iterated_power, 0),
            "n_oversamples": _is_count(self.n_oversamples, 1),
            "power_iteration_normalizer": self.power_iteration_normalizer in _NORMALIZERS,
            "ddof": _is_count(self.ddof, 0),
        }
        for name, is_valid in valid.items():
            if not is_valid:
                expected = _EXPECTED.get(name, "True or False")
                raise InputError(
                    f"The {name!r} parameter of PCA must be {expected}. "
                    f"Got {getattr(self, name)!r} instead."
                )
        return Settings(wanted, self.scale, self.ddof, self.whiten)


_EXPECTED = {
    "n_components": "a count, a share strictly between 0 and 1, the name of a rule, or None",
    "svd_solver": f"one of {', '.join(_SOLVERS)}",
    "tol": "at least 0",
    "iterated_power": "'auto' or a count",
    "n_oversamples": "a count of at least 1",
    "power_iteration_normalizer": f"one of {', '.join(_NORMALIZERS)}",
    "ddof": "a count",
}


def _lives_elsewhere(data: Any) -> bool:
    return is_tensor(data) or "dask" in libraries_of(data)


def _is_count(value: object, least: int) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least
