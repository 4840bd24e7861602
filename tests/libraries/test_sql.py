"""The SQL gives the labels of `predict`, in real databases."""

import sqlite3
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, Normalizer

from ksil_core import Preparer, load, prepare
from ksil_core.data.columns.cells import spelling
from ksil_core.saving.making import saved_from
from tests import oracles, questionnaire
from tests.core.saving import tables
from tests.core.saving.tables import clustered
from tests.core.saving.test_splits import LATER, split_twice
from tests.libraries.databases import connected, labels_in
from tests.marks import release_only

FILES = Path(tables.__file__).parent
AWKWARD = ["O'Neil; --", 'say "x"', "a\\", "50%s {x} ?", "Straße", "ΣΟΦΟΣ", "/* a.b", "two\nlines"]
NO_ANSWERS = ["", " ", "n/a", "N.A.", "None", "--", "#REF!", "Don’t  know", "I'd rather not say"]
LETTERS = st.characters(exclude_categories=["Cs"], exclude_characters="\0")
WORDS = st.sampled_from(AWKWARD) | st.text(LETTERS, min_size=1, max_size=6)


@pytest.fixture(scope="module", params=["duckdb", "sqlite", release_only("postgres")])
def agrees(request):
    def check(saved, rows, table="rows"):
        with warnings.catch_warnings(action="ignore"):  # about the values that cannot be read
            expected = saved.predict(rows, strict=False).astype(object)
        found = labels_in(connection, saved, rows, request.param, table)
        assert found == expected.where(expected.notna(), None).tolist()
        return expected

    with connected(request.param) as connection:
        check.dialect = request.param
        yield check


@settings(max_examples=20, phases=[Phase.generate])  # shrinking would take minutes
@given(
    columns=st.lists(WORDS, min_size=4, max_size=4, unique_by=str.lower),
    levels=st.lists(WORDS, min_size=3, max_size=6, unique=True),
    names=st.lists(st.none() | WORDS, min_size=8, max_size=8),
    scale=st.sampled_from(["balanced", "standard", "robust", "log", "none"]),
    missing=st.sampled_from(["impute", "drop"]),
    seed=st.integers(0, 1000),
)
def test_any_names_levels_scaling_and_gaps(agrees, columns, levels, names, scale, missing, seed):
    assume(not {"place", "cluster"} & set(map(str.lower, columns)))
    rng = np.random.default_rng(seed)

    def table(n_rows, words, spread):
        cells = [
            rng.lognormal(3, 1.5 * spread, n_rows),
            rng.normal(0, spread, n_rows).round(1),
            pd.Series(words, dtype=object).sample(n_rows, replace=True, random_state=rng).array,
            rng.choice(["Yes", "No"], n_rows),
        ]
        frame = pd.DataFrame(dict(zip(columns, cells, strict=True)))
        return frame.mask(rng.random(frame.shape) < 0.12)

    own = [f"level {each}" for each in levels]
    options = {"k": 8, "scale": scale, "missing": missing, "column_weights": {columns[2]: 3}}
    saved = clustered(table(150, own, 1), columns, dict(enumerate(names)), **options)[0]
    respelled = [form for word in own for form in (word, word.upper(), f" {word}\t", word.title())]
    later = table(200, [*respelled, "unseen", *NO_ANSWERS], 2)
    assert agrees(saved, later, levels[0]).notna().any()


def test_a_survey_with_scales_codes_and_other_ways_to_answer(agrees):
    saved = clustered(oracles.survey()[0], k=12)[0]
    later, rng = (
        oracles.survey(400, seed=1)[0].astype({"rates_the_council": str}),
        np.random.default_rng(0),
    )
    others = {
        "owns_car": ["y", "NO", "1", "0.0", "true", "perhaps"],
        "cycles": ["ALWAYS", "seldom", "very_often", "All the time.", "on Sundays"],
        "buses_are_reliable": ["strongly-agree", "Agree strongly", "neutral", "-1"],
        "lives_in": ["suburb ", "inner\xa0 RING", "Moon", "na"],
        "rates_the_council": ["3", " 4.5", "1e0", "9", "True", "1,5", "inf"],
    }
    for column, words in others.items():
        rows = rng.random(len(later)) < 0.3
        later.loc[rows, column] = rng.choice([*words, *NO_ANSWERS], rows.sum())
    assert agrees(saved, later).nunique(dropna=False) == 13


def test_refusals_in_several_parts_are_gaps_where_there_are_regular_expressions(agrees):
    table, words = oracles.survey(300)[0], ["9 - Refused", "Don't know / no answer (skip)"]
    fitted = table.assign(cycles=table.cycles.mask(table.index % 9 == 1, words[0]))
    later = table.assign(cycles=np.resize(words[: 1 if agrees.dialect == "sqlite" else 2], 300))
    assert agrees(clustered(fitted)[0], later).notna().mean() > 0.9


