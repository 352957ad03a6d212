"""A Spark column of arrays or ML vectors, from Arrow to a matrix without a loop over rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from mainaxis.arrays import Array
from mainaxis.core.dense import Dense
from mainaxis.errors import RowError
from mainaxis.sources.layout import Layout
from mainaxis.sources.tables import table_matrix

_DENSE = 1  # in the field "type" of an ML vector


@dataclass(frozen=True)
class VectorLayout(Layout):
    """``columns`` is the name of the one column. A null in it is a row of gaps."""

    weights: str | None = None

    @property
    def needed(self) -> list[str]:
        return [self.columns, *([] if self.weights is None else [self.weights])]

    def _matrix(self, rows: Any, weights: Any) -> Dense:
        column = rows[self.columns]
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
        values = self._sparse(column) if pa.types.is_struct(column.type) else self._dense(column)
        if self.weights is not None:
            weights = table_matrix(rows, [self.weights]).data[:][:, 0]
        return table_matrix(values, None, weights, self.drop_gaps)

    def _dense(self, lists: Any) -> Array:
        self._require_width(_numbers(lists.value_lengths().fill_null(self.width)))
        present = _numbers(lists.flatten()).reshape(-1, self.width)
        if not lists.null_count:
            return present
        values = np.full((len(lists), self.width), np.nan, present.dtype)
        values[_numbers(lists.is_valid())] = present
        return values

    def _sparse(self, vectors: Any) -> Any:
        import scipy.sparse

        kinds, sizes, indices, values = vectors.flatten()
        is_dense = _numbers(kinds) == _DENSE
        counts = _numbers(values.value_lengths().fill_null(0))
        self._require_width(np.where(is_dense, counts, _numbers(sizes.fill_null(self.width))))
        if is_dense.all():
            return self._dense(values)
        positions = np.empty(counts.sum(), np.int32)
        in_dense = np.repeat(is_dense, counts)
        positions[in_dense] = np.tile(np.arange(self.width), np.count_nonzero(is_dense))
        positions[~in_dense] = _numbers(indices.flatten())
        parts = _numbers(values.flatten()), positions, np.append(0, np.cumsum(counts))
        matrix = scipy.sparse.csr_array(parts, shape=(len(vectors), self.width))
        if not vectors.null_count:
            return matrix
        nulls = np.flatnonzero(_numbers(vectors.is_null()))
        gaps = np.full(len(nulls), np.nan), (nulls, np.zeros_like(nulls))
        return matrix + scipy.sparse.csr_array(gaps, shape=matrix.shape)

    def _require_width(self, lengths: Array) -> None:
        for row in np.flatnonzero(lengths != self.width)[:1]:
            raise RowError(
                "Row ",
                row,
                f" (counting from 0) has {lengths[row]} values in {self.columns!r}, but others "
                f"have {self.width}. Give every row the same length.",
            )


def _numbers(array: Any) -> Array:
    """Nulls come out as NaN."""
    return np.asarray(array.to_numpy(zero_copy_only=False))
