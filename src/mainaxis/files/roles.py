"""What each column is for: analysed, the rows' label, their group, or left out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from mainaxis.errors import InputError
from mainaxis.files.cells import is_gap, tidy
from mainaxis.files.columns import Names
from mainaxis.files.contents import Content, content_of, names_no_variable
from mainaxis.files.options import ReadOptions
from mainaxis.files.survey import Survey
from mainaxis.messages import Note
from mainaxis.names import variable_name

_MOST_GROUPS = 20


class Sample:
    """What is known of the columns: from all their cells, the first ones, or some from all over."""

    def __init__(
        self, rows: list[list[str]], names: list[str], row_names: int | None, is_whole: bool
    ) -> None:
        self.columns: list[Sequence[str]] = list(zip(*rows, strict=True))
        self.names, self.row_names, self.is_head = names, row_names, not is_whole
        self._most_gaps = 0.5 if is_whole else 0.6  # where a sample leaves doubt, a pass will count
        self._judged: dict[int, tuple[Content, float]] = {}
        self._counted: dict[int, float] = {}  # the share of gaps in all the rows

    def update(self, survey: Survey, analysed: list[int]) -> None:
        self.is_head = False
        self._counted |= zip(analysed, survey.gaps / survey.height, strict=False)
        for at, cells in survey.sample().items():
            self.columns[at] = cells
            self._judged.pop(at, None)

    def content(self, at: int, fractions: bool) -> Content:
        if at not in self._judged:
            cells, name = self.columns[at], self.names[at]
            self._judged[at] = content_of(cells, name, at == self.row_names, fractions)
        content, gaps = self._judged[at]
        is_sparse = self._counted[at] > 0.5 if at in self._counted else gaps > self._most_gaps
        is_number = content in (Content.NUMBERS, Content.COUNTER, Content.IDENTIFIER)
        return Content.SPARSE if is_number and is_sparse else content


@dataclass(frozen=True)
class Roles:
    analysed: list[int]
    label: int | None
    group: int | None
    weights: int | None
    guessed: list[
        int
    ]  # the columns that are not analysed, and that more rows may show in a new light
    notes: list[str]

    @property
    def numeric(self) -> list[int]:
        return self.analysed + ([] if self.weights is None else [self.weights])


def find_roles(file: str, sample: Sample, options: ReadOptions) -> Roles:
    names, lookup = sample.names, Names(sample.names, file)
    label, group, weights = (
        None if name is None else lookup.one(name)
        for name in (options.label, options.group, options.weights)
    )
    excluded = {*lookup.several(options.exclude or ()), weights}
    given = None if options.columns is None else lookup.several(options.columns)
    free = sorted({*range(len(names))} - {*excluded, label, group, *(given or ())})
    contents = {at: sample.content(at, options.fractions) for at in free}
    if given is None:
        _keep_two_columns(contents, sample)

    notes: list[str] = []
    if label is None and (label := _find_label(contents, sample)) is not None:
        key = "reading.label_unnamed" if names[label] == variable_name(label) else "reading.label"
        notes.append(Note(key, column=names[label], position=label + 1))
    texts = [at for at in free if contents[at] is Content.TEXT and at != label]
    if group is None and (group := _find_group(texts, sample)) is not None:
        notes.append(Note("reading.group", column=names[group]))
    if given is None:
        analysed = [at for at in free if contents[at] is Content.NUMBERS]
        guessed = [at for at in free if contents[at] is not Content.NUMBERS]
        notes += _left_out({at: contents[at] for at in guessed if at not in (label, group)}, names)
    else:
        analysed = [at for at in given if at not in excluded]
        guessed = [at for at in free if at in (label, group)]
    if not analysed and (given is not None or not sample.is_head):
        raise InputError(_nothing_to_analyse(file, sample, contents if given is None else {}))
    return Roles(analysed, label, group, weights, guessed, notes)


def _left_out(contents: dict[int, Content], names: list[str]) -> list[str]:
    notes: list[str] = []
    for content in Content:
        left = [at for at in contents if contents[at] is content]
        if content is Content.EMPTY:  # a column with neither name nor values was never meant
            left = [at for at in left if names[at] != variable_name(at)]
        if left:
            columns = [names[at] for at in left]
            notes.append(Note(f"reading.{content.value}", count=len(left), columns=columns))
    return notes


def _keep_two_columns(contents: dict[int, Content], sample: Sample) -> None:
    """In a table of x = 1, 2, 3, ... and y, the first is a variable and not a counter."""
    if sum(content is Content.NUMBERS for content in contents.values()) < 2:
        for at, content in contents.items():
            is_named = at == sample.row_names or names_no_variable(sample.names[at])
            if content is Content.COUNTER and not is_named:
                contents[at] = Content.NUMBERS


def _find_label(contents: dict[int, Content], sample: Sample) -> int | None:
    for wanted in (Content.TEXT, Content.IDENTIFIER, Content.DATES, Content.COUNTER):
        for at, content in contents.items():
            # A name or two may be repeated or missing in a real list.
            cells = sample.columns[at]
            if content is wanted and len(set(cells) - {""}) >= 0.9 * len(cells):
                return at
    return None


def _find_group(texts: list[int], sample: Sample) -> int | None:
    # The first rows of a table that is sorted by group show only one.
    for fewest in (2, 1) if sample.is_head else (2,):
        for at in texts:
            filled = [cell for cell in sample.columns[at] if not is_gap(cell)]
            count, most = len({*map(tidy, set(filled))}), min(_MOST_GROUPS, len(filled) * 2 // 3)
            if 2 * len(filled) >= len(sample.columns[at]) and fewest <= count <= most:
                return at
    return None


def _nothing_to_analyse(file: str, sample: Sample, contents: dict[int, Content]) -> str:
    names = sample.names
    if not contents:
        return f"No column of {file} is left to analyse. Check --columns and --exclude."
    if sparse := [names[at] for at, content in contents.items() if content is Content.SPARSE]:
        return (
            f"Every numeric column of {file}, such as {sparse[0]!r}, is more than half empty. "
            "Name those to use with --columns. For one triangle of a matrix, give --matrix."
        )
    at = next(iter(contents))
    return (
        f"{file} has no column of numbers to analyse: {names[at][:60]!r} starts with "
        f"{sample.columns[at][0][:60]!r}. If the file was split wrongly, give --sep or --skip; "
        "to choose the columns, give --columns."
    )
