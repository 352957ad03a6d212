"""Frames of pandas, Polars and Arrow: numeric columns go in, and labelled frames come out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from mainaxis.arrays import Array
from mainaxis.core.dense import Dense
from mainaxis.errors import InputError
from mainaxis.kernels.cross import SMALL
from mainaxis.kernels.rows import Columns, Rows
from mainaxis.messages import Note
from mainaxis.sources.arrays import as_number, column_of_numbers
from mainaxis.sources.selection import find_columns

_TEXT_SAMPLE = 200
_PLAIN_POLARS = {
    "Float32",
    "Float64",
    *(f"{u}Int{bits}" for u in ("", "U") for bits in (8, 16, 32, 64)),
}


class EveryColumn(NamedTuple):
    """As ``columns``, insists on all of a frame's, whose ``names`` need not be read again."""

    names: list[str]


def frame_matrix(data: Any, columns: Any, weights: Any) -> tuple[Dense, Any]:
    """Return the matrix and the weights, which may have been given as a column's name."""
    frame, is_every = _eager(data), isinstance(columns, EveryColumn)
    names = columns.names if is_every else column_names(frame)
    if not nw.dependencies.is_polars_dataframe(frame) and len(set(names)) < len(names):
        repeated = Counter(names).most_common(1)[0][0]
        raise InputError(f"The frame has several columns named {repeated!r}. Rename them.")
    every: Sequence[int] = range(len(names))
    is_every |= columns is None or (type(columns) is list and columns == names)
    chosen = every if is_every else find_columns(columns, names)
    if isinstance(weights, str):
        [position] = find_columns(weights, names)
        weights = _numbers(*_series(frame, [position]))
        chosen = [other for other in chosen if other != position]
    whole = _wide_polars_values(frame) if chosen == every else None
    others, left_out = _other_columns(frame) if whole is None else set(), []
    if others and columns is None:
        unused = _not_numeric(frame, [at for at in chosen if at in others])
        left_out = [names[at] for at in sorted(unused)]
        chosen = [at for at in chosen if at not in unused]
    if not chosen:
        raise InputError("The frame has no numeric column. Convert its columns to numbers.")
    if not others or others.isdisjoint(chosen):
        rows = _plain_values(frame, chosen) if whole is None else whole
    else:
        rows = _side_by_side([*map(_numbers, _series(frame, chosen))])
    matrix = Dense(rows)
    matrix.names = names if chosen == every else [names[at] for at in chosen]
    matrix.wrap = partial(labelled, frame)
    if left_out:
        matrix.notes = (Note("fit.not_numeric", count=len(left_out), names=left_out),)
    return matrix, weights


def frame_of(library: Any, values: Array, columns: Sequence[str], index: Any = None) -> Any:
    """Return a frame of "pandas", "polars" or "pyarrow". Only pandas has an ``index``."""
    if library == "pandas":
        import pandas

        return pandas.DataFrame(values, index, list(columns), copy=False)
    return nw.from_numpy(values, list(columns), backend=library).to_native()


def labelled(like: Any, values: Array, names: Sequence[str]) -> Any:
    """Return ``values`` as a frame of the same library as ``like``, with its index."""
    if nw.dependencies.is_pandas_dataframe(like):
        return type(like)(values, index=like.index, columns=list(names), copy=False)
    return frame_of(nw.get_native_namespace(like), values, names)


def column_names(frame: Any) -> list[str]:
    if nw.dependencies.is_polars_dataframe(frame):
        return frame.columns
    is_arrow = type(frame).__name__ in ("Table", "RecordBatch")
    names = frame.column_names if is_arrow else frame.columns
    return [*map(str, names.tolist() if hasattr(names, "tolist") else names)]


def _eager(data: Any) -> Any:
    if type(data).__name__ == "RecordBatch":
        import pyarrow

        return pyarrow.Table.from_batches([data])
    return data.collect() if type(data).__name__ == "LazyFrame" else data


