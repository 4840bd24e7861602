"""Euclidean distances and cluster means of a data matrix, dense or sparse, in bounded memory.

Squared distances come from one matrix product on *extended* rows:
``[-2x, |x|², 1] · [y, 1, |y|²] = |x - y|²``. That cancels badly far from the origin, so rows are
always centred on a nearby point first.

Products are in float64, except that dense float32 data with many features stays in float32. With d
features, a product errs by about ``√d · eps · (|x| + |y|)²`` at most, if roundings are independent.
Entries under ``|x|² / 64`` are computed again from differences. In the others ``|x| + |y|`` is at
most 17 distances, so a float32 distance errs by at most ``145 · √d · eps`` of itself. That is 2e-4
at 128 features; typical errors are a thousand times smaller.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from ksil_core.arrays import CHUNK_VALUES, Array, Matrix, dense, divisor, slices, spaced_rows

CHUNK_ROWS = 8192
KEEP_VALUES = 2**23  # larger float32 data is extended again for each pass, to save memory
KEEP_PAIRS = 2200**2  # a distance matrix of 39 MB, enough for the sample that a search begins on
WIDE = 64  # from this many features on, the product costs more than all else
ERR_LOW = 1 - 2**-48  # errs low by a few roundings, so equal rows clip to a distance of exactly 0
FEW_CLUSTERS = 32  # up to here, a dense indicator matrix sums rows quicker than a sparse one
ANCHORS = 24  # the random rows that `remoteness` is measured to
TILE_VALUES = 110_000  # 880 kB, which stays in the L2 cache
# A squared distance under this share of |x|² has lost too many digits to be used by itself.
CANCELLED: dict[type, float] = {np.float64: 1e-5, np.float32: 1 / 64}
UNSUMMABLE = 1e-11  # and in float64, one under this share has too few left even for a sum
FLOAT32_RANGE = 1e9  # squares of larger spans, or of smaller than its inverse, risk over/underflow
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
    moved = extended[:, :-2]  # a view of y
    if unit == 1:
        np.subtract(rows.T, origin.astype(np.result_type(rows, dtype))[:, None], out=moved.T)
    else:
        np.multiply((rows - origin).T, 1 / unit, out=moved.T)
    extended[:, -2] = 1
    extended[:, -1] = np.einsum("ij,ij->i", moved, moved)
    return extended


def flip(extended: Matrix) -> Matrix:
    """Turn ``[x, 1, |x|²]`` into ``[-2x, |x|², 1]``, the other side of the product."""
    if sparse.issparse(extended):
        parts = [-2 * extended[:, :-2], ERR_LOW * extended[:, [-1]], extended[:, [-2]]]
        return sparse.hstack(parts, format="csr")
    flipped = np.multiply(extended, -2, order="C")
    flipped[:, -2], flipped[:, -1] = ERR_LOW * extended[:, -1], 1
    return flipped


def product(left: Matrix, right: Matrix) -> Array:
    """Return the dense ``left @ right.T``."""
    if isinstance(left, np.ndarray) and isinstance(right, np.ndarray):
        return left @ right.T
    return safe_sparse_dot(left, right.T, dense_output=True)


def distances(left: Matrix, right: Matrix, rows: Matrix, others: Matrix) -> Array:
    """Return the distances from ``rows`` (flipped: ``left``) to ``others`` (extended: ``right``).

    In float64, equal rows may give NaN for 0. That is too rare to check every tile for, so the
    caller checks its sums.
    """
    squared = product(left, right)
    if squared.dtype == np.float32:  # the second last column of ``left`` is |x|²
        _recompute(squared, CANCELLED[np.float32] * left[:, -2:-1], rows, others)
    with np.errstate(invalid="ignore"):
        return np.sqrt(squared, out=squared)


def column_sums(weights: Array, tile: Array) -> Array:
    """Return ``weights @ tile`` for a tile from `distances`."""
    weights = weights.astype(tile.dtype, copy=False)
    sums = weights @ tile
    return weights @ np.fmax(tile, 0, out=tile) if np.isnan(sums.sum()) else sums


def _recompute(squared: Array, limit: Array, rows: Array, others: Array) -> None:
    """Replace the squared distances that are at most ``limit`` by those from differences."""
    lost = np.flatnonzero(squared <= limit)
    for some in slices(len(lost), CHUNK_VALUES // rows.shape[1] + 1):
        i, j = np.divmod(lost[some], squared.shape[1])
        squared[i, j] = row_norms(rows[i] - others[j], squared=True)


def tile_height(width: int, n_features: int) -> int:
    """Choose how many rows to measure against ``width`` others at a time."""
    if n_features >= WIDE:
        return 384
    # With more features, a taller product saves more than leaving the cache costs.
    return max(int(TILE_VALUES * (1 + n_features / 32)) // width, 16)


def rough_median(rows: Array) -> Array:
    """Return the coordinate-wise median of a few of the rows, as an origin for them."""
    few = np.sort(rows[spaced_rows(len(rows), 31)], axis=0)
    return few[len(few) // 2].astype(np.float64)


def _closeness(rows: Array, origin: Array) -> Array:
    """Return ``|x - y|² / |x - origin|²`` for the pairs among a few of the rows."""
    few = rows[spaced_rows(len(rows), 31)] - origin
    shares = cdist(few, few, "sqeuclidean") / divisor(row_norms(few, squared=True))
    return shares[~np.eye(len(few), dtype=bool)]


def loses_precision(rows: Array, origin: Array) -> bool:
    """Tell whether some rows are so close, for their distance to ``origin``, that digits cancel."""
    shares = _closeness(rows, origin)
    return bool(((shares > 0) & (shares < UNSUMMABLE)).any())


class Points:
    """A data matrix with the Euclidean operations that scoring and fitting need.

    ``weights`` are positive sample weights, which do not affect distances. Points that are
    ``reused`` for many passes, as in a fit, spend more memory on caches.
    """

    def __init__(self, X: Matrix, weights: Array | None = None, reused: bool = False) -> None:
        self.X, self.weights, self.reused = X, weights, reused
        self.n_rows, self.n_features = X.shape
        self.is_sparse = sparse.issparse(X)
        self.origin = _sparse_origin(X) if self.is_sparse else rough_median(X)
        self.is_wide = not self.is_sparse and self.n_features >= WIDE
        self.keeps_pairs = reused and self.is_wide and self.n_rows**2 <= KEEP_PAIRS

    def __reduce__(self) -> tuple[Any, ...]:
        return Points, (self.X, self.weights, self.reused)  # caches are quicker rebuilt than sent

    @property
    def nbytes(self) -> int:
        """Roughly the memory of the caches."""
        return 9 * self.X.size + self.keeps_pairs * self.X.dtype.itemsize * self.n_rows**2

    @cached_property
    def dtype(self) -> type:
        """The type of matrix products: float32 if in range and few entries need recomputing."""
        if self.is_wide and self.X.dtype == np.float32:
            in_range = 1 / FLOAT32_RANGE < float(self.X.max()) - float(self.X.min()) < FLOAT32_RANGE
            if in_range and (_closeness(self.X, self.origin) > 2 * CANCELLED[np.float32]).all():
                return np.float32
        return np.float64

    @cached_property
    def pairwise(self) -> Array:
        """The full distance matrix, for points that `keeps_pairs`."""
        left = flip(extend(self.X, self.origin, self.dtype))
        squared = np.hstack([product(left, chunk) for _, chunk in self.chunks()])
        _recompute(squared, CANCELLED[self.dtype] * left[:, -2:-1], self.X, self.X)
        return np.sqrt(squared, out=squared)

    def take(self, rows: Array) -> "Points":
        """Return the points at these positions."""
        return Points(self.X[rows], None if self.weights is None else self.weights[rows])

    def origin_near(self, rows: Matrix) -> Array:
        """Choose an origin for ``rows``. Sparse rows are centred only on columns with no zeros."""
        return self.origin if sparse.issparse(rows) else rough_median(rows)

    def chunks(self) -> Iterator[tuple[slice, Matrix]]:
        """Yield the slice and extended rows of each cache-sized chunk, centred on the origin."""
        is_affordable = self.is_sparse or self.X.dtype == np.float64 or self.X.size <= KEEP_VALUES
        if is_affordable or (self.reused and self.dtype is np.float32):
            return iter(self._kept_chunks)
        return self._fresh_chunks()

    def _fresh_chunks(self) -> Iterator[tuple[slice, Matrix]]:
        fitting = CHUNK_ROWS if self.is_sparse else max(CHUNK_VALUES // self.n_features, 16)
        for span in slices(self.n_rows, min(CHUNK_ROWS, fitting)):
            yield span, extend(self.X[span], self.origin, self.dtype)

    @cached_property
    def _kept_chunks(self) -> list[tuple[slice, Matrix]]:
        return list(self._fresh_chunks())

    @cached_property
    def squared_norms(self) -> Array:
        """Each row's squared distance from the origin."""
        return np.vstack([dense(chunk[:, [-1]]) for _, chunk in self.chunks()], dtype=float)[:, 0]

    @cached_property
    def remoteness(self) -> Array:
        """Each row's squared distance from the bulk: to the second nearest of a few random rows.

        The nearest may by luck be in the row's own small cluster; two hardly ever are.
        """
        anchors = self.X[np.random.default_rng(0).integers(self.n_rows, size=ANCHORS)]
        pieces = []
        for _, squared in self.squared_chunks(dense(anchors)):
            squared.put(own_index(column_minima(squared)[0]), np.inf)
            pieces.append(squared.min(axis=0))
        return np.concatenate(pieces).astype(np.float32)

    @cached_property
    def variances(self) -> Array:
        """Each feature's variance."""
        total = sum(chunk.sum(axis=0) for _, chunk in self.chunks())
        squares = sum((chunk * chunk).sum(axis=0) for _, chunk in self.chunks())
        return np.maximum(squares / self.n_rows - (total / self.n_rows) ** 2, 0)[:-2]

    @cached_property
    def has_far_groups(self) -> bool:
        """Whether a tight group lies so far from the origin that products lose its distances."""
        return not self.is_sparse and loses_precision(self.X, self.origin)

    @cached_property
    def duplicates(self) -> Array:
        """For each row, the position of the first row equal to it."""
        return first_equal(self.X)

    def count_distinct(self, enough: int) -> int:
        """Count the distinct rows, stopping early once there are ``enough``."""
        head = len(np.unique(_fingerprints(self.X[: 4 * enough])))
        return head if head >= enough else len(np.unique(self.duplicates))

    def squared_chunks(self, centers: Array) -> Iterator[tuple[slice, Array]]:
        """Yield the (centres, rows) squared distances, a piece of the rows at a time."""
        left = flip(extend(centers, self.origin))
        if self.dtype is np.float32 and left.max() < FLOAT32_RANGE**2:
            left = left.astype(np.float32)
        for span, chunk in self.chunks():
            squared = product(left, chunk).astype(np.float64, copy=False)
            if self.is_sparse:
                yield span, np.maximum(squared, 0, out=squared)
                continue
            least, limit = squared.min(axis=0), CANCELLED[self.dtype] * chunk[:, -1]
            if self.dtype is np.float32:
                # Near ties are recomputed too, so that a row's nearest centre is that of float64.
                bound = (2 * np.sqrt(chunk[:, -1]) + np.sqrt(np.abs(least))) ** 2
                tied = least + 2 * np.sqrt(self.n_features) * np.finfo(np.float32).eps * bound
                limit = np.maximum(limit, tied * ((squared <= tied).sum(axis=0) > 1))
            if (least <= limit).any():
                _recompute(squared, limit, centers.astype(np.float64), self.X[span])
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
        return np.concatenate([column_minima(squared, TIE)[0] for _, squared in pieces])

    def means(self, codes: Array, n_clusters: int, weights: Array | None = None) -> Array:
        """Return each cluster's mean, weighted if ``weights`` are given."""
        weights = np.ones(self.n_rows) if weights is None else weights
        sums = np.zeros((n_clusters, self.n_features + 2))
        for span, chunk in self.chunks():
            size = chunk.shape[0]
            if n_clusters <= FEW_CLUSTERS:
                members = np.zeros((n_clusters, size), self.dtype)
                members.ravel()[own_index(codes[span])] = weights[span]
            else:
                layout = (weights[span], codes[span], np.arange(size + 1))
                members = sparse.csc_array(layout, shape=(n_clusters, size), dtype=self.dtype)
            sums += product(members, chunk.T)
        return self.origin + sums[:, :-2] / divisor(sums[:, [-2]])  # the 1s sum to the weight


