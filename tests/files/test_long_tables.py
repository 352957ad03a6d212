"""A long file, whose later rows contradict the first ones, gives what it would give if short."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import mainaxis
from mainaxis.errors import InputError
from mainaxis.files import sheet
from mainaxis.files.survey import Survey
from mainaxis.files.table import open_table

HEIGHT, HEAD = 6000, 400
COLUMNS = {  # its name; the first cells; the later ones
    "stops counting": ("t", lambda at: at, lambda at: at * at % 97),
    "counts with a gap": ("t", lambda at: at, lambda at: at + 5),
    "codes repeat": ("code", lambda at: at * 7 % 1009, lambda at: at % 3),
    "words, then numbers": ("t", lambda at: "pending", lambda at: at % 9 + 0.5),
    "fractions, then numbers": ("t", lambda at: f"{at % 3}/4", lambda at: at % 9),
    "fills up": ("t", lambda at: "", lambda at: at % 9),
    "is just half full": ("t", lambda at: "", lambda at: "" if at < HEIGHT // 2 else at % 9),
    "is not quite": ("t", lambda at: "", lambda at: "" if at <= HEIGHT // 2 else at % 9),
    "empties": ("t", lambda at: at % 9, lambda at: ""),
    "empty, then names": ("t", lambda at: "", lambda at: f"n{at}"),
    "names repeat": ("t", lambda at: f"n{at}", lambda at: "other"),
    "groups multiply": ("t", lambda at: "ab"[at % 2], lambda at: f"g{at % 50}"),
    "sorted groups": ("t", lambda at: "a", lambda at: "b"),
    "one value": ("t", lambda at: "a", lambda at: "a"),
}


def outcome(path, missing):
    try:
        result = mainaxis.pca(path, missing=missing)
    except InputError as error:
        return str(error), 0
    return (result.columns, result.n_samples, result.notes), result.eigenvalues


@pytest.mark.parametrize("case", COLUMNS)
@pytest.mark.parametrize(
    ("suffix", "missing"), [("csv", "drop"), ("csv", "error"), ("parquet", "impute")]
)
def test_long_is_as_short(tmp_path, monkeypatch, case, suffix, missing):
    name, first, later = COLUMNS[case]
    rows = range(HEIGHT)
    frame = pl.DataFrame(
        {
            "x": [at * at % 7 for at in rows],
            "y": [at % 5 for at in rows],
            name: [str((first if at < HEAD else later)(at)) or None for at in rows],
        },
        schema_overrides={name: pl.String},
    )
    getattr(frame, f"write_{suffix}")(path := tmp_path / f"a.{suffix}")
    short = outcome(path, missing)
    monkeypatch.setattr("mainaxis.files.formats.text.HEAD_BYTES", 1500)
    monkeypatch.setattr("mainaxis.files.formats.text.TAIL_BYTES", 200)
    monkeypatch.setattr(sheet, "_WHOLE_CELLS", 0)
    monkeypatch.setattr(sheet, "_SAMPLE_CELLS", 900)
    long = outcome(path, missing)
    assert long[0] == short[0]
    assert_allclose(long[1], short[1], rtol=1e-8)


def test_the_survey_of_files_read_apart_is_even_and_bounded(saved):
    table = open_table(saved("n,x,y\n" + "".join(f"{n},{n % 7},{n % 5}\n" for n in range(9000))))
    surveys = [Survey([0], part) for part in range(2)]
    for survey in surveys:
        list(table.reader.blocks(table.files[0], survey))
    whole = surveys[0].merge(surveys[1])
    counts, _ = np.histogram(np.array(whole.sample()[0], int), 3, (0, 9000))
    assert (whole.height, counts.sum()) == (18_000, 2500)
    assert counts.min() > 600


def test_the_first_rows_may_have_no_numbers(saved, small_chunks):
    rows = [f"r{at},," if at < 300 else f"r{at},{at % 7},{at % 5}" for at in range(900)]
    assert mainaxis.pca(saved("\n".join(["name,x,y", *rows])), missing="drop").n_samples == 600
    with pytest.raises(InputError, match="no column of numbers"):
        mainaxis.pca(saved("a,b\n" + "one,two\n" * 900))
