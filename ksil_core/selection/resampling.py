"""How many rows a refit gets, and which of a model's settings must shrink with them."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import cluster, mixture

from ksil_core.arrays import Array, members
from ksil_core.checks import is_integer
from ksil_core.fitting.estimators import KSil, SphericalKSil
from ksil_core.models import is_precomputed, parameters, seeded
from ksil_core.scoring.ties import USABLE_ROWS

# Half of the rows, drawn without repeats, vary as much as a bootstrap sample does. Repeats would
# pass for dense spots, and for close neighbours in a silhouette.
HALF = 0.5
LARGE_SHARE = 0.8  # for a model that finds its own k, whose clusters change with fewer rows
MOST_ROWS = 2_000  # in one refit, which is often a single step
ROWS_FOR = {  # for models that are quicker or slower than k-means
    cluster.DBSCAN: 6_000,
    cluster.AgglomerativeClustering: 1_600,
    mixture.GaussianMixture: 1_200,
    mixture.BayesianGaussianMixture: 800,
    cluster.SpectralClustering: 600,
    cluster.AffinityPropagation: 400,
    cluster.OPTICS: 240,
    cluster.MeanShift: 120,
}
ROWS_PER_CLUSTER = 30  # enough to place a centre
THREADED_ROWS = 1_500  # below this the fits hold the interpreter lock most of the time
LEAST_COUNT = 8  # a count of neighbours thinned below this is mostly chance
COUNTS = ("min_samples", "min_cluster_size", "max_cluster_size", "min_bin_freq")
FRESH_STARTS = {
    "init": "k-means++",
    "init_method": "k-means++",
    **dict.fromkeys(["means_init", "weights_init", "precisions_init"]),
}


def has_k(model: Any) -> bool:
    """Tell whether a model is told its number of clusters."""
    settings = parameters(model)
    return is_integer(settings.get("n_clusters", settings.get("n_components")))


def is_density_based(model: Any) -> bool:
    """Tell whether a model is density-based: it takes a count of neighbours, and no k."""
    return not has_k(model) and bool(_counts(parameters(model)))


def row_budget(model: Any) -> int:
    """Say how many rows a model fits quickly."""
    return next((rows for kind, rows in ROWS_FOR.items() if isinstance(model, kind)), MOST_ROWS)


def share_for(model: Any, n_rows: int, n_clusters: int) -> float:
    """Choose the share of the rows in a resample, or refuse if no quick refit would be fair."""
    name, settings = type(model).__name__, parameters(model)
    if hasattr(settings.get("connectivity"), "shape"):
        raise ValueError(f"This {name} has a connectivity matrix, which fits no other rows.")
    most = row_budget(model)
    if has_k(model):
        # A tiny table has too few rows in a half to fill the clusters.
        share = HALF if n_rows >= 6 * n_clusters else LARGE_SHARE
        return min(share, max(most, ROWS_PER_CLUSTER * n_clusters) / n_rows)
    if LARGE_SHARE * n_rows <= most:
        return LARGE_SHARE
    if min(_counts(settings).values(), default=0) * most / n_rows >= LEAST_COUNT:
        return most / n_rows
    raise ValueError(
        f"What {name} finds depends on how densely the rows lie, so with these settings a sample "
        f"cannot stand for {n_rows:,} rows, and refitting them all would take too long. "
        f"Stability is tested up to {int(most / LARGE_SHARE):,} rows."
    )


def drawn_sizes(sizes: Array, share: float, keep_small: bool) -> Array:
    """Count the rows to draw from groups of these sizes."""
    least = np.minimum(np.ceil(sizes * HALF), USABLE_ROWS if keep_small else 1)
    return np.maximum(np.round(sizes * share), least).astype(np.intp)


def resamples(groups: Array, counts: Array, seed: int) -> Iterator[Array]:
    """Yield endless stratified resamples, each with ``counts[g]`` rows of group g.

    Rows are dealt like cards, so that all have been drawn before the pack is shuffled again.
    """
    rng = np.random.default_rng(seed)
    hands = [
        _dealt(rows, count, rng)
        for rows, count in zip(members(groups, len(counts)), counts, strict=True)
        if count
    ]
    while True:
        yield np.sort(np.concatenate([next(hand) for hand in hands]))


def _dealt(rows: Array, count: int, rng: np.random.Generator) -> Iterator[Array]:
    while True:
        pack = rng.permutation(rows)
        for start in range(0, len(pack), count):
            yield pack.take(np.arange(start, start + count), mode="wrap")


def rows_of(X: Any, rows: Array, model: Any) -> Any:
    """Return some rows or, for a model of pairs, the distances among them."""
    return X[rows][:, rows] if is_precomputed(model) else X[rows]


def reduce_columns(X: Any, model: Any) -> Any:
    """Rotate very wide rows into as many columns as there are rows, if the model cannot tell.

    Every distance and every row's norm stay the same, and the refits are quicker.
    """
    if type(model) not in (cluster.KMeans, KSil, SphericalKSil) or not isinstance(X, np.ndarray):
        return X
    if len(X) > min(X.shape[1] / 2, MOST_ROWS):  # the rotation would cost more than it saves
        return X
    return np.transpose(np.linalg.qr(X.T.astype(np.float64), mode="r"))


def adapt_model(model: Any, share: float, seed: int) -> Any:
    """Copy a model for a share of the rows: with its counts scaled down, and a fresh start."""
    settings = parameters(model)
    # A row counts itself, and only its neighbours are thinned.
    changes: dict[str, Any] = {
        name: max(1 + round((count - 1) * share), min(count, 2))
        for name, count in _counts(settings).items()
    }
    if settings.get("linkage") == "ward" and settings.get("distance_threshold"):
        changes["distance_threshold"] = settings["distance_threshold"] * math.sqrt(share)
    # Given centres are often the answer itself, and every refit would stay by them.
    changes |= {name: new for name, new in FRESH_STARTS.items() if np.ndim(settings.get(name, 0))}
    fresh = seeded(model, seed, keep_own=False)
    return fresh.set_params(**changes) if changes else fresh


def _counts(settings: dict[str, Any]) -> dict[str, int]:
    return {name: settings[name] for name in COUNTS if is_integer(settings.get(name))}
