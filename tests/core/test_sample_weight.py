"""Sampling weights and counts, against NumPy and against repeated rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_samples

from ksil_core import KSil, SphericalKSil, describe, prepare, profile, silhouette

X, GROUPS = make_blobs([150, 90, 60], centers=[[0, 9], [9, 0], [-7, -6]], random_state=0)
RNG = np.random.default_rng(0)
COUNTS = RNG.integers(1, 4, 300) * np.array([1, 3, 9])[GROUPS]
WEIGHTS = COUNTS * RNG.uniform(0.5, 1.5, 300) / 1000
TABLE = pd.DataFrame(X, columns=["x", "y"]).assign(
    age=np.where(RNG.random(300) < 0.1, np.nan, RNG.normal(40, 5, 300) + 9 * GROUPS + COUNTS),
    plan=np.where(RNG.random(300) < 0.2 + 0.3 * GROUPS, "Gold", RNG.choice(["Basic", "Free"], 300)),
)


def means_of(values, weights, groups=GROUPS):
    known = ~np.isnan(values)
    sides = [known & (groups == each) for each in np.unique(groups)] + [known]
    return [np.average(values[side], weights=weights[side]) for side in sides]


def test_the_report_equals_numpy_and_a_rows_own_silhouette_stays():
    labels = np.where(np.arange(300) % 10 == 0, 0, GROUPS)
    report, values = silhouette(X, labels, sample_weight=COUNTS), silhouette_samples(X, labels)
    *means, micro = means_of(values, COUNTS, labels)
    assert report.values == pytest.approx(values)
    assert (report.micro, report.macro) == pytest.approx((micro, np.mean(means)))
    repeated = pd.Series(values.repeat(COUNTS)).groupby(labels.repeat(COUNTS))
    clusters = report.clusters
    assert clusters["size"].tolist() == np.bincount(labels).tolist()
    assert clusters["weighted_size"].tolist() == repeated.size().tolist()
    assert clusters["median"].tolist() == pytest.approx(repeated.median().tolist())
    shares = means_of(1.0 * (values < 0), COUNTS, labels)[:-1]
    assert clusters["negative_share"].tolist() == pytest.approx(shares)


def test_the_profile_equals_numpy_and_never_shows_the_weight():
    table = TABLE.assign(n=WEIGHTS)
    for given in ("n", WEIGHTS, table["n"][::-1]):
        found = profile(table, GROUPS, sample_weight=given)
        assert found.loc["age"].tolist() == pytest.approx(
            means_of(TABLE["age"].to_numpy(), WEIGHTS)
        )
        gold = found.loc[next(name for name in found.index if "Gold" in name)]
        assert gold.tolist() == pytest.approx(means_of((TABLE["plan"] == "Gold") * 1.0, WEIGHTS))
        assert "n" not in found.index
        assert "n" not in set(describe(table, GROUPS, sample_weight=given)["column"])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_profile_of_a_matrix_equals_numpy(form):
    found = profile(form(X), GROUPS, sample_weight=WEIGHTS).sort_index()
    assert found.to_numpy() == pytest.approx(np.array([means_of(x, WEIGHTS) for x in X.T]))


def test_traits_give_the_figures_of_repeated_rows_at_any_scale_of_the_weights():
    rows = np.arange(300).repeat(COUNTS)
    repeated = describe(TABLE.iloc[rows].reset_index(drop=True), GROUPS[rows])
    weighted = describe(TABLE, GROUPS, sample_weight=COUNTS)
    assert {"x", "age", "plan"} <= set(weighted["column"])
    assert set(weighted["text"]) <= set(repeated["text"])
    assert weighted.equals(describe(TABLE, GROUPS, sample_weight=COUNTS / 2**20))
    assert not weighted.equals(plain := describe(TABLE, GROUPS))
    assert plain.equals(describe(TABLE, GROUPS, sample_weight=np.full(300, 7)))


def test_a_few_heavy_rows_make_no_trait_of_chance():
    rng, labels = np.random.default_rng(1), np.arange(600) % 2
    noise = pd.DataFrame({f"q{at}": rng.choice(["a", "b"], 600) for at in range(10)})
    noise = noise.assign(**{f"m{at}": rng.normal(size=600) for at in range(10)})
    weights = np.where(np.arange(600) < 40, 100, 1)
    assert describe(noise, labels, sample_weight=weights).empty
    rows = np.arange(600).repeat(weights)
    assert not describe(noise.iloc[rows].reset_index(drop=True), labels[rows]).empty


@pytest.mark.parametrize("kind", [KSil, SphericalKSil])
def test_equal_weights_change_nothing_and_a_factor_no_cluster(kind):
    def fit(weights):
        return kind(4, sensitivity=2).fit(X, sample_weight=weights)

    assert np.array_equal(fit(np.full(300, 0.3)).cluster_centers_, fit(None).cluster_centers_)
    small, large = fit(WEIGHTS), fit(WEIGHTS * 1e7 / 3)
    assert np.array_equal(small.labels_, large.labels_)
    assert small.cluster_centers_ == pytest.approx(large.cluster_centers_)


@pytest.mark.parametrize("options", [{}, {"approximation": "sampled"}, {"sample_size": 200}])
def test_whole_weights_match_repeated_rows(options):
    counts = COUNTS * np.where(X[:, 0] > np.array([0, 9, -7])[GROUPS], 3, 1) // 2 + 1
    model = KSil(sensitivity=1, silhouette_objective="micro", **options)
    repeated = model.fit(X.repeat(counts, axis=0)).cluster_centers_, model.labels_, model.means_
    plain = model.fit(X).cluster_centers_[::-1]
    model.fit(X, sample_weight=counts)
    assert np.array_equal(model.labels_.repeat(counts), repeated[1])
    assert model.means_ == pytest.approx(repeated[2])
    assert (
        np.abs(model.cluster_centers_ - repeated[0]).max() < 0.2 < np.abs(plain - repeated[0]).max()
    )
    assert model.score_ == pytest.approx(model.score(X, sample_weight=counts), abs=0.01)


def test_a_large_table_is_weighted_on_its_samples_too():
    many, groups = make_blobs(12_000, centers=[[0, 0], [30, 0]], random_state=0)
    weights = np.where(many[:, 1] > 0, 9.0, 1) * (1 + groups)
    model = KSil(2, sensitivity=0, silhouette_objective="micro").fit(many, sample_weight=weights)
    assert np.array_equal(model.labels_, 1 - groups)
    assert model.history_.centers[-1, :, 1] == pytest.approx([0.64, 0.64], abs=0.06)
    exact = silhouette(many, groups, sample_weight=weights)
    assert model.score_ == pytest.approx(exact.micro, abs=1e-3)


def test_a_row_of_weight_0_is_labelled_and_counts_nowhere():
    rows, weights = np.r_[X[:40] * 50, X], np.r_[np.zeros(40), WEIGHTS]
    model, without = KSil().fit(rows, sample_weight=weights), KSil().fit(X, sample_weight=WEIGHTS)
    assert np.array_equal(model.cluster_centers_, without.cluster_centers_)
    assert np.array_equal(model.labels_, without.predict(rows))
    report = silhouette(rows, model.labels_, sample_weight=weights)
    assert report.clusters.equals(silhouette(X, without.labels_, sample_weight=WEIGHTS).clusters)
    assert report.caveats == ["40 of 340 rows have a weight of 0"]
    for tell in (describe, profile):
        own = tell(rows, model.labels_, sample_weight=weights)
        pd.testing.assert_frame_equal(own, tell(X, without.labels_, sample_weight=WEIGHTS))


def test_a_name_a_series_and_the_plan_are_the_same_weights():
    table = TABLE[["x", "y"]].assign(n=COUNTS)
    expected = KSil(sensitivity=1).fit(X, sample_weight=COUNTS)
    named = KSil(sensitivity=1).fit(table, sample_weight="n")
    assert np.array_equal(named.predict(table), expected.labels_)
    assert silhouette(table, GROUPS, sample_weight="n").macro == pytest.approx(expected.score_)
    for options in (
        {"sample_weight": "n"},
        {"sample_weight": COUNTS},
        {"plan": {"n": {"role": "weight"}}},
    ):
        dataset = prepare(table, scale="none", **options)
        assert (dataset.columns, dataset.plan["n"]["role"]) == (["x", "y"], "weight")
        assert KSil(sensitivity=1).fit(dataset).score_ == pytest.approx(expected.score_)
        assert np.array_equal(prepare(table, plan=dataset.plan).sample_weight, COUNTS)


@pytest.mark.parametrize(
    ("weights", "said"),
    [
        (np.r_[COUNTS[:-1], -1], "In row 299 it is -1"),
        (np.r_[np.nan, COUNTS[1:]], "In row 0 it is missing"),
        (COUNTS[1:], "each of 300 rows"),
        (0 * COUNTS, "zero in every row"),
        ("xx", "not a column. Did you mean 'x'"),
    ],
)
def test_a_bad_weight_is_a_clear_error(weights, said):
    table = TABLE[["x", "y"]]
    for call in (KSil().fit, silhouette, describe, profile):
        with pytest.raises(ValueError, match=said):
            call(table, GROUPS, sample_weight=weights)
