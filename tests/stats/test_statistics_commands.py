import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal

from mainaxis import pca, stats
from mainaxis.cli import main

EVERYTHING = (
    "fit decathlon.csv --scale -k 3 --columns 2-11 --supplementary Rank,Points --group Competition "
    "--diagnostics --rotate promax --rank --lower-is-better 100m,400m --bootstrap 50"
)


@pytest.fixture
def run(tmp_path, monkeypatch, decathlon, usarrests, harman, airquality):
    monkeypatch.chdir(tmp_path)
    files = {"decathlon": decathlon, "usarrests": usarrests, "harman": harman, "air": airquality}
    for name, reference in files.items():
        Path(f"{name}.csv").write_text(reference.text)

    def run(line, fails=False, **options):
        done = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False, **options)
        assert bool(done.exit_code) == fails, done.output
        return json.loads(done.stdout) if "--json" in line else done

    return run


def test_a_matrix_gets_diagnostics_and_a_rotation(run, harman):
    found = run(
        "fit harman.csv --matrix --n-samples 145 -k 4 --diagnostics --rotate varimax --json"
    )
    assert_allclose(found["kmo"]["per_variable"], harman["kmo"]["per_variable"])
    assert found["bartlett"] == pytest.approx(harman["bartlett"])
    assert_allclose(
        np.abs(found["rotated_loadings"]), np.abs(harman["varimax"]["loadings"]), atol=1e-6
    )
    assert len(run("fit harman.csv --matrix -k kaiser --json")["eigenvalues"]) == 5


def test_everything_at_once_equals_the_library(run, decathlon):
    found = run(f"{EVERYTHING} --json --scores scores.csv")
    frame, expected = decathlon.frame, decathlon["pca"]
    assert_allclose(found["supplementary"]["cos2"], np.array(expected["quanti_sup"]["cos2"])[:, :3])
    assert_allclose(found["groups"]["eta2"], expected["quali_sup"]["eta2"][0][:3])
    result = pca(frame, 3, scale=True, columns=range(10))
    rotation, scores = stats.rotate(result, "promax"), pd.read_csv("scores.csv", index_col=0)
    ranks = stats.rank(rotation, frame, lower_is_better=["100m", "400m"]).ranks
    assert_array_equal(found["ranking"]["ranks"], ranks)
    assert found["ranking"]["labels"] == list(frame.index)
    assert_array_equal(scores["rank"], ranks)
    assert_allclose(scores[rotation.names], rotation.transform(frame))
    assert_allclose(scores[["T2", "Q"]], stats.t2_and_q(result, frame))
    assert_allclose(scores["contribution_PC2"] * 100, np.array(expected["ind"]["contrib"])[:, 1])
    assert_allclose(
        found["bootstrap"]["loadings_low"], stats.bootstrap(result, frame, 50).loadings_low
    )
    assert found["outliers"]["worst"][0]["label"] == "Casarsa"


def test_both_languages_say_everything(run):
    assert "Karpov" in run(EVERYTHING).stdout
    assert "综合得分与排名" in run(f"{EVERYTHING} --lang zh").stdout


def test_standard_input_serves_every_pass(run, decathlon):
    piped = run(f"{EVERYTHING} --json".replace("decathlon.csv", "-"), input=decathlon.text)
    assert piped == run(f"{EVERYTHING} --json")


def test_a_singular_matrix_is_explained_and_the_fit_stands(run, usarrests):
    frame = usarrests.frame
    frame.assign(Total=(frame.Murder + frame.Rape).round(1)).to_csv("total.csv")
    found = run("fit total.csv --scale --diagnostics --json")
    assert found["kmo"] is found["bartlett"] is None
    assert "Murder, Rape, Total" in found["notes"][-1]


def test_gaps_are_filled_and_dropped_rows_keep_their_place(run, airquality):
    run("fit air.csv --scale -k 2 --missing impute --filled filled.csv --diagnostics --save m")
    assert_allclose(pd.read_csv("filled.csv"), airquality["imputePCA_regularized"]["completed"])
    run("apply m air.csv -o out.csv")
    assert pd.read_csv("out.csv")[["PC1", "Q"]].notna().all().all()
    ranks = run("fit air.csv --scale -k 2 --rank --json")["ranking"]["ranks"]
    assert [rank is None for rank in ranks] == airquality.frame.isna().any(axis=1).tolist()


def test_apply_flags_and_blames(run, process):
    rows, names = process(), list("abcdefgh")
    new = pd.DataFrame(rows(20), columns=names)
    new.loc[3, "f"] += 8
    new.loc[5, "a"] = np.nan
    pd.DataFrame(rows(100), columns=names).to_csv("normal.csv", index=False)
    new.to_csv("new.csv", index=False)
    run("fit normal.csv -k 2 --level 99.9% --save m")
    assert "1 for Q, out of 19" in run("apply m new.csv -o out.csv").stderr
    assert pd.read_csv("out.csv")["blame"].dropna().to_dict() == {3: "f"}
    assert run("apply m new.csv --no-flags").stdout.startswith("PC1,PC2\n")
    assert "no control limits" in run("apply m new.csv -k 1 --flags", fails=True).stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("usarrests.csv --lower-is-better Rape", "goes with --rank"),
        ("usarrests.csv --rank --lower-is-better Rap", "Rape"),
        ("usarrests.csv --rank --exclude Rape --lower-is-better Rape", "not analysed"),
        ("usarrests.csv --supplementary State", "State"),
        ("usarrests.csv --filled out.csv", "--missing impute"),
        ("usarrests.csv --level 0.05", "0.95"),
        ("usarrests.csv -k scree", "broken-stick"),
        ("harman.csv --matrix --rank", "needs rows"),
        ("harman.csv --matrix -k parallel", "--n-samples"),
    ],
)
def test_mistakes_get_a_message(run, line, message):
    assert message in run(f"fit {line}", fails=True).stderr


def test_a_plain_fit_imports_no_statistics(run):
    script = (
        "import sys; from mainaxis.cli import main; "
        "main(['fit', 'usarrests.csv'], standalone_mode=False); "
        "assert not {'scipy', 'mainaxis.stats'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
