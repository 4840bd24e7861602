"""One subsample, clustered at every k and scored from one pass over its distances."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.cluster import KMeans

from ksil_core.arrays import Array, code_type
from ksil_core.checks import Approximation
from ksil_core.fitting.estimators import KSil
from ksil_core.fitting.settings import NoPartitionError
from ksil_core.limits import MAX_ROWS_TIMES_CLUSTERS
from ksil_core.scoring.centroid import centroid_scores
from ksil_core.scoring.exact import exact_sums
from ksil_core.scoring.points import Points
from ksil_core.scoring.sampled import Estimator
from ksil_core.scoring.values import cluster_means, from_sums
from ksil_core.selection.restarts import Restarts

RESTART_ROWS = 50_000
PASS_VALUES = MAX_ROWS_TIMES_CLUSTERS // 8  # a long sweep takes several passes, to bound memory


@dataclass(frozen=True, eq=False)
class Trial:
    """For each k, the labels (None where undefined) and the two averages (NaN there)."""

    labels: list[Array | None]
    micro: Array
    macro: Array


def count_parameter(clusterer: Any) -> str:
    """Name the parameter through which a clusterer takes k."""
    params = clusterer.get_params() if hasattr(clusterer, "fit_predict") else {}
    for name in ("n_clusters", "n_components"):
        if name in params:
            return name
    raise ValueError(
        "clusterer must be a scikit-learn clusterer with n_clusters or n_components; "
        f"got {clusterer!r}."
    )


def configured(clusterer: Any, k: int, seed: int) -> Any:
    """Give an unfitted copy of the clusterer, or the default k-means, with this k and seed."""
    if clusterer is None:
        return KMeans(k, n_init=1, random_state=seed)
    model = clone(clusterer).set_params(**{count_parameter(clusterer): k})
    if "random_state" in model.get_params():
        model.set_params(random_state=seed)
    return model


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

    def labels(self, k: int) -> Array | None:
        """Give the labels from 0 on, or None if this k has no silhouette on these rows."""
        if not _is_divisible(self.points, k):
            return None
        model = configured(self.clusterer, k, self.seed)
        if isinstance(model, KSil):
            model.set_params(n_jobs=1, progress=False)  # the subsamples are what runs in parallel
        if self.clusterer is None and self.n_init > 1:
            model.init = self._restarts.best_centers(k, self.n_init)
        with config_context(assume_finite=True, skip_parameter_validation=self.clusterer is None):
            labels = _labels(self.points, model)
        if labels is None:
            return None
        present = np.bincount(labels - labels.min()) > 0
        return (np.cumsum(present) - 1).astype(code_type(len(present)))[labels - labels.min()]


def fit_all_rows(points: Points, clusterer: Any, k: int, seed: int) -> tuple[Any, Array] | None:
    """Give a model fitted to all rows and its labels, or None if this k has no silhouette."""
    model = configured(clusterer, k, seed)
    if clusterer is None and points.n_rows <= RESTART_ROWS:
        model.set_params(n_init=10)  # a single fit has no other subsamples to even out bad luck
    labels = _labels(points, model) if _is_divisible(points, k) else None
    return None if labels is None else (model, labels)


def _is_divisible(points: Points, k: int) -> bool:
    return k < points.n_rows and points.count_distinct(k) >= k


def _labels(points: Points, model: Any) -> Array | None:
    try:
        labels = model.fit_predict(points.X)
    except NoPartitionError:
        return None
    return labels if labels.min() < labels.max() else None


def score(
    points: Points, labels: list[Array | None], approximation: Approximation, seed: int
) -> Trial:
    """Take micro and macro of every labeling."""
    micro, macro = np.full(len(labels), np.nan), np.full(len(labels), np.nan)
    defined = {at: codes.astype(np.intp) for at, codes in enumerate(labels) if codes is not None}
    values = _values(points, list(defined.values()), approximation, seed) if defined else []
    for (at, codes), each in zip(defined.items(), values, strict=True):
        micro[at], macro[at] = each.mean(), cluster_means(each, codes, codes.max() + 1).mean()
    return Trial(labels, micro, macro)


def _values(
    points: Points, labelings: list[Array], approximation: Approximation, seed: int
) -> list[Array]:
    pairs = [(codes, np.bincount(codes)) for codes in labelings]
    if approximation == "sampled":
        estimator = Estimator(points, seed)
        return [estimator.scores(codes, sizes).values for codes, sizes in pairs]
    if approximation:
        return [
            centroid_scores(points, codes, sizes, points.means(codes, len(sizes))).values
            for codes, sizes in pairs
        ]
    counts = [len(sizes) for _, sizes in pairs]
    if len(pairs) > 1 and sum(counts) * points.n_rows > PASS_VALUES:
        halves = labelings[: len(pairs) // 2], labelings[len(pairs) // 2 :]
        return [each for half in halves for each in _values(points, half, False, seed)]
    tables = exact_sums(points, labelings, counts)
    return [from_sums(sums, *pair).values for sums, pair in zip(tables, pairs, strict=True)]
