"""Is there a real gap between two clusters, or was one cloud cut in two?

Along the line through two centres, a cloud with one hump is never thinner in the middle than at
both ends. So rows are counted at each centre and between them, and the counts compared.
"""

from enum import IntEnum
from typing import Literal, TypeAlias

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from scipy.special import bdtr

from ksil_core.arrays import Array, Matrix, members
from ksil_core.distances.points import Points, distances, extend, flip, own_entries

Border: TypeAlias = Literal["gap", "cut", "unclear"]

SAMPLE_ROWS, SAMPLE_VALUES = (1_000, 5_000), 2_000_000
LEAST_ROWS = 4  # in each of the two clusters
WINDOW = 0.35  # of the way from one centre to the other
BETWEEN = np.array([0.35, 0.5, 0.65])  # a valley lies nearer to the smaller cluster
TUBE = 0.8  # the share of the two clusters' rows that count as near the line
OVERHANG = 0.3  # how far past the two clusters' borders other rows still count
CHANCE = 0.005  # in a level cloud; nearly all clouds are thicker in the middle than that
DEEP, LEVEL = 0.5, 0.75  # a valley's count over the lower end's: a gap below, none above
WIDE = 0.6  # an empty stretch this long, of the two clusters' whole reach, needs no counting
CUT_ROWS = 12  # on the border, without which a level count means nothing
TOUCHING_ROWS = 60
# The halves of a bell lie 2.65 standard deviations apart, and those of an even block 3.46.
NEAR_A_BELL, PAST_A_BELL, PAST_ANY = 2.9, 3.0, 4.0
TAPERING = 2.2  # a kurtosis; a block's halves have 1.8, and a whole bell 3


class Clarity(IntEnum):
    """How clear a border is."""

    CUT = 0  # as through one group
    DOUBTFUL = 1
    DISTINCT = 2  # clearer than any cut through a bell or a block, though not through a long tail
    APART = 3  # clearer than a cut through one group of any shape
    GAP = 4


