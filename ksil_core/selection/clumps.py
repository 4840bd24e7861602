"""Could a model that reads density have found a cluster in rows that lie evenly?

Random rows have clumps, and a resample keeps most of a clump's rows, so refits find it again. But
a clump is hardly denser than the densest way out of it, and a real cluster is much denser.
"""

from typing import Any

import numpy as np
from scipy.special import ndtr
from sklearn.metrics import pairwise_distances

from ksil_core import models
from ksil_core.arrays import Array, slices
from ksil_core.steps import Steps

NEIGHBOURS = (4, 8, 16, 32, 64)  # few see a narrow gap, and many a shallow valley
PEAK = 0.25  # the share of a cluster's rows that are denser than what counts as its peak
STEP_VALUES = 2_000_000


def chances(X: Any, codes: Array, n_clusters: int, model: Any) -> Steps[Array]:
    """Return for each cluster the chance that level rows have a clump which stands out as much."""
    reach, way_out, beyond = yield from _surroundings(X, codes, model)
    dimension, found = _dimension(reach), np.ones(n_clusters)
    for code in range(n_clusters):
        rows = np.flatnonzero(codes == code)
        for count in {min(count, len(rows) - 1) for count in NEIGHBOURS} - {-1, 0}:
            peak = np.quantile(reach[rows, count], PEAK)
            ends = np.maximum(reach[rows, count], reach[beyond[rows], count])
            saddle = np.maximum(ends, way_out[rows]).min()
            contrast = dimension * np.log(max(saddle / peak, 1)) if peak else np.inf
            # The logarithm of a density from so many neighbours has the variance 1 / count.
            at_one_place = ndtr(-contrast * np.sqrt(count / 2))
            found[code] = min(found[code], len(NEIGHBOURS) * len(codes) / count * at_one_place)
    return found


def _surroundings(X: Any, codes: Array, model: Any) -> Steps[tuple[Array, Array, Array]]:
    """Return each row's distances to its nearest, and how far and which the nearest outsider is."""
    n_rows, pieces = len(codes), []
    count = min(NEIGHBOURS[-1] + 1, n_rows)
    for span in slices(n_rows, max(STEP_VALUES // n_rows, 1)):
        yield span.start / n_rows
        apart = _distances(X, span, model)
        reach = np.sort(np.partition(apart, count - 1, axis=1)[:, :count], axis=1)
        outside = np.where(codes[span, None] == codes, np.inf, apart)
        pieces.append((reach, outside.min(axis=1), outside.argmin(axis=1)))
    reach, way_out, beyond = map(np.concatenate, zip(*pieces, strict=True))
    return reach, way_out, beyond


def _distances(X: Any, span: slice, model: Any) -> Array:
    if models.takes_pairs(model):
        return np.asarray(X[span])
    metric, p = models.metric_of(model)
    return pairwise_distances(X[span], X, metric, **({"p": p} if metric == "minkowski" else {}))


def _dimension(reach: Array) -> float:
    """Estimate the power of the distance by which counts of neighbours grow."""
    near = reach[:, 1 : NEIGHBOURS[1] + 1]
    near = near[(near > 1e-6 * near[:, -1:]).all(axis=1)]
    growth = np.log(near[:, -1:] / near[:, :-1])
    return float(1 / growth.mean()) if growth.any() else 1.0
