"""One data matrix, made ready for fitting, with a cache of the starts and runs made on it."""

from functools import partial

import numpy as np
from sklearn.utils.extmath import row_norms

from ksil_core.arrays import NO_ROWS, Array, Matrix, take_rows
from ksil_core.cache import Memo
from ksil_core.distances.metrics import unit_rows
from ksil_core.distances.points import Points
from ksil_core.fitting.assignment import Assignment, assign
from ksil_core.fitting.run import Run, Start, make_start, run
from ksil_core.fitting.settings import NoPartitionError, Scoring, Settings
from ksil_core.fitting.starts import Init, initial_centers
from ksil_core.ordering import canonical_order
from ksil_core.parallel import Workers
from ksil_core.steps import Steps, silent


def on_sphere(X: Matrix) -> tuple[Matrix, Array]:
    """Return the rows that are not all zeros, scaled to unit length, and their positions."""
    unit = unit_rows(X)
    kept = np.flatnonzero(row_norms(unit, squared=True) > 0)
    if len(kept) == 0:
        raise ValueError("Every row is all zeros, so none has a direction.")
    return unit if len(kept) == X.shape[0] else unit[kept], kept


def _relative(weights: Array | None) -> Array | None:
    """Scale weights to at most 1. Only their ratios count, so equal weights become None."""
    return None if weights is None or not np.ptp(weights) else weights / weights.max()


class Workspace:
    """What fits to the same data share. A widget keeps one, so that a refit reuses earlier work.

    ``kept`` is each point's position in the input. If all-zero or zero-weight rows were dropped,
    ``usable`` is ``kept`` in ascending order, and else None. A ``canonical`` workspace sorts the
    rows, so that a fit does not depend on their order.
    """

    def __init__(
        self, X: Matrix, spherical: bool, canonical: bool = False, weights: Array | None = None
    ) -> None:
        self.n_input, self.spherical, self.canonical = X.shape[0], spherical, canonical
        X, self.kept = on_sphere(X) if spherical else (X, np.arange(self.n_input))
        self.weightless = NO_ROWS  # the rows that only get a label
        if weights is not None and not (used := weights[self.kept] > 0).all():
            self.weightless, self._weightless_points = self.kept[~used], Points(X[~used])
            X, self.kept = X[used], self.kept[used]
        self.usable = None if len(self.kept) == self.n_input else self.kept
        if canonical:
            order = canonical_order(X)
            X, self.kept = X[order], self.kept[order]
        self.points = Points(X, _relative(take_rows(weights, self.kept)), reused=True)
        self.nbytes = self.points.nbytes
        self.memo = Memo()

    @property
    def places(self) -> Array:
        """Each point's position among the kept rows, when those are in the input's order."""
        return self.kept if self.usable is None else np.searchsorted(self.usable, self.kept)

    def with_weightless(self, labels: Array, centers: Array) -> Array:
        """Complete the input's labels by giving each row of weight 0 its nearest centre."""
        labels = labels.astype(np.intp)
        if len(self.weightless):
            labels[self.weightless] = self._weightless_points.nearest(centers)
        return labels

    def check_divisible(self, n_clusters: int) -> None:
        """Refuse data that has no silhouette at this number of clusters."""
        n_rows, distinct = self.points.n_rows, self.points.count_distinct(n_clusters)
        if n_rows <= n_clusters or distinct < n_clusters:
            raise NoPartitionError(
                f"n_clusters={n_clusters} needs at least {n_clusters} distinct rows and more rows "
                f"than clusters, but the data has {distinct} distinct rows (n_samples={n_rows})."
            )

    def centers(self, init: Init) -> Steps[Array]:
        """Return an initialisation's centres."""
        return self.memo.steps(init, partial(initial_centers, self.points, init, self.spherical))

    def assigned(self, centers: Array) -> Assignment:
        """Assign the rows to their nearest centres."""
        return self.memo.get(centers.tobytes(), partial(assign, self.points, centers))

    def start(self, centers: Array, scoring: Scoring, workers: Workers) -> Steps[Start]:
        """Return the `Start` that runs from these centres share."""
        making = partial(make_start, self.points, self.assigned(centers), scoring, workers)
        return self.memo.steps((centers.tobytes(), scoring), making)

    def run(
        self, centers: Array, settings: Settings, sensitivity: float, workers: Workers
    ) -> Steps[Run]:
        """Run K-Sil from some centres. On a sample, it stops early if the guard keeps refusing."""
        goal = settings.goal if settings.on_samples else None

        def make() -> Steps[Run]:
            start = yield from silent(self.start(centers, settings.scoring, workers))
            return (yield from run(self.points, start, settings.rules, sensitivity, workers, goal))

        bounds = goal and (goal.guard_rows, goal.guard_explained)
        key = centers.tobytes(), settings.scoring, settings.rules, sensitivity, bounds
        return self.memo.steps(key, make)
