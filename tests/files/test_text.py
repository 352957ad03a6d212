"""Text files as people save them give the numbers of the clean file, or a clear error."""

import bz2
import gzip
import lzma
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from mainaxis.errors import InputError, TooLargeError
from mainaxis.files import limits
from mainaxis.files.numbers import Numbers
from mainaxis.files.options import ReadOptions
from mainaxis.files.table import open_table
from mainaxis.messages import translated

VALUES = [[1.5, 20, -3], [2.25, 1234, 4], [0.5, 7, 9], [4, 15, 2]]
CLEAN = "name,x,y,z\nAl,1.5,20,-3\nBo,2.25,1234,4\nCy,0.5,7,9\nDi,4,15,2\n"
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
BODY = "".join(ROWS)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

SPELLINGS = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "chinese commas": CLEAN.replace(",", "，"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": "".join("".join(f"{c:>8}" for c in r.split(",")) + "\n" for r in CLEAN.split()),
    "space after comma": CLEAN.replace(",", ", "),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "byte-order mark": "\ufeff" + CLEAN,
    "decimal comma": GERMAN,
    "decimal comma and spaces": GERMAN.replace(";", " "),
    "decimal comma in quotes": "".join('"' + r.replace(";", '","') + '"\n' for r in GERMAN.split()),
    "thousands points": GERMAN.replace("1234", "1.234"),
    "thousands commas": CLEAN.replace("1234", '"1,234"'),
    "thousands spaces": GERMAN.replace("1234", "1\u00a0234"),
    "swiss thousands": CLEAN.replace("1234", "1'234"),
    "currency": CLEAN.replace(",20,", ",$20 ,").replace("1234", '"$1,234"'),
    "percent": CLEAN.replace("\n", "%\n").replace("z%", "z"),
    "units": CLEAN.replace("\n", " kg\n").replace("z kg", "z"),
    "brackets": CLEAN.replace("-3", "(3)"),
    "minus sign": CLEAN.replace("-3", "−3"),
    "trailing minus": CLEAN.replace("-3", "3-"),
    "full-width digits": CLEAN.replace("20", "２０"),
    "exponents": CLEAN.replace("1234", "1.234E+03").replace("0.5", "5D-1"),
    "fraction": CLEAN.replace("0.5", "1/2"),
    "degrees": CLEAN.replace("1.5", "1°30′0″N"),
    "title": "Survey of 2023\n\n" + CLEAN,
    "padded title": "Survey,,,\n,,,\n" + CLEAN,
    "title as wide as the table": "Survey of four people\n" + CLEAN.replace(",", " "),
    "metadata": "Exported,2024\nBy,the lab\n" + CLEAN,
    "comments": "# made by hand\n# on day 3\n" + HEADER + ROWS[0] + "# pause\n" + "".join(ROWS[1:]),
    "header as a comment": "# " + CLEAN.replace(",", " "),
    "separator hint": "sep=;\n" + GERMAN,
    "code fence": "```csv\n" + CLEAN + "```\n",
    "group names above": "Who,Measured,,\n" + CLEAN,
    "units row": HEADER + ",cm,kg,-\n" + BODY,
    "ruled line": HEADER + "----,---,---,---\n" + BODY,
    "note below": CLEAN + "\nSource: the census of 2020,,,\n",
    "note with a year": CLEAN + "Source: Smith, 2019\n",
    "totals": CLEAN + "Total,8.25,1276,12\nMean,2.06,319,3\n",
    "total with no label": CLEAN.replace("-3", "(3)") + ",8.25,1276,12\n",
    "total on top": HEADER + "Total,8.25,1276,12\n" + BODY,
    "empty rows": HEADER + "\n" + ROWS[0] + ",,,\n   \n" + "".join(ROWS[1:]) + ",,,\n\n",
    "empty columns": "".join("," + row.replace(",", ",,", 1) + ",\n" for row in CLEAN.split()),
    "rows end in a separator": HEADER + BODY.replace("\n", ",\n"),
    "header one short": CLEAN.replace("name,", "").replace(",", " "),
    "header repeated": HEADER + "".join(ROWS[:2]) + HEADER + "".join(ROWS[2:]),
    "padded names": CLEAN.replace("x,y", '" x","y\n"'),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_clean_table(saved, spelling):
    table = open_table(saved(SPELLINGS[spelling]))
    block = table.read()
    assert table.columns == ("x", "y", "z")
    assert_array_equal(block.values, VALUES)
    assert list(block.labels) == ["Al", "Bo", "Cy", "Di"]
    assert all(translated(note, "zh") != note for note in table.notes)


@pytest.mark.parametrize("packer", [gzip, bz2, lzma])
def test_packed_text(saved, packer):
    assert_array_equal(open_table(saved(packer.compress(CLEAN.encode()))).read().values, VALUES)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-8", "温度,Größe,é"),
        ("utf-16", "温度,Größe,é"),
        ("utf-16-le", "a,b,c"),
        ("utf-16-be", "Цена,b,c"),
        ("gbk", "净资产收益率,资产负债率,销售增长率"),
        ("cp1252", "Größe,Länge,Höhe"),
    ],
)
def test_encodings(saved, encoding, names):
    table = open_table(saved(CLEAN.replace("x,y,z", names), encoding=encoding))
    assert table.columns == tuple(names.split(","))
    assert_array_equal(table.read().values, VALUES)


