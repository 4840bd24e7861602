"""Columns whose end meets their beginning."""

import calendar
import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import circmean
from sklearn.metrics import adjusted_rand_score

from ksil_core import describe, load, prepare, profile
from ksil_viz import KSilExplorer
from tests.core.saving.tables import clustered
from tests.libraries.databases import connected, labels_in

GROUP = np.arange(300) % 3
CYCLE = {"kind": "cycle"}
PLAN = {"day": CYCLE, "wind": {"period": 360, "missing": [999]}}


def trips():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "hour": (np.array([22, 7, 14])[GROUP] + rng.integers(4, size=300)) % 24,
            "fare": rng.normal(np.array([20, 20, 26])[GROUP]),
            "miles": rng.normal(np.array([8, 8, 14])[GROUP]),
        }
    )


def mixed():
    rng = np.random.default_rng(1)
    days = np.array(["Sun", "monday", "WED", "Thurs", "Fri.", "Saturday"])
    table = trips().assign(
        day=days[2 * GROUP + rng.integers(2, size=300)],
        wind=(rng.normal(120 * GROUP, 30) % 360).round(1).astype(str),
    )
    table.loc[::17, "day"], table.loc[::19, "wind"], table.loc[::23, "hour"] = "n/a", "999", np.nan
    return table


def alone(values, keys, **options):
    return prepare(pd.DataFrame({"c": list(values) * 5}), ["c"], plan={"c": keys}, **options)


@pytest.mark.parametrize("name", ["hour", "hr", "hour_of_day", "pickup_hour", "HourOfDay"])
@pytest.mark.parametrize("dtype", [int, str])
def test_an_hour_of_the_day_is_inferred(name, dtype):
    entry = prepare(trips().astype({"hour": dtype}).rename(columns={"hour": name})).plan[name]
    assert (entry["kind"], entry["period"], entry["role"]) == ("cycle", 24, "cluster")


@pytest.mark.parametrize("name", ["hours", "hours_worked", "cost_per_hour"])
def test_values_alone_decide_nothing(name):
    assert prepare(trips().rename(columns={"hour": name})).plan[name]["kind"] == "number"


@pytest.mark.parametrize(("low", "high"), [(8, 23), (0, 12), (0, 40), (-3, 23)])
def test_a_name_alone_decides_nothing(low, high):
    table = trips().assign(hour=np.linspace(low, high, 300).round())
    assert prepare(table).plan["hour"]["kind"] == "number"


@pytest.mark.parametrize(
    ("values", "period"),
    [
        (range(1, 8), 7),
        (range(1, 13), 12),
        (["0", "5", "23"], 24),
        ([0, 90.5, 360], 360),
        (range(-180, 180, 10), 360),
        (range(1, 32), 31),
        (range(1, 366), 365),
    ],
)
def test_the_period_is_the_smallest_that_fits(values, period):
    assert alone(values, CYCLE).plan["c"]["period"] == period


@pytest.mark.parametrize(
    ("values", "keys", "turns"),
    [
        ([0, 6, 23, 24], {"period": 24}, np.array([0, 6, 23, 0]) / 24),
        (["MON", "tues", "Sunday"], CYCLE, np.array([0, 1, 6]) / 7),
        (calendar.month_abbr[1:], CYCLE, np.arange(12) / 12),
        (["n", "North-East", "south west"], CYCLE, np.array([0, 1, 5]) / 8),
        (["N", "nne", "West-northwest"], CYCLE, np.array([0, 1, 13]) / 16),
        (["Ebb", "low", "none"], CYCLE | {"order": ["ebb", "low", "none"]}, np.arange(3) / 3),
        ([3, 1, 2], CYCLE | {"order": [3, 1, 2], "missing": [0]}, np.arange(3) / 3),
    ],
)
def test_unscaled_features_are_a_cosine_and_a_sine(values, keys, turns):
    X = alone(values, keys, scale="none").X[: len(turns)]
    np.testing.assert_allclose(X @ [1, 1j], np.exp(2j * np.pi * turns), atol=1e-12)


