"""Find the numbers that a survey writes for "does not know", "refused" and "not asked"."""

import re
from collections.abc import Sequence

import numpy as np

from ksil_core.arrays import Array, spread_rows

NEGATIVE = (*range(-9, 0), -77, -88, -97, -98, -99, -998, -999, -9998, -9999)
HIGH = (77, 88, *(10**digits - less for digits in range(2, 8) for less in (3, 2, 1)), 777, 888)
CODES = frozenset(NEGATIVE + HIGH)
SMALL = (7, 8, 9)
WRITTEN = re.compile("|".join(map(str, (*NEGATIVE, *HIGH, *SMALL))))  # among words
TOP_RATING = 10
LEAST_ROWS, PROBED = 20, 1_000
POPULATED = 0.02  # a rating's top step has this share of the rows, where a count thins out
COMMON, LEAST_CODED = 0.03, 5  # fewer far values are slips, which a finding points to instead


def has_fractions(values: Array) -> bool:
    """Tell whether any value is no whole number, gaps aside."""
    return bool((np.floor(values) < values).any())


def is_rating(values: Array) -> bool:
    """Tell whole numbers that run from 0 or 1, or about 0, to at most 10 without a break."""
    probe = values[spread_rows(len(values), 50)]
    if (np.abs(probe) > TOP_RATING).any() or has_fractions(probe):
        return False
    return _are_steps(np.unique(values[~np.isnan(values)]))


def codes_in(values: Array) -> tuple[float, ...]:
    """List the numbers that mean no answer in a column, those that new rows may bring too."""
    probe = values[spread_rows(len(values), PROBED)]
    if has_fractions(probe) and CODES.isdisjoint(probe[np.floor(probe) == probe].tolist()):
        return ()
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if counts.sum() < LEAST_ROWS:
        return ()
    usual = ~np.isin(distinct, NEGATIVE + HIGH)
    found = _of_rating(distinct, counts, usual) or _of_measurement(distinct, counts, usual)
    return tuple(map(float, sorted(found)))


def without(values: Array, codes: Sequence[float]) -> Array:
    """Make gaps of some codes."""
    return np.where(np.isin(values, codes), np.nan, values) if codes else values


def codes_of_table(columns: Sequence[Array]) -> list[tuple[float, ...]]:
    """Do the same for several columns. A code that is plain in one is plausible in the others."""
    found = list(map(codes_in, columns))
    plain = {
        code
        for column, codes in zip(columns, found, strict=True)
        for code in (np.unique(column[np.isin(column, codes)]).tolist() if codes else ())
    }
    ends = [
        () if codes else _odd_ends(column) for column, codes in zip(columns, found, strict=True)
    ]
    with_minus_one = [column for column, end in zip(columns, ends, strict=True) if -1 in end]
    if sum(np.nanmax(column) > 3 and is_rating(column + 1) for column in with_minus_one) > 2:
        plain.add(-1)  # below a whole battery of ratings from 0
    return [
        codes or tuple(sorted(plain.intersection(end)))
        for codes, end in zip(found, ends, strict=True)
    ]


def _odd_ends(values: Array) -> tuple[float, ...]:
    """Return the lowest and the highest of some whole numbers, where they could be codes."""
    if has_fractions(values[spread_rows(len(values), 50)]) or np.isnan(values).all():
        return ()
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    is_low = low in NEGATIVE and not ((values > low) & (values < 0)).any()
    is_high = high in HIGH and not ((values < high) & (values > 0.9 * high)).any()
    return (low,) * is_low + (high,) * is_high


def _are_steps(distinct: Array) -> bool:
    if len(distinct) < 2 or distinct[-1] > TOP_RATING:
        return False
    return bool(distinct[0] in (0, 1, -distinct[-1]) and (np.diff(distinct) == 1).all())


def _lacks_steps(steps: Array, distinct: Array) -> bool:
    """Tell a rating to 5 or 7 beside a plain code, though nobody chose some of its steps."""
    if len(steps) < 2 or steps[0] < 1 or steps[-1] not in (5, 7) or has_fractions(steps):
        return False
    return bool(np.isin(distinct, [*CODES, SMALL[-1]]).any() and np.ptp(np.diff(distinct)))


def _of_rating(distinct: Array, counts: Array, usual: Array) -> list[int]:
    small = usual & np.isin(distinct, SMALL) & (not _are_steps(distinct[usual]))
    if distinct[usual & ~small].max(initial=0) == SMALL[0] - 1:  # then 7 is the scale's own
        small &= distinct != SMALL[0]
    steps, rows = distinct[usual & ~small], counts[usual & ~small]
    if (
        not (_are_steps(steps) or _lacks_steps(steps, distinct))
        or steps[0] < 0
        or distinct[small].tolist() == [SMALL[0]]
    ):
        return []
    is_populated = rows[-1] >= POPULATED * counts.sum()
    if small.any() and not is_populated and counts[small].max() <= rows[-1]:
        return []
    # A scale may run from -2 to 2, with or without a 0, and a change from -1 through 0.
    negative = distinct[distinct < 0]
    if -steps[-1] in negative or (steps[0] == 0 and -1 in negative and steps[-1] < TOP_RATING):
        return []
    if steps[0] == 0 and usual.all() and not small.any() and steps[-1] > 1:
        return []  # as likely a count, of which 99 is just many
    has_room = small.any() or (is_populated and steps[-1] > 1)
    return [*NEGATIVE, *HIGH, *(code for code in SMALL if has_room and code > steps[-1] + 1)]


def _of_measurement(distinct: Array, counts: Array, usual: Array) -> list[int]:
    if usual.sum() <= TOP_RATING:
        return []
    low, high = distinct[usual][[0, -1]]
    # Beside values down to 0, a few negative ones may be the end of their tail.
    lowest = min(0, low - 1) if low >= 0 and not has_fractions(distinct) else 2 * low - high
    is_apart = distinct[~usual & (distinct < min(low, 0))].max(initial=-np.inf) < lowest
    far = ~usual & ((distinct > 2 * high - min(low, 0)) | ((distinct < min(low, 0)) & is_apart))
    is_common = counts[far].sum() >= max(COMMON * counts.sum(), LEAST_CODED)
    return distinct[far].tolist() if is_common else []
