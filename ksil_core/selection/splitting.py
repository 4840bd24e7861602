"""Split one cluster by k-means on its own rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import Array, Matrix
from ksil_core.data.matrix import read_matrix
from ksil_core.distances.metrics import unit_rows
from ksil_core.distances.points import Points
from ksil_core.selection.trial import fit_all_rows
from ksil_core.steps import Steps, finish


@dataclass(frozen=True, eq=False)
class Division:
    """A cluster as it was split."""

    of: tuple[Any, ...]  # the cluster's label, or those of a merge
    labels: tuple[Any, ...]  # the parts', from the largest down
    rows: Array  # the cluster's, in the prepared table
    codes: Array  # each row's part
    centers: Array
    spherical: bool  # whether the rows were taken at unit length


def split_rows(X: Matrix, n_parts: int) -> Steps[tuple[Array, Array] | None]:
    """Return each row's part and the parts' centres, or None if the rows are too few for it."""
    found = yield from fit_all_rows(Points(X), None, n_parts, 0)
    if found is None or len(np.unique(found[1])) < n_parts:
        return None
    return found[1].astype(np.intp), found[0].cluster_centers_


def new_labels(of: Any, count: int, taken: Sequence[Any]) -> tuple[Any, ...]:
    """Label parts by the next free numbers if all labels are numbers, or else as 'A 1', 'A 2'."""
    if all(isinstance(label, int) and not isinstance(label, bool) for label in taken):
        return tuple(range(first := max(-1, *taken) + 1, first + count))
    texts = (f"{of} {number}" for number in range(1, len(taken) + count + 1))
    return tuple(text for text in texts if text not in taken)[:count]


def relabel_rows(
    labels: pd.Series, positions: Array, parts: Sequence[Any], codes: Array
) -> pd.Series:
    """Give some rows their parts' labels, in a type that can hold those."""
    if isinstance(labels.dtype, pd.CategoricalDtype):
        labels = labels.cat.add_categories([e for e in parts if e not in labels.cat.categories])
    elif labels.dtype.kind in "iu":
        labels = labels.astype(np.int64 if isinstance(labels.dtype, np.dtype) else "Int64")
    else:
        labels = labels.copy() if labels.dtype.kind == "O" else labels.astype(object)
    labels.iloc[positions] = np.take(parts, codes).tolist()
    return labels


def split_labels(
    rows: Any, labels: pd.Series, of: Sequence[Any], parts: Sequence[Any], spherical: bool = False
) -> pd.Series:
    """Split a cluster as a widget does. Its ``to_code`` calls this.

    Parameters
    ----------
    rows : Dataset, matrix or tuple
        The rows as they were clustered. A tuple has a matrix and its rows' positions in the input.
    labels : Series
        One for each row of the input.
    of, parts : list
        The label of the cluster or those of a merge, and the labels to give its parts.
    spherical : bool
        Whether to take the rows at unit length.
    """
    X, positions = rows if isinstance(rows, tuple) else ((m := read_matrix(rows)).X, m.positions)
    inside = np.flatnonzero(labels.iloc[positions].isin(of))
    found = finish(split_rows(unit_rows(X[inside]) if spherical else X[inside], len(parts)))
    if found is None:
        raise ValueError(f"The cluster has too few distinct rows for {len(parts)} parts.")
    return relabel_rows(labels, positions[inside], parts, found[0])
