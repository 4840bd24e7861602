"""Medians, totals, steps, batteries and signs, with pandas and SciPy as the oracles."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats

from ksil_core import profile
from ksil_core.describing.describe import build_profile, read_input
from tests import oracles, questionnaire
from tests.oracles import AGREEMENT

ANSWERS, SEGMENTS = questionnaire.answers()


def by_hand(table, labels, statistic):
    own, whole = table.groupby(labels).agg(statistic).T, table.agg(statistic)
    both = pd.concat([own, whole], axis=1)
    return both.div(whole, axis=0) if statistic == "sum" else both


@pytest.mark.parametrize(("statistic", "in_pandas"), [("median", "median"), ("total", "sum")])
@pytest.mark.parametrize("form", [pd.DataFrame, np.asarray, sparse.csr_array])
def test_medians_and_totals(statistic, in_pandas, form):
    X, labels = oracles.blobs(91, 4, 3)
    X = np.exp(X / 5)
    X[::7, 1] = 0 if form is sparse.csr_array else np.nan
    labels[:4] = -1
    found = profile(form(X), labels, statistic=statistic).sort_index()
    assert_allclose(found, by_hand(pd.DataFrame(X[4:]), labels[4:], in_pandas))


def test_an_unknown_choice_is_refused():
    with pytest.raises(ValueError, match=r"statistic.*'median'"):
        profile(ANSWERS, SEGMENTS, statistic="mode")


def test_bands_and_steps_keep_their_order():
    found = profile(ANSWERS, SEGMENTS, scales="steps")
    for name, steps in (("age", questionnaire.AGES), ("trust 1", AGREEMENT)):
        own = found[found.index.str.startswith(f"{name} = ")]
        assert own.index.tolist() == [f"{name} = {step}" for step in steps]
        shares = pd.crosstab(ANSWERS[name], SEGMENTS, normalize="columns", margins=True)
        assert_allclose(own, shares.loc[list(steps)])


def test_the_top_two_steps_are_over_those_who_answered():
    answers = ANSWERS.assign(**{"trust 1": ANSWERS["trust 1"].mask(ANSWERS.index % 9 == 0)})
    found = build_profile(*read_input(answers, SEGMENTS), "mean", "top two")
    at = [line.name for line in found.lines].index("trust 1 = Agree or Strongly agree")
    given = answers["trust 1"].dropna()
    agrees = given.isin(AGREEMENT[-2:]).groupby(SEGMENTS[given.index])
    assert_allclose(found.figures[at, :-1], agrees.mean())
    assert found.known[at].tolist() == [*agrees.size(), len(given)]


def test_a_battery_stays_together():
    rng = np.random.default_rng(0)

    def rating(strength):
        return np.rint(rng.normal(3 + strength * (SEGMENTS - 1), 1)).clip(1, 5)

    table = {
        "Q1_a": rating(2),
        "spend": rng.normal(1.5 * SEGMENTS),
        "Rate: staff": np.take(AGREEMENT, rating(1).astype(int) - 1),
        "visits": rng.normal(0.5 * SEGMENTS),
        "Q1_b": rating(0.1),
        "Rate: price": np.take(AGREEMENT, rating(0).astype(int) - 1),
    }
    order = ["Q1_a", "Q1_b", "spend", "Rate: staff", "Rate: price", "visits"]
    assert profile(table, SEGMENTS).index.tolist() == order
    top = profile(ANSWERS, SEGMENTS, scales="top two").loc["rating a = 4 or 5", "all rows"]
    assert top == pytest.approx((ANSWERS["rating a"] > 3).mean())


def test_signs_are_rare_by_chance_agree_with_a_t_test_and_spare_the_clustered_columns():
    rng = np.random.default_rng(0)
    shifts = np.r_[np.zeros(200), np.linspace(-0.6, 0.6, 40)]
    about = pd.DataFrame(rng.normal(np.outer(SEGMENTS == 0, shifts))).add_prefix("x")
    found = build_profile(*read_input({"own": rng.normal(9 * SEGMENTS)}, SEGMENTS, about))
    signs = pd.DataFrame(found.signs, [line.name for line in found.lines])
    assert not signs.loc["own"].any()
    assert signs.loc[about.columns[:200]].any(axis=1).mean() < 0.08
    t, p = stats.ttest_ind(about[SEGMENTS == 0], about[SEGMENTS != 0])
    assert (signs.loc[about.columns, 0] == np.sign(t) * (p < 0.05 / 3)).mean() > 0.99


@pytest.mark.parametrize("statistic", ["median", "total"])
def test_whole_weights_are_repeated_rows(statistic):
    table = ANSWERS[["age", "trust 1"]].assign(spend=np.random.default_rng(0).lognormal(SEGMENTS))
    counts = np.random.default_rng(1).integers(0, 3 + 4 * (table["spend"] > 2))
    options = {"statistic": statistic, "scales": "top two"}
    found = profile(table, SEGMENTS, sample_weight=counts, **options)
    repeated = table.loc[table.index.repeat(counts)].reset_index(drop=True)
    assert_allclose(found, profile(repeated, SEGMENTS.repeat(counts), **options).loc[found.index])


def test_signs_go_by_the_effective_sample_size_and_counts_by_the_plain_one():
    rng = np.random.default_rng(0)
    about = pd.DataFrame(rng.normal(size=(600, 200))).add_prefix("x").assign(owns=SEGMENTS == 1)
    weights = 1_000 * rng.lognormal(0, 1, 600)
    own = {"own": rng.normal(9 * SEGMENTS)}
    found = build_profile(*read_input(own, SEGMENTS, about, sample_weight=weights))
    assert found.signs.any(axis=1).mean() < 0.08
    at = [line.name for line in found.lines].index("owns")
    assert found.signs[at].tolist() == [-1, 1, -1]
    assert found.counted[at].tolist() == [0, about["owns"].sum(), 0, about["owns"].sum()]
