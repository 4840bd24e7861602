"""Where runs begin."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ksil_core.arrays import Array
from ksil_core.cache import Sized
from ksil_core.checks import SEED_LIMIT
from ksil_core.distances.exact import exact_sums
from ksil_core.distances.metrics import unit_rows
from ksil_core.distances.points import Points
from ksil_core.fitting import kmeans, sampling
from ksil_core.fitting.settings import Scoring, Settings
from ksil_core.parallel import Workers
from ksil_core.steps import Steps

CONVERGED = "k-means"


@dataclass(frozen=True)
class Recipe:
    """One start, described so that it can key a cache."""

    n_clusters: int
    method: str  # "random", "k-means++", "given", or "k-means" for the best of ten
    seed: int
    given: bytes = b""
    converged: bool = False  # k-means is run to its end from there
    on_samples: bool = False


class Landmark(NamedTuple):
    """A partition with its exact distance sums."""

    codes: Array
    sums: Array


@dataclass(frozen=True, eq=False)
class Start(Sized):
    """Starting centres, the rows to score, and the exact sums that all runs from it share."""

    centers: Array
    scoring: Scoring
    rows: Array | None
    sums: Array | None
    landmarks: tuple[Landmark, ...] = ()  # partitions that runs from here are likely to pass near


def recipes(settings: Settings) -> list[Recipe]:
    """List the starts that ``init_method`` and ``n_init`` ask for."""
    k, seed = settings.n_clusters, settings.scoring.seed
    if isinstance(settings.init, str):
        more = np.random.default_rng(seed).integers(SEED_LIMIT, size=(settings.n_init or 1) - 1)
        listed = [Recipe(k, settings.init, int(each)) for each in (seed, *more)]
    else:
        listed = [Recipe(k, "given", seed, settings.init.tobytes())]
    if settings.n_init is None or (settings.guard and len(listed) > 1):
        listed.append(Recipe(k, CONVERGED, seed))
    return [replace(recipe, on_samples=settings.on_samples) for recipe in listed]


def reference(listed: list[Recipe]) -> Recipe:
    """Return the k-means that the guard goes by: the best of ten, or for one start its own."""
    return listed[-1] if len(listed) > 1 else replace(listed[0], converged=True)


def starting_centers(points: Points, recipe: Recipe, spherical: bool) -> Steps[Array]:
    """Place the centres: as given, after one step of k-means, or after the best of ten runs."""
    k, seed = recipe.n_clusters, recipe.seed
    rows = kmeans.Rows.of(points, k, seed, recipe.on_samples)
    if recipe.method == "given":
        centers = np.frombuffer(recipe.given).reshape(k, -1)
    elif recipe.method == CONVERGED:
        centers = yield from rows.best_of_ten()
    else:
        centers = rows.centers(init=recipe.method, max_iter=1)
    if recipe.converged:
        labels, _, refilled = assign(rows.points, centers)
        if refilled:  # scikit-learn would give the empty cluster another row than a run does
            centers = rows.points.means(labels, k)
        centers = rows.centers(init=centers)
    return unit_rows(centers) if spherical else centers


def assign(points: Points, centers: Array) -> tuple[Array, Array, bool]:
    """Return each row's nearest centre, the sizes, and whether an empty cluster was filled."""
    labels = points.nearest(centers)
    sizes = np.bincount(labels, minlength=len(centers))
    empty = np.flatnonzero(sizes == 0)
    for cluster in empty:
        largest = sizes.argmax()
        squared = np.where(labels == largest, points.squared_to(centers[[largest]])[0], -1)
        labels[squared.argmax()] = cluster
        sizes[largest] -= 1
        sizes[cluster] = 1
    return labels, sizes, len(empty) > 0


def make_start(points: Points, centers: Array, scoring: Scoring, workers: Workers) -> Steps[Start]:
    """Draw the sample, if any, and do the one full pass over the distances."""
    labels, rows, sums = assign(points, centers)[0], None, None
    if scoring.sample_rows:
        draw = sampling.balanced if scoring.balanced_sample else sampling.proportional
        rows = draw(labels, len(centers), scoring.sample_rows, np.random.default_rng(scoring.seed))
        points, labels = points.take(rows), labels[rows]
    if scoring.approximation is False:
        sums = (yield from exact_sums(points, [labels], [len(centers)], workers))[0]
    return Start(centers, scoring, rows, sums)
