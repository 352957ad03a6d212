"""Workbooks, Parquet, .npy and given matrices."""

import datetime

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from numpy.testing import assert_array_equal

from mainaxis.errors import InputError, TooLargeError
from mainaxis.files import limits
from mainaxis.files.formats import npy, parquet
from mainaxis.files.formats import workbook as workbooks
from mainaxis.files.options import ReadOptions
from mainaxis.files.square import matrix_kind, read_matrix
from mainaxis.files.table import open_table
from mainaxis.files.writers import Columns, write_table

DATA = np.random.default_rng(0).normal(size=(50, 3))


@pytest.fixture
def book(tmp_path):
    def save(corner=(0, 0), **sheets):
        path = tmp_path / "book.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as workbook:
            for title, rows in sheets.items():
                sheet = workbook.add_worksheet(title)
                for at, row in enumerate(rows):
                    sheet.write_row(corner[0] + at, corner[1], row)
        return path

    return save


def test_workbook_with_a_cover_a_title_and_dates(book):
    days = [datetime.date(2024, 1, day) for day in (1, 2, 3)]
    values = [[1.234567890123e-12, 1e22], [0.1234567890123456, -7], [3, 2.5]]
    rows = [
        ["Results"],
        [],
        ["day", "x", "y"],
        *([d, *v] for d, v in zip(days, values, strict=True)),
    ]
    table = open_table(book((2, 1), Cover=[["Read me"], ["Year", 2024]], Data=rows))
    block = table.read()
    assert_array_equal(block.values, values)
    assert list(block.labels) == ["2024-01-01", "2024-01-02", "2024-01-03"]
    assert block.place(0, 1).endswith("sheet 'Data', row 6, column 'y'")


def test_sheets_are_chosen_by_name_or_position(book):
    path = book(First=[[1, 5], [4, 2]], Second=[[7, 5], [4, 2]])
    for sheet in ("second", "2", 2):
        assert open_table(path, ReadOptions(sheet=sheet)).read().values[0, 0] == 7
    with pytest.raises(InputError, match="Did you mean 'Second'"):
        open_table(path, ReadOptions(sheet="Secnd"))


def test_a_decimal_comma_in_text_cells_leaves_true_numbers_alone(book):
    path = book(Data=[["x", "y"], [1.234, "2,5"], [2.125, "1.234"], [3, "0,5"]])
    assert_array_equal(open_table(path).read().values, [[1.234, 2.5], [2.125, 1234], [3, 0.5]])


def test_workbook_limits(book, monkeypatch, tmp_path):
    with xlsxwriter.Workbook(far := tmp_path / "far.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    with pytest.raises(TooLargeError, match="stray cell"):
        open_table(far)
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 1000)
    with pytest.raises(TooLargeError, match="unpacks"):
        open_table(book(Data=[[1, 5], [4, 2]]))


def test_an_old_workbook_cannot_take_the_process_down(saved, monkeypatch):
    path = saved(b"\xd0\xcf\x11\xe0" + bytes(600), "old.xls")
    with pytest.raises(InputError, match="Cannot read") as plain:
        open_table(path)
    assert "claims" not in str(plain.value)
    monkeypatch.setattr(workbooks, "_TRIAL", "import os; os._exit(134)")
    with pytest.raises(InputError, match="claims more cells"):
        open_table(path)


