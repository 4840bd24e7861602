"""The log of edits: none is lost, and none moves to other rows."""

import io
import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import make_blobs

import ksil_core
import ksil_viz
from ksil_core import KSil, SphericalKSil
from ksil_core.saving.digest import digest_of
from ksil_viz import KSelector, KSilExplorer, SilhouetteInspector
from ksil_viz.engine import rows, session
from ksil_viz.widgets import saved_picture
from tests import oracles
from tests.marks import one_in
from tests.viz import page_side
from tests.viz.page.test_export import contents

X, GROUPS = make_blobs([200, 160, 130, 100, 70], centers=9 * np.eye(5), random_state=3)
FIVE = pd.DataFrame(X, columns=[*"abcde"])


def five(**more):
    return KSilExplorer(FIVE, n_clusters=5, **more)


def reopened(widget, **names):
    return eval(widget.to_code().splitlines()[-1][2:], {**vars(ksil_viz), **names})


def groups_of(widget, name):
    return set(GROUPS[(widget.labels == name).fillna(False).to_numpy(bool)])


def chips(widget):
    return {line["text"]: line["number"] for line in widget._edits["lines"]}


def test_a_merge_outlasts_a_name_at_another_k():
    explorer = five(names={3: "Small", 4: "Small"})
    explorer.n_clusters = 4
    page_side.name(explorer, 0, "Large")
    explorer.n_clusters = 5
    assert (groups_of(explorer, "Small"), groups_of(explorer, "Large")) == ({3, 4}, {0})


def test_a_merge_that_would_leave_one_cluster_rests():
    line = np.r_[np.zeros(60), np.full(50, 10), np.full(3, 22)] + np.linspace(0, 1, 113)
    explorer = KSilExplorer(line, guard=False, names={0: "Both", 1: "Both"})
    explorer.n_clusters = 2
    assert (explorer.error, explorer.labels.nunique(), explorer.names) == ("", 2, {})
    assert list(chips(explorer)) == ["The merge “Both” matches nothing here"]
    explorer.n_clusters = 3
    assert explorer.names == {0: "Both", 1: "Both"}


@pytest.mark.parametrize("make", [five, lambda **more: KSelector(FIVE, n_clusters=5, **more)])
def test_excluding_a_whole_cluster_takes_it_away_and_leaves_the_others(make):
    widget = make(names={3: "Small", 4: "Small"})
    before = widget.labels
    page_side.select(widget, group={"cluster": 1})
    page_side.send(widget, "exclude")
    assert (widget.n_clusters, groups_of(widget, "Small")) == (4, {3, 4})
    rest = GROUPS != 1
    assert metrics.adjusted_rand_score(before[rest], widget.labels[rest]) == 1
    assert reopened(widget, data=FIVE).labels.equals(widget.labels)
    widget.undo()
    assert (widget.n_clusters, widget.labels.equals(before)) == (5, True)
    widget.redo()
    assert (widget.n_clusters, len(widget.excluded)) == (4, 160)
    widget.excluded = []
    assert (widget.n_clusters, widget.labels.equals(before)) == (5, True)


def test_one_name_in_two_labelings_stays_where_it_was_typed():
    other = np.where(GROUPS < 2, np.arange(660) % 2, GROUPS)
    inspector = SilhouetteInspector(FIVE, {"one": GROUPS, "two": other})
    page_side.name(inspector, 0, "Mine")
    inspector.labeling = "two"
    page_side.name(inspector, 3, "Mine")
    inspector.labeling = "one"
    assert inspector.names == {0: "Mine"}
    page_side.name(inspector, 3, "Other")
    inspector.labeling = "two"
    assert inspector.names == {3: "Mine"}


def test_a_name_that_was_sent_before_a_refit_goes_by_its_rows():
    explorer = five()
    drawn, codes, *_ = page_side.frame(explorer)
    explorer.excluded = GROUPS == 0
    page_side.send(explorer, "name", rows=[drawn[codes == 2].tolist()], text="Third")
    assert groups_of(explorer, "Third") == {2}


