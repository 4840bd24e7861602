"""Time at ten times the size, and memory."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from benchmarks.measure import KINDS, peak_megabytes, print_table, timed
from benchmarks.shapes import groups
from ksil_core import CompSil, KSil, silhouette
from ksil_viz import KSilExplorer

STEPS = (2_000, 4_000, 4_001, 6_700, 6_800, 10_000, 20_000, 50_000, 50_001, 100_000, 500_000)
WORK: list[tuple[str, int, Callable[..., Any]]] = [
    ("exact silhouettes", 10_000, partial(silhouette, approximation=False, progress=False)),
    ("sampled silhouettes", 100_000, partial(silhouette, approximation="sampled", progress=False)),
    ("default `KSil`", 2_000, lambda X, _: KSil(8, progress=False).fit(X)),
    ("default `KSil`", 100_000, lambda X, _: KSil(8, progress=False).fit(X)),
    ("`CompSil(n_init=1)`", 10_000, lambda X, _: CompSil(X, n_init=1, progress=False).evaluate()),
]
TEXT = """
from scipy import sparse
rng = np.random.default_rng(0)
rows = np.repeat(np.arange(20_000), 100)
common = rng.zipf(1.3, len(rows)) % 50_000
words = np.where(rng.random(len(rows)) < 0.5, common, (common + 6000 * (rows % 8)) % 50_000)
where = rows.astype(np.int32), words.astype(np.int32)
X = sparse.csr_array((rng.random(len(rows)), where), shape=(20_000, 50_000))
"""
MEMORY = [
    *(
        (
            f"exact silhouettes, {kind}, 100,000 × 16",
            f"X, labels = {kind}(100_000, 16, 8)",
            "silhouette(X, labels, approximation=False, progress=False)",
        )
        for kind in KINDS
    ),
    ("default `SphericalKSil`, sparse 20,000 × 50,000", TEXT, "SphericalKSil(8).fit(X)"),
    (
        "sampled silhouettes, float32 noise, 200,000 × 384 (307 MB)",
        "X = np.random.default_rng(0).random((200_000, 384), np.float32)",
        "silhouette(X, np.arange(len(X)) % 8, progress=False)",
    ),
]


def times() -> Iterator[tuple[str, ...]]:
    """Time each kind of work on 16 features at two sizes."""
    for (name, n_rows, work), (kind, make) in product(WORK, KINDS.items()):
        tables = (make(size, 16, 8) for size in (n_rows, 10 * n_rows))
        small, large = (timed(partial(work, *table), 1)[0] for table in tables)
        seconds = f"{small:.3g} s", f"{large:.3g} s"
        yield name, f"{kind}, {n_rows:,}", *seconds, f"{large / small:.1f}×"


def _to_labels(n_columns: int, seed: int) -> list[float]:
    X = groups(STEPS[-1], n_columns, 5, 3 / n_columns**0.5, seed)
    return [timed(lambda n=n: KSilExplorer(X[:n], n_clusters=5).labels, 1)[0] for n in STEPS]


def cliffs() -> Iterator[tuple[str, ...]]:
    """Time the explorer on both sides of each size at which it changes its method."""
    # The median of several tables, since the number of iterations is partly luck.
    for n_columns, n_tables in ((10, 9), (384, 3)):
        seconds = np.median([_to_labels(n_columns, seed) for seed in range(n_tables)], axis=0)
        fall = 1 - min(seconds / np.maximum.accumulate(seconds))
        yield str(n_columns), *(f"{each:.2g} s" for each in seconds), f"**{fall:.0%}**"


def memory() -> Iterator[tuple[str, ...]]:
    """Measure each in a process of its own."""
    for name, setup, work in MEMORY:
        before, after = peak_megabytes(setup, work)
        yield name, f"{after - before:.0f} MB", f"{after:.0f} MB"


if __name__ == "__main__":
    print_table(("work", "rows", "time", "at ten times the rows", "growth"), times())
    print_table(("columns", *(f"{n:,}" for n in STEPS), "greatest fall"), cliffs())
    print_table(("work", "adds", "process peak"), memory())
