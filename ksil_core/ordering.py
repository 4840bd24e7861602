"""Order rows by their values, so that results ignore the input's order, and clusters by size."""

import numpy as np
from scipy import sparse

from ksil_core.arrays import CHUNK_VALUES, Array, Matrix, slices, spaced_rows, take_rows


def canonical_order(X: Matrix) -> Array:
    """Return the positions that sort the rows by a fixed random projection: only equal rows tie.

    Samples and sums taken in this order do not depend on the order of the input.
    """
    direction = np.random.default_rng(0).uniform(1, 2, X.shape[1])
    if sparse.issparse(X):
        return np.argsort(X @ direction)
    spans = slices(len(X), CHUNK_VALUES // X.shape[1] + 1)
    return np.argsort(np.concatenate([_without_nan(X[span]) @ direction for span in spans]))


def _without_nan(rows: Array) -> Array:
    return np.where(is_missing, -np.pi, rows) if (is_missing := np.isnan(rows)).any() else rows


def even_sample(X: Array, count: int) -> Array:
    """Take at most ``count`` rows: the same ones however the input is ordered."""
    return X[canonical_order(X)[spaced_rows(len(X), count)]]


def ranks_by_size(labels: Array, weights: Array | None = None) -> Array:
    """Map each label to its rank by size, largest first. A last entry maps -1 to itself."""
    sizes = np.bincount(labels[labels >= 0], take_rows(weights, labels >= 0))
    order = np.argsort(-sizes, kind="stable")
    return np.append(np.argsort(order), -1)


def renumber(labels: Array, numbers: Array) -> Array:
    """Map labels through `ranks_by_size`'s result. A higher label than it covers is unchanged."""
    last = len(numbers) - 1
    return np.where(labels < last, numbers[np.minimum(labels, last)], labels)


def largest_first(labels: Array, sample_weight: Array | None = None) -> Array:
    """Renumber labels from the largest cluster down. -1 stays."""
    return ranks_by_size(labels, sample_weight)[labels]


def fixed_shuffle(order: Array) -> Array:
    """Permute positions with a fixed seed, so that any prefix is a random sample."""
    return np.random.default_rng(0).permutation(order)
