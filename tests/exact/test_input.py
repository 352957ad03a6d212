import itertools
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational, primerange

from mainaxis import InputError, MainaxisError, TooLargeError, explain
from mainaxis.document.text import cells
from mainaxis.exact.checking.amounts import parse_amounts
from mainaxis.exact.reading import Layout, read_points
from mainaxis.exact.reading.typed import parse_rows

ROWS = [[Fraction(1, 10), -4], [3, Fraction(7, 2)], [40, 2]]
FLOATS = [[0.1, -4], [3, 3.5], [40, 2]]
COLUMNS = dict(zip("ab", np.array(FLOATS).T, strict=True))


@pytest.mark.parametrize(
    "data",
    [
        "0.1,-4; 3,3.5; 40,2",
        "(1/10,−4) (3, 7 / 2), (4e1,+2)",
        "[[.1,-4],[3,3.5],[40.,2],]",
        "[0.1 -4; 3 3.5; 40 2]",
        "{(0.1,-4),(3,3.5),(40,2)}",
        "0.1,-4 3,3.5 40,2",
        "0.1\t-4\r\n\r\n3\t3.5\r\n40\t2\r\n",
        "（０．１，－４）、（3，7／2）；（40，2）。",
        "(0.1;-4) (3;3.5) (40;2).",
        "(0.1,—4)ᵀ, (3,3.5)^T, (40,2)'",
        "0.1;-4\n3;3.5\n40;2",
        "[0.1; -4\n3; 3.5\n40; 2]",
        "0.1\t-4;\n3\t3.5;\n40\t2",
        "(1e-1\t-4)ᵀ\n(3\t3.5)ᵀ\n(40\t2)ᵀ",
        "\ufeff0.1 -4\r3 3.5\r40 2",
        "[\n [\n  0.1,\n  -4\n ],\n [\n  3,\n  3.5\n ],\n [\n  40,\n  2\n ]\n]",
        "身高\t体重\r\n0.1\t-4\r\n3\t3.5\r\n40\t2",
        "A\t0,1\t-4\nB\t3\t3,5\nC\t40\t2",
        FLOATS,
        [["0.1", "−4"], (Decimal(3), Fraction(7, 2)), [np.int8(40), Rational(2)]],
        np.array(FLOATS),
        np.array(FLOATS, dtype=np.float32),
        COLUMNS,
        pd.DataFrame(COLUMNS).astype("float32").assign(name=list("xyz")),
        pl.DataFrame(COLUMNS),
        pa.table(COLUMNS),
    ],
    ids=lambda data: data if isinstance(data, str) else type(data).__name__,
)
def test_every_form_gives_the_same_fractions(data):
    assert read_points(data, Layout()).rows == ROWS


def test_files_go_through_the_one_reader(tmp_path):
    path = tmp_path / "points.csv"
    path.write_text("My points\n\nname;长;宽\nA;0,1;-4\nB;3;3,5\nC;40;2\n", "utf-8")
    points = read_points(str(path), Layout())
    assert (points.rows, list(points.names), points.labels) == (ROWS, ["长", "宽"], list("ABC"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "(2,4) (3,3)\n(4,2) (5,5)\n",
        "（2，4）\r\n（3，3）\r\n（4，2）\r\n（5，5）",
        "[[2,4],\n [3,3],\n [4,2],\n [5,5]]",
        "2,4; 3,3\n4,2; 5,5\n",
        "2,4;\n3,3;\n4,2;\n5,5\n",
        "2,4 3,3 4,2 5,5\n",
        "2 4;\n3 3;\n4 2;\n5 5\n",
        "(2 4)\n(3 3)\n(4 2)\n(5 5)\n",
    ],
)
def test_a_file_may_hold_typed_points(tmp_path, text, encoding):
    (path := tmp_path / "points.txt").write_bytes(text.encode(encoding))
    assert read_points(path, Layout()).rows == [[2, 4], [3, 3], [4, 2], [5, 5]]


def test_points_below_a_title_are_not_taken_for_negative_decimals(tmp_path):
    (path := tmp_path / "points.txt").write_text("Exercise\n(2,4) (3,3)\n(4,2) (5,5)\n")
    with pytest.raises(InputError, match=r"points\.txt: 'Exercise' is not a number"):
        explain(path)


@pytest.mark.parametrize(
    "data", [[[1, 2], [None, 9], ["1/3", 5], [4, np.nan]], "1\t2\n\t9\n1/3\t5\n4\t"]
)
def test_samples_with_gaps_may_be_left_out(data):
    assert explain(data, missing="drop").mean == [Rational(2, 3), Rational(7, 2)]


def test_a_filled_gap_keeps_the_digits_of_data_far_from_zero():
    data = [[1, 2], [2, 5], [3, 6], [4, None], [5, 11]]
    far = [[x, y and y + 10**20] for x, y in data]
    near, far = (explain(each, missing="impute") for each in (data, far))
    assert near.covariance == far.covariance
    assert 7 < near.mean[1] * 5 - 24 < 10


def test_a_lower_triangle_is_a_matrix(tmp_path):
    (tmp_path / "r.csv").write_text("1\n1/3,1\n")
    for data in ("1; 1/3, 1", [[1], ["1/3", 1]], tmp_path / "r.csv"):
        assert explain(data, matrix=True).eigenvalues == [Rational(4, 3), Rational(2, 3)]


