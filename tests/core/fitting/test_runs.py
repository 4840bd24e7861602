"""What a run does, step by step, and how runs are chosen."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import rankdata
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_samples
from sklearn.preprocessing import normalize

from ksil_core import KSil, SampledKMeans, SphericalKSil, silhouette
from ksil_core.fitting import history, search
from tests import oracles

X, _ = oracles.blobs(400, 3, 5, spread=3)


def published_weights(values, weighting, p):
    if weighting == "power":
        lifted = values - values.min() + 1e-6
        return (lifted / np.median(lifted)) ** p
    ranks = rankdata(-values.round(11), "dense")
    return np.exp(-p * (ranks - (ranks.max() + 1) / 2) / (ranks.max() / 2))


@pytest.mark.parametrize("data", [X, X.round()], ids=["distinct", "duplicates"])
@pytest.mark.parametrize("weighting", ["power", "exponential"])
def test_the_history_is_the_run(data, weighting):
    model = KSil(5, n_init=1, sensitivity=2.5, weighting=weighting).fit(data)
    run, table = model.history_, model.history_.to_frame()
    assert run.centers.shape == (model.n_iter_, 5, 3)
    for t in range(model.n_iter_ - 1):
        frame = run.frame(t)
        values = oracles.silhouettes(data, frame.labels)
        assert_allclose(frame.silhouettes, values, atol=1e-10)
        assert table["macro"][t] == pytest.approx(oracles.macro(values, frame.labels))
        assert table["moved"][t + 1] == (frame.labels != run.frame(t + 1).labels).sum()
        for cluster in range(5):
            rows = frame.labels == cluster
            weights = published_weights(values[rows], weighting, 2.5)
            assert_allclose(frame.weights[rows], weights / weights.max(), atol=1e-8)
            assert_allclose(
                run.centers[t + 1, cluster], weights @ data[rows] / weights.sum(), atol=1e-8
            )
    assert model.score_ == pytest.approx(table["objective"].max())
    assert_array_equal(run.frame(run.best_iteration).labels, model.labels_)


def test_the_objective_picks_a_frame_and_leaves_the_path_alone():
    winners = set()
    for seed in range(6):
        macro, micro = (
            KSil(6, n_init=1, sensitivity=4, random_state=seed, silhouette_objective=o)
            .fit(X)
            .history_
            for o in ("macro", "micro")
        )
        assert_array_equal(macro.centers, micro.centers)
        winners.add(macro.best_iteration == micro.best_iteration)
    assert False in winners


def test_the_search_is_coarse_then_fine():
    model = KSil(5, n_init=1).fit(X)
    tried = model.sensitivity_search_
    coarse, fine = tried[:10], tried[10:]
    assert_allclose(coarse["sensitivity"], np.linspace(0.5, 10, 10))
    assert (
        abs(fine["sensitivity"] - coarse["sensitivity"][coarse["score"].round(10).idxmax()]) < 0.51
    ).all()
    assert tried["sensitivity"].is_unique
    assert tried["sensitivity"].between(0.5, 10).all()
    assert model.score_ == pytest.approx(tried["score"].max())
    assert KSil(5, n_init=1, sensitivity=model.sensitivity_).fit(X).score_ == model.score_


def test_restarts_differ_and_include_the_single_start():
    one, several = (KSil(7, n_init=n, sensitivity=2).fit(X) for n in (1, 6))
    scores = several.sensitivity_search_["score"]
    assert scores[0] == one.score_
    assert scores.nunique() > 2
    assert several.score_ == scores.max()


def test_an_empty_cluster_takes_the_farthest_row_of_the_largest():
    data = np.array([0, 1, 2, 6, 20, 21.0])[:, None]
    model = KSil(3, init_method=[[1], [20], [500]], n_init=1, sensitivity=1).fit(data)
    assert list(model.history_.frame(0).labels) == [0, 0, 0, 2, 1, 1]
    assert_array_equal(model.predict(data), model.labels_)


def test_a_cycle_stops_the_run():
    options = {"n_clusters": 6, "n_init": 1, "sensitivity": 1, "approximation": True}
    model = KSil(random_state=5, **options).fit(X[:30])
    centers = model.history_.centers
    assert not model.converged_
    assert model.n_iter_ < 100
    after = KSil(init_method=centers[-1], **options).fit(X[:30]).history_.centers[1]
    assert any(np.allclose(after, seen) for seen in centers[:-1])


def test_min_cluster_size():
    data = np.vstack([X, [[9, 9, 9], [9, 9, 9.1]]])
    assert np.bincount(KSil(4, init_method="k-means++", n_init=10).fit_predict(data)).min() == 2
    for least in (20, 0.05):
        assert np.bincount(KSil(4, min_cluster_size=least).fit_predict(data)).min() >= 20
    with pytest.raises(ValueError, match="min_cluster_size"):
        KSil(4, min_cluster_size=0.5).fit(data)


@pytest.mark.parametrize(("objective", "equal"), [("macro", True), ("micro", False)])
def test_the_sample_suits_the_objective(objective, equal):
    data = np.r_[np.linspace(0, 1, 900), np.linspace(9, 10, 100)][:, None]
    model = KSil(
        2, init_method=[[0], [9]], n_init=1, sample_size=100, silhouette_objective=objective
    )
    frame = model.fit(data).history_.frame(0)
    counts = np.bincount(frame.labels[~np.isnan(frame.silhouettes)])
    assert counts.sum() == 100
    best = model.history_.frame(model.history_.best_iteration)
    assert np.isfinite(best.silhouettes).sum() == 100
    assert (counts[0] == counts[1]) == equal


@pytest.mark.parametrize("kind", [KSil, SphericalKSil])
@pytest.mark.parametrize("approximation", [False, True, "sampled"])
def test_sparse_equals_dense(kind, approximation):
    data = np.maximum(oracles.blobs(200, 20)[0], 0)
    model = kind(4, sensitivity=2, approximation=approximation)
    assert_array_equal(model.fit_predict(sparse.csr_matrix(data)), model.fit_predict(data))


def test_one_feature_and_more_features_than_rows():
    assert len(set(KSil(2).fit_predict([1, 2, 3, 10, 11]))) == 2
    data, labels = oracles.blobs(12, 300, 2)
    found = KSil(2).fit_predict(data)
    assert_array_equal(found == found[0], labels == labels[0])


def test_a_large_fit_is_sampled_and_no_worse_than_kmeans():
    data, _ = oracles.blobs(60_000, 4, 5)
    model = KSil(5, progress=False).fit(data)
    kmeans = KMeans(5, n_init=10, random_state=42).fit_predict(data)
    assert model.approximation_ == "sampled"
    assert model.score_ >= silhouette(data, kmeans, random_state=42).macro - 1e-4
    assert_array_equal(model.predict(data), model.labels_)


@pytest.mark.parametrize("n_init", ["auto", 1])
def test_a_fit_on_samples_is_scored_on_all_rows_and_has_whole_labels_in_every_frame(n_init):
    data = oracles.cloud(10_500)
    model = KSil(6, n_init=n_init, sensitivity=1.5, progress=False).fit(data)
    history, best = model.history_, model.history_.best_iteration
    report = silhouette(data, model.labels_, approximation=model.approximation_, random_state=42)
    assert model.score_ == pytest.approx(report.macro, abs=1e-7)
    assert model.score_ == pytest.approx(silhouette(data, model.labels_).macro, abs=2e-3)
    assert_allclose(history.frame(best).silhouettes, report.values, atol=1e-5)
    for t in (0, best, -1):
        assert_array_equal(history.frame(t).labels, cdist(data, history.centers[t]).argmin(axis=1))
    assert np.isnan(history.frame(best - 1).silhouettes).any()
    whole = KSil(6, n_init=n_init, sensitivity=1.5, approximation=False, progress=False).fit(data)
    assert not np.isnan(whole.history_.frame(-1).silhouettes).any()
    assert model.score_ > whole.score_ - 0.01


@pytest.mark.parametrize("kind", [KSil, SphericalKSil])
def test_a_sample_of_every_row_is_not_scored_again(kind, monkeypatch):
    monkeypatch.setattr("ksil_core.fitting.all_rows.pruned_sums", lambda *_: 1 / 0)
    data = oracles.cloud(4_500, seed=2)
    model = kind(4, sensitivity=1).fit(data)
    for t in (0, model.history_.best_iteration):
        frame = model.history_.frame(t)
        exact = silhouette_samples(normalize(data) if model.spherical else data, frame.labels)
        assert_allclose(frame.silhouettes, exact, atol=1e-7)


def test_a_sample_that_pays_is_enlarged(monkeypatch):
    for name, value in {"SEARCH_ROWS": 120, "RUN_ROWS": 300, "LARGEST_SHARE": 0.3}.items():
        monkeypatch.setattr(search, name, value)
    scored = {}
    for pays in (-1, 1):
        monkeypatch.setattr(search, "MIN_GAIN", pays)
        history = KSil(3, sensitivity=1).fit(oracles.cloud(5_000, seed=2)).history_
        scored[pays] = np.isfinite(history.frame(history.best_iteration - 1).silhouettes).sum()
    assert scored == pytest.approx({-1: 1_200, 1: 300}, rel=0.05)


def test_sampled_kmeans_is_as_good_as_ten_starts():
    data = oracles.blobs(40_000, 4, 8, spread=1)[0]
    theirs = KMeans(8, n_init=10, random_state=0).fit(data).inertia_
    assert SampledKMeans(8, random_state=0).fit(data).inertia_ < 1.001 * theirs


def test_a_model_of_sparse_rows_pickles_to_a_few_times_its_centres():
    data = sparse.random(300, 20_000, density=0.002, format="csr", random_state=0)
    model = KSil(20, n_init=1, sensitivity=2).fit(data)
    assert model.n_iter_ > 3
    assert len(pickle.dumps(model)) < 3 * model.cluster_centers_.nbytes
    assert_array_equal(
        model.history_.centers[model.history_.best_iteration], model.cluster_centers_
    )


def test_a_long_history_is_thinned_but_keeps_labels_and_its_best_frame(monkeypatch):
    whole = KSil(5, n_init=1, sensitivity=2).fit(X)
    monkeypatch.setattr(history, "KEPT_VALUES", 600)
    thin = KSil(5, n_init=1, sensitivity=2).fit(X)
    assert len(pickle.dumps(thin.history_)) < len(pickle.dumps(whole.history_)) / 2
    for t in range(thin.n_iter_):
        kept, full = thin.history_.frame(t), whole.history_.frame(t)
        known = ~np.isnan(kept.silhouettes)
        assert known.all() == (t == thin.history_.best_iteration)
        assert_array_equal(kept.labels, full.labels)
        assert_array_equal(kept.silhouettes[known], full.silhouettes[known])


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("kept_pairs", [0, 10**6])
def test_a_wide_fit_scores_every_iteration_exactly(dtype, kept_pairs, monkeypatch):
    monkeypatch.setattr("ksil_core.distances.points.KEEP_PAIRS", kept_pairs)
    data = (np.random.default_rng(0).normal(size=(300, 70)) + 1e3).astype(dtype)
    data[1], data[2] = data[0], data[0] + 1e-3
    model = KSil(4, n_init=1, sensitivity=2, max_iter=6).fit(data)
    assert model.n_iter_ > 2
    for frame in map(model.history_.frame, range(model.n_iter_)):
        expected = oracles.silhouettes(data.astype(np.float64), frame.labels)
        assert_allclose(frame.silhouettes, expected, atol=5e-6 if dtype is np.float32 else 1e-11)
        assert_array_equal(frame.labels, cdist(data, frame.centers).argmin(axis=1))
