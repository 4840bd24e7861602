"""Turn silhouettes into row weights. Only ratios in a cluster matter, so its best row gets 1."""

import numpy as np

from ksil_core.arrays import Array, members

FLOOR = 1e-6  # keeps a cluster's worst row above weight 0
SAME_VALUE = 1e-13  # silhouettes this close share a rank


def power(values: Array, codes: Array, n_clusters: int, sensitivity: float) -> Array:
    """Weigh a row by a power of how far its silhouette lies above its cluster's lowest."""
    lowest, highest = np.full(n_clusters, np.inf), np.full(n_clusters, -np.inf)
    np.minimum.at(lowest, codes, values)
    np.maximum.at(highest, codes, values)
    return ((values - lowest[codes] + FLOOR) / (highest - lowest + FLOOR)[codes]) ** sensitivity


def exponential(values: Array, codes: Array, n_clusters: int, sensitivity: float) -> Array:
    """Weigh a row by its dense rank in its cluster, falling exponentially from the best."""
    weights = np.empty(len(values))
    for rows in members(codes, n_clusters):
        best_first = rows[np.argsort(-values[rows])]
        ordered = values[best_first]
        below_best = np.cumsum(np.diff(ordered, prepend=ordered[0]) < -SAME_VALUE)
        weights[best_first] = np.exp(-2 * sensitivity / (below_best[-1] + 1) * below_best)
    return weights


WEIGHTINGS = {"power": power, "exponential": exponential}
