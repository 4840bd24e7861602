"""Compare each cluster with other rows, and keep the strongest differences that are significant."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr

from ksil_core.arrays import Array, Matrix, dense, members, nonzero, sum_by_cluster
from ksil_core.data.row_weights import effective_size
from ksil_core.describing.traits import Column, Trait

MOST_ROWS, FEWEST_ROWS = 50_000, 5_000  # of a sample, which gives shares to about a point
FEWEST_OF_A_CLUSTER, MOST_VALUES = 50, 5_000_000
MOST_TRAITS = 6
ENOUGH = 2  # traits with a meaning, beside which no dimension of an embedding is worth reading
CHANCE = 0.05  # of a false trait in a cluster, over all the columns
LEAST_DIFFERENCE = 0.15  # between two shares, to be worth a reader's time
# A smaller difference still tells where one share is a multiple of the other, as with most words.
LEAST_RARE_DIFFERENCE, LEAST_RATIO = 0.05, 3
LOWER_WEIGHT = 0.5  # what a cluster lacks says less about it than what it has


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows that clusters are described from: all of them, or a sample stratified by cluster."""

    rows: Array  # input positions, in the order of their clusters
    codes: Array
    weights: Array  # with a mean of 1 in each cluster
    multipliers: Array  # by cluster, the weight of the input that one sampled row stands for
    is_partial: bool

    def count(self, holds: Matrix, span: slice = slice(None)) -> Matrix:
        """Add up, by cluster, the weights of the rows that hold True in each column."""
        return sum_by_cluster(holds, self.codes[span], len(self.multipliers), self.weights[span])


def draw_sample(codes: Array, n_clusters: int, width: float, weights: Array | None) -> Sample:
    """Take fewer rows the more values each has. A small cluster still gives all of its own."""
    weights = np.ones(len(codes)) if weights is None else weights
    budget = int(np.clip(MOST_VALUES / max(width, 1), FEWEST_ROWS, MOST_ROWS))
    whole = members(np.where(weights > 0, codes, -1), n_clusters)
    n_rows = sum(map(len, whole))
    most = budget if n_rows <= budget else max(budget // n_clusters, FEWEST_OF_A_CLUSTER)
    groups = [subsample(rows, most) for rows in whole]
    rows, sizes = np.concatenate(groups), np.array(list(map(len, groups)))
    within = np.concatenate([weights[own] * len(own) / weights[own].sum() for own in groups])
    multipliers = np.array([weights[own].sum() for own in whole]) / nonzero(sizes)
    return Sample(rows, codes[rows].astype(np.intp), within, multipliers, len(rows) < n_rows)


def subsample(rows: Array, most: int) -> Array:
    """Draw at random, since evenly spaced rows could fall in step with a sorted table."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


class _Candidate(NamedTuple):
    column: Column
    strength: float
    write: Callable[[], Trait]  # put off, since few candidates are ever shown


class Comparisons:
    """Each cluster against all the rest and then, if ``neighbors`` has any, against its neighbour.

    Counts have a line for each cluster. Shares and strengths have one for each comparison.
    """

    def __init__(self, sample: Sample, n_columns: int, neighbors: Array) -> None:
        n_clusters = len(sample.multipliers)
        self.sample, self.n_columns, self.neighbors = sample, n_columns, neighbors
        self.clusters = np.r_[np.arange(n_clusters), np.arange(len(neighbors))]
        self.is_rest = np.arange(len(self.clusters))[:, None] < n_clusters
        self.sizes = np.bincount(sample.codes, minlength=n_clusters)[:, None]
        squares = np.bincount(sample.codes, sample.weights**2, n_clusters)[:, None]
        self._design_effects = np.maximum(squares / nonzero(self.sizes), 1)
        self._candidates: list[list[_Candidate]] = [[] for _ in self.clusters]

    def sides(self, comparison: int) -> tuple[Array, Array]:
        """Return what a row of each cluster weighs on the own side, and on the other."""
        every, cluster = np.arange(len(self.sizes)), self.clusters[comparison]
        is_other = every != cluster if comparison < len(every) else every == self.neighbors[cluster]
        return every == cluster, self.sample.multipliers * is_other

    def _other_side(self, counts: Array) -> Array:
        weighted = (self.sample.multipliers * counts.T).T
        return np.concatenate([(weighted.sum(axis=0) - weighted).clip(0), weighted[self.neighbors]])

    def shares(self, counts: Matrix, known: Array) -> tuple[Array, Array]:
        """Return the counts as shares of the ``known`` rows, on the own side and on the other."""
        own = (dense(counts) / nonzero(known))[self.clusters]
        return own, self._other_side(dense(counts)) / nonzero(self._other_side(known))

    def is_notable(self, own: Array, other: Array, known: Array, n_tests: int = 1) -> Array:
        """Tell which shares differ both widely and significantly, at ``n_tests`` a column."""
        difference = np.abs(own - other)
        is_multiple = np.maximum(own, other) >= LEAST_RATIO * np.minimum(own, other)
        found = difference >= np.where(is_multiple, LEAST_RARE_DIFFERENCE, LEAST_DIFFERENCE)
        squares = self.sample.multipliers[:, None] * self._design_effects * known
        n_own = (known / self._design_effects)[self.clusters]
        n_other = effective_size(self._other_side(known), self._other_side(squares))
        tested = (each[found] for each in np.broadcast_arrays(own, other, n_own, n_other))
        # The ratio's tail is about 2 exp(-ratio), also at the widest difference of distributions.
        least = np.log(2 * self.n_columns * n_tests / CHANCE)
        found[found] = _log_likelihood_ratio(*tested) > least
        return found

    def add(
        self,
        strengths: Array,
        column: Callable[[int], Column],
        write: Callable[[int, int], Trait],
        most: int = MOST_TRAITS,
    ) -> None:
        """Keep each comparison's ``most`` strongest. ``write`` takes it and a position."""
        for comparison, line in enumerate(strengths.round(4)):
            found = np.flatnonzero(line > 0)
            for at in found[np.argsort(-line[found], kind="stable")[:most]].tolist():
                candidate = _Candidate(column(at), float(line[at]), partial(write, comparison, at))
                self._candidates[comparison].append(candidate)

    def traits(self, comparison: int, most: int = MOST_TRAITS) -> tuple[Trait, ...]:
        """Write the strongest traits. Dimensions come last, and clustered columns win ties."""
        ranked = sorted(
            self._candidates[comparison],
            key=lambda each: (each.column.is_dimension, -each.strength, not each.column.clustered),
        )
        by_key: dict[object, _Candidate] = {}
        for at, each in enumerate(ranked):
            by_key.setdefault(each.column.key or at, each)
        best = list(by_key.values())[:most]
        named = [each for each in best if not each.column.is_dimension]
        shown = named if len(named) >= ENOUGH else best
        return tuple(each.write()._replace(strength=each.strength) for each in shown)


def _log_likelihood_ratio(own: Array, other: Array, n_own: Array, n_other: Array) -> Array:
    """Compare two proportions by the G-test, which holds for rare values where a z-test fails."""
    pooled = np.clip((own * n_own + other * n_other) / nonzero(n_own + n_other), 1e-12, 1 - 1e-12)
    shares = np.clip([own, other], 0, 1)
    divergences = rel_entr(shares, pooled) + rel_entr(1 - shares, 1 - pooled)
    return (n_own * divergences[0] + n_other * divergences[1]) * (n_own > 0) * (n_other > 0)
