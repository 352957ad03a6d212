"""What a user can say about a file. Whatever is left unsaid is found from the file."""

from __future__ import annotations

import codecs
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from mainaxis.errors import InputError

# A string is a list as typed on a command line, "a,b,3-7", with positions counted from 1. A
# sequence holds names, or integers counted from 0, as everywhere in the library.
Selection: TypeAlias = str | Sequence[str | int]

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_DECIMAL_NAMES = {"point": ".", "dot": ".", "comma": ","}


@dataclass(frozen=True)
class ReadOptions:
    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    skip: int | None = None  # lines above the table
    sheet: str | int | None = None  # a name, or a position counted from 1
    samples_in_columns: bool = False
    keep_totals: bool = False
    columns: Selection | None = None
    exclude: Selection | None = None
    label: str | None = None
    group: str | None = None
    weights: str | None = None
    # A column of nothing but "1/3" is numeric. Otherwise it may be dates or blood pressures.
    fractions: bool = False

    def __post_init__(self) -> None:
        if self.sep is not None:
            object.__setattr__(self, "sep", _SEPARATOR_NAMES.get(self.sep.lower(), self.sep))
            if len(self.sep) != 1 or self.sep in '"\r\n':
                raise InputError(
                    f"--sep takes one character, or 'tab' or 'space', not {self.sep!r}."
                )
        if self.decimal is not None:
            object.__setattr__(self, "decimal", _DECIMAL_NAMES.get(self.decimal, self.decimal))
            if self.decimal not in (".", ","):
                raise InputError(f"--decimal takes '.' or ',', not {self.decimal!r}.")
        if self.skip is not None and self.skip < 0:
            raise InputError(f"--skip takes a number of lines, 0 or more, not {self.skip}.")
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except LookupError:
                raise InputError(
                    f"There is no text encoding {self.encoding!r}. "
                    "Usual ones are utf-8, utf-16, gbk and cp1252."
                ) from None


class TableFile(os.PathLike[str]):
    """A path, with options for reading it: ``pca(TableFile("sales.xlsx", sheet="2024"))``.

    The options are the fields of `ReadOptions`, named as on the command line.
    """

    def __init__(self, path: str | os.PathLike[str], **options: Any) -> None:
        self.path, self.options = path, ReadOptions(**options)

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __repr__(self) -> str:
        return os.fspath(self.path)


def options_of(paths: object) -> ReadOptions:
    """Return the options that a path, or the first of several, carries."""
    first = paths[0] if isinstance(paths, list | tuple) and paths else paths
    return first.options if isinstance(first, TableFile) else ReadOptions()
