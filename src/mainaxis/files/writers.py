"""Rows written a block at a time, as CSV, Parquet, xlsx or .npy, whole or not at all."""

from __future__ import annotations

import gzip
import io
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from queue import SimpleQueue
from typing import IO, TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from mainaxis.arrays import Array
from mainaxis.errors import InputError, TooLargeError
from mainaxis.files.atomic import PathLike, atomic_output, check_output, check_printing
from mainaxis.files.cells import PLAIN
from mainaxis.files.columns import unique_names

if TYPE_CHECKING:
    import polars as pl

_SHEET_ROWS, _SHEET_COLUMNS = 1_048_576, 16_384
_FORMULA = r"^\s*[=+\-@]"


class Columns(NamedTuple):
    """Side-by-side columns of one block: floats with NaN for a blank, booleans or strings."""

    names: Sequence[str]
    values: Array  # rows x names


Blocks: TypeAlias = Iterable[Sequence[Columns]]


def check_table_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any long work, a path that `write_table` would refuse."""
    _writer(path)
    if str(path) == "-":
        check_printing(inputs)
    else:
        check_output(path, inputs)


def write_table(path: PathLike, blocks: Blocks, inputs: Iterable[PathLike] = ()) -> None:
    """Write ``blocks`` in the format that the suffix names. "-" is CSV on standard output."""
    writer = _writer(path)
    if str(path) == "-":
        _write_csv(sys.stdout.buffer, blocks, ",", is_marked=False)
        sys.stdout.buffer.flush()
        return
    with atomic_output(path, inputs) as partial:
        writer(partial, blocks)


def _writer(path: PathLike) -> Callable[[Path, Blocks], None]:
    name = Path(path).name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    binary = {".parquet": _parquet, ".xlsx": _xlsx, ".npy": _npy}
    if suffix in binary and not name.endswith(".gz"):
        return binary[suffix]
    if suffix not in ("", ".csv", ".tsv", ".txt"):
        raise InputError(
            f"Cannot tell which format {path} should have. End its name in .csv, .tsv, .csv.gz, "
            ".parquet, .xlsx or .npy."
        )

    def delimited(partial: Path, blocks: Blocks) -> None:
        with partial.open("wb") as raw:
            packed = name.endswith(".gz")
            with gzip.GzipFile("", "wb", 1, raw, mtime=0) if packed else nullcontext(raw) as stream:
                separator = "\t" if suffix in (".tsv", ".txt") else ","
                _write_csv(stream, blocks, separator, is_marked=not packed)

    return delimited


def _names(block: Sequence[Columns]) -> list[str]:
    return unique_names([name for part in block for name in part.names], [])


def _frames(blocks: Blocks) -> Iterator[pl.DataFrame]:
    import polars as pl

    def series(name: str, values: Array) -> pl.Series:
        if values.dtype.kind in "OU":
            return pl.Series(name, values.tolist(), pl.String).replace("", None)
        return pl.Series(name, values, nan_to_null=True)

    for block in blocks:
        columns = (values for part in block for values in np.ascontiguousarray(part.values.T))
        yield pl.DataFrame([series(*own) for own in zip(_names(block), columns, strict=True)])


def _write_csv(
    stream: IO[bytes] | gzip.GzipFile, blocks: Blocks, separator: str, *, is_marked: bool
) -> None:
    import polars as pl

    # A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
    text = pl.col(pl.String)
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(f"^{PLAIN}$")
    as_text = pl.when(is_formula).then(text.str.replace("^", "'")).otherwise(text)
    for number, frame in enumerate(_frames(blocks)):
        frame = frame.with_columns(as_text)
        frame.columns = [
            "'" + name if re.match(_FORMULA, name) and not re.fullmatch(PLAIN, name) else name
            for name in frame.columns
        ]
        buffer = io.BytesIO()  # so that a full disk or a closed pipe raises Python's own error
        # A row of one blank cell would be an empty line, which readers skip.
        blank = '""' if frame.width == 1 else ""
        frame.write_csv(buffer, include_header=number == 0, separator=separator, null_value=blank)
        if number == 0 and is_marked and not buffer.getvalue().isascii():
            stream.write(b"\xef\xbb\xbf")  # without it, Excel garbles accents and Chinese
        stream.write(buffer.getbuffer())


def _parquet(path: Path, blocks: Blocks) -> None:
    import polars as pl
    from polars.io.plugins import register_io_source

    frames = _frames(blocks)
    first = next(frames)
    # Polars pulls frames on a thread of its own. They are made on this one, where an error or
    # Ctrl-C can be handled, and that thread has always ended by the time this function does.
    waiting: SimpleQueue[pl.DataFrame | None] = SimpleQueue()

    def source(*_: object) -> Iterator[pl.DataFrame]:
        while (frame := waiting.get()) is not None:
            yield frame

    rows = register_io_source(source, schema=first.schema)
    with ThreadPoolExecutor(1) as pool:
        try:
            sink = pool.submit(lambda: rows.sink_parquet(path.absolute()))
            for frame in chain([first], frames):
                waiting.put(frame)
                while waiting.qsize() > 2 and not sink.done():
                    wait([sink], timeout=0.002)
                if sink.done():
                    break
        finally:
            waiting.put(None)
        try:
            sink.result()
        except pl.exceptions.PolarsError as error:
            raise OSError(str(error).splitlines()[0]) from error


def _xlsx(path: Path, blocks: Blocks) -> None:
    import xlsxwriter

    with tempfile.TemporaryDirectory(prefix="mainaxis-") as scratch:
        settings = {"strings_to_formulas": False, "strings_to_urls": False, "use_zip64": True}
        book = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": scratch, **settings})
        sheet = book.add_worksheet()
        # write() makes an array formula of "{=...}" whatever the settings.
        sheet.add_write_handler(str, lambda own, *cell: own.write_string(*cell))
        sheet.freeze_panes(1, 0)
        at = 0
        try:
            for frame in _frames(blocks):
                if at + frame.height >= _SHEET_ROWS or frame.width > _SHEET_COLUMNS:
                    raise TooLargeError(
                        f"A worksheet holds {_SHEET_ROWS:,} rows of {_SHEET_COLUMNS:,} columns, "
                        "and there are more. Write .csv or .parquet."
                    )
                if at == 0:
                    sheet.set_column(0, frame.width - 1, 14)
                    sheet.write_row(0, 0, frame.columns, book.add_format({"bold": True}))
                for row in frame.iter_rows():
                    at += 1
                    sheet.write_row(at, 0, row)
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # the OSError within
        finally:
            sheet.row_data_fh.close()


def _npy(path: Path, blocks: Blocks) -> None:
    """Write the numeric columns. The header has room for the number of rows, known at the end."""
    with path.open("wb") as stream:

        def write_header(shape: tuple[int, int]) -> None:
            header = {"descr": "<f8", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(stream, header)

        height = width = 0
        for block in blocks:
            values = np.hstack(
                [part.values for part in block if part.values.dtype.kind not in "OU"]
            )
            if not width:
                write_header((0, width := values.shape[1]))
            stream.write(np.ascontiguousarray(values, "<f8").data)
            height += len(values)
        stream.seek(0)
        write_header((height, width))