@pytest.mark.parametrize("typed", ["Cluster 2", "cluster 2", "2"])
def test_another_clusters_title_is_a_merge_that_follows_its_rows(typed):
    explorer = five()
    page_side.name(explorer, 4, typed)
    assert (groups_of(explorer, "2"), list(chips(explorer))) == ({2, 4}, ["Merged 2 and 4"])
    explorer.excluded = GROUPS == 0
    assert groups_of(explorer, "1") == {2, 4}


def test_clusters_that_are_named_by_number_keep_those_names():
    explorer = five(names={at: f"Cluster {at + 1}" for at in range(5)})
    explorer.n_clusters = 6
    kept = explorer.names
    explorer.names = {**kept, next(at for at in range(6) if at not in kept): "Other"}
    assert (len(kept) >= 4, explorer.labels.nunique()) == (True, 6)


def test_k_comes_back_only_with_a_clusters_own_rows():
    explorer, ks = five(), []
    for mask in ((GROUPS > 2) | (np.arange(660) == GROUPS.argmin()), GROUPS > 2, GROUPS > 3):
        explorer.excluded = mask
        ks.append(explorer.n_clusters)
    assert ks == [3, 3, 4]


def test_a_keyword_that_is_no_trait_is_not_set_in_silence():
    with pytest.raises(AttributeError, match="hover cannot be changed"):
        five(hover=["a"]).hover = []


def test_taking_a_merge_back_brings_back_the_name_under_it():
    explorer = five(names={0: "A"})
    page_side.name(explorer, 1, "A")
    page_side.send(explorer, "revert", number=chips(explorer)["Merged 0 and 1 as “A”"])
    assert explorer.names == {0: "A"}


def test_clearing_the_last_name_in_the_card_keeps_those_that_rest():
    explorer = five(names={0: "A"})
    explorer.n_clusters = 12
    explorer.names = {0: "B"}
    page_side.name(explorer, explorer._result["frames"]["names"].index("B"), "")
    explorer.n_clusters = 5
    assert explorer.names == {0: "A"}


def test_the_ranking_and_the_differences_follow_a_merge():
    coarse = np.minimum(GROUPS, 3)
    inspector = SilhouetteInspector(FIVE, {"fine": GROUPS, "coarse": coarse})
    page_side.rest(inspector)
    inspector.names = {3: "Small", 4: "Small"}
    line = inspector.ranking.loc["fine"]
    assert (line["clusters"], line["micro"]) == (
        4,
        pytest.approx(metrics.silhouette_score(X, coarse)),
    )
    other = next(each for each in inspector._labelings["lines"] if each["name"] == "coarse")
    assert other["agreement"] == 1
    inspector.undo()
    assert inspector.ranking.loc["fine", "clusters"] == 5


def test_the_log_is_plain_data_and_undo_drops_its_last_entry():
    explorer, logs = five(), []
    for change in [{"names": {0: "A", 1: "B"}}, {"excluded": [1, 2]}, {"names": {0: "C", 1: "C"}}]:
        logs.append(explorer.edits)
        explorer.update(**change)
        assert explorer.edits[:-1] == logs[-1]
    other = five(edits=json.loads(json.dumps(explorer.edits)))
    assert (other.names, other.excluded) == ({0: "C", 1: "C"}, [1, 2])
    for log in logs[::-1]:
        other.undo()
        assert other.edits == log
    for _ in logs:
        other.redo()
    assert other.edits == explorer.edits
    other.undo()
    other.excluded = [5]
    with pytest.raises(ValueError, match="no edit to redo"):
        other.redo()


# As it stands in users' notebooks and browsers, so it must be read for ever.
STORED = json.loads(Path(__file__).with_name("stored_edits.json").read_text("utf-8"))


