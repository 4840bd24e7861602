"""The initialisations that a fit tries, and the centres that each gives."""

from dataclasses import dataclass, replace

import numpy as np

from ksil_core.arrays import Array
from ksil_core.checks import SEED_LIMIT
from ksil_core.distances.metrics import unit_rows
from ksil_core.distances.points import Points
from ksil_core.fitting.assignment import assign
from ksil_core.fitting.kmeans import KMeansData
from ksil_core.fitting.settings import Settings
from ksil_core.steps import Steps

KMEANS = "k-means"


@dataclass(frozen=True)
class Init:
    """One initialisation. It is hashable, to serve as a cache key."""

    n_clusters: int
    method: str  # "random", "k-means++", "given", or "k-means" for the best of ten
    seed: int
    on_samples: bool
    given: bytes = b""  # the user's centres, for the method "given"
    converged: bool = False  # k-means is run to convergence from there


def initialisations(settings: Settings) -> list[Init]:
    """List the initialisations that ``init_method`` and ``n_init`` ask for."""
    kmeans = Init(settings.n_clusters, KMEANS, settings.scoring.seed, settings.on_samples)
    if isinstance(settings.init, str):
        rng = np.random.default_rng(kmeans.seed)
        seeds = [kmeans.seed, *rng.integers(SEED_LIMIT, size=(settings.n_init or 1) - 1).tolist()]
        inits = [replace(kmeans, method=settings.init, seed=seed) for seed in seeds]
    else:
        inits = [replace(kmeans, method="given", given=settings.init.tobytes())]
    with_kmeans = settings.n_init is None or (settings.guard and len(inits) > 1)
    return [*inits, kmeans] if with_kmeans else inits


def reference_kmeans(inits: list[Init]) -> Init:
    """Return the k-means that the guard compares with: the best of ten, or one start's own."""
    return inits[-1] if len(inits) > 1 else replace(inits[0], converged=True)


def initial_centers(points: Points, init: Init, spherical: bool) -> Steps[Array]:
    """Return the given centres, those after one k-means iteration, or the best of ten k-means."""
    data = KMeansData.of(points, init.n_clusters, init.seed, init.on_samples)
    if init.method == "given":
        centers = np.frombuffer(init.given).reshape(data.k, -1)
    elif init.method == KMEANS:
        centers = yield from data.best_of_ten()
    else:
        centers = data.centers(init=init.method, max_iter=1)
    if init.converged:
        first = assign(data.points, centers)
        if first.refilled:  # scikit-learn would give the empty cluster another row than a run does
            centers = data.points.means(first.labels, data.k, data.points.weights)
        centers = data.centers(init=centers)
    return unit_rows(centers) if spherical else centers
