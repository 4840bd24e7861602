"""What a file keeps of the fitted rows, so that new ones can be held against them.

No figure is one row's own: cuts and ends are round numbers, and the outermost rows are left out.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ksil_core.arrays import Array, Matrix, members
from ksil_core.data.columns.cells import TOP_RATING
from ksil_core.data.columns.reader import Reader
from ksil_core.data.columns.texts import as_if_new
from ksil_core.data.preparation import Preparation
from ksil_core.distances.points import Points, first_least
from ksil_core.saving.measures import KnownWords, measures, watched

FEW = 5  # nothing is said of fewer rows, and so fewer than this lie beyond either usual end
LEAST_ROWS = 30  # for a usual range to mean anything
COMMON = 0.05  # a value that this share of the rows has is counted by itself
LONG_TAIL = 4  # the usual ranges by which a long tail can go on
NEAR_ZERO = 20  # a range whose ends differ by less than this factor keeps clear of 0
SMALL_CLUSTER = 50
SINGLE = 2e-7  # the share by which float32 moves a value

Range = tuple[float, float]


@dataclass(frozen=True)
class Histogram:
    """One measure's rows, counted between ``cuts``. A cut that comes twice is a bin of its own."""

    reader: Reader
    cuts: tuple[float, ...]
    counts: tuple[int, ...] = ()  # in each bin from below the first cut, and then the gaps
    usual: Range | None = None
    limits: Range | None = None  # beyond these, a value is unlike any that was fitted
    placeholders: tuple[float, ...] = ()  # far values that several fitted rows had

    @cached_property
    def is_repeat(self) -> Array:
        """Mark the cuts that end a value's own bin."""
        return np.diff(self.cuts, prepend=np.nan) == 0

    @property
    def pool(self) -> int:
        """The fitted rows whose levels were too rare to keep."""
        return self.counts[-3] if self.reader.other in self.reader.names else 0

    def count(self, values: Array) -> Array:
        """Count any values as the fitted ones were. One that could not be read is a gap."""
        return self.count_ordered(_known_in_order(values), len(values))

    def count_ordered(self, ordered: Array, n_rows: int) -> Array:
        """Count the known values of ``n_rows`` rows, which are sorted."""
        cuts = np.array(self.cuts)
        room = np.diff(cuts[~self.is_repeat]).min(initial=np.inf) / 4
        slack = np.minimum(SINGLE * np.abs(cuts), room)
        edges = np.where(self.is_repeat, np.nextafter(cuts + slack, np.inf), cuts - slack)
        return np.diff([0, *np.searchsorted(ordered, edges), len(ordered), n_rows])


@dataclass(frozen=True)
class Summaries:
    """The fitted rows in brief."""

    watched: tuple[Reader, ...]
    histograms: tuple[Histogram, ...]  # one for each of their parts
    sizes: tuple[int, ...] = ()  # the rows that end with each centre's label, and then each part's
    reaches: tuple[float, ...] = ()  # the distance from each centre beyond which a row is unusual

    def beside(self, values: Matrix) -> Iterator[tuple[Histogram, Array]]:
        """Pair each histogram with the same measure of other rows that were read."""
        columns = (column for _, column in measures(self.watched, values))
        return zip(self.histograms, columns, strict=True)


def summaries_of(preparation: Preparation, values: Matrix) -> Summaries:
    """Summarise what was read from the fitted rows."""
    readers = watched(preparation, values)
    values = as_if_new(values) if preparation.is_text else values
    return Summaries(readers, tuple(_histogram(*each) for each in measures(readers, values)))


def _known_in_order(values: Array) -> Array:
    return np.sort(values[np.isfinite(values)]).astype(np.float64, copy=False)


def _histogram(reader: Reader, values: Array) -> Histogram:
    values = np.ascontiguousarray(values)  # a column of a wide matrix is slow to read twice
    ordered = _known_in_order(values)
    if reader.names:
        cuts = tuple(float(level) for level in reader.names for _ in range(2))
        found = Histogram(reader, cuts, usual=reader.bounds, limits=reader.bounds)
    else:
        found = _of_numbers(reader, ordered)
    if isinstance(reader, KnownWords):
        low = math.floor(20 * np.nanquantile(values, 0.02)) / 20
        found = replace(found, usual=(low, 1.0), limits=(low / 2, 1.0), placeholders=())
    return replace(found, counts=tuple(found.count_ordered(ordered, len(values)).tolist()))