def test_a_stored_log_is_read():
    explorer = KSilExplorer(FIVE, n_clusters=4, edits=STORED)
    assert (groups_of(explorer, "Small"), groups_of(explorer, "Large")) == ({3, 4}, {0})
    assert explorer.excluded == np.flatnonzero(GROUPS == 1).tolist()
    assert (len(explorer.edits), explorer.edits[1]["replaces"]) == (3, [0])


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ("names", "entry 0 is not"),
        ([{"name": "A"}], "entry 0 is not"),
        ([{"replaces": [3]}], "entry 0 is not"),
        ([{"changes": [{"name": "A", "clusters": [[0, []]], "made_on": 0}]}], "entry 0 is not"),
        ([{"changes": [{"exclude": [660]}]}], "row positions from 0 to 659"),
        ([{"changes": [{"exclude": "damaged"}]}], "row positions from 0 to 659"),
    ],
)
def test_a_bad_log_is_refused_and_the_present_one_stays(edits, cause):
    explorer = five(names={0: "A"})
    with pytest.raises(ValueError, match=cause):
        explorer.edits = edits
    assert explorer.names == {0: "A"}


def test_the_reopening_line_is_proof_against_new_columns():
    explorer = five(names={0: "A", 3: "B", 4: "B"}, excluded=[7])
    data = FIVE.assign(cluster=explorer.labels, noise=50 * np.sin(np.arange(660) * 7.1))
    again = reopened(explorer, data=data)
    assert (again.features, again.edits) == ([*"abcde"], explorer.edits)
    assert again.labels.equals(explorer.labels)


LARGE = pd.DataFrame(oracles.blobs(40_000, 3, 3)[0], columns=[*"abc"]).assign(
    shop=np.random.default_rng(0).choice(["north", "south", "west"], 40_000)
)


@pytest.mark.parametrize(
    "mask",
    [
        LARGE["b"] > LARGE["b"].quantile(0.7),
        LARGE["shop"] == "west",
    ],
    ids=["threshold", "category"],
)
def test_the_code_stays_short_for_a_large_exclusion(mask):
    explorer = KSilExplorer(LARGE, n_init=1, excluded=mask, names={0: "A"})
    code, names = explorer.to_code(), {"data": LARGE}
    assert len(code) < 1_500
    exec(code, names)
    assert names["labels"].equals(explorer.labels)
    assert reopened(explorer, data=LARGE).edits == explorer.edits


@pytest.mark.parametrize(
    "mask",
    [np.random.default_rng(1).random(40_000) < 0.5, LARGE.index >= 25_000],
    ids=["any", "range"],
)
def test_rows_that_no_rule_picks_take_about_a_bit_each(mask):
    inspector = SilhouetteInspector(LARGE, "shop", excluded=mask, approximation=True)
    assert len(json.dumps(inspector.edits)) < 40_000 / 5
    assert reopened(inspector, data=LARGE).excluded == np.flatnonzero(mask).tolist()


def test_names_show_in_a_preview_too(monkeypatch):
    monkeypatch.setattr(rows, "PREVIEW_ROWS", (100, 100))
    explorer = KSilExplorer(FIVE + 1, n_clusters=5, names={0: "A", 3: "B", 4: "B"})
    page_side.change(explorer, sensitivity=3)
    drawn, codes, *_ = page_side.frame(explorer)
    names = np.take(explorer._result["frames"]["names"], codes)
    assert (explorer._scene["preview"], set(GROUPS[drawn[names == "B"]])) == (True, {3, 4})


def test_a_page_holds_no_name_that_was_replaced_or_rests(tmp_path):
    explorer = five(names={0: "Misers"})
    explorer.n_clusters = 12
    explorer.names = {0: "Cheapskates"}
    explorer.names = {0: "Savers"}
    held = contents(explorer.to_html(tmp_path / "a.html", {}))
    assert [word in held for word in (b"Savers", b"Cheapskates", b"Misers")] == [True, False, False]


