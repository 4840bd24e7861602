"""Fit a saved clustering to new rows from its own centres, and say what became of its clusters."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from ksil_core.arrays import Array, Matrix, frozen
from ksil_core.distances.metrics import unit_rows
from ksil_core.distances.points import Points
from ksil_core.fitting.estimators import KSil, SphericalKSil, fit_workspace
from ksil_core.fitting.workspace import Workspace
from ksil_core.parallel import Workers
from ksil_core.saving.labelling import cluster_title, sum_by_name
from ksil_core.saving.making import record_fit
from ksil_core.saving.saved import SavedClustering
from ksil_core.saving.splits import Split, final_labels
from ksil_core.scoring.diagnosis import match_labels
from ksil_core.steps import Steps

VANISHED = 0.1  # a cluster with at most this fraction of its earlier share has vanished
TUNING = {
    "sensitivity": 2.0,
    "weighting": "power",
    "silhouette_objective": "macro",
    "alpha": 0.0,
    "guard": True,
    "approximation": "auto",
    "random_state": 42,
}


def tuning_of(saved: SavedClustering) -> dict[str, Any]:
    """Return the parameters of `KSil` that a refit takes from a file, or else the explorer's."""
    own = saved.settings if saved.settings.get("widget") == "KSilExplorer" else {}
    return {name: own.get(name, default) for name, default in TUNING.items()}


def refit_saved(
    saved: SavedClustering,
    source: Any,
    excluded: Sequence[int],
    tuning: dict[str, Any],
    workers: Workers,
) -> Steps[SavedClustering]:
    """Move the centres, and then those of each split within the rows that have come to it."""
    X, kept = saved.space.place(source)
    X = X[np.flatnonzero(~np.isin(kept, excluded))]
    if X.shape[0] == 0:
        raise ValueError("The saved clustering can place no row, so there is nothing to refit to.")
    model = (SphericalKSil if saved.spherical else KSil)(n_init=1, **tuning)
    least = VANISHED * X.shape[0] * _shares(saved)
    centers = yield from _moved(X, saved.centers, least[: len(saved.labels)], model, workers)
    new = replace(saved, centers=centers, splits=())
    for split in saved.splits:
        of, own = ([*map(saved.all_labels.index, each)] for each in (split.of, split.labels))
        start = split.centers + (new.all_centers[of] - saved.all_centers[of]).mean(axis=0)
        if len(inside := np.flatnonzero(np.isin(new.codes_of(X), of))):
            start = yield from _moved(X[inside], start, least[own], model, workers)
        new = replace(new, splits=(*new.splits, Split(split.of, split.labels, start)))
    weight = {name: each for name, each in saved.settings.items() if name == "sample_weight"}
    new = replace(new, settings={"widget": "KSilExplorer", **tuning, **weight}, summaries=None)
    return record_fit(new, source, excluded)


def _moved(X: Matrix, centers: Array, least: Array, model: KSil, workers: Workers) -> Steps[Array]:
    """Refit centres. One with at most ``least`` rows stays, or it would split a neighbour."""
    codes, moved = Points(X).nearest(centers), centers.copy()
    live = np.flatnonzero(np.bincount(codes, minlength=len(centers)) > least)
    if len(rows := np.flatnonzero(np.isin(codes, live))) == 0:
        return centers
    X, codes = X[rows], np.searchsorted(live, codes[rows])
    # K-Sil may keep its initial centres, so k-means must first move them to the new rows.
    start = KMeans(len(live), init=centers[live], n_init=1).fit(X).cluster_centers_
    moved[live] = unit_rows(start) if model.spherical else start
    if 1 < len(live) < len(rows):
        model.set_params(n_clusters=len(live), init_method=moved[live])
        yield from fit_workspace(Workspace(X, model.spherical, False), model, workers)
        partners = match_labels(codes, model.labels_)
        partners[partners < 0] = np.setdiff1d(np.arange(len(live)), partners)
        moved[live[partners]] = model.cluster_centers_
    return frozen(moved)


def _shares(saved: SavedClustering) -> Array:
    """Return the share of the fitted rows that end with each of ``all_labels``, if it is known."""
    is_final = np.isin(np.array(saved.all_labels, object), final_labels(saved.labels, saved.splits))
    sizes = is_final * (saved.summaries.sizes if saved.summaries else 0)
    return sizes / max(sizes.sum(), 1)


def center_pair(saved: SavedClustering, new: SavedClustering) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return each cluster's centre before a refit and after it. A merge has its parts' mean."""
    weights = _shares(new) + np.finfo(float).eps  # so that a cluster without rows has one too
    before, after = (sum_by_name(new, weights[:, None] * e.all_centers) for e in (saved, new))
    totals = sum_by_name(new, weights)[0]
    return before.div(totals, axis=0), after.div(totals, axis=0)


def lost_clusters(saved: SavedClustering, new: SavedClustering) -> Iterator[str]:
    """Say which clusters have vanished, and which have moved halfway to the nearest other one."""
    before, after = center_pair(saved, new)
    shares = [sum_by_name(new, _shares(each))[0] for each in (saved, new)]
    between = cdist(before, before) + np.diag([np.inf] * len(before))
    for name, moved, nearest in zip(
        before.index, np.linalg.norm(after - before, axis=1), between.min(axis=1), strict=True
    ):
        title = cluster_title(name)
        if shares[1][name] <= VANISHED * shares[0][name]:
            yield f"{title[0].upper()}{title[1:]} has vanished, or nearly so. It keeps its centre."
        elif moved > nearest / 2:
            yield f"The centre of {title} has moved so far that it no longer resembles its name."


def raw_centers(saved: SavedClustering, new: SavedClustering) -> tuple[pd.DataFrame, ...]:
    """Return `center_pair` in the table's units, for the features that can be converted back."""
    preparation = saved.preparation
    lines: dict[Any, int] = {}
    relative = {preparation.readers[at].column for each in preparation.relative for at in each}
    for reader, span in zip(preparation.readers, preparation.spans, strict=True):
        if not (reader.column in relative or saved.affine or saved.spherical or reader.is_time):
            names = reader.features if len(reader.features) > 1 else [reader.line.name]
            lines |= dict(zip(names, range(span.start, span.stop), strict=True))
    index = pd.Index(lines, name="column", tupleize_cols=False)
    undo = preparation.scaling.undo if lines else np.asarray
    return tuple(
        pd.DataFrame(undo(each.to_numpy()).T[[*lines.values()]], index, each.index)
        for each in center_pair(saved, new)
    )
