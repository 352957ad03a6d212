"""What the report says, by command and from Python."""

import base64
import html
import io
import re
import shlex
import shutil
import tomllib
from pathlib import Path
from string import Formatter

import numpy as np
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner

import mainaxis
from mainaxis import InputError, plot
from mainaxis.cli import main
from mainaxis.files.table import Table
from mainaxis.report.paths import shareable

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def _unrendered(monkeypatch):
    """Pictures are still made, but not rendered, which takes most of a report's time."""
    monkeypatch.setattr(plot, "svg", lambda _: "<svg></svg>")


quick = pytest.mark.usefixtures("_unrendered")


def invoke(line):
    return CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)


def page(line=None):
    if line:
        done = invoke(f"report {line} -o r.html")
        assert done.exit_code == 0, done.output
    return Path("r.html").read_text("utf-8")


def text(source):
    source = re.sub(r"(?s)<(svg|style|script)\b.*?</\1>|</?strong>", "", source)
    return html.unescape(re.sub(r"\s+", " ", re.sub("<[^>]*>", " ", source)))


def downloaded(source):
    return pd.read_csv(io.BytesIO(base64.b64decode(re.search(r'csv;.*?,([^"]*)"', source)[1])))


def test_the_stated_command_makes_the_same_small_page():
    first = page(f"{Path('penguins.csv').resolve()} --scale --exclude year -k 80% --title 'A b'")
    assert len(first.encode()) < 1e6
    assert str(Path.cwd()) not in first
    command = html.unescape(re.search("<pre>mainaxis (.*)</pre>", first)[1])
    Path("r.html").unlink()
    assert invoke(command).exit_code == 0
    assert page() == first
    assert re.findall("<h2>(.*?)</h2>", first)[:3] == [
        "Findings",
        "How the file was read",
        "Is PCA suitable?",
    ]
    findings = text(first).split("How the file was read")[0]
    assert "The first 2 components explain 88.2% of the variance." in findings
    assert (
        "PC1 (68.8%) rises with flipper_length_mm, body_mass_g and bill_length_mm, and falls with "
        "bill_depth_mm." in findings
    )
    assert "Gentoo is highest on average, and Adelie lowest" in findings


@quick
def test_a_dominant_column_brings_a_standardised_second_opinion():
    before, after = text(page("usarrests.csv")).split("With the variables standardised")
    assert "Assault alone holds 95.6% of the variance" in before
    assert "PC1 (96.6%) rises with Assault." in before
    assert "PC1 (62.0%) rises with Assault, Rape and Murder." in after


@quick
def test_the_download_holds_the_scores_that_fit_writes():
    options = "penguins.csv --scale -k 2 --whiten --rotate promax --rank"
    assert invoke(f"fit {options} --scores fit.csv").exit_code == 0
    ours, theirs = downloaded(page(f"{options} --scores report.csv")), pd.read_csv("fit.csv")
    shared = ["species", "PC1", "PC2", "RC1", "RC2", "score", "rank"]
    pd.testing.assert_frame_equal(ours[shared], theirs[shared])
    pd.testing.assert_frame_equal(pd.read_csv("report.csv"), theirs)
    assert ours["row"].tolist() == [*range(1, 345)]


@quick
@pytest.mark.parametrize("streamed", [False, True])
def test_an_unusual_row_keeps_its_name_past_dropped_rows(monkeypatch, streamed):
    random = np.random.default_rng(0)
    data = random.normal(size=(5000, 1)) + 0.2 * random.normal(size=(5000, 5))
    data[:700, 0], data[4321, 3] = np.nan, 25
    frame = pd.DataFrame(data, [f"unit {row}" for row in range(5000)], [*"abcde"])
    for part in range(2):
        frame[2500 * part : 2500 * (part + 1)].to_csv(f"part{part}.csv", index_label="name")
    sample = Table._sample
    monkeypatch.setattr(Table, "_sample", lambda table: (sample(table)[0], not streamed))
    said = text(page("part0.csv part1.csv -k 1"))
    assert "to blame, are unit 4321 (d)," in said
    assert "times the limit: check it" in said
    assert "700 of the 5,000 rows were left out" in said


