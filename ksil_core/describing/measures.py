"""A source's columns as its plan reads them, whether they were clustered on or not."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import Array, Matrix
from ksil_core.data.columns.cells import PLACEHOLDER, Cells
from ksil_core.data.columns.flags import Answer
from ksil_core.data.columns.kinds import KINDS
from ksil_core.data.columns.numbers import Number
from ksil_core.data.columns.reader import Reader
from ksil_core.data.plan import Entry, Plan
from ksil_core.data.sources import columns_of, matrix_of, table_of
from ksil_core.steps import Steps

MANY_COLUMNS = 300
MOST_UNREAD = 0.01  # a description can pass over a few values that a fit would refuse
WITHOUT_MEAN = ("date", "year", "postcode", "text")  # of the causes for not clustering on it
FITTED_ROWS = 20_000  # enough for those, whose traits come from a sample anyway


@dataclass(frozen=True, eq=False)
class Reading:
    """The whole plan, a reader for each of the table's columns that describes, and the fit's."""

    plan: Plan
    readers: Mapping[Any, Reader]
    clustered: Collection[Any]


@dataclass(frozen=True, eq=False)
class Measure:
    """A column or one of its parts, with a number for each row and NaN where it is missing."""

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


def reading_of(
    source: Any, plan: Plan, fitted: Sequence[Reader], table: Mapping[Any, Cells] | None = None
) -> Steps[Reading]:
    """Fit the readers that are not ``fitted``, on the source's columns or on their ``table``."""
    frame, own = table_of(source), {each.column: each for each in fitted}
    readers = {}
    for at, name in enumerate(frame):
        if name in own and frame is source:
            readers[name] = own[name]
        elif plan[name].describes:
            # One column that cannot be read is no reason to leave the others undescribed.
            with suppress(TypeError, ValueError, OverflowError):
                cells = table[name] if table else Cells(frame[name])
                cells = cells.sample(FITTED_ROWS) if plan[name].cause in WITHOUT_MEAN else cells
                readers[name] = KINDS[plan[name].kind].fit(cells, plan[name])
            yield (at + 1) / frame.shape[1]
    clustered = own or {name for name, entry in plan.items() if entry.role == "cluster"}
    return Reading(plan, readers, set(clustered))


def measured(reader: Reader, cells: Cells) -> list[Measure]:
    """Read a column's parts, and then each answer that is off its scale, such as "Unsure"."""
    values, unread = reader.read(cells)
    if len(unread) > MOST_UNREAD * len(values):
        return []
    values = np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values
    found = list(map(Measure, reader.parts, reader.split(values)))
    for word in reader.missing if reader.names and cells.is_words else ():
        is_answer = isinstance(word, str) and not PLACEHOLDER.fullmatch(word)
        if is_answer and (is_given := cells.among([word]) & np.isnan(cells.word_numbers)).any():
            given = cells.by_row(np.where(cells.placeholders, np.nan, is_given), np.nan)
            found.append(Measure(Answer(reader.column, answer=str(word)), given))
    return found


def as_shown(column: pd.Series, entry: Entry) -> pd.Series:
    """Return a column as a plot should show it: numbers without their codes, or else levels."""
    reader = KINDS[entry.kind].fit(cells := Cells(column), entry)
    if not reader.parts or entry.problem or (entry.role == "id" and cells.is_words):
        return column
    values = reader.read(cells)[0]
    if reader.takes_floats and not reader.names:
        return pd.Series(values, column.index, name=column.name)
    known = pd.Index(reader.names or np.unique(values[~np.isnan(values)]), float)
    words = pd.Series(list(map(reader.write, known)), dtype=object)
    shown = pd.Categorical(words, words.unique(), reader.is_ordered)
    levels = shown.take(known.get_indexer(values), allow_fill=True)
    return pd.Series(levels, column.index, name=column.name)


def measures_of(
    source: Any, reading: Reading, only: Collection[Any] | None = None
) -> Steps[Measures]:
    """Read the columns that have an average and are in ``only``."""
    table, X, allowed = table_of(source), matrix_of(source), None if only is None else set(only)
    readers = {
        name: reader
        for name, reader in reading.readers.items()
        if reader.parts
        and reading.plan[name].cause not in WITHOUT_MEAN
        and (allowed is None or name in allowed)
    }
    names = [] if X is None else columns_of(source).tolist()
    if X is None and len(plain := _plain_columns(table, readers, reading.clustered)) > MANY_COLUMNS:
        X, names = table[plain].to_numpy(), plain
        readers = {name: readers[name] for name in pd.Index(readers).difference(plain, sort=False)}
    found = []
    for at, (name, reader) in enumerate(readers.items()):
        found += measured(reader, Cells(table[name]))
        yield (at + 1) / len(readers)
    wanted = [at for at, name in enumerate(names) if allowed is None or name in allowed]
    if X is None or not wanted:
        return Measures(tuple(found))
    X = X if len(wanted) == len(names) else X[:, wanted]
    X = sparse.csr_array(X) if sparse.issparse(X) else X
    return Measures(tuple(found), X, [names[at] for at in wanted])


def _plain_columns(
    table: pd.DataFrame, readers: Mapping[Any, Reader], clustered: Collection[Any]
) -> list[Any]:
    """Name the clustered columns that need no reading, and so can go as one matrix."""
    floats = (name for name, kind in table.dtypes.items() if kind in (np.float32, np.float64))
    return [name for name in floats if name in clustered and readers.get(name) == Number(name)]
