"""What solvers and results see of the data, wherever it lives."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any, TypeVar

import numpy as np

from mainaxis.arrays import Array, Floats
from mainaxis.kernels.cross import Cross

Value = TypeVar("Value")


class Source(ABC):
    """Rows of numbers. A source that is no ``Matrix`` is fitted in one ``fold``."""

    names: Sequence[str] | None = None  # of the analysed columns, if the data names them
    input_width: int | None = None  # set if they were picked from so many unnamed ones
    notes: Sequence[str] = ()  # what was assumed or left out; complete once the rows are read
    dtype: np.dtype[Any]

    @abstractmethod
    def map_rows(self, function: Callable[[Matrix], Array], names: Sequence[str]) -> Any:
        """Return ``function`` of each part, row for row, as the kind of object the data came in."""

    @abstractmethod
    def parts(self) -> Iterator[Matrix]:
        """Yield the rows, in parts that fit in memory."""

    def fold(
        self, function: Callable[[Matrix], Value], merge: Callable[[Value, Value], Value]
    ) -> Value:
        """Return ``function`` of each part, merged in order. There is at least one part."""
        return reduce(merge, map(function, self.parts()))


class Matrix(Source):
    """Rows of known shape that can be read many times.

    Below, Z is the data less ``origin``, w holds the rows' weights (1 without ``weights``), and
    Y = Z @ vectors - shift. ``single`` allows float32 arithmetic. Answers are float64 arrays.
    """

    shape: tuple[int, int]
    weight: float  # of all rows
    weights: Floats | None = None
    n_stored: int | None = None  # entries, if the matrix is sparse

    def parts(self) -> Iterator[Matrix]:
        yield self

    @abstractmethod
    def sample(self) -> Floats:
        """Return a few rows from all over the data."""

    def origin(self) -> Floats:
        """Return a point near the mean that equals each constant column's value exactly."""
        sample = self.sample()
        first = sample[0]
        return np.asarray(first + np.add.reduce(sample - first) / len(sample))

    @abstractmethod
    def require_finite(self, *, allow_gaps: bool = False) -> None:
        """Raise an error that names the first missing or infinite value, if there is one."""

    @abstractmethod
    def column_sums(self, origin: Floats) -> tuple[Floats, Floats]:
        """Return wᵀZ and wᵀ(Z * Z)."""

    @abstractmethod
    def cross(self, origin: Floats, single: bool) -> Cross:
        """Return wᵀZ and Zᵀ diag(w) Z."""

    @abstractmethod
    def gram(self, origin: Floats, factors: Floats | None, single: bool) -> Cross:
        """Return the products of the rows of Z * factors with each other, unweighted."""

    @abstractmethod
    def combine_rows(self, origin: Floats, mixtures: Floats, single: bool) -> Floats:
        """Return mixtures @ Z."""

    @abstractmethod
    def normal(self, origin: Floats, vectors: Floats, shift: Floats, single: bool) -> Cross:
        """Return wᵀY and Yᵀ diag(w) Z, in one reading of the data."""

    @abstractmethod
    def projected_scatter(self, origin: Floats, vectors: Floats, shift: Floats) -> Floats:
        """Return Yᵀ diag(w) Y."""

    @abstractmethod
    def project(self, origin: Floats, vectors: Floats, shift: Floats, single: bool) -> Array:
        """Return Y, of ``float_type(dtype)``. Rows with a gap or an infinity are not finite."""

    def are_finite(self, values: Array) -> bool:
        """Judge values from ``project`` by their sum, wherever they are kept."""
        return bool(np.isfinite(float(values.sum())))

    @abstractmethod
    def slices(self) -> Iterator[tuple[Floats, Floats | None]]:
        """Yield the rows and their weights, a modest number at a time."""


def is_single(dtype: np.dtype[Any]) -> bool:
    """Whether data of this type has at most the precision of float32."""
    return dtype.kind == "f" and dtype.itemsize <= 4


def float_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Return the type of the scores of data of type ``dtype``."""
    return working_type(is_single(dtype))


def working_type(single: bool) -> np.dtype[Any]:
    return _SINGLE if single else _DOUBLE


_SINGLE, _DOUBLE = np.dtype(np.float32), np.dtype(np.float64)
