"""Whether there are groups at all. `benchmarks/structure.py` runs many more seeds."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.feature_extraction.text import TfidfVectorizer

from ksil_core import CompSil, make_overlapping, prepare
from tests import oracles
from tests.marks import one_in


@pytest.mark.parametrize("kind", one_in(4, oracles.NOISE))
def test_noise_is_one_cloud(kind):
    noise = pd.DataFrame(oracles.NOISE[kind](np.random.default_rng(0), 400))
    for sweep in (CompSil(noise, k_values=[2, 3, 4, 8]), CompSil(prepare(noise))):
        assert not sweep.has_structure
        assert "one cloud, so no k is true" in sweep.verdict


@pytest.mark.parametrize("kind", one_in(3, oracles.RANDOM_ANSWERS))
def test_random_answers_are_one_cloud(kind):
    data = oracles.RANDOM_ANSWERS[kind](np.random.default_rng(0), 400)
    assert not CompSil(data, k_values=[2, 3, 4, 8], num_samples=4).has_structure


def test_a_verdict_that_draws_only_some_references_changes_no_criteria():
    noise, options = np.random.default_rng(0).normal(size=(150, 6)), {"k_values": [2, 3]}
    judged = CompSil(noise, num_samples=2, **options)
    assert not judged.has_structure
    assert judged.sweep.remaining(["unimodal"])
    expected = CompSil(noise, num_samples=2, **options).criteria_df
    pd.testing.assert_frame_equal(judged.criteria_df, expected)


def test_random_answers_that_came_encoded_are_one_cloud():
    answers = pd.DataFrame(np.random.default_rng(0).choice(list("abc"), (400, 3)))
    encoded = prepare(pd.get_dummies(answers, dtype=float))
    assert not CompSil(encoded, k_values=[2, 3, 4, 8], num_samples=4).has_structure


def test_planted_segments_and_topics_are_found():
    rng = np.random.default_rng(0)
    words = np.c_[rng.integers(300, size=(600, 8)), rng.integers(300, 330, (600, 4))]
    words[:, 8:] += 30 * (np.arange(600)[:, None] % 3)
    texts = TfidfVectorizer().fit_transform(" ".join(f"w{at}" for at in row) for row in words)
    for data in (prepare(oracles.survey(400)[0]), texts):
        sweep = CompSil(data, k_values=range(2, 6), num_samples=4)
        assert (sweep.has_structure, sweep.get_optimal_k()) == (True, 3)


@pytest.mark.parametrize("name", ["iris", "wine", "digits"])
def test_public_tables_have_structure(name):
    assert CompSil(prepare(getattr(datasets, f"load_{name}")(as_frame=True).data)).has_structure


def test_the_verdict_tells_separate_groups_from_distinct_ones():
    separate = CompSil(oracles.three_groups()[0]).judge()
    assert (separate.kind, separate.range_too_short) == ("separate", False)
    assert "gaps lie between all" in separate.text
    distinct = CompSil(make_overlapping(0.62, size=250)[0]).judge()
    assert distinct.kind == "overlapping"
    assert "its groups are distinct" in distinct.text


def test_unscaled_groups_with_a_far_row():
    sweep = CompSil(np.r_[oracles.three_groups(60)[0], [[60, 60, 60]]])
    assert sweep.has_structure
    assert "which may be outliers" in sweep.verdict


def test_a_dominant_column_is_named():
    sweep = CompSil(datasets.load_wine(as_frame=True).data, k_values=[2, 3], num_samples=2)
    assert "'proline' holds" in sweep.verdict


@pytest.mark.parametrize("seed", one_in(4, range(4)))
def test_a_range_that_stops_short_of_five_groups(seed):
    data = datasets.make_blobs(500, 6, centers=5, random_state=seed)[0]
    short, long = (CompSil(data, k_values=range(2, stop)).judge() for stop in (5, 8))
    assert (short.range_too_short, long.range_too_short) == (True, False)
    assert "range may be too short" in short.text
    assert "k = 4 is best:" not in short.text


def test_few_rows_far_apart_are_separate_groups_and_few_others_are_not():
    apart = datasets.make_blobs(15, centers=100 * np.eye(3), random_state=0)[0]
    assert CompSil(apart, k_values=range(2, 5)).judge().kind == "separate"
    noise = CompSil(np.random.default_rng(0).normal(size=(15, 3)), k_values=range(2, 5))
    assert not noise.has_structure
    assert "so few rows" in noise.verdict
