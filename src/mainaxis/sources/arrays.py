"""Nested lists, arrays and sparse matrices, checked and turned into a ``Matrix``."""

from __future__ import annotations

from collections.abc import Sized
from numbers import Complex, Real
from typing import Any

import numpy as np

from mainaxis.arrays import Array, Floats
from mainaxis.core.dense import Dense, cell_error
from mainaxis.errors import InputError
from mainaxis.kernels.rows import Columns
from mainaxis.names import variable_names
from mainaxis.sources.selection import Fitted, find_columns, listed, unmasked

_COMPLEX = "Complex data is not supported. Analyse the real and imaginary parts as two columns."


def array_matrix(data: Any, columns: Any, fitted: Fitted | None, sparse: bool = False) -> Dense:
    table: Any = data if sparse else _as_table(data)
    if table.dtype.kind == "c":
        raise InputError(_COMPLEX)
    if table.dtype.names:
        raise InputError("A structured array is not read. Pass pandas.DataFrame(data) instead.")
    if table.ndim != 2 or not table.shape[1]:
        raise InputError(
            f"The data has shape {table.shape}, but a table of rows and columns is needed. Use "
            "reshape(-1, 1) for one variable, or reshape(len(data), -1) for images."
        )
    width, names, positions = table.shape[1], None, None
    if fitted is not None:
        columns = fitted.in_unnamed_data(width)
    if columns is not None:
        names, positions = _named_or_picked(listed(columns), width)
    if sparse:
        from mainaxis.sources.sparse import Sparse

        matrix: Dense = Sparse(table if positions is None else table.tocsr()[:, positions])
    elif positions is None:
        matrix = Dense(_as_numbers(table, range(width)))
    elif table.dtype.kind in "biuf":
        matrix = Dense(Columns([table[:, position] for position in positions], table.dtype))
    else:
        matrix = Dense(_as_numbers(table[:, positions], positions))
    matrix.names, matrix.column_numbers = names, positions
    matrix.input_width = None if positions is None else width
    return matrix


def _named_or_picked(columns: list[Any], width: int) -> tuple[list[str], list[int] | None]:
    """An array has no names, so one string for each column names them; anything else picks."""
    defaults = variable_names(width)
    all_text = all(isinstance(column, str) for column in columns)
    if all_text and len(set(columns)) == len(columns) == width and set(columns) != set(defaults):
        return columns, None
    positions = find_columns(columns, defaults)
    return [defaults[position] for position in positions], positions


def _as_table(data: Any) -> Array:
    if type(data) is np.ndarray:
        return data
    try:
        table = unmasked(data)
    except ValueError as error:
        lengths = [len(row) if isinstance(row, Sized) else 1 for row in data]
        row = next((row for row, length in enumerate(lengths) if length != lengths[0]), None)
        if row is None:
            raise InputError("A cell of the data holds a list. Give one number a cell.") from error
        raise InputError(
            f"Row {row} (counting from 0) has {lengths[row]} values, but row 0 has {lengths[0]}. "
            "Give every row the same length."
        ) from error
    if not table.ndim:
        raise InputError(f"A {type(data).__name__} is not a table. Pass rows of numbers.")
    return table


def _as_numbers(table: Array, column_numbers: Any) -> Array:
    if table.dtype.kind in "biuf":
        return table
    if table.dtype.kind not in "OSUT":
        raise InputError(f"The data has type {table.dtype}. Convert it to numbers first.")
    return np.array([*map(column_of_numbers, table.T, column_numbers)]).T


def column_of_numbers(cells: Array, label: object) -> Floats:
    """Convert a column of objects or strings, naming the first cell that is no number."""
    values = cells.tolist()
    numbers = [*map(as_number, values)]
    if None in numbers:
        row = numbers.index(None)
        if isinstance(values[row], Complex) and not isinstance(values[row], Real):
            raise InputError(_COMPLEX)
        content = f"{values[row]!r:.60}, which is not a number,"
        raise cell_error(content, row, label, "Correct it, or choose other columns.")
    return np.array(numbers, np.float64)


def as_number(cell: Any) -> float | None:
    if cell is None:
        return np.nan
    try:
        return None if isinstance(cell, np.complexfloating) else float(cell)
    except (TypeError, ValueError, OverflowError):
        return None
