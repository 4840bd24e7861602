"""The statistics that a file keeps of the fitted rows, so that new rows can be compared with them.

They are a histogram of each column, the clusters' sizes, and a radius for each centre. For privacy,
no figure is one row's own: cut points and ranges are round numbers, and ignore the outermost rows.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from ksil_core.arrays import Array, Matrix, dense, members
from ksil_core.data.columns.cells import TOP_RATING
from ksil_core.data.columns.reader import Reader
from ksil_core.data.columns.texts import as_if_new
from ksil_core.data.preparation import Preparation
from ksil_core.wording import quoted

FEW = 5  # no figure rests on fewer rows, so the usual range ends at the fifth value from each end
LEAST_ROWS = 30  # for a usual range to mean anything
COMMON = 0.05  # a value that this share of the rows has gets a bin of its own
LONG_TAIL = 4  # the limit lies one usual range beyond the usual end, or this many along a long tail
NEAR_ZERO = 20  # a range whose ends differ by less than this factor stays well away from 0
SMALL_CLUSTER = 50  # with fewer rows, a cluster's 99th percentile is too uncertain
FLOAT32_ERROR = 2e-7  # relative; a value must stay in its bin when it is stored as float32
MOST_COLUMNS = 1_000  # of a matrix; more are words or genes, which nobody reads one by one
LENGTH_STEPS = 4_096  # lengths are rounded, or unit rows would differ by their last digits

Range = tuple[float, float]


@dataclass(frozen=True)
class RowLength(Reader):
    """Stands in for the columns of a wide matrix: a change of their units changes a row's norm."""


@dataclass(frozen=True)
class KnownWords(RowLength):
    """The norm of a text's row, which is the share of its words that are in the vocabulary."""

    def write(self, value: float) -> str:
        """Write a share."""
        return f"{value:.0%}"


@dataclass(frozen=True)
class Histogram:
    """One column's rows, counted between ``cuts``. A cut that comes twice is a bin of its own."""

    reader: Reader
    cuts: tuple[float, ...]
    counts: tuple[int, ...]  # in each bin from below the first cut, and then the missing values
    usual: Range | None
    limits: Range | None  # beyond these, a value is unlike any that was fitted
    placeholders: tuple[float, ...]  # extreme values such as 99,999 that several fitted rows had

    @property
    def title(self) -> Any:
        """The column's name or, for one of its several answers, that with the answer."""
        return self.reader.line.name if self.reader.verb else self.reader.column

    @property
    def possible(self) -> Range:
        """The limits, or an end itself if many rows have it and none lies beyond, as on a scale."""
        (floor, ceiling), cuts, counts = self.limits or (-np.inf, np.inf), self.cuts, self.counts
        if len(cuts) < 2 or self.reader.is_time or self.reader.names:
            return floor, ceiling
        if cuts[0] == cuts[1] and counts[0] == 0 and counts[1] >= LEAST_ROWS:
            floor = cuts[0] - FLOAT32_ERROR * abs(cuts[0])
        if cuts[-1] == cuts[-2] and counts[-2] == 0 and counts[-3] >= LEAST_ROWS:
            ceiling = cuts[-1] + FLOAT32_ERROR * abs(cuts[-1])
        return floor, ceiling

    def write(self, value: float, quote: Callable[[Any], str] = quoted) -> str:
        """Write a value as the user knows it, with a level in quotes."""
        text = self.reader.write(value)
        return quote(text) if value in self.reader.names else text

    def counts_with(self, values: Array) -> Array:
        """Return the fitted counts and, below them, those of new values. Unreadable is missing."""
        ordered = np.sort(values[np.isfinite(values)])
        return np.array([self.counts, _count(ordered, self.cuts, len(values))])


@dataclass(frozen=True)
class Summaries:
    """The statistics of the fitted rows."""

    readers: tuple[Reader, ...]  # the preparation's, or one `RowLength`
    histograms: tuple[Histogram, ...]  # one for each of their parts
    sizes: tuple[int, ...] = ()  # the rows that end with each centre's label, and then each part's
    radii: tuple[float, ...] = ()  # the distance from each centre beyond which a row is unusual

    def paired_with(self, values: Matrix) -> Iterator[tuple[Histogram, Array]]:
        """Pair each histogram with the same column of new rows, as `Space.read` gives them."""
        columns = (column for _, column in checked_columns(self.readers, values))
        return zip(self.histograms, columns, strict=True)


def summaries_of(preparation: Preparation, values: Matrix) -> Summaries:
    """Make the histograms of the fitted rows, as `Space.read` gives them."""
    readers = checked_readers(preparation, values)
    values = as_if_new(values) if preparation.is_text else values
    return Summaries(readers, tuple(_histogram(*each) for each in checked_columns(readers, values)))


def checked_readers(preparation: Preparation, values: Matrix) -> tuple[Reader, ...]:
    """Choose whether rows are checked column by column, or only by their length."""
    is_wide = values.shape[1] > MOST_COLUMNS and not preparation.named
    by_length = is_wide or preparation.is_space or sparse.issparse(values)
    return (length_reader(preparation),) if by_length else preparation.readers


def length_reader(preparation: Preparation) -> RowLength:
    """Return the one reader that stands for all the columns."""
    kind = KnownWords if preparation.is_text else RowLength
    return kind(preparation.columns[0] if len(preparation.columns) == 1 else "(all columns)")


