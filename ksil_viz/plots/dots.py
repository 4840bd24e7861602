"""Two dot plots with a row per cluster: its nearest other clusters, and its marker columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from matplotlib.lines import Line2D

from ksil_core import SilhouetteReport, checks
from ksil_core.arrays import Array
from ksil_core.data.table import level_colors
from ksil_core.describing.describe import read_input
from ksil_core.describing.markers import Markers, markers_of
from ksil_core.scoring.diagnosis import crosstab
from ksil_core.steps import finish
from ksil_viz.geometry.palette import NOISE, SEQUENTIAL, cluster_colors, colors_for
from ksil_viz.plots import style
from ksil_viz.plots.fonts import with_fallback_fonts
from ksil_viz.plots.text_layout import on_draw

WIDEST_DOT = 1.7  # in font sizes
SHORT_NAME = 12  # letters
LEGEND_SHARES = (0.1, 0.5, 1)  # the dot sizes that the legend shows


@with_fallback_fonts
def plot_neighbours(
    report: SilhouetteReport, *, ax: Axes | None = None, palette: Any = None
) -> Axes:
    """Draw which other cluster each cluster's rows are nearest to.

    A dot's area is a share of the cluster's rows. Its dark core is the share that are closer to
    that neighbour than to their own cluster, and so have a negative silhouette.

    Parameters
    ----------
    report : SilhouetteReport
        What `silhouette` gives.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    palette : list, dict or str, optional
        As in `plot_map`.
    """
    if not isinstance(report, SilhouetteReport):
        raise TypeError("plot_neighbours takes the report from silhouette(X, labels).")
    colors = cluster_colors(report.labeling.names, palette)
    ax = style.axes_or_new(ax, style.height_for(len(colors), 2.6))
    return draw_neighbours(ax, report, colors, np.arange(len(colors)))


@with_fallback_fonts
def plot_markers(
    data: Any, labels: Any, n: int = 3, *, ax: Axes | None = None, palette: Any = None
) -> Axes:
    """Draw each cluster's top markers: the columns that are most clearly higher in it.

    A dot's colour is the cluster's mean. Its area is the share of the rows above 0 if the values
    are counts or their logs, and otherwise above the mean of all rows.

    Parameters
    ----------
    data : DataFrame, array, sparse matrix, Dataset or AnnData
        For an AnnData, the markers come from ``X``.
    labels : sequence, Series or column name
        The label -1 is noise, and left out.
    n : int
        The maximum number per cluster. Fewer are drawn if their names would not fit.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    palette : list, dict or str, optional
        As in `plot_map`. By default, an AnnData's own colours.
    """
    n, (reader, labeling) = checks.integer("n", n, 1), read_input(data, labels)
    names = labeling.names
    markers = markers_of(finish(reader.read()), labeling.codes, len(names), n, reader.plan)
    column = labels if np.isscalar(labels) else getattr(labels, "name", None)
    own = colors_for(level_colors(data), column)
    colors = cluster_colors(names, own if palette is None else palette)
    width = max(len(markers.names) / 8 + 2.5, 6.4) if len(markers.names) > 32 else 0
    ax = style.axes_or_new(ax, style.height_for(len(names), 2.8), min(width, 24))
    return draw_markers(ax, markers, names, colors, np.arange(len(names)))


def draw_neighbours(
    ax: Axes, report: SilhouetteReport, colors: Sequence[str], order: Array
) -> Axes:
    """Draw a report's neighbours, with the clusters in some order."""
    labeling, shape = report.labeling, (len(order), len(order))
    nearest, misplaced = (
        (crosstab(codes, report.neighbors, shape) / labeling.sizes[:, None])[np.ix_(order, order)]
        for codes in (labeling.codes, np.where(report.values < 0, labeling.codes, -1))
    )
    names, ordered = labeling.names[order], [colors[at] for at in order]
    # Long names would take more room than the dots, so the columns then go by number.
    numbers = range(1, len(names) + 1) if max(map(len, map(str, names))) > SHORT_NAME else ()
    _draw_grid(ax, names, ordered, numbers or names, ordered, [f" · {each}" for each in numbers])
    dark = style.text_color()
    layers = [_dots(ax, nearest, color=NOISE, alpha=0.6), _dots(ax, misplaced, color=dark)]
    _add_legend(ax, layers, Line2D([], [], ls="", marker=".", color=dark, label="misplaced"))
    caveats = report.caveats + ([] if labeling.weights is None else ["unweighted"])
    style.label_axis(ax, "Nearest other cluster, by share of rows", *caveats, share=0.7)
    return ax


