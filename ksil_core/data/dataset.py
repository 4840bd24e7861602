"""From a user's table to a clean matrix, with notes on all that was done to it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core import checks
from ksil_core.arrays import Array, Matrix, frozen
from ksil_core.data.gaps import MISSING
from ksil_core.data.layout import check_layout
from ksil_core.data.learning import learn
from ksil_core.data.notes import Note
from ksil_core.data.overrides import (
    ModelColumns,
    check_columns,
    merged,
    offered,
    read_plan,
    read_weights,
)
from ksil_core.data.plan import Overrides, Plan
from ksil_core.data.planning import whole_plan
from ksil_core.data.preparation import Preparation
from ksil_core.data.scaling import SCALES, Scaling
from ksil_core.data.sources import (
    index_of,
    matrix_of,
    positions_of,
    rows_of,
    values_of,
    with_names,
)
from ksil_core.data.table import as_source
from ksil_core.parallel import one_blas_thread
from ksil_core.wording import count, listing


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A table made ready for clustering. `prepare` makes it.

    Attributes
    ----------
    X : ndarray or CSR matrix
        The kept rows, scaled.
    features : list
        The names of the columns of `X`; positions, for an array. A category has one for each level.
    columns : list
        The table's columns behind them.
    index : Index
        The kept rows' index.
    positions : ndarray
        The kept rows' positions in the input.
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
    record: tuple[Note, ...]
    pulled_in: tuple[Array, Array]  # the row of `X` and the feature of each far value
    automatic: bool  # whether the choice of columns was left to `prepare`
    excluded: tuple[int, ...] = ()  # the positions of the rows that the user left out
    n_filled: Array | None = None  # each row's gaps, if any were filled
    entries: Plan = field(default_factory=dict)  # of the columns that were looked at
    overrides: Overrides = field(default_factory=dict)  # what ``plan=`` said
    column_weights: dict[Any, float] = field(default_factory=dict)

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
    def plan(self) -> dict[Any, dict[str, Any]]:
        """How each column is read and used, and why. Passed as ``plan=``, it gives the same."""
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
            A row for each of ``rows``. A gap stays NaN if the row would have been dropped. A level
            not seen before joins its column's rare ones, or has 0 in all its indicators.
        """
        return self.preparation.transform(rows.source if isinstance(rows, Dataset) else rows)

    def cell(self, row: int, feature: int) -> tuple[Any, Any]:
        """Return the source's column and value behind an entry of `X`.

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
            With a column for each of the table's that is clustered on. The cell of a category
            or of ticks is a dict of shares, largest first. A flag gives its share of yes, and a
            scale its mean rank.
        """
        values, preparation = self.scaling.undo(np.atleast_2d(X)), self.preparation
        if not preparation.is_expanded:
            return pd.DataFrame(values, columns=self.features)
        pairs = zip(preparation.readers, preparation.spans, strict=True)
        columns = [reader.restore(values[:, span]) for reader, span in pairs]
        return pd.DataFrame(dict(enumerate(columns))).set_axis(self.columns, axis=1)

    def align(self, labels: Any, name: str = "cluster") -> pd.Series:
        """Line up a value for each kept row with the input.

        Parameters
        ----------
        labels : array with an entry for each row of `X`
            The values to line up.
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


def prepare(
    data: Any,
    features: Any = None,
    *,
    scale: str = "auto",
    missing: str = "auto",
    column_weights: Mapping[Any, float] | None = None,
    plan: Mapping[Any, Mapping[str, Any]] | None = None,
    excluded: Any = None,
) -> Dataset:
    """Turn a table into a matrix that can be clustered.

    Parameters
    ----------
    data : DataFrame, array, sparse matrix or AnnData
        A frame of pandas, polars, Arrow or any library that narwhals knows. A flat list is one
        feature.
    features : list, optional
        The columns to use. By default, the plan chooses them, and leaves out such as identifiers,
        dates, known classes and noise. For a bare matrix, a name for every column names them. For
        an AnnData, it may be a key of ``obsm``.
        A column of free text that is named alone, or given as a Series, is read by its words.
    scale : {"auto", "balanced", "standard", "robust", "log", "none"}
        "auto" is "balanced" for a DataFrame, and leaves an array as it is. "balanced" standardises,
        but keeps long tails, far values and rare flags from taking over the distances.
    missing : {"auto", "impute", "drop"}
        Fill each gap with its column's average, or drop the rows that have one. "auto" fills under
        balanced scaling, and otherwise drops. A row that is over half empty is always dropped.
    column_weights : dict, optional
        By column, a number that multiplies it once it is scaled; 1 for the others. A column with a
        weight is clustered on unless ``features`` leaves it out, and one with 0 only describes.
    plan : dict, optional
        By column, any of ``role``, ``kind``, ``missing``, ``order``, ``period``, ``separator``,
        ``weight``, ``group`` and ``label``. What it leaves open is inferred, and where it differs
        from ``features`` or ``column_weights``, it decides.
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
        column_weights = data.column_weights if column_weights is None else column_weights
        plan = data.overrides if plan is None else plan
        data, features = data.source, data.columns if features is None else features
    # A copy, so that a later edit of the user's table cannot put results out of step with it.
    source, features = with_names(as_source(data).copy(), features)
    left_out = tuple(positions_of(excluded, source, "excluded").tolist())
    return prepare_own(source, features, scale, missing, left_out, column_weights, plan)


def prepare_own(
    source: Any,
    features: Any,
    scale: str,
    missing: str,
    excluded: tuple[int, ...] = (),
    column_weights: Any = None,
    plan: Any = None,
) -> Dataset:
    """Prepare a source that nobody else can edit, without copying it."""
    scale, missing = settled(source, scale, missing)
    kept = np.delete(np.arange(source.shape[0]), excluded)
    if len(kept) == 0:
        raise ValueError("Every row is excluded.")
    rest = rows_of(source, kept) if excluded else source
    if isinstance(rest, pd.DataFrame):
        check_layout(rest)
    names = None if features is None else check_columns(offered(source), features)
    weights, overrides = read_weights(source, column_weights), read_plan(source, plan)
    features = features if isinstance(features, ModelColumns) else names
    given = merged(names, weights, overrides)
    with one_blas_thread:  # its products are small, and waking threads costs more than they give
        found = learn(rest, features, given, scale, missing == "impute")
    return Dataset(
        found.X if sparse.issparse(found.X) else frozen(found.X),
        kept[found.positions],
        source,
        found.preparation,
        found.notes,
        found.pulled_in,
        automatic=features is None,
        excluded=excluded,
        n_filled=found.n_filled,
        entries=found.plan,
        overrides=overrides,
        column_weights=weights,
    )


def settled(source: Any, scale: str, missing: str) -> tuple[str, str]:
    """Check ``scale`` and ``missing``, and say what "auto" means for each."""
    if checks.one_of("scale", scale, SCALES) == "auto":
        scale = "balanced" if isinstance(source, pd.DataFrame) else "none"
    if checks.one_of("missing", missing, MISSING) == "auto":
        missing = "impute" if scale == "balanced" else "drop"
    return scale, missing
