"""One offline page that sums up a PCA.

``mainaxis.report`` is the function. It is imported with the library, so this module stays light.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mainaxis.files.atomic import PathLike
    from mainaxis.fit import NComponents
    from mainaxis.result import Missing, PCAResult


def report(
    data: Any,
    path: PathLike,
    n_components: NComponents = None,
    *,
    scale: bool = False,
    center: bool = True,
    ddof: int = 1,
    whiten: bool = False,
    weights: Any = None,
    columns: Any = None,
    missing: Missing = "drop",
    matrix: bool = False,
    n_samples: int | None = None,
    labels: Any = None,
    groups: Any = None,
    diagnostics: bool = False,
    rotate: str | None = None,
    rank: bool = False,
    lower_is_better: Any = (),
    supplementary: Any = (),
    bootstrap: int | None = None,
    seed: int = 0,
    level: float = 0.95,
    title: str | None = None,
    lang: str = "en",
) -> PCAResult:
    """Write a report on ``data`` to the HTML file ``path``, and return the kept components.

    Args:
        data: a path, a frame or an array. It is read several times, so an iterator will not do.
        n_components: as for ``pca``, or "all". By default parallel analysis chooses.
        matrix: ``data`` is a covariance or correlation matrix, made from ``n_samples`` rows.
        labels: the rows' names: a column's name, or a value for each row.
        groups: likewise, the rows' groups.
        diagnostics: add the tables of correlations and contributions.
        rotate: "varimax" or "promax".
        rank: add a composite score and ranks. ``lower_is_better`` names such indicators.
        supplementary: columns that are kept out of the fit, and correlated with its components.
        bootstrap: add confidence intervals from so many resamples, drawn with ``seed``.
        level: of those intervals, and of the limits of T² and Q.

    The other options are those of ``pca``, except that rows with gaps are dropped by default.
    """
    arguments = dict(locals())
    from mainaxis.report.call import answer

    return answer(arguments)
