"""Find the centres that stand for a fit, or say why none can."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ksil_core.arrays import Array, Matrix, dense
from ksil_core.data.dataset import Dataset
from ksil_core.data.labels import Labeling
from ksil_core.distances.metrics import unit_rows
from ksil_core.distances.points import Points, own_entries
from ksil_core.models import can_predict, last_step, metric_of, prepares_rows
from ksil_core.saving.centers import nudged
from ksil_core.saving.model_space import space_of_model
from ksil_core.saving.space import Space
from ksil_core.wording import count

NEARLY = 0.02  # the share of the rows that a last step of k-means may plausibly move
TIES = {"float32": 1e-5, "float64": 1e-9}  # squared distances closer than this share are equal


@dataclass(frozen=True, eq=False)
class _Attempt:
    """Centres in a space, tried on the labelled rows."""

    space: Space
    points: Points
    codes: Array
    centers: Array
    tie: float
    noise: int = 0  # the rows of noise that would be put in a cluster

    @cached_property
    def strays(self) -> int:
        """How many rows are nearer to another centre than their own, by more than rounding."""
        moved = np.flatnonzero(self.points.nearest(self.centers) != self.codes)
        if len(moved) == 0 or len(moved) > max(1, NEARLY * len(self.codes)):
            return len(moved)  # so many ties are no rounding: rings about one point share a centre
        squared = self.points.take(moved).squared_to(self.centers)
        own = own_entries(squared, self.codes[moved])
        return int((own > squared.min(axis=0) * (1 + self.tie)).sum())


def reproducing(
    dataset: Dataset,
    labeling: Labeling,
    *,
    source: Any,
    model: Any,
    spherical: bool,
    centers: Array | None,
    noise_label: Any,
) -> tuple[Space, Array]:
    """Return a space, and centres in it whose nearest is each fitted row's own cluster."""
    if model is not None and can_predict(model) and (metric := metric_of(model)[0]) != "euclidean":
        raise ValueError(
            f"This clustering cannot be saved: its model places new rows by the metric {metric!r}, "
            "and centres by straight lines. Keep the model itself with joblib.dump."
        )
    clusters = tuple(labeling.names)
    noise, tie = _noise_of(labeling, dataset, noise_label), TIES[dataset.X.dtype.name]
    if centers is None:
        trials = _trials(dataset, source, model, clusters, spherical)
    else:
        if np.shape(centers) != (shape := (len(clusters), dataset.X.shape[1])):
            raise ValueError(f"centers must have the shape {shape}; got {np.shape(centers)}.")
        trials = iter([(Space(dataset.preparation, spherical=spherical), centers)])
    best = _best(_attempt(*trial, source, labeling, noise, tie) for trial in trials)
    if best.strays or best.noise:
        raise ValueError(_why_not(best, last_step(model)))
    return best.space, best.centers


def reproducing_parts(X: Matrix, codes: Array, centers: Array | None, space: Space) -> Array:
    """Return centres whose nearest is each row's own part of a cluster that was split."""
    points, n_parts, tie = Points(X), codes.max() + 1, TIES[X.dtype.name]
    fits = centers is not None and centers.shape == (n_parts, X.shape[1])
    trials = [centers, None] if fits else [None]
    filled = (_or_means(each, points, codes, n_parts, space) for each in trials)
    best = _best(_Attempt(space, points, codes, each, tie) for each in filled)
    if best.strays:
        raise ValueError(_why_not(best, None))
    return best.centers


def _noise_of(labeling: Labeling, dataset: Dataset, noise_label: Any) -> Array:
    """Return the positions of the rows that were clustered, and found to be noise."""
    outside = dataset.positions[labeling.codes[dataset.positions] < 0]
    is_noise = [str(label).strip() == str(noise_label) for label in labeling.given[outside]]
    return outside[np.array(is_noise, dtype=bool) & (noise_label is not None)]


