"""Whatever happens to a widget, the card, Python and the code describe one clustering."""

from contextlib import suppress
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
import traitlets
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from numpy.testing import assert_allclose, assert_array_equal

import ksil_viz
from ksil_viz.codegen import to_code
from ksil_viz.engine import rows, session, table
from tests import oracles
from tests.marks import release_only
from tests.viz import page_side

TABLE, SEGMENTS = oracles.customers(130)
TABLE = TABLE.set_axis(np.random.default_rng(0).permutation(130))
LABELS = {"planted": SEGMENTS, "channel": "channel"}
TABULAR = {
    "features": [None, ["age", "spend"], ["spend", "visits", "basket"], ["nothing"]],
    "scale": ["balanced", "robust", "minmax"],
    "missing": ["drop", "impute"],
    "x": [None, "spend", "channel"],
}
EDITING = {
    "excluded": [[], [3, 9], [999]],
    "projection": ["pca", "separating", "neighbour"],
    "color_by": ["cluster", "channel", "nothing"],
}
FITTING = {
    **TABULAR,
    "n_clusters": [2, 3, 5, 1, 500],
    "sensitivity": [0, 2, 7, -1],
    "alpha": [0, 0.5, 1],
    "init_method": ["k-means++", "random"],
    "guard": [True, False],
    "random_state": [1, 42],
}
WIDGETS = {
    "explorer": (
        lambda: ksil_viz.KSilExplorer(TABLE),
        {**FITTING, **EDITING, "n_init": ["auto", 1], "sample_size": [-1, 60, 2]},
    ),
    "player": (lambda: ksil_viz.TrajectoryPlayer(TABLE), FITTING),
    "selector": (
        lambda: ksil_viz.KSelector(TABLE, k_values=[2, 3, 4], num_samples=2),
        {
            **TABULAR,
            **EDITING,
            "n_clusters": [2, 4, 500],
            "k_values": [[2, 3], [3, 4], [1]],
            "clusterer": ["k-means", "agglomerative", "dbscan"],
            "use_lcb": [True, False],
            "criterion": ["wcss"],
        },
    ),
    "inspector": (
        lambda: ksil_viz.SilhouetteInspector(TABLE, LABELS),
        {
            **TABULAR,
            **EDITING,
            "labeling": [*LABELS, "none"],
            "cluster": [None, 1, "web"],
            "metric": ["cosine", "x"],
        },
    ),
    "lesson": (
        ksil_viz.MicroMacroLesson,
        {
            "scenario": ["balanced", "macro_misleads"],
            "imbalance": [1, 4, 0],
            "outliers": [0, 3],
            "sampling": ["all rows", "per cluster"],
            "counting": ["clusters"],
        },
    ),
}


def run(code, **names):
    namespace = {**vars(ksil_viz), "data": TABLE, "labels": LABELS, **names}
    exec(code, namespace)
    return namespace


