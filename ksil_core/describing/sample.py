"""The rows that clusters are described from: all of them, or as many of each cluster."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ksil_core.arrays import Array, members, slices, values_a_row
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

    @property
    def is_partial(self) -> bool:
        """Whether any row of a cluster was passed over."""
        return bool((self.weights > 1).any())

    def count(self, mask: Array) -> Array:
        """Count the marked rows of each cluster."""
        return np.bincount(self.codes[mask], minlength=len(self.groups))


def sample_of(source: Any, codes: Array, n_clusters: int) -> Steps[Sample]:
    """Take every row of a small source. Of a large one, a small cluster still gives all its own."""
    matrix = matrix_of(source)
    width = table_of(source).shape[1] + (0 if matrix is None else values_a_row(matrix))
    budget = int(np.clip(MOST_VALUES / max(width, 1), FEWEST_ROWS, MOST_ROWS))
    whole = members(codes, n_clusters)
    sizes = np.array([len(rows) for rows in whole])
    most = budget if sizes.sum() <= budget else max(budget // n_clusters, FEWEST_OF_A_CLUSTER)
    groups: list[Array] = []
    for block in slices(n_clusters, CLUSTERS_A_STEP):
        yield 0
        groups += [at_most(rows, most) for rows in whole[block]]
    return Sample(groups, np.maximum(sizes / most, 1))


def at_most(rows: Array, most: int) -> Array:
    """Draw at random, since evenly spaced rows could fall in step with a sorted table."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
