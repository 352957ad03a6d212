"""Every route gives the one answer, and hands over when it cannot."""

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from yardstick import assert_matches_svd, assert_same, decaying, uneven_chunks

import mainaxis
from mainaxis.core import costs, plan, solve
from mainaxis.core.dense import Dense
from mainaxis.core.request import Request
from mainaxis.core.solvers import scatter


@pytest.fixture
def krylov(monkeypatch):
    """Iterate on matrices that are small enough to check, with room to converge."""

    def choose(shape, request, **options):
        direct = plan.choose(shape, request._replace(flatness=np.inf), **options)
        single = options["single"] and options["n_stored"] is None
        return plan.Plan("krylov", "", 0, single, 2e10) if request.flatness < np.inf else direct

    monkeypatch.setattr(solve, "choose", choose)


@pytest.mark.parametrize(
    ("shape", "count", "n_stored", "route"),
    [
        ((500_000, 100), 10, None, "scatter"),
        ((500, 50_000), 10, None, "gram"),
        ((10_000, 5000), 20, None, "krylov"),
        ((10_000, 5000), 2000, None, "scatter"),
        ((100_000, 100_000), 10, 10**7, "krylov"),
    ],
)
def test_plan(shape, count, n_stored, route):
    assert plan.choose(shape, Request(count), n_stored=n_stored).route == route


@pytest.mark.usefixtures("float32_products")
@pytest.mark.parametrize("dtype", ["f8", "f4"])
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize(
    ("shape", "count"),
    [((60, 7), None), ((7, 60), None), ((3000, 400), 12), ((400, 3000), 12), ((90, 4000), None)],
)
def test_direct_routes(shape, count, scale, dtype):
    data = decaying(*shape).astype(dtype)
    result = mainaxis.pca(data, count, scale=scale)
    assert result.plan.route == ("scatter" if shape[0] > shape[1] else "gram")
    assert_matches_svd(result, data, 1e-9 if dtype == "f8" else 1e-4)
    assert_array_equal(mainaxis.pca(data, count, scale=scale).components, result.components)


@pytest.mark.usefixtures("krylov")
@pytest.mark.parametrize("count", [1, 12, 0.5])
@pytest.mark.parametrize(("dtype", "offset"), [("f8", 0), ("f8", 1e8), ("f4", 0), ("f4", 100)])
@pytest.mark.parametrize("scale", [False, True])
def test_krylov(count, dtype, offset, scale):
    data = (decaying(700, 500) + offset).astype(dtype)
    result = mainaxis.pca(data, count, scale=scale)
    assert result.plan.route == "krylov"
    assert_matches_svd(result, data, 1e-9 if dtype == "f8" else 1e-4)
    if count == 0.5:
        assert result.explained_ratio[:-1].sum() < 0.5 <= result.explained_ratio.sum()


@pytest.mark.usefixtures("krylov")
@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_krylov_sees_past_a_column_in_large_units(dtype):
    data = decaying(700, 500).astype(dtype)
    data[:, 3] *= 1e7
    result = mainaxis.pca(data, 6)
    assert result.plan.route == "krylov"
    assert_matches_svd(result, data, 1e-6 if dtype == "f8" else 1e-4)


@pytest.mark.usefixtures("krylov")
@pytest.mark.parametrize("n_tied", [3, 20])
def test_krylov_agrees_on_ties_and_null_axes(n_tied):
    rng = np.random.default_rng(0)
    left = np.linalg.qr(np.column_stack([np.ones(700), rng.standard_normal((700, 30))]))[0][:, 1:]
    right = np.linalg.qr(rng.standard_normal((600, 30)))[0].T
    data = left * np.maximum(np.arange(30, 0, -1.0).clip(max=31 - n_tied), 1) @ right
    for count in (2, 33):
        result = mainaxis.pca(data, count)
        assert result.plan.route == "krylov"
        assert_same(result, mainaxis.pca(iter([data]), count), 1e-7)


def test_krylov_hands_a_flat_spectrum_over(monkeypatch):
    monkeypatch.setattr(costs, "WORTH_ITERATING", np.inf)
    data = np.random.default_rng(0).standard_normal((1000, 300))
    result = mainaxis.pca(data, 5)
    assert result.plan.route == "scatter"
    assert "too flat" in str(result.plan)
    assert_matches_svd(result, data)


