"""Traits of a column of numbers. Only their order counts, so skew and far values do no harm."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ksil_core.arrays import Array, spread_rows
from ksil_core.data.figures import MOST_DIGITS, Unit
from ksil_core.describing.evidence import LEAST_GAP, is_large, is_sure
from ksil_core.describing.sample import Sample
from ksil_core.describing.shortlist import Shortlist
from ksil_core.describing.spread import Spread, histograms, spread_of
from ksil_core.describing.traits import Subject, Trait

CUTS = 64
TWO_SIDED = 0.7  # a cluster lies amid the rest if its lesser gap is this share of its greater
NEARLY = 0.02  # the share of rows that a rounder cut may move across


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
        gaps = other - own  # positive where the cluster lies higher
        rise, fall = gaps.argmax(axis=1), gaps.argmin(axis=1)
        up, down = gaps[every, rise], -gaps[every, fall]
        best = np.where(up >= down, rise, fall)
        above = 1 - own[every, best], 1 - other[every, best]
        telling = is_large(*above) & is_sure(*above, known, n_other, shortlist.n_columns)
        greater, lesser = np.maximum(up, down), np.minimum(up, down)
        amid = (lesser >= TWO_SIDED * greater) & (lesser >= LEAST_GAP) & (rise < fall)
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
    gap = other.up_to(cut) - own.up_to(cut)
    tag = f"{(('low', 'high'), ('early', 'late'))[unit.is_time][int(gap > 0)]} {name}"
    tag = name if quantity.sparse and gap > 0 else tag
    zeros = own.up_to(0), other.up_to(0)
    mostly_zero = values[0] == 0 and (max if quantity.sparse else min)(zeros) > 0.5
    if mostly_zero and (zeros[1] - zeros[0]) / gap >= 0.75:
        shares = 1 - zeros[0], 1 - zeros[1]
        detail = f"{'is present' if quantity.sparse else 'is above 0'} {shortlist.shares(*shares)}"
        return trait(detail, own=shares[:1], rest=shares[1:], tag=tag)
    if _medians_tell(own, other, gap):
        first, second = unit.pair(own.median, other.median)
        return pictured(f"{first}, against {second}", tag=tag)
    cut, text = _round_cut(unit, cut, own, other)
    shares = 1 - own.up_to(cut), 1 - other.up_to(cut)
    detail = f"is {'after' if unit.is_time else 'above'} {text} {shortlist.shares(*shares)}"
    return pictured(detail, tag=tag)


def _medians_tell(own: Spread, other: Spread, gap: float) -> bool:
    """Medians hide a difference that lies in a tail, or within one step of a rating."""
    halfway = own.median / 2 + other.median / 2
    shown = other.up_to(halfway) - own.up_to(halfway)
    beyond = 0.5 - (own.up_to(other.median) + own.below(other.median)) / 2
    tells = shown / gap >= 0.4 and beyond * np.sign(gap) >= 0.55 * min(abs(gap), 0.6)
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
