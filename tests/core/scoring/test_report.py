"""Findings, weighted means and scorers."""

import numpy as np
import pytest
from sklearn.cluster import DBSCAN, KMeans
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

from ksil_core import macro_score, make_imbalanced, micro_score, prepare, silhouette
from tests import oracles


def evidence(report):
    return {finding.kind: finding for finding in report.evidence}


def test_findings_carry_their_numbers_and_rows():
    X, labels = make_imbalanced(15, overlap=0.85, size=30)
    report, values = silhouette(X, labels), oracles.silhouettes(X, labels)
    found = evidence(report)
    assert report.findings[0].startswith(
        f"Cluster 1 is weak: its 30 rows average {report.means[1]:.2f}"
    )
    assert "Clusters 1 and 2 overlap" in found["overlap"].text
    assert list(found["overlap"].rows) == list(np.flatnonzero(labels > 0))
    assert list(found["misplaced"].rows) == list(np.flatnonzero(values < 0))
    assert found["misplaced"].text.startswith(f"{(values < 0).sum()} rows")
    assert "above macro" in found["averages"].text
    assert "cluster 0" in found["averages"].text


def test_a_clean_clustering_raises_no_alarm():
    assert list(evidence(silhouette(*make_imbalanced(1)))) == ["sound"]


def test_a_dominant_column_is_named(penguins):
    raw, scaled = (
        prepare(penguins, oracles.MEASUREMENTS, scale=how) for how in ("none", "standard")
    )
    reports = [
        silhouette(d, KMeans(3, n_init=10, random_state=42).fit_predict(d.X)) for d in (raw, scaled)
    ]
    assert [report.micro for report in reports] == pytest.approx([0.58, 0.45], abs=0.01)
    assert "'body_mass_g' holds" in reports[0].findings[0]
    assert "column" not in evidence(reports[1])


def test_a_tiny_cluster_of_big_spenders():
    spending = prepare(np.random.default_rng(0).lognormal(0, 2, (2000, 2)), scale="standard")
    report = silhouette(spending, KMeans(3, n_init=10, random_state=0).fit_predict(spending.X))
    text = evidence(report)["tiny"].text
    assert all(words in text for words in ("under 1%", 'scale="balanced"'))


def test_weighted_macro():
    report = silhouette([0, 1, 8, 10, 11, 30, 31], [*"aaabbcc"])
    assert report.weighted_macro({"c": 2, "a": 3, "b": 2}) == pytest.approx(report.micro)
    assert report.weighted_macro([5, 5, 5]) == pytest.approx(report.macro)
    for bad in ({"a": 1}, [1, 1], [0, 0, 0], [1, -1, 1]):
        with pytest.raises(ValueError, match="weights"):
            report.weighted_macro(bad)


def test_a_report_cannot_be_changed():
    report = silhouette([0, 2, 10], [0, 0, 1])
    with pytest.raises(ValueError, match="read-only"):
        report.values[0] = 1


@pytest.mark.parametrize("scorer", [micro_score, macro_score])
def test_scorers_choose_k_in_a_grid_search(scorer):
    X, _ = oracles.blobs(300, k=3, spread=0.5)
    pipeline = make_pipeline(StandardScaler(), KMeans(n_init=3, random_state=0))
    grid = GridSearchCV(pipeline, {"kmeans__n_clusters": [2, 3, 5]}, scoring=scorer, cv=2)
    assert grid.fit(X * [1, 1, 1, 1000]).best_params_ == {"kmeans__n_clusters": 3}
    assert scorer(grid.best_estimator_, X * [1, 1, 1, 1000]) == pytest.approx(
        scorer(scale(X), grid.predict(X * [1, 1, 1, 1000]))
    )
    assert scorer(DBSCAN(), X) == pytest.approx(scorer(X, DBSCAN().fit_predict(X)))
