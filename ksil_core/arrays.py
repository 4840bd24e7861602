"""Array types and shared helpers. ``codes`` are labels as 0 to k - 1, with -1 for no cluster."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any  # a 2-D float array, or a SciPy CSR matrix

NO_ROWS: Array = np.empty(0, np.intp)
CHUNK_VALUES = 2**19  # 4 MB of float64 at a time


def slices(length: int, step: int) -> Iterator[slice]:
    """Cut ``range(length)`` into slices of at most ``step``."""
    return (slice(start, min(start + step, length)) for start in range(0, length, step))


def spaced_rows(length: int, count: int) -> Array:
    """Return at most ``count`` evenly spaced positions in ``range(length)``."""
    return np.linspace(0, length - 1, min(length, count)).astype(np.intp)


def members(codes: Array, n_clusters: int) -> list[Array]:
    """List each cluster's row positions, in order. Negative codes belong to none."""
    order = np.argsort(codes.astype(code_type(n_clusters), copy=False), kind="stable")
    starts = np.searchsorted(codes[order], np.arange(n_clusters))
    return np.split(order, starts)[1:]


def take_rows(values: Array | None, rows: Any) -> Array | None:
    """Return ``values[rows]``, or None if ``values`` is None, as sample weights may be."""
    return None if values is None else values[rows]


def weighted(values: Array, weights: Array | None) -> Array:
    """Return ``values * weights``, or just ``values`` if ``weights`` is None."""
    return values if weights is None else values * weights


def count_pairs(
    first: Array, second: Array, shape: tuple[int, int], weights: Array | None = None
) -> Matrix:
    """Count how often each pair of codes occurs, in a sparse matrix."""
    counts = weighted(np.ones(len(first), np.int32), weights)
    return sparse.csr_array((counts, (first, second)), shape)


def sum_by_cluster(
    X: Matrix, codes: Array, n_clusters: int, weights: Array | None = None
) -> Matrix:
    """Sum the rows of each cluster. The result is sparse if ``X`` is."""
    return count_pairs(codes, np.arange(len(codes)), (n_clusters, len(codes)), weights) @ X


def divisor(totals: Array) -> Array:
    """Replace totals of 0 with 1, to avoid dividing by zero."""
    return np.where(totals > 0, totals, 1)


def code_type(n_clusters: int) -> type[np.signedinteger[Any]]:
    """Choose the smallest signed type for cluster codes."""
    return np.int8 if n_clusters < 128 else np.int16


def compact_labels(labels: Array) -> Array:
    """Renumber integer labels as 0, 1, 2 and so on, in their order."""
    present = np.bincount(labels - labels.min()) > 0
    return (np.cumsum(present) - 1).astype(code_type(len(present)))[labels - labels.min()]


def scatter_into(values: Array, rows: Array, length: int, fill: float) -> Array:
    """Put ``values`` at ``rows`` of a longer array that holds ``fill`` elsewhere."""
    whole = np.full(length, fill, dtype=values.dtype)
    whole[rows] = values
    return whole


def frozen(values: Array) -> Array:
    """Return a read-only view, so that a result cannot be changed by accident."""
    view = values.view()
    view.flags.writeable = False
    return view


def dense(X: Matrix) -> Array:
    """Convert a matrix to a dense array. Only for matrices that are known to be small."""
    return X.toarray() if sparse.issparse(X) else np.asarray(X)


def row_width(matrix: Matrix) -> float:
    """Return the number of columns, or for a sparse matrix the mean stored values per row."""
    return matrix.nnz / matrix.shape[0] if sparse.issparse(matrix) else matrix.shape[1]


def sorted_median(ordered: Array) -> float:
    """Return the median of values that are in order already."""
    return ordered[(len(ordered) - 1) // 2 : len(ordered) // 2 + 1].mean()


def in_order(values: Array) -> Array:
    """Sort values, unless they are sorted already, which `np.sort` is no quicker for."""
    return values if (values[:-1] <= values[1:]).all() else np.sort(values)
