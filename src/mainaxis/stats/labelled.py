"""What statistics answer with: tables that know their rows and columns, and records of them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from mainaxis.arrays import Array, Floats
from mainaxis.document import Block, Document, Paragraph, Table, grid
from mainaxis.errors import InputError
from mainaxis.fit import frame_library
from mainaxis.messages import Note, translated
from mainaxis.result import PCAResult


class Undefined(InputError):
    """The statistic has no value for this data. ``reason`` says why, in any language."""

    def __init__(self, reason: Note) -> None:
        super().__init__(reason)
        self.reason = reason


class Shown(ABC):
    """A statistic that prints itself, in a terminal and in a notebook."""

    @abstractmethod
    def blocks(self, lang: str = "en") -> list[Block]:
        """Return the statistic as part of a document."""

    def __repr__(self) -> str:
        return Document("", self.blocks()).to_text()

    def _repr_html_(self) -> str:
        return Document("", self.blocks()).to_html_fragment()


class Statistic(Shown):
    """One that ``mainaxis fit --json`` can print too."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Return its keys of that object."""


def blocks_or_reason(statistic: Callable[[], Shown], lang: str = "en") -> list[Block]:
    """Return the blocks of ``statistic()``, or one paragraph on why it is undefined."""
    try:
        return statistic().blocks(lang)
    except Undefined as error:
        return [Paragraph(translated(error.reason, lang), "note")]


@dataclass(frozen=True, eq=False, repr=False)
class Labelled(Shown, NDArrayOperatorsMixin):
    """An array with names. ``table["PC1"]`` is a column, and ``table["Murder", "PC1"]`` a cell.

    A vector has one name in ``columns``. ``extra`` holds columns of flags or text, which frames
    and printing show, and which ``np.asarray`` leaves out.
    """

    values: Floats
    rows: Sequence[str] | None  # None numbers them from 0
    columns: Sequence[str]
    corner: str = "variable"  # what a row is
    style: str = "z.4f"
    extra: Mapping[str, Array] = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    @property
    def row_names(self) -> Sequence[str]:
        return () if self.rows is None else self.rows

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype, copy=copy)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(out, Labelled) for out in options.get("out", ())):
            return NotImplemented
        plain = [each.values if isinstance(each, Labelled) else each for each in inputs]
        return getattr(ufunc, method)(*plain, **options)

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.values)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            if key in self.extra:
                return self.extra[key]
            is_column = self.values.ndim == 2 and key in self.columns
            key = (slice(None), key) if is_column else (key,)
        if isinstance(key, tuple) and any(isinstance(part, str) for part in key):
            key = tuple(map(_position, key, (self.row_names, self.columns)))
        return self.values[key]

    def tolist(self) -> Any:
        """Return nested lists, with None for NaN, as JSON needs."""
        cells = self.values.astype(object)
        cells[~np.isfinite(self.values)] = None
        return cells.tolist()

    def to_pandas(self, index: Any = None) -> Any:
        import pandas

        from mainaxis.sources.frames import frame_of

        if index is None and self.rows is not None:
            index = pandas.Index(list(self.rows), name=self.corner)
        if self.values.ndim == 1:
            return pandas.Series(self.values, index, name=self.columns[0])
        frame = frame_of("pandas", self.values, self.columns, index)
        return frame.assign(**self.extra) if self.extra else frame

    def to_frame(self, library: Any) -> Any:
        """Return a frame of "pandas", "polars" or "pyarrow". The last two get a column of names."""
        if library == "pandas":
            return self.to_pandas()
        import narwhals.stable.v2 as nw

        columns: dict[str, Any] = {} if self.rows is None else {self.corner: list(self.rows)}
        columns |= zip(self.columns, self._matrix.T, strict=True)
        for name, cells in self.extra.items():
            columns[name] = cells.tolist() if cells.dtype == object else cells
        return nw.from_dict(columns, backend=library).to_native()

    def as_fitted(self, result: PCAResult) -> Any:
        """Return a frame if ``result`` was fitted to one."""
        return self.to_frame(result.library) if result.library else self

    def like(self, data: Any) -> Any:
        """Return a frame with the index of ``data`` if that is a frame, row for row."""
        library = frame_library(data)
        if library == "pandas":
            return self.to_pandas(data.index)
        return self.to_frame(library) if library else self

    def table(self, caption: str = "", max_rows: int = 40) -> Table:
        numbers, extra = self._matrix, [*self.extra.values()]

        def cell(row: int, column: int) -> str:
            if column < len(self.columns):
                return number(numbers[row, column], self.style)
            return str(extra[column - len(self.columns)][row])

        names: Any = range(len(self)) if self.rows is None else self.rows
        table = grid(names, [*self.columns, *self.extra], cell, caption=caption, max_rows=max_rows)
        return table._replace(rows=[[str(name), *cells] for name, *cells in table.rows])

    def blocks(self, lang: str = "en") -> list[Block]:
        return [self.table(max_rows=40 if self.rows is not None else 20)]

    @property
    def _matrix(self) -> Floats:
        return self.values[:, None] if self.values.ndim == 1 else self.values


def number(value: float, style: str = "z.4f") -> str:
    """Return ``value`` as a table shows it. What is undefined is a dash."""
    return "–" if np.isnan(value) else format(value, style).removesuffix(".")


def style_for(size: float) -> str:
    """Return the style of numbers in the data's own units: four decimals, if these will do."""
    return "z.4f" if 0.1 <= size < 1e8 else "z#.5g"


def ratio(numerator: Any, denominator: Any) -> Floats:
    """Divide, with NaN where the denominator is 0."""
    return np.asarray(numerator / np.where(denominator == 0, np.nan, denominator))


def _position(key: Any, names: Sequence[str]) -> Any:
    if not isinstance(key, str):
        return key
    if key not in names:
        raise KeyError(key)
    return list(names).index(key)
