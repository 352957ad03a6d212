import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import hard_cases
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import multivariate_normal
from sklearn import decomposition
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks
from yardstick import assert_same, decaying, uneven_chunks

import mainaxis
from mainaxis import PCA
from mainaxis.estimator import state

DATA = decaying(300, 6)
ATTRIBUTES = [
    "components_",
    "explained_variance_",
    "explained_variance_ratio_",
    "singular_values_",
    "mean_",
    "noise_variance_",
    "n_components_",
    "n_samples_",
    "n_features_in_",
]


@estimator_checks.parametrize_with_checks([PCA(), PCA(2, scale=True, whiten=True)])
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    [
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_global_output_transform_pandas",
        "check_global_set_output_transform_polars",
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
    ],
)
def test_output_and_feature_name_checks(check):
    getattr(estimator_checks, check)("PCA", PCA())


def test_scikit_learns_own_tests(tmp_path):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "upstream", "-p", "no:cacheprovider"]
    command += ["--pyargs", "sklearn.decomposition.tests.test_pca"]
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parent)}
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-5000:]
    assert int(re.search(r"(\d+) passed", run.stdout)[1]) > 300


class InChunks(PCA):
    def fit(self, X):
        for chunk in uneven_chunks(X):
            self.partial_fit(chunk)


@pytest.mark.parametrize("kind", [PCA, InChunks])
@pytest.mark.parametrize("name", hard_cases.CASES)
def test_hard_case(name, kind):
    outcome = hard_cases.score_case(lambda k, scale: kind(k, scale=scale), name)
    assert outcome.passed, outcome
    assert not outcome.warned


@pytest.mark.parametrize("solver", ["full", "covariance_eigh", "arpack", "randomized"])
@pytest.mark.parametrize(
    "name", ["large_mean", "graded_spectrum", "flat_spectrum", "sparse_offset"]
)
def test_accuracy_holds_whichever_solver_is_named(name, solver):
    assert hard_cases.score_case(lambda k, _: PCA(k, svd_solver=solver), name).passed


@pytest.mark.parametrize("count", [None, 0, 3, 0.8, "mle"])
def test_same_numbers_as_scikit_learn(count):
    ours, theirs = PCA(count).fit(DATA), decomposition.PCA(count, svd_solver="full").fit(DATA)
    for name in ATTRIBUTES:
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-12)
    for method in ("transform", "score_samples", "score"):
        assert_allclose(getattr(ours, method)(DATA), getattr(theirs, method)(DATA), atol=1e-10)
    assert_allclose(ours.get_covariance(), theirs.get_covariance(), atol=1e-12)
    assert_allclose(ours.get_precision(), theirs.get_precision(), atol=1e-10)


@pytest.mark.parametrize("seed", range(20))
def test_mle_agrees_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    data = rng.standard_normal((80, 9)) * (1 + rng.exponential(1, 9) * (rng.random(9) < 0.4))
    assert PCA("mle").fit(data).n_components_ == decomposition.PCA("mle").fit(data).n_components_


def test_mle_survives_ties():
    design = np.array(np.meshgrid(*[[-1, 1]] * 6)).reshape(6, -1).T
    assert PCA("mle").fit(design * [5, 5, 1, 1, 1, 1]).n_components_ == 2
    assert PCA("mle").fit(design).n_components_ == 1


@pytest.mark.parametrize("scale", [False, True])
def test_the_likelihood_is_gaussian_and_ignores_whitening(scale):
    plain, white = (PCA(2, whiten=whiten, scale=scale).fit(DATA) for whiten in (False, True))
    expected = multivariate_normal(plain.mean_, plain.get_covariance()).logpdf(DATA)
    assert_allclose(white.score_samples(DATA), expected)
    assert_array_equal(white.get_covariance(), plain.get_covariance())


def test_noise_variance_of_wide_data_is_the_discarded_variance_over_p_minus_k():
    data = decaying(20, 100)
    discarded = np.linalg.eigvalsh(np.cov(data.T))[:-3].sum()
    assert_allclose(PCA(3).fit(data).noise_variance_, discarded / 97)


def test_fit_transform_is_fit_then_transform():
    noise = np.random.default_rng(0).standard_normal((1000, 300))
    assert_array_equal(PCA(5).fit_transform(noise), PCA(5).fit(noise).transform(noise))