@pytest.mark.usefixtures("float32_products")
def test_the_plan_tells_of_each_hand_over():
    data = (decaying(30_000, 10) * np.geomspace(1, 1e-4, 10)).astype("f4")
    data[:, -1] = data[:, 0] + data[:, 1]
    result = mainaxis.pca(data)
    assert "float32 products would spoil" in result.plan.reason
    assert "SVD" in result.plan.reason
    assert not result.plan.single


@pytest.mark.usefixtures("float32_products")
@pytest.mark.parametrize("levels", [2, 5, 256])
@pytest.mark.parametrize("seed", range(4))
def test_float32_with_few_values_and_repeated_rows(levels, seed):
    """Equal terms round alike, which an error estimate for random rounding would miss."""
    latent = decaying(256, 40, seed)
    ranks = latent.argsort(axis=None).argsort().reshape(latent.shape)
    data = np.tile((ranks * levels // latent.size * 0.1 + 0.3).astype("f4"), (200, 1))
    assert_matches_svd(mainaxis.pca(data, 10), data, 1e-4)


def test_wide_data_with_repeated_rows():
    data = decaying(20, 300)[[*range(20), 3, 3, 7]]
    result = mainaxis.pca(data)
    assert result.rank == 19
    assert_matches_svd(result, data)
    assert_same(result, mainaxis.pca(iter(uneven_chunks(data))))


small_tables = arrays(
    np.int64, st.tuples(st.integers(2, 12), st.integers(1, 7)), elements=st.integers(-2, 2)
).filter(lambda table: np.ptp(table, axis=0).any())


@given(small_tables, st.booleans(), st.randoms(use_true_random=False))
def test_ties_and_signs_do_not_depend_on_route_or_row_order(table, scale, random):
    expected = mainaxis.pca(table, scale=scale)
    shuffled = table[random.sample(range(len(table)), len(table))]
    assert_same(mainaxis.pca(shuffled, scale=scale), expected)
    assert_same(mainaxis.pca(iter(uneven_chunks(shuffled)), scale=scale), expected)
    assert_same(mainaxis.pca(scipy.sparse.coo_array(shuffled), scale=scale), expected)
    given_matrix = mainaxis.pca_from_matrix(np.atleast_2d(np.cov(table.T)), scale=scale)
    kept = expected.n_components
    assert_allclose(given_matrix.components[:kept], expected.components, atol=1e-9)
    assert_allclose(
        mainaxis.pca(table, 1, scale=scale).components, expected.components[:1], atol=1e-9
    )


@given(small_tables, st.booleans(), st.booleans(), st.data())
def test_a_weight_is_a_repeated_row(table, scale, center, data):
    weights = data.draw(arrays(np.int64, len(table), elements=st.integers(1, 3)))
    padded, padded_weights = np.vstack([table, table[:1] + 1e9]), [*weights, 0]
    expected = mainaxis.pca(np.repeat(table, weights, axis=0), scale=scale, center=center)
    for rows in (padded, iter(uneven_chunks(padded))):
        result = mainaxis.pca(rows, weights=padded_weights, scale=scale, center=center)
        assert_same(result, expected)


@pytest.mark.parametrize("shape", [(30_000, 12), (100, 3000)])
def test_weights_on_the_kernel(shape):
    data, weights = decaying(*shape), np.arange(shape[0]) % 4
    expected = mainaxis.pca(np.repeat(data, weights, axis=0), 5, scale=True)
    assert_same(mainaxis.pca(data, 5, weights=weights, scale=True), expected)


def test_one_hot_columns_follow_the_tie_rule():
    result = mainaxis.pca(np.eye(3)[[0, 1, 2] * 4])
    expected = np.array([[2, -1, -1], [0, 1, -1], [1, 1, 1]])
    assert_allclose(
        result.components, expected / np.linalg.norm(expected, axis=1)[:, None], atol=1e-14
    )
    assert result.eigenvalues[2] == 0


@pytest.mark.parametrize("shape", [(50, 4), (4, 50)])
def test_without_centring_it_is_the_svd_of_the_data(shape):
    data = decaying(*shape)
    result = mainaxis.pca(data, center=False)
    assert_allclose(result.singular_values, np.linalg.svd(data)[1], 1e-12)
    assert not result.mean.any()


def test_a_poor_guess_at_the_mean_is_corrected():
    data = decaying(300_000, 2)
    data[:: -(-len(data) // 32)] += 1e9  # exactly the rows that the guess is made from
    assert_matches_svd(mainaxis.pca(data), data, 1e-6)


@pytest.mark.usefixtures("float32_products")
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("shape", [(12_000, 60), (60, 20_000)])
def test_close_float32_axes_are_refined(shape, scale):
    data = decaying(*shape, power=0.01).astype("f4")
    assert_matches_svd(mainaxis.pca(data, scale=scale), data, 1e-4)


def test_wide_data_whose_weak_axes_mix_with_the_null_one():
    data = decaying(11, 30_000, power=7)
    assert_matches_svd(mainaxis.pca(data), data, 1e-6)


@pytest.mark.usefixtures("krylov")
def test_krylov_stops_at_the_rank_after_several_levels():
    data = decaying(9, 3000, power=0) * np.array([1, 1, *[1e-7] * 7])[:, None]
    result = mainaxis.pca(data)
    assert result.plan.route == "krylov"
    assert_matches_svd(result, data, 1e-6)


@pytest.mark.usefixtures("float32_products")
@pytest.mark.parametrize("seed", range(16, 22))
def test_float32_errors_of_two_large_columns_hide_no_component(seed):
    """Their difference is the second component, and rounding can make it look negative."""
    units = [1e3, 0.1, *np.geomspace(0.05, 0.02, 8)]
    data = np.random.default_rng(seed).normal(size=(100_000, 10)) * units
    data[:, 1] += data[:, 0]
    data = data.astype("f4")
    assert_matches_svd(mainaxis.pca(data, 2), data, 1e-4)


@pytest.mark.usefixtures("float32_products")
@pytest.mark.parametrize(("dtype", "tolerance"), [("f8", 1e-9), ("f4", 1e-4)])
@pytest.mark.parametrize("p", [20, 40, 90])
def test_mixed_units_need_no_second_pass(p, dtype, tolerance):
    units = np.random.default_rng(0).permutation(np.geomspace(1, 1e-6, p))
    data = (decaying(13_000, p) * units).astype(dtype)
    result = mainaxis.pca(data)
    assert result.plan.single == (dtype == "f4")
    assert "SVD" not in result.plan.reason
    assert_matches_svd(result, data, tolerance)


@pytest.mark.parametrize("shape", [(900, 80), (80, 900)])
@pytest.mark.parametrize("faint", [0, 3e-8])
def test_one_faint_component_among_many_null_ones(shape, faint):
    rng = np.random.default_rng(0)
    data = (
        rng.normal(size=(shape[0], 31)) * [*[1] * 30, 2 * faint] @ rng.normal(size=(31, shape[1]))
    )
    result = mainaxis.pca(data)
    assert np.count_nonzero(result.eigenvalues) == 30 + bool(faint)
    assert_matches_svd(result, data, 1e-6)


@pytest.mark.parametrize(("p", "count"), [(520, 30), (900, 3)])
def test_a_few_pairs_of_a_large_scatter_matrix(p, count):
    """The first finds only the leading eigenvalues, and the second iterates on the matrix."""
    data = decaying(1000, p)
    solution = scatter.solve(Dense(data), Request(count), single=False)
    assert count <= len(solution.values) < p
    expected = np.linalg.svd(data - data.mean(axis=0), compute_uv=False)
    assert_allclose(solution.values, expected[: len(solution.values)], 1e-10)


@pytest.mark.usefixtures("float32_products")
@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_a_tie_that_runs_far_past_the_wanted_components(dtype):
    data = np.tile(np.eye(300, dtype=dtype), (20, 1))
    assert_allclose(mainaxis.pca(data, 2).components, mainaxis.pca(data).components[:2], atol=1e-9)


def test_faint_noise_beside_a_signal_that_was_drawn_from_a_common_seed():
    rng = np.random.default_rng(0)
    axes = rng.standard_normal((3, 20))
    data = rng.standard_normal((1000, 3)) @ axes + 1e-7 * rng.standard_normal((1000, 20))
    assert mainaxis.pca(data).rank == 20
