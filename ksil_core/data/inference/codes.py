"""Find missing-value codes, such as -999, beyond a *break*: a jump in a column's sorted values.

A file uses the same codes throughout, so a number counts as one only if several columns show it.
"""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from ksil_core.arrays import Array
from ksil_core.data.columns.cells import TOP_RATING, Cells, are_whole, is_rating
from ksil_core.data.plan import Question
from ksil_core.wording import as_typed, listing

# As 9, 88, 998 and 999.9, and the largest numbers that a few bytes hold.
LIKE_CODE = re.compile(r"-?(9*[6-9](\.9+)?|7+|8+|127|128|255|3276[78]|65535)|-\d+")
MOST_CODES = 5  # at one end of a column
SMALL = 20  # up to here a number may well be real, so it takes more to call it a code
SMALL_SHARES = (0.005, 1 / 3)  # of the rows: rarer may be a tail, and commoner a real answer


def find_codes(table: Iterable[Cells]) -> set[float]:
    """Find the values that repeat beyond a break in two columns, or in three if they are small."""
    seen = Counter(value for cells in table if cells.is_numeric for value in _repeated(cells))
    return {value for value, columns in seen.items() if columns >= 2 + (abs(value) <= SMALL)}


def in_column(cells: Cells, codes: set[float]) -> tuple[float, ...]:
    """List the table's ``codes`` that a column has. A rating gets all that are off its scale."""
    if not codes:
        return ()
    found: set[float] = set()
    if _has_odd_end(cells):
        found = {*_beyond_breaks(cells), *_few_negatives(cells)} & codes
        real = set(map(_as_typed, cells.tally[0][: 2 * MOST_CODES])) - found
        # A value next to a real negative one is real too, as floors -1 and -2 of a building are.
        found -= {each + step for each in real if each < 0 for step in (-1, 1)}
    rest = cells.without(found).numbers
    if is_rating(rest) and np.nanmax(rest) > 2:
        found |= {each for each in codes if not np.nanmin(rest) - 1 <= each <= np.nanmax(rest) + 1}
    return tuple(sorted(found))


def ask_about_kept(cells: Cells, missing: tuple[object, ...]) -> Question | None:
    """Ask about the values that were kept, though they look like codes."""
    if not _has_odd_end(cells):
        return None
    values, is_scale = cells.tally[0], is_rating(cells.numbers) or is_rating(cells.numbers + 1)
    kept = [each for each in _beyond_breaks(cells) if LIKE_CODE.fullmatch(f"{each:g}")]
    kept = kept or ([-1] if is_scale and values[0] == -1 and values[-1] > 1 else [])
    # Ratings nearly always begin at 1, unless they go to 10 or have few steps.
    kept = kept or ([0] if is_scale and values[0] == 0 and 4 <= values[-1] < TOP_RATING else [])
    return question_about(kept, missing)


def question_about(kept: list[float], missing: tuple[object, ...] = ()) -> Question | None:
    """Suggest reading the ``kept`` numbers as missing, besides those that are ``missing``."""
    if not kept:
        return None
    written, keys = listing(list(map(as_typed, kept))), (("missing", (*missing, *kept)),)
    reading = "are read as real values" if kept[1:] else "is read as a real value"
    return Question(f"{written} in {{}} {reading}.", f"Read {written} as no answer", keys)


def _as_typed(value: float) -> float:
    """Return a number as it was typed, without the rounding error of float32."""
    number = float(str(value))
    return int(number) if number.is_integer() else number


def _has_odd_end(cells: Cells) -> bool:
    """Cheaply tell whether codes are possible: values are whole, or an extreme repeats or is 99."""
    ends, values = cells.extent, cells.numbers
    is_odd = (np.count_nonzero(values == e) > 1 or LIKE_CODE.fullmatch(f"{e:g}") for e in ends)
    return (are_whole(values) or any(is_odd)) and len(cells.tally[0]) > 2


def _repeated(cells: Cells) -> list[float]:
    """List the values beyond a break that are as frequent as a code would be."""
    if not _has_odd_end(cells) or not (found := _beyond_breaks(cells)):
        return []
    values, rows = cells.tally
    counts = rows[np.searchsorted(values, np.array(found, values.dtype))]
    small = np.abs(found) <= SMALL
    is_rare = counts < np.maximum(2, small * SMALL_SHARES[0] * rows.sum())
    # People who answer in extremes leave a break below 7, 8 and 9 too.
    high = small & (np.array(found) > 0)
    is_extreme = high & (counts[high].sum() > SMALL_SHARES[1] * rows.sum())
    return [each for each, out in zip(found, is_rare | is_extreme, strict=True) if not out]


def _few_negatives(cells: Cells) -> list[float]:
    """List the negative values if they are few, and not half of a scale such as -2 to 2."""
    values = cells.tally[0]
    negative, rest = values[values < 0], values[values >= 0]
    if not 0 < len(negative) <= MOST_CODES or len(rest) < 2 or not are_whole(negative):
        return []
    return [] if -negative[0] == rest[-1] else list(map(_as_typed, negative))


def _beyond_breaks(cells: Cells) -> list[float]:
    values, negative = cells.tally[0], _few_negatives(cells)
    high = _beyond_break_at(values[len(negative) :], 1)
    if negative and values[len(negative)] - negative[-1] > 1:
        return [*negative, *high]
    return [*_beyond_break_at(values[: len(values) - len(high)], -1), *high]


def _beyond_break_at(values: Array, sign: int) -> list[float]:
    """Find the few values beyond a break at the top (``sign`` 1) or the bottom (-1)."""
    ordered = sign * values[::sign]
    for at in range(max(len(ordered) - MOST_CODES, 2), len(ordered)):
        low, high, jump = ordered[0], ordered[at - 1], ordered[at] - ordered[at - 1]
        # The values before the break are a rating if consecutive, or if they end at a usual top.
        is_whole = high - low == at - 1 or high in (5, 7, TOP_RATING)
        is_rated, is_measured = is_whole and 0 <= low <= 2 and high <= TOP_RATING, at > TOP_RATING
        if is_measured and jump > (high - low) / 4:
            is_far = jump > high - low
        elif is_rated and not is_measured and jump > np.diff(ordered[:at]).max():
            is_far = False
        else:
            continue
        ends = sorted(map(_as_typed, sign * ordered[at:]))
        look_like_codes = all(LIKE_CODE.fullmatch(f"{each:g}") and sign * each > 0 for each in ends)
        if look_like_codes or (is_far and 0 not in ends):
            return ends
    return []
