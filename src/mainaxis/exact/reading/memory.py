"""Lists, arrays, dictionaries of columns and frames."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np

from mainaxis.errors import InputError
from mainaxis.exact import limits
from mainaxis.exact.reading.points import NO_VALUE, Layout, Points, is_triangle
from mainaxis.exact.reading.spelling import parse_number, quoted
from mainaxis.messages import Note

_ENOUGH = limits.SAMPLES + 1  # Reading this many of anything shows whether there are too many.


def from_memory(data: Any, layout: Layout) -> Points:
    names: list[str] = []
    notes: list[str] = []
    if hasattr(data, "columns") or isinstance(data, Mapping):
        columns = data if isinstance(data, Mapping) else _numeric_columns(data, notes)
        names = [str(name) for name in columns]
        data = list(zip(*_cells(columns.values(), "Column", False), strict=True))
    elif isinstance(data, np.matrix):
        data = np.asarray(data)
    elif hasattr(data, "tolist") and not isinstance(data, np.ndarray):
        _check_size(*data.shape[:2])
        data = data.tolist()
    cells = _cells(data, "Row", layout.matrix)
    rows = [
        [
            None
            if layout.allow_gaps and _is_gap(cell)
            else _fraction(cell, f"Row {i}, column {j},")
            for j, cell in enumerate(row, 1)
        ]
        for i, row in enumerate(cells, 1)
    ]
    spelt = (cell for row in cells for cell in row if isinstance(cell, Fraction | str))
    in_fractions = any("/" in str(cell) for cell in spelt)
    points = Points.of(rows, names)._replace(notes=notes, in_fractions=in_fractions)
    return points.transposed() if layout.samples_in_columns else points


def _numeric_columns(data: Any, notes: list[str]) -> dict[str, Any]:
    import narwhals as nw

    try:
        frame = nw.from_native(data, eager_only=True)
    except (TypeError, nw.exceptions.DuplicateError) as error:
        raise InputError(f"This frame cannot be used: {error}") from error
    kept = [name for name, kind in frame.schema.items() if kind.is_numeric() or kind == nw.Object]
    if left_out := [str(name) for name in frame.columns if name not in kept]:
        notes.append(Note("explain.left_out", names=left_out, count=len(left_out)))
    _check_size(len(frame), len(kept))
    return {name: frame.get_column(name).to_numpy() for name in kept}


def _check_size(*lengths: int) -> None:
    """Refuse what is too large either way round, before it is converted."""
    if len(lengths) == 2 and (max(lengths) > limits.SAMPLES or min(lengths) > limits.VARIABLES):
        limits.check_shape(*lengths)


def _cells(data: Any, word: str, triangle: bool) -> list[list[Any]]:
    rows: list[list[Any]] = []
    for position, row in enumerate(_items(data, "The data"), 1):
        rows.append(_items(row, f"{word} {position}"))
        _check_size(position, len(rows[-1]))
    lengths = [len(row) for row in rows]
    if not (triangle and is_triangle(rows)):
        for position, length in enumerate(lengths, 1):
            if length != lengths[0]:
                raise InputError(
                    f"{word} {position} has length {length}, but the first has length "
                    f"{lengths[0]}. Each needs as many numbers."
                )
    return rows


def _items(values: Any, place: str) -> list[Any]:
    listed = isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping)
    if not listed or getattr(values, "ndim", 1) == 0:
        raise InputError(
            f"{place} is {_shown(values)}, where a list is needed. Give one row for each sample, "
            "as in [[2, 4], [3, 3], [4, 2]]."
        )
    return list(islice(values, _ENOUGH))


def _is_gap(cell: Any) -> bool:
    is_nan = isinstance(cell, float | np.floating | Decimal) and str(cell).lower() == "nan"
    return is_nan or cell is None or cell is np.ma.masked


def _fraction(cell: Any, place: str) -> Fraction:
    if isinstance(cell, str):
        return parse_number(cell, place)
    if isinstance(cell, numbers.Rational):
        return limits.checked_fraction(Fraction(int(cell.numerator), int(cell.denominator)), place)
    if isinstance(cell, np.bool_):
        return Fraction(int(cell))
    if _is_gap(cell):
        raise InputError(f"{place} {NO_VALUE}")
    if isinstance(cell, numbers.Real | Decimal):
        return limits.decimal_fraction(str(cell), place)  # A float's shortest spelling.
    raise InputError(f"{place} is {_shown(cell)}, which is not a real number.")


def _shown(value: object) -> str:
    if isinstance(value, str):
        return quoted(value)
    return "a single number" if isinstance(value, numbers.Real) else f"a {type(value).__name__}"
