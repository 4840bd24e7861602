"""A user's table, held once, with all that has been worked out from it."""

import weakref
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core import Dataset
from ksil_core.arrays import Array
from ksil_core.cache import Memo
from ksil_core.data.dataset import prepare_own, settled
from ksil_core.data.matrix import GivenMatrix, read_matrix
from ksil_core.data.named import NamedMatrix
from ksil_core.data.sources import columns_of, rows_of
from ksil_core.data.units import is_one_unit
from ksil_core.distances.metrics import unit_rows
from ksil_core.fitting.workspace import Workspace
from ksil_core.ordering import even_sample
from ksil_viz.study.setting import Pairs

MAX_ROWS = 5_000_000
SHAPE_ROWS = 1_000

_tables: "weakref.WeakSet[Table]" = weakref.WeakSet()


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows of a dataset that a result is for: all, or a sample as a dataset of its own.

    All that is worked out from a dataset is in its ``memo``, and goes when the dataset does.
    """

    dataset: Dataset
    whole: Dataset
    memo: Memo
    picked: Array | None = None  # a sample's positions in ``whole.X``

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        """Take all the rows."""
        return cls(dataset, dataset, Memo())

    def sample(self, picked: Array) -> Self:
        """Take some of the whole's rows, in order. Nothing about them grows with the table."""
        whole, none = self.whole, np.empty(0, np.intp)
        source = rows_of(whole.source, whole.positions[picked])
        X, positions = whole.X[picked], np.arange(len(picked))
        n_filled = None if whole.n_filled is None else whole.n_filled[picked]
        small = replace(
            whole,
            X=X,
            positions=positions,
            source=source,
            pulled_in=(none, none),
            excluded=(),
            n_filled=n_filled,
        )
        return replace(self, dataset=small, picked=picked)

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it adds to the table's."""
        return self.dataset.nbytes

    @cached_property
    def have_shapes(self) -> bool:
        """Whether the rows are numbers of one kind, whose direction any scaling would spoil."""
        preparation = self.dataset.preparation
        if preparation.scaling.method == "none" or any(r.names for r in preparation.readers):
            return False
        sample = preparation.scaling.undo(even_sample(self.dataset.X, SHAPE_ROWS))
        return is_one_unit(preparation.features, sample)

    def workspace(self, spherical: bool = False, canonical: bool = True) -> Workspace:
        """Give what fits to these rows share."""
        return self.memo.get(
            ("workspace", self, spherical, canonical),
            lambda: Workspace(self.dataset.X, spherical, canonical),
        )

    def space(self, spherical: bool = False) -> GivenMatrix:
        """Give the rows as they are scored: at unit length, if they are clustered by direction."""
        table = read_matrix(self.dataset)
        return replace(table, X=unit_rows(table.X), dataset=None) if spherical else table

    def in_whole(self, rows: Array) -> Array:
        """Turn positions in ``dataset.X`` into those in ``whole.X``."""
        return rows if self.picked is None else self.picked[rows]

    def in_input(self, rows: Array) -> Array:
        """Turn positions in ``dataset.source`` into those in the user's table."""
        return rows if self.picked is None else self.whole.positions[self.picked[rows]]


class Table:
    """A copy of a table, so that later edits cannot reach a result. Equal tables share one."""

    def __init__(self, source: Any) -> None:
        self.source, self._memo = source, Memo()
        self.is_frame = isinstance(source, pd.DataFrame)
        self.columns = list(columns_of(source))  # those that can be clustered on

    @staticmethod
    def of(source: Any) -> "Table":
        """Give the table that equals a source, copying it if there is none yet."""
        if source.shape[0] > MAX_ROWS:
            raise ValueError(
                f"{source.shape[0]:,} rows are past a widget's limit of {MAX_ROWS:,}. "
                "Pass a sample, or use ksil_core, which has no such limit."
            )
        table = next((each for each in list(_tables) if _are_equal(each.source, source)), None)
        table = table or Table(source.copy())
        _tables.add(table)
        return table

    def without(self, reserved: tuple[Any, ...]) -> Any:
        """Give the source less some of its columns."""
        if not reserved:
            return self.source
        return self._memo.get(
            ("usable", reserved), lambda: self.source.drop(columns=list(reserved))
        )

    def rows(
        self,
        features: Any,
        scale: str,
        missing: str,
        weights: Pairs,
        reserved: tuple[Any, ...],
        excluded: Any,
    ) -> Rows:
        """Prepare the table without the ``reserved`` columns and the ``excluded`` rows."""
        usable = self.without(reserved)
        scale, missing = settled(usable, scale, missing)
        return self._memo.get(
            (features, scale, missing, weights, reserved, excluded),
            lambda: Rows.of(
                prepare_own(usable, features, scale, missing, tuple(excluded), dict(weights))
            ),
        )


def _are_equal(first: Any, second: Any) -> bool:
    if type(first) is not type(second) or first.shape != second.shape:
        return False
    if isinstance(first, NamedMatrix):
        return (
            first.columns.identical(second.columns)
            and list(first.spaces) == list(second.spaces)
            and all(map(_are_equal, (first.X, first.table), (second.X, second.table)))
            and all(map(np.array_equal, first.spaces.values(), second.spaces.values()))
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
    # Compared as bits, gaps are equal too.
    return np.array_equal(*(each.view(f"u{each.itemsize}") for each in (first, second)))