@pytest.mark.parametrize(
    "form",
    [
        lambda dates: dates,
        lambda dates: dates.dt.tz_localize("America/Lima"),
        lambda dates: dates.dt.strftime("%Y-%m-%dT%H:%M:%SZ").mask(dates.index % 9 == 0, "n/a"),
        lambda dates: dates.dt.strftime("%Y-%m-%d").mask(dates.index % 9 == 0, "01/02/2024"),
        lambda dates: dates.dt.strftime("%Y%m%d").astype(int),
    ],
)
def test_dates_to_the_hour(agrees, form):
    dates = pd.Series(pd.date_range("2024-03-01", periods=100, freq="47min"), name="when")
    assert (
        agrees(clustered(dates.to_frame(), ["when"], k=9)[0], form(dates).to_frame()).nunique() > 3
    )


def test_every_kind_of_column_and_a_file_of_version_1(agrees):
    table, old = tables.customers(), load(FILES / "version1.json")
    if agrees.dialect == "sqlite":
        with pytest.raises(ValueError, match="'wait' holds durations, for which sqlite has no"):
            old.to_sql("rows", "sqlite")
    else:
        agrees(old, table)
        agrees(clustered(table, ["wait"], k=6)[0], table)
    agrees(clustered(table, tables.FEATURES[:-1], k=9)[0], table.assign(age=table.age[::-1].array))
    later = tables.later_answers().map(spelling, na_action="ignore")
    assert agrees(load(FILES / "version1_answers.json"), later).nunique() > 6


@pytest.mark.parametrize(
    "levels", [[1.0, 2.5, -3.0], [True, False], pd.to_datetime(["2024-01-01", "2024-02-01"])]
)
def test_levels_that_are_no_words(agrees, levels):
    table = pd.DataFrame({"kind": pd.Categorical(np.resize(levels, 30))})
    assert agrees(clustered(table, ["kind"], k=len(levels))[0], table).nunique() == len(levels)


def test_pooled_levels_in_a_long_alphabet(agrees):
    letters = "абвгдежзийклмнопрстуфхцчшщыэюя"
    towns = [letters[at : at + 6] for at in range(0, 30, 6)] * 40 + [f"t {at}" for at in range(40)]
    saved = clustered(pd.DataFrame({"town": towns}), ["town"], k=6)[0]
    assert agrees(saved, pd.DataFrame({"town": towns}).town.str.upper().to_frame()).nunique() == 6


@pytest.mark.parametrize("steps", [[PCA(2)], [MinMaxScaler()], [PCA(3), Normalizer()]])
def test_a_pipelines_own_steps(agrees, steps):
    table = oracles.customers(300)[0]
    model = make_pipeline(Preparer(), *steps, KMeans(7, random_state=0)).fit(table)
    labels = pd.Series(model[-1].labels_)
    saved = saved_from(prepare(table), labels, names={}, settings={}, model=model)
    later = oracles.customers(300, seed=1)[0]
    assert agrees(saved, later).tolist() == model.predict(later).tolist()


def test_splits_and_merges(agrees):
    assert agrees(split_twice({}), LATER, "step1").nunique() == 6
    assert agrees(split_twice({1: AWKWARD[0], 20: AWKWARD[0]}), LATER).nunique() == 5


def test_ties_many_centres_and_rows_without_a_direction(agrees):
    grid = pd.DataFrame(np.indices((12, 12)).reshape(2, -1).T * 2.0, columns=["x0", "code"])
    saved = replace(
        clustered(grid, scale="none")[0], labels=tuple(range(144)), centers=grid.to_numpy()
    )
    agrees(saved, grid + 1)
    assert agrees(replace(saved, spherical=True), grid).isna().sum() == 1


def test_many_columns(agrees):
    table = pd.DataFrame(oracles.blobs(40, 120)[0])
    assert agrees(clustered(table)[0], table).nunique() == 3


