import pickle

import ipywidgets
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import make_blobs

from ksil_core import CompSil, KSil
from ksil_viz import KSelector, KSilExplorer
from ksil_viz.clusterers.any_estimator import CLUSTERERS
from tests import oracles
from tests.viz import page_side

X, _ = oracles.blobs(240, k=4, spread=0.3)
QUICK = {"k_values": range(2, 6), "num_samples": 3}


def test_reading_a_result_finishes_the_sweep_without_a_page():
    selector = KSelector(X)
    assert (selector._sweep["curves"], selector._status["busy"]) == ([], True)
    assert selector.best_k == selector.n_clusters == selector.labels.nunique() == 4
    pd.testing.assert_frame_equal(selector.results, CompSil(X).get_results_dataframe())
    assert selector.verdict.startswith("k = 4 is best")
    assert selector.has_structure


def test_steps_give_the_same_table_and_a_picked_k_stays():
    selector = KSelector(X, **QUICK)
    selector.n_clusters = 3
    page_side.rest(selector)
    expected = CompSil(X, **QUICK)
    assert selector._sweep["curves"][0]["values"] == list(expected.results_df["S_mM"])
    assert selector._sweep["verdict"]["text"] == expected.verdict
    assert (selector.best_k, selector.n_clusters, selector.model.n_clusters) == (4, 3, 3)


def test_uniform_points_have_no_structure():
    selector = KSelector(np.random.default_rng(0).random((300, 2)))
    assert not selector.has_structure
    assert selector.verdict.startswith("The rows form one cloud")


def test_flows_add_up_and_agree_with_the_labels():
    selector = KSelector(X, **QUICK)
    flows = selector.flows
    assert dict(flows.groupby("k")["rows"].sum()) == {2: 240, 3: 240, 4: 240}
    sizes = flows[flows["k"] == 4].groupby("cluster")["rows"].sum()
    assert list(sizes) == list(np.bincount(selector.labels))


def test_link_ties_k_to_an_explorer():
    selector, explorer = KSelector(X, **QUICK), KSilExplorer(X)
    ipywidgets.link((selector, "n_clusters"), (explorer, "n_clusters"))
    assert selector.best_k == explorer.labels.nunique() == 4
    explorer.n_clusters = 5
    assert selector.labels.nunique() == 5


@pytest.mark.parametrize(
    "clusterer", [*CLUSTERERS, AgglomerativeClustering(linkage="average"), KSil(sensitivity=3)]
)
def test_every_clusterer_and_its_code(clusterer):
    selector = KSelector(X, clusterer=clusterer, k_values=[2, 4], num_samples=2)
    namespace = {"data": X}
    exec(selector.to_code(), namespace)
    assert namespace["best_k"] == selector.best_k == 4
    pd.testing.assert_series_equal(namespace["labels"], selector.labels)


def test_ksil_sliders_drive_the_curves():
    options = {"k_values": [3, 5], "num_samples": 2}
    selector = KSelector(X, clusterer="k-sil", **options)
    selector.sensitivity, selector.weighting, selector.alpha = 6, "exponential", 1
    model = KSil(
        3,
        "k-means++",
        silhouette_objective="micro",
        weighting="exponential",
        sensitivity=6,
        n_init=1,
        guard=True,
    )
    expected = CompSil(X, clusterer=model, **options).get_results_dataframe()
    pd.testing.assert_frame_equal(selector.results, expected)


def test_an_undefined_k_is_an_error_in_the_card():
    selector = KSelector([0, 1, 5] * 10, k_values=[2, 3, 4], n_clusters=3)
    selector.n_clusters = 4
    assert "k = 4 is undefined" in selector.error
    assert selector.labels.nunique() == selector.n_clusters == 3


FOUR = oracles.blobs(200, 6, 4, spread=0.6)[0]


def test_a_pick_holds_even_of_the_k_already_shown_or_outside_the_range():
    selector = KSelector(FOUR, k_values=range(2, 6), num_samples=2)
    for k in (2, 8):
        selector.n_clusters = k
        selector.criterion = "wcss" if k == 8 else "stability"
        assert (selector.best_k, selector.labels.nunique()) == (4, k)


def test_a_refused_value_does_not_stop_it_following_the_best_k():
    selector = KSelector(FOUR, k_values=range(2, 6), num_samples=2)
    selector.set_state({"num_samples": 0})
    assert selector.labels.nunique() == 4


def test_a_later_edit_of_the_clusterer_changes_nothing():
    noise = np.random.default_rng(0).random((80, 2))
    clusterer, options = AgglomerativeClustering(), {"k_values": [3], "num_samples": 2}
    expected = KSelector(noise, clusterer=clusterer, **options).results
    selector = KSelector(noise, clusterer=clusterer, **options)
    clusterer.set_params(linkage="single")
    pd.testing.assert_frame_equal(selector.results, expected)


