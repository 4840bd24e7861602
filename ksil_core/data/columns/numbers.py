"""Columns of numbers, and of yes and no."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api import types

from ksil_core.arrays import NO_ROWS, Array
from ksil_core.data.columns.cells import Cells
from ksil_core.data.columns.codes import without
from ksil_core.data.columns.reader import Reader

TRUTHS = {"true": 1.0, "false": 0.0}
ANSWERS = {
    **dict.fromkeys(["1", "true", "t", "yes", "y", "checked", "selected"], 1.0),
    **dict.fromkeys(["0", "false", "f", "no", "n", "unchecked", "not selected"], 0.0),
}


@dataclass(frozen=True)
class Number(Reader):
    """Measurements, as numbers or as text. ``codes`` are the numbers that mean no answer."""

    kind = "number"
    holds = "numbers"
    remedy = "Say how to read it, with decimal=, thousands= or na_values= in pandas.read_csv."

    codes: tuple[float, ...] = ()

    def read(self, column: pd.Series) -> tuple[Array, Array]:
        """Take a numeric column as it stands."""
        column = column.infer_objects() if column.dtype == object else column
        if not types.is_numeric_dtype(column) or types.is_complex_dtype(column):
            values, unread = super().read(column)
            return self.without_codes(values), unread
        dtype = np.float32 if column.dtype == np.float32 else np.float64
        return self.without_codes(column.to_numpy(dtype, na_value=np.nan)), NO_ROWS

    def parse(self, cells: Cells) -> Array:
        """Read plain numbers, and true and false."""
        numbers = pd.to_numeric(cells.words.str.replace("−", "-"), errors="coerce")
        values = numbers.to_numpy(float, copy=True)
        rest = np.isnan(values)
        values[rest] = [TRUTHS.get(word.lower(), np.nan) for word in cells.words[rest]]
        return values

    def without_codes(self, values: Array) -> Array:
        """Make gaps of the codes."""
        return without(values, self.codes)


@dataclass(frozen=True)
class Flag(Number):
    """Yes and no, however they are written, as 1 and 0."""

    kind = "flag"
    holds = "yes or no"
    remedy = "Write Yes and No, or 1 and 0."

    @property
    def names(self) -> Mapping[float, str]:
        """The two answers."""
        return {0: "No", 1: "Yes"}

    def parse(self, cells: Cells) -> Array:
        """Read the usual words for yes and no, and numbers."""
        answers = cells.folded.map(ANSWERS).to_numpy(float)
        values = np.where(np.isnan(answers), super().parse(cells), answers)
        return np.where(cells.words.isin(self.gaps), np.nan, values)
