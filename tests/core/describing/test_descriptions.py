"""What a card shows of a cluster beside its traits."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from ksil_core import describe, prepare, silhouette
from ksil_core.data.planning import whole_plan
from ksil_core.describing.descriptions import as_table, descriptions
from ksil_core.describing.suggestions import suggest_names
from ksil_core.describing.traits import Column, Trait
from ksil_core.describing.variables import table_reader
from ksil_core.steps import finish

CODES = np.arange(300) % 3


def descriptions_of(dataset, source, *arguments, only=None, skipped=()):
    plan = whole_plan(source, dataset.entries, {})
    reader = finish(table_reader(source, plan, dataset)).select_columns(only, skipped)
    return descriptions(reader, dataset, *arguments)


def described(data, codes=CODES, k=3, neighbors=None, **options):
    dataset = prepare(data)
    neighbors = silhouette(dataset, codes).neighbors if neighbors is None else neighbors
    return finish(descriptions_of(dataset, dataset.source, codes, neighbors, k, **options))


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    income = rng.normal(np.array([30_000, 45_000, 120_000])[CODES], 2_000)
    return pd.DataFrame({"income": income, "age": rng.normal(np.array([30, 30, 60])[CODES], 3)})


def test_the_table_is_what_describe_gives(table):
    found = as_table([each.traits for each in described(table)], pd.Index(["a", "b", "c"]))
    pd.testing.assert_frame_equal(found, describe(table, np.array(["a", "b", "c"])[CODES]))


def test_neighbours_and_the_contrast_with_them(table):
    found = described(table)
    assert [each.neighbor for each in found] == [1, 0, 1]
    assert (found[0].contrast.column.name, found[0].contrast.detail) == (
        "income",
        "30k, against 45k",
    )
    assert found[2].suggestion == "High income & high age"
    assert [each.neighbor for each in described(table, neighbors=(CODES + 2) % 3)] == [2, 0, 1]


def test_typical_rows_are_input_positions_near_the_middle(table):
    table.loc[:9, "age"] = np.nan
    dataset = prepare(table)
    scaled = pd.DataFrame(dataset.X, dataset.positions)
    for code, description in enumerate(described(table)):
        own = scaled[CODES[dataset.positions] == code]
        assert description.typical == tuple(
            ((own - own.median()) ** 2).sum(axis=1).nsmallest(3).index
        )


def test_an_empty_row_is_not_typical_of_sparse_ones():
    X = np.eye(3)[CODES].repeat(10, axis=1) * (np.random.default_rng(0).random((300, 30)) < 0.3)
    X[:9] = 0
    found = described(sparse.csr_array(X))
    assert all(X[list(each.typical)].any(axis=1).all() for each in found)
    assert re.fullmatch(r"column \d & column \d( & column \d)?", found[0].suggestion)


def test_skipped_and_unlisted_columns_appear_nowhere(table):
    for options in ({"skipped": ["income"]}, {"only": ["age"]}):
        assert "income" not in repr(described(table, **options))
    assert {
        (each.traits, each.suggestion[:7], each.contrast) for each in described(table, only=[])
    } == {((), "Average", None)}


def test_a_cluster_without_rows_or_without_others(table):
    empty = described(table, k=4)[3]
    assert (empty.traits, empty.typical, empty.neighbor, empty.contrast) == ((), (), -1, None)
    [alone] = described(table, 0 * CODES, 1, 0 * CODES - 1)
    assert (alone.traits, alone.neighbor, len(alone.typical)) == ((), -1, 3)


def test_pictures_stay_readable_with_skew_and_far_values():
    rng = np.random.default_rng(0)
    far = np.where(rng.random(300) < 0.04, 9999, rng.normal(40 + 15 * (CODES == 0), 8))
    traits = described({"far": far, "skewed": rng.lognormal(3.0 * (CODES == 0), 1.5)})[0].traits
    assert len(traits) == 2
    for trait in traits:
        assert len(trait.own) == len(trait.rest) == 16
        assert [sum(trait.own), sum(trait.rest)] == pytest.approx([1, 1], abs=1e-3)
        assert max(trait.own + trait.rest) < 0.35


def test_a_sample_weighs_each_cluster_by_its_size_and_misses_no_small_one():
    rng = np.random.default_rng(0)
    codes = np.repeat([0, 1, 2], [20, 20_000, 100_000])
    table = pd.DataFrame({"x": rng.normal(np.array([90, 10, 20])[codes], 3)})
    table["flag"] = rng.random(len(codes)) < np.array([1, 0.6, 0.1])[codes]
    small = described(table, codes)[0]
    assert small.sampled
    x, flag = small.traits
    figures = [float(each) for each in re.findall(r"[\d.]+", x.detail)]
    assert figures == pytest.approx(table["x"].groupby(codes > 0).median().tolist(), abs=0.15)
    assert flag.rest[0] == pytest.approx(table["flag"][20:].mean(), abs=0.01)


def test_a_thousand_clusters_get_a_thousand_names():
    codes = np.arange(8_000) % 1_000
    dataset = prepare(codes + np.random.default_rng(0).normal(0, 0.1, 8_000))
    found = finish(descriptions_of(dataset, dataset.source, codes, codes ^ 1, 1_000))
    names = [each.suggestion for each in found if each.traits]
    assert len(set(names)) == len(names) > 0
    assert all(abs(each.neighbor - code) == 1 for code, each in enumerate(found))


def test_names_grow_until_they_differ():
    def traits(*tags):
        return [Trait(Column("x", "x", "x", True), "", [], [], tag, strength=1) for tag in tags]

    given = [
        traits("high a", "low b", "low c"),
        traits("low b", "high a", "high c"),
        traits("refund", "late", "parcel", "box"),
        traits("Gold"),
        traits("gold"),
        [],
        [],
    ]
    assert suggest_names(given) == [
        "High a & low b & low c",
        "Low b & high a & high c",
        "refund & late & parcel",
        "Gold",
        "gold (2)",
        "Average",
        "Average (2)",
    ]


def test_a_value_that_says_nothing_alone_is_named_with_its_column(table):
    about = pd.DataFrame({"floor": pd.Categorical(CODES), "member": CODES > 0})
    found = finish(descriptions_of(prepare(table), about, CODES, (CODES + 1) % 3, 3))
    assert [each.suggestion for each in found[:2]] == ["floor 0 & not member", "floor 1 & member"]
