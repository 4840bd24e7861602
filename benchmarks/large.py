"""The default fit on large tables: its time against ten-start k-means, and what sampling costs."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.cluster import KMeans

from benchmarks.measure import KINDS, peak_megabytes, print_table, timed
from ksil_core import KSil, silhouette

SEEDS = range(5)


def times() -> Iterator[tuple[str, ...]]:
    """Time both on the same table."""
    for kind, make in KINDS.items():
        for n_rows, repeats in ((20_000, 3), (200_000, 2), (1_000_000, 1)):
            X = make(n_rows, 16, 6)[0]
            theirs = timed(partial(KMeans(6, n_init=10, random_state=42).fit, X), repeats)[0]
            ours = timed(partial(KSil(6, progress=False).fit, X), repeats)[0]
            peak = peak_megabytes(
                f"X = {kind}({n_rows}, 16, 6)[0]", "KSil(6, progress=False).fit(X)"
            )[1]
            yield (
                f"{kind}, {n_rows:,}",
                f"{ours:.2f} s",
                f"{theirs:.2f} s",
                f"**{ours / theirs:.2f}×**",
                f"{peak:.0f} MB",
            )


def losses() -> Iterator[tuple[str, ...]]:
    """Compare the exact macro of the default with that of the same search on all rows."""
    for kind, make in KINDS.items():
        X = make(20_000, 16, 6)[0]
        for n_init in ("auto", 1):
            fits = [partial(KSil, 6, n_init=n_init, random_state=s, progress=False) for s in SEEDS]
            lost = [
                fit(approximation=False).fit(X).score_
                - silhouette(X, fit().fit_predict(X), approximation=False).macro
                for fit in fits
            ]
            yield (
                f"{kind}, 20,000",
                f"`n_init={n_init!r}`",
                f"**{np.mean(lost):z.4f}**",
                f"{max(lost):z.4f}",
            )


if __name__ == "__main__":
    print_table(
        ("rows × 16", "`KSil`", "`KMeans(n_init=10)`", "of its time", "process peak"), times()
    )
    print_table(("rows × 16", "fit", "macro lost, mean of five seeds", "at most"), losses())
