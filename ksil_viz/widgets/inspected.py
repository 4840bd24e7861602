"""Read what the inspector is given beside the table: named columns, models and an embedding."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ksil_core import Dataset
from ksil_core.data.features import check_columns
from ksil_core.data.labels import by_index
from ksil_core.data.matrix import read_matrix
from ksil_viz.geometry.projection import Projection, given_plane


def named_columns(
    frame: pd.DataFrame | None, labelings: Sequence[Any], embedding: Any
) -> list[Any]:
    """List the columns that hold labels or coordinates, and so must not be features."""
    names = [given for given in labelings if given is not None and pd.api.types.is_scalar(given)]
    names += list(embedding) if _is_names(embedding) else []
    if frame is None:
        if names:
            raise ValueError(f"{names[0]!r} would name a column, but the data is not a DataFrame.")
        return []
    # Passing data["cluster"] means the same as naming it.
    names += [
        given.name
        for given in labelings
        if isinstance(given, pd.Series)
        and given.name in frame.columns
        and given.sort_index().equals(frame[given.name].sort_index())
    ]
    return check_columns(frame.columns, names, "labels, compare or embedding") if names else []


def _is_names(embedding: Any) -> bool:
    return isinstance(embedding, list | tuple) and all(map(pd.api.types.is_scalar, embedding))


def of_model(model: Any, dataset: Dataset) -> pd.Series:
    """Give a fitted clusterer's labels, on the input's index."""
    check_is_fitted(model)
    labels = getattr(model[-1] if hasattr(model, "steps") else model, "labels_", ())
    if len(labels) == len(dataset.input_index):
        return pd.Series(labels, dataset.input_index)
    if len(labels) == len(dataset.positions):
        return dataset.align(labels)
    if not hasattr(model, "predict"):
        raise ValueError(f"{type(model).__name__} was fitted to other rows, and cannot predict.")
    names = getattr(model, "feature_names_in_", None)
    rows = dataset.X if names is None else dataset.source.iloc[dataset.positions][names]
    return dataset.align(model.predict(rows))


def own_plane(embedding: Any, table: Any, dataset: Dataset) -> Projection:
    """Line up the user's coordinates, given for every input row or for the kept ones."""
    if _is_names(embedding):
        embedding = table[list(embedding)]
    kept_only = len(embedding) == len(dataset.positions)
    if isinstance(embedding, pd.DataFrame) and isinstance(table, pd.DataFrame):
        embedding = by_index(embedding, dataset.index if kept_only else table.index, "embedding")
    given = read_matrix(embedding)
    if given.X.shape[1] != 2 or not (kept_only or len(given.X) == table.shape[0]):
        raise ValueError(f"embedding must have shape ({table.shape[0]}, 2); got {given.X.shape}.")
    points = np.asarray(given.X if kept_only else given.X[dataset.positions], dtype=np.float64)
    if not np.isfinite(points).all():
        raise ValueError("embedding has a missing or infinite value for a row that is scored.")
    first, second = (
        name if isinstance(name, str) else f"embedding {at}"
        for at, name in enumerate(given.features, 1)
    )
    return given_plane(points, (first, second))
