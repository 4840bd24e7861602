"""`Dataset`: the matrix that is clustered, its source table, and notes on how it was prepared."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import NO_ROWS, Array, Matrix, take_rows
from ksil_core.data.inference.batteries import Batteries
from ksil_core.data.notes import Note
from ksil_core.data.plan import Overrides, Plan
from ksil_core.data.planning import whole_plan
from ksil_core.data.preparation import Preparation
from ksil_core.data.scaling import Scaling
from ksil_core.data.sources import index_of, matrix_of, values_of
from ksil_core.wording import count, listing


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A table made ready for clustering. `prepare` makes it.

    Attributes
    ----------
    X : ndarray or CSR matrix
        The kept rows, scaled.
    features : list
        The names of `X`'s columns, or positions for an array. A category gives one per level.
    columns : list
        The input columns that the features are made from.
    index : Index
        The kept rows' index.
    positions : ndarray
        The kept rows' positions in the input.
    sample_weight : ndarray or None
        The kept rows' weights.
    plan : dict
        For each of the table's columns, how it is read and used, and why.
    notes : list of str
        Everything that was dropped, converted or scaled.
    source : DataFrame, ndarray or CSR matrix
        The whole input.
    """

    X: Matrix
    positions: Array
    source: Any
    preparation: Preparation
    record: tuple[Note, ...]  # the `notes`, each with its kind and columns
    entries: Plan  # the `plan` as objects, for only the columns that `prepare` had to examine
    clipped: tuple[Array, Array] = NO_ROWS, NO_ROWS  # each clipped value's row and column in `X`
    n_filled: Array | None = None  # each row's number of missing values, if any were filled
    automatic: bool = True  # whether the choice of columns was left to `prepare`
    excluded: tuple[int, ...] = ()  # the positions of the rows that the user left out
    overrides: Overrides = field(default_factory=dict)  # the ``plan=`` argument
    column_weights: dict[Any, float] = field(default_factory=dict)
    row_weights: Array | None = None  # one for each input row, kept or not
    batteries: Batteries = ()  # groups of columns that are ratings on one scale

    @cached_property
    def sample_weight(self) -> Array | None:
        """The weight of each row of `X`, if the rows are weighted."""
        return take_rows(self.row_weights, self.positions)

    @property
    def counting(self) -> str:
        """A caption for sizes: "weighted", "unweighted" if a weight column is unused, or ""."""
        if self.row_weights is not None:
            return "weighted"
        return "unweighted" if any(e.cause == "weight" for e in self.entries.values()) else ""

    @property
    def features(self) -> list[Any]:
        """The names of the columns of `X`."""
        return self.preparation.features

    @property
    def columns(self) -> list[Any]:
        """The input columns that the features are made from."""
        return self.preparation.columns

    @property
    def scaling(self) -> Scaling:
        """How each feature was scaled."""
        return self.preparation.scaling

    @property
    def missing(self) -> str:
        """What is done about missing values: "drop" or "impute"."""
        return "drop" if self.preparation.fills is None else "impute"

    @property
    def plan(self) -> dict[Any, dict[str, Any]]:
        """How each column is read and used, and why. Pass it as ``plan=`` to repeat this."""
        whole = whole_plan(self.source, self.entries, self.overrides)
        return {name: entry.as_dict() for name, entry in whole.items()}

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
        """Roughly the bytes that it takes beyond those of `source`."""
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
            One row per input row. Missing values stay NaN in a row that `prepare` would drop.
            An unseen category is pooled with the rare ones, if any, or else encoded as all zeros.
        """
        return self.preparation.transform(rows.source if isinstance(rows, Dataset) else rows)

    def cell(self, row: int, feature: int) -> tuple[Any, Any]:
        """Return the input column's name and the raw value behind one element of `X`.

        Parameters
        ----------
        row, feature : int
            Positions in `X`.

        Returns
        -------
        tuple
        """
        if self.preparation.is_space:
            value = self.source.spaces[self.columns[0]][self.positions[row], feature]
            return self.features[feature], value
        column = self.preparation.column_of(feature)
        return column, values_of(self.source, column, self.positions[[row]]).iloc[0]

    def to_original(self, X: Any) -> pd.DataFrame:
        """Take scaled rows, such as centroids, back to the original units.

        Parameters
        ----------
        X : array of shape (rows, features)
            Rows in the scaled space.

        Returns
        -------
        DataFrame
            One column per clustered input column. A categorical or multi-select column holds
            dicts of shares, largest first; a yes/no column, its share of yes; and an ordinal
            column, its mean rank.
        """
        values, preparation = self.scaling.undo(np.atleast_2d(X)), self.preparation
        if not preparation.is_expanded:
            return pd.DataFrame(values, columns=self.features)
        pairs = zip(preparation.readers, preparation.spans, strict=True)
        columns = [reader.restore(values[:, span]) for reader, span in pairs]
        return pd.DataFrame(dict(enumerate(columns))).set_axis(self.columns, axis=1)

    def align(self, labels: Any, name: str = "cluster") -> pd.Series:
        """Align one value per kept row, such as cluster labels, with the input's index.

        Parameters
        ----------
        labels : array with an entry for each row of `X`
            The values to align.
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
        values = values.astype(np.int64) if values.dtype.kind in "iu" else values
        if len(values) < len(self.input_index):
            values = values.convert_dtypes().reindex(range(len(self.input_index)))
        return values.set_axis(self.input_index)

    def __repr__(self) -> str:
        names = self.features if self.preparation.is_space else self.columns
        size = f"{count(self.X.shape[0], 'row')} × {count(len(names), 'column')}"
        return "\n- ".join([f"Dataset({size}: {listing(names)})", *self.notes])