@quick
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("harman74.csv --matrix --n-samples 145 -k 4 --rotate varimax", "RC4"),
        ("harman74.csv --matrix", "above the average (Kaiser's rule)"),
        ("six_points.csv", "each row's projection on PC1"),
        ("iris.csv -k all", "The first 4 components explain 100.0%"),
        ("iris.csv -k mle --no-center --ddof 0", "second moments about zero"),
        ("iris.csv --no-center", "The means were not subtracted."),
        ("penguins.csv --scale", "those with a missing value have no scores"),
        ("harman74.csv --matrix -k 9", "The first 8 of 9 components are shown."),
        ("iris.csv --columns 1,2 --group 3", "more than 20 groups"),
        ("iris.csv --columns 1", "150 rows of one variable"),
        ("iris.csv --scale --diagnostics --bootstrap 20 --supplementary 4", "Bootstrap intervals"),
        ("penguins.csv --scale --missing impute -k 1", "344 rows of 5 variables"),
        ("decathlon.csv --columns 2-11 --weights weight --scale", "Rows of total weight"),
        ("usarrests.csv --scale --rank --lower-is-better Murder,Assault,Rape", "Nevada"),
        ("usarrests.csv --scale -k 2 --rank --rotate varimax --lang zh", "解释了总方差的 86.8%"),
    ],
)
def test_the_options_of_fit(line, expected):
    said = text(page(line))
    assert expected in said
    assert not re.search(r"\b(nan|inf|None)\b|[{}]", said)


@quick
@pytest.mark.parametrize(
    "data",
    [
        [[1, 2, 3], [2, 4, 7]],
        [[1, 5, 2], [2, 5, 1], [4, 5, 4], [7, 5, 3]],
        np.outer(np.arange(8), [1, 2, 3]),
        np.random.default_rng(0).normal(size=(6, 70)),
        np.random.default_rng(0).normal(size=(40, 3)).astype("f4") * 1e20,
    ],
    ids=["two rows", "constant column", "rank one", "wide", "huge"],
)
def test_degenerate_data_gets_a_report(data):
    result = mainaxis.report(data, "r.html", rank=True, rotate="varimax")
    np.testing.assert_allclose(result.eigenvalues[0], mainaxis.pca(data).eigenvalues[0], rtol=1e-5)
    assert not re.search(r"\b(nan|inf|None)\b", text(page()))


@quick
def test_python_says_what_the_command_says():
    def findings(source):
        return text(source).split("Findings")[1].split("How the file")[0].split("The data")[0]

    expected = findings(
        page("decathlon.csv --scale -k 3 --exclude Rank,weight --supplementary Points")
    )
    options = {"scale": True, "supplementary": "Points"}
    mainaxis.report(
        mainaxis.TableFile("decathlon.csv", exclude="Rank,weight"), "r.html", 3, **options
    )
    assert findings(page()) == expected
    assert "TableFile('decathlon.csv', exclude='Rank,weight'), 'r.html', n_comp" in text(page())
    frame = pl.read_csv("decathlon.csv").drop("Rank", "weight")
    mainaxis.report(frame, "r.html", 3, labels="Athlete", groups="Competition", **options)
    assert findings(page()) == expected
    assert "Supplementary variables" in page()


@quick
def test_numeric_groups_are_not_analysed_and_many_scores_are_not_embedded():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(30_000, 3)), columns=[*"abc"])
    frame["batch"] = random.integers(0, 3, 30_000)
    assert mainaxis.report(frame, "r.html", groups="batch").columns == [*"abc"]
    assert "too many scores" in page()
    assert "Even the first explains no more than chance would" in page()


@quick
def test_what_is_said_of_groups_is_said_of_the_components_that_were_compared():
    frame = pd.read_csv("decathlon.csv")
    events = frame.iloc[:, 1:11]
    scores = (events - events.mean()) / events.std() @ np.linalg.eigh(events.corr())[1][:, ::-1]
    between = scores.groupby(frame["Competition"]).transform("mean").var() / scores.var()
    assert between.max() > 3 * between[:2].max()
    expected = f"at most {between[:2].max():.1%} of the variance of any of the first 2 components"
    assert expected in text(page("decathlon.csv --scale --columns 2-11"))


@quick
def test_a_promax_component_never_falls_with_a_variable_that_it_correlates_with():
    matrix = pd.read_csv("harman74.csv", index_col=0)
    rotation = mainaxis.stats.rotate(mainaxis.pca_from_matrix(matrix, 3), "promax")
    assert rotation.loadings["Addition", "RC3"] < -0.5 < 0 < rotation.structure["Addition", "RC3"]
    said = text(page("harman74.csv --matrix -k 3 --rotate promax"))
    assert "Addition" not in re.search(r"RC3 \(.*?\) rises[^.]*", said)[0]
    assert "A loading is a variable's correlation" in said


@quick
def test_many_filled_gaps_bring_a_caution():
    data = pd.read_csv("iris.csv").iloc[:, :4].to_numpy(copy=True)
    data[::2, 1] = np.nan
    mainaxis.report(data, "r.html", 2, missing="impute")
    assert "12.5% of the values were missing" in text(page())


@quick
def test_a_lesser_variable_that_follows_a_component_closely_is_named():
    x, noise = np.random.default_rng(0).normal(size=(2, 50))
    mainaxis.report(np.column_stack([x, 0.5 * x + 0.1 * noise]), "r.html")
    assert re.search(r"PC1 \(.*?\) rises with x1 and x2\.", text(page()))


