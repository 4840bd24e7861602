"""Columns of dates and of durations, as days from the earliest."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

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
class _Time(Reader):
    """Days from the ``earliest`` time of the fit."""

    stored_as: ClassVar[str]  # the ``dtype.kind`` that needs no parsing
    summary = "days from the earliest"

    earliest: Any = None

    def read(self, cells: Cells) -> tuple[Array, Array]:
        """Read a column of datetimes or timedeltas directly, and any other by its words."""
        if cells.dtype.kind == self.stored_as and not self.missing:
            return self._days(cells.column), NO_ROWS
        return super().read(cells)

    def learn(self, cells: Cells, entry: Entry) -> Self:
        is_native = cells.dtype.kind == self.stored_as
        first = (cells.column if is_native else self._times(cells)).min()
        return self if pd.isna(first) else replace(self, earliest=first)

    def parse(self, cells: Cells) -> Array:
        return self._days(self._times(cells))

    def _times(self, cells: Cells) -> pd.Series:
        raise NotImplementedError

    def _days(self, times: pd.Series) -> Array:
        return (_in_utc(times) - self.earliest.as_unit(UNIT).asm8) / np.timedelta64(1, "D")

    def sql(self, cell: SqlCell) -> str:
        return cell.days(self.earliest)


@dataclass(frozen=True)
class Date(_Time):
    """Dates, and text in ISO 8601. Other text is refused: 01/02/2024 may be in either month."""

    kind = "date"
    stored_as = "M"
    holds = "dates"
    remedy = "Write them as 2024-12-31, or convert the column with pandas.to_datetime."
    is_time = True

    earliest: pd.Timestamp = field(default_factory=lambda: pd.Timestamp(0))

    @classmethod
    def guess(cls, cells: Cells, asked: Keys | None) -> Entry | None:
        """Accept datetimes, and text that is mostly dates in any usual form."""
        if asked is None and cells.dtype.kind != "M":
            is_text = cells.is_words and not cells.is_categorical
            if not is_text or cells.share_matching(DATE) <= MOSTLY:
                return None
        return Entry(cls.kind, cause="date", reason="It holds dates.")

    def _times(self, cells: Cells) -> pd.Series:
        return pd.Series(as_dates(pd.Series(cells.words, dtype=object)))

    @property
    def line(self) -> Line:
        return Line(self.column, unit=f"days from {self.earliest:%Y-%m-%d}")

    def _seconds(self, days: Array) -> Array:
        """Return the seconds since 1970 in the column's own time zone."""
        seconds = np.round(self.earliest.timestamp() + np.nan_to_num(days) * DAY)
        moments = pd.DatetimeIndex(seconds.astype("datetime64[s]")).tz_localize("UTC")
        local = moments.tz_convert(self.earliest.tz).tz_localize(None)
        return np.where(np.isnan(days), np.nan, local.asi8)

    def amounts(self, values: Array) -> tuple[Array, Unit]:
        """Return the times to the day, minute or second: the coarsest that tells them apart."""
        seconds = self._seconds(values)
        low, high = np.nanquantile(seconds, [0.05, 0.95])
        if high - low >= 10 * DAY or not np.nansum(seconds % DAY):
            return np.floor(seconds / DAY) * DAY, Unit("day")
        if high - low >= 3_600:
            return np.floor(seconds / 60) * 60, Unit("minute")
        return seconds, Unit("second")

    def write(self, value: float) -> str:
        seconds = self._seconds(np.array([value]))[0]
        return Unit("second").write(seconds, 0).removesuffix(" 00:00:00")


@dataclass(frozen=True)
class Duration(_Time):
    """Durations, and text with a unit."""

    kind = "duration"
    stored_as = "m"
    holds = "durations"
    remedy = "Convert the column with pandas.to_timedelta."

    earliest: pd.Timedelta = field(default_factory=lambda: pd.Timedelta(0))

    @classmethod
    def guess(cls, cells: Cells, asked: Keys | None) -> Entry | None:
        accepts = asked is not None or cells.dtype.kind == "m"
        return Entry(cls.kind, cause="date", reason="It holds durations.") if accepts else None

    def _times(self, cells: Cells) -> pd.Series:
        """Parse the words. Bare numbers give NaT, or pandas would take them for nanoseconds."""
        words = pd.Series(cells.words, dtype=object).where(np.isnan(cells.word_numbers))
        return pd.to_timedelta(words, errors="coerce")

    @property
    def line(self) -> Line:
        return Line(self.column, unit=f"days above {self.earliest}")

    def amounts(self, values: Array) -> tuple[Array, Unit]:
        """Return the lengths in the largest unit that suits them."""
        seconds = np.round(self.earliest.total_seconds() + values * DAY, 6)
        usual = np.nanquantile(np.abs(seconds), 0.75)
        size, suffix = next((each for each in DURATIONS if usual >= 2 * each[0]), DURATIONS[-1])
        return seconds / size, Unit(suffix=suffix)

    def write(self, value: float) -> str:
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


def _in_utc(times: pd.Series) -> Array:
    return times.dt.as_unit(UNIT).to_numpy(f"{times.dtype.kind}8[{UNIT}]", copy=True)
