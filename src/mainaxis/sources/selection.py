"""Which columns and rows of a table in memory take part, and with what weights."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from mainaxis.arrays import Array, Floats
from mainaxis.core.dense import Dense
from mainaxis.errors import InputError, RowError
from mainaxis.messages import Note, spelt
from mainaxis.names import variable_names


class Fitted(NamedTuple):
    """The columns of earlier data, which later data has to match."""

    names: Sequence[str] | None
    input_width: int | None

    def in_named_data(self, width: int | None = None) -> Sequence[str | int] | None:
        if not self.input_width:
            return self.names
        return (
            find_columns(self.names, variable_names(width)) if width == self.input_width else None
        )

    def in_unnamed_data(self, width: int) -> Sequence[str] | None:
        return self.names if width == self.input_width else None


def listed(columns: Any) -> list[Any]:
    single = isinstance(columns, str) or not isinstance(columns, Iterable)
    return [columns] if single else list(columns)


def find_columns(columns: Any, names: Sequence[str]) -> list[int]:
    """Return the positions of columns given by name, or by position from 0. A name wins."""
    known = {name: position for position, name in enumerate(names)}
    positions = []
    for column in listed(columns):
        if isinstance(column, bool | np.bool_):
            raise InputError("columns takes names or positions, not a mask of True and False.")
        if str(column) in known:
            positions.append(known[str(column)])
        elif isinstance(column, Integral) and -len(names) <= int(column) < len(names):
            positions.append(int(column) % len(names))
        else:
            raise _no_such_column(column, names)
    if not positions:
        raise InputError("columns is empty. Name at least one, or leave it out to take all.")
    position, times = Counter(positions).most_common(1)[0]
    if times > 1:
        raise InputError(f"The column {names[position]!r} is asked for twice. Give it once.")
    return positions


def _no_such_column(column: object, names: Sequence[str]) -> InputError:
    from difflib import get_close_matches

    close = get_close_matches(str(column), names[:5000], n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"It has {spelt([*map(repr, names)], 'en')}."
    return InputError(f"The data has no column {column!r}. {hint}")


def unmasked(data: Any) -> Array:
    """Return ``data`` as an array, with NaN for each masked value."""
    rows = data if isinstance(data, list | tuple) else [data]
    if not (len(rows) and isinstance(rows[0], np.ndarray) and hasattr(rows[0], "mask")):
        return np.asarray(data)
    masked = np.ma.array(data)
    return np.where(masked.mask, np.nan, masked.data) if masked.mask.any() else masked.data


def checked_weights(weights: Any, n_rows: int | None = None) -> Floats:
    try:
        values = unmasked(weights)
        casting: Any = "unsafe" if values.dtype == object else "same_kind"
        values = values.astype(np.float64, casting=casting, order="C", copy=False)
    except (TypeError, ValueError) as error:
        raise InputError("weights must be real numbers, one for each row.") from error
    if values.ndim != 1 or n_rows not in (None, len(values)):
        rows = "the" if n_rows is None else f"the {n_rows:,}"
        raise InputError(f"weights has shape {values.shape}. Give one for each of {rows} rows.")
    if len(values) and not (values.min() >= 0 and values.max() < 1e100):
        row = int(np.argmin((values >= 0) & (values < 1e100)))
        advice = "Weights are frequencies, so they must be finite and not negative."
        raise RowError("The weight of row ", row, f" (counting from 0) is {values[row]}. {advice}")
    return values


def with_rows(whole: Dense, weights: Any, drop_gaps: bool) -> Dense:
    """Return the rows that count: those of positive weight and, if so asked, without gaps."""
    counted = np.ones(whole.shape[0], bool)
    if weights is not None:
        weights = checked_weights(weights, whole.shape[0])
        whole.weights, whole.weight, counted = weights, float(weights.sum()), weights > 0
    if drop_gaps:
        complete = whole.complete_rows()
        if n_dropped := int(np.count_nonzero(counted & ~complete)):
            whole.notes = (*whole.notes, Note("fit.dropped", count=n_dropped))
        counted &= complete
    if counted.all():
        return whole
    rows = np.flatnonzero(counted)
    part = whole.taking(rows, None if weights is None else weights[rows])
    part.names, part.input_width, part.notes = whole.names, whole.input_width, whole.notes
    part.column_numbers = whole.column_numbers
    part.row_number = lambda row: whole.row_number(int(rows[row]))
    return part


def require_complete_rows(whole: Dense) -> None:
    """Name the emptiest column, if gaps leave fewer than two rows of a longer table."""
    if np.count_nonzero(whole.complete_rows()) >= min(2, whole.shape[0]):
        return
    gaps = np.sum([np.isnan(rows).sum(axis=0) for rows, _ in whole.slices()], axis=0)
    name = (whole.names or variable_names(len(gaps)))[int(gaps.argmax())]
    raise InputError(
        f"Dropping the rows with gaps leaves fewer than two. The emptiest column is {name!r}, with "
        f"{gaps.max():,} of {whole.shape[0]:,} values missing. Leave it out, or pass "
        'missing="impute".'
    )
