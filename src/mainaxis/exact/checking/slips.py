"""What went wrong: the usual slips by name, or else the place of the first difference."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.exact.checking.answers import BY_COMPONENT, Part
from mainaxis.exact.checking.compare import expected, fits, multiple, nearest
from mainaxis.exact.checking.routes import Route
from mainaxis.exact.checking.written import Written
from mainaxis.messages import Note

_NEARLY = 0.01  # An error this small, beside the largest entry, may come from rounding too early.


def misshapen(part: Part, route: Route) -> Note | None:
    work, shape = route.working, part.written.values.shape
    if len(shape) == 2:
        if shape == (work.p, work.p):
            return None
        slip = "samples_for_variables" if shape == (work.n, work.n) else "shape"
        return Note(f"check.{slip}", rows=shape[0], columns=shape[1], p=work.p)
    if part.step == "scores":
        return None if shape == (work.n,) else Note("check.count_scores", count=shape[0], n=work.n)
    enough = shape == (work.p,) or (part.step == "eigenvalues" and shape[0] < work.p)
    return None if enough else Note("check.count", count=shape[0], p=work.p)


def named(slip: str, route: Route) -> Note:
    work = route.working
    return Note(f"check.{slip}", n=work.n, less=work.n - 1, divisor=work.divisor)


def slips(part: Part, step: Sequence[Part], route: Route) -> Iterator[Note]:
    """Yield the slips within one ``step`` that would turn what ``route`` gives into ``part``."""
    for slip, values in _miscalculations(part, route):
        if part.written.matches(values):
            yield named(slip, route)
    if part.step not in BY_COMPONENT:
        return
    if part.step == "components" and (length := multiple(part.written, expected(part, route))):
        slip = "rounding" if abs(length - 1) < 2 * _NEARLY else "not_normalised"
        yield Note(f"check.{slip}", length=_spelt(length))
    if (other := really(part, route)) is not None:
        yield Note("check.order", other=other + 1)
    if part.step == "components" and _is_transposed(step, route):
        yield Note("check.columns")


def really(part: Part, route: Route) -> int | None:
    """Return the other component that ``part`` belongs to, if there is one."""
    for other in range(route.working.p):
        moved = part._replace(component=other)
        if other == part.component or not part.written.values.any():
            continue
        if part.step == "scores" and fits(moved, route):
            return other
        if part.step == "components" and multiple(part.written, expected(moved, route)):
            return other
    return None


def difference(part: Part, own: Route, right: Route) -> Note:
    """Describe how ``part`` differs from what the answer's ``own`` earlier steps give."""
    written, target = part.written, expected(part, own)
    nearly = np.minimum(4 * written.room, written.room + _NEARLY * np.abs(target).max())
    if Written(written.values, nearly).matches(target):
        return Note("check.rounding")
    if part.step == "components":
        return Note("check.not_eigenvector")
    if part.step == "scores" and (factor := multiple(written, target)):
        return Note("check.factor", factor=_spelt(factor))
    place = tuple(np.argwhere(~written.agrees(target))[0].tolist())
    where = Note(
        f"check.at_{part.step if len(place) == 1 else 'matrix'}", i=place[0] + 1, j=place[-1] + 1
    )
    value = written.values[place]
    # A decimal is quoted as it was written, and what it should be gets as many digits.
    digits = next((count for count in range(5, 13) if float(f"{value:.{count}g}") == value), 5)
    given, due, true = (
        _spelt(x, digits) for x in (value, target[place], expected(part, right)[place])
    )
    key = "check.entry" if due == true or not own.astray else "check.entry_astray"
    return Note(key, where=where, given=given, due=due, true=true)


def _miscalculations(part: Part, route: Route) -> Iterator[tuple[str, Floats]]:
    work, values = route.working, part.written.values
    if part.step == "mean":
        yield "mean_sum", route.mean * work.n
        yield "mean_divisor", route.mean * work.n / (work.n - 1)
    elif part.step == "scatter":
        yield "scatter_divided", route.scatter / work.n
        yield "scatter_divided", route.scatter / (work.n - 1)
    elif part.step == "covariance" and work.has_samples:
        yield "is_correlation", route.correlation
        yield "scatter_squared", route.scatter @ route.scatter.T / work.divisor
    elif part.step == "correlation":
        yield "no_root", route.correlation**2
        yield "is_covariance", route.covariance
    elif part.step == "eigenvalues":
        places = np.argsort(np.argsort(-values, kind="stable"))
        yield "eigenvalue_order", route.eigenvalues[places]
        yield "eigenvalue_order", route.eigenvalues[::-1][: len(values)]
        yield "eigenvalue_shares", (route.eigenvalues / float(work.trace))[: len(values)]
        yield "eigenvalue_roots", np.sqrt(np.abs(route.eigenvalues[: len(values)]))
    elif part.step == "scores":
        axes, uncentred = route.axes(part.component), route.centred + route.mean
        unit = route.spread if work.scale else 1
        yield "no_centring", nearest(values, axes @ (uncentred / unit).T)
        yield "not_standardised", nearest(values, axes @ route.centred.T)


def _is_transposed(step: Sequence[Part], route: Route) -> bool:
    p = route.working.p
    if len(step) != p or any(part.written.values.shape != (p,) for part in step):
        return False
    values, room = np.transpose([part.written for part in step], (1, 2, 0))
    columns = map(Written, values, room)
    return all(fits(Part("components", each, i), route) for i, each in enumerate(columns))


def _spelt(value: float, digits: int = 5) -> str:
    digits = digits if abs(value) < 1000 else 12
    return f"{value + 0.0:.{digits}g}".replace("-", "−")
