"""Exact sums to only the clusters that a silhouette needs: a row's own and the nearest other one.

A row's mean distance to a cluster lies between its distance to the cluster's mean and its
root-mean-square distance, both known in closed form. A cluster whose lower bound is above another's
upper bound cannot be the row's nearest other cluster (its *neighbour*), and is never measured.
"""

from dataclasses import replace

import numpy as np

from ksil_core.arrays import Array, members, slices
from ksil_core.distances.blocks import BLOCK_ROWS, Block, cut_blocks
from ksil_core.distances.exact import exact_sums, is_small, make_tiler, strip_sums
from ksil_core.distances.points import Points, column_sums, own_index, tile_height
from ksil_core.distances.values import cluster_means
from ksil_core.parallel import Workers
from ksil_core.steps import Steps, phase

CLUSTER_COST = 200_000  # Python's overhead for one cluster, in pairs of rows
# Two margins for the bounds, far above their rounding: relative to a distance, and to the norms.
SLACK: dict[type, tuple[float, float]] = {np.float64: (1e-6, 1e-12), np.float32: (1e-3, 1e-5)}


def pruned_sums(points: Points, codes: Array, sizes: Array, workers: Workers) -> Steps[Array]:
    """Return the (clusters, rows) distance sums, with inf for a cluster that was ruled out."""
    n_clusters = len(sizes)
    max_pairs = points.n_rows**2 / 2 - (sizes**2).sum() / 2 - CLUSTER_COST * n_clusters
    # Sparse rows would need dense centres, and the bounds rule out little among texts.
    may_prune = max_pairs > 0 and not points.is_sparse
    candidates = _candidates(points, codes, n_clusters) if may_prune else None
    if candidates is None or candidates.sum(axis=1) @ sizes > max_pairs:
        return (yield from exact_sums(points, [codes], [n_clusters], workers))[0]

    clusters = [
        (_blocks_of(rows), np.flatnonzero(candidates[cluster]))
        for cluster, rows in enumerate(members(codes, n_clusters))
    ]
    tasks = [(c, first) for c, (blocks, _) in enumerate(clusters) for first in range(len(blocks))]
    sums = np.where(candidates, 0, np.inf)
    sums.put(own_index(codes), 0)

    def add(task: tuple[int, int], found: tuple[Array, Array, Array]) -> None:
        (cluster, first), (to_later, from_later, to_outsiders) = task, found
        blocks, outsiders = clusters[cluster]
        sums[cluster, blocks[first].rows] += to_later[0]
        sums[cluster, np.concatenate([block.rows for block in blocks[first:]])] += from_later[0]
        sums[cluster, outsiders] += to_outsiders

    yield from workers.gather(_measure, (points, clusters), tasks, add, small=is_small(points))
    return sums


def _candidates(points: Points, codes: Array, n_clusters: int) -> Array:
    """Tell, for each cluster and row, whether the cluster may be the row's neighbour."""
    centers = points.means(codes, n_clusters)
    spreads = cluster_means(points.squared_to_own(centers, codes), codes, n_clusters)
    relative, slack = SLACK[points.dtype]
    slack *= np.linalg.norm(centers, axis=1).max() + np.linalg.norm(points.origin)
    candidates = np.empty((n_clusters, points.n_rows), dtype=bool)
    for span, squared in points.squared_chunks(centers):
        squared.put(own_index(codes[span]), np.inf)
        at_most = np.sqrt((squared + spreads[:, None]).min(axis=0))
        candidates[:, span] = squared <= (at_most * (1 + relative) + slack) ** 2
    return candidates


def _blocks_of(rows: Array) -> list[Block]:
    alone = cut_blocks([np.zeros(len(rows), dtype=np.intp)], [1])
    return [replace(block, rows=rows[block.rows]) for block in alone]


def _measure(
    points: Points, clusters: list[tuple[list[Block], Array]], task: tuple[int, int]
) -> Steps[tuple[Array, Array, Array]]:
    """Sum one block's distances within its cluster, and to the rows whose neighbour it may be."""
    (blocks, outsiders), first = clusters[task[0]], task[1]
    tiles_to, ones = make_tiler(points, blocks[first]), np.ones(len(blocks[first].rows))
    to_outsiders = np.zeros(len(outsiders))
    for span in slices(len(outsiders), BLOCK_ROWS):
        tiles = tiles_to(outsiders[span])
        for rows in slices(len(ones), tile_height(span.stop - span.start, points.n_features)):
            to_outsiders[span] += column_sums(ones[rows], tiles(rows, 0))
        yield span.stop / len(outsiders) / 2
    to_later, from_later = yield from phase(strip_sums(points, blocks, first), 1, 2)
    return to_later, from_later, to_outsiders
