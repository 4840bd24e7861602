"""`Preparation`: the fitted preprocessing, with one `Reader` (an encoder) for each column."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import Array, Matrix, dense, divisor, spaced_rows
from ksil_core.data.columns.cells import Cells, fold
from ksil_core.data.columns.numbers import Coordinates, without_codes
from ksil_core.data.columns.reader import Reader
from ksil_core.data.columns.texts import Text, normalize_tfidf
from ksil_core.data.inference.batteries import Batteries
from ksil_core.data.layout import check_layout
from ksil_core.data.named import NamedMatrix
from ksil_core.data.plan import MOST_MISSING, Plan
from ksil_core.data.scaling import Scaling
from ksil_core.data.sources import has_index, rows_of
from ksil_core.data.table import as_floats, as_source, check_finite
from ksil_core.wording import listing, quoted

CHECKED_ROWS = 500
UNSCALED = Scaling("none")
OnUnparsed = Callable[[str, int, int], None]  # as `raise_unparsed`


def raise_unparsed(problem: str, n_unparsed: int, n_rows: int) -> None:
    """Raise the error for a column with an unreadable value."""
    raise ValueError(problem)


@dataclass(frozen=True, eq=False)
class Preparation:
    """Parses columns, imputes missing values and scales, like a fitted Pipeline. Holds no rows."""

    readers: tuple[Reader, ...]
    plan: Plan  # of the columns that it reads; `scaling` holds their weights and groups
    fitted_columns: tuple[Any, ...]  # every column of the fitted table, used or not
    named: bool  # whether it was fitted to a DataFrame, rather than a matrix
    fills: Array | None = None  # each feature's imputed value, or None for no imputation
    scaling: Scaling = UNSCALED
    most_missing: float = MOST_MISSING  # a row with a larger share missing is not imputed
    extent: Array | None = None  # each scaled feature's lowest and highest value
    relative: Batteries = ()  # groups of rating columns, from which each row's mean is subtracted
    screen: Callable[[Any, Matrix], None] | None = None  # raises if new rows do not match the fit's

    @cached_property
    def features(self) -> list[Any]:
        """The names of the output columns."""
        return [name for reader in self.readers for name in reader.features]

    @cached_property
    def spans(self) -> list[slice]:
        """The slice of the features that each reader makes."""
        ends = np.cumsum([len(reader.features) for reader in self.readers]).tolist()
        return [slice(*pair) for pair in pairwise([0, *ends])]

    @property
    def is_space(self) -> bool:
        """Whether it reads an embedding from an AnnData's ``obsm``."""
        return isinstance(self.readers[0], Coordinates)

    @property
    def is_text(self) -> bool:
        """Whether it reads the words of a column of free text."""
        return isinstance(self.readers[0], Text)

    @cached_property
    def is_expanded(self) -> bool:
        """Whether any column is encoded further after parsing, such as one-hot."""
        return any(type(reader).expand is not Reader.expand for reader in self.readers)

    @cached_property
    def level_spans(self) -> list[slice]:
        """The slice of each category's one-hot features."""
        pairs = zip(self.readers, self.spans, strict=True)
        return [span for reader, span in pairs if reader.is_nominal]

    @property
    def weights(self) -> dict[Any, float]:
        """The column weights that are not 1."""
        return {name: entry.weight for name, entry in self.plan.items() if entry.weight != 1}

    @cached_property
    def columns(self) -> list[Any]:
        """The columns that it reads."""
        return [reader.column for reader in self.readers]

    @cached_property
    def knows_names(self) -> bool:
        """Whether it matches columns by name, rather than by position, when new rows have names."""
        return self.named or self.fitted_columns != tuple(range(len(self.fitted_columns)))

    def column_of(self, feature: int) -> Any:
        """Name the column that a feature is made from."""
        return [reader.column for reader in self.readers for _ in reader.features][feature]

    def unscaled(self) -> Self:
        """Return a preparation that only reads and fills."""
        return replace(self, scaling=UNSCALED)

    def transform(self, rows: Any) -> Matrix:
        """Return a prepared row for each raw one. A row that the fit would drop keeps its NaN."""
        values = self.filled(self.read(as_source(rows)))
        check_finite(values, self.features, allow_missing=not sparse.issparse(values))
        for at, scale in enumerate(self.scaling.columns):
            if scale.curve == "log" and (values[:, at] <= 0).any():
                raise ValueError(
                    f"Column {quoted(self.features[at])} has a value of 0 or less, but was "
                    'fitted with a plain logarithm. Fit it with scale="balanced".'
                )
        return self.scaling.apply(values)

    def for_model(self, rows: Any) -> Matrix:
        """Return the input for a model that was fitted to prepared rows.

        A table is taken to be raw, and a matrix to be prepared already. Raise if the values plainly
        show the opposite, since the model would silently give wrong labels.
        """
        source = as_source(rows)
        if not has_index(source):
            if self._is_mistaken(source, raw=False):
                raise ValueError(
                    "These rows look raw, but the model was fitted to scaled ones. Pass them as a "
                    "DataFrame, or prepare them with dataset.transform(rows)."
                )
            return source
        few = rows_of(source, spaced_rows(source.shape[0], CHECKED_ROWS))
        if self._is_mistaken(self.filled(self.read(few)), raw=True):
            raise ValueError(
                "This table looks scaled already, but the model prepares a table by itself. "
                "Pass the raw rows, or the scaled ones as an array."
            )
        if self.screen:
            self.screen(source, self.read(source))
        X = self.transform(source)
        check_finite(X, self.features)
        return X

    def _is_mistaken(self, values: Matrix, raw: bool) -> bool:
        """Tell whether rows that should be ``raw`` look scaled, or the other way round."""
        if self.extent is None or sparse.issparse(values) or values.shape[1] != len(self.features):
            return False
        few = values[spaced_rows(len(values), CHECKED_ROWS)].astype(np.float64)
        raw_extent = self.scaling.undo(self.extent)
        meant, other = (raw_extent, self.extent) if raw else (self.extent, raw_extent)
        return _share_within(few, meant) < 0.5 < _share_within(few, other)

    def read(self, source: Any, on_unparsed: OnUnparsed = raise_unparsed) -> Matrix:
        """Parse the used columns to one number per cell, or NaN. Free text gives TF-IDF rows."""
        found = self.find(source)
        if isinstance(reader := self.readers[0], Text):
            return reader.tfidf(reader.texts(Cells(found[reader.column])))
        found = self._convert_at_once(found) if isinstance(found, pd.DataFrame) else found
        if isinstance(found, pd.DataFrame):
            columns = [_read(each, found[each.column], on_unparsed) for each in self.readers]
            return np.array(columns).T
        return without_codes(found if self.scaling.method == "none" else dense(found), self.readers)

    def _convert_at_once(self, table: pd.DataFrame) -> Any:
        """Convert a few wide rows of plain numbers in one call, and not column by column."""
        if len(table) < len(self.readers) and all(each.takes_floats for each in self.readers):
            used = table.take(table.columns.get_indexer(self.columns), axis=1)
            if (kinds := set(used.dtypes)) <= set(map(np.dtype, ("float32", "float64", "int64"))):
                return used.to_numpy(np.result_type(np.float32, *kinds), copy=True)
        return table

    def filled(self, values: Matrix) -> Matrix:
        """Encode the output of `read` as unscaled features, and impute its missing values."""
        fills = self.fills
        if self.is_text:
            return normalize_tfidf(values)
        if sparse.issparse(values):
            if fills is None or not np.isnan(values.data).any():
                return values
            stored = np.where(np.isnan(values.data), fills[values.indices], values.data)
            return sparse.csr_array((stored, values.indices, values.indptr), values.shape)
        X = values = relative_to_row(values, self.relative)
        if self.is_expanded:
            X = np.vstack([r.expand(c).T for r, c in zip(self.readers, values.T, strict=True)]).T
        if fills is None or not (missing := np.isnan(values)).any():
            return X
        can_fill = missing.sum(axis=1) <= self.most_missing * missing.shape[1]
        return np.where(np.isnan(X) & can_fill[:, None], fills.astype(X.dtype), X)

    def find(self, source: Any) -> Any:
        """Locate the fitted columns. Return a table, or their matrix if they need no parsing."""
        if self.is_space:
            return self._space_of(source)
        if self.is_text and not isinstance(source, pd.DataFrame):
            raise ValueError(
                f"The texts of {quoted(self.columns[0])} were fitted, so pass texts, not numbers."
            )
        if isinstance(source, NamedMatrix) and not (self.knows_names and source.has_names):
            source = source.X
        if not (self.knows_names and has_index(source)):
            source = self.by_position(source)
        source = self.match_names(source)
        if absent := [quoted(name) for name in self.columns if name not in source.columns]:
            if isinstance(source, pd.DataFrame):
                check_layout(source)
            others = [quoted(name) for name in source.columns.difference(self.columns, sort=False)]
            hint = f" Their other columns are {listing(others)}." if others else ""
            raise ValueError(f"The rows lack {listing(absent)}, which the fitted table had.{hint}")
        if isinstance(source, NamedMatrix):
            same = list(source.columns) == self.columns
            X = source.X if same else source.X[:, source.columns.get_indexer(self.columns)]
            if not self.named:
                return X
            source = pd.DataFrame(dense(X), columns=self.columns)
        return source

    def match_names(self, source: Any) -> Any:
        """Rename the columns that differ from a fitted name only in case or spacing."""
        absent = [name for name in self.columns if name not in getattr(source, "columns", ())]
        if not (absent and isinstance(source, pd.DataFrame)):
            return source
        others = source.columns.difference(self.columns, sort=False)
        folded = others.map(lambda name: fold(str(name)))
        found = {name: others[folded == fold(str(name))] for name in absent}
        return source.rename(columns={e[0]: name for name, e in found.items() if len(e) == 1})

    def by_position(self, source: Any) -> pd.DataFrame | NamedMatrix:
        """Name the columns by position, where either the rows or the fit had no names."""
        layouts = [self.fitted_columns, *([self.columns] if self.named else [])]
        names = next((each for each in layouts if len(each) == source.shape[1]), None)
        if names is None:
            raise ValueError(
                f"The rows have {source.shape[1]} columns, but the fitted ones had "
                f"{len(self.fitted_columns)}."
            )
        columns = pd.Index(names, tupleize_cols=False)
        if isinstance(source, pd.DataFrame):
            return source.set_axis(columns, axis=1)
        return NamedMatrix(source, columns, pd.DataFrame())

    def _space_of(self, source: Any) -> Matrix:
        name, width = self.columns[0], len(self.features)
        space = source.spaces.get(name) if isinstance(source, NamedMatrix) else source
        if space is None or space.shape[1] != width:
            raise ValueError(f"The rows lack {quoted(name)} with {width} columns, as was fitted.")
        return as_floats(space)


def relative_to_row(values: Matrix, batteries: Batteries) -> Matrix:
    """Subtract from each rating its row's mean over its battery (the ratings on one scale)."""
    values = values.astype(np.float64) if batteries else values
    for places in map(list, batteries):
        given = np.isfinite(ratings := values[:, places])
        means = np.where(given, ratings, 0).sum(axis=1) / divisor(given.sum(axis=1))
        values[:, places] = ratings - means[:, None]
    return values


def _read(reader: Reader, column: pd.Series, on_unparsed: OnUnparsed) -> Array:
    values, bad_rows = reader.read(Cells(column))
    if len(bad_rows):
        on_unparsed(reader.error_for(column.iloc[bad_rows[0]]), len(bad_rows), len(column))
        values[bad_rows] = np.inf  # not NaN, or it would be filled in as a missing value
    return values


def _share_within(values: Array, extent: Array) -> float:
    slack = (extent[1] - extent[0]) / 10
    is_outside = (values < extent[0] - slack) | (values > extent[1] + slack)
    return float(np.mean(~is_outside.any(axis=1)))
