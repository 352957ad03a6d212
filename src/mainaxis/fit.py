"""From data, or from a given matrix, to a ``PCAResult``."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.core.factor import Factor
from mainaxis.core.plan import Plan
from mainaxis.core.request import Request, Solution, checked_count
from mainaxis.core.solve import column_norms, solve, solve_factor
from mainaxis.core.source import Matrix, Source
from mainaxis.core.spectrum import settle
from mainaxis.errors import InputError
from mainaxis.messages import Note
from mainaxis.names import variable_names
from mainaxis.result import Missing, PCAResult, checked_missing
from mainaxis.sources import as_source
from mainaxis.sources.tables import is_frame, libraries_of

if TYPE_CHECKING:
    from mainaxis.core.rules import Spectrum

NComponents = int | float | str | None

# Repeated rows would add only null components, which are not worth having by the thousand.
_MOST_AS_IF_REPEATED = 100
_ROUNDING = {2: 2.0**-10, 4: 2.0**-23}


def pca(
    data: Any,
    n_components: NComponents = None,
    *,
    scale: bool = False,
    center: bool = True,
    ddof: int = 1,
    whiten: bool = False,
    weights: Any = None,
    columns: Any = None,
    missing: Missing = "error",
) -> PCAResult:
    """Return the principal components of ``data``, whose rows are the samples.

    Args:
        data: nested lists, an array, a frame, a sparse matrix, a path, an iterator of blocks, or
            ``Moments``. It is never changed.
        n_components: a count, a share of the variance between 0 and 1, or the name of a rule:
            "kaiser", "broken-stick", "parallel" or "mle". None keeps all.
        scale: analyse the correlation matrix, so that the columns' units do not matter.
        center: subtract the mean.
        ddof: variances are divided by n - ddof.
        whiten: make ``transform`` give scores of unit variance.
        weights: a frequency for each row, or the name of the column that holds them.
        columns: names, or positions from 0, of the columns to analyse.
        missing: what to do about NaN: "error", "drop" the row, or "impute".
    """
    source = open_source(data, columns, weights, missing)
    result = fit_source(source, n_components, scale, center, ddof, whiten, missing).result
    library = frame_library(data)
    return replace(result, library=library) if library else result


def frame_library(data: Any) -> str | None:
    """Return "pandas", "polars" or "pyarrow" for a frame of that library."""
    known = {"pandas", "polars", "pyarrow"}
    return min(libraries_of(data) & known, default=None) if is_frame(data) else None


def open_source(data: Any, columns: Any, weights: Any, missing: Missing) -> Source:
    return as_source(data, columns, weights, checked_missing(missing) == "drop")


class Fit(NamedTuple):
    """A result, and the solver's answer behind it, which may hold more axes than were kept."""

    result: PCAResult
    solution: Solution


def fit_source(
    source: Source,
    n_components: NComponents,
    scale: bool = False,
    center: bool = True,
    ddof: int = 1,
    whiten: bool = False,
    missing: Missing = "error",
) -> Fit:
    scale, center, filling = bool(scale), bool(center), None
    if missing == "impute":
        from mainaxis.core.impute import impute

        check_early(n_components)
        count = int(n_components) if isinstance(n_components, int | np.integer) else None
        source, filling = impute(source, count, scale, center)
    if isinstance(source, Matrix):
        request, n_possible = _request(*source.shape, source.weight, n_components, ddof)
        request = request._replace(scale=scale, center=center)
        solution, plan = solve(source, request)
    else:
        check_early(n_components)
        factor = Factor.of_source(source)
        weight, p = factor.centre.weight, len(factor.centre.origin)
        request, n_possible = _request(factor.n_rows, p, weight, n_components, ddof)
        request = request._replace(scale=scale, center=center)
        solution, plan = solve_factor(factor, request)
    weight, mean, remainder = solution.centre.renormalised()
    shrink, dtype = (weight - ddof) ** -0.5, source.dtype
    values, components = _settled(solution, request, scale)
    result = PCAResult(
        components=components,
        deviations=values[:n_possible] * (1.0 if scale else shrink),
        column_deviations=solution.norms * shrink,
        mean=mean,
        mean_remainder=remainder,
        n_samples=int(weight) if weight == int(weight) else weight,
        n_possible=n_possible,
        plan=plan,
        scaled=scale,
        centered=center,
        ddof=int(ddof),
        whiten=bool(whiten),
        missing=missing,
        rounding=_ROUNDING.get(dtype.itemsize, 2.0**-52) if dtype.kind == "f" else 0.0,
        names=source.names,
        input_width=source.input_width,
        notes=(*source.notes, *(_constant_note(solution.norms, source.names) if scale else ())),
        filling=filling,
    )
    return Fit(_cut_by_rule(result, n_components), solution)