def test_a_small_first_batch_caps_nothing_and_nothing_is_decomposed_early(monkeypatch):
    model = PCA(5).partial_fit(DATA[:3])
    with pytest.raises(NotFittedError, match="not enough"):
        model.transform(DATA)
    with monkeypatch.context() as patch:
        patch.setattr(state, "fit_source", None)
        model.partial_fit(DATA[3:4]).partial_fit(DATA[4:])
    assert_same(model.result_, mainaxis.pca(DATA, 5))


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize(("n_first", "count"), [(100, 2), (4, None)])
def test_partial_fit_goes_on_from_fit(n_first, count, scale):
    model = PCA(count, scale=scale).fit(DATA[:n_first]).partial_fit(DATA[n_first:])
    assert_same(model.result_, mainaxis.pca(DATA, count, scale=scale))


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("p", [60, 500])
def test_partial_fit_goes_on_from_a_fit_that_found_few_axes(p, scale):
    data = decaying(900, p)
    data[:, 7] = 0.1
    model = PCA(3, scale=scale).fit(data[:600]).partial_fit(data[600:])
    assert_same(model.result_, mainaxis.pca(data, 3, scale=scale))


def test_null_components_stay_null_through_partial_fit():
    data = decaying(400, 5) @ decaying(5, 20, seed=1)
    model = PCA().fit(data[:300]).partial_fit(data[300:])
    assert model.result_.rank == 5
    assert_same(model.result_, mainaxis.pca(data))


def test_partial_fit_refuses_to_go_on_from_a_fit_that_discarded_variance():
    data = decaying(20, 100)
    with pytest.raises(ValueError, match="partial_fit for the first rows"):
        PCA(2).fit(data).partial_fit(data)


def test_swapped_columns_and_masked_values_are_errors():
    frame = pd.DataFrame(DATA, columns=[*"abcdef"])
    model = PCA().fit(frame)
    assert model.result_.columns == [*"abcdef"]
    with pytest.raises(ValueError, match="same order"):
        model.transform(frame[[*"bacdef"]])
    with pytest.raises(ValueError, match="missing value"):
        PCA().fit(np.ma.masked_greater(DATA, 1))


def test_changes_to_components_reach_transform():
    model = PCA(2).fit(DATA)
    before = model.transform(DATA)
    model.components_[0] *= -1
    assert_allclose(model.transform(DATA), before * [-1, 1])


def test_in_a_parallel_grid_search_and_a_pickle():
    pipeline = make_pipeline(PCA(), LogisticRegression(max_iter=500))
    search = GridSearchCV(pipeline, {"pca__n_components": [1, 3]}, n_jobs=2, cv=3)
    data, species = load_iris(return_X_y=True)
    assert search.fit(data, species).best_params_ == {"pca__n_components": 3}
    assert pickle.loads(pickle.dumps(search)).score(data, species) > 0.95


def test_without_scikit_learn_the_extra_is_named():
    script = "import sys; sys.modules['sklearn'] = None; import mainaxis; mainaxis.PCA"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "extra 'sklearn'" in run.stderr


def test_partial_fit_goes_on_from_a_fit_that_cut_through_a_tie():
    one_hot = np.tile(np.eye(5), (6, 1))
    model = PCA(2).fit(one_hot).partial_fit(one_hot)
    assert_same(model.result_, mainaxis.pca(np.vstack([one_hot, one_hot]), 2))


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize(("dtype", "units"), [("f8", [1e8, 3, 2, 1]), ("f4", [9, 5, 1e-3, 1e-3])])
def test_a_small_noise_variance_is_not_lost_to_cancellation(dtype, units, method):
    data = (np.random.default_rng(0).standard_normal((70_000, 4)) * units).astype(dtype)
    expected = hard_cases.CentredSVD(4).fit(data).explained_variance_[2:].mean()
    assert_allclose(getattr(PCA(2), method)(data).noise_variance_, expected, 1e-6)


def test_data_in_a_subspace_has_no_noise():
    assert PCA(6).fit(np.hstack([DATA, DATA / 3])).noise_variance_ == 0


def test_later_changes_act_as_in_scikit_learn():
    models = PCA(3).fit(DATA), decomposition.PCA(3).fit(DATA)
    for model in models:
        model.set_params(whiten=True)
        model.components_ = model.components_[:2]
        model.explained_variance_ = model.explained_variance_[:2] + 0.1
    assert_allclose(*(model.transform(DATA) for model in models), atol=1e-12)
    assert_array_equal(*(model.get_feature_names_out() for model in models))


@pytest.mark.parametrize("count", [7, "nonsense"])
def test_partial_fit_refuses_at_once_what_more_rows_cannot_mend(count):
    with pytest.raises(mainaxis.InputError, match=str(count)):
        PCA(count).partial_fit(DATA)


@pytest.mark.parametrize("names", [[*"abc"], [0, 1, 2], [*map(np.str_, "abc")]])
def test_feature_names_are_kept_when_scikit_learn_keeps_them(names):
    frame = pd.DataFrame(decaying(20, 3), columns=pd.Index(names, dtype=object))
    ours, theirs = (
        getattr(model.fit(frame), "feature_names_in_", None)
        for model in (PCA(), decomposition.PCA())
    )
    assert_array_equal(ours, theirs)