def test_parquet_of_every_kind_of_column(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_SLICE_CELLS", 1)
    values = np.tile(DATA, (9, 1))
    count = len(values)
    frame = pl.DataFrame(
        {
            "name": [f"r{at}" for at in range(count)],
            "^x$": values[:, 0],
            "small": pl.Series([None, *(at % 7 for at in range(1, count))], dtype=pl.Int8),
            "typed": [f"{value!s}" for value in values[:, 2]],
            "flag": [at % 2 == 0 for at in range(count)],
            "day": [datetime.date(2024, 1, 1)] * count,
            "list": [[1, 2]] * count,
        }
    )
    frame.write_parquet(path := tmp_path / "t[1].parquet", row_group_size=64)
    table = open_table(path)
    block = table.read()
    assert (table.columns, table.label, table.group) == (("^x$", "small", "typed"), "name", "flag")
    assert_array_equal(block.values[:, [0, 2]], values[:, [0, 2]])
    assert_array_equal(block.values[:3, 1], [np.nan, 1, 2])


@pytest.mark.parametrize("order", "CF")
def test_npy(tmp_path, monkeypatch, order):
    monkeypatch.setattr(npy, "PIECE_CELLS", 30)
    np.save(path := tmp_path / "a.npy", np.asarray(DATA, order=order))
    assert_array_equal(open_table(path).read().values, DATA)
    assert_array_equal(open_table(path, ReadOptions(columns="3,1")).read().values, DATA[:, [2, 0]])
    assert_array_equal(open_table(path, ReadOptions(samples_in_columns=True)).read().values, DATA.T)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([[1, None]]), "plain numbers"),
        (DATA * 1j, "real numbers"),
        (DATA[0], "rows and columns"),
        (np.array([[1.0, 2], [3, np.inf]]), "row 2, column 'x2'"),
    ],
)
def test_npy_faults(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(InputError, match=message):
        open_table(tmp_path / "a.npy").read()


def test_truncated_files(tmp_path, book):
    pl.DataFrame(DATA).write_parquet(tmp_path / "t.parquet")
    np.save(tmp_path / "t.npy", DATA)
    for path in (tmp_path / "t.parquet", tmp_path / "t.npy", book(Data=DATA.tolist())):
        path.write_bytes(path.read_bytes()[:-300])
        with pytest.raises(InputError, match="Cannot read"):
            open_table(path).read()


def test_missing_files(saved, tmp_path):
    saved("1,2", "iris.csv")
    for name, message in [("irsi.csv", r"mean .*iris\.csv"), ("", "folder"), ("*.x", "matches")]:
        with pytest.raises(InputError, match=message):
            open_table(tmp_path / name)


MATRIX = [[1, 0.5, -0.2], [0.5, 1, 0.3], [-0.2, 0.3, 1]]


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (",a,b,c\na,1,.5,-.2\nb,.5,1,.3\nc,-.2,.3,1\n", "a b c"),
        ("a b c\n1 .5 -.2\n.5 1 .3\n-.2 .3 1\n", "a b c"),
        ("1,.5,-.2\n.5,1,.3\n-.2,.3,1\n", "x1 x2 x3"),
        (",0,1,2\n0,1,.5,-.2\n1,.5,1,.3\n2,-.2,.3,1\n", "0 1 2"),
        ("Correlations\na 1\nb .5 1\nc -.2 .3 1\n", "a b c"),
        ("1\n0,5;1\n-0,2;0,3;1\n", "x1 x2 x3"),
        (",a,b,c\na,1,.5,-.2\nb,,1,.3\nc,,,1\n", "a b c"),
        ("Scale,1,2,3\na,—,,\nb,.5**,—,\nc,-.2,.3*,—\n* p < .05\n", "a b c"),
    ],
)
def test_a_matrix_or_one_triangle(saved, content, names):
    matrix = read_matrix(saved(content))
    assert matrix.columns == tuple(names.split())
    assert_array_equal(matrix.values, MATRIX)


def test_matrix_columns_and_faults(saved):
    path = saved(",a,b,c\na,1,.5,-.2\nb,.5,1,.3\nc,-.2,.3,1\n")
    assert_array_equal(read_matrix(path, ReadOptions(exclude="b")).values, [[1, -0.2], [-0.2, 1]])
    with pytest.raises(InputError, match="not a square matrix"):
        read_matrix(saved("x,y\n1.5,5\n4,2\n3,3\n7,1\n"))
    with pytest.raises(InputError, match="line 2: 'x' is not a number"):
        read_matrix(saved("1,.5,-.2\n.5,1,x\n-.2,.3,1\n"))


def test_a_matrix_is_recognised_among_data():
    assert matrix_kind(np.array(MATRIX)) == "correlation"
    assert matrix_kind(np.array([[1.0, -2, 0], [-2, 5, 0], [0, 0, 2]])) == "covariance"
    assert matrix_kind(DATA[:3]) is None


@pytest.mark.parametrize("suffix", [".npy", ".xlsx"])
def test_a_damaged_file_is_read_or_refused(tmp_path, suffix):
    values = np.arange(12.0).reshape(4, 3) ** 2
    write_table(path := tmp_path / f"a{suffix}", [[Columns("xyz", values)]])
    good, refused = path.read_bytes(), 0
    for at in range(6, 80) if suffix == ".npy" else range(len(good) - 700, len(good), 3):
        path.write_bytes(good[:at] + (b"(" if at % 2 else b"-") + good[at + 1 :])
        try:
            open_table(path).read()
        except (InputError, TooLargeError):
            refused += 1
    assert refused > 20


def test_one_number_among_words_is_no_matrix(saved):
    with pytest.raises(InputError, match="no square of numbers"):
        read_matrix(saved("a,b\n1,x\nx,1\n"))
