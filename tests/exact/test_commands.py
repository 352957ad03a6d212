import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from string import Formatter

import pytest
from click.testing import CliRunner

import mainaxis
from mainaxis.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
FOUR = "2,4; 3,3; 4,2; 5,5"


def run(*words, piped=None):
    return CliRunner().invoke(main, list(map(str, words)), piped, catch_exceptions=False)


def test_data_may_start_with_a_minus_sign():
    found = json.loads(run("explain", "-1,2; 3,3; 4,4", "--ddof", 0, "--json").stdout)
    assert (found["mean"], found["covariance"][0][0]) == (["2", "3"], "14/3")


@pytest.mark.parametrize("piped", [FOUR, "(2,4) (3,3)\n(4,2) (5,5)", "a,b\n2,4\n3,3\n4,2\n5,5"])
def test_standard_input_and_output(piped, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = run("explain", "-", "-k", "55%", "--json", "-o", "-", piped=piped)
    assert json.loads(found.stdout)["eigenvalues"] == ["2"]
    assert not list(tmp_path.iterdir())


def test_a_fault_in_a_piped_matrix_names_standard_input():
    assert "standard input" in run("explain", "-", "--matrix", piped="a,b\nc,d").stderr


@pytest.mark.parametrize(("words", "error"), [((), 1e-12), (("--missing", "impute"), 1e-5)])
def test_gaps_are_treated_as_fit_treats_them(words, error):
    words = (EXAMPLES / "penguins.csv", "--scale", "-k", 2, "--json", *words)
    exact, numeric = (json.loads(run(name, *words).stdout) for name in ("explain", "fit"))
    assert exact["n_samples"] == numeric["n_samples"]
    assert list(map(float, exact["eigenvalues"])) == pytest.approx(numeric["eigenvalues"], error)
    assert "missing value" in exact["notes"][-1]


def test_samples_in_columns_and_a_choice_of_columns():
    found = run("explain", "2 3 4 5; 4 3 2 5", "--samples-in-columns", "--json")
    assert json.loads(found.stdout)["eigenvalues"] == ["2", "4/3"]
    found = run("explain", EXAMPLES / "iris.csv", "--columns", "3,4", "--scale", "-k", 1, "--json")
    assert json.loads(found.stdout)["components"] == [["sqrt(2)/2", "sqrt(2)/2"]]


def test_the_format_follows_the_name_and_the_picture_goes_with_it(tmp_path):
    assert run("explain", FOUR, "-o", tmp_path / "a.html").stdout == ""
    page = (tmp_path / "a.html").read_text("utf-8")
    assert all(part in page for part in ("<!DOCTYPE html>", "<mfrac>", "<msqrt>", "<svg"))
    run("explain", FOUR, "-o", tmp_path / "a.md")
    assert "![](a-projection.png)" in (tmp_path / "a.md").read_text("utf-8")
    assert (tmp_path / "a-projection.png").read_bytes().startswith(b"\x89PNG")


def test_a_notebook_gets_mathematics_and_the_picture():
    fragment = mainaxis.explain(FOUR)._repr_html_()
    assert fragment.startswith("<div")
    assert "<math" in fragment
    assert "<svg" in fragment


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ((FOUR, "--scal"), "--scale"),
        ((FOUR, "-k", "many"), "kaiser"),
        ((FOUR, "-o", "a.pdf"), "xelatex"),
        (("2,1; 1,2", "--matrix", "--ddof", 0), "not to a matrix"),
        ((EXAMPLES / "penguins.csv", "--missing", "error"), "line 5"),
        ((FOUR, "--json", "--format", "html"), "not both"),
        (("1,0; 0,1", "--matrix", "--plot", "a.png"), "no picture"),
        ((EXAMPLES / "iris.csv", "--format", "text", "-o", EXAMPLES / "iris.csv"), "is an input"),
    ],
)
def test_a_mistake_gets_a_message(words, problem, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run("explain", *words)
    assert result.exit_code != 0
    assert problem in result.stderr
    assert not result.stdout
    assert not list(tmp_path.iterdir())


def test_check_succeeds_only_if_all_is_right():
    assert run("check", EXAMPLES / "answers/six-points-right.toml").exit_code == 0
    result = run("check", EXAMPLES / "answers/four-points-wrong.toml", "--json")
    assert (result.exit_code, json.loads(result.stdout)["first_wrong"]) == (1, "scatter")


def test_a_small_exercise_loads_no_heavy_library():
    code = f"import sys, mainaxis; str(mainaxis.explain({FOUR!r})); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sympy", "matplotlib", "latex2mathml", "polars"} & set(loaded)


@pytest.mark.parametrize("topic", ["explain", "check"])
def test_both_languages_have_the_same_entries(topic):
    def fields(lang):
        path = Path(mainaxis.__file__).parent / "messages" / lang / f"{topic}.toml"
        entries = tomllib.loads(path.read_text("utf-8"))
        texts = {k: v if isinstance(v, str) else v["other"] for k, v in entries.items()}
        return {k: {part[1] for part in Formatter().parse(v)} - {None} for k, v in texts.items()}

    assert fields("en") == fields("zh")


@pytest.mark.skipif(not shutil.which("xelatex"), reason="xelatex is not installed")
@pytest.mark.parametrize(
    "words",
    [
        (FOUR, "--lang", "zh"),
        (EXAMPLES / "iris.csv",),
        ("CO₂ μg/m³\tРост & 50%_β\n1\t2\n3\t5\n4\t1",),
        ("키 cm\t体重\n1\t2\n3\t5\n4\t1",),
        (EXAMPLES / "decathlon.csv", "--columns", "2-11", "--scale"),
    ],
)
def test_the_latex_compiles_and_fits_the_page(words, tmp_path):
    run("explain", *words, "-o", tmp_path / "a.tex")
    command = ["xelatex", "-interaction=nonstopmode", "-no-pdf", "a.tex"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    log = (tmp_path / "a.log").read_text("utf-8", "replace")
    assert "Overfull \\hbox" not in log
    assert "Missing character" not in log
