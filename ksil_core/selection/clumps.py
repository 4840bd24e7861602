"""Find the clusters of a density-based model, such as DBSCAN, that uniform noise could give.

Random rows have clumps, and a resample keeps most of a clump's rows, so refits find it again. But
a clump is hardly denser than the densest path out of it, and a real cluster is much denser.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import ndtr
from sklearn.metrics import pairwise_distances

from ksil_core import models
from ksil_core.arrays import CHUNK_VALUES, Array, slices
from ksil_core.data.labels import Labeling
from ksil_core.scoring.context import SCALE_SENSITIVE
from ksil_core.scoring.findings import Finding, clusters_that, rows_in
from ksil_core.scoring.ties import Spans, jitter
from ksil_core.selection import resampling
from ksil_core.steps import Steps

NEIGHBOURS = (4, 8, 16, 32, 64)  # few see a narrow gap, and many a shallow valley
PEAK = 0.25  # the share of a cluster's rows that are denser than what counts as its peak
BY_CHANCE = 0.25  # a p-value, after allowing for every place where a clump could have been


def chance_clumps(X: Any, codes: Array, model: Any, spans: Spans) -> Steps[Array]:
    """List a model's clusters that stand out no more than clumps do in rows that lie evenly."""
    if not resampling.is_density_based(model):
        return np.empty(0, np.intp)
    n_clusters, most = codes.max() + 1, round(resampling.row_budget(model) / resampling.LARGE_SHARE)
    rows = np.sort(np.random.default_rng(0).permutation(len(codes))[:most])
    X, codes = resampling.rows_of(X, rows, model), codes[rows]
    if models.metric_of(model)[0] in SCALE_SENSITIVE and not sparse.issparse(X):
        X, rows = jitter(X, spans)  # or every repeated value would be infinitely dense
        codes = codes[rows]
    radii, to_outsider, outsider = yield from _surroundings(X, codes, model)
    dimension, found = _dimension(radii), np.ones(n_clusters)
    for code in range(n_clusters):
        rows = np.flatnonzero(codes == code)
        for count in {min(count, len(rows) - 1) for count in NEIGHBOURS} - {-1, 0}:
            peak = np.quantile(radii[rows, count], PEAK)
            ends = np.maximum(radii[rows, count], radii[outsider[rows], count])
            saddle = np.maximum(ends, to_outsider[rows]).min()
            contrast = dimension * np.log(max(saddle / peak, 1)) if peak else np.inf
            # The logarithm of a density from so many neighbours has the variance 1 / count.
            at_one_place = ndtr(-contrast * np.sqrt(count / 2))
            found[code] = min(found[code], len(NEIGHBOURS) * len(codes) / count * at_one_place)
    return np.flatnonzero(found > BY_CHANCE)


def finding(clumps: Array, labeling: Labeling) -> Finding:
    """Name the clusters that may be chance clumps."""
    subject = clusters_that(labeling, clumps, "is", "are")
    text = f"{subject} no denser than the clumps that random rows have, and may be chance."
    return Finding("chance", text, 2.35, rows_in(labeling, clumps))


def _surroundings(X: Any, codes: Array, model: Any) -> Steps[tuple[Array, Array, Array]]:
    """Return each row's distances to its nearest, and how far and which the nearest outsider is."""
    n_rows, pieces = len(codes), []
    count = min(NEIGHBOURS[-1] + 1, n_rows)
    for span in slices(n_rows, max(CHUNK_VALUES // n_rows, 1)):
        yield span.start / n_rows
        distances = _distances(X, span, model)
        radii = np.sort(np.partition(distances, count - 1, axis=1)[:, :count], axis=1)
        outside = np.where(codes[span, None] == codes, np.inf, distances)
        pieces.append((radii, outside.min(axis=1), outside.argmin(axis=1)))
    radii, to_outsider, outsider = map(np.concatenate, zip(*pieces, strict=True))
    return radii, to_outsider, outsider


def _distances(X: Any, span: slice, model: Any) -> Array:
    if models.is_precomputed(model):
        return np.asarray(X[span])
    metric, p = models.metric_of(model)
    return pairwise_distances(X[span], X, metric, **({"p": p} if metric == "minkowski" else {}))


def _dimension(radii: Array) -> float:
    """Estimate the rows' intrinsic dimension, from how counts of neighbours grow with distance."""
    near = radii[:, 1 : NEIGHBOURS[1] + 1]
    near = near[(near > 1e-6 * near[:, -1:]).all(axis=1)]
    growth = np.log(near[:, -1:] / near[:, :-1])
    return float(1 / growth.mean()) if growth.any() else 1.0