def own_entries(table: Array, codes: Array) -> Array:
    """Pick from a (clusters, rows) table each row's entry for its own cluster."""
    return table.take(own_index(codes))


def own_index(codes: Array) -> Array:
    """Return the flat positions of `own_entries`, which index quicker than pairs of indices."""
    return codes.astype(np.intp, copy=False) * len(codes) + np.arange(len(codes))


def column_minima(table: Array, tie: float = 1.0) -> tuple[Array, Array]:
    """Return ``argmin(0)`` and ``min(0)``, faster. The first within a factor of ``tie`` wins."""
    least = table.min(axis=0)
    countdown = np.arange(len(table), 0, -1, dtype=np.min_scalar_type(len(table)))
    first = ((table <= least * tie) * countdown[:, None]).max(axis=0)
    return len(table) - first.astype(np.intp), least


def _sparse_origin(X: Matrix) -> Array:
    """Centre only the columns that have no zeros, so that the matrix stays sparse."""
    origin = np.zeros(X.shape[1])
    full = np.flatnonzero(np.bincount(X.indices, minlength=X.shape[1]) == X.shape[0])
    if len(full):
        origin[full] = rough_median(X[spaced_rows(X.shape[0], 31)][:, full].toarray())
    return origin


def first_equal(X: Matrix) -> Array:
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
