"""Test whether a low-density gap separates two clusters, or they are halves of one group.

Along the line through two centres, a cloud with one mode is never thinner in the middle than at
both ends. So rows are counted at each centre and between them, and the counts compared.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from scipy.special import bdtr  # the binomial distribution's CDF

from ksil_core.arrays import Array, Matrix, dense, members, slices
from ksil_core.distances.points import Points, own_entries
from ksil_core.scoring.ties import LEAST_ROWS, USABLE_ROWS, Jittered

SAMPLE_ROWS, SAMPLE_VALUES = (1_000, 5_000), 2_000_000
WINDOW = 0.35  # the width that rows are counted in, as a share of the distance between centres
TUBE = 0.8  # the share of the two clusters' rows that count as near the line
OVERHANG = 0.3  # how far past the two clusters' borders other rows still count
CHANCE = 0.005  # a gap's p-value in uniform rows; nearly all clouds are denser in the middle
DEEP = 0.5  # a gap holds at most this share of the rows that the emptier centre's window holds
WIDE = 0.6  # an empty stretch that takes this share of the two clusters' span needs no counting
DISTINCT_SDS = 3.0  # between the means; the halves of a normal distribution lie 2.65 apart
LEAST_KURTOSIS = 2.2  # the halves of a uniform distribution have 1.8, and a whole normal one 3

Pair = tuple[int, int]


class Grade(IntEnum):
    """How well two clusters are separated. Verdicts, tiles and findings all use this scale."""

    OVERLAPPING = 0  # they could be two halves of one group
    DISTINCT = 1  # no gap, yet they overlap less than the halves of a normal or uniform group
    SEPARATE = 2  # a gap lies between them


@dataclass(frozen=True, eq=False)
class Borders:
    """The grades of the borders between neighbouring clusters, by pair of cluster codes."""

    grades: dict[Pair, Grade]
    crowded: list[Pair]  # the overlapping pairs with enough rows between them to be sure of it
    curved: list[Pair]  # the separate pairs that no straight border divides
    n_rows: int  # the rows that were used, without duplicates

    @property
    def groups(self) -> int:
        """The number of clusters large enough to grade. Their borders form a spanning tree."""
        return len(self.grades) + 1

    @property
    def gaps(self) -> list[Pair]:
        """The pairs with a gap between them."""
        return [pair for pair, grade in self.grades.items() if grade == Grade.SEPARATE]

    @property
    def grade(self) -> Grade:
        """The lowest grade of any border."""
        return min(self.grades.values(), default=Grade.OVERLAPPING)


def borders_of(rows: Jittered, codes: Array) -> Borders:
    """Grade the borders between the clusters of some rows, which are at most `sample_size_for`."""
    valleys = _Valleys(rows.X, codes[rows.rows], int(codes.max()) + 1)
    grades, crowded, curved = {}, [], []
    for pair in valleys.neighbours():
        grades[pair], is_crowded = valleys.grade(*pair)
        if valleys.is_curved(*pair):
            grades[pair] = Grade.SEPARATE
            curved.append(pair)
        elif grades[pair] == Grade.OVERLAPPING and is_crowded:
            crowded.append(pair)
    return Borders(grades, crowded, curved, len(rows.rows))


class _Valleys:
    def __init__(self, X: Matrix, codes: Array, n_clusters: int) -> None:
        self._points = Points(X)
        self._codes = codes.astype(np.intp)
        self.sizes = np.bincount(self._codes, minlength=n_clusters)
        self._halves = np.zeros(len(codes), dtype=np.intp)
        for rows in members(self._codes, n_clusters):
            self._halves[rows[1::2]] = 1
        # Each half is measured from the other's centres. Among many features, centres lean toward
        # their own rows enough to open a gap in pure noise.
        others = [(self._halves != half) | (self.sizes < 2)[self._codes] for half in (0, 1)]
        self._centers = [self._points.means(self._codes, n_clusters, 1.0 * o) for o in others]
        self._squared = np.where(self._halves, *map(self._points.squared_to, self._centers[::-1]))

    def neighbours(self) -> list[Pair]:
        """List the pairs in a minimum spanning tree of the centres, without tiny clusters."""
        if len(present := np.flatnonzero(self.sizes >= LEAST_ROWS)) < 2:
            return []
        centers = (self._centers[0] + self._centers[1])[present]
        lengths = cdist(centers, centers)
        tree = minimum_spanning_tree(lengths / (lengths.max() or 1) + 1)  # 0 would mean no link
        ends = np.sort(present[np.array(tree.nonzero())], axis=0)
        return sorted((int(first), int(second)) for first, second in ends.T)

    def grade(self, first: int, second: int) -> tuple[Grade, bool]:
        """Grade the border between two clusters, and tell whether many rows lie on it."""
        places, rows = self._places(first, second)
        # A valley lies nearer to the smaller cluster, so three windows are tried.
        windows = np.array([0, 1, WINDOW, 0.5, 1 - WINDOW])  # the two centres, then three between
        counts = (np.abs(places - windows[:, None]) < WINDOW / 2).sum(axis=1)
        valley, end = int(counts[2:].min()), int(counts[:2].min())
        is_deep = valley <= DEEP * end
        if (is_deep and bdtr(valley, valley + end, 0.5) < CHANCE) or _has_empty_stretch(places):
            return Grade.SEPARATE, False
        sides = [places[self._codes[rows] == cluster] for cluster in (first, second)]
        grade = Grade.DISTINCT if _are_distinct(*sides) else Grade.OVERLAPPING
        return grade, not is_deep and valley + end >= USABLE_ROWS

    def is_curved(self, first: int, second: int) -> bool:
        """Tell whether no straight border divides two clusters, and yet they do not touch."""
        pair = np.flatnonzero((self._codes == first) | (self._codes == second))
        is_first = self._codes[pair] == first
        here, there = self._squared[[first, second]][:, pair]
        leaning = np.where(is_first, here - there, there - here)
        if np.count_nonzero(leaning > 0) < USABLE_ROWS:
            return False
        points, order = self._points.take(pair), np.argsort(-leaning)
        for span in slices(len(pair), USABLE_ROWS):  # if they touch, the first few rows show it
            squared = points.squared_to(dense(points.X[order[span]]))
            nearest = np.argpartition(squared, LEAST_ROWS, axis=1)[:, :LEAST_ROWS]
            if (is_first[nearest] != is_first[order[span], None]).any():
                return False
        return True

    def _places(self, first: int, second: int) -> tuple[Array, Array]:
        """Return rows' positions along the line between two centres (0 to 1), and those rows."""
        nothing = np.empty(0), np.empty(0, dtype=np.intp)
        lengths = np.array([((c[first] - c[second]) ** 2).sum() for c in self._centers])
        if not lengths.all():
            return nothing
        length, (here, there) = lengths[self._halves], self._squared[[first, second]]
        along = (here - there + length) / (2 * length)
        off_line = here - along**2 * length  # the squared distance from the line
        own = (self._codes == first) | (self._codes == second)
        # Other clusters' rows count too, or the corners of the two cells would pass for a valley.
        past = np.minimum(here, there) - own_entries(self._squared, self._codes)
        near = off_line <= np.quantile(off_line[own], TUBE) + 1e-9 * length
        rows = np.flatnonzero(near & (own | (past < OVERHANG * length)))
        if self._points.is_sparse:
            axes = [_without_extremes(c[second] - c[first]) for c in self._centers]
            along = np.where(self._halves, self._points.X @ axes[1], self._points.X @ axes[0])
        start, stop = (np.median(along[self._codes == cluster]) for cluster in (first, second))
        return ((along[rows] - start) / (stop - start), rows) if stop > start else nothing


