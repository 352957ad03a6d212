import dataclasses
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from yardstick import assert_same, decaying

import mainaxis

DATA = decaying(200, 4)
TABLE = {"name": [f"r{i}" for i in range(200)], **dict(zip("abcd", DATA.T, strict=True))}
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]


@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("n", [200, 80_000])
def test_scores_have_the_variances_and_lead_back(n, scale, whiten):
    data = decaying(n, 4)
    result = mainaxis.pca(data, scale=scale, whiten=whiten)
    scores = result.transform(data)
    variances = np.ones(4) if whiten else result.eigenvalues
    assert_allclose(np.cov(scores.T), np.diag(variances), atol=1e-12)
    assert_allclose(result.inverse_transform(scores), data, atol=1e-12)
    assert_allclose(result.transform(data[0]), scores[0])


def test_scaled_loadings_are_correlations():
    result = mainaxis.pca(DATA, scale=True)
    assert_allclose(result.loadings, np.corrcoef(DATA.T, result.transform(DATA).T)[:4, 4:])
    assert_allclose(result.scale, DATA.std(axis=0, ddof=1))


@pytest.mark.parametrize(("dtype", "offset", "tolerance"), [("f8", 1e13, 1e-12), ("f4", 1e4, 1e-5)])
def test_scores_stay_accurate_with_large_means(dtype, offset, tolerance):
    data = (decaying(70_000, 4) + offset).astype(dtype)
    result, exact = mainaxis.pca(data), data.astype(float) - offset
    scores = result.transform(data)
    assert scores.dtype == result.inverse_transform(scores).dtype == dtype
    assert_allclose(scores, (exact - exact.mean(axis=0)) @ result.components.T, atol=tolerance)


@pytest.mark.parametrize(("dtype", "unit"), [("f8", 1), ("f8", 1e-20), ("f8", 1e200), ("f4", 1)])
def test_null_axes_whiten_to_zero(dtype, unit):
    rng = np.random.default_rng(0)
    data = ((rng.standard_normal((300, 4)) @ rng.standard_normal((4, 12)) + 50) * unit).astype(
        dtype
    )
    result = mainaxis.pca(data, whiten=True)
    assert_allclose(result.transform(data).std(axis=0, ddof=1), [1] * 4 + [0] * 8, 1e-4)
    assert result.rank == mainaxis.pca(data, "mle").n_components == 4


def test_a_constant_column_adds_no_variance_and_is_named():
    result = mainaxis.pca(pd.DataFrame(TABLE).assign(k=0.1), scale=True)
    assert result.total_variance == 4
    assert_array_equal(result.components[-1], [0, 0, 0, 0, 1])
    assert "The column k is constant" in result.notes[-1]


@pytest.mark.parametrize(("share", "count"), [(0.01, 1), (0.6, 1), (0.61, 2), (1 - 1e-8, 2)])
def test_a_share_keeps_the_fewest_that_reach_it(share, count):
    points = [(2, 4), (3, 3), (4, 2), (5, 5)]
    assert mainaxis.pca(points, share).n_components == count
    assert mainaxis.pca(points).keep(share).n_components == count


@pytest.mark.parametrize("make", FRAMES)
def test_frames_in_and_out(make):
    frame = make(TABLE)
    result = mainaxis.pca(frame)
    assert_same(result, mainaxis.pca(DATA))
    assert result.columns == ["a", "b", "c", "d"]
    assert "column name" in result.notes[0]
    scores = result.transform(make(dict(reversed(TABLE.items()))))
    assert type(scores) is type(frame)
    assert_allclose(scores["PC2"], result.transform(DATA)[:, 1])
    assert_allclose(result.inverse_transform(scores)["c"], TABLE["c"])


@pytest.mark.parametrize("make", FRAMES)
def test_long_frames_of_mixed_types(make):
    data = np.rint(decaying(90_000, 3) * 50)
    frame = make({"a": data[:, 0], "b": data[:, 1].astype("i4"), "c": data[:, 2].astype("f4")})
    assert_same(mainaxis.pca(frame), mainaxis.pca(data))


def test_the_index_is_kept_and_weights_may_be_a_column():
    frame = pd.DataFrame(TABLE).set_index("name").assign(w=np.arange(200) % 3)
    result = mainaxis.pca(frame, weights="w")
    assert_same(result, mainaxis.pca(DATA, weights=frame["w"]))
    assert result.transform(frame).index.equals(frame.index)


def test_columns_pick_or_name():
    expected = mainaxis.pca(DATA[:, [3, 0]])
    picked = mainaxis.pca(DATA, columns=[3, 0])
    assert_same(picked, expected)
    assert_same(mainaxis.pca(pd.DataFrame(TABLE), columns=["d", 1]), expected)
    assert_allclose(picked.transform(DATA), expected.transform(DATA[:, [3, 0]]))
    assert_allclose(picked.transform(DATA[:, [3, 0]]), picked.transform(DATA))
    assert mainaxis.pca(DATA, columns=[*"wxyz"]).columns == [*"wxyz"]