@pytest.mark.parametrize(
    ("content", "columns", "height"),
    [
        ("1,2,3\n4,5,6\n7,8,10\n", ("x1", "x2", "x3"), 3),
        ("2,4\n3,3\n4,2\n5,5\n", ("x1", "x2"), 4),
        ("0,1\n1,0\n2,2\n3,1\n5,2\n", ("x1", "x2"), 5),
        ("Cereals\n 3 2\na  1.5 2\nb  2.5 1\nc  4 4\n", ("x2", "x3"), 3),
        ("1.5,,\n2,3,4\n5,1,2\n7,7,1\n", ("x1", "x2", "x3"), 4),
        ("land,2019,2020,2021\na,1,5,2\nb,4,2,2\nc,3,3,9\n", ("2019", "2020", "2021"), 3),
        ("2019 2020\na 1 5\nb 4 2\nc 3 3\n", ("2019", "2020"), 3),
        (",0,1\n0,1.5,2\n1,4,2\n2,3,3\n", ("0", "1"), 3),
        ("0,1\n1.5,2.1\n4.2,2.5\n3,3.5\n2.5,1.7\n", ("0", "1"), 4),
        ("400,402,404,406,408\n9,12,8,7,7\n11,7,9,3,4\n10,9,13,5,8\n", None, 3),
        ("2019,2020\n9,12\n11,7\n10,9\n", ("2019", "2020"), 3),
        ("400,410,420,430,440\n.1,.2,.3,.2,.1\n.2,.1,.4,.2,.3\n", None, 2),
        ("100m,400m\n11,50\n10.5,48\n12,55\n", ("100m", "400m"), 3),
        ("Na,K,Ca\n1,5,2\n4,2,2\n", ("Na", "K", "Ca"), 2),
        ("a,a,b,a\n1,5,2,3\n4,2,2,1\n", ("a", "a_2", "b", "a_3"), 2),
        ("name,x,y\nAl,,\nBo,1,5\nCy,4,2\nDi,3,3\nEd,,\n", ("x", "y"), 5),
        ("x,y,remark\n1,5\n4,2,late\n3,3\n", ("x", "y"), 3),
        ("      a   b\nOhio  1.5   2\nNew York 3 4\nUtah  5   1\nNew Mexico 1 1\n", ("a", "b"), 4),
        ("day,x,y\n2020-01-01 12:00,3,4\n2020-01-02 12:00,1,5\n", ("x", "y"), 2),
        ("Sample 1\t3\t4\nSample 2\t1\t5\nSample 3\t2\t2\n", ("x2", "x3"), 3),
        ('pipe,x,y\n5" steel,1,2\n"Big" one,3,1\n7" lead,2,2\n', ("x", "y"), 3),
        ("PAR1,PAR2\n1,5\n4,2\n", ("PAR1", "PAR2"), 2),
        ("name,x,y\nAl,1,5\nBo,4,2\nMax,3,3\n", ("x", "y"), 3),
        ("name,x,y\nAl,1,5\nBo,4,2\nMin,1,2\nMax,4,5\nMean,2.5,3.5\nSD,2,2\n", ("x", "y"), 2),
        ("age,1,2,3\n30,5,2,4\n41,4,2,1\n", ("age", "1", "2", "3"), 2),
        ("| x | y |\n|---|---|\n| 1 | 5 |\n| 4 | 2 |\n", ("x", "y"), 2),
        ("Sample,0.1,10,1\na,1,5,2\nb,4,2,2\n", ("0.1", "10", "1"), 2),
        ("0,1,2\n" + "10,50,20\n40,25,27\n" * 10, ("0", "1", "2"), 20),
        ("0,1,2\n" + "3,4,5\n6,7,8\n" * 3, ("x1", "x2", "x3"), 7),
        ("q1,q2\nHow old?,How tall?\n1,5\n4,2\n", ("q1", "q2"), 2),
        ("     x y\nState\nOhio 1 5\nUtah 4 2\n", ("x", "y"), 2),
        ("name\t\tx\ty\nAl\t\t1\t5\nBartholomew\t4\t2\nCy\t\t3\t3\n", ("x", "y"), 3),
        ("x\n1.5\n4\n2\n", ("x",), 3),
        ("1\n4\n2\n", ("x1",), 3),
        ("x,y\n1\x1c,5\n4,2\n", ("x", "y"), 2),
        ("0,0,0\n" + "91.5,92,93\n94,95.5,96\n" * 5, ("x1", "x2", "x3"), 11),
        ("land,<15,>65\na,1,5\nb,4,2\n", ("<15", ">65"), 2),
        ("x,y\n1,2\n2,4\n3,6\n6,12\n", ("x", "y"), 4),
        ("x,y\n1,2\n3,5\n4,9\n\n8,16\n", ("x", "y"), 3),
        ("x,y\n" + "1.5,2\n3,5\n" * 3 + "13.5,21\n", ("x", "y"), 6),
        ("地区,x,y\n全国,13.5,21\n" + "甲,1.5,2\n乙,3,5\n" * 3, ("x", "y"), 6),
    ],
)
def test_header_and_rows_are_told_apart(saved, content, columns, height):
    table = open_table(saved(content))
    assert len(table.read().values) == height
    assert columns in (None, table.columns)


