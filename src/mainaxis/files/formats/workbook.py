"""Excel and OpenDocument workbooks, read by fastexcel."""

from __future__ import annotations

import re
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import fastexcel
import polars as pl

from mainaxis.errors import InputError, MainaxisError, TooLargeError
from mainaxis.files import limits
from mainaxis.files.cells import Kind, Row, Stored, kind_of
from mainaxis.files.columns import suggestion
from mainaxis.files.grid import Grid, Turned
from mainaxis.files.options import ReadOptions
from mainaxis.files.sheet import Sheet
from mainaxis.messages import Note

# Damage can make the library ask for so much memory that it aborts its process.
_TRIAL = """
import fastexcel, sys
book = fastexcel.read_excel(open(sys.argv[1], "rb").read())
sheets = (book.load_sheet(title, n_rows=0) for title in book.sheet_names)
sys.exit(2 * any(sheet.total_height * sheet.width > 65_536 * 256 for sheet in sheets))
"""
_FAR_CELL = "Delete any stray cell far from the table, or save the sheet as CSV."
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def open_sheet(path: Path, name: str, options: ReadOptions) -> Sheet:
    rows, place, notes = _sheet_rows(path, name, options)
    sheet = (Turned if options.samples_in_columns else Grid)(place, rows, options)
    sheet.notes[:0] = notes
    return sheet


def all_rows(path: Path, name: str, options: ReadOptions) -> tuple[list[Row], None]:
    return _sheet_rows(path, name, options)[0], None


def _sheet_rows(path: Path, name: str, options: ReadOptions) -> tuple[list[Row], str, list[str]]:
    """Return the rows of the chosen sheet, or of the first with a table, its name and notes."""
    with _reported(name):
        if zipfile.is_zipfile(path):
            _check_size(path, name)
        else:
            _try_apart(path)
        book = fastexcel.read_excel(path.read_bytes())  # by content: the suffix may be wrong
        titles = book.sheet_names
        title, rows = titles[0], list[Row]()
        for tried in titles if options.sheet is None else [_chosen(options.sheet, titles, name)]:
            own = _rows(book, tried, even_hidden=options.sheet is not None)
            if not rows or _holds_table(own):
                title, rows = tried, own
            if _holds_table(rows):
                break
    others = [other for other in titles if other != title]
    notes: list[str] = []
    if others and options.sheet is None:
        notes.append(Note("reading.sheet", sheet=title, others=others))
    return rows, f"{name}, sheet {title!r}" if others else name, notes


def _chosen(sheet: str | int, titles: list[str], name: str) -> str:
    for title in titles if isinstance(sheet, str) else ():
        if title.casefold() == str(sheet).casefold():  # no two sheets differ only in case
            return title
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(titles):
        return titles[int(sheet) - 1]
    raise InputError(f"{name} has no sheet {sheet!r}. {suggestion(str(sheet), titles, 'sheets')}")


def _holds_table(rows: list[Row]) -> bool:
    """Whether two rows have two numbers each, which a cover sheet seldom has."""
    counts = (sum(kind_of(cell) is Kind.NUMBER for cell in row.cells[:100]) for row in rows[:200])
    return sum(count > 1 for count in counts) > 1


def _rows(book: fastexcel.ExcelReader, title: str, *, even_hidden: bool) -> list[Row]:
    def loaded(dtype: Literal["string", "float", "boolean"]) -> fastexcel.ExcelSheet:
        return book.load_sheet(title, header_row=None, skip_rows=0, dtypes=dtype)

    # fastexcel rounds a number that it gives as text, so numbers are asked for separately.
    sheet = loaded("string")
    limits.check_held_cells(sheet.height * sheet.width, f"The sheet {title!r}", _FAR_CELL)
    if not (even_hidden or sheet.visible == "visible") or (shown := sheet.to_polars()).is_empty():
        return []
    height = shown.height
    text, number = (
        pl.concat(frame.get_columns()) for frame in (shown, loaded("float").to_polars())
    )
    text = text.fill_null("").str.strip_suffix(" 00:00:00")
    is_rounded = number.is_not_null() & text.str.contains(r"^-?(0|(0|[1-9]\d*)\.\d*[1-9])$")
    digits = number.cast(pl.String).str.strip_suffix(".0")
    flat: list[str] = digits.zip_with(is_rounded, text).to_list()
    if text.str.contains(r"^\D{0,3}[\d. ]*\d,\d").any():
        # Some numbers were typed as text. Their decimal mark must not apply to the true ones,
        # which alone can be read as booleans.
        for at in pl.concat(loaded("boolean").to_polars().get_columns()).is_not_null().arg_true():
            flat[at] = Stored(flat[at]) if number[at] is not None and "." in flat[at] else flat[at]
    return [Row(at + 1, flat[at::height]) for at in range(height)]


def _try_apart(path: Path) -> None:
    """Open an old .xls in another process first."""
    trial = subprocess.run([sys.executable, "-P", "-c", _TRIAL, path], capture_output=True)
    if trial.returncode not in (0, 1):  # 1 is an exception, which can be caught here too
        raise ValueError("it claims more cells than there can be")


def _check_size(path: Path, name: str) -> None:
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > limits.WORKBOOK_BYTES:
            raise TooLargeError(
                f"{name} unpacks to more than the limit of {limits.WORKBOOK_BYTES >> 30} GB. "
                "Save the sheet as CSV, which can be of any size."
            )
        for entry in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", entry):
                limits.check_held_cells(_span(archive, entry), f"A sheet of {name}", _FAR_CELL)


def _span(archive: zipfile.ZipFile, entry: str) -> int:
    """Return the size of the rectangle that holds a sheet's values: it is laid out in full."""
    with archive.open(entry) as xml:
        block = xml.read(1 << 22)
        stated = _DIMENSION.search(block)
        if stated and (span := _column(stated[1]) * int(stated[2])) <= limits.HELD_CELLS:
            return span
        # The stated size is missing, or counts cells that are only formatted.
        width = height = 0
        while block and width * height <= limits.HELD_CELLS:
            found = _FILLED_CELL.findall(block)
            width = max([width, *map(_column, {letters for letters, _ in found})])
            height = max(height, int(found[-1][1]) if found else 0)
            block = xml.read(1 << 22)
        return width * height


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


@contextmanager
def _reported(name: str) -> Iterator[None]:
    try:
        yield
    except (MainaxisError, MemoryError, KeyboardInterrupt):
        raise
    except BaseException as error:  # of many kinds, and a panic in Rust is no Exception
        cause = str(error).partition("\n")[0] or "it ends early"
        raise InputError(
            f"Cannot read {name} as a workbook ({cause}). If it is a zip archive, unpack it; "
            "if it has a password or is damaged, open it and save the sheet again."
        ) from None
