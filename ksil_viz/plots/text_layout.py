"""Keep texts from overlapping. This runs at draw time, when the layout is finally known."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Bbox

from ksil_core.arrays import Array

SMALLEST = 5.0  # points, which is the least that journals print
GRID = 80  # places tried for a name, along each side
STEPS = np.linspace(0.1, 0.9, 7)  # the points at which a leader line is tested for crossings
HIDING, CROSSING = 0.6, 0.05  # the costs of covering a cluster, and a point of a line


class _DrawHook(Artist):
    def __init__(self, work: Callable[[Any], None]) -> None:
        super().__init__()
        self.work = work
        self.set_in_layout(False)

    def draw(self, renderer: Any) -> None:
        self.work(renderer)


def on_draw(ax: Axes, work: Callable[..., None], *arguments: Any, zorder: float = -np.inf) -> None:
    """Call ``work(*arguments, renderer)`` whenever an Axes is drawn, by default before all else."""
    ax.add_artist(_DrawHook(partial(work, *arguments))).set_zorder(zorder)


def uncrowd(group: Axis | Sequence[Text], renderer: Any) -> None:
    """Shrink a row or a column of texts until none touch, and at the smallest size skip some."""
    texts = group.get_majorticklabels() if isinstance(group, Axis) else group
    texts = [text for text in texts if text.get_visible()]
    boxes = [text.get_window_extent(renderer) for text in texts]
    while any(map(Bbox.overlaps, boxes, boxes[1:])) and _shrink(texts):
        boxes = [text.get_window_extent(renderer) for text in texts]
    last = None
    for text, box in zip(texts, boxes, strict=True):
        text.set_visible(not (last and box.overlaps(last)))
        last = box if text.get_visible() else last


def keep_inside(ax: Axes, renderer: Any) -> None:
    """Move the title under a plot sideways, if long names have pushed the plot to one side."""
    label, (left, right) = ax.xaxis.label, ax.figure.bbox.intervalx
    box = label.get_window_extent(renderer).padded(1)
    shift = max(left - box.x0, 0) + min(right - box.x1, 0)
    label.set_x(label.get_position()[0] + shift / ax.bbox.width)


def _shrink(texts: Sequence[Text]) -> bool:
    size = float(texts[0].get_fontsize())
    for text in texts:
        text.set_fontsize(min(size, max(0.93 * size, SMALLEST)))
    return size > SMALLEST


class Marks(NamedTuple):
    """The points that names should not cover, each weighted by its share of its cluster."""

    points: Array
    shares: Array
    radius: float  # the radius of any marks at the names' own points


def place_names(names: Sequence[Annotation], marks: Marks, renderer: Any) -> None:
    """Move each name to a free place near its anchor, with a leader line if it is off it."""
    ax: Any = names[0].axes
    point, to_pixels = renderer.points_to_pixels(1), ax.transData.transform
    anchors = to_pixels([each.xy for each in names])
    marks = Marks(to_pixels(marks.points), marks.shares, marks.radius * point)
    for name in names:
        name.set_visible(True)
    while True:
        sizes = np.array([Text.get_window_extent(each, renderer).size for each in names])
        halves = sizes / 2 + 0.3 * point * float(names[0].get_fontsize())
        places = free_places(anchors, halves, ax.bbox.get_points(), marks)
        if not np.isnan(places).any() or not _shrink(names):
            break
    for name, offset in zip(names, (places - anchors) / point, strict=True):
        name.set(position=np.nan_to_num(offset), visible=not np.isnan(offset[0]))
    offsets = np.abs(places - anchors) / halves
    ends = places + (anchors - places) * 0.85 / np.maximum(offsets.max(axis=1, keepdims=True), 1)
    lines = np.stack([anchors, ends, np.nan * ends], axis=1)[offsets.max(axis=1) > 1].reshape(-1, 2)
    leaders = Line2D(*lines.T, lw=0.5, color=names[0].get_color(), marker="o", markersize=1.5)
    leaders.set(markevery=slice(0, None, 3), figure=ax.figure)
    leaders.draw(renderer)


def free_places(anchors: Array, halves: Array, corners: Array, marks: Marks) -> Array:
    """Find centres for boxes of half-size ``halves`` inside ``corners``, or NaN if none fits.

    Greedy, from the most central anchor outwards. A place costs its distance from the anchor in
    plot sides, the points and anchors that it covers, and the boxes that its leader line crosses.
    """
    places, side = np.full(anchors.shape, np.nan), np.ptp(corners, axis=0).mean()
    for at in np.argsort(np.linalg.norm(anchors[:, None] - anchors, axis=2).sum(axis=1)):
        own, half, (low, high) = anchors[at], halves[at], corners + [[1], [-1]] * halves[at]
        grid = np.vstack([own.clip(low, high), np.linspace(low, high, GRID)])
        others = anchors if marks.radius else np.delete(anchors, at, axis=0)
        lines = np.vstack([anchors + step * (places - anchors) for step in STEPS])
        away = (np.abs(grid - own) - 0.7 * half).clip(0) + 0.1 * np.abs(grid - own)
        cost = np.hypot(away[:, :1], away[:, 1]) / side
        cost += HIDING * _within(grid, marks.points, half, marks.shares)
        cost += _within(grid, others, half + marks.radius) + CROSSING * _within(grid, lines, half)
        cost += CROSSING * sum(_within(own + step * (grid - own), places, halves) for step in STEPS)
        cost[_within(grid, places, halves + half) > 0] = np.inf
        if (low <= high).all() and np.isfinite(cost.min()):
            x, y = np.unravel_index(cost.argmin(), cost.shape)
            places[at] = grid[x, 0], grid[y, 1]
    return places


def _within(grid: Array, middles: Array, halves: Array, weights: Any = 1.0) -> Array:
    """Count the boxes that contain each point of a grid, given as columns of x and of y."""
    across, up = (np.abs(grid[:, [at]] - middles[:, at]) < halves[..., at] for at in (0, 1))
    return (across * weights) @ up.T
