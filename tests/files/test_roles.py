import pandas as pd
import pytest

from mainaxis.errors import InputError
from mainaxis.files.options import ReadOptions
from mainaxis.files.table import open_table

COLUMNS = {
    "n": lambda at: at + 1,
    "day": lambda at: f"2024-01-{at + 1:02}",
    "name": lambda at: f"item {at}",
    "kind": lambda at: "ab"[at % 2],
    "Customer ID": lambda at: 977 * at % 1009,
    "x": lambda at: at * at % 7,
    "price, net": lambda at: at % 5 + 0.5,
    "3": lambda at: at % 3,
    "rare": lambda at: at if at < 4 else "",
    "ticket": lambda at: f"A/{at}" if at % 2 else at * 37,
    "pressure": lambda at: f"{110 + at}/80",
    "void": lambda at: "",
}


@pytest.fixture
def mixed(saved):
    rows = [COLUMNS, *([cell(at) for cell in COLUMNS.values()] for at in range(24))]
    return saved("".join(";".join(map(str, row)) + "\n" for row in rows))


def test_roles_are_found_and_told(mixed):
    table = open_table(mixed)
    assert (table.columns, table.label, table.group) == (("x", "price, net", "3"), "name", "kind")
    assert table.notes[1:] == [
        "Rows are labelled by name.",
        "Rows are grouped by kind.",
        "Left out as empty: void.",
        "Left out as text: pressure.",
        "Left out as a mix of numbers and words: ticket. "
        "To find the words, name such a column in --columns.",
        "Left out as dates: day.",
        "Left out as a row counter: n.",
        "Left out as an identifier: Customer ID.",
        "Left out as more than half empty: rare.",
    ]


@pytest.mark.parametrize(
    ("options", "columns"),
    [
        ({"columns": "x,price, net,n"}, ("x", "price, net", "n")),
        ({"columns": "6-7,1"}, ("x", "price, net", "n")),
        ({"columns": "3,X"}, ("3", "x")),
        ({"columns": "x:3"}, ("x", "price, net", "3")),
        ({"columns": ["customer_id", 5]}, ("Customer ID", "x")),
        ({"exclude": "x"}, ("price, net", "3")),
        ({"group": "3"}, ("x", "price, net")),
        ({"label": "x"}, ("price, net", "3")),
        ({"weights": "3"}, ("x", "price, net")),
    ],
)
def test_options_choose_columns(mixed, options, columns):
    assert open_table(mixed, ReadOptions(**options)).columns == columns


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": "x,presure"}, "no column 'presure'. Did you mean 'pressure'"),
        ({"label": "zzz"}, "Its columns are 'n', 'day'"),
        ({"columns": "0"}, "from 1 to 12"),
        ({"exclude": "5-40"}, "from 1 to 12"),
        ({"columns": "x", "exclude": "x"}, "left to analyse"),
        ({"columns": "x,kind"}, "line 2, column 'kind': 'a' is not a number"),
    ],
)
def test_wrong_choices_are_explained(mixed, options, message):
    with pytest.raises(InputError, match=message):
        open_table(mixed, ReadOptions(**options)).read()


@pytest.mark.parametrize(("height", "header"), [(5, "x,y,z"), (30, "x,y")])
def test_a_variable_that_happens_to_count_is_kept(saved, height, header):
    rows = ([at + 1, at * at % 7, at % 3][: len(header.split(","))] for at in range(height))
    content = header + "".join("\n" + ",".join(map(str, row)) for row in rows)
    assert open_table(saved(content)).columns == tuple(header.split(","))


@pytest.mark.parametrize(("number", "word"), [("{}", "<0.{}"), ("{}.5", "see note {}")])
def test_many_different_words_among_measurements_are_faults(saved, number, word):
    rows = (f"{at % 7},{at % 5},{(number if at % 4 else word).format(at)}\n" for at in range(1, 80))
    with pytest.raises(InputError, match="line 5, column 'z'"):
        open_table(saved("x,y,z\n" + "".join(rows))).read()


def test_the_index_of_a_parquet_file_labels_the_rows(tmp_path):
    frame = pd.DataFrame({"x": [1, 4, 3], "y": [5, 2, 3]}, pd.Index([3, 17, 9], name="plot"))
    frame.to_parquet(tmp_path / "a.parquet")
    table = open_table(tmp_path / "a.parquet")
    assert (table.columns, table.label) == (("x", "y"), "plot")


def test_a_name_that_was_guarded_for_spreadsheets_still_matches(saved):
    table = open_table(saved("'+/-,y\n1,5\n4,2\n"), ReadOptions(columns=["+/-"]))
    assert table.read().values.tolist() == [[1], [4]]


def test_a_filtered_pandas_index_labels_the_rows(saved):
    table = open_table(saved(",x,y\n3,1,5\n17,4,2\n9,3,3\n"))
    assert (table.columns, list(table.read().labels)) == (("x", "y"), ["3", "17", "9"])


def test_a_label_that_looks_like_a_gap_is_kept(saved):
    assert open_table(saved("iso,x,y\nNA,1,5\nDE,4,2\nFR,3,3\n")).read().labels[0] == "NA"
