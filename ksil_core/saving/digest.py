"""Hash a table, to tell later whether it is the one that was fitted without keeping any of it."""

import hashlib
from collections.abc import Collection
from typing import Any

import numpy as np
from scipy import sparse

from ksil_core.arrays import Array, slices
from ksil_core.data.identity import cell_hashes
from ksil_core.data.sources import matrix_of, table_of
from ksil_core.data.table import as_source

CHUNK_ROWS = 8192


def has_digest(source: Any, columns: Collection[Any], digest: str) -> bool:
    """Tell whether a table has this digest. Files of version 1 hashed dates in any unit."""
    has_times = any(kind.kind in "mM" for kind in table_of(source).dtypes)
    units = ("us", None, "ns", "ms", "s") if has_times else (None,)
    return any(digest_of(source, columns, unit) == digest for unit in units)


def digest_of(source: Any, columns: Collection[Any], time_unit: str | None = "us") -> str:
    """Hash a matrix, or some columns of a table in any order, row by row and without the index.

    Times are hashed in one unit, since versions of pandas read the same file in different ones.
    """
    source = as_source(source)
    X, used = matrix_of(source), set(columns)
    if X is None:
        parts = sorted(
            _hashed([cell_hashes(column, time_unit)])
            for name, column in table_of(source).items()
            if name in used
        )
    elif sparse.issparse(X):
        parts = [_hashed([X.data, X.indices, X.indptr])]
    else:
        parts = [_hashed([X[span] for span in slices(len(X), CHUNK_ROWS)])]
    return hashlib.sha256(f"{source.shape[0]} {parts}".encode()).hexdigest()


def _hashed(arrays: list[Array]) -> str:
    running = hashlib.sha256()
    for array in arrays:
        running.update(np.ascontiguousarray(array).data)
    return running.hexdigest()
