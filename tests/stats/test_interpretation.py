import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from numpy.testing import assert_allclose

from mainaxis import InputError, pca, pca_from_matrix, stats


def close(ours, theirs):
    assert_allclose(np.asarray(ours, float), theirs, rtol=0, atol=1e-11)


def check_active(result, frame, expected, weights=None):
    """Compare with FactoMineR, and return the signs that turn our components into its."""
    turn = np.sign(np.sum(result.loadings * expected["var"]["coord"], axis=0))
    close(stats.correlations(result) * turn, expected["var"]["cor"])
    close(stats.cos2(result), expected["var"]["cos2"])
    close(stats.communalities(result), np.sum(expected["var"]["cos2"], axis=1))
    close(stats.contributions(result) * 100, expected["var"]["contrib"])
    close(result.transform(frame) * turn, expected["ind"]["coord"])
    close(stats.row_cos2(result, frame), expected["ind"]["cos2"])
    close(stats.row_contributions(result, frame, weights=weights) * 100, expected["ind"]["contrib"])
    close(stats.row_distances(result, frame)["distance"], expected["ind"]["dist"])
    return turn


@pytest.mark.parametrize("weighted", [False, True])
def test_decathlon_matches_factominer(decathlon, weighted):
    frame = decathlon.frame.assign(weight=np.arange(41) % 4 + 1)
    weights, expected = (
        ("weight", decathlon["pca_weighted"]) if weighted else (None, decathlon["pca"])
    )
    result = pca(frame, 4, scale=True, ddof=0, columns=range(10), weights=weights)
    turn = check_active(result, frame, expected, weights)
    for variables in (["Rank", "Points"], frame[["Rank", "Points"]]):
        more = stats.supplementary_variables(result, frame, variables, weights=weights)
        close(more.correlations * turn, expected["quanti_sup"]["cor"])
        close(more.cos2, expected["quanti_sup"]["cos2"])
    groups = stats.supplementary_groups(result, frame, "Competition", weights=weights)
    expected = expected["quali_sup"]
    assert groups.names == expected["levels"]
    close(groups.means * turn, expected["coord"])
    close(groups.v_test * turn, expected["v_test"])
    close(groups.cos2, expected["cos2"])
    close(groups.distances, expected["dist"])
    close(groups.eta2, expected["eta2"][0])


def test_supplementary_rows_match_factominer(decathlon):
    active, others = decathlon.frame.iloc[:36, :10], decathlon.frame.iloc[36:]
    result, expected = pca(active, 4, scale=True, ddof=0), decathlon["pca_supplementary_rows"]
    turn = check_active(result, active, expected)
    close(result.transform(others) * turn, expected["ind_sup"]["coord"])
    close(stats.row_cos2(result, others), expected["ind_sup"]["cos2"])
    close(stats.row_distances(result, others)["distance"], expected["ind_sup"]["dist"])


@pytest.mark.parametrize("kind", ["pandas", "polars", "file"])
def test_penguins_by_species_leave_out_rows_with_gaps(penguins, kind, tmp_path):
    frame, path = penguins.frame, tmp_path / "penguins.csv"
    path.write_text(penguins.text)
    data = {"pandas": frame, "polars": pl.from_pandas(frame), "file": path}[kind]
    result = pca(data, scale=True, columns=list(frame.columns[2:6]), missing="drop")
    close(result.eigenvalues, penguins["complete_rows"]["eigenvalues"])
    groups, expected = stats.supplementary_groups(result, data, "species"), penguins["species"]
    assert (groups.names, groups.counts.tolist()) == (expected["levels"], expected["counts"])
    close(
        groups.means * np.sign(groups.means[0] * expected["mean_scores"][0]),
        expected["mean_scores"],
    )
    assert stats.supplementary_groups(result, data, "sex").names == ["female", "male"]


def test_correlations_are_correlations_without_scaling(process):
    data = np.column_stack([process()(50) * np.geomspace(1, 1e4, 8), np.full(50, 0.1)])
    result = pca(data, 3)
    expected = np.corrcoef(data[:, :8].T, result.transform(data).T)[:8, 8:]
    close(stats.correlations(result)[:8], expected)
    assert np.isnan(stats.correlations(result)["x9"]).all()


def test_a_supplementary_variable_uses_the_rows_it_has(process, rng):
    data = process()(60)
    result, extra = pca(data, 2), 1e9 + data[:, 0] + rng.normal(size=60)
    extra[:25] = np.nan
    expected = np.corrcoef(extra[25:] - 1e9, result.transform(data)[25:].T)[0, 1:]
    blocks = iter(np.array_split(data, 5))
    close(stats.supplementary_variables(result, blocks, extra).correlations[0], expected)
    with pytest.raises(InputError, match="60 rows, but 59"):
        stats.supplementary_variables(result, data, extra[1:])


def test_many_groups_in_numeric_order(process):
    data, labels = process()(400), np.arange(400) % 40
    result = pca(data, 2)
    groups = stats.supplementary_groups(result, data, labels)
    assert groups.names == [*map(str, range(40))]
    close(groups.means, pd.DataFrame(result.transform(data)).groupby(labels).mean())


