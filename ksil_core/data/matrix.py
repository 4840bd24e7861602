"""Read data that is to be used exactly as given: every column, unscaled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import Array, Matrix
from ksil_core.data.dataset import Dataset
from ksil_core.data.inference.infer import as_numbers
from ksil_core.data.labels import Labeling, read_labels
from ksil_core.data.sources import has_index
from ksil_core.data.table import as_floats, as_frame, as_named, has_own_index


@dataclass(frozen=True, eq=False)
class GivenMatrix:
    """A matrix whose rows lie at ``positions`` of the input's ``index``."""

    X: Matrix
    features: Sequence[Any]
    index: pd.Index
    has_index: bool
    positions: Array
    dataset: Dataset | None = None
    excluded: tuple[int, ...] = ()

    def labeling(self, labels: Any, noise_label: Any = -1, lenient: bool = False) -> Labeling:
        """Encode labels of all the input's rows, or of just these."""
        return read_labels(
            labels, self.index, self.has_index, noise_label, self.positions, self.excluded, lenient
        )


def read_matrix(data: Any) -> GivenMatrix:
    """Read an array, a sparse matrix, an all-numeric frame or a `Dataset`."""
    if isinstance(data, GivenMatrix):
        return data
    if isinstance(data, Dataset):
        indexed = has_index(data.source)
        return GivenMatrix(
            data.X, data.features, data.input_index, indexed, data.positions, data, data.excluded
        )
    if (named := as_named(data)) is not None:
        positions = np.arange(len(named.index))
        return GivenMatrix(named.X, list(named.columns), named.index, True, positions)
    frame = as_frame(data)
    if frame is None:
        X = as_floats(data)
        rows = pd.RangeIndex(X.shape[0])
        return GivenMatrix(X, range(X.shape[1]), rows, False, np.arange(len(rows)))
    X = np.column_stack([as_numbers(column) for _, column in frame.items()])
    indexed = has_own_index(data)
    return GivenMatrix(X, list(frame), frame.index, indexed, np.arange(len(frame)))
