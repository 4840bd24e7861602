"""Traits of a column of numbers. Only their order counts, so skew and far values do no harm."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ksil_core.arrays import Array, spread_rows
from ksil_core.data.figures import MOST_DIGITS, Unit
from ksil_core.describing.sample import Sample
from ksil_core.describing.shortlist import LEAST_DIFFERENCE, Shortlist, is_large, is_sure
from ksil_core.describing.traits import Subject, Trait

CUTS = 64
TWO_SIDED = 0.7  # a cluster lies amid the rest if it leads one way by this share of the other
NEARLY = 0.02  # the share of rows that a rounder cut may move across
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
        whisker = 3 * (third - first) or self.quantile(0.9) - self.quantile(0.1)
        return max(low, first - whisker), min(high, third + whisker)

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
    first, second = (side.reached[np.searchsorted(side.values, edges)] for side in (own, other))
    return np.diff([0, *first, 1]), np.diff([0, *second, 1])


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


@dataclass(frozen=True, eq=False)
class Quantity:
    """A column's known values in order, with the cluster of each."""

    subject: Subject
    values: Array
    codes: Array
    unit: Unit = field(default_factory=Unit)
    lowered: float = 1.0
    sparse: bool = False


def in_order(sample: Sample, values: Array) -> tuple[Array, Array]:
    """Sort the sample's finite values, and their clusters with them."""
    known = np.flatnonzero(np.isfinite(values))
    order = known[np.argsort(values[known])]
    return values[order].astype(np.float64), sample.codes[order].astype(np.int16)


def enter_quantity(shortlists: Sequence[Shortlist], quantity: Quantity) -> None:
    """Offer the column to each cluster that some cut through it sets apart."""
    values, sample = quantity.values, shortlists[0].sample
    if len(values) == 0 or values[0] == values[-1]:
        return
    cuts, counts = _counts_up_to(quantity, len(sample.groups))
    known, total, every = counts[:, -1], sample.weights @ counts, np.arange(len(counts))
    own = counts / np.maximum(known, 1)[:, None]
    word = quantity.subject.name if quantity.sparse else ""
    for shortlist in shortlists:
        weight, n_other = shortlist.other_sizes(known)
        other = shortlist.other(counts, total) / weight[:, None]
        leads = other - own  # positive where the cluster lies higher
        rise, fall = leads.argmax(axis=1), leads.argmin(axis=1)
        up, down = leads[every, rise], -leads[every, fall]
        best = np.where(up >= down, rise, fall)
        above = 1 - own[every, best], 1 - other[every, best]
        telling = is_large(*above) & is_sure(*above, known, n_other, shortlist.n_columns)
        greater, lesser = np.maximum(up, down), np.minimum(up, down)
        amid = (lesser >= TWO_SIDED * greater) & (lesser >= LEAST_DIFFERENCE) & (rise < fall)
        lowered = quantity.lowered if shortlist.rivals is None else 1
        strengths = (greater + amid * lesser / 2) * np.where((up >= down) & ~amid, 1, lowered)
        for at in np.flatnonzero(telling).tolist():
            cut = None if amid[at] else cuts[best[at]]
            tell = partial(_tell, shortlist, quantity, at, strengths[at], cut)
            shortlist.enter(at, strengths[at], quantity.subject, tell, word)


def _counts_up_to(quantity: Quantity, n_clusters: int) -> tuple[Array, Array]:
    """Count each cluster's values at or below some cuts, of which the last is the highest value."""
    values, n_values = quantity.values, len(quantity.values)
    tails = 2 ** np.arange(int(np.log2(max(n_values // CUTS, 1))) + 1)  # for tiny, far clusters
    places = np.concatenate([spread_rows(n_values, CUTS + 1), tails - 1, n_values - 1 - tails])
    # Cut on both sides of a run of equal values.
    before = np.maximum(np.searchsorted(values, values[places]) - 1, 0)
    tied = values[places] == values[np.maximum(places - 1, 0)]
    cuts = np.unique(values[np.concatenate([places, before[tied]])])
    sizes = np.diff(np.searchsorted(values, cuts, "right"), prepend=0)
    cells = np.repeat(np.arange(len(cuts)) * n_clusters, sizes) + quantity.codes
    counts = np.bincount(cells, minlength=len(cuts) * n_clusters).reshape(-1, n_clusters)
    return cuts, counts.cumsum(axis=0).T


def _tell(
    shortlist: Shortlist, quantity: Quantity, cluster: int, strength: float, cut: float | None
) -> Trait:
    values, unit, name = quantity.values, quantity.unit, quantity.subject.short
    own = spread_of(values, quantity.codes == cluster)
    other = spread_of(values, shortlist.weights_against(cluster).take(quantity.codes))
    trait = partial(quantity.subject.trait, strength=strength)
    bars = histograms(own, other)
    pictured = partial(trait, own=bars[0], rest=bars[1])
    if cut is None:
        return pictured(_between(shortlist, unit, own, other), tag=f"mid {name}")
    lead = other.up_to(cut) - own.up_to(cut)
    tag = f"{(('low', 'high'), ('early', 'late'))[unit.is_time][int(lead > 0)]} {name}"
    tag = name if quantity.sparse and lead > 0 else tag
    zeros = own.up_to(0), other.up_to(0)
    mostly_zero = values[0] == 0 and (max if quantity.sparse else min)(zeros) > 0.5
    if mostly_zero and (zeros[1] - zeros[0]) / lead >= 0.75:
        shares = 1 - zeros[0], 1 - zeros[1]
        detail = f"{'is present' if quantity.sparse else 'is above 0'} {shortlist.shares(*shares)}"
        return trait(detail, own=shares[:1], rest=shares[1:], tag=tag)
    if _medians_tell(own, other, lead):
        first, second = unit.pair(own.median, other.median)
        return pictured(f"{first}, against {second}", tag=tag)
    cut, text = _round_cut(unit, cut, own, other)
    shares = 1 - own.up_to(cut), 1 - other.up_to(cut)
    detail = f"is {'after' if unit.is_time else 'above'} {text} {shortlist.shares(*shares)}"
    return pictured(detail, tag=tag)


def _medians_tell(own: Spread, other: Spread, lead: float) -> bool:
    """Medians hide a difference that lies in a tail, or within one step of a rating."""
    halfway = own.median / 2 + other.median / 2
    shown = other.up_to(halfway) - own.up_to(halfway)
    beyond = 0.5 - (own.up_to(other.median) + own.below(other.median)) / 2
    tells = shown / lead >= 0.4 and beyond * np.sign(lead) >= 0.55 * min(abs(lead), 0.6)
    return tells and own.median != other.median


def _between(shortlist: Shortlist, unit: Unit, own: Spread, other: Spread) -> str:
    low, first = _round_cut(unit, own.quantile(0.05), own, other)
    high, second = _round_cut(unit, own.quantile(0.95), own, other)
    shares = (side.up_to(high) - side.below(low) for side in (own, other))
    claim = f"is {first}" if low == high else f"is {first} to {second}"
    return f"{claim} {shortlist.shares(*shares)}"


def _round_cut(unit: Unit, cut: float, own: Spread, other: Spread) -> tuple[float, str]:
    """Find the roundest value that parts the rows nearly as ``cut`` does."""
    for digits in range(2, MOST_DIGITS + 1):
        near = unit.rounded(cut, digits)
        moved = [abs(side.up_to(near) - side.up_to(cut)) for side in (own, other)]
        if max(moved) <= NEARLY:
            break
    return near, unit.write(near, digits)