def draw_markers(
    ax: Axes, markers: Markers, names: Any, colors: Sequence[str], order: Array
) -> Axes:
    """Draw as many of each cluster's markers as can be named, with the clusters in some order."""
    capacity = int(0.55 * style.size_of(ax)[0] / (style.LINE * style.SMALLEST))
    shown = markers.best(max(capacity, len(order)), order)
    means, owners = markers.means[order][:, shown], markers.owners[shown]
    columns = [markers.names[at] for at in shown]
    row_colors, column_colors = [colors[at] for at in order], [colors[at] for at in owners]
    _draw_grid(ax, names[order], row_colors, columns, column_colors)
    means = means - np.nanmin(means, axis=0)
    is_dark = np.mean(to_rgb(style.text_color())) > 0.5  # the highest means must stand out
    shades = LinearSegmentedColormap.from_list("mean", SEQUENTIAL[:: -1 if is_dark else 1])
    scaled = np.nan_to_num(means / np.nanmax(means, axis=0)).ravel()
    dots = _dots(ax, markers.shares[order][:, shown], c=scaled, cmap=shades, vmin=0, vmax=1)
    _add_legend(ax, [dots])
    bar = ax.inset_axes((1.02, 0, 0.025, 1))
    key = ax.figure.colorbar(dots, bar, ticks=[])
    key.set_label("Mean, lowest to highest", size=style.TINY, labelpad=2)
    key.outline.set_visible(False)
    floor = "0" if markers.are_counts else "its mean"
    style.label_axis(ax, f"Marker, by share of rows above {floor}", *markers.caveats, share=0.7)
    return ax


def _draw_grid(
    ax: Axes,
    names: Any,
    colors: Sequence[str],
    columns: Any,
    column_colors: Sequence[str],
    ends: Sequence[str] = (),
) -> None:
    share = 0.46 if ends else style.label_share(ax, len(columns), 0.42)
    style.label_ticks(ax, names, colors=colors, ends=ends, share=share)
    style.label_ticks(ax, columns, colors=column_colors, along="x", share=0.28)
    ax.set(xlim=(-0.6, len(columns) - 0.4), ylim=(len(names) - 0.4, -0.6))
    ax.spines[:].set_visible(False)
    ax.grid(color=NOISE, alpha=0.25, linewidth=0.4)
    ax.set_axisbelow(True)


def _dots(ax: Axes, shares: Array, **look: Any) -> PathCollection:
    y, x = np.indices(shares.shape).reshape(2, -1)
    return ax.scatter(x, y, np.nan_to_num(shares).ravel(), linewidths=0, **look)


def _add_legend(ax: Axes, layers: list[PathCollection], *more: Line2D) -> None:
    look: dict[str, Any] = {"ls": "", "marker": "o", "color": NOISE, "markeredgewidth": 0}
    keys = [Line2D([], [], label=f"{share:.0%}", **look) for share in LEGEND_SHARES]
    handles = style.legend_above(ax, [*keys, *more]).legend_handles
    shares = {layer: layer.get_sizes() for layer in layers}
    on_draw(ax, _fill_cells, ax, shares, handles, WIDEST_DOT * style.font_size(style.SMALL))


def _fill_cells(
    ax: Axes, shares: dict[PathCollection, Array], keys: list[Line2D], widest: float, renderer: Any
) -> None:
    """Scale the dots, and the legend's, so that a share of 1 fills a grid cell."""
    cell = np.abs(np.divide(ax.bbox.size, ax.viewLim.size)).min() / renderer.points_to_pixels(1)
    full = min(cell, widest)
    for layer, own in shares.items():
        layer.set_sizes(own * full**2)
    for key, share in zip(keys, LEGEND_SHARES, strict=False):
        key.set_markersize(full * share**0.5)
