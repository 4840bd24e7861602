"""How long `prepare` takes, beside the few lines of pandas and scikit-learn that it replaces."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.preprocessing import scale

from benchmarks.measure import machine, overlapping, print_table, timed
from ksil_core import prepare
from tests import oracles


def by_hand(table: pd.DataFrame) -> np.ndarray:
    """Fill with medians, make indicators and standardise."""
    return scale(pd.get_dummies(table.fillna(table.median(numeric_only=True))))


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield small, long and wide tables."""
    for n_rows in (1_000, 500_000):
        yield "survey", oracles.survey(n_rows, seed=7)[0]
    parts = [oracles.survey(2_000, seed)[0].add_suffix(f" {'abcdefgh'[seed]}") for seed in range(8)]
    yield "survey", pd.concat(parts, axis=1)
    yield "customers", oracles.customers(500_000, seed=7)[0]
    for shape in ((500_000, 16), (2_000, 1_000)):
        yield "numbers", pd.DataFrame(overlapping(*shape)[0])


def rows() -> Iterator[tuple[str, ...]]:
    """Time both."""
    for name, table in tables():
        ours, theirs = (timed(partial(work, table))[0] for work in (prepare, by_hand))
        size = f"{name}, {len(table):,} × {table.shape[1]:,}"
        yield size, f"{ours:.2g} s", f"{theirs:.2g} s", f"**{ours / theirs:.1f}×**"


if __name__ == "__main__":
    print(f"{machine()}\n")
    print_table(("table", "`prepare`", "by hand", "of its time"), rows())
