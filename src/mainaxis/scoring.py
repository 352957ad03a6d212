"""What a result multiplies rows by to score them, and in which precision."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from mainaxis.arrays import Array, Floats
from mainaxis.core.centring import Standardiser
from mainaxis.core.dense import Dense
from mainaxis.core.request import Centre
from mainaxis.core.source import Matrix, is_single, working_type
from mainaxis.kernels.product import laid_out, suits_dots

if TYPE_CHECKING:
    from mainaxis.result import PCAResult

# Float32 scores keep four digits if their partial sums are at most this much larger.
_CANCELLATION = 50

Operands = tuple[Floats, Floats, Floats]


class Scoring:
    """The operands are worked out on first use, and kept."""

    def __init__(self, result: PCAResult) -> None:
        self._result = replace(result)  # a copy, so that neither keeps the other alive
        self._kept: dict[tuple[bool, bool], Operands] = {}

    def of(self, rows: Matrix) -> Array:
        single = is_single(rows.dtype) and self._allows_single
        form = single, isinstance(rows, Dense) and suits_dots(rows.data, self._result.n_components)
        if form not in self._kept:
            self._kept[form] = self._operands(*form)
        return rows.project(*self._kept[form], single)

    @cached_property
    def _allows_single(self) -> bool:
        """Not where a score would be a small difference of large terms, or out of range."""
        result, standardiser = self._result, self._standardiser(single=True)
        axes, real = result.components[: result.rank], result.deviations[: result.rank]
        sizes = np.append(result.scale, real)
        if not (sizes.min() > 1e-15 and sizes.max() < 1e15):
            return False
        spreads = np.minimum(np.abs(axes) @ (result.column_deviations / result.scale), real[0])
        means = np.abs(np.cumsum(axes * (standardiser.offset / result.scale), axis=1)).max(axis=1)
        return bool((spreads + means < _CANCELLATION * real).all())

    def _standardiser(self, single: bool) -> Standardiser:
        result = self._result
        centre = Centre(1, result.mean, result.mean_remainder)
        factors = 1 / result.scale if result.scaled else None
        return Standardiser(centre, result.column_deviations, factors, single)

    def _operands(self, single: bool, by_dots: bool) -> Operands:
        result, axes = self._result, self._result.components
        if result.whiten:
            rank, axes = result.rank, np.zeros_like(axes)
            axes[:rank] = result.components[:rank] / result.deviations[:rank, None]
        origin, vectors, shift = self._standardiser(single).operands(axes)
        return origin, laid_out(vectors, working_type(single), by_dots), shift
