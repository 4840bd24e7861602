"""Draw a widget's `Result` as a matplotlib figure of several panels.

A `Card` lists a widget's parts and plots. A `View` is what is on screen, such as the iteration.
"""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from string import ascii_lowercase
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ksil_core import checks
from ksil_core.arrays import scatter_into
from ksil_core.describing.markers import markers_of
from ksil_viz.engine.card import Card, Plot
from ksil_viz.engine.clustering import Clustering
from ksil_viz.engine.result import Result, View
from ksil_viz.geometry.partition import Partition
from ksil_viz.plots import dots, scatter, style
from ksil_viz.plots.fonts import add_fallback_fonts
from ksil_viz.plots.profiles import draw_profile
from ksil_viz.plots.silhouette import draw_silhouettes
from ksil_viz.plots.trajectories import draw_run, paths_of

PAGE_WIDTH, PANEL_WIDTH, SAVED_SIZE = 7.2, 3.3, (10.5, 4.6)  # inches
ASPECT, MARKERS = 1.1, 3


def plots_of(card: Card, panels: str | Sequence[str] | None) -> list[Plot]:
    """Look up a card's plots by name. None gives its default ones."""
    panels = card.default_plots if panels is None else panels
    names = [panels] if isinstance(panels, str) else list(panels)
    if not 0 < len(names) <= len(ascii_lowercase):
        checks.refuse("panels", f"some of {list(card.plots)}", panels)
    return [card.plots[checks.one_of("Each of panels", name, list(card.plots))] for name in names]


def figure_of(
    card: Card, result: Result, view: View | None = None, panels: Any = None, figsize: Any = None
) -> style.PaperFigure:
    """Draw a result as a view shows it, with all its rows, and with a letter on each panel."""
    scene = replace(result.scene, drawn=np.arange(len(result.clustering.answer.codes)))
    plots, result = plots_of(card, panels), replace(result, scene=scene)
    figure = _compose(plots, result, view or card.view(result), figsize, len(plots) > 1)
    figure.description = card.caption(result)
    return figure


def saved_figure(card: Card, result: Result, view: View) -> style.PaperFigure:
    """Draw the static image that a saved notebook shows for a widget, titled by its settings."""
    plots = card.quiz_plots(result) or plots_of(card, None)
    figure = _compose(plots, result, view, SAVED_SIZE, False)
    caption = card.caption(result)
    if (sample := result.clustering.rows.sample_index) is not None:
        caption = (
            f"Preview on {len(sample):,} of {len(result.dataset.positions):,} rows · {caption}"
        )
    caption = textwrap.fill(caption, style.chars_in(72 * SAVED_SIZE[0], style.SMALL))
    figure.suptitle(caption, x=0.005, ha="left", size=style.SMALL, **style.NO_MATH)
    add_fallback_fonts(figure)
    return figure