@settings(max_examples=5, phases=[Phase.generate])
@given(
    options=st.lists(WORDS, min_size=4, max_size=4),
    separator=st.sampled_from([";", ", ", " | "]),
    seed=st.integers(0, 1000),
)
def test_ticks_boxes_and_bands_with_write_ins(agrees, options, separator, seed):
    options = [f"{name} {each}" for name, each in zip("wxyz", options, strict=True)]
    table, later = (questionnaire.answers(200, each, options, separator)[0] for each in (seed, 7))
    table.loc[3, "heard"], table.loc[4, "trust 1"] = f"{options[0]}{separator}a cousin", "ask me"
    plan = {"heard": {"separator": separator}}
    saved = clustered(table, list(table)[1:], k=10, plan=plan)[0]
    odd = [
        *NO_ANSWERS,
        f"{separator}{options[1].upper()}  {separator}",
        f"new{separator}{options[2]}",
    ]
    later.loc[::3, "heard"] = np.resize([*odd, "unheard of"], len(later[::3]))
    for name in ("newsletter", "age", "trust 1"):
        later.loc[::7, name] = np.resize([*NO_ANSWERS, "yes", "other", "0"], len(later[::7]))
    assert agrees(saved, pd.concat([table, later])).nunique() == 10


def test_numbers_as_text_are_read_alike(agrees):
    saved = clustered(pd.DataFrame({"x": np.arange(-30, 30) ** 3 / 27 + 0.5}), k=8)[0]
    later = pd.DataFrame({"x": ["−900", "\xa0900\xa0", "9_00", "9\xa000", "900", " -900"]})
    assert agrees(saved, later).isna().tolist() == [False, False, True, True, False, False]


def test_levels_and_codes_in_single_precision(agrees):
    levels = pd.DataFrame({"kind": np.resize(np.float32([0.1, 0.2, 0.3]), 30)})
    readings = pd.DataFrame({"x": np.resize(np.float32([1.5, 2.5, 9.5, -99.9]), 30)})
    plan = {"kind": {"kind": "category"}, "x": {"missing": [-99.9]}}
    for table in (levels, readings):
        saved = clustered(table, plan={name: plan[name] for name in table})[0]
        for rows in (table, table.astype(float), table.astype(str).astype(float)):
            assert agrees(saved, rows).nunique() == 3


def test_columns_named_as_the_querys_own(agrees):
    table = LATER.set_axis(["row_to_label", "value0"], axis=1)
    assert agrees(clustered(table)[0], table.assign(code=1, added=2)).nunique() == 3


def test_a_date_is_read_in_any_style_of_the_session(agrees):
    table = pd.DataFrame({"when": pd.date_range("2024-01-01", periods=90)})
    assert agrees(clustered(table, ["when"])[0], table.map(pd.Timestamp.date)).nunique() == 3


def test_an_earlier_column_of_labels_never_passes_for_the_new_one():
    saved, rows = clustered(LATER)[0], LATER.assign(Cluster=9)
    with connected("duckdb") as connection:
        connection.register("new", rows)
        found = connection.execute(saved.to_sql("new")).df()
    assert found.to_dict("list") == LATER.assign(cluster=saved.predict(rows)).to_dict("list")
    with connected("sqlite") as connection:
        rows.to_sql("new", connection)
        with pytest.raises(sqlite3.OperationalError, match="ambiguous column name: cluster"):
            connection.execute(saved.to_sql("new", "sqlite"))
    with pytest.raises(ValueError, match=r"has a column 'cluster' already.*column="):
        clustered(rows, list(LATER))[0].to_sql("new", "sqlite")


def test_a_schema_another_name_for_the_column_and_the_rows_in_their_order():
    rows = oracles.survey(300)[0][["cycles", "parking_is_too_dear"]].dropna(ignore_index=True)
    saved = clustered(rows)[0]
    with connected("duckdb") as connection:
        connection.register("new", rows)
        connection.execute('CREATE SCHEMA shop; CREATE TABLE shop."my rows" AS FROM new')
        query = saved.to_sql("shop.my rows", column="segment")
        found, plan = connection.execute(query).df(), connection.execute(f"EXPLAIN {query}")
        assert "join" not in str(plan.fetchall()).lower()  # it would reorder a large table
    assert found.segment.equals(saved.predict(rows).astype(found.segment.dtype))


@pytest.mark.parametrize(
    ("data", "arguments", "message"),
    [
        (LATER.to_numpy(), ["rows"], "matrix without names"),
        (LATER.set_axis(["x", "X"], axis=1), ["rows"], "does not tell the columns 'x' and 'X'"),
        (LATER.set_axis([("a", 1), ("a", 2)], axis=1), ["rows"], "cannot be a column's name"),
        (LATER.add_prefix("é" * 32), ["rows", "postgres"], "does not tell the columns"),
        (LATER, ["a\0"], "null character"),
        (LATER, [LATER], "table must be a name"),
        (LATER, ["rows", "oracle"], "dialect.*duckdb"),
    ],
)
def test_what_cannot_be_written_is_refused_with_the_reason(data, arguments, message):
    with pytest.raises(ValueError, match=message):
        clustered(data)[0].to_sql(*arguments)