def test_excluding_on_a_saved_model_keeps_its_centres(tmp_path):
    saved = ksil_core.load(five(names={0: "A", 1: "B"}).save(tmp_path / "a.json"))
    explorer = KSilExplorer(FIVE, model=saved)
    before = explorer.labels
    explorer.excluded = (GROUPS == 1) | (FIVE["c"] > 10)
    labels = explorer.labels
    assert labels.dropna().tolist() == before[labels.notna()].tolist()
    assert np.array_equal(explorer.model.centers, saved.centers)
    names = {"data": FIVE, "model": saved}
    exec(explorer.to_code(), names)
    again = KSilExplorer(FIVE, model=ksil_core.load(explorer.save(tmp_path / "b.json")))
    for other in (names["labels"], reopened(explorer, **names).labels, again.labels):
        assert other.fillna("").tolist() == labels.fillna("").tolist()


@pytest.mark.parametrize("is_old", [False, True], ids=["now", "version 1"])
@pytest.mark.parametrize(("then", "now"), [("ns", "us"), ("s", "ns")])
def test_exclusions_hold_when_pandas_reads_dates_in_another_unit(then, now, is_old, tmp_path):
    days = pd.date_range("2024", periods=660)
    first, second = (FIVE.assign(day=days.as_unit(unit)) for unit in (then, now))
    saved = ksil_core.load(KSilExplorer(first, list(first), excluded=[3]).save(tmp_path / "a"))
    saved = replace(saved, digest=digest_of(first, list(first), None)) if is_old else saved
    assert KSilExplorer(second, model=saved).excluded == [3]
    assert KSilExplorer(second.assign(day=days[::-1]), model=saved).excluded == []


def test_after_stop_and_a_read_the_descriptions_follow(monkeypatch):
    monkeypatch.setattr(rows, "PREVIEW_ROWS", (100, 100))
    explorer = KSilExplorer(FIVE + 2)
    page_side.rest(explorer)
    page_side.change(explorer, n_clusters=5)
    page_side.send(explorer, "stop")
    explorer.x = "a"
    assert (explorer._status["stopped"], explorer.labels.nunique()) == (True, 5)
    page_side.rest(explorer)
    assert len(explorer._descriptions["clusters"]) == 5


def test_work_in_hand_outlasts_a_change_that_it_does_not_need(monkeypatch):
    monkeypatch.setattr(session, "STEP_SECONDS", 0)
    explorer = KSilExplorer(FIVE + 3)
    while None in explorer._k_curve["curves"][0]["values"][:3]:
        page_side.send(explorer, "step")
    explorer.update(n_clusters=4, names={0: "A"}, x="a")
    values = explorer._k_curve["curves"][0]["values"]
    assert (None in values[:3], values[-1]) == (False, None)


def test_an_interrupt_while_a_result_is_sent_leaves_no_stale_card(monkeypatch):
    explorer, sent, interrupts = five(), {}, [KeyboardInterrupt]

    def interrupt(_):
        if interrupts:
            raise interrupts.pop()

    explorer.observe(interrupt, "_result")
    monkeypatch.setattr(
        explorer, "send_state", lambda key=None: sent.update(explorer.get_state(key))
    )
    with pytest.raises(KeyboardInterrupt):
        explorer.n_clusters = 4
    assert (sent["n_clusters"], len(sent["_result"]["frames"]["names"])) == (4, 4)
    assert "n_clusters=4" in sent["_about"]["caption"]


def test_the_saved_line_has_an_edit_before_anything_is_drawn(monkeypatch):
    explorer, outputs = five(), []
    for name in ("display", "update_display"):
        monkeypatch.setattr(saved_picture, name, lambda bundle, **_: outputs.append(bundle))
    explorer._ipython_display_()
    page_side.name(explorer, 0, "Savers")
    assert "'Savers'" in outputs[-1]["text/plain"]
    assert "before the last edit" in outputs[-1]["text/html"]
    page_side.send(explorer, "step")
    assert outputs[-1]["image/png"] != outputs[0]["image/png"]
    assert "before the last edit" not in outputs[-1]["text/html"]


