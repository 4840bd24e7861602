"""Balance columns against each other: those in one unit, near-copies, and many categories.

``docs/methods.md`` gives the rules. Each depends on the chosen columns alone, so naming those gives
the same matrix.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from ksil_core.arrays import Array
from ksil_core.data.association import MOST_COLUMNS, Association
from ksil_core.data.column_scale import ColumnScale
from ksil_core.data.columns.levels import Category, Ordinal
from ksil_core.data.columns.numbers import Flag
from ksil_core.data.columns.reader import Reader
from ksil_core.data.notes import Note, about
from ksil_core.data.units import Block, blocks_in
from ksil_core.ordering import even_sample

SAMPLE_ROWS, SAMPLE_VALUES, LEAST_ROWS = 3_000, 3_000_000, 30
IDENTICAL, SAME, ALIKE, RELATED = 0.999, 0.98, 0.9, 0.5  # correlations
MANY = 4
SAME_LEVELS = 0.9
SHARPNESS, LEAST_WEIGHT, MOST_WEIGHT = 0.25, 0.25, 2
MOST_NAMED = 4


@dataclass(frozen=True)
class Weighing:
    """Each column's scaling in the light of the others."""

    scales: list[ColumnScale]
    notes: list[Note]


def weighed(values: Array, readers: Sequence[Reader], scales: Sequence[ColumnScale]) -> Weighing:
    """Adjust the scalings that columns got alone. A category's is that of its indicators."""
    scales, names = list(scales), [reader.column for reader in readers]
    numbers = [at for at, reader in enumerate(readers) if not isinstance(reader, Category)]
    notes: list[Note] = []
    if len(numbers) > 1:
        count = min(SAMPLE_ROWS, max(SAMPLE_VALUES // len(numbers), LEAST_ROWS))
        sample = _complete(even_sample(values, count)[:, numbers].astype(np.float64))
        own = _numbers([names[at] for at in numbers], sample, [scales[at] for at in numbers])
        for at, scale in zip(numbers, own.scales, strict=True):
            scales[at] = scale
        notes += own.notes
    if (weights := _relevance(values, readers)) is None:
        return Weighing(scales, notes)
    text = "Weighed categories by how well they go with the rest."
    return Weighing(
        list(map(ColumnScale.times, scales, weights)), [*notes, Note("weighed", (), text)]
    )


def _complete(sample: Array) -> Array:
    gaps = np.isnan(sample)
    means = np.nansum(sample, axis=0) / np.maximum((~gaps).sum(axis=0), 1)
    return np.where(gaps, means, sample)


def _numbers(names: list[Any], sample: Array, scales: list[ColumnScale]) -> Weighing:
    notes, blocks = [], blocks_in(names, sample)
    for block in blocks:
        members = list(block.members)
        for at, scale in zip(members, _shared(block, sample, scales), strict=True):
            scales[at] = scale
        sentence = "Gave {} one scale, as they are in one unit."
        notes += about("unit", [names[at] for at in members], sentence, MOST_NAMED)
    if len(names) > MOST_COLUMNS or len(sample) < LEAST_ROWS:
        return Weighing(scales, notes)
    scaled = np.column_stack([scale.apply(sample[:, at]) for at, scale in enumerate(scales)])
    for group in _near_copies(scaled, blocks):
        for at in group:
            scales[at] = scales[at].times(len(group) ** -0.5)
        sentence = "Counted the near-copies {} as one column."
        notes += about("copies", [names[at] for at in group], sentence, MOST_NAMED)
    return Weighing(scales, notes)


def _shared(block: Block, sample: Array, scales: Sequence[ColumnScale]) -> list[ColumnScale]:
    """Return a block one curve and one spread. A profile keeps its zero, and so its shape."""
    own = [scales[at] for at in block.members]
    knees = [scale.knee for scale in own if scale.curve == "asinh"]
    is_long_tailed = block.is_profile and 2 * len(knees) > len(own)
    curve = (
        ColumnScale(curve="asinh", knee=float(np.median(knees)))
        if is_long_tailed
        else ColumnScale()
    )
    limited = [replace(curve, low=scale.low, high=scale.high) for scale in own]
    bent = np.array(
        [each.apply(sample[:, at]) for each, at in zip(limited, block.members, strict=True)]
    )
    spread = float(np.sqrt(bent.var(axis=1).mean())) or 1.0
    centers = bent.mean(axis=1) * (not block.is_profile)
    return [
        replace(each, center=float(center), spread=spread)
        for each, center in zip(limited, centers, strict=True)
    ]


def _correlations(X: Array) -> Array:
    centered = X - X.mean(axis=0)
    unit = centered / np.maximum(np.linalg.norm(centered, axis=0), 1e-12)
    return np.abs(unit.T @ unit)


def _near_copies(X: Array, blocks: Sequence[Block]) -> list[Array]:
    """Group the columns that say the same thing. A block goes whole or not at all.

    A few columns that go with the others too may be several signs of one grouping. So the more
    they are, or the more they stand apart, the less alike they need be.
    """
    likeness, found = _correlations(X), []
    for group in _linked(likeness >= ALIKE):
        inside = likeness[np.ix_(group, group)]
        is_apart = np.delete(likeness[group], group, axis=1).max(initial=0) < RELATED
        if is_apart and _mean_of_pairs(inside) >= (ALIKE if len(group) > 2 else SAME):
            found.append(group)
        else:
            many = [part for part in _linked(inside >= SAME) if len(part) >= MANY]
            few = [p for p in _linked(inside >= IDENTICAL) if not any(p[0] in m for m in many)]
            found += [group[part] for part in many + few]
    return [
        group
        for group in found
        if _agree_closely(X[:, group])
        and not any(set() < set(b.members) & set(group) < set(b.members) for b in blocks)
    ]


def _linked(links: Array) -> list[Array]:
    groups = connected_components(links, directed=False)[1]
    return [np.flatnonzero(groups == each) for each in np.flatnonzero(np.bincount(groups) > 1)]


def _mean_of_pairs(likeness: Array) -> float:
    return float(likeness[np.triu_indices(len(likeness), 1)].mean())


def _agree_closely(X: Array) -> bool:
    """Two far clusters make columns agree too, but copies also agree within either."""
    centered = X - X.mean(axis=0)
    is_high = centered @ np.sign(centered[:, 0] @ centered) > 0
    within = np.vstack([X[half] - X[half].mean(axis=0) for half in (is_high, ~is_high)])
    return _mean_of_pairs(_correlations(within)) >= RELATED


def _relevance(values: Array, readers: Sequence[Reader]) -> Array | None:
    """Where categories are the table, weigh each by how much of it the other columns explain.

    A grouping shows in several columns, while any one category splits the rows cleanly by itself.
    """
    is_nominal = np.array([isinstance(reader, Category) for reader in readers])
    is_weighed = is_nominal | [isinstance(reader, Flag) for reader in readers]
    n_words = is_weighed.sum() + sum(isinstance(reader, Ordinal) for reader in readers)
    if is_weighed.sum() < 2 or 2 * n_words < len(readers):
        return None
    if (pairs := Association.of(values, is_nominal)) is None:
        return None
    is_copy = np.minimum(pairs.share, pairs.share.T) > SAME_LEVELS
    support = (pairs.share * ~is_copy).sum(axis=1)
    if not pairs.is_any or not support[is_weighed].any():
        return None
    weights = np.clip(
        (support / support[is_weighed].mean()) ** SHARPNESS, LEAST_WEIGHT, MOST_WEIGHT
    )
    return np.where(is_weighed, weights, 1)
