"""What a picture is to show: the caller's choices, checked, and the largest of many."""

from __future__ import annotations

from typing import Any

import numpy as np

from mainaxis.arrays import Array, Floats
from mainaxis.errors import InputError
from mainaxis.names import component_name
from mainaxis.result import PCAResult


def positions_of(result: PCAResult, components: Any, count: int | None = None) -> list[int]:
    """Return the positions of ``components``, which are numbered from 1 like their names."""
    numbers = np.atleast_1d(components)
    if numbers.dtype.kind not in "iu" or numbers.ndim > 1 or count not in (None, len(set(numbers))):
        wanted = "two different numbers, such as (1, 2)" if count else "numbers, such as (1, 2, 3)"
        raise InputError(f"Cannot draw the components {components!r}. Give {wanted}.")
    for number in numbers:
        if number < 1:
            raise InputError(f"There is no component {number}: they are numbered from 1.")
        if number > result.n_components:
            advice = "Keep more" if number <= result.n_possible else "The data has no more"
            raise InputError(
                f"This picture needs {component_name(number - 1)}, but the result stops at "
                f"{result.component_names[-1]}. {advice}."
            )
    return [int(number) - 1 for number in numbers]


def checked_number(count: Any, name: str, least: int = 0) -> int:
    if not isinstance(count, int | np.integer) or count < least:
        raise InputError(f"{name} is {count!r}. Give a whole number, {least} or more.")
    return int(count)


def check_word(word: Any, name: str, *words: str) -> None:
    if word not in words:
        *others, last = (f'"{each}"' for each in words)
        raise InputError(f"{name} is {word!r}. Choose {', '.join(others)} or {last}.")


def largest(values: Floats, count: int) -> Array:
    """Return the positions of the ``count`` largest values, the largest first."""
    some = np.arange(len(values))
    if len(values) > count:
        some = np.sort(np.argpartition(-values, count)[:count])
    return some[np.argsort(-values[some], kind="stable")]
