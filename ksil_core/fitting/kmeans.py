"""scikit-learn's k-means for starts: on all rows, or on a weighted sample of a large table."""

import warnings
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from ksil_core import checks
from ksil_core.arrays import Array
from ksil_core.data.table import as_floats
from ksil_core.distances.points import Points
from ksil_core.fitting import sampling
from ksil_core.parallel import one_thread
from ksil_core.steps import Steps, finish

THREADED_VALUES = 200_000  # below this, OpenMP costs k-means more than it gives
STARTS = 10
START_ROWS, FINAL_ROWS = 4_000, 30_000  # the samples for all the starts, and for the best one
ROWS_PER_CLUSTER = 30  # at least, on average, in any sample
LAST_STEPS = 3  # iterations on all rows


def threads_for(points: Points) -> AbstractContextManager[Any]:
    """Hold scikit-learn to one thread, unless there are many values."""
    return one_thread() if points.X.size < THREADED_VALUES else nullcontext()


@dataclass(frozen=True, eq=False)
class KMeansData:
    """The rows to run k-means on. ``weights`` are the user's, times any sampling weights."""

    points: Points
    weights: Array | None
    k: int
    seed: int

    @classmethod
    def of(cls, points: Points, k: int, seed: int, on_samples: bool) -> Self:
        """Take all the rows, or with ``on_samples`` a weighted sample of them."""
        whole = cls(points, points.weights, k, seed)
        return whole._sampled(FINAL_ROWS) if on_samples else whole

    def centers(self, **options: Any) -> Array:
        """Fit one k-means, and give its centres."""
        kmeans = KMeans(self.k, **{"n_init": 1, "random_state": self.seed, **options})
        # A random start may draw two equal rows. The run fills the empty cluster that results.
        quiet = warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
        unchecked = config_context(assume_finite=True, skip_parameter_validation=True)
        with threads_for(self.points), quiet, unchecked:
            kmeans.fit(self.points.X, sample_weight=self.weights)
        return kmeans.cluster_centers_.astype(np.float64)

    def best_of_ten(self) -> Steps[Array]:
        """Return the centres of the best of ten starts, which a large table runs on a sample."""
        if self.weights is None or self.points.n_rows <= 2 * START_ROWS:
            return self.centers(n_init=STARTS)
        few, state, ends = self._sampled(START_ROWS), np.random.RandomState(self.seed), []
        for done in range(STARTS):
            ends.append(few.centers(random_state=state))
            yield 0.7 * (done + 1) / STARTS
        costs = [self.points.squared_to(centers).min(axis=0) @ self.weights for centers in ends]
        return self.centers(init=ends[int(np.argmin(costs))])

    def _sampled(self, count: int) -> Self:
        rng, count = np.random.default_rng(self.seed), max(count, ROWS_PER_CLUSTER * self.k)
        rows, weights = sampling.by_importance(self.points, count, rng)
        weights = weights if self.weights is None else weights * self.weights[rows]
        points = self.points if len(rows) == self.points.n_rows else self.points.take(rows)
        if points.count_distinct(self.k) < self.k:
            return self
        return type(self)(points, weights, self.k, self.seed)


class SampledKMeans(KMeans):
    """k-means for large tables: ten starts on a sample, and the last iterations on all rows.

    A ``KMeans`` whose sample keeps small, distant clusters. `KSelector` uses it above 10,000 rows.

    Parameters
    ----------
    n_clusters : int
        The number of clusters.
    random_state : int, RandomState or None
        The seed of the sample and the starts.
    """

    def __init__(self, n_clusters: int = 8, *, random_state: Any = None) -> None:
        super().__init__(n_clusters, n_init=1, max_iter=LAST_STEPS, random_state=random_state)

    def fit(self, X: Any, y: Any = None, sample_weight: None = None) -> Self:
        """Cluster the rows.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix
            The rows to learn from.
        y : ignored
            Only there for scikit-learn's interface.
        sample_weight : None
            Weights are not supported.
        """
        if sample_weight is not None:
            checks.refuse("sample_weight", "None", "weights")
        finish(set_init(self, Points(as_floats(X))))
        return super().fit(X)


def set_init(model: SampledKMeans, points: Points) -> Steps[None]:
    """Set a model's ``init`` to the best of ten starts on a sample."""
    k = checks.integer("n_clusters", model.n_clusters, 1)
    seed = checks.seed_from(model.random_state)
    model.init = yield from KMeansData.of(points, k, seed, on_samples=True).best_of_ten()
