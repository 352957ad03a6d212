import gzip
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from mainaxis import load

FOUR = "2,4\n3,3\n4,2\n5,5\n"
SIX = "x y\n2 0\n2 1\n3 0\n4 2\n3 2\n4 1\n"
EIGHT_IN_COLUMNS = "10 9 10 11 0 1 0 -1\n1 0 -1 0 9 10 11 10\n"
ROOT = 2**0.5


@pytest.mark.parametrize(
    ("table", "options", "scatter", "eigenvalues", "first", "scores"),
    [
        (FOUR, "", [5, 1], [2, 4 / 3], [1, 1], [-1, -1, -1, 3]),
        (SIX, "", [4, 2], [6 / 5, 2 / 5], [1, 1], [-2, -1, -1, 2, 1, 1]),
        (
            EIGHT_IN_COLUMNS,
            "--samples-in-columns",
            [204, -200],
            [404 / 7, 4 / 7],
            [1, -1],
            [9, 9, 11, 11, -9, -9, -11, -11],
        ),
    ],
)
def test_the_three_exercises(record, table, options, scatter, eigenvalues, first, scores):
    fit = record(f"fit - {options} --scores s.csv", table)
    assert_allclose(fit["eigenvalues"], eigenvalues)
    assert_allclose(np.multiply(fit["components"], ROOT), [first, [1, -first[1]]])
    assert_allclose(pl.read_csv("s.csv")["PC1"] * ROOT, scores)
    matrix = np.array([scatter, scatter[::-1]])
    for kind, divisor in [
        ("scatter", 1),
        ("covariance", len(scores) - 1),
        ("correlation", scatter[0]),
    ]:
        assert_allclose(
            record(f"matrix - {options} --kind {kind}", table)["matrix"], matrix / divisor
        )


def test_usarrests_agrees_with_r(record):
    """The values are those of prcomp(USArrests, scale. = TRUE)."""
    fit = record("fit usarrests.csv --scale")
    assert_allclose(np.sqrt(fit["eigenvalues"]), [1.5748783, 0.9948694, 0.5971291, 0.4164494], 1e-6)
    assert_allclose(fit["components"][0], [0.5358995, 0.5831836, 0.2781909, 0.5434321], 1e-6)
    assert (np.shape(fit["loadings"]), fit["n_samples"], fit["label"]) == ((4, 4), 50, "State")


def test_results_go_to_stdout_and_notes_to_stderr(run):
    done = run("fit penguins.csv")
    assert "342 rows, 5 columns" in done.stdout
    assert "covariance matrix, with divisor n − 1" in done.stdout
    assert "Note" not in done.stdout
    for said in ("as text: island, sex", "Left out 2 rows", "alone holds over 99.9%"):
        assert said in done.stderr
    assert "alone" not in run("fit penguins.csv --scale").stderr + run("fit iris.csv").stderr
    assert "分组" in run("fit penguins.csv --lang zh").stderr


@pytest.mark.parametrize(("k", "count"), [("3", 3), ("0.95", 2), ("90%", 1), ("all", 4)])
def test_k(record, k, count):
    assert len(record(f"fit iris.csv -k {k}")["eigenvalues"]) == count


def test_divisor_centring_weights_and_whitening(record):
    assert_allclose(record("fit - --ddof 0", FOUR)["eigenvalues"], [1.5, 1])
    assert_allclose(record("fit - --no-center", FOUR)["eigenvalues"], [104 / 3, 4 / 3])
    weighted = record("fit - --weights n", "x,y,n\n2,4,1\n3,3,0\n4,2,1\n5,5,2\n")
    assert_allclose(weighted["eigenvalues"], record("fit -", "2,4\n4,2\n5,5\n5,5")["eigenvalues"])
    record("fit iris.csv --whiten --scores s.npy")
    assert_allclose(np.cov(np.load("s.npy").T), np.eye(4), atol=1e-12)


def test_scores_are_row_for_row_with_labels_and_blanks(run):
    run("fit - -k 1 --scores s.csv", "who,x,y\n=a,2,4\nb,3,3\ngap,,1\nc,4,2\nd,5,5\n")
    scores = pl.read_csv("s.csv")
    assert scores["who"].to_list() == ["'=a", "b", "gap", "c", "d"]
    assert_allclose(scores["PC1"] * ROOT, [-1, -1, np.nan, -1, 3])
    assert run("fit - --scores -", FOUR).stdout.startswith("PC1,PC2\n-0.7071067811865")


