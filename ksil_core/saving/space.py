"""Transform raw rows into the space in which a saved clustering's centres lie.

`as_rows` first makes a table or a matrix of what was given, such as a dict, a Series or a list.
"""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import Array, Matrix, slices
from ksil_core.data.dataset import Dataset
from ksil_core.data.preparation import Preparation
from ksil_core.data.table import as_source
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


def as_rows(rows: Any, preparation: Preparation) -> Any:
    """Return a table or a matrix, in which a single record is one row."""
    if isinstance(rows, Dataset):
        return rows.source
    if preparation.is_text and nw.dependencies.is_into_series(rows):
        rows = as_source(rows).iloc[:, 0] if len(rows) else []
    if preparation.is_text and _are_texts(rows, preparation.columns[0]):
        rows = pd.Series(rows, dtype=object).to_frame(preparation.columns[0])
    elif isinstance(rows, pd.Series):
        rows = rows.to_frame().T if _is_one_row(rows, preparation) else rows.to_frame()
    elif sparse.issparse(rows):
        rows = rows.reshape(1, -1) if rows.ndim == 1 else rows
    elif isinstance(rows, Mapping) and _holds_one_row(rows, preparation):
        rows = pd.DataFrame([dict(rows)])
    elif isinstance(rows, list) and rows and all(isinstance(row, Mapping) for row in rows):
        rows = pd.DataFrame(rows)
    elif isinstance(rows, list | tuple | np.ndarray):
        rows = _from_cells(rows, preparation)
    is_empty = isinstance(rows, pd.DataFrame | np.ndarray) and len(rows) == 0
    return rows if is_empty else as_source(rows)


def _are_texts(rows: Any, column: Any) -> bool:
    """Tell whether this is one text or a flat sequence of them, and not a table or a record."""
    if isinstance(rows, pd.Series):
        return not (isinstance(column, str) and column in rows.index)
    if isinstance(rows, list | tuple | np.ndarray):
        return not any(map(pd.api.types.is_list_like, rows[:1]))
    return isinstance(rows, str)


def _holds_one_row(values: Mapping[Any, Any], preparation: Preparation) -> bool:
    used = [values[column] for column in preparation.columns if column in values]
    return not any(map(pd.api.types.is_list_like, used or values.values()))


def _reads_one_column(preparation: Preparation) -> bool:
    return len(preparation.features if preparation.is_space else preparation.readers) == 1


def _is_one_row(values: pd.Series, preparation: Preparation) -> bool:
    """A Series is a row, unless one column is all that is needed and it may be that column."""
    if not _reads_one_column(preparation):
        return True
    column = preparation.columns[0]
    is_named_row = preparation.knows_names and values.name != column
    is_as_long = len(values) == len(preparation.fitted_columns) > 1
    return column in values.index and (is_named_row or is_as_long)


def _from_cells(rows: Any, preparation: Preparation) -> Any:
    cells = rows if isinstance(rows, np.ndarray) else np.array(rows, dtype=object)
    if cells.dtype.names:
        return pd.DataFrame(cells)
    if cells.ndim == 1 and len(cells):
        if any(map(pd.api.types.is_list_like, cells[:1])):
            raise ValueError("The rows differ in length.")
        is_column = _reads_one_column(preparation) and len(cells) != len(preparation.fitted_columns)
        cells = cells[:, None] if is_column else cells[None]
    if preparation.named and cells.ndim == 2 and cells.dtype.kind != "f":
        return preparation.by_position(pd.DataFrame(cells))  # they may be words or dates
    return cells
