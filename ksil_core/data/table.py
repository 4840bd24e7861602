"""Convert any library's table or array to a DataFrame, a `NamedMatrix` or a matrix of floats."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import Matrix
from ksil_core.data.named import NamedMatrix, Spaces
from ksil_core.limits import MAX_MAGNITUDE
from ksil_core.wording import quoted

# The Arrow dtypes that pandas' own methods and accessors do not treat like their NumPy versions.
RARER_IN_ARROW = ("timestamp", "date", "duration", "dictionary", "extension", "string_view")
# Options for scikit-learn's checks. Finiteness is left to `check_finite`, which names the column.
AS_MATRIX: dict[str, Any] = {
    "accept_sparse": "csr",
    "dtype": [np.float64, np.float32],
    "ensure_all_finite": False,
}


def as_frame(data: Any) -> pd.DataFrame | None:
    """Return a table with named columns as a DataFrame, and None for a bare matrix."""
    data = in_pandas(data)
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
    return with_plain_dtypes(data)


def in_pandas(data: Any) -> Any:
    """Convert a Dask, Arrow or DuckDB table to pandas. Return anything else unchanged."""
    if _is_dask(data):
        return data.compute()
    if type(data).__name__ == "DuckDBPyRelation":
        return data.df()
    if not _is_arrow_table(data):
        return data
    table = sys.modules["pyarrow"].table(data)
    decimals = {each.name: float for each in table.schema if str(each.type).startswith("decimal")}
    return table.to_pandas(date_as_object=False).astype(decimals)


def with_plain_dtypes(data: pd.DataFrame) -> pd.DataFrame:
    """Convert a frame's sparse columns, and those of Arrow's rarer dtypes, to ordinary ones."""
    others = set(filter(_needs_converting, set(data.dtypes)))
    if not others:
        return data
    plain = data.copy(deep=False)
    for at in np.flatnonzero([kind in others for kind in data.dtypes]).tolist():
        values = data.iloc[:, at].array
        if isinstance(values.dtype, pd.SparseDtype):
            plain.isetitem(at, np.asarray(values))
        else:
            plain.isetitem(at, values.__arrow_array__().to_pandas(date_as_object=False).array)
    return plain


def _needs_converting(kind: Any) -> bool:
    is_rare = isinstance(kind, pd.ArrowDtype) and kind.name.startswith(RARER_IN_ARROW)
    return is_rare or isinstance(kind, pd.SparseDtype)


def has_own_index(data: Any) -> bool:
    """Tell whether a table comes from a library that has row indexes, as pandas has."""
    libs = nw.dependencies
    if libs.is_pandas_like_dataframe(data) or libs.is_pandas_like_series(data) or _is_dask(data):
        return True
    metadata = data.schema.pandas_metadata if _is_arrow_table(data) else None
    return any(isinstance(each, str) for each in (metadata or {}).get("index_columns", ()))


def _is_dask(data: Any) -> bool:
    return all(hasattr(type(data), part) for part in ("__dask_graph__", "index"))


def _is_arrow_table(data: Any) -> bool:
    """Recognise a pyarrow Table, RecordBatch or RecordBatchReader without importing pyarrow."""
    return type(data).__module__ == "pyarrow.lib" and hasattr(data, "schema")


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
    values = (column.cast(nw.Float64) if column.dtype == nw.Decimal else column).to_numpy()
    return values if values.ndim == 1 else pd.Series(column.to_list())


def as_source(data: Any) -> Any:
    """Return any data as a *source*: a DataFrame, a `NamedMatrix` or a bare matrix of floats."""
    if (named := as_named(data)) is not None:
        return named
    frame = as_frame(data)
    return as_floats(data) if frame is None else frame


def as_named(data: Any) -> NamedMatrix | None:
    """Read an AnnData, or a frame whose columns are all sparse. Return None for any other."""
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
    has_obs = hasattr(data, "obs")
    table = with_plain_dtypes(data.obs) if has_obs else pd.DataFrame(index=data.obs_names)
    X = data.X.to_memory() if hasattr(data.X, "to_memory") else data.X  # it may be on disk
    spaces = Spaces(getattr(data, "obsm", {}))
    return NamedMatrix(as_floats(X), data.var_names, table, spaces, level_colors(data))


def level_colors(data: Any) -> dict[Any, dict[str, Any]]:
    """Read the colours that scanpy keeps in an AnnData, by column of ``obs`` and by level."""
    stored = getattr(data, "uns", None) if hasattr(type(data), "obs") else None
    return {
        name: dict(zip(map(str, column.astype("category").cat.categories), colors, strict=False))
        for name, column in (data.obs.items() if stored else ())
        if stored and np.ndim(colors := stored.get(f"{name}_colors")) == 1
    }


def _from_sparse_frame(frame: pd.DataFrame) -> NamedMatrix | None:
    kinds = set(frame.dtypes)
    if frame.empty or not all(isinstance(kind, pd.SparseDtype) for kind in kinds):
        return None
    # pandas marks the unstored cells of a float matrix from SciPy as NaN, though they were zeros.
    # Where most cells are stored, the rest are more likely missing values.
    fills = {"NaN" if pd.isna(kind.fill_value) else kind.fill_value for kind in kinds}
    are_numbers = all(kind.kind in "iufb" for kind in kinds)
    if not (are_numbers and fills <= {0, "NaN"}) or frame.sparse.density > 0.5:
        return None
    columns = [column.array for _, column in frame.items()]
    values = np.concatenate([each.sp_values for each in columns])
    if "NaN" in fills and (values == 0).any():  # zeros are stored, so the unstored are missing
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
    """Give a CSR matrix 32-bit indices where they fit, and no duplicate entries."""
    if matrix.indices.dtype != np.int32 and max(matrix.nnz, *matrix.shape) < 2**31:
        indices = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
        matrix = sparse.csr_array((matrix.data, *indices), matrix.shape)  # as KMeans demands
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def check_finite(X: Matrix, features: Sequence[Any], allow_missing: bool = False) -> None:
    """Raise an error that names the first column with a missing, infinite or huge value."""
    values = X.data if sparse.issparse(X) else X
    if values.size == 0 or max(-float(values.min()), float(values.max())) <= MAX_MAGNITUDE:
        return
    problems = {
        "an infinite value (inf). Replace it, with NaN if it is unknown": np.isinf(values),
        f"a value beyond {MAX_MAGNITUDE:g}, too large to square. Rescale it": (
            np.abs(values, dtype=np.float64) > MAX_MAGNITUDE
        ),
        "a missing value (NaN). prepare() fills those, and leaves out rows that are mostly empty": (
            np.isnan(values) & (not allow_missing)
        ),
    }
    for problem, found in problems.items():
        if found.any():
            column = X.indices[found][0] if sparse.issparse(X) else found.any(axis=0).argmax()
            raise ValueError(f"Column {quoted(features[column])} has {problem}.")
