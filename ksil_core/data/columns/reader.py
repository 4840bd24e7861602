"""What every kind of column can do."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ksil_core.arrays import NO_ROWS, Array
from ksil_core.data.columns.cells import PLACEHOLDER, Cells, fold, is_no_answer
from ksil_core.wording import quoted


@dataclass(frozen=True)
class Reader:
    """Turns a column into one number a row, with NaN for a gap, and those into features."""

    kind: ClassVar[str]
    holds: ClassVar[str] = ""
    remedy: ClassVar[str] = ""

    column: Any
    gaps: tuple[str, ...] = ()  # the words that stood for no answer in the fit
    literal: bool = False  # words count as spelled, and no refusal is a gap, as in format 1

    @property
    def features(self) -> list[Any]:
        """The names of the columns that it makes."""
        return [self.column]

    @property
    def names(self) -> Mapping[float, str]:
        """The word that each number stands for, if the column holds words."""
        return {}

    def read(self, column: pd.Series) -> tuple[Array, Array]:
        """Return the numbers, and the positions of the values that are neither read nor gaps."""
        return self.read_cells(Cells.of(column))

    def read_cells(self, cells: Cells) -> tuple[Array, Array]:
        """Do the same for a column as text."""
        values = self.parse(cells)
        unread = np.isnan(values)
        unread[unread] = [not self.is_gap(word) for word in cells.words[unread]]
        rows = np.flatnonzero(cells.by_row(unread, False)) if unread.any() else NO_ROWS
        return cells.by_row(values, np.nan), rows

    def parse(self, cells: Cells) -> Array:
        """Return each word's number, or NaN."""
        raise NotImplementedError

    def is_gap(self, word: str) -> bool:
        """Tell whether a word that has no number stands for no answer."""
        if self.literal:
            return bool(PLACEHOLDER.fullmatch(word))
        return is_no_answer(word) or fold(word) in map(fold, self.gaps)

    def expand(self, values: Array) -> Array:
        """Turn the numbers into a matrix of features."""
        return values[:, None]

    def refusal(self, value: Any) -> str:
        """Say why a value cannot be read, and what to do."""
        return (
            f"Column {quoted(self.column)} must hold {self.holds}, but holds {quoted(value)}. "
            f"{self.remedy}"
        )


@dataclass(frozen=True)
class Coordinates(Reader):
    """All the coordinates that an AnnData holds under one name. They need no reading."""

    kind = "space"

    width: int = 0

    @property
    def features(self) -> list[Any]:
        """The names of the columns that it makes."""
        return [f"{self.column} {at + 1}" for at in range(self.width)]
