"""A table with every kind of column, and a clustering of it."""

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from ksil_core import prepare
from ksil_core.saving.making import record_fit, saved_from
from tests import oracles

FEATURES = ["income", "age", "visits", "member", "plan", "grade", "joined", "wait"]


def customers(n_rows=90):
    rng = np.random.default_rng(0)
    group = np.arange(n_rows) % 3
    days = pd.to_timedelta(400 * group + rng.integers(200, size=n_rows), unit="D")
    return pd.DataFrame(
        {
            "email": [f"person{at}@example.org" for at in range(n_rows)],
            "income": np.exp(9 + group + rng.normal(0, 0.3, n_rows)),
            "age": 25 + 18 * group + rng.integers(10, size=n_rows),
            "visits": (1 + 5 * group + rng.integers(4, size=n_rows)).astype(str),
            "member": rng.random(n_rows) < 0.1 + 0.4 * group,
            "plan": np.array(["basic", "plus", "über"])[group],
            "grade": pd.Categorical(np.array([1.0, 2.5, 4.0])[group]),
            "joined": pd.Timestamp("2020-01-01") + days,
            "wait": pd.to_timedelta(1 + 9 * group + rng.integers(5, size=n_rows), unit="h"),
        },
        index=pd.Index([f"c{at}" for at in range(n_rows)]),
    )


def clustered(data, features=None, names=None, k=3, **options):
    """Give a saved k-means clustering, and the labels of its fit."""
    dataset = prepare(data, features, **options)
    model = KMeans(k, n_init=3, random_state=0).fit(dataset.X)
    labels = dataset.align(model.labels_)
    saved = saved_from(
        dataset, labels, names=names or {}, settings={"k": k}, centers=model.cluster_centers_
    )
    return record_fit(saved, dataset.source, dataset.excluded), labels


def answers(n_rows, seed):
    """Rows with two spellings of a level, codes, placeholders and gaps. Some are nearly empty."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "rating": rng.choice([1, 2, 3, 4, 5, 99], n_rows),
            "stars": rng.choice([1, 2, 3, 4, 5, 9], n_rows),
            "region": rng.choice(["North", "north", "South", "n/a", "Refused"], n_rows),
            "agrees": rng.choice(["Yes", "No"], n_rows),
            "member": rng.choice([0, 1], n_rows),
        }
    )
    return table.mask(rng.random(table.shape) < rng.choice([0, 0.2, 0.9], (n_rows, 1)))


def later_answers():
    """The same with other spellings, other codes and words among the numbers."""
    table = answers(120, 1).astype(object)
    table.loc[::7, "region"], table.loc[::11, "agrees"] = "SOUTH", "yes"
    table.loc[::13, "rating"], table.loc[::17, "stars"] = -1, "Don't know"
    table.loc[::19, "member"], table.loc[::23, "stars"] = "Yes", "n/a"
    return table


def later_survey():
    """Rows for the file of version 2, in other spellings and with one far value."""
    table = oracles.survey(120, seed=1)[0]
    return table.assign(
        lives_in=table.lives_in.str.upper(),
        weight=table.weight.mask(table.index == 7, 99_999),
        asked=pd.date_range("2024-01-01", periods=120).astype(str),
    )
