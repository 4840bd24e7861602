"""Evidence for k other than the silhouette, from the same subsample fits."""

import itertools

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from ksil_core.arrays import Array
from ksil_core.distances.points import Points
from ksil_core.distances.values import cluster_means
from ksil_core.selection.sweep import Sweep

SCATTER = ["wcss", "calinski_harabasz", "davies_bouldin"]


def criteria_table(sweep: Sweep) -> pd.DataFrame:
    """Return a row for each k: sums of squares, the two classic indices and stability."""
    plan, trials = sweep.plan, sweep.subsamples
    rows = [plan.rows_of(number) for number in range(len(trials))]
    lines = []
    for positions, trial in zip(rows, trials, strict=True):
        points = sweep.data.take(positions)
        lines += [
            {"k": k, **_scatter_scores(points, codes.astype(np.intp), plan.n_rows)}
            for k, codes in zip(plan.k_values, trial.labels, strict=True)
            if codes is not None
        ]
    for first, second in itertools.pairwise(range(len(trials))):
        _, here, there = np.intersect1d(rows[first], rows[second], True, return_indices=True)
        lines += [
            {"k": k, "stability": adjusted_rand_score(one[here], other[there])}
            for k, one, other in zip(
                plan.k_values, trials[first].labels, trials[second].labels, strict=True
            )
            if one is not None and other is not None and len(here) > k
        ]
    table = pd.DataFrame(lines, columns=["k", *SCATTER, "stability"], dtype=float)
    return table.groupby("k").mean().reindex(pd.Index(plan.k_values, name="k"))


def _scatter_scores(points: Points, codes: Array, n_all: int) -> dict[str, float]:
    sizes = np.bincount(codes)
    k, n = len(sizes), points.n_rows
    centers = points.means(codes, k)
    squared = points.squared_to_own(centers, codes)
    within = squared.sum()
    between = sizes @ ((centers - np.average(centers, axis=0, weights=sizes)) ** 2).sum(axis=1)
    radii = cluster_means(np.sqrt(squared), codes, k)
    apart = cdist(centers, centers)
    likeness = (radii + radii[:, None]) / np.where(apart > 0, apart, np.inf)
    return {
        "wcss": within * n_all / n,  # as on all rows
        "calinski_harabasz": between * (n - k) / (within * (k - 1)) if within else np.inf,
        "davies_bouldin": likeness.max(axis=1).mean(),
    }


def elbow(wcss: pd.Series, total: float) -> int | None:
    """Return the k whose log sum of squares lies farthest under the line between the curve's ends.

    The curve starts from ``total`` at k = 1, or 2 could never be the elbow. Without the log, the
    first splits would dwarf the later ones.
    """
    curve = wcss.dropna()
    if len(curve) < 2:
        return None
    curve = np.log(pd.concat([pd.Series({1: total}), curve.clip(lower=1e-12 * total)]))
    ends = [0, -1]
    sag = np.interp(curve.index, curve.index[ends], curve.iloc[ends]) - curve
    return int(sag.idxmax()) if sag.max() > 0 else None
