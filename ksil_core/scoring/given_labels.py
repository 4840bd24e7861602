"""Read the labels, models or embedding given with a table, and find the columns that copy them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import Array, dense, scatter_into, spaced_rows
from ksil_core.data.dataset import Dataset
from ksil_core.data.labels import align_labels, by_index
from ksil_core.data.matrix import read_matrix
from ksil_core.data.overrides import check_columns
from ksil_core.data.prepared_models import copy_model
from ksil_core.data.sources import has_index, table_of
from ksil_core.models import is_model, labels_of_fit, prepares_rows
from ksil_core.scoring.model_inputs import fitted_columns
from ksil_core.scoring.model_labels import labels_of_model

NAMED_LABELS = re.compile(r"(?i)cluster|label|segment|class|group|target|pred|kmeans|^y$")
USUAL_MAPS = ("X_umap", "X_tsne", "X_pca")  # scanpy's
COMPARED_ROWS = 50, 50_000  # a few rows rule out most columns, and more confirm a copy


@dataclass(frozen=True, eq=False)
class GivenLabels:
    """Labels on the input's index, copied, with the column or the model that they came from."""

    labels: pd.Series
    column: Any = None
    model: Any = None
    predicted: bool = False
    preparer: Any = None  # a copy of a model that transforms rows, as the user may refit theirs


def reserved_columns(
    source: Any, picking: bool, labelings: Sequence[Any], embedding: Any = None
) -> tuple[Any, ...]:
    """List the columns that hold labels or coordinates, and so must not be features.

    With ``picking`` (features are chosen automatically), that includes copies of them in the table.
    """
    given, what = [each for each in labelings if each is not None], "labels, compare or embedding"
    names = [each for each in given if pd.api.types.is_scalar(each)]
    names += list(embedding) if is_column_names(embedding) else []
    if not isinstance(source, pd.DataFrame):
        if names and table_of(source).shape[1] == 0:
            raise ValueError(f"{names[0]!r} would name a column, but the data is not a DataFrame.")
        return tuple(check_columns(table_of(source), names, what)) if names else ()
    for each in given:
        if is_model(each) and picking:
            fitted = fitted_columns(each)
            copies = copies_of(_as_column(labels_of_fit(each), source), source, fitted is not None)
            names += [name for name in copies if name not in (fitted or ())]
        elif pd.api.types.is_list_like(each):
            labels = _as_column(each, source)
            names += [name for name in copies_of(labels, source) if picking or name == labels.name]
    if picking and isinstance(embedding, pd.DataFrame):
        shared = embedding.columns.intersection(source.columns)
        axes = [n for n in shared if copies_of(_as_column(embedding[n], source), source[[n]])]
        # Coordinates stay features if the table has no other numbers.
        names += axes if set(source.select_dtypes("number")) - {*names, *axes} else []
    return tuple(check_columns(source, names, what)) if names else ()


def _as_column(values: Any, table: pd.DataFrame) -> pd.Series:
    """Return values as a Series, aligned with the table by index where that is possible."""
    if isinstance(values, pd.Series) and values.index.is_unique and table.index.is_unique:
        return values.reindex(table.index)
    name = None if isinstance(values, pd.DataFrame) else getattr(values, "name", None)
    return pd.Series(np.asarray(values, dtype=object).ravel(), name=name)


def copies_of(labels: pd.Series, table: pd.DataFrame, is_column: bool = False) -> list[Any]:
    """List the columns that equal the labels by position, ignoring missing values.

    Two clusters that split on a 0/1 column equal it half of the time. So such a column counts only
    if its name suggests labels, or if ``is_column`` says that the table is known to hold them.
    """
    if len(known := np.flatnonzero(labels.notna())) == 0:
        return []
    if len(labels) != len(table):  # a copy would have missing values in the unclustered rows
        columns = (table[[name]].dropna() for name in table.columns[table.count() == len(known)])
        return [name for each in columns for name in copies_of(labels.dropna(), each, is_column)]
    few, many = (known[spaced_rows(len(known), count)] for count in COMPARED_ROWS)
    probed, expected = table.iloc[few].to_numpy(object), labels.iloc[few].to_numpy(object)
    copies = [
        name
        for name, cells in zip(table, probed.T, strict=True)
        if _is_copy(cells, expected) and _is_copy(table[name].iloc[many], labels.iloc[many])
    ]
    if copies and not is_column and _are_same(sorted(labels.iloc[many].unique(), key=str), [0, 1]):
        return [name for name in copies if name == labels.name or NAMED_LABELS.search(str(name))]
    return copies


def _is_copy(column: Any, labels: Any) -> bool:
    known = np.asarray(pd.notna(column))
    return known.mean() > 0.5 and _are_same(column[known], labels[known])


def _are_same(first: Any, second: Any) -> bool:
    """Compare two sequences of labels, as values or else as text: 1, 1.0 and "1" are one label."""
    one, other = np.asarray(first, dtype=object), np.asarray(second, dtype=object)
    if len(one) != len(other) or not all(map(pd.api.types.is_scalar, one[:1])):  # arrays in cells
        return False
    return np.array_equal(one, other) or all(
        str(a).removesuffix(".0") == str(b).removesuffix(".0")
        for a, b in zip(one, other, strict=True)
    )


def is_column_names(embedding: Any) -> bool:
    """Tell whether an embedding is given as column names, rather than as coordinates."""
    return isinstance(embedding, list | tuple) and all(map(pd.api.types.is_scalar, embedding))


def labels_of(given: Any, table: Any, dataset: Dataset, indexed: bool) -> GivenLabels:
    """Read labels given as values, as a column's name or as a fitted model."""
    index = dataset.input_index
    if given is None:
        raise ValueError("Give labels, the name of a column or a model; got None.")
    if pd.api.types.is_scalar(given):
        return GivenLabels(table_of(table)[given], column=given)
    if is_model(given):
        labels, predicted = labels_of_model(given, table, dataset)
        preparer = copy_model(given) if prepares_rows(given) else None
        return GivenLabels(labels.copy(), None, given, predicted, preparer)
    return GivenLabels(align_labels(given, index, indexed, dataset.positions).set_axis(index))


def coordinates_of(embedding: Any, table: Any, dataset: Dataset) -> tuple[Array, tuple[str, str]]:
    """Copy the user's coordinates, given for all rows or the kept ones, in line with the input."""
    if isinstance(embedding, str):
        spaces = getattr(table, "spaces", {})
        if embedding not in spaces:
            raise ValueError(
                f"embedding={embedding!r} would name one of an AnnData's obsm, which are "
                f"{list(spaces)}. For a table, give the names of two columns."
            )
        title = embedding[2:].upper() if embedding in USUAL_MAPS else embedding
        names = [f"{title} {at}" for at in (1, 2)]
        embedding = pd.DataFrame(dense(spaces[embedding][:, :2]), table.index, names)
    elif is_column_names(embedding):
        embedding = table_of(table)[list(embedding)]
    n_rows, kept_only = table.shape[0], len(embedding) == len(dataset.positions)
    if isinstance(embedding, pd.DataFrame) and has_index(table):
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
