"""Read data that is to be used exactly as given: every column, unscaled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import Array, Matrix
from ksil_core.data.columns import read_column
from ksil_core.data.dataset import Dataset
from ksil_core.data.table import as_floats, as_frame
from ksil_core.wording import quoted


@dataclass(frozen=True, eq=False)
class GivenMatrix:
    """A matrix whose rows lie at ``positions`` of the input's ``index``."""

    X: Matrix
    features: Sequence[Any]
    index: pd.Index
    has_index: bool
    positions: Array
    dataset: Dataset | None = None


def read_matrix(data: Any) -> GivenMatrix:
    """Read an array, a sparse matrix, an all-numeric frame or a `Dataset`."""
    if isinstance(data, GivenMatrix):
        return data
    if isinstance(data, Dataset):
        has_index = isinstance(data.source, pd.DataFrame)
        return GivenMatrix(data.X, data.features, data.input_index, has_index, data.positions, data)
    frame = as_frame(data)
    if frame is None:
        X = as_floats(data)
        rows = pd.RangeIndex(X.shape[0])
        return GivenMatrix(X, range(X.shape[1]), rows, False, np.arange(len(rows)))
    columns = [read_column(frame[name]) for name in frame]
    for name, column in zip(frame, columns, strict=True):
        if column.values is None or column.kind == "date":
            raise ValueError(
                column.problem
                or f"Column {quoted(name)} is not numeric. Leave it out, or pass prepare(data)."
            )
    X = np.column_stack([column.values for column in columns])
    has_index = isinstance(data, pd.DataFrame | pd.Series)
    return GivenMatrix(X, list(frame), frame.index, has_index, np.arange(len(frame)))
