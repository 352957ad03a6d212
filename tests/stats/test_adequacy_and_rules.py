from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mainaxis import InputError, pca, pca_from_matrix, stats

RULES = ["kaiser", "broken-stick", "parallel", "mle"]


def check(reference, *arguments):
    kmo, bartlett = stats.kmo(*arguments), stats.bartlett(*arguments)
    assert_allclose(kmo.overall, reference["kmo"]["overall"], 1e-12)
    assert_allclose(kmo.per_variable, reference["kmo"]["per_variable"], 1e-12)
    assert_allclose(bartlett.chisq, reference["bartlett"]["chisq"], 1e-12)
    assert_allclose(bartlett.p_value, reference["bartlett"]["p_value"], 1e-10)
    assert bartlett.df == reference["bartlett"]["df"]


def test_usarrests_matches_psych_by_every_way_in(usarrests):
    frame = usarrests.frame
    check(usarrests, frame)
    check(usarrests, pca(frame))
    check(usarrests, pca(frame, scale=True))
    check(usarrests, pca(frame, 2, center=False), frame)
    stretched = frame * [1e-9, 1, 1e9, 1]
    check(usarrests, pca(stretched), stretched)
    check(usarrests, pca_from_matrix(stretched.cov(), n_samples=50), stretched.cov())


def test_harman_matches_psych(harman):
    check(harman, pca_from_matrix(harman.frame, n_samples=145))
    check(harman, pca_from_matrix(harman.frame, 4, n_samples=145), harman.frame)


def test_what_is_undefined_says_why(usarrests, harman):
    frame = usarrests.frame
    total = frame.assign(Total=frame.Murder + frame.Rape)
    for arguments, reason in [
        ([total], "columns Murder, Rape, Total, some"),
        ([pca(total)], "columns Murder, Rape, Total, some"),
        ([frame.assign(One=0.1)], "One is constant"),
        ([frame[:4]], "more rows than columns"),
        ([frame[["Rape"]]], "two columns"),
        ([pca(frame, 2)], "Pass the data"),
        ([pca_from_matrix(np.eye(3))], "no two variables"),
    ]:
        with pytest.raises(stats.Undefined, match=reason):
            stats.kmo(*arguments)
        assert reason in stats.suitability(*arguments).reasons[0]
    both = stats.suitability(pca_from_matrix(harman.frame))
    assert both.kmo.overall > 0.88
    assert both.bartlett is None
    assert "n_samples" in repr(both)


def test_known_counts(harman):
    result = pca_from_matrix(harman.frame, n_samples=145)
    choice = stats.how_many(result)
    assert (choice["kaiser"], choice["broken-stick"], choice["share"]) == (5, 1, 11)
    assert choice["parallel"] in (3, 4)  # the fourth eigenvalue is on the line
    stick = [sum(1 / i for i in range(k, 25)) for k in range(1, 25)]
    assert_allclose(choice.thresholds["broken-stick"], stick)
    assert_allclose(choice.thresholds["kaiser"], 1)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("unit", [1, 1e-12, 1e150])
def test_each_rule_finds_three_clear_factors_in_any_unit(rng, rule, scale, unit):
    data = unit * (np.tile(rng.normal(size=(300, 3)), 4) + 0.3 * rng.normal(size=(300, 12)))
    assert pca(data, rule, scale=scale).n_components == 3
    assert stats.how_many(pca(data, 1, scale=scale))[rule] == 3


@pytest.mark.parametrize("shape", [(60, 6), (12, 30)])
def test_parallel_thresholds_are_those_of_shuffled_columns(rng, shape):
    data = rng.normal(size=shape) * np.geomspace(1, 3, shape[1])
    shuffled = [pca(rng.permuted(data, axis=0), 5).eigenvalues for _ in range(600)]
    ours = stats.parallel_analysis(pca(data))["threshold"][:5]
    assert_allclose(ours, np.quantile(shuffled, 0.95, axis=0), 0.04)


def test_uneven_units_alone_are_not_components(rng):
    found = [
        stats.how_many(pca(rng.normal(size=(80, 4)) * [100, 10, 1, 1]))["parallel"]
        for _ in range(100)
    ]
    assert np.mean(np.array(found) > 0) < 0.12


def test_a_rule_keeps_at_least_one_and_says_so():
    result = pca_from_matrix(np.eye(4), "kaiser")
    assert result.n_components == 1
    assert "no component stands out" in result.notes[0]
    assert stats.how_many(result)["parallel"] is None
    with pytest.raises(InputError, match="n_samples"):
        pca_from_matrix(np.eye(4), "parallel")


def test_a_partial_spectrum_is_completed_from_the_data(process):
    data = process(320, 3)(900)
    result = pca(data, 2)
    result = replace(result, deviations=result.deviations[:3])  # as a partial solver leaves it
    with pytest.raises(stats.Undefined, match="Pass the data"):
        stats.how_many(result)
    assert stats.how_many(result, data)["parallel"] == 3


def test_mistaken_arguments_are_named(usarrests):
    frame = usarrests.frame
    result = pca(frame, 2, scale=True)
    for call, reason in [
        (lambda: stats.kmo(result, frame, columns=["Murder", "Rape"]), "columns= does not go"),
        (lambda: stats.bartlett(frame, result), "result first"),
        (lambda: stats.kmo(frame.corr()), "pca_from_matrix"),
        (lambda: stats.how_many(result, share=80), "share is 80"),
        (lambda: stats.parallel_analysis(result, seed=-1), "seed is -1"),
        (lambda: stats.bootstrap(result, frame, seed=0.5), "seed is 0.5"),
        (lambda: stats.bootstrap(pca_from_matrix(frame.cov()), frame), "n_samples"),
    ]:
        with pytest.raises(InputError, match=reason):
            call()
    assert stats.bootstrap(result, frame, np.int64(20)).resamples == 20


def test_a_document_gets_the_statistic_or_the_reason(usarrests):
    kmo = stats.kmo(usarrests.frame)
    assert stats.blocks_or_reason(lambda: kmo, "zh")[0] == kmo.blocks("zh")[0]
    [reason] = stats.blocks_or_reason(lambda: stats.kmo(usarrests.frame.corr()), "zh")
    assert "相关矩阵" in str(reason)
