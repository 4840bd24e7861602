"""How silhouettes become weights."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ksil_core import KSil
from ksil_core.arrays import members, spread_rows
from ksil_viz.geometry.palette import cluster_colors
from ksil_viz.plots.style import axes_or_new, legend_above, title_axis
from ksil_viz.plots.trajectories import history_of

MOST_POINTS = 400
MOST_IN_LEGEND = 20


def plot_weights(model: KSil, *, ax: Axes | None = None, palette: Any = None) -> Axes:
    """Draw each row's weight against its silhouette in the best iteration, a curve a cluster.

    Parameters
    ----------
    model : fitted KSil
        Its ``history_`` is what is drawn.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    palette : list, dict or str, optional
        As in `plot_map`.

    Returns
    -------
    Axes
    """
    history = history_of(model)
    frame = history.frame(history.best_iteration)
    ax = axes_or_new(ax, height=3.6)
    scored = np.where(np.isnan(frame.silhouettes), -1, frame.labels)
    colors = cluster_colors(range(model.n_clusters), palette)
    for cluster, rows in enumerate(members(scored, model.n_clusters)):
        rows = rows[np.argsort(frame.silhouettes[rows])][spread_rows(len(rows), MOST_POINTS)]
        curve = frame.silhouettes[rows], frame.weights[rows]
        ax.plot(*curve, ".-", color=colors[cluster], markersize=3, linewidth=1, label=str(cluster))
    title = f"{model.weighting} weights, sensitivity {model.sensitivity_:.3g}"
    title_axis(ax, "Silhouette" + ("" if model.approximation_ is False else " (estimate)"), title)
    ax.set(ylabel="Weight (cluster's best row = 1)", ylim=(-0.03, 1.05))
    if model.n_clusters <= MOST_IN_LEGEND:
        legend_above(ax)
    return ax
