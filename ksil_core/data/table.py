"""Whatever holds a user's rows, as a DataFrame or a matrix."""

from collections.abc import Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import Matrix
from ksil_core.data.named import NamedMatrix, Spaces
from ksil_core.wording import quoted


def as_frame(data: Any) -> pd.DataFrame | None:
    """Return a table with named columns as a DataFrame, and None for a bare matrix."""
    data = data.compute() if _is_dask(data) else data
    if isinstance(data, pd.Series):
        data = data.to_frame()
    elif isinstance(data, Mapping) and not sparse.issparse(data):
        data = pd.DataFrame(data)
    elif not isinstance(data, pd.DataFrame):
        data = _from_another_library(data)
    if not isinstance(data, pd.DataFrame):
        return None
    check_distinct(data.columns)
    if data.empty:
        raise ValueError(f"The table is empty: {len(data)} rows and {data.shape[1]} columns.")
    return as_twins(data)


def as_twins(data: pd.DataFrame) -> pd.DataFrame:
    """Return a frame whose columns are all of the kinds that the readers know."""
    others = {kind for kind in set(data.dtypes) if _twin_of(kind) is not None}
    return (
        data.astype({n: _twin_of(k) for n, k in data.dtypes.items() if k in others})
        if others
        else data
    )


def _twin_of(kind: Any) -> Any:
    """Return the NumPy dtype that a sparse column, or one of Arrow's times, is read as."""
    if isinstance(kind, pd.SparseDtype):
        return (
            np.result_type(kind.subtype, float)
            if pd.isna(kind.fill_value) and kind.kind in "iub"
            else kind.subtype
        )
    if not (isinstance(kind, pd.ArrowDtype) and kind.kind in "mM"):
        return None
    arrow = kind.pyarrow_dtype
    return (
        pd.DatetimeTZDtype(arrow.unit, arrow.tz) if getattr(arrow, "tz", None) else kind.numpy_dtype
    )


def has_own_index(data: Any) -> bool:
    """Tell whether a table comes from a library in which rows have an index that users mean."""
    tests = (
        nw.dependencies.is_pandas_like_dataframe,
        nw.dependencies.is_pandas_like_series,
        _is_dask,
    )
    return any(test(data) for test in tests)


def _is_dask(data: Any) -> bool:
    return all(hasattr(type(data), part) for part in ("__dask_graph__", "index"))


def check_distinct(columns: pd.Index) -> pd.Index:
    """Refuse column names that repeat."""
    if columns.has_duplicates:
        name = columns[columns.duplicated()][0]
        raise ValueError(f"More than one column is named {quoted(name)}. Rename or drop one.")
    return columns


def _from_another_library(data: Any) -> pd.DataFrame | None:
    frame = nw.from_native(data, pass_through=True, allow_series=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    elif isinstance(frame, nw.Series):
        frame = frame.to_frame()
    if not isinstance(frame, nw.DataFrame):
        return None
    if has_own_index(data):
        return frame.to_pandas()
    # Column by column, since polars' own conversion needs pyarrow.
    return pd.DataFrame({column.name: _values_of(column) for column in frame.iter_columns()})


def _values_of(column: Any) -> Any:
    if column.dtype == nw.Enum:  # its levels are in the order in which they were declared
        return pd.Categorical(column.to_list(), list(column.dtype.categories), ordered=True)
    if column.dtype == nw.Categorical:
        return pd.Categorical(column.to_list())
    if column.dtype.is_nested() or getattr(column.dtype, "time_zone", None):
        return pd.Series(column.to_list())
    if column.dtype in (nw.Int128, nw.UInt128):  # which NumPy does not have
        fits = max(abs(column.min() or 0), abs(column.max() or 0)) < 2**63
        column = column.cast(nw.Int64 if fits else nw.Float64)
    return (column.cast(nw.Float64) if column.dtype == nw.Decimal else column).to_numpy()


def as_source(data: Any) -> Any:
    """Return a table as a DataFrame, a matrix with names as such, and all else as bare floats."""
    if (named := as_named(data)) is not None:
        return named
    frame = as_frame(data)
    return as_floats(data) if frame is None else frame


def as_named(data: Any) -> NamedMatrix | None:
    """Read an AnnData, or a frame whose columns are all sparse. Give None for anything else."""
    if isinstance(data, NamedMatrix):
        return data
    if isinstance(data, pd.DataFrame):
        return _from_sparse_frame(data)
    if not all(hasattr(type(data), part) for part in ("obs_names", "var_names", "X")):
        return None
    if data.X is None:
        raise ValueError("This AnnData has no X. Pass one of its obsm, with about=adata.obs.")
    if data.var_names.has_duplicates:
        raise ValueError("Some var_names repeat. Call adata.var_names_make_unique() first.")
    # An AnnData's ``raw`` has neither ``obs`` nor ``obsm``.
    table = as_twins(data.obs) if hasattr(data, "obs") else pd.DataFrame(index=data.obs_names)
    X = data.X.to_memory() if hasattr(data.X, "to_memory") else data.X  # it may be on disk
    return NamedMatrix(as_floats(X), data.var_names, table, Spaces(getattr(data, "obsm", {})))


def _from_sparse_frame(frame: pd.DataFrame) -> NamedMatrix | None:
    kinds = set(frame.dtypes)
    if frame.empty or not all(isinstance(kind, pd.SparseDtype) for kind in kinds):
        return None
    # pandas marks the unstored cells of a float matrix from SciPy as NaN, though they were zeros.
    # Where most cells are stored, the rest are more likely real gaps.
    fills = {"gap" if pd.isna(kind.fill_value) else kind.fill_value for kind in kinds}
    if (
        not fills <= {0, "gap"}
        or frame.sparse.density > 0.5
        or any(k.kind not in "iufb" for k in kinds)
    ):
        return None
    columns = [column.array for _, column in frame.items()]
    values = np.concatenate([each.sp_values for each in columns])
    if "gap" in fills and (values == 0).any():  # so the cells that are not stored are no zeros
        return None
    rows = np.concatenate([each.sp_index.indices for each in columns])
    starts = np.cumsum([0, *(each.npoints for each in columns)])
    X = as_floats(sparse.csc_array((values, rows, starts), frame.shape))
    return NamedMatrix(X, check_distinct(frame.columns), pd.DataFrame(index=frame.index))


def as_floats(data: Any) -> Matrix:
    """Return a bare matrix as 2-D floats or CSR, without a copy where it already is one."""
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
    return _canonical(matrix) if sparse.issparse(matrix) else matrix


def _canonical(matrix: Matrix) -> Matrix:
    if matrix.indices.dtype != np.int32 and max(matrix.nnz, *matrix.shape) < 2**31:
        indices = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
        matrix = sparse.csr_array((matrix.data, *indices), matrix.shape)  # as KMeans demands
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix
