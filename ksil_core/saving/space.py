"""The way from raw rows to the space in which the centres lie."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import Array, Matrix, dense
from ksil_core.data.preparation import Preparation
from ksil_core.distances.metrics import unit_rows
from ksil_core.limits import MAX_MAGNITUDE
from ksil_core.saving.cells import read_cells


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

    def place(self, source: Any) -> tuple[Matrix, Array]:
        """Give the rows that can be placed in this space, and their positions."""
        values = self._values(source)
        X, kept = _keeping(values, np.arange(values.shape[0]), _is_usable(values))
        with np.errstate(all="ignore"):  # what a logarithm cannot take is left out below
            X = self.preparation.scaling.apply(X)
            X = self.affine.apply(X) if self.affine else X
        if self.affine or self.preparation.scaling.columns:
            X, kept = _keeping(X, kept, _is_usable(X))
        if self.spherical:
            X, kept = _keeping(X, kept, np.ravel(abs(X).sum(axis=1)) > 0)
        return unit_rows(X) if self.spherical and len(kept) else X, kept

    def _values(self, source: Any) -> Matrix:
        values, readers = self.preparation.find(source), self.preparation.readers
        if isinstance(values, pd.DataFrame):
            values = np.column_stack([read_cells(each, values[each.column]) for each in readers])
        if self.preparation.scaling.columns:
            values = dense(values)
            values = values.astype(np.float64, copy=False)
        return _filled(values, self.preparation.fills)


def _filled(values: Matrix, fills: Array | None) -> Matrix:
    if fills is None:
        return values
    if not sparse.issparse(values):
        return np.where(np.isnan(values), fills, values)
    stored = np.where(np.isnan(values.data), fills[values.indices], values.data)
    return sparse.csr_array((stored, values.indices, values.indptr), values.shape)


def _is_usable(X: Matrix) -> Array:
    """Mark the rows without a gap, an infinity or a value too large to square."""
    values = X.data if sparse.issparse(X) else X
    limit = min(MAX_MAGNITUDE, float(np.finfo(values.dtype).max))
    usable = (values <= limit) & (values >= -limit)
    if not sparse.issparse(X):
        return usable.all(axis=1)
    spoilt = np.searchsorted(X.indptr, np.flatnonzero(~usable), side="right") - 1
    return np.bincount(spoilt, minlength=X.shape[0]) == 0


def _keeping(X: Matrix, positions: Array, wanted: Array) -> tuple[Matrix, Array]:
    return (X, positions) if wanted.all() else (X[np.flatnonzero(wanted)], positions[wanted])
