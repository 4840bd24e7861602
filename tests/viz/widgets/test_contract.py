"""What all five widgets promise."""

import base64
import gc
import weakref

import numpy as np
import pandas as pd
import polars as pl
import pytest
import traitlets
from matplotlib.figure import Figure
from scipy import sparse

import ksil_viz as viz
from ksil_core import prepare
from tests import oracles
from tests.viz import page_side

X, LABELS = oracles.blobs(90, 3, 3)
TABLE_WIDGETS = {
    "explorer": viz.KSilExplorer,
    "selector": lambda data, **more: viz.KSelector(data, k_values=[2, 3], num_samples=2, **more),
    "inspector": lambda data, **more: viz.SilhouetteInspector(data, LABELS, **more),
    "player": viz.TrajectoryPlayer,
}
WIDGETS = {
    **TABLE_WIDGETS,
    "lesson": lambda data, **more: viz.MicroMacroLesson(data, LABELS, **more),
}
every_widget = pytest.mark.parametrize("make", WIDGETS.values(), ids=WIDGETS)
table_widgets = pytest.mark.parametrize("make", TABLE_WIDGETS.values(), ids=TABLE_WIDGETS)


def table(index=None):
    frame = pd.DataFrame(X, columns=oracles.HOSTILE).assign(note="text")
    frame.iloc[4, [0, 2]] = np.nan
    return frame if index is None else frame.set_axis(index)


@every_widget
@pytest.mark.parametrize(
    "index",
    [
        np.arange(90)[::-1],
        np.arange(90) % 4,
        pd.MultiIndex.from_product([range(30), oracles.HOSTILE]),
    ],
    ids=["reversed", "duplicated", "two-level"],
)
def test_results_line_up_with_the_input(make, index):
    frame = table(index)
    widget = make(frame)
    widget.update(selection=np.array([7, 4, 2]), iteration=widget.result.clustering.best)
    assert widget.labels.index.equals(frame.index)
    assert widget.report.rows.index.equals(frame.index)
    assert list(np.flatnonzero(np.isnan(widget.report.values))) == [4]
    rows = widget.selected_rows
    pd.testing.assert_frame_equal(rows[frame.columns], frame.iloc[[2, 4, 7]])
    np.testing.assert_array_equal(rows["silhouette"], widget.report.values[[2, 4, 7]])
    kept = widget.labels.iloc[widget.dataset.positions].to_numpy(int)
    np.testing.assert_allclose(
        np.delete(widget.report.values, 4), oracles.silhouettes(widget.dataset.X, kept), atol=1e-9
    )


@every_widget
@pytest.mark.parametrize(
    "data",
    [
        X[:, 0].tolist(),
        np.tile(X, 40).astype(np.float32),
        sparse.csr_matrix(np.maximum(X, -0.5) + 0.5),
        pl.DataFrame(X),
        prepare(table(), scale="robust"),
        pd.DataFrame(X, columns=pd.date_range("2024", periods=3)),
        pd.DataFrame(X, columns=pd.MultiIndex.from_product([["a"], [*"xyz"]])),
    ],
    ids=["one feature", "wide", "sparse", "polars", "Dataset", "date columns", "two-level columns"],
)
def test_every_kind_of_input_and_the_code_that_reproduces_it(make, data):
    widget = make(data)
    namespace = {"data": data, "labels": LABELS}
    exec(widget.to_code(), namespace)
    if "report" in namespace:
        np.testing.assert_array_equal(namespace["report"].values, widget.report.values)
    else:
        pd.testing.assert_series_equal(namespace["labels"], widget.labels)
    assert widget.error == ""


@every_widget
def test_pictures_and_repr(make):
    widget = make(table())
    bundle, _ = widget._repr_mimebundle_()
    assert base64.b64decode(bundle["image/png"]).startswith(b"\x89PNG")
    assert "application/vnd.jupyter.widget-view+json" in bundle
    assert isinstance(widget.figure(), Figure)
    assert repr(widget).startswith(type(widget).__name__)


@every_widget
def test_bad_keywords_and_selections_raise(make):
    with pytest.raises(TypeError, match="'colour'"):
        make(X, colour="red")
    widget = make(X, selection=X[:, 0] > 0)
    for bad in ([90], [-1], [0.5], ["a"]):
        with pytest.raises(traitlets.TraitError, match="row positions"):
            widget.selection = bad
    assert widget.selection == list(np.flatnonzero(X[:, 0] > 0))
    widget.selection = []
    assert widget.selected_rows.empty


