"""Assign rows to their nearest centres, and keep the clusters' statistics as the centres move."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ksil_core.arrays import NO_ROWS, Array, code_type, take_rows, weighted
from ksil_core.cache import HasNbytes
from ksil_core.distances.points import Points, extend, product


@dataclass(frozen=True, eq=False)
class Assignment(HasNbytes):
    """The partition of the rows by their nearest centre, with each cluster's statistics."""

    centers: Array
    labels: Array
    sizes: Array
    refilled: bool  # an empty cluster was given a row, so the centres alone do not give the labels
    moved: Array  # the rows that changed cluster since the assignment before
    totals: Array  # each cluster's total sample weight, or its size if there are no weights
    sums: Array  # each cluster's weighted sum of rows, about the origin of the points
    squares: float  # the weighted sum of all rows' squared distances from that origin

    @property
    def explained(self) -> float:
        """The share of the variance that lies between the clusters."""
        mean = self.sums.sum(axis=0) / self.totals.sum()
        between = self.totals @ ((self.sums / self.totals[:, None] - mean) ** 2).sum(axis=1)
        return float(between / (self.squares - self.totals.sum() * (mean @ mean)))

    @property
    def codes(self) -> Array:
        """The labels in the smallest type that holds them."""
        return self.labels.astype(code_type(len(self.sizes)))

    def step_fields(self) -> dict[str, Any]:
        """Return the fields that a run's `Step` copies from this assignment."""
        return {
            "centers": self.centers,
            "moved": self.moved.astype(np.uint32),
            "moved_to": self.labels[self.moved].astype(code_type(len(self.sizes))),
            "sizes": self.sizes,
            "totals": self.totals,
            "explained": self.explained,
            "refilled": self.refilled,
        }


def assign(points: Points, centers: Array, before: Assignment | None = None) -> Assignment:
    """Assign the rows. With the assignment ``before``, only the rows that moved are summed again.

    An empty cluster takes the farthest row of the largest one.
    """
    labels, k = points.nearest(centers), len(centers)
    sizes = np.bincount(labels, minlength=k)
    empty = np.flatnonzero(sizes == 0)
    for cluster in empty:
        largest = sizes.argmax()
        squared = np.where(labels == largest, points.squared_to(centers[[largest]])[0], -1)
        labels[squared.argmax()] = cluster
        sizes[largest] -= 1
        sizes[cluster] = 1
    totals = 1.0 * sizes if points.weights is None else np.bincount(labels, points.weights, k)
    if before is None:
        moved, squares = NO_ROWS, weighted(points.squared_norms, points.weights).sum()
        sums = (points.means(labels, k, points.weights) - points.origin) * totals[:, None]
    else:
        moved, squares, sums = np.flatnonzero(labels != before.labels), before.squares, before.sums
        clusters = np.arange(k)[:, None]  # signs are +1 for the cluster joined, -1 for the one left
        signs = 1.0 * (labels[moved] == clusters) - (before.labels[moved] == clusters)
        if len(moved):
            signs = weighted(signs, take_rows(points.weights, moved))
            change = product(signs, extend(points.X[moved], points.origin).T)
            sums = sums + change[:, :-2]  # without the two columns that `extend` appends
    return Assignment(centers, labels, sizes, len(empty) > 0, moved, totals, sums, squares)
