"""Find the columns that can only blur groups: they go with no other, and have one hump."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import chdtrc

from ksil_core.arrays import Array
from ksil_core.data.columns.cells import TOP_RATING
from ksil_core.data.columns.reader import Reader
from ksil_core.ordering import even_sample

LEAST_ROWS, SAMPLE_ROWS = 150, 3_000  # among fewer, real relations pass for chance too
MOST_LEVELS = 1_200  # past these, the pairs are too many to be worth a look
CHANCE = 0.01  # that any two of a table's unrelated columns pass for related
DEVIATIONS = 3.5  # by which a valley must lie below the humps on both its sides


def irrelevant(readers: Sequence[Reader], values: Sequence[Array]) -> list[Any]:
    """Name them, if two others remain and show signs of groups. One cloud keeps all its columns."""
    if len(values[0]) < LEAST_ROWS or not 2 < len(readers) <= MOST_LEVELS // 4:
        return []
    sample = even_sample(np.array(values).T, SAMPLE_ROWS).T
    owners, parts, columns = zip(
        *(
            (at, part, column)
            for at, reader in enumerate(readers)
            for part, column in zip(reader.parts, reader.split(sample[at]), strict=True)
        ),
        strict=True,
    )
    if (chance := chance_of_pairs(columns, [part.is_nominal for part in parts])) is None:
        return []
    is_related = chance.min(axis=1) < 2 * CHANCE / chance.size
    has_humps = np.array(
        [e.is_ordered and _has_humps(v) for e, v in zip(readers, sample, strict=True)]
    )
    is_relevant = has_humps | (np.bincount(owners, is_related) > 0)
    has_levels = [
        bool(p.names) or len(np.unique(c)) <= TOP_RATING + 2
        for p, c in zip(parts, columns, strict=True)
    ]
    if is_relevant.sum() < 2 or not (has_humps.any() or (is_related & has_levels).any()):
        return []
    return [each.column for each, stays in zip(readers, is_relevant, strict=True) if not stays]


def chance_of_pairs(columns: Sequence[Array], is_nominal: Sequence[bool]) -> Array | None:
    """Return Pearson's chi-squared p for each pair, with numbers in quartiles."""
    parts = list(map(_indicators, columns, is_nominal))
    widths = np.array([part.shape[1] for part in parts])
    if widths.sum() > MOST_LEVELS:
        return None
    starts, marks = np.cumsum(widths) - widths, np.hstack(parts, dtype=np.float32)

    def by_pair(cells: Array, *axes: int) -> Array:
        for axis in axes:
            cells = np.add.reduceat(cells, starts, axis)
        return cells

    # A pair's table counts only the rows that have both.
    both = (marks.T @ marks).astype(np.float64)
    margins = by_pair(both, 1)
    n_rows, levels = by_pair(margins, 0), by_pair(1.0 * (margins > 0), 0)
    wide = np.repeat(np.maximum(margins, 1), widths, axis=1)
    squared = n_rows * (by_pair(both**2 / wide / wide.T, 0, 1) - 1)
    steps = np.maximum(levels - 1, 0)
    freedom = steps * steps.T * (1 - np.eye(len(widths)))
    return np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), np.maximum(squared, 0)), 1)


def _indicators(column: Array, is_nominal: bool) -> Array:
    known = column[~np.isnan(column)]
    levels = np.unique(known)
    if is_nominal or len(levels) <= 4:
        return column[:, None] == (levels if len(levels) else np.zeros(1))
    cuts = np.unique(np.quantile(known, [0.25, 0.5, 0.75], method="lower"))
    places = np.searchsorted(np.minimum(cuts, levels[-2]), column)
    return (places[:, None] == np.arange(len(cuts) + 1)) & ~np.isnan(column)[:, None]


def _has_humps(values: Array) -> bool:
    """Look for a valley in a coarse and a fine histogram, with ties spread over their step."""
    steps = np.diff(ordered := np.sort(values[np.isfinite(values)]))
    if np.count_nonzero(steps) < 2:
        return False
    spread = ordered + np.random.default_rng(0).uniform(0, steps[steps > 0].min(), len(ordered))
    ends = np.sort(spread)[[len(spread) // 200, -1 - len(spread) // 200]]
    for n_bins in (7, 15):
        counts = np.histogram(spread, n_bins, tuple(ends))[0]
        humps = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
        if (humps - counts > DEVIATIONS * np.sqrt(humps + counts)).any():
            return True
    return False