def checked_columns(readers: Sequence[Reader], values: Matrix) -> list[tuple[Reader, Array]]:
    """Pair each part of the `checked_readers` with its number in each row."""
    if isinstance(readers[0], RowLength):
        with np.errstate(over="ignore"):
            digits, power = np.frexp(row_norms(values).astype(np.float64))
        return [(readers[0], np.ldexp(np.round(digits * LENGTH_STEPS) / LENGTH_STEPS, power))]
    columns = zip(readers, np.ascontiguousarray(dense(values).T), strict=True)
    return [pair for each, own in columns for pair in zip(each.parts, each.split(own), strict=True)]


def _count(ordered: Array, cuts: Sequence[float], n_rows: int) -> tuple[int, ...]:
    """Count sorted values by bin, with room for float32's error, but never near the next cut."""
    pairs, edges = list(pairwise([-math.inf, *cuts])), [-math.inf]
    room = min((cut - last for last, cut in pairs if cut > last), default=math.inf) / 4
    for last, cut in pairs:
        slack = min(FLOAT32_ERROR * abs(cut), room)
        edges.append(math.nextafter(cut + slack, math.inf) if cut == last else cut - slack)
    starts = [*ordered.searchsorted(edges).tolist(), len(ordered), n_rows]
    return tuple(stop - start for start, stop in pairwise(starts))


def _histogram(reader: Reader, values: Array) -> Histogram:
    ordered = np.sort(values[np.isfinite(values)]).astype(np.float64, copy=False)
    if reader.names:
        cuts, placeholders = sorted(map(float, [*reader.names] * 2)), tuple[float, ...]()
        usual = limits = reader.bounds
    else:
        common, placeholders = _repeated_values(ordered)
        real = ordered[~np.isin(ordered, placeholders)] if placeholders else ordered
        usual, limits = _ranges(real)
        cuts = sorted([*{*_deciles(ordered), *common, *(usual or ())}, *common])
    if isinstance(reader, KnownWords):
        low = math.floor(20 * np.nanquantile(values, 0.02)) / 20
        usual, limits, placeholders = (low, 1.0), (low / 2, 1.0), ()
    counts = _count(ordered, cuts, len(values))
    return Histogram(reader, tuple(cuts), counts, usual, limits, placeholders)


def _deciles(ordered: Array) -> Iterator[float]:
    """Yield a round number within a percentile of each decile."""
    n_rows = len(ordered)
    window = max(FEW // 2, n_rows // 100)
    for at in (tenth * n_rows // 10 for tenth in range(1, 10)):
        if FEW <= at <= n_rows - FEW:
            yield roundest(ordered.item(at - window), ordered.item(at + window))


def _repeated_values(ordered: Array) -> tuple[list[float], tuple[float, ...]]:
    """Find the `COMMON` values, and any placeholder at either end.

    A placeholder such as 99,999 would stretch the usual range over any change of units.
    """
    if not (ordered[FEW - 1 :] == ordered[: 1 - FEW]).any():
        return [], ()
    distinct, rows = np.unique(ordered, return_counts=True)
    common = distinct[rows >= max(FEW, COMMON * len(ordered))].tolist()
    if len(distinct) < LEAST_ROWS:
        return common, ()
    ends = ((0, distinct[1] - distinct[0]), (-1, distinct[-1] - distinct[-2]))
    far = [at for at, distance in ends if distance > distinct[-2] - distinct[1]]
    return common, tuple(distinct.item(at) for at in far if FEW <= rows[at] <= COMMON * rows.sum())


def _ranges(ordered: Array) -> tuple[Range | None, Range | None]:
    """Return the usual range, and wider limits that even a far larger table would stay within."""
    if len(ordered) < LEAST_ROWS or ordered[FEW - 1] == ordered[-FEW]:
        return None, None
    (low, floor), (high, ceiling) = _upper_ends(-ordered[::-1]), _upper_ends(ordered)
    return (0 - low, high), (0 - floor, ceiling)


def _upper_ends(ordered: Array) -> Range:
    """Return the upper end of the usual range, and the upper limit."""
    low, high = ordered.item(FEW - 1), ordered.item(-FEW)
    median, ninth_decile = ordered.item(len(ordered) // 2), ordered.item(-len(ordered) // 10)
    is_long = high - median > min(2 * (median - low), 4 * (ninth_decile - median))
    limit = high + (high - low) * (LONG_TAIL if is_long else 1)
    # A larger unit brings values near 0 and no further. A rating, though, may well be 0.
    if low < high < low / NEAR_ZERO and np.count_nonzero(np.diff(ordered)) > TOP_RATING:
        limit = min(limit, high / (1 + LONG_TAIL))
    step = min((high - low) / 20, abs(high) / 5)
    return roundest(high, high + step), roundest(limit, limit + min(step, abs(limit) / 5))


def roundest(low: float, high: float) -> float:
    """Return the number with the fewest digits from ``low`` to ``high``."""
    if low <= 0 <= high:
        return 0.0
    first = -math.floor(math.log10(max(-low, high)))
    for digits in range(first, first + 17):
        if low <= (rounded := round((low + high) / 2, digits)) <= high:
            return rounded
    return low


def radii_of(codes: Array, distances: Array, n_centers: int) -> tuple[float, ...]:
    """Return each centre's radius. A small cluster's is at least that of all rows together."""
    overall = _radius(distances)
    radii = (
        max(_radius(distances[rows]), overall * (len(rows) < SMALL_CLUSTER))
        for rows in members(codes, n_centers)
    )
    return tuple(roundest(1.001 * radius, 1.02 * radius) for radius in radii)


def _radius(distances: Array) -> float:
    """Return the 99th percentile, plus half of the way from the median to it."""
    if len(distances) == 0:
        return 0.0
    median, far = np.quantile(distances, [0.5, 0.99])
    return float(far + (far - median) / 2)
