"""A matrix with names for its rows and columns, which unlike a DataFrame can stay sparse."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import Matrix


class Spaces(Mapping[str, Matrix]):
    """An AnnData's ``obsm``: embeddings by name. They can be large, so each is copied lazily."""

    def __init__(self, given: Mapping[str, Any], rows: Any = slice(None)) -> None:
        self._given, self._rows = given if isinstance(given, Spaces) else dict(given), rows
        self._read: dict[str, Matrix] = {}

    def __getitem__(self, name: str) -> Matrix:
        if name not in self._read:
            space = self._given[name]
            space = sparse.csr_array(space) if sparse.issparse(space) else np.asarray(space)
            self._read[name] = space[self._rows].copy()
        return self._read[name]

    def __contains__(self, name: object) -> bool:
        return name in self._given

    def __iter__(self) -> Iterator[str]:
        return iter(self._given)

    def __len__(self) -> int:
        return len(self._given)

    def equals(self, other: "Spaces") -> bool:
        """Compare the embeddings that have been read by value, and the others by identity."""

        def is_same(name: str) -> bool:
            if name not in self._read:
                return self._given[name] is other._given[name]
            own, theirs = self[name], other[name]
            return own.shape == theirs.shape and not (own != theirs).sum()

        return list(self) == list(other) and all(map(is_same, self))


@dataclass(frozen=True, eq=False)
class NamedMatrix:
    """The common form of an AnnData, a sparse DataFrame, and a matrix with ``about=``."""

    X: Matrix
    columns: pd.Index  # a plain range where they have no names
    table: pd.DataFrame  # row metadata, such as ``obs``: never clustered on, and gives the index
    spaces: Spaces = field(default_factory=lambda: Spaces({}))
    colors: Mapping[Any, dict[str, Any]] = field(default_factory=dict)  # by column and level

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
        """Copy the matrix and the table. The embeddings are copied when they are first read."""
        return replace(self, X=self.X.copy(), table=self.table.copy())

    def __getitem__(self, rows: Any) -> Self:
        spaces = Spaces(self.spaces, rows)
        return replace(self, X=self.X[rows], table=self.table.iloc[rows], spaces=spaces)