def _grid_shape(n_panels: int, n_clusters: int, figsize: Any) -> tuple[float, float, int]:
    """Return the width, the height and the number of rows. Without a height, one is chosen."""
    given = np.atleast_1d(PAGE_WIDTH if figsize is None else figsize).tolist()
    if len(given) > 2 or not given or not all(checks.is_number(e) and e > 0 for e in given):
        checks.refuse("figsize", "a width in inches, or a width and a height", figsize)
    width, scale = given[0], style.font_size("medium") / 10
    if len(given) == 2:
        shapes = [width / math.ceil(n_panels / n) / (given[1] / n) for n in range(1, n_panels + 1)]
        return width, given[1], 1 + int(np.abs(np.log(np.divide(shapes, ASPECT))).argmin())
    rows = math.ceil(n_panels / max(width // (PANEL_WIDTH * scale), 1))
    natural = min(width / math.ceil(n_panels / rows) / ASPECT, 4.8 * scale)
    return width, rows * max(natural, scale * style.height_for(0.6 * n_clusters, 2.2)), rows


def _compose(
    plots: Sequence[Plot], result: Result, view: View, figsize: Any, lettered: bool
) -> style.PaperFigure:
    """Give each panel a subfigure, so that one's long names take no room from another."""
    width, height, n_rows = _grid_shape(len(plots), len(view.slots), figsize)
    figure = style.PaperFigure((width, height), layout="constrained")
    rows = figure.subfigures(n_rows, squeeze=False, hspace=0.02).flat
    for row, indices in zip(rows, np.array_split(range(len(plots)), n_rows), strict=True):
        widths = [plots[at].width for at in indices]
        cells = row.subfigures(1, len(indices), squeeze=False, width_ratios=widths, wspace=0.02)
        for at, cell in zip(indices, cells.flat, strict=True):
            plots[at].draw(style.axes_or_new(cell.subplots()), result, view)
            if lettered:
                cell.suptitle(ascii_lowercase[at], x=0.01, ha="left", size="medium", weight="bold")
    add_fallback_fonts(figure)
    return figure


def draw_map(ax: Axes, result: Result, view: View, shown: Partition, centers: Any = None) -> None:
    """Draw the rows, with each cluster's name on it or at its centroid."""
    scene, names = result.scene, result.clustering.answer.names
    rows = scene.projection, scene.points, shown.codes[scene.drawn]
    scatter.draw_rows(ax, *rows, names, result.colors(view), len(result.dataset.positions), centers)


def draw_iteration(ax: Axes, result: Result, view: View, fit: Clustering, frame: int) -> Partition:
    """Draw the rows and the centroids' paths up to a frame, and return that frame."""
    frame, projection = min(frame, fit.n_frames - 1), result.scene.projection
    shown = fit.partition(frame)
    if projection.linear:
        paths = paths_of(history := fit.origin.model.history_, projection)
        draw_map(ax, result, view, shown, paths[frame])
        draw_run(ax, paths, result.colors(view), frame, history.best_iteration)
    else:
        draw_map(ax, result, view, shown)
    return shown


def question_plot(story: str, asked: str) -> Plot:
    """Return a text panel with a teaching question, shown in place of the plot that answers it."""

    def draw(ax: Axes, *_: Any) -> None:
        ax.set_axis_off()
        look: dict[str, Any] = {"size": "large", "linespacing": 1.5}
        width = style.chars_in(0.8 * style.size_of(ax)[0], "large")
        ax.text(0.05, 0.48, textwrap.fill(story, width), va="bottom", **look)
        ax.text(0.05, 0.4, textwrap.fill(asked, width), va="top", weight="bold", **look)

    return Plot(draw, width=1.25)


def _silhouette(ax: Axes, result: Result, view: View) -> None:
    draw_silhouettes(ax, result.shown(view), result.colors(view), np.argsort(view.slots))


def _map(ax: Axes, result: Result, view: View) -> None:
    if (shown := result.shown(view)).centers is None:
        draw_map(ax, result, view, shown)
    else:
        draw_iteration(ax, result, view, result.found, view.frame)


def _neighbours(ax: Axes, result: Result, view: View) -> None:
    dots.draw_neighbours(ax, result.report, result.colors(view), np.argsort(view.slots))


def _profile(ax: Axes, result: Result, view: View) -> None:
    answer = result.clustering.answer
    draw_profile(ax, result.extras["profile"], answer.names, answer.sizes, np.argsort(view.slots))


def _markers(ax: Axes, result: Result, view: View) -> None:
    answer, profiled = result.clustering.answer, result.extras["profile"].lines
    rows = result.dataset.positions, result.source.shape[0]
    codes, usable = scatter_into(answer.codes, *rows, -1), {line.column for line in profiled}
    found = markers_of(result.extras["variables"], codes, len(answer.names), MARKERS, usable)
    dots.draw_markers(ax, found, answer.names, result.colors(view), np.argsort(view.slots))


BANDS_AND_MAP = {"silhouette": Plot(_silhouette), "map": Plot(_map)}
CLUSTER_PLOTS = {
    **BANDS_AND_MAP,
    "neighbours": Plot(_neighbours),
    "profile": Plot(_profile, ("profile",), 1.3),
    "markers": Plot(_markers, ("variables", "profile"), 1.3),
}
