"""k-silhouette as a black box."""

import itertools

import ksil
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.preprocessing import scale

from ksil_core import KSil
from ksil_core.ordering import canonical_order
from tests import oracles
from tests.marks import one_in, release_only

DATA = {
    "iris": (np.unique(scale(load_iris().data), axis=0), 3),
    "wine": (scale(load_wine().data), 5),
    "cancer": (scale(load_breast_cancer().data[:250]), 4),
    "blobs": (oracles.blobs(300, 2, 6)[0], 7),
}
OPTIONS = {
    "weighting": ["power", "exponential"],
    "silhouette_objective": ["macro", "micro", "convex"],
    "init_method": ["random", "k-means++"],
    "approximation": [False, True],
}


@pytest.mark.parametrize("name", DATA)
@pytest.mark.parametrize("every", [False, release_only(True)])
def test_a_fixed_sensitivity_gives_the_same_run(name, every):
    X, k = DATA[name]
    X, choices = scale(X), list(enumerate(itertools.product(*OPTIONS.values())))
    # The peer is slow, so each table usually takes a third of the choices.
    for seed, choice in choices if every else choices[list(DATA).index(name) % 3 :: 3]:
        params = dict(zip(OPTIONS, choice, strict=True), n_clusters=k, random_state=seed, alpha=0.3)
        params["sensitivity"] = [0.5, 2, 3.7, 9, 1][seed % 5]
        params["max_iter"] = 30  # the peer spends all of them on a run that cycles
        theirs, ours = ksil.KSil(**params).fit(X), KSil(n_init=1, **params).fit(X)
        assert_array_equal(ours.labels_, theirs.labels_, err_msg=str(params))
        assert_allclose(ours.cluster_centers_, list(theirs.cluster_centers_), atol=1e-6)
        assert ours.n_iter_ == theirs.n_iter_ or not ours.converged_, params


@pytest.mark.parametrize("name", one_in(2, DATA))
def test_the_search_agrees_and_the_default_is_never_worse_than_kmeans(name):
    X, k = DATA[name]
    theirs = ksil.KSil(k, n_jobs=1).fit(X).labels_
    assert_array_equal(KSil(k, n_init=1).fit(X).labels_, theirs)
    X = X[canonical_order(X)]  # in which the default draws its starts
    labels = KMeans(k, n_init=10, random_state=42).fit_predict(X)
    assert KSil(k).fit(X).score_ >= oracles.macro(oracles.silhouettes(X, labels), labels) - 1e-10
