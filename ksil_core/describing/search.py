"""Go through every column of a source for the traits of each cluster."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ksil_core.arrays import Array, spread_rows
from ksil_core.data.sources import columns_of, matrix_of, table_of
from ksil_core.describing.measures import Reading
from ksil_core.describing.sample import Sample
from ksil_core.describing.shortlist import Shortlist
from ksil_core.describing.subjects import dimensions, near_copies, short_names
from ksil_core.describing.tables import enter_column, enter_matrix
from ksil_core.describing.traits import Subject, Trait
from ksil_core.steps import Steps, part

MOST_TRAITS, PROBED_ROWS = 6, 50
Traits = list[tuple[Trait, ...]]


def search(
    source: Any,
    sample: Sample,
    reading: Reading,
    skipped: Collection[Any] = (),
    only: Collection[Any] | None = None,
    rivals: Array | None = None,
) -> Steps[tuple[Traits, Traits]]:
    """Return each cluster's traits against the rest, and its best, if any, against its rival."""
    table, X, clustered = table_of(source), matrix_of(source), reading.clustered
    unread = [name for name in table if name not in reading.readers]
    names = table.columns[_allowed(table.columns, [*skipped, *unread], only)]
    columns = pd.Index([]) if X is None else columns_of(source)
    # A gene may share its name with the column of labels.
    wanted = np.flatnonzero(_allowed(columns, [e for e in skipped if e not in table], only))
    n_columns, n_clusters = len(names) + len(wanted), len(sample.groups)
    if n_columns == 0 or np.count_nonzero(sample.sizes) < 2:
        return [()] * n_clusters, [()] * n_clusters
    shortlists = [Shortlist(sample, n_columns, MOST_TRAITS)]
    shortlists += [] if rivals is None else [Shortlist(sample, n_columns, 1, rivals)]

    copies, shorts = near_copies(table[names], sample), short_names(names)
    yield 0
    # Dimensions give way only where they have no names, or where the words that they stand for are.
    has_text = any(reading.readers[name].is_prose for name in names)
    few = sample.rows[spread_rows(len(sample.rows), PROBED_ROWS)]
    floats = table.iloc[few][names].select_dtypes(np.floating)
    dims = dimensions(floats.columns, floats.to_numpy(float, na_value=0))
    if X is not None and not sparse.issparse(X):
        dims |= dimensions(columns, X[few])

    def subject(column: Any, is_used: bool, short: str | None = None) -> Subject:
        is_position = isinstance(column, int | np.integer)
        name = f"column {column}" if is_position else str(column)
        label = reading.plan[column].label
        name, short = label or name, label or (name if is_position or short is None else short)
        is_dimension = column in dims and (has_text or is_position)
        return Subject(column, name, is_used, short, copies.get(column, ""), is_dimension)

    def of_matrix(at: int) -> Subject:
        return subject(columns[int(at)], columns[int(at)] in clustered)

    n_parts = len(names) + bool(len(wanted))
    for at, name in enumerate(names):
        about = subject(name, X is None and name in clustered, shorts[at])
        for _ in enter_column(shortlists, about, table[name], reading.readers[name]):
            yield at / n_parts
    if len(wanted):
        yield from part(enter_matrix(shortlists, X, wanted, of_matrix), len(names), n_parts)
    traits, contrasts = [], []
    for cluster in range(n_clusters):
        traits.append(shortlists[0].winners(cluster))
        contrasts.append(() if rivals is None else shortlists[1].winners(cluster))
        yield 1
    return traits, contrasts


def _allowed(columns: pd.Index, skipped: Collection[Any], only: Collection[Any] | None) -> Array:
    allowed = set(columns if only is None else only) - set(skipped)
    return np.array([name in allowed for name in columns.tolist()], dtype=bool)