@pytest.mark.parametrize("mark", ["", "NA", "n/a", "NaN", "null", "-", "?", ".", "#DIV/0!", "—"])
def test_marks_for_a_gap(saved, mark):
    values = open_table(saved(CLEAN.replace("1234", mark))).read().values
    assert np.argwhere(np.isnan(values)).tolist() == [[1, 1]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("1234", "many"), "line 3, column 'y': 'many' is not a number"),
        (CLEAN.replace("1.5", "about 1"), "line 2, column 'x': 'about 1'"),
        (CLEAN.replace("15,2", "15,two"), "line 5, column 'z'"),
        (CLEAN.replace("1234", "1_234"), "line 3, column 'y'"),
        (CLEAN.replace("1234", "10²"), "line 3, column 'y'"),
        (CLEAN.replace("1234", "inf"), "line 3, column 'y': inf is not a finite"),
        (CLEAN.replace("1234", "1e999"), "line 3, column 'y': 1e999 is not a finite"),
        (CLEAN.replace("1234", "1,234"), "line 3 has 5 fields where the table has 4"),
        (CLEAN.replace("1234,", ""), "line 3 has 3 fields"),
        (CLEAN.replace(",15,2", ",1"), "line 5 has 3 fields"),
        (CLEAN.replace("Bo", '"Bo'), "line 3: a quotation mark"),
        (CLEAN.replace("Bo", '"Bo').replace("Di", '"Di"'), "line 3: a quotation mark"),
        (CLEAN.replace("Di", '"Di').rstrip(), "line 5: a quotation mark"),
        (CLEAN.replace("1.5,20,-3", "<1,ND,<2"), "line 2, column 'x': '<1'"),
        ("400,402,404\n9,12,8\n11,7,9\n10,9,13\n", "line 1 could be the header.*--no-header"),
        ("0,1,2\n" + "1,5,2\n4,2,2\n" * 3, "line 1 could be the header.*series"),
        ("1922,1913\n1509,2014\n2015,1754\n1929,1646\n", "line 1 could be the header.*series"),
        ("7157,672,1956\n" + "1,5,2\n4,2,3\n" * 2, "line 1 could be the header"),
        ("20,5,10\n" + "1.5,25.5,2.5\n34.5,2.5,13.5\n" * 3, "line 1 could be the header"),
        ("(2,4) (3,3)\n(4,2) (5,5)\n", "pair in brackets"),
        ("1,oops\n3,5\n4,9\n", "line 1 could be the header"),
        ("x,y\n1,5,2,5\n3,1,4,2\n", "header on line 1 has 2 names.*4 fields"),
        ("x;y\n" + "1,5;2.125\n2,5;3.250\n" * 3 + "3,5;0.501\n", "line 2, column 'y'.*--decimal"),
        (CLEAN + "Ed", "line 6 has 1 field"),
        (CLEAN.replace(",", " ") + "Ed NA oops NA", "line 6, column 'y'"),
        ("x,y\n1,5\n4,2\n3,3\nno,data\n", "line 5, column 'x'"),
        ("1,2\n3,4,5\n6,7,8\n1,1,2\n", "line 1 has 2 fields"),
        ("x,y\n1.5,2,3\n2.5,1,1\n", "header on line 1 has 2 names"),
        ("x,y\n1 kg,5\n300 g,2\n2 kg,3\n", "line 3, column 'x'.*one unit"),
        ("x,y\n5%,5\n0.07,2\n9%,3\n", "line 3, column 'x'.*one unit"),
        ("x;y\n1,234;5\n2,500;2\n", "'1,234' could be 1.234 or 1234.*--decimal ','"),
        ("x;y\n1.234;5\n2.500;2\n", "'1.234' could be 1.234 or 1234.*--decimal '.'"),
        ('x,y\n"1,234",5\n"2,500",2\n', "--decimal"),
        ("", "is empty"),
        (HEADER, "no rows"),
        ("a,b\nc,d\ne,f\n", "no column of numbers"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9, "not a table"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged or incomplete"),
    ],
)
def test_faults_are_named(saved, content, message):
    with pytest.raises(InputError, match=message):
        open_table(saved(content)).read()


