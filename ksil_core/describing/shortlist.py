"""Keep each cluster's strongest traits that are no chance, and word only those."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import rel_entr

from ksil_core.arrays import Array, Matrix, dense
from ksil_core.describing.sample import Sample
from ksil_core.describing.traits import Subject, Trait
from ksil_core.wording import percent

ENOUGH = 2  # traits with a meaning, beside which no dimension is worth reading
CHANCE = 0.05  # of a false trait in a cluster, over all the columns
LEAST_DIFFERENCE = 0.15
# A smaller difference still tells where one share is a multiple of the other, as with most words.
LEAST_RARE_DIFFERENCE, LEAST_RATIO = 0.05, 3
LOWERED = 0.5  # what a cluster lacks says less about it than what it has


def is_large(own: Array, other: Array) -> Array:
    """Tell which differences are worth a reader's time."""
    difference = np.abs(own - other)
    multiple = np.maximum(own, other) >= LEAST_RATIO * np.minimum(own, other)
    return (difference >= LEAST_DIFFERENCE) | (multiple & (difference >= LEAST_RARE_DIFFERENCE))


def is_sure(own: Array, other: Array, n_own: Array, n_other: Array, n_tests: int) -> Array:
    """Test by the likelihood ratio, which holds for rare values where a z-test does not.

    Its tail is about ``2 exp(-ratio)``, also at the widest difference between two distributions.
    """
    pooled = (own * n_own + other * n_other) / np.maximum(n_own + n_other, 1)
    ratio = n_own * _divergence(own, pooled) + n_other * _divergence(other, pooled)
    return (n_own > 0) & (n_other > 0) & (ratio > np.log(2 * n_tests / CHANCE))


def _divergence(share: Array, pooled: Array) -> Array:
    share, pooled = np.clip(share, 0, 1), np.clip(pooled, 1e-12, 1 - 1e-12)
    return rel_entr(share, pooled) + rel_entr(1 - share, 1 - pooled)


class _Entry(NamedTuple):
    rank: tuple[bool, float, bool]
    word: str
    tell: Callable[[], Trait]


class Shortlist:
    """Sets each cluster against all the others or, given ``rivals``, against one."""

    def __init__(
        self, sample: Sample, n_columns: int, places: int, rivals: Array | None = None
    ) -> None:
        self.sample, self.n_columns, self.places, self.rivals = sample, n_columns, places, rivals
        self.where = "in the rest" if rivals is None else "there"
        self._leaders: list[list[_Entry]] = [[] for _ in sample.groups]

    def weights_against(self, cluster: int) -> Array:
        """Return the weight of each cluster's rows on the other side."""
        every = np.arange(len(self.sample.groups))
        if self.rivals is None:
            return self.sample.weights * (every != cluster)
        return 1.0 * (every == self.rivals[cluster])

    def other(self, counts: Matrix, total: Array, block: slice = slice(None)) -> Array:
        """Return the other side's weighted counts. ``total`` is that of all the clusters."""
        weights = self.sample.weights[:, None]
        if self.rivals is None:
            return np.maximum(total - weights[block] * dense(counts[block]), 0)
        return weights[self.rivals[block]] * dense(counts[self.rivals[block]])

    def other_sizes(self, known: Array) -> tuple[Array, Array]:
        """Return the other side's weight, and the number of equal rows that it is as sure as."""
        weights = self.sample.weights
        if self.rivals is None:
            weight, squares = (each.sum() - each for each in (weights * known, weights**2 * known))
            return np.maximum(weight, 1), weight**2 / np.maximum(squares, 1)
        return np.maximum(weights * known, 1)[self.rivals], known[self.rivals]

    def shares(self, own: float, other: float) -> str:
        """Write "in 82%, against 11%"."""
        # Weighted sums leave a trace where there should be exactly none or all.
        first, second = (percent(round(float(share), 9)) for share in (own, other))
        return f"in {first}, against {second}"

    def enter(
        self, cluster: int, strength: float, subject: Subject, tell: Callable[[], Trait], word: str
    ) -> None:
        """Offer a trait. A ``word`` takes only one place, as do a column's near-copies.

        An embedding's dimensions come last, and a tie goes to a clustered column.
        """
        rank = subject.is_dimension, -round(float(strength), 4), not subject.clustered
        leaders, word = self._leaders[cluster], word or subject.copies
        twin = next((each for each in leaders if word and each.word == word), None)
        to_beat = twin or (leaders[-1] if len(leaders) == self.places else None)
        if to_beat is None or rank < to_beat.rank:
            kept = [each for each in leaders if each is not to_beat]
            leaders[:] = sorted([*kept, _Entry(rank, word, tell)], key=lambda each: each.rank)

    def winners(self, cluster: int) -> tuple[Trait, ...]:
        """Word a cluster's traits, the strongest first."""
        leaders = self._leaders[cluster]
        meant = [each for each in leaders if not each.rank[0]]
        told = meant if len(meant) >= ENOUGH else leaders
        return tuple(replace(each.tell(), where=self.where) for each in told)
