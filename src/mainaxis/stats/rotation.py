"""Varimax and promax: other axes for the same space, on which each variable loads simply."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.core.conventions import signs
from mainaxis.document import Block, Heading, Paragraph, Table, grid
from mainaxis.errors import InputError
from mainaxis.messages import say
from mainaxis.result import Missing, PCAResult
from mainaxis.stats.labelled import Labelled, Statistic, number, style_for
from mainaxis.stats.passes import row_table
from mainaxis.stats.variables import unit_axes
from mainaxis.stats.varimax import varimax_turn

ROTATIONS = ("varimax", "promax")
_NO_LOADING = 1e-10  # of a variable's standard deviation: such a row has no direction


@dataclass(frozen=True, repr=False)
class Rotation(Statistic):
    """Rotated components RC1, RC2, ..., by falling variance and under the usual sign rule."""

    result: PCAResult
    method: str
    normalized: bool
    matrix: Floats
    """The unrotated loadings times this are the rotated ones."""

    @property
    def names(self) -> list[str]:
        return [f"RC{number + 1}" for number in range(len(self.matrix))]

    @property
    def loadings(self) -> Labelled:
        """p x k. After promax this is the pattern matrix."""
        return self._by_variable(self.result.loadings[:, : len(self.matrix)] @ self.matrix)

    @property
    def structure(self) -> Labelled:
        """p x k: covariances with the rotated scores. After varimax these are the loadings."""
        return self._by_variable(self.loadings.values @ self.phi.values)

    @property
    def phi(self) -> Labelled:
        """k x k: the correlations of the rotated components."""
        phi = np.linalg.inv(self.matrix.T @ self.matrix).astype(np.float64)
        return Labelled(phi, self.names, self.names, "component")

    @property
    def variances(self) -> Floats:
        """k: what each rotated component explains. They add up to the kept eigenvalues."""
        return self.explained_ratio * self.result.total_variance

    @property
    def explained_ratio(self) -> Floats:
        shares = self.result.explained_ratio[: len(self.matrix)]
        return np.asarray(shares @ (self.matrix * np.linalg.inv(self.matrix).T))

    @property
    def score_coefficients(self) -> Labelled:
        """p x k: what the centred (and scaled) variables are multiplied by to give the scores."""
        return self._by_variable(unit_axes(self.result) @ np.linalg.inv(self.matrix).T)

    def transform(self, data: Any, *, missing: Missing | None = None) -> Any:
        """Return the rotated scores, which have unit variance."""
        coefficients = self.score_coefficients.values
        return row_table(self.result, data, missing, lambda rows: rows @ coefficients, self.names)

    def _by_variable(self, values: Floats) -> Labelled:
        return Labelled(values, self.result.columns, self.names, style=style_for(abs(values).max()))

    def blocks(self, lang: str = "en") -> list[Block]:
        oblique = self.method == "promax"
        kaiser = say("stats.kaiser_normalised" if self.normalized else "stats.not_normalised", lang)
        blocks: list[Block] = [
            Heading(say("stats.rotation", lang)),
            Paragraph(say(f"stats.{self.method}", lang, normalisation=kaiser)),
            self.loadings.table(say("stats.pattern" if oblique else "stats.rotated", lang)),
            self._variance_table(lang),
        ]
        if oblique:
            blocks.append(self.structure.table(say("stats.structure", lang)))
            blocks.append(self.phi.table(say("stats.phi", lang)))
        if len(self.matrix) == 1:
            blocks.append(Paragraph(say("stats.nothing_to_rotate", lang), "note"))
        elif len(self.matrix) == len(self.result.mean) > 2:
            blocks.append(Paragraph(say("stats.rotated_all", lang), "note"))
        return blocks

    def _variance_table(self, lang: str) -> Table:
        shares = self.explained_ratio
        columns, styles = [self.variances, shares, np.cumsum(shares)], ["#.6g", ".2%", ".2%"]
        header = [say(f"fit.{key}", lang) for key in ("variance", "share", "cumulative")]
        return grid(self.names, header, lambda i, j: number(columns[j][i], styles[j]))

    def to_dict(self) -> dict[str, Any]:
        return {
            "rotated_loadings": self.loadings.tolist(),
            "rotation": {
                "method": self.method,
                "variances": self.variances.tolist(),
                "explained_ratio": self.explained_ratio.tolist(),
                "matrix": self.matrix.tolist(),
                "structure": self.structure.tolist(),
                "phi": self.phi.tolist(),
                "score_coefficients": self.score_coefficients.tolist(),
            },
        }


def rotate(
    result: PCAResult, method: str = "varimax", *, normalize: bool = True, power: float = 4
) -> Rotation:
    """Rotate the kept components that are not null.

    ``normalize`` is Kaiser's normalisation: every variable has the same say, however well it is
    explained. Promax always starts from the normalised varimax, and ``normalize`` and ``power``
    shape its target.
    """
    if method not in ROTATIONS:
        raise InputError(f"There is no rotation {method!r}. Choose from {', '.join(ROTATIONS)}.")
    if not 1 < power <= 20:
        raise InputError(f"power is {power!r}. Give a number above 1 and up to 20; 4 is usual.")
    loadings = result.loadings[:, : result.rank] / result.deviations[0]
    lengths = np.linalg.norm(loadings, axis=1)
    sizes = result.column_deviations / result.scale / result.deviations[0]
    loaded = (lengths > _NO_LOADING * sizes) & (sizes > 0)
    plain, unit = loadings[loaded], loadings[loaded] / lengths[loaded, None]
    matrix = varimax_turn(unit if normalize or method == "promax" else plain)
    if method == "promax":
        matrix = matrix @ _promax_turn((unit if normalize else plain) @ matrix, power)
    rotated = loadings @ matrix
    variances = np.einsum("ij,ij->j", rotated, loadings @ np.linalg.inv(matrix).T)
    order = np.argsort(-variances.round(10), kind="stable")
    matrix = (matrix * signs(rotated.T))[:, order]
    return Rotation(result, method, bool(normalize), matrix)


def _promax_turn(loadings: Floats, power: float) -> Floats:
    """Fit the loadings to their own signed powers (Hendrickson and White, 1964)."""
    shrunk = loadings / np.abs(loadings).max(axis=0)
    turn = np.linalg.lstsq(loadings, shrunk * np.abs(shrunk) ** (power - 1))[0]
    return np.asarray(turn * np.linalg.norm(np.linalg.inv(turn), axis=1))