@every_widget
def test_every_setting_has_an_ipywidget(make):
    widget = make(table())
    before = widget.result.settings
    assert len(widget.controls(*widget.card.controls).children) == len(widget.card.controls)
    assert widget.result.settings == before


@every_widget
def test_closing_frees_the_data(make):
    widget = make(table().assign(note="of this test alone"))
    widget.figure()
    held = [weakref.ref(widget.dataset), weakref.ref(widget.dataset.source)]
    widget.close()
    gc.collect()
    assert [each() for each in held] == [None, None]
    with pytest.raises(RuntimeError, match="closed"):
        _ = widget.labels


@table_widgets
def test_columns_switch_and_a_failure_keeps_the_last_result(make):
    widget = make(table(), x=oracles.HOSTILE[0])
    widget.features = oracles.HOSTILE[1:]
    assert (widget.error, widget.x, widget.dataset.X.shape[1]) == ("", oracles.HOSTILE[0], 2)
    good = widget.report.micro
    widget.features = ["nothing"]
    assert "'nothing', which is not a column" in widget.error
    assert (widget.report.micro, widget.features) == (good, oracles.HOSTILE[1:])
    widget.features = oracles.HOSTILE
    assert widget.error == ""


@table_widgets
def test_a_later_edit_of_the_table_changes_nothing(make):
    frame = table()
    widget = make(frame, selection=[0])
    frame.iloc[:, :3] = 0.0
    widget.scale = "robust"
    assert widget.error == ""
    assert widget.selected_rows.iloc[0, 0] == X[0, 0]


def test_limits_are_refused():
    with pytest.raises(ValueError, match="limit of 5,000,000"):
        viz.KSilExplorer(np.zeros((5_000_001, 1), np.float32))
    with pytest.raises(ValueError, match="limit of 1,000"):
        viz.SilhouetteInspector(np.arange(2400.0), np.arange(2400) // 2)


@every_widget
def test_a_mask_is_aligned_by_index_and_may_have_gaps(make):
    frame = table(np.arange(90)[::-1])
    widget = make(frame)
    widget.selection = frame.iloc[:, 0].astype("Float64").sort_values() > 0
    assert widget.selection == list(np.flatnonzero(frame.iloc[:, 0] > 0))


@table_widgets
def test_notes_on_columns_left_out_last_until_the_columns_are_chosen(make):
    for data in (table(), prepare(table())):
        widget = make(data)
        widget.scale = "robust"
        assert "Left out as constant: 'note'." in page_side.notes(widget)


@table_widgets
def test_datasets_share_one_copy_of_the_table(make):
    widget = make(table())
    source = widget.dataset.source
    widget.features = oracles.HOSTILE[1:]
    assert widget.dataset.source is source


@every_widget
def test_code_for_a_pivot_table(make):
    columns = pd.MultiIndex.from_product([["sales"], pd.date_range("2024", periods=3)])
    namespace = {"data": pd.DataFrame(X, columns=columns), "labels": LABELS}
    widget = make(namespace["data"])
    exec(widget.to_code(), namespace)
    np.testing.assert_array_equal(namespace["dataset"].X, widget.dataset.X)


@every_widget
def test_an_index_selects_by_label(make):
    frame = table(np.random.default_rng(0).permutation(90))
    widget = make(frame)
    widget.selection = frame.index[[7, 2]]
    assert widget.selection == [2, 7]
    with pytest.raises(traitlets.TraitError, match="'90', which is not in the index"):
        widget.selection = pd.Index([90])


@pytest.mark.parametrize("name", ["explorer", "selector", "player"])
def test_editing_a_model_changes_no_other_widget(name):
    edited = WIDGETS[name](X).model
    centers, labels = edited.cluster_centers_.copy(), edited.labels_.copy()
    edited.cluster_centers_ *= 100
    edited.labels_[:] = 0
    other = WIDGETS[name](X)
    assert np.array_equal(other.model.cluster_centers_, centers)
    assert np.array_equal(other.labels, labels)


@pytest.mark.parametrize(("name", "scale"), [("explorer", "balanced"), ("inspector", "none")])
def test_the_reopening_line_overrides_a_datasets_own_scaling(name, scale):
    widget = WIDGETS[name](prepare(table(), scale="robust"))
    widget.scale = scale
    assert f"scale={scale!r}" in widget.to_code().partition("To reopen")[2]
