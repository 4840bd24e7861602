"""One data matrix with the starts and runs already worked out for it."""

import numpy as np
from sklearn.utils.extmath import row_norms

from ksil_core.arrays import Array, Matrix
from ksil_core.cache import Recent
from ksil_core.fitting.guard import guarded
from ksil_core.fitting.run import Run, run
from ksil_core.fitting.settings import Goal, NoPartitionError, Settings
from ksil_core.fitting.starts import Recipe, Start, make_start, starting_centers
from ksil_core.parallel import Workers
from ksil_core.progress import Report, part
from ksil_core.scoring.metrics import unit_rows
from ksil_core.scoring.points import Points

CACHE_BYTES = 64 * 2**20
LEAST_BYTES = 2**19  # also bounds the number of entries


def on_sphere(X: Matrix) -> tuple[Matrix, Array]:
    """Give the rows that have a direction, at unit length, and their positions."""
    unit = unit_rows(X)
    kept = np.flatnonzero(row_norms(unit, squared=True) > 0)
    if len(kept) == 0:
        raise ValueError("Every row is all zeros, so none has a direction.")
    return unit if len(kept) == X.shape[0] else unit[kept], kept


class Workspace:
    """What fits to the same data share. A widget keeps one, so a slider refits little."""

    def __init__(self, X: Matrix, spherical: bool) -> None:
        self.n_input, self.spherical = X.shape[0], spherical
        X, self.kept = on_sphere(X) if spherical else (X, np.arange(self.n_input))
        self.points = Points(X)
        self._centers: Recent[Array] = Recent(CACHE_BYTES, _weight)
        self._starts: Recent[Start] = Recent(CACHE_BYTES, _weight)
        self._runs: Recent[Run] = Recent(CACHE_BYTES, _weight)
        self._goals: Recent[Goal] = Recent(64)

    def check_divisible(self, n_clusters: int) -> None:
        """Refuse data that has no silhouette at this number of clusters."""
        n_rows, distinct = self.points.n_rows, self.points.count_distinct(n_clusters)
        if n_rows <= n_clusters or distinct < n_clusters:
            raise NoPartitionError(
                f"n_clusters={n_clusters} needs at least {n_clusters} distinct rows and more rows "
                f"than clusters, but the data has {distinct} distinct rows (n_samples={n_rows})."
            )

    def centers(self, recipe: Recipe) -> Array:
        """Give a start's centres."""
        return self._centers.get(
            recipe, lambda: starting_centers(self.points, recipe, self.spherical)
        )

    def guarded(self, goal: Goal, kmeans: Recipe) -> Goal:
        """Give a goal with the floors that this k-means sets."""
        return self._goals.get(
            (goal, kmeans), lambda: guarded(goal, self.points, self.centers(kmeans))
        )

    def start(self, recipe: Recipe, settings: Settings, workers: Workers, report: Report) -> Start:
        """Give a start, ready to run from."""
        return self._starts.get(
            (recipe, settings.scoring),
            lambda: make_start(
                self.points, self.centers(recipe), settings.scoring, workers, report
            ),
        )

    def run(
        self,
        recipe: Recipe,
        settings: Settings,
        sensitivity: float,
        workers: Workers,
        report: Report,
    ) -> Run:
        """Give the run from a start at one sensitivity."""

        def make() -> Run:
            opening = 0.4 if settings.scoring.approximation is False else 0.02
            start = self.start(recipe, settings, workers, part(report, 0, opening))
            rest = part(report, opening, 1)
            return run(self.points, start, settings.motion, sensitivity, workers, rest)

        return self._runs.get((recipe, settings.scoring, settings.motion, sensitivity), make)


def _weight(entry: Array | Start | Run) -> int:
    return max(entry.nbytes, LEAST_BYTES)
