"""The rows of a file: one matrix if it is small, else a stream that can be read many times."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np

from mainaxis.arrays import Array, Floats
from mainaxis.core.dense import Dense
from mainaxis.core.source import Matrix, Source, Value
from mainaxis.errors import InputError
from mainaxis.files.block import Block, at_least
from mainaxis.files.options import options_of
from mainaxis.files.square import matrix_kind
from mainaxis.files.table import Table, open_table
from mainaxis.messages import Note, spelt
from mainaxis.sources.selection import checked_weights, listed

_MOST_VALUES = 4_000_000  # in a part


class FileRows(Dense):
    """A block of a table, whose errors name the line and column in the file."""

    def __init__(self, block: Block, names: Sequence[str], rows: Array | None = None) -> None:
        super().__init__(block.values if rows is None else block.values[rows])
        self.block, self.names, self._rows = block, names, rows

    def _not_finite(self, value: float, row: int, column: int) -> InputError:
        place = self.block.place(row if self._rows is None else int(self._rows[row]), column)
        return InputError(
            f'{place} has no value. Fill it in, or choose "drop" or "impute" for the option '
            "missing."
        )


@dataclass
class Sieve:
    """Holds back the rows of no weight and, if so asked, those with gaps, which it counts."""

    names: Sequence[str]
    drop_gaps: bool
    height: int = 0
    dropped: int = 0
    gaps: Array = field(default_factory=lambda: np.zeros(1, np.int64))  # in each column

    def parts(self, blocks: Iterable[Block]) -> Iterator[FileRows]:
        # Merging two summaries costs as much as summing several rows for each column.
        width = len(self.names)
        return map(self._kept, at_least(min(16 * width, _MOST_VALUES // width), blocks))

    def merge(self, other: Sieve) -> Sieve:
        height, dropped = self.height + other.height, self.dropped + other.dropped
        return replace(self, height=height, dropped=dropped, gaps=self.gaps + other.gaps)

    def notes(self, table_name: str) -> list[str]:
        worst = np.argsort(-self.gaps, kind="stable")[: np.count_nonzero(self.gaps)]
        columns = [f"{self.names[at]} ({self.gaps[at]:,})" for at in worst]
        if self.height - self.dropped < 2 <= self.height:
            raise InputError(
                f"{self.dropped:,} of the {self.height:,} rows of {table_name} have a missing "
                f"value, which leaves too few. The gaps are in {spelt(columns, 'en')}. Leave the "
                "worst columns out with --exclude, or fill the gaps with --missing impute."
            )
        notes: list[str] = [Note("fit.dropped", count=self.dropped)] if self.dropped else []
        return [*notes, Note("reading.gaps", columns=columns)] if columns else notes

    def _kept(self, block: Block) -> FileRows:
        weights = block.weights
        self.height += len(block.values)
        counts = np.ones(len(block.values), bool) if weights is None else weights != 0
        if weights is not None:
            for row in np.flatnonzero(weights < 0 if self.drop_gaps else ~(weights >= 0))[:1]:
                raise InputError(
                    f"{block.place(int(row), None)}: the weight is {weights[row]:g}. "
                    "Weights are frequencies, so each must be a number that is not negative."
                )
        if self.drop_gaps and not block.is_complete:
            is_gap = np.isnan(block.values) & counts[:, None]
            has_gap = is_gap.any(axis=1) | (False if weights is None else np.isnan(weights))
            self.gaps = self.gaps + is_gap.sum(axis=0)
            self.dropped += int(has_gap.sum())
            counts &= ~has_gap
        part = FileRows(block, self.names, None if counts.all() else np.flatnonzero(counts))
        if weights is not None:
            part.weights, part.weight = weights[counts], float(weights[counts].sum())
        return part


class FileSource(Source):
    def __init__(self, table: Table, weights: Any = None, drop_gaps: bool = False) -> None:
        self.table, self._drop_gaps = table, drop_gaps
        self._weights = None if weights is None else checked_weights(weights)
        self.names, self.notes, self.dtype = table.columns, table.notes, np.dtype(np.float64)

    def parts(self) -> Iterator[FileRows]:
        self.table.settle()
        self.names = self.table.columns
        return self.sifted(self.table.blocks(labels=False))

    def fold(
        self, function: Callable[[Matrix], Value], merge: Callable[[Value, Value], Value]
    ) -> Value:
        """The first rows seldom mislead, so the pass that tests their roles is also the fit."""
        table = self.table
        try:
            value = reduce(merge, map(function, self.sifted(table.blocks(labels=False))))
        except InputError:  # the gap at fault may be in a column that is to be left out
            if table.settle():
                return self.fold(function, merge)
            raise
        return value if self.names == table.columns else self.fold(function, merge)

    def map_rows(self, function: Callable[[Matrix], Array], names: Sequence[str]) -> Array:
        return np.concatenate([function(part) for part in self.parts()])

    def sifted(self, blocks: Iterable[Block]) -> Iterator[FileRows]:
        sieve = Sieve(self.table.columns, self._drop_gaps)
        self.names = sieve.names
        weights = self._weights
        yield from sieve.parts(blocks if weights is None else self._weighted(blocks, weights))
        self._conclude(sieve)

    def _conclude(self, sieve: Sieve) -> None:
        if not self.table.revise():
            self.notes = (*self.table.notes, *sieve.notes(self.table.name))

    def _weighted(self, blocks: Iterable[Block], weights: Floats) -> Iterator[Block]:
        height = 0
        for block in blocks:
            start, height = height, height + len(block.values)
            if height > len(weights):
                raise InputError(
                    f"There are {len(weights):,} weights, but {self.table.name} has more rows. "
                    "Give one for each row."
                )
            yield replace(block, weights=weights[start:height])
        checked_weights(weights, height)


def table_source(table: Table, weights: Any = None, drop_gaps: bool = False) -> Source:
    source = FileSource(table, weights, drop_gaps)
    if not table.is_small:
        return source
    block = table.read()
    (rows,) = source.sifted([block])
    kind = matrix_kind(block.values)
    rows.notes = (*source.notes, Note(f"reading.looks_like_{kind}")) if kind else source.notes
    return rows


def file_source(paths: Any, columns: Any, weights: Any, drop_gaps: bool) -> Source:
    options = options_of(paths)
    if columns is not None:
        options = replace(options, columns=listed(columns), exclude=None)
    if isinstance(weights, str):
        options, weights = replace(options, weights=weights), None
    return table_source(open_table(paths, options), weights, drop_gaps)
