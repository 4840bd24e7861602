"""Distances other than Euclidean: closed forms where they exist, else SciPy or scikit-learn."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist, is_valid_y, squareform
from sklearn.metrics.pairwise import distance_metrics, pairwise_distances
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms

from ksil_core.arrays import Array, Matrix, slices, sum_by_cluster
from ksil_core.distances.points import Points, own_entries

Metric: TypeAlias = str | Callable[[Array, Array], float]

EUCLIDEAN = ("euclidean", "l2")
MANHATTAN = ("manhattan", "cityblock", "l1")
CLOSED_FORMS = ("sqeuclidean", "cosine", "precomputed")
STANDARDISED = ("seuclidean", "se", "s")
MAHALANOBIS = ("mahalanobis", "mahal", "mah")
FITTED = (*STANDARDISED, *MAHALANOBIS)  # their distance between two rows depends on all others


def metric_name(metric: Metric) -> str:
    """Return the name by which a metric is shown."""
    return metric if isinstance(metric, str) else getattr(metric, "__name__", "custom")


class MetricSpace:
    """A data matrix with any scikit-learn or SciPy metric. `Points` is the Euclidean kind."""

    def __init__(self, X: Matrix, metric: Metric, options: dict[str, Any]) -> None:
        self.X = X
        self.n_features = X.shape[1]
        self.metric = metric
        self.by_sklearn = metric in distance_metrics()
        if metric in MANHATTAN and not sparse.issparse(X):
            self.metric, self.by_sklearn = "cityblock", False  # spares a check of every tile
        if sparse.issparse(X) and not self.by_sklearn:
            raise ValueError(
                f"metric={metric_name(metric)!r} takes no sparse input. "
                "Use 'euclidean', 'sqeuclidean', 'cosine' or 'manhattan'."
            )
        self.options = options or _whole_data_options(X, metric)
        self.between(X[:2], X[:2])  # an unknown name fails here, before any work

    def between(self, rows: Matrix, others: Matrix) -> Array:
        """Return the distances from ``rows`` to ``others``."""
        rows, others = rows.astype(np.float64), others.astype(np.float64)
        if self.by_sklearn:
            found = pairwise_distances(rows, others, metric=self.metric, **self.options)
        else:
            found = cdist(rows, others, self.metric, **self.options)
        if not np.isfinite(found).all():
            raise ValueError(
                f"metric={metric_name(self.metric)!r} is undefined for some pairs of these rows, "
                "as it often is for constant or all-zero rows and columns."
            )
        return found


def _whole_data_options(X: Matrix, metric: Metric) -> dict[str, Any]:
    # Left to itself, SciPy would estimate these anew from each tile.
    if metric in STANDARDISED:
        return {"V": np.var(X, axis=0, ddof=1, dtype=np.float64)}
    if metric in MAHALANOBIS:
        covariance = np.atleast_2d(np.cov(X.T))
        if np.linalg.cond(covariance) > 1 / np.finfo(float).eps:
            raise ValueError("metric='mahalanobis' needs columns that are not collinear.")
        return {"VI": np.linalg.inv(covariance).T}
    return {}


def squared_sums(points: Points, codes: Array, sizes: Array, centers: Array) -> Array:
    """Sum squared distances by cluster in linear time: ``n·|x - μ|²`` + the cluster's inertia."""
    sums = points.squared_to(centers)
    within = np.bincount(codes, own_entries(sums, codes), len(sizes))
    sums *= sizes[:, None]
    sums += within[:, None]
    return sums


def cosine_sums(X: Matrix, codes: Array, sizes: Array) -> Array:
    """Sum cosine distances by cluster: half the squared distances between unit rows."""
    points = Points(unit_rows(X))
    sums = squared_sums(points, codes, sizes, points.means(codes, len(sizes))) / 2
    # As in scikit-learn, an all-zero row lies at distance 1 from every other row.
    zero = (row_norms(points.X, squared=True) == 0).astype(np.float64)
    sums += (sizes[:, None] * zero + np.bincount(codes, zero, len(sizes))[:, None]) / 2
    sums[codes, np.arange(len(codes))] -= zero
    return sums


def unit_rows(X: Matrix) -> Matrix:
    """Scale each row to length 1. An all-zero row stays as it is."""
    return normalize(X)


def square_if_condensed(distances: Any, labels: Any) -> Any:
    """Convert the condensed distances of SciPy's ``pdist`` to a square matrix; pass others on."""
    flat = not sparse.issparse(distances) and np.ndim(distances) == 1
    flat = flat and len(distances) != np.size(labels)  # one value per label is a single feature
    return squareform(distances) if flat and is_valid_y(np.asarray(distances)) else distances


def precomputed_sums(matrix: Matrix, kept: Array, codes: Array, n_clusters: int) -> Array:
    """Sum a square matrix of distances by cluster, over the ``kept`` rows."""
    if sparse.issparse(matrix) or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            "metric='precomputed' takes a dense square matrix of distances; got "
            f"{'a sparse one' if sparse.issparse(matrix) else matrix.shape}."
        )
    if np.abs(np.diagonal(matrix)[kept]).max() > 100 * np.finfo(matrix.dtype).eps:
        raise ValueError(
            "A precomputed matrix must hold distances, with zeros on its diagonal. "
            "If it holds similarities, convert them first."
        )
    sums = np.empty((n_clusters, len(kept)))
    for span in slices(len(kept), 256):
        piece = matrix[np.ix_(kept[span], kept)].astype(np.float64)
        if not np.isfinite(piece).all() or piece.min() < 0:
            raise ValueError("A precomputed matrix must hold finite distances, none negative.")
        sums[:, span] = sum_by_cluster(piece.T, codes, n_clusters)
    return sums
