"""One clustering of some rows, and how clearly its neighbouring clusters are parted."""

from dataclasses import dataclass

import numpy as np

from ksil_core.arrays import Array, Matrix
from ksil_core.scoring.valleys import LEAST_ROWS, Clarity, Valleys


@dataclass(frozen=True, eq=False)
class Cut:
    """Rows cut into clusters. A cluster of too few rows to judge holds strays, and is no group.

    Attributes
    ----------
    codes : ndarray
    borders : tuple of Clarity
        Those that join each group to its nearest neighbours.
    nearest : float
        The distance between the two nearest groups' centres.
    tightness : float
        The rows' mean silhouette, by their distances to the centres.
    """

    codes: Array
    borders: tuple[Clarity, ...]
    nearest: float
    tightness: float

    @property
    def groups(self) -> int:
        """The number of clusters that are not strays."""
        return len(self.borders) + 1

    @property
    def gaps(self) -> int:
        """The number of borders that are gaps."""
        return self.borders.count(Clarity.GAP)

    @property
    def clarity(self) -> Clarity:
        """That of the least clear border."""
        return min(self.borders, default=Clarity.CUT)

    @property
    def is_parted(self) -> bool:
        """Whether a gap lies between all neighbours."""
        return self.clarity == Clarity.GAP

    @property
    def smallest(self) -> int:
        """The rows in the smallest cluster."""
        return int(np.bincount(self.codes).min())


def cut_of(X: Matrix, codes: Array) -> Cut:
    """Judge the borders of a clustering of rows that `spread_ties` has seen to."""
    valleys = Valleys(X, codes, int(codes.max()) + 1)
    pairs = valleys.neighbours(LEAST_ROWS)
    borders = tuple(valleys.clarity(*pair) for pair in pairs)
    nearest = min((valleys.distance(*pair) for pair in pairs), default=0)
    return Cut(codes, borders, nearest, valleys.tightness())
