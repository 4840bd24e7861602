"""From a user's table to a clean matrix, with notes on all that was done to it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core import checks
from ksil_core.arrays import Array, Matrix, frozen
from ksil_core.data.features import Features, read_features
from ksil_core.data.finite import check_finite
from ksil_core.data.notes import Note
from ksil_core.data.preparation import Preparation, features_of
from ksil_core.data.scaling import SCALES, Scaling, learn_scaling, scaling_notes
from ksil_core.data.sources import (
    columns_of,
    index_of,
    matrix_of,
    positions_of,
    rows_of,
    values_of,
    with_names,
)
from ksil_core.data.table import as_source
from ksil_core.wording import count, listing, quoted

MISSING = ("auto", "impute", "drop")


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
    positions: Array
    source: Any
    preparation: Preparation
    record: tuple[Note, ...]
    pulled_in: tuple[Array, Array]  # the row of `X` and the feature of each far value
    automatic: bool  # whether the choice of columns was left to `prepare`
    excluded: tuple[int, ...] = ()  # the positions of the rows that the user left out

    @property
    def features(self) -> list[Any]:
        """The names of the columns of `X`."""
        return self.preparation.features

    @property
    def columns(self) -> list[Any]:
        """The source's columns behind the features."""
        return self.preparation.columns

    @property
    def scaling(self) -> Scaling:
        """How each feature was scaled."""
        return self.preparation.scaling

    @property
    def missing(self) -> str:
        """What is done about gaps: "drop" or "impute"."""
        return "drop" if self.preparation.fills is None else "impute"

    @property
    def notes(self) -> list[str]:
        """Everything that was dropped, converted or scaled."""
        return [note.text for note in self.record]

    @property
    def input_index(self) -> pd.Index:
        """The index of every input row, kept or not."""
        return index_of(self.source)

    @property
    def index(self) -> pd.Index:
        """The kept rows' index."""
        return self.input_index[self.positions]

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it adds to the source's."""
        return self.positions.nbytes + (0 if self.X is matrix_of(self.source) else 8 * self.X.size)

    def transform(self, rows: Any) -> Matrix:
        """Prepare new rows exactly as these were.

        Parameters
        ----------
        rows : DataFrame, array or sparse matrix
            A table needs the same columns, in any order and among any others.

        Returns
        -------
        ndarray or CSR matrix
            A row for each of ``rows``. A gap is filled with ``missing="impute"``, and otherwise
            stays NaN. A category not seen before has 0 in all its column's indicators.
        """
        return self.preparation.transform(rows.source if isinstance(rows, Dataset) else rows)

    def cell(self, row: int, feature: int) -> tuple[Any, Any]:
        """Give the source's column and value behind an entry of `X`.

        Parameters
        ----------
        row, feature : int
            Positions in `X`.

        Returns
        -------
        tuple
        """
        if self.preparation.readers[0].width:
            value = self.source.spaces[self.columns[0]][self.positions[row], feature]
            return self.features[feature], value
        column = self.preparation.column_of(feature)
        return column, values_of(self.source, column, self.positions[[row]]).iloc[0]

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
    data: Any,
    features: Any = None,
    *,
    scale: str = "auto",
    missing: str = "drop",
    excluded: Any = None,
) -> Dataset:
    """Turn a table into a matrix that can be clustered.

    Parameters
    ----------
    data : DataFrame, array, sparse matrix or AnnData
        A frame of pandas, polars, Arrow or any library that narwhals knows. A flat list is one
        feature.
    features : list, optional
        The columns to use. By default, all that hold measurements: identifiers, dates, years,
        postcodes, text, and constant or empty columns are left out unless named here. For a bare
        matrix, a name for every column names them. For an AnnData, it may be a key of ``obsm``.
    scale : {"auto", "balanced", "standard", "robust", "log", "none"}
        "auto" is "balanced" for a DataFrame, and leaves an array as it is. "balanced" standardises,
        but keeps long tails, far values and rare flags from taking over the distances.
    missing : {"drop", "impute"}
        Drop the rows that lack a feature, or fill each gap with its column's median.
    excluded : list of int, mask or Index, optional
        Rows to leave out, by position, by a mask, or by a pandas Index of their labels.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> prepare({"id": [6, 7, 8, 9], "x": [1.0, None, 2.0, 3.0]}).X.round(2).tolist()
    [[-1.22], [0.0], [1.22]]
    """
    if isinstance(data, Dataset):
        excluded = data.excluded if excluded is None else excluded
        data, features = data.source, data.columns if features is None else features
    # A copy, so that a later edit of the user's table cannot put results out of step with it.
    source, features = with_names(as_source(data).copy(), features)
    left_out = tuple(positions_of(excluded, source, "excluded").tolist())
    return prepare_own(source, features, scale, missing, left_out)


