"""The files of a table, each read and summarised by one task on a Dask cluster."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from mainaxis.core.source import Matrix, Value
from mainaxis.errors import InputError
from mainaxis.files.formats import File
from mainaxis.files.reader import Reader
from mainaxis.files.survey import Survey
from mainaxis.sources.dask_tree import fold_tree
from mainaxis.sources.file import FileSource, Sieve


class _Pass(NamedTuple):
    values: list[Any]  # one, unless there were no rows
    sieve: Sieve
    survey: Survey


class ClusterFiles(FileSource):
    """Only ``fold`` runs on the cluster. ``parts`` reads the files here."""

    def fold(
        self, function: Callable[[Matrix], Value], merge: Callable[[Value, Value], Value]
    ) -> Value:
        table = self.table
        for file in table.files:
            if file.is_copy:
                raise InputError(f"Workers cannot read {file.name}. Name files that they all see.")
        self.names = table.columns
        read = partial(_read, table.reader, self.names, self._drop_gaps, function, merge)
        whole: _Pass = fold_tree(read, partial(_joined, merge), table.files)
        table.survey = whole.survey
        self._conclude(whole.sieve)
        value: Value = whole.values[0]
        return value if self.names == table.columns else self.fold(function, merge)


def _read(
    reader: Reader,
    names: Sequence[str],
    drop_gaps: bool,
    function: Callable[[Matrix], Any],
    merge: Callable[[Any, Any], Any],
    number: int,
    file: File,
) -> _Pass:
    if not os.access(file.path, os.R_OK):
        raise InputError(
            f"A worker cannot read {file.path}. Put the files where all machines of the "
            "cluster see them, under the same path."
        )
    sieve, survey = Sieve(names, drop_gaps), Survey(reader.roles.guessed, number)
    values: list[Any] = []
    with np.errstate(invalid="ignore"):  # all the rows of a part may be dropped
        for part in sieve.parts(reader.blocks(file, survey)):
            values = [reduce(merge, [*values, function(part)])]
    return _Pass(values, sieve, survey)


def _joined(merge: Callable[[Any, Any], Any], passes: Sequence[_Pass]) -> _Pass:
    values = [value for each in passes for value in each.values]
    return _Pass(
        values and [reduce(merge, values)],
        reduce(Sieve.merge, (each.sieve for each in passes)),
        reduce(Survey.merge, (each.survey for each in passes)),
    )
