"""Evidence for k other than the silhouette: the classic indices, and the baseline to beat."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from ksil_core.arrays import Array
from ksil_core.distances.points import Points
from ksil_core.distances.values import cluster_means
from ksil_core.scoring.model_labels import DEVIATIONS
from ksil_core.selection.baseline import REFERENCES
from ksil_core.selection.fixed_sample import FixedSample
from ksil_core.selection.sweep import DATA, Sweep
from ksil_core.steps import Steps

SCATTER = ["wcss", "calinski_harabasz", "davies_bouldin"]
LEAST_LEAD = 0.05  # as a share of the baseline, whose deviation is near 0 for large data


def criteria_table(sweep: Sweep) -> pd.DataFrame:
    """Return a row for each k: sums of squares, the two classic indices and stability."""
    plan, trials = sweep.plan, sweep.trials()
    rows = [plan.rows_of(seed) for seed in plan.seeds[DATA]]
    lines = []
    for positions, trial in zip(rows, trials, strict=True):
        points = sweep.data.take(positions)
        lines += [
            {"k": k, **_scatter_scores(points, codes.astype(np.intp), plan.n_rows)}
            for k, codes in zip(plan.k_values, trial.labels, strict=True)
            if codes is not None
        ]
    for first, second in pairwise(range(len(trials))):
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
    distances = cdist(centers, centers)
    likeness = (radii + radii[:, None]) / np.where(distances > 0, distances, np.inf)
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


def structure_table(sweep: Sweep, sample: FixedSample) -> Steps[pd.DataFrame]:
    """Compare the fixed sample with a sweep's finished references, by k."""
    plan, baseline = sweep.plan, baseline_table(sweep)
    beats = (yield from sample.composites(plan.k_values)) > baseline["bar"]
    fits, share = (yield from sample.partitions(plan.k_values)), sample.points.n_rows / plan.n_rows
    gaps = pd.Series({k: len(fit.borders.gaps) for k, fit in fits.items()}, dtype=float)
    smallest = pd.Series({k: round(fit.smallest / share) for k, fit in fits.items()}, dtype=float)
    return baseline.assign(beats_baseline=beats, gaps=gaps, smallest=smallest)


def baseline_table(sweep: Sweep, kinds: Iterable[str] = REFERENCES) -> pd.DataFrame:
    """Return, by k, the composite of the hardest kind of reference, and the ``bar`` to beat."""
    # Small data is not subsampled, so its own luck does not average out.
    deviations = DEVIATIONS + (sweep.plan.sample_rows == sweep.plan.n_rows)
    tables = []
    for kind in kinds:
        scores = sweep.scores(kind).groupby("k")["composite"]
        mean, deviation = scores.mean(), scores.std()
        # So few draws give a shaky deviation at any one k, so none is taken as less than typical.
        margin = deviations * deviation.clip(lower=deviation.dropna().median()).fillna(0)
        bar = (mean + margin.clip(lower=LEAST_LEAD * mean.abs())).clip(upper=1)
        tables.append(pd.DataFrame({"baseline": mean, "baseline_std": deviation, "bar": bar}))
    hardest = pd.concat(tables).sort_values("bar", na_position="first").groupby("k").tail(1)
    return hardest.reindex(pd.Index(sweep.plan.k_values, name="k"))
