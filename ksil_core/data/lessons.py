"""Seeded two-dimensional data for teaching. Each generator returns ``(X, labels)``."""

import numpy as np

from ksil_core import checks
from ksil_core.arrays import Array


def _blob(seed: int, cluster: int, size: int) -> Array:
    # Each cluster has its own random stream, so more rows add points and move none.
    return np.random.default_rng([seed, cluster]).standard_normal((size, 2))


def _stack(clusters: list[Array]) -> tuple[Array, Array]:
    sizes = [len(cluster) for cluster in clusters]
    return np.vstack(clusters), np.repeat(np.arange(len(clusters)), sizes)


def make_imbalanced(
    imbalance: float = 10,
    *,
    overlap: float = 0.0,
    outliers: int = 0,
    size: int = 20,
    random_state: int | None = 0,
) -> tuple[Array, Array]:
    """Make one large cluster and two small ones. Points keep their places as arguments change.

    Parameters
    ----------
    imbalance : float
        The large cluster's size over a small one's, 1 or more.
    overlap : float
        From 0, where the small clusters lie well apart, to 1, where they coincide.
    outliers : int
        Rows in a tight, far group, which gets the label 3.
    size : int
        Rows in each small cluster.
    random_state : int or None
        The seed of every random draw.

    Returns
    -------
    X : ndarray of shape (rows, 2)
    labels : ndarray
        0 for the large cluster, 1 and 2 for the small ones.
    """
    seed, size = checks.seed_from(random_state), checks.integer("size", size, 2)
    large = round(size * checks.number("imbalance", imbalance, 1))
    offset = 4.5 * (1 - checks.number("overlap", overlap, 0, 1))
    clusters = [
        _blob(seed, 0, large) + np.array([-5, 0]),
        _blob(seed, 1, size) + np.array([4, offset]),
        _blob(seed, 2, size) + np.array([4, -offset]),
        _blob(seed, 3, checks.integer("outliers", outliers, 0)) * 0.25 + np.array([14, 5]),
    ]
    return _stack(clusters)


def make_overlapping(
    overlap: float = 0.5, *, n_clusters: int = 3, size: int = 100, random_state: int | None = 0
) -> tuple[Array, Array]:
    """Make equal round clusters on a ring.

    Parameters
    ----------
    overlap : float
        From 0, where neighbours lie 8 standard deviations apart, to 1, where all coincide.
    n_clusters : int
        The number of clusters.
    size : int
        Rows in each cluster.
    random_state : int or None
        The seed of every random draw.

    Returns
    -------
    X : ndarray of shape (rows, 2)
    labels : ndarray
    """
    seed, size = checks.seed_from(random_state), checks.integer("size", size, 2)
    angles = 2 * np.pi * np.arange(checks.integer("n_clusters", n_clusters, 2)) / n_clusters
    radius = 4 * (1 - checks.number("overlap", overlap, 0, 1)) / np.sin(np.pi / n_clusters)
    centers = radius * np.column_stack([np.sin(angles), np.cos(angles)])
    return _stack([_blob(seed, c, size) + center for c, center in enumerate(centers)])


def make_elongated(
    stretch: float = 4.0, *, n_clusters: int = 3, size: int = 100, random_state: int | None = 0
) -> tuple[Array, Array]:
    """Make parallel, slanted clusters, which centroid methods tend to cut across.

    Parameters
    ----------
    stretch : float
        Each cluster's length over its width, 1 or more.
    n_clusters : int
        The number of clusters.
    size : int
        Rows in each cluster.
    random_state : int or None
        The seed of every random draw.

    Returns
    -------
    X : ndarray of shape (rows, 2)
    labels : ndarray
    """
    seed, size = checks.seed_from(random_state), checks.integer("size", size, 2)
    shape = np.array([checks.number("stretch", stretch, 1), 1])
    slant = np.array([[0.8, 0.6], [-0.6, 0.8]])  # a rotation by 37 degrees
    places = range(checks.integer("n_clusters", n_clusters, 2))
    return _stack([(_blob(seed, c, size) * shape + [0, 6 * c]) @ slant for c in places])


def make_outliers(
    outliers: int = 15, *, n_clusters: int = 3, size: int = 100, random_state: int | None = 0
) -> tuple[Array, Array]:
    """Make round clusters with outliers scattered far around them.

    Parameters
    ----------
    outliers : int
        The number of outliers, which get the noise label -1.
    n_clusters : int
        The number of clusters.
    size : int
        Rows in each cluster.
    random_state : int or None
        The seed of every random draw.

    Returns
    -------
    X : ndarray of shape (rows, 2)
    labels : ndarray
    """
    seed = checks.seed_from(random_state)
    X, labels = make_overlapping(0.25, n_clusters=n_clusters, size=size, random_state=seed)
    far = _blob(seed, n_clusters, checks.integer("outliers", outliers, 0))
    lengths = np.linalg.norm(far, axis=1, keepdims=True)
    far *= np.abs(X).max() * (1.2 + 0.4 * lengths) / lengths  # beyond every cluster's points
    return np.vstack([X, far]), np.append(labels, np.full(outliers, -1))