def pca_from_matrix(
    matrix: Any,
    n_components: NComponents = None,
    *,
    n_samples: int | None = None,
    scale: bool = False,
    columns: Sequence[str] | None = None,
) -> PCAResult:
    """Return the principal components of a given covariance or correlation matrix.

    ``scale`` turns covariances into correlations first, and ``columns`` names an array's columns.
    The mean is unknown and taken as zero, so ``transform`` expects rows that are already centred.
    """
    from mainaxis.core.solvers import given

    values, names, notes = _square(matrix, columns)
    p = len(values)
    if n_samples is not None and not (isinstance(n_samples, int | np.integer) and n_samples > 1):
        raise InputError(f"n_samples is {n_samples!r}. Give a whole number of at least 2.")
    request = _count_or_all(n_components, p, "the matrix has")
    solution, negative = given.solve(values, names or variable_names(p), scale)
    deviations, components = _settled(solution, request, scale)
    notes += [Note("fit.negative", value=negative)] if negative else []
    notes += _constant_note(solution.norms, names) if scale else ()
    plan = Plan("matrix", "the matrix was given", 40 * p * p)
    result = PCAResult(
        components,
        deviations,
        solution.norms,
        *solution.centre[1:],
        n_samples=None if n_samples is None else int(n_samples),
        n_possible=p,
        plan=plan,
        scaled=bool(scale),
        names=names,
        notes=tuple(notes),
    )
    return _cut_by_rule(result, n_components)


def _square(matrix: Any, columns: Any) -> tuple[Floats, Sequence[str] | None, list[str]]:
    if isinstance(matrix, str | os.PathLike):
        from mainaxis.files.square import read_matrix

        square = read_matrix(matrix)
        return square.values, square.columns, [*square.notes]
    source = as_source(matrix, columns)
    if not isinstance(source, Matrix) or source.shape[0] != source.shape[1]:
        size = " x ".join(map(str, getattr(source, "shape", "np")))
        raise InputError(f"The matrix is {size}, not square. For a table of data, call pca.")
    values = np.vstack([rows for rows, _ in source.slices()])
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise InputError(
            f"The matrix has {values[row, column]} in row {row}, column {column} (counting from "
            "0). Fill in that entry."
        )
    return values, source.names, [*source.notes]


def require_rows(n_rows: int, weight: float, ddof: int) -> None:
    if not isinstance(ddof, int | np.integer) or ddof < 0:
        raise InputError(f"ddof is {ddof!r}. Give 1 to divide by n - 1, or 0 to divide by n.")
    if n_rows < 2:
        raise InputError(
            f"The data has {'only one row' if n_rows else 'no rows'} to analyse, and a variance "
            "needs at least two. Rows of weight 0 and dropped rows do not count. If your samples "
            "are in columns, transpose the data."
        )
    if weight - ddof <= 1e-9 * weight:
        raise InputError(
            f"The divisor n - ddof is {weight:g} - {ddof}, which is not positive. With weights, n "
            "is their sum: pass ddof=0 for weights that are not frequencies."
        )


def _request(
    n: int, p: int, weight: float, n_components: NComponents, ddof: int
) -> tuple[Request, int]:
    require_rows(n, weight, ddof)
    n_possible = min(p, max(n, min(math.ceil(weight), _MOST_AS_IF_REPEATED)))
    holder = "the columns allow only" if n_possible == p else "the rows allow only"
    return _count_or_all(n_components, n_possible, holder), n_possible


def _count_or_all(n_components: NComponents, most: int, holder: str) -> Request:
    """A rule needs every component before it can choose."""
    if isinstance(n_components, str):
        from mainaxis.core.rules import rule_named

        rule_named(n_components)
        return Request(most)
    return checked_count(n_components, most, holder)


def check_early(n_components: NComponents) -> None:
    """A stream may be long and cannot be read again, so a senseless request is refused first."""
    is_count = isinstance(n_components, int | np.integer) and not isinstance(n_components, bool)
    if not is_count:
        _count_or_all(n_components, 1, "")


def _settled(solution: Solution, request: Request, scale: bool) -> tuple[Floats, Floats]:
    count = request.count
    if request.share is not None:
        norms = np.sign(solution.norms) if scale else solution.norms
        shares = np.square(solution.values / column_norms(norms[:, None]))
        count = min(request.count_given(shares, 1.0), len(solution.axes))
    return settle(solution.values, solution.axes, count)


def _cut_by_rule(result: PCAResult, n_components: NComponents) -> PCAResult:
    if not isinstance(n_components, str):
        return result
    from mainaxis.core.rules import rule_named

    if count := rule_named(n_components)(spectrum_of(result)):
        return result.keep(count)
    note = Note("stats.none_stands_out", rule=n_components)
    return replace(result.keep(1), notes=(*result.notes, note))


def spectrum_of(result: PCAResult) -> Spectrum:
    """Return what rules look at. The result must have seen every eigenvalue."""
    from mainaxis.core.rules import Spectrum

    sizes, count = result.deviations / result.total_deviation, result.rank
    if count == result.n_components:  # later values were not refined, so rounding is larger there
        count = max(count, int(np.count_nonzero(sizes > max(1e-7, 4 * result.rounding))))
    columns = (result.column_deviations / result.scale / result.total_deviation) ** 2
    varying = columns[result.column_deviations > 0]
    return Spectrum(sizes[:count] ** 2, len(varying), result.n_samples, varying)


def _constant_note(norms: Floats, names: Sequence[str] | None) -> tuple[str, ...]:
    if norms.all():
        return ()
    names = names or variable_names(len(norms))
    constant = [names[column] for column in np.flatnonzero(norms == 0).tolist()]
    return (Note("fit.constant", count=len(constant), names=constant),)
