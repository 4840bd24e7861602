"""Describing clusters against one k-means fit, and how often pure noise is called a trait."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

from benchmarks.measure import KINDS, machine, print_table, timed
from ksil_core import describe, prepare
from ksil_core.data.planning import whole_plan
from ksil_core.describing.descriptions import descriptions
from ksil_core.describing.variables import table_reader
from ksil_core.steps import finish

K = 8


def documents(n_rows: int, n_words: int, length: int = 80) -> Any:
    """Return unit rows of word counts: common words by Zipf's law, and a quarter on a topic."""
    rng = np.random.default_rng(0)
    odds = 1 / np.arange(10, n_words + 10)
    words = rng.choice(n_words, (n_rows, length), p=odds / odds.sum())
    topics = 1_000 + 50 * rng.integers(K, size=(n_rows, 1))
    words[:, : length // 4] = topics + rng.integers(50, size=(n_rows, length // 4))
    places = np.repeat(np.arange(n_rows), length).astype(np.int32), words.ravel().astype(np.int32)
    return normalize(sparse.csr_array((np.ones(words.size), places), (n_rows, n_words)))


def inputs() -> Iterator[tuple[str, Any]]:
    """Yield each kind of data in turn, to hold only one at a time."""
    for kind, make in KINDS.items():
        yield f"table, 1,000,000 × 16, {kind}", pd.DataFrame(make(1_000_000, 16, K)[0])
    yield "sparse, 50,000 × 20,000", documents(50_000, 20_000)


def longest_step(data: Any, labels: np.ndarray) -> float:
    """Return the longest time for which describing would keep a widget from answering."""
    dataset = prepare(data, scale="none")
    plan = whole_plan(dataset.source, dataset.entries, {})
    reader = finish(table_reader(dataset.source, plan, dataset))
    times, steps = [time.perf_counter()], descriptions(reader, dataset, labels, (labels + 1) % K, K)
    times += [time.perf_counter() for _ in steps]
    return float(np.diff([*times, time.perf_counter()]).max())


def speeds() -> Iterator[tuple[str, ...]]:
    """`describe` against the fit whose labels it describes."""
    for name, data in inputs():
        theirs, model = timed(partial(KMeans(K, n_init=10, random_state=0).fit, data), repeats=1)
        ours, _ = timed(partial(describe, data, model.labels_))
        step = f"{longest_step(data, model.labels_) * 1000:.0f} ms"
        yield name, f"{ours:.3g} s", f"{theirs:.3g} s", f"**{theirs / ours:.3g}×**", step


def noise(n_rows: int, seed: int) -> pd.DataFrame:
    """Return twenty columns of five kinds that say nothing of any cluster."""
    rng = np.random.default_rng(seed)
    words = [f"word{at}" for at in range(60)]
    kinds = {
        "normal": lambda: rng.normal(size=n_rows),
        "count": lambda: rng.poisson(0.5, n_rows),
        "flag": lambda: rng.random(n_rows) < 0.2,
        "category": lambda: rng.choice(list("abcdef"), n_rows),
        "text": lambda: [" ".join(each) for each in rng.choice(words, (n_rows, 6))],
    }
    return pd.DataFrame({f"{kind} {at}": make() for kind, make in kinds.items() for at in range(4)})


def false_traits(n_tables: int = 100, k: int = 4) -> Iterator[tuple[str, ...]]:
    """The share of clusters that get any trait from noise alone."""
    for n_rows in (40, 200, 1_000):
        tables = (describe(noise(n_rows, seed), np.arange(n_rows) % k) for seed in range(n_tables))
        wrong = sum(table["cluster"].nunique() for table in tables)
        yield f"{n_rows:,}", f"{wrong} of {n_tables * k}"


if __name__ == "__main__":
    print(f"{machine()}\n")
    print_table(("data", "describe", "KMeans(n_init=10)", "quicker by", "longest step"), speeds())
    print_table(("rows of 20 noise columns", "clusters with a trait"), false_traits())
