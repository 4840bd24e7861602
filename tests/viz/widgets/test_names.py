"""Naming, merging, excluding and undoing, in the three widgets that have them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn import metrics

import ksil_viz
from ksil_viz.engine import rows
from tests import oracles
from tests.viz import page_side

TABLE, SEGMENTS = oracles.customers(400)
TABLE = TABLE.set_axis([f"c{n}" for n in range(400)])
MAKERS = {
    "explorer": lambda **more: ksil_viz.KSilExplorer(TABLE, **more),
    "selector": lambda **more: ksil_viz.KSelector(TABLE, k_values=[2, 3], num_samples=2, **more),
    "inspector": lambda **more: ksil_viz.SilhouetteInspector(
        TABLE, SEGMENTS, scale="balanced", **more
    ),
}
every_widget = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)


def edits(widget):
    return [edit["text"] for edit in widget._edits["lines"]]


@every_widget
def test_names_reach_everything_that_is_read(make):
    widget = make()
    before = widget.labels
    widget.names = {0: "Savers", 2: " Regulars "}
    names = ["Savers", "1", "Regulars"]
    assert widget.labels.dropna().tolist() == [names[label] for label in before.dropna()]
    assert widget.labels.isna().equals(before.isna())
    assert widget._result["frames"]["names"] == list(widget.report.clusters.index) == names
    assert list(widget.descriptions["cluster"].unique()) == names
    widget.selection = widget.labels == "Savers"
    assert set(widget.selected_rows["cluster"]) == {"Savers"}
    drawn = {
        text.get_text() for text in widget.figure().findobj(lambda each: hasattr(each, "get_text"))
    }
    assert {"Savers", "Regulars"} <= drawn
    assert edits(widget) == ["Named 0 “Savers”", "Named 2 “Regulars”"]


@every_widget
def test_clusters_with_one_name_are_merged_and_scored_so(make):
    widget = make(names={1: "Both", 2: "Both"})
    labels = widget.labels[widget.dataset.index]
    assert set(labels) == {"0", "Both"}
    expected = metrics.silhouette_score(widget.dataset.X, labels.to_numpy(str))
    assert widget.report.micro == pytest.approx(expected)
    *_, sizes, means = page_side.frame(widget)
    assert np.average(means, weights=sizes) == pytest.approx(expected)
    assert edits(widget) == ["Merged 1 and 2 as “Both”"]


@every_widget
def test_edits_are_undone_one_by_one_and_stand_in_the_code(make):
    widget = make()
    states = [widget.labels]
    page_side.select(widget, rows=[1, 7])
    page_side.send(widget, "exclude")
    states.append(widget.labels)
    for cluster in (0, 1):
        page_side.name(widget, cluster, "A")
        states.append(widget.labels)
    assert (widget.error, widget.excluded, widget.selection) == ("", [1, 7], [])
    assert widget.labels[["c1", "c7"]].isna().all()
    assert edits(widget) == ["Excluded 2 rows: c1 and c7", "Merged 0 and 1 as “A”"]

    names = {**vars(ksil_viz), "data": TABLE, "labels": SEGMENTS}
    reopened = eval(widget.to_code().splitlines()[-1][2:], dict(names))
    exec(widget.to_code(), names)
    pd.testing.assert_series_equal(names["labels"], widget.labels)
    pd.testing.assert_series_equal(reopened.labels, widget.labels)

    for state in states[-2::-1]:
        assert widget._edits["can_undo"]
        page_side.send(widget, "undo")
        pd.testing.assert_series_equal(widget.labels, state)
    assert (edits(widget), widget._edits["can_undo"]) == ([], False)
    with pytest.raises(ValueError, match="no edit"):
        widget.undo()


def test_an_excluded_row_takes_no_part_in_the_scaling_or_the_fit():
    far = TABLE.index[TABLE["age"] == 999]
    explorer = ksil_viz.KSilExplorer(TABLE, scale="standard", excluded=far)
    without = ksil_viz.KSilExplorer(TABLE.drop(far), scale="standard")
    assert_array_equal(explorer.dataset.X, without.dataset.X)
    assert explorer.labels.drop(far).equals(without.labels)


@pytest.mark.parametrize("previews", [False, True])
def test_names_follow_their_rows_and_only_those(previews, monkeypatch):
    if previews:
        monkeypatch.setattr(rows, "PREVIEW_ROWS", (100, 100))
    explorer = ksil_viz.KSilExplorer(TABLE)
    explorer.names = {0: "A", 1: "B", 2: "C"}
    named = explorer.labels
    for seed in range(4):
        explorer.update(random_state=seed, init_method="k-means++")
        assert (explorer.labels == named).mean() > 0.9
    explorer.n_clusters = 8
    for name in explorer.names.values():
        now, then = explorer.labels == name, named == name
        assert (now & then).sum() / (now | then).sum() >= 2 / 3
    assert named.mode()[0] not in set(explorer.labels)
    explorer.update(n_clusters=3, n_init="auto", random_state=42)
    assert explorer.labels.equals(named)


def test_a_number_as_a_name_merges_nothing_by_chance():
    explorer = ksil_viz.KSilExplorer(TABLE, names={0: "3", 1: "4", 2: "5"})
    for k in range(4, 8):
        explorer.n_clusters = k
        assert explorer.labels.nunique() == k


@pytest.mark.parametrize(
    ("names", "cause"),
    [({7: "A"}, "no cluster's label"), (dict.fromkeys(range(3), "A"), "would have one name")],
)
def test_names_that_cannot_hold_leave_the_last_ones(names, cause):
    explorer = ksil_viz.KSilExplorer(TABLE, names={0: "Kept"})
    explorer.names = names
    assert (cause in explorer.error, explorer.names) == (True, {0: "Kept"})
    for bad in (["A", "B"], {0: 3}):
        with pytest.raises(ValueError, match="names must be"):
            explorer.names = bad


def test_noise_keeps_its_label_and_stays_out_of_the_scores():
    labels = np.where(np.arange(400) < 30, -1, SEGMENTS)
    inspector = ksil_viz.SilhouetteInspector(TABLE, labels)
    before = inspector.report.micro
    inspector.names = {0: "A"}
    assert (set(inspector.labels[:30]), inspector.report.micro) == ({"-1"}, before)


def test_a_finding_says_which_clusters_are_one_cloud():
    explorer = ksil_viz.KSilExplorer(oracles.blobs(1800, spread=1)[0], n_clusters=5)
    page_side.rest(explorer)
    halves = next(each["halves"] for each in explorer._descriptions["findings"] if each["halves"])
    truth = pd.Series(oracles.blobs(1800, spread=1)[1])[explorer.labels.isin(halves).to_numpy()]
    assert truth.value_counts(normalize=True).max() > 0.95


@every_widget
def test_any_name_stays_text(make, tmp_path):
    hostile = ["</script>", "$a_{$", "=1+1"]
    widget = make(names=dict(enumerate(hostile)))
    widget.figure().savefig(tmp_path / "figure.png", dpi=20)
    names = {"data": TABLE, "labels": SEGMENTS}
    exec(widget.to_code(), names)
    assert set(names["labels"].dropna()) == set(hostile)
    page = widget.to_html(tmp_path / "a.html", title=hostile[0], notes=hostile[0]).read_text(
        "utf-8"
    )
    assert page.count("</script>") == 1


def test_names_that_are_read_during_a_preview_go_by_the_final_labels():
    X = oracles.blobs(3300)[0]
    for seed in range(4):
        explorer = ksil_viz.KSilExplorer(X, random_state=seed, init_method="k-means++")
        explorer.names = {0: "a", 1: "b"}
        before = explorer.labels.str.upper()
        explorer.random_state = seed + 10
        explorer.names = {label: name.upper() for label, name in explorer.names.items()}
        named = before.isin(["A", "B"])
        assert (explorer.labels == before)[named].mean() > 0.95


def test_naming_one_labeling_keeps_the_names_of_another():
    other = np.where(SEGMENTS == 2, 2, np.arange(400) % 2)
    inspector = ksil_viz.SilhouetteInspector(TABLE, {"one": SEGMENTS, "two": other})
    inspector.names = {0: "A", 1: "B", 2: "C"}
    inspector.labeling = "two"
    assert edits(inspector) == [
        "“A” matches nothing here",
        "“B” matches nothing here",
        "Named 2 “C”",
    ]
    inspector.names = {0: "P"}
    inspector.labeling = "one"
    assert inspector.names == {0: "A", 1: "B"}
    inspector.labeling = "two"
    assert inspector.names == {0: "P"}


def test_the_label_of_the_noise_names_no_cluster():
    inspector = ksil_viz.SilhouetteInspector(TABLE, np.where(np.arange(400) < 9, -1, SEGMENTS))
    inspector.names = {0: "-1"}
    assert ("label of the noise" in inspector.error, inspector.names) == (True, {})


def test_an_empty_dict_clears_every_name_even_during_a_preview():
    X = np.random.default_rng(0).normal(size=(3200, 4))
    explorer = ksil_viz.KSilExplorer(X, n_clusters=4, n_init=1, names={0: "A"})
    explorer.n_clusters = 8
    explorer.n_clusters = 4
    assert explorer.names == {0: "A"}
    explorer.n_clusters = 8
    explorer.names = {}
    explorer.n_clusters = 4
    assert "A" not in set(explorer.labels)
