"""Samples of the rows in which every cluster is represented."""

import numpy as np

from ksil_core.arrays import Array, members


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
    """Draw equal counts from each cluster, as suits macro."""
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
