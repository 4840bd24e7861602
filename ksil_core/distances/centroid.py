"""The centroid formula: root-mean-square distances in place of mean distances."""

import numpy as np

from ksil_core.arrays import Array
from ksil_core.distances.metrics import squared_sums
from ksil_core.distances.points import Points, own_entries
from ksil_core.distances.values import RowScores, from_means


def centroid_scores(points: Points, codes: Array, sizes: Array, centers: Array) -> RowScores:
    """Score every row from its distances to ``centers`` and each cluster's sum of squares."""
    sums = squared_sums(points, codes, sizes, centers)
    own = np.sqrt(own_entries(sums, codes) / np.maximum(sizes - 1, 1)[codes])
    sums /= sizes[:, None]
    return from_means(np.sqrt(sums, out=sums), own, codes, sizes)
