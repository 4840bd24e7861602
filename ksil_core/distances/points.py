"""Euclidean geometry of a data matrix, dense or sparse, in float64 and bounded memory.

Squared distances come from one matrix product on extended rows:
``[-2x, |x|², 1] · [y, 1, |y|²] = |x - y|²``. That cancels badly far from the origin, so rows are
always centred near the rows in hand first.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from ksil_core.arrays import CHUNK_VALUES, Array, Matrix, dense, slices, spread_rows

CHUNK_ROWS = 8192
KEEP_VALUES = 2**23  # float32 data larger than this is never held whole in float64
WIDE = 64  # from this many features on, the product costs more than all else
ERR_LOW = 1 - 2**-48  # errs low by a few roundings, so equal rows clip to a distance of exactly 0
FEW_CLUSTERS = 32
ANCHORS = 24
TILE_VALUES = 110_000  # 880 kB, which stays in the L2 cache
CANCELLED = 1e-5  # a squared distance this small beside |x|² has lost five digits
LUMP = 1e-11  # and one this small has too few left to be summed
TIE = 1 + 1e-10  # nearer by less than this is a tie, which the first centre wins


def extend(rows: Matrix, origin: Array, dtype: type = np.float64, unit: float = 1.0) -> Matrix:
    """Return ``[y, 1, |y|²]`` for ``y = (row - origin) / unit``."""
    if sparse.issparse(rows):
        moved = sparse.csr_array(rows, dtype=np.float64, copy=True)
        moved.data = (moved.data - origin[moved.indices]) / unit
        ends = np.column_stack([np.ones(moved.shape[0]), row_norms(moved, squared=True)])
        return sparse.hstack([moved, sparse.csr_array(ends)], format="csr")
    # With few features, column order lets BLAS use its small-matrix kernel: twice as quick.
    narrow = rows.shape[1] < WIDE
    extended: Array = np.empty((len(rows), rows.shape[1] + 2), dtype, "F" if narrow else "C")
    moved = extended[:, :-2]
    if unit == 1:
        np.subtract(rows.T, origin[:, None], out=moved.T)
    else:
        np.multiply((rows - origin).T, 1 / unit, out=moved.T)
    extended[:, -2] = 1
    extended[:, -1] = np.einsum("ij,ij->i", moved, moved)
    return extended


def flip(extended: Matrix) -> Matrix:
    """Turn ``[x, 1, |x|²]`` into ``[-2x, |x|², 1]``, the other side of the product."""
    stack = sparse.hstack if sparse.issparse(extended) else np.hstack
    flipped: Matrix = stack([-2 * extended[:, :-2], ERR_LOW * extended[:, [-1]], extended[:, [-2]]])
    return flipped.tocsr() if sparse.issparse(flipped) else np.ascontiguousarray(flipped)


def product(left: Matrix, right: Matrix) -> Array:
    """Return the dense ``left @ right.T``."""
    if isinstance(left, np.ndarray) and isinstance(right, np.ndarray):
        return left @ right.T
    return safe_sparse_dot(left, right.T, dense_output=True)


def distances(left: Matrix, right: Matrix) -> Array:
    """Return the distances between flipped and extended rows."""
    squared = product(left, right)
    zeros = np.zeros(squared.shape[1], squared.dtype)  # NumPy vectorises this, but not a scalar 0
    return np.sqrt(np.maximum(squared, zeros, out=squared), out=squared)


def tile_height(width: int, n_features: int) -> int:
    """Choose how many rows to measure against ``width`` others at a time."""
    if n_features >= WIDE:
        return 384
    # With more features, a taller product saves more than leaving the cache costs.
    return max(int(TILE_VALUES * (1 + n_features / 32)) // width, 16)


def middle(rows: Array) -> Array:
    """Find a point among the rows that a few outliers cannot pull away."""
    few = np.sort(rows[spread_rows(len(rows), 31)], axis=0)
    return few[len(few) // 2].astype(np.float64)


def is_lumpy(rows: Array, origin: Array) -> bool:
    """Tell whether many rows lie close together far from ``origin``, so no one centre serves."""
    few = rows[spread_rows(len(rows), 31)] - origin
    squared = cdist(few, few, "sqeuclidean")
    return bool(((squared > 0) & (squared < LUMP * row_norms(few, squared=True))).any())


class Points:
    """A data matrix with the Euclidean operations that scoring and fitting need."""

    def __init__(self, X: Matrix) -> None:
        self.X = X
        self.n_rows, self.n_features = X.shape
        self.is_sparse = sparse.issparse(X)
        self.origin = _sparse_origin(X) if self.is_sparse else middle(X)

    def __reduce__(self) -> tuple[Any, ...]:
        return Points, (self.X,)  # the caches are quicker to rebuild than to send

    @property
    def nbytes(self) -> int:
        """Roughly the memory of the rows' extended copy."""
        return 9 * self.X.size

    def take(self, rows: Array) -> "Points":
        """Return the points at these positions."""
        return Points(self.X[rows])

    def origin_near(self, rows: Matrix) -> Array:
        """Choose where to centre ``rows``. Sparse rows can move only along full columns."""
        return self.origin if sparse.issparse(rows) else middle(rows)

    def chunks(self) -> Iterator[tuple[slice, Matrix]]:
        """Yield the extended rows about the origin, a cache-sized piece at a time."""
        if self.is_sparse or self.X.dtype == np.float64 or self.X.size <= KEEP_VALUES:
            return iter(self._kept_chunks)
        return self._fresh_chunks()

    def _fresh_chunks(self) -> Iterator[tuple[slice, Matrix]]:
        fitting = CHUNK_ROWS if self.is_sparse else max(CHUNK_VALUES // self.n_features, 16)
        for span in slices(self.n_rows, min(CHUNK_ROWS, fitting)):
            yield span, extend(self.X[span], self.origin)

    @cached_property
    def _kept_chunks(self) -> list[tuple[slice, Matrix]]:
        return list(self._fresh_chunks())

    @cached_property
    def squared_norms(self) -> Array:
        """Each row's squared distance from the origin."""
        last = np.zeros(self.n_features + 2)
        last[-1] = 1
        return np.concatenate([chunk @ last for _, chunk in self.chunks()])

    @cached_property
    def remoteness(self) -> Array:
        """Each row's squared distance from the bulk: to the second nearest of a few random rows.

        The nearest may by luck be in the row's own small cluster; two hardly ever are.
        """
        anchors = self.X[np.random.default_rng(0).integers(self.n_rows, size=ANCHORS)]
        pieces = []
        for _, squared in self.squared_chunks(dense(anchors)):
            squared.put(own_places(first_least(squared)[0]), np.inf)
            pieces.append(squared.min(axis=0))
        return np.concatenate(pieces).astype(np.float32)

    @cached_property
    def variances(self) -> Array:
        """Each feature's variance."""
        total = sum(chunk.sum(axis=0) for _, chunk in self.chunks())
        squares = sum((chunk * chunk).sum(axis=0) for _, chunk in self.chunks())
        return np.maximum(squares / self.n_rows - (total / self.n_rows) ** 2, 0)[:-2]

    @cached_property
    def is_lumpy(self) -> bool:
        """Whether the product about the origin loses the distances within some far group."""
        return not self.is_sparse and is_lumpy(self.X, self.origin)

    @cached_property
    def twins(self) -> Array:
        """For each row, the position of the first row equal to it."""
        return first_copies(self.X)

    def count_distinct(self, enough: int) -> int:
        """Count the distinct rows, stopping early once there are ``enough``."""
        head = len(np.unique(_fingerprints(self.X[: 4 * enough])))
        return head if head >= enough else len(np.unique(self.twins))

    def squared_chunks(self, centers: Array) -> Iterator[tuple[slice, Array]]:
        """Yield the (centres, rows) squared distances, a piece of the rows at a time."""
        left = flip(extend(centers, self.origin))
        for span, chunk in self.chunks():
            squared = product(left, chunk)
            lost = np.flatnonzero(squared.min(axis=0) <= CANCELLED * self.squared_norms[span])
            if len(lost) and self.is_sparse:
                np.maximum(squared, 0, out=squared)
            elif len(lost):
                squared[:, lost] = cdist(centers, self.X[span][lost], "sqeuclidean")
            yield span, squared

    def squared_to(self, centers: Array) -> Array:
        """Return the (centres, rows) squared distances."""
        return np.hstack([squared for _, squared in self.squared_chunks(centers)])

    def squared_to_own(self, centers: Array, codes: Array) -> Array:
        """Return each row's squared distance to its own cluster's centre."""
        pieces = self.squared_chunks(centers)
        return np.concatenate([own_entries(squared, codes[span]) for span, squared in pieces])

    def nearest(self, centers: Array) -> Array:
        """Return each row's nearest centre."""
        pieces = self.squared_chunks(centers)
        return np.concatenate([first_least(squared, TIE)[0] for _, squared in pieces])

    def means(self, codes: Array, n_clusters: int, weights: Array | None = None) -> Array:
        """Return each cluster's mean, weighted if ``weights`` are given."""
        weights = np.ones(self.n_rows) if weights is None else weights
        sums = np.zeros((n_clusters, self.n_features + 2))
        for span, chunk in self.chunks():
            size = chunk.shape[0]
            if n_clusters <= FEW_CLUSTERS:
                members = np.zeros((n_clusters, size))
                members.ravel()[own_places(codes[span])] = weights[span]
            else:
                layout = (weights[span], codes[span], np.arange(size + 1))
                members = sparse.csc_array(layout, shape=(n_clusters, size))
            sums += product(members, chunk.T)
        totals = sums[:, [-2]]
        return self.origin + sums[:, :-2] / np.where(totals > 0, totals, 1)


def own_entries(table: Array, codes: Array) -> Array:
    """Pick from a (clusters, rows) table each row's entry for its own cluster."""
    return table.take(own_places(codes))


def own_places(codes: Array) -> Array:
    """Return those entries' flat positions, which index several times quicker than pairs."""
    return codes.astype(np.intp, copy=False) * len(codes) + np.arange(len(codes))


def first_least(table: Array, tie: float = 1.0) -> tuple[Array, Array]:
    """Return the position and value of each column's minimum. Far quicker than ``argmin(0)``."""
    least = table.min(axis=0)
    countdown = np.arange(len(table), 0, -1, dtype=np.min_scalar_type(len(table)))
    first = ((table <= least * tie) * countdown[:, None]).max(axis=0)
    return len(table) - first.astype(np.intp), least


def _sparse_origin(X: Matrix) -> Array:
    origin = np.zeros(X.shape[1])
    full = np.flatnonzero(np.bincount(X.indices, minlength=X.shape[1]) == X.shape[0])
    if len(full):
        origin[full] = middle(X[spread_rows(X.shape[0], 31)][:, full].toarray())
    return origin


def first_copies(X: Matrix) -> Array:
    """Give each row the position of the first row that equals it."""
    _, first, group = np.unique(_fingerprints(X), return_index=True, return_inverse=True)
    return first[group]


def _fingerprints(X: Matrix) -> Array:
    """Hash rows to 64 bits, so that equal rows are found without sorting whole rows."""
    salts = np.random.default_rng(0).integers(2**63, size=X.shape[1], dtype=np.uint64) * 2 + 1

    def scrambled(values: Array, salt: Array) -> Array:
        bits = (values.astype(np.float64) + 0.0).view(np.uint64)  # adding 0 turns -0.0 into 0.0
        bits = (bits ^ (bits >> np.uint64(32))) * salt
        return (bits ^ (bits >> np.uint64(29))) * salt

    if sparse.issparse(X):
        running = np.cumsum(np.append(np.uint64(0), scrambled(X.data, salts[X.indices])))
        return np.diff(running[X.indptr])
    step = max(CHUNK_VALUES // X.shape[1], 1)
    return np.concatenate([scrambled(X[span], salts).sum(1) for span in slices(len(X), step)])
