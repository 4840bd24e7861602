"""The rows that clusters are described from: all of them, or as many of each cluster."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ksil_core.arrays import Array, members, slices, taken, values_a_row
from ksil_core.data.sources import matrix_of, table_of
from ksil_core.steps import Steps

MOST_ROWS, FEWEST_ROWS, FEWEST_OF_A_CLUSTER = 50_000, 5_000, 50
MOST_VALUES = 5_000_000
CLUSTERS_A_STEP = 100


@dataclass(frozen=True, eq=False)
class Sample:
    """Input positions, a cluster after another."""

    groups: list[Array]
    weights: Array  # how many of its cluster's rows a sampled row stands for
    is_partial: bool = False  # whether any row of a cluster was passed over
    row_weights: Array | None = None  # of `rows`, with a mean of 1 in each cluster

    @cached_property
    def rows(self) -> Array:
        """Every sampled position."""
        return np.concatenate(self.groups)

    @cached_property
    def sizes(self) -> Array:
        """The number of rows taken from each cluster."""
        return np.array([len(group) for group in self.groups])

    @cached_property
    def codes(self) -> Array:
        """The cluster of each of `rows`."""
        return np.repeat(np.arange(len(self.groups)), self.sizes)

    @cached_property
    def design_effects(self) -> Array:
        """How many of each cluster's rows are as sure as one unweighted row."""
        if self.row_weights is None:
            return np.ones(len(self.groups))
        squares = np.bincount(self.codes, self.row_weights**2, len(self.groups))
        return np.maximum(squares / np.maximum(self.sizes, 1), 1)

    def count(self, mask: Array) -> Array:
        """Count the marked rows of each cluster."""
        return np.bincount(self.codes[mask], taken(self.row_weights, mask), len(self.groups))


def sample_of(
    source: Any, codes: Array, n_clusters: int, weights: Array | None = None
) -> Steps[Sample]:
    """Take every row of a small source. Of a large one, a small cluster still gives all its own."""
    matrix = matrix_of(source)
    width = table_of(source).shape[1] + (0 if matrix is None else values_a_row(matrix))
    budget = int(np.clip(MOST_VALUES / max(width, 1), FEWEST_ROWS, MOST_ROWS))
    whole = members(codes if weights is None else np.where(weights > 0, codes, -1), n_clusters)
    sizes = np.array([len(rows) for rows in whole])
    most = budget if sizes.sum() <= budget else max(budget // n_clusters, FEWEST_OF_A_CLUSTER)
    groups: list[Array] = []
    for block in slices(n_clusters, CLUSTERS_A_STEP):
        yield 0
        groups += [at_most(rows, most) for rows in whole[block]]
    is_partial = bool((sizes > most).any())
    if weights is None:
        return Sample(groups, np.maximum(sizes / most, 1), is_partial)
    stands_for = [weights[rows].sum() / max(min(len(rows), most), 1) for rows in whole]
    within = [weights[rows] / weights[rows].sum() * len(rows) for rows in groups]
    return Sample(groups, np.array(stands_for), is_partial, np.concatenate(within))


def at_most(rows: Array, most: int) -> Array:
    """Draw at random, since evenly spaced rows could fall in step with a sorted table."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
