"""Checks of the arguments that several statistics take."""

import numpy as np

from mainaxis.errors import InputError


def checked_level(level: float) -> float:
    if not (isinstance(level, float | np.floating) and 0.5 <= level < 1):
        raise InputError(f"The level is {level!r}. Give a share from 0.5 to below 1, such as 0.95.")
    return float(level)


def checked_seed(seed: int) -> int:
    if not (isinstance(seed, int | np.integer) and seed >= 0):
        raise InputError(f"The seed is {seed!r}. Give a whole number, 0 or more.")
    return int(seed)
