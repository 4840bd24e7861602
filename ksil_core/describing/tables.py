"""Read the sampled rows of a table's column, and offer what it says of the clusters."""

from collections.abc import Generator, Iterator, Sequence

import numpy as np
import pandas as pd

from ksil_core.arrays import Array, slices
from ksil_core.data.columns.codes import codes_in, without
from ksil_core.data.columns.levels import Ordinal
from ksil_core.data.columns.reader import Reader
from ksil_core.data.columns.texts import Text
from ksil_core.data.columns.tidying import as_levels
from ksil_core.describing.figures import Unit
from ksil_core.describing.kinds import as_words, kind_of
from ksil_core.describing.quantities import Quantity, enter_quantity, in_order
from ksil_core.describing.shares import enter_shares, tally_categories, tally_gaps, tally_steps
from ksil_core.describing.shortlist import Shortlist
from ksil_core.describing.traits import Subject
from ksil_core.describing.words import tally_words

KNOWN_KINDS: dict[type, str] = {Text: "words", Ordinal: "category"}  # by how a fit read them
ROWS_A_STEP = 10_000
DAY = 86_400
DURATIONS = ((DAY, " days"), (3_600, " h"), (60, " min"), (1, " s"))


def enter_column(
    shortlists: Sequence[Shortlist], subject: Subject, column: pd.Series, fitted: Reader | None
) -> Iterator[None]:
    """Offer a column's traits, if it is of a kind that has any."""
    sample = shortlists[0].sample
    try:
        kind = KNOWN_KINDS.get(type(fitted)) or kind_of(column, subject.clustered)
        yield
        if kind is None:
            return
        if kind == "category":
            values = as_levels(column.iloc[sample.rows])
        else:
            values = yield from _read(column, sample.rows, kind)
    except (TypeError, ValueError, OverflowError):
        return  # objects that cannot be read are no reason to leave the other columns undescribed
    if kind == "number":
        values = without(values, codes_in(values))
    gaps = values == "" if kind == "words" else pd.isna(values)
    if gaps.any():
        yield from enter_shares(shortlists, tally_gaps(sample, subject, gaps))
    if gaps.all():
        return
    if kind == "words":
        yield from enter_shares(shortlists, (yield from tally_words(sample, subject, values)))
    elif kind == "category":
        tally = tally_steps if values.ordered else tally_categories
        yield from enter_shares(shortlists, tally(sample, subject, values.codes, values.categories))
    elif kind == "code":
        yield from _enter_codes(shortlists, subject, values)
    elif kind in ("number", "year"):
        yield from enter_numbers(shortlists, subject, values, Unit(kind))
    else:
        values, unit = (_as_dates if kind == "date" else _as_durations)(values)
        enter_quantity(shortlists, Quantity(subject, *in_order(sample, values), unit))


def enter_numbers(
    shortlists: Sequence[Shortlist], subject: Subject, values: Array, unit: Unit, lowered: float = 1
) -> Iterator[None]:
    """Offer a column of numbers, as two categories if it has just two values."""
    ordered, codes = in_order(shortlists[0].sample, values)
    if np.count_nonzero(ordered[1:] != ordered[:-1]) == 1:
        yield from _enter_codes(shortlists, subject, values)
    else:
        enter_quantity(shortlists, Quantity(subject, ordered, codes, unit, lowered))
        yield


def _enter_codes(
    shortlists: Sequence[Shortlist], subject: Subject, values: Array
) -> Iterator[None]:
    codes, distinct = pd.factorize(values)
    levels = [f"{each:.10g}" for each in distinct]
    yield from enter_shares(
        shortlists, tally_categories(shortlists[0].sample, subject, codes, levels)
    )


def _read(column: pd.Series, rows: Array, kind: str) -> Generator[None, None, Array]:
    parts = []
    for part in slices(len(rows), ROWS_A_STEP):
        parts.append(_values(column.iloc[rows[part]], kind))
        yield
    return np.concatenate(parts)


def _values(column: pd.Series, kind: str) -> Array:
    """Return text with "" for a gap, or numbers with NaN. Dates and durations come in seconds."""
    if kind == "words":
        return as_words(column).to_numpy(object)
    if kind == "date":
        moments = pd.to_datetime(column, errors="coerce", utc=_is_text(column), format="ISO8601")
        column = pd.Series(pd.DatetimeIndex(moments).tz_localize(None).as_unit("s"))
        column = column - pd.Timestamp(0).as_unit("s")
    if kind in ("date", "duration"):
        column = pd.Series(pd.TimedeltaIndex(column).total_seconds())
    return pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)


def _is_text(column: pd.Series) -> bool:
    """Only text and objects can mix time zones. Other dates keep the clock of their own."""
    return not pd.api.types.is_datetime64_any_dtype(column)


def _as_dates(seconds: Array) -> tuple[Array, Unit]:
    low, high = np.nanquantile(seconds, [0.05, 0.95])
    if high - low >= 10 * DAY or not np.nansum(seconds % DAY):
        return np.floor(seconds / DAY) * DAY, Unit("day")
    if high - low >= 3_600:
        return np.floor(seconds / 60) * 60, Unit("minute")
    return seconds, Unit("second")


def _as_durations(seconds: Array) -> tuple[Array, Unit]:
    usual = np.nanquantile(np.abs(seconds), 0.75)
    size, suffix = next((each for each in DURATIONS if usual >= 2 * each[0]), DURATIONS[-1])
    return seconds / size, Unit(suffix=suffix)
