"""2D projections that separate the clusters, by a variant of linear discriminant analysis (LDA)."""

import numpy as np
from scipy import linalg, sparse
from scipy.spatial.distance import cdist
from sklearn.utils.extmath import randomized_svd

from ksil_core.arrays import Array, Matrix, row_width, spaced_rows
from ksil_core.distances.points import Points
from ksil_viz.geometry.projection import JITTERED, Axis, Projection, coordinates, project_onto
from ksil_viz.geometry.thinning import stratified_sample

SAMPLE_ROWS, SAMPLE_VALUES, FEWEST_ROWS = 20_000, 5_000_000, 2_000
# With fewer rows than this for each direction, some direction separates even random labels.
ROWS_PER_DIRECTION = 10
FEWEST_DIRECTIONS, MOST_COLUMNS, MOST_COMPONENTS, SPREAD_COMPONENTS = 4, 300, 50, 10
MOST_CLUSTERS, N_ROTATIONS = 200, 100
CROWDED = 9  # the squared distance, in standard deviations, at which two clusters begin to blend
SHRINKAGE = 0.02
REMAINING = "main remaining spread"


def separating_projection(X: Matrix, codes: Array, n_clusters: int) -> Projection:
    """Project on two discriminants. If there is only one, the other axis is of most variance."""
    rows = _sample(X, codes, codes >= 0)
    sample = X[rows].astype(np.float64)
    origin = np.ravel(sample.mean(axis=0))
    basis = _reduced_basis(sample, origin)
    found = _discriminants(coordinates(sample, origin, basis), codes[rows], n_clusters) @ basis.T
    if len(found) == 0:  # the clusters share one mean
        found = basis.T[:1]
    first, *others = (_with_fixed_sign(each) / np.linalg.norm(found[0]) for each in found)
    second = (
        Axis("next best separation", others[0]) if others else _spread_axis(sample, origin, first)
    )
    return project_onto(X, origin, (Axis("best separation", first), second), faithful=False)


def neighbour_projection(
    X: Matrix, codes: Array, cluster: int, neighbour: int, names: tuple[str, str]
) -> Projection:
    """Project on the line between two clusters' means, and on their main remaining variance."""
    start, end = (np.ravel(X[codes == e].mean(0, np.float64)) for e in (cluster, neighbour))
    origin = (start + end) / 2
    sample = X[_sample(X, codes, (codes == cluster) | (codes == neighbour))].astype(np.float64)
    line = end - start if (end != start).any() else _components(sample, origin, 1)[:, 0]
    first = Axis(f"from {names[0]} to {names[1]}", line / np.linalg.norm(line))
    axes = first, _spread_axis(sample, origin, first.direction)
    return project_onto(X, origin, axes, faithful=X.shape[1] == 2)


def _sample(X: Matrix, codes: Array, wanted: Array) -> Array:
    rows = np.flatnonzero(wanted)
    size = np.clip(SAMPLE_VALUES / max(row_width(X), 1), FEWEST_ROWS, SAMPLE_ROWS)
    return rows[stratified_sample(codes[rows], int(size))]


def _components(sample: Matrix, origin: Array, count: int) -> Array:
    """Return approximate principal components, as columns."""
    if sparse.issparse(sample):
        count += 1  # it cannot be centred, so one of them goes to the mean
    else:
        sample = sample - origin
    return randomized_svd(sample, min(count, *sample.shape), n_iter=3, random_state=0)[2].T


def _reduced_basis(sample: Matrix, origin: Array) -> Array:
    """Return the identity or, if so many columns would overfit, their principal components."""
    affordable = max(sample.shape[0] // ROWS_PER_DIRECTION, FEWEST_DIRECTIONS)
    if sample.shape[1] <= min(affordable, MOST_COLUMNS):
        return np.eye(sample.shape[1])
    return _components(sample, origin, min(affordable, MOST_COMPONENTS))


def _discriminants(rows: Array, codes: Array, n_clusters: int) -> Array:
    """Return up to two discriminants, as rows, scaled to equal within-cluster variance."""
    variances, sizes = rows.var(axis=0), np.bincount(codes, minlength=n_clusters)
    if not variances.any():
        return np.empty((0, rows.shape[1]))
    means = Points(rows).means(codes, n_clusters)
    residuals = rows - means[codes]
    # The floor keeps a nearly constant column from being blown up for the sake of a few rows.
    ridge = np.maximum(variances, np.median(variances[variances > 1e-20 * variances.max()]))
    shrinkage = SHRINKAGE + rows.shape[1] / len(rows)
    root = linalg.cholesky(residuals.T @ residuals / len(rows) + np.diag(shrinkage * ridge))
    whiten = linalg.solve_triangular(root, np.eye(len(root)))
    largest = np.argsort(-sizes, kind="stable")[:MOST_CLUSTERS]
    shares = np.sqrt(sizes[largest] / len(rows))  # the root, so that small clusters count too
    return (whiten @ _least_crowded(means[largest] @ whiten, np.outer(shares, shares))).T


def _least_crowded(means: Array, weights: Array) -> Array:
    """Return up to two directions, as columns, along which the whitened means crowd least.

    Plain LDA maximises squared distances, so it spends an axis on one far cluster and lets near
    ones coincide. This weighs pairs about equally, then separates close ones by gradient steps.
    """
    equalised = weights / (CROWDED + cdist(means, means, "sqeuclidean"))
    gains, directions = np.linalg.eigh(means.T @ _weighted_offsets(means, equalised))
    directions = directions[:, gains > 1e-9 * max(gains[-1], 1e-9)][:, ::-1]
    plane = directions[:, :2]
    if directions.shape[1] <= 2:
        return plane
    for angle in np.geomspace(0.2, 0.002, N_ROTATIONS):
        seen = means @ plane
        crowding = weights / (CROWDED + cdist(seen, seen, "sqeuclidean")) ** 2
        gradient = means.T @ _weighted_offsets(seen, crowding)
        gradient -= plane @ (plane.T @ gradient)  # only the part that leaves the plane rotates it
        plane = linalg.polar(plane + angle * gradient / (np.linalg.norm(gradient) or 1))[0]
    seen = means @ plane
    return plane @ np.linalg.eigh(seen.T @ _weighted_offsets(seen, weights))[1][:, ::-1]


def _weighted_offsets(means: Array, weights: Array) -> Array:
    """Sum each mean's weighted offsets from the others."""
    return weights.sum(axis=1)[:, None] * means - weights @ means


def _spread_axis(sample: Matrix, origin: Array, first: Array) -> Axis:
    """Return the axis of most variance that is orthogonal to ``first``."""
    if len(first) == 1:
        return JITTERED
    few = sample[spaced_rows(sample.shape[0], 2 * FEWEST_ROWS)]
    candidates = np.column_stack([first, _components(few, origin, SPREAD_COMPONENTS)])
    basis = np.linalg.qr(candidates)[0][:, 1:]  # drop the column along ``first``
    rows = coordinates(sample, np.ravel(sample.mean(axis=0)), basis)
    return Axis(REMAINING, _with_fixed_sign(basis @ np.linalg.eigh(rows.T @ rows)[1][:, -1]))


def _with_fixed_sign(direction: Array) -> Array:
    """Fix the sign by the heaviest column, so that the map does not flip from fit to fit."""
    return direction * np.sign(direction[np.abs(direction).argmax()])
