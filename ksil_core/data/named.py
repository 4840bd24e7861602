"""A matrix that knows its rows and columns, without being made a dense table."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ksil_core.arrays import Array, Matrix


@dataclass(frozen=True, eq=False)
class NamedMatrix:
    """What an AnnData, a sparse frame, or a matrix with a table beside it is read as."""

    X: Matrix
    columns: pd.Index  # a plain range where they have no names
    table: pd.DataFrame  # never clustered on; it gives the rows their index
    spaces: Mapping[str, Array] = field(default_factory=dict)  # other coordinates of the rows

    @property
    def shape(self) -> tuple[int, int]:
        """The matrix's shape."""
        return self.X.shape

    @property
    def index(self) -> pd.Index:
        """The rows' index."""
        return self.table.index

    @property
    def has_names(self) -> bool:
        """Whether its columns are known by name, and not by position."""
        return not isinstance(self.columns, pd.RangeIndex)

    def copy(self) -> Self:
        """Copy every part."""
        spaces = {name: np.array(space) for name, space in self.spaces.items()}
        return replace(self, X=self.X.copy(), table=self.table.copy(), spaces=spaces)

    def __getitem__(self, rows: Any) -> Self:
        spaces = {name: space[rows] for name, space in self.spaces.items()}
        return replace(self, X=self.X[rows], table=self.table.iloc[rows], spaces=spaces)
