import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, HDBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs, make_moons

from ksil_core import KSil
from ksil_core.data.matrix import read_matrix
from ksil_core.parallel import SERIAL, Workers
from ksil_core.selection.clumps import chance_clumps
from ksil_core.selection.resampling import adapt_model, reduce_columns
from ksil_core.selection.stability import Stability, finding, stability
from ksil_core.steps import finish

CENTERS = [[0, 0, 0], [12, 0, 0], [0, 12, 0]]
BLOBS, GROUPS = make_blobs(240, centers=CENTERS, random_state=0)
BALL = np.random.default_rng(0).normal(size=(300, 6))
with_k = pytest.mark.parametrize(
    "make",
    [
        lambda k: KMeans(k, random_state=0),
        lambda k: KSil(k, "k-means++", sensitivity=2, n_init=1, guard=True),
    ],
    ids=["k-means", "K-Sil"],
)


def refitted(X, model, codes=None, workers=SERIAL, **options):
    codes = model.fit_predict(X) if codes is None else codes
    return finish(stability(X, codes, codes.max() + 1, model, workers, **options)), codes


def clumps(X, model):
    codes = model.fit_predict(X)
    return finish(chance_clumps(X, codes, model, [])).tolist(), codes


@with_k
def test_separate_blobs_are_stable(make):
    found, _ = refitted(BLOBS, make(3))
    assert found.clusters.min() > 0.9
    assert found.co_assignment.min() > 0.9
    assert (found.resamples, found.sample_rows) == (20, 120)


@with_k
def test_cuts_through_a_ball_are_not(make):
    assert refitted(BALL, make(5))[0].clusters.mean() < 0.7


@with_k
def test_the_halves_of_a_cut_group_are_least_stable_until_merged(make):
    found, codes = refitted(BLOBS, make(4))
    group_of = np.array([GROUPS[codes == code][0] for code in range(4)])
    halves = np.flatnonzero(np.bincount(group_of)[group_of] == 2)
    assert set(np.argsort(found.clusters)[:2]) == set(halves)
    whole, _ = refitted(BLOBS, make(4), codes, merged=group_of)
    assert whole.clusters.shape == (3,)
    assert whole.clusters[group_of[halves[0]]] > 0.95


def test_very_wide_rows_are_as_stable_as_the_same_rows_in_few_columns():
    model = KMeans(4, tol=0, random_state=0)
    narrow, codes = refitted(BLOBS, model)
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(500, 3)))[0]
    wide = BLOBS @ rotation.T
    assert reduce_columns(wide, model).shape == (240, 240)
    assert narrow.clusters.min() < 0.9
    np.testing.assert_allclose(refitted(wide, model, codes)[0].clusters, narrow.clusters)


def test_given_centres_do_not_hold_the_refits_in_place():
    fitted = KMeans(5, random_state=0).fit(BALL)
    from_answer = KMeans(5, init=fitted.cluster_centers_, random_state=0)
    assert_array_equal(
        *(refitted(BALL, model, fitted.labels_)[0].clusters for model in (fitted, from_answer))
    )


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_dbscan(metric):
    X = np.vstack([BLOBS, [[40, 40, 40]]])
    found, codes = refitted(X if metric == "euclidean" else cdist(X, X), DBSCAN(2, metric=metric))
    assert found.clusters.min() > 0.9
    assert_array_equal(np.isnan(found.co_assignment), codes < 0)


@pytest.mark.parametrize("model", [DBSCAN(0.035), DBSCAN(0.045), HDBSCAN(copy=True)], ids=str)
def test_clumps_of_even_rows_may_all_be_chance(model):
    found, codes = clumps(np.random.default_rng(0).random((600, 2)), model)
    assert codes.max() > 10
    assert found == [*range(codes.max() + 1)]


def test_curved_tiny_and_embedded_clusters_are_no_chance_clumps():
    rng = np.random.default_rng(0)
    moons = make_moons(400, noise=0.06, random_state=0)[0]
    X = np.vstack([moons, rng.normal(6, 0.04, (8, 2))])
    assert list(refitted(X, DBSCAN(0.17))[0].clusters > 0.85) == [True] * 3
    assert clumps(X, DBSCAN(0.17))[0] == []
    spots = make_blobs(200, centers=[[2, 2], [7, 7]], cluster_std=0.4, random_state=0)[0]
    found, codes = clumps(np.vstack([spots, 10 * rng.random((300, 2))]), DBSCAN(0.4))
    assert_array_equal(found, np.flatnonzero(np.bincount(codes[codes >= 0]) <= 80))


def test_counts_of_rows_shrink_with_the_sample_or_it_is_refused():
    assert adapt_model(DBSCAN(min_samples=41), 0.25, 0).min_samples == 11
    with pytest.raises(ValueError, match="how densely"):
        refitted(np.zeros((50_000, 2)), DBSCAN(), np.arange(50_000) % 2)


def test_a_large_table_is_sampled_with_its_small_cluster_and_every_row_is_placed():
    X, codes = make_blobs(
        [15_000, 15_000, 12], centers=[[0, 0], [12, 0], [300, 300]], random_state=0
    )
    found, _ = refitted(X, KMeans(3), codes)
    assert found.sample_rows < 2_100
    assert found.clusters.min() > 0.9
    assert not np.isnan(found.co_assignment).any()
    assert_array_equal(
        refitted(X, KMeans(3), codes, Workers(2))[0].co_assignment, found.co_assignment
    )


def test_a_model_that_cannot_predict_still_looks_at_every_row_of_a_small_table():
    assert not np.isnan(refitted(BLOBS, AgglomerativeClustering(3))[0].co_assignment).any()


def test_refits_that_fail_give_the_reason():
    with pytest.raises(ValueError, match=r"could not be refitted.*n_samples"):
        refitted(BLOBS, KMeans(230), GROUPS)


def test_the_finding_names_what_is_unstable():
    labeling = read_matrix([0, 1, 2, 3]).labeling(["a", "b", "b", "c"])
    found = finding(Stability(np.array([0.9, 0.74, 0.75]), np.ones(4), 20, 2), labeling)
    assert (found.kind, found.rows.tolist()) == ("unstable", [1, 2])
    assert found.text.startswith("Cluster b is unstable")
    assert finding(Stability(np.array([0.9, 0.75, 0.8]), np.ones(4), 20, 2), labeling) is None
