"""The compiled eigensolver against known spectra, and its way back to LAPACK."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from yardstick import HOSTS

from mainaxis.core.symmetric import Eigenproblem
from mainaxis.kernels import eigen, jit, threads
from mainaxis.kernels.eigen import Tridiagonal


def with_spectrum(values, seed=0):
    turn = np.linalg.qr(np.random.default_rng(seed).normal(size=(len(values),) * 2))[0]
    matrix = turn * values @ turn.T
    return (matrix + matrix.T) / 2


def assert_solves(matrix, values, vectors):
    unit = np.abs(matrix).max()
    assert_allclose(vectors @ (matrix / unit), values[:, None] / unit * vectors, atol=1e-13)
    assert_allclose(vectors @ vectors.T, np.eye(len(vectors)), atol=1e-11)


@pytest.mark.parametrize("host", HOSTS)
def test_every_vector_width_and_remainder(monkeypatch, host):
    monkeypatch.setattr(jit, "host_vectors", lambda: HOSTS[host])
    for size in (*range(1, 35), 71, 260):
        expected = 1 / np.arange(1.0, size + 1)
        matrix = with_spectrum(expected, size)
        solver = Tridiagonal(matrix)
        assert_allclose(solver.values(size), expected, 1e-12)
        vectors, residual = solver.vectors(solver.values(size))
        assert residual < 1e-15
        assert_solves(matrix, expected, vectors)


@pytest.mark.parametrize("n_threads", [2, 3, 7])
def test_threads_share_the_reduction_and_repeat_their_bits(monkeypatch, n_threads):
    monkeypatch.setattr(threads, "allowed", lambda: n_threads)
    monkeypatch.setattr(eigen, "_PART_ROWS", 10)
    expected = 1 / np.arange(1.0, 151)
    matrix = with_spectrum(expected)
    first, second = (Tridiagonal(matrix) for _ in range(2))
    assert_array_equal(first.values(150), second.values(150))
    assert_solves(matrix, expected, first.vectors(first.values(150))[0])


def test_close_pairs_in_different_bands_come_out_orthogonal():
    expected = np.repeat(np.linspace(1, 0.5, 150), 2)[1:] * (1 - 1e-9 * np.arange(299))
    matrix = with_spectrum(expected)
    assert_solves(matrix, expected, Eigenproblem(matrix, 299, 299).vectors(299))


def test_second_differences_have_the_textbook_spectrum():
    matrix = 2 * np.eye(100) - np.eye(100, k=1) - np.eye(100, k=-1)
    problem = Eigenproblem(matrix, 100, 100)
    expected = 2 + 2 * np.cos(np.arange(1, 101) * np.pi / 101)
    assert_allclose(problem.values, expected, 1e-12)
    assert_solves(matrix, expected, problem.vectors(100))


sizes = st.sampled_from([1, 1, 1 + 1e-15, 1 + 1e-12, 1 + 1e-9, 0.5, 1e-9, 1e-17, 0])


@given(st.lists(sizes, max_size=12), st.booleans(), st.sampled_from([1, 1e-200, 1e200]))
def test_ties_null_spaces_and_diagonal_matrices(special, is_diagonal, unit):
    expected = np.sort([*special, *np.linspace(0.1, 0.9, 50)])[::-1] * unit
    matrix = np.diag(expected) if is_diagonal else with_spectrum(expected)
    problem = Eigenproblem(matrix, len(matrix), len(matrix))
    assert_allclose(problem.values, expected, atol=1e-14 * unit)
    assert_solves(matrix, expected, problem.vectors(len(matrix)))
