from itertools import product

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata

from mainaxis import InputError, pca, stats
from mainaxis.stats import ranking as module


def test_the_recipe_by_hand(usarrests):
    frame = usarrests.frame
    result = pca(frame, 2, scale=True)
    ranking = stats.rank(result, frame, lower_is_better=["Murder", "Assault", "Rape"])
    scores = result.transform(frame) @ (result.eigenvalues * [-1, 1]) / result.eigenvalues.sum()
    assert_allclose(ranking.scores, scores)
    assert_array_equal(ranking.ranks, rankdata(-scores))
    assert ranking.table["rank"].idxmin() == "North Dakota"
    assert stats.rank(result, frame).table["rank"].idxmin() in ("Nevada", "California")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.integers(2, 6), st.booleans(), st.booleans(), st.data())
def test_negating_an_indicator_and_saying_so_changes_nothing(seed, p, scale, rotated, draws):
    rng = np.random.default_rng(seed)
    data = rng.normal(size=(25, p)) @ rng.normal(size=(p, p))
    k, lower = draws.draw(st.integers(2, p)), draws.draw(st.sets(st.integers(0, p - 1)))
    negated = data * [-1 if column in lower else 1 for column in range(p)]

    def ranked(rows, lower):
        result = pca(rows, k, scale=scale)
        return stats.rank(stats.rotate(result) if rotated else result, rows, lower_is_better=lower)

    assert_allclose(ranked(negated, lower), ranked(data, ()), atol=1e-7)


def test_two_indicators_count_alike_in_either_order(rng):
    data = rng.normal(size=(20, 2))
    ranks = [stats.rank(pca(rows, scale=True), rows).ranks for rows in (data, data[:, ::-1])]
    assert_array_equal(*ranks)
    assert_array_equal(ranks[0], rankdata(-(data / data.std(axis=0)).sum(axis=1)))


def test_the_range_is_that_of_all_doubtful_orientations(decathlon, monkeypatch):
    data = decathlon.frame.iloc[:, :10].to_numpy()
    result = pca(data, 6, scale=True)
    ranking = stats.rank(result, data)
    recipe = ranking.recipe
    choices = [(1, -1) if d else (s,) for s, d in zip(recipe.signs, recipe.doubtful, strict=True)]
    each = [rankdata(-result.transform(data) @ (recipe.weights * s)) for s in product(*choices)]
    assert len(each) > 2
    assert_array_equal([ranking.best, ranking.worst], [np.min(each, 0), np.max(each, 0)])
    monkeypatch.setattr(module, "_MOST_RANKED", 1)
    bounded = stats.rank(result, data)
    assert not bounded.range_is_exact
    assert ((bounded.best >= 1) & (bounded.best <= ranking.best)).all()
    assert ((ranking.worst <= bounded.worst) & (bounded.worst <= 41)).all()


def test_ties_share_a_rank_and_gaps_have_none():
    data = [[1, 1], [3, 4], [3, 4], [np.nan, 9], [2, 1]]
    ranking = stats.rank(pca(data, 1, missing="drop"), data, labels=list("abcde"))
    assert_array_equal(ranking.ranks, [4, 1, 1, np.nan, 3])
    assert ranking.to_dict()["ranking"]["ranks"] == [4, 1, 1, None, 3]


def test_refusals():
    data = [[1, 3], [2, 1], [3, 0]]
    with pytest.raises(stats.Undefined, match="No ranking"):
        stats.rank(pca(data, 1, scale=True), data)
    with pytest.raises(InputError, match="no column 'cost'"):
        stats.rank(pca(data), data, lower_is_better="cost")


@pytest.mark.filterwarnings("error")
def test_a_lazy_frame_is_ranked_without_a_warning(process):
    data = process()(20)
    lazy = pl.LazyFrame(data, orient="row")
    table = stats.rank(pca(lazy, 2), lazy).table
    assert table["rank"].to_list() == stats.rank(pca(data, 2), data).ranks.tolist()


def test_a_row_of_weight_0_is_as_if_absent(process):
    data, weights = process()(40), np.arange(40) % 4
    data[::8] += 50
    kept, options = data[weights > 0], {"weights": weights[weights > 0]}
    result = pca(kept, 3, scale=True, **options)
    whole, part = stats.rank(result, data, weights=weights), stats.rank(result, kept)
    assert_allclose(np.asarray(whole)[weights > 0], part)
    assert np.isnan(whole.ranks[weights == 0]).all()
    whole, part = (
        stats.outliers(result, data, weights=weights, level=0.8),
        stats.outliers(result, kept, level=0.8, **options),
    )
    assert (whole.n_rows, whole.n_t2, whole.n_q) == (30, part.n_t2, part.n_q)
    assert whole.positions.tolist() == np.flatnonzero(weights)[part.positions].tolist() != []
