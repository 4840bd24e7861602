"""Animate the centroids through the iterations of a fitted KSil's best start."""

import base64
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.axes import Axes

from ksil_core import KSil
from ksil_viz.geometry.palette import cluster_colors
from ksil_viz.geometry.thinning import drawn_rows
from ksil_viz.plots.fonts import add_fallback_fonts
from ksil_viz.plots.scatter import draw_rows, row_colors
from ksil_viz.plots.style import PaperFigure, axes_or_new
from ksil_viz.plots.trajectories import draw_centers, draw_paths, paths_of, projection_of


class _InlineAnimation(FuncAnimation):
    """Plays as a GIF: matplotlib's own player needs an rcParam, and icons from the network."""

    def save(self, filename: Any, writer: Any = None, *args: Any, **kwargs: Any) -> None:
        if writer is None and Path(filename).suffix.lower() == ".gif":
            writer = "pillow"
        super().save(filename, writer, *args, **kwargs)

    def _repr_html_(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "run.gif")
            self.save(path)
            image = base64.b64encode(path.read_bytes()).decode()
        return f'<img alt="Centroids moving through a run" src="data:image/gif;base64,{image}">'


def animate_trajectories(
    model: KSil,
    X: Any,
    *,
    ax: Axes | None = None,
    x: Any = None,
    y: Any = None,
    interval: int = 400,
    palette: Any = None,
) -> FuncAnimation:
    """Animate the best run. It plays in a notebook, and ``.save("run.gif")`` writes a GIF.

    Parameters
    ----------
    model : fitted KSil
        Its ``history_`` is what is drawn.
    X : array, DataFrame, sparse matrix or Dataset
        What the model was fitted to.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    x, y : feature, optional
        As in `plot_trajectories`.
    interval : int
        Milliseconds per iteration.
    palette : list, dict or str, optional
        As in `plot_map`.
    """
    projection, history = projection_of(model, X, x, y), model.history_
    axes = axes_or_new(ax or PaperFigure((6.4, 4.4), layout="constrained").subplots())
    slots, best = range(model.n_clusters), history.frame(history.best_iteration)
    drawn, colors = drawn_rows(best.labels, best.silhouettes), cluster_colors(slots, palette)
    paths, sample = paths_of(history, projection), (projection.points[drawn], best.labels[drawn])
    rows, names = draw_rows(axes, projection, *sample, slots, colors, len(best.labels), paths[0])
    lines = draw_paths(axes, paths, colors)
    centers = draw_centers(axes, paths[0], colors)
    objective = history.to_frame()["objective"]

    def show(t: int) -> list[Any]:
        rows.set_facecolor(list(map(tuple, row_colors(history.frame(t).labels[drawn], colors))))
        centers.set_offsets(paths[t])
        for line, path in zip(lines, np.swapaxes(paths[: t + 1], 0, 1), strict=True):
            line.set_data(*path.T)
        for name, place in zip(names, paths[t], strict=False):
            name.xy = tuple(place)
        mark = " (best)" if t == history.best_iteration else ""
        title = f"Iteration {t}{mark}: objective {objective[t]:.3f}"
        axes.set_title(title, loc="left", size="medium")
        return [rows, centers, *lines, *names]

    add_fallback_fonts(axes)
    figure: Any = axes.figure
    return _InlineAnimation(figure, show, frames=len(history), interval=interval)
