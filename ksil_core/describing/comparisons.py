"""Test each cluster against other rows, and keep its strongest traits (significant differences)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr

from ksil_core.arrays import Array, Matrix, dense, divisor, members, sum_by_cluster
from ksil_core.data.row_weights import effective_size
from ksil_core.describing.traits import Column, Trait

MOST_ROWS, FEWEST_ROWS = 50_000, 5_000  # in a sample; shares are then good to about 1%
FEWEST_OF_A_CLUSTER, MOST_VALUES = 50, 5_000_000
MOST_TRAITS = 6
ENOUGH_TRAITS = 2  # with this many traits of ordinary columns, embedding dimensions are dropped
ALPHA = 0.05  # the significance level per cluster, Bonferroni-corrected over the columns
LEAST_DIFFERENCE = 0.15  # between two shares, to be worth a reader's time
# A smaller difference is enough if one share is a multiple of the other, as with most words.
LEAST_RARE_DIFFERENCE, LEAST_RATIO = 0.05, 3
LOWER_WEIGHT = 0.5  # scales down traits of having less, which say less than having more


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows that clusters are described from: all of them, or a sample stratified by cluster."""

    rows: Array  # input positions, in the order of their clusters
    codes: Array  # each sampled row's cluster number
    weights: Array  # with a mean of 1 in each cluster
    multipliers: Array  # by cluster, the weight of the input that one sampled row stands for
    is_partial: bool

    def count(self, mask: Matrix, span: slice = slice(None)) -> Matrix:
        """Sum, by cluster, the weights of the rows that are True in each column of ``mask``."""
        return sum_by_cluster(mask, self.codes[span], len(self.multipliers), self.weights[span])


