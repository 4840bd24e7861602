"""Slow, plain versions of what the product computes, and data that several tests use."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import OneHotEncoder, scale

from ksil_core import prepare

MEASUREMENTS = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
HOSTILE = ["<img src=x onerror=alert(1)>", "</script>", "$a_{$"]


def blobs(n_rows, n_features=4, k=4, spread=2.0, seed=0):
    X, labels = make_blobs(n_rows, n_features, centers=k, cluster_std=spread, random_state=seed)
    return scale(X), labels


def silhouettes(X, labels, metric="euclidean", **options):
    return from_distances(cdist(X, X, metric, **options), labels)


def from_distances(distances, labels):
    names, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    np.fill_diagonal(distances, 0)
    sums = np.column_stack([distances[:, codes == c].sum(axis=1) for c in range(len(names))])
    values = np.zeros(len(codes))
    for row, own in enumerate(codes):
        if sizes[own] > 1:
            a = sums[row, own] / (sizes[own] - 1)
            b = np.delete(sums[row] / sizes, own).min()
            values[row] = (b - a) / max(a, b) if max(a, b) else 0
    return values


def macro(values, labels):
    return np.mean([values[labels == name].mean() for name in np.unique(labels)])


def by_size(labels):
    largest = sorted(set(labels), key=lambda label: (-np.sum(labels == label), label))
    return np.array([largest.index(label) for label in labels])


def unpack(packed):
    return np.frombuffer(packed["bytes"], packed["dtype"])


def three_groups(n_rows=600):
    X, groups = make_blobs(n_rows, 3, centers=[[0, 0, 0], [6, 0, 3], [3, 5, 6]], random_state=0)
    return pd.DataFrame(X, columns=[*"abc"]), groups


def nested(far=2, near=3, size=60):
    """Far groups that are each made of clear ones, with the labels of those."""
    corners = np.array([[0, 0], [1, 0.8], [-0.2, 1.2]])
    centers = (60 * corners[:far, None] + 9 * corners[:near]).reshape(-1, 2)
    X, groups = make_blobs([size] * len(centers), centers=centers, random_state=0)
    return pd.DataFrame(X, columns=[*"ab"]), groups


def customers(n_rows=1500, seed=0):
    """Three segments, with an ID, a postcode, skewed spending, rare flags, a sentinel and gaps."""
    rng = np.random.default_rng(seed)
    segment = rng.choice(3, n_rows, p=[0.5, 0.3, 0.2])

    def around(middles, spread):
        return rng.normal(np.take(middles, segment), spread)

    table = pd.DataFrame(
        {
            "CustomerKey": rng.permutation(n_rows) * 7 + 10_000,
            "postcode": rng.integers(10_000, 99_999, n_rows),
            "signup_year": rng.integers(2012, 2025, n_rows),
            "age": around([29, 47, 63], 5.5).round(),
            "spend": np.exp(around([4.2, 6.8, 5.2], 0.55)).round(2),
            "visits": rng.poisson(np.take([9, 15, 2], segment)).astype(float),
            "basket": np.exp(around([2.4, 3.6, 4.4], 0.4)).round(2),
            "is_staff": (rng.random(n_rows) < 0.01).astype(int),
            "complained": rng.random(n_rows) < 0.03,
            "channel": rng.choice(["web", "shop", "phone"], n_rows),
        }
    )
    table.loc[rng.random(n_rows) < 0.015, "age"] = 999
    table.loc[rng.random(n_rows) < 0.02, "visits"] = np.nan
    return table, segment


AGREEMENT = [
    "Strongly disagree",
    "Disagree",
    "Neither agree nor disagree",
    "Agree",
    "Strongly agree",
]
FREQUENCY = ["Never", "Rarely", "Sometimes", "Often", "Always"]


def survey(n_rows=900, seed=0):
    """Three segments, with an ID, a weight, refusals, skipped questions and one irrelevant one."""
    rng = np.random.default_rng(seed)
    segment = rng.choice(3, n_rows, p=[0.45, 0.35, 0.2])

    def steps(*middles):
        return np.clip(np.rint(rng.normal(np.take(middles, segment), 0.8)), 1, 5).astype(int)

    def yes(*chances):
        return np.where(rng.random(n_rows) < np.take(chances, segment), "Yes", "No")

    def pick(levels):
        return np.take(levels, np.where(rng.random(n_rows) < 0.7, segment, rng.choice(4, n_rows)))

    answers = pd.DataFrame(
        {
            "owns_car": yes(0.9, 0.15, 0.5),
            "has_season_ticket": yes(0.1, 0.9, 0.2),
            "owns_bike": yes(0.2, 0.3, 0.95),
            "works_from_home": yes(0.15, 0.2, 0.7),
            "parking_is_too_dear": np.take(AGREEMENT, steps(4.5, 2.5, 2) - 1),
            "buses_are_reliable": np.take(AGREEMENT, steps(2, 4.3, 3) - 1),
            "streets_feel_safe": np.take(AGREEMENT, steps(3.8, 3.5, 1.6) - 1),
            "takes_the_train": np.take(FREQUENCY, steps(1.5, 4.5, 2.5) - 1),
            "cycles": np.take(FREQUENCY, steps(1.4, 2, 4.6) - 1),
            "rates_the_council": np.where(rng.random(n_rows) < 0.08, 9, steps(2, 4, 2.5)),
            "rates_air_quality": np.where(rng.random(n_rows) < 0.08, -1, steps(4, 3, 1.7)),
            "lives_in": pick(["Suburb", "Centre", "Inner ring", "Village"]),
            "favourite_colour": rng.choice(["Red", "Green", "Blue"], n_rows),
        }
    )
    worded = answers.columns[:9]
    answers[worded] = answers[worded].mask(rng.random((n_rows, 9)) < 0.04, "Prefer not to say")
    skipped = rng.random(answers.shape) < 0.07
    skipped[:: n_rows // 6, 3:] = True  # these gave up after three questions
    weight = rng.lognormal(0, 0.5, n_rows)
    about = pd.DataFrame({"respondent_id": 1000 + np.arange(n_rows), "weight": weight})
    return about.join(answers.mask(skipped)), segment


def ratings_of_one_thing(n_questions, loading, n_rows=600):
    """One cloud: every answer from 1 to 5 follows the same liking."""
    rng = np.random.default_rng(n_questions)
    own = np.sqrt(1 - loading**2) * rng.normal(size=(n_rows, n_questions))
    liking = loading * rng.normal(size=(n_rows, 1)) + own
    return pd.DataFrame(np.clip(np.rint(3.2 + 1.2 * liking), 1, 5)).add_prefix("q")


def loads(n_rows=300, sizes=0.0):
    """Households' use by the hour, with a peak in the morning, at noon or in the evening."""
    rng, shape = np.random.default_rng(0), np.arange(n_rows) % 3
    peaks = np.exp(-((np.arange(24) - np.take([7, 13, 19], shape)[:, None]) ** 2) / 8)
    use = (0.4 + peaks + rng.uniform(-0.1, 0.1, peaks.shape)) * rng.lognormal(0, sizes, (n_rows, 1))
    return pd.DataFrame(use).add_prefix("h"), shape