def _without_extremes(axis: Array) -> Array:
    """Drop each side's strongest word, since any one word splits texts into has and has not."""
    return np.where((axis == axis.min()) | (axis == axis.max()), 0, axis)


def _are_distinct(first: Array, second: Array) -> bool:
    """Tell whether two 1-D samples are too far apart and too peaked to be one group's halves."""
    if not all(len(side) > 1 and side.std() for side in (first, second)):
        return False
    effect = (second.mean() - first.mean()) / np.sqrt((first.var() + second.var()) / 2)
    variance = 1 / len(first) + 1 / len(second) + effect**2 / (2 * (len(first) + len(second)))
    scores = np.concatenate([(side - side.mean()) / side.std() for side in (first, second)])
    return bool(effect - np.sqrt(variance) >= DISTINCT_SDS and np.mean(scores**4) >= LEAST_KURTOSIS)


def _has_empty_stretch(places: Array) -> bool:
    """Find a gap among too few rows to count: an empty stretch that uniform rows would not have."""
    below, above = places[places < 0.5], places[places >= 0.5]
    if min(len(below), len(above)) < LEAST_ROWS - 1:
        return False
    empty = (above.min() - below.max()) / np.ptp(places)
    return bool(empty > WIDE and (len(places) - 1) * (1 - empty) ** (len(places) - 2) < CHANCE / 5)


def sample_size_for(X: Matrix) -> int:
    """Return how many of a matrix's rows are enough to grade its borders."""
    return int(np.clip(SAMPLE_VALUES * X.shape[0] // max(X.size, 1), *SAMPLE_ROWS))
