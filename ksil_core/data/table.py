"""Whatever holds a user's rows, as a DataFrame or a matrix."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import Matrix
from ksil_core.wording import quoted


def as_frame(data: Any) -> pd.DataFrame | None:
    """Give a table with named columns as a DataFrame, and None for a bare matrix."""
    if isinstance(data, pd.Series):
        data = data.to_frame()
    elif isinstance(data, Mapping) and not sparse.issparse(data):
        data = pd.DataFrame(data)
    elif hasattr(data, "get_columns"):  # polars, whose own conversion needs pyarrow
        data = pd.DataFrame({column.name: column.to_numpy() for column in data.get_columns()})
    if not isinstance(data, pd.DataFrame):
        return None
    if data.columns.has_duplicates:
        name = data.columns[data.columns.duplicated()][0]
        raise ValueError(f"More than one column is named {quoted(name)}. Rename or drop one.")
    if data.empty:
        raise ValueError(f"The table is empty: {len(data)} rows and {data.shape[1]} columns.")
    return data


def as_floats(data: Any) -> Matrix:
    """Give a bare matrix as 2-D floats or CSR, without a copy where it already is one."""
    if isinstance(data, str | bytes) or hasattr(data, "__fspath__"):
        raise ValueError("data must be a table or an array. Read a file with pandas first.")
    matrix: Matrix = sparse.csr_array(data) if sparse.issparse(data) else np.asarray(data)
    if matrix.dtype.kind in "cmM":
        raise ValueError(f"The data must be real numbers; got {matrix.dtype}.")
    if matrix.dtype not in (np.float32, np.float64):
        try:
            matrix = matrix.astype(np.float64)
        except (TypeError, ValueError) as error:
            raise ValueError(f"The data must be numbers: {error}.") from None
    if np.ma.isMaskedArray(data):
        matrix = np.where(np.ma.getmaskarray(data), np.nan, matrix)
    if matrix.ndim == 1:
        matrix = matrix.reshape(-1, 1)
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise ValueError(f"The data must have rows and columns; got shape {matrix.shape}.")
    if sparse.issparse(matrix) and not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix
