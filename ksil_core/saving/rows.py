"""Turn what `predict` is given, such as a dict, a Series or a flat list, into a table or matrix."""

from collections.abc import Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.data.dataset import Dataset
from ksil_core.data.preparation import Preparation
from ksil_core.data.table import as_source


def as_rows(rows: Any, preparation: Preparation) -> Any:
    """Return a table or a matrix, in which a single record is one row."""
    if isinstance(rows, Dataset):
        return rows.source
    if preparation.is_text and nw.dependencies.is_into_series(rows):
        rows = as_source(rows).iloc[:, 0] if len(rows) else []
    if preparation.is_text and _are_texts(rows, preparation.columns[0]):
        rows = pd.Series(rows, dtype=object).to_frame(preparation.columns[0])
    elif isinstance(rows, pd.Series):
        rows = rows.to_frame().T if _is_one_row(rows, preparation) else rows.to_frame()
    elif sparse.issparse(rows):
        rows = rows.reshape(1, -1) if rows.ndim == 1 else rows
    elif isinstance(rows, Mapping) and _holds_one_row(rows, preparation):
        rows = pd.DataFrame([dict(rows)])
    elif isinstance(rows, list) and rows and all(isinstance(row, Mapping) for row in rows):
        rows = pd.DataFrame(rows)
    elif isinstance(rows, list | tuple | np.ndarray):
        rows = _from_cells(rows, preparation)
    is_empty = isinstance(rows, pd.DataFrame | np.ndarray) and len(rows) == 0
    return rows if is_empty else as_source(rows)


def _are_texts(rows: Any, column: Any) -> bool:
    """Tell whether this is one text or a flat sequence of them, and not a table or a record."""
    if isinstance(rows, pd.Series):
        return not (isinstance(column, str) and column in rows.index)
    if isinstance(rows, list | tuple | np.ndarray):
        return not any(map(pd.api.types.is_list_like, rows[:1]))
    return isinstance(rows, str)


def _holds_one_row(values: Mapping[Any, Any], preparation: Preparation) -> bool:
    used = [values[column] for column in preparation.columns if column in values]
    return not any(map(pd.api.types.is_list_like, used or values.values()))


def _reads_one_column(preparation: Preparation) -> bool:
    return len(preparation.features if preparation.is_space else preparation.readers) == 1


def _is_one_row(values: pd.Series, preparation: Preparation) -> bool:
    """A Series is a row, unless one column is all that is needed and it may be that column."""
    if not _reads_one_column(preparation):
        return True
    column = preparation.columns[0]
    is_named_row = preparation.knows_names and values.name != column
    is_as_long = len(values) == len(preparation.fitted_columns) > 1
    return column in values.index and (is_named_row or is_as_long)


def _from_cells(rows: Any, preparation: Preparation) -> Any:
    cells = rows if isinstance(rows, np.ndarray) else np.array(rows, dtype=object)
    if cells.dtype.names:
        return pd.DataFrame(cells)
    if cells.ndim == 1 and len(cells):
        if any(map(pd.api.types.is_list_like, cells[:1])):
            raise ValueError("The rows differ in length.")
        is_column = _reads_one_column(preparation) and len(cells) != len(preparation.fitted_columns)
        cells = cells[:, None] if is_column else cells[None]
    if preparation.named and cells.ndim == 2 and cells.dtype.kind != "f":
        return preparation.by_position(pd.DataFrame(cells))  # they may be words or dates
    return cells
