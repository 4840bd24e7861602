"""Ratings of people with three tastes, some of whom rate everything high or low."""

import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from ksil_core import load, prepare
from ksil_viz import KSilExplorer

RNG = np.random.default_rng(0)
TASTES = RNG.integers(3, size=400)
LIKES = 5 + 1.6 * (TASTES[:, None] == np.arange(12) // 4) + RNG.normal(0, 0.6, (400, 12))
RATINGS = pd.DataFrame((LIKES + RNG.normal(0, 1.8, (400, 1))).round().clip(1, 10))
RATINGS = RATINGS.mask(RNG.random((400, 12)) < 0.03).set_axis([*"abcdefghijkl"], axis=1)
STEPS = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])


def tells_of_level(widget):
    return any("mainly in level" in text for text in widget.report.findings)


def test_a_finding_offers_relative_ratings_which_find_the_tastes():
    widget = KSilExplorer(RATINGS, n_clusters=3)
    assert adjusted_rand_score(TASTES, widget.labels) < 0.1
    assert tells_of_level(widget)
    widget.relative = True
    assert adjusted_rand_score(TASTES, widget.labels) > 0.95
    assert not tells_of_level(widget)
    assert widget.profile["all rows"].sort_index().tolist() == pytest.approx(RATINGS.mean())
    exec(widget.to_code(), names := {"data": RATINGS})
    assert names["labels"].equals(widget.labels)
    assert not tells_of_level(KSilExplorer(pd.DataFrame(LIKES.round()), n_clusters=3))


def test_each_battery_loses_its_own_mean_and_other_columns_stay():
    ranks, age = RNG.integers(5, size=(400, 3)), RNG.uniform(20, 70, 400)
    table = RATINGS.join(pd.DataFrame(STEPS[ranks], columns=[*"xyz"])).assign(age=age)
    dataset = prepare(table, list(table), scale="none", missing="impute", relative=True)
    own = RATINGS.sub(RATINGS.mean(axis=1), axis=0)
    expected = np.c_[own, ranks - ranks.mean(axis=1, keepdims=True), age]
    assert dataset.X[~np.isnan(expected)] == pytest.approx(expected[~np.isnan(expected)])
    assert dataset.transform(table) == pytest.approx(dataset.X)
    assert "Nothing is made relative" in " ".join(prepare(table, ["a", "age"], relative=True).notes)


def test_relative_ratings_are_saved_and_in_sql(tmp_path):
    widget = KSilExplorer(RATINGS, n_clusters=3, relative=True)
    model, labels = load(widget.save(tmp_path / "a.json")), widget.labels.tolist()
    assert model.predict(RATINGS).tolist() == labels
    assert KSilExplorer(RATINGS, model=model).relative
    duck, lite = duckdb.connect(), sqlite3.connect(":memory:")
    duck.register("people", RATINGS)
    RATINGS.astype("Int64").to_sql("people", lite)
    for dialect, database in (("duckdb", duck), ("sqlite", lite)):
        rows = database.execute(model.to_sql("people", dialect=dialect)).fetchall()
        assert [row[-1] for row in rows] == labels
        database.close()
