"""Fit a clusterer at a given k: to a subsample, for its labels, or to all rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.cluster import KMeans

from ksil_core.arrays import Array, compact_labels
from ksil_core.distances.points import Points
from ksil_core.fitting.estimators import KSil, fit_in_steps, fits_in_steps
from ksil_core.fitting.kmeans import SampledKMeans, threads_for
from ksil_core.fitting.settings import NoPartitionError
from ksil_core.models import fit_last, is_precomputed, last_step, seeded
from ksil_core.ordering import canonical_order
from ksil_core.parallel import SERIAL, Workers, one_thread
from ksil_core.selection.estimators import REORDERABLE, renumber_by_size, restore_order
from ksil_core.selection.restarts import Restarts
from ksil_core.steps import Steps

GOOD_STARTS = 10
RESTART_ROWS = 10_000  # above this, k-means' starts compete on a sample


def k_parameter(clusterer: Any) -> str:
    """Name the parameter through which a clusterer, or a Pipeline's last step, takes k."""
    last = last_step(clusterer)
    if is_precomputed(clusterer):
        raise ValueError(
            f"This {type(last).__name__} takes a precomputed matrix, and k is chosen on the rows "
            "themselves. Give it another metric, or rank its candidates with compare()."
        )
    params = last.get_params() if hasattr(last, "fit_predict") else {}
    for name in ("n_clusters", "n_components"):
        if name in params:
            return name
    raise ValueError(
        "clusterer must be a scikit-learn clusterer with n_clusters or n_components, or a "
        f"Pipeline that ends in one; got {clusterer!r}."
    )


def _configured(clusterer: Any, k: int, seed: int) -> Any:
    """Return an unfitted copy of a bare clusterer, with this k and seed."""
    model = seeded(clusterer, seed, keep_own=True).set_params(**{k_parameter(clusterer): k})
    return model.set_params(random_state=seed) if "random_state" in model.get_params() else model


@dataclass(frozen=True, eq=False)
class Subsample:
    """Rows to be clustered at several k. ``n_init`` counts the default k-means' starts."""

    points: Points
    clusterer: Any
    n_init: int
    largest_k: int
    seed: int

    @cached_property
    def _restarts(self) -> Restarts:
        return Restarts(self.points, min(self.largest_k, self.points.n_rows), self.seed)

    def labels(self, k: int) -> Steps[Array | None]:
        """Return the labels from 0 on, or None if this k has no silhouette on these rows."""
        if not _is_divisible(self.points, k):
            return None
        if self.clusterer is None:
            model = KMeans(k, n_init=1, random_state=self.seed)
            with one_thread(), config_context(assume_finite=True, skip_parameter_validation=True):
                if self.n_init > 1:
                    model.init = self._restarts.best_centers(k, self.n_init)
                labels = _of_two_or_more(model.fit(self.points.X).labels_)
        else:
            model = _configured(self.clusterer, k, self.seed)
            labels = yield from _labels(self.points, model, SERIAL)  # subsamples run in parallel
        return None if labels is None else compact_labels(labels)


def fit_all_rows(
    points: Points, clusterer: Any, k: int, seed: int, workers: Workers = SERIAL
) -> Steps[tuple[Any, Array] | None]:
    """Return a model fitted to all rows and its labels, or None if this k has no silhouette.

    The rows' order does not matter to the usual models, and the largest cluster is 0.
    """
    if clusterer is None:  # a single fit has no other subsamples to even out bad luck
        clusterer = KMeans(n_init=GOOD_STARTS) if points.n_rows <= RESTART_ROWS else SampledKMeans()
    model = _configured(clusterer, k, seed)
    if not _is_divisible(points, k):
        return None
    if isinstance(model, KSil) and fits_in_steps(model):
        labels = yield from _labels(points, model, workers, canonical=True)
        return None if labels is None else (model, labels)
    is_reorderable = isinstance(model, REORDERABLE)
    order = canonical_order(points.X) if is_reorderable else np.arange(points.n_rows)
    labels = yield from _labels(points.take(order) if is_reorderable else points, model, workers)
    if labels is None:
        return None
    return renumber_by_size(model, restore_order(model, labels, order), points.X)


def _is_divisible(points: Points, k: int) -> bool:
    return k < points.n_rows and points.count_distinct(k) >= k


def _labels(
    points: Points, model: Any, workers: Workers, canonical: bool = False
) -> Steps[Array | None]:
    """Fit a model: in steps if it is one of ours that fits as we do, and otherwise at one go."""
    try:
        if not fits_in_steps(model):
            with threads_for(points):
                return _of_two_or_more(fit_last(model, points.X))
        yield from fit_in_steps(model, points, workers, canonical)
    except NoPartitionError:
        return None
    return _of_two_or_more(model.labels_)


def _of_two_or_more(labels: Array) -> Array | None:
    return labels if labels.min() < labels.max() else None
