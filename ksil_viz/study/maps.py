"""The planes that rows can be drawn in, each with a line on what it is and what it distorts."""

from dataclasses import replace
from typing import Any

import numpy as np

from ksil_core import Dataset
from ksil_core.arrays import Array, scatter_into
from ksil_core.steps import Steps
from ksil_viz.geometry.projection import Projection, given_plane
from ksil_viz.geometry.separating import neighbour_plane, separating_plane
from ksil_viz.geometry.tsne import tsne_points
from ksil_viz.study.clustering import Clustering

TITLES = {
    "pca": "PCA or columns",
    "separating": "Best separation",
    "neighbour": "Toward neighbour",
    "tsne": "t-SNE",
    "embedding": "Your embedding",
}
NOTES = {
    "separating": "Chosen to part these clusters, so it flatters them and stretches distances.",
    "neighbour": "Chosen to part these two, so it flatters them. Others may only seem to overlap.",
    "tsne": "It keeps near rows near. Sizes, and the gaps between clumps, mean nothing.",
    "embedding": "Your own coordinates. The scores come from the clustered columns.",
}
WAITING = "t-SNE is not ready. This is PCA meanwhile."


def separating(space: Dataset, clustering: Clustering) -> Projection:
    """Give the plane in which the clusters lie furthest apart."""
    plane = separating_plane(space.X, _codes(clustering), len(clustering.answer.names))
    return replace(plane, note=NOTES["separating"])


def toward_neighbour(space: Dataset, clustering: Clustering, cluster: int) -> Projection:
    """Give the plane through a cluster and the one that most of its rows are next nearest to."""
    report, names = clustering.report_at(clustering.best), clustering.answer.names
    other = int(np.bincount(report.neighbors[report.labeling.codes == cluster]).argmax())
    pair = str(names[cluster]), str(names[other])
    plane = neighbour_plane(space.X, _codes(clustering), cluster, other, pair)
    return replace(plane, note=NOTES["neighbour"])


def tsne(space: Dataset, clustering: Clustering) -> Steps[Projection]:
    """Work out t-SNE."""
    points = yield from tsne_points(space.X, _codes(clustering))
    return replace(given_plane(points, ("t-SNE 1", "t-SNE 2")), note=NOTES["tsne"])


def embedded(dataset: Dataset, coordinates: Array, titles: Any) -> Projection:
    """Give the user's own plane, whose coordinates are for all the input's rows."""
    points = coordinates[dataset.positions]
    if not np.isfinite(points).all():
        raise ValueError("embedding has a missing or infinite value for a row that is scored.")
    return replace(given_plane(points, titles), note=NOTES["embedding"])


def _codes(clustering: Clustering) -> Array:
    """Give a code for each row of the whole dataset, which is -1 outside a preview's sample."""
    rows, codes = clustering.rows, clustering.answer.codes
    if rows.picked is None:
        return codes
    return scatter_into(codes, rows.picked, len(rows.whole.positions), -1)
