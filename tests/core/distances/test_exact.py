"""Exact silhouettes against SciPy's distances."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances, silhouette_samples

from ksil_core import silhouette
from ksil_core.distances import blocks, pruned
from ksil_core.distances.exact import exact_sums
from ksil_core.distances.incremental import updated_sums
from ksil_core.distances.points import Points
from ksil_core.parallel import SERIAL
from ksil_core.steps import finish
from tests import oracles

REAL = [
    *("braycurtis", "canberra", "chebyshev", "cityblock", "correlation", "cosine", "euclidean"),
    *("jensenshannon", "minkowski", "sqeuclidean"),
]
BOOLEAN = ["dice", "hamming", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]


def sums_by_cdist(X, labels):
    distances = cdist(X, X)
    return np.stack([distances[:, labels == c].sum(axis=1) for c in range(labels.max() + 1)])


def awkward(name, k=3):
    X, labels = oracles.blobs(2200, 3, k)
    rng = np.random.default_rng(0)
    if name == "offset":
        X += 1e9
    elif name == "far outlier":
        X[0] = 1e12
    elif name == "far cluster":
        X[labels == 0] += 1e9
    elif name == "clusters in two far lumps":
        X[::2] += 3e7
    elif name == "duplicates":
        X = np.round(X) + 0.1
    elif name == "many small clusters":
        labels = np.where(labels == 0, 0, rng.integers(1, 300, len(X)))
        X += 1e7 * (labels // 2)[:, None]
    elif name == "one cluster of several blocks":
        labels = (np.arange(len(X)) < 100).astype(int)
    elif name == "one-row cluster":
        labels[0] = k
    elif name == "wide":
        X = np.hstack([X, rng.normal(scale=0.05, size=(len(X), 80))])
    return X, labels


@pytest.mark.parametrize(
    "name",
    [
        *("plain", "offset", "far outlier", "far cluster", "duplicates", "many small clusters"),
        *("one cluster of several blocks", "wide", "clusters in two far lumps"),
    ],
)
def test_matches_cdist(name):
    X, labels = awkward(name)
    assert_allclose(silhouette(X, labels).values, oracles.silhouettes(X, labels), atol=1e-9)


@pytest.mark.parametrize(
    "name", ["plain", "offset", "far cluster", "duplicates", "one-row cluster", "wide"]
)
def test_ruling_out_clusters_changes_no_value_and_no_neighbour(name, monkeypatch):
    monkeypatch.setattr(pruned, "CLUSTER_COST", 0)
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 70)
    X, labels = awkward(name, k=16)
    sizes, expected = np.bincount(labels), sums_by_cdist(X, labels)
    sums = finish(pruned.pruned_sums(Points(X), labels, sizes, SERIAL))
    measured = np.isfinite(sums)
    assert measured.mean() < 0.5
    assert_allclose(sums[measured], expected[measured], rtol=1e-9)
    expected[labels, np.arange(len(X))] = np.inf
    report = silhouette(X, labels)
    assert list(report.neighbors) == list((expected / sizes[:, None]).argmin(axis=0))
    assert_allclose(report.values, oracles.silhouettes(X, labels), atol=1e-9)


def wide_float32(name):
    """Return rows and labels. The awkward rows lie between those that `Points.dtype` samples."""
    rng = np.random.default_rng(0)
    labels = np.arange(900) % 3
    X = rng.normal(size=(900, 96)) + rng.normal(size=(3, 96))[labels]
    if name == "offset":
        X += 1e5
    elif name == "near duplicates":
        X[1:25] = X[1] + 1e-4 * rng.normal(size=(24, 96))
        X[31:50], labels[1:13] = X[31], 3
    elif name == "small far cluster":
        X[1:25], labels[1:25] = X[1:25] + 1e4, 3
    elif name == "far outlier":
        X[1] = 1e8
    X *= {"huge": 1e25, "tiny": 1e-25}.get(name, 1)
    return X.astype(np.float32), labels


@pytest.mark.parametrize(
    "name",
    ["plain", "offset", "near duplicates", "small far cluster", "far outlier", "huge", "tiny"],
)
@pytest.mark.parametrize("cluster_cost", [0, np.inf], ids=["pruned", "whole"])
def test_float32_products_match_cdist_in_float64(name, cluster_cost, monkeypatch):
    monkeypatch.setattr(pruned, "CLUSTER_COST", cluster_cost)
    X, labels = wide_float32(name)
    assert (Points(X).dtype is np.float32) == (name not in ("huge", "tiny"))
    report, sums = silhouette(X, labels), sums_by_cdist(X, labels)
    own = sums[labels, np.arange(len(X))] / (np.bincount(labels) - 1)[labels]
    assert_allclose(report.a, own, rtol=2e-6)
    assert_allclose(report.values, oracles.silhouettes(X.astype(np.float64), labels), atol=2e-6)


@pytest.mark.parametrize("far", [10, 1e30])
def test_float32_rows_get_their_nearest_centre_even_in_a_near_tie(far):
    X = wide_float32("plain")[0]
    centers = np.stack([np.zeros(96), np.full(96, 1e-7), np.full(96, far)])
    assert list(Points(X).nearest(centers)) == list(Points(X.astype(np.float64)).nearest(centers))


@pytest.mark.parametrize("metric", REAL + BOOLEAN)
def test_every_scipy_metric(metric):
    X, labels = oracles.blobs(300, 24, 3)
    X = X > 0 if metric in BOOLEAN else np.exp(X)
    expected = oracles.silhouettes(X, labels, metric)
    assert_allclose(silhouette(X, labels, metric=metric).values, expected, atol=1e-9)


def test_metrics_with_parameters_take_them_from_all_rows():
    X, labels = oracles.blobs(300)
    given = {
        "seuclidean": {"V": X.var(0, ddof=1)},
        "mahalanobis": {"VI": np.linalg.inv(np.cov(X.T))},
    }
    for metric, options in given.items():
        expected = oracles.silhouettes(X, labels, metric, **options)
        assert_allclose(silhouette(X, labels, metric=metric).values, expected, atol=1e-9)


@pytest.mark.parametrize("metric", ["l1", "l2", "manhattan", "haversine", "nan_euclidean"])
def test_every_scikit_learn_metric(metric):
    X, labels = oracles.blobs(200, 2)
    X[3, 0] = np.nan if metric == "nan_euclidean" else 0
    expected = oracles.from_distances(pairwise_distances(X, metric=metric), labels)
    assert_allclose(silhouette(X, labels, metric=metric).values, expected, atol=1e-7)


def test_a_callable_and_a_precomputed_matrix_with_noise():
    X, labels = oracles.blobs(80)
    labels[:5] = -1
    expected = oracles.silhouettes(X[5:], labels[5:], "cityblock")
    for data, metric in [
        (cdist(X, X, "cityblock"), "precomputed"),
        (X, lambda u, v: abs(u - v).sum()),
    ]:
        assert_allclose(silhouette(data, labels, metric=metric).values[5:], expected, atol=1e-9)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "sqeuclidean", "manhattan"])
def test_sparse_equals_dense(metric):
    X, labels = oracles.blobs(400, 30)
    X[X < 0.5] = 0
    X[7] = 0
    expected = silhouette_samples(X, labels, metric=metric)
    for data in (X, sparse.csr_matrix(X), sparse.coo_array(X)):
        assert_allclose(silhouette(data, labels, metric=metric).values, expected, atol=1e-7)


def test_sparse_with_one_column_far_from_zero():
    X, labels = oracles.blobs(200)
    X[X < 0] = 0
    X[:, 0] += 1e9
    values = silhouette(sparse.csr_array(X), labels).values
    assert_allclose(values, oracles.silhouettes(X, labels), atol=1e-9)


def test_one_pass_serves_many_labelings():
    X, _ = oracles.blobs(900, spread=5)
    labelings = [KMeans(k, n_init=1, random_state=0).fit_predict(X) for k in (2, 40, 5)]
    for sums, labels in zip(
        finish(exact_sums(Points(X), labelings, [2, 40, 5])), labelings, strict=True
    ):
        assert_allclose(sums, sums_by_cdist(X, labels), rtol=1e-11, atol=1e-11)


@pytest.mark.parametrize("name", ["plain", "offset", "far outlier", "far cluster", "duplicates"])
def test_the_incremental_update_stays_exact(name):
    X, labels = (each[:600] for each in awkward(name))
    points, rng = Points(X), np.random.default_rng(0)
    sums = finish(exact_sums(points, [labels], [3]))[0]
    for count in (1, 1, 30, 500, 0, 5):
        after = labels.copy()
        moved = np.append(rng.choice(600, count), np.zeros(min(count, 1), int))
        after[moved] = (after[moved] + 1) % 3
        sums, labels = finish(updated_sums(points, sums, labels, after)), after
        assert_allclose(sums, sums_by_cdist(X, labels), rtol=1e-9)


def test_the_centroid_formula(iris):
    labels = KMeans(3, n_init=10, random_state=42).fit_predict(iris)
    report, exact = silhouette(iris, labels, approximation=True), silhouette(iris, labels)
    squared = cdist(iris, iris, "sqeuclidean")
    own = squared[0, labels == labels[0]]
    assert report.a[0] == pytest.approx(np.sqrt(own.sum() / (len(own) - 1)))
    assert report.b[0] == pytest.approx(np.sqrt(squared[0, labels == report.neighbors[0]].mean()))
    assert report.is_estimate
    assert 0.003 < exact.micro - report.micro < 0.05
    assert spearmanr(report.values, exact.values).statistic > 0.98


@pytest.mark.parametrize("options", [{"approximation": False}, {"approximation": "sampled"}])
def test_float32_is_not_copied_whole_and_memory_is_bounded(options):
    X = np.random.default_rng(0).random(
        (9_000 if not options["approximation"] else 40_000, 1000), np.float32
    )
    labels = np.arange(len(X)) % 4
    tracemalloc.start()
    silhouette(X, labels, n_jobs=1, progress=False, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes * 1.5


def test_progress_rises_to_the_end_and_can_interrupt():
    X, labels = oracles.blobs(6000)
    calls = []
    expected = silhouette(X, labels, progress=lambda *call: calls.append(call)).values
    assert len(calls) > 2
    assert calls == sorted(calls)
    assert calls[-1][0] == calls[-1][1]

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        silhouette(X, labels, progress=interrupt)
    assert_allclose(silhouette(X, labels).values, expected, atol=0)


def test_unlike_labelings_share_a_pass():
    rng = np.random.default_rng(0)
    X, counts = rng.normal(size=(1_500, 3)).round(), [2, 3, 4, 4, 5, 5]
    labelings = [rng.integers(count, size=len(X)) for count in counts]
    assert any(block.is_scattered for block in blocks.cut_blocks(labelings, counts))
    tables = finish(exact_sums(Points(X), labelings, counts))
    for sums, codes in zip(tables, labelings, strict=True):
        assert_allclose(sums, np.eye(len(sums))[codes].T @ cdist(X, X), rtol=1e-7)
