"""Surveys and records, judged by the groups that were planted in them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.stats import chi2_contingency
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from ksil_core import CompSil, KSil, Preparer, describe, prepare, silhouette
from ksil_core.data.inference.choice import pairwise_p_values
from tests import oracles

GROUPS, TRUTH = oracles.three_groups()
N = len(TRUTH)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def agreement(dataset, groups=TRUTH):
    labels = KSil(groups.max() + 1, sensitivity=2).fit_predict(dataset)
    return adjusted_rand_score(groups[dataset.positions], labels)


def notes(dataset):
    return " ".join(dataset.notes)


def questions(rng, count, answers, sure=0.75):
    """Each group has its own answer to each question, and otherwise answers at random."""
    own = rng.integers(len(answers), size=(3, count))[TRUTH]
    picked = np.where(rng.random(own.shape) < sure, own, rng.integers(len(answers), size=own.shape))
    return pd.DataFrame(np.take(answers, picked)).add_prefix("q")


def test_a_table_of_y_and_n_alone(rng):
    assert agreement(prepare(questions(rng, 16, ["n", "y"]))) > 0.9


def test_yes_and_no_beside_an_age(rng):
    worded = questions(rng, 11, ["No", "Yes"], 0.85)
    age = {"age": rng.integers(18, 80, N)}
    datasets = [prepare(t.assign(**age)) for t in (worded, worded == "Yes", 1 * (worded == "Yes"))]
    assert agreement(datasets[0]) > 0.85
    for other in datasets[1:]:
        assert_array_equal(other.X, datasets[0].X)


def test_a_wide_survey_is_not_clustered_on_its_weight(rng):
    table = questions(rng, 97, ["red", "green", "blue", "pink"], 0.4)
    dataset = prepare(table.assign(weight=rng.lognormal(0, 0.6, N)))
    assert agreement(dataset) > 0.95
    assert "Left out as likely sampling weights: 'weight'." in dataset.notes


def test_a_few_categories_only_describe(penguins):
    assert prepare(penguins).columns == oracles.MEASUREMENTS
    half = penguins.drop(columns="bill_depth_mm")
    assert set(prepare(half).columns) == set(half) - {"year"}
    assert prepare(half, scale="none").columns == list(half.select_dtypes(float))


def test_an_unrelated_category_is_left_out_unless_all_are(rng):
    table = questions(rng, 6, [*"uvw"]).assign(noise=rng.choice([*"xyz"], N))
    assert "Left out as unrelated to every other column: 'noise'." in prepare(table).notes
    random = questions(rng, 6, [*"uvw"], sure=0).assign(age=rng.normal(size=N))
    assert prepare(random).columns == list(random)


def test_the_pairs_are_tested_as_scipy_tests_them(rng):
    table = questions(rng, 5, [0.0, 1, 2], 0.3).mask(rng.random((N, 5)) < 0.1)
    chance = pairwise_p_values(table.to_numpy().T, np.ones(5, bool))
    for one, other in zip(*np.triu_indices(5, 1), strict=True):
        expected = chi2_contingency(pd.crosstab(table.iloc[:, one], table.iloc[:, other])).pvalue
        assert chance[one, other] == pytest.approx(expected, rel=1e-6)


def test_an_unrelated_category_that_is_asked_for_is_used_and_named(rng):
    dataset = prepare(GROUPS.assign(kind=rng.choice([*"xyz"], N)), [*"abc", "kind"])
    assert dataset.X.shape[1] == 6
    sweep = CompSil(dataset, k_values=[3, 9], num_samples=2)
    for text in (silhouette(dataset, TRUTH).findings[0], sweep.verdict):
        assert "'kind' is unrelated to the other clustered columns" in text
    related = prepare(GROUPS.assign(kind=np.take([*"xyz"], TRUTH)), [*"abc", "kind"])
    assert "unrelated" not in " ".join(silhouette(related, TRUTH).findings)


def test_ratings_are_not_segmented_by_who_refused(rng):
    ratings = questions(rng, 8, [1, 2, 3, 4, 5])
    refuses = (rng.random((N, 1)) < 0.3) & (rng.random(ratings.shape) < 0.4)
    for code in (-1, 9):
        coded = prepare(ratings.mask(refuses, code))
        assert_array_equal(coded.X, prepare(ratings.mask(refuses)).X)
        assert agreement(coded) > 0.75


def test_every_row_with_most_of_its_cells_is_placed(rng):
    X, groups = make_blobs(N, 30, centers=3, random_state=0)
    table = pd.DataFrame(X).mask(rng.random(X.shape) < 0.1)
    table.iloc[0, :15], table.iloc[0, 15:], table.iloc[1, :16] = np.nan, X[0, 15:], np.nan
    dataset = prepare(table.reindex(range(N + 10)), missing="impute")
    assert_array_equal(dataset.positions, np.delete(np.arange(N), 1))
    assert agreement(dataset, groups) > 0.99
    assert "Dropped 11 of 610 rows as mostly empty." in dataset.notes
    assert np.isnan(dataset.transform(table[:2])).any(axis=1).tolist() == [False, True]
    assert prepare(table, scale="standard").missing == "drop"


def test_a_finding_names_a_cluster_of_rows_with_missing_values(rng):
    X, groups = make_blobs(N, centers=[[0] * 8, [9] * 8], random_state=0)
    skips = np.arange(N) % 5 == 0
    dataset = prepare(pd.DataFrame(X).mask(skips[:, None] & (np.arange(8) < 4)))
    (found,) = (
        f for f in silhouette(dataset, np.where(skips, 2, groups)).evidence if f.kind == "filled"
    )
    assert "Cluster 2 is mainly rows that had missing values: 100% of it, against 0%" in found.text
    assert_array_equal(found.rows, np.flatnonzero(skips))
    assert "filled" not in [each.kind for each in silhouette(dataset, groups).evidence]


@pytest.mark.parametrize("noise", [0.01, 0.1, 0.25])
def test_weights_make_near_copies_count_as_one_column(rng, noise):
    copies = pd.DataFrame(rng.normal(size=(N, 1)) + noise * rng.normal(size=(N, 12)))
    plan = {name: {"weight": 12**-0.5} for name in copies}
    assert agreement(prepare(GROUPS.join(copies), plan=plan)) > 0.9


@pytest.mark.parametrize(
    "names", [("latitude", "longitude"), ("PickupLat", "PickupLon"), ("northing", "easting")]
)
def test_coordinates_share_a_scale(rng, names):
    towns = np.c_[-40 + 3 * TRUTH, np.full(N, -71)] + rng.normal(0, 0.3, (N, 2))
    dataset = prepare(pd.DataFrame(towns, columns=names))
    assert agreement(dataset) > 0.99
    assert_allclose(np.ptp(dataset.X.std(axis=0) / towns.std(axis=0)), 0, atol=1e-9)


@pytest.mark.parametrize(
    "names",
    [
        range(24),
        [f"load_{hour:02}" for hour in range(24)],
        [f"{hour:02}:00" for hour in range(24)],
        pd.date_range("2024", periods=24, freq="W"),
    ],
    ids=["numbers", "a stem", "times", "dates"],
)
def test_a_profile_keeps_its_shape(names):
    loads = oracles.loads()[0].set_axis(names, axis=1)
    dataset = prepare(loads)
    assert_allclose(dataset.X / dataset.X.mean(), loads / loads.mean(axis=None))
    assert "one scale, as they are in one unit" in notes(dataset)


@pytest.mark.parametrize("seed", range(5))
def test_numbered_columns_are_not_always_a_profile(seed):
    X = make_blobs(N, 12, centers=3, cluster_std=3, random_state=seed)[0]
    assert_allclose(prepare(pd.DataFrame(X).add_prefix("x")).X, scale(X), atol=1e-9)


@pytest.mark.parametrize("how", ["balanced", "standard", "none"])
def test_a_weight_multiplies_the_prepared_column(how):
    table = GROUPS.assign(kind=np.take([*"xyz"], TRUTH))
    plain = prepare(table, list(table), scale=how)
    weights = {"a": 3, "b": 0, "kind": 0.5}
    weighted = prepare(table, scale=how, column_weights=weights)
    assert_allclose(weighted.X, np.delete(plain.X * [3, 0, 1, 0.5, 0.5, 0.5], 1, axis=1))
    assert_allclose(weighted.to_original(weighted.X)["a"], table["a"])
    assert_array_equal(Preparer(scale=how, column_weights=weights).fit_transform(table), weighted.X)


def test_weights_keep_a_matrix_sparse():
    X = sparse.random(30, 4, density=0.4, format="csr", random_state=0)
    dataset = prepare(X, column_weights={1: 2})
    for found in (dataset.X, dataset.transform(X)):
        assert_allclose(found.toarray(), X.toarray() * [1, 2, 1, 1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": {"a": 3, "b": 1}}, "pass the dict as column_weights"),
        ({"column_weights": {"A": 2}}, "column_weights names 'A', which is not a column"),
        ({"column_weights": {"a": -1}}, "weight of 'a' in column_weights must be a number"),
        ({"column_weights": [1, 2, 3]}, "column_weights must be a dict"),
        ({"column_weights": dict.fromkeys("abc", 0)}, "Every column has a weight of 0"),
    ],
)
def test_bad_weights(options, message):
    with pytest.raises(ValueError, match=message):
        prepare(GROUPS, **options)


def test_a_centre_gives_a_category_as_its_levels_shares():
    table = oracles.survey()[0].dropna(subset="lives_in")
    dataset = prepare(table)
    model = KMeans(3, random_state=0, tol=0).fit(dataset.X)
    centers = dataset.to_original(model.cluster_centers_)
    assert list(centers) == dataset.columns
    expected = pd.crosstab(dataset.align(model.labels_), table["lives_in"], normalize="index")
    for cluster, shares in centers["lives_in"].items():
        assert shares == pytest.approx(expected.loc[cluster].to_dict())


def test_a_wide_table_of_floats_is_read_as_its_nullable_twin(rng):
    table = pd.DataFrame(rng.normal(size=(40, 310))).add_prefix("g")
    table.iloc[:5, :2], table.iloc[7, 3], table["g9"] = -999, np.nan, 1.0
    table.insert(4, "kind", rng.choice([*"xyz"], 40))
    plain, twin = prepare(table), prepare(table.convert_dtypes())
    assert plain.plan["g0"]["missing"] == [-999]
    assert list(plain.plan.items()) == list(twin.plan.items())
    assert_array_equal(plain.X, twin.X)


def test_naming_the_chosen_columns_gives_the_same_matrix():
    table = oracles.survey()[0]
    chosen = prepare(table)
    assert_array_equal(prepare(table, chosen.columns).X, chosen.X)
    assert_array_equal(chosen.transform(table)[chosen.positions], chosen.X)


@pytest.mark.parametrize("missing", ["impute", "drop"])
def test_labels_of_just_the_kept_rows_can_be_described(missing):
    table = GROUPS.mask(np.eye(N, 3, dtype=bool)).reindex(range(N + 1))
    dataset = prepare(table, missing=missing)
    labels = TRUTH[dataset.positions]
    pd.testing.assert_frame_equal(describe(table, labels), describe(table, dataset.align(labels)))
