"""The file: exact, without rows, safe to write and to read."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ksil_core import load, prepare
from ksil_core.saving.making import saved_from
from ksil_viz import KSilExplorer
from tests import oracles, questionnaire
from tests.core.saving.tables import (
    FEATURES,
    answers,
    clustered,
    customers,
    later_answers,
    later_survey,
)

# Never write this file again: it stands for those that users have kept.
VERSION_1 = Path(__file__).with_name("version1.json")
DOCUMENT = json.loads(VERSION_1.read_bytes())
NEXT_MONTH = {
    "income": [8000, 21000, 60000, None, 0, 9000, 20000],
    "age": [28, 47, 66, 48, 30, 29, 46],
    "visits": ["2", "7", "12", "8", "2", "3", "7"],
    "member": [False, True, True, None, False, False, False],
    "plan": ["basic", "plus", "über", "plus", "basic", "unheard of", "plus"],
    "grade": [1, 2.5, 4, 2.5, 1, 1, None],
    "joined": ["2020-03-01", "2021-05-01", "2022-06-01", None, "2020-03-01", "2020-02-01", None],
    "wait": ["2h", "12h", "21h", "12h", "2h", "3h", None],
}
NAMES = ["Starters", "Loyal ★", "Loyal ★", "Loyal ★", pd.NA, "Starters", "Loyal ★"]


def test_a_file_of_version_1_predicts_the_same_for_ever():
    saved = load(VERSION_1)
    assert saved.predict(NEXT_MONTH).tolist() == NAMES
    assert replace(saved, names={}).predict(NEXT_MONTH).tolist() == [0, 1, 2, 1, pd.NA, 0, 1]
    assert (saved.settings, saved.excluded) == ({"k": 3}, (5,))


# What release 0.2.0 gave with the file, a row a digit. Never write these again either.
ANSWERS_1 = Path(__file__).with_name("version1_answers.json")
LATER_LABELS = (
    "-2522342375032205-0-51022712235203-552-532222262523-02124-6012220222-222232"
    "4-20610422-112011215-071122-25221064222-1226-"
)
FITTED_LABELS = (
    "22-636333122252022222243202221467025622223236202351222254254255226121226212"
    "532214262011222643622374222322103242252222622011652024322572265135522442065"
    "320142221112120122206204212335424506617120262222226466256206222260121122221"
    "022242421632122003240324362316322252222423122425120105462746106022452250120"
)


def digits(labels):
    return "".join(labels.astype("string").fillna("-"))


def test_version_1_reads_words_and_gaps_as_it_did_also_once_saved_again(tmp_path):
    again = load(ANSWERS_1).save(tmp_path / "again.json")
    assert json.loads(again.read_bytes())["version"] == 3
    for saved in map(load, (ANSWERS_1, again)):
        with pytest.warns(UserWarning, match="without a cluster"):
            assert digits(saved.predict(later_answers())) == LATER_LABELS
        assert digits(KSilExplorer(answers(300, 0), model=saved).labels) == FITTED_LABELS


# Nor these: a survey with a weight, a merge and a split, and texts.
VERSION_2, TEXTS_2 = (Path(__file__).with_name(f"version2{e}.json") for e in ("", "_texts"))
SURVEY_LABELS = (
    "1A4141AA141441411444141A11144A14111A4A1A1A14AAA14A114A44AAA1"
    "A415A411AA5AA515AAAAA5A5A5A555AA5AAA5A5AAAAAA5A5AAAAAAA5A5AA"
)


def test_files_of_version_2_predict_and_check_the_same_for_ever():
    saved, rows = load(VERSION_2), later_survey()
    details = saved.predict(rows, details=True)
    assert digits(details.cluster) == SURVEY_LABELS
    assert np.flatnonzero(details.unusual).tolist() == [7, 12, 19, 39]
    drift = saved.check(rows.assign(weight=2 * rows.weight))
    assert drift.index[drift.shifted].tolist() == ["weight"]
    texts = ["Where's my PARCEL? I didn’t get it", "refund: me@login.org https://x.org/reset"]
    assert load(TEXTS_2).predict(texts).tolist() == [2, 0]


# Nor this: ticks, a tick box, bands, a scale with a write-in, codes and a cycle.
VERSION_3 = Path(__file__).with_name("version3.json")
PLANNED_LABELS = "24040161102302727670203662307637325275172630625472220277464370516701627123173426"


def test_a_file_of_version_3_predicts_the_same_for_ever():
    rows = questionnaire.answers(80, seed=1)[0].assign(hour=np.arange(80) % 24)
    rows.loc[::5, ["heard", "trust 1"]] = "posters,a cousin", "it depends"
    assert digits(load(VERSION_3).predict(rows)) == PLANNED_LABELS


def test_a_new_process_predicts_without_any_widget():
    code = (
        "import sys, json, ksil_core\n"
        "names = ksil_core.load(sys.argv[1]).predict(json.loads(sys.argv[2]))\n"
        "print(json.dumps([names.dropna().tolist(), 'ksil_viz' in sys.modules]))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", code, VERSION_1, json.dumps(NEXT_MONTH)]
    )
    assert json.loads(printed) == [[name for name in NAMES if name is not pd.NA], False]


@pytest.mark.parametrize("scale", ["balanced", "log", "robust", "none"])
def test_everything_comes_back_exactly(scale, tmp_path):
    table = customers()
    table.loc["c0", "age"] = 99_999
    table["joined"] = table.joined.dt.tz_localize("Asia/Tokyo")
    names = {0: "</script>", 1: "=1+1"}
    saved, _ = clustered(table, FEATURES, names, scale=scale, missing="impute")
    loaded = load(saved.save(tmp_path / "first.json"))
    assert (loaded.labels, loaded.names, loaded.digest) == (saved.labels, names, saved.digest)
    assert loaded.preparation.readers == saved.preparation.readers
    assert loaded.preparation.scaling.columns == saved.preparation.scaling.columns
    assert (loaded.centers == saved.centers).all()
    assert (
        loaded.save(tmp_path / "again.json").read_bytes() == (tmp_path / "first.json").read_bytes()
    )


def test_it_holds_no_rows_and_no_unused_names(tmp_path):
    table = customers()
    text = clustered(table, ["income", "age"])[0].save(tmp_path / "fit.json").read_text("utf-8")
    assert not [word for word in ("email", "example", "plan", '"c1"', "extent") if word in text]
    assert sum(repr(value) in text for value in table.income.tolist()) == 0


@pytest.mark.parametrize(
    "columns",
    [
        [7, 0],
        [0.5, "0.5"],
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2)]),
        pd.date_range("2024-01-01", periods=2),
        pd.date_range("2024-01-01", periods=2, tz="Europe/Paris"),
    ],
)
def test_column_names_of_any_usual_type(columns, tmp_path):
    table = customers()[["income", "age"]].set_axis(columns, axis=1)
    saved, labels = clustered(table)
    loaded = load(saved.save(tmp_path / "fit.json"))
    assert loaded.preparation.columns == list(columns)
    assert loaded.predict(table.iloc[:, ::-1]).equals(labels)
    for row in (table.iloc[1], table.iloc[1].to_dict(), table.iloc[1].tolist()):
        assert loaded.predict(row).tolist() == [labels.iloc[1]]


def test_what_json_cannot_hold_is_refused(tmp_path):
    months = pd.period_range("2024-01", periods=2, freq="M")
    table = customers()[["income", "age"]].set_axis(months, axis=1)
    saved, labels = clustered(table)
    with pytest.raises(ValueError, match=r"column name Period.*cannot be saved"):
        saved.save(tmp_path / "fit.json")
    for value in (np.nan, object()):
        with pytest.raises(ValueError, match="settings must be plain"):
            saved_from(prepare(table), labels, names={}, settings={"x": value})


def test_a_failed_save_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    path = tmp_path / "fit.json"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        load(VERSION_1).save(path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (VERSION_1.read_bytes()[:900], "not valid JSON"),
        (b"", "not valid JSON"),
        (b"\x80\x04\x95 a pickle", "not valid JSON"),
        (b"[1, 2]", "not a saved clustering"),
        (b'{"cells": []}', "not a saved clustering"),
        ({"version": 4}, "newer ksil-viz"),
        ({"centers": [[np.nan]]}, "holds NaN"),
        ({"centers": DOCUMENT["centers"][:2]}, '"centers" must hold 3 × 12 numbers'),
        ({"centers": [[1e300] * 12] * 3}, "finite"),
        ({"affine": {"weights": [[1]], "offset": [0]}}, '"weights" must hold 12 × 1'),
        ({"clusters": [DOCUMENT["clusters"][0]] * 3}, "distinct labels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_or_newer_file_says_so(content, message, tmp_path):
    content = content if isinstance(content, bytes) else json.dumps(DOCUMENT | content).encode()
    (tmp_path / "bad.json").write_bytes(content)
    with pytest.raises(ValueError, match=f"bad.json.*{message}"):
        load(tmp_path / "bad.json")


def places(part, path=()):
    keys = part if isinstance(part, dict) else range(len(part)) if isinstance(part, list) else ()
    for key in keys:
        if path[-1:] == ("columns",) or not isinstance(key, int) or key == 0:
            yield (*path, key)
            yield from places(part[key], (*path, key))


@pytest.mark.parametrize("wrong", [None, "x", -1, 10**400, [], [[]], {}, True, "removed"], ids=type)
@pytest.mark.parametrize(
    "file", [VERSION_1, VERSION_2, TEXTS_2, VERSION_3], ids=lambda file: file.stem
)
def test_any_wrong_field_is_a_clear_error_or_harmless(wrong, file, tmp_path):
    path, refusals, sound = tmp_path / "bad.json", [], file.read_bytes()
    for *parents, key in places(json.loads(sound)):
        part = document = json.loads(sound)
        for parent in parents:
            part = part[parent]
        part[key] = wrong
        if wrong == "removed":
            del part[key]
        path.write_text(json.dumps(document))
        try:
            load(path)
        except ValueError as error:
            refusals.append(str(error))
    assert len(refusals) > 25
    assert all("bad.json" in refusal for refusal in refusals)


def test_a_survey_comes_back_with_its_scales_codes_and_weights(tmp_path):
    table = oracles.survey(300)[0]
    saved, labels = clustered(table, column_weights={"cycles": 2.5, "owns_car": 0})
    loaded = load(saved.save(tmp_path / "survey.json"))
    assert loaded.preparation.readers == saved.preparation.readers
    assert loaded.preparation.weights == {"cycles": 2.5}
    pd.testing.assert_series_equal(loaded.predict(table.drop(columns="owns_car")), labels)
    assert labels.isna().any()
