"""Whatever a person does, each edit is where it was made whenever they return to that place."""

import json
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from sklearn.datasets import make_blobs

from ksil_viz import KSelector, KSilExplorer, SilhouetteInspector
from tests.marks import release_only
from tests.viz import page_side

X, GROUPS = make_blobs([60, 48, 38, 30, 22], centers=9 * np.eye(5), random_state=3)
EVERYONE = pd.DataFrame(X, columns=[*"abcde"])
AT_FIRST, JOINING = 165, 11
LABELS = {
    "planted": GROUPS,
    "coarse": np.minimum(GROUPS, 2),
    "crossed": np.where(GROUPS < 2, np.arange(len(X)) % 2, 6 - GROUPS),
}


def table_of(people, has_ids):
    """Its index only counts, so it does not give away who is who."""
    table = EVERYONE.loc[people].reset_index(drop=True)
    return table.assign(person_id=[f"p{n}" for n in people]) if has_ids else table


def inspector(table, people, **more):
    return SilhouetteInspector(table, {name: own[people] for name, own in LABELS.items()}, **more)


WIDGETS = {
    "explorer": (
        lambda table, _, **more: KSilExplorer(table, **more),
        "n_clusters",
        [5, 2, 3, 4, 7],
    ),
    "selector": (lambda table, _, **more: KSelector(table, **more), "n_clusters", [5, 2, 4, 6]),
    "inspector": (inspector, "labeling", [*LABELS]),
}


class Person(RuleBasedStateMachine):
    """Remembers, apart from the widget, which rows they gave each name to, and where."""

    subject: ClassVar[tuple]

    def __init__(self):
        super().__init__()
        self.make, self.setting, self.places = self.subject
        self.given = []  # (name, rows, place), where one that may have been typed over has none
        self.excluded, self.earlier, self.undone = frozenset(), [], []

    @initialize(has_ids=st.booleans())
    def begin(self, has_ids):
        self.people, self.has_ids = np.arange(AT_FIRST), has_ids
        self.widget = self.opened(self.people, **{self.setting: self.places[0]})

    def opened(self, people, **more):
        return self.make(table_of(people, self.has_ids), people, **more)

    def reopen(self, people):
        """Pass the edits to a new card, as a cell does."""
        edits = json.loads(json.dumps(self.widget.edits))
        self.widget = self.opened(people, **{self.setting: self.place[0]}, edits=edits)
        self.people, self.undone = people, []

    @property
    def place(self):
        return getattr(self.widget, self.setting), self.excluded, len(self.people)

    def shown(self):
        labels = self.widget.labels.set_axis(self.people).dropna().astype(str)
        return {name: frozenset(rows) for name, rows in labels.groupby(labels).groups.items()}

    def named(self):
        return {name: rows for name, rows in self.shown().items() if not name.isdigit()}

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

    @rule(rows=st.sets(st.integers(0, AT_FIRST - 1), min_size=1, max_size=3))
    def exclude(self, rows):
        self.widget.selection = np.isin(self.people, list(rows))
        if self.edit(lambda: page_side.send(self.widget, "exclude")):
            self.excluded |= rows

    @rule(column=st.sampled_from("abc"))
    def sort(self, column):
        before, log = self.named(), self.widget.edits
        self.reopen(EVERYONE.loc[self.people].sort_values(column).index.to_numpy())
        assert (self.named(), self.widget.edits) == (before, log)

    @precondition(lambda self: len(self.people) < len(X))
    @rule()
    def add_rows(self):
        people = np.r_[len(self.people) + np.arange(JOINING), self.people]
        if self.widget.edits and not self.has_ids:
            with pytest.raises(ValueError, match="made on other rows"):
                self.reopen(people)
            return
        self.reopen(people)
        log = self.widget.edits
        self.earlier = [(log[:at], *state) for at, (_, *state) in enumerate(self.earlier)]

    @rule()
    def rerun_and_restore(self):
        before, kept = self.shown(), json.loads(json.dumps(self.widget._kept))
        self.widget, self.undone = self.opened(self.people, **{self.setting: self.places[0]}), []
        page_side.send(self.widget, "restore", values=kept)
        assert (self.widget.error, self.shown(), self.widget.edits) == ("", before, kept["edits"])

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
        assert set(self.people[self.widget.excluded]) == self.excluded
        for name, rows, place in self.given:
            if place == self.place and not rows <= shown.get(name, frozenset()):
                # Only a merge that was made elsewhere may cover it, or hold its name, for now.
                applied = [e for e in self.widget._edits["lines"] if e["kind"] == "merge"]
                others = [n for n, own in shown.items() if n == name or own & rows]
                assert any(f"“{other}”" in e["text"] for e in applied for other in others)
                assert any(f"“{name}”" in e["text"] for e in self.widget._edits["lines"])

    @invariant()
    def no_name_is_on_other_rows(self):
        # Among other rows, a sample stands for a large cluster.
        least = 2 / 3 if len(self.people) == AT_FIRST else 1 / 2
        for name, rows in self.named().items():
            own = [given - self.excluded for text, given, _ in self.given if text == name]
            assert any(len(rows & each) / len(rows | each) >= least for each in own)

    def teardown(self):
        if not hasattr(self, "widget"):
            return
        before = self.shown()
        self.reopen(self.people)
        assert self.shown() == before
        for setting, *rest in {place for *_, place in self.given if place}:
            if tuple(rest) == self.place[1:]:
                self.widget.update(**{self.setting: setting})
                self.no_edit_is_lost()


@pytest.mark.parametrize(
    "name",
    [name if name == "explorer" else release_only(name) for name in WIDGETS],
)
def test_any_sequence_of_edits(name):
    options = settings(
        max_examples=12,
        phases=[Phase.generate],
        stateful_step_count=25,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(type(name, (Person,), {"subject": WIDGETS[name]}), settings=options)
