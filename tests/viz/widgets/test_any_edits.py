"""Whatever a person does, each edit is where it was made whenever they return to that place."""

from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from sklearn.datasets import make_blobs

from ksil_viz import KSelector, KSilExplorer, SilhouetteInspector
from tests.viz import page_side

X, GROUPS = make_blobs([50, 40, 32, 25, 18], centers=9 * np.eye(5), random_state=3)
TABLE = pd.DataFrame(X, columns=[*"abcde"])
LABELS = {
    "planted": GROUPS,
    "coarse": np.minimum(GROUPS, 2),
    "crossed": np.where(GROUPS < 2, np.arange(len(X)) % 2, 6 - GROUPS),
}
WIDGETS = {
    "explorer": (lambda **more: KSilExplorer(TABLE, **more), "n_clusters", [5, 2, 3, 4, 7]),
    "selector": (lambda **more: KSelector(TABLE, **more), "n_clusters", [5, 2, 4, 6]),
    "inspector": (lambda **more: SilhouetteInspector(TABLE, LABELS, **more), "labeling", [*LABELS]),
}


class Person(RuleBasedStateMachine):
    """Remembers, apart from the widget, which rows they gave each name to, and where."""

    subject: ClassVar[tuple]

    def __init__(self):
        super().__init__()
        self.make, self.setting, self.places = self.subject
        self.widget = self.make(**{self.setting: self.places[0]})
        self.given = []  # (name, rows, place), where one that may have been typed over has none
        self.excluded, self.earlier, self.undone = frozenset(), [], []

    @property
    def place(self):
        return getattr(self.widget, self.setting), self.excluded

    def shown(self):
        labels = self.widget.labels.dropna().astype(str)
        return {name: frozenset(rows) for name, rows in labels.groupby(labels).groups.items()}

    def edit(self, act):
        """Do something, and tell whether it made an edit."""
        log, state = self.widget.edits, (list(self.given), self.excluded)
        act()
        if self.widget.edits == log:
            return False
        assert self.widget.edits[:-1] == log
        self.earlier, self.undone = [*self.earlier, (log, *state)], []
        return True

    @rule(data=st.data())
    def go(self, data):
        page_side.change(self.widget, **{self.setting: data.draw(st.sampled_from(self.places))})
        assert self.widget.error == ""

    @rule(data=st.data(), text=st.sampled_from(["A", "B", "C", ""]))
    def name_or_merge(self, data, text):
        names, before = self.widget._result["frames"]["names"], self.shown()
        old = data.draw(st.sampled_from(names))
        if not self.edit(lambda: page_side.name(self.widget, names.index(old), text)):
            assert self.shown() == before
            return
        if old != text:
            self.given = [
                (name, rows, None if name == old and rows & before[old] else place)
                for name, rows, place in self.given
            ]
        if text:
            rows = before[old] | before.get(text, frozenset())
            assert self.shown()[text] >= rows
            self.given.append((text, rows, self.place))

    @rule(rows=st.sets(st.integers(0, len(X) - 1), min_size=1, max_size=3))
    def exclude(self, rows):
        self.widget.selection = sorted(rows)
        if self.edit(lambda: page_side.send(self.widget, "exclude")):
            self.excluded |= rows

    @precondition(lambda self: self.earlier)
    @rule()
    def undo(self):
        self.undone.append((self.widget.edits, self.given, self.excluded))
        log, self.given, self.excluded = self.earlier.pop()
        page_side.send(self.widget, "undo")
        assert self.widget.edits == log

    @precondition(lambda self: self.undone)
    @rule()
    def redo(self):
        self.earlier.append((self.widget.edits, self.given, self.excluded))
        log, self.given, self.excluded = self.undone.pop()
        page_side.send(self.widget, "redo")
        assert self.widget.edits == log

    @invariant()
    def no_edit_is_lost(self):
        shown = self.shown()
        assert self.widget.excluded == sorted(self.excluded)
        for name, rows, place in self.given:
            if place == self.place and not rows <= shown.get(name, frozenset()):
                # Only a merge that was made elsewhere may cover it, or hold its name, for now.
                applied = [e for e in self.widget._edits["lines"] if e["kind"] == "merge"]
                others = [n for n, own in shown.items() if n == name or own & rows]
                assert any(f"“{other}”" in e["text"] for e in applied for other in others)
                assert any(f"“{name}”" in e["text"] for e in self.widget._edits["lines"])

    @invariant()
    def no_name_is_on_other_rows(self):
        for name, rows in self.shown().items():
            own = [given - self.excluded for text, given, _ in self.given if text == name]
            assert name.isdigit() or any(3 * len(rows & e) >= 2 * len(rows | e) for e in own)

    def teardown(self):
        again = self.make(**{self.setting: self.place[0]}, edits=self.widget.edits)
        assert again.labels.equals(self.widget.labels)
        for setting, excluded in {place for *_, place in self.given if place}:
            if excluded == self.excluded:
                self.widget.update(**{self.setting: setting})
                self.no_edit_is_lost()


@pytest.mark.parametrize("name", WIDGETS)
def test_any_sequence_of_edits(name):
    options = settings(
        max_examples=12,
        phases=[Phase.generate],
        stateful_step_count=25,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(type(name, (Person,), {"subject": WIDGETS[name]}), settings=options)