@pytest.mark.parametrize(
    ("content", "options", "first_row"),
    [
        ("x;y\n1,234;5\n2,500;2\n", {"decimal": ","}, [1.234, 5]),
        ("x;y\n1,234;5\n2,500;2\n", {"decimal": "."}, [1234, 5]),
        ("x:y\n1:5\n4:2\n", {"sep": ":"}, [1, 5]),
        ("7,3\n1,5\n4,2\n", {"header": True}, [1, 5]),
        ("2019,2020\n1,5\n4,2\n", {"header": False}, [2019, 2020]),
        ("9,9\n8,8\nx,y\n1,5\n4,2\n", {"skip": 2}, [1, 5]),
        ("x,1,4,3\ny,5,2,2\n", {"samples_in_columns": True}, [1, 5]),
        ("Title\ngene,s1,s2,s3\nx,1,4,3\ny,5,2,2\n", {"samples_in_columns": True}, [1, 5]),
        ("s1 s2 s3\nx 1 4 3\ny 5 2 2\n", {"samples_in_columns": True}, [1, 5]),
    ],
)
def test_options_override(saved, content, options, first_row):
    assert open_table(saved(content), ReadOptions(**options)).read().values[0].tolist() == first_row


def test_samples_in_columns_keep_their_names_groups_and_places(saved):
    content = "gene,s1,s2,s3,s4\nkind,a,a,b,b\nx,1,4,3,7\ny,5,2,2,1\n"
    turned = ReadOptions(samples_in_columns=True)
    block = open_table(saved(content), turned).read()
    assert (list(block.labels), list(block.groups)) == (["s1", "s2", "s3", "s4"], list("aabb"))
    with pytest.raises(InputError, match="line 4, column 2: 'oops'"):
        open_table(saved(content.replace("5", "oops")), turned).read()


