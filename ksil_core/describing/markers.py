"""Each cluster's markers: the columns that are most clearly raised in it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.sparsefuncs import mean_variance_axis

from ksil_core.arrays import Array, Matrix, dense, members
from ksil_core.data.columns.categories import MOST_LEVELS
from ksil_core.data.columns.reader import Line
from ksil_core.describing.measures import Measures

CLEAR_T = 2  # a cluster's first marker is its best, however weak, and the others must pass this


@dataclass(frozen=True, eq=False)
class Markers:
    """Some columns, with every cluster's first marker before any second one."""

    names: list[Any]
    owners: Array  # the cluster that each one marks
    means: Array  # clusters × markers
    shares: Array  # of the rows above 0 if they are counts, and else above the mean of all rows
    are_counts: bool
    caveats: tuple[str, ...] = ()

    def best(self, most: int, order: Array) -> Array:
        """Pick at most so many, in whole rounds, and sort them as their clusters are ordered."""
        rounds = np.array([np.sum(self.owners[:at] == own) for at, own in enumerate(self.owners)])
        kept = np.flatnonzero(rounds < (rounds[most] if most < len(rounds) else np.inf))
        return kept[np.argsort(np.argsort(order)[self.owners[kept]], kind="stable")]


def markers_of(
    measures: Measures, codes: Array, n_clusters: int, most: int, is_usable: Callable[[Any], bool]
) -> Markers:
    """Rank by Welch's t against the other rows, taking first what no cluster has more of."""
    X, names = _columns(measures, is_usable)
    groups = members(codes, n_clusters)
    sizes = np.array([[len(rows)] for rows in groups])
    means, spreads = np.swapaxes([_moments(X[rows]) for rows in groups], 0, 1)
    sums, squares, others = sizes * means, sizes * (spreads + means**2), sizes.sum() - sizes
    rest = (np.nansum(sums, axis=0) - sums) / others
    rest_spreads = ((np.nansum(squares, axis=0) - squares) / others - rest**2).clip(0)
    errors = np.sqrt(spreads / sizes + rest_spreads / others)
    is_raised = (means > rest) & ~np.isclose(means, rest, 1e-9, 0)
    t = np.where(is_raised, (means - rest) / (errors + 1e-12), 0)
    is_highest = means == np.fmax.reduce(means)
    ranked = np.lexsort((-t, ~is_highest))
    owners: dict[int, int] = {}
    # A cluster that is highest in nothing chooses last, among what is left.
    for turn in range(min(most, len(names))):
        is_clear = t > (CLEAR_T if turn else 0)
        for own in np.argsort(~is_highest.any(axis=1), kind="stable"):
            free = (at for at in ranked[own] if is_clear[own, at] and at not in owners)
            owners |= {at: own for at in [next(free, None)] if at is not None}
    if not owners:
        raise ValueError("No column is raised in any cluster, so there is no marker to draw.")
    values = dense(X[:, list(owners)]).astype(float)
    lowest = np.nanmin(values, axis=0)
    are_counts = bool((lowest >= 0).all() if sparse.issparse(X) else (lowest == 0).all())
    above = values > (0 if are_counts else np.nanmean(values[codes >= 0], axis=0))
    shares = [_moments(np.where(np.isnan(values), np.nan, above)[rows])[0] for rows in groups]
    found = [names[at] for at in owners], np.array(list(owners.values())), means[:, list(owners)]
    caveats = () if measures.weights is None else ("unweighted",)
    return Markers(*found, np.array(shares), are_counts, caveats)


def _columns(measures: Measures, is_usable: Callable[[Any], bool]) -> tuple[Matrix, list[Any]]:
    """Return the matrix if there is one, and else the table, with a column for each level."""
    if any(map(is_usable, measures.matrix_columns)):
        return measures.matrix, list(measures.matrix_columns)
    found = {}
    for each in (each for each in measures.of_table if is_usable(each.reader.column)):
        reader, values = each.reader, each.values
        if reader.is_nominal:
            for code, level in list(reader.names.items())[:MOST_LEVELS]:
                found[Line(reader.column, level).name] = np.where(
                    values >= 0, values == code, np.nan
                )
        else:
            found[reader.line.name] = values
    if not found:
        raise ValueError("No column holds numbers, flags or categories to draw.")
    return np.column_stack(list(found.values())), list(found)


def _moments(X: Matrix) -> tuple[Array, Array]:
    """Return each column's mean and variance over the values that it has."""
    if sparse.issparse(X):
        return mean_variance_axis(X.astype(np.float64), 0)
    known = np.ma.masked_invalid(X.astype(np.float64))
    return known.mean(axis=0).filled(np.nan), known.var(axis=0).filled(np.nan)