@pytest.mark.parametrize(
    "model",
    one_in(
        2, [None, KSil(random_state=1), KSil(sensitivity=3, n_init=1), SphericalKSil(sensitivity=1)]
    ),
    ids=repr,
)
def test_the_selector_and_the_explorer_give_one_partition(model):
    survey = oracles.survey()[0]
    for k in (4, 6):
        selector = KSelector(survey, clusterer=model or "k-sil", n_clusters=k)
        assert selector.labels.equals(KSilExplorer(survey, model=model, n_clusters=k).labels)
    assert reopened(selector, data=survey, KSil=KSil, SphericalKSil=SphericalKSil).labels.equals(
        selector.labels
    )


def restore(widget, kept):
    page_side.send(widget, "restore", values=json.loads(json.dumps(kept)))


@pytest.mark.parametrize(
    ("make", "settings"),
    [
        (KSilExplorer, {"n_clusters": 5, "features": [*"abcd"], "x": "e", "init_method": "random"}),
        (KSelector, {"n_clusters": 5, "k_values": [4, 5], "column_weights": {"a": 2}}),
        (lambda data: SilhouetteInspector(data, GROUPS), {"metric": "cosine", "scale": "robust"}),
    ],
)
def test_what_the_browser_keeps_restores_a_card_and_holds_no_value(make, settings):
    table = FIVE.set_axis([f"person {n}" for n in range(660)])
    first = make(table)
    first.update(**settings, names={0: "A", 1: "B", 2: "B"}, excluded=table["a"] > 10)
    second = make(table.assign(cluster=first.labels))
    assert (second._kept["digest"], second.edits) == (first._kept["digest"], [])
    assert make(table + 1)._kept["digest"] != first._kept["digest"]
    restore(second, first._kept)
    assert (second.error, second.labels.equals(first.labels)) == ("", True)
    assert second._kept | {"marks": second._kept["marks"][:5]} == first._kept
    text = json.dumps(first._kept)
    assert ("person" in text, any(f"{value:.3f}" in text for value in table["a"])) == (False, False)


def test_restoring_keeps_newer_edits_and_outlasts_settings_that_fail():
    kept = five(names={0: "Old"}, color_by="e")._kept
    explorer = KSilExplorer(FIVE, n_clusters=5, names={1: "First"})
    explorer.names = {1: "New"}
    restore(explorer, {**kept, "settings": {**kept["settings"], "features": ["gone"]}})
    assert ("'gone'" in explorer.error, explorer.names) == (True, {0: "Old", 1: "New"})


@pytest.mark.parametrize(
    "make",
    [
        lambda: five(names={3: "A", 4: "A"}, excluded=[1]),
        lambda: KSelector(FIVE, k_values=[4, 5], num_samples=2),
        lambda: SilhouetteInspector(FIVE, {"one": GROUPS, "fit": KSil(4)}, compare=GROUPS),
        ksil_viz.TrajectoryPlayer,
        ksil_viz.MicroMacroLesson,
    ],
)
def test_a_result_pickles_without_any_engine_object(make):
    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            modules.add(module)
            return super().find_class(module, name)

    widget, modules = make(), set()
    page_side.rest(widget)
    copy = Recorder(io.BytesIO(pickle.dumps(widget.result))).load()
    assert copy.labels.equals(widget.labels)
    assert (copy.report.micro, type(copy.model)) == (widget.report.micro, type(widget.model))
    machinery = {f"ksil_viz.engine.{name}" for name in ("card", "parts", "job", "task", "session")}
    assert "ksil_viz.engine.result" in modules
    assert not [
        name for name in modules if name in machinery or "widget" in name or "cards" in name
    ]


def test_a_large_clusters_name_holds_whichever_rows_were_sampled():
    for seed in range(35, 45):
        order = np.random.default_rng(seed).permutation(3000)
        before, moved, halved = (np.digitize(order, [at, 2000]) for at in (1000, 750, 500))
        labelings = {"before": before, "moved": moved, "halved": halved}
        inspector = SilhouetteInspector(order[:, None], labelings, labeling="before")
        inspector.names = {0: "Low"}
        inspector.labeling = "moved"
        assert inspector.names == {0: "Low"}
        inspector.labeling = "halved"
        assert inspector.names == {}