def _series(frame: Any, positions: Sequence[int]) -> list[Any]:
    wrapped = nw.from_native(frame, eager_only=True)
    keys = wrapped.columns
    return [wrapped.get_column(keys[position]) for position in positions]


def _wide_polars_values(frame: Any) -> Array | None:
    """Polars is slower to list many columns' types than their values, so a row speaks for them."""
    if not (nw.dependencies.is_polars_dataframe(frame) and 0 < frame.height < frame.width):
        return None
    import polars

    with suppress(polars.exceptions.InvalidOperationError):  # 128-bit integers
        if {*map(type, frame.row(0))} <= {int, float} and (values := frame.to_numpy()).dtype != "O":
            return values
    return None


def _other_columns(frame: Any) -> set[int]:
    """Find the columns that are not plain numbers, which their own library hands over quickly."""
    if nw.dependencies.is_pandas_dataframe(frame):
        kinds = frame.dtypes.tolist()
        others = {t for t in set(kinds) if not (isinstance(t, np.dtype) and t.kind in "iuf")}
    elif nw.dependencies.is_polars_dataframe(frame):
        kinds = [*map(type, frame.dtypes)]
        others = {kind for kind in set(kinds) if kind.__name__ not in _PLAIN_POLARS}
    else:
        return set(range(frame.shape[1]))
    return {at for at, kind in enumerate(kinds) if kind in others} if others else set()


def _plain_values(frame: Any, chosen: Sequence[int]) -> Rows:
    is_pandas = nw.dependencies.is_pandas_dataframe(frame)
    is_whole = chosen == range(frame.shape[1])
    if not _is_long(frame.shape[0], len(chosen)):
        picked = frame if is_whole else (frame.iloc if is_pandas else frame)[:, chosen]
        return np.asarray(picked.to_numpy())
    if not is_pandas:
        return _side_by_side([frame.to_series(at).to_numpy() for at in chosen])
    if is_whole and np.may_share_memory(frame[:1].to_numpy(), frame.iloc[:, 0]):
        return np.asarray(frame.to_numpy())  # a view of the frame's one block
    return _side_by_side([frame.iloc[:, at].to_numpy() for at in chosen])


def _side_by_side(columns: list[Array]) -> Rows:
    rows = Columns(columns, np.result_type(*{column.dtype for column in columns}))
    return rows if _is_long(*rows.shape) else rows[:]


def _is_long(n: int, p: int) -> bool:
    return n * p >= SMALL and n > 8 * p


def _not_numeric(frame: Any, positions: list[int]) -> set[int]:
    columns = zip(positions, _series(frame, positions), strict=True)
    return {at for at, series in columns if not _is_numeric(series)}


def _is_numeric(series: Any) -> bool:
    """A column of text counts if it is mostly numbers: a stray word must not hide it."""
    dtype = series.dtype
    if dtype.is_numeric() or dtype == nw.Boolean:
        return True
    if dtype not in (nw.String, nw.Object, nw.Unknown):
        return False
    cells = series.drop_nulls()
    sample = cells[np.arange(0, len(cells), 1 + len(cells) // _TEXT_SAMPLE)].to_list()
    n_numbers = sum(isinstance(cell, complex) or as_number(cell) is not None for cell in sample)
    if 2 * n_numbers <= len(sample):
        return False
    # Digits stored as text throughout are codes or labels.
    return dtype != nw.String or any(as_number(cell) is None for cell in cells.to_list())


def _numbers(series: Any) -> Array:
    dtype = series.dtype
    if dtype.is_temporal():
        raise InputError(f"The column {series.name!r} holds dates or times. Convert it to numbers.")
    if dtype in (nw.Decimal, nw.Int128, nw.UInt128) or (
        dtype == nw.Boolean and series.null_count()
    ):
        series = series.cast(nw.Float64)
    values: Array = series.to_numpy()
    if values.ndim > 1:
        raise InputError(f"The column {series.name!r} holds arrays. Give each entry a column.")
    if values.dtype.kind in "biuf":
        return values
    cells = values.astype(object)
    cells[series.is_null().to_numpy()] = None
    return column_of_numbers(cells, repr(series.name))
