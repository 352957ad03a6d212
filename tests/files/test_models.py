import dataclasses
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mainaxis
from mainaxis.errors import InputError

DATA = np.random.default_rng(0).normal(1e6, 3, (40, 4))
GAPPY = np.where(np.arange(160).reshape(40, 4) % 17, DATA, np.nan)
RESULTS = {
    "plain": lambda: mainaxis.pca(DATA),
    "options": lambda: mainaxis.pca(DATA, 2, scale=True, whiten=True, ddof=0, columns=[*"aé温d"]),
    "picked": lambda: mainaxis.pca(DATA.astype("f4"), columns=[3, 1], weights=np.full(40, 0.7)),
    "huge": lambda: mainaxis.pca(DATA * 1e200, center=False),
    "tiny": lambda: mainaxis.pca(DATA * 1e-200, scale=True),
    "singular": lambda: mainaxis.pca(DATA[:3] * [1, 0, 1, 1], scale=True),
    "imputed": lambda: mainaxis.pca(GAPPY, 2, missing="impute"),
    "matrix": lambda: mainaxis.pca_from_matrix(np.cov(DATA.T)),
    "limits": lambda: dataclasses.replace(mainaxis.pca(DATA), limits={"q": np.float64(0.1) + 0.2}),
}


@pytest.fixture
def model(tmp_path):
    mainaxis.pca(DATA, 2).save(path := tmp_path / "a.model")
    return path


def rewritten(path, entries=None, **changes):
    with zipfile.ZipFile(path) as archive:
        held = {name: archive.read(name) for name in archive.namelist()}
    held["model.json"] = json.dumps(json.loads(held["model.json"]) | changes)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (held | (entries or {})).items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("case", RESULTS)
def test_every_field_comes_back_to_the_bit(tmp_path, case):
    result = RESULTS[case]()
    result.save(tmp_path / "a.model")
    loaded = mainaxis.load(tmp_path / "a.model")
    for field in dataclasses.fields(result):
        if field.name != "library":  # a loaded model needs no frame library
            assert_array_equal(getattr(loaded, field.name), getattr(result, field.name), field.name)
    assert loaded.transform(DATA).tobytes() == result.transform(DATA).tobytes()
    loaded.save(tmp_path / "b.model")
    assert (tmp_path / "a.model").read_bytes() == (tmp_path / "b.model").read_bytes()


def test_a_version_1_file_still_loads():
    """It was made from the four points (2,4), (3,3), (4,2) and (5,5)."""
    result = mainaxis.load(Path(__file__).with_name("version1.model"))
    assert (result.columns, result.n_samples, result.limits) == (["x", "y"], 4, {"q": 0.25})
    assert_allclose(result.eigenvalues, [2, 4 / 3])
    assert_allclose(result.transform([[2, 4]]) * 2**0.5, [[-1, -2]])


def test_its_size_does_not_depend_on_the_rows(model, tmp_path):
    mainaxis.pca(np.tile(DATA, (100, 1)), 2).save(tmp_path / "b.model")
    assert (tmp_path / "b.model").stat().st_size < model.stat().st_size + 20


def test_no_damage_goes_unnoticed(model):
    good, expected = model.read_bytes(), mainaxis.load(model).transform(DATA)
    flipped = (good[:at] + bytes([good[at] ^ 4]) + good[at + 1 :] for at in range(0, len(good), 3))
    refused = 0
    for content in (*flipped, *(good[:end] for end in range(0, len(good), 97))):
        model.write_bytes(content)
        try:
            assert_array_equal(mainaxis.load(model).transform(DATA), expected)
        except InputError:
            refused += 1
    assert refused > len(good) / 5  # the rest hit dates and spare fields of the archive


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2}, "Upgrade mainaxis"),
        ({"format": "other"}, "not a mainaxis model"),
        ({"names": ["a"]}, "damaged"),
        ({"ddof": "1"}, "damaged .*ddof"),
        ({"n_samples": float("nan")}, "damaged .*n_samples"),
        ({"rounding": 10**400}, "damaged .*rounding"),
        ({"missing": "guess"}, "damaged .*missing"),
        ({"limits": {"q": 10**400}}, "damaged"),
        ({"limits": {"t2_new": 0}}, "damaged .*limits"),
    ],
)
def test_a_wrong_record_is_refused(model, changes, message):
    with pytest.raises(InputError, match=message):
        mainaxis.load(rewritten(model, **changes))


@pytest.mark.parametrize("name", ["components", "deviations", "column_deviations"])
@pytest.mark.parametrize("factor", [0, -2])
def test_arrays_that_no_fit_gives_are_refused(model, tmp_path, name, factor):
    np.save(tmp_path / "own.npy", getattr(mainaxis.load(model), name) * factor)
    with pytest.raises(InputError, match=f"damaged .* {name}"):
        mainaxis.load(rewritten(model, {f"{name}.npy": (tmp_path / "own.npy").read_bytes()}))


@pytest.mark.parametrize(
    ("name", "factors", "blamed"),
    [
        ("deviations", [1, 1e-9, 1, 1], "deviations"),
        ("deviations", 1e-9, "deviations"),
        ("column_deviations", [1, 1e300, 1, 1], "deviations"),
        ("mean_remainder", 1e300, "mean_remainder"),
    ],
)
def test_arrays_that_contradict_each_other_are_refused(model, tmp_path, name, factors, blamed):
    np.save(tmp_path / "own.npy", getattr(mainaxis.pca(DATA), name) * factors)
    with pytest.raises(InputError, match=f"damaged .* {blamed}"):
        mainaxis.load(rewritten(model, {f"{name}.npy": (tmp_path / "own.npy").read_bytes()}))


def test_a_pickle_is_never_opened(model, tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}, 1, 2, 3]), allow_pickle=True)
    with pytest.raises(InputError, match="allow_pickle=False"):
        mainaxis.load(rewritten(model, {"mean.npy": (tmp_path / "objects.npy").read_bytes()}))
