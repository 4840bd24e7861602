"""Balanced scaling, judged by what k-means then finds."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from ksil_core import CompSil, KSil, prepare, silhouette
from tests import oracles


def agreement(dataset, groups):
    labels = KMeans(groups.max() + 1, n_init=10, random_state=0).fit_predict(dataset.X)
    return adjusted_rand_score(groups[dataset.positions], labels)


def finding(report, kind):
    (found,) = (each for each in report.evidence if each.kind == kind)
    return found


def test_clean_tables_are_standardised(penguins):
    large = pd.DataFrame(np.random.default_rng(0).normal(size=(100_000, 3)))
    clean = (load_iris(as_frame=True).data, load_wine(as_frame=True).data, large)
    for table in (*clean, penguins[oracles.MEASUREMENTS].dropna(), oracles.three_groups()[0]):
        dataset = prepare(table)
        assert_allclose(dataset.X, scale(table), atol=1e-9)
        assert dataset.notes == ["Standardised each column."]


@pytest.mark.parametrize("share", [0.003, 0.01])
@pytest.mark.parametrize("sentinels", [[9999], [-999, 998, 999]])
def test_sentinels_are_clipped_and_named(share, sentinels):
    table, groups = oracles.three_groups()
    rng = np.random.default_rng(0)
    spoilt = rng.random(table.shape) < share
    # Each column has its own, or they would be the file's codes.
    table = (table + 20).mask(spoilt, rng.choice(sentinels, table.shape) * np.array([1, 2, 3]))
    dataset = prepare(table.set_axis(table.index + 1000))
    labels, sound = KMeans(3, n_init=10, random_state=0).fit_predict(dataset.X), ~spoilt.any(axis=1)
    assert adjusted_rand_score(groups[sound], labels[sound]) > 0.99
    assert adjusted_rand_score(groups, labels) > 1 - 12 * share
    far = finding(silhouette(dataset, groups), "far")
    assert list(far.rows) == list(np.flatnonzero(spoilt.any(axis=1)))
    row, column = np.argwhere(spoilt)[0]
    assert (
        f"'{table.columns[column]}' is {table.iloc[row, column]:.0f} in row {row + 1000}"
        in far.text
    )


@pytest.mark.parametrize("n_far", [1, 2])
def test_far_rows_take_no_cluster(n_far):
    X, groups = make_blobs(57, centers=[[0, 0], [6, 0], [3, 5]], random_state=0)
    dataset = prepare(pd.DataFrame(np.r_[X, [[25, 25], [26, 24]][:n_far]], columns=["x", "y"]))
    assert CompSil(dataset).get_optimal_k() == 2 + n_far  # two alike are a small cluster
    report = silhouette(dataset, KSil().fit_predict(dataset))
    assert adjusted_rand_score(groups, report.labeling.codes[:57]) > 0.9
    assert "'x' is 25 in row 57" in finding(report, "far").text


@pytest.mark.parametrize("sign", [1, -1])
def test_long_tails_are_logged(sign):
    table, groups = oracles.three_groups()
    dataset = prepare(sign * np.exp(0.6 * table))
    assert agreement(dataset, groups) > 0.95
    assert "Took logarithms of the long-tailed 'a', 'b' and 'c'." in dataset.notes


@pytest.mark.parametrize("sizes", [(600, 600, 15), (5000, 5000, 12), (600, 600, 150)])
@pytest.mark.parametrize("offset", [0, 4])
def test_a_small_far_cluster_is_still_found(sizes, offset):
    X, groups = make_blobs(sizes, centers=[[0, 0], [8, 0], [60, 60]], random_state=0)
    dataset = prepare(pd.DataFrame(X + offset))
    assert agreement(dataset, groups) > 0.99
    assert len(dataset.clipped[0]) == 0


@pytest.mark.parametrize("how", ["auto", "standard", "robust"])
def test_a_random_text_column_does_not_wipe_out_the_groups(how):
    table, groups = oracles.three_groups()
    shares = [0.3, 0.3, 0.2, 0.19, 0.01]
    table["kind"] = np.random.default_rng(0).choice([*"vwxyz"], 600, p=shares)
    dataset = prepare(table, ["a", "b", "kind"], scale=how)
    assert set(dataset.X[:, 2:].ravel()) == {0, 1}
    assert agreement(dataset, groups) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_customer_table_gives_its_segments(seed):
    table, segments = oracles.customers(seed=seed)
    dataset = prepare(table)
    labels = KSil().fit_predict(dataset)
    assert dataset.features == ["age", "spend", "visits", "basket"]
    assert adjusted_rand_score(segments[dataset.positions], labels) > 0.9
    assert "value" not in [each.kind for each in silhouette(dataset, labels).evidence]


@given(
    st.lists(st.integers(-(10**6), 10**6) | st.sampled_from([0, 1, 9999]), min_size=2, max_size=60),
    st.sampled_from([1e-3, 7, 1e9]),
)
def test_the_order_is_kept_the_unit_does_not_matter_and_the_way_back_holds(values, unit):
    X = np.sort(values).astype(float)[:, None]
    dataset = prepare(X, scale="balanced")
    assert (np.diff(dataset.X[:, 0]) >= 0).all()
    assert np.abs(dataset.X).max() <= 10
    assert_allclose(prepare(X * unit, scale="balanced").X, dataset.X, atol=1e-6)
    back = dataset.to_original(dataset.X).to_numpy()
    assert_allclose(*(np.delete(each, dataset.clipped[0]) for each in (back, X)), atol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_a_far_row_in_an_empty_corner_adds_no_cluster(seed):
    X = make_blobs(57, centers=[[0, 0], [6, 0], [0, 6]], random_state=seed)[0]
    dataset = prepare(pd.DataFrame(np.r_[X, [[25, 25]]]))
    assert CompSil(dataset, k_values=range(2, 6)).get_optimal_k() == 3


@pytest.mark.parametrize("n_rows", [10, 19, 20])
def test_a_short_column_may_have_one_outlier(n_rows):
    dataset = prepare(pd.DataFrame({"x": np.r_[np.linspace(0, 1, n_rows - 1), 999]}))
    assert "Clipped 1 outlier of 'x'." in dataset.notes


def test_a_far_group_may_have_few_values():
    rng = np.random.default_rng(0)
    counts = np.r_[rng.integers(1, 6, 960), rng.integers(50, 53, 40)]
    dataset = prepare(pd.DataFrame({"count": counts, "noise": rng.normal(size=1000)}))
    assert agreement(dataset, (counts > 5).astype(int)) == 1


def test_values_that_were_clipped_together_are_not_called_one_value():
    X, groups = make_blobs([600, 600, 9], centers=[[0, 0], [6, 6], [50, 50]], random_state=0)
    kinds = {each.kind for each in silhouette(prepare(pd.DataFrame(X)), groups).evidence}
    assert "far" in kinds
    assert "value" not in kinds


def test_a_models_error_names_the_tables_column(penguins):
    with pytest.raises(ValueError, match="'bill_length_mm' has a missing value"):
        KSil(n_init=1, sensitivity=2).fit(prepare(penguins)).predict(penguins)