def test_drawing_does_no_work():
    selector = KSelector(FOUR + 1)
    selector._repr_mimebundle_()
    assert (selector._sweep["curves"], selector._sweep["ks"]) == ([], [*range(2, 11)])


def test_a_range_that_is_too_short_comes_with_a_wider_one():
    selector = KSelector(FOUR, k_values=[2, 3], num_samples=3)
    assert "range may be too short" in selector.verdict
    page_side.change(selector, k_values=selector._sweep["verdict"]["wider"])
    assert (selector.k_values, selector.best_k, selector.n_clusters) == ([2, 3, 4, 5, 6], 4, 4)
    page_side.rest(selector)
    assert selector._sweep["verdict"]["wider"] is None


def test_the_default_range_widens_by_itself_and_a_given_one_does_not():
    grid = 9 * np.array(np.meshgrid(range(4), range(4))).reshape(2, -1).T
    rows = make_blobs(800, centers=grid, random_state=0)[0]
    selector = KSelector(rows, num_samples=1)
    assert (selector.best_k, selector.labels.nunique(), selector.k_values[-1]) == (16, 16, 18)
    assert KSilExplorer(rows, n_clusters="auto").n_clusters == 16
    selector.k_values = range(2, 11)
    assert selector.best_k <= selector.k_values[-1] == 10
    assert "k_values=[2, 3, 4, 5, 6, 7, 8, 9, 10]" in selector.to_code().splitlines()[-1]
    selector.k_values = None
    assert selector.best_k == 16


def test_levels_reach_the_page_beside_the_composites_peak():
    selector = KSelector(oracles.nested(2, 3)[0], num_samples=2)
    assert (selector.best_k, selector.levels) == (6, [2, 6])
    page_side.rest(selector)
    assert selector._sweep["verdict"]["levels"] == [2, 6]
    assert selector._sweep["curves"][0]["best"] == selector.results["S_mM"].idxmax() == 2


def test_auto_moves_the_explorers_slider_once():
    table = oracles.nested(2, 3)[0]
    explorer = KSilExplorer(table)
    page_side.rest(explorer)
    assert (explorer.n_clusters, explorer._k_curve["recommended"]) == (3, 6)
    assert all(curve["best"] is None for curve in explorer._k_curve["curves"])
    page_side.change(explorer, n_clusters="auto")
    assert explorer.n_clusters == explorer.labels.nunique() == 6
    assert "n_clusters=6" in explorer.to_code().splitlines()[-1]
    explorer.features = ["a"]
    assert explorer.labels.nunique() == 6


def test_a_far_row_takes_no_cluster_and_is_named():
    rows = np.r_[make_blobs(57, centers=[[0, 0], [6, 0], [3, 5]], random_state=0)[0], [[25, 25]]]
    selector = KSelector(pd.DataFrame(rows, columns=["x", "y"]))
    assert selector.best_k == 3
    assert "'x' is 25 in row 57" in selector.report.findings[0]


@pytest.mark.parametrize("clusterer", ["k-means", "k-sil", "gaussian mixture"])
def test_its_model_labels_the_raw_table(penguins, clusterer):
    selector = KSelector(penguins, clusterer=clusterer, n_clusters=3)
    model, raw = selector.model, penguins.loc[selector.dataset.index]
    for each in (model, pickle.loads(pickle.dumps(model))):
        for rows in (raw, selector.dataset.X):
            assert list(each.predict(rows)) == list(selector.labels.dropna())
    table = raw[oracles.MEASUREMENTS]
    assert list(model.fit(table).predict(table)) == list(clone(model).fit(table).predict(table))


def test_a_ksil_that_is_set_later_moves_the_sliders_too():
    selector = KSelector(X, clusterer=KSil(sensitivity=3, n_init=1), k_values=[2, 3], num_samples=1)
    selector.clusterer = KSil(sensitivity=5, n_init=1)
    assert selector.sensitivity == selector.model.sensitivity == 5


def test_the_findings_agree_with_the_verdict_on_a_close_call(penguins):
    selector = KSelector(penguins)
    assert "separate or distinct, and stable" in selector.verdict
    assert "one cloud" not in " ".join(selector.report.findings)


def test_the_cards_reuse_the_tests_of_the_verdict(monkeypatch):
    selector = KSelector(X, **QUICK)
    assert selector.verdict.startswith("k = 4 is best")
    monkeypatch.setattr("ksil_core.selection.stability._refit", pytest.fail)
    monkeypatch.setattr("ksil_viz.addons.splits.find_inner_gaps", pytest.fail)
    assert selector.stability.tolist() == [1, 1, 1, 1]
    page_side.rest(selector)
    assert "inside" not in [each["kind"] for each in selector._descriptions["findings"]]
    monkeypatch.undo()
    selector.n_clusters = 2
    page_side.rest(selector)
    assert "inside" in [each["kind"] for each in selector._descriptions["findings"]]
