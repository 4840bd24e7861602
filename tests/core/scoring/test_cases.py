"""Small inputs whose answers are known."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from scipy.spatial.distance import pdist
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris

from ksil_core import prepare, silhouette
from tests import oracles
from tests.oracles import HOSTILE, MEASUREMENTS

FIFTEEN = [
    *[(2, 10), (2, 6), (11, 11), (6, 9), (6, 4), (1, 2), (5, 10), (4, 9)],
    *[(10, 12), (7, 5), (9, 11), (4, 6), (3, 10), (3, 8), (6, 11)],
]


def kmeans(X, k, n_init=10):
    return KMeans(k, n_init=n_init, random_state=42).fit_predict(X)


def test_a_one_row_cluster_scores_zero_and_is_named():
    report = silhouette([0, 2, 10], [0, 0, 1])
    assert report.values == approx([0.8, 0.75, 0])
    assert (report.micro, report.macro) == approx((0.5167, 0.3875), abs=1e-4)
    assert any("Cluster 1 has only one row" in finding for finding in report.findings)


@pytest.mark.parametrize("approximation", [True, "sampled"])
def test_a_one_row_cluster_scores_zero_in_every_mode(approximation):
    assert silhouette([0, 2, 10], [0, 0, 1], approximation=approximation).values[2] == 0


def test_zero_over_zero_is_zero():
    assert not silhouette(np.full(100, 0.1), np.arange(100) % 2).values.any()


def test_a_misplaced_row():
    row = silhouette([0, 1, 8, 10, 11, 30, 31], [0, 0, 0, 1, 1, 2, 2]).rows.iloc[2]
    assert list(row) == approx([0, 7.5, 2.5, 1, -0.6667], abs=1e-4)


def test_micro_and_macro_differ():
    report = silhouette([0, 0, 0, 0, 0, 0, 4, 10], [0] * 6 + [1] * 2)
    assert (report.micro, report.macro) == approx((0.7583, 0.5167), abs=1e-4)
    assert report.convex(0.25) == approx(0.25 * report.micro + 0.75 * report.macro)


@pytest.mark.parametrize(("factor", "offset"), [(1, 0), (1, 1e9), (1e-8, 0)])
def test_offset_and_scale(factor, offset):
    report = silhouette(np.array([0, 1, 10, 11]) * factor + offset, [0, 0, 1, 1])
    assert report.values == approx([0.90476, 0.89474, 0.89474, 0.90476], abs=1e-5)


def test_noise_is_left_out_and_counted():
    X, labels = [0, 1, 10, 11, -20, 30], [0, 0, 1, 1, -1, -1]
    report = silhouette(X, labels)
    assert report.micro == approx(0.8997, abs=1e-4)
    assert np.isnan(report.values[4:]).all()
    assert "2 of 6 rows are noise" in repr(report)
    assert "2 of 6 rows are noise" in report._repr_html_()
    assert silhouette(X, labels, noise_label=None).micro == approx(0.400, abs=1e-3)


@pytest.mark.parametrize("labels", [[0, 0, 1, 1, None], [0, 0, 1, 1, np.nan], [*"aabb", " "]])
def test_missing_labels_are_left_out_and_counted(labels):
    report = silhouette([0, 1, 10, 11, np.nan], labels)
    assert report.micro == approx(0.8997, abs=1e-4)
    assert report.caveats == ["1 of 5 rows has no label"]


def test_minus_one_and_one_point_to_noise_label():
    with pytest.raises(ValueError, match="noise_label=None"):
        silhouette([0, 1, 10, 11], [-1, -1, 1, 1])


def test_the_metric_matters():
    X, labels = [(1, 0), (9, 0), (0, 1), (0, 9)], [0, 0, 1, 1]
    assert silhouette(X, labels).micro == approx(-0.040, abs=1e-3)
    assert silhouette(X, labels, metric="cosine").micro == approx(1)


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        ([7, 7, 3, 3], [3, 7]),
        (["b", "b", "a", "a"], ["a", "b"]),
        (["10", "10", "2", "2"], ["2", "10"]),
        (["c10", "c10", "c2", "c2"], ["c2", "c10"]),
        (pd.Categorical(["10", "10", "2", "2"], ["10", "2", "unused"]), ["2", "10"]),
        (pd.Categorical([*"llhh"], ["l", "h"], ordered=True), ["l", "h"]),
        ([True, True, False, False], [False, True]),
        (["x", "x", 5, 5], [5, "x"]),
        ([(1, 2), (1, 2), (0, 1), (0, 1)], [(0, 1), (1, 2)]),
    ],
)
def test_names_are_kept_and_sorted_naturally(labels, names):
    report = silhouette([0, 1, 10, 11], labels)
    assert list(report.clusters.index) == names
    assert list(report.rows["cluster"]) == list(labels)
    assert list(report.rows["neighbor"]) == list(labels)[::-1]


def test_a_series_is_aligned_by_index():
    frame = pd.DataFrame({"x": [0, 1, 10, 11]}, index=[*"abcd"])
    labels = pd.Series([0, 1, 0, 1], index=[*"adbc"])
    assert silhouette(frame, labels).micro == approx(0.8997, abs=1e-4)
    with pytest.raises(ValueError, match="index"):
        silhouette(frame, labels.set_axis([*"adbz"]))


@pytest.mark.parametrize(
    ("X", "labels", "options", "message"),
    [
        ([0, 1, 2], [5, 5, 5], {}, "only one cluster"),
        ([0, 1, 2], [0, 1, 2], {}, "Every row is its own"),
        ([0, 1, 2], [0.5, 0.5, 1.7], {}, "continuous"),
        ([0, 1, 2], [0, 1], {}, "2 labels for 3 rows"),
        ([0, 1, 2], "cluster", {}, "one label for each row"),
        ([0, np.nan, 2], [0, 0, 1], {}, "missing value"),
        ([0, 1e200, 2], [0, 0, 1], {}, "too large"),
        ({"x": [0, 1, 2], "name": [*"abc"]}, [0, 0, 1], {}, "'name' is not numeric"),
        ([0, 1, 2], [0, 0, 1], {"metric": "euclidian"}, "euclidian"),
        ([0, 1, 2], [0, 0, 1], {"metric": "precomputed"}, "square"),
        (np.ones((3, 3)), [0, 0, 1], {"metric": "precomputed"}, "diagonal"),
        ([0, 1, 2], [0, 0, 1], {"metric": "cityblock", "approximation": True}, "Euclidean"),
        ([0, 1, 2], [0, 0, 1], {"progress": "yes"}, "progress"),
        (np.arange(50_000), np.arange(50_000) // 2, {}, "limit of 20,000"),
        (np.arange(50_000), np.arange(50_000) // 5, {}, "rows × 10,000 clusters"),
    ],
)
def test_errors_name_the_cause(X, labels, options, message):
    with pytest.raises(ValueError, match=message):
        silhouette(X, labels, **options)


@pytest.mark.parametrize(("k", "micro"), [(2, 0.6810), (3, 0.5528)])
def test_raw_iris(k, micro):
    X = load_iris().data
    assert silhouette(X, kmeans(X, k)).micro == approx(micro, abs=1e-4)


@pytest.mark.parametrize(("k", "micro"), [(2, 0.531), (3, 0.446)])
def test_penguins(penguins, k, micro):
    X = prepare(penguins.dropna(), MEASUREMENTS).X
    assert len(X) == 333
    assert silhouette(X, kmeans(X, k)).micro == approx(micro, abs=1e-3)


def test_the_two_averages_choose_different_k():
    reports = [silhouette(FIFTEEN, kmeans(FIFTEEN, k, n_init=100)) for k in (2, 3, 4)]
    assert [report.micro for report in reports] == approx([0.4096, 0.4656, 0.4716], abs=1e-4)
    assert [report.macro for report in reports] == approx([0.4563, 0.4973, 0.4387], abs=1e-4)


def test_markup_in_labels_stays_text():
    page = silhouette([0, 1, 10, 11, 30], np.repeat(HOSTILE, 2)[:5])._repr_html_()
    assert "<img" not in page
    assert "</script>" not in page
    assert "&lt;img src=x onerror=alert(1)&gt;" in page
    assert "mathjax_ignore" in page


def test_options_of_a_metric_and_condensed_distances():
    X, labels = oracles.blobs(60)
    expected = oracles.silhouettes(X, labels, "minkowski", p=3)
    assert_allclose(silhouette(X, labels, metric="minkowski", p=3).values, expected)
    condensed = pdist(X, "minkowski", p=3)
    assert_allclose(silhouette(condensed, labels, metric="precomputed").values, expected)
    with pytest.raises(TypeError, match="'noise'"):
        silhouette(X, labels, noise=0)
