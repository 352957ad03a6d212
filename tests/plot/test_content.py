"""What each picture draws is what an independent computation says it should."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.patches import FancyArrowPatch, Polygon

import mainaxis
from mainaxis import InputError, plot, stats
from mainaxis.plot.density import Density

SIX = np.array([(2, 0), (2, 1), (3, 0), (4, 2), (3, 2), (4, 1)])


def points(ax):
    return np.vstack([c.get_offsets() for c in ax.collections if isinstance(c, PathCollection)])


def drops(ax):
    return np.array(next(c for c in ax.collections if isinstance(c, LineCollection)).get_segments())


def tips(ax):
    return np.array([p._posA_posB[1] for p in ax.patches if isinstance(p, FancyArrowPatch)])


def words(ax):
    return " ".join(text.get_text().replace("\n", " ") for text in ax.texts)


def ordered(rows):
    return np.array(sorted(map(tuple, np.round(rows, 9))))


def unit_ratio(ax):
    ax.figure.draw_without_rendering()
    across, up = np.diff(ax.transData.transform([(0, 0), (1, 1)]), axis=0)[0]
    return across / up


@pytest.mark.parametrize("kept", [1, 2])
def test_feet_fall_on_the_first_axis(kept):
    ax = plot.projection(mainaxis.pca(SIX, kept), SIX)
    along = np.array([-2, -1, -1, 2, 1, 1]) / 2
    np.testing.assert_allclose(drops(ax)[:, 0], SIX, atol=1e-12)
    np.testing.assert_allclose(drops(ax)[:, 1], np.array([3, 1]) + along[:, None], atol=1e-12)
    assert "PC1 (75.0%)" in words(ax)
    assert "PC2 (25.0%)" in words(ax)
    assert unit_ratio(ax) == pytest.approx(1, abs=0.01)


def test_scaled_data_is_projected_at_right_angles():
    data = SIX * [1, 1000]
    ax = plot.projection(mainaxis.pca(data, scale=True), data)
    np.testing.assert_allclose(np.diff(drops(ax), axis=1)[:, 0] @ [1, 1], 0, atol=1e-12)
    assert ax.get_ylabel() == "x2 (standardised)"


@pytest.mark.parametrize("kept", [1, 2, 3])
def test_three_variables_are_drawn_in_space(arrests, kept):
    data = arrests[1].to_numpy()[:, :3]
    ax = plot.projection(mainaxis.pca(data, kept), data)
    axes = np.linalg.svd(data - data.mean(axis=0))[2][: min(kept, 2)]
    feet = data.mean(axis=0) + (data - data.mean(axis=0)) @ axes.T @ axes
    np.testing.assert_allclose(np.transpose(ax.lines[0].get_data_3d()), feet, atol=1e-9)


def test_more_variables_give_the_scores(arrests):
    result, frame = arrests
    ax = plot.projection(result, frame)
    np.testing.assert_allclose(points(ax), result.transform(frame).iloc[:, :2], atol=1e-12)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("PC1 (62.0%)", "PC2 (24.7%)")


def test_other_components_and_a_single_one(arrests):
    result, frame = arrests
    scores = result.transform(frame).to_numpy()
    np.testing.assert_allclose(
        points(plot.scores(result, frame, components=(3, 1))), scores[:, [2, 0]]
    )
    alone = points(plot.scores(result.keep(1), frame))
    np.testing.assert_allclose(alone, np.column_stack([range(50), scores[:, 0]]))


@pytest.mark.parametrize("coverage", [0.5, 0.95])
def test_ellipses_cover_what_they_state(coverage):
    random = np.random.default_rng(0)
    groups = random.integers(0, 2, 40_000)
    data = random.normal(size=(40_000, 3)) @ random.normal(size=(3, 3)) + 5 * groups[:, None]
    result = mainaxis.pca(data)
    ax = plot.scores(result, data, groups=groups, ellipse=coverage)
    ellipses = [patch for patch in ax.patches if isinstance(patch, Polygon)]
    assert len(ellipses) == 2
    for group, ellipse in enumerate(ellipses):
        inside = ellipse.get_path().contains_points(result.transform(data[groups == group])[:, :2])
        assert inside.mean() == pytest.approx(coverage, abs=0.01)
    assert f"{coverage:.0%}" in words(ax)


def test_groups_differ_in_colour_and_shape_and_gaps_are_skipped(examples):
    frame = pd.read_csv(examples / "penguins.csv")
    ax = plot.scores(mainaxis.pca(frame, scale=True, missing="drop"), frame, groups="sex")
    legend = ax.get_legend()
    assert [text.get_text() for text in legend.get_texts()] == ["female", "male", "no group"]
    first, second, _ = legend.legend_handles
    assert first.get_color() != second.get_color()
    assert first.get_marker() != second.get_marker()
    assert len(points(ax)) == 342


def test_a_file_brings_its_labels_and_groups(examples):
    path = mainaxis.TableFile(examples / "decathlon.csv", columns="2-11")
    ax = plot.scores(mainaxis.pca(path, scale=True), path)
    assert "Karpov" in words(ax)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["Decastar", "OlympicG"]


@pytest.mark.parametrize("arrows", ["loadings", "components"])
def test_the_biplot_states_its_scaling(arrests, arrows):
    result, frame = arrests
    ax = plot.biplot(result, frame, arrows=arrows)
    factor = float(re.search(r"× ([\d.]+)\.", words(ax))[1])
    expected = result.loadings if arrows == "loadings" else result.components.T
    np.testing.assert_allclose(ordered(tips(ax)), ordered(factor * expected[:, :2]))
    assert unit_ratio(ax) == pytest.approx(1, abs=0.01)


def test_the_circle_shows_correlations_of_unscaled_data_too(arrests):
    frame = arrests[1]
    result = mainaxis.pca(frame)
    correlations = np.corrcoef(frame.T, result.transform(frame).T)[:4, 4:6]
    ax = plot.correlation_circle(result)
    np.testing.assert_allclose(ordered(tips(ax)), ordered(correlations))
    assert unit_ratio(ax) == pytest.approx(1, abs=0.01)


def test_of_many_variables_the_strongest_are_labelled(gasoline):
    result, frame = gasoline
    ax = plot.biplot(result, frame)
    assert len(tips(ax)) <= 12
    assert result.columns[np.hypot(*result.loadings[:, :2].T).argmax()] in words(ax)
    assert "Of 401 variables" in words(ax)


def test_scree_shows_eigenvalues_that_were_not_kept(decathlon):
    frame = decathlon[1].iloc[:, :10]
    result = mainaxis.pca(frame, 2, scale=True)
    ax = plot.scree(result, frame)
    shares = np.linalg.eigvalsh(frame.corr())[::-1] / 10
    np.testing.assert_allclose([bar.get_height() for bar in ax.patches], shares)
    assert ax.get_xticklabels()[2].get_text() == f"3\n{shares[2]:.1%}"
    cumulative, chance = (line.get_ydata() for line in ax.lines)
    np.testing.assert_allclose(cumulative, np.cumsum(shares))
    np.testing.assert_allclose(10 * chance, stats.parallel_analysis(result, frame)["threshold"])


def test_scree_of_a_matrix_without_a_sample_size_has_no_chance_line():
    assert len(plot.scree(mainaxis.pca_from_matrix([[2, 1], [1, 2]])).lines) == 1


def test_many_groups_get_ellipses_only_on_request():
    data = np.random.default_rng(0).normal(size=(120, 3))
    result, groups = mainaxis.pca(data), np.arange(120) % 12
    assert not plot.scores(result, data, groups=groups).patches
    assert len(plot.scores(result, data, groups=groups, ellipse=0.9).patches) == 12


def test_dates_name_rows_and_groups_as_dates():
    days = pd.date_range("2020-01-01", periods=6, unit="ns")
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(6, 4)), days)
    ax = plot.scores(mainaxis.pca(frame), frame, groups=days[[0, 0, 0, 3, 3, 3]])
    assert "2020-01-02" in [text.get_text() for text in ax.texts]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["2020-01-01", "2020-01-04"]


def test_weights_set_the_limits_of_a_weighted_fit():
    data, weights = np.random.default_rng(0).normal(size=(30, 4)), np.arange(30) % 4
    result = mainaxis.pca(data, 2, weights=weights)
    ax = plot.outliers(result, data, weights=weights)
    assert (
        ax.lines[0].get_ydata()[0] == stats.with_limits(result, data, weights=weights).limits["q"]
    )
    assert len(ax.collections[0].get_offsets()) == np.count_nonzero(weights)
    assert len(plot.scree(result, data, weights=weights).patches) == 4


def test_heat_map_rows_match_their_names(decathlon):
    result = decathlon[0].keep(3)
    ax = plot.loadings(result)
    rows = [result.columns.index(label.get_text()) for label in ax.get_yticklabels()]
    assert sorted(rows) == [*range(10)]
    np.testing.assert_allclose(ax.collections[0].get_array(), result.loadings[rows])
    homes = np.abs(result.loadings[rows]).argmax(axis=1)
    assert (np.diff(homes) >= 0).all()


def test_spectra_get_lines_on_their_own_scale_and_noise_does_not(gasoline):
    result = gasoline[0]
    ax = plot.loadings(result)
    np.testing.assert_allclose(ax.lines[0].get_xdata(), np.arange(900, 1701, 2))
    np.testing.assert_allclose(ax.lines[0].get_ydata(), result.loadings[:, 0])
    noise = np.random.default_rng(0).normal(size=(80, 60))
    assert not plot.loadings(mainaxis.pca(noise, 1)).lines


def test_outliers_and_their_limits(arrests):
    result, frame = arrests[0].keep(2), arrests[1]
    ax = plot.outliers(result, frame)
    scores = arrests[0].transform(frame).to_numpy() ** 2
    expected = [(scores[:, :2] / result.eigenvalues).sum(axis=1), scores[:, 2:].sum(axis=1)]
    np.testing.assert_allclose(points(ax).T, expected)
    limits = stats.control_limits(result, frame)
    assert ax.lines[0].get_ydata()[0] == limits.q
    assert ax.lines[1].get_xdata()[0] == limits.t2_training
    assert "Alaska" in words(ax)
    assert "Ohio" not in words(ax)
    new = plot.outliers(stats.with_limits(result, frame), frame[:5])
    assert new.lines[1].get_xdata()[0] == limits.t2_new


def test_contributions_to_components_and_to_a_row(arrests):
    result, frame = arrests

    def shares(ax):
        names = [label.get_text() for label in ax.get_yticklabels()]
        return pd.Series([bar.get_width() for bar in ax.patches], names)[frame.columns]

    np.testing.assert_allclose(shares(plot.contributions(result)), result.components[0] ** 2)
    both = (result.loadings[:, :2] ** 2).sum(axis=1) / result.eigenvalues[:2].sum()
    np.testing.assert_allclose(shares(plot.contributions(result, components=(1, 2))), both)
    residual = result.transform(frame).loc["Alaska"].to_numpy()[2:] @ result.components[2:]
    for row in ("Alaska", 1):
        ax = plot.contributions(result.keep(2), frame, row=row)
        np.testing.assert_allclose(shares(ax), residual**2 / (residual @ residual))


def test_many_rows_become_a_density_that_keeps_a_lone_outlier():
    data = np.random.default_rng(0).normal(size=(200_000, 4)) * [3, 2, 1, 1]
    data[1234] = [40, 30, 0, 0]
    result = mainaxis.pca(data)
    ax = plot.scores(result, iter(np.split(data, 20)), n_labels=1)
    assert len(ax.images) == 1
    assert len(points(ax)) <= 101
    assert np.isclose(points(ax), result.transform(data[1234])[:2]).all(axis=1).any()
    assert "1234" in words(ax)
    assert "200,000 rows" in words(ax)


@settings(max_examples=25)
@given(st.integers(0, 99), st.integers(1, 12), st.sampled_from([1e-150, 1, 1e150]), st.booleans())
def test_a_density_does_not_depend_on_the_blocks(seed, n_blocks, unit, square):
    random = np.random.default_rng(seed)
    places = unit * random.standard_t(2, (600, 2)) * np.linspace(0.01, 1, 600)[:, None]
    groups, density = random.integers(0, 3, 600), Density(square)
    for rows in np.array_split(np.arange(600), n_blocks):
        density.add(places[rows], groups[rows])
    bounds, shape = np.reshape(density.extent, (2, 2)), density.counts.shape[1:]
    assert max(shape) <= 402
    for group in range(3):
        expected = np.histogram2d(*places[groups == group].T, shape, bounds)[0]
        np.testing.assert_array_equal(density.counts[group], expected)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda r, d: plot.scores(r, d, components=(1, 5)), "needs PC5.*no more"),
        (lambda r, d: plot.biplot(r.keep(1), d), "needs PC2.*Keep more"),
        (lambda r, d: plot.scores(r, d, components=(0, 1)), "numbered from 1"),
        (lambda r, d: plot.scores(r, d, components=(1, 1)), "two different"),
        (lambda r, d: plot.scores(r, d, groups=[1, 2]), "2 values for 50 rows"),
        (lambda r, d: plot.scores(r, d, groups="Mruder"), "Did you mean 'Murder'"),
        (lambda r, d: plot.scores(r, d.to_numpy(), labels="State"), "no frame"),
        (lambda r, d: plot.scores(r, d, ellipse=95), "such as 0.95"),
        (lambda r, d: plot.scores(r, d, n_labels=-1), "whole number"),
        (lambda r, d: plot.scores(r, d * np.nan), "no row to draw"),
        (lambda r, d: plot.scores(r, None), "Pass the data"),
        (lambda r, d: plot.scores(r, d, lang="fr"), "no language"),
        (lambda r, d: plot.contributions(r, d, row="Atlantis"), "no row 'Atlantis'"),
    ],
)
def test_mistakes_are_named(arrests, draw, message):
    with pytest.raises(InputError, match=message):
        draw(*arrests)
