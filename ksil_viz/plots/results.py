"""A card's result as one figure, which states its settings, and the panels that cards share."""

import textwrap
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ksil_core.arrays import members
from ksil_viz.engine.card import Card
from ksil_viz.engine.clustering import Clustering
from ksil_viz.engine.result import Result, View
from ksil_viz.geometry.partition import Partition
from ksil_viz.plots import scatter
from ksil_viz.plots.fonts import with_fallback_fonts
from ksil_viz.plots.silhouette import draw_silhouettes
from ksil_viz.plots.style import AS_TYPED, SMALL, NotebookFigure, axes_or_new
from ksil_viz.plots.trajectories import draw_run

CAPTION_WIDTH, QUESTION_WIDTH = 150, 48  # in letters


@with_fallback_fonts
def figure_of(
    card: Card, result: Result, view: View | None = None, *, saved: bool = False
) -> NotebookFigure:
    """Draw a result as a view shows it, or as the picture that is ``saved`` with a notebook."""
    figure, caption = NotebookFigure(10.5, 4.6), card.caption(result)
    draw = card.draw_saved if saved and card.draw_saved else card.draw
    draw(figure, result, view or card.view(result))
    if (sample := result.clustering.rows.picked) is not None:
        caption = (
            f"Preview on {len(sample):,} of {len(result.dataset.positions):,} rows · {caption}"
        )
    figure.suptitle(
        textwrap.fill(caption, CAPTION_WIDTH), x=0.005, ha="left", size=SMALL, **AS_TYPED
    )
    return figure


def _rows(ax: Axes, result: Result, view: View, shown: Partition) -> Axes:
    scene, total = result.scene, len(result.dataset.positions)
    codes = shown.codes[scene.drawn]
    scatter.draw_rows(axes_or_new(ax), scene.projection, scene.points, codes, view.slots, total)
    return ax


def draw_map(ax: Axes, result: Result, view: View, shown: Partition | None = None) -> None:
    """Draw the rows, with each cluster's name on it."""
    shown, scene = shown or result.shown(view), result.scene
    groups = members(shown.codes[scene.drawn], len(shown.names))
    drawn = [at for at, rows in enumerate(groups) if len(rows)]
    middles = np.array([np.nanmedian(scene.points[groups[at]], axis=0) for at in drawn])
    scatter.name_clusters(
        _rows(ax, result, view, shown),
        scene.projection.in_ticks(scene.projection.drawn(middles)),
        shown.names[drawn],
    )


def draw_paths(ax: Axes, result: Result, view: View, fit: Clustering, frame: int) -> Partition:
    """Draw the rows and the centroids' paths up to a frame, and return that frame."""
    frame = min(frame, fit.n_frames - 1)
    shown, names = fit.partition(frame), result.clustering.answer.names
    if not result.scene.projection.linear:
        draw_map(ax, result, view, shown=replace(shown, names=names))
        return shown
    draw_run(
        _rows(ax, result, view, shown),
        fit.origin.model.history_,
        result.scene.projection,
        view.slots,
        frame,
        names,
    )
    return shown


def draw_bands_and_map(figure: Any, result: Result, view: View) -> None:
    """Draw the silhouettes, and beside them the rows, with any centroids' paths."""
    left, right = figure.subplots(1, 2, width_ratios=(4, 5))
    draw_silhouettes(shown := result.shown(view), left, view.slots)
    if shown.centers is None:
        draw_map(right, result, view)
    else:
        draw_paths(right, result, view, result.found, view.frame)


def draw_question(ax: Axes, story: str, question: str) -> None:
    """Write a story and its question, in place of the plot that would answer it."""
    ax.set_axis_off()
    story, question = (textwrap.fill(each, QUESTION_WIDTH) for each in (story, question))
    ax.text(0.05, 0.48, story, va="bottom", size=12, linespacing=1.5)
    ax.text(0.05, 0.4, question, va="top", size=12, linespacing=1.5, weight="bold")
