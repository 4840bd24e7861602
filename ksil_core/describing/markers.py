"""Each cluster's markers, as in marker genes: the columns that are most clearly higher in it."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ksil_core.arrays import Array, Matrix, dense
from ksil_core.data.columns.categories import MOST_LEVELS
from ksil_core.data.columns.reader import Line
from ksil_core.describing.profiles import memberships, moments_of
from ksil_core.describing.variables import Variables

LEAST_T = 2  # the t that a marker must exceed, except each cluster's first


@dataclass(frozen=True, eq=False)
class Markers:
    """The marker columns, ordered so that every cluster's first comes before any second."""

    names: list[Any]
    owners: Array  # the cluster that each one marks
    means: Array  # clusters × markers
    shares: Array  # of the rows above 0 if they are counts, and else above the mean of all rows
    are_counts: bool
    caveats: tuple[str, ...] = ()

    def best(self, most: int, order: Array) -> Array:
        """Pick up to ``most`` markers, equally many per cluster, sorted by cluster ``order``."""
        ranks = np.array([np.sum(self.owners[:at] == own) for at, own in enumerate(self.owners)])
        kept = np.flatnonzero(ranks < (ranks[most] if most < len(ranks) else np.inf))
        return kept[np.argsort(np.argsort(order)[self.owners[kept]], kind="stable")]


def markers_of(
    variables: Variables, codes: Array, n_clusters: int, most: int, usable: Container[Any]
) -> Markers:
    """Rank columns by Welch's t against the rest, first those in which the cluster is highest."""
    (X, names), groups = _columns(variables, usable), memberships(codes, n_clusters)
    own = moments_of(X, groups)[:, 0].transpose(0, 2, 1)  # (count, sum, squares) × k × columns
    sizes, sums, squares = np.stack([own, own.sum(axis=1, keepdims=True) - own], axis=1)
    sizes = np.where(sizes > 0, sizes, np.nan)
    means, rest = sums / sizes
    errors = np.sqrt(((squares / sizes - (sums / sizes) ** 2).clip(0) / sizes).sum(axis=0))
    is_raised = (means > rest) & ~np.isclose(means, rest, 1e-9, 0)
    t = np.where(is_raised, (means - rest) / (errors + 1e-12), 0)
    is_highest = means == np.fmax.reduce(means)
    ranked = np.lexsort((-t, ~is_highest))
    owners: dict[int, int] = {}  # from column to cluster
    # Clusters take turns to pick a free column. One that is highest in nothing picks last.
    for turn in range(min(most, len(names))):
        is_enough = t > (LEAST_T if turn else 0)
        for cluster in np.argsort(~is_highest.any(axis=1), kind="stable"):
            free = (at for at in ranked[cluster] if is_enough[cluster, at] and at not in owners)
            owners |= {at: cluster for at in [next(free, None)] if at is not None}
    if not owners:
        raise ValueError("No column is raised in any cluster, so there is no marker to draw.")
    values = dense(X[:, list(owners)]).astype(float)
    lowest = np.nanmin(values, axis=0)
    are_counts = bool((lowest >= 0).all() if sparse.issparse(X) else (lowest == 0).all())
    above = values > (0 if are_counts else np.nanmean(values[codes >= 0], axis=0))
    shares = (groups[0] @ above) / sizes[0][:, list(owners)]
    found = [names[at] for at in owners], np.array(list(owners.values())), means[:, list(owners)]
    caveats = () if variables.weights is None else ("unweighted",)
    return Markers(*found, shares, are_counts, caveats)


def _columns(variables: Variables, usable: Container[Any]) -> tuple[Matrix, list[Any]]:
    """Return the matrix if there is one, and else the table, with a column for each level."""
    if any(name in usable for name in variables.matrix_columns):
        return variables.matrix, list(variables.matrix_columns)
    found = {}
    for reader, values in (each for each in variables.of_table if each.reader.column in usable):
        if reader.is_nominal:
            for code, level in list(reader.names.items())[:MOST_LEVELS]:
                indicator = np.where(values >= 0, values == code, np.nan)
                found[Line(reader.column, level).name] = indicator
        else:
            found[reader.line.name] = values
    if not found:
        raise ValueError("No column holds numbers, flags or categories to draw.")
    return np.column_stack(list(found.values())), list(found)
