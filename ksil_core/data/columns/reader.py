"""`Reader`: the base class of the encoders, one for each *kind* (type) of column.

A *word* is a cell's value as text. ``docs/architecture.md`` says how to add a kind.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from ksil_core.arrays import NO_ROWS, Array, in_order
from ksil_core.data.columns.cells import PLACEHOLDER, Cells, fold, is_no_answer, spelling
from ksil_core.data.figures import Unit
from ksil_core.data.plan import Entry, Keys
from ksil_core.data.scaling import ColumnScale, fit_scale
from ksil_core.wording import quoted


class Line(NamedTuple):
    """What one row of the cluster profile (the table of means and shares by cluster) shows."""

    column: Any
    level: str | None = None  # the answer whose share it gives
    is_share: bool = False
    scale: tuple[tuple[float, str], ...] = ()  # an ordinal's lowest and highest (rank, label)
    unit: str = ""  # if it is not the column's own

    @property
    def name(self) -> Any:
        """Its label in the profile's index."""
        if self.unit:
            return f"{self.column} ({self.unit})"
        return self.column if self.level is None else f"{self.column} = {self.level}"


class SqlCell(Protocol):
    """Writes SQL that turns one cell into its number, asking the reader what each word means."""

    def number(self, words: Iterable[str] = ()) -> str:
        """Read a number, or one of some words."""

    def level(self, words: Iterable[str], synonyms: Mapping[str, float] | None = None) -> str:
        """Read one of some words, or a synonym in its plain form."""

    def days(self, since: Any) -> str:
        """Read a date or a duration, as the days from a Timestamp or a Timedelta."""

    def parsed(self, words: Iterable[str], *steps: str) -> str:
        """Apply SQL expressions of ``{0}`` in turn to the folded word, to give a number or NULL."""

    def text(self, value: str) -> str:
        """Quote text for such an expression."""


