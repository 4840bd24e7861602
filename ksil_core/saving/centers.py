"""Find centres whose nearest is each fitted row's own cluster, or say why there are none."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import minimize

from ksil_core.arrays import Array, Matrix, dense
from ksil_core.data.dataset import Dataset
from ksil_core.data.labels import Labeling
from ksil_core.distances.metrics import unit_rows
from ksil_core.distances.points import Points, extend, flip, own_entries, product
from ksil_core.models import can_predict, last_step, metric_of, prepares_rows
from ksil_core.saving.model_space import space_of_model
from ksil_core.saving.space import Space
from ksil_core.wording import count

NEARLY = 0.02  # the share of the rows that a last step of k-means may plausibly move
TIES = {"float32": 1e-5, "float64": 1e-9}  # squared distances closer than this share are equal
BORDER_ROWS = 2_000  # the rows nearest to a border that each attempt at `_adjusted` adds
MARGINS = (1e-4, 1e-4, 1e-6, 1e-6, 1e-8, 1e-8)  # of each attempt, in typical squared distances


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
    def n_misplaced(self) -> int:
        """How many rows are nearer to another centre than their own, by more than rounding."""
        moved = np.flatnonzero(self.points.nearest(self.centers) != self.codes)
        if len(moved) == 0 or len(moved) > max(1, NEARLY * len(self.codes)):
            return len(moved)  # too many to be rounding: concentric rings share a centre
        squared = self.points.take(moved).squared_to(self.centers)
        own = own_entries(squared, self.codes[moved])
        return int((own > squared.min(axis=0) * (1 + self.tie)).sum())


def centers_for(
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
    noise = _noise_of(labeling, dataset, noise_label)
    if centers is None:
        trials = _trials(dataset, source, model, clusters, spherical)
    else:
        if np.shape(centers) != (shape := (len(clusters), dataset.X.shape[1])):
            raise ValueError(f"centers must have the shape {shape}; got {np.shape(centers)}.")
        trials = iter([(Space(dataset.preparation, spherical=spherical), centers)])
    best = _best(_attempt(*trial, dataset, source, labeling, noise) for trial in trials)
    if best.n_misplaced or best.noise:
        raise ValueError(_why_not(best, last_step(model)))
    return best.space, best.centers


def centers_for_parts(X: Matrix, codes: Array, centers: Array | None, space: Space) -> Array:
    """Return centres whose nearest is each row's own part of a cluster that was split."""
    points, n_parts, tie = Points(X), codes.max() + 1, TIES[X.dtype.name]
    fits = centers is not None and centers.shape == (n_parts, X.shape[1])
    trials = [centers, None] if fits else [None]
    filled = (_or_means(each, points, codes, n_parts, space) for each in trials)
    best = _best(_Attempt(space, points, codes, each, tie) for each in filled)
    if best.n_misplaced:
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
    space: Space, centers: Any, dataset: Dataset, source: Any, labeling: Labeling, noise: Array
) -> _Attempt | None:
    """Transform the rows as `predict` will, so that the check covers the reading too."""
    if space.preparation is dataset.preparation and space.preparation.is_text and not space.affine:
        X, kept = dataset.X, dataset.positions  # tokenising again would only take time
    else:
        X, kept = space.place(source)
    labelled = np.flatnonzero(labeling.codes[kept] >= 0)
    if len(labelled) == 0 or (centers is not None and centers.shape[1] != X.shape[1]):
        return None
    points = Points(X if len(labelled) == len(kept) else X[labelled])
    codes = labeling.codes[kept[labelled]]
    centers = _or_means(centers, points, codes, len(labeling.names), space)
    n_noise = int(np.isin(noise, kept).sum())
    return _Attempt(space, points, codes, centers, TIES[dataset.X.dtype.name], n_noise)


def _or_means(centers: Any, points: Points, codes: Array, n_clusters: int, space: Space) -> Array:
    if centers is None:
        centers = points.means(codes, n_clusters)
        centers = unit_rows(centers) if space.spherical else centers
    return np.array(dense(centers), np.float64)


