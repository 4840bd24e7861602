"""What a move, a pin and the tracks say, against fits made one by one."""

import io
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.cluster import DBSCAN, KMeans
from sklearn.metrics import silhouette_samples

from ksil_core import KSil, migration, prepare
from ksil_viz import KSelector, KSilExplorer, SilhouetteInspector, plot_flow, plot_sensitivity
from tests import oracles
from tests.oracles import MEASUREMENTS, unpack
from tests.viz import page_side

TABLE = pd.DataFrame(
    oracles.blobs(240, 3, 4, spread=3.5)[0], [f"c{at}" for at in range(240)], list("xyz")
)
X = prepare(TABLE).X


def labels_of(n_clusters=4, rows=X, sensitivity=2, **more):
    return (
        KSil(n_clusters, init_method="k-means++", sensitivity=sensitivity, **more).fit(rows).labels_
    )


def differing(before, after):
    """Try every pairing of the clusters, and keep the one that leaves the fewest rows over."""
    k = max(before.max(), after.max()) + 1
    ways = (np.flatnonzero(np.array(way)[before] != after) for way in permutations(range(k)))
    return min(ways, key=len)


def moved_in(payload, widget):
    """Give the rows that the page marks, which it finds by their clusters' slots."""
    rows, codes, *_ = page_side.frame(widget)
    slots = np.array(widget._result["frames"]["slots"])
    return rows[np.array(payload["slots"])[unpack(payload["codes"])] != slots[codes]]


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(3, 5), st.sampled_from([0.5, 4, 9]), st.sampled_from(["power", "exponential"]))
def test_changes_from_a_pin_are_those_between_two_fits(k, sensitivity, weighting):
    explorer = KSilExplorer(TABLE, n_clusters=4)
    explorer.pin()
    explorer.update(n_clusters=k, sensitivity=sensitivity, weighting=weighting)
    before, after = labels_of(), labels_of(k, sensitivity=sensitivity, weighting=weighting)
    rows, changes = differing(before, after), explorer.changes
    assert changes.index.tolist() == TABLE.index[rows].tolist()
    assert changes["after"].tolist() == explorer.labels.iloc[rows].tolist()
    assert (changes["before"] != changes["after"]).all()
    assert_allclose(changes["silhouette_before"], silhouette_samples(X, before)[rows], atol=1e-6)
    assert_allclose(changes["silhouette_after"], silhouette_samples(X, after)[rows], atol=1e-6)
    assert moved_in(explorer._baseline, explorer).tolist() == rows.tolist()
    page_side.select(explorer, group={"since": "baseline"})
    assert explorer.selection == rows.tolist()


def test_without_a_pin_the_comparison_is_with_k_means(penguins):
    explorer = KSilExplorer(penguins, MEASUREMENTS, n_clusters=4, sensitivity=7)
    dataset = explorer.dataset
    kmeans = KMeans(4, n_init=10, random_state=0).fit_predict(dataset.X)
    rows = dataset.positions[differing(kmeans, labels_of(4, dataset.X, 7))]
    assert explorer.changes.index.tolist() == rows.tolist() != []
    explorer.pin()
    assert explorer.changes.empty
    explorer.unpin()
    assert len(explorer.changes) == len(rows)


def test_a_drag_is_one_move():
    explorer = KSilExplorer(TABLE, n_clusters=3)
    assert explorer._moved is None
    page_side.change(explorer, n_clusters=4)
    page_side.send(explorer, "change", values={"n_clusters": 5}, continues=True)
    assert explorer._moved["settings"] == {"n_clusters": [3, 5]}
    rows = differing(labels_of(3), labels_of(5)).tolist()
    assert moved_in(explorer._moved, explorer).tolist() == rows
    page_side.select(explorer, group={"since": "move"})
    assert explorer.selection == rows


def test_a_move_of_no_row_says_why():
    explorer = KSilExplorer(oracles.three_groups()[0], sensitivity=0)
    explorer.alpha = 1
    assert explorer._moved["reason"] == "the same iteration won"
    explorer.weighting = "exponential"
    assert "sensitivity 0" in explorer._moved["reason"]
    skewed = np.random.default_rng(5).lognormal(size=(150, 2))
    explorer = KSilExplorer(skewed, n_clusters=2, scale="none", sensitivity=7)
    explorer.sensitivity = 9
    assert explorer._moved["reason"] == "the guard held"
    explorer.guard = False
    assert len(moved_in(explorer._moved, explorer)) > 0