@dataclass(frozen=True)
class Reader:
    """Parses a column to one number per row (NaN if missing), and encodes those as features.

    Its fields are the fitted state, and are written to saved files.
    """

    kind: ClassVar[str]
    keys: ClassVar[tuple[str, ...]] = ()  # which of order, period and separator it takes
    holds: ClassVar[str] = ""  # this and `remedy` make up the error for an unreadable value
    remedy: ClassVar[str] = ""
    is_nominal: ClassVar[bool] = False  # its numbers are arbitrary codes for its `names`
    is_ordered: ClassVar[bool] = True  # a range of its numbers means something
    is_time: ClassVar[bool] = False  # it holds years or dates, whose mean says little
    is_prose: ClassVar[bool] = False  # it is free text
    bounds: ClassVar[tuple[float, float] | None] = None

    column: Any
    missing: tuple[str | float, ...] = ()
    write_ins: bool = False  # the fit saw one-off free-text answers, so unknown words are missing
    literal: bool = False  # match words as older saved files did, without normalising them

    @classmethod
    def guess(cls, cells: Cells, asked: Keys | None) -> Entry | None:
        """Return a plan entry if the column is of this kind, or the user ``asked`` for it."""
        return None

    @classmethod
    def fit(cls, cells: Cells, entry: Entry) -> Self:
        """Fit a reader as the plan entry says, storing only missing words that may be exported."""
        words = [each for each in entry.missing if isinstance(each, str)]
        found = cells.levels(cells.among(words)) if words and cells.is_words else []
        private = {fold(level.word) for level in found if not level.is_shared}
        missing = tuple(each for each in entry.missing if fold(spelling(each)) not in private)
        write_ins = not all(map(is_no_answer, private))
        return cls(cells.name, missing, write_ins).learn(cells, entry)

    def learn(self, cells: Cells, entry: Entry) -> Self:
        """Return a copy with the fields that this kind learns from the column."""
        return self

    @property
    def is_sound(self) -> bool:
        """Whether its fields are consistent, which those from a damaged file may not be."""
        return True

    # From cells to numbers

    def read(self, cells: Cells) -> tuple[Array, Array]:
        """Return each row's number, and the positions of the rows that cannot be read."""
        is_missing = cells.among(self.missing) if self.missing else np.False_
        values = np.where(is_missing, np.nan, self.parse(cells))
        unknown = np.isnan(values) & ~is_missing
        words, blank = cells.words[unknown], np.nan if "" in self.missing else self.blank
        values[unknown] = [
            blank if not word else np.nan if self.is_missing(word) else self.other for word in words
        ]
        unparsed = unknown & np.isinf(values)
        rows = np.flatnonzero(cells.by_row(unparsed, False)) if unparsed.any() else NO_ROWS
        return cells.by_row(np.where(unparsed, np.nan, values), blank), rows

    @property
    def takes_floats(self) -> bool:
        """Whether numeric cells are used unchanged, except those in ``missing``."""
        return False

    def parse(self, cells: Cells) -> Array:
        """Return the number of each of ``cells.words``, or NaN for one that it does not know."""
        raise NotImplementedError

    def is_missing(self, word: str) -> bool:
        """Tell whether an unknown word is a usual way to give no answer."""
        return bool(PLACEHOLDER.fullmatch(word)) if self.literal else is_no_answer(word)

    @property
    def blank(self) -> float:
        """The number for an empty cell: NaN, except in a checkbox column, where it means no."""
        return np.nan

    @property
    def other(self) -> float:
        """The number of any other unknown word. Infinity means that it cannot be read."""
        return np.nan if self.write_ins else np.inf

    def sql(self, cell: SqlCell) -> str:
        """Write `read` as SQL."""
        raise NotImplementedError

    def error_for(self, value: Any) -> str:
        """Say why a value cannot be read, and what to do."""
        return (
            f"Column {quoted(self.column)} must hold {self.holds}, but holds {quoted(value)}. "
            f"{self.remedy}"
        )

    # From numbers to features, and back

    @property
    def features(self) -> list[Any]:
        """The names of the features that it makes."""
        return [self.column]

    def expand(self, values: Array) -> Array:
        """Return a column for each feature, with NaN in all of them where the value is missing."""
        return values[:, None]

    def sql_features(self, value: str) -> list[str]:
        """Write `expand` as SQL, for a value that is not missing."""
        return [value]

    def fill(self, known: Array) -> Array:
        """Return the features to impute. Sorting makes the sum independent of the row order."""
        return self.expand(in_order(known)).mean(axis=0, dtype=np.float64)

    def scales(self, known: Array, method: str) -> list[ColumnScale]:
        """Fit each feature's scaling to the values that are not missing."""
        return [fit_scale(each, method) for each in self.expand(known).T]

    def restore(self, features: Array) -> Any:
        """Turn rows of unscaled features, such as centres, back into this column's values."""
        return features[:, 0]

    # For describing clusters, and for checking new rows

    @property
    def parts(self) -> Sequence["Reader"]:
        """The readers that descriptions use: itself, or simpler ones, such as one per option."""
        return (self,)

    def split(self, values: Array) -> Sequence[Array]:
        """Return the numbers of each of its `parts`."""
        return (values,)

    @property
    def names(self) -> Mapping[float, str]:
        """The word that each number stands for, if the column holds words."""
        return {}

    @property
    def line(self) -> Line:
        """Its row in the cluster profile."""
        return Line(self.column)

    @property
    def verb(self) -> str:
        """The verb between a column and an answer in a description: "heard includes Radio"."""
        return ""

    @property
    def summary(self) -> str:
        """The words that follow "Read ... as" in a note, or nothing if it is read unchanged."""
        return ""

    def amounts(self, values: Array) -> tuple[Array, Unit]:
        """Return the values in the unit that a sentence would use, and that unit."""
        return values, Unit()

    def write(self, value: float) -> str:
        """Format one parsed value for display, as its label if it has one."""
        if value in self.names:
            return self.names[value]
        return f"{value:,.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:,.6g}"
