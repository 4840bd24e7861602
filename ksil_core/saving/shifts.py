"""Tell whether two counts of rows over the same bins differ, by more than chance and by enough."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, xlogy

from ksil_core.arrays import Array

FALSE_ALARMS = 0.05  # at most, for all the lines of a check together
LEAST_INDEX = 0.1  # the usual alarm for the population stability index
LEAST_SHARE = 0.001  # stands for a share of 0, whose index would be infinite


@dataclass(frozen=True)
class Shift:
    """The bins from ``start`` up to ``stop``, and their share of the fitted and the new rows."""

    start: int
    stop: int
    fitted: float
    new: float


def shift_of(
    fitted: Array, new: Array, n_ordered: int, n_lines: int, least: float = LEAST_INDEX
) -> Shift | None:
    """Find the clearest shift in any one bin, or in any run of the first ``n_ordered`` bins."""
    if not (fitted.sum() and new.sum()):
        return None
    starts, stops = _runs(fitted + new, n_ordered)
    before, after = (np.append(0, np.cumsum(each)) for each in (fitted, new))
    before, after = before[stops] - before[starts], after[stops] - after[starts]
    surprise = _g_statistic(before, after, fitted.sum(), new.sum())
    shares = before / fitted.sum(), after / new.sum()
    is_clear = chdtrc(1, surprise) < FALSE_ALARMS / n_lines / len(starts)
    if not (counts := is_clear & (_stability_index(*shares) > least)).any():
        return None
    # A run says as much as all the other bins do, and what has grown is the news.
    at = np.argmax(counts * surprise * np.where(shares[1] > shares[0], 1.5, 1))
    return Shift(int(starts[at]), int(stops[at]), float(shares[0][at]), float(shares[1][at]))


def _runs(totals: Array, n_ordered: int) -> tuple[Array, Array]:
    used = np.flatnonzero(totals)
    ordered, alone = used[used < n_ordered], used[used >= n_ordered]
    firsts, lasts = np.triu_indices(len(ordered))
    return np.append(ordered[firsts], alone), np.append(ordered[lasts], alone) + 1


def _g_statistic(before: Array, after: Array, n_before: int, n_after: int) -> Array:
    """Test each table of two by two, with Yates' correction, since bins may hold few rows."""
    share = (before + after) / (n_before + n_after)
    excess = after - share * n_after
    excess = np.sign(excess) * np.maximum(np.abs(excess) - 0.5, 0)
    expected = np.array([share, 1 - share])[:, None] * np.array([n_after, n_before])[:, None]
    seen = expected + np.array([[1, -1], [-1, 1]])[..., None] * excess
    return np.maximum(2 * (xlogy(seen, seen) - xlogy(seen, expected)).sum(axis=(0, 1)), 0)


def _stability_index(before: Array, after: Array) -> Array:
    before, after = (np.clip(each, LEAST_SHARE, 1 - LEAST_SHARE) for each in (before, after))
    return (after - before) * np.log(after / before * (1 - before) / (1 - after))
