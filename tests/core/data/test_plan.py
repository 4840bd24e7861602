"""The plan is plain data, an override changes its own column, and all else reads the plan."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

from ksil_core import Preparer, describe, load, prepare, profile
from tests import oracles, questionnaire
from tests.core.data.test_invariants import tables
from tests.core.saving.tables import clustered

SURVEY, SEGMENTS = questionnaire.answers(300)
GROUPS = oracles.three_groups()[0]
OVERRIDES = [
    ("mood", {"order": questionnaire.MOODS}),
    ("rating a", {"missing": [0]}),
    ("rating b", {"kind": "category"}),
    ("age", {"kind": "category", "label": "Age"}),
    ("heard", {"role": "describe"}),
    ("newsletter", {"missing": [""], "role": "ignore"}),
    ("trust 1", {"weight": 3}),
    ("trust 2", {"order": oracles.AGREEMENT[::-1]}),
    ("respondent", {"role": "cluster"}),
]


def through_json(plan):
    return json.loads(json.dumps(plan, allow_nan=False))


def test_a_surveys_plan():
    plan = prepare(SURVEY).plan
    assert [(entry["role"], entry["kind"]) for entry in plan.values()][:6] == [
        ("id", "number"),
        *(("cluster", kind) for kind in ("ticks", "flag", "scale", "category", "scale")),
    ]
    assert (plan["heard"]["separator"], plan["age"]["order"]) == (",", questionnaire.AGES)
    assert all(entry["reason"].endswith(".") for entry in plan.values())


@settings(max_examples=60)
@given(tables(), st.sampled_from(["balanced", "standard"]), st.booleans())
def test_a_plan_passed_back_gives_the_same_rows(table, scale, named):
    try:
        dataset = prepare(table, list(table)[::-1] if named else None, scale=scale)
    except ValueError:
        reject()
    again = prepare(table, plan=through_json(dataset.plan), scale=scale)
    assert again.features == dataset.features
    assert_array_equal(again.X, dataset.X)


@settings(max_examples=20)
@given(st.lists(st.sampled_from(OVERRIDES), min_size=1, max_size=4))
def test_an_override_changes_its_own_column_alone(overrides):
    before, dataset = prepare(SURVEY).plan, prepare(SURVEY, plan=dict(overrides))
    for name, entry in dataset.plan.items():
        assert entry == (entry | dict(overrides)[name] if name in dict(overrides) else before[name])
    assert_array_equal(prepare(SURVEY, plan=through_json(dataset.plan)).X, dataset.X)


def test_features_and_weights_are_short_ways_to_write_it():
    short = prepare(SURVEY, ["age", "heard"], column_weights={"age": 2})
    roles = {name: {"role": "ignore"} for name in SURVEY}
    del roles["age"], roles["heard"]
    plan = {"age": {"role": "cluster", "weight": 2}, "heard": {"role": "cluster"}} | roles
    assert_array_equal(prepare(SURVEY, plan=plan).X, short.X)
    assert prepare(SURVEY, ["age", "heard"], plan={"age": {"role": "id"}}).columns == ["heard"]


def test_a_transformer_the_file_and_the_descriptions_follow_it(tmp_path):
    plan = dict(OVERRIDES[:-1]) | {"age": {"label": "Years"}}
    dataset = prepare(SURVEY, plan=plan)
    assert_array_equal(clone(Preparer(plan=plan)).fit_transform(SURVEY), dataset.X)
    saved, labels = clustered(SURVEY, plan=plan)
    loaded = load(saved.save(tmp_path / "plan.json"))
    assert loaded.predict(SURVEY).equals(labels)
    assert loaded.preparation.plan["age"].label == "Years"
    found, traits = profile(dataset, SEGMENTS), describe(dataset, SEGMENTS)
    assert found.loc["rating a", "all rows"] == pytest.approx(
        SURVEY["rating a"].replace(0, np.nan).mean()
    )
    assert "newsletter" not in {*found.index, *traits["column"]}
    assert traits.query("column == 'age'")["text"].str.startswith("Years: ").tolist()[0]


def test_a_code_is_not_mistaken_for_a_flags_own_0():
    plan = {"x": {"kind": "flag", "order": [1, 2], "missing": [0]}}
    assert prepare({"x": [1, 2, 0, 2]}, plan=plan, scale="none").X[:, 0].tolist() == [0, 1, 1]


def test_columns_of_one_group_share_a_unit():
    table = GROUPS * [1, 3, 9]
    X = prepare(table, plan={name: {"group": "metres"} for name in "ab"}).X
    assert X[:, 1].std() / X[:, 0].std() == pytest.approx(table["b"].std() / table["a"].std())
    assert X[:, :2].var(axis=0).mean() == pytest.approx(X[:, 2].var())


def test_a_matrix_takes_roles_codes_and_weights():
    X = np.c_[GROUPS, np.resize([1.0, 2, 9], len(GROUPS))]
    dataset = prepare(X, plan={0: {"role": "ignore"}, 1: {"weight": 2}, 3: {"missing": [9]}})
    assert_allclose(dataset.X, X[X[:, 3] < 9, 1:] * [2, 1, 1])
    assert_array_equal(prepare(X, plan=dataset.plan).X, dataset.X)
    with pytest.raises(ValueError, match="of a matrix is read as it stands"):
        prepare(sparse.csr_array(X), plan={3: {"missing": [9]}})


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        (["age"], "plan must be a dict by column"),
        ({"age": "scale"}, "plan must be a dict by column"),
        ({"Age": {}}, "plan names 'Age', which is not a column. Did you mean 'age'"),
        ({"age": {"type": "scale"}}, "Each key of 'age' in plan must be one of 'role'"),
        ({"age": {"role": "feature"}}, "role of 'age' in plan must be one of 'cluster'"),
        ({"age": {"missing": 9}}, "missing of 'age' in plan must be a list"),
        ({"age": {"order": ["a", "A"]}}, "two or more different values"),
        ({"mood": {"order": ["Grim", "Meh"]}}, "'mood' must hold the steps.*order or missing"),
        ({"mood": {"kind": "number"}}, "'mood' must hold numbers"),
        ({"mood": {"kind": "flag"}}, "'mood' has 4 values, and a flag has two"),
    ],
)
def test_a_wrong_plan_is_refused_with_the_cause(plan, message):
    with pytest.raises(ValueError, match=message):
        prepare(SURVEY, plan=plan)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("levels", [("No", "Yes"), ("north", "south"), (*"xyz",), None], ids=str)
def test_one_rule_leaves_out_noise_of_any_kind_unless_it_is_named(levels, seed):
    rng = np.random.default_rng(seed)
    corners = 6 * rng.integers(2, size=(600, 2)) + rng.normal(size=(600, 2))
    noise = {name: rng.choice(levels, 600) if levels else rng.normal(size=600) for name in "pq"}
    table = pd.DataFrame(corners, columns=[*"ab"]).assign(**noise)
    assert prepare(table).columns == ["a", "b"]
    assert prepare(table, plan={"p": {"role": "cluster"}}).columns == ["a", "b", "p"]


def test_telling_categories_among_noise_and_one_cloud_with_correlated_columns():
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(600, 4)), columns=[*"pqrs"])
    own = np.where(
        rng.random((600, 3)) < 0.85, rng.integers(3, size=(600, 1)), rng.integers(3, size=(600, 3))
    )
    assert prepare(noise.join(pd.DataFrame(np.take([*"xyz"], own)))).columns == [0, 1, 2]
    assert prepare(noise.assign(t=noise["p"] + noise["q"])).columns == [*"pqrst"]
