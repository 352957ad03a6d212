"""Every row of the user's data, fitted or not, with its number, label, group and weight."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mainaxis.arrays import Array, Floats
from mainaxis.core.dense import Dense
from mainaxis.core.source import Matrix
from mainaxis.errors import InputError
from mainaxis.files.block import Block, at_least
from mainaxis.files.options import ReadOptions, options_of
from mainaxis.files.table import Table, open_table
from mainaxis.fit import frame_library
from mainaxis.result import PCAResult
from mainaxis.sources import as_source
from mainaxis.sources.file import FileRows
from mainaxis.sources.selection import Fitted, checked_weights, find_columns, listed
from mainaxis.sources.tables import is_frame, is_one_row, is_tensor, one_row

_BLOCK_VALUES = 2_000_000


class Batch(NamedTuple):
    """Consecutive rows, numbered from 1 in a file, and in memory from 0 or by a frame's index."""

    matrix: Matrix
    place: slice  # among all the rows
    numbers: Array
    labels: Array | None = None
    groups: Array | None = None
    weights: Floats | None = None

    def names(self, rows: Array | slice = slice(None)) -> list[str]:
        """Return the labels of these rows, or their numbers where they have none."""
        numbers = self.numbers[rows].tolist()
        if self.labels is None:
            return [*map(str, numbers)]
        pairs = zip(self.labels[rows], numbers, strict=True)
        return [text_of(label) or str(number) for label, number in pairs]

    def by_row(self, values: Floats) -> Floats:
        """Return places with the rows' numbers across, and ``values`` up."""
        return np.column_stack([self.numbers, values])

    def scores(self, result: PCAResult, strict: bool = False) -> Floats:
        """Return the scores. Unless ``strict``, a gap is no error, and scores NaN at worst."""
        scores = result.scores_of(self.matrix, (result if strict else lenient(result)).missing)
        return np.asarray(_on_host(scores), np.float64)


