"""Tell whether a table is the one that was fitted, without keeping any of it."""

import hashlib
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import Array, slices
from ksil_core.data.sources import matrix_of, table_of
from ksil_core.data.table import as_source

CHUNK_ROWS = 8192


def digest_of(source: Any, columns: Collection[Any]) -> str:
    """Hash a matrix, or some columns of a table in any order, row by row and without the index."""
    source = as_source(source)
    X, used = matrix_of(source), set(columns)
    if X is None:
        parts = sorted(
            _hashed([_row_hashes(column)])
            for name, column in table_of(source).items()
            if name in used
        )
    elif sparse.issparse(X):
        parts = [_hashed([X.data, X.indices, X.indptr])]
    else:
        parts = [_hashed([X[span] for span in slices(len(X), CHUNK_ROWS)])]
    return hashlib.sha256(f"{source.shape[0]} {parts}".encode()).hexdigest()


def _row_hashes(column: pd.Series) -> Array:
    try:
        return pd.util.hash_pandas_object(column, index=False).to_numpy()
    except (TypeError, UnicodeError):  # lists in cells, or text that UTF-8 cannot hold
        return _row_hashes(column.map(ascii))


def _hashed(arrays: list[Array]) -> str:
    running = hashlib.sha256()
    for array in arrays:
        running.update(np.ascontiguousarray(array).data)
    return running.hexdigest()
