"""Data with a known kind of spectrum, and a check against LAPACK's SVD."""

import numpy as np
import scipy.sparse
from hard_cases import CentredSVD

import mainaxis
from mainaxis.kernels import jit

HOSTS = {
    "avx512": jit.Vectors(64, 32),
    "avx2": jit.Vectors(32, 16),
    "neon": jit.Vectors(16, 32),
    "sse2": jit.Vectors(16, 16),
}


def decaying(n, p, seed=0, power=0.5):
    rng = np.random.default_rng(seed)
    rank = min(n, p)
    axes = np.linalg.qr(rng.standard_normal((p, rank)))[0].T
    spreads = np.arange(1.0, rank + 1) ** -power
    return rng.standard_normal((n, rank)) * spreads @ axes + rng.uniform(-1, 1, p)


def assert_matches_svd(result, data, tolerance=1e-9):
    k = result.n_components
    svd = CentredSVD(k, result.scaled).fit(data)
    real = svd.singular_values_ > 1e-8 * svd.singular_values_[0]
    np.testing.assert_allclose(result.eigenvalues[real], svd.explained_variance_[real], tolerance)
    ratios = svd.explained_variance_ratio_
    np.testing.assert_allclose(result.explained_ratio[real], ratios[real], tolerance)
    signs = np.sign(np.sum(result.components * svd.components_, axis=1))[:, None]
    misses = np.linalg.norm(result.components - signs * svd.components_, axis=1)
    assert misses[real].max() < tolerance
    np.testing.assert_allclose(result.components @ result.components.T, np.eye(k), atol=tolerance)


def assert_same(first, second, tolerance=1e-9):
    """Signs and the bases of ties included."""
    largest = first.eigenvalues[0]
    np.testing.assert_allclose(first.eigenvalues, second.eigenvalues, tolerance, 1e-15 * largest)
    np.testing.assert_allclose(first.components, second.components, atol=tolerance)
    np.testing.assert_allclose(first.mean, second.mean, tolerance, tolerance)
    assert first.n_samples == second.n_samples


def uneven_chunks(data):
    n = data.shape[0]
    cuts = sorted({min(n, cut) for cut in (0, 1, 2, 5, n // 3, n // 3 + 1, n // 2 + 7, n)})
    return [data[rows] for rows in map(slice, cuts, cuts[1:])]


class Function:
    """``pca`` as the scorer of the hard cases wants it, on rows repeated to a least size."""

    def __init__(self, n_components, scale, least_size=0):
        self.n_components, self.scale, self.least_size = n_components, scale, least_size

    def fit(self, data):
        n, times = data.shape[0], max(1, -(-self.least_size // np.prod(data.shape)))
        if times > 1:
            stack = scipy.sparse.vstack if scipy.sparse.issparse(data) else np.vstack
            data = stack([data] * times)
        result = mainaxis.pca(data, self.n_components, scale=self.scale)
        correction = 1 if self.scale else (n * times - 1) / (times * (n - 1))
        self.components_ = result.components
        self.explained_variance_ = result.eigenvalues * correction
        self.explained_variance_ratio_ = result.explained_ratio
        self.singular_values_ = result.singular_values / times**0.5
