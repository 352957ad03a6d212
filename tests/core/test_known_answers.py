"""The founding exercises, R's values, and the hard cases with their proven answers."""

import json
from functools import partial
from pathlib import Path

import hard_cases
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from yardstick import Function

import mainaxis
from mainaxis.kernels.cross import SMALL

ROOT = Path(__file__).parents[2]
R = json.loads((ROOT / "tests/data/prcomp.json").read_text())
RISING, FALLING = [[1, 1], [1, -1]], [[1, -1], [1, 1]]
EXERCISES = {
    "four": (
        [(2, 4), (3, 3), (4, 2), (5, 5)],
        ([3.5, 3.5], [[5, 1], [1, 5]], [2, 4 / 3], RISING),
        [[-1, -1, -1, 3], [-2, 0, 2, 0]],
    ),
    "six": (
        [(2, 0), (2, 1), (3, 0), (4, 2), (3, 2), (4, 1)],
        ([3, 1], [[4, 2], [2, 4]], [6 / 5, 2 / 5], RISING),
        [[-2, -1, -1, 2, 1, 1], [0, -1, 1, 0, -1, 1]],
    ),
    "eight": (
        [(10, 1), (9, 0), (10, -1), (11, 0), (0, 9), (1, 10), (0, 11), (-1, 10)],
        ([5, 5], [[204, -200], [-200, 204]], [404 / 7, 4 / 7], FALLING),
        [[9, 9, 11, 11, -9, -9, -11, -11], [1, -1, -1, 1, -1, 1, 1, -1]],
    ),
}


@pytest.mark.parametrize("name", EXERCISES)
def test_exercise(name):
    points, (mean, scatter, eigenvalues, axes), scores = EXERCISES[name]
    result = mainaxis.pca(points)
    assert_array_equal(result.mean, mean)
    assert_array_equal(mainaxis.scatter_matrix(points), scatter)
    assert_allclose(mainaxis.covariance_matrix(points) * (len(points) - 1), scatter, 1e-15)
    assert_allclose(mainaxis.correlation_matrix(points) * scatter[0][0], scatter, 1e-15)
    assert_allclose(result.eigenvalues, eigenvalues, 1e-13)
    assert_allclose(result.components * 2**0.5, axes, 1e-14)
    assert_allclose(result.transform(points).T * 2**0.5, scores, atol=1e-13)


def assert_same_axes(result, rotation):
    """Return the signs that turn R's axes into ours."""
    ours = result.components[: len(rotation[0])].T
    signs = np.sign((ours * rotation).sum(axis=0))
    assert_allclose(ours, signs * rotation, atol=1e-10)
    return signs


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize(
    "path", ["examples/usarrests.csv", "examples/iris.csv", "tests/data/gasoline.csv"]
)
def test_prcomp(path, scale):
    expected = R[Path(path).stem]["prcomp_scaled" if scale else "prcomp_unscaled"]
    frame = pd.read_csv(ROOT / path)
    frame = frame.drop(columns="octane", errors="ignore")
    result = mainaxis.pca(frame, scale=scale)
    assert_allclose(result.eigenvalues[:10], expected["eigenvalues"], 1e-10)
    signs = assert_same_axes(result, expected["rotation"])
    scores = result.transform(frame).to_numpy()[:10, : len(signs)]
    assert_allclose(scores, signs * expected["scores"], atol=1e-10)
    assert result.rank == expected.get("rank", 4)
    assert_allclose(result.total_variance, result.eigenvalues.sum(), 1e-12)


def test_princomp_divides_by_n():
    result = mainaxis.pca(pd.read_csv(ROOT / "examples/iris.csv"), ddof=0)
    assert_allclose(result.eigenvalues, R["iris"]["princomp_divisor_n"]["eigenvalues"], 1e-10)


@pytest.mark.parametrize("read", [pd.read_csv, str])
def test_harman(read):
    result = mainaxis.pca_from_matrix(read(ROOT / "examples/harman74.csv"), n_samples=145)
    assert_allclose(result.eigenvalues, R["harman74"]["eigen"]["eigenvalues"], 1e-10)
    assert_same_axes(result, R["harman74"]["eigen"]["eigenvectors"])
    assert result.columns[1] == "Cubes"


def test_given_matrix_has_its_radicals():
    result = mainaxis.pca_from_matrix([[1, -2, 0], [-2, 5, 0], [0, 0, 2]])
    assert_allclose(result.eigenvalues, [3 + 8**0.5, 2, 3 - 8**0.5], 1e-14)


def test_given_matrix_in_mixed_units_keeps_its_small_eigenvalues():
    data = hard_cases.CASES["mixed_units"].generate(0)
    result = mainaxis.pca_from_matrix(np.cov(data.T))
    assert_allclose(result.eigenvalues, hard_cases.case_reference("mixed_units").eigenvalues, 1e-8)


@pytest.mark.usefixtures("float32_products")
@pytest.mark.parametrize("least_size", [0, 2 * SMALL], ids=["as it is", "on the kernel"])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", hard_cases.CASES)
def test_hard_case(name, seed, least_size):
    outcome = hard_cases.score_case(partial(Function, least_size=least_size), name, seed)
    assert outcome.passed, outcome
    assert not outcome.warned