class Valleys:
    """The borders of one clustering of up to `most_rows`, which `spread_ties` has seen to."""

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
        self._known: dict[tuple[int, int], tuple[Array, Array]] = {}

    def neighbours(self, least_rows: int = 1) -> list[tuple[int, int]]:
        """List the pairs that join all clusters of so many rows, each to those nearest to it."""
        if len(present := np.flatnonzero(self.sizes >= least_rows)) < 2:
            return []
        centers = (self._centers[0] + self._centers[1])[present]
        apart = cdist(centers, centers)
        tree = minimum_spanning_tree(apart / (apart.max() or 1) + 1)  # 0 would mean no link
        ends = np.sort(present[np.array(tree.nonzero())], axis=0)
        return sorted((int(first), int(second)) for first, second in ends.T)

    def is_gap(self, first: int, second: int) -> bool:
        """Tell whether clearly fewer rows lie between two clusters than in either."""
        places = self._places(first, second)[0]
        valley, end = self._counts(places)
        is_deep = valley <= DEEP * end and bdtr(valley, valley + end, 0.5) < CHANCE
        return bool(is_deep) or _is_far_apart(places)

    def clarity(self, first: int, second: int) -> Clarity:
        """Grade the border between two clusters."""
        if self.is_gap(first, second):
            return Clarity.GAP
        places, rows = self._places(first, second)
        sides = [places[self._codes[rows] == cluster] for cluster in (first, second)]
        if not all(len(side) > 1 and side.std() for side in sides):
            return Clarity.CUT
        apart, (valley, end) = _separation(*sides), self._counts(places)
        if apart >= PAST_ANY and valley < end:
            return Clarity.APART
        scores = np.concatenate([(side - side.mean()) / side.std() for side in sides])
        if apart < NEAR_A_BELL or np.mean(scores**4) < TAPERING:
            return Clarity.CUT
        return Clarity.DISTINCT if apart >= PAST_A_BELL else Clarity.DOUBTFUL

    def distance(self, first: int, second: int) -> float:
        """Measure from one cluster's centre to another's."""
        return float(np.linalg.norm(sum(c[first] - c[second] for c in self._centers)) / 2)

    def tightness(self) -> float:
        """Average the rows' silhouettes, by their distances to the two nearest centres."""
        own, other = np.sqrt(np.partition(self._squared.clip(min=0), 1, axis=0)[:2])
        return float(1 - np.mean(own / np.where(other > 0, other, 1)))

    def border(self, first: int, second: int) -> Border:
        """Say what lies between two clusters."""
        if (clarity := self.clarity(first, second)) >= Clarity.DISTINCT:
            return "gap" if clarity == Clarity.GAP else "unclear"
        places, rows = self._places(first, second)
        valley, end = self._counts(places)
        if valley < max(LEVEL * end, CUT_ROWS):
            return "unclear"
        # Curved clusters can lie side by side on the line and yet not touch.
        middle = rows[np.argsort(np.abs(places - 0.5))[:TOUCHING_ROWS]]
        return "cut" if self._touch(middle, first, second) else "unclear"

    def _places(self, first: int, second: int) -> tuple[Array, Array]:
        """Return the rows near the line, and their places on it: 0 and 1 at the two clusters."""
        if (first, second) not in self._known:
            self._known[first, second] = self._along_the_line(first, second)
        return self._known[first, second]

    def _along_the_line(self, first: int, second: int) -> tuple[Array, Array]:
        nothing = np.empty(0), np.empty(0, dtype=np.intp)
        lengths = np.array([((c[first] - c[second]) ** 2).sum() for c in self._centers])
        if self.sizes[[first, second]].min() < LEAST_ROWS or not lengths.all():
            return nothing
        length, (here, there) = lengths[self._halves], self._squared[[first, second]]
        along = (here - there + length) / (2 * length)
        aside = here - along**2 * length
        own = (self._codes == first) | (self._codes == second)
        # Other clusters' rows count too, or the corners of the two cells would pass for a valley.
        past = np.minimum(here, there) - own_entries(self._squared, self._codes)
        near = aside <= np.quantile(aside[own], TUBE) + 1e-9 * length
        rows = np.flatnonzero(near & (own | (past < OVERHANG * length)))
        start, stop = (np.median(along[self._codes == cluster]) for cluster in (first, second))
        return ((along[rows] - start) / (stop - start), rows) if stop > start else nothing

    @staticmethod
    def _counts(places: Array) -> tuple[int, int]:
        counts = (np.abs(places - np.r_[0, 1, BETWEEN][:, None]) < WINDOW / 2).sum(axis=1)
        return int(counts[2:].min()), int(counts[:2].min())

    def _touch(self, rows: Array, first: int, second: int) -> bool:
        """Tell whether any of these rows has a row of the other cluster among its nearest."""
        pair = np.flatnonzero((self._codes == first) | (self._codes == second))
        rows, X, origin = np.intersect1d(rows, pair), self._points.X, self._points.origin
        if len(rows) == 0:
            return False
        apart = distances(flip(extend(X[rows], origin)), extend(X[pair], origin))
        nearest = pair[np.argpartition(apart, 4, axis=1)[:, :4]]
        return bool((self._codes[nearest] != self._codes[rows, None]).any())


def _separation(first: Array, second: Array) -> float:
    """Count the standard deviations between two sets of places, less one standard error."""
    apart = (second.mean() - first.mean()) / np.sqrt((first.var() + second.var()) / 2)
    variance = 1 / len(first) + 1 / len(second) + apart**2 / (2 * (len(first) + len(second)))
    return float(apart - np.sqrt(variance))


def _is_far_apart(places: Array) -> bool:
    """Tell a gap among too few rows to count, by an empty stretch that no level cloud has."""
    below, above = places[places < 0.5], places[places >= 0.5]
    if min(len(below), len(above)) < LEAST_ROWS - 1:
        return False
    empty = (above.min() - below.max()) / np.ptp(places)
    return bool(empty > WIDE and (len(places) - 1) * (1 - empty) ** (len(places) - 2) < CHANCE / 5)


def most_rows(X: Matrix) -> int:
    """Say how many of a matrix's rows are enough to judge its borders by."""
    return int(np.clip(SAMPLE_VALUES * X.shape[0] // max(X.size, 1), *SAMPLE_ROWS))