@pytest.mark.parametrize("scale", ["balanced", "standard", "robust", "log"])
def test_the_circle_stays_round_and_counts_as_one_number(scale):
    X = alone([0, 6, 12, 18, 1, 1, 2], {"period": 24}, scale=scale).X
    assert X.var(axis=0).sum() == pytest.approx(1)
    assert np.linalg.norm(X[0] - X[2]) == pytest.approx(np.linalg.norm(X[1] - X[3]))


@pytest.mark.parametrize(
    ("values", "low", "high"),
    [([22, 23, 0, 1], 0, 24), ([11, 12, 12, 1, 2], 1, 13), ([-180, -150, 170], -180, 180)],
)
def test_a_centre_is_the_circular_mean(values, low, high):
    dataset = alone(values, {"period": high - low})
    centre = dataset.to_original(dataset.X.mean(axis=0, keepdims=True))
    assert centre["c"].item() == pytest.approx(circmean(values, high, low))


def test_words_that_cannot_be_placed_are_refused():
    with pytest.raises(ValueError, match=r"'ebb'.*order"):
        alone(["ebb", "flood"], CYCLE)
    with pytest.raises(ValueError, match="7 and not 5"):
        alone(["Mon", "Tue"], {"period": 5})


def test_the_plan_is_json_and_gives_the_same_matrix():
    dataset = prepare(mixed(), plan=PLAN)
    plan = json.loads(json.dumps(dataset.plan))
    assert (plan["day"]["period"], plan["day"]["order"]) == (7, list(calendar.day_name))
    np.testing.assert_array_equal(prepare(mixed(), plan=plan).X, dataset.X)


def test_a_missing_value_takes_the_mean_point():
    table = mixed()
    dataset = prepare(table, ["wind", "fare", "miles"], plan=PLAN, scale="none", missing="impute")
    is_code = (table.wind == "999").to_numpy()
    mean = np.exp(1j * np.radians(table.wind[~is_code].astype(float))).mean()
    np.testing.assert_allclose(dataset.X[is_code, :2] @ [1, 1j], mean)


def test_hours_are_told_as_arcs():
    table = trips()
    assert "22 to 2" in describe(table, GROUP).to_string()
    shares = profile(table, GROUP)
    assert "hour" not in shares.index
    assert shares.loc["hour = 22 to 2"].iloc[:3].tolist() == [1, 0, 0]
    assert shares.loc["hour = 6 to 10"].iloc[1] == table.hour[GROUP == 1].between(6, 9).mean()


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite"])
def test_a_file_and_its_sql_give_the_labels_of_the_fit(dialect, tmp_path):
    saved, labels = clustered(table := mixed(), plan=PLAN)
    saved.save(tmp_path / "trips.json")
    loaded = load(tmp_path / "trips.json")
    assert loaded.predict(table).equals(saved.predict(table))
    assert list(loaded.predict(table).dropna()) == list(pd.Series(labels).dropna())
    shifted = loaded.check(table.assign(hour=(table.hour + 5) % 24)).shifted
    assert list(shifted.index[shifted]) == ["hour"]
    rng = np.random.default_rng(2)
    rows = table.apply(lambda column: rng.permutation(column.to_numpy())).assign(hour=range(300))
    with connected(dialect) as connection:
        assert labels_in(connection, loaded, rows, dialect) == list(loaded.predict(rows))


def test_a_group_around_midnight_stays_whole_in_the_explorer():
    explorer = KSilExplorer(trips(), n_clusters=3, x="hour")
    assert adjusted_rand_score(GROUP, explorer.labels) > 0.9
    assert "22 to 2" in explorer.descriptions.to_string()
    assert "hour = 22 to 2" in explorer.profile.index
    assert explorer.explain(0).index[0] == "hour"
