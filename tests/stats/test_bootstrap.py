import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mainaxis import InputError, pca, pca_from_matrix, stats
from mainaxis.stats import resampling


@pytest.mark.parametrize(
    ("n", "p", "scale"), [(100, 6, False), (100, 6, True), (100, 20, True), (1_500, 5, False)]
)
def test_intervals_cover_near_their_nominal_rate(rng, n, p, scale):
    mixing = np.linalg.qr(rng.normal(size=(p, p)))[0] * np.sqrt([12, 5] + [1] * (p - 2))[:, None]
    truth = pca_from_matrix(mixing.T @ mixing, 2, scale=scale)
    values, loadings = [], []
    for _ in range(100):
        data = rng.normal(size=(n, p)) @ mixing
        result = pca(data, 2, scale=scale)
        found = stats.bootstrap(result, data, 100, level=0.9)
        low, high = found.eigenvalues["low"], found.eigenvalues["high"]
        values.append((low <= truth.eigenvalues) & (truth.eigenvalues <= high))
        true = truth.loadings * np.sign(np.sum(truth.components * result.components, axis=1))
        loadings.append((found.loadings_low <= true) & (true <= found.loadings_high))
    assert_allclose([np.mean(values), np.mean(loadings)], 0.9, atol=0.06)


def test_the_seed_decides(process):
    data = process()(40)
    first, again, other = (stats.bootstrap(pca(data, 2), data, 50, seed=s) for s in (1, 1, 2))
    assert_array_equal(first.loadings_low, again.loadings_low)
    assert not np.array_equal(first.loadings_low, other.loadings_low)


def test_signs_and_order_are_aligned(rng):
    factors = rng.normal(size=(400, 2))
    factors = np.linalg.qr(factors - factors.mean(axis=0))[0] * [20.4, 19.6]
    data = np.column_stack([factors[:, 0], -factors[:, 0], factors[:, 1], -factors[:, 1]])
    found = stats.bootstrap(pca(data, 2), data, 200)
    assert (found.loadings_low[0, 0] > 0.5) & (found.loadings_low[2, 1] > 0.5)
    assert "not well separated" in repr(found)


@pytest.mark.parametrize("scale", [False, True])
def test_refits_from_sums_and_from_rows_agree(process, monkeypatch, scale):
    data = process()(60)
    result = pca(data, 2, scale=scale)
    monkeypatch.setattr(resampling, "_BATCH_VALUES", 1)  # so that both draw the same rows
    quick = stats.bootstrap(result, data, 30)
    monkeypatch.setattr(resampling, "_WIDEST_BUNDLED", 0)
    general = stats.bootstrap(result, data, 30)
    assert_allclose(general.eigenvalues, quick.eigenvalues)
    assert_allclose(general.loadings_high, quick.loadings_high)


def test_weights_are_frequencies(process):
    data, weights = process()(50), np.full(50, 40)
    weighted = stats.bootstrap(pca(data, 2, weights=weights), data, weights=weights)
    repeated = np.repeat(data, 40, axis=0)
    widths = [
        each.eigenvalues["high"] - each.eigenvalues["low"]
        for each in (weighted, stats.bootstrap(pca(repeated, 2), repeated))
    ]
    assert_allclose(*widths, 0.2)


def test_refusals(process):
    data = process()(30)
    with pytest.raises(InputError, match="resamples"):
        stats.bootstrap(pca(data, 2), data, 3)
    with pytest.raises(stats.Undefined, match="at least 5 rows"):
        stats.bootstrap(pca(data[:4], 2), data[:4])


@pytest.mark.parametrize("unit", [1e-200, 1e-145, 1e145, 1e200])
@pytest.mark.parametrize("n", [30, 1500])
def test_intervals_follow_the_unit(process, unit, n):
    data = process()(n)
    plain, other = (stats.bootstrap(pca(own, 2), own, 50) for own in (data, data * unit))
    assert_allclose(other.loadings_high / unit, plain.loadings_high.values, rtol=1e-7)
    with np.errstate(over="ignore", under="ignore"):
        assert_allclose(other.eigenvalues, plain.eigenvalues * unit * unit, rtol=1e-7)
