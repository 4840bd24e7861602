"""Read what is given beside the table: labels, fitted models and an embedding."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import Array, dense, scatter_into, spread_rows
from ksil_core.data.dataset import Dataset
from ksil_core.data.labels import by_index, line_up
from ksil_core.data.matrix import read_matrix
from ksil_core.data.overrides import check_columns
from ksil_core.data.prepared_models import own_copy
from ksil_core.data.sources import has_index, table_of
from ksil_core.models import is_model, labels_of_fit, prepares_rows
from ksil_core.scoring.model_columns import fitted_columns
from ksil_core.scoring.model_labels import labels_of_model

NAMED_LABELS = re.compile(r"(?i)cluster|label|segment|class|group|target|pred|kmeans|^y$")
USUAL_MAPS = ("X_umap", "X_tsne", "X_pca")  # scanpy's
FIRST_COMPARED = 50  # rows, which rule out nearly every column


@dataclass(frozen=True, eq=False)
class GivenLabels:
    """Labels on the input's index, copied, with the column or the model that they came from."""

    labels: pd.Series
    column: Any = None
    model: Any = None
    predicted: bool = False
    preparer: Any = None  # a copy of a model that prepares its rows: the user may refit theirs


def reserved_columns(
    source: Any, picking: bool, labelings: Sequence[Any], embedding: Any = None
) -> tuple[Any, ...]:
    """List the columns that hold labels or coordinates, and so must not be features.

    While features are picked automatically, that includes copies that were put in the table.
    """
    given, what = [each for each in labelings if each is not None], "labels, compare or embedding"
    names = [each for each in given if pd.api.types.is_scalar(each)]
    names += list(embedding) if is_names(embedding) else []
    if not isinstance(source, pd.DataFrame):
        if names and table_of(source).shape[1] == 0:
            raise ValueError(f"{names[0]!r} would name a column, but the data is not a DataFrame.")
        return tuple(check_columns(table_of(source), names, what)) if names else ()
    for each in given:
        if is_model(each) and picking:
            names += _copies_of_fit(source, each)
        elif pd.api.types.is_list_like(each):
            own = getattr(each, "name", None)
            copies = _copies(source, [name for name in source if picking or name == own], each)
            names += [name for name in copies if name == own or _holds_labels(source[name])]
    if picking and isinstance(embedding, pd.DataFrame):
        axes = [n for n in embedding if n in source and _copies(source, [n], embedding[n])]
        names += axes if set(source.select_dtypes("number")) - {*names, *axes} else []
    return tuple(check_columns(source, names, what)) if names else ()


def _copies_of_fit(frame: pd.DataFrame, model: Any) -> list[Any]:
    copies, fitted = _copies(frame, list(frame), labels_of_fit(model)), fitted_columns(model)
    if fitted is not None:
        return [name for name in copies if name not in fitted]
    return [name for name in copies if _holds_labels(frame[name])]


def _holds_labels(copy: pd.Series) -> bool:
    """Two clusters that split on a column of 0 and 1 equal it half of the time. More never do."""
    return copy.nunique() > 2 or bool(NAMED_LABELS.search(str(copy.name)))


def _copies(frame: pd.DataFrame, names: list[Any], values: Any) -> list[Any]:
    """Return those of the named columns that hold just these values, where both have one."""
    if isinstance(values, pd.Series) and values.index.is_unique and frame.index.is_unique:
        values = values.reindex(frame.index)
    flat = np.asarray(values, dtype=object).ravel()
    known = flat[pd.notna(flat)]

    def holds(column: pd.Series) -> bool:
        own, other = column.dropna(), known
        if len(flat) == len(column) and len(own) > len(column) / 2:  # then either may lack some
            both = column.notna().to_numpy() & pd.notna(flat)
            own, other = column[both], flat[both]
        parts = (slice(20), slice(None))  # the first few rule out nearly every column
        return len(other) > 0 and all(_are_same(own.iloc[at], other[at]) for at in parts)

    return [name for name in names if len(known) and holds(frame[name])]


def _are_same(first: Any, second: Any) -> bool:
    """Compare two runs of labels, as values or else as text: 1, 1.0 and "1" are one label."""
    one, other = np.asarray(first, dtype=object), np.asarray(second, dtype=object)
    if len(one) != len(other) or not all(map(pd.api.types.is_scalar, one[:1])):  # arrays in cells
        return False
    return np.array_equal(one, other) or all(
        str(a).removesuffix(".0") == str(b).removesuffix(".0")
        for a, b in zip(one, other, strict=True)
    )


def is_names(embedding: Any) -> bool:
    """Tell two column names from coordinates."""
    return isinstance(embedding, list | tuple) and all(map(pd.api.types.is_scalar, embedding))


def labels_of(given: Any, table: Any, dataset: Dataset, indexed: bool) -> GivenLabels:
    """Read labels of any accepted kind."""
    index = dataset.input_index
    if given is None:
        raise ValueError("Give labels, the name of a column or a model; got None.")
    if pd.api.types.is_scalar(given):
        return GivenLabels(table_of(table)[given], column=given)
    if is_model(given):
        labels, predicted = labels_of_model(given, table, dataset)
        preparer = own_copy(given) if prepares_rows(given) else None
        return GivenLabels(labels.copy(), None, given, predicted, preparer)
    return GivenLabels(line_up(given, index, indexed, dataset.positions).set_axis(index))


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
    elif is_names(embedding):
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


def copies_of(labels: pd.Series, table: pd.DataFrame, is_column: bool = False) -> list[Any]:
    """List the columns that equal a label for each row, as numbers or as text, if known."""
    known = labels.notna().to_numpy().nonzero()[0]
    if len(known) == 0:
        return []
    few, some = (
        known[spread_rows(len(known), FIRST_COMPARED)],
        known[spread_rows(len(known), 50_000)],
    )
    probed, expected = table.iloc[few].to_numpy(object), labels.iloc[few].to_numpy(object)
    copies = [
        name
        for name, cells in zip(table, probed.T, strict=True)
        if _is_copy(cells, expected) and _is_copy(table[name].iloc[some], labels.iloc[some])
    ]
    if (
        is_column
        or not copies
        or not _are_same(sorted(labels.iloc[some].unique(), key=str), [0, 1])
    ):
        return copies
    # Two clusters that split on a flag equal it half of the time, and it is their best trait.
    return [name for name in copies if name == labels.name or NAMED_LABELS.search(str(name))]


def _is_copy(column: Any, labels: Any) -> bool:
    known = np.asarray(pd.notna(column))
    return known.mean() > 0.5 and _are_same(column[known], labels[known])
