"""Plots of a fitted KSil: its scores by iteration, and its row weights in the best iteration."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ksil_core import KSil
from ksil_core.arrays import members, spaced_rows
from ksil_viz.geometry.palette import MACRO, MICRO, cluster_colors
from ksil_viz.plots.style import axes_or_new, label_axis, legend_above, text_color
from ksil_viz.plots.trajectories import history_of

MOST_POINTS = 400
MOST_IN_LEGEND = 20


def plot_convergence(model: KSil, *, ax: Axes | None = None) -> Axes:
    """Draw micro, macro and the objective by iteration, with the best one marked.

    Parameters
    ----------
    model : fitted KSil
        Its ``history_`` is what is drawn.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    """
    history = history_of(model)
    table, best = history.to_frame(), history.best_iteration
    ax = axes_or_new(ax, height=3.4)
    ax.plot(table["objective"], color=text_color(), linewidth=4, alpha=0.22, label="objective")
    ax.plot(table["micro"], ".--", color=MICRO, label="micro")
    ax.plot(table["macro"], ".:", color=MACRO, label="macro")
    label = f"best ({model.score_:.3f})"
    ax.plot(best, table["objective"][best], "D", color=text_color(), label=label)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    exact = model.approximation_ is False and model.sample_size == -1
    ax.set(xlabel="Iteration", ylabel="Mean silhouette" + ("" if exact else " (estimate)"))
    legend_above(ax)
    return ax


def plot_weights(model: KSil, *, ax: Axes | None = None, palette: Any = None) -> Axes:
    """Draw each row's weight against its silhouette in the best iteration, one curve per cluster.

    Parameters
    ----------
    model : fitted KSil
        Its ``history_`` is what is drawn.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    palette : list, dict or str, optional
        As in `plot_map`.
    """
    history = history_of(model)
    frame = history.frame(history.best_iteration)
    ax = axes_or_new(ax, height=3.6)
    scored = np.where(np.isnan(frame.silhouettes), -1, frame.labels)
    colors = cluster_colors(range(model.n_clusters), palette)
    for cluster, rows in enumerate(members(scored, model.n_clusters)):
        rows = rows[np.argsort(frame.silhouettes[rows])][spaced_rows(len(rows), MOST_POINTS)]
        curve = frame.silhouettes[rows], frame.weights[rows]
        ax.plot(*curve, ".-", color=colors[cluster], markersize=3, linewidth=1, label=str(cluster))
    title = f"{model.weighting} weights, sensitivity {model.sensitivity_:.3g}"
    label_axis(ax, "Silhouette" + ("" if model.approximation_ is False else " (estimate)"), title)
    ax.set(ylabel="Weight (cluster's best row = 1)", ylim=(-0.03, 1.05))
    if model.n_clusters <= MOST_IN_LEGEND:
        legend_above(ax)
    return ax
