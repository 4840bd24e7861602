"""Find traits (how a cluster differs) in numeric columns, by the Kolmogorov-Smirnov statistic.

That is the widest difference between two CDFs. It uses only ranks, so outliers do no harm.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from ksil_core.arrays import Array
from ksil_core.data.figures import MOST_DIGITS, Unit
from ksil_core.describing.comparisons import LEAST_DIFFERENCE, Comparisons, Sample
from ksil_core.describing.proportions import add_levels, as_percent
from ksil_core.describing.traits import Column, Trait

QUANTILES = 64  # at which the CDFs are compared, which finds a difference to within 2%
TWO_SIDED = 0.7  # a cluster is "mid" if the CDFs differ both ways, by at least this ratio
TOLERANCE = 0.02  # the share of rows that a rounder threshold may move across
BINS = 16
SKEWED = 4  # the upper half is this many times as wide as the lower
NO_UNIT = Unit()


class Distribution(NamedTuple):
    """A weighted empirical CDF: sorted values, and the share of weight before each, then 1."""

    values: Array
    cumulative: Array

    def quantile(self, share: float) -> float:
        """Return the first value by which a share of the weight is reached."""
        return float(self.values[np.searchsorted(self.cumulative, share) - 1])

    @property
    def median(self) -> float:
        """The middle value, or the mean of the middle two."""
        return self.quantile(0.5 - 1e-10) / 2 + self.quantile(0.5 + 1e-10) / 2

    @property
    def bulk(self) -> tuple[float, float]:
        """The range without the tails and outliers."""
        low, q1, q3, high = map(self.quantile, (0.02, 0.25, 0.75, 0.98))
        whisker = 3 * (q3 - q1) or self.quantile(0.9) - self.quantile(0.1)
        return max(low, q1 - whisker), min(high, q3 + whisker)

    def up_to(self, value: float) -> float:
        """Return the share at or below a value."""
        return float(self.cumulative[np.searchsorted(self.values, value, "right")])

    def below(self, value: float | Array) -> Array:
        """Return the share below a value, or below each of several."""
        return self.cumulative[np.searchsorted(self.values, value)]


def _distribution(values: Array, weights: Array) -> Distribution:
    """Build the CDF of sorted values. At least one must have a positive weight."""
    kept = np.flatnonzero((weights > 0) & ~np.isnan(values))
    sums = np.concatenate([[0], np.cumsum(weights[kept])])
    return Distribution(values[kept].astype(np.float64), sums / sums[-1])


def add_numeric(
    comparisons: Comparisons,
    column: Callable[[int], Column],
    values: Array,
    unit: Unit = NO_UNIT,
    lower: float = 1,
    is_sparse: bool = False,
) -> None:
    """Add candidate traits. ``values`` is columns × rows; ``lower`` scales traits of being low."""
    sample, order = comparisons.sample, np.argsort(values, axis=1)
    ordered = np.take_along_axis(values, order, 1)
    ends, counts = _cumulative_counts(sample, ordered, order)
    own, other = comparisons.shares(counts, counts[..., -1:])  # the CDFs
    diffs = other - own  # positive where the cluster lies higher
    up, down, at_up, at_down = diffs.max(2), -diffs.min(2), diffs.argmax(2), diffs.argmin(2)
    best = np.where(up >= down, at_up, at_down)
    own, other = (1 - np.take_along_axis(e, best[..., None], 2)[..., 0] for e in (own, other))
    greater, lesser = np.maximum(up, down), np.minimum(up, down)
    is_mid = (lesser >= TWO_SIDED * greater) & (lesser >= LEAST_DIFFERENCE) & (at_up < at_down)
    factors = np.where((up >= down) & ~is_mid | ~comparisons.is_rest, 1, lower)
    strengths = (greater + is_mid * lesser / 2) * factors
    strengths *= comparisons.is_notable(own, other, counts[..., -1])
    if unit in (NO_UNIT, Unit("year")) and not is_sparse:  # treat two values as categories
        for at in np.flatnonzero((ordered[:, 1:] > ordered[:, :-1]).sum(axis=1) == 1).tolist():
            codes, levels = pd.factorize(values[at])
            add_levels(comparisons, column(at), codes, [f"{each:.10g}" for each in levels])
            strengths[:, at] = 0

    def write(comparison: int, at: int) -> Trait:
        vals, codes, weights = ordered[at], sample.codes[order[at]], sample.weights[order[at]]
        sides = comparisons.sides(comparison)
        own, other = (_distribution(vals, weights * each[codes]) for each in sides)
        if is_mid[comparison, at]:
            return _range_trait(column(at), unit, own, other)
        threshold = float(vals[ends[at, best[comparison, at]] - 1])
        is_higher = own.up_to(threshold) < other.up_to(threshold)
        degree = (("low", "high"), ("early", "late"))[unit.is_time][is_higher]
        tag = column(at).tag("mid" if _is_exceeded(vals, codes, own, is_higher) else degree)
        tag = column(at).short if is_sparse and is_higher else tag
        return _shift_trait(column(at), unit, own, other, threshold, tag, is_sparse)

    comparisons.add(strengths, column, write)


def _cumulative_counts(sample: Sample, ordered: Array, order: Array) -> tuple[Array, Array]:
    """Choose thresholds in each sorted column, the last being its maximum.

    Return how many values lie at or below each: overall, and as clusters × columns × thresholds.
    """
    (n_columns, n_rows), n_clusters = ordered.shape, len(sample.multipliers)
    last = np.maximum((~np.isnan(ordered)).sum(axis=1, keepdims=True) - 1, 0)
    tails = 2 ** np.arange(max(n_rows // QUANTILES, 1).bit_length())  # for tiny, far clusters
    quantiles = last * np.arange(QUANTILES + 1) // QUANTILES
    places = np.c_[quantiles, np.minimum(tails - 1, last), np.maximum(last - tails, 0)]
    ends = np.empty((n_columns, 2, places.shape[1]), np.intp)
    for at, vals in enumerate(ordered):
        ends[at] = [vals.searchsorted(vals[places[at]], side) for side in ("left", "right")]
    # A run of ties gets a threshold on both sides: [:, 0] is its start, and [:, 1] its end.
    ends[:, 0] = np.where((ends[:, 0] < places) & (ends[:, 0] > 0), ends[:, 0], ends[:, 1])
    ends = np.sort(ends.reshape(n_columns, -1)) * ~np.isnan(ordered[:, :1])
    ends = ends[:, np.diff(ends, prepend=-1).any(axis=0)]
    sizes = np.diff(ends, prepend=0, append=n_rows)  # the last bin takes the missing values
    bins = np.repeat(np.arange(sizes.size), sizes.ravel())
    cells, weights = sample.codes[order].ravel() * sizes.size + bins, sample.weights[order].ravel()
    counts = np.bincount(cells, weights, n_clusters * sizes.size).reshape(n_clusters, n_columns, -1)
    return ends, counts[..., :-1].cumsum(axis=2)


def _is_exceeded(values: Array, codes: Array, own: Distribution, is_higher: bool) -> bool:
    """Tell whether most of another sizeable cluster is more extreme, which makes this "mid"."""
    is_beyond = values > own.quantile(0.98) if is_higher else values < own.quantile(0.02)
    beyond, sizes = np.bincount(codes, is_beyond), np.bincount(codes, ~np.isnan(values))
    return bool(((beyond > sizes / 2) & (sizes > TOLERANCE * sizes.sum())).any())


def _range_trait(column: Column, unit: Unit, own: Distribution, other: Distribution) -> Trait:
    """Give the 5th to 95th percentile of a cluster that has other rows on both sides."""
    low, first = _round_threshold(unit, own.quantile(0.05), own, other)
    high, second = _round_threshold(unit, own.quantile(0.95), own, other)
    shares = (float(side.up_to(high) - side.below(low)) for side in (own, other))
    detail = _with_shares(f"is {first}" if low == high else f"is {first} to {second}", *shares)
    return Trait(column, detail, *_histograms(own, other), column.tag("mid"))


def _shift_trait(
    column: Column,
    unit: Unit,
    own: Distribution,
    other: Distribution,
    threshold: float,
    tag: str,
    is_sparse: bool,
) -> Trait:
    """Word a shift: as shares above 0 if mostly zeros, else medians, else shares above a value."""
    diff, zeros = other.up_to(threshold) - own.up_to(threshold), (own.up_to(0), other.up_to(0))
    is_mostly_zero = (max if is_sparse else min)(zeros) > 0.5
    starts_at_zero = min(own.values[0], other.values[0]) == 0
    if starts_at_zero and is_mostly_zero and (zeros[1] - zeros[0]) / diff >= 0.75:
        shares = 1 - zeros[0], 1 - zeros[1]
        detail = _with_shares("is present" if is_sparse else "is above 0", *shares)
        return Trait(column, detail, shares[:1], shares[1:], tag)
    if _medians_differ(own, other, diff):
        detail = ", against ".join(unit.pair(own.median, other.median))
        return Trait(column, detail, *_histograms(own, other), tag, is_median=True)
    threshold, text = _round_threshold(unit, threshold, own, other)
    claim = f"is {'after' if unit.is_time else 'above'} {text}"
    detail = _with_shares(claim, 1 - own.up_to(threshold), 1 - other.up_to(threshold))
    return Trait(column, detail, *_histograms(own, other), tag)


def _with_shares(claim: str, own: float, other: float) -> str:
    return f"{claim} in {as_percent(own)}, against {as_percent(other)}"


def _medians_differ(own: Distribution, other: Distribution, diff: float) -> bool:
    """Tell whether the medians show the difference, which may lie in a tail or within one step."""
    halfway = own.median / 2 + other.median / 2
    shown = other.up_to(halfway) - own.up_to(halfway)
    beyond = 0.5 - (own.up_to(other.median) + own.below(other.median)) / 2
    is_clear = shown / diff >= 0.4 and beyond * np.sign(diff) >= 0.55 * min(abs(diff), 0.6)
    return is_clear and own.median != other.median


def _round_threshold(unit: Unit, threshold: float, *sides: Distribution) -> tuple[float, str]:
    """Find and write the roundest value that divides the rows nearly as ``threshold`` does."""
    for digits in range(2, MOST_DIGITS + 1):
        near = unit.rounded(threshold, digits)
        if all(abs(side.up_to(near) - side.up_to(threshold)) <= TOLERANCE for side in sides):
            break
    return near, unit.write(near, digits)


def _histograms(own: Distribution, other: Distribution) -> tuple[list[float], list[float]]:
    """Return both sides' shares in the same bins. The end bins take in whatever lies beyond."""
    edges = _inner_edges(own, other)
    first, second = (np.diff([0, *side.below(edges), 1]).tolist() for side in (own, other))
    return first, second


def _inner_edges(own: Distribution, other: Distribution) -> Array:
    """Choose bin edges: log-spaced for a long tail, and at half-integers for integer data."""
    ends = (*own.bulk, *other.bulk)
    low, high = min(ends), max(ends)
    if low == high:
        low, high = min(own.values[0], other.values[0]), max(own.values[-1], other.values[-1])
    middle = min(own.median, other.median)
    is_integer = all((side.values[:200] % 1 == 0).all() for side in (own, other))
    if is_integer and high - low < 1.5 * BINS:
        return np.arange(np.floor(low), np.ceil(high)) + 0.5  # one bin per integer
    if low >= 0 and high - middle > SKEWED * (middle - low) > 0:
        shift = max((middle - low) / 4 - low, 4.0 * is_integer)
        if high + shift > SKEWED * (low + shift):
            return np.geomspace(low + shift, high + shift, BINS + 1)[1:-1] - shift
    if is_integer and high - low < 6 * BINS:
        return np.arange(low, high, round((high - low) / BINS))[1:] - 0.5
    return np.linspace(low, high, BINS + 1)[1:-1]
