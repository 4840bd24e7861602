"""How often the checks of new rows are right, and how fast rows are labelled."""

import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.classic import held_out_tables, labelled_tables, mixed_tables
from benchmarks.measure import KINDS, SETTLE_SECONDS, machine, print_table
from ksil_core import SavedClustering, prepare
from ksil_core.saving.making import saved_from, summarise
from tests import oracles

FITS, BATCHES, SIZES = 5, 20, (50, 500)
FACTORS, MANY_MOVED = (0.5, 100, 24), 0.2
HEADS = {
    "refused": "refused",
    "rings": "`check` raises an alarm",
    "unusual": "unusual rows",
    "halved": "halved is caught",
    "cents": "× 100 is refused",
    "hours": "× 24 is refused",
    "swapped": "a swap is refused",
}
MILLION, FITTED_ROWS, TURNS = 1_000_000, 20_000, 7


def saved_of(table: pd.DataFrame, k: int) -> SavedClustering:
    """Save k-means on the table as `prepare` reads it by default."""
    dataset = prepare(table)
    model = KMeans(k, random_state=0).fit(dataset.X)
    labels = dataset.align(model.labels_)
    return summarise(saved_from(dataset, labels, names={}, settings={}, model=model), table, ())


def is_refused(saved: SavedClustering, rows: pd.DataFrame) -> bool:
    """Tell whether `predict` raises."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of rare levels that half a table lacks
            saved.predict(rows)
    except ValueError:
        return True
    return False


def _trials(table: pd.DataFrame, k: int, seed: int) -> Iterator[dict[str, float]]:
    """Fit half of the rows, and try random batches of the others: as they are, and spoilt."""
    rng, swaps = np.random.default_rng(seed), np.random.default_rng([seed, 1])
    fitted, held_out = np.array_split(rng.permutation(len(table)), 2)
    saved = saved_of(table.iloc[fitted], k)
    numbers = [each.column for each in saved.preparation.readers if each.kind == "number"]
    for _ in range(BATCHES):
        size = rng.integers(SIZES[0], min(SIZES[1], len(held_out)) + 1)
        batch = table.iloc[rng.choice(held_out, size, replace=False)]
        details = saved.predict(batch, details=True, strict=False)
        parts = [rows for _, rows in batch.groupby(details.cluster)]
        trial = {"rings": saved.check(batch).shifted.any(), "unusual": details.unusual.mean()}
        if numbers:
            column = numbers[rng.integers(len(numbers))]
            parts += [batch.nlargest(40, column), batch.nsmallest(40, column)]
            halved, cents, hours = (batch.assign(**{column: batch[column] * by}) for by in FACTORS)
            trial |= {"halved": saved.check(halved).shifted[column]}
            trial |= {"cents": is_refused(saved, cents), "hours": is_refused(saved, hours)}
        if len(numbers) > 1:
            first, second = (numbers[at] for at in swaps.choice(len(numbers), 2, replace=False))
            swapped = batch.rename(columns={first: second, second: first})
            moved = saved.predict(swapped, strict=False).astype(str) != details.cluster.astype(str)
            trial |= {"swapped": is_refused(saved, swapped)} if moved.mean() > MANY_MOVED else {}
        yield trial | {"refused": any(is_refused(saved, rows) for rows in [batch, *parts])}


def rates() -> Iterator[tuple[str, ...]]:
    """Average over each table's trials, and over all of them."""

    def line(name: str, trials: pd.DataFrame) -> tuple[str, ...]:
        means = trials.reindex(columns=list(HEADS))
        return name, *("–" if np.isnan(e) else f"{e:.1%}" for e in means.astype(float).mean())

    made_up = [("survey", *oracles.survey()), ("customers", *oracles.customers())]
    groups = {"numbers": labelled_tables(), "categories": mixed_tables(), "made up": made_up}
    groups["more from KEEL"] = held_out_tables()
    every = []
    for group, tables in groups.items():
        found = {
            name: pd.DataFrame(
                trial for seed in range(FITS) for trial in _trials(table, classes.max() + 1, seed)
            )
            for name, table, classes in tables
        }
        yield from (line(name, trials) for name, trials in found.items())
        yield line(f"**{group}, all {len(found)}**", pd.concat(found.values()))
        every += found.values()
        yield line(f"**all {len(every)} so far**", pd.concat(every))


def _best_in_turns(*works: Callable[[], Any]) -> list[float]:
    """Take turns, so that a busy spell slows all alike."""

    def seconds(work: Callable[[], Any]) -> float:
        time.sleep(SETTLE_SECONDS)
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return np.min([list(map(seconds, works)) for _ in range(TURNS)], axis=0).tolist()


def million_rows() -> Iterator[tuple[str, pd.DataFrame, int]]:
    """Yield tables of numbers, with the number of clusters for each."""
    for name, make in KINDS.items():
        yield name, pd.DataFrame(make(MILLION, 16)[0]).add_prefix("x"), 8
    customers = oracles.customers(MILLION)[0][["age", "spend", "visits", "basket"]]
    yield "customers", customers.fillna(0), 3


def speeds() -> Iterator[tuple[str, ...]]:
    """Time both on the same table."""
    for name, table, k in million_rows():
        saved = saved_of(table[:FITTED_ROWS], k)
        pipeline = make_pipeline(StandardScaler(), KMeans(k, random_state=0))
        pipeline.fit(table[:FITTED_ROWS])
        ours, theirs = _best_in_turns(*(partial(e.predict, table) for e in (saved, pipeline)))
        size = f"{name}, {len(table):,} × {table.shape[1]}"
        yield size, f"{ours:.2g} s", f"{theirs:.2g} s", f"**{ours / theirs:.1f}×**"


if __name__ == "__main__":
    print(f"{machine()}\n")
    print_table(("table", "`predict`", "scaler and `KMeans.predict`", "of its time"), speeds())
    print_table(("table", *HEADS.values()), rates())
