"""From the table of distance sums to each row's a, b, neighbour and silhouette."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ksil_core.arrays import Array, weighted
from ksil_core.cache import HasNbytes
from ksil_core.distances.metrics import squared_sums
from ksil_core.distances.points import Points, column_minima, own_entries, own_index

ROUNDING = 1e-14  # a row with a = b must not count as misplaced by its last digit


@dataclass(frozen=True, eq=False)
class RowScores(HasNbytes):
    """Each row's silhouette (``values``), and mean distances to its cluster and its neighbour."""

    a: Array
    b: Array
    neighbor: Array  # the nearest other cluster
    values: Array

    def at(self, rows: Array) -> "RowScores":
        """Return the scores of some of the rows."""
        return RowScores(*(each[rows] for each in vars(self).values()))


def _from_means(means: Array, own: Array, codes: Array, sizes: Array) -> RowScores:
    """Score rows from (clusters, rows) mean distances, which are overwritten. ``own`` is a."""
    means.put(own_index(codes), np.inf)
    neighbor, b = column_minima(means)
    alone = sizes[codes] < 2
    a = np.where(alone, 0.0, own)
    larger = np.maximum(a, b)
    differ = (np.abs(b - a) > ROUNDING * larger) & ~alone
    values = np.divide(b - a, larger, out=np.zeros_like(a), where=differ)
    return RowScores(a, b, neighbor, values)


def from_sums(sums: Array, codes: Array, sizes: Array) -> RowScores:
    """Score rows from ``sums[c, i]``, the sum of distances from row i to cluster c."""
    own = own_entries(sums, codes) / np.maximum(sizes - 1, 1)[codes]
    return _from_means(sums / sizes[:, None], own, codes, sizes)


def concat_scores(pieces: Sequence[RowScores]) -> RowScores:
    """Concatenate the scores of consecutive chunks of rows."""
    fields = zip(*(vars(piece).values() for piece in pieces), strict=True)
    return RowScores(*map(np.concatenate, fields))


def cluster_means(
    values: Array, codes: Array, n_clusters: int, weights: Array | None = None
) -> Array:
    """Average ``values`` within each cluster."""
    sums = np.bincount(codes, weighted(values, weights), n_clusters)
    return sums / np.bincount(codes, weights, n_clusters)


def centroid_scores(points: Points, codes: Array, sizes: Array, centers: Array) -> RowScores:
    """Score by the centroid formula: root-mean-square distances in place of mean distances."""
    sums = squared_sums(points, codes, sizes, centers)
    own = np.sqrt(own_entries(sums, codes) / np.maximum(sizes - 1, 1)[codes])
    sums /= sizes[:, None]
    return _from_means(np.sqrt(sums, out=sums), own, codes, sizes)
