"""How the variables and the components relate. These need the result alone."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.document import Block, Bullets, Heading, Paragraph
from mainaxis.messages import say
from mainaxis.result import PCAResult
from mainaxis.stats.labelled import Labelled, Statistic, ratio

_MOST_TERMS, _MOST_EQUATIONS = 12, 6


@dataclass(frozen=True, repr=False)
class Variables(Statistic):
    """Tables of p variables by k components. A constant variable has NaN for a correlation."""

    result: PCAResult

    @property
    def correlations(self) -> Labelled:
        return self._table(correlations_of(self.result, self.result.loadings))

    @property
    def cos2(self) -> Labelled:
        return self._table(self.correlations.values**2)

    @property
    def communalities(self) -> Labelled:
        return Labelled(self.cos2.values.sum(axis=1), self.result.columns, ["communality"])

    @property
    def contributions(self) -> Labelled:
        return self._table(self.result.components.T**2, ".2%")

    def _table(self, values: Floats, style: str = "z.4f") -> Labelled:
        return Labelled(values, self.result.columns, self.result.component_names, style=style)

    def blocks(self, lang: str = "en") -> list[Block]:
        both = replace(
            self.correlations,
            values=np.column_stack([self.correlations.values, self.communalities.values]),
            columns=[*self.result.component_names, say("stats.communality", lang)],
        )
        blocks: list[Block] = [
            Heading(say("stats.variables", lang)),
            both.table(say("stats.correlations", lang)),
            self.contributions.table(say("stats.contributions", lang)),
        ]
        if len(self.result.mean) <= _MOST_TERMS:
            raw = not self.result.centered
            kind = "_uncentred" if raw else "_scaled" if _is_standardised(self.result) else ""
            lines = equations(self.result, raw=raw)[:_MOST_EQUATIONS]
            blocks += [Paragraph(say(f"stats.equations{kind}", lang)), Bullets(lines)]
        return blocks

    def to_dict(self) -> dict[str, Any]:
        names = ("correlations", "communalities", "cos2", "contributions")
        tables = {name: getattr(self, name).tolist() for name in names}
        return tables | {
            "score_coefficients": coefficients_of(self.result, unit_variance=False).tolist()
        }


def correlations_of(result: PCAResult, loadings: Floats) -> Floats:
    """Turn covariances with unit-variance scores into correlations."""
    return ratio(loadings, (result.column_deviations / result.scale)[:, None])


def correlations(result: PCAResult) -> Any:
    """Return each variable's correlation with each component's scores."""
    return Variables(result).correlations.as_fitted(result)


def cos2(result: PCAResult) -> Any:
    """Return the share of each variable's variance that each component explains."""
    return Variables(result).cos2.as_fitted(result)


def communalities(result: PCAResult) -> Any:
    """Return the share of each variable's variance that the kept components explain together."""
    return Variables(result).communalities.as_fitted(result)


def contributions(result: PCAResult) -> Any:
    """Return each variable's share of each component. A column adds up to 1."""
    return Variables(result).contributions.as_fitted(result)


def score_coefficients(
    result: PCAResult, *, raw: bool = False, unit_variance: bool | None = None
) -> Any:
    """Return what the centred (and scaled) variables are multiplied by to give the scores.

    With ``raw`` they apply to the data as it is, and a last row holds the constant. With
    ``unit_variance`` (by default, if the result whitens) the scores are standardised, as in SPSS.
    """
    return coefficients_of(result, raw, unit_variance).as_fitted(result)


def equations(
    result: PCAResult, *, raw: bool = False, unit_variance: bool | None = None, digits: int = 4
) -> list[str]:
    """Return each component as text, such as "PC1 = 0.7071 z(height) + 0.7071 z(weight)"."""
    table = coefficients_of(result, raw, unit_variance)
    form = " {}" if raw else " z({})" if _is_standardised(result) else " c({})"
    terms = [*map(form.format, result.columns), ""]
    lines = []
    for name, column in zip(table.columns, table.values.T, strict=True):
        signed = (
            f"{'−' if value < 0 else '+'} {abs(value):.{digits}g}{term}"
            for value, term in zip(column, terms, strict=False)
            if value
        )
        lines.append(f"{name} = {' '.join(signed).removeprefix('+ ') or 0}".replace("= − ", "= −"))
    return lines


def _is_standardised(result: PCAResult) -> bool:
    """A given correlation matrix is, though nothing was scaled here."""
    return result.scaled or bool(np.allclose(result.column_deviations, 1, rtol=0, atol=1e-9))


def unit_axes(result: PCAResult) -> Floats:
    """Return p x rank coefficients that give scores of unit variance."""
    return result.components[: result.rank].T / result.deviations[: result.rank]


def coefficients_of(
    result: PCAResult, raw: bool = False, unit_variance: bool | None = None
) -> Labelled:
    """``score_coefficients``, never as a frame."""
    values, rows = result.components.T, result.columns
    if result.whiten if unit_variance is None else unit_variance:
        values = np.pad(unit_axes(result), ((0, 0), (0, result.n_components - result.rank)))
    if raw:
        values = values / result.scale[:, None]
        values, rows = np.vstack([values, -result.mean @ values]), [*rows, "(constant)"]
    return Labelled(values, rows, result.component_names, style="z#.5g" if raw else "z.4f")
