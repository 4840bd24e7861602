"""Keep exact distance sums up to date as rows change cluster."""

import numpy as np
from scipy.spatial.distance import cdist

from ksil_core.arrays import Array, slices, sum_by_cluster
from ksil_core.distances.exact import exact_sums
from ksil_core.distances.points import CANCELLED, Points, column_sums, distances, extend, flip
from ksil_core.parallel import SERIAL, Workers
from ksil_core.steps import Steps

STEP_PAIRS = 10_000_000
TILE_WIDTH, TILE_HEIGHT = 1700, 256  # larger than the cache, but threads wait less for the GIL
START_AFRESH = 0.35  # past this share of moved rows the symmetric full pass is quicker
FAR_OUT = 100  # a row this many times farther from the origin than from its cluster loses digits


def fresh_sums(points: Points, labels: Array, k: int, workers: Workers = SERIAL) -> Steps[Array]:
    """Return the (clusters, rows) sums of distances for one labeling."""
    if points.keeps_pairs:
        return sum_by_cluster(points.pairwise, labels, k, np.ones(len(labels)))
    return (yield from exact_sums(points, [labels], [k], workers))[0]


def updated_sums(points: Points, sums: Array, before: Array, after: Array) -> Steps[Array]:
    """Return the (clusters, rows) sums for labels ``after`` from those for ``before``."""
    moved = np.flatnonzero(before != after)
    n_clusters = len(sums)
    if len(moved) == 0:
        return sums
    if len(moved) > START_AFRESH * points.n_rows:
        return (yield from fresh_sums(points, after, n_clusters))

    sizes = np.bincount(before, minlength=n_clusters)
    nearest = (sums[:, moved] / sizes[:, None]).min(axis=0)
    far_out = points.squared_norms[moved] > (0 if points.has_far_groups else FAR_OUT * nearest) ** 2
    signs = np.zeros((n_clusters, len(moved)))
    signs[before[moved], np.arange(len(moved))] = -1
    signs[after[moved], np.arange(len(moved))] = 1

    result = sums.copy()
    near, near_signs = moved[~far_out], signs[:, ~far_out]
    for some in slices(len(near), max(STEP_PAIRS // points.n_rows, 64)):
        _add_distances(result, points, near[some], near_signs[:, some], direct=False)
        yield some.stop / len(near)
    _add_distances(result, points, moved[far_out], signs[:, far_out], direct=True)
    # A sum that has shrunk a great deal, as when an outlier leaves, is mostly rounding error.
    for cluster in np.flatnonzero((result < CANCELLED[points.dtype] * sums).any(axis=1)):
        rows = np.flatnonzero(after == cluster)
        result[cluster] = 0
        _add_distances(result[cluster, None], points, rows, np.ones((1, len(rows))), direct=True)
    return result


def _add_distances(sums: Array, points: Points, rows: Array, signs: Array, direct: bool) -> None:
    """Add ``signs @ distances(rows, all rows)`` to ``sums``, by differences if ``direct``."""
    if len(rows) == 0:
        return
    if points.keeps_pairs:
        sums += signs @ points.pairwise[rows]
        return
    moved_X = points.X[rows]
    left = flip(extend(moved_X, points.origin, points.dtype))
    for span, chunk in points.chunks():
        own, width = sums[:, span], chunk.shape[0]
        # Narrower tiles can be taller, which spreads the cost of adding them up over more rows.
        for columns in slices(width, width if len(rows) <= 16 else TILE_WIDTH):
            right, others = chunk[columns], None if points.is_sparse else points.X[span][columns]
            for group in slices(len(rows), TILE_HEIGHT):
                if direct and not points.is_sparse:
                    tile = cdist(moved_X[group], others)
                else:
                    tile = distances(left[group], right, moved_X[group], others)
                    selves = rows[group] - span.start - columns.start
                    among = np.flatnonzero((selves >= 0) & (selves < tile.shape[1]))
                    tile[among, selves[among]] = 0
                own[:, columns] += column_sums(signs[:, group], tile)
