"""The guard: a partition may not win by a silhouette that it bought with a worse fit.

Splitting off a handful of rows raises the silhouette and explains little of the variance. So a
partition is measured against k-means', which is itself always allowed.
"""

from dataclasses import replace

import numpy as np

from ksil_core.arrays import Array, taken, times
from ksil_core.distances.points import Points, extend, product
from ksil_core.fitting.settings import Goal
from ksil_core.fitting.starts import assign

LEAST_EXPLAINED = 0.99  # of the variance that k-means explains
LEAST_SIZE = 0.5  # of k-means' smallest cluster


class Explained:
    """The share of the variance that lies between the clusters, as rows change cluster."""

    def __init__(self, points: Points, labels: Array, sizes: Array) -> None:
        self._points, weights = points, points.weights
        self.totals = np.bincount(labels, weights, len(sizes)) * 1.0  # the clusters' weights
        means = points.means(labels, len(sizes), weights) - points.origin
        self._sums = means * self.totals[:, None]
        self._middle = self._sums.sum(axis=0) / self.totals.sum()
        if weights is None:
            self._whole = points.n_rows * points.variances.sum()
        else:
            self._whole = points.squared_to((points.origin + self._middle)[None])[0] @ weights

    def move(self, rows: Array, sources: Array, targets: Array) -> None:
        """Take rows from some clusters to others."""
        if len(rows):
            clusters = np.arange(len(self._sums))[:, None]
            signs = (targets == clusters) - (sources == clusters).astype(np.float64)
            signs = times(signs, taken(self._points.weights, rows))
            moved = extend(self._points.X[rows], self._points.origin)
            self._sums += product(signs, moved.T)[:, :-2]
            self.totals = self.totals + signs.sum(axis=1)

    @property
    def share(self) -> float:
        """The share for the clusters as they now are."""
        offsets = self._sums / self.totals[:, None] - self._middle
        return float(self.totals @ (offsets**2).sum(axis=1) / self._whole)


def guarded(goal: Goal, points: Points, kmeans_centers: Array) -> Goal:
    """Add to a goal the floors that k-means' partition sets."""
    labels, sizes, refilled = assign(points, kmeans_centers)
    if refilled or sizes.min() < goal.min_rows:
        return goal  # k-means is itself ruled out, so it is no yardstick
    return replace(
        goal,
        guard_rows=LEAST_SIZE * sizes.min(),
        guard_explained=LEAST_EXPLAINED * Explained(points, labels, sizes).share,
    )
