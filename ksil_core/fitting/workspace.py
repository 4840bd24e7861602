"""One data matrix with the starts and runs already worked out for it."""

from functools import partial

import numpy as np
from sklearn.utils.extmath import row_norms

from ksil_core.arrays import NO_ROWS, Array, Matrix, taken
from ksil_core.cache import Memo
from ksil_core.distances.metrics import unit_rows
from ksil_core.distances.points import Points
from ksil_core.fitting.guard import guarded
from ksil_core.fitting.run import Run, run
from ksil_core.fitting.settings import Goal, NoPartitionError, Settings
from ksil_core.fitting.starts import Recipe, Start, make_start, starting_centers
from ksil_core.ordering import canonical_order
from ksil_core.parallel import Workers
from ksil_core.steps import Steps, aside


def on_sphere(X: Matrix) -> tuple[Matrix, Array]:
    """Return the rows that have a direction, at unit length, and their positions."""
    unit = unit_rows(X)
    kept = np.flatnonzero(row_norms(unit, squared=True) > 0)
    if len(kept) == 0:
        raise ValueError("Every row is all zeros, so none has a direction.")
    return unit if len(kept) == X.shape[0] else unit[kept], kept


def _relative(weights: Array | None) -> Array | None:
    """Only ratios count, so equal weights are none."""
    return None if weights is None or not np.ptp(weights) else weights / weights.max()


class Workspace:
    """What fits to the same data share. A widget keeps one, so a slider refits little.

    ``kept`` gives the input's row behind each of the ``points``. If some rows have no direction or
    no weight, ``directed`` lists the others in the input's order.
    """

    def __init__(
        self, X: Matrix, spherical: bool, canonical: bool = False, weights: Array | None = None
    ) -> None:
        self.n_input, self.spherical, self.canonical = X.shape[0], spherical, canonical
        X, self.kept = on_sphere(X) if spherical else (X, np.arange(self.n_input))
        self.weightless = NO_ROWS  # the rows that only get a label
        if weights is not None and not (counts := weights[self.kept] > 0).all():
            self.weightless, self._idle = self.kept[~counts], Points(X[~counts])
            X, self.kept = X[counts], self.kept[counts]
        self.directed = None if len(self.kept) == self.n_input else self.kept
        if canonical:
            order = canonical_order(X)
            X, self.kept = X[order], self.kept[order]
        self.points = Points(X, _relative(taken(weights, self.kept)))
        self.nbytes = self.points.nbytes
        self.memo = Memo()

    @property
    def places(self) -> Array:
        """Where each of the points comes among them in the input's order."""
        return self.kept if self.directed is None else np.searchsorted(self.directed, self.kept)

    def with_weightless(self, labels: Array, centers: Array) -> Array:
        """Put each row of weight 0 with its nearest centre, among the labels of all the input."""
        labels = labels.astype(np.intp)
        if len(self.weightless):
            labels[self.weightless] = self._idle.nearest(centers)
        return labels

    def check_divisible(self, n_clusters: int) -> None:
        """Refuse data that has no silhouette at this number of clusters."""
        n_rows, distinct = self.points.n_rows, self.points.count_distinct(n_clusters)
        if n_rows <= n_clusters or distinct < n_clusters:
            raise NoPartitionError(
                f"n_clusters={n_clusters} needs at least {n_clusters} distinct rows and more rows "
                f"than clusters, but the data has {distinct} distinct rows (n_samples={n_rows})."
            )

    def centers(self, recipe: Recipe) -> Steps[Array]:
        """Return a start's centres."""
        placing = partial(starting_centers, self.points, recipe, self.spherical)
        return self.memo.steps(recipe, placing)

    def guarded(self, goal: Goal, kmeans: Array) -> Goal:
        """Return a goal with the floors that k-means' centres set."""
        return self.memo.get((goal, kmeans.tobytes()), lambda: guarded(goal, self.points, kmeans))

    def start(self, recipe: Recipe, settings: Settings, workers: Workers) -> Steps[Start]:
        """Return a start, ready to run from."""
        centers = yield from aside(self.centers(recipe))
        making = partial(make_start, self.points, centers, settings.scoring, workers)
        return (yield from self.memo.steps((recipe, settings.scoring), making))

    def run(
        self,
        recipe: Recipe,
        settings: Settings,
        sensitivity: float,
        workers: Workers,
        hopeless_for: Goal | None = None,
    ) -> Steps[Run]:
        """Return the run from a start at one sensitivity."""

        def make() -> Steps[Run]:
            start = yield from aside(self.start(recipe, settings, workers))
            rest = run(self.points, start, settings.rules, sensitivity, workers, hopeless_for)
            return (yield from rest)

        floors = hopeless_for and (hopeless_for.guard_rows, hopeless_for.guard_explained)
        key = recipe, settings.scoring, settings.rules, sensitivity, floors
        return self.memo.steps(key, make)
