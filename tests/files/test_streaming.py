"""A file read in chunks, by Polars, gives what the same file gives when read whole."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from mainaxis.errors import InputError
from mainaxis.files.numbers import CellError, Numbers
from mainaxis.files.options import ReadOptions
from mainaxis.files.table import open_table

pytestmark = pytest.mark.usefixtures("small_chunks")
DATA = np.random.default_rng(0).normal(0, 2000, (300, 3)).round(2)


def lines_of(values=DATA):
    return ["name,x,y,z", *(f"r{at}," + ",".join(map(str, row)) for at, row in enumerate(values))]


@settings(
    max_examples=120, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(
    separator=st.sampled_from([",", ";", "\t", "   "]),
    decimal=st.sampled_from(".,"),
    is_grouped=st.booleans(),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    gap=st.sampled_from(["", "NA", "-"]),
    gaps=st.lists(st.tuples(st.integers(0, 299), st.integers(0, 2)), max_size=20),
    blanks=st.sets(st.integers(0, 299), max_size=4),
    odd_label=st.sampled_from(["plain", "two\nlines", 'say "so"', "x^", "a,b;c"]),
    odd_rows=st.sets(st.integers(0, 299), max_size=9),
)
def test_any_spelling_at_any_chunk_boundary(
    saved, separator, decimal, is_grouped, newline, gap, gaps, blanks, odd_label, odd_rows
):
    def quoted(cell):
        is_plain = not any(sign in cell for sign in (separator[0], "\n", '"'))
        return cell if is_plain else '"' + cell.replace('"', '""') + '"'

    def spelt(value):
        text = f"{value:,}" if is_grouped else str(value)
        text = text.translate(str.maketrans(".,", ",.")) if decimal == "," else text
        return (gap or ("NA" if separator == "   " else "")) if np.isnan(value) else text

    values = DATA.copy()
    for row, column in gaps:
        values[row, column] = np.nan
    labels = [f"{odd_label if at in odd_rows else 'r'}{at}" for at in range(len(values))]
    content = separator.join(["name", "x", "y", "z"]) + newline
    for at, row in enumerate(values):
        content += separator.join(map(quoted, [labels[at], *map(spelt, row)])) + newline
        content += newline * (at in blanks)
    block = open_table(saved(content + "Source: nowhere")).read()
    assert_array_equal(block.values, values)
    assert list(block.labels) == [label.replace("\n", " ") for label in labels]


@pytest.mark.parametrize("line", [2, 150, 200, 301])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,1,oops,3", ", column 'y': 'oops'"),
        ("a,1,2,-inf", ", column 'z': -inf is not a finite"),
        ("a,1,2", " has 3 fields"),
        ('"a,b",1,2', " has 3 fields"),
        ("a,1,2,3,4", " has 5 fields"),
    ],
)
def test_a_fault_anywhere_is_found_with_its_line(saved, line, row, message):
    lines = lines_of()
    lines[line - 1] = row
    with pytest.raises(InputError, match=f"line {line}{message}"):
        open_table(saved("\n".join(lines))).read()


def test_lines_are_counted_past_blanks_and_line_breaks(saved):
    lines = lines_of()
    lines[100] = '"two\nlines",1,2,3\n'
    block = open_table(saved("Title\n" + "\n".join(lines))).read()
    assert block.place(299, 1).endswith("line 304, column 'y'")


def test_blocks_can_be_read_again(saved):
    table = open_table(saved("\n".join(lines_of())))
    for _ in range(2):
        blocks = [block.values for block in table.blocks()]
        assert len(blocks) > 5
        assert_array_equal(np.vstack(blocks), DATA)


@pytest.mark.parametrize(("empty", "columns"), [(slice(120), "xyz"), (slice(120, None), "xz")])
def test_emptiness_is_judged_on_the_whole_file(saved, empty, columns):
    values = DATA.copy()
    values[empty, 1] = np.nan
    table = open_table(saved("\n".join(lines_of(values)).replace("nan", "")))
    assert table.read().values.shape == (300, len(columns))
    assert table.columns == tuple(columns)


def test_encoding_and_decimal_mark_may_show_only_late(saved):
    rows = [f"r{at};{at % 7};{at % 5}" for at in range(400)]
    rows[300] = "Größe und Länge;2,5;1.234"
    table = open_table(saved("name;x;y\n" + "\n".join(rows), encoding="cp1252"))
    block = table.read()
    assert (block.labels[300], *block.values[300]) == ("Größe und Länge", 2.5, 1234)


def test_several_files_are_matched_by_name(saved, tmp_path):
    saved("x,y\n1,5\n4,2\n", "part2.csv")
    saved("Y;X\n0,5;7\n3;8\n", "part10.csv")
    saved("", "part0.csv")
    saved("x,y\n", "part3.csv")
    values = open_table(tmp_path / "part*.csv").read().values
    assert_array_equal(values, [[1, 5], [4, 2], [7, 0.5], [8, 3]])
    saved("x,w\n1,5\n4,2\n", "part11.csv")
    with pytest.raises(InputError, match=r"part11\.csv do not have the same columns: 'y'"):
        open_table(tmp_path / "part*.csv").read()


def test_a_file_that_changes_between_passes_is_refused(saved):
    table = open_table(saved("\n".join(lines_of())))
    saved("\n".join(lines_of(DATA[:200])))
    with pytest.raises(InputError, match="changed while"):
        table.read()


@pytest.mark.parametrize("mark", ".,")
def test_many_cells_at_once_read_as_a_few_do(mark):
    spellings = ["1.5", "-2e-3", " 7", "NA", "", "+.25", "1 234.5", "(3)", "0.1234567890123456789"]
    few = [cell.replace(".", mark) for cell in spellings]
    expected = [1.5, -0.002, 7, np.nan, np.nan, 0.25, 1234.5, -3, 0.1234567890123456789]
    assert_array_equal(Numbers(mark).convert(few, [0]), expected)
    many = few + ["4"] * 200_000
    assert_array_equal(Numbers(mark).convert(many, [0]), expected + [4] * 200_000)
    for fault in ("x", "inf", "1e999", f"1{mark}2{mark}3"):
        with pytest.raises(CellError) as caught:
            Numbers(mark).convert([*many, fault], [0])
        assert caught.value.index == len(many)


def test_a_wide_file(saved):
    values = np.random.default_rng(1).normal(size=(6, 2500)).round(3)
    content = "\n".join([",".join(f"g{at}" for at in range(2500)), *lines_of(values)[1:]])
    table = open_table(saved("name," + content), ReadOptions(exclude="g0"))
    assert_array_equal(table.read().values, values[:, 1:])
