"""No edit is lost unless the user discards it, and none lands on other rows."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs

from ksil_viz import KSilExplorer, SilhouetteInspector
from tests.viz import page_side
from tests.viz.widgets.test_edits import chips, reopened

X, GROUPS = make_blobs([150, 90, 60], centers=9 * np.eye(3), random_state=3)
TABLE = pd.DataFrame(X, columns=[*"abc"])
EVERYONE, GONE = np.arange(300), [3, 14, 15, 92]
SORTED = np.argsort(X[:, 1])
NAMED = {
    "identifier": lambda rows: (
        TABLE.assign(customer_id=1 + EVERYONE).iloc[rows].reset_index(drop=True)
    ),
    "long identifier": lambda rows: TABLE.set_axis(pd.Index(2**60 + EVERYONE, name="n")).iloc[rows],
    "index": lambda rows: TABLE.set_axis([f"c{n}" for n in EVERYONE]).iloc[rows],
    "two levels": lambda rows: TABLE.set_index([EVERYONE // 7, EVERYONE % 7]).iloc[rows],
}
UNNAMED = {
    "counted": lambda rows: TABLE.iloc[rows],
    "counted afresh": lambda rows: TABLE.iloc[rows].reset_index(drop=True),
    "repeating index": lambda rows: TABLE.set_axis([*"xyz"] * 100).iloc[rows],
    "coarse first column": lambda rows: TABLE.round({"a": 0, "b": 1}).iloc[rows],
    "equal rows": lambda rows: (TABLE // 6).iloc[rows],
    "index named as a column": lambda rows: TABLE.assign(k=GROUPS).rename_axis("k").iloc[rows],
    "array": lambda rows: X[rows],
    "sparse": lambda rows: sparse.csr_array(X[rows]),
}
TABLES = NAMED | UNNAMED


def opened(make, rows, **more):
    return SilhouetteInspector(make(rows), GROUPS[rows], **more)


def edits_on(make):
    widget = opened(make, EVERYONE, names={0: "Large", 2: "Small"}, excluded=GONE)
    return json.loads(json.dumps(widget.edits))


def assert_on_the_same_people(widget, rows):
    assert sorted(rows[widget.excluded]) == [each for each in GONE if each in rows]
    assert widget.names == {0: "Large", 2: "Small"}


@pytest.mark.parametrize("make", TABLES.values(), ids=TABLES)
def test_edits_follow_their_rows_through_a_sort(make):
    widget = opened(make, SORTED, edits=edits_on(make))
    assert_on_the_same_people(widget, SORTED)
    assert widget.edits == edits_on(make)


@pytest.mark.parametrize("make", NAMED.values(), ids=NAMED)
def test_among_other_rows_edits_go_by_name_and_wait_for_those_who_are_away(make):
    fewer = SORTED[~np.isin(SORTED, [3, 14, *range(200, 240)])]
    widget = opened(make, fewer, edits=edits_on(make))
    assert_on_the_same_people(widget, fewer)
    assert_on_the_same_people(opened(make, EVERYONE, edits=widget.edits), EVERYONE)


def test_edits_whose_rows_have_all_gone_are_listed_as_waiting():
    make, rows = NAMED["index"], EVERYONE[(GROUPS != 2) & ~np.isin(EVERYONE, GONE)]
    assert list(chips(opened(make, rows, edits=edits_on(make)))) == [
        "An exclusion matches nothing here",
        "Named 0 “Large”",
        "“Small” matches nothing here",
    ]


@pytest.mark.parametrize("make", UNNAMED.values(), ids=UNNAMED)
def test_among_other_rows_that_have_no_names_edits_are_refused(make):
    with pytest.raises(ValueError, match="made on other rows"):
        opened(make, SORTED[1:], edits=edits_on(make))


def test_other_columns_types_and_places_of_the_identifier_do_not_matter():
    table = NAMED["identifier"](SORTED)
    for other in (table.set_index("customer_id") + 1, table.astype({"customer_id": float})):
        widget = opened(lambda _, own=other: own, SORTED, edits=edits_on(NAMED["identifier"]))
        assert_on_the_same_people(widget, SORTED)
    wider = TABLE.assign(d=1.0)[[*"dcba"]].iloc[SORTED]
    edits = edits_on(UNNAMED["counted"])
    assert_on_the_same_people(opened(lambda _: wider, SORTED, edits=edits), SORTED)
    with pytest.raises(ValueError, match="known by 'a', which this table lacks"):
        opened(lambda _: wider.drop(columns="a"), SORTED, edits=edits)


def test_the_reopening_line_holds_on_a_sorted_table():
    explorer = KSilExplorer(TABLE, names={0: "Large"}, excluded=GONE)
    again = reopened(explorer, data=TABLE.sort_values("b"))
    assert again.labels.sort_index().equals(explorer.labels)


def test_a_log_of_0_3_0_applies_and_from_then_on_follows_its_rows():
    X, groups = make_blobs([1200, 900, 500, 250, 150], centers=9 * np.eye(5), random_state=3)
    table = pd.DataFrame(X, columns=[*"abcde"])
    edits = json.loads(Path(__file__).with_name("stored_edits_large.json").read_text("utf-8"))
    expected = pd.Series(np.array(["Large", "Pair 1", "Pair 2", "Small", "Small"])[groups])
    for each in (table, table.sort_values("c")):
        explorer = KSilExplorer(each, n_clusters=5, edits=edits)
        labels, edits = explorer.labels.dropna().sort_index(), explorer.edits
        assert labels.to_dict() == expected.drop([3, 5, 8]).to_dict()


@pytest.mark.parametrize(
    ("table", "more", "is_same"),
    [
        (TABLE, {"features": ["b", "c"]}, True),
        (TABLE, {"column_weights": {"a": 0}}, True),
        (TABLE.assign(d=X[:, 0] ** 2)[[*"dabc"]].iloc[SORTED], {}, True),
        (TABLE + 1, {}, False),
    ],
)
def test_the_browser_knows_the_same_rows_however_they_are_opened(table, more, is_same):
    first, second = KSilExplorer(TABLE, excluded=GONE)._kept, KSilExplorer(table, **more)
    assert len({*first["marks"]} & {*second._kept["marks"]}) == 3 * is_same
    page_side.send(second, "restore", values=first)
    assert sorted(table.index[second.excluded]) == GONE * is_same


def test_each_level_keeps_its_names():
    line = np.repeat([0, 10, 40], [500, 250, 80]) + np.tile(np.linspace(0, 1, 10), 83)
    explorer = KSilExplorer(line, n_clusters=3, names={0: "A", 1: "B", 2: "C"})
    explorer.n_clusters = 2
    assert explorer.names == {0: "A", 1: "C"}
    for cluster, text in enumerate(["Most", "Few"]):
        page_side.name(explorer, cluster, text)
    explorer.n_clusters = 3
    assert explorer.names == {0: "A", 1: "B", 2: "Few"}
    explorer.n_clusters = 2
    assert explorer.names == {0: "Most", 1: "Few"}


def replan(widget, **keys):
    page_side.send(widget, "replan", numbers=[0], values=keys, kept=[])


def test_undo_and_redo_take_the_columns_tab_and_the_edits_in_turn():
    explorer, states = KSilExplorer(TABLE), []

    def state():
        return sorted(explorer.names.values()), explorer.column_weights, explorer.features

    for act in (
        lambda: page_side.name(explorer, 0, "A"),
        lambda: replan(explorer, weight=2),
        lambda: replan(explorer, role="describe"),
        lambda: page_side.name(explorer, 1, "B"),
        lambda: replan(explorer, role="cluster"),
    ):
        states.append(state())
        act()
    last = state()
    assert last == (["A", "B"], {"a": 2}, [*"abc"])
    for before in states[::-1]:
        page_side.send(explorer, "undo")
        assert state() == before
    for after in [*states[1:], last]:
        page_side.send(explorer, "redo")
        assert state() == after


def test_undo_leaves_the_weights_that_a_cell_has_set_since():
    explorer = KSilExplorer(TABLE, names={0: "A"})
    replan(explorer, weight=2)
    explorer.column_weights = {"b": 3}
    explorer.undo()
    assert (explorer.names, explorer.column_weights) == ({}, {"b": 3})


@pytest.mark.parametrize("setting", ["excluded", "selection"])
def test_a_series_of_flags_is_a_mask(setting):
    explorer = KSilExplorer(TABLE)
    setattr(explorer, setting, pd.Series(np.isin(EVERYONE, GONE).astype(int)))
    assert getattr(explorer, setting) == GONE


def test_explain_takes_what_the_card_calls_a_row():
    table = KSilExplorer(NAMED["identifier"](EVERYONE)).explain(17)
    assert table.columns.name.startswith("customer_id 17:")
    assert table.loc["a", "value"] == X[16, 0]


@pytest.mark.parametrize("kind", [*NAMED, "counted"])
def test_pinned_labels_line_up_with_their_rows(kind):
    before = TABLES[kind](EVERYONE[20:])
    labels = pd.Series(GROUPS[20:], before.get("customer_id", before.index), copy=True)
    labels.iloc[0] = (labels.iloc[0] + 1) % 3
    rows = SORTED[SORTED < 290]
    inspector = opened(TABLES[kind], rows)
    inspector.pin(labels)
    moved = inspector.changes.dropna(subset="before")
    assert moved.index.tolist() == TABLES[kind](rows).index[rows == 20].tolist()


def test_pinned_labels_that_cannot_say_who_is_who_are_refused():
    explorer = KSilExplorer(NAMED["identifier"](SORTED))
    explorer.pin(explorer.labels[::-1])
    assert explorer.changes.empty
    for index, cause in [
        (range(280), r"set_axis\(their_table\['customer_id'\]\)"),
        ([5] * 280, "repeats"),
        ([f"c{n}" for n in range(280)], "none of the rows"),
    ]:
        with pytest.raises(ValueError, match=cause):
            explorer.pin(pd.Series(GROUPS[:280], index))
