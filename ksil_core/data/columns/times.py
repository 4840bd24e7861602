"""Columns of dates and of durations, as days from the earliest."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from ksil_core.arrays import NO_ROWS, Array
from ksil_core.data.columns.cells import Cells
from ksil_core.data.columns.reader import Reader

UNIT = "us"  # nanoseconds overflow after the year 2262


@dataclass(frozen=True)
class Date(Reader):
    """Dates, and text in ISO 8601. Any other is a guess: 01/02/2024 is in January or February."""

    kind = "date"
    holds = "dates"
    remedy = "Write them as 2024-12-31, or convert the column with pandas.to_datetime."

    earliest: Any = None

    def read(self, column: pd.Series) -> tuple[Array, Array]:
        """Take a column of dates as it stands."""
        column = column.infer_objects()
        if types.is_datetime64_any_dtype(column):
            return self._days(column), NO_ROWS
        return super().read(column)

    def parse(self, cells: Cells) -> Array:
        """Return each word's day."""
        return self._days(as_dates(cells.words))

    def _days(self, dates: pd.Series) -> Array:
        first = pd.to_datetime(self.earliest.as_unit(UNIT), utc=True)
        return _in_days(pd.to_datetime(dates.dt.as_unit(UNIT), utc=True) - first)


@dataclass(frozen=True)
class Duration(Reader):
    """Durations, and text with a unit."""

    kind = "duration"
    holds = "durations"
    remedy = "Convert the column with pandas.to_timedelta."

    earliest: Any = None

    def read(self, column: pd.Series) -> tuple[Array, Array]:
        """Take a column of durations as it stands."""
        column = column.infer_objects()
        if types.is_timedelta64_dtype(column):
            return _in_days(column - self.earliest), NO_ROWS
        return super().read(column)

    def parse(self, cells: Cells) -> Array:
        """A bare number has no unit, and pandas would take it for nanoseconds."""
        has_unit = pd.to_numeric(cells.words, errors="coerce").isna()
        durations = pd.to_timedelta(cells.words.where(has_unit), errors="coerce")
        return _in_days(durations - self.earliest.as_unit(UNIT))


def as_moments(column: pd.Series) -> pd.Series:
    """Read Python's dates and datetimes, up to the year 9999 that stands for "never"."""
    moments = (each if pd.isna(each) else pd.Timestamp(each).as_unit(UNIT) for each in column)
    with suppress(ValueError):  # which is far quicker, where the dates allow it
        return pd.to_datetime(column, utc=True)
    naive = [
        each if pd.isna(each) or each.tz is None else each.tz_convert(None) for each in moments
    ]
    return pd.Series(naive, column.index, f"datetime64[{UNIT}]", column.name).dt.tz_localize("UTC")


def as_dates(words: pd.Series) -> pd.Series:
    """Read text in ISO 8601, with NaT for any other."""
    return pd.to_datetime(words, format="ISO8601", errors="coerce", utc=True)


def _in_days(durations: pd.Series) -> Array:
    return np.array((durations / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan))