@pytest.mark.parametrize(
    ("text", "culprit", "problem"),
    [
        ("2,4; 3,x; 4,2", "x; 4,2", "'x' is not a number"),
        ("2,4; 3,3,1; 4,2", "3,3,1; 4,2", "Row 2 has 3 numbers, but row 1 has 2"),
        ("2; 3,3; 4,2", "2; 3,3; 4,2", "Row 1 has 1 number, but row 2 has 2"),
        ("2,4; 3,,3", ",3", "missing between two commas"),
        ("(2,4) (3,3", "(3,3", "never closed"),
        ("(2,4] (3,3)", "] (3,3)", "closes none"),
        ("2,4; 1.2.3,3", "1.2.3,3", "not a number"),
        ("2,4; 3-1,3", "3-1,3", "not a number"),
        ("2,4; 2²,3", "2²,3", "not a number"),
        ("1,000; 2,500", ",000; 2,500", "inside a number"),
        ("2,5 3,5; 4,5 1,5", "3,5; 4,5 1,5", "both by commas and by spaces"),
        ("1。5；3。5", "。5；3。5", "inside a number"),
        ("(2,5;4) (3,5;3)", "(2,5;4) (3,5;3)", "decimal commas"),
        ("2,5;4,1\n3,5;3,2", ";4,1", "decimal commas"),
        ("1,2; __import__('os'),3", "__import__('os'),3", "not a number"),
    ],
)
def test_a_fault_is_pointed_at(text, culprit, problem):
    with pytest.raises(InputError, match=problem) as error:
        explain(text)
    _, line, caret, _ = str(error.value).splitlines()
    assert line.endswith(culprit)
    assert caret.index("^") == cells(line.removesuffix(culprit))


def test_the_caret_allows_for_wide_characters():
    with pytest.raises(InputError) as error:
        explain("（2，4）（3，甲）")
    assert str(error.value).splitlines()[2] == " " * 15 + "^"


@pytest.mark.parametrize(
    ("data", "options", "problem"),
    [
        ("", {}, "no numbers"),
        ([], {}, "no numbers"),
        ("1,2,3", {}, "at least two samples"),
        ("1,2; 1,2", {}, "no variance"),
        ("1,2; 3,1/0", {}, "Row 2, number 2, is '1/0', which divides by zero"),
        ([[1, 2], [3, np.nan]], {}, "Row 2, column 2, is missing"),
        (np.ma.masked_equal([[1, 2], [3, 4]], 3), {}, "Row 2, column 1, is missing"),
        ([[1, 2], [3, None]], {"missing": "drop"}, "leaves too few"),
        ([[1, 2], [3, np.inf]], {"missing": "drop"}, "not a finite number"),
        ([[1, 2], [3, 4]], {"missing": "skip"}, "missing is .skip."),
        ("x\ty\n1\t2\n٣2\t3\n4\t1", {}, "the pasted table, line 3"),
        ([[1, 2], [3]], {}, "Row 2 has length 1"),
        ([[1, 2], [3, 1j]], {}, "not a real number"),
        ([1, 2, 3], {}, "one row for each sample"),
        (None, {}, "where a list is needed"),
        ("absent.csv", {}, "absent.csv"),
        ("1,2; 3,5", {"ddof": 2}, "ddof"),
        ("1,2; 3,5", {"n_components": 3}, "Ask for 1 to 2"),
        ("1,2; 3,5", {"n_components": True}, "Give a whole number"),
        ("1,2; 3,5", {"lang": "fr"}, "no language"),
        ("1,2; 3,5", {"matrix": True}, "not symmetric: row 1, column 2"),
        ("1,2; 3,5; 1,1", {"matrix": True}, "3 × 2"),
        ("1,2; 2,1", {"matrix": True}, "negative eigenvalue -1"),
        ("-1,0; 0,1", {"matrix": True, "scale": True}, "variance in row 1"),
    ],
)
def test_bad_input_is_named(data, options, problem):
    with pytest.raises(InputError, match=problem):
        explain(data, **options)


@pytest.mark.parametrize(
    "data",
    [
        np.eye(13),
        np.broadcast_to(1.0, (10**9, 2)),
        ([i, 1] for i in itertools.count()),
        "1,2;" * 1001,
        "1,2;" * 10**6,
        "1,2; 3,1e999999999",
        "1,2; 3,1e" + "9" * 40,
        "1,2; 3,0." + "7" * 31,
        "1,2; 3," + "7" * 100_000,
        [[1, 2], [3, 10**5000]],
        [[1, 2], [3, 1e-51]],
        [[Fraction(1, prime), 1] for prime in primerange(3000)],
    ],
    ids=range(12),
)
def test_past_the_limits_points_to_fit(data):
    with pytest.raises(TooLargeError, match="mainaxis fit"):
        explain(data)


def test_the_limits_themselves_are_allowed():
    solution = explain([["9" * 30, "1e50"], ["1e-50", 10**50]])
    assert solution.mean[1] == 10**50


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.text("0129.e-+/*,; ()[]√\n", max_size=14))
def test_any_text_is_parsed_or_refused_in_words(text):
    for parse in (parse_rows, parse_amounts):
        try:
            outcome = parse(text)
        except MainaxisError as error:
            outcome = str(error)
        assert outcome
