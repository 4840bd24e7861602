"""Sample weights on the cards: offered, counted everywhere, and kept by code and by a file."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

from ksil_core import load, profile, silhouette
from ksil_viz import KSelector, KSilExplorer, SilhouetteInspector
from ksil_viz.addons.report import report_of
from tests.viz import page_side

X, GROUPS = make_blobs([120, 60, 40], centers=[[0, 9], [9, 0], [-7, -6]], random_state=0)
WEIGHTS = np.array([0.3, 1, 3.1])[GROUPS] * np.random.default_rng(0).uniform(0.8, 1.2, 220)
PLAIN = pd.DataFrame(X, columns=["x", "y"])
SURVEY = PLAIN.assign(wt=WEIGHTS)
SHARES = np.bincount(2 - GROUPS, WEIGHTS) / WEIGHTS.sum()


def counting(widget):
    return widget._result["frames"]["counting"]


def labels_of_code(widget, **names):
    exec(widget.to_code(), names)
    return names["labels"]


@pytest.mark.parametrize("features", [None, ["x", "y"]])
def test_a_likely_weight_is_offered_and_one_click_uses_it(features):
    widget = KSilExplorer(SURVEY, features, n_clusters=3)
    [doubt] = widget._doubts["doubts"]
    assert (counting(widget), doubt["answer"]) == ("unweighted", "Weigh the rows by 'wt'")
    page_side.send(widget, "replan", numbers=doubt["numbers"], values=doubt["other"])
    assert widget.result.clustering.answer.shares == pytest.approx(SHARES)
    assert (widget.sample_weight, widget.plan["wt"]["role"]) == ("wt", "weight")
    assert (counting(widget), widget._doubts["doubts"]) == ("weighted", [])
    assert "wt" not in {*widget.descriptions["column"], *widget.profile.index}
    page_side.send(widget, "undo")
    assert (widget.sample_weight, widget.result.dataset.counting) == (None, "unweighted")


@pytest.mark.parametrize(("data", "weights"), [(SURVEY, "wt"), (PLAIN, WEIGHTS)])
def test_every_figure_and_the_code_use_the_weights(data, weights):
    widget = KSilExplorer(data, n_clusters=3, sample_weight=weights)
    exact = silhouette(widget.dataset.X, widget.labels.to_numpy(), sample_weight=WEIGHTS)
    scores = widget.report.micro, widget.result.clustering.answer.micro
    assert scores == pytest.approx((exact.micro, exact.micro))
    expected = profile(PLAIN, widget.labels, sample_weight=WEIGHTS)
    assert widget.profile.to_numpy() == pytest.approx(expected.to_numpy())
    segments = report_of(widget._link.session, None, None, None)["segments"]
    assert sorted(each["share"] for each in segments) == pytest.approx(sorted(SHARES))
    widget.n_init = 1
    assert labels_of_code(widget, data=data, sample_weight=weights).equals(widget.labels)
    assert SilhouetteInspector(data, widget).report.micro == pytest.approx(widget.report.micro)
    widget.sample_weight = None
    assert widget.report.micro == pytest.approx(silhouette(widget.dataset.X, GROUPS).micro)


def test_a_bad_weight_is_refused_and_the_card_keeps_its_result():
    widget = KSilExplorer(SURVEY, n_clusters=3, sample_weight="wt")
    with pytest.raises(ValueError, match="number of 0 or more"):
        widget.sample_weight = -WEIGHTS
    assert widget.result.clustering.answer.shares == pytest.approx(SHARES)


def test_rows_of_weight_0_keep_a_label_through_edits():
    weights = np.where(np.arange(220) % 10, WEIGHTS, 0)
    widget = KSilExplorer(PLAIN, n_clusters=2, sample_weight=weights)
    assert widget.labels.notna().all()
    assert widget.report.clusters["size"].sum() == 198
    widget.split(int(widget.labels.groupby(GROUPS).first().mode()[0]), 2)
    assert widget.labels.groupby(GROUPS).nunique().tolist() == [1, 1, 1]
    widget.names = dict.fromkeys(widget.labels.unique()[:2].tolist(), "Both")
    assert widget.labels.notna().all()
    assert widget.labels.nunique() == 2
    assert widget.report.clusters["weighted_size"].sum() == pytest.approx(weights.sum())


def test_a_file_remembers_the_weight_and_its_check_says_that_it_counts_rows(tmp_path):
    model = load(KSilExplorer(SURVEY, n_clusters=3, sample_weight="wt").save(tmp_path / "a.json"))
    assert "unweighted" in model.check(SURVEY)["text"].iloc[-1]
    reopened = KSilExplorer(SURVEY, model=model)
    assert reopened.result.clustering.answer.shares == pytest.approx(SHARES)
    assert KSilExplorer(PLAIN, model=model).sample_weight is None


def test_the_selector_weighs_its_clusters_and_says_that_its_curves_are_not():
    widget = KSelector(SURVEY, k_values=[2, 3], num_samples=3, sample_weight="wt")
    assert sorted(widget.report.clusters["micro_weight"]) == pytest.approx(sorted(SHARES))
    page_side.rest(widget)
    assert "choice of k, are unweighted" in str(widget._sweep)


def test_the_selectors_k_means_has_weighted_centres():
    widget = KSelector(SURVEY, k_values=[2, 3], n_clusters=3, num_samples=3, sample_weight="wt")
    X, labels = widget.dataset.X, widget.labels.to_numpy()
    means = [np.average(X[labels == at], 0, WEIGHTS[labels == at]) for at in range(3)]
    np.testing.assert_allclose(widget.model.cluster_centers_, means, atol=1e-6)
    exec(widget.to_code(), scope := {"data": SURVEY})
    assert scope["labels"].equals(widget.labels)


def test_of_several_likely_weights_each_is_offered_alone():
    widget = KSilExplorer(SURVEY.assign(design_weight=WEIGHTS[::-1]), n_clusters=3)
    first, second = widget._doubts["doubts"]
    page_side.send(widget, "replan", numbers=second["numbers"], values=second["other"])
    assert (widget.sample_weight, widget._doubts["doubts"]) == ("design_weight", [])
    page_side.send(widget, "replan", numbers=first["numbers"], values=first["other"])
    assert (widget.sample_weight, widget.dataset.columns) == ("wt", ["x", "y"])
