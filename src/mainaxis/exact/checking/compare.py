"""Whether part of an answer is what a route gives, allowing for rounding, signs and ties."""

from __future__ import annotations

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.exact.checking.answers import BY_COMPONENT, Part
from mainaxis.exact.checking.routes import Route
from mainaxis.exact.checking.written import NOISE, Written


def expected(part: Part, route: Route) -> Floats:
    """Return what ``route`` gives for ``part``. Where there is a choice, return the nearest."""
    written = part.written.values
    if part.step == "components":
        return nearest(written, route.space(part.component))
    if part.step == "scores":
        return nearest(written, route.axes(part.component) @ route.standardised.T)
    values: Floats = getattr(route, part.step)
    return values[: len(written)]


def nearest(vector: Floats, rows: Floats) -> Floats:
    """Return the combination of ``rows``, with weights of length 1, that is nearest ``vector``.

    The rows are perpendicular and equally long. If there is one, this only chooses its sign.
    """
    weights = rows @ vector
    if not weights.any():
        return np.asarray(rows[0])
    weights = weights / np.abs(weights).max()
    return np.asarray(weights / np.linalg.norm(weights) @ rows)


def fits(part: Part, route: Route) -> bool:
    values, room = part.written
    target = expected(part, route)
    if part.step == "scores":  # A score that should be zero keeps the rounding of its sum.
        room = room + NOISE * np.abs(route.standardised).max()
    own = route.vectors.get(part.component) if part.step == "scores" else None
    if is_tied(part, route) and own is None:
        # Rounding has also moved the vector within its eigenspace, where any place is right.
        return bool(np.linalg.norm(values - target) <= np.linalg.norm(room + NOISE))
    if own is not None and (route.astray or is_tied(part, route)):
        # The scores may come from the unrounded vector, which no other route knows.
        room = room + np.abs(route.standardised) @ own.room
    if Written(values, room).matches(target):
        return True
    by_hand = route.solved_by_hand(part.component) if part.step == "components" else ()
    return any(part.written.matches(nearest(values, axis[None])) for axis in by_hand)


def is_tied(part: Part, route: Route) -> bool:
    return part.step in BY_COMPONENT and len(route.space(part.component)) > 1


def are_perpendicular(first: Written, second: Written) -> bool:
    slack = np.abs(first.values) @ second.room + first.room @ (np.abs(second.values) + second.room)
    noise = NOISE * np.linalg.norm(first.values) * np.linalg.norm(second.values)
    return bool(abs(first.values @ second.values) <= slack + noise)


def multiple(written: Written, target: Floats) -> float | None:
    """Return the number of times that ``written`` is ``target``, if it is a multiple of it."""
    if not (target.any() and written.values.any()):
        return None
    size = np.abs(target).max()
    factor = float(written.values @ (target / size) / (target @ (target / size)))
    error = np.linalg.norm(written.values - factor * target)
    allowed = np.linalg.norm(written.room) + NOISE * np.linalg.norm(written.values)
    return factor if error <= allowed else None
