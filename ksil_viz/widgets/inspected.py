"""Read what a widget is given beside the table: labels, fitted models and an embedding."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ksil_core import Dataset
from ksil_core.arrays import Array, scatter_into, spread_rows
from ksil_core.data.features import check_columns
from ksil_core.data.labels import by_index, line_up
from ksil_core.data.matrix import read_matrix
from ksil_core.data.table import as_frame
from ksil_core.scoring.points import Points

PROBE_ROWS = 2_000
CLEARLY_BETTER = 1.25


def reserved_columns(
    data: Any, features: Any, labelings: Sequence[Any], embedding: Any = None
) -> list[Any]:
    """List the columns that hold labels or coordinates, and so must not be features."""
    frame = as_frame(data.source if isinstance(data, Dataset) else data)
    given = [each for each in labelings if each is not None]
    names = [each for each in given if pd.api.types.is_scalar(each)]
    names += list(embedding) if _is_names(embedding) else []
    if frame is None:
        if names:
            raise ValueError(f"{names[0]!r} would name a column, but the data is not a DataFrame.")
        return []
    # Labels or coordinates that were also put in the table would otherwise be picked as features.
    picking = features is None and not isinstance(data, Dataset)
    for each in given:
        values = _own_labels(each) if hasattr(each, "fit") else each
        if pd.api.types.is_list_like(values):
            own = [name for name in frame if picking or name == getattr(each, "name", None)]
            names += _copies(frame, own, values)
    if picking and isinstance(embedding, pd.DataFrame):
        axes = [n for n in embedding if n in frame and _copies(frame, [n], embedding[n])]
        names += axes if set(frame.select_dtypes("number")) - {*names, *axes} else []
    return check_columns(frame.columns, names, "labels, compare or embedding") if names else []


def _copies(frame: pd.DataFrame, names: list[Any], values: Any) -> list[Any]:
    """Give those of the named columns that hold just these values, gaps aside."""
    if isinstance(values, pd.Series) and values.index.is_unique and frame.index.is_unique:
        values = values.reindex(frame.index)
    flat = np.asarray(values, dtype=object).ravel()
    flat = flat[pd.notna(flat)]

    def holds(column: pd.Series) -> bool:
        known = column.dropna()
        parts = (slice(20), slice(None))  # the first few rule out nearly every column
        return all(np.array_equal(known.iloc[at].to_numpy(object), flat[at]) for at in parts)

    return [name for name in names if len(flat) and holds(frame[name])]


def _is_names(embedding: Any) -> bool:
    return isinstance(embedding, list | tuple) and all(map(pd.api.types.is_scalar, embedding))


def labels_of(given: Any, table: Any, dataset: Dataset, indexed: bool) -> pd.Series:
    """Copy labels of any accepted kind into a Series on the input's index."""
    if pd.api.types.is_scalar(given):
        given = table[given]
    elif hasattr(given, "fit"):
        given = _of_model(given, dataset)
    index = dataset.input_index
    return line_up(given, index, indexed, dataset.positions).set_axis(index)


def _own_labels(model: Any) -> Any:
    return getattr(model[-1] if hasattr(model, "steps") else model, "labels_", ())


def _of_model(model: Any, dataset: Dataset) -> pd.Series:
    """Give the labels of the model's fit if it was to these rows, else its predictions."""
    check_is_fitted(model)
    labels = np.asarray(_own_labels(model))
    whole = len(labels) == len(dataset.input_index)
    kept = labels[dataset.positions] if whole else labels
    if len(kept) == len(dataset.positions) and not _for_other_rows(model, kept, dataset):
        return pd.Series(labels, dataset.input_index) if whole else dataset.align(labels)
    if not hasattr(model, "predict"):
        raise ValueError(f"{type(model).__name__} was fitted to other rows, and cannot predict.")
    return dataset.align(_predict(model, dataset, slice(None)))


def _predict(model: Any, dataset: Dataset, rows: Any) -> Array:
    names = getattr(model, "feature_names_in_", None)
    X = dataset.X[rows] if names is None else dataset.source.iloc[dataset.positions[rows]][names]
    return model.predict(X)


def _for_other_rows(model: Any, labels: Array, dataset: Dataset) -> bool:
    """Tell a model of other rows, or of another order, from one fitted in another space.

    Both predict something else than their own labels, but only the first one's predictions
    describe the rows better than those labels do.
    """
    rows = spread_rows(len(labels), PROBE_ROWS)
    try:
        with warnings.catch_warnings(action="ignore"):
            predicted = _predict(model, dataset, rows)
    except (AttributeError, IndexError, KeyError, ValueError):  # it cannot be shown these rows
        return False
    points = Points(dataset.X[rows])
    return _explained(points, predicted) > CLEARLY_BETTER * _explained(points, labels[rows])


def _explained(points: Points, labels: Array) -> float:
    """Sum, over the features, the share of the variance that lies between the clusters."""
    codes = pd.factorize(labels, use_na_sentinel=False)[0]
    shares = np.bincount(codes) / len(codes)
    centers = points.means(codes, len(shares))
    between = shares @ (centers - shares @ centers) ** 2
    return float((between / np.where(points.variances > 0, points.variances, np.inf)).sum())


def coordinates_of(embedding: Any, table: Any, dataset: Dataset) -> tuple[Array, tuple[str, str]]:
    """Copy the user's coordinates, given for all rows or the kept ones, in line with the input."""
    if _is_names(embedding):
        embedding = table[list(embedding)]
    n_rows, kept_only = table.shape[0], len(embedding) == len(dataset.positions)
    if isinstance(embedding, pd.DataFrame) and isinstance(table, pd.DataFrame):
        embedding = by_index(embedding, dataset.index if kept_only else table.index, "embedding")
    given = read_matrix(embedding)
    if given.X.shape[1] != 2 or not (kept_only or len(given.X) == n_rows):
        raise ValueError(f"embedding must have shape ({n_rows}, 2); got {given.X.shape}.")
    rows = dataset.positions if kept_only else np.arange(n_rows)
    axes = [scatter_into(axis.astype(np.float64), rows, n_rows, np.nan) for axis in given.X.T]
    first, second = (
        name if isinstance(name, str) else f"embedding {at}"
        for at, name in enumerate(given.features, 1)
    )
    return np.column_stack(axes), (first, second)
