"""The stability of each cluster: how well refits to resamples find it again (Hennig, 2007)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from ksil_core import models
from ksil_core.arrays import CHUNK_VALUES, Array, frozen, slices
from ksil_core.cache import HasNbytes
from ksil_core.checks import SEED_LIMIT
from ksil_core.data.labels import Labeling
from ksil_core.distances.metrics import unit_rows
from ksil_core.parallel import SERIAL, Workers, one_thread
from ksil_core.scoring.findings import Finding, clusters_that, rows_in
from ksil_core.selection import resampling
from ksil_core.selection.estimators import fit_labels
from ksil_core.selection.splitting import Division, split_rows
from ksil_core.steps import Steps, silent
from ksil_core.wording import listing

STABLE = 0.75  # the usual bar for a mean Jaccard overlap
RESAMPLES = 20


@dataclass(frozen=True, eq=False)
class Stability(HasNbytes):
    """What the refits found.

    A row's ``co_assignment`` is the share of the refits that put it in the cluster that is closest
    to its own. It is NaN for noise, and for a row that no refit placed.
    """

    clusters: Array  # by code, the mean Jaccard overlap with the closest cluster of a refit
    co_assignment: Array
    resamples: int  # the refits that succeeded
    sample_rows: int  # in each


@dataclass(frozen=True, eq=False)
class _Job:
    """What the refits share. ``weights`` are by code, noise last: the rows that one stands for."""

    X: Any
    codes: Array
    merged: Array
    weights: Array
    model: Any
    share: float
    divisions: Sequence[Division]


@dataclass(frozen=True, eq=False)
class _Refit:
    """One refit: each cluster's overlap, and whether each row that it ``placed`` stayed in it."""

    jaccard: Array
    placed: Array | slice
    stayed: Array


def stability(
    X: Any,
    codes: Array,
    n_clusters: int,
    model: Any,
    workers: Workers,
    *,
    merged: Sequence[int] | None = None,
    divisions: Sequence[Division] = (),
) -> Steps[Stability]:
    """Refit copies of a model to resamples, and see which of its clusters come back.

    ``X`` is what the model's ``fit`` was given, and ``codes`` has -1 for noise. Each refit goes
    through the same ``divisions`` as the codes have. If clusters have been ``merged``, that has the
    final code of each of the ``n_clusters``, and results are by final code.

    Raises ValueError with the reason, if no fair refit is quick enough, or if most refits fail.
    """
    codes = np.asarray(codes, dtype=np.intp)
    if len(codes) != X.shape[0]:
        raise ValueError(f"There are {len(codes):,} labels for {X.shape[0]:,} rows.")
    final = np.arange(n_clusters) if merged is None else np.asarray(merged, dtype=np.intp)
    share = resampling.share_for(model, len(codes), n_clusters)
    groups = np.where(codes < 0, n_clusters, codes)
    sizes = np.bincount(groups, minlength=n_clusters + 1)
    # More than their share of rows would make small clusters look denser than they are.
    counts = resampling.drawn_sizes(sizes, share, keep_small=resampling.has_k(model))
    X = resampling.reduce_columns(X, model)
    job = _Job(X, codes, final, sizes / np.maximum(counts, 1), model, share, divisions)
    seeds = np.random.default_rng([0, 1]).integers(SEED_LIMIT, size=RESAMPLES).tolist()
    tasks = []
    for rows in islice(resampling.resamples(groups, counts, 0), RESAMPLES):
        tasks.append((rows, seeds.pop()))
        yield 0
    small = counts.sum() < resampling.THREADED_ROWS
    attempts = yield from workers.map(_attempt, (job,), tasks, small)
    failures = [each for each in attempts if isinstance(each, str)]
    if len(failures) > RESAMPLES / 2:
        name = type(model).__name__
        raise ValueError(f"{name} could not be refitted to a resample. {failures[0]}")
    refits = [each for each in attempts if isinstance(each, _Refit)]
    placed, stayed = np.zeros((2, len(codes)), np.uint8)
    for refit in refits:
        placed[refit.placed] += 1
        stayed[refit.placed] += refit.stayed
        yield 1
    shares = np.where((placed > 0) & (codes >= 0), stayed / np.maximum(placed, 1), np.nan)
    clusters = np.mean([refit.jaccard for refit in refits], axis=0)
    return Stability(frozen(clusters), frozen(shares), len(refits), int(counts.sum()))


