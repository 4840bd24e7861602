"""What is said of each kind of column, with pandas as the oracle for every figure."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from ksil_core import describe
from ksil_core.data.figures import Unit

N = 600
LABELS = np.arange(N) % 3
OWN = LABELS == 0


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def said(values, name="x", labels=LABELS):
    return describe(pd.DataFrame({name: values}), labels).query("cluster == 0")["text"].tolist()


def shares(marked):
    marked = pd.Series(marked)
    return f"in {marked[OWN].mean():.0%}, against {marked[~OWN].mean():.0%} in the rest"


def test_every_first_trait_is_the_clusters_own(rng):
    features = [f"average monthly spend in the category of products {at}" for at in range(60)]
    names = [f"customers who mostly buy from the department {at}" for at in range(25)]
    codes = np.arange(1_000) % 25
    X = rng.normal(size=(1_000, 60)) + 3 * np.eye(60)[2 * codes]
    found = describe(pd.DataFrame(X, columns=features), np.array(names)[codes])
    first = found.groupby("cluster", sort=False)["column"].first()
    assert first.to_dict() == dict(zip(names, features[:50:2], strict=True))
    assert found.groupby("cluster")["strength"].is_monotonic_decreasing.all()


def test_noise_is_rarely_a_trait(rng):
    wrong = 0
    for n_rows in [40, 200, 800] * 8:
        table = pd.DataFrame(rng.normal(size=(n_rows, 6))).assign(
            plan=rng.choice(list("abcde"), n_rows), calls=rng.poisson(0.5, n_rows)
        )
        wrong += describe(table, np.arange(n_rows) % 4)["cluster"].nunique()
    assert wrong <= 0.05 * 24 * 4


def test_a_sure_but_slight_difference_is_no_trait(rng):
    labels = np.arange(40_000) % 2
    assert said(rng.normal(0.15 * labels), labels=labels) == []


def test_penguins_are_described_by_their_medians(penguins):
    found = describe(penguins, "species").query("clustered")
    medians = found[~found["text"].str.contains("%")]
    assert len(medians) >= 8
    for row in medians.itertuples():
        own = penguins["species"] == row.cluster
        figures = re.fullmatch(r"\w+ (\S+), against (\S+) in the rest", row.text).groups()
        expected = [penguins.loc[rows, row.column].median() for rows in (own, ~own)]
        assert [float(each.replace(",", "")) for each in figures] == pytest.approx(expected, 4e-3)


def test_far_values_move_no_figure(rng):
    age = pd.Series(rng.normal(np.where(OWN, 60, 30), 4).round()).mask(rng.random(N) < 0.05, 9999)
    assert said(age) == [f"x {age[OWN].median():g}, against {age[~OWN].median():g} in the rest"]


def test_a_cluster_amid_the_rest_gets_a_range(rng):
    x = pd.Series(rng.normal(np.array([50, 20, 80])[LABELS], 6))
    [text] = said(x)
    low, high = map(float, re.match(r"x is (\S+) to (\S+)", text).groups())
    assert text.endswith(shares(x.between(low, high)))


def test_equal_medians_give_way_to_shares(rng):
    rating = np.where(rng.random(N) < np.where(OWN, 0.4, 0.05), 5, rng.choice([3, 4, 4, 4], N))
    assert said(rating) == [f"x is above 4 {shares(rating > 4)}"]


def test_flags_categories_zeros_and_gaps_are_shares(rng):
    marked = rng.random(N) < np.where(OWN, 0.7, 0.1)
    assert said(marked) == said(1 * marked) == [f"x is Yes {shares(marked)}"]
    plan = np.where(marked, "Gold", rng.choice(["Basic", "Plus"], N))
    assert said(plan) == said(pd.Categorical(plan)) == [f"x is Gold {shares(marked)}"]
    assert said(np.where(marked, np.nan, rng.random(N))) == [f"x is missing {shares(marked)}"]
    rare = marked & (rng.random(N) < 0.6)
    assert said(rare * rng.lognormal(size=N)) == [f"x is above 0 {shares(rare)}"]


@pytest.mark.parametrize(
    "form",
    [
        lambda days: days,
        lambda days: days.dt.tz_localize("Asia/Tokyo"),
        lambda days: days.dt.date,
        lambda days: days.dt.strftime("%Y-%m-%d"),
    ],
)
def test_dates_stay_dates(form):
    days = pd.Series(pd.to_datetime(np.where(OWN, "2024-03-01", "2020-01-15")))
    assert said(form(days)) == ["x 2024-03-01, against 2020-01-15 in the rest"]


def test_years_durations_and_numbers_in_text(rng):
    step = rng.integers(-1, 2, N)
    assert said(np.where(OWN, 2020, 2010) + step, "year") == ["year 2020, against 2010 in the rest"]
    amounts = np.where(OWN, 30, 10) + step
    assert said(pd.to_timedelta(amounts, unit="D")) == ["x 30 days, against 10 days in the rest"]
    typed = np.where(rng.random(N) < 0.1, "n/a", amounts.astype(str))
    assert said(typed) == ["x 30, against 10 in the rest"]


def test_planted_words_come_first_and_stop_words_never(rng):
    filler = [" ".join(each) for each in rng.choice([f"word{at}" for at in range(80)], (N, 6))]
    marked = rng.random(N) < np.where(OWN, 0.6, 0.03)
    texts = np.char.add(
        np.where(marked, "They didn't REFUND the refund, ann@shop.com ", ""), filler
    )
    assert said(texts, "review") == [f"review says “refund” {shares(marked)}"]


def test_planted_genes_come_first_and_raised_before_lowered(rng):
    rates = np.full((N, 400), 0.05)
    rates[OWN, 7], rates[~OWN, 8], rates[:, 9] = 1.2, 3, np.where(OWN, 30, 10)
    X = rng.poisson(rates)
    found = describe(sparse.csr_matrix(X), LABELS, features=[f"g{at}" for at in range(400)])
    own = found.query("cluster == 0")
    assert own["column"].tolist() == ["g9", "g7", "g8"]
    medians = np.median(X[OWN, 9]), np.median(X[~OWN, 9])
    assert own["text"].tolist() == [
        "g9 {:g}, against {:g} in the rest".format(*medians),
        f"g7 is present {shares(X[:, 7] > 0)}",
        f"g8 is present {shares(X[:, 8] > 0)}",
    ]
    assert describe(X, LABELS).query("cluster == 0")["column"].tolist() == [9, 7, 8]


def test_identifiers_are_never_traits():
    rows, labels = np.arange(N), np.sort(LABELS)
    table = {
        "customer_id": 7 * rows,
        "unnamed": 10_001 + rows,
        "code": [f"A{label}-{row}" for row, label in enumerate(labels)],
        "padded": [f"{3 * row:06}" for row in rows],
        "contact": [f"user{row // 50}@shop{label}.com" for row, label in enumerate(labels)],
        "who": [f"Ann{row} Maria Smith{label}" for row, label in enumerate(labels)],
        "last_name": [f"Smith{row // 20}" for row in rows],
    }
    assert describe(table, labels).empty


def test_one_far_row_is_described(rng):
    labels = 1 * (np.arange(N) > 0)
    assert said(np.where(labels, rng.integers(4, 7, N), 9999), labels=labels) == [
        "x 9,999, against 5 in the rest"
    ]


@pytest.mark.parametrize(
    ("values", "written"),
    [
        ((78_240, 49_100), ("78k", "49k")),
        ((1_040_000, 1_061_000), ("1.04M", "1.061M")),
        ((99_960, 5), ("100k", "5")),
        ((1_000_001, 1_000_002), ("1,000,001", "1,000,002")),
        ((0.001234, -0.5), ("0.001", "-0.5")),
        ((4.7213, -0.000242), ("4.72", "0")),
        ((51.50012, 51.50031), ("51.50012", "51.50031")),
        ((3e-9, -0.0), ("3e-09", "0")),
    ],
)
def test_figures_have_the_digits_to_differ(values, written):
    assert Unit().pair(*values) == written


def test_equal_medians_are_never_the_figures():
    rating = np.repeat([1, 3, 3, 5], [45, 55, 55, 45])
    texts = describe({"rating": rating}, np.repeat([0, 1], 100))["text"]
    assert len(texts) == 2
    assert all("%" in text for text in texts)
