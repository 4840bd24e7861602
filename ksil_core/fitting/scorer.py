"""Score one partition after another during a run."""

import numpy as np

from ksil_core.arrays import Array
from ksil_core.distances.centroid import centroid_scores
from ksil_core.distances.exact import exact_sums
from ksil_core.distances.incremental import updated_sums
from ksil_core.distances.points import Points
from ksil_core.distances.sampled import SampledScores
from ksil_core.distances.values import from_sums
from ksil_core.fitting.starts import Landmark, Start
from ksil_core.parallel import Workers
from ksil_core.steps import Steps


class Scorer:
    """Follows a run. ``points`` and ``codes`` are the rows that it scores: all, or the sample."""

    last: Landmark | None  # the partition that was last scored exactly

    def __init__(self, everything: Points, start: Start, labels: Array, workers: Workers) -> None:
        self._everything, self._scoring, self._workers = everything, start.scoring, workers
        self._n_clusters = len(start.centers)
        self._look_at(start.rows, labels)
        self._landmarks = start.landmarks
        self.last = None if start.sums is None else Landmark(self.codes, start.sums)

    def _look_at(self, rows: Array | None, labels: Array) -> None:
        self.rows = rows
        self.points = self._everything if rows is None else self._everything.take(rows)
        self.codes = labels if rows is None else labels[rows]
        self.last = None
        if self._scoring.approximation == "sampled":
            self._sampled = SampledScores(self.points, self._scoring.seed)

    def silhouettes(self, labels: Array, centers: Array) -> Steps[Array]:
        """Score the partition that ``centers`` produced."""
        if self.rows is not None:
            self._cover(self.rows, labels)
        self.codes = labels if self.rows is None else labels[self.rows]
        sizes = np.bincount(self.codes, minlength=self._n_clusters)
        if self._scoring.approximation == "sampled":
            return (yield from self._sampled.scores(self.codes, sizes, self._workers)).values
        if self._scoring.approximation:
            return centroid_scores(self.points, self.codes, sizes, centers).values
        if self.last is None:
            sums = (yield from exact_sums(self.points, [self.codes], [self._n_clusters]))[0]
        else:
            known = (self.last, *self._landmarks)
            nearest = min(known, key=lambda each: np.count_nonzero(each.codes != self.codes))
            sums = yield from updated_sums(self.points, nearest.sums, nearest.codes, self.codes)
        self.last = Landmark(self.codes, sums)
        return from_sums(sums, self.codes, sizes).values

    def _cover(self, rows: Array, labels: Array) -> None:
        """Add rows to the sample for any cluster that has lost all of its own."""
        absent = np.flatnonzero(np.bincount(labels[rows], minlength=self._n_clusters) == 0)
        if len(absent):
            added = [np.flatnonzero(labels == cluster)[:2] for cluster in absent]
            self._look_at(np.sort(np.concatenate([rows, *added])), labels)
