"""Rows in partitions on a cluster: what a worker does with one, whichever engine runs it."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, NamedTuple, Protocol

import numpy as np

from mainaxis.core.dense import Dense
from mainaxis.core.source import Matrix, Source, Value
from mainaxis.errors import InputError, MainaxisError, RowError
from mainaxis.kernels import threads
from mainaxis.messages import Note
from mainaxis.sources.layout import Layout

# A task of the one-pass route takes up to 100 p² bytes, which is 0.6 GB here.
MOST_COLUMNS = 2500


class Block(NamedTuple):
    """Some rows as the engine holds them, and their weights unless a column has those."""

    rows: Any
    weights: Any = None


class Tally(NamedTuple):
    """What came of consecutive blocks.

    A fault travels as a value. So the user hears of the first one in the data, with its row
    counted over all partitions, and the engine neither retries the task nor wraps the message.
    """

    value: Any = None  # None while no row counts
    n_given: int = 0
    n_dropped: int = 0
    fault: MainaxisError | None = None


@dataclass(frozen=True)
class Pass:
    """One reading of the data. ``merge`` leaves its arguments alone, for a task may run twice."""

    layout: Layout
    function: Callable[[Matrix], Any]
    merge: Callable[[Any, Any], Any]

    def over(self, partition: int, blocks: Iterable[Block]) -> Tally:
        return self.merged(self._tally(partition, block) for block in blocks)

    def merged(self, tallies: Iterable[Tally]) -> Tally:
        total = Tally()
        with threads.confined(), np.errstate(all="ignore"):
            for tally in tallies:
                if tally.fault is not None:
                    return Tally(fault=moved_down(tally.fault, total.n_given))
                values = [value for value in (total.value, tally.value) if value is not None]
                try:
                    value = reduce(self.merge, values) if values else None
                except MainaxisError as fault:
                    return Tally(fault=fault)
                n_given = total.n_given + tally.n_given
                total = Tally(value, n_given, total.n_dropped + tally.n_dropped)
        return total

    def _tally(self, partition: int, block: Block) -> Tally:
        if not block.rows.shape[0]:
            return Tally()
        try:
            part = self.layout.read(*block)
            value = self.function(part) if part.shape[0] else None
        except MainaxisError as fault:
            is_placed = isinstance(fault, RowError)
            return Tally(fault=fault if is_placed else in_partition(fault, partition))
        notes = [note for note in part.notes if isinstance(note, Note)]
        n_dropped = sum(note.values["count"] for note in notes if note.key == "fit.dropped")
        return Tally(value, block.rows.shape[0], n_dropped)


class Bands(Protocol):
    """Folds a function of bands of columns, which have all the rows, and of their positions."""

    def __call__(
        self, function: Callable[[Dense, slice], Value], merge: Callable[[Value, Value], Value], /
    ) -> Value: ...


class Partitioned(Source):
    """An engine has only to run a ``Pass``, to map blocks lazily, and to fetch them."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.notes, self.dtype = layout, layout.notes, layout.dtype
        self.names, self.input_width = layout.fitted
        self._n_given: int | None = None

    @abstractmethod
    def run(self, job: Pass) -> Tally:
        """Return the tallies of all partitions, merged in an order that their numbers fix."""

    @abstractmethod
    def blocks(self) -> Iterator[Block]:
        """Fetch the blocks to this machine, one at a time."""

    def fold(
        self, function: Callable[[Matrix], Value], merge: Callable[[Value, Value], Value]
    ) -> Value:
        tally = self.run(Pass(self.layout, function, merge))
        if tally.fault is not None:
            raise tally.fault
        if self._n_given not in (None, tally.n_given):
            raise InputError(
                f"The data had {self._n_given:,} rows in one pass and {tally.n_given:,} in the "
                "next. Persist it first, so that it is computed only once."
            )
        self._n_given = tally.n_given
        dropped = [Note("fit.dropped", count=tally.n_dropped)] if tally.n_dropped else []
        self.notes = (*self.layout.notes, *dropped)
        value: Value = function(self.layout.empty()) if tally.value is None else tally.value
        return value

    def parts(self) -> Iterator[Dense]:
        n_given, is_empty = 0, True
        for block in filter(lambda block: block.rows.shape[0], self.blocks()):
            try:
                part = self.layout.read(*block)
            except MainaxisError as fault:
                raise moved_down(fault, n_given) from None
            part.row_number = partial(_counted_on, n_given, part.row_number)
            n_given += block.rows.shape[0]
            if part.shape[0]:
                is_empty = False
                yield part
        if is_empty:
            yield self.layout.empty()

    def bands(self, n_rows: int) -> Bands | None:
        """Return the data cut the other way, if it can be, given that ``n_rows`` rows count."""
        return None


@contextmanager
def mapping(partition: int, first_row: int | None = None) -> Iterator[None]:
    """Surround a worker's share of a lazy map, whose errors can only be raised."""
    try:
        with threads.confined():
            yield
    except MainaxisError as fault:
        if first_row is None:
            raise in_partition(fault, partition) from None
        raise moved_down(fault, first_row) from None


def _counted_on(first_row: int, within: Callable[[int], int], row: int) -> int:
    return first_row + within(row)


def moved_down(fault: MainaxisError, n_rows: int) -> MainaxisError:
    """Return the error as it reads when ``n_rows`` more rows come first."""
    return fault.moved_down(n_rows) if isinstance(fault, RowError) else fault


def in_partition(fault: MainaxisError, partition: int) -> MainaxisError:
    kind = InputError if isinstance(fault, RowError) else type(fault)
    return kind(f"In partition {partition} (counting from 0): {fault}")


def worker_failure(engine: str, cause: str) -> InputError:
    """Return the error for a task that failed outside of our own checks."""
    if "No module named 'mainaxis" in cause:
        return InputError(f"The {engine} workers lack mainaxis. Install it on each of them.")
    return InputError(
        f"A {engine} worker could not compute the data: {cause.rstrip('.')}. Check the steps that "
        "make it."
    )