def draw_sample(codes: Array, n_clusters: int, width: float, weights: Array | None) -> Sample:
    """Sample each cluster, less as ``width`` (values per row) grows. Small ones are kept whole."""
    weights = np.ones(len(codes)) if weights is None else weights
    budget = int(np.clip(MOST_VALUES / max(width, 1), FEWEST_ROWS, MOST_ROWS))
    full = members(np.where(weights > 0, codes, -1), n_clusters)
    n_rows = sum(map(len, full))
    most = budget if n_rows <= budget else max(budget // n_clusters, FEWEST_OF_A_CLUSTER)
    groups = [subsample(rows, most) for rows in full]
    rows, sizes = np.concatenate(groups), np.array(list(map(len, groups)))
    within = np.concatenate([weights[own] * len(own) / weights[own].sum() for own in groups])
    multipliers = np.array([weights[own].sum() for own in full]) / divisor(sizes)
    return Sample(rows, codes[rows].astype(np.intp), within, multipliers, len(rows) < n_rows)


def subsample(rows: Array, most: int) -> Array:
    """Keep up to ``most`` rows, at random, since even spacing could alias with a sorted table."""
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


class _Candidate(NamedTuple):
    column: Column
    strength: float
    write: Callable[[], Trait]  # lazy, since few candidates are ever shown


class Comparisons:
    """Collects the candidate traits of each comparison of a cluster with other rows.

    With k clusters, comparison i is cluster i against the rest, and comparison k + i is cluster i
    against ``neighbors[i]``. Counts have a row per cluster, and shares one per comparison.
    """

    def __init__(self, sample: Sample, n_columns: int, neighbors: Array) -> None:
        n_clusters = len(sample.multipliers)
        self.sample, self.n_columns, self.neighbors = sample, n_columns, neighbors
        self.clusters = np.r_[np.arange(n_clusters), np.arange(len(neighbors))]
        self.is_rest = np.arange(len(self.clusters))[:, None] < n_clusters
        self.sizes = np.bincount(sample.codes, minlength=n_clusters)[:, None]
        squares = np.bincount(sample.codes, sample.weights**2, n_clusters)[:, None]
        self._design_effects = np.maximum(squares / divisor(self.sizes), 1)  # Kish, for weights
        self._candidates: list[list[_Candidate]] = [[] for _ in self.clusters]

    def sides(self, comparison: int) -> tuple[Array, Array]:
        """Return, by cluster, a row's weight on the comparison's own side and on its other side."""
        every, cluster = np.arange(len(self.sizes)), self.clusters[comparison]
        is_other = every != cluster if comparison < len(every) else every == self.neighbors[cluster]
        return every == cluster, self.sample.multipliers * is_other

    def _other_side(self, counts: Array) -> Array:
        weighted = (self.sample.multipliers * counts.T).T
        return np.concatenate([(weighted.sum(axis=0) - weighted).clip(0), weighted[self.neighbors]])

    def shares(self, counts: Matrix, known: Array) -> tuple[Array, Array]:
        """Divide counts by the ``known`` (not missing) rows, for the own and the other side."""
        own = (dense(counts) / divisor(known))[self.clusters]
        return own, self._other_side(dense(counts)) / divisor(self._other_side(known))

    def is_notable(self, own: Array, other: Array, known: Array, n_tests: int = 1) -> Array:
        """Mark the shares that differ widely and significantly, given ``n_tests`` per column."""
        difference = np.abs(own - other)
        is_multiple = np.maximum(own, other) >= LEAST_RATIO * np.minimum(own, other)
        hits = difference >= np.where(is_multiple, LEAST_RARE_DIFFERENCE, LEAST_DIFFERENCE)
        squares = self.sample.multipliers[:, None] * self._design_effects * known
        n_own = (known / self._design_effects)[self.clusters]
        n_other = effective_size(self._other_side(known), self._other_side(squares))
        tested = (each[hits] for each in np.broadcast_arrays(own, other, n_own, n_other))
        # By chance, P(ratio > x) is about 2 exp(-x), even at the best threshold of a number.
        least = np.log(2 * self.n_columns * n_tests / ALPHA)
        hits[hits] = _log_likelihood_ratio(*tested) > least
        return hits

    def add(
        self,
        strengths: Array,
        column: Callable[[int], Column],
        write: Callable[[int, int], Trait],
        most: int = MOST_TRAITS,
    ) -> None:
        """Keep each comparison's ``most`` best. ``write(comparison, at)`` makes the trait."""
        for comparison, row in enumerate(strengths.round(4)):
            hits = np.flatnonzero(row > 0)
            for at in hits[np.argsort(-row[hits], kind="stable")[:most]].tolist():
                candidate = _Candidate(column(at), float(row[at]), partial(write, comparison, at))
                self._candidates[comparison].append(candidate)

    def traits(self, comparison: int, most: int = MOST_TRAITS) -> tuple[Trait, ...]:
        """Return the strongest traits. Embedding dimensions go last; clustered columns win ties."""
        ranked = sorted(
            self._candidates[comparison],
            key=lambda each: (each.column.is_dimension, -each.strength, not each.column.clustered),
        )
        by_key: dict[object, int] = {}  # of near-copies, one that was clustered on speaks for all
        for at in sorted(range(len(ranked)), key=lambda at: not ranked[at].column.clustered):
            by_key.setdefault(ranked[at].column.key or at, at)
        best = [ranked[at] for at in sorted(by_key.values())[:most]]
        named = [each for each in best if not each.column.is_dimension]
        shown = named if len(named) >= ENOUGH_TRAITS else best
        return tuple(each.write()._replace(strength=each.strength) for each in shown)


def _log_likelihood_ratio(own: Array, other: Array, n_own: Array, n_other: Array) -> Array:
    """Compare two proportions by the G-test, which holds for rare values where a z-test fails."""
    pooled = np.clip((own * n_own + other * n_other) / divisor(n_own + n_other), 1e-12, 1 - 1e-12)
    shares = np.clip([own, other], 0, 1)
    divergences = rel_entr(shares, pooled) + rel_entr(1 - shares, 1 - pooled)
    return (n_own * divergences[0] + n_other * divergences[1]) * (n_own > 0) * (n_other > 0)
