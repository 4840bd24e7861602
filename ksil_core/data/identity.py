"""Recognise rows in a sorted or changed table: by identifier or index label, or else by values.

An unnamed integer index is only a row number. It changes with ``reset_index``, so it does not
identify a row.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd
from pandas.arrays import DatetimeArray, TimedeltaArray
from scipy import sparse

from ksil_core.arrays import Array, scatter_into
from ksil_core.data.inference.infer import find_key_column
from ksil_core.data.sources import every_column, index_of, matrix_of, table_of, values_of
from ksil_core.wording import quoted

INDEX, MATRIX = "(index)", "(matrix)"  # stand-in column names: an unnamed index, a sparse matrix
CHECKSUM_COLUMNS = 12  # enough to tell tables apart, and quick to hash however wide the table is


@dataclass(frozen=True, eq=False)
class Keys:
    """A hash of each row's values in the columns ``by``, which identifies the row."""

    by: tuple[str, ...]
    hashes: Array
    ties: Array  # breaks ties between rows with equal hashes

    @cached_property
    def ranks(self) -> Array:
        """Each row's rank by its hash, which is the same however the table is sorted."""
        order = np.lexsort((self.ties, self.hashes))
        return scatter_into(np.arange(len(order)), order, len(order), 0)

    @cached_property
    def digest(self) -> str:
        """A checksum of the set of rows, which does not depend on their order."""
        return f"{len(self.hashes)}-{self.hashes.sum():016x}"[:-6]  # count, 10 hex digits


class Identity:
    """The names of a source's rows, and the keys that tell the rows apart."""

    def __init__(self, source: Any) -> None:
        self.source, self.index = source, index_of(source)
        self._keys: dict[tuple[str, ...], Keys] = {}

    @cached_property
    def identifier(self) -> Any:
        """The column that identifies the rows, if there is one and the index does not."""
        return find_key_column(table_of(self.source)) if _is_row_number(self.index) else None

    @cached_property
    def names(self) -> pd.Index:
        """Each row's identifier, or else its index label."""
        name = self.identifier
        return self.index if name is None else pd.Index(table_of(self.source)[name])

    @cached_property
    def is_named(self) -> bool:
        """Whether each row has a unique name, by which it can be found in another table."""
        by = (_index_name(self.names),)
        return not _is_row_number(self.names) and pd.Index(self.keys_by(by).hashes).is_unique

    def position_of(self, row: Any) -> int:
        """Find a row by its name or, failing that, by its index label."""
        for names in (self.names, self.index):
            if len(found := np.flatnonzero(names.to_flat_index().isin([row]))) > 1:
                raise ValueError(f"{len(found):,} rows have the label {row!r}. Reset the index.")
            if len(found):
                return int(found[0])
        raise ValueError(f"No row has the label {row!r}.")

    def places_in(self, given: pd.Index) -> Array:
        """Return each row's position in ``given``, the index of some labels, or -1."""
        if given.identical(self.index):
            return np.arange(len(given))
        if not given.is_unique:
            raise ValueError("The labels' index repeats, so it cannot say which row is which.")
        own, table = self.names, table_of(self.source)
        if given.name is not None and given.name in table:
            own = pd.Index(table[given.name])
        elif self.identifier is not None and _is_row_number(given) and given.isin(self.index).any():
            if len(given) != len(own) or not given.isin(self.index).all():
                raise ValueError(
                    f"The rows go by {quoted(own.name)}, and the labels' index only counts other "
                    f"rows. Pass labels.set_axis(their_table[{quoted(own.name)}])."
                )
            own = self.index
        if (places := given.get_indexer(own)).max() < 0:
            raise ValueError(f"The labels' index has none of the rows, such as {quoted(own[0])}.")
        return places

    @cached_property
    def keys(self) -> Keys:
        """Hashes of the rows' names or, without names, of as few columns as tell rows apart."""
        if self.is_named:
            return self.keys_by((_index_name(self.names),))
        by, tied = [], np.arange(len(self.index))
        hashes = np.zeros(len(tied), np.uint64)
        for name in self._columns:
            finer = pd.Series(_mix_hashes(hashes, self._hashes(name, tied)))
            by += [name] if finer.nunique() > len(pd.unique(hashes)) else []  # if it breaks a tie
            is_tied = finer.duplicated(keep=False).to_numpy()
            tied, hashes = tied[is_tied], finer.to_numpy()[is_tied]
            if not len(tied):
                break
        return self.keys_by(tuple(by))

    def keys_by(self, by: tuple[str, ...]) -> Keys:
        """Return the keys from given columns, such as those that a stored edit names."""
        if by not in self._keys:
            rows = np.arange(len(self.index))
            parts = (self._hashes(name, rows) for name in by)
            hashes = reduce(_mix_hashes, parts, np.zeros(len(rows), np.uint64))
            ties = self.index.to_numpy() if _is_row_number(self.index) else rows
            self._keys[by] = Keys(by, hashes, ties)
        return self._keys[by]

    @cached_property
    def marks(self) -> list[str]:
        """A checksum of each of the first columns, which does not depend on the rows' order."""
        names = [name for name, own in self._columns.items() if own != self.identifier]
        rows = np.arange(len(self.index))
        return [f"{self._hashes(name, rows).sum():016x}"[:8] for name in names[:CHECKSUM_COLUMNS]]

    @cached_property
    def _columns(self) -> dict[str, Any]:
        is_sparse = sparse.issparse(matrix_of(self.source))
        names = [MATRIX, *table_of(self.source)] if is_sparse else every_column(self.source)
        return {str(name): name for name in names}

    def _hashes(self, name: str, rows: Array) -> Array:
        if name in self._columns and name == MATRIX:
            return _sparse_hashes(matrix_of(self.source)[rows])
        if name in self._columns:
            return cell_hashes(_as_float64(values_of(self.source, self._columns[name], rows)))
        if name == _index_name(self.index) and not _is_row_number(self.index):
            return cell_hashes(_as_float64(self.index[rows].to_flat_index().to_series()))
        raise ValueError(f"The rows were known by {quoted(name)}, which this table lacks.")