def prepare_own(
    source: Any, features: Any, scale: str, missing: str, excluded: tuple[int, ...] = ()
) -> Dataset:
    """Prepare a source that nobody else can edit, without copying it."""
    if not excluded:
        return _prepared(source, features, scale, missing)
    kept = np.delete(np.arange(source.shape[0]), excluded)
    if len(kept) == 0:
        raise ValueError("Every row is excluded.")
    rest = _prepared(rows_of(source, kept), features, scale, missing)
    return replace(rest, positions=kept[rest.positions], source=source, excluded=excluded)


def _prepared(source: Any, features: Any, scale: str, missing: str) -> Dataset:
    checks.one_of("scale", scale, SCALES)
    checks.one_of("missing", missing, MISSING)
    named = isinstance(source, pd.DataFrame)
    chosen = read_features(source, features)
    names, dense = features_of(chosen.readers), not sparse.issparse(chosen.values)
    check_finite(chosen.values, names, allow_missing=dense)
    values, positions, gap_notes = _complete(chosen, missing)
    if scale == "auto":
        scale = "balanced" if named else "none"
    indicators = [bool(reader.categories) for reader in chosen.readers for _ in reader.features]
    scaling = learn_scaling(values, scale, indicators)
    X = scaling.apply(values)
    preparation = Preparation(
        readers=chosen.readers,
        fitted_columns=tuple(columns_of(source)),
        named=named,
        fills=_medians(values) if missing == "impute" else None,
        scaling=scaling,
        extent=np.array([X.min(axis=0), X.max(axis=0)]) if scaling.columns else None,
    )
    record = (*chosen.notes, *gap_notes, *scaling_notes(scaling, values, names))
    far = scaling.pulled_in(values)
    return Dataset(
        frozen(X) if dense else X, positions, source, preparation, record, far, features is None
    )


def _medians(values: Matrix) -> Array:
    return np.zeros(values.shape[1]) if sparse.issparse(values) else np.nanmedian(values, axis=0)


def _complete(chosen: Features, missing: str) -> tuple[Matrix, Array, list[Note]]:
    values, n_rows = chosen.values, chosen.values.shape[0]
    if sparse.issparse(values) or not np.isnan(values.min()):
        return values, np.arange(n_rows), []
    gaps = np.isnan(values)
    counts = gaps.sum(axis=0)[np.cumsum([len(reader.features) for reader in chosen.readers]) - 1]
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    worst = {chosen.readers[at].column: counts[at] for at in order}
    first = quoted(next(iter(worst)))
    if counts.max() == n_rows:
        raise ValueError(f"Column {first} is empty. Leave it out.")
    where = listing([f"{quoted(name)} ({n:,})" for name, n in worst.items()])
    if missing == "impute":
        text = (
            f"Filled {count(counts.sum(), 'missing value')} with the column's median, in {where}."
        )
        filled = np.where(gaps, _medians(values), values)
        return filled, np.arange(n_rows), [Note("filled", tuple(worst), text)]
    kept = np.flatnonzero(~gaps.any(axis=1))
    text = f"Dropped {n_rows - len(kept):,} of {n_rows:,} rows for missing values in {where}."
    if len(kept) < 0.9 * n_rows:
        text += f' To keep them, use missing="impute" or leave {first} out.'
    if len(kept) == 0:
        raise ValueError(text)
    return values[kept], kept, [Note("dropped", tuple(worst), text)]
