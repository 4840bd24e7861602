"""The widgets' shared copy of a user's table (`Table`), and one card's use of it (`GivenTable`)."""

import weakref
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import Array
from ksil_core.cache import Memo
from ksil_core.data.identity import Identity
from ksil_core.data.named import NamedMatrix
from ksil_core.data.row_set import RowSet
from ksil_core.data.sources import columns_of, every_column, table_of

MAX_ROWS = 5_000_000  # since a widget keeps a copy of the table
MOST_LISTED = 300  # wider data is an embedding or text, whose columns nobody picks by hand

_tables: "weakref.WeakSet[Table]" = weakref.WeakSet()


class Table:
    """A copy of a table, so that later edits cannot change a result. Equal tables share one."""

    def __init__(self, source: Any) -> None:
        self.source, self.memo = source, Memo()
        self.identity = Identity(source)
        self.is_frame = isinstance(source, pd.DataFrame)
        self.columns = list(columns_of(source))  # those that can be clustered on

    @staticmethod
    def of(source: Any) -> "Table":
        """Return the table that equals a source, copying it if there is none yet."""
        if source.shape[0] > MAX_ROWS:
            raise ValueError(
                f"{source.shape[0]:,} rows are past a widget's limit of {MAX_ROWS:,}. "
                "Pass a sample, or use ksil_core, which has no such limit."
            )
        table = next((each for each in list(_tables) if _are_equal(each.source, source)), None)
        table = table or Table(source.copy())
        _tables.add(table)
        return table

    def without(self, columns: tuple[Any, ...]) -> Any:
        """Return the source without some of a frame's columns."""
        if not columns:
            return self.source
        return self.memo.get(columns, lambda: self.source.drop(columns=list(columns)))

    def listed_columns(self) -> list[Any]:
        """Name the columns that menus offer."""
        few = len(self.columns) <= MOST_LISTED
        return (every_column(self.source) if few else list(table_of(self.source)))[:MOST_LISTED]

    def has_numbers(self, name: Any) -> bool:
        """Tell whether a column is numeric, and so can be a plot's axis without being a feature."""
        table = table_of(self.source)
        return table[name].dtype.kind in "iufb" if name in table else name in self.columns


@dataclass(frozen=True)
class GivenTable:
    """The stored setting ``data``: a table, its special columns, and how it was passed."""

    table: Table
    reserved: tuple[Any, ...] = ()  # the columns of labels, known classes or coordinates
    undescribed: tuple[Any, ...] = ()  # those of them that must not describe the clusters
    beside: tuple[Any, ...] = ()  # the columns that ``about`` added
    excluded: RowSet = field(default_factory=RowSet)  # the rows that a given Dataset excludes
    has_index: bool = False  # whether given labels are aligned by the table's index
    is_indexable: bool = False  # whether ``data[column]`` works in generated code
    is_dataset: bool = False
    takes_names: bool = False  # ``features`` named a bare matrix's columns
    takes_about: bool = False  # ``about`` was given
    takes_index: bool = False  # the index is that of ``about``
    # A stable number for each row of generated data, whose rows change with the settings.
    keys: Array | None = field(default=None, compare=False)

    @property
    def source(self) -> Any:
        """The table, with every column."""
        return self.table.source

    @property
    def unclustered(self) -> tuple[Any, ...]:
        """The columns that are never features."""
        return tuple(dict.fromkeys([*self.reserved, *self.beside])) if self.table.is_frame else ()


@dataclass(frozen=True, eq=False)
class GivenWeights:
    """A ``sample_weight`` that is no column of the table, wrapped so that it can be hashed."""

    values: Array

    def as_plain(self) -> Array:
        """Return the weights as an array."""
        return self.values


def _are_equal(first: Any, second: Any) -> bool:
    if type(first) is not type(second) or first.shape != second.shape:
        return False
    if isinstance(first, NamedMatrix):
        return (
            first.columns.identical(second.columns)
            and first.colors == second.colors
            and first.spaces.equals(second.spaces)
            and all(map(_are_equal, (first.X, first.table), (second.X, second.table)))
        )
    if isinstance(first, pd.DataFrame):
        same_axes = first.index.identical(second.index) and first.columns.identical(second.columns)
        try:
            return same_axes and first.dtypes.equals(second.dtypes) and first.equals(second)
        except ValueError:  # cells that hold arrays
            return False
    if first.dtype != second.dtype:
        return False
    if sparse.issparse(first):
        parts = ("indptr", "indices", "data")
        return all(np.array_equal(getattr(first, part), getattr(second, part)) for part in parts)
    # Compared as bits, NaNs are equal too.
    return np.array_equal(*(each.view(f"u{each.itemsize}") for each in (first, second)))