def _is_row_number(index: pd.Index) -> bool:
    return index.name is None and index.dtype.kind in "iu"


def _index_name(index: pd.Index) -> str:
    return INDEX if index.name is None else str(index.name)


def _mix_hashes(first: Array, second: Array) -> Array:
    return pd.util.hash_array(first + second)


def _as_float64(column: pd.Series) -> pd.Series:
    """Convert numbers to float64, so that a hash does not depend on the dtype they were read as."""
    if column.dtype.kind not in "iuf":
        return column
    floats = column.to_numpy(float, na_value=np.nan) + 0.0  # which makes -0.0 zero
    if column.dtype.kind != "f" and (abs(floats) >= 2**53).any():  # a float would round it
        return column
    return pd.Series(np.where(np.isnan(floats), np.nan, floats))


def _sparse_hashes(X: Any) -> Array:
    cells = _mix_hashes(pd.util.hash_array(X.data.astype(float)), X.indices.astype(np.uint64))
    return np.diff(np.append(np.uint64(0), np.cumsum(cells))[X.indptr])


def cell_hashes(column: pd.Series, time_unit: str | None = "us") -> Array:
    """Hash each cell. Times are cast to one unit first, as pandas versions differ in theirs."""
    if time_unit and isinstance(column.array, DatetimeArray | TimedeltaArray):
        with suppress(ValueError):  # too far off for this unit
            column = column.dt.as_unit(time_unit)
    try:
        return pd.util.hash_pandas_object(column, index=False).to_numpy()
    except (TypeError, UnicodeError):  # lists in cells, or text that UTF-8 cannot hold
        return cell_hashes(column.map(ascii))
