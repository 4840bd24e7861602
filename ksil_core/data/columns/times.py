"""Columns of dates and of durations, as days from the earliest."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from ksil_core.arrays import NO_ROWS, Array
from ksil_core.data.columns.cells import MOSTLY, Cells
from ksil_core.data.columns.reader import Line, Reader, SqlCell
from ksil_core.data.figures import Unit
from ksil_core.data.plan import Entry, Keys

UNIT = "us"  # nanoseconds overflow after the year 2262
DAY = 86_400
DURATIONS = ((DAY, " days"), (3_600, " h"), (60, " min"), (1, " s"))
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    r"(?i)(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){1,2}|\d{4}-(0[1-9]|1[0-2])"
    rf"|(\d\d?[- ])?{_MONTH}([- ]\d\d?,?)?[- ](\d\d){{1,2}})([ T]\d\d?:\d\d.*)?"
)


@dataclass(frozen=True)
class Date(Reader):
    """Dates, and text in ISO 8601. Any other is a guess: 01/02/2024 is in January or February."""

    kind = "date"
    holds = "dates"
    remedy = "Write them as 2024-12-31, or convert the column with pandas.to_datetime."
    is_time = True

    earliest: pd.Timestamp = field(default_factory=lambda: pd.Timestamp(0))

    @classmethod
    def guess(cls, cells: Cells, asked: Keys | None) -> Entry | None:
        """Take text that is mostly dates, in any usual form."""
        if asked is None and cells.column.dtype.kind != "M":
            if not cells.is_words or cells.is_categorical:
                return None
            few = cells.sample(200)
            if few.matching(DATE).sum() <= MOSTLY * np.count_nonzero(~few.unanswered):
                return None
        return Entry(cls.kind, cause="date", reason="It holds dates.")

    def learn(self, cells: Cells, entry: Entry) -> Self:
        """Find the earliest date."""
        is_dates = cells.column.dtype.kind == "M"
        first = cells.column.min() if is_dates else pd.Series(as_dates(cells.words)).min()
        return self if pd.isna(first) else replace(self, earliest=first)

    def read(self, cells: Cells) -> tuple[Array, Array]:
        """Take a column of dates as it stands."""
        if cells.column.dtype.kind == "M" and not self.missing:
            return self._days(_in_utc(cells.column)), NO_ROWS
        return super().read(cells)

    def parse(self, cells: Cells) -> Array:
        """Return each word's day."""
        return self._days(as_dates(cells.words))

    def _days(self, dates: Array) -> Array:
        return (dates - self.earliest.as_unit(UNIT).to_datetime64()) / np.timedelta64(1, "D")

    def sql(self, cell: SqlCell) -> str:
        """Write the same."""
        return cell.days(self.earliest)

    @property
    def line(self) -> Line:
        """The mean day."""
        return Line(self.column, unit=f"days from {self.earliest:%Y-%m-%d}")

    @property
    def summary(self) -> str:
        """What its numbers count."""
        return "days from the earliest"

    def _seconds(self, days: Array) -> Array:
        """Return the time since 1970 on the column's own clock."""
        seconds = np.round(self.earliest.timestamp() + np.nan_to_num(days) * DAY)
        moments = pd.DatetimeIndex(seconds.astype("datetime64[s]")).tz_localize("UTC")
        local = moments.tz_convert(self.earliest.tz).tz_localize(None)
        return np.where(np.isnan(days), np.nan, local.asi8)

    def amounts(self, values: Array) -> tuple[Array, Unit]:
        """Return the times, as coarsely as still tells them apart."""
        seconds = self._seconds(values)
        low, high = np.nanquantile(seconds, [0.05, 0.95])
        if high - low >= 10 * DAY or not np.nansum(seconds % DAY):
            return np.floor(seconds / DAY) * DAY, Unit("day")
        if high - low >= 3_600:
            return np.floor(seconds / 60) * 60, Unit("minute")
        return seconds, Unit("second")

    def write(self, value: float) -> str:
        """Write a day, with its time unless that is midnight."""
        return (
            Unit("second").write(self._seconds(np.array([value]))[0], 0).removesuffix(" 00:00:00")
        )


@dataclass(frozen=True)
class Duration(Reader):
    """Durations, and text with a unit."""

    kind = "duration"
    holds = "durations"
    remedy = "Convert the column with pandas.to_timedelta."

    earliest: pd.Timedelta = field(default_factory=lambda: pd.Timedelta(0))

    @classmethod
    def guess(cls, cells: Cells, asked: Keys | None) -> Entry | None:
        """Go by the column's type alone."""
        is_own = asked is not None or cells.column.dtype.kind == "m"
        return Entry(cls.kind, cause="date", reason="It holds durations.") if is_own else None

    def learn(self, cells: Cells, entry: Entry) -> Self:
        """Find the shortest."""
        least = (cells.column if cells.column.dtype.kind == "m" else _as_durations(cells)).min()
        return self if pd.isna(least) else replace(self, earliest=least)

    def read(self, cells: Cells) -> tuple[Array, Array]:
        """Take a column of durations as it stands."""
        if cells.column.dtype.kind == "m" and not self.missing:
            return self._days(cells.column), NO_ROWS
        return super().read(cells)

    def parse(self, cells: Cells) -> Array:
        """Return each word's days."""
        return self._days(_as_durations(cells))

    def _days(self, durations: pd.Series) -> Array:
        above = durations.dt.as_unit(UNIT) - self.earliest.as_unit(UNIT)
        return above.to_numpy() / np.timedelta64(1, "D")

    def sql(self, cell: SqlCell) -> str:
        """Write the same."""
        return cell.days(self.earliest)

    @property
    def line(self) -> Line:
        """The mean length."""
        return Line(self.column, unit=f"days above {self.earliest}")

    @property
    def summary(self) -> str:
        """What its numbers count."""
        return "days from the earliest"

    def amounts(self, values: Array) -> tuple[Array, Unit]:
        """Return the lengths in the largest unit that suits them."""
        seconds = np.round(self.earliest.total_seconds() + values * DAY, 6)
        usual = np.nanquantile(np.abs(seconds), 0.75)
        size, suffix = next((each for each in DURATIONS if usual >= 2 * each[0]), DURATIONS[-1])
        return seconds / size, Unit(suffix=suffix)

    def write(self, value: float) -> str:
        """Write a length to the second."""
        length = self.earliest.as_unit("s") + np.timedelta64(round(value * DAY), "s")
        return str(length).removesuffix(" 00:00:00")


def as_dates(words: pd.Series) -> Array:
    """Read text in ISO 8601 as UTC, with NaT for any other."""
    # pandas 2 reads a whole column in nanoseconds, where the year 9999 wraps into the past.
    is_far = ~words.str[:4].between("1678", "2261").to_numpy(bool)
    dates = _in_utc(pd.to_datetime(words.mask(is_far), format="ISO8601", errors="coerce", utc=True))
    for at in np.flatnonzero(is_far & words.str.match(r"\d{4}-?\d\d-?\d\d").to_numpy(bool)):
        with suppress(ValueError):
            dates[at] = pd.Timestamp(words.iloc[at]).as_unit(UNIT).to_datetime64()
    return dates


def _in_utc(dates: pd.Series) -> Array:
    return dates.dt.as_unit(UNIT).to_numpy(f"datetime64[{UNIT}]", copy=True)


def _as_durations(cells: Cells) -> pd.Series:
    """A bare number has no unit, and pandas would take it for nanoseconds."""
    return pd.to_timedelta(cells.words.where(np.isnan(cells.word_numbers)), errors="coerce")
