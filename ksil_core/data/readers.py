"""Turn one column into numbers, the same way for the rows that were fitted and for new ones."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import Array
from ksil_core.data.columns import Column, as_words, days_from, read_column
from ksil_core.wording import quoted

MAX_CATEGORIES = 100


@dataclass(frozen=True)
class Reader:
    """Reads numbers; or text, given its ``categories``; or dates, given the ``earliest``.

    With a ``width``, it reads all the coordinates that an AnnData holds under that name.
    """

    column: Any
    categories: tuple[str, ...] = ()
    earliest: pd.Timestamp | pd.Timedelta | None = None
    width: int = 0

    @property
    def features(self) -> list[Any]:
        """The names of the columns that it makes."""
        if self.width:
            return [f"{self.column} {at + 1}" for at in range(self.width)]
        return [f"{self.column} = {category}" for category in self.categories] or [self.column]

    def read(self, column: pd.Series) -> Array:
        """Give the values, with NaN for a gap. A category not seen before is all zeros."""
        if self.categories:
            words = _categories_of(column)
            codes = pd.Index(self.categories).get_indexer(words)
            gaps = (words == "").to_numpy(bool)[:, None]
            return np.where(gaps, np.nan, codes[:, None] == np.arange(len(self.categories)))
        if self.earliest is None:
            return _numbers_of(column)
        try:
            return days_from(self.earliest, column)
        except (TypeError, ValueError) as error:
            raise ValueError(f"Column {quoted(self.column)} must hold dates: {error}") from None


def reader_for(column: pd.Series, found: Column) -> Reader:
    """Make the reader of a column that is to be a feature, or say why it cannot be one."""
    if found.problem:
        raise ValueError(found.problem)
    if found.kind in ("empty", "other"):
        what = "is empty" if found.kind == "empty" else "holds lists or bytes"
        raise ValueError(f"Column {quoted(column.name)} {what}. Leave it out of features=.")
    if found.values is not None:
        return Reader(column.name, earliest=found.earliest)
    categories = sorted(set(_categories_of(column).unique()) - {""})
    if len(categories) > MAX_CATEGORIES:
        raise ValueError(
            f"Column {quoted(column.name)} is text with {len(categories):,} different values; "
            f"at most {MAX_CATEGORIES} can become columns of 0 and 1. Leave it out of features=."
        )
    return Reader(column.name, tuple(categories))


def _categories_of(column: pd.Series) -> pd.Series:
    """Spell each value by itself, so that its category does not depend on the other rows."""
    if pd.api.types.infer_dtype(column) == "string":
        return as_words(column)
    values = column if isinstance(column.dtype, pd.CategoricalDtype) else column.astype(object)
    return as_words(values.map(_spelling, na_action="ignore").astype(object))


def _spelling(value: Any) -> str:
    if isinstance(value, float | np.floating):
        # Codes such as 1 and 2 turn into 1.0 and 2.0 in a table that has a gap.
        return str(float(value)).removesuffix(".0")
    return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime) else str(value)


def _numbers_of(column: pd.Series) -> Array:
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    found = read_column(column.astype(object) if is_categorical else column)
    if found.values is None or found.kind == "date":
        example = quoted(column.dropna().iloc[0])
        raise ValueError(
            found.problem or f"Column {quoted(column.name)} must hold numbers, but holds {example}."
        )
    return found.values