def _correlated(rng, n_rows):
    return 0.8 * rng.normal(size=(n_rows, 1)) + 0.6 * rng.normal(size=(n_rows, 4))


NOISE = {
    "exponential, 2 columns": lambda rng, n: rng.exponential(size=(n, 2)),
    "exponential, 4 columns": lambda rng, n: rng.exponential(size=(n, 4)),
    "log-normal": lambda rng, n: rng.lognormal(size=(n, 3)),
    "log-normal, correlated": lambda rng, n: np.exp(_correlated(rng, n)),
    "Poisson(1)": lambda rng, n: rng.poisson(1, (n, 3)),
    "ratings of 1 to 5": lambda rng, n: rng.integers(1, 6, (n, 2)),
    "Gaussian": lambda rng, n: rng.normal(size=(n, 2)),
    "Gaussian, with a 5% flag": lambda rng, n: np.c_[rng.normal(size=(n, 3)), rng.random(n) < 0.05],
    "Gaussian, 200 × 100": lambda rng, n: rng.normal(size=(200, 100)),
    "Gaussian, with a far row": lambda rng, n: np.r_[rng.normal(size=(n, 3)), [[25, 25, 25]]],
    "uniform": lambda rng, n: rng.random((n, 2)),
    "uniform, rotated": lambda rng, n: (
        rng.random((n, 3)) @ np.linalg.qr(rng.normal(size=(3, 3)))[0]
    ),
    "t(3)": lambda rng, n: rng.standard_t(3, (n, 3)),
}


def _answers(rng, n_rows, count, levels, gaps=0.0):
    table = pd.DataFrame(rng.choice(levels, (n_rows, count))).add_prefix("q")
    return prepare(table.mask(rng.random(table.shape) < gaps))


def _texts(rng, n_rows, n_words, length):
    texts = [
        " ".join(f"w{at}" for at in row) for row in rng.integers(n_words, size=(n_rows, length))
    ]
    return TfidfVectorizer().fit_transform(texts)


RANDOM_ANSWERS = {
    "three of yes and no": lambda rng, n: _answers(rng, n, 3, ["Yes", "No"]),
    "yes and no, with gaps": lambda rng, n: _answers(rng, n, 4, ["Yes", "No"], 0.1),
    "scales, with gaps": lambda rng, n: _answers(rng, n, 3, AGREEMENT, 0.1),
    "two categories": lambda rng, n: _answers(rng, n, 2, [*"uvw"]),
    "eight categories, with gaps": lambda rng, n: _answers(rng, n, 8, [*"uuuvwx"], 0.1),
    "sparse indicators": lambda rng, n: OneHotEncoder().fit_transform(rng.integers(4, size=(n, 3))),
    "texts of 50 words": lambda rng, n: _texts(rng, n, 50, 8),
    "short texts of 5,000 words": lambda rng, n: _texts(rng, n, 5_000, 5),
}


def cloud(n_rows, seed=0):
    """Overlapping data, on which runs drift for long and no cluster can be ruled out."""
    rng = np.random.default_rng(seed)
    return scale(
        rng.normal(size=(n_rows, 4)) @ rng.normal(size=(4, 16)) + rng.normal(size=(n_rows, 16))
    )
