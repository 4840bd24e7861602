"""Parse a table's columns into numbers, for the clusters' descriptions and their profile.

The plan gives each column's kind and role (its `Entry`), and a `Reader` parses one column.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import Array, Matrix
from ksil_core.data.columns.cells import PLACEHOLDER, Cells
from ksil_core.data.columns.flags import Answer
from ksil_core.data.columns.kinds import KINDS
from ksil_core.data.columns.numbers import Number
from ksil_core.data.columns.reader import Reader
from ksil_core.data.dataset import Dataset
from ksil_core.data.plan import Entry, Plan
from ksil_core.data.sources import columns_of, matrix_of, table_of
from ksil_core.steps import Steps

FLOATS = (np.float32, np.float64)
MANY_COLUMNS = 300  # more columns of plain floats are handled as one matrix, which is quicker
MOST_UNPARSED = 0.01  # a column with a larger share of unparsable values is skipped
WITHOUT_MEAN = ("date", "year", "postcode", "text")  # values of `Entry.cause`
FITTED_ROWS = 20_000  # to fit the readers of those columns, whose traits use a sample anyway


class Variable(NamedTuple):
    """A column, or one option of a multiple-choice column, as floats with NaN for missing."""

    reader: Reader
    values: Array


@dataclass(frozen=True, eq=False)
class Variables:
    """The values of a table's columns, and of the matrix beside them if there is one."""

    of_table: Sequence[Variable]
    matrix: Matrix | None
    matrix_columns: Sequence[Any]
    weights: Array | None  # of the rows

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it holds."""
        return sum(each.values.nbytes for each in self.of_table)


@dataclass(frozen=True, eq=False)
class TableReader:
    """The user's data, with a fitted parser for each column that can describe clusters."""

    source: Any
    plan: Plan
    readers: Mapping[Any, Reader]
    matrix_columns: Mapping[Any, int]  # the matrix's columns to read, from name to position
    clustered: Collection[Any]
    weights: Array | None  # of the rows
    dataset: Dataset | None

    def select_columns(self, only: Collection[Any] | None, skipped: Collection[Any] = ()) -> Self:
        """Keep the columns that are in ``only``, if that is given, and are not ``skipped``."""
        allowed, table = set(self.plan if only is None else only), table_of(self.source)
        # A gene may share its name with the column of labels.
        in_table, in_matrix = allowed - set(skipped), allowed - (set(skipped) - set(table))
        readers = {name: each for name, each in self.readers.items() if name in in_table}
        columns = {name: at for name, at in self.matrix_columns.items() if name in in_matrix}
        return replace(self, readers=readers, matrix_columns=columns)

    def read(self, left_out: Collection[str] = WITHOUT_MEAN) -> Steps[Variables]:
        """Parse the columns, except free text and those unclustered for a cause in ``left_out``."""
        table, X, names = table_of(self.source), matrix_of(self.source), list(self.matrix_columns)
        readers = {
            name: reader
            for name, reader in self.readers.items()
            if reader.parts and self.plan[name].cause not in left_out
        }
        if X is not None:
            X = sparse.csr_array(X) if sparse.issparse(X) else X
            X = X if len(names) == X.shape[1] else X[:, list(self.matrix_columns.values())]
        elif len(plain := self._plain_columns()) > MANY_COLUMNS:
            X, names = table[plain].to_numpy(), plain
        found, in_matrix = [], set(names) if table is self.source else ()
        for at, (name, reader) in enumerate(readers.items()):
            if name not in in_matrix:
                found += _parse_column(reader, Cells(table[name]))
                yield (at + 1) / len(readers)
        return Variables(found, X if names else None, names, self.weights)

    def _plain_columns(self) -> list[Any]:
        """List the clustered float columns that need no parsing."""
        floats = (name for name, kind in self.source.dtypes.items() if kind in FLOATS)
        return [e for e in floats if e in self.clustered and self.readers.get(e) == Number(e)]


def table_reader(
    source: Any, plan: Plan, dataset: Dataset | None, table: Mapping[Any, Cells] | None = None
) -> Steps[TableReader]:
    """Reuse the dataset's readers and fit the rest. ``table`` can supply ready `Cells`."""
    fitted = {each.column: each for each in dataset.preparation.readers} if dataset else {}
    frame, readers = table_of(source), {}
    for at, name in enumerate(frame):
        if name in fitted and frame is source:
            readers[name] = fitted[name]
        elif plan[name].describes:
            # One column that cannot be read is no reason to leave the others undescribed.
            with suppress(TypeError, ValueError, OverflowError):
                cells = table[name] if table else Cells(frame[name])
                cells = cells.sample(FITTED_ROWS) if plan[name].cause in WITHOUT_MEAN else cells
                readers[name] = KINDS[plan[name].kind].fit(cells, plan[name])
            yield (at + 1) / frame.shape[1]
    names = [] if frame is source else columns_of(source).tolist()
    columns = {name: at for at, name in enumerate(names)}
    clustered = set(fitted) or {name for name, entry in plan.items() if entry.role == "cluster"}
    weights = dataset.row_weights if dataset else None
    return TableReader(source, plan, readers, columns, clustered, weights, dataset)


def _parse_column(reader: Reader, cells: Cells) -> list[Variable]:
    """Parse a column, and add a flag for each answer that is off its scale, such as "Unsure"."""
    values, unparsed = reader.read(cells)
    if len(unparsed) > MOST_UNPARSED * len(values):
        return []
    values = np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values
    found = list(map(Variable, reader.parts, reader.split(values)))
    for word in reader.missing if reader.names and cells.is_words else ():
        is_answer = isinstance(word, str) and not PLACEHOLDER.fullmatch(word)
        if is_answer and (is_given := cells.among([word]) & np.isnan(cells.word_numbers)).any():
            given = cells.by_row(np.where(cells.placeholders, np.nan, is_given), np.nan)
            found.append(Variable(Answer(reader.column, answer=str(word)), given))
    return found


def plot_values(column: pd.Series, entry: Entry) -> pd.Series:
    """Return a column for plotting: floats with missing-value codes as NaN, or a Categorical."""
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
