"""Balanced scaling: no long tail, outlier or rare flag takes over the distances.

A well-behaved column comes out standardised. ``docs/methods.md`` gives the rules.
"""

from dataclasses import replace

import numpy as np

from ksil_core.arrays import Array, sorted_median
from ksil_core.data.column_scale import ColumnScale

FLAG_LENGTH = 2**0.5  # as far as two levels of a category lie from each other
SKEWED = 1.5
LIMIT, FAR = 3, 6  # in standard deviations: an end that reaches past the second is clipped
MOST_OUTLIERS = 0.05
GROUP_ROWS = 10


def balanced(column: Array) -> ColumnScale:
    """Work out the scaling of a column that has two different values or more."""
    ordered = np.sort(column)
    low, high = float(ordered[0]), float(ordered[-1])
    if ordered[np.searchsorted(ordered, low, "right")] == high:
        return ColumnScale(low, (high - low) / FLAG_LENGTH, low=low, high=high, is_flag=True)
    below, above = _apart(-ordered[::-1]), _apart(ordered)
    scale = _curve_for(ordered[len(below) : len(ordered) - len(above)])
    # A small far cluster is no outlier: it counts in the spread, and is not clipped.
    n_below, n_above = (0 if _is_group(each) else len(each) for each in (below, above))
    bent = scale.bend(ordered[n_below : len(ordered) - n_above])
    scale = replace(scale, center=float(bent.mean()), spread=float(bent.std()))
    ends = np.abs(scale.apply(ordered[[0, -1]]))
    is_kept = (ends <= FAR) | [_is_group(below), _is_group(above)]
    limits = scale.undo(np.array([-LIMIT, LIMIT]))
    return replace(
        scale,
        low=float(min(limits[0], low) if is_kept[0] else limits[0]),
        high=float(max(limits[1], high) if is_kept[1] else limits[1]),
    )


def _apart(ordered: Array) -> Array:
    """Return the few highest values, if a gap wider than all the rest lies before them."""
    most = max(int(MOST_OUTLIERS * len(ordered)), len(ordered) >= GROUP_ROWS)
    highest = ordered[len(ordered) - most - 1 :]
    rest = highest[:-1] - ordered[most]
    gaps = np.flatnonzero((np.diff(highest) > rest) & (rest > 0))
    return highest[gaps[0] + 1 :] if len(gaps) else highest[:0]


def _is_group(apart: Array) -> bool:
    """A placeholder repeats one value, and slips scatter over whole orders of magnitude."""
    return len(apart) >= GROUP_ROWS and 0 < np.ptp(apart) < np.abs(apart).max() / 2


def _curve_for(usual: Array) -> ColumnScale:
    """Take logarithms of amounts with a long tail. Debts may be written as negative amounts."""
    if usual[0] < 0 < usual[-1]:
        return ColumnScale()
    sizes = np.abs(usual)
    deviations = (sizes - sizes.mean()) / np.ptp(sizes)
    squares = deviations * deviations
    if (squares * deviations).mean() <= SKEWED * squares.mean() ** 1.5:
        return ColumnScale()
    return ColumnScale(curve="asinh", knee=float(sorted_median(sizes[sizes > 0])))
