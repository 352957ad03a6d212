"""`explain`, and the solution that it returns."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.document import Document, Figure, Heading
from mainaxis.errors import InputError
from mainaxis.exact.readable import Readable
from mainaxis.exact.reading import Layout, read_points
from mainaxis.exact.real import Nested, Real
from mainaxis.exact.steps import solution_document
from mainaxis.exact.working import Working
from mainaxis.fit import NComponents, pca
from mainaxis.messages import say, translated
from mainaxis.names import variable_names
from mainaxis.result import Missing, checked_missing

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def explain(
    data: Any,
    n_components: NComponents = None,
    *,
    scale: bool = False,
    ddof: int = 1,
    samples_in_columns: bool = False,
    matrix: bool = False,
    missing: Missing = "error",
    lang: str = "en",
) -> Solution:
    """Work out the PCA of a small data set step by step, in fractions and radicals.

    Args:
        data: Typed points such as ``"2,4; 3,3; 4,2"``, a path, nested lists, an array or a frame:
            at most 1,000 samples of 12 variables. A float is taken as it prints, so 0.1 is 1/10.
        n_components: A count, a share of the variance or a rule, as for `mainaxis.pca`. By default
            all are kept, and the points are projected on the first one or two.
        scale: Standardise the variables, and so analyse the correlation matrix.
        ddof: The covariance is the scatter matrix over n − ddof.
        samples_in_columns: Each column is a sample, and each row a variable.
        matrix: ``data`` is a covariance or correlation matrix, or its lower triangle.
        missing: A missing value is an ``"error"``; ``"drop"`` leaves its sample out, and
            ``"impute"`` fills it as `mainaxis.pca` does.
        lang: ``"en"`` or ``"zh"``.
    """
    say("explain.title", lang)  # An unknown language is refused now, not when printing.
    points = read_points(
        data, Layout(samples_in_columns, matrix, checked_missing(missing) != "error")
    )
    if missing == "impute":
        points = points.filled(n_components, scale, ddof)
    points = points.without_gaps()
    return Solution(Working(points, n_components, scale=scale, ddof=ddof, matrix=matrix), lang)


def _components(work: Working) -> list[list[Real | Nested]]:
    return [list(map(each.normalised, each.direction)) for each in work.components[: work.k]]


def _scores(work: Working) -> list[Any]:
    rows = range(work.n)
    columns = [
        list(map(each.normalised, work.along(each.direction, rows)))
        if each.square.exact and each.eigenvalue
        else work.scores(each, rows)
        for each in work.components[: work.k]
    ]
    return list(zip(*columns, strict=True))


class _Quantity(cached_property[Any]):
    """An attribute of a solution, whose numbers become SymPy's when it is first read."""

    def __init__(self, compute: Callable[[Working], Any], needs_samples: bool = False) -> None:
        super().__init__(lambda own: self.of(own._working, lambda number: number.to_sympy()))
        self._compute, self._needs_samples = compute, needs_samples

    def of(self, work: Working, convert: Callable[[Real | Nested], Any]) -> Any:
        def each(value: Any) -> Any:
            return convert(value) if isinstance(value, Real | Nested) else list(map(each, value))

        return None if self._needs_samples and not work.has_samples else each(self._compute(work))


class Solution(Readable):
    """A worked solution. Print it, show it in a notebook, or convert it with a ``to_`` method.

    Its quantities are nested lists of SymPy numbers, shaped as in `mainaxis.pca`; one that had to
    be found numerically is a ``Float``. What needs samples is ``None`` if only a matrix was given.
    """

    mean = _Quantity(lambda work: work.mean, needs_samples=True)
    scatter = _Quantity(lambda work: work.scatter, needs_samples=True)
    covariance = _Quantity(lambda work: work.covariance)
    correlation = _Quantity(lambda work: work.correlation)
    polynomial = _Quantity(lambda work: work.polynomial)
    eigenvalues = _Quantity(lambda work: work.eigenvalues[: work.k])
    all_eigenvalues = _Quantity(lambda work: work.eigenvalues)
    explained_ratio = _Quantity(lambda work: work.shares[: work.k])
    components = _Quantity(_components)
    scores = _Quantity(_scores, needs_samples=True)
    projected = _Quantity(lambda work: work.projected(range(work.n)), needs_samples=True)
    reconstruction_error = _Quantity(lambda work: work.reconstruction_error, needs_samples=True)

    def __init__(self, working: Working, lang: str = "en") -> None:
        self._working, self.lang = working, lang

    @property
    def columns(self) -> list[str]:
        work = self._working
        return list(work.points.names) or variable_names(work.p)

    @cached_property
    def exact(self) -> bool:
        """Whether the eigenvalues and the components are exact."""
        return all(each.eigenvalue.exact and each.square.exact for each in self._working.components)

    @cached_property
    def has_picture(self) -> bool:
        work = self._working
        # Samples may differ only in digits that a float does not have.
        return work.has_samples and work.p > 1 and bool(np.ptp(self._floats, axis=0).any())

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the samples and their projections, and return the matplotlib axes."""
        if not self.has_picture:
            raise InputError(
                "There is no picture of this: it needs samples of at least two variables, far "
                "enough apart to be seen."
            )
        from mainaxis.plot import projection

        # The numeric axes are the exact ones, as both keep the same rules for signs and ties.
        work, data = self._working, self._floats
        result = pca(
            data, 1 if work.p == 3 and work.k == 1 else None, scale=work.scale, ddof=work.ddof
        )
        named = replace(result, names=work.points.names or None)
        return projection(named, data, ax, self.lang, labels=work.points.labels or None)

    def save_plot(self, path: str | os.PathLike[str]) -> None:
        """Write the picture as PNG, SVG or PDF, by the suffix of ``path``."""
        from mainaxis.plot import offscreen, save

        with offscreen():
            save(self.plot(), path)

    def document(self, *, draw: bool = False, picture: str = "") -> Document:
        work, drawing = self._working, ""
        document = solution_document(work, self.lang)
        if not ((draw or picture) and self.has_picture):
            return document
        if draw:
            from mainaxis.plot import offscreen, svg

            with offscreen():
                drawing = svg(self.plot())
        on_axis = work.p == 2 or work.k == 1
        key = "picture_scores" if work.p > 3 else "picture" if on_axis else "picture_plane"
        heading, caption = (say(f"explain.{each}", self.lang) for each in ("title_picture", key))
        blocks = [*document.blocks, Heading(heading), Figure(drawing, caption, picture)]
        return document._replace(blocks=blocks)

    def to_dict(self) -> dict[str, Any]:
        """Return the quantities with each number as a string, such as ``"3*sqrt(2)/2"``."""
        work = self._working
        quantities = {
            name: each.of(work, lambda number: number.expression())
            for name, each in vars(Solution).items()
            if isinstance(each, _Quantity)
        }
        return {
            "columns": self.columns,
            "n_samples": work.n if work.has_samples else None,
            "basis": "correlation" if work.scale else "covariance",
            "ddof": int(work.ddof) if work.has_samples else None,
            "exact": self.exact,
            **quantities,
            "projected_on": work.projected_on if work.has_samples else None,
            "notes": [translated(note, self.lang) for note in work.notes],
        }

    @property
    def _floats(self) -> Floats:
        return np.array(self._working.points.rows, dtype=float)
