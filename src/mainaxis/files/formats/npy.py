"""NumPy's .npy files, mapped a block at a time."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from mainaxis.arrays import Array
from mainaxis.errors import InputError
from mainaxis.files import limits
from mainaxis.files.cells import Row, Stored
from mainaxis.files.columns import unique_names
from mainaxis.files.numbers import Numbers, not_finite
from mainaxis.files.options import ReadOptions
from mainaxis.files.sheet import EVERY_ROW, PIECE_CELLS, Piece, Request, Sheet, sample_height


def open_sheet(path: Path, name: str, options: ReadOptions) -> Sheet:
    return Npy(path, name, options)


def all_rows(path: Path, name: str, options: ReadOptions) -> tuple[list[Row], None]:
    array = Npy(path, name, options).mapped()
    limits.check_held_cells(array.size, name, "Pass it to mainaxis as an array.")
    return [Row(line, cells) for line, cells in enumerate(_cells(array), 1)], None


class Npy(Sheet):
    def __init__(self, path: Path, name: str, options: ReadOptions) -> None:
        self.name, self.notes, self.numbers = name, [], Numbers(".")
        self._path, self._is_turned = path, options.samples_in_columns
        array = self.mapped()
        limits.check_columns(array.shape[1], name)
        self.names = unique_names([""] * array.shape[1], self.notes)
        rows = sample_height(*array.shape)
        self.sample, self.is_sampled_whole = _cells(array[:rows]), rows >= len(array)

    def pieces(self, request: Request) -> Iterator[Piece]:
        height, step = len(self.mapped()), max(1, PIECE_CELLS // len(self.names))
        is_all = list(request.numeric) == list(range(len(self.names)))
        for start in range(0, height, step):
            # Mapped anew each time, so that the pages already read leave the process's memory.
            block = self.mapped()[start : start + step]
            values = np.array(block if is_all else block[:, request.numeric], dtype=np.float64)
            lines = np.arange(start + 1, start + 1 + len(block))
            if (infinite := np.isinf(values)).any():
                row, column = np.argwhere(infinite)[0]
                place = self.place(int(lines[row]), request.numeric[column])
                raise InputError(f"{place}: {not_finite(values[row, column])}")
            share, is_complete = int(lines[-1]) / height, not np.isnan(values).any()
            yield Piece(values, partial(_column, block), lines, share, is_complete)

    def mapped(self) -> Array:
        try:
            array: Array = np.load(self._path, mmap_mode="r", allow_pickle=False)
        except Exception as error:  # a damaged header fails in many ways
            raise InputError(
                f"Cannot read {self.name} ({error}). Save an array of plain numbers again."
            ) from None
        if array.ndim != 2 or array.dtype.kind not in "fiub" or not array.size:
            raise InputError(
                f"{self.name} holds an array of {array.dtype} with shape {array.shape}. "
                "PCA needs real numbers in rows and columns."
            )
        return array.T if self._is_turned else array


def _column(block: Array, position: int, rows: slice = EVERY_ROW) -> list[str]:
    return _cells(block[None, rows, position])[0]


def _cells(block: Array) -> list[list[str]]:
    return [[Stored(value + 0) for value in row] for row in block.tolist()]