def _best(attempts: Iterator[_Attempt | None]) -> _Attempt:
    """Return the first attempt that gives every label, or else the one that comes closest."""
    best = None
    for attempt in filter(None, attempts):
        if attempt.n_misplaced == 0:
            return attempt
        best = attempt if best is None or attempt.n_misplaced < best.n_misplaced else best
    if best is None:
        raise ValueError("This clustering cannot be saved: none of its rows can be placed.")
    if best.noise or best.n_misplaced > NEARLY * len(best.codes):
        return best
    mended = replace(best, centers=_adjusted(best.points, best.centers, best.codes))
    return best if mended.n_misplaced else mended


def _adjusted(points: Points, centers: Array, codes: Array) -> Array:
    """Look for centres near these that put every row in its cluster. The caller must check them.

    k-means stops just before it converges, so its labels come from the centres of the iteration
    before, and the clusters' means disagree about a few rows on the borders.
    """
    border, options = np.empty(0, np.intp), {"maxiter": 300, "ftol": 0, "gtol": 0}
    for margin in MARGINS:
        leads, unit = _leads(points, centers, codes)
        if leads.min() > 0 or unit == 0:
            break
        border = np.union1d(border, np.argsort(leads)[: BORDER_ROWS + (leads <= 0).sum()])
        arguments = (extend(points.X[border], points.origin, unit=unit), codes[border], margin)
        start = ((centers - points.origin) / unit).ravel()
        found = minimize(_hinge_loss, start, arguments, "L-BFGS-B", jac=True, options=options)
        centers = points.origin + found.x.reshape(centers.shape) * unit
    return centers


def _leads(points: Points, centers: Array, codes: Array) -> tuple[Array, float]:
    """Return how much nearer each row is to its own centre than to another, and the RMS radius."""
    leads, total = [], 0.0
    for span, squared in points.squared_chunks(centers):
        own = own_entries(squared, codes[span])
        squared[codes[span], np.arange(len(own))] = np.inf
        leads.append(squared.min(axis=0) - own)
        total += own.sum()
    return np.concatenate(leads), float(np.sqrt(total / len(codes)))


def _hinge_loss(flat: Array, rows: Matrix, codes: Array, margin: float) -> tuple[float, Array]:
    """Return the squared hinge loss of extended rows nearer to another centre, and its gradient."""
    centers = flat.reshape(-1, rows.shape[1] - 2)
    squared = product(flip(extend(centers, np.zeros(centers.shape[1]))), rows)
    own = codes, np.arange(len(codes))
    over = np.maximum(squared[own] - squared + margin, 0)
    over[own] = 0
    pulls = -over
    pulls[own] = over.sum(axis=0)
    gradient = 4 * (pulls.sum(axis=1)[:, None] * centers - (pulls @ rows)[:, :-2])
    return float((over**2).sum()), gradient.ravel()


def _why_not(attempt: _Attempt, model: Any) -> str:
    name, causes = type(model).__name__, []
    if attempt.noise:
        causes.append(f"Centres leave no row out, but the labels call {attempt.noise:,} noise.")
    if attempt.n_misplaced:
        metric = getattr(model, "metric", None)
        if hasattr(model, "covariances_"):
            cause = f"a {name} also weighs each cluster's size and shape"
        elif metric not in (None, "euclidean", "l2", "minkowski"):
            cause = f"this {name} measures by the metric {metric!r}, not by straight lines"
        elif model is None:
            cause = "the clusters have other shapes, or were made with another scaling or metric"
        else:
            cause = f"the clusters of this {name} have shapes that centres cannot draw"
        causes.append(f"For {count(attempt.n_misplaced, 'row')} another centre is nearer: {cause}.")
    keep = "keep the model itself with joblib.dump"
    other = keep if hasattr(model, "predict") else "train a classifier on these labels"
    return (
        "This clustering cannot be saved or applied to new rows. Each would go to its nearest "
        f"centre, and that gives {attempt.n_misplaced + attempt.noise:,} of the "
        f"{len(attempt.codes) + attempt.noise:,} fitted rows another label. {' '.join(causes)} "
        f"Cluster with KSil or KMeans instead, or {other}."
    )
