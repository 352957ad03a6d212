"""Parquet files, streamed by Polars."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import polars as pl

from mainaxis.errors import InputError
from mainaxis.files import limits
from mainaxis.files.cells import Row, Stored, tidy
from mainaxis.files.columns import unique_names
from mainaxis.files.formats import frames
from mainaxis.files.grid import Turned
from mainaxis.files.numbers import Numbers
from mainaxis.files.options import ReadOptions
from mainaxis.files.sheet import PIECE_CELLS, NoRowsError, Piece, Request, Sheet, sample_height

# Slices bound the memory whatever the size of the file's row groups. They are long because a
# group that two of them share is unpacked twice.
_SLICE_CELLS = 10_000_000


def open_sheet(path: Path, name: str, options: ReadOptions) -> Sheet:
    if options.samples_in_columns:
        return Turned(name, all_rows(path, name, options)[0], options)
    return Parquet(path, name, options)


def all_rows(path: Path, name: str, options: ReadOptions) -> tuple[list[Row], None]:
    sheet = Parquet(path, name, options)
    limits.check_held_cells(sheet.height * len(sheet.names), name, "Save it as .npy.")
    rows = [sheet.names, *sheet.first_rows(sheet.height)]
    return [Row(line, cells) for line, cells in enumerate(rows, 1)], None


class Parquet(Sheet):
    def __init__(self, path: Path, name: str, options: ReadOptions) -> None:
        self.name, self.notes, self.numbers = name, [], Numbers(options.decimal)
        with self._reported():
            self._scan = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
            schema = self._scan.collect_schema()
            limits.check_columns(len(schema), name)
            self.height: int = self._scan.select(pl.len()).collect().item()
            self.row_names = _pandas_index(pl.read_parquet_metadata(path), schema.names())
        if not self.height:
            raise NoRowsError(f"{name} has no rows. Give a table with one row for each sample.")
        # What has no text of its own is shown by its type, and never read.
        self._scan = self._scan.with_columns(
            pl.lit(f"({dtype.base_type()})".lower()).alias(own)
            for own, dtype in schema.items()
            if dtype.is_nested() or dtype in (pl.Binary, pl.Duration, pl.Object)
        )
        self._dtypes = schema.dtypes()
        self.names = unique_names([*map(tidy, schema)], self.notes)
        rows = sample_height(self.height, len(schema))
        self.sample, self.is_sampled_whole = self.first_rows(rows), rows >= self.height

    def pieces(self, request: Request) -> Iterator[Piece]:
        width = len({*request.numeric, *request.text})
        # Each slice and piece costs a little for each column, so wide ones keep some height.
        step, piece = max(_SLICE_CELLS // width, 1000), max(PIECE_CELLS // width, 200)
        line = 1
        for start in range(0, self.height, step):
            for frame in self._slice(request, start, step).iter_slices(piece):
                lines = np.arange(line, line := line + frame.height)
                drafted = frames.draft(frame, self, request.numeric)
                yield frames.finish(drafted, self, request, lines, (line - 1) / self.height)

    def first_rows(self, count: int) -> list[list[str]]:
        every = range(len(self.names))
        return [
            [
                cell if isinstance(cell, str) else "" if cell is None else Stored(cell)
                for cell in row
            ]
            for row in self._slice(Request(every), 0, count).iter_rows()
        ]

    def _slice(self, request: Request, start: int, length: int) -> pl.DataFrame:
        """Read some columns, named by their positions. A date is no number, so it becomes text."""
        positions, scan = sorted({*request.numeric, *request.text}), self._scan
        if len(positions) < len(self.names):
            scan = scan.select(pl.nth(positions))
        with self._reported():
            frame = scan.slice(start, length).collect()
        frame.columns = [str(at) for at in positions]
        others = [str(at) for at in request.numeric if not self._dtypes[at].is_numeric()]
        return frame.with_columns(pl.col(others).cast(pl.String))

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise InputError(
                f"Cannot read {self.name} as Parquet ({str(error).splitlines()[0]}). "
                "It is damaged or incomplete; get another copy."
            ) from None


def _pandas_index(metadata: dict[str, str], names: list[str]) -> int | None:
    """pandas stores its index as a column, and records which."""
    with suppress(LookupError, TypeError, ValueError):
        return names.index(json.loads(metadata["pandas"])["index_columns"][0])
    return None
