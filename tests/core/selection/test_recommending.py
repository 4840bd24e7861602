"""The recommended k. `benchmarks/choosing.py` scores it on many more tables."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from ksil_core import CompSil, prepare
from tests import oracles


@pytest.mark.parametrize(("far", "near"), [(2, 2), (2, 3), (3, 2), (3, 3)])
def test_nested_groups_give_the_fine_k_and_name_the_coarse_one(far, near):
    table, groups = oracles.nested(far, near)
    sweep = CompSil(prepare(table))
    assert (sweep.best_k, sweep.levels) == (far * near, [far, far * near])
    assert f"There are {far} groups, which divide into {far * near}." in sweep.verdict
    assert adjusted_rand_score(groups, sweep.get_labels(sweep.best_k)) > 0.98
    assert sweep.get_optimal_k() == far


def test_three_levels():
    corners = np.array(np.meshgrid([0, 400], [0, 60], [0, 9])).reshape(3, 8).T
    assert CompSil(make_blobs(480, centers=corners, random_state=0)[0]).levels == [2, 4, 8]


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
def test_three_large_groups_close_together_and_five_small_ones_far_off(form):
    centers = [[0, 0], [8, 0], [4, 7], [60, 60], [75, 60], [60, 75], [75, 75], [90, 68]]
    X, _ = make_blobs([2000] * 3 + [100] * 5, centers=centers, random_state=0)
    assert CompSil(prepare(form(X))).best_k == 8


def test_even_blocks_are_not_cut_further():
    rng = np.random.default_rng(0)
    blocks = rng.random((1200, 2)) * [2, 1] + np.repeat([[0, 0], [5, 0]], 600, axis=0)
    assert CompSil(blocks).levels == [2]


def test_distinct_groups_inside_separate_ones(penguins):
    verdict = CompSil(prepare(penguins)).judge()
    assert (verdict.best_k, verdict.levels, verdict.kind) == (3, (2, 3), "overlapping")


def one_cloud_of_customers():
    rng = np.random.default_rng(0)
    wealth = rng.normal(size=800)
    return prepare(
        pd.DataFrame(
            {
                "age": rng.normal(42, 12, 800).round(),
                "income": np.exp(rng.normal(10.5 + 0.4 * wealth, 0.3)),
                "spend": np.exp(rng.normal(5 + 0.6 * wealth, 0.6)),
                "visits": rng.poisson(np.exp(1.5 + 0.3 * wealth)),
            }
        )
    )


def least_jaccard(X, k):
    whole, rng, found = (
        KMeans(k, n_init=10, random_state=0).fit_predict(X),
        np.random.default_rng(1),
        [],
    )
    for _ in range(12):
        rows = rng.permutation(len(X))[: len(X) // 2]
        again = KMeans(k, n_init=3, random_state=0).fit_predict(X[rows])
        shared = pd.crosstab(whole[rows], again).to_numpy()
        found.append((shared / (shared.sum(0) + shared.sum(1)[:, None] - shared)).max(axis=1))
    return np.mean(found, axis=0).min()


@pytest.mark.release
def test_one_cloud_gets_the_most_stable_segments_at_any_seed_and_in_any_order():
    data = one_cloud_of_customers()
    sweep = CompSil(data)
    assert (sweep.has_structure, sweep.levels) == (False, [])
    assert "no k is true" in sweep.verdict
    assert sweep.best_k > 2
    assert least_jaccard(data.X, sweep.best_k) > 0.7 > least_jaccard(data.X, sweep.best_k + 3)
    assert CompSil(data.X[::-1], random_state=8, num_samples=3).verdict == sweep.verdict


@pytest.mark.parametrize("n_questions", [6, 10])
def test_ratings_that_all_measure_one_thing_are_one_cloud(n_questions):
    assert not CompSil(prepare(oracles.ratings_of_one_thing(n_questions, 0.9))).has_structure


def test_kinds_of_answers_to_flags_are_found():
    rng = np.random.default_rng([5, 8])
    kinds = rng.integers(5, size=700)
    typical = rng.integers(2, size=(5, 8))[kinds]
    answers = np.where(rng.random((700, 8)) < 0.7, typical, rng.integers(2, size=(700, 8)))
    table = pd.DataFrame(np.take(["Yes", "No"], answers)).add_prefix("q")
    sweep = CompSil(prepare(table.mask(rng.random(table.shape) < 0.05)))
    assert sweep.has_structure
    assert (
        adjusted_rand_score(kinds[sweep.space.table.positions], sweep.get_labels(sweep.best_k))
        > 0.5
    )


def test_a_small_group_that_k_means_finds_only_by_luck_adds_no_k():
    table, segments = oracles.customers(12_000, seed=1)  # 1.5% have the age 999
    compsil = CompSil(prepare(table))
    assert compsil.best_k == 3
    assert adjusted_rand_score(segments, compsil.get_labels(3)) > 0.9
