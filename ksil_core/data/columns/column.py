"""A column as it was read."""

from dataclasses import dataclass
from typing import Any

from ksil_core.data.columns.numbers import Number
from ksil_core.data.columns.reader import Reader

MEASURED = ("number", "flag", "ordinal", "category")
MOSTLY = 0.8  # of a column's values say what it was meant to hold


@dataclass(frozen=True, eq=False)
class Column:
    """A column as it was read. Its ``role`` is one of `MEASURED`, or else what it is instead."""

    role: str
    reader: Reader | None = None  # None if it cannot be a feature
    values: Any = None
    is_worded: bool = False  # its numbers stand for words
    conversion: str = ""  # how they were come by, if not as they stand
    problem: str = ""  # why it cannot be a feature
    respelled: bool = False  # some of its levels were spelled in several ways

    @property
    def is_numeric(self) -> bool:
        """Whether it can be used exactly as given."""
        return isinstance(self.reader, Number)
