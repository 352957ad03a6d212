"""From files to a result, with the command's defaults. ``fit`` and the report share this step."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mainaxis.arrays import Array, Floats
from mainaxis.core.source import Matrix, Source
from mainaxis.errors import InputError, MainaxisError
from mainaxis.files.atomic import PathLike
from mainaxis.files.options import ReadOptions
from mainaxis.files.square import read_matrix
from mainaxis.files.table import Table, open_table
from mainaxis.fit import NComponents, fit_source, pca_from_matrix
from mainaxis.messages import Note
from mainaxis.names import variable_names
from mainaxis.result import Missing, PCAResult
from mainaxis.sources.file import FileRows, table_source

_SMALL_FILE = 1 << 18

# From a table, and whether to drop its rows with gaps.
SourceMaker = Callable[[Table, bool], Source]


@dataclass(frozen=True)
class FitOptions:
    n_components: NComponents = None
    scale: bool = False
    center: bool = True
    ddof: int = 1
    whiten: bool = False
    missing: Missing = "drop"
    matrix: bool = False
    n_samples: int | None = None


@dataclass(frozen=True)
class Analysis:
    """``table`` has every row and ``source`` those that were fitted; a matrix has neither."""

    result: PCAResult
    inputs: Sequence[Path]
    table: Table | None = None
    source: Source | None = None
    matrix: Floats | None = None


class EveryRow(Source):
    """A table's rows, whether or not they were fitted, so that positions are those in the file."""

    def __init__(self, table: Table) -> None:
        self.table, self.names, self.dtype = table, table.columns, np.dtype(np.float64)

    def parts(self, *, labels: bool = False) -> Iterator[FileRows]:
        return (FileRows(block, self.table.columns) for block in self.table.blocks(labels=labels))

    def map_rows(self, function: Callable[[Matrix], Array], names: Sequence[str]) -> Array:
        return np.concatenate([function(part) for part in self.parts()])

    def labels_at(self, positions: Sequence[int]) -> dict[int, str]:
        """Return the rows' labels. A row without one is called by its number, from 1."""
        labels, wanted, start = {row: str(row + 1) for row in positions}, np.array(positions), 0
        for block in self.table.blocks() if self.table.label and labels else ():
            assert block.labels is not None
            for row in wanted[(wanted >= start) & (wanted < start + len(block.labels))].tolist():
                labels[row] = block.labels[row - start] or labels[row]
            start += len(block.labels)
        return labels


def analyse(
    files: Sequence[PathLike],
    reading: ReadOptions,
    fitting: FitOptions,
    check_outputs: Callable[[Sequence[Path]], None] = lambda _: None,
    watch: Callable[[Table], AbstractContextManager[object]] = nullcontext,
    on_cluster: SourceMaker | None = None,
) -> Analysis:
    """Read and fit.

    ``check_outputs`` is given the input files before the long work starts, and ``watch`` is
    entered while the table is read.
    """
    if fitting.matrix:
        return _analyse_matrix(files, reading, fitting, check_outputs)
    if fitting.n_samples is not None:
        raise InputError("--n-samples goes with --matrix. A table's rows are counted.")
    with _hinting_at_matrix(files, reading):
        table = open_table(files, reading)
        drop = fitting.missing == "drop"
        source = on_cluster(table, drop) if on_cluster else table_source(table, drop_gaps=drop)
    check_outputs(table.paths)
    with nullcontext() if on_cluster else watch(table):
        return Analysis(fit_rows(source, fitting), table.paths, table, source)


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


def _analyse_matrix(
    files: Sequence[PathLike],
    reading: ReadOptions,
    fitting: FitOptions,
    check_outputs: Callable[[Sequence[Path]], None],
) -> Analysis:
    if len(files) > 1:
        raise InputError("--matrix takes one file.")
    if reading.weights or not fitting.center or fitting.ddof != 1:
        raise InputError("--weights, --no-center and --ddof apply to rows, not to --matrix.")
    given = read_matrix(files[0], reading)
    check_outputs(given.paths)
    result = pca_from_matrix(
        given.values,
        fitting.n_components,
        n_samples=fitting.n_samples,
        scale=fitting.scale,
        # To pca_from_matrix, x2 and x1 would be columns to pick and not names to give.
        columns=None
        if set(given.columns) == set(variable_names(len(given.columns)))
        else given.columns,
    )
    notes = (*given.notes, *result.notes)
    result = replace(result, names=given.columns, notes=notes, whiten=fitting.whiten)
    return Analysis(result, given.paths, matrix=given.values)


@contextmanager
def _hinting_at_matrix(files: Sequence[PathLike], reading: ReadOptions) -> Iterator[None]:
    """One triangle of a matrix fails as a table, for reasons that would only puzzle."""
    try:
        yield
    except InputError as error:
        path = Path(files[0])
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
    if shares[largest] > max(0.5, min(10 * others.max(), 100 * float(np.median(others)))):
        name, share = result.columns[largest], float(shares[largest])
        return [Note("reading.dominant", column=name, share=share)]
    return []
