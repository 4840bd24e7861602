"""A source's columns as numbers that can be averaged, whether they were clustered on or not."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import Array, Matrix
from ksil_core.data.columns.codes import codes_in, without
from ksil_core.data.columns.column import MEASURED
from ksil_core.data.columns.levels import Category, Ordinal
from ksil_core.data.columns.numbers import Number
from ksil_core.data.columns.reader import Reader
from ksil_core.data.columns.recognition import recognise
from ksil_core.data.columns.roles import is_sampling_weight
from ksil_core.data.columns.times import Date, Duration
from ksil_core.data.sources import columns_of, matrix_of, table_of
from ksil_core.describing.kinds import kind_of
from ksil_core.steps import Steps

MANY_COLUMNS = 300


@dataclass(frozen=True, eq=False)
class Measure:
    """One of a table's columns, with a number for each input row and NaN for a gap."""

    reader: Reader
    values: Array


@dataclass(frozen=True, eq=False)
class Measures:
    """The table's columns that have an average, and the matrix beside them, if there is one."""

    of_table: tuple[Measure, ...]
    matrix: Matrix | None = None
    matrix_columns: Sequence[Any] = ()

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it holds."""
        return sum(each.values.nbytes for each in self.of_table)


def measures_of(
    source: Any, readers: Sequence[Reader] = (), only: Collection[Any] | None = None
) -> Steps[Measures]:
    """Read the columns that are in ``only``. Those that a fit has ``readers`` for, as it did."""
    table, X, allowed = table_of(source), matrix_of(source), None if only is None else set(only)
    fitted = {each.column: each for each in readers if X is None}
    if len(plain := _plain_columns(table, fitted)) > MANY_COLUMNS:
        rest = yield from measures_of(table.drop(columns=plain), readers, only)
        return Measures(rest.of_table, table[plain].to_numpy(), plain)
    found = []
    for at, name in enumerate(table):
        if allowed is None or name in allowed:
            found.append(_measure(table[name], fitted.get(name)))
            yield (at + 1) / table.shape[1]
    of_table = tuple(filter(None, found))
    names = [] if X is None else columns_of(source).tolist()
    wanted = [at for at, name in enumerate(names) if allowed is None or name in allowed]
    if X is None or not wanted:
        return Measures(of_table)
    X = X if len(wanted) == len(names) else X[:, wanted]
    return Measures(
        of_table, sparse.csr_array(X) if sparse.issparse(X) else X, [names[at] for at in wanted]
    )


def _plain_columns(table: pd.DataFrame, fitted: Mapping[Any, Reader]) -> list[Any]:
    """Name the clustered columns that need no reading, and so can go as one matrix."""
    floats = (name for name, kind in table.dtypes.items() if kind in (np.float32, np.float64))
    return [name for name in floats if fitted.get(name) == Number(name)]


def _measure(column: pd.Series, fitted: Reader | None) -> Measure | None:
    if isinstance(fitted, Number | Ordinal | Category | Date | Duration):
        return _without_codes(fitted, fitted.read(column)[0])
    try:
        # Identifiers, dates and free text have no average, and some of them are slow to read.
        if kind_of(column, clustered=False) not in ("number", "code", "category"):
            return None
        found = recognise(column)
    except (TypeError, ValueError, OverflowError):
        return None
    if found.role not in (*MEASURED, "class") or found.reader is None or found.problem:
        return None
    is_weight = found.role == "number" and is_sampling_weight(column.name, found.values, True)
    return None if is_weight else _without_codes(found.reader, found.values)


def _without_codes(reader: Reader, values: Array) -> Measure:
    """A 9 for "no answer" would spoil a mean, however the column was scaled."""
    values = np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values
    is_unchecked = type(reader) is Number and not reader.codes
    return Measure(reader, without(values, codes_in(values)) if is_unchecked else values)