def _attempt(job: _Job, task: tuple[Array, int]) -> Steps[_Refit | str]:
    steps = _refit(job, *task)
    try:
        while True:
            with one_thread():  # so small a fit only loses by threads
                fraction = next(steps)
            yield fraction
    except StopIteration as end:
        return end.value
    except (ValueError, TypeError) as error:
        return str(error)


def _refit(job: _Job, rows: Array, seed: int) -> Steps[_Refit]:
    model = resampling.adapt_model(job.model, job.share, seed)
    drawn = resampling.rows_of(job.X, rows, model)
    labels = yield from fit_labels(model, drawn, SERIAL)
    for division in job.divisions:
        labels = yield from silent(_split_again(job, rows, labels, division))
    names, own = pd.Index(np.unique(labels[labels != -1])), job.codes[rows]
    found = names.get_indexer(labels)
    # The last line and column are noise, which -1 indexes.
    shared = np.zeros((len(job.merged) + 1, len(names) + 1))
    np.add.at(shared, (own, found), job.weights[own])
    overlaps, holds = _matches(shared, job.merged)
    final = np.concatenate([job.merged, [-1]])
    if job.divisions or not models.can_predict(model):
        return _Refit(overlaps, rows, holds[final[own], found])
    everywhere = yield from silent(_placed(model, job.X, names))
    everywhere[rows] = found
    return _Refit(overlaps, slice(None), holds[final[job.codes], everywhere])


def _split_again(job: _Job, rows: Array, labels: Array, division: Division) -> Steps[Array]:
    """Split whichever of a refit's clusters are mostly the rows of the one that was split."""
    shares = pd.Series(np.isin(rows, division.rows)).groupby(labels).transform("mean")
    inside = np.flatnonzero((shares > 0.5) & (labels != -1))
    if len(inside) <= len(division.labels):
        return labels
    X = job.X[rows[inside]]
    parts = yield from split_rows(unit_rows(X) if division.spherical else X, len(division.labels))
    labels = labels.astype(np.intp)
    if parts:
        labels[inside] = labels.max() + 1 + parts[0]
    return labels


def _placed(model: Any, X: Any, names: pd.Index) -> Steps[Array]:
    """Predict every row, as a position in ``names``."""
    n_rows, pieces = X.shape[0], []
    for span in slices(n_rows, max(CHUNK_VALUES * n_rows // max(X.size, 8 * n_rows), 256)):
        yield span.start / n_rows
        pieces.append(names.get_indexer(models.predict_labels(model, X[span])))
    return np.concatenate(pieces)


def jaccard(shared: Array) -> Array:
    """Turn a contingency table of two clusterings into each pair's Jaccard overlap."""
    either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    return shared / np.where(either > 0, either, 1)


def _matches(shared: Array, merged: Array) -> tuple[Array, Array]:
    """Return each final cluster's overlap with its match, and mark the refit's clusters in that.

    A merge is matched with each part's closest cluster, and with all whose closest is a part.
    """
    n_final, n_found = merged.max() + 1, shared.shape[1] - 1
    holds = np.zeros((n_final + 1, n_found + 1), dtype=bool)
    if n_found:
        overlap = jaccard(shared)[:-1, :-1]
        meets = overlap.max(axis=1) > 0
        holds[merged[meets], overlap.argmax(axis=1)[meets]] = True
        home = merged[overlap.argmax(axis=0)]
        joins = (np.bincount(merged)[home] > 1) & (overlap.max(axis=0) > 0)
        holds[home[joins], np.flatnonzero(joins)] = True
    by_final = np.zeros(holds.shape)
    np.add.at(by_final, merged, shared[:-1])
    both = (by_final * holds).sum(axis=1)
    union = by_final.sum(axis=1) + holds @ shared.sum(axis=0) - both
    return (both / np.where(union > 0, union, 1))[:-1], holds


def finding(stability: Stability, labeling: Labeling) -> Finding | None:
    """Name the clusters that are unstable, if any are. ``labeling`` has the final codes."""
    if len(low := np.flatnonzero(stability.clusters < STABLE)) == 0:
        return None
    # As on the cards, unless that would round up to the bar.
    values = listing([f"{e:.{2 + (round(e, 2) >= STABLE)}f}" for e in stability.clusters[low]])
    text = (
        f"{clusters_that(labeling, low, 'is', 'are')} unstable when the model is refitted to other "
        f"samples of the rows (stability {values}; from {STABLE} a cluster is stable)."
    )
    return Finding("unstable", text, 2.3, rows_in(labeling, low))
