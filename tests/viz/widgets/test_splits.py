"""Splitting one cluster is an edit like any other."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ksil_core import load
from ksil_viz import KSelector, KSilExplorer, SilhouetteInspector
from tests import oracles
from tests.marks import one_in
from tests.viz import page_side

CENTERS = [[0, 0], [9, 0], [0, 9], [60, 50], [69, 50]]
X, FINE = make_blobs([70, 50, 40, 60, 30], centers=CENTERS, random_state=0)
TABLE = pd.DataFrame(X, columns=[*"ab"], index=np.arange(len(X)) * 2 + 7)
FAR = (FINE > 2).astype(int)
WANTED = np.minimum(FINE, 3)  # the first far group in its three parts, and the other whole
PIPELINE = make_pipeline(StandardScaler(), PCA(), KMeans(2, random_state=0))
GIVEN = {"words": np.take(["near", "far"], FAR), "small": FAR.astype(np.int8) * 127}
CARDS = {
    "explorer": partial(KSilExplorer, TABLE, n_clusters=2),
    "selector": partial(KSelector, TABLE, n_clusters=2, k_values=[2, 3]),
    "pipeline": partial(KSelector, TABLE, n_clusters=2, k_values=[2], clusterer=PIPELINE),
    **{name: partial(SilhouetteInspector, TABLE, labels) for name, labels in GIVEN.items()},
}


def label_of(widget, group):
    return widget.labels[group == FINE].iloc[0]


def run(widget, **names):
    namespace = {"data": TABLE, **names}
    exec(widget.to_code(), namespace)
    return namespace


@pytest.mark.parametrize("card", CARDS)
def test_a_split_is_shown_coded_saved_reopened_and_undone(card, tmp_path):
    widget = CARDS[card]()
    before = widget.labels
    widget.split(label_of(widget, 0))
    assert adjusted_rand_score(WANTED, widget.labels) == 1
    assert list(widget.labels[FAR == 1]) == list(before[FAR == 1])
    assert widget.report.micro == pytest.approx(silhouette_score(widget.dataset.X, WANTED))
    given = {"labels": GIVEN.get(card), "clusterer": PIPELINE}
    pd.testing.assert_series_equal(run(widget, **given)["labels"], widget.labels)

    widget.names = {label_of(widget, 1): "East", label_of(widget, 2): "North"}
    named = widget.labels
    assert list(named[FINE == 2]) == ["North"] * 40
    assert list(run(widget, **given)["labels"]) == list(named)
    assert list(load(widget.save(tmp_path / "file")).predict(TABLE)) == list(named)
    line = widget.to_code().splitlines()[-1].removeprefix("# ")
    again = eval(line, {"data": TABLE, type(widget).__name__: type(widget), **given})
    assert again.labels.equals(named)
    assert CARDS[card](edits=json.loads(json.dumps(widget.edits))).labels.equals(named)

    widget.undo(), widget.undo()
    assert widget.labels.equals(before)
    widget.redo(), widget.redo()
    assert widget.labels.equals(named)


def test_a_finding_offers_it_and_the_parts_are_stable():
    explorer = CARDS["explorer"]()
    page_side.rest(explorer)
    offers = [each for each in explorer._descriptions["findings"] if each["kind"] == "inside"]
    assert [each["divides"] for each in offers] == [0, 1]
    page_side.send(explorer, "split", rows=[np.flatnonzero(FAR == 0)[:9].tolist()])
    page_side.rest(explorer)
    assert [line["text"] for line in explorer._edits["lines"]] == ["Split 0 into 2, 3 and 4"]
    texts = [e["text"] for e in explorer._descriptions["findings"] if e["kind"] == "inside"]
    assert texts == ["Cluster 1 has a gap inside, so it holds more than one group."]
    assert explorer.stability.min() > 0.95
    explorer.split(2, 5)  # through one round group
    assert explorer.stability[[5, 6, 7, 8, 9]].mean() < 0.8 < explorer.stability[[1, 3, 4]].min()


@pytest.mark.parametrize(("merged", "remarks"), [((0, 4), 1), ((0,), 0)])
def test_a_merge_across_a_gap_is_remarked_on(merged, remarks):
    explorer = KSilExplorer(TABLE, n_clusters=6)  # which cuts the largest group in two
    explorer.names = dict.fromkeys(explorer.labels[np.isin(FINE, merged)], "Both")
    page_side.rest(explorer)
    assert explorer.labels.nunique() == 6 - len(merged)
    found = [
        each for each in explorer._descriptions["findings"] if "Both is a merge" in each["text"]
    ]
    assert [each["divides"] for each in found] == [None] * remarks


def test_one_cloud_is_split_in_two():
    explorer = KSilExplorer(
        np.r_[np.random.default_rng(0).random((900, 2)), X[:40] + 99], scale="none"
    )
    explorer.n_clusters = 2
    explorer.split(0)
    assert explorer.labels.nunique() == 3


@pytest.mark.parametrize(
    "weights", one_in(3, [{"works_from_home": 2}, {"rates_the_council": 2}, None])
)
def test_no_finding_offers_to_split_the_segments_of_a_survey(weights):
    explorer = KSilExplorer(oracles.survey(600)[0], column_weights=weights)
    page_side.rest(explorer)
    assert "inside" not in [each["kind"] for each in explorer._descriptions["findings"]]


def test_it_rests_where_its_parts_are_clusters_and_cuts_no_other_in_their_place():
    explorer = CARDS["explorer"]()
    explorer.split(1)
    split = explorer.labels
    explorer.n_clusters = 5
    assert adjusted_rand_score(FINE, explorer.labels) == 1
    assert [line["kind"] for line in explorer._edits["lines"]] == ["inactive"]
    explorer.n_clusters = 2
    assert explorer.labels.equals(split)
    explorer.split(0)
    explorer.excluded = FINE == 2
    assert explorer.n_clusters == 2
    assert adjusted_rand_score(FINE[FINE != 2], explorer.labels.dropna()) == 1


def test_a_merge_can_be_split_and_parts_merged(tmp_path):
    explorer = KSilExplorer(TABLE, n_clusters=5)
    explorer.names = {label_of(explorer, group): "Near" for group in (0, 1, 2)}
    explorer.split("Near", 2)
    assert explorer.names == {5: "Near 1", 6: "Near 2"}
    explorer.names = dict.fromkeys([5, label_of(explorer, 4)], "Odd")
    assert explorer.labels.nunique() == 3
    assert list(explorer.predict(TABLE)) == list(run(explorer)["labels"]) == list(explorer.labels)


def test_a_saved_file_reopens_with_its_parts_and_can_be_split_further(tmp_path):
    first = CARDS["explorer"]()
    first.split(0)
    first.names = {2: "Home"}
    saved = load(first.save(tmp_path / "first"))
    explorer = KSilExplorer(TABLE, model=saved)
    assert list(explorer.labels) == list(first.labels)
    explorer.split(1)
    assert adjusted_rand_score(FINE, explorer.labels) == 1
    assert list(run(explorer, model=saved)["labels"]) == list(explorer.labels)
    assert list(load(explorer.save(tmp_path / "again")).predict(TABLE)) == list(explorer.labels)


def test_restore_brings_it_back():
    first, second = CARDS["explorer"](), CARDS["explorer"]()
    first.split(0)
    page_side.send(second, "restore", values=json.loads(json.dumps(first._kept)))
    assert second.labels.equals(first.labels)


def test_a_large_table_with_gaps_by_direction():
    rays = [[9, 1, 0, 0], [9, 0, 3, 0], [0, 0, 0, 9]]
    rows, groups = make_blobs([2000, 1500, 2500], centers=rays, cluster_std=0.2, random_state=0)
    table = pd.DataFrame(rows * np.random.default_rng(0).uniform(1, 9, (6000, 1)))
    table.iloc[0], table.iloc[1] = 0, np.nan
    explorer = KSilExplorer(table, n_clusters=2, spherical=True, scale="none")
    explorer.split(0)
    explorer.sensitivity = 3
    assert len(explorer._result["frames"]["names"]) == 3  # in the preview too
    assert adjusted_rand_score(groups[2:], explorer.labels[2:]) == 1
    for labels in (explorer.predict(table), run(explorer, data=table)["labels"]):
        pd.testing.assert_series_equal(labels, explorer.labels, check_dtype=False)


def test_what_cannot_be_split_says_why():
    explorer = CARDS["explorer"]()
    for arguments, reason in (((7,), "one of 0 and 1"), ((0, 1), "2 or"), ((1, 500), "too few")):
        with pytest.raises(ValueError, match=reason):
            explorer.split(*arguments)
    assert explorer.edits == []
    with pytest.raises(ValueError, match="distances"):
        SilhouetteInspector(cdist(X, X), FAR, metric="precomputed").split(0)
