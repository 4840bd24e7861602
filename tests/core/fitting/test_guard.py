import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score

from ksil_core import KSil, prepare

CANCER = load_breast_cancer(as_frame=True)
X = prepare(CANCER.data, scale="standard").X


def explained(labels):
    k = labels.max() + 1
    odds = calinski_harabasz_score(X, labels) * (k - 1) / (len(X) - k)
    return odds / (1 + odds)


@pytest.mark.parametrize("seed", [*range(9), 42])
def test_the_default_does_not_split_off_a_handful_of_rows(seed):
    labels = KSil(2, random_state=seed).fit_predict(prepare(CANCER.data).X)
    assert adjusted_rand_score(CANCER.target, labels) > 0.55


def test_the_published_method_is_one_keyword_away():
    for options in (
        {"n_init": 1},
        {"guard": False, "init_method": KSil(2, n_init=1).fit(X).history_.centers[0]},
    ):
        model = KSil(2, **options).fit(X)
        assert np.bincount(model.labels_).min() == 25
        assert not model.history_.to_frame()["refused"].any()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array], ids=["dense", "sparse"])
@pytest.mark.parametrize("n_init", ["auto", 1, 3])
def test_frames_are_refused_by_the_stated_rule(n_init, form):
    model = KSil(2, n_init=n_init, guard=True, sensitivity=6).fit(form(X))
    history, table = model.history_, model.history_.to_frame()
    own_start = KMeans(2, init=history.centers[0], n_init=1)
    kmeans = (own_start if n_init == 1 else KMeans(2, n_init=10, random_state=42)).fit_predict(X)
    frames = [history.frame(t).labels for t in table.index]
    assert_allclose(table["explained"], [explained(labels) for labels in frames])
    small = np.array([np.bincount(each).min() for each in frames]) < np.bincount(kmeans).min() / 2
    assert_array_equal(table["refused"], (table["explained"] < 0.99 * explained(kmeans)) | small)
    assert table["refused"].any()
    assert model.score_ == table["objective"][~table["refused"]].max()


def test_a_run_that_is_refused_whole_gives_way_to_kmeans_from_its_start():
    far = X[np.argsort((X**2).sum(axis=1))[[0, -1]]]
    model = KSil(2, init_method=far, n_init=1, guard=True, sensitivity=10).fit(X)
    assert list(model.sensitivity_search_["init"]) == ["given", "k-means"]
    assert np.isnan(model.sensitivity_search_["score"][0])
    assert np.bincount(model.labels_).min() > 100


@pytest.mark.parametrize("copies", [1, 20], ids=["whole", "on samples"])
def test_the_history_of_a_refused_run_still_begins_at_its_start(copies):
    far, rows = X[np.argsort((X**2).sum(axis=1))[[0, -1]]], np.tile(X, (copies, 1))
    history = KSil(2, init_method=far, n_init=1, guard=True, sensitivity=10).fit(rows).history_
    assert_array_equal(history.centers[0], far)
    restart = history.refused.index(False)
    assert 0 < restart <= history.best_iteration
    assert_allclose(history.centers[restart], KMeans(2, init=far).fit(rows).cluster_centers_)
    for t, centers in enumerate(history.centers):
        assert_array_equal(history.frame(t).labels, cdist(rows, centers).argmin(axis=1))
