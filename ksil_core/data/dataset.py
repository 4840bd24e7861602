"""From a user's table to a clean matrix, with notes on all that was done to it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core import checks
from ksil_core.arrays import Array, Matrix, frozen
from ksil_core.data.features import Features, check_columns, read_features
from ksil_core.data.finite import check_finite
from ksil_core.data.scaling import NOTES, SCALES, Scaling, scale_columns
from ksil_core.data.table import as_floats, as_frame
from ksil_core.wording import count, listing, quoted

MISSING = ("drop", "impute")


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A table made ready for clustering. `prepare` makes it.

    Attributes
    ----------
    X : ndarray or CSR matrix
        The kept rows, scaled.
    features : list
        The names of the columns of `X`; positions, for an array.
    index : Index
        The kept rows' index.
    positions : ndarray
        The kept rows' positions in the input.
    notes : list of str
        Everything that was dropped, converted or scaled.
    source : DataFrame, ndarray or CSR matrix
        The whole input.
    """

    X: Matrix
    features: list[Any]
    positions: Array
    notes: list[str]
    source: Any
    columns: list[Any]  # the source's columns behind the features
    scaling: Scaling
    missing: str
    automatic: bool  # whether the choice of columns was left to `prepare`

    @property
    def input_index(self) -> pd.Index:
        """The index of every input row, kept or not."""
        named = isinstance(self.source, pd.DataFrame)
        return self.source.index if named else pd.RangeIndex(self.source.shape[0])

    @property
    def index(self) -> pd.Index:
        """The kept rows' index."""
        return self.input_index[self.positions]

    def to_original(self, X: Any) -> pd.DataFrame:
        """Take scaled rows, such as centroids, back to the original units.

        Parameters
        ----------
        X : array of shape (rows, features)

        Returns
        -------
        DataFrame
            With `features` as its columns.
        """
        return pd.DataFrame(self.scaling.undo(np.atleast_2d(X)), columns=self.features)

    def align(self, labels: Any, name: str = "cluster") -> pd.Series:
        """Line up a value for each kept row with the input.

        Parameters
        ----------
        labels : array with an entry for each row of `X`
        name : str
            The name of the result.

        Returns
        -------
        Series
            On the input's index, missing where a row was dropped.
        """
        if len(labels) != len(self.positions):
            raise ValueError(f"Expected {len(self.positions):,} labels; got {len(labels):,}.")
        values = pd.Series(np.array(labels), index=self.positions, name=name)
        values = values.astype(np.int64) if values.dtype.kind == "i" else values
        if len(values) < len(self.input_index):
            values = values.convert_dtypes().reindex(range(len(self.input_index)))
        return values.set_axis(self.input_index)

    def __repr__(self) -> str:
        size = f"{count(self.X.shape[0], 'row')} × {count(self.X.shape[1], 'feature')}"
        return "\n- ".join([f"Dataset({size}: {listing(self.features)})", *self.notes])


def prepare(
    data: Any, features: Any = None, *, scale: str = "auto", missing: str = "drop"
) -> Dataset:
    """Turn a table into a matrix that can be clustered.

    Parameters
    ----------
    data : DataFrame (pandas or polars), array or sparse matrix
        A flat list is one feature.
    features : list, optional
        The columns to use. By default, all that hold measurements: identifiers, constant, empty,
        date and text columns are left out unless named here.
    scale : {"auto", "standard", "robust", "log", "none"}
        "auto" standardises a DataFrame and leaves an array as it is.
    missing : {"drop", "impute"}
        Drop the rows that lack a feature, or fill each gap with its column's median.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> prepare({"id": [7, 8, 9], "x": [1.0, None, 3.0]}).X.tolist()
    [[-1.0], [1.0]]
    """
    if isinstance(data, Dataset):
        data, features = data.source, data.columns if features is None else features
    frame = as_frame(data)
    # Copies, so that a later edit of the user's table cannot put results out of step with it.
    return prepare_own(
        (as_floats(data) if frame is None else frame).copy(), features, scale, missing
    )


def prepare_own(source: Any, features: Any, scale: str, missing: str) -> Dataset:
    """Prepare a frame or a float matrix that nobody else can edit, without copying it."""
    checks.one_of("scale", scale, SCALES)
    checks.one_of("missing", missing, MISSING)
    named = isinstance(source, pd.DataFrame)
    chosen = read_features(source, features) if named else _matrix_columns(source, features)
    check_finite(chosen.values, chosen.names, allow_missing=not sparse.issparse(chosen.values))
    values, positions, notes = _complete(chosen, missing)
    if scale == "auto":
        scale = "standard" if named else "none"
    X, scaling = scale_columns(values, scale)
    notes = chosen.notes + notes + ([NOTES[scale]] if scale in NOTES else [])
    X = X if sparse.issparse(X) else frozen(X)
    columns, automatic = chosen.columns, features is None
    return Dataset(X, chosen.names, positions, notes, source, columns, scaling, missing, automatic)


def _matrix_columns(X: Matrix, features: Any) -> Features:
    every = list(range(X.shape[1]))
    names = every if features is None else check_columns(every, features)
    return Features(X if names == every else X[:, names], names, names, [1] * len(names), [])


def _complete(chosen: Features, missing: str) -> tuple[Matrix, Array, list[str]]:
    values, n_rows = chosen.values, chosen.values.shape[0]
    if sparse.issparse(values) or not np.isnan(values.min()):
        return values, np.arange(n_rows), []
    gaps = np.isnan(values)
    counts = gaps.sum(axis=0)[np.cumsum(chosen.widths) - 1]
    worst = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    if counts[worst[0]] == n_rows:
        raise ValueError(f"Column {quoted(chosen.columns[worst[0]])} is empty. Leave it out.")
    where = listing([f"{quoted(chosen.columns[c])} ({counts[c]:,})" for c in worst])
    if missing == "impute":
        filled = np.where(gaps, np.nanmedian(values, axis=0), values)
        note = (
            f"Filled {count(counts.sum(), 'missing value')} with the column's median, in {where}."
        )
        return filled, np.arange(n_rows), [note]
    kept = np.flatnonzero(~gaps.any(axis=1))
    remedy = f' To keep them, use missing="impute" or leave {quoted(chosen.columns[worst[0]])} out.'
    note = f"Dropped {n_rows - len(kept):,} of {n_rows:,} rows for missing values in {where}."
    if len(kept) == 0:
        raise ValueError(note + remedy)
    return values[kept], kept, [note + (remedy if len(kept) < 0.9 * n_rows else "")]
