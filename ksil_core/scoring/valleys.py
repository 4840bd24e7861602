"""Is there a real gap between two clusters, or was one cloud cut in two?

Along the line through two centres, a cloud with one hump is never thinner in the middle than at
both ends. So rows are counted at each centre and between them, and the counts compared.
"""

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

    def neighbours(self) -> list[tuple[int, int]]:
        """List the pairs that join all clusters, each to those nearest to it."""
        present = np.flatnonzero(self.sizes)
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

    def border(self, first: int, second: int) -> Border:
        """Say what lies between two clusters."""
        if self.is_gap(first, second):
            return "gap"
        places, rows = self._places(first, second)
        valley, end = self._counts(places)
        if valley < max(LEVEL * end, CUT_ROWS):
            return "unclear"
        # Curved clusters can lie side by side on the line and yet not touch.
        middle = rows[np.argsort(np.abs(places - 0.5))[:TOUCHING_ROWS]]
        return "cut" if self._touch(middle, first, second) else "unclear"

    def _places(self, first: int, second: int) -> tuple[Array, Array]:
        """Return the rows near the line, and their places on it: 0 and 1 at the two clusters."""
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
