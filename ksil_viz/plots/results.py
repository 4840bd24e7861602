"""A study's result as one figure, which states its settings."""

import textwrap
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ksil_core.arrays import members
from ksil_viz.geometry.partition import Partition
from ksil_viz.plots import scatter
from ksil_viz.plots.aggregation import plot_aggregation
from ksil_viz.plots.k_selection import draw_sweep
from ksil_viz.plots.silhouette import draw_silhouettes
from ksil_viz.plots.style import AS_TYPED, SMALL, NotebookFigure, axes_or_new
from ksil_viz.plots.trajectories import draw_run
from ksil_viz.study.fit import Fit
from ksil_viz.study.result import Result, View
from ksil_viz.study.runs import Race

CAPTION_WIDTH = 150


def figure_of(result: Result, view: View | None = None) -> NotebookFigure:
    """Draw a result as a view shows it."""
    figure, caption = NotebookFigure(10.5, 4.6), result.study.caption(result)
    DRAWERS[result.study.entry](figure, result, view or result.view())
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


def _named_rows(ax: Axes, result: Result, view: View, shown: Partition | None = None) -> None:
    shown, scene = shown or result.shown(view), result.scene
    groups = members(shown.codes[scene.drawn], len(shown.names))
    drawn = [at for at, rows in enumerate(groups) if len(rows)]
    middles = np.array([np.nanmedian(scene.points[groups[at]], axis=0) for at in drawn])
    scatter.name_clusters(
        _rows(ax, result, view, shown), scene.projection.in_ticks(middles), shown.names[drawn]
    )


def _run(ax: Axes, result: Result, view: View, fit: Fit, frame: int) -> Partition:
    frame = min(frame, fit.n_frames - 1)
    shown, names = fit.partition(frame), result.clustering.answer.names
    if not result.scene.projection.linear:
        _named_rows(ax, result, view, shown=replace(shown, names=names))
        return shown
    draw_run(
        _rows(ax, result, view, shown),
        fit.model.history_,
        result.scene.projection,
        view.slots,
        frame,
        names,
    )
    return shown


def _explorer(figure: Figure, result: Result, view: View) -> None:
    left, right = figure.subplots(1, 2, width_ratios=(4, 5))
    shown, fit = result.shown(view), result.found
    draw_silhouettes(shown, left, view.slots)
    if isinstance(fit, Fit) and shown.centers is not None:
        _run(right, result, view, fit, view.frame)
    else:
        _named_rows(right, result, view)


def _player(figure: Figure, result: Result, view: View) -> None:
    race, alpha = result.clustering, result.settings.alpha
    assert isinstance(race, Race)
    ended = view.frame == race.best and view.page.get("ended")
    sides = [
        ("k-means", race.kmeans, race.kmeans.best if ended else view.frame),
        ("K-Sil", race, view.frame),
    ]
    for ax, (name, fit, frame) in zip(
        figure.subplots(1, 2, sharex=True, sharey=True), sides, strict=True
    ):
        shown = _run(ax, result, view, fit, frame)
        objective = alpha * shown.micro + (1 - alpha) * shown.macro
        ax.set_title(f"{name}: objective {objective:.3f}", loc="left", size=10, pad=20)


def _selector(figure: Figure, result: Result, view: View) -> None:
    left, right = figure.subplots(1, 2, width_ratios=(5, 4))
    draw_sweep(axes_or_new(left), result.extras, result.settings.use_lcb)
    draw_silhouettes(result.shown(view), right, view.slots)


def _inspector(figure: Figure, result: Result, view: View) -> None:
    left, right = figure.subplots(1, 2, width_ratios=(4, 5))
    draw_silhouettes(result.shown(view), left, view.slots)
    _named_rows(right, result, view)


def _lesson(figure: Figure, result: Result, view: View) -> None:
    left, right = figure.subplots(1, 2, width_ratios=(4, 5))
    _named_rows(left, result, view)
    plot_aggregation(result.report, ax=right)


DRAWERS: dict[str, Callable[[Figure, Result, View], None]] = {
    "explorer": _explorer,
    "player": _player,
    "selector": _selector,
    "inspector": _inspector,
    "lesson": _lesson,
}
