import compsil
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import cluster, datasets, metrics
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale
from sklearn.utils import resample

from ksil_core import CompSil, KSil, make_imbalanced, prepare
from tests import oracles

FIVE = scale(datasets.make_blobs(1000, 10, centers=5, cluster_std=1.5, random_state=42)[0])
X, _ = oracles.blobs(200, k=3, spread=1)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (scale(datasets.load_iris().data), {}),
        (scale(datasets.load_wine().data), {"sample_size": 0.55}),
        (scale(datasets.load_breast_cancer().data), {"sample_size": 200, "random_state": 7}),
        (datasets.load_digits().data[:500], {"k_values": [5, 10, 12], "num_samples": 4}),
        (make_imbalanced(20, overlap=0.5, outliers=2)[0], {"sample_size": None}),
        (oracles.blobs(2100, 2)[0], {"k_values": [3, 4], "num_samples": 3}),
    ],
    ids=["iris", "wine", "cancer", "digits", "imbalanced", "blobs"],
)
def test_the_table_equals_the_peers(data, options):
    theirs = compsil.CompSil(data, n_jobs=1, **options)
    theirs.evaluate()
    ours = CompSil(data, n_init=1, **options).evaluate()
    pd.testing.assert_frame_equal(ours.results_df, theirs.results_df, rtol=0, atol=1e-8)
    for use_lcb in (False, True):
        assert ours.get_optimal_k(use_lcb) == theirs.get_optimal_k(use_lcb)


def test_the_published_example():
    sweep = CompSil(FIVE, random_state=0, n_init=1).evaluate()
    assert sweep.get_optimal_k() == 5
    assert sweep.get_results_dataframe()["S_mM"][5] == pytest.approx(0.586062, abs=1e-6)
    assert CompSil(FIVE, k_values=5, n_init=1).evaluate().score_ == pytest.approx(
        0.586287, abs=1e-6
    )


def test_impossible_k_are_undefined_and_the_sweep_goes_on():
    sweep = CompSil([0, 1, 5] * 10, k_values=[5, 4, 3, 2]).evaluate()
    assert sweep.get_optimal_k() == 3
    assert list(sweep.results_df["S_mM"].isna()) == [False, False, True, True]
    assert list(CompSil([0, 1, 3, 7, 12, 20]).results_df["B_eff"]) == [10] * 4 + [0] * 5
    with pytest.raises(ValueError, match="No k could be scored"):
        CompSil([1] * 6).get_optimal_k()


def test_loose_parameter_types():
    assert CompSil(X, k_values=np.int64(3), random_state=None, n_jobs=None).get_optimal_k() == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k_values": []}, "k_values"),
        ({"k_values": 1}, "k_values"),
        ({"k_values": range(2, 10**9)}, "k_values"),
        ({"n_init": 0}, "n_init"),
        ({"num_samples": 0}, "num_samples"),
        ({"sample_size": 1}, "sample_size"),
        ({"sample_size": 1.5}, "sample_size"),
        ({"clusterer": cluster.DBSCAN()}, "n_clusters or n_components"),
        ({"ground_truth": [0, 1]}, "ground_truth"),
        ({"data": np.r_[X, [[0, np.nan, 0, 0]]]}, "missing value"),
    ],
)
def test_errors_come_before_any_work(options, message):
    with pytest.raises(ValueError, match=message):
        CompSil(**{"data": X, **options})


def test_one_subsample_has_no_standard_error():
    sweep = CompSil(X, num_samples=1)
    assert sweep.results_df["se S_mM"].isna().all()
    assert sweep.get_optimal_k(use_lcb=True) == 3


@pytest.mark.parametrize(
    "clusterer",
    [
        KSil(n_init=1, sensitivity=2),
        cluster.MiniBatchKMeans(),
        cluster.BisectingKMeans(),
        cluster.AgglomerativeClustering(),
        GaussianMixture(),
    ],
    ids=lambda clusterer: type(clusterer).__name__,
)
def test_any_clusterer_is_cloned_with_each_k_and_seed(clusterer):
    sweep = CompSil(X, None, [3, 5], num_samples=2, sample_size=120, clusterer=clusterer, n_init=1)
    line = sweep.subsamples_df.iloc[-1]
    rows = resample(X, replace=False, n_samples=120, random_state=43)
    wanted = {"n_clusters": 5, "n_components": 5, "random_state": 43}
    params = {name: wanted.get(name, value) for name, value in clusterer.get_params().items()}
    labels = type(clusterer)(**params).fit_predict(rows)
    values = oracles.silhouettes(rows, labels)
    assert (line["k"], line["subsample"]) == (5, 1)
    assert (line["micro"], line["macro"]) == pytest.approx(
        (values.mean(), oracles.macro(values, labels))
    )
    assert not hasattr(clusterer, "n_features_in_")


