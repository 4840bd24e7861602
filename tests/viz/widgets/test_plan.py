"""The plan on a card: as a setting, in the Columns tab, in code, in Restore and in a saved file."""

import json

import pytest
from sklearn.cluster import KMeans

from ksil_core import load
from ksil_viz import KSelector, KSilExplorer, SilhouetteInspector
from tests import oracles, questionnaire
from tests.viz import page_side
from tests.viz.widgets.test_edits import reopened, restore

SURVEY = questionnaire.answers(300)[0]
RATINGS = list(SURVEY.filter(like="rating"))
PLAN = {"mood": {"order": questionnaire.MOODS, "label": "Mood"}, "age": {"role": "ignore"}}
CARDS = {
    "explorer": KSilExplorer,
    "selector": lambda data, **more: KSelector(data, k_values=[3], num_samples=2, **more),
    "inspector": lambda data, **more: SilhouetteInspector(
        data, KMeans(3, random_state=0), scale="balanced", **more
    ),
}


def line(widget, name):
    page_side.rest(widget)
    return next(each for each in widget._columns["lines"] if each["entry"]["column"] == name)


@pytest.mark.parametrize("make", CARDS.values(), ids=CARDS)
def test_the_whole_plan_gives_the_same_labels(make):
    widget = make(SURVEY, plan=PLAN)
    assert list(widget.plan) == list(SURVEY)
    assert (widget.plan["mood"]["kind"], "age" in widget.features) == ("scale", False)
    assert make(SURVEY, plan=json.loads(json.dumps(widget.plan))).labels.equals(widget.labels)


@pytest.mark.parametrize("is_taken", [True, False])
def test_a_doubt_is_asked_once_whichever_the_answer(is_taken):
    explorer = KSilExplorer(SURVEY)
    [doubt], before = explorer._doubts["doubts"], explorer.labels
    answer = {"values": doubt["other"]} if is_taken else {"values": {}, "kept": doubt["same"]}
    page_side.send(explorer, "replan", numbers=doubt["numbers"], **answer)
    assert explorer._doubts["doubts"] == []
    assert [explorer.plan[name]["missing"] for name in RATINGS] == [[0] * is_taken] * 6
    assert explorer.labels.equals(before) != is_taken


@pytest.mark.release
def test_a_long_columns_line_has_its_true_ends():
    table = oracles.three_groups(6_000)[0]
    table.loc[[1, 2], "a"] = -77, 99
    values = [each["value"] for each in line(KSilExplorer(table, n_clusters=3), "a")["values"]]
    assert (values[0], values[-1]) == (-77, 99)


def test_a_line_shows_what_became_of_its_values():
    explorer = KSilExplorer(SURVEY, plan={**PLAN, "rating a": {"missing": [0]}})

    def became(name):
        return [(each["text"], each["became"]) for each in line(explorer, name)["values"]]

    assert became("mood") == [("Grim", "1"), ("Meh", "2"), ("Fine", "3"), ("Chuffed", "4")]
    assert became("rating a") == [("0", "missing"), *((step, "") for step in "12345")]
    assert became("newsletter") == [("blank", "No"), ("Newsletter", "Yes")]
    assert line(explorer, "mood")["name"] == "Mood"
    assert line(explorer, "trust 1")["alike"] == [line(explorer, "trust 2")["number"]]


def test_changes_are_in_the_code_and_in_restore_and_a_failure_loses_nothing():
    explorer, mood = KSilExplorer(SURVEY), [list(SURVEY).index("mood")]
    for keys in ({"kind": "scale"}, {"order": questionnaire.MOODS}, {"kind": "number"}):
        page_side.send(explorer, "replan", numbers=mood, values=keys)
    assert "'mood' must hold numbers" in explorer.error
    assert explorer.plan["mood"]["order"] == questionnaire.MOODS
    exec(explorer.to_code(), names := {"data": SURVEY})
    restore(later := KSilExplorer(SURVEY), explorer._kept)
    for other in (reopened(explorer, data=SURVEY), later):
        assert other.plan["mood"] == explorer.plan["mood"]
        assert other.labels.equals(explorer.labels)
    assert names["labels"].equals(explorer.labels)


def test_the_last_word_counts():
    explorer = KSilExplorer(SURVEY, plan={"age": {"role": "ignore"}, "mood": {"weight": 3}})
    explorer.update(features=["age", "mood"], column_weights={"age": 2})
    assert explorer.dataset.preparation.weights == {"age": 2}
    explorer.plan = {"heard": {"role": "cluster"}}
    assert explorer.features == ["age", "mood", "heard"]


def test_a_saved_clustering_keeps_its_plan_for_a_refit(tmp_path):
    explorer = KSilExplorer(SURVEY, plan=PLAN)
    later = KSilExplorer(SURVEY, model=load(explorer.save(tmp_path / "survey.json")))
    page_side.send(later, "replan", numbers=[1], values={"label": "Heard of us"})
    assert later._refit["shows"] == "saved"
    later.n_clusters = explorer.n_clusters = 4
    assert later.plan["mood"]["label"] == "Mood"
    assert later.labels.equals(explorer.labels)