class Rows:
    """The columns of ``data`` that ``result`` was fitted to. Iterating yields batches.

    ``labels``, ``groups`` and ``weights`` each name a column, or hold a value for each row.
    """

    def __init__(
        self,
        result: PCAResult,
        data: Any,
        labels: Any = None,
        groups: Any = None,
        weights: Any = None,
    ) -> None:
        if data is None:
            raise InputError("This needs the rows, and a result holds none. Pass the data.")
        if isinstance(data, Rows):  # they know their roles already
            vars(self).update(vars(data))
            return
        self._fitted = Fitted(result.names, result.input_width)
        if is_path(data):
            reading = reading_of(data, self._fitted.in_named_data(), labels, groups, weights)
            data = open_table(data, reading)
        self.data = one_row(data) if is_one_row(data) else data
        self.table = table = data if isinstance(data, Table) else None
        # The columns that name and group the rows, where there are such.
        self.label = _column_name(labels, table.label if table else None)
        self.group = _column_name(groups, table.group if table else None)
        roles = {"labels": labels, "groups": groups, "weights": weights}
        self.given: dict[str, Any] = _index_of(self.data) | {
            role: _column(self.data, values, role)
            for role, values in roles.items()
            if values is not None and not (table and isinstance(values, str))
        }

    def __iter__(self) -> Iterator[Batch]:
        stop = 0
        for matrix, own in self._parts():
            place = slice(stop, stop := stop + matrix.shape[0])
            if all(len(values) >= stop for values in self.given.values()):
                own["numbers"] = np.arange(place.start, stop) + (self.table is not None)
                own |= {role: values[place] for role, values in self.given.items()}
                yield Batch(matrix, place, **own)
        for role, values in self.given.items():
            if len(values) != stop:
                raise InputError(
                    f"{role} has {len(values):,} values for {stop:,} rows. Give one for each row."
                )

    def _parts(self) -> Iterator[tuple[Matrix, dict[str, Any]]]:
        if self.table is None:
            for part in as_source(self.data, fitted=self._fitted).parts():
                yield from ((matrix, {"weights": matrix.weights}) for matrix in _cut(part))
            return
        # Writing a block costs something for each column, however few its rows are.
        width = len(self.table.columns)
        for block in at_least(min(16 * width, _BLOCK_VALUES // width), self.table.blocks()):
            own = {"labels": block.labels, "groups": block.groups, "weights": weights_of(block)}
            yield FileRows(block, self.table.columns), own


def weights_of(block: Block) -> Floats | None:
    """A row without a weight was left out of the fit, like one of weight 0."""
    return None if block.weights is None else np.nan_to_num(block.weights)


def lenient(result: PCAResult) -> PCAResult:
    """Return a result that leaves rows with gaps blank, unless it fills them in.

    Even a fit that allows no gap has passed over those in rows of weight 0.
    """
    return replace(result, missing="drop") if result.missing == "error" else result


def text_of(value: Any) -> str:
    """Return a label or a group as text, which is empty for a missing one."""
    if isinstance(value, str):
        return value
    text = str(np.datetime_as_string(value, "auto") if isinstance(value, np.datetime64) else value)
    return "" if value is None or text in ("nan", "<NA>", "NaT") else text


def is_path(data: Any) -> bool:
    """Whether ``data`` names a file, or several."""
    first = data[0] if isinstance(data, list | tuple) and data else data
    return isinstance(first, str | os.PathLike)


def reading_of(paths: Any, columns: Any, labels: Any, groups: Any, weights: Any) -> ReadOptions:
    """Return the options that ``paths`` carry, with the roles of the columns that are named."""
    roles = {"label": labels, "group": groups, "weights": weights}
    changes: dict[str, Any] = {role: name for role, name in roles.items() if isinstance(name, str)}
    if columns is not None:
        changes |= {"columns": listed(columns), "exclude": None}
    return replace(options_of(paths), **changes)


def _cut(part: Matrix) -> Iterator[Matrix]:
    n, p = part.shape
    height = max(1, _BLOCK_VALUES // p)
    if n <= height or part.n_stored is not None or not isinstance(part, Dense):
        yield part
        return
    for start in range(0, n, height):
        rows = slice(start, start + height)
        block = Dense(part.data[rows], None if part.weights is None else part.weights[rows])
        block.names, block.row_number = part.names, start.__add__
        yield block


def _column(data: Any, given: Any, role: str) -> Array:
    if isinstance(given, str):
        if not is_frame(data):
            raise InputError(f"{role} names a column, but the data is no frame. Pass the values.")
        import narwhals.stable.v2 as nw

        frame = nw.from_native(data).lazy().collect()
        (position,) = find_columns(given, [*map(str, frame.columns)])
        series = frame[frame.columns[position]]
        given = series.to_list() if series.null_count() else series.to_numpy()  # 1 stays no 1.0
    if role == "weights":
        return checked_weights(_on_host(given))
    values = np.asarray(_on_host(given), object if isinstance(given, list | tuple) else None)
    if values.ndim != 1:
        raise InputError(f"{role} must name a column, or hold one value for each row.")
    # As Python objects, NumPy's finest dates would be counts of nanoseconds.
    if values.dtype.kind == "M":
        return np.where(np.isnat(values), "", np.datetime_as_string(values, "auto"))
    return values


def _column_name(given: Any, found: str | None) -> str | None:
    return found if given is None else given if isinstance(given, str) else None


def _index_of(data: Any) -> dict[str, Array]:
    """Return a pandas index as the rows' "labels" or, if it can number them, their "numbers"."""
    if frame_library(data) != "pandas":
        return {}
    index = data.index
    if index.dtype.kind not in "iu":
        return {"labels": np.asarray(index)}
    return {"numbers": np.asarray(index)} if index.is_unique and not index.hasnans else {}


def _on_host(values: Any) -> Any:
    if not is_tensor(values):
        return values
    from mainaxis.sources.device import to_host

    return to_host(values)
