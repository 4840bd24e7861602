"""The guard: a partition may not win by a silhouette that it bought with a worse fit.

Splitting off a handful of rows raises the silhouette and explains little of the variance. So a
partition is measured against k-means', which is itself always allowed.
"""

from dataclasses import replace

import numpy as np

from ksil_core.arrays import Array
from ksil_core.distances.points import Points, extend, product
from ksil_core.fitting.settings import Goal
from ksil_core.fitting.starts import assign

LEAST_EXPLAINED = 0.99  # of the variance that k-means explains
LEAST_SIZE = 0.5  # of k-means' smallest cluster


class Explained:
    """The share of the variance that lies between the clusters, as rows change cluster."""

    def __init__(self, points: Points, labels: Array, sizes: Array) -> None:
        self._points = points
        self._sums = (points.means(labels, len(sizes)) - points.origin) * sizes[:, None]

    def move(self, rows: Array, sources: Array, targets: Array) -> None:
        """Take rows from some clusters to others."""
        if len(rows):
            clusters = np.arange(len(self._sums))[:, None]
            signs = (targets == clusters) - (sources == clusters).astype(np.float64)
            moved = extend(self._points.X[rows], self._points.origin)
            self._sums += product(signs, moved.T)[:, :-2]

    def share(self, sizes: Array) -> float:
        """Return the share for the clusters as they now are."""
        n_rows = self._points.n_rows
        offsets = self._sums / sizes[:, None] - self._sums.sum(axis=0) / n_rows
        return float(sizes @ (offsets**2).sum(axis=1) / (n_rows * self._points.variances.sum()))


def guarded(goal: Goal, points: Points, kmeans_centers: Array) -> Goal:
    """Add to a goal the floors that k-means' partition sets."""
    labels, sizes, refilled = assign(points, kmeans_centers)
    if refilled or sizes.min() < goal.min_rows:
        return goal  # k-means is itself ruled out, so it is no yardstick
    return replace(
        goal,
        guard_rows=LEAST_SIZE * sizes.min(),
        guard_explained=LEAST_EXPLAINED * Explained(points, labels, sizes).share(sizes),
    )
