"""Finds the point that a function leaves where it is."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from mainaxis.arrays import Floats

_TOLERANCE, MOST_STEPS = 1e-12, 5_000
_STALLED, _PATIENCE = 1e-8, 10  # steps this small that no longer shrink are rounding
_SMOOTH, _DEPTH = 1e-2, 8  # extrapolate from so many steps, once they are this small


def settles(step: Callable[[Floats], Floats], point: Floats) -> bool:
    """Call ``step`` until it returns its argument, with Anderson's extrapolation."""
    images: list[Floats] = []
    moves: list[Floats] = []
    least, idle, last, plain_until = np.inf, 0, np.inf, 0
    for count in range(MOST_STEPS):
        image = step(point)
        move = image - point
        size = float(np.abs(move).max())
        least, idle = (size, 0) if size < least else (least, idle + 1)
        if size < _TOLERANCE or (size < _STALLED and idle > _PATIENCE):
            return True
        if idle > _PATIENCE and count > plain_until:
            # Extrapolation is drawn to saddles too. Plain steps lead away from them.
            least, idle, plain_until = np.inf, 0, count + count // 2
        if size > _SMOOTH or size > 2 * last or count <= plain_until:
            images, moves = [], []
        images, moves, last = [*images[-_DEPTH:], image], [*moves[-_DEPTH:], move], size
        point = image
        if len(moves) > 1:
            mixture = np.linalg.lstsq(np.diff(moves, axis=0).T, move, rcond=1e-10)[0]
            leap = mixture @ np.diff(images, axis=0)
            point = image - leap * min(1, 0.3 / max(float(np.abs(leap).max()), 1e-300))
    return False
