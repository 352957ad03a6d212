"""Whether the variables are correlated enough for a PCA: KMO, and Bartlett's test."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mainaxis.core.dense import Dense
from mainaxis.document import Block, Heading, Paragraph
from mainaxis.errors import InputError
from mainaxis.fit import fit_source, pca
from mainaxis.messages import Note, say, translated
from mainaxis.result import PCAResult
from mainaxis.stats.labelled import Labelled, Statistic, Undefined, ratio
from mainaxis.stats.training import refitted
from mainaxis.stats.variables import correlations_of, unit_axes

_GRADES = {0.9: "excellent", 0.8: "good", 0.7: "fair", 0.6: "mediocre", 0.5: "poor", 0.0: "bad"}
_UNCORRELATED = 1e-12


@dataclass(frozen=True, repr=False)
class KMO(Statistic):
    """Σr² / (Σr² + Σq²) over pairs of variables, for correlations r and partial correlations q."""

    overall: float
    per_variable: Labelled

    def blocks(self, lang: str = "en") -> list[Block]:
        grade = next(word for least, word in _GRADES.items() if round(self.overall, 3) >= least)
        verdict = say(f"stats.kmo_{grade}", lang)
        return [
            Paragraph(say("stats.kmo", lang, value=self.overall, verdict=verdict)),
            self.per_variable.table(),
        ]

    def to_dict(self) -> dict[str, Any]:
        return {"kmo": {"overall": self.overall, "per_variable": self.per_variable.tolist()}}


@dataclass(frozen=True, repr=False)
class Bartlett(Statistic):
    """χ² = -(n - 1 - (2p + 5) / 6) ln det R, against the hypothesis that R is the identity."""

    chisq: float
    df: int
    p_value: float

    def blocks(self, lang: str = "en") -> list[Block]:
        p = "< 0.001" if self.p_value < 0.001 else f"= {self.p_value:.3f}"
        verdict = say("stats.correlated" if self.p_value < 0.05 else "stats.uncorrelated", lang)
        figures = {"chisq": self.chisq, "df": self.df, "p": p, "verdict": verdict}
        return [Paragraph(say("stats.bartlett", lang, **figures))]

    def to_dict(self) -> dict[str, Any]:
        return {"bartlett": {"chisq": self.chisq, "df": self.df, "p_value": self.p_value}}


@dataclass(frozen=True, repr=False)
class Suitability(Statistic):
    """Both statistics. One that is undefined is None, and ``reasons`` says why."""

    kmo: KMO | None
    bartlett: Bartlett | None
    reasons: tuple[Note, ...]

    def blocks(self, lang: str = "en") -> list[Block]:
        return [
            Heading(say("stats.suitability", lang)),
            *(block for test in (self.bartlett, self.kmo) if test for block in test.blocks(lang)),
            *(Paragraph(translated(reason, lang)) for reason in self.reasons),
        ]

    def to_dict(self) -> dict[str, Any]:
        found: dict[str, Any] = {"kmo": None, "bartlett": None}
        for test in (self.kmo, self.bartlett):
            found |= test.to_dict() if test else {}
        return found


def kmo(result: Any, data: Any = None, **options: Any) -> KMO:
    """Return the Kaiser-Meyer-Olkin measure of sampling adequacy.

    Pass a result that kept all components, or any result and its data, or the data alone with the
    ``weights``, ``columns`` and ``missing`` of ``pca``.
    """
    return _kmo(_of_correlations(result, data, **options))


def bartlett(result: Any, data: Any = None, **options: Any) -> Bartlett:
    """Return Bartlett's test of sphericity. The arguments are those of ``kmo``."""
    return _bartlett(_of_correlations(result, data, **options))


def suitability(result: Any, data: Any = None, **options: Any) -> Suitability:
    """Return KMO and Bartlett's test, or the reasons that they are undefined."""
    try:
        whole = _of_correlations(result, data, **options)
    except Undefined as error:
        return Suitability(None, None, (error.reason,))
    found: list[Any] = [None, None]
    reasons = []
    for at, test in enumerate((_kmo, _bartlett)):
        try:
            found[at] = test(whole)
        except Undefined as error:
            reasons.append(error.reason)
    return Suitability(found[0], found[1], tuple(reasons))


def _kmo(whole: PCAResult) -> KMO:
    loadings, inverse_root = whole.loadings, unit_axes(whole)
    inverse_root /= np.linalg.norm(inverse_root, axis=1, keepdims=True)
    sums = []
    for root in (loadings, inverse_root):
        matrix = root @ root.T
        np.fill_diagonal(matrix, 0)
        matrix[np.abs(matrix) < _UNCORRELATED] = 0
        sums.append(np.einsum("ij,ij->i", matrix, matrix))
    plain, partial = sums
    if not plain.any():
        raise Undefined(Note("stats.kmo_identity"))
    each = Labelled(ratio(plain, plain + partial), whole.columns, ["KMO"], style=".3f")
    return KMO(float(plain.sum() / (plain + partial).sum()), each)


def _bartlett(whole: PCAResult) -> Bartlett:
    if whole.n_samples is None:
        raise Undefined(Note("stats.bartlett_needs_n"))
    from scipy.special import chdtrc

    p = len(whole.mean)
    chisq = max(0.0, -(whole.n_samples - 1 - (2 * p + 5) / 6) * np.log(whole.eigenvalues).sum())
    df = p * (p - 1) // 2
    return Bartlett(float(chisq), df, float(chdtrc(df, chisq)))


def _of_correlations(result: Any, data: Any, **options: Any) -> PCAResult:
    """Return every component of the correlation matrix, which has to be invertible."""
    if not isinstance(result, PCAResult):
        if data is not None:
            raise InputError("Pass the result first and then its data, or the data alone.")
        result = pca(result, scale=True, **options)
    elif stray := sorted(options.keys() - {"weights"}):
        raise InputError(
            f"{stray[0]}= does not go with a result, which has its own columns and way with gaps. "
            "Leave it out, or pass the data alone."
        )
    p, n, names = len(result.mean), result.n_samples, np.array(result.columns)
    if p < 2:
        raise Undefined(Note("stats.one_column"))
    if n is not None and n <= p:
        key = "stats.square_table" if n == p else "stats.too_few_rows"
        raise Undefined(Note(key, rows=f"{n:,.15g}", columns=p))
    whole = result if result.scaled and _is_whole(result) else _rescaled(result)
    if whole is None:
        if data is None:
            raise Undefined(Note("stats.needs_matrix"))
        whole = refitted(replace(result, centered=True), data, options.get("weights"), scale=True)
    if constant := names[whole.column_deviations == 0].tolist():
        raise Undefined(Note("stats.constant", names=constant, count=len(constant)))
    if whole.rank < p:
        involved = np.linalg.norm(whole.components[whole.rank :], axis=0) > 1e-5
        raise Undefined(Note("stats.singular", names=names[involved].tolist()))
    return whole


def _is_whole(result: PCAResult) -> bool:
    return result.centered and result.n_components == len(result.mean)


def _rescaled(result: PCAResult) -> PCAResult | None:
    """Get the correlations' components from the covariances', if these hold enough digits."""
    if not _is_whole(result):
        return None
    sizes = result.column_deviations[result.column_deviations > 0]
    if sizes.max() > 1e5 * sizes.min():
        return None
    root = np.nan_to_num(correlations_of(result, result.loadings).T)
    root[result.rank :] = 0
    whole = fit_source(Dense(root), None, scale=True, center=False, ddof=0).result
    return replace(whole, n_samples=result.n_samples, names=result.names)
