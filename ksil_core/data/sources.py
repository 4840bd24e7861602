"""Get the rows and columns of a *source*: a DataFrame, a `NamedMatrix` or a bare matrix."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import Array
from ksil_core.data.labels import by_index
from ksil_core.data.named import NamedMatrix
from ksil_core.data.row_set import RowSet, unpack
from ksil_core.data.table import as_frame, check_distinct
from ksil_core.wording import quoted


def has_index(source: Any) -> bool:
    """Tell whether a source has an index, rather than only row positions."""
    return isinstance(source, pd.DataFrame | NamedMatrix)


def index_of(source: Any) -> pd.Index:
    """Return the rows' index."""
    return source.index if has_index(source) else pd.RangeIndex(source.shape[0])


def columns_of(source: Any) -> pd.Index:
    """Return the columns that can be clustered on: names, or else positions."""
    return source.columns if has_index(source) else pd.RangeIndex(source.shape[1])


def table_of(source: Any) -> pd.DataFrame:
    """Return the source's DataFrame part, which for a bare matrix has no columns."""
    if isinstance(source, pd.DataFrame):
        return source
    return source.table if has_index(source) else pd.DataFrame(index=index_of(source))


def matrix_of(source: Any) -> Any:
    """Return the source's matrix, or None for a DataFrame."""
    if isinstance(source, pd.DataFrame):
        return None
    return source.X if isinstance(source, NamedMatrix) else source


def rows_of(source: Any, positions: Array) -> Any:
    """Take some rows, as a source of the same kind."""
    return (source.iloc if isinstance(source, pd.DataFrame) else source)[positions]


def values_of(source: Any, column: Any, rows: Array) -> pd.Series:
    """Return some rows of one column of the table or, failing that, of the index or matrix."""
    if column in (table := table_of(source)):
        return table[column].iloc[rows]
    if column in table.index.names and column not in columns_of(source):
        return table.index[rows].get_level_values(column).to_series()
    X, at = matrix_of(source), columns_of(source).get_loc(column)
    values = X[rows][:, [at]].toarray().ravel() if sparse.issparse(X) else X[rows, at]
    return pd.Series(values, table.index[rows], name=column)


def every_column(source: Any) -> list[Any]:
    """List the table's columns, and then the matrix's."""
    return list(dict.fromkeys([*table_of(source), *columns_of(source)]))


def positions_of(given: Any, source: Any, what: str) -> Array:
    """Convert positions, a mask, an Index of labels or `RowSet.packed` text to row positions."""
    index = index_of(source)
    if isinstance(given, RowSet):
        return given.positions
    if isinstance(given, str) and (rows := unpack(given, len(index))) is not None:
        given = rows
    if isinstance(given, pd.Index) and given.dtype != bool:
        if len(absent := given[~given.isin(index)]):
            raise ValueError(f"{what} holds {quoted(absent[0])}, which is not in the index.")
        return np.flatnonzero(index.isin(given))
    is_flags = isinstance(given, pd.Series) and set(given.dropna().unique()) <= {0, 1}
    if is_flags and (len(given) >= min(len(index), 3) or pd.api.types.is_bool_dtype(given)):
        given = by_index(given, index, what) if has_index(source) else given
        given = given.astype(object).to_numpy(na_value=0).astype(bool)
    rows = np.atleast_1d([] if given is None else given)
    rows = np.array(list(rows)) if rows.dtype == object else rows
    # A mask of 0 and 1 repeats a value, so on a table of two rows [0, 1] is read as positions.
    is_full = len(rows) == len(index) and rows.dtype.kind in "biuf" and np.isin(rows, [0, 1]).all()
    if is_full and (rows.dtype == bool or len(np.unique(rows)) < len(rows)):
        return np.flatnonzero(rows)
    if len(rows) and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= len(index)):
        raise ValueError(
            f"{what} must be row positions from 0 to {len(index) - 1}, a mask, or an Index."
        )
    return np.unique(rows).astype(np.intp)


def with_names(source: Any, features: Any) -> tuple[Any, Any]:
    """If ``features`` has a name for each column of a bare matrix, name the columns with it."""
    unnamed = isinstance(columns_of(source), pd.RangeIndex) and matrix_of(source) is not None
    if not (unnamed and pd.api.types.is_list_like(features) and len(features) == source.shape[1]):
        return source, features
    if isinstance(features, Mapping) or not all(isinstance(name, str) for name in features):
        return source, features
    names = check_distinct(pd.Index([str(name) for name in features]))
    if isinstance(source, NamedMatrix):
        return replace(source, columns=names), None
    return NamedMatrix(source, names, table_of(source)), None


def with_about(source: Any, about: Any) -> tuple[Any, tuple[Any, ...]]:
    """Join ``about``, a table of row metadata, to a source. Also return the added columns."""
    if about is None:
        return source, ()
    frame = as_frame(about)
    if frame is None:
        raise ValueError("about must be a table, with a row for each row of the data.")
    if len(frame) != source.shape[0]:
        raise ValueError(f"about has {len(frame):,} rows, but the data has {source.shape[0]:,}.")
    table = table_of(source)
    positional = isinstance(table.index, pd.RangeIndex) and not isinstance(source, pd.DataFrame)
    if positional:
        table = table.set_axis(frame.index)
    elif isinstance(about, pd.DataFrame | pd.Series):
        frame = by_index(frame, table.index, "about")
    frame = frame.set_axis(table.index)
    for name in frame.columns.intersection(table.columns):
        if not frame[name].equals(table[name]):
            raise ValueError(f"about and the data differ in {quoted(name)}. Rename or drop one.")
    added = tuple(name for name in frame if name not in table)
    joined = pd.concat([table, frame[list(added)]], axis=1)
    if isinstance(source, pd.DataFrame):
        return joined, added
    if isinstance(source, NamedMatrix):
        return replace(source, table=joined), added
    return NamedMatrix(source, columns_of(source), joined), added
