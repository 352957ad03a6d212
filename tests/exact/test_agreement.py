"""The exact results agree with the numeric ones, and with their own definitions."""

import re
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import mainaxis
from mainaxis.exact.real import Real

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)


@st.composite
def tables(draw):
    """Small integers, often with the symmetries that make ties, zeros and equal entries."""
    p = draw(st.integers(1, 5))
    row = st.lists(st.integers(-3, 3), min_size=p, max_size=p)
    data = np.array(draw(st.lists(row, min_size=2, max_size=6)))
    if draw(st.booleans()):
        data = np.vstack([np.roll(data, shift, axis=1) for shift in range(p)])
    if draw(st.booleans()):
        data = np.column_stack([data, -data[:, 0]])
    assume(np.ptp(data, axis=0).any())
    return data


def floats(values):
    return np.array(values, dtype=float)


@seeded
@given(tables(), st.booleans(), st.sampled_from([0, 1]))
def test_exact_and_numeric_agree_in_signs_and_ties(data, scale, ddof):
    exact = mainaxis.explain(data, scale=scale, ddof=ddof)
    numeric = mainaxis.pca(data, scale=scale, ddof=ddof)
    k = len(numeric.components)
    assert floats(exact.eigenvalues)[:k] == pytest.approx(numeric.eigenvalues, abs=1e-10)
    assert floats(exact.components)[:k] == pytest.approx(numeric.components, abs=1e-8)
    assert floats(exact.scores)[:, :k] == pytest.approx(numeric.transform(data), abs=1e-8)


@settings(seeded, max_examples=30)
@given(tables(), st.booleans())
def test_a_given_matrix_agrees_too(data, scale):
    matrix = data.T @ data
    exact = mainaxis.explain(matrix, matrix=True, scale=scale)
    numeric = mainaxis.pca_from_matrix(matrix, scale=scale)
    assert floats(exact.eigenvalues) == pytest.approx(numeric.eigenvalues, abs=1e-9)
    assert floats(exact.components) == pytest.approx(numeric.components, abs=1e-7)


@settings(seeded, max_examples=30)
@given(tables(), st.booleans(), st.sampled_from(["en", "zh"]))
def test_projections_and_every_form_of_the_document(data, scale, lang):
    solution = mainaxis.explain(data / 4, 1, scale=scale, lang=lang)
    numeric = mainaxis.pca(data / 4, 1, scale=scale)
    projected = floats(solution.projected)
    assert projected == pytest.approx(numeric.inverse_transform(numeric.transform(data / 4)))
    distances = ((data / 4 - projected) / numeric.scale) ** 2
    assert float(solution.reconstruction_error) == pytest.approx(distances.sum(), abs=1e-10)
    assert not re.search(r"[{}$\\]", solution.to_text())
    for formula in re.findall(r"\$\$(.*?)\$\$", solution.to_markdown(), re.DOTALL):
        assert formula.isascii()
        assert formula.count("{") == formula.count("}")


terms = st.dictionaries(
    st.sampled_from([1, 2, 3, 6, 10, 15]), st.fractions(-9, 9, max_denominator=9), max_size=3
)


@seeded
@given(terms, terms)
def test_arithmetic_is_sympys(first, second):
    a, b = Real(first), Real(second)
    assert (a - b).to_sympy() == a.to_sympy() - b.to_sympy()
    assert (a * b).to_sympy() == sympy.expand(a.to_sympy() * b.to_sympy())
    assert not b or a / b * b == a


@seeded
@given(st.fractions(0, 10**5, max_denominator=10**4))
def test_roots_are_in_lowest_terms(value):
    assert Real(value).sqrt().to_sympy() == sympy.sqrt(sympy.Rational(value))


def test_sums_of_approximations_do_not_grow_longer():
    inverses = [Real(1) / Real(10**40 + i).approximate() for i in range(12)]
    assert all(each.denominator.bit_count() == 1 for each in inverses)


def test_a_root_too_hard_to_reduce_is_marked_approximate():
    root = Real(100_003**2 * 1_000_003).sqrt()
    assert not root.exact
    assert float(root) == pytest.approx(100_003 * 1_000_003**0.5, rel=1e-15)


def test_decimals_keep_variances_far_below_the_largest():
    data = np.random.default_rng(0).integers(-9, 9, (8, 3))
    units = [10**45, 1, Fraction(1, 10**45)]
    solution = mainaxis.explain(data.astype(object) * units)
    determinant = sympy.Matrix(solution.covariance).det()
    assert abs(sympy.prod(solution.eigenvalues) / determinant - 1) < 1e-25


def test_the_largest_input_with_many_denominators():
    rng = np.random.default_rng(1)
    data = np.vectorize(Fraction)(*rng.integers(1, 1000, (2, 1000, 12)).astype(object))
    solution = mainaxis.explain(data, 1, scale=True)
    numeric = mainaxis.pca(data.astype(float), 1, scale=True)
    assert floats(solution.components) == pytest.approx(numeric.components, abs=1e-8)
    assert "too long to read" in solution.to_text(1000)


@pytest.mark.parametrize("wanted", [0.6, 0.9, "kaiser", "broken-stick", "parallel", "mle"])
@pytest.mark.parametrize("scale", [False, True])
def test_shares_and_rules_keep_as_many_as_pca_does(wanted, scale):
    rng = np.random.default_rng(2)
    planar = rng.integers(-9, 9, (20, 2)) @ rng.integers(-3, 3, (2, 4)) + rng.integers(
        0, 2, (20, 4)
    )
    for data in (planar, planar[:4], [[2, 4], [3, 3], [4, 2], [5, 5]]):
        numeric = mainaxis.pca(data, wanted, scale=scale)
        assert len(mainaxis.explain(data, wanted, scale=scale).eigenvalues) == numeric.n_components
