"""Ten labelings of one table: `compare` against ten calls of scikit-learn."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from benchmarks.measure import machine, overlapping, print_table, timed
from ksil_core import compare

N_ROWS, N_FEATURES = 20_000, 16
NOISE_SHARES = {3: 0.05, 6: 0.1, 9: 0.2}  # by k


def labelings(X: np.ndarray) -> dict[str, np.ndarray]:
    """Return k-means' cuts at k = 2 to 11, three of them with their farthest rows as noise."""
    found = {}
    for k in range(2, 12):
        model = KMeans(k, random_state=k).fit(X)
        far = model.transform(X).min(axis=1)
        is_noise = far > np.quantile(far, 1 - NOISE_SHARES.get(k, 0))
        found[f"k={k}"] = np.where(is_noise, -1, model.labels_)
    return found


def one_by_one(X: np.ndarray, named: dict[str, np.ndarray]) -> list[float]:
    """Score each labeling's clustered rows with scikit-learn."""
    return [silhouette_score(X[labels >= 0], labels[labels >= 0]) for labels in named.values()]


def rows() -> Iterator[tuple[str, ...]]:
    """Time both, and check that they agree."""
    X, _ = overlapping(N_ROWS, N_FEATURES)
    named = labelings(X)
    theirs, expected = timed(partial(one_by_one, X, named), repeats=1)
    for cores, n_jobs in (("all cores", -1), ("one core", 1)):
        ours, table = timed(partial(compare, X, named, n_jobs=n_jobs, progress=False))
        np.testing.assert_allclose(table["micro"][list(named)], expected, atol=1e-9)
        work = f"ten labelings, {N_ROWS:,} × {N_FEATURES}, {cores}"
        yield work, f"{ours:.3g} s", f"{theirs:.3g} s", f"**{theirs / ours:.3g}×**"


if __name__ == "__main__":
    print(f"{machine()}\n")
    print_table(("work", "ours", "scikit-learn", "quicker by"), rows())