def test_the_other_criteria_match_scikit_learn():
    sweep = CompSil(X, k_values=range(2, 8), num_samples=2, sample_size=150, n_init=1)
    picks = [
        resample(np.arange(200), replace=False, n_samples=150, random_state=s) for s in (42, 43)
    ]
    fits = [
        cluster.KMeans(5, n_init=1, random_state=42 + b, tol=0).fit(X[p])
        for b, p in enumerate(picks)
    ]
    pairs = [(X[rows], fit.labels_) for rows, fit in zip(picks, fits, strict=True)]
    shared = pd.concat(
        [pd.Series(f.labels_, p) for f, p in zip(fits, picks, strict=True)], axis=1
    ).dropna()
    expected = {
        "wcss": np.mean([fit.inertia_ for fit in fits]) * 200 / 150,
        "calinski_harabasz": np.mean([metrics.calinski_harabasz_score(*pair) for pair in pairs]),
        "davies_bouldin": np.mean([metrics.davies_bouldin_score(*pair) for pair in pairs]),
        "stability": metrics.adjusted_rand_score(shared[0], shared[1]),
    }
    assert dict(sweep.criteria_df.loc[5, list(expected)]) == pytest.approx(expected)
    assert sweep.elbow_k == 3


@pytest.mark.parametrize("k", [2, 4, 7])
def test_the_elbow_is_at_the_number_of_blobs(k):
    assert CompSil(oracles.blobs(400, 8, k)[0], num_samples=3).elbow_k == k


def test_the_elbow_of_iris_is_3():
    assert CompSil(datasets.load_iris().data).elbow_k == 3


def test_sparse_and_estimated_sweeps_agree_with_the_exact_one():
    data = np.maximum(oracles.blobs(1500, 12, 2)[0], 0)
    options = {"k_values": [2, 3], "num_samples": 2}
    exact = CompSil(data, **options).results_df["S_mM"]
    in_csr = CompSil(sparse.csr_array(data), **options)
    sampled = CompSil(data, approximation="sampled", **options)
    np.testing.assert_allclose(in_csr.results_df["S_mM"], exact, atol=1e-8)
    np.testing.assert_allclose(sampled.results_df["S_mM"], exact, atol=0.003)
    assert sampled.is_estimate
    assert in_csr.has_structure


def test_the_verdict_gives_its_reason_and_says_when_it_is_unsure():
    assert CompSil(FIVE).verdict == "k = 5 is best: gaps lie between all its groups."
    few = CompSil(np.random.default_rng(0).normal(size=(30, 2)), k_values=[2, 3]).judge()
    assert not few.is_sure
    assert "This is unsure" in few.text


def test_a_later_edit_of_the_rows_changes_nothing():
    rows, options = X.copy(), {"k_values": 3, "num_samples": 2}
    sweep = CompSil(rows, **options)
    rows[:100] = 0
    assert sweep.score_ == CompSil(X, **options).score_


@pytest.mark.release
def test_good_starts_find_groups_of_unequal_size():
    found = []
    for seed in range(10):
        data = datasets.make_blobs([300, 150, 80, 40, 30], 6, random_state=seed)[0]
        sweep = CompSil(prepare(pd.DataFrame(data)), k_values=range(3, 8))
        found.append(sweep.get_optimal_k())
        assert sweep.best_k == 5
    assert found.count(5) >= 7


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array], ids=["dense", "sparse"])
@pytest.mark.parametrize("n_features", [3, 80])
def test_good_starts_are_as_good_as_scikit_learns_and_keep_a_small_far_cluster(form, n_features):
    data = datasets.make_blobs([2000, 900, 400, 100, 8], n_features, random_state=1)[0]
    data[-8:] += 30
    sweep = CompSil(form(data), k_values=5, num_samples=1, sample_size=1.0)
    theirs = cluster.KMeans(5, n_init=10, random_state=0).fit(data).inertia_
    assert sweep.fit_criteria["wcss"][5] <= 1.001 * theirs
