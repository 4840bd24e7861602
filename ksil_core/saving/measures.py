"""What is watched in new rows: a number a row for each column, or for a wide matrix as a whole."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.extmath import row_norms

from ksil_core.arrays import Array, Matrix, dense
from ksil_core.data.columns.reader import Reader
from ksil_core.data.columns.times import Date, Duration
from ksil_core.data.preparation import Preparation
from ksil_core.wording import quoted

MOST_COLUMNS = 1_000  # more are words or genes, which nobody reads one by one
LENGTH_STEPS = 4_096
ALL_COLUMNS = "(all columns)"


@dataclass(frozen=True)
class Length(Reader):
    """Stands for the reader of a row's length, which changes with the units of a whole matrix."""


@dataclass(frozen=True)
class KnownWords(Length):
    """The length of a text's row is the share of its words that the fit knows."""


def watched(preparation: Preparation, values: Matrix) -> tuple[Reader, ...]:
    """Choose the measures of the values that were read, and return the reader behind each."""
    is_wide = values.shape[1] > MOST_COLUMNS and not preparation.named
    is_whole = is_wide or preparation.is_space or sparse.issparse(values)
    return (length_of(preparation),) if is_whole else preparation.readers


def length_of(preparation: Preparation) -> Length:
    """Name the one measure of a matrix as a whole."""
    kind = KnownWords if preparation.is_text else Length
    return kind(preparation.columns[0] if len(preparation.columns) == 1 else ALL_COLUMNS)


def measures(readers: Sequence[Reader], values: Matrix) -> Array:
    """Turn the values into a row of numbers for each of the `watched`."""
    if not isinstance(readers[0], Length):
        return dense(values).T
    with np.errstate(over="ignore"):
        digits, power = np.frexp(row_norms(values).astype(np.float64))
    # Rounded, or rows that were brought to length 1 would differ by their last digits.
    return np.ldexp(np.round(digits * LENGTH_STEPS) / LENGTH_STEPS, power)[None]


def written(reader: Reader, value: float, quote: Callable[[Any], str] = quoted) -> str:
    """Write a measure as the user would know it."""
    if value in reader.names:
        return quote(reader.names[value])
    if isinstance(reader, KnownWords):
        return f"{value:.0%}"
    if isinstance(reader, Date | Duration):
        return _as_time(reader.earliest, value)
    return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:,.6g}"


def _as_time(earliest: Any, days: float) -> str:
    time = earliest.as_unit("s") + pd.Timedelta(np.timedelta64(round(days * 86_400), "s"))
    time = time.tz_localize(None) if isinstance(time, pd.Timestamp) else time
    return str(time).removesuffix(" 00:00:00")
