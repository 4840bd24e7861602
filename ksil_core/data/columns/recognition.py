"""Tell what kind of column something is, and make its reader."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from ksil_core.arrays import spread_rows
from ksil_core.data.columns import roles
from ksil_core.data.columns.as_numbers import as_numbers, has_numbers, of_numbers
from ksil_core.data.columns.as_words import as_answers, as_category
from ksil_core.data.columns.cells import Cells, is_no_answer
from ksil_core.data.columns.column import MOSTLY, Column
from ksil_core.data.columns.levels import is_no_level
from ksil_core.data.columns.numbers import Number
from ksil_core.data.columns.reader import Reader
from ksil_core.data.columns.times import Date, Duration, as_dates, as_moments
from ksil_core.wording import quoted

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    r"(?i)(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){1,2}|\d{4}-(0[1-9]|1[0-2])"
    rf"|(\d\d?[- ])?{_MONTH}([- ]\d\d?,?)?[- ](\d\d){{1,2}})([ T]\d\d?:\d\d.*)?"
)
NOT_VALUES = (bytes, bytearray, list, dict, set, np.ndarray)
PROBED, MOSTLY_DISTINCT, FEW_TEXTS = 5_000, 0.9, 100


def recognise(column: pd.Series) -> Column:
    """Read a column as the kind that it is."""
    name = column.name
    if column.isna().all():
        return _empty(column)
    column = column.infer_objects() if column.dtype == object else column
    if types.infer_dtype(column) in ("date", "datetime"):
        column = as_moments(column)
    if types.is_datetime64_any_dtype(column) or types.is_timedelta64_dtype(column):
        kind = Duration if types.is_timedelta64_dtype(column) else Date
        return _times(kind(name, earliest=column.min()), column)
    if types.is_numeric_dtype(column) and not types.is_complex_dtype(column):
        conversion = "as 0 and 1" if types.is_bool_dtype(column) else ""
        return of_numbers(Number(name), Number(name).read(column)[0], conversion)
    if column.dtype == object and isinstance(column[column.notna()].iloc[0], NOT_VALUES):
        return Column("other", problem=f"Column {quoted(name)} holds lists or bytes.")
    probe = column.iloc[spread_rows(len(column), PROBED)].dropna()
    if len(column) > PROBED and _is_free_text(few := Cells.of(probe)) and not has_numbers(few):
        return _text(name)  # which spares a million names the slow patterns
    found = _of_words(column, cells := Cells.of(column))
    return replace(found, role=roles.role_of_words(name, found.role, len(cells.words)))


def _of_words(column: pd.Series, cells: Cells) -> Column:
    name, is_categorical = column.name, isinstance(column.dtype, pd.CategoricalDtype)
    if all(map(is_no_level, cells.words)):
        return _empty(column)
    if found := as_answers(column, cells):
        return found
    if not is_categorical and (found := as_numbers(name, cells)):
        return found
    if not is_categorical and _are_dates(cells):
        return _dates_as_text(column, cells)
    return _text(name) if _is_free_text(cells) else as_category(name, cells)


def _empty(column: pd.Series) -> Column:
    problem = f"Column {quoted(column.name)} is empty."
    return Column("empty", Number(column.name), np.full(len(column), np.nan), problem=problem)


def _times(reader: Reader, column: pd.Series) -> Column:
    values, unread = reader.read(column)
    problem = reader.refusal(column.iloc[unread[0]]) if len(unread) else ""
    return Column("date", reader, values, conversion="as days from the earliest", problem=problem)


def _dates_as_text(column: pd.Series, cells: Cells) -> Column:
    earliest = as_dates(cells.words).min()
    return _times(
        Date(column.name, earliest=pd.Timestamp(0) if pd.isna(earliest) else earliest), column
    )


def _are_dates(cells: Cells) -> bool:
    few = cells.words.iloc[spread_rows(len(cells.words), 200)]
    return bool(
        np.mean([bool(DATE.fullmatch(w)) for w in few if not is_no_answer(w)] or 0) >= MOSTLY
    )


def _is_free_text(cells: Cells) -> bool:
    return len(cells.words) > max(FEW_TEXTS, MOSTLY_DISTINCT * cells.counts.sum())


def _text(name: Any) -> Column:
    problem = f"Column {quoted(name)} is text in which hardly any value repeats."
    return Column("text", problem=problem)
