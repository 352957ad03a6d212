"""From what the user named to open files: globs, standard input, and each file's format.

The module of a format has two functions, `open_sheet` and `all_rows`, which `File` calls.
"""

from __future__ import annotations

import glob
import os
import re
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from importlib import import_module
from pathlib import Path
from types import ModuleType

from mainaxis.errors import InputError
from mainaxis.files.atomic import PathLike
from mainaxis.files.cells import Row
from mainaxis.files.columns import closest
from mainaxis.files.options import ReadOptions
from mainaxis.files.sheet import Sheet

# How a file starts. PAR1 may also be the first name of a header.
_MARKS = {
    "parquet": rb"PAR1(?![ -~\t\r\n]{4})",
    "npy": rb"\x93NUMPY",
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "delimited": rb"",
}


class File:
    """A file that can be read twice. A pipe cannot, so it is first copied to a temporary file."""

    def __init__(self, given: str) -> None:
        self.name = "standard input" if given == "-" else given
        self.path = Path(given)
        with self._reported():
            self.is_copy = given == "-" or not self.path.is_file()
            if self.is_copy:
                self._spool(given)
            with self.path.open("rb") as stream:
                start = stream.read(8)
            self._stamp = self._current_stamp()
        self.path = self.path.absolute()  # another process may have another working folder
        self.format = next(kind for kind, mark in _MARKS.items() if re.match(mark, start))

    @property
    def paths(self) -> list[Path]:
        """What no output may replace. Standard input may be a file too."""
        return [Path("/dev/stdin") if self.name == "standard input" else self.path]

    def open(self, options: ReadOptions) -> Sheet:
        sheet: Sheet = self._module(options).open_sheet(self.path, self.name, options)
        return sheet

    def all_rows(self, options: ReadOptions) -> tuple[list[Row], str | None]:
        """Return every row as it stands, and the separator, for what is not a table of samples."""
        rows, separator = self._module(options).all_rows(self.path, self.name, options)
        return rows, separator

    def check_unchanged(self) -> None:
        with self._reported():
            if self._current_stamp() != self._stamp:
                raise InputError(
                    f"{self.name} changed while it was being read. Run again when it is complete."
                )

    def _current_stamp(self) -> tuple[int, int]:
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns

    def _module(self, options: ReadOptions) -> ModuleType:
        if options.sheet is not None and self.format != "workbook":
            raise InputError(f"{self.name} is not a workbook, so it has no sheets. Drop --sheet.")
        return import_module(f"{__name__}.{self.format}")  # most of them need a heavy library

    def _spool(self, given: str) -> None:
        with nullcontext(sys.stdin.buffer) if given == "-" else open(given, "rb") as stream:
            handle, copy = tempfile.mkstemp(prefix="mainaxis-")
            self.path = Path(copy)
            weakref.finalize(self, self.path.unlink, missing_ok=True)
            with open(handle, "wb") as target:
                shutil.copyfileobj(stream, target)

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            folder = self.path.parent
            near = closest(self.path.name, os.listdir(folder)) if folder.is_dir() else None
            advice = f"Did you mean {folder / near}?" if near else "Check the name and the folder."
            raise InputError(f"There is no file {self.name}. {advice}") from None
        except IsADirectoryError:
            raise InputError(
                f"{self.name} is a folder. Name the files in it, as in '{self.path / '*.csv'}'."
            ) from None
        except OSError as error:
            raise InputError(f"Cannot read {self.name}: {error.strerror or error}.") from None


def find_files(paths: PathLike | Sequence[PathLike]) -> list[File]:
    """Return the files named, with a pattern's matches in natural order: part2 before part10."""
    names: list[str] = []
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        given = os.path.expanduser(path)
        if os.path.exists(given) or not re.search(r"[*?[]", given):
            names.append(given)
        elif matches := glob.glob(given, recursive=True):
            names += sorted(
                matches, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name)
            )
        else:
            raise InputError(f"No file matches {given}. Check the pattern and the folder.")
    if not names:
        raise InputError("No file was given. Name one, or - for standard input.")
    return [File(name) for name in names]
