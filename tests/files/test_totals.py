"""Rows that sum up other rows are left out wherever they stand, and no other row is."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from mainaxis.files.options import ReadOptions
from mainaxis.files.table import open_table

DATA = np.random.default_rng(0).integers(10, 9000, (360, 3)) / 4


@pytest.fixture(params=["held", "streamed"])
def read(request, saved):
    if request.param == "streamed":
        request.getfixturevalue("small_chunks")

    def table_and_values(rows, **options):
        content = "".join(",".join(map(str, row)) + "\n" for row in [["name", *"xyz"], *rows])
        table = open_table(saved(content), ReadOptions(**options))
        return table, table.read().values

    return table_and_values


def with_subtotals(data, size, label, summary=lambda rows: rows.sum(axis=0)):
    rows = []
    for start in range(0, len(data), size):
        rows += [[f"r{start + at}", *row] for at, row in enumerate(data[start : start + size])]
        rows.append([label.format(start), *summary(data[start : start + size])])
    return rows


@pytest.mark.parametrize("size", [4, 120])
@pytest.mark.parametrize("label", ["Total", "Subtotal", "Zone {} total", "小计", "", "Zone {}"])
def test_subtotals_under_any_label(read, label, size):
    table, values = read([*with_subtotals(DATA, size, label), ["All", *DATA.sum(axis=0)]])
    assert_array_equal(values, DATA)
    assert f"Left out {len(DATA) // size + 1} rows that look like totals" in " ".join(table.notes)
    assert table.label == "name"


@pytest.mark.parametrize("size", [1, 120])
def test_a_named_subtotal_may_have_one_row_or_negative_ones(read, size):
    assert_array_equal(read(with_subtotals(DATA - 1000, size, "Zone {} Total"))[1], DATA - 1000)


def test_a_named_subtotal_may_add_up_in_only_one_column(read):
    rows = with_subtotals(DATA, 120, "Total {}", lambda own: [own[:, 0].sum(), *own.mean(0)[1:]])
    assert_array_equal(read(rows)[1], DATA)


def test_a_named_subtotal_of_rounded_rows(read):
    rows = with_subtotals(DATA, 4, "Total {}", lambda own: own.sum(axis=0) * 1.02)
    assert_array_equal(read(rows)[1], DATA)


def test_a_short_subtotal_needs_to_lack_its_label(read):
    assert_array_equal(read(with_subtotals(DATA, 2, ""))[1], DATA)


def test_totals_of_subtotals(read):
    rows = []
    for half in (DATA[:180], DATA[180:]):
        rows += [*with_subtotals(half, 60, "Zone {}"), ["Region", *half.sum(axis=0)]]
    assert_array_equal(read([*rows, ["World", *DATA.sum(axis=0)]])[1], DATA)


def test_a_mean_among_names_is_no_sample(read):
    assert_array_equal(read(with_subtotals(DATA, 120, "Mean", lambda own: own.mean(0)))[1], DATA)


def test_the_rows_do_not_depend_on_the_columns_chosen(read):
    assert_array_equal(read(with_subtotals(DATA, 120, "Zone"), columns="z")[1], DATA[:, 2:])


def test_totals_above_their_rows(saved):
    rows = with_subtotals(DATA[:12], 4, "Zone {}")[::-1]
    content = "name,x,y,z\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
    assert_array_equal(open_table(saved(content)).read().values, DATA[:12][::-1])


def test_subtotals_with_spaces_between_thousands(read):
    rows = with_subtotals(DATA, 120, "Zone")
    spelt = [[label, *(f"{x:,}".replace(",", " ") for x in row)] for label, *row in rows]
    assert_array_equal(read(spelt)[1], DATA)


def test_subtotals_with_decimal_commas_and_thousands(saved):
    content = "n;x;y\na;900,5;700\nb;1.100;800\nc;1;2\nSumme;2.001,5;1.502\nd;3;4\ne;5;7\n"
    assert open_table(saved(content)).read().labels.tolist() == [*"abcde"]


@pytest.mark.parametrize("names", [["Good", "Average", "Poor"], ["Total", "Partial"], None])
def test_a_name_or_a_category_is_no_total(read, names):
    labels = [names[at % len(names)] if names else f"firm {at}" for at in range(len(DATA))]
    labels[200] = labels[200] if names else "Total"
    labels[100] = labels[100] if names else "AVG"
    assert_array_equal(read([[own, *row] for own, row in zip(labels, DATA, strict=True)])[1], DATA)


@pytest.mark.parametrize("step", [1, -1])
def test_sizes_that_double_are_kept(read, step):
    data = 2 ** np.arange(30)[::step, None] * [1, 8, 3]
    assert_array_equal(read([[f"r{at}", *row] for at, row in enumerate(data)])[1], data)


@pytest.mark.parametrize("low", [-2, 0, 1])
def test_small_numbers_that_add_up_by_chance_are_kept(read, low):
    for seed in range(15):
        data = np.random.default_rng(seed).integers(low, 3, (150, 3))
        assert_array_equal(read([[f"r{at}", *row] for at, row in enumerate(data)])[1], data)


def test_counts_that_add_up_in_the_midst_of_a_table_are_kept(read):
    data = np.array([[1, 1, 2]] * 5 + [[5, 5, 10]] + [[2, 1, 4], [3, 7, 1]] * 4)
    assert_array_equal(read([[f"r{at}", *row] for at, row in enumerate(data)])[1], data)


def test_a_small_last_total_needs_no_label(saved):
    content = "x,y\n1,2\n4,1\n2,2\n3,5\n1,1\n11,11\n"
    assert len(open_table(saved(content)).read().values) == 5


def test_an_empty_row_makes_no_total_of_the_next(saved):
    assert len(open_table(saved("x,y\n1,2\n2,3\n\n3,5\n4,4\n6,1\n")).read().values) == 5


@pytest.mark.parametrize("height", [6, 300])
def test_totals_can_be_kept(saved, small_chunks, height):
    values = np.random.default_rng(0).integers(100, 999, (height, 3))
    values = np.vstack([values, values.sum(axis=0), values[:2], values[:2].sum(axis=0)])
    names = [*(f"shop {at}" for at in range(height)), "Subtotal", "Mill", "Inn", "Total"]
    lines = [",".join([name, *map(str, row)]) for name, row in zip(names, values, strict=True)]
    path = saved("\n".join(["name,a,b,c", *lines, *lines[:-1] * (height > 6)]))
    kept = open_table(path, ReadOptions(keep_totals=True)).read().values
    assert kept[: len(values)].tolist() == values.tolist()
    assert len(open_table(path).read().values) <= len(kept) - 2
