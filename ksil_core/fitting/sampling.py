"""Samples of the rows in which every cluster is represented."""

import numpy as np

from ksil_core.arrays import Array, members
from ksil_core.distances.points import Points

REMOTE_SHARE, REMOTE_RATIO = 0.005, 4  # remote: in the top share, and at twice the usual distance


def equal_counts(sizes: Array, total: int) -> Array:
    """Share ``total`` equally; what a small cluster cannot fill goes to the others."""
    counts = np.zeros_like(sizes)
    for served, cluster in enumerate(np.argsort(sizes, kind="stable")):
        counts[cluster] = min(sizes[cluster], (total - counts.sum()) // (len(sizes) - served))
    return counts


def per_cluster(codes: Array, counts: Array, rng: np.random.Generator) -> Array:
    """Draw ``counts[c]`` rows of each cluster, and give their positions in order."""
    groups = zip(members(codes, len(counts)), counts, strict=True)
    return np.sort(np.concatenate([rng.choice(rows, n, replace=False) for rows, n in groups]))


def balanced(codes: Array, n_clusters: int, total: int, rng: np.random.Generator) -> Array:
    """Draw equal counts from each cluster, since macro weighs all clusters equally."""
    sizes = np.bincount(codes[codes >= 0], minlength=n_clusters)
    return per_cluster(codes, equal_counts(sizes, total), rng)


def proportional(
    codes: Array, n_clusters: int, total: int, rng: np.random.Generator, least: int = 2
) -> Array:
    """Draw about ``total`` rows uniformly, with at least ``least`` from each cluster."""
    sizes = np.bincount(codes[codes >= 0], minlength=n_clusters)
    floor = np.minimum(sizes, max(min(least, total // n_clusters), 1))
    counts = np.maximum(rng.multivariate_hypergeometric(sizes, min(total, sizes.sum())), floor)
    largest = counts.argmax()
    counts[largest] = max(floor[largest], counts[largest] - max(counts.sum() - total, 0))
    return per_cluster(codes, counts, rng)


def by_importance(points: Points, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Draw about ``count`` rows, with weights, before any cluster is known.

    Far rows are drawn more often and weigh less, so that a small far cluster is not missed.
    """
    n_rows = points.n_rows
    if n_rows <= count:
        return np.arange(n_rows), np.ones(n_rows)
    squared = points.remoteness.astype(np.float64)
    chance = np.minimum(count * (1 / n_rows + squared / (squared.sum() or 1)) / 2, 1)
    rows = np.flatnonzero(rng.random(n_rows) < chance)
    return rows, 1 / chance[rows]


def with_remote(points: Points, count: int, rng: np.random.Generator) -> Array:
    """Sample uniformly, and add a few of the most remote rows so that small far clusters show."""
    remoteness = points.remoteness
    typical, rare = np.quantile(remoteness, [0.5, 1 - REMOTE_SHARE])
    remote = np.flatnonzero(remoteness > max(rare, REMOTE_RATIO * typical))
    chance = remoteness[remote] / remoteness[remote].sum(dtype=np.float64)
    added = remote[rng.random(len(remote)) < chance * count / 40]
    return np.union1d(rng.choice(points.n_rows, count, replace=False), added)
