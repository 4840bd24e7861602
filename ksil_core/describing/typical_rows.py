"""Each cluster's most typical rows and its nearest neighbour, in the clustered space."""

import numpy as np
from scipy import sparse

from ksil_core.arrays import Array, Matrix
from ksil_core.data.dataset import Dataset
from ksil_core.describing.sample import Sample, at_most, values_a_row
from ksil_core.steps import Steps

TYPICAL = 3
VALUES_A_STEP, FEWEST_ROWS = 500_000, 50


def typical_rows(dataset: Dataset, sample: Sample) -> Steps[list[tuple[int, ...]]]:
    """Return each cluster's typical rows as input positions."""
    most = max(int(VALUES_A_STEP / max(values_a_row(dataset.X), 1)), FEWEST_ROWS)
    positions, typical = dataset.positions, []
    for cluster, group in enumerate(sample.groups):
        rows = np.minimum(np.searchsorted(positions, group), len(positions) - 1)
        rows = at_most(rows[positions[rows] == group], most)
        remoteness = _remoteness(dataset.X[rows]) if len(rows) else np.empty(0)
        nearest = rows[np.argsort(remoteness, kind="stable")[:TYPICAL]]
        typical.append(tuple(positions[nearest].tolist()))
        yield cluster / len(sample.groups)
    return typical


def _remoteness(X: Matrix) -> Array:
    if not sparse.issparse(X):
        return ((X - np.median(X, axis=0)) ** 2).sum(axis=1)
    # By angle, since by distance the emptiest rows are nearest to any centre.
    center = np.ravel(X.sum(axis=0)) / X.shape[0]
    lengths = np.sqrt(np.ravel(X.multiply(X).sum(axis=1)))
    return -(X @ center) / np.where(lengths > 0, lengths, 1)


def commonest_neighbors(codes: Array, neighbors: Array, n_clusters: int) -> Array:
    """Return the cluster that most of each cluster's rows are next nearest to, or -1."""
    size = n_clusters + 1  # with room for -1
    pairs = (codes.astype(np.intp) + 1) * size + neighbors + 1
    votes = np.bincount(pairs, minlength=size**2).reshape(size, size)[1:, 1:]
    np.fill_diagonal(votes, 0)
    return np.where(votes.any(axis=1), votes.argmax(axis=1), -1)
