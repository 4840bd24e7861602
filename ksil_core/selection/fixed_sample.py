"""The sample on which k is chosen. It and its fits depend on no seed and no order of the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from ksil_core.arrays import Array, row_width
from ksil_core.checks import DEFAULT_SEED
from ksil_core.distances.points import Points
from ksil_core.ordering import fixed_shuffle
from ksil_core.scoring.diagnosis import crosstab
from ksil_core.scoring.ties import Jittered, Spans, jitter
from ksil_core.scoring.valleys import Borders, borders_of, sample_size_for
from ksil_core.selection import resampling
from ksil_core.selection.averages import exact_averages
from ksil_core.selection.stability import RESAMPLES, STABLE, jaccard
from ksil_core.selection.tables import TIE, subsample_table
from ksil_core.selection.trial import GOOD_STARTS, Subsample, fit_all_rows
from ksil_core.steps import Steps, in_turn, phase

# On wider rows, ten full k-means runs at each k take seconds, so `Restarts` picks the start.
WIDE_VALUES = 200
LARGEST_K = resampling.MOST_ROWS // resampling.ROWS_PER_CLUSTER


@dataclass(frozen=True, eq=False)
class Partition:
    """The sample's clusters at one k, and the borders between them."""

    codes: Array
    borders: Borders
    nearest: float  # the distance between the two nearest centres
    smallest: int  # the rows in the smallest cluster


class FixedSample:
    """Up to a few thousand rows, drawn from their canonical ``order``. Every result is kept."""

    def __init__(self, points: Points, order: Array, clusterer: Any, spans: Spans) -> None:
        count = sample_size_for(points.X)
        if clusterer is not None:
            count = min(count, round(resampling.row_budget(clusterer) / resampling.HALF))
        self.points = points.take(fixed_shuffle(order)[:count])
        self.has_all_rows = count >= points.n_rows
        self._clusterer, self._spans = clusterer, spans
        self._quick = Subsample(self.points, None, GOOD_STARTS, LARGEST_K, DEFAULT_SEED)
        self._fits: dict[int, Partition | None] = {}
        self._composites: dict[int, float] = {}
        self._overlaps: dict[int, list[Array]] = {}

    @cached_property
    def _jittered(self) -> Jittered:
        return jitter(self.points.X, self._spans)

    @cached_property
    def _halves(self) -> list[tuple[Array, Subsample]]:
        n_rows = self.points.n_rows
        counts = np.array([min(n_rows // 2, resampling.MOST_ROWS)])
        drawn = islice(resampling.resamples(np.zeros(n_rows, np.intp), counts, 0), RESAMPLES)
        return [
            (rows, Subsample(self.points.take(rows), self._clusterer, GOOD_STARTS, LARGEST_K, seed))
            for seed, rows in enumerate(drawn)
        ]

    def partitions(self, k_values: Sequence[int]) -> Steps[dict[int, Partition]]:
        """Cluster the rows at each k, leaving out any k that they are too few for."""
        yield from in_turn([self._fit(k) for k in k_values if k not in self._fits])
        return {k: fit for k in k_values if (fit := self._fits[k])}

    def composites(self, k_values: Sequence[int]) -> Steps[pd.Series]:
        """Return the composite silhouette of each k's partition."""
        fits = yield from self.partitions(k_values)
        if new := [k for k in fits if k not in self._composites]:
            averages = yield from exact_averages(self.points, [fits[k].codes for k in new])
            scores = subsample_table(new, [averages], TIE)["composite"]
            self._composites.update(zip(new, scores, strict=True))
        return pd.Series(self._composites, dtype=float).reindex(k_values)

    def stability(self, k: int) -> Steps[float]:
        """Return the least stability of any cluster. The refits stop once it must be unstable."""
        fit, found = (yield from self.partitions([k]))[k], self._overlaps.setdefault(k, [])
        while (at := len(found)) < RESAMPLES and not _must_be_unstable(found):
            rows, half = self._halves[at]
            codes = yield from phase(half.labels(k), at, RESAMPLES)
            if codes is None:
                return 0.0
            shared = crosstab(fit.codes[rows], codes, (fit.codes.max() + 1, int(codes.max()) + 1))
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
        if self._clusterer is None and row_width(self.points.X) > WIDE_VALUES:
            labels = yield from self._quick.labels(k)
        else:
            found = yield from fit_all_rows(self.points, self._clusterer, k, DEFAULT_SEED)
            labels = found[1] if found else None
        yield 1
        self._fits[k] = None if labels is None else self._partition(labels)

    def _partition(self, labels: Array) -> Partition:
        _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        nearest = pdist(self.points.means(codes, len(sizes))).min()
        return Partition(codes, borders_of(self._jittered, codes), nearest, int(sizes.min()))


def _must_be_unstable(overlaps: list[Array]) -> bool:
    """Tell whether a cluster would be unstable even if the remaining refits found it exactly."""
    return bool(np.max(np.sum(1 - np.array(overlaps), axis=0)) > (1 - STABLE) * RESAMPLES)
