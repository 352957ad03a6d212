"""The table in one or more files, as blocks of numbers that can be read again and again."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial

from mainaxis.errors import InputError
from mainaxis.files.atomic import PathLike
from mainaxis.files.block import Block, joined
from mainaxis.files.columns import Names
from mainaxis.files.formats import File, find_files
from mainaxis.files.options import ReadOptions, Selection, options_of
from mainaxis.files.reader import Reader, matched
from mainaxis.files.roles import Sample, find_roles
from mainaxis.files.sheet import NoRowsError, Request, Sheet
from mainaxis.files.survey import Survey
from mainaxis.messages import Note, spelt

_SAMPLE_ROWS, _SAMPLE_FILES = 1_000, 20


class Table:
    """Made by `open_table`. It holds the first rows, and reads the rest when asked.

    The columns get their roles from the first rows. A pass over a long table keeps a survey of
    all the rows, by which `revise` then confirms or corrects those roles.
    """

    def __init__(self, files: list[File], options: ReadOptions) -> None:
        self.files, self._options = files, options
        self.paths = [path for file in files for path in file.paths]  # no output may replace them
        self._first_file, self._first = _first_with_rows(files, options)
        self.name, self.names = self._first.name, self._first.names
        if len(files) > 1:
            self.name += f" and {len(files) - 1:,} more"
        # Called with the share of the table that a pass has read so far.
        self.on_progress: Callable[[float], None] | None = None
        self.survey: Survey | None = None  # of the last full pass under the present roles
        rows, self.is_small = self._sample()
        self._in_order = _unmatched(options.columns, self.names)
        if self._in_order:
            self._options = replace(options, columns=None)
        self._is_settled = self.is_small or bool(self._in_order)
        self._seen = Sample(rows, self.names, self._first.row_names, self.is_small)
        self._assign_roles()
        self._first.learn(self.reader.roles.numeric)
        if not self.columns:
            self.settle()  # the first rows may have no numbers yet
        if self._in_order and len(self._in_order) != len(self.columns):
            raise InputError(
                f"{self._first.name} has none of the columns {spelt(self._in_order, 'en')}, and "
                f"its {len(self.columns):,} numeric columns cannot stand for these "
                f"{len(self._in_order):,} in order. Give the file a header with those names."
            )

    @property
    def notes(self) -> list[str]:
        """What was assumed and left out. What ends a long file is known after the first pass."""
        found = self.survey.notes if self.survey else self._first.all_notes()
        in_order = [Note("reading.by_position", columns=self.columns)] if self._in_order else []
        return [*dict.fromkeys(found), *in_order, *self.reader.roles.notes]

    def blocks(self, *, labels: bool = True) -> Iterator[Block]:
        """Read the rows in order. Without ``labels``, labels and groups are skipped, for speed."""
        survey = Survey(() if self._is_settled else self.reader.roles.guessed)
        for number, file in enumerate(self.files):
            for block in self.reader.blocks(file, survey, labels, self._opened(file)):
                if self.on_progress:
                    self.on_progress((number + block.share_read) / len(self.files))
                yield block
        self.survey = survey

    def read(self) -> Block:
        """Return all the rows as one block."""
        self.settle()
        return joined(list(self.blocks()))

    def exact_rows(self) -> Iterator[tuple[list[Fraction | None], Callable[[int], str]]]:
        """Yield each row as written, so that 0.1 is 1/10, and what names a column's place in it."""
        self.settle()
        analysed, survey = self.reader.roles.analysed, Survey(())
        request = Request(analysed, analysed)
        for file in self.files:
            for sheet, own, piece in self.reader.pieces(file, request, survey, self._opened(file)):
                for line, *cells in zip(piece.lines, *map(piece.cells, own.text), strict=True):
                    row = [*map(partial(sheet.exact, line), own.text, cells)]
                    yield row, partial(sheet.place_among, own.text, line)
        self.survey = survey

    def choosing(self, columns: Selection | None) -> Table:
        """Return the same rows with other columns. Standard input cannot simply be opened again."""
        return Table(self.files, replace(self._options, columns=columns, exclude=None))

    def revise(self) -> bool:
        """Judge the columns on the last pass. Return whether others are now to be analysed."""
        if self._is_settled or self.survey is None:
            return False
        before = self.columns
        self._seen.update(self.survey, self.reader.roles.analysed)
        self._assign_roles()
        self._is_settled = self.columns == before
        if not self._is_settled:
            self._first.learn(self.reader.roles.numeric)
            self.survey = None
        return not self._is_settled

    def settle(self) -> bool:
        """Make as many passes as `revise` needs. Return whether the analysed columns changed."""
        before = self.columns
        while not self._is_settled and self._options.columns is None:
            for _ in self.blocks(labels=False):
                pass
            self.revise()
        return self.columns != before

    def _assign_roles(self) -> None:
        first, names, options = self._first, self.names, self._options
        roles = find_roles(first.name, self._seen, options)
        self.reader = Reader(options, first.name, names, first.numbers, roles)
        self.columns = tuple(names[at] for at in roles.analysed)
        self.label, self.group, self.weights = (
            None if at is None else names[at] for at in (roles.label, roles.group, roles.weights)
        )

    def _opened(self, file: File) -> Sheet | None:
        return self._first if file is self._first_file else None

    def _sample(self) -> tuple[list[list[str]], bool]:
        """Return the first rows, from as many files as it takes, and whether they are all."""
        rows, is_whole = [*self._first.sample], self._first.is_sampled_whole
        for count, file in enumerate(self.files[self.files.index(self._first_file) + 1 :], 1):
            if not is_whole or len(rows) >= _SAMPLE_ROWS or count == _SAMPLE_FILES:
                return rows, False
            with suppress(NoRowsError):
                sheet = file.open(self._options)
                positions = matched(self._first.name, self.names, sheet)
                rows += ([row[at] for at in positions] for row in sheet.sample)
                is_whole = sheet.is_sampled_whole
        return rows, is_whole


def open_table(paths: PathLike | Sequence[PathLike], options: ReadOptions | None = None) -> Table:
    """Find the table in a file, in several, in a glob's matches, or ("-") on standard input."""
    return Table(find_files(paths), options or options_of(paths))


def _first_with_rows(files: list[File], options: ReadOptions) -> tuple[File, Sheet]:
    for file in files[:-1]:
        with suppress(NoRowsError):
            return file, file.open(options)
    return files[-1], files[-1].open(options)


def _unmatched(wanted: Selection | None, names: list[str]) -> list[str]:
    """Return the ``wanted`` names if the file has none of them, and one side was never named."""
    if wanted is None or isinstance(wanted, str):
        return []
    own = [name for name in wanted if isinstance(name, str)]
    is_unnamed = any(all(re.fullmatch(r"x\d+", name) for name in side) for side in (own, names))
    if not is_unnamed or len(own) < len(wanted):
        return []
    lookup = Names(names, "")
    return own if all(lookup.find(name) is None for name in own) else []
