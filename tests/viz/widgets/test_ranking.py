"""Several labelings in the inspector, and each cluster's stability in every widget."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ksil_viz
from ksil_core import candidates, compare
from ksil_viz import KSelector, KSilExplorer, SilhouetteInspector
from ksil_viz.engine import session
from tests.oracles import unpack
from tests.viz import page_side

X, GROUPS = make_blobs(450, 3, centers=[[0, 0, 0], [9, 0, 3], [3, 8, 9]], random_state=0)
SWEEP = candidates(DBSCAN(), eps=[0.01, 0.6, 2, 30])


def test_a_sweep_fills_in_and_ends_on_the_best(monkeypatch):
    monkeypatch.setattr(session, "STEP_SECONDS", 0)
    inspector, known = SilhouetteInspector(X, SWEEP, compare=GROUPS), set()
    assert inspector._status["busy"]
    while inspector._status["busy"]:
        known.add(
            sum(line["figures"]["noise"] is not None for line in inspector._labelings["lines"])
        )
        page_side.send(inspector, "step")
    assert known >= {2, 3, 4}
    assert inspector.labeling == "eps=2"
    pd.testing.assert_frame_equal(inspector.ranking, compare(X, SWEEP, classes=GROUPS))
    assert inspector.ranking["micro"].iloc[0] == pytest.approx(inspector.report.micro)
    sweep = inspector._labelings["sweep"]
    assert (sweep["parameter"], sweep["ticks"]) == ("eps", ["0.01", "0.6", "2", "30"])
    assert sweep["curves"][-1]["values"][::3] == [1, 0]
    assert not any(hasattr(model, "labels_") for model in SWEEP.values())


def test_a_labeling_without_clusters_stops_nothing():
    inspector = SilhouetteInspector(X, {"none": GROUPS * 0 - 1, "planted": GROUPS})
    assert (inspector.labeling, list(inspector.ranking.index)) == ("planted", ["planted", "none"])
    inspector.labeling = "none"
    assert ("Labeling 'none'" in inspector.error, inspector.labeling) == (True, "planted")


def test_the_flow_has_every_row_with_noise_as_a_stream():
    inspector = SilhouetteInspector(X, SWEEP)
    page_side.rest(inspector)
    flows = inspector._labelings["flows"]
    assert [np.sum(table) for table in flows["counts"]] == [450] * 3
    assert (flows["others"][0], flows["others"][-1], flows["chosen"]) == (["noise"], [], 2)
    assert np.array(flows["counts"][0])[:, -1].sum() == (DBSCAN(0.6).fit_predict(X) == -1).sum()
    assert flows["colors"][2] == inspector._result["frames"]["colors"]


def test_how_far_two_agree():
    other = (GROUPS + 1) % 3
    other[:5], other[5:8] = GROUPS[:5], -1
    inspector = SilhouetteInspector(X, {"one": GROUPS, "other": other})
    page_side.rest(inspector)
    line = next(line for line in inspector._labelings["lines"] if line["name"] == "other")
    assert line["agreement"] == pytest.approx(metrics.adjusted_rand_score(GROUPS, other))


def test_the_cross_table_has_a_line_for_noise():
    labels = np.where(np.arange(450) < 200, -1, GROUPS)
    inspector = SilhouetteInspector(X, labels, compare=GROUPS)
    assert inspector.comparison.table.loc["noise"].tolist() == np.bincount(GROUPS[:200]).tolist()
    expected = metrics.adjusted_rand_score(GROUPS, labels)
    assert inspector.comparison.scores["ARI"] == inspector.ranking["ARI"].item() == expected
    page_side.select(inspector, group={"cluster": 3, "value": 1})
    assert inspector.selection == np.flatnonzero(GROUPS[:200] == 1).tolist()


@pytest.mark.parametrize("model", [KMeans(3), make_pipeline(StandardScaler(), KMeans(3))])
def test_the_code_repeats_a_fit_that_the_inspector_made(model):
    names = {**vars(ksil_viz), "data": X * [1, 30, 1], "labels": {"mine": model, "planted": GROUPS}}
    inspector = SilhouetteInspector(names["data"], names["labels"], labeling="mine")
    exec(inspector.to_code(), names)
    assert names["report"].micro == pytest.approx(inspector.report.micro)


@pytest.mark.parametrize(
    "make",
    [
        lambda: KSilExplorer(X, n_clusters=4, n_init=1),
        lambda: KSelector(X, k_values=[4], num_samples=1, clusterer="agglomerative"),
        lambda: SilhouetteInspector(X, KMeans(4, n_init=3, random_state=0).fit(X)),
    ],
    ids=["explorer", "selector", "inspector"],
)
def test_the_halves_of_a_cut_group_are_the_least_stable_until_they_are_merged(make):
    widget = make()
    halves = widget.labels.value_counts().index[-2:]
    assert set(widget.stability.nsmallest(2).index) == set(halves)
    assert widget._stability["values"] == widget.stability.tolist()
    widget.color_by = "company"
    company = unpack(widget._shading["column"]["values"])
    assert np.nanmin(company[widget.labels.isin(halves)]) < 0.8 < np.nanmax(company) <= 1
    widget.names = dict.fromkeys(halves, "whole")
    assert widget.stability["whole"] > 0.85


def test_a_finding_names_the_clusters_that_are_unstable():
    ball = np.random.default_rng(0).normal(size=(500, 6))
    inspector = SilhouetteInspector(ball, KMeans(5))
    assert inspector.stability.mean() < 0.7
    page_side.rest(inspector)
    (finding,) = [
        each for each in inspector._descriptions["findings"] if each["kind"] == "unstable"
    ]
    unstable = inspector.stability.index[inspector.stability < 0.75]
    page_side.select(inspector, group={"finding": finding["text"]})
    assert inspector.selection == np.flatnonzero(inspector.labels.isin(unstable)).tolist()


def test_stability_needs_a_model_and_the_rows_as_it_saw_them():
    assert SilhouetteInspector(X, GROUPS).stability is None
    assert SilhouetteInspector(X, AgglomerativeClustering(3).fit(X)).stability.min() > 0.9
    for model in (DBSCAN(0.2), KMeans(3)):
        inspector = SilhouetteInspector(X, model.fit(X / 10))
        with pytest.raises(ValueError, match="on another scale"):
            _ = inspector.stability
        assert (inspector.error, "another scale" in inspector._stability["note"]) == (
            "",
            True,
        )