def test_dropped_rows_score_nan_in_their_place():
    frame = pd.DataFrame(DATA).astype("Float64")
    frame.iloc[5, 1] = pd.NA
    result = mainaxis.pca(frame, missing="drop")
    assert_same(result, mainaxis.pca(np.delete(DATA, 5, axis=0)))
    assert result.transform(frame).isna().sum(axis=1).tolist() == [0] * 5 + [4] + [0] * 194


def test_a_result_is_frozen_and_holds_no_data():
    result = mainaxis.pca(decaying(50_000, 4))
    assert len(pickle.dumps(result)) < 2000
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.mean = 0
    with pytest.raises(ValueError, match="read-only"):
        result.components[0] = 0


def test_the_summary_states_basis_and_divisor_and_keeps_names_as_text():
    result = mainaxis.pca(DATA, scale=True, ddof=0, columns=["<b>", "\x1b[31m", "c", "d"])
    assert "correlation matrix, with divisor n." in str(result)
    assert "\x1b" not in str(result)
    assert "&lt;b&gt;" in result._repr_html_()


def test_matrices_keep_their_range_and_digits():
    units = np.geomspace(1e-200, 1e200, 4)
    assert_allclose(mainaxis.correlation_matrix(DATA * units), np.corrcoef(DATA.T), 1e-13)
    shifted = DATA + 1e9
    assert_allclose(mainaxis.covariance_matrix(shifted), np.cov((shifted - 1e9).T), 1e-12)
    weights = np.arange(200) % 3
    expected = np.cov(DATA.T, fweights=weights, ddof=0)
    found = mainaxis.covariance_matrix(iter(np.split(DATA, 2)), weights=weights, ddof=0)
    assert_allclose(found, expected, 1e-12)


def test_reordered_columns_of_an_array_lead_back_to_it():
    result = mainaxis.pca(DATA, columns=[3, 0, 2, 1])
    scores = result.transform(DATA)
    assert_allclose(result.transform(pd.DataFrame(DATA)), scores)
    assert_allclose(result.inverse_transform(scores), DATA)


def test_series_are_rows_matched_by_name():
    frame = pd.DataFrame(DATA, columns=[*"abcd"])
    result = mainaxis.pca(frame)
    rows = [row[::-1] if number % 2 else row for number, row in frame.iterrows()]
    assert_same(mainaxis.pca(rows), result)
    assert_same(mainaxis.pca(iter(rows)), result)
    assert_allclose(result.transform(rows[1])["PC1"], result.transform(DATA)[1, 0])


@pytest.mark.parametrize("make", FRAMES)
def test_the_matrix_of_a_frame_names_its_columns(make):
    assert_allclose(mainaxis.covariance_matrix(make(TABLE))["c"], np.cov(DATA.T)[2])


def test_large_weights_add_no_flood_of_null_components():
    assert mainaxis.pca(decaying(20, 3000), weights=np.full(20, 500)).n_components == 100


def test_keep_cannot_reach_a_share_that_was_discarded():
    with pytest.raises(mainaxis.InputError, match="explains only"):
        mainaxis.pca(DATA, 1).keep(0.99)


@pytest.mark.parametrize("kind", [pl.Int128, pl.Object, pl.UInt8, pl.Boolean, pl.Decimal(5, 0)])
def test_a_wide_polars_frame_with_one_column_of_another_type(kind):
    data = decaying(4, 9)
    data[:, 0] = [1, 0, 0, 1]
    column = pl.Series("first", [1, 0, 0, 1], pl.Object if kind == pl.Object else None)
    frame = pl.DataFrame(data[:, 1:]).insert_column(0, column.cast(kind))
    dated = frame.with_columns(day=pl.date(2020, 1, pl.int_range(1, 5)))
    for table in (frame, dated):
        assert_allclose(mainaxis.pca(table, 2).eigenvalues, mainaxis.pca(data, 2).eigenvalues)


@pytest.mark.parametrize(("mean", "contrast"), [(0, 0.012), (50, 0.012), (1.9, 1.5), (50, 1.5)])
def test_float32_scores_of_a_weak_contrast_between_correlated_columns(mean, contrast):
    rng, axis = np.random.default_rng(1), np.linspace(-1, 1, 1000) / 18
    common, weak = rng.normal(size=(2, 1200, 1))
    data = (mean + common + contrast * weak * axis).astype("f4")
    result = mainaxis.pca(data, 2)
    expected = (data - result.mean) @ result.components.T
    assert (abs(result.transform(data) - expected) < 1e-4 * expected.std(axis=0)).all()