def test_one_click_goes_back_to_the_pin_and_its_colours():
    explorer = KSilExplorer(TABLE, n_clusters=5, weighting="exponential")
    page_side.send(explorer, "pin")
    labels, colours = explorer.labels, page_side.colours(explorer)
    explorer.update(n_clusters=2, init_method="random", alpha=0.5)
    explorer.update(features=["x", "y"], column_weights={"x": 3})
    page_side.send(explorer, "back")
    assert explorer.error == ""
    assert explorer.labels.equals(labels)
    assert page_side.colours(explorer) == colours
    assert explorer._baseline["settings"] == {}


def test_the_changes_can_be_downloaded(monkeypatch):
    explorer, files = KSilExplorer(TABLE, n_clusters=4), []
    monkeypatch.setattr(explorer, "send", lambda _, buffers: files.extend(buffers))
    page_side.send(explorer, "changes", text="baseline")
    table = pd.read_csv(io.BytesIO(files[0]), index_col="row")
    pd.testing.assert_frame_equal(table, explorer.changes, check_names=False, check_dtype=False)


def test_scores_in_another_space_are_not_compared():
    explorer = KSilExplorer(TABLE)
    explorer.pin()
    explorer.n_clusters = 4
    assert not explorer._baseline["is_other_space"]
    explorer.features = ["x", "y"]
    assert explorer._baseline["is_other_space"]


def test_rows_that_one_side_lacks_are_no_changes():
    explorer = KSilExplorer(oracles.three_groups()[0])
    explorer.pin()
    explorer.excluded = [0, 1, 2]
    assert explorer.changes.empty
    assert sum(rows for _, to, rows in explorer._baseline["streams"] if to == -2) == 3


def test_last_quarters_labels_as_the_pin():
    explorer = KSilExplorer(TABLE, n_clusters=4)
    last = explorer.labels.map("segment {}".format).iloc[10:]
    last.iloc[:3] = last.iloc[:3].map(lambda own: next(e for e in last.unique() if e != own))
    last = pd.concat([last, pd.Series({"lost": "segment 0", "lost too": "closed"})]).iloc[::-1]
    explorer.pin(last)
    assert explorer.changes["before"].to_dict() == last[["c10", "c11", "c12"]].to_dict()
    pin, now = explorer._baseline, explorer._result["frames"]["names"]
    table = migration(last, explorer.labels.astype(str))
    assert sum(rows for *_, rows in pin["streams"]) == table.sum().sum() == 242
    for source, target, rows in pin["streams"]:
        line = "(new)" if source < 0 else pin["names"][source]
        assert table.loc[line, "(gone)" if target < 0 else now[target]] == rows
    page_side.select(explorer, group={"since": "baseline", "stream": [-2, 0]})
    assert explorer.selection == np.flatnonzero(explorer.labels.iloc[:10] == 0).tolist() != []


def test_the_selector_and_the_inspector_pin_too():
    selector = KSelector(TABLE, k_values=range(2, 5), n_clusters=2)
    before = selector.labels.to_numpy()
    selector.pin()
    selector.n_clusters = 4
    assert len(selector.changes) == len(differing(before, selector.labels.to_numpy())) > 0
    groups = labels_of()
    other = np.where(np.arange(240) < 8, -1, (groups + 1) % 4)
    inspector = SilhouetteInspector(X, {"one": groups, "other": other}, labeling="one")
    inspector.labeling = "other"
    assert inspector.changes["after"].to_dict() == dict.fromkeys(range(8), -1)


