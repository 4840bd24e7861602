"""Plot the paths that a fitted KSil's centroids took, over a scatter plot of the rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from sklearn.utils.validation import check_is_fitted

from ksil_core import Dataset, History, KSil, prepare
from ksil_core.arrays import Array, spaced_rows
from ksil_core.data.table import as_frame
from ksil_core.distances.metrics import unit_rows
from ksil_core.distances.points import Points
from ksil_viz.geometry.palette import cluster_colors
from ksil_viz.geometry.projection import Projection, project
from ksil_viz.geometry.thinning import drawn_rows
from ksil_viz.plots.fonts import with_fallback_fonts
from ksil_viz.plots.scatter import CENTER, draw_rows
from ksil_viz.plots.style import axes_or_new, legend_above, text_color

CHECKED_ROWS = 1_000


@with_fallback_fonts
def plot_trajectories(
    model: KSil,
    X: Any,
    *,
    ax: Axes | None = None,
    x: Any = None,
    y: Any = None,
    palette: Any = None,
) -> Axes:
    """Draw the rows by cluster, and each centroid's path through the best start's run.

    Parameters
    ----------
    model : fitted KSil
        Its ``history_`` is what is drawn.
    X : array, DataFrame, sparse matrix or Dataset
        What the model was fitted to.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    x, y : feature, optional
        The features to plot. By default the only two, or the first principal components.
    palette : list, dict or str, optional
        As in `plot_map`.
    """
    projection = projection_of(model, X, x, y)
    history, names, ax = model.history_, range(model.n_clusters), axes_or_new(ax)
    colors = cluster_colors(names, palette)
    best = history.frame(history.best_iteration)
    drawn = drawn_rows(best.labels, best.silhouettes)
    paths, rows = paths_of(history, projection), (projection.points[drawn], best.labels[drawn])
    draw_rows(ax, projection, *rows, names, colors, len(best.labels), paths[history.best_iteration])
    return draw_run(ax, paths, colors, history.best_iteration, history.best_iteration)


def history_of(model: KSil) -> History:
    """Return a fitted model's history."""
    if not isinstance(model, KSil):
        raise TypeError(f"This figure takes a fitted KSil or SphericalKSil; got {model!r}.")
    check_is_fitted(model)
    return model.history_


def projection_of(model: KSil, X: Any, x: Any, y: Any) -> Projection:
    """Project X to 2D, after checking that it is the data that the model was fitted to."""
    history_of(model)
    frame = as_frame(X)
    columns = None if frame is None else list(getattr(model, "feature_names_in_", frame.columns))
    dataset = X if isinstance(X, Dataset) else prepare(X, columns, scale="none")
    fitted = (len(model.labels_), model.n_features_in_)
    if dataset.X.shape != fitted:
        raise ValueError(f"X must be the {fitted} data that was fitted; got {dataset.X.shape}.")
    rows = spaced_rows(fitted[0], CHECKED_ROWS)
    points = Points(unit_rows(dataset.X[rows]) if model.spherical else dataset.X[rows])
    labels = model.labels_[rows]
    if np.mean((points.nearest(model.cluster_centers_) != labels) & (labels >= 0)) > 0.01:
        raise ValueError(
            "X is not what the model was fitted to: its rows are scaled or ordered otherwise. "
            "Pass the Dataset from prepare(), which a widget has as .dataset."
        )
    return project(dataset, x, y, model.spherical)


def paths_of(history: History, projection: Projection) -> Array:
    """Return the centroids' positions in the axes' units, shaped (iterations, clusters, 2)."""
    return projection.axis_units(projection.transform(history.centers))


def draw_run(ax: Axes, paths: Array, colors: Sequence[str], frame: int, best_frame: int) -> Axes:
    """Draw the centroids' paths, with their start and one frame marked."""
    draw_paths(ax, paths, colors)
    ax.plot(*paths[0].T, "o", color=text_color(), markerfacecolor=ax.get_facecolor(), markersize=4)
    draw_centers(ax, paths[frame], colors)
    key: dict[str, Any] = {"color": text_color(), "linestyle": "", "mfc": "none", "markersize": 4}
    ax.plot([], [], marker="o", label="start", **key)
    best = f"best (iteration {best_frame})"
    marked = best if frame == best_frame else f"iteration {frame}, not the {best}"
    ax.plot([], [], marker="D", label=marked, **key)
    legend_above(ax)
    return ax


def draw_centers(ax: Axes, places: Array, colors: Sequence[str]) -> Any:
    """Draw a diamond at each centroid."""
    x, y = places.T
    return ax.scatter(x, y, CENTER**2 / 2, colors, marker="D", edgecolors=text_color(), zorder=4)


def draw_paths(ax: Axes, paths: Array, colors: Sequence[str]) -> list[Any]:
    """Draw a line for each centroid, given the array from `paths_of`."""
    edge = [withStroke(linewidth=3, foreground=text_color())]
    return [
        ax.plot(*path.T, color=color, linewidth=1.6, path_effects=edge)[0]
        for path, color in zip(np.swapaxes(paths, 0, 1), colors, strict=True)
    ]
