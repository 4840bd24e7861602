"""The add-on for the setting ``projection``: the 2-D layout of the map (the scatter plot)."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ksil_core import Dataset
from ksil_core.arrays import Array, scatter_into
from ksil_core.parallel import Workers
from ksil_core.scoring.given_labels import coordinates_of, is_column_names
from ksil_core.steps import Steps
from ksil_viz import codegen
from ksil_viz.engine.caching import cached
from ksil_viz.engine.clustering import Clustering
from ksil_viz.engine.parts import AddOn, Arguments, Change, Revision
from ksil_viz.engine.result import Result
from ksil_viz.engine.rows import Rows
from ksil_viz.engine.settings import Control, Setting, Settings, Values, one_of
from ksil_viz.geometry.projection import Projection, given_projection
from ksil_viz.geometry.separating import neighbour_projection, separating_projection
from ksil_viz.geometry.tsne import tsne_points
from ksil_viz.sources.table import pca_projection
from ksil_viz.sources.table_rows import rows_as_given

TITLES = {
    "pca": "PCA or columns",
    "separating": "Best separation",
    "neighbour": "Toward neighbour",
    "tsne": "t-SNE",
    "embedding": "Your embedding",
}
NOTES = {
    "separating": "Chosen to separate these clusters, so it flatters them and stretches distances.",
    "neighbour": "It separates these two, and so flatters them. Others may only seem to overlap.",
    "tsne": "It keeps near rows near. Sizes, and the gaps between clumps, mean nothing.",
    "embedding": "Your own coordinates. The scores come from the clustered columns.",
}
WAITING = "t-SNE is not ready. This is PCA meanwhile."


@dataclass(frozen=True, eq=False)
class Embedding:
    """The user's 2-D coordinates for all input rows. ``written`` is their `to_code` source."""

    coordinates: Array
    titles: tuple[str, str]
    written: str


def _read_embedding(name: str, given: Any, settings: Settings) -> Embedding:
    source = settings.data.source
    coordinates, titles = coordinates_of(given, source, rows_as_given(settings))
    written = codegen.literal(given) if isinstance(given, str) else name
    written = codegen.columns(given, source) if is_column_names(given) else written
    return Embedding(coordinates, titles, written)


def _available(settings: Settings) -> list[str]:
    return [name for name in TITLES if settings.embedding or name != "embedding"]


SETTINGS = (
    Setting(
        "embedding",
        doc="Your own map: two numbers a row, two column names, or a key of ``obsm``.",
        check=_read_embedding,
        fixed=True,
    ),
    Setting(
        "projection",
        "pca",
        f"How the rows are laid out on the map: one of {', '.join(map(repr, TITLES))}.",
        Control("select", "Map", "How the rows are laid out"),
        lambda name, value, settings: one_of(name, value, _available(settings)),
        lambda result: [(name, TITLES[name]) for name in _available(result.settings)],
        incidental=True,
    ),
)


def _switch_projection(settings: Settings, change: Change) -> Values:
    """Setting an axis switches to PCA, which has axes, and giving an embedding shows it."""
    if "projection" in change:
        return {}
    if any(change.asked.get(axis) is not None for axis in "xy"):
        return {"projection": "pca"}
    return {"projection": "embedding"} if "embedding" in change else {}


def _codes(clustering: Clustering) -> Array:
    """Return a code for each row of the whole dataset, which is -1 outside a preview's sample."""
    rows, codes = clustering.rows, clustering.answer.codes
    if rows.sample_index is None:
        return codes
    return scatter_into(codes, rows.sample_index, len(rows.whole.positions), -1)


@cached()
def _separating(clustering: Clustering) -> Projection:
    X, n_clusters = clustering.space.X, len(clustering.answer.names)
    projection = separating_projection(X, _codes(clustering), n_clusters)
    return replace(projection, note=NOTES["separating"])


@cached()
def _toward_neighbour(clustering: Clustering, cluster: int) -> Projection:
    """Project along the line from a cluster to the commonest neighbour of its rows."""
    report, names = clustering.report_at(clustering.best), clustering.answer.names
    other = int(np.bincount(report.neighbors[report.labeling.codes == cluster]).argmax())
    pair = str(names[cluster]), str(names[other])
    projection = neighbour_projection(clustering.space.X, _codes(clustering), cluster, other, pair)
    return replace(projection, note=NOTES["neighbour"])


@cached()
def _embedded(rows: Rows, embedding: Embedding) -> Projection:
    points = embedding.coordinates[rows.dataset.positions]
    if not np.isfinite(points).all():
        raise ValueError("embedding has a missing or infinite value for a row that is scored.")
    return replace(given_projection(points, embedding.titles), note=NOTES["embedding"])


@cached()
def _pca_meanwhile(rows: Rows, space: Dataset) -> Projection:
    return replace(pca_projection(rows, space), note=WAITING)


def _tsne(space: Dataset, merged: Clustering, _: Settings, workers: Workers) -> Steps[Projection]:
    points = yield from tsne_points(space.X, _codes(merged))
    return replace(given_projection(points, ("t-SNE 1", "t-SNE 2")), note=NOTES["tsne"])


def _projection(shown: Revision, extras: Values) -> Projection | None:
    settings, found = shown.settings, shown.found
    merged, clustering = shown.merged, shown.clustering
    if settings.projection == "embedding":
        return _embedded(found.rows.all_rows, settings.embedding)
    if settings.projection == "tsne":
        return extras["tsne"] or _pca_meanwhile(found.rows.all_rows, found.space)
    if settings.projection == "separating":
        return _separating(merged)
    if settings.projection != "neighbour":
        return None
    if settings.get("cluster") is None:
        return _toward_neighbour(clustering, int(clustering.answer.means.argmin()))
    code = found.answer.names.tolist().index(settings.cluster)
    return _toward_neighbour(clustering, merged.groups[code] if merged.groups else code)


def _arguments(result: Result) -> Arguments:
    """Write ``projection`` into the code wherever an axis or an embedding would imply another."""
    settings = result.settings
    is_implied = settings.embedding or settings.x is not None or settings.y is not None
    return {
        "embedding": settings.embedding and settings.embedding.written,
        **(codegen.keywords(result, "projection") if is_implied else {}),
    }


MAPS = AddOn(
    name="tsne",
    settings=SETTINGS,
    follow=_switch_projection,
    projection=_projection,
    compute=_tsne,
    needs=("space",),
    hints=("merged",),  # only to keep small clusters in a large table's sample
    when=lambda settings: settings.projection == "tsne",
    awaited=True,
    arguments=_arguments,
)