@pytest.mark.parametrize("whiten", [False, True])
def test_coefficients_give_the_scores(usarrests, whiten):
    data = usarrests.frame.to_numpy()
    result = pca(data, 2, scale=True, whiten=whiten)
    raw = np.asarray(stats.score_coefficients(result, raw=True))
    close(data @ raw[:-1] + raw[-1], result.transform(data))
    standard = (data - result.mean) / result.scale
    close(standard @ stats.score_coefficients(result), result.transform(data))


def test_equations():
    result = pca_from_matrix([[1, 0.5], [0.5, 1]], scale=True, columns=["a", "b"])
    assert stats.equations(result)[1] == "PC2 = 0.7071 z(a) − 0.7071 z(b)"
    assert stats.equations(pca([[0, 1], [2, 1]], 1), raw=True) == ["PC1 = 1 x1 − 1"]


def test_frames_get_frames(usarrests):
    frame = usarrests.frame
    for data, kind in [
        (frame, pd.DataFrame),
        (pl.from_pandas(frame), pl.DataFrame),
        (pa.Table.from_pandas(frame, preserve_index=False), pa.Table),
    ]:
        result = stats.with_limits(pca(data, 2), data)
        tables = [stats.correlations(result), stats.parallel_analysis(result)]
        tables += [f(result, data) for f in (stats.row_cos2, stats.monitor, stats.fill)]
        tables += [stats.rank(result, data).table, stats.rotate(result).transform(data)]
        assert {type(table) for table in tables} == {kind}
    result = stats.with_limits(pca(frame, 2), frame)
    assert stats.monitor(result, frame).index.equals(frame.index)
    assert list(stats.communalities(result).index) == result.columns


def test_other_tables_have_names_and_keep_them_as_text():
    result = pca([[1, 2], [2, 1], [4, 5]], columns=["<b>", "\x1b[31m"])
    table = stats.contributions(result)
    assert table["<b>", "PC2"] == table["PC2"][0] == table["<b>"][1] == np.asarray(table)[0, 1]
    assert "<b>" in repr(table)
    assert "\x1b" not in repr(table)
    assert "<b>" not in table._repr_html_()


def test_every_kind_of_data_gives_the_same_rows(process, tmp_path):
    data = process(40)(9_000)
    np.save(tmp_path / "data.npy", data)
    result, before = pca(data, 3, scale=True), data.copy()
    standard = (data - data.mean(axis=0)) / data.std(axis=0, ddof=1)
    expected = (standard @ result.components.T) ** 2 / (standard**2).sum(axis=1)[:, None]
    for kind in (
        data,
        np.asfortranarray(data),
        scipy.sparse.csr_array(data),
        tmp_path / "data.npy",
    ):
        close(stats.row_cos2(result, kind), expected)
    close(np.vstack([*stats.row_cos2(result, iter(np.array_split(data, 3)))]), expected)
    assert np.array_equal(data, before)


def test_a_gap_or_an_infinity_is_named(process):
    data = process()(20)
    result = pca(data, 2)
    data[7, 3] = np.nan
    with pytest.raises(InputError, match="row 7, column 3"):
        stats.row_cos2(result, data)
    with pytest.raises(InputError, match="7 columns, but 8"):
        stats.row_cos2(result, data[:, 1:])
    with pytest.raises(stats.Undefined, match="n_samples"):
        stats.row_contributions(pca_from_matrix(np.eye(8)), data)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
@pytest.mark.parametrize("k", [1, 3])
def test_shares_do_not_depend_on_the_unit(process, unit, k):
    def shares(data):
        result = pca(data, k)
        groups = stats.supplementary_groups(result, data, np.arange(30) % 3)
        tables = [stats.row_cos2(result, data), stats.row_contributions(result, data), groups.cos2]
        tables += [stats.supplementary_variables(result, data, data[:, :2]).correlations]
        return np.vstack([*tables, groups.v_test, stats.rotate(result, "promax").explained_ratio])

    data = process(k=3)(30)
    assert_allclose(shares(data * unit), shares(data), atol=1e-9)


@pytest.mark.parametrize("whiten", [False, True])
def test_a_group_s_mean_is_that_of_its_rows_scores(process, whiten):
    data, labels = process()(30), np.arange(30) % 3
    result = pca(data, 2, whiten=whiten)
    groups = stats.supplementary_groups(result, data, labels)
    centres = np.array([data[labels == label].mean(axis=0) for label in range(3)])
    assert_allclose(groups.means, result.transform(centres))
    assert_allclose(groups.cos2, stats.row_cos2(result, centres))


def test_the_equations_of_a_correlation_matrix_are_in_standardised_variables():
    correlations, covariances = [[1, 0.5], [0.5, 1]], [[2, 1], [1, 2]]
    assert stats.equations(pca_from_matrix(correlations, 1)) == [
        "PC1 = 0.7071 z(x1) + 0.7071 z(x2)"
    ]
    assert stats.equations(pca_from_matrix(covariances, 1)) == ["PC1 = 0.7071 c(x1) + 0.7071 c(x2)"]
