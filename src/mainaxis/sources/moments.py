"""The one-pass, mergeable statistic behind every streamed or distributed PCA."""

from __future__ import annotations

from copy import copy
from typing import Any, Self

import numpy as np

from mainaxis.arrays import Floats
from mainaxis.core.factor import Factor, Summarised
from mainaxis.errors import InputError
from mainaxis.names import variable_names
from mainaxis.sources.selection import Fitted, find_columns
from mainaxis.sources.stream import Blocks


class Moments(Summarised):
    """Count, mean and scatter of all the rows seen so far. ``pca(moments)`` decomposes them.

    However the rows are cut into blocks, ordered, or shared between objects that are then merged,
    the answer is that of the whole table. Memory is at most about 3p x p numbers.
    """

    def __init__(self, columns: Any = None) -> None:
        self._blocks = Blocks(columns)
        self._factor: Factor | None = None

    @classmethod
    def resuming(cls, factor: Factor, fitted: Fitted, dtype: np.dtype[Any]) -> Self:
        """Return moments that go on from rows that were summarised elsewhere."""
        moments = cls()
        blocks = moments._blocks
        blocks.fitted, blocks.dtype = fitted, dtype
        blocks.width, blocks.n_rows = len(factor.centre.origin), factor.n_rows
        return moments._holding(factor)

    def update(self, block: Any, weights: Any = None) -> Self:
        """Add a block of rows, or one row. After an error, the moments are as they were."""
        matrix, n_rows = self._blocks.read(block, weights)
        factor = Factor.of(matrix)
        factor = factor if self._factor is None else self._factor.merge(factor)
        self._blocks.accept(matrix, n_rows)
        return self._holding(factor)

    def merge(self, other: Moments) -> Self:
        """Add the rows that ``other`` has seen. It is left as it was."""
        if not isinstance(other, Moments):
            raise InputError("merge takes other Moments. To add rows, call update.")
        if other._factor is None:
            return self
        if self._factor is None:
            self._blocks = copy(other._blocks)
            return self._holding(other._factor)
        theirs = other._factor
        if len(self.columns) != len(other.columns):
            raise InputError(
                f"Moments of {len(self.columns)} and of {len(other.columns)} columns cannot merge."
            )
        if self.names and other.names:
            theirs = theirs.reordered(find_columns(self.columns, other.columns))
        factor = self._factor.merge(theirs)
        self._blocks.n_rows += other._blocks.n_rows
        self._blocks.dtype = np.result_type(self.dtype, other.dtype)
        return self._holding(factor)

    @property
    def count(self) -> float:
        """The number of rows, or the sum of their weights."""
        return 0 if self._factor is None else self._factor.centre.weight

    @property
    def mean(self) -> Floats:
        return self.factor.centre.origin.copy()

    @property
    def scatter(self) -> Floats:
        """The sum of the outer products of the centred rows."""
        rows = self.factor.rows()
        return rows.T @ rows

    @property
    def columns(self) -> list[str]:
        return list(self.names or variable_names(self._blocks.width or 0))

    @property
    def factor(self) -> Factor:
        if self._factor is None or not self._factor.n_rows:
            raise InputError("These moments have seen no rows yet. Call update(block) first.")
        return self._factor

    def _holding(self, factor: Factor) -> Self:
        blocks, self._factor = self._blocks, factor
        assert blocks.fitted is not None
        assert blocks.dtype is not None
        (self.names, self.input_width), self.dtype = blocks.fitted, blocks.dtype
        self.notes = blocks.notes
        return self

    def __repr__(self) -> str:
        return f"Moments(count={self.count:,}, {len(self.columns):,} columns)"