def _of_numbers(reader: Reader, ordered: Array) -> Histogram:
    distinct, rows = np.unique(ordered, return_counts=True)
    common = distinct[rows >= max(FEW, COMMON * len(ordered))].tolist()
    window = max(FEW // 2, len(ordered) // 100)
    deciles = [
        roundest(ordered[at - window], ordered[at + window])
        for at in np.arange(1, 10) * len(ordered) // 10
        if FEW <= at <= len(ordered) - FEW
    ]
    placeholders = _placeholders(distinct, rows)
    usual, limits = _ranges(ordered[~np.isin(ordered, placeholders)])
    cuts = sorted([*{*deciles, *common, *(usual or ())}, *common])
    return Histogram(reader, tuple(cuts), (), usual, limits, placeholders)


def _placeholders(distinct: Array, rows: Array) -> tuple[float, ...]:
    """Find an end such as 99,999, which would stretch the usual range over any change of units."""
    if len(distinct) < LEAST_ROWS:
        return ()
    width = distinct[-2] - distinct[1]
    ends = ((0, distinct[1] - distinct[0]), (-1, distinct[-1] - distinct[-2]))
    return tuple(
        float(distinct[at])
        for at, gap in ends
        if gap > width and FEW <= rows[at] <= COMMON * rows.sum()
    )


def _ranges(ordered: Array) -> tuple[Range | None, Range | None]:
    """Return the usual range, and the limits that even the far ends of a larger table keep to."""
    if len(ordered) < LEAST_ROWS or ordered[FEW - 1] == ordered[-FEW]:
        return None, None
    (low, floor), (high, ceiling) = _top(-ordered[::-1]), _top(ordered)
    return (0 - low, high), (0 - floor, ceiling)


def _top(ordered: Array) -> Range:
    low, high = ordered[FEW - 1], ordered[-FEW]
    middle, ninth, width = ordered[len(ordered) // 2], ordered[-len(ordered) // 10], high - low
    is_long = high - middle > min(2 * (middle - low), 4 * (ninth - middle))
    limit = high + width * (LONG_TAIL if is_long else 1)
    # A larger unit brings values near 0 and no further. A rating, though, may well be 0.
    if low < high < low / NEAR_ZERO and np.count_nonzero(np.diff(ordered)) > TOP_RATING:
        limit = min(limit, high / (1 + LONG_TAIL))
    step = min(width / 20, abs(high) / 5)
    return roundest(high, high + step), roundest(limit, limit + min(step, abs(limit) / 5))


def roundest(low: float, high: float) -> float:
    """Return the number with the fewest digits from ``low`` to ``high``."""
    if low <= 0 <= high:
        return 0.0
    first = -math.floor(math.log10(max(abs(low), abs(high))))
    rounded = (round(float(low + high) / 2, digits) for digits in range(first, first + 17))
    return next((each for each in rounded if low <= each <= high), float(low))


def nearest_and_distance(X: Matrix, centers: Array) -> tuple[Array, Array]:
    """Return each row's nearest centre, and how far it is."""
    codes, squared = first_least(Points(X).squared_to(centers))
    return codes, np.sqrt(np.maximum(squared, 0))


def reaches_of(pieces: Iterable[Matrix], centers: Array) -> tuple[float, ...]:
    """Say how far from each centre a row can usually lie. Small clusters borrow from all rows."""
    found = [nearest_and_distance(X, centers) for X in pieces]
    codes, distances = map(np.concatenate, zip(*found, strict=True))
    overall = _reach(distances)
    reaches = (
        max(_reach(distances[rows]), overall * (len(rows) < SMALL_CLUSTER))
        for rows in members(codes, len(centers))
    )
    return tuple(roundest(1.001 * reach, 1.02 * reach) for reach in reaches)


def _reach(distances: Array) -> float:
    if len(distances) == 0:
        return 0.0
    middle, far = np.quantile(distances, [0.5, 0.99])
    return float(far + (far - middle) / 2)
