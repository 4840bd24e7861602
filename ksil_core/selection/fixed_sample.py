"""The rows on which k is chosen. No seed and no order of the rows changes them, or their fits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from ksil_core.arrays import Array
from ksil_core.checks import USUAL_SEED
from ksil_core.distances.points import Points
from ksil_core.ordering import shuffled
from ksil_core.scoring.diagnosis import overlap
from ksil_core.scoring.ties import Spans, Untied, untied
from ksil_core.scoring.valleys import Borders, borders_of, most_rows
from ksil_core.selection import resampling
from ksil_core.selection.stability import RESAMPLES, STABLE, jaccard
from ksil_core.selection.tables import TIE, subsample_table
from ksil_core.selection.trial import GOOD_STARTS, Subsample, fit_all_rows, score
from ksil_core.steps import Steps, in_turn, part


@dataclass(frozen=True, eq=False)
class Cut:
    """The sample's clusters at one k, and the borders between them."""

    codes: Array
    borders: Borders
    nearest: float  # the distance between the two nearest centres

    @property
    def smallest(self) -> int:
        """The rows in the smallest cluster."""
        return int(np.bincount(self.codes).min())


class FixedSample:
    """Up to a few thousand rows, drawn from their canonical ``order``. Each k is fitted once."""

    def __init__(self, points: Points, order: Array, clusterer: Any, spans: Spans) -> None:
        count = most_rows(points.X)
        if clusterer is not None:
            count = min(count, round(resampling.rows_for(clusterer) / resampling.HALF))
        self.points = points.take(shuffled(order)[:count])
        self.is_whole = count >= points.n_rows
        self._clusterer, self._spans = clusterer, spans
        self._cuts: dict[int, Cut | None] = {}
        self._composites: dict[int, float] = {}
        self._overlaps: dict[int, list[Array]] = {}

    @cached_property
    def _untied(self) -> Untied:
        return untied(self.points.X, self._spans)

    @cached_property
    def _halves(self) -> list[tuple[Array, Subsample]]:
        n_rows, most_k = self.points.n_rows, resampling.MOST_ROWS // resampling.ROWS_PER_CLUSTER
        counts = np.array([min(n_rows // 2, resampling.MOST_ROWS)])
        drawn = islice(resampling.resamples(np.zeros(n_rows, np.intp), counts, 0), RESAMPLES)
        return [
            (rows, Subsample(self.points.take(rows), self._clusterer, GOOD_STARTS, most_k, seed))
            for seed, rows in enumerate(drawn)
        ]

    def cuts(self, k_values: Sequence[int]) -> Steps[dict[int, Cut]]:
        """Cluster the rows at each k, leaving out one that they are too few for."""
        yield from in_turn([self._fit(k) for k in k_values if k not in self._cuts])
        return {k: cut for k in k_values if (cut := self._cuts[k])}

    def composites(self, k_values: Sequence[int]) -> Steps[pd.Series]:
        """Return the composite silhouette of each k's cut."""
        cuts = yield from self.cuts(k_values)
        if new := [k for k in cuts if k not in self._composites]:
            trial = yield from score(self.points, [cuts[k].codes for k in new], False, 0)
            scores = subsample_table(new, [trial], TIE)["composite"]
            self._composites.update(zip(new, scores, strict=True))
        return pd.Series({k: self._composites[k] for k in cuts}, dtype=float).reindex(k_values)

    def stability(self, k: int) -> Steps[float]:
        """Return that of the least stable cluster, from as many refits as decide whether it is."""
        cut, found = (yield from self.cuts([k]))[k], self._overlaps.setdefault(k, [])
        while len(found) < RESAMPLES and not _is_lost(found):
            at, n_clusters = len(found), cut.codes.max() + 1
            rows, half = self._halves[at]
            codes = yield from part(half.labels(k), at, RESAMPLES)
            if codes is None:
                return 0.0
            shared = overlap(cut.codes[rows], codes, (n_clusters, int(codes.max()) + 1))
            found[at:] = found[at:] or [jaccard(shared).max(axis=1)]  # two widgets may share it
            yield (at + 1) / RESAMPLES
        return float(np.mean(found, axis=0).min())

    def first_stable(self, k_values: Sequence[int]) -> Steps[int | None]:
        """Return the first k at which refits to halves of the rows find every cluster again."""
        for k in k_values:
            if (yield from self.stability(k)) >= STABLE:
                return k
        return None

    def _fit(self, k: int) -> Steps[None]:
        found = yield from fit_all_rows(self.points, self._clusterer, k, USUAL_SEED)
        yield 1
        self._cuts[k] = self._cut(np.unique(found[1], return_inverse=True)[1]) if found else None

    def _cut(self, codes: Array) -> Cut:
        nearest = pdist(self.points.means(codes, codes.max() + 1)).min()
        return Cut(codes, borders_of(self._untied, codes), nearest)


def _is_lost(overlaps: list[Array]) -> bool:
    """Tell whether the other refits could not make up for these."""
    return bool(np.max(np.sum(1 - np.array(overlaps), axis=0)) > (1 - STABLE) * RESAMPLES)