def test_a_guessed_encoding_is_told_and_can_be_overruled(saved):
    path = saved("item,x,y\nTea,£1.50,3\nMilk,£0.99,4\n", encoding="cp1252")
    assert "--encoding" in open_table(path).notes[0]
    table = open_table(path, ReadOptions(encoding="cp1252"))
    assert table.read().values.tolist() == [[1.5, 3], [0.99, 4]]


@pytest.mark.parametrize("height", [2, 40])
@pytest.mark.parametrize("dressed", ["£{}", "¥{}", "{} °C", "{} µg", "{} m²", "{} €"])
def test_a_windows_sign_never_costs_its_column(saved, height, dressed):
    values = [[1.25 + 7.5 * row, row % 3] for row in range(height)]
    lines = [f"Tea,{dressed.format(x)},{y}\n" for x, y in values]
    path = saved("item,x,y\n" + "".join(lines), encoding="cp1252")
    try:
        table = open_table(path)
    except InputError as error:
        table, message = open_table(path, ReadOptions(encoding="cp1252")), str(error)
        assert "--encoding cp1252" in message
        assert "£" not in dressed
    assert table.read().values.tolist() == values


@pytest.mark.parametrize(
    ("encoding", "header", "labels"),
    [
        ("cp1251", "Школа,Ученики,Средний балл", ["№1", "№2", "Гимназия"]),
        ("cp949", "성별,키,몸무게", ["남", "여"]),
        ("gbk", "考试类型,语文,数学", ["正", "补"]),
        ("big5", "結果,國文,數學", ["過", "不過"]),
        ("utf-8", "Próbka,Długość,Szerokość", ["Ł1", "Ł2"]),
    ],
)
def test_labels_are_not_taken_for_misread_numbers(saved, encoding, header, labels):
    lines = [f"{label},{at}.5,{at % 7}" for at, label in enumerate(labels * 20)]
    table = open_table(saved("\n".join([header, *lines]), encoding=encoding))
    assert table.read().values[:2].tolist() == [[0.5, 0], [1.5, 1]]


def test_what_was_assumed_is_told(saved):
    assert "one name short" in open_table(saved("x,y\n7,1,5\n9,4,2\n")).notes[0]
    assert "1.234 is 1234" in open_table(saved("x;y\n1,5;2.125\n2,5;3.250\n")).notes[-1]


def test_files_that_are_read_together_share_their_units(saved):
    paths = [saved(f"x,y\n1 {unit},5\n4 {unit},2\n", f"{unit}.csv") for unit in ("kg", "g")]
    with pytest.raises(InputError, match=r"g.csv, line 2, column 'x'.*one unit"):
        open_table(paths).read()


def test_wrong_encoding_names_the_option(saved):
    with pytest.raises(InputError, match="--encoding"):
        open_table(saved(CLEAN + "é,1,2,3", encoding="cp1252"), ReadOptions(encoding="utf-8"))


def test_exact_values_are_as_written():
    numbers = Numbers(",")
    assert [numbers.exact(cell, 0) for cell in ("0,1", "1/3", "NA")] == [
        Fraction(1, 10),
        Fraction(1, 3),
        None,
    ]
    with pytest.raises(InputError, match="cannot be read exactly"):
        numbers.exact("0," + "9" * 500, 0)


def test_a_late_decimal_comma_does_not_turn_points_into_thousands(saved, small_chunks):
    rows = "1.125\t2\n3.375\t5\n" * 300
    table = open_table(saved("x\ty\n" + rows + "1,5\t2\n" + rows))
    assert [table.read().values.max() for _ in range(2)] == [5, 5]


def test_limits(saved, monkeypatch, small_chunks):
    monkeypatch.setattr(limits, "LINE_BYTES", 5_000)
    with pytest.raises(TooLargeError, match="line longer"):
        open_table(saved("1," * 20_000))
    monkeypatch.setattr(limits, "COLUMNS", 3)
    with pytest.raises(TooLargeError, match="4 columns"):
        open_table(saved(CLEAN))
