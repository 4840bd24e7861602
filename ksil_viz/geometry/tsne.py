"""A t-SNE map of any number of rows: a sample is embedded, and the others are interpolated."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ksil_core.arrays import Array, Matrix, row_width, slices
from ksil_core.steps import Steps, silent
from ksil_viz.geometry.thinning import stratified_sample
from ksil_viz.geometry.tsne_process import run_worker

TSNE_ROWS = 3_000
NEIGHBOURS, ISLAND_ROWS = 4, 15
STEP_ROWS, STEP_VALUES = 2_048, 300_000


def tsne_points(X: Matrix, codes: Array) -> Steps[Array]:
    """Return two coordinates for each row. It yields its progress, and closing it cancels it."""
    rows = stratified_sample(codes, TSNE_ROWS)
    embedded = yield from run_worker(X[rows])
    points = np.empty((X.shape[0], 2))
    if len(rows) < X.shape[0]:
        yield from silent(_interpolate(X, embedded, points))
    points[rows] = embedded["places"][embedded["inverse"]]
    return points


def _interpolate(X: Matrix, embedded: dict[str, Array], points: Array) -> Steps[None]:
    """Fill ``points`` with the distance-weighted mean position of each row's nearest anchors.

    Anchors are the embedded rows. Those far from the nearest one on the map are ignored, or rows
    would fall between the map's islands.
    """
    anchors, places = embedded["anchors"], embedded["places"]
    on_map = NearestNeighbors(n_neighbors=min(ISLAND_ROWS, len(places))).fit(places)
    radius = on_map.kneighbors(places)[0][:, -1]
    index = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(anchors))).fit(anchors)
    for span in slices(X.shape[0], min(STEP_ROWS, int(STEP_VALUES / max(row_width(X), 1)) + 1)):
        yield span.start / X.shape[0]
        distances, nearest = index.kneighbors(X[span] @ embedded["basis"] - embedded["shift"])
        positions = places[nearest]
        is_near = np.linalg.norm(positions - positions[:, :1], axis=2) <= radius[nearest[:, :1]]
        weights = (is_near / (distances**2 + 1e-20))[:, :, None]
        points[span] = (weights * positions).sum(axis=1) / weights.sum(axis=1)
