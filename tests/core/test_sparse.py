import tracemalloc

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from yardstick import assert_matches_svd, assert_same

import mainaxis


def counts(n, p, density):
    rng = np.random.default_rng(0)
    matrix = scipy.sparse.random_array((n, p), density=density, rng=rng, format="csr")
    return (matrix * np.arange(1, p + 1) ** -0.5).tocsr()


@pytest.mark.parametrize(
    "kind", ["csr_array", "csc_array", "coo_array", "csr_matrix", "csc_matrix", "coo_matrix"]
)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scale": True},
        {"center": False},
        {"columns": [5, 2, 9]},
        {"weights": np.arange(90) % 3},
    ],
)
def test_every_format_and_option(kind, options):
    dense = counts(90, 12, 0.3).toarray()
    matrix = getattr(scipy.sparse, kind)(dense)
    result, expected = mainaxis.pca(matrix, 0.8, **options), mainaxis.pca(dense, 0.8, **options)
    assert_same(result, expected)
    assert_allclose(result.transform(matrix), expected.transform(dense), atol=1e-12)


@pytest.mark.parametrize("density", [0.005, 0.3])
@pytest.mark.parametrize("shape", [(2000, 200), (200, 2000)])
def test_direct_routes_with_a_full_column_of_large_mean(shape, density):
    dense = counts(*shape, density).toarray()
    dense[:, 3] = 1e8 + np.random.default_rng(1).normal(0, 0.01, shape[0])
    matrix = scipy.sparse.csr_array(dense)
    result = mainaxis.pca(matrix, 8)
    assert_matches_svd(result, dense)
    assert_allclose(result.transform(matrix), result.transform(dense), atol=1e-12)


@pytest.mark.parametrize("weighted", [False, True])
def test_a_large_matrix_is_never_dense(weighted):
    matrix = counts(20_000, 20_000, 0.001)
    weights = 1 + np.arange(20_000) % 2 * weighted
    tracemalloc.start()
    result = mainaxis.pca(matrix, 5, weights=weights if weighted else None)
    scores = result.transform(matrix)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.plan.route == "krylov"
    assert peak < 0.05 * 8 * 20_000**2
    products = (weights * scores.T) @ matrix / (weights.sum() - 1)
    residuals = products - result.eigenvalues[:, None] * result.components
    assert np.abs(residuals).max() < 1e-9 * result.eigenvalues[-1]


def test_repeated_entries_are_summed_and_the_input_is_left_alone():
    values, columns = np.array([1, 2, 3, 4, 5], "i1"), np.array([1, 0, 1, 0, 1])
    matrix = scipy.sparse.csr_array((values.copy(), columns.copy(), [0, 3, 4, 5]), shape=(3, 2))
    assert_same(mainaxis.pca(matrix), mainaxis.pca([[2, 4], [4, 0], [0, 5]]))
    assert_array_equal(matrix.data, values)
    assert_array_equal(matrix.indices, columns)


def test_a_gap_is_named_or_dropped():
    dense = counts(30, 5, 0.5).toarray()
    dense[7, 2] = np.nan
    matrix = scipy.sparse.csc_array(dense)
    with pytest.raises(ValueError, match="row 7, column 2"):
        mainaxis.pca(matrix)
    assert_same(mainaxis.pca(matrix, missing="drop"), mainaxis.pca(np.delete(dense, 7, axis=0)))


def test_float32_scores_with_a_constant_column():
    dense = counts(20_000, 200, 0.05).toarray().astype("f4")
    dense[:, 0] = 2020
    matrix = scipy.sparse.csr_array(dense)
    result = mainaxis.pca(matrix, 5)
    expected = (dense - result.mean) @ result.components.T
    assert_allclose(result.transform(matrix), expected, atol=1e-6)