@quick
def test_numbers_have_a_true_minus_and_names_keep_their_hyphens():
    frame = pd.read_csv("usarrests.csv", index_col=0).rename(columns={"Murder": "-1"})
    result = mainaxis.report(frame, "r.html", 2, scale=True, rotate="varimax", rank=True)
    cells = re.findall('<td class="r">(.*?)</td>', page())
    assert f"−{-result.loadings[0, 1]:.3f}" in cells
    assert not [cell for cell in cells if "-" in cell]
    assert '<td class="l">-1</td>' in page()


@quick
def test_rows_are_numbered_as_in_a_filtered_frame():
    frame = pd.read_csv("iris.csv").iloc[50:, :4]
    frame.loc[120, "Sepal.Width"] = 9
    result = mainaxis.report(frame, "r.html", 1)
    assert "are row 120 (Sepal.Width)" in text(page())
    assert downloaded(page())["row"].tolist() == [*frame.index]
    assert (
        plot.contributions(result, frame, row=120).get_yticklabels()[0].get_text() == "Sepal.Width"
    )


@pytest.mark.parametrize(
    ("paths", "shown"),
    [
        (["/home/me/a.csv", "/data/b.csv", "in/c.csv"], ["a.csv", "b.csv", "in/c.csv"]),
        (["/home/me/1/a.csv", "/home/me/2/a.csv"], ["1/a.csv", "2/a.csv"]),
        (["/home/me/20*/a.csv"], ["20*/a.csv"]),
        (["/home/me/a.csv", "/home/me/a.csv"], ["a.csv", "a.csv"]),
    ],
)
def test_the_stated_paths_keep_only_the_folders_that_they_need(paths, shown):
    assert shareable(*paths) == shown


@quick
def test_a_label_is_no_formula_in_the_download():
    labels = ["=1+1", "@a", "b", "c"]
    mainaxis.report([[1, 2], [2, 1], [4, 5], [5, 3]], "r.html", labels=labels)
    assert downloaded(page())["row"].tolist() == ["'=1+1", "'@a", "b", "c"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("iris.csv -o r.html --save r.html", "of its own"),
        ("iris.csv -o iris.csv", "end the name"),
        ("iris.csv -o r.pdf", "print that page"),
        ("iris.csv -o nowhere/r.html", "no folder"),
        ("iris.csv -o r.html -k 9", "9"),
        ("iris.csv -o r.html -k elbow", "no rule 'elbow'"),
        ("harman74.csv --matrix -o r.html -k parallel", "--n-samples"),
        ("harman74.csv --matrix -o r.html --rank", "needs rows"),
        ("absent.csv -o r.html", "absent.csv"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(line, message):
    before = {path: path.stat().st_mtime_ns for path in Path().iterdir()}
    done = invoke(f"report {line}")
    assert done.exit_code
    assert message in done.output
    assert {path: path.stat().st_mtime_ns for path in Path().iterdir()} == before


def test_an_iterator_is_refused_and_the_function_survives_its_package():
    from mainaxis.report.page import write_page

    assert callable(write_page)
    with pytest.raises(InputError, match="several times"):
        mainaxis.report(iter([np.eye(3)]), "r.html")


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_findings_do_not_depend_on_the_unit(unit):
    data, findings = pd.read_csv("iris.csv").iloc[:, :4], []
    for own in (data, data * unit):
        mainaxis.report(own, "r.html", 2, rank=True, rotate="promax", bootstrap=20)
        findings.append(text(page()).split("Findings")[1].split("The data")[0])
    assert findings[0] == findings[1]


@quick
def test_a_row_of_weight_0_changes_no_finding():
    frame, findings = pd.read_csv("usarrests.csv").assign(n=2), []
    wild = pd.DataFrame([["Atlantis", 99, 999, 99, 99, 0]], columns=frame.columns)
    for own in (frame, pd.concat([frame, wild])):
        own.to_csv("w.csv", index=False)
        findings.append(text(page("w.csv --scale -k 2 --rank --weights n")).split("Scores Down")[0])
    assert findings[0] == findings[1]


@pytest.mark.parametrize("topic", ["command", "plot", "report", "stats"])
def test_both_languages_have_every_sentence_with_the_same_fields(topic):
    def fields(lang):
        path = Path(mainaxis.__file__).parent / "messages" / lang / f"{topic}.toml"
        return {
            key: {
                f[1]
                for f in Formatter().parse(entry["other"] if isinstance(entry, dict) else entry)
            }
            - {None}
            for key, entry in tomllib.loads(path.read_text("utf-8")).items()
        }

    assert fields("en") == fields("zh")
