"""The rows on which k is judged. No seed and no order of the rows changes them, or their fits."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ksil_core.arrays import Array, Matrix
from ksil_core.distances.points import Points
from ksil_core.models import parameters
from ksil_core.ordering import shuffled
from ksil_core.scoring.diagnosis import overlap
from ksil_core.scoring.discreteness import is_mostly_absent, spread_ties
from ksil_core.scoring.valleys import most_rows
from ksil_core.selection import resampling
from ksil_core.selection.cuts import Cut, cut_of
from ksil_core.selection.stability import STABLE
from ksil_core.selection.tables import TIE, subsample_table
from ksil_core.selection.trial import Subsample, score
from ksil_core.steps import Steps, stage

STARTS, REFIT_STARTS = 30, 5  # of the default k-means
TRIES = 3  # of any other clusterer that has a seed
REFITS = 12
SHARED_UP_TO = 48  # the k up to which the starts are made on the same rows


class FixedSample:
    """Up to a few thousand rows, drawn from their canonical ``order``. Each k is fitted once."""

    def __init__(self, points: Points, order: Array, clusterer: Any, spherical: bool) -> None:
        count = most_rows(points.X)
        if clusterer is not None:
            count = min(count, round(resampling.rows_for(clusterer) / resampling.HALF))
        self.points = points.take(shuffled(order)[:count])
        self._clusterer, self._spherical = clusterer, spherical
        self._cuts: dict[int, Cut | None] = {}
        self._composites: dict[int, float] = {}
        self._is_stable: dict[int, bool] = {}
        self._subsamples: dict[tuple[int, int], Subsample] = {}

    @cached_property
    def _spread(self) -> Matrix:
        return spread_ties(self.points.X)

    @cached_property
    def may_feign_gaps(self) -> bool:
        """Whether noise has gaps too: a word parts texts in two, and a sphere is hollow."""
        return self._spherical or is_mostly_absent(self.points.X)

    @cached_property
    def _halves(self) -> list[Array]:
        n_rows = self.points.n_rows
        counts = np.array([min(n_rows // 2, resampling.MOST_ROWS)])
        drawn = resampling.resamples(np.zeros(n_rows, np.intp), counts, 0)
        return [next(drawn) for _ in range(REFITS)]

    def cuts(self, k_values: Sequence[int]) -> Steps[dict[int, Cut]]:
        """Cluster the rows at each k, leaving out one that they are too few for."""
        for at, k in enumerate(k_values):
            if k not in self._cuts:
                span = at / len(k_values), (at + 1) / len(k_values)
                self._cuts[k] = yield from stage(self._cut(k), *span)
        return {k: cut for k in k_values if (cut := self._cuts[k])}

    def composites(self, k_values: Sequence[int]) -> Steps[pd.Series]:
        """Return the composite silhouette of each k's cut."""
        cuts = yield from self.cuts(k_values)
        if new := [k for k in cuts if k not in self._composites]:
            trial = yield from score(self.points, [cuts[k].codes for k in new], False, 0)
            self._composites |= dict(
                zip(new, subsample_table(new, [trial], TIE)["composite"], strict=True)
            )
        return pd.Series({k: self._composites[k] for k in cuts}, dtype=float).reindex(k_values)

    def first_stable(self, k_values: Iterable[int]) -> Steps[int | None]:
        """Return the first k at which refits to halves of the rows find every cluster again."""
        for k in k_values:
            if k not in self._is_stable:
                self._is_stable[k] = yield from self._comes_back(k)
            if self._is_stable[k]:
                return k
        return None

    def _cut(self, k: int) -> Steps[Cut | None]:
        has_seed = self._clusterer is not None and "random_state" in parameters(self._clusterer)
        found, tries = [], TRIES if has_seed else 1
        for at in range(tries):
            fitting = self._subsample(-1 - at, k).labels(k)
            codes = yield from stage(fitting, at / tries, (at + 1) / tries)
            found += [] if codes is None else [codes.astype(np.intp)]
            yield (at + 1) / tries
        return cut_of(self._spread, min(found, key=self._sum_of_squares)) if found else None

    def _sum_of_squares(self, codes: Array) -> float:
        centers = self.points.means(codes, codes.max() + 1)
        return float(self.points.squared_to_own(centers, codes).sum())

    def _subsample(self, number: int, k: int) -> Subsample:
        """Return one of the halves or, for a negative number, all the rows."""
        key = number, max(k, SHARED_UP_TO)
        if key not in self._subsamples:
            is_half = number >= 0
            points = self.points.take(self._halves[number]) if is_half else self.points
            starts = REFIT_STARTS if is_half else STARTS
            self._subsamples[key] = Subsample(points, self._clusterer, starts, key[1], abs(number))
        return self._subsamples[key]

    def _comes_back(self, k: int) -> Steps[bool]:
        cut = self._cuts[k]
        assert cut is not None
        lost = np.zeros(cut.codes.max() + 1)
        for number, rows in enumerate(self._halves):
            span = number / REFITS, (number + 1) / REFITS
            codes = yield from stage(self._subsample(number, k).labels(k), *span)
            if codes is None:
                return False
            shared = overlap(cut.codes[rows], codes, (len(lost), int(codes.max()) + 1))
            either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
            lost += 1 - (shared / either).max(axis=1)
            if lost.max() > (1 - STABLE) * REFITS:  # the other refits could not make up for it
                return False
            yield span[1]
        return True
