"""Read new rows a value at a time, so that no row's fate depends on the others."""

import warnings

import numpy as np
import pandas as pd
from pandas.api import types

from ksil_core.arrays import Array
from ksil_core.data.columns import PLACEHOLDER, TRUTHS, as_words, days_from
from ksil_core.data.readers import Reader
from ksil_core.wording import count, quoted

REMEDIES = {
    "numbers": "Say how to read it, with decimal=, thousands= or na_values= in pandas.read_csv.",
    "dates": "Write them as 2024-12-31, or convert the column with pandas.to_datetime.",
    "durations": "Convert the column with pandas.to_timedelta.",
}


def read_cells(reader: Reader, column: pd.Series) -> Array:
    """Give a column's features, with NaN for a gap and infinity for what cannot be read."""
    if reader.categories:
        return reader.read(column)
    column = column.infer_objects()
    if reader.earliest is None:
        if types.is_numeric_dtype(column) and not types.is_complex_dtype(column):
            return column.to_numpy(float, na_value=np.nan)
        return _marked(_numbers(column), column, "numbers")
    first = reader.earliest.as_unit("us")  # nanoseconds overflow after the year 2262
    if isinstance(first, pd.Timestamp):
        return _marked(days_from(first, _dates(column).dt.as_unit("us")), column, "dates")
    return _marked(days_from(first, _durations(column)), column, "durations")


def _words(column: pd.Series) -> pd.Series:
    return as_words(column).astype(object)


def _numbers(column: pd.Series) -> Array:
    codes, distinct = pd.factorize(_words(column))
    words = pd.Series(distinct, dtype=object)
    numbers = pd.to_numeric(words.str.replace("−", "-"), errors="coerce").astype(float)
    return numbers.fillna(words.str.lower().map(TRUTHS)).to_numpy(float)[codes]


def _dates(column: pd.Series) -> pd.Series:
    if types.is_datetime64_any_dtype(column):
        return column
    # Any other format would be a guess: 01/02/2024 is in January or in February.
    return pd.to_datetime(_words(column), format="ISO8601", errors="coerce", utc=True)


def _durations(column: pd.Series) -> pd.Series:
    if types.is_timedelta64_dtype(column):
        return column
    # A bare number has no unit, and pandas would take it for nanoseconds.
    return pd.to_timedelta(_words(column).where(np.isnan(_numbers(column))), errors="coerce")


def _marked(values: Array, column: pd.Series, kind: str) -> Array:
    """Tell gaps from unreadable values, which must not be filled in as if they were unknown."""
    empty = np.flatnonzero(np.isnan(values))
    words = _words(column.iloc[empty])
    unread = empty[~((words == "") | words.str.fullmatch(PLACEHOLDER)).to_numpy(bool)]
    if len(unread) == 0:
        return values
    problem = (
        f"Column {quoted(column.name)} must hold {kind}, but holds "
        f"{quoted(column.iloc[unread[0]])}. {REMEDIES[kind]}"
    )
    if len(unread) > max(1, len(column) / 2):  # the column is wrong, rather than some rows
        raise ValueError(problem)
    warnings.warn(f"Left {count(len(unread), 'row')} without a cluster. {problem}", stacklevel=2)
    marked = values.copy()
    marked[unread] = np.inf
    return marked
