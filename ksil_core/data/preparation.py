"""What was learnt from one table, so that any rows can be prepared the same way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import Array, Matrix, dense, spread_rows
from ksil_core.data.finite import check_finite
from ksil_core.data.named import NamedMatrix
from ksil_core.data.readers import Reader
from ksil_core.data.scaling import Scaling
from ksil_core.data.sources import has_index, rows_of
from ksil_core.data.table import as_floats, as_source
from ksil_core.wording import listing, quoted

CHECKED_ROWS = 500


def features_of(readers: Sequence[Reader]) -> list[Any]:
    """List the names of the columns that these readers make."""
    return [name for reader in readers for name in reader.features]


@dataclass(frozen=True, eq=False)
class Preparation:
    """Reads, fills and scales. It holds no rows."""

    readers: tuple[Reader, ...]
    fitted_columns: tuple[Any, ...]  # all that the table had, used or not
    named: bool  # whether it was a table, and not a matrix
    fills: Array | None  # None where gaps are left as they are
    scaling: Scaling
    extent: Array | None  # each scaled feature's lowest and highest value

    @cached_property
    def features(self) -> list[Any]:
        """The names of the columns that it makes."""
        return features_of(self.readers)

    @cached_property
    def columns(self) -> list[Any]:
        """The columns that it reads."""
        return [reader.column for reader in self.readers]

    @cached_property
    def knows_names(self) -> bool:
        """Whether it finds its columns by name, in rows that have names."""
        return self.named or self.fitted_columns != tuple(range(len(self.fitted_columns)))

    def column_of(self, feature: int) -> Any:
        """Name the column that a feature is made from."""
        return [reader.column for reader in self.readers for _ in reader.features][feature]

    def unscaled(self) -> Self:
        """Give a preparation that only reads and fills."""
        return replace(self, scaling=Scaling("none"))

    def transform(self, rows: Any) -> Matrix:
        """Give a prepared row for each raw one."""
        values = self._filled(self._read(as_source(rows)))
        for at, scale in enumerate(self.scaling.columns):
            if scale.curve == "log" and (values[:, at] <= 0).any():
                raise ValueError(
                    f"Column {quoted(self.features[at])} has a value of 0 or less, but was "
                    'fitted with a plain logarithm. Fit it with scale="balanced".'
                )
        return self.scaling.apply(values)

    def for_model(self, rows: Any) -> Matrix:
        """Give what a model fitted to prepared rows must see.

        A table holds raw rows, and a matrix prepared ones. Either is refused if its values plainly
        say otherwise, since a model would label them without complaint, and wrongly.
        """
        source = as_source(rows)
        if not has_index(source):
            if self._is_mistaken(source, raw=False):
                raise ValueError(
                    "These rows look raw, but the model was fitted to scaled ones. Pass them as a "
                    "DataFrame, or prepare them with dataset.transform(rows)."
                )
            return source
        few = rows_of(source, spread_rows(source.shape[0], CHECKED_ROWS))
        if self._is_mistaken(self._read(few), raw=True):
            raise ValueError(
                "This table looks scaled already, but the model prepares a table by itself. "
                "Pass the raw rows, or the scaled ones as an array."
            )
        return self.transform(source)

    def _is_mistaken(self, values: Matrix, raw: bool) -> bool:
        """Tell whether the values fit the fitted rows only when taken the other way."""
        if self.extent is None or sparse.issparse(values) or values.shape[1] != len(self.features):
            return False
        few = values[spread_rows(len(values), CHECKED_ROWS)].astype(np.float64)
        raw_extent = self.scaling.undo(self.extent)
        meant, other = (raw_extent, self.extent) if raw else (self.extent, raw_extent)
        return _share_within(few, meant) < 0.5 < _share_within(few, other)

    def _read(self, source: Any) -> Matrix:
        found = self.find(source)
        if not isinstance(found, pd.DataFrame):
            return found
        return np.column_stack([reader.read(found[reader.column]) for reader in self.readers])

    def find(self, source: Any) -> Any:
        """Give a table that has the columns to read or, with nothing to read, just their matrix."""
        if self.readers[0].width:
            return self._space_of(source)
        if isinstance(source, NamedMatrix) and not (self.knows_names and source.has_names):
            source = source.X
        if not (self.knows_names and has_index(source)):
            source = self.by_position(source)
        if absent := [quoted(name) for name in self.columns if name not in source.columns]:
            # The others show a header in another case, or a file read with the wrong separator.
            others = [quoted(name) for name in source.columns.difference(self.columns, sort=False)]
            hint = f" They have {listing(others)}." if others else ""
            raise ValueError(f"The rows lack {listing(absent)}, which the fitted table had.{hint}")
        if isinstance(source, NamedMatrix):
            same = list(source.columns) == self.columns
            X = source.X if same else source.X[:, source.columns.get_indexer(self.columns)]
            if not self.named:
                return X
            source = pd.DataFrame(dense(X), columns=self.columns)
        return source

    def by_position(self, source: Any) -> pd.DataFrame | NamedMatrix:
        """Without names on one side or the other, give the columns the fitted ones'."""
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
        name, width = self.readers[0].column, self.readers[0].width
        space = source.spaces.get(name) if isinstance(source, NamedMatrix) else source
        if space is None or space.shape[1] != width:
            raise ValueError(f"The rows lack {quoted(name)} with {width} columns, as was fitted.")
        return as_floats(space)

    def _filled(self, values: Matrix) -> Matrix:
        check_finite(values, self.features, allow_missing=not sparse.issparse(values))
        if self.fills is None or sparse.issparse(values):
            return values
        return np.where(np.isnan(values), self.fills.astype(values.dtype), values)


def _share_within(values: Array, extent: Array) -> float:
    slack = (extent[1] - extent[0]) / 10
    return float(
        np.mean(~((values < extent[0] - slack) | (values > extent[1] + slack)).any(axis=1))
    )
