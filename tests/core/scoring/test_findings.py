"""Findings on data that is not a few round blobs in a plane."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.datasets import make_circles, make_moons
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from ksil_core import prepare, silhouette
from tests import oracles


def kinds(report):
    return {finding.kind for finding in report.evidence}


def text(report):
    return " ".join(report.findings)


def kmeans(X, k):
    return KMeans(k, n_init=3, random_state=0).fit_predict(X)


def test_a_cut_group_is_told_from_a_real_gap():
    table, groups = oracles.three_groups()
    labels = kmeans(table, 4)
    halves = sorted(np.argsort(np.bincount(labels))[:2])
    report = silhouette(table, labels)
    (cut,) = (each for each in report.evidence if "one cloud, cut in two" in each.text)
    assert f"lusters {halves[0]} and {halves[1]}" in cut.text
    assert "A real gap lies between clusters" in text(report)
    assert "A real gap lies between all neighbours" in text(silhouette(table, groups))


def test_clusters_with_a_gap_between_them_are_not_said_to_overlap():
    rng = np.random.default_rng(0)
    strips = np.arange(4000) % 2
    X = np.column_stack([rng.uniform(0, 12, 4000), strips + rng.normal(0, 0.05, 4000)])
    report = silhouette(X, strips)
    assert np.mean(report.values < 0.1) > 0.5
    assert kinds(report) & {"overlap", "separate"} == {"separate"}


@pytest.mark.parametrize(("shape", "k"), [((5000, 2), 12), ((3000, 6), 8), ((200, 100), 2)])
@pytest.mark.parametrize("draw", ["normal", "uniform", "poisson", "exponential"])
def test_noise_has_no_gap(draw, shape, k):
    X = getattr(np.random.default_rng(0), draw)(size=shape)
    assert "A real gap" not in text(silhouette(X, kmeans(X, k)))


@pytest.mark.parametrize("make", [make_moons, lambda *a, **o: make_circles(*a, factor=0.4, **o)])
def test_curved_clusters_that_do_not_touch_are_not_called_one_cloud(make):
    assert "cut in two" not in text(silhouette(*make(600, noise=0.04, random_state=0)))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array], ids=["dense", "sparse"])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_true_topics_among_many_dimensions_are_not_weak_but_cuts_of_noise_are(metric, form):
    rng = np.random.default_rng(0)
    topics, noise = np.arange(1500) % 50, rng.normal(size=(1500, 384))
    X = normalize(0.45 * rng.normal(size=(50, 384))[topics] + noise)
    report = silhouette(form(X), topics, metric=metric)
    assert report.means.max() < 0.25
    assert not kinds(report) & {"weak", "overlap"}
    assert "weak" in kinds(silhouette(form(noise), kmeans(noise, 5), metric=metric))


def test_cell_types_in_principal_components_get_no_advice_that_does_not_apply():
    rng = np.random.default_rng(0)
    types = np.repeat(np.arange(10), [700, 500, 300, 200, 100, 80, 50, 40, 18, 12])
    genes = 0.3 * rng.normal(size=(10, 400))[types] + rng.normal(size=(2000, 400))
    report = silhouette(PCA(50, random_state=0).fit_transform(genes), types)
    assert np.median(report.means) < 0.25
    assert kinds(report) & {"tiny", "column"} == {"tiny"}
    # The components blur only the two rarest types, which have no dip between them.
    weak = np.concatenate([each.rows for each in report.evidence if each.kind == "weak"])
    assert set(types[weak]) == {8, 9}
    assert "scale=" not in text(report)


def test_a_cluster_that_is_one_value_of_one_column():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(1000, 2)), columns=["a", "b"])
    table["staff"] = np.where(rng.random(1000) < 0.01, 7, 3)
    table["city"] = rng.choice(["Oslo", "Rome", "Lima"], 1000)
    dataset = prepare(table, ["a", "b", "staff"], scale="standard")
    labels = kmeans(dataset.X, 3)
    rare = labels[table["staff"] == 7][0]
    for data in (dataset, table[["a", "b", "staff"]]):
        assert f"Cluster {rare} is just one value of 'staff': 7." in text(silhouette(data, labels))
    by_city = silhouette(prepare(table, ["a", "city"]), table["city"] == "Oslo")
    assert "Cluster True is just one value of 'city': 'Oslo'." in text(by_city)


def test_a_later_edit_of_the_rows_changes_no_finding():
    X = np.random.default_rng(0).normal(size=(400, 2))
    labels = X[:, 0] > 0
    expected, report = silhouette(X, labels).findings, silhouette(X, labels)
    X[labels] += 50
    assert report.findings == expected
