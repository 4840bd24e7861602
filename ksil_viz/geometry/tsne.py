"""A t-SNE map of any number of rows: a sample is laid out, and the rest go beside their like."""

from contextlib import closing

import numpy as np
from scipy.spatial import KDTree

from ksil_core.arrays import Array, Matrix, slices
from ksil_core.steps import Steps, aside
from ksil_viz.geometry.sampling import sampling
from ksil_viz.geometry.tsne_process import embedding

TSNE_ROWS = 3_000
NEIGHBOURS, ISLAND_ROWS = 4, 15
STEP_ROWS, STEP_VALUES, TILE_ROWS = 1_024, 150_000, 64


def tsne_points(X: Matrix, codes: Array) -> Steps[Array]:
    """Return two coordinates for each row. Each step is short, and closing them ends the work."""
    rows = yield from aside(sampling(codes, TSNE_ROWS))
    with closing(embedding(X, rows)) as steps:
        laid_out = yield from steps
    points = np.empty((X.shape[0], 2))
    if len(rows) < X.shape[0]:
        yield from aside(_placing(X, laid_out, points))
    points[rows] = laid_out["places"][laid_out["twins"]]
    return points


def _placing(X: Matrix, laid_out: dict[str, Array], points: Array) -> Steps[None]:
    anchors, places = laid_out["anchors"], laid_out["places"]
    reach = KDTree(places).query(places, [min(ISLAND_ROWS, len(places))])[0][:, 0]
    height = min(STEP_ROWS, max(STEP_VALUES * X.shape[0] // max(X.size, 1), 1))
    for span in slices(X.shape[0], height):
        yield span.start / X.shape[0]
        rows = X[span] @ laid_out["basis"] - laid_out["shift"]
        points[span] = _beside(*_nearest(rows, anchors), places, reach)


def _nearest(rows: Array, anchors: Array) -> tuple[Array, Array]:
    """Return each row's nearest anchors, the nearest first, and its squared distances to them."""
    count, lengths, doubled = min(NEIGHBOURS, len(anchors)), (anchors**2).sum(1), -2 * anchors.T
    nearest = np.empty((len(rows), count), np.intp)
    for tile in slices(len(rows), TILE_ROWS):
        table = rows[tile] @ doubled
        table += lengths
        for rank in range(count):  # for so few, several times quicker than a partition
            nearest[tile, rank] = table.argmin(axis=1)
            table[np.arange(len(table)), nearest[tile, rank]] = np.inf
    return nearest, ((rows[:, None] - anchors[nearest]) ** 2).sum(axis=2)


def _beside(nearest: Array, squared: Array, places: Array, reach: Array) -> Array:
    """Average the neighbours' places near the first one's: all would make bridges of islands."""
    theirs = places[nearest]
    is_near = np.linalg.norm(theirs - theirs[:, :1], axis=2) <= reach[nearest[:, :1]]
    weights = is_near / (squared + 1e-20)
    return (weights[:, :, None] * theirs).sum(axis=1) / weights.sum(axis=1, keepdims=True)