def test_the_curve_is_that_of_single_fits():
    explorer = KSilExplorer(TABLE, n_clusters=4, alpha=0.25)
    curve, plain = explorer.sensitivity_curve, labels_of(sensitivity=0)
    assert (len(curve), curve.columns.name) == (42, None)
    for line in curve.iloc[::5].itertuples():
        own = {"sensitivity": line.sensitivity, "weighting": line.weighting, "alpha": 0.25}
        labels = labels_of(silhouette_objective="convex", **own)
        values = silhouette_samples(X, labels)
        micro, macro = values.mean(), oracles.macro(values, labels)
        assert_allclose([line.micro, line.macro], [micro, macro], atol=1e-6)
        assert line.objective == pytest.approx(0.25 * micro + 0.75 * macro, abs=1e-6)
        assert line.changed == len(differing(plain, labels)) / 240
    assert curve["changed"].max() > 0
    power, exponential, best = plot_sensitivity(curve).lines
    assert_allclose(np.r_[power.get_ydata(), exponential.get_ydata()], curve["objective"])
    assert best.get_ydata()[0] == curve["objective"].max()


@pytest.mark.release
def test_a_stop_that_is_worked_out_fits_nothing(monkeypatch):
    explorer = KSilExplorer(TABLE + 1, n_clusters=4)
    page_side.rest(explorer)
    frames = [stop["frame"] for stop in explorer._objective_track["stops"]]
    monkeypatch.setattr("ksil_viz.clusterers.ksil_run.fit_ksil", None)
    explorer.alpha = 0.35
    assert explorer.model.history_.best_iteration == frames[7]
    explorer.update(alpha=0, sensitivity=6.5, weighting="exponential")
    assert explorer.error == ""
    explorer.sensitivity = 6.4
    assert "TypeError" in explorer.error


def test_a_large_tables_curve_says_that_it_is_of_a_sample():
    curve = KSilExplorer(oracles.three_groups(3100)[0]).sensitivity_curve
    assert curve.columns.name.startswith("on a sample of")
    assert "sample" in plot_sensitivity(curve).get_xlabel()


def test_an_inspector_of_an_explorer_has_its_rows_and_edits(penguins):
    explorer = KSilExplorer(penguins, MEASUREMENTS, n_clusters=4, column_weights={"body_mass_g": 2})
    explorer.excluded, explorer.names = [5, 6], {0: "Small", 2: "Large", 3: "Large"}
    inspector = SilhouetteInspector(penguins, explorer)
    pd.testing.assert_series_equal(inspector.labels, explorer.labels)
    assert_allclose(inspector.report.values, explorer.report.values, atol=1e-6)
    assert len(explorer.descriptions)  # the explorer's tables come with those
    assert explorer._diagnosis["leaning"] == inspector._diagnosis["leaning"]
    of_noise = SilhouetteInspector(X, DBSCAN(0.5).fit(X))
    assert SilhouetteInspector(X, of_noise).report.micro == pytest.approx(of_noise.report.micro)


LABELS = st.dictionaries(st.integers(0, 12), st.sampled_from(["a", "b", "c", None]), max_size=12)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(LABELS, LABELS)
def test_migration_is_the_cross_table_of_an_outer_join(before, after):
    before, after = pd.Series(before | {99: "a"}), pd.Series({99: "b"} | after)
    both = pd.concat([before, after], axis=1).dropna(how="all")
    expected = pd.crosstab(both[0].fillna("(new)"), both[1].fillna("(gone)"))
    table = migration(before, after)
    assert (table.index[-1], table.columns[-1]) == ("(new)", "(gone)")
    assert table.to_dict() == expected.reindex_like(table).fillna(0).to_dict()
    assert table.sum().sum() == len(both)


@pytest.mark.parametrize(
    ("after", "cause"),
    [
        (pd.Series(["a", "b"], ["1", "2"]), "No row is in both"),
        (pd.Series(["a", "b"], [1, 1]), "twice"),
        (["a", "b"], "must be Series"),
    ],
)
def test_migration_names_what_it_cannot_line_up(after, cause):
    with pytest.raises(ValueError, match=cause):
        migration(pd.Series(["a", "b"], [1, 2]), after)


def test_the_flow_names_each_node_with_its_rows():
    before = pd.Series({1: "Loyal", 2: "Loyal", 3: "Lapsed"})
    after = pd.Series({1: "Loyal", 2: "Lapsed", 4: "Loyal"})
    left, right = (
        {each.get_text() for each in ax.get_yticklabels()}
        for ax in plot_flow(before, after).figure.axes
    )
    assert left == {"Loyal (2)", "Lapsed (1)", "(new) (1)"}
    assert right == {"Loyal (2)", "Lapsed (1)", "(gone) (1)"}
