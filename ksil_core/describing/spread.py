"""Weighted values in order: their quantiles, their shares and their picture."""

from dataclasses import dataclass

import numpy as np

from ksil_core.arrays import Array

BINS = 16
SKEWED = 4  # the upper half is this many times as wide as the lower


@dataclass(frozen=True, eq=False)
class Spread:
    """Sorted values, and the share of the weight that lies before each and after the last."""

    values: Array
    reached: Array

    def quantile(self, share: float) -> float:
        """Return the first value by which a share of the weight is reached."""
        return float(self.values[np.searchsorted(self.reached, share) - 1])

    @property
    def median(self) -> float:
        """The middle value, or the mean of the middle two."""
        return self.quantile(0.5 - 1e-10) / 2 + self.quantile(0.5 + 1e-10) / 2

    @property
    def bulk(self) -> tuple[float, float]:
        """The range without the tails and far values."""
        low, first, third, high = map(self.quantile, (0.02, 0.25, 0.75, 0.98))
        reach = 3 * (third - first) or self.quantile(0.9) - self.quantile(0.1)
        return max(low, first - reach), min(high, third + reach)

    def up_to(self, value: float) -> float:
        """Return the share at or below a value."""
        return float(self.reached[np.searchsorted(self.values, value, "right")])

    def below(self, value: float) -> float:
        """Return the share below a value."""
        return float(self.reached[np.searchsorted(self.values, value)])


def spread_of(values: Array, weights: Array) -> Spread:
    """Weigh sorted values. Some must have weight."""
    kept = np.flatnonzero(weights > 0)
    sums = np.concatenate([[0], np.cumsum(weights[kept])])
    return Spread(values[kept], sums / sums[-1])


def histograms(own: Spread, other: Spread) -> tuple[Array, Array]:
    """Return both sides' shares in the same bins. The end bins take in whatever lies beyond."""
    edges = _inner_edges(own, other)
    first, second = (
        np.diff([0, *side.reached[np.searchsorted(side.values, edges)], 1]) for side in (own, other)
    )
    return first, second


def _inner_edges(own: Spread, other: Spread) -> Array:
    ends = (*own.bulk, *other.bulk)
    low, high = min(ends), max(ends)
    if low == high:
        low, high = min(own.values[0], other.values[0]), max(own.values[-1], other.values[-1])
    middle = min(own.median, other.median)
    whole = all((side.values[:200] % 1 == 0).all() for side in (own, other))
    if whole and high - low < 1.5 * BINS:
        return np.arange(np.floor(low), np.ceil(high)) + 0.5  # or empty bins would comb it
    if low >= 0 and high - middle > SKEWED * (middle - low) > 0:
        shift = max((middle - low) / 4 - low, 4.0 * whole)
        if high + shift > SKEWED * (low + shift):
            return np.geomspace(low + shift, high + shift, BINS + 1)[1:-1] - shift
    if whole and high - low < 6 * BINS:
        return np.arange(low, high, round((high - low) / BINS))[1:] - 0.5
    return np.linspace(low, high, BINS + 1)[1:-1]
