"""How far a column of new rows is from the fitted one, and which mistake would explain that."""

import numpy as np

from ksil_core.arrays import Array
from ksil_core.saving.summaries import FEW, Histogram

DECISIVE = 10  # as a ratio of misfits; honest parts of the benchmark's tables reach about 7
CLOSE = 0.1  # the most that an explanation may leave, or any factor would suit the highest rows
RARE = 0.02  # a smaller share is taken as this, or a few outliers would outweigh all else
SOME = 0.1  # a pool of this share is a level like any other
MANY = 25  # fewer rows may all be empty by chance
FACTORS = tuple(each**way for each in (100.0, 1e3, 1e6, 24.0, 60.0, 3600.0) for way in (1, -1))


def misfit(histogram: Histogram, values: Array) -> float:
    """Return the mean chi-square distance of the shares below each cut, or of the levels' shares.

    It is at least what chance leaves in so many rows.
    """
    fitted, new = np.array(histogram.counts[:-1]), histogram.count(values)[:-1]
    if new.sum() < FEW or not fitted.any() or histogram.reader.is_time:  # later dates are expected
        return 1 / len(values)
    shares = np.array([each / each.sum() for each in (fitted, new)])[:, fitted + new > 0]
    if not histogram.reader.is_nominal and shares.shape[1] > 1:
        shares = shares.cumsum(axis=1)[:, :-1]
    expected = shares[0].clip(RARE, 1 - RARE)
    distance = np.mean((shares[1] - shares[0]) ** 2 / (expected * (1 - expected)))
    return float(max(distance, (1 / new.sum() + 1 / fitted.sum()) / 2))


def is_foreign(histogram: Histogram, values: Array) -> bool:
    """Tell whether most values lie where the fit had next to none."""
    reader, known = histogram.reader, values[np.isfinite(values)]
    if np.isnan(values).all():
        return len(values) > max(histogram.counts[-1], MANY)
    n_foreign: float | np.integer = 0
    if reader.is_nominal and histogram.pool <= SOME * sum(histogram.counts):
        n_foreign = np.count_nonzero(known == reader.other)
    elif histogram.limits and not reader.is_time:
        telling = known[~np.isin(known, [0, *histogram.placeholders])]  # 0 is 0 in any unit
        floor, ceiling = histogram.limits
        n_foreign = max(np.count_nonzero(telling < floor), np.count_nonzero(telling > ceiling))
    return bool(n_foreign > max(len(known) / 2, FEW * histogram.pool, FEW - 1))


def left_after(histogram: Histogram, given: Array, undone: Array) -> float:
    """Return the misfit once a mistake is undone, or infinity if that explains nothing.

    The wholesale customers look like all the others times 100. But their values are usual ones,
    and a fair sample would have such values after the undoing too.
    """
    given, known = given[np.isfinite(given)], undone[np.isfinite(undone)]
    low, high = histogram.usual or (-np.inf, np.inf)
    is_lost = (given < known.min(initial=np.inf)) | (given > known.max(initial=-np.inf))
    is_segment = 2 * np.count_nonzero(is_lost & (given >= low) & (given <= high)) >= len(given)
    left = misfit(histogram, undone)
    return np.inf if is_segment or len(known) < FEW or left > CLOSE else left


def other_unit(histogram: Histogram, values: Array) -> tuple[float, float]:
    """Find a factor that explains the values' misfit, or else 1, and the misfit that it leaves."""
    own = misfit(histogram, values)
    if histogram.usual and not histogram.reader.names and own > DECISIVE / len(values):
        left, factor = min((left_after(histogram, values, values / by), by) for by in FACTORS)
        if own > 2 * DECISIVE * left:  # one of so many factors fits more easily by chance
            return factor, left
    return 1.0, own


def remedy(factor: float) -> str:
    """Say how to undo a factor, as one more sentence."""
    way, size = ("divided", factor) if factor > 1 else ("multiplied", 1 / factor)
    return f" It would fit if {way} by {size:,.0f}." if factor != 1 else ""
