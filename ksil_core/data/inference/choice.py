"""Choose the columns to cluster on, when the user has named no features.

A column that is unimodal and independent of all others can only blur the groups, so it is left out.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import chdtrc

from ksil_core.arrays import Array
from ksil_core.data.columns.cells import TOP_RATING, Cells, count_up_to_three, is_rating
from ksil_core.data.columns.kinds import read_as
from ksil_core.data.columns.numbers import TRUTHS
from ksil_core.data.columns.reader import Reader
from ksil_core.data.plan import MOST_MISSING, Plan
from ksil_core.ordering import even_sample

LEAST_ROWS, SAMPLE_ROWS = 150, 3_000  # with fewer rows, the test misses real relations
MOST_LEVELS = 1_200  # with more, testing every pair takes too long
ALPHA = 0.01  # the family-wise rate of false relations, over all pairs
DEVIATIONS = 3.5  # standard errors by which a valley must lie below the modes on both sides


def choose_left_out(
    table: Mapping[Any, Cells], plan: Plan, scale: str, grouped: Collection[Any]
) -> dict[Any, str]:
    """Map each column that should not be clustered on to the reason, a key of `CAUSES`."""
    readers, values = {}, {}
    for name, entry in plan.items():
        readers[name], values[name], _ = read_as(table[name], entry)
    empty = [name for name, own in values.items() if np.isnan(own).sum() > MOST_MISSING * len(own)]
    causes = dict.fromkeys(empty if len(empty) < len(plan) else [], "mostly empty")
    names = [name for name in plan if name not in causes]
    worded = [name for name in names if _is_worded(table[name], readers[name])]
    if scale == "none" and 2 * len(worded) <= len(names):
        return causes | dict.fromkeys(worded, "unscaled")
    unrelated = find_unrelated([readers[name] for name in names], [values[name] for name in names])
    found = {name: "unrelated" for name in unrelated if name not in grouped}
    rest = {name: values[name] for name in names if name not in found}
    found |= dict.fromkeys(_few_labels(readers, rest), "few")
    # Unless scaling is balanced, keep every numeric column, as scikit-learn would.
    return causes | {n: cause for n, cause in found.items() if scale == "balanced" or n in worded}


def _few_labels(readers: Mapping[Any, Reader], values: Mapping[Any, Array]) -> list[Any]:
    """List the categorical and binary columns if a minority: they are then likely labels."""
    labels = [n for n in values if readers[n].is_nominal or count_up_to_three(values[n]) == 2]
    answers = [n for n, own in values.items() if not readers[n].takes_floats or is_rating(own)]
    return labels if 2 * len({*labels, *answers}) < len(values) else []


def _is_worded(cells: Cells, reader: Reader) -> bool:
    """Tell whether scikit-learn would refuse the column as not numeric."""
    if not cells.is_words or cells.is_categorical:
        return cells.is_categorical
    return not (reader.takes_floats and (not reader.names or cells.among([*TRUTHS, 0, 1]).any()))


def find_unrelated(readers: Sequence[Reader], values: Sequence[Array]) -> list[Any]:
    """List the independent, unimodal columns, if two others remain and show signs of clusters."""
    if len(values[0]) < LEAST_ROWS or not 2 < len(readers) <= MOST_LEVELS // 4:
        return []
    sample = even_sample(np.array(values).T, SAMPLE_ROWS).T
    owners = [at for at, reader in enumerate(readers) for _ in reader.parts]  # each part's column
    parts = [part for reader in readers for part in reader.parts]
    columns = [each for at, reader in enumerate(readers) for each in reader.split(sample[at])]
    if (p_values := pairwise_p_values(columns, [part.is_nominal for part in parts])) is None:
        return []
    is_related = p_values.min(axis=1) < 2 * ALPHA / p_values.size  # Bonferroni's correction
    if (has_relation := np.bincount(owners, is_related) > 0).all():
        return []
    has_modes = [e.is_ordered and _is_multimodal(sample[at]) for at, e in enumerate(readers)]
    is_relevant = has_relation | has_modes
    has_levels = [
        bool(p.names) or len(np.unique(c)) <= TOP_RATING + 2
        for p, c in zip(parts, columns, strict=True)
    ]
    if is_relevant.sum() < 2 or not (any(has_modes) or (is_related & has_levels).any()):
        return []  # without any sign of clusters, keep every column
    return [each.column for each, stays in zip(readers, is_relevant, strict=True) if not stays]


def pairwise_p_values(columns: Sequence[Array], is_nominal: Sequence[bool]) -> Array | None:
    """Test each pair of columns for independence by chi-squared, binning numbers in quartiles."""
    parts = list(map(_indicators, columns, is_nominal))
    widths = np.array([part.shape[1] for part in parts])
    if widths.sum() > MOST_LEVELS:
        return None
    starts, one_hot = np.cumsum(widths) - widths, np.hstack(parts, dtype=np.float32)

    def by_pair(cells: Array, *axes: int) -> Array:
        for axis in axes:
            cells = np.add.reduceat(cells, starts, axis)
        return cells

    # All pairs' contingency tables at once, as blocks. Each counts the rows that have both values.
    both = (one_hot.T @ one_hot).astype(np.float64)
    margins = by_pair(both, 1)
    n_rows, levels = by_pair(margins, 0), by_pair(1.0 * (margins > 0), 0)
    totals = np.repeat(np.maximum(margins, 1), widths, axis=1)
    chi2 = n_rows * (by_pair(both**2 / totals / totals.T, 0, 1) - 1)
    steps = np.maximum(levels - 1, 0)
    freedom = steps * steps.T * (1 - np.eye(len(widths)))
    return np.where(freedom > 0, chdtrc(np.maximum(freedom, 1), np.maximum(chi2, 0)), 1)


def _indicators(column: Array, is_nominal: bool) -> Array:
    known = column[~np.isnan(column)]
    levels = np.unique(known)
    if is_nominal or len(levels) <= 4:
        return column[:, None] == (levels if len(levels) else np.zeros(1))
    cuts = np.unique(np.quantile(known, [0.25, 0.5, 0.75], method="lower"))
    places = np.searchsorted(np.minimum(cuts, levels[-2]), column)
    return (places[:, None] == np.arange(len(cuts) + 1)) & ~np.isnan(column)[:, None]


def _is_multimodal(values: Array) -> bool:
    """Look for a valley in a coarse and a fine histogram, after jittering tied values."""
    steps = np.diff(ordered := np.sort(values[np.isfinite(values)]))
    if np.count_nonzero(steps) < 2:
        return False
    noisy = ordered + np.random.default_rng(0).uniform(0, steps[steps > 0].min(), len(ordered))
    ends = np.sort(noisy)[[len(noisy) // 200, -1 - len(noisy) // 200]]  # trim 0.5% each
    for n_bins in (7, 15):
        counts = np.histogram(noisy, n_bins, tuple(ends))[0]
        peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
        if (peaks - counts > DEVIATIONS * np.sqrt(peaks + counts)).any():
            return True
    return False
