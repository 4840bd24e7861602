"""Each cluster's most typical rows and its nearest neighbour, in the clustered space."""

import numpy as np
from scipy import sparse
from sklearn.metrics import euclidean_distances

from ksil_core.arrays import Array, Matrix, slices
from ksil_core.data.dataset import Dataset
from ksil_core.describing.sample import Sample, at_most, values_a_row
from ksil_core.steps import Steps

TYPICAL = 3
VALUES_A_STEP, FEWEST_ROWS = 500_000, 50


def middles(dataset: Dataset, sample: Sample) -> Steps[tuple[list[tuple[int, ...]], list[Matrix]]]:
    """Give each cluster's typical rows as input positions, and its centre or None."""
    most = max(int(VALUES_A_STEP / max(values_a_row(dataset.X), 1)), FEWEST_ROWS)
    positions, typical, centers = dataset.positions, [], []
    for cluster, group in enumerate(sample.groups):
        rows = np.minimum(np.searchsorted(positions, group), len(positions) - 1)
        rows = at_most(rows[positions[rows] == group], most)
        center, remoteness = _middle(dataset.X[rows]) if len(rows) else (None, np.empty(0))
        nearest = rows[np.argsort(remoteness, kind="stable")[:TYPICAL]]
        typical.append(tuple(positions[nearest].tolist()))
        centers.append(center)
        yield cluster / len(sample.groups)
    return typical, centers


def _middle(X: Matrix) -> tuple[Matrix, Array]:
    if not sparse.issparse(X):
        center = np.median(X, axis=0)
        return center, ((X - center) ** 2).sum(axis=1)
    # By angle, since by distance the emptiest rows are nearest to any centre.
    center = np.ravel(X.sum(axis=0)) / X.shape[0]
    lengths = np.sqrt(np.ravel(X.multiply(X).sum(axis=1)))
    return sparse.csr_array(center[None]), -(X @ center) / np.where(lengths > 0, lengths, 1)


def nearest_centers(centers: list[Matrix]) -> Steps[Array]:
    """Give the code of the nearest other centre, or -1."""
    placed = np.flatnonzero([center is not None for center in centers])
    nearest = np.full(len(centers), -1)
    if len(placed) < 2:
        return nearest
    stack = [centers[at] for at in placed]
    if sparse.issparse(stack[0]):
        points = sparse.vstack(stack, format="csr")
        step = max(10 * VALUES_A_STEP // max(points.nnz, 1), 1)
    else:
        points = np.array(stack, np.float64) - stack[0]  # near the origin, for precision
        step = max(100 * VALUES_A_STEP // points.size, 1)
    for block in slices(len(placed), step):
        distances = euclidean_distances(points, points[block]).T
        distances[np.arange(len(distances)), np.arange(block.start, block.stop)] = np.inf
        nearest[placed[block]] = placed[distances.argmin(axis=1)]
        yield block.stop / len(placed)
    return nearest


def commonest_neighbors(codes: Array, neighbors: Array, n_clusters: int) -> Array:
    """Give the cluster that most of each cluster's rows are next nearest to, or -1."""
    size = n_clusters + 1  # with room for -1
    pairs = (codes.astype(np.intp) + 1) * size + neighbors + 1
    votes = np.bincount(pairs, minlength=size**2).reshape(size, size)[1:, 1:]
    np.fill_diagonal(votes, 0)
    return np.where(votes.any(axis=1), votes.argmax(axis=1), -1)
