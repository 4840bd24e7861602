"""The profile is what pandas would give, and traits and names say different things."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from ksil_core import describe, prepare, profile
from ksil_core.wording import shorten_unique
from tests import oracles

SURVEY, SEGMENTS = oracles.survey()
CODES = {"rates_the_council": {"missing": [9]}, "rates_air_quality": {"missing": [-1]}}


def by_hand(table, labels):
    return pd.concat([table.groupby(labels).mean().T, table.mean().rename("all rows")], axis=1)


def test_a_surveys_profile_is_pandas_groupby():
    answers = SURVEY.replace("Prefer not to say", np.nan)
    ranks = {
        word: at + 1
        for scale in (oracles.AGREEMENT, oracles.FREQUENCY)
        for at, word in enumerate(scale)
    }
    numbers = answers.iloc[:, 2:11].apply(lambda each: each.map({"Yes": 1, "No": 0, **ranks}))
    ratings = answers.filter(like="rates").replace([9, -1], np.nan)
    levels = [
        pd.get_dummies(answers[[name]], prefix_sep=" = ", dtype=float).mask(answers[name].isna())
        for name in ("lives_in", "favourite_colour")
    ]
    worded = SURVEY[list(numbers)]
    refused = (1.0 * (worded == "Prefer not to say")).mask(worded.isna())
    parts = [numbers, ratings, *levels, refused.add_suffix(" = Prefer not to say")]
    dataset = prepare(SURVEY, plan=CODES)
    expected = by_hand(pd.concat(parts, axis=1).loc[dataset.index], SEGMENTS[dataset.positions])
    found = profile(dataset, SEGMENTS)
    assert (set(found.index), list(found)) == (set(expected.index), [0, 1, 2, "all rows"])
    assert_allclose(found, expected.loc[found.index])
    assert all(name.startswith("favourite_colour") for name in found.index[-3:])


def test_a_customer_table_keeps_its_units_and_loses_its_keys_and_noise():
    table, segments = oracles.customers(600)
    labels = np.where(np.arange(600) < 50, -1, segments)
    found, measured = (
        profile(table.assign(cluster=labels), labels),
        ["age", "spend", "visits", "basket"],
    )
    assert set(found.index[:4]) == set(measured)
    assert not {"CustomerKey", "postcode", "cluster"} & set(found.index)
    assert_allclose(found.loc[measured], by_hand(table[measured][50:], labels[50:]))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, prepare])
def test_a_matrix_has_a_line_for_each_column(form):
    X, labels = oracles.blobs(90, 4, 3)
    assert_allclose(
        profile(form(X), labels).sort_index(), by_hand(pd.DataFrame(X), labels), atol=1e-12
    )


def test_gaps_in_a_matrix_are_passed_over():
    X, labels = oracles.blobs(90, 4, 3)
    X[::7, 1] = np.nan
    assert_allclose(profile(X, labels).sort_index(), by_hand(pd.DataFrame(X), labels), atol=1e-12)


def test_near_copies_give_one_trait_and_far_clusters_make_no_copies():
    (table, labels), rng = oracles.three_groups(600), np.random.default_rng(0)
    copies = {f"a{at}": 2 * table["a"] + rng.normal(0, 0.1, 600) for at in range(12)}
    for _, own in describe(table.assign(**copies), labels).groupby("cluster"):
        assert sorted(name[0] for name in own["column"]) == ["a", "b", "c"]


def test_a_clustered_column_speaks_for_a_stronger_copy_that_only_describes():
    rng, labels = np.random.default_rng(0), np.arange(600) % 2
    answer = rng.normal(2 * labels)
    about = pd.DataFrame({"index": answer + 0.3 * labels})
    found = describe(pd.DataFrame({"answer": answer}), labels, about, features=["answer"])
    assert found["column"].tolist() == ["answer", "answer"]


@pytest.mark.parametrize("as_frame", [False, True])
def test_words_come_before_an_embeddings_dimensions(as_frame):
    rng, topic = np.random.default_rng(0), np.arange(600) % 3
    X = 2 * rng.normal(size=(3, 64))[topic] + rng.normal(size=(600, 64))
    words = np.reshape(
        [
            "bread",
            "oven",
            "flour",
            "dough",
            "goal",
            "match",
            "team",
            "coach",
            "star",
            "moon",
            "orbit",
            "comet",
        ],
        (3, 4),
    )
    texts = [f"this is all about {' and '.join(rng.choice(words[each], 2))}" for each in topic]
    data = pd.DataFrame(X).add_prefix("e") if as_frame else X
    assert set(describe(data, topic, about={"text": texts})["column"]) == {"text"}
    assert len(describe(data, topic)) == 18


def test_long_names_that_differ_at_both_ends_stay_apart():
    middle = " rating of the service that was given in the last year, by "
    assert (
        len(
            set(
                shorten_unique([a + middle + b for a in ("2019", "2020") for b in ("web", "phone")])
            )
        )
        == 4
    )