def test_several_files_and_packed_standard_input(record):
    header, *rows = Path("iris.csv").read_text().splitlines(keepends=True)
    Path("part1.csv").write_text(header + "".join(rows[:70]))
    Path("part2.csv").write_text(header + "".join(rows[70:]))
    expected = record("fit iris.csv")["eigenvalues"]
    assert_allclose(record("fit part*.csv")["eigenvalues"], expected)
    assert_allclose(record("fit part2.csv part1.csv")["eigenvalues"], expected)
    packed = gzip.compress(Path("iris.csv").read_bytes())
    assert_allclose(record("fit - --scores s.csv", packed)["eigenvalues"], expected)


def test_a_given_matrix(run, record):
    square = "1,-2,0\n-2,5,0\n0,0,2\n"
    assert_allclose(
        record("fit - --matrix", square)["eigenvalues"], [3 + 2 * ROOT, 2, 3 - 2 * ROOT]
    )
    assert record("fit - --matrix --columns 2,1", square)["components"][0][1] < 0
    assert "looks like a covariance matrix" in run("fit -", square).stderr
    Path("lower.txt").write_text("1\n.5 1\n.2 .3 1\n")
    assert "add --matrix" in run("fit lower.txt", fails=True).stderr


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "npy"])
def test_a_written_matrix_can_be_fitted(run, record, suffix):
    run(f"matrix usarrests.csv --kind correlation -o r.{suffix}")
    expected = record("fit usarrests.csv --scale")["eigenvalues"]
    assert_allclose(record(f"fit r.{suffix} --matrix --n-samples 50")["eigenvalues"], expected)


@pytest.mark.parametrize(("kind", "scale"), [("covariance", ""), ("correlation", "--scale")])
def test_matrix_fills_gaps_as_fit_does(record, kind, scale):
    given = record(f"matrix penguins.csv --kind {kind} --missing impute")
    fitted = record(f"fit penguins.csv {scale} --missing impute")
    assert_allclose(np.linalg.eigvalsh(given["matrix"])[::-1], fitted["eigenvalues"], rtol=1e-8)
    assert given["notes"] == fitted["notes"][: len(given["notes"])]
    assert "filled" in " ".join(given["notes"]).lower()


def test_a_folder_that_does_not_exist_is_not_made_a_file(run):
    assert "is a folder" in run("fit iris.csv --scores new/", fails=True).stderr


def test_matrix_as_text(run):
    lines = run("matrix - --kind scatter", SIX).stdout.splitlines()
    assert [line.split() for line in lines[-2:]] == [["x", "4", "2"], ["y", "2", "4"]]


def test_plot(run):
    run("fit - -k 1 --plot p.png", SIX)
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("command", ["fit", "matrix"])
@pytest.mark.parametrize(
    ("suffix", "form", "mark"),
    [
        ("md", "markdown", "| Sepal.Length"),
        ("tex", "latex", "\\begin{document}"),
        ("html", "html", "<table"),
        ("json", "json", '"columns": ['),
    ],
)
def test_a_file_gets_the_format_that_its_name_asks_for(run, command, suffix, form, mark):
    assert not run(f"{command} iris.csv -o out.{suffix}").stdout
    written = Path(f"out.{suffix}").read_text("utf-8")
    assert mark in written
    assert run(f"{command} iris.csv --format {form}").stdout == written


def test_rows_can_be_printed_while_the_summary_goes_to_a_file(run):
    assert run("fit - --scores - -o fit.txt", FOUR).stdout.startswith("PC1,PC2\n")
    assert "4 rows, 2 columns" in Path("fit.txt").read_text("utf-8")


def test_a_row_of_weight_0_may_have_a_gap(run):
    table = "x,y,n\n2,4,1\n3,,0\n4,2,1\n5,5,2\n3,1,1\n"
    run("fit - --weights n --missing error --diagnostics --rank -k 1 --scores s.csv", table)
    assert pl.read_csv("s.csv")["rank"].is_null().to_list() == [False, True, False, False, False]


@pytest.mark.parametrize("k", ["2", "80%", "all", "kaiser", "Parallel", "mle"])
def test_k_means_the_same_to_apply(run, k):
    run("fit usarrests.csv --scale --save m")
    fitted = run(f"fit usarrests.csv --scale -k {k} --scores -").stdout
    applied = run(f"apply m usarrests.csv -k {k} --no-flags").stdout
    assert applied.splitlines()[0] == fitted.splitlines()[0]