class Person(RuleBasedStateMachine):
    choices: ClassVar[dict]
    fresh: ClassVar[dict]

    def __init__(self):
        super().__init__()
        self.widget = type(self).make()

    def teardown(self):
        self.read()
        self.widget.close()

    @rule(data=st.data(), in_page=st.booleans())
    def change(self, data, in_page):
        name = data.draw(st.sampled_from(list(self.choices)))
        value = data.draw(st.sampled_from(self.choices[name]))
        if in_page:
            page_side.change(self.widget, **{name: value})
        else:
            try:
                setattr(self.widget, name, value)
            except traitlets.TraitError:
                return
        if getattr(self.widget, name) != value and value is not None:
            assert self.widget.error, "a value was refused in silence"

    @rule(steps=st.sampled_from([1, 5, 60]))
    def step(self, steps):
        for _ in range(steps):
            if self.widget._status["next"]:
                page_side.send(self.widget, "step")

    @rule(action=st.sampled_from(["stop", "resume", "juggle", "undo", "redo"]))
    def press(self, action):
        page_side.send(self.widget, action)

    @rule(cluster=st.integers(0, 1), text=st.sampled_from(["A", "B", ""]))
    def name(self, cluster, text):
        page_side.name(self.widget, cluster, text)

    @rule(frame=st.integers(0, 6), in_page=st.booleans())
    def show_frame(self, frame, in_page):
        if in_page:
            page_side.change(self.widget, iteration=frame)
        else:
            with suppress(traitlets.TraitError):
                self.widget.iteration = frame

    @rule(cluster=st.integers(0, 1), add=st.booleans())
    def brush(self, cluster, add):
        frame = self.widget.iteration
        rows, codes, *_ = page_side.frame(self.widget, frame)
        expected = set(rows[codes == cluster]) | set(self.widget.selection if add else ())
        if self.widget._scene["preview"]:  # its bands lack most of their rows
            expected = set(self.widget.selection)
        page_side.select(self.widget, add, bands=[[cluster, 0, 1]], frame=frame, negative=False)
        assert set(self.widget.selection) == expected

    @invariant()
    def the_page_has_the_settings_or_says_that_it_is_a_preview(self):
        widget = self.widget
        if widget._scene["preview"]:
            assert widget._status["busy"] or widget._status["stopped"]
        else:
            self.compare(widget._link.session.result, fresh=False)
        if hasattr(widget, "n_clusters"):
            assert sum(map(len, widget._result["frames"]["members"])) == widget.n_clusters

    @rule()
    def read(self):
        self.compare(self.widget.result, fresh=True)
        widget, shown = self.widget, self.widget.selected_rows
        rows, codes, *_ = page_side.frame(widget, widget.iteration)
        names = pd.Series(np.array([*widget._result["frames"]["names"], "<NA>"])[codes], rows)
        assert list(shown.index) == list(widget.labels.index[widget.selection])
        seen = names.reindex(widget.selection, fill_value="<NA>")
        scored = (seen != "<NA>").to_numpy()
        assert list(map(str, shown["cluster"][scored])) == list(seen[scored])

    def compare(self, result, fresh):
        widget, report, labels = self.widget, result.report, result.labels
        rows, codes, sizes, means = page_side.frame(widget)
        assert_array_equal(codes, report.labeling.codes[rows])
        assert_array_equal(sizes, report.labeling.sizes)
        assert_allclose(means, report.means, atol=1e-9)
        assert list(map(str, labels.dropna())) == list(map(str, report.rows["cluster"].dropna()))
        code = to_code(widget._link.session.card, result)
        assert widget._about["code"] == code
        if not fresh:
            return
        assert widget.to_code() == code
        if code not in self.fresh:
            table._tables.clear()  # so that nothing is shared with the widget under test
            reopened = run("widget = " + code.splitlines()[-1][2:])["widget"]
            script = run(code.replace("best_k = ", "# "))
            self.fresh[code] = reopened.result, script
            reopened.close()
        other, script = self.fresh[code]
        assert other.settings.only(widget.card.traits) == result.settings.only(widget.card.traits)
        pd.testing.assert_series_equal(other.labels, labels)
        if "report" in script:
            assert script["report"].macro == pytest.approx(report.macro)
        else:
            pd.testing.assert_series_equal(script["labels"], labels)


@pytest.mark.parametrize(
    "previews",
    [release_only(False), True],
    ids=["small", "with previews"],
)
@pytest.mark.parametrize("name", WIDGETS)
def test_any_sequence_of_actions(name, previews, monkeypatch):
    monkeypatch.setattr(session, "STEP_SECONDS", 0)  # each step is then the shortest possible
    if previews:
        monkeypatch.setattr(rows, "PREVIEW_ROWS", (40, 40))
    make, choices = WIDGETS[name]
    machine = type(name, (Person,), {"make": staticmethod(make), "choices": choices, "fresh": {}})
    options = settings(
        max_examples=6, stateful_step_count=20, suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(machine, settings=options)
