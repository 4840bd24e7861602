"""Small and awkward inputs."""

import copy

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from ksil_core import KSil, SphericalKSil
from tests import oracles

MODES = [{}, {"approximation": True}, {"approximation": "sampled"}, {"sample_size": 0.99}]


def test_the_six_point_example():
    model = KSil(n_clusters=2).fit([[1, 2], [1, 4], [1, 5], [2, 8], [3, 6], [5, 7]])
    assert model.n_iter_ == 2
    assert list(model.labels_) == [0, 0, 0, 1, 1, 1]
    assert_allclose(model.cluster_centers_, [[1.5, 4.25], [3.5, 7.5]])
    assert list(model.predict([[2, 3], [4, 5]])) == [0, 1]
    assert_allclose(
        model.transform([[2, 3], [4, 5]]), [[1.3463, 4.7434], [2.6101, 2.5495]], atol=1e-4
    )


@pytest.mark.parametrize("weighting", ["power", "exponential"])
@pytest.mark.parametrize(("factor", "offset"), [(1e-8, 0), (1e8, 0), (1, 1e9)])
def test_scale_and_offset(iris, factor, offset, weighting):
    model = KSil(weighting=weighting)
    assert_array_equal(model.fit_predict(iris * factor + offset), model.fit_predict(iris))


@pytest.mark.parametrize("weighting", ["power", "exponential"])
@pytest.mark.parametrize("sensitivity", [70, 1e6])
def test_no_overflow(weighting, sensitivity):
    with np.errstate(over="raise", invalid="raise"):
        model = KSil(2, sensitivity=sensitivity, weighting=weighting).fit([0, 0, 3, 3, 3, 6, 7])
    assert np.isfinite(model.history_.centers).all()


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("X", "k"), [([1] * 6, 2), ([0, 0, 0, 1, 1, 1], 3), (list(range(6)), 6)])
def test_too_few_distinct_rows(X, k, mode):
    with pytest.raises(ValueError, match="distinct rows"):
        KSil(k, **mode).fit(X)


@pytest.mark.parametrize("seed", range(12))
def test_a_small_sample_keeps_a_small_cluster(seed):
    X = np.r_[np.linspace(0, 1, 97), 50, 51, 52][:, None]
    model = KSil(2, silhouette_objective="micro", sample_size=10, random_state=seed).fit(X)
    assert sorted(np.bincount(model.labels_)) == [3, 97]


@pytest.mark.parametrize("sample_size", [1.0, 10_000])
def test_a_sample_of_all_rows(iris, sample_size):
    assert KSil(sample_size=sample_size).fit(iris).score_ == KSil().fit(iris).score_


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("silhouette_objective", "Micro"), ("alpha", 7), ("sensitivity", -2), ("tol", -1)],
        *[("max_iter", 0), ("approximation", "no"), ("sample_size", 1), ("sample_size", 1.5)],
        *[("n_clusters", 1), ("n_clusters", 2.0), ("n_init", 0), ("weighting", "linear")],
        *[("init_method", "best"), ("init_method", [[0, 0]]), ("min_cluster_size", 0)],
        *[("random_state", -1), ("n_jobs", 0), ("sensitivity", np.nan), ("progress", 3)],
        ("guard", "on"),
    ],
)
def test_a_bad_parameter_is_named(iris, name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        KSil(**{name: value}).fit(iris)


def test_reordered_columns_are_refused(iris):
    frame = pd.DataFrame(iris, columns=[*"abcd"])
    with pytest.raises(ValueError, match="feature names"):
        KSil().fit(frame).predict(frame[[*"dcba"]])


def test_column_and_parameter_types(iris):
    frame = pd.DataFrame(
        {
            "bool": iris[:, 0] > 0,
            "nullable": pd.array((iris[:, 1] * 2).round(), "Int64"),
            "int": (iris[:, 2] * 3).astype(int),
            "float32": iris[:, 3].astype(np.float32),
        }
    )
    model = KSil(np.int64(3), random_state=np.random.RandomState(0))
    assert_array_equal(model.fit_predict(frame), model.fit_predict(frame.to_numpy(float)))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("kind", [KSil, SphericalKSil])
@pytest.mark.parametrize("random_state", [None, np.random.RandomState(1)])
def test_a_fit_touches_nothing_and_predicts_its_labels(kind, mode, random_state):
    X = oracles.blobs(200, spread=4)[0].round(1)
    model = kind(5, random_state=random_state, sensitivity=3, **mode)
    before = copy.deepcopy((X, model.get_params(), np.random.get_state()))  # noqa: NPY002
    assert_array_equal(model.fit(X).predict(X), model.labels_)
    assert_array_equal(X, before[0])
    np.testing.assert_equal(np.random.get_state(), before[2])  # noqa: NPY002
    assert repr(kind(**before[1]).get_params() | {"random_state": 0}) == repr(
        model.get_params() | {"random_state": 0}
    )
    if random_state:
        np.testing.assert_equal(random_state.get_state(), before[1]["random_state"].get_state())


def test_spherical_goes_by_direction():
    model = SphericalKSil(2).fit([[1, 0], [100, 1], [2, 0.1], [0, 1], [1, 100], [0.1, 2]])
    assert list(model.labels_ == model.labels_[0]) == [True] * 3 + [False] * 3
    assert_allclose(np.linalg.norm(model.history_.centers, axis=2), 1)


def test_spherical_leaves_out_a_zero_row(iris):
    X = np.vstack([np.zeros(4), iris])
    with pytest.warns(UserWarning, match="1 all-zero row"):
        model = SphericalKSil().fit(X)
    assert list(model.labels_) == [-1, *SphericalKSil().fit_predict(iris)]
    assert model.history_.frame(0).labels[0] == -1
    with pytest.warns(UserWarning, match="all-zero"):
        assert_array_equal(model.predict(X), model.labels_)


def test_two_groups_a_billion_apart_keep_their_inner_clusters():
    X, labels = oracles.blobs(200, 2, 4, spread=0.2)
    X[labels < 2] += 1e9
    centers = [X[labels == c].mean(axis=0) for c in range(4)]
    assert_array_equal(KSil(4, init_method=centers, n_init=1).fit_predict(X), labels)


def test_sparse_rows_with_long_indices(iris):
    X = sparse.csr_array(iris)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    assert_array_equal(KSil(sensitivity=2).fit_predict(X), KSil(sensitivity=2).fit_predict(iris))