def test_a_large_json_record_is_exact(record):
    np.save("wide.npy", data := np.random.default_rng(0).normal(size=(50, 4500)))
    fit = record("fit wide.npy --save m")
    assert np.array_equal(fit["loadings"], load("m").loadings)
    assert_allclose(fit["mean"], data.mean(axis=0), atol=1e-14)


def test_apply_draws_new_rows_against_the_limits(run):
    run("fit usarrests.csv --scale -k 2 --save m")
    run("apply m usarrests.csv --plot p.svg --plot-kind outliers")
    assert "Alaska" in Path("p.svg").read_text("utf-8")


def test_apply_does_not_take_a_row_counter_for_an_unnamed_column(run):
    rows = [f"{at % 5}.5,{at * at % 7}" for at in range(12)]
    run("fit - --save m", "\n".join(rows))
    assert run("apply m -", "".join(f"{row},word\n" for row in rows)).stdout.count("\n") == 13
    counted = "".join(f"{at},{row}\n" for at, row in enumerate(rows))
    assert "just the fitted columns" in run("apply m -", counted, fails=True).stderr


def test_apply_matches_columns_by_name(run):
    run("fit usarrests.csv --scale -k 2 --save m --scores s.csv")
    pl.read_csv("usarrests.csv")[:, ::-1].with_columns(extra=1).write_parquet("new.parquet")
    run("apply m new.parquet -o t.csv")
    names = ["State", "PC1", "PC2"]
    fitted, applied = (pl.read_csv(path).select(names) for path in ("s.csv", "t.csv"))
    assert applied["State"].equals(fitted["State"])
    assert_allclose(applied[:, 1:], fitted[:, 1:], atol=1e-14)


def test_apply_to_one_row_and_reconstruct(run):
    run("fit - --save m", SIX)
    for row in ("x,y\n4,1\n", "4,1\n"):
        run("apply m - -k 1 --reconstruct -o r.csv", row)
        assert_allclose(pl.read_csv("r.csv")["x", "y"], [[3.5, 1.5]])
    assert "1 row has a missing value" in run("apply m -", "x,y\n4,1\n2,\n").stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit irsi.csv", "Did you mean iris.csv"),
        ("fit iris.csv -k 9", "1 to 4"),
        ("fit iris.csv -k 0", "1 to 4"),
        ("fit iris.csv -k 1.0", "whole count"),
        ("fit iris.csv -k best", "no rule 'best'"),
        ("fit iris.csv --columns Sepal.Lenght", "Did you mean 'Sepal.Length'"),
        ("fit iris.csv --sep ab", "one character"),
        ("fit iris.csv --encoding hex", "no text encoding"),
        ("fit iris.csv --sheet 1", "not a workbook"),
        ("fit iris.csv --n-samples 9", "goes with --matrix"),
        ("fit iris.csv --matrix", "drop --matrix"),
        ("fit penguins.csv --missing error", "line 5, column 'bill_length_mm'"),
        ("fit iris.csv usarrests.csv", "same columns"),
        ("fit iris.csv --scores iris.csv", "is an input"),
        ("fit iris.csv --save ./iris.csv", "is an input"),
        ("fit iris.csv --scores a.csv --save a.csv", "of its own"),
        ("fit iris.csv --scores a.csv --save no/m", "no folder"),
        ("fit iris.csv --save m2 --plot a.gif", ".png"),
        ("fit iris.csv --scores - --json", "standard output"),
        ("fit iris.csv -o s.csv", "give --scores s.csv"),
        ("fit iris.csv -o s.pdf", "xelatex"),
        ("fit iris.csv -o a.txt --scores a.txt", "of its own"),
        ("apply m iris.csv -k best", "no rule 'best'"),
        ("apply m iris.csv -k 1 --plot p.png --plot-kind outliers", "no control limits"),
        ("matrix iris.csv -o iris.csv", "is an input"),
        ("apply m penguins.csv -o a.csv", "no column 'Sepal.Length'"),
        ("apply m iris.csv -o m", "is an input"),
        ("apply iris.csv m", "not a mainaxis model"),
        ("apply nothing iris.csv", "No such file"),
    ],
)
def test_a_mistake_gets_a_message_and_changes_no_file(run, line, message):
    run("fit iris.csv --save m")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    done = run(line, fails=True)
    assert message in done.stderr
    assert not done.stdout
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_names_cannot_steer_the_terminal(run):
    done = run("fit -", "\x1b[2Jx,y,t\x1b]0;\n1,5,a\n4,2,b\n3,3,c\n")
    assert "\x1b" not in done.stdout + done.stderr
