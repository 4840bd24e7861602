"""Keep exact distance sums up to date as rows change cluster."""

import numpy as np
from scipy.spatial.distance import cdist

from ksil_core.arrays import Array, Matrix, slices
from ksil_core.distances.exact import exact_sums
from ksil_core.distances.points import Points, extend, flip, product
from ksil_core.steps import Steps

STEP_PAIRS = 10_000_000
TILE_WIDTH, TILE_HEIGHT = 1700, 256  # past the cache, but threads wait less for the interpreter
START_AFRESH = 0.35  # past this share of moved rows the symmetric full pass is quicker
FAR_OUT = 100  # a row this many times farther from the origin than from its cluster loses digits
COLLAPSED = 1e-5  # a sum that shrinks this much, as when an outlier leaves, is mostly rounding


def updated_sums(points: Points, sums: Array, before: Array, after: Array) -> Steps[Array]:
    """Return the (clusters, rows) sums for labels ``after`` from those for ``before``."""
    moved = np.flatnonzero(before != after)
    n_clusters = len(sums)
    if len(moved) == 0:
        return sums
    if len(moved) > START_AFRESH * points.n_rows:
        return (yield from exact_sums(points, [after], [n_clusters]))[0]

    sizes = np.bincount(before, minlength=n_clusters)
    nearest = (sums[:, moved] / sizes[:, None]).min(axis=0)
    far_out = points.squared_norms[moved] > (0 if points.is_lumpy else FAR_OUT * nearest) ** 2
    signs = np.zeros((n_clusters, len(moved)))
    signs[before[moved], np.arange(len(moved))] = -1
    signs[after[moved], np.arange(len(moved))] = 1

    result = sums.copy()
    near, near_signs = moved[~far_out], signs[:, ~far_out]
    for some in slices(len(near), max(STEP_PAIRS // points.n_rows, 64)):
        _add_distances(result, points, near[some], near_signs[:, some], direct=False)
        yield some.stop / len(near)
    _add_distances(result, points, moved[far_out], signs[:, far_out], direct=True)
    for cluster in np.flatnonzero((result < COLLAPSED * sums).any(axis=1)):
        rows = np.flatnonzero(after == cluster)
        result[cluster] = 0
        _add_distances(result[cluster, None], points, rows, np.ones((1, len(rows))), direct=True)
    return result


def _add_distances(sums: Array, points: Points, rows: Array, signs: Array, direct: bool) -> None:
    """Add ``signs @ distances(rows, all rows)`` to ``sums``."""
    if len(rows) == 0:
        return
    left = flip(extend(points.X[rows], points.origin))
    for span, chunk in points.chunks():
        own, width = sums[:, span], chunk.shape[0]
        # Narrower tiles can be taller, which spreads the cost of adding them up over more rows.
        for columns in slices(width, width if len(rows) <= 16 else TILE_WIDTH):
            right = chunk[columns]
            for group in slices(len(rows), TILE_HEIGHT):
                if direct and not points.is_sparse:
                    tile = cdist(points.X[rows[group]], points.X[span][columns])
                    own[:, columns] += signs[:, group] @ tile
                else:
                    selves = rows[group] - span.start - columns.start
                    own[:, columns] += _signed_sums(left[group], right, signs[:, group], selves)


def _signed_sums(left: Matrix, right: Matrix, signs: Array, selves: Array) -> Array:
    """Return ``signs @ distances``. ``selves`` are the left rows' own places among the right."""
    tile = product(left, right)
    among = np.flatnonzero((selves >= 0) & (selves < tile.shape[1]))
    tile[among, selves[among]] = 0
    with np.errstate(invalid="ignore"):
        sums = signs @ np.sqrt(tile, out=tile)
    # Rounding makes the square negative between equal rows: too rare to clip every tile.
    return signs @ np.fmax(tile, 0, out=tile) if np.isnan(sums[0].sum()) else sums
