"""Tell what one column of a table holds, and read it as numbers if it can be."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from ksil_core.arrays import Array
from ksil_core.data.roles import role_of
from ksil_core.wording import quoted

# Numbers that only their author can read for certain: 1,5 and 1,200 and $3 and 12% and (4).
_DIGITS = r"(?:\d{1,3}(?:[,.'’\s]\d{2})*(?:[,.'’\s]\d{3})+(?:[.,]\d+)?|\d*[.,]?\d+)"
_SIGNS = r"[-+−–(']?\s*(?:[$€£¥₹]|USD|EUR|GBP)?\s*[-+−]?"
DRESSED_NUMBER = rf"{_SIGNS}{_DIGITS}(?:[eE][-+]?\d+)?\s*(?:[$€£¥₹%]|USD|EUR|GBP)?[-)]?"
PLACEHOLDER = r"(?i)[-–—?.*_]+|#?n[/.]?a\.?|nan|null|none|missing|unknown|#\w+[/!?0]*"
TOTAL = re.compile(r"(?i)(grand |sub-?)?(totals?|sum)\b")
HOW_TO_READ = (
    "Say how to read it, with decimal=, thousands= or na_values= in pandas.read_csv or by "
    "cleaning it for pandas.to_numeric, or leave it out with features=."
)
MOSTLY = 0.8  # a text column with this share of numbers was meant to be numbers
TRUTHS = {"true": 1.0, "false": 0.0, "": np.nan}
NOT_VALUES = (bytes, bytearray, list, dict, set, np.ndarray)


@dataclass(frozen=True, eq=False)
class Column:
    """What a column holds. ``values`` are its numbers, where it has any."""

    kind: str
    values: Any = None
    conversion: str = ""  # how the values were come by, if not as they stand
    problem: str = ""  # why a column that looks like numbers cannot be read
    earliest: pd.Timestamp | pd.Timedelta | None = None  # the day 0 of a column of dates


def read_column(column: pd.Series) -> Column:
    """Classify a column as constant, empty, date, text, unclear, other, or by its `role_of`."""
    if column.isna().all():
        return Column("empty", np.full(len(column), np.nan))
    if column.dtype == object:
        column = column.infer_objects()
    if types.is_datetime64_any_dtype(column) or types.is_timedelta64_dtype(column):
        first = column.min()
        return Column("date", days_from(first, column), "as days from the earliest", earliest=first)
    if types.is_bool_dtype(column) or types.infer_dtype(column) == "boolean":
        return _numbers(column.name, column.to_numpy(float, na_value=np.nan), "as 0 and 1")
    if types.is_complex_dtype(column) or isinstance(column.dtype, pd.CategoricalDtype):
        return Column("text")
    if types.is_numeric_dtype(column):
        dtype = np.float32 if column.dtype == np.float32 else np.float64
        return _numbers(column.name, column.to_numpy(dtype, na_value=np.nan))
    if types.infer_dtype(column) in ("date", "datetime"):
        return read_column(pd.to_datetime(column, utc=True))
    if isinstance(column[column.notna()].iloc[0], NOT_VALUES):
        return Column("other")
    return _read_text(column)


def days_from(first: pd.Timestamp | pd.Timedelta, column: pd.Series) -> Array:
    """Count the days from ``first`` to each of a column's dates or durations."""
    if isinstance(first, pd.Timestamp):
        since = pd.to_datetime(column, utc=True) - pd.to_datetime(first, utc=True)
    else:
        since = pd.to_timedelta(column) - first
    return (since / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)


def as_words(column: pd.Series) -> pd.Series:
    """Give a column as trimmed text, with "" for a gap."""
    return column.astype(str).str.strip().mask(column.isna(), "")


def _numbers(name: Any, values: Array, conversion: str = "") -> Column:
    known = values[~np.isnan(values)]
    if len(known) == 0:
        return Column("empty", values)
    if known.min() == known.max() and np.isfinite(known[0]):
        return Column("constant", values, conversion)
    return Column(role_of(name, known), values, conversion)


def _read_text(column: pd.Series) -> Column:
    codes, distinct = pd.factorize(as_words(column))
    words, counts = pd.Series(distinct, dtype=object), np.bincount(codes)
    if len(words) <= 2 * len(TRUTHS) and words.str.lower().isin(TRUTHS).all():
        truths = words.str.lower().map(TRUTHS).to_numpy(float)
        return _numbers(column.name, truths[codes], "as 0 and 1")
    if not words.iloc[:2000].str.match(r"\W*(?:[A-Z]{3}\s*)?\d|$").any():
        return Column("text")  # spares a million names the slow patterns below
    numbers = pd.to_numeric(words.str.replace("−", "-"), errors="coerce").to_numpy(float)
    unread = np.isnan(numbers) & (words != "").to_numpy()
    if not unread.any():
        padded = words.str.fullmatch(r"0\d+").any()  # as postal codes are
        read = _numbers(column.name, numbers[codes], "from text as numbers")
        return Column("identifier", read.values, read.conversion) if padded else read
    numeric = counts[~np.isnan(numbers) | words.str.fullmatch(DRESSED_NUMBER).to_numpy()].sum()
    meant = counts[~((words == "") | words.str.fullmatch(PLACEHOLDER)).to_numpy()].sum()
    if numeric == 0 or numeric < meant / 2:
        return Column("text")
    odd = words[unread].iloc[0]
    holds = f"Column {quoted(column.name)} looks like numbers but holds {quoted(odd)}."
    problem = f"{holds} {_remedy(odd)}"
    return Column("unclear" if numeric >= MOSTLY * meant else "text", problem=problem)


def _remedy(odd: str) -> str:
    if TOTAL.match(odd):
        return "Drop the row of totals first."
    if signs := "".join(dict.fromkeys(re.findall(r"[$€£¥%]", odd))):  # no reader takes these off
        return f"Take the sign off with .str.strip({signs!r}), and remove any thousands separators."
    return HOW_TO_READ
