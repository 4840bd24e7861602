"""Read data that is to be used exactly as given: every column, unscaled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ksil_core.arrays import Array, Matrix
from ksil_core.data.dataset import Dataset
from ksil_core.data.inference.infer import as_numbers
from ksil_core.data.labels import Labeling, read_labels
from ksil_core.data.named import NamedMatrix
from ksil_core.data.row_weights import read_row_weights
from ksil_core.data.sources import has_index, index_of, matrix_of
from ksil_core.data.table import as_source, has_own_index


@dataclass(frozen=True, eq=False)
class GivenMatrix:
    """A matrix to be scored unchanged. ``positions`` locates its rows in the input ``index``."""

    X: Matrix
    features: Sequence[Any]
    index: pd.Index
    has_index: bool  # whether a Series of labels is aligned by index, rather than by position
    positions: Array
    dataset: Dataset | None = None  # if `X` is that dataset's own matrix
    excluded: tuple[int, ...] = ()
    weights: Array | None = None  # of the input's rows

    def with_values(self, X: Matrix, features: Sequence[Any]) -> Self:
        """Return the same rows in another space, such as after a Pipeline's transformers."""
        return replace(self, X=X, features=features, dataset=None)

    def labeling(self, labels: Any, noise_label: Any = -1, lenient: bool = False) -> Labeling:
        """Encode labels, which cover either all the input's rows or just those of `X`."""
        rows = self.positions, self.excluded, self.weights
        return read_labels(labels, self.index, self.has_index, noise_label, *rows, lenient)


def without_weights(data: Any, sample_weight: Any) -> tuple[Any, Array | None]:
    """Return the data without any column that ``sample_weight`` names, and each row's weight."""
    if sample_weight is None:
        return data, data.row_weights if isinstance(data, Dataset) else None
    if isinstance(data, Dataset):
        return data, read_row_weights(data.source, sample_weight, data.excluded, data.positions)
    weights = read_row_weights(source := as_source(data), sample_weight)
    is_column = isinstance(source, pd.DataFrame) and pd.api.types.is_scalar(sample_weight)
    return source.drop(columns=sample_weight) if is_column else data, weights


def read_matrix(data: Any, sample_weight: Any = None) -> GivenMatrix:
    """Read an array, a sparse matrix, an all-numeric frame or a `Dataset`."""
    if sample_weight is not None:
        data, weights = without_weights(data, sample_weight)
        return replace(read_matrix(data), weights=weights)
    if isinstance(data, GivenMatrix):
        return data
    if isinstance(data, Dataset):
        rows = data.input_index, has_index(data.source), data.positions
        return GivenMatrix(data.X, data.features, *rows, data, data.excluded, data.row_weights)
    source = as_source(data)
    if (X := matrix_of(source)) is None:
        X = np.column_stack([as_numbers(column) for _, column in source.items()])
    features = list(source.columns) if has_index(source) else range(X.shape[1])
    indexed = has_own_index(data) or isinstance(source, NamedMatrix)
    return GivenMatrix(X, features, index_of(source), indexed, np.arange(X.shape[0]))
