"""A large table answers at once from a sample, and Python only ever gets the final result."""

import gc
import logging
import tracemalloc
from collections import OrderedDict

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.optimize import linear_sum_assignment

import ksil_viz as viz
from ksil_core import KSil, cache
from ksil_viz.engine import session
from tests import oracles
from tests.viz import page_side

X, LABELS = oracles.blobs(12_000, 4, 4, spread=1.5)
WIDGETS = {
    "explorer": lambda data: viz.KSilExplorer(data, n_clusters=4),
    "player": lambda data: viz.TrajectoryPlayer(data, n_clusters=4, init_method="k-means++"),
    "selector": lambda data: viz.KSelector(data, k_values=[3, 4], num_samples=1, n_clusters=4),
    "inspector": lambda data: viz.SilhouetteInspector(data, LABELS),
    "lesson": lambda data: viz.MicroMacroLesson(data, LABELS),
}


@pytest.fixture
def data():
    """A table that no other widget has seen, so that no work is known already."""
    return X + np.random.default_rng().random()


@pytest.mark.parametrize("make", WIDGETS.values(), ids=WIDGETS)
def test_a_preview_comes_first_and_the_clusters_then_open_in_order(make, data, monkeypatch):
    monkeypatch.setattr(session, "STEP_SECONDS", 0)
    widget = make(data)
    assert (widget._scene["preview"], widget._status["busy"]) == (True, True)
    assert len(page_side.frame(widget)[0]) < 2_000
    axes, steps = widget._scene["axes"], 0
    while widget._status["next"] == "result":
        page_side.send(widget, "step")
        steps += 1
    assert steps > 5
    assert (widget._scene["preview"], widget._scene["axes"]) == (False, axes)
    assert (order := widget._result["frames"]["order"]) == sorted(order)
    assert widget.labels.notna().sum() == len(X)


@pytest.mark.parametrize("name", ["explorer", "player"])
def test_after_a_change_a_previews_clusters_keep_their_colours(name, data):
    widget = WIDGETS[name](data)
    assert widget.result.final
    page_side.change(widget, random_state=7)
    assert widget._scene["preview"]
    before = page_side.colours(widget)
    assert widget.result.final
    after = page_side.colours(widget)
    shared = pd.crosstab(list(before.values()), [[after[row] for row in before]]).to_numpy()
    most = shared[linear_sum_assignment(shared, maximize=True)].sum()
    assert sum(after[row] == colour for row, colour in before.items()) >= 0.95 * most


def test_a_change_cancels_the_work_and_the_result_owes_nothing_to_previews(data):
    explorer = viz.KSilExplorer(data)
    for k in (5, 2, 6):
        page_side.change(explorer, n_clusters=k)
        page_side.send(explorer, "step")
    page_side.change(explorer, sensitivity=1)
    page_side.send(explorer, "stop")
    assert (explorer._status["stopped"], explorer._status["next"]) == (True, "")
    assert_array_equal(explorer.labels, KSil(6, "k-means++", sensitivity=1).fit_predict(data))
    assert not explorer._status["stopped"]


def test_a_cluster_of_one_row_in_a_thousand_is_in_the_preview_and_the_result():
    rng = np.random.default_rng(0)
    centers = np.array([[0, 0], [40, 0], [0, 40], [20, 20]])
    groups = rng.permutation(np.repeat([0, 1, 2, 3], [66_600] * 3 + [200]))
    explorer = viz.KSilExplorer(centers[groups] + rng.normal(size=(200_000, 2)), n_clusters=4)
    rows, codes, *_ = page_side.frame(explorer)
    assert explorer._scene["preview"]
    assert set(groups[rows[codes == np.bincount(codes).argmin()]]) == {3}
    assert sorted(explorer.labels.value_counts()) == [200, 66_600, 66_600, 66_600]


def test_a_failure_after_the_preview_takes_the_change_back(data, monkeypatch, caplog):
    explorer = viz.KSilExplorer(data)
    good = explorer.labels
    page_side.change(explorer, n_clusters=5)
    with monkeypatch.context() as patch, caplog.at_level(logging.ERROR, "ksil_viz"):
        patch.setattr("ksil_core.fitting.all_rows.label_run", lambda *_: 1 / 0)
        while not explorer.error and explorer._status["next"] == "result":
            page_side.send(explorer, "step")
    assert "taken back. Unexpected ZeroDivisionError" in explorer.error
    assert caplog.records[0].exc_info[0] is ZeroDivisionError
    assert explorer.n_clusters == 3
    pd.testing.assert_series_equal(explorer.labels, good)


def test_running_a_cell_again_holds_nothing_twice():
    table = pd.DataFrame(oracles.blobs(20_000, 40, 3)[0])
    widgets = [viz.KSilExplorer(table)]
    widgets[0].result  # noqa: B018
    tracemalloc.start()
    for _ in range(3):
        widgets.append(viz.KSilExplorer(table.copy()))
        widgets[-1].result  # noqa: B018
    gc.collect()
    added = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert added < 3 * table.to_numpy().nbytes / 2  # all that is left is what each page is sent
    assert len({id(each.result.clustering) for each in widgets}) == 1


@pytest.fixture
def small_budget(monkeypatch):
    monkeypatch.setattr(cache, "BUDGET_BYTES", 4 * 2**20)
    monkeypatch.setattr(cache, "_recent", OrderedDict())


def test_a_small_value_outlasts_large_ones_that_came_later(small_budget):
    memo = cache.Memo()
    memo.get("preview", lambda: np.ones(10))
    for key in range(5):
        memo.get(key, lambda: np.ones(2**17))
    assert (memo.find("preview") is None, memo.find(0) is None) == (False, True)


def test_all_memos_share_one_budget(small_budget):
    memos, held = [cache.Memo(), cache.Memo()], np.ones(2**17)
    memos[0].get("held", lambda: held)
    memos[0].get("huge", lambda: np.ones(2**18))
    assert memos[0].find("huge") is None
    for key in range(10):
        memos[key % 2].get(key, lambda: np.ones(2**17))
    assert [key for key in range(10) if memos[key % 2].find(key) is not None] == [6, 7, 8, 9]
    assert memos[0].get("held", pytest.fail) is held


@pytest.mark.parametrize("value", [None, "text", {"a": 1}, (1, np.ones(2))])
def test_a_memo_keeps_values_that_cannot_be_weakly_referenced(value):
    memo = cache.Memo()
    assert memo.get("key", lambda: value) is memo.get("key", pytest.fail) is value
    assert memo.find("key") is value


def test_no_selection_holds_only_a_previews_rows(data):
    inspector = WIDGETS["inspector"](data)
    page_side.select(inspector, group={"cluster": 1})
    assert (inspector.selection, "only a sample" in inspector.error) == ([], True)
    page_side.rest(inspector)
    page_side.select(inspector, group={"cluster": 1})
    assert (inspector.selection, inspector.error) == (np.flatnonzero(LABELS == 1).tolist(), "")
