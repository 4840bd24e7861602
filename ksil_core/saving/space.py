"""Transform raw rows into the space in which a saved clustering's centres lie."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ksil_core.arrays import Array, Matrix, slices
from ksil_core.data.preparation import Preparation
from ksil_core.distances.metrics import unit_rows
from ksil_core.limits import MAX_MAGNITUDE
from ksil_core.wording import count

CHUNK_VALUES, LEAST_ROWS, SPARSE_ROWS = 2**17, 4_096, 2**16  # a chunk stays in the CPU's cache


@dataclass(frozen=True, eq=False)
class Affine:
    """``rows @ weights + offset``. Flat ``weights`` are a factor for each column."""

    weights: Array
    offset: Array

    def apply(self, X: Matrix) -> Matrix:
        """Map rows. Sparse ones stay so, if their columns are only scaled."""
        if self.weights.ndim == 2:
            return X @ self.weights + self.offset
        if not sparse.issparse(X):
            return X * self.weights + self.offset
        scaled = X @ sparse.diags_array(self.weights, format="csr")
        return scaled.toarray() + self.offset if self.offset.any() else scaled


@dataclass(frozen=True, eq=False)
class Space:
    """Rows are prepared, then mapped, and then brought to unit length if it is ``spherical``."""

    preparation: Preparation
    affine: Affine | None = None
    spherical: bool = False

    @property
    def ignores_length(self) -> bool:
        """Whether a row lands in the same place when all its values are in another unit."""
        is_unscaled = self.preparation.scaling.method == "none" and not self.affine
        return self.preparation.is_text or (self.spherical and is_unscaled)

    @property
    def can_be_checked(self) -> bool:
        """Whether ``predict(strict=True)`` has anything to look for: other units, or new levels."""
        return not self.ignores_length or any(each.is_nominal for each in self.preparation.readers)

    def read(self, source: Any, quietly: bool = False) -> Matrix:
        """Return a number for each cell: NaN if it is missing, and infinity if unreadable."""
        if source.shape[0] == 0:
            return np.empty((0, len(self.preparation.readers)))
        return self.preparation.read(source, (lambda *_: None) if quietly else _warn_or_refuse)

    def place(self, source: Any) -> tuple[Matrix, Array]:
        """Return the rows that can be placed in this space, and their positions."""
        return self.locate(self.read(source))

    def locate(self, values: Matrix) -> tuple[Matrix, Array]:
        """Do the same for rows that have been read."""
        values = self.preparation.filled(values)
        if self.preparation.scaling.columns:
            values = values.astype(np.float64, copy=False)
        usable = np.diff(values.indptr) > 0 if self.preparation.is_text else is_usable(values)
        X, kept = _keeping(values, np.arange(values.shape[0]), usable)
        with np.errstate(all="ignore"):  # what a logarithm cannot take is left out below
            X = self.preparation.scaling.apply(X)
            X = self.affine.apply(X) if self.affine else X
        if self.affine or self.preparation.scaling.columns:
            X, kept = _keeping(X, kept, is_usable(X))
        if self.spherical:
            X, kept = _keeping(X, kept, np.ravel(abs(X).sum(axis=1)) > 0)
        return unit_rows(X) if self.spherical and len(kept) else X, kept

    def chunks(self, values: Matrix) -> Iterator[tuple[Matrix, Array]]:
        """Yield what `locate` gives, for some of the rows at a time."""
        step = max(CHUNK_VALUES // values.shape[1], LEAST_ROWS)
        for span in slices(values.shape[0], SPARSE_ROWS if sparse.issparse(values) else step):
            X, kept = self.locate(values[span])
            if len(kept):
                yield X, span.start + kept


def _warn_or_refuse(problem: str, n_unread: int, n_rows: int) -> None:
    if n_unread > max(1, n_rows / 2):  # the column is wrong, rather than some rows
        raise ValueError(problem)
    warnings.warn(f"Left {count(n_unread, 'row')} without a cluster. {problem}", stacklevel=2)


def is_usable(X: Matrix) -> Array:
    """Mark the rows without a missing value, an infinity or a value too large to square."""
    values = X.data if sparse.issparse(X) else X
    limit = min(MAX_MAGNITUDE, float(np.finfo(values.dtype).max))
    if -limit <= values.min(initial=0) and values.max(initial=0) <= limit:
        return np.ones(X.shape[0], bool)
    usable = (values <= limit) & (values >= -limit)
    if not sparse.issparse(X):
        return usable.all(axis=1)
    spoilt = np.searchsorted(X.indptr, np.flatnonzero(~usable), side="right") - 1
    return np.bincount(spoilt, minlength=X.shape[0]) == 0


def _keeping(X: Matrix, positions: Array, wanted: Array) -> tuple[Matrix, Array]:
    return (X, positions) if wanted.all() else (X[np.flatnonzero(wanted)], positions[wanted])
