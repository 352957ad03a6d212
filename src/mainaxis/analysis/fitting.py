"""From files, or from data in memory, to a result and its rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from mainaxis.analysis.options import FitOptions
from mainaxis.core.dense import Dense
from mainaxis.core.source import Source
from mainaxis.errors import InputError, MainaxisError
from mainaxis.files.atomic import PathLike
from mainaxis.files.options import ReadOptions
from mainaxis.files.square import read_matrix
from mainaxis.files.table import Table, open_table
from mainaxis.fit import fit_source, open_source, pca_from_matrix
from mainaxis.messages import Note
from mainaxis.result import PCAResult
from mainaxis.rows import Rows
from mainaxis.sources.file import table_source

_SMALL_FILE = 1 << 18

# Makes the source of a table, given by keyword whether to ``drop_gaps``.
SourceMaker = Callable[..., Source]


@dataclass(frozen=True)
class Analysis:
    result: PCAResult
    fitted: Any
    """The source of the rows that counted, or the matrix that was given."""
    rows: Rows | None = None
    """All the rows. A matrix has none."""
    inputs: Sequence[Path] = ()

    @property
    def table(self) -> Table | None:
        return self.rows.table if self.rows else None


def analyse_files(
    files: Sequence[PathLike],
    reading: ReadOptions,
    fitting: FitOptions,
    check_outputs: Callable[[Sequence[Path]], None] = lambda _: None,
    watch: Callable[[Table], AbstractContextManager[object]] = nullcontext,
    source_of: SourceMaker = table_source,
) -> Analysis:
    """``check_outputs`` is given the inputs before the long work, which is done under ``watch``."""
    fitting.check(is_weighted=reading.weights is not None)
    if fitting.matrix:
        if len(files) > 1:
            raise InputError("--matrix takes one file.")
        given = read_matrix(files[0], reading)
        check_outputs(given.paths)
        matrix = Dense(given.values)
        matrix.names, matrix.notes = given.columns, given.notes
        return Analysis(_fit_matrix(matrix, None, fitting), matrix, None, given.paths)
    with _hinting_at_matrix(files[0], reading):
        table = open_table(files, reading)
        source = source_of(table, drop_gaps=fitting.missing == "drop")
    check_outputs(table.paths)
    with watch(table):
        result = fit_rows(source, fitting)
    return Analysis(result, source, Rows(result, table), table.paths)


def analyse_data(data: Any, fitting: FitOptions, columns: Any, weights: Any) -> Analysis:
    fitting.check(is_weighted=weights is not None)
    if fitting.matrix:
        return Analysis(_fit_matrix(data, columns, fitting), data)
    source = open_source(data, columns, weights, fitting.missing)
    result = fit_rows(source, fitting)
    return Analysis(result, source, Rows(result, data, weights=weights))


def fit_rows(source: Source, fitting: FitOptions) -> PCAResult:
    result = fit_source(
        source,
        fitting.n_components,
        scale=fitting.scale,
        center=fitting.center,
        ddof=fitting.ddof,
        whiten=fitting.whiten,
        missing=fitting.missing,
    ).result
    return replace(result, notes=(*result.notes, *_dominance_note(result)))


def _fit_matrix(matrix: Any, columns: Any, fitting: FitOptions) -> PCAResult:
    result = pca_from_matrix(
        matrix,
        fitting.n_components,
        n_samples=fitting.n_samples,
        scale=fitting.scale,
        columns=columns,
    )
    return replace(result, whiten=fitting.whiten)


@contextmanager
def _hinting_at_matrix(file: PathLike, reading: ReadOptions) -> Iterator[None]:
    """One triangle of a matrix fails as a table, for reasons that would only puzzle."""
    try:
        yield
    except InputError as error:
        path = Path(file)
        try:
            is_small = path.is_file() and path.stat().st_size < _SMALL_FILE
            is_matrix = is_small and read_matrix(path, reading).kind is not None
        except MainaxisError:
            is_matrix = False
        if not is_matrix:
            raise
        raise InputError(
            f"{error} The file looks like a covariance or correlation matrix: if so, add --matrix."
        ) from None


def _dominance_note(result: PCAResult) -> list[str]:
    """Say so if one column decides an unscaled analysis by the mere size of its numbers."""
    if result.scaled or not result.centered or np.count_nonzero(result.column_deviations) < 2:
        return []
    shares = np.square(result.column_deviations / result.total_deviation)
    largest = int(shares.argmax())
    others = np.delete(shares, largest)
    # Its spread is over three times any other's, or ten times that of most.
    if shares[largest] <= max(0.5, min(10 * others.max(), 100 * float(np.median(others)))):
        return []
    share = f"{shares[largest]:.1%}"
    words = Note("command.over", share="99.9%") if share == "100.0%" else share
    return [Note("command.dominant", column=result.columns[largest], share=words)]