def _trials(
    dataset: Dataset, source: Any, model: Any, clusters: tuple[Any, ...], spherical: bool
) -> Iterator[tuple[Space, Array | None]]:
    """Yield each space and centres that may have made the labels. None stands for the means."""
    last = last_step(model)
    if prepares_rows(model):
        spaces = [space_of_model(model, source, dataset)]
    else:
        # A model does not record whether it was shown the raw rows or the scaled ones.
        raw = [dataset.preparation.unscaled()] if dataset.scaling.columns else []
        on_sphere = bool(getattr(last, "spherical", False))
        spaces = [Space(each, spherical=on_sphere) for each in [dataset.preparation, *raw]]
    if spherical:
        spaces = [replace(space, spherical=True) for space in spaces] + spaces
    own = getattr(last, "cluster_centers_", getattr(last, "means_", None))
    if own is not None and set(clusters) <= set(range(len(own))):
        chosen = own[np.array(clusters, dtype=np.intp)]
        yield from ((space, chosen) for space in spaces)
    yield from ((space, None) for space in spaces)


def _attempt(
    space: Space, centers: Any, source: Any, labeling: Labeling, noise: Array, tie: float
) -> _Attempt | None:
    """Take the rows the way that `predict` will, so that the check covers the reading too."""
    X, kept = space.place(source)
    labelled = np.flatnonzero(labeling.codes[kept] >= 0)
    if len(labelled) == 0 or (centers is not None and centers.shape[1] != X.shape[1]):
        return None
    points = Points(X if len(labelled) == len(kept) else X[labelled])
    codes = labeling.codes[kept[labelled]]
    centers = _or_means(centers, points, codes, len(labeling.names), space)
    return _Attempt(space, points, codes, centers, tie, int(np.isin(noise, kept).sum()))


def _or_means(centers: Any, points: Points, codes: Array, n_clusters: int, space: Space) -> Array:
    if centers is None:
        centers = points.means(codes, n_clusters)
        centers = unit_rows(centers) if space.spherical else centers
    return np.array(dense(centers), np.float64)


def _best(attempts: Iterator[_Attempt | None]) -> _Attempt:
    best = None
    for attempt in filter(None, attempts):
        if attempt.strays == 0:
            return attempt
        best = attempt if best is None or attempt.strays < best.strays else best
    if best is None:
        raise ValueError("This clustering cannot be saved: none of its rows can be placed.")
    if best.noise or best.strays > NEARLY * len(best.codes):
        return best
    mended = replace(best, centers=nudged(best.points, best.centers, best.codes))
    return best if mended.strays else mended


def _why_not(attempt: _Attempt, model: Any) -> str:
    name, causes = type(model).__name__, []
    if attempt.noise:
        causes.append(f"Centres leave no row out, but the labels call {attempt.noise:,} noise.")
    if attempt.strays:
        metric = getattr(model, "metric", None)
        if hasattr(model, "covariances_"):
            cause = f"a {name} also weighs each cluster's size and shape"
        elif metric not in (None, "euclidean", "l2", "minkowski"):
            cause = f"this {name} measures by the metric {metric!r}, not by straight lines"
        elif model is None:
            cause = "the clusters have other shapes, or were made with another scaling or metric"
        else:
            cause = f"the clusters of this {name} have shapes that centres cannot draw"
        causes.append(f"For {count(attempt.strays, 'row')} another centre is nearer: {cause}.")
    keep = "keep the model itself with joblib.dump"
    other = keep if hasattr(model, "predict") else "train a classifier on these labels"
    return (
        "This clustering cannot be saved or applied to new rows. Each would go to its nearest "
        f"centre, and that gives {attempt.strays + attempt.noise:,} of the "
        f"{len(attempt.codes) + attempt.noise:,} fitted rows another label. {' '.join(causes)} "
        f"Cluster with KSil or KMeans instead, or {other}."
    )
