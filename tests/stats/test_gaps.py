import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mainaxis import ConvergenceError, InputError, load, pca, stats
from mainaxis.core import filling
from mainaxis.core.impute import fitter, fixed_point, table


def holed(rng, data, share=0.1):
    return np.where(rng.random(data.shape) < share, np.nan, data)


def plain_iteration(data, k, scale):
    """Josse and Husson's algorithm as published, with one SVD a step."""
    gaps, (n, p) = np.isnan(data), data.shape
    filled = np.where(gaps, np.nanmean(data, axis=0), data)
    for _ in range(600):
        mean, unit = filled.mean(axis=0), filled.std(axis=0) if scale else 1
        u, s, v = np.linalg.svd((filled - mean) / unit, full_matrices=False)
        noise = n * p / min(p, n - 1) * (s[k:] ** 2).sum() / ((n - 1 - k) * (p - k))
        shrunk = s[:k] - min(noise, s[k] ** 2) / s[:k]
        filled = np.where(gaps, u[:, :k] * shrunk @ v[:k] * unit + mean, data)
    return filled


def test_airquality_matches_missmda(airquality):
    frame, expected = airquality.frame, airquality["imputePCA_regularized"]
    result = pca(frame, 2, scale=True, missing="impute")
    filled = stats.fill(result, frame)
    assert_allclose(filled, expected["completed"], rtol=0, atol=1e-10)
    assert_allclose(result.eigenvalues, expected["eigenvalues_of_completed"][:2], 1e-11)
    assert_allclose(
        result.transform(frame), pca(filled, 2, scale=True).transform(filled), atol=1e-10
    )
    assert filled.where(frame.notna()).equals(frame.astype(float))
    assert "44 missing values" in result.notes[0]


@pytest.mark.parametrize(("n", "p"), [(40, 6), (12, 20)])
@pytest.mark.parametrize("scale", [False, True])
def test_it_ends_where_the_published_algorithm_does(process, rng, n, p, scale):
    data = holed(rng, process(p)(n), 0.2)
    before = data.copy()
    filled = stats.fill(pca(data, 2, scale=scale, missing="impute"), data)
    assert_allclose(filled, plain_iteration(data, 2, scale), atol=1e-8)
    assert_array_equal(data, before)


@pytest.mark.parametrize("n_components", [None, 0.95, "kaiser", 10])
def test_without_a_count_the_filling_is_about_as_good_as_with_the_true_one(
    process, rng, n_components
):
    whole = process(10, 3, 0.1)(200)
    data = holed(rng, whole)
    result = pca(data, n_components, missing="impute")
    errors = [
        np.linalg.norm(stats.fill(each, data) - whole)
        for each in (result, pca(data, 3, missing="impute"))
    ]
    assert errors[0] < 1.1 * errors[1]


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("spread", [1, 1e4])
def test_steps_by_the_scatter_end_where_those_by_the_factor_do(
    process, rng, monkeypatch, center, scale, spread
):
    units = np.append(np.geomspace(1, spread, 8), 1)
    data = holed(rng, np.column_stack([process()(80), np.full(80, 0.1)]) * units)
    options = {"center": center, "scale": scale, "weights": rng.random(80) * 3, "missing": "impute"}
    quick = stats.fill(pca(data, 3, **options), data)
    monkeypatch.setattr(fitter, "_WIDEST_SQUARED", 0)
    assert_allclose(quick / units, stats.fill(pca(data, 3, **options), data) / units, atol=1e-8)


def test_filling_on_several_cores_equals_filling_row_by_row(process, rng, monkeypatch):
    rows = process()
    result, new = pca(rows(100), 2), np.asfortranarray(holed(rng, rows(60), 0.4))
    monkeypatch.setattr(filling, "_JOB_VALUES", 100)
    assert_allclose(stats.fill(result, new), [stats.fill(result, row)[0] for row in new])


def test_exact_data_is_recovered(process, rng):
    whole = process(noise=0)(60)
    data = holed(rng, whole)
    assert_allclose(stats.fill(pca(data, 2, missing="impute"), data), whole, atol=1e-6)


def test_blocks_disk_offsets_units_and_weights_agree(process, rng, monkeypatch):
    data, weights = holed(rng, process()(90)), rng.integers(0, 3, 90)
    repeated = np.repeat(data, weights, axis=0)
    options = {"n_components": 2, "scale": True, "missing": "impute"}
    expected = pca(repeated, **options)
    others = [pca(data, weights=weights, **options)]
    others += [
        pca(rows, **options) for rows in (repeated + 1e6, repeated * np.geomspace(1e-99, 1e99, 8))
    ]
    monkeypatch.setattr(table, "_BLOCK_VALUES", 100)
    monkeypatch.setattr(table, "_VALUES_IN_MEMORY", 200)
    others.append(pca(iter(np.array_split(data, 9)), weights=weights, **options))
    for other in others:
        assert_allclose(other.loadings, expected.loadings, atol=1e-8)


def test_no_gaps_no_change(process):
    data = process()(50)
    assert_array_equal(pca(data, missing="impute").components, pca(data).components)
    assert_allclose(pca(iter([data]), missing="impute").mean, data.mean(axis=0))


@pytest.mark.parametrize("k", [2, None])
def test_new_rows_with_gaps_are_scored(process, rng, k):
    rows = process(noise=0.05)
    result, new = pca(rows(200), k), rows(50)
    scores = result.transform(holed(rng, new), missing="impute")
    assert_allclose(scores[:, :2], result.transform(new)[:, :2], atol=0.3)
    assert_allclose(result.transform(np.full(8, np.nan), missing="impute"), 0, atol=1e-12)


def test_a_saved_or_cut_model_fills_alike(airquality, tmp_path):
    frame = airquality.frame
    result = pca(frame, scale=True, missing="impute")
    result.save(tmp_path / "model")
    assert_array_equal(load(tmp_path / "model").transform(frame), result.transform(frame))
    assert_array_equal(stats.fill(result.keep(1), frame), stats.fill(result, frame))


def test_constant_and_lone_columns(process, rng):
    data = holed(rng, np.column_stack([process()(40), np.full(40, 0.1)]))
    result = pca(data, 2, scale=True, missing="impute")
    assert_array_equal(stats.fill(result, data)[:, -1], 0.1)
    assert result.total_variance == pytest.approx(8)
    lone = [[1.0], [np.nan], [3.0]]
    assert stats.fill(pca(lone, missing="impute"), lone).tolist() == [[1], [2], [3]]


def test_refusals(airquality, monkeypatch):
    frame = airquality.frame
    with pytest.raises(InputError, match="no value at all in the column 'Rain'"):
        pca(frame.assign(Rain=np.nan), missing="impute")
    with pytest.raises(InputError, match="infinity in row 0"):
        pca(frame.assign(Rain=np.inf), missing="impute")
    monkeypatch.setattr(fixed_point, "MOST_STEPS", 2)
    with pytest.raises(ConvergenceError, match=r"from 2 components.*Ask for fewer"):
        pca(frame, 2, missing="impute")
