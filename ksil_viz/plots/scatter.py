"""Rows in a plane, which several figures draw."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba_array
from matplotlib.patheffects import withStroke

from ksil_core.arrays import Array
from ksil_core.wording import count, shortened, told_apart
from ksil_viz.geometry import palette
from ksil_viz.geometry.projection import Projection
from ksil_viz.plots.style import AS_TYPED, SMALL, ink

MOST_NAMED = 40


def row_colors(codes: Array, slots: Sequence[int]) -> Array:
    """Colour rows by cluster; the code -1 picks the last entry, noise."""
    return to_rgba_array([*palette.colors(slots), palette.NOISE], alpha=0.65)[codes]


def draw_rows(
    ax: Axes, projection: Projection, points: Array, codes: Array, slots: Sequence[int], total: int
) -> PathCollection:
    """Draw rows at places in a plane, title the axes, and say if they are a sample of ``total``."""
    is_far = (np.abs(projection.drawn(points) - points) > 0).any(axis=1)
    x, y = projection.in_ticks(projection.drawn(points)).T
    size = float(np.clip(9000 / len(points), 1.5, 22 if len(points) > 60 else 45))
    marks = ax.scatter(
        x, y, size, row_colors(codes, slots), linewidths=0, rasterized=len(points) > 5000
    )
    if is_far.any():
        ax.plot(x[is_far], y[is_far], "^", color=ink(), markerfacecolor="none", markeredgewidth=0.6)
    for axis, set_scale in zip(projection.axes, (ax.set_xscale, ax.set_yscale), strict=True):
        if axis.knee:
            set_scale("asinh", linear_width=axis.knee)
    for axis, set_ticks in zip(projection.axes, (ax.set_xticks, ax.set_yticks), strict=True):
        if axis.levels:
            set_ticks(range(len(axis.levels)), told_apart(axis.levels, 18), **AS_TYPED)
    if len(projection.axes[0].levels) > 3:
        ax.tick_params("x", labelrotation=30)
    sample = f"\n{len(points):,} of {total:,} rows drawn" if len(points) < total else ""
    sample += f"\nTriangles mark {count(is_far.sum(), 'far row')}, at the edge" * bool(is_far.any())
    ax.set_xlabel(shortened(projection.axes[0].title, 60) + sample, **AS_TYPED)
    ax.set_ylabel(shortened(projection.axes[1].title, 48), **AS_TYPED)
    return marks


def name_clusters(ax: Axes, places: Array, names: Sequence[Any]) -> list[Any]:
    """Write each cluster's name beside a place, given in the axes' units."""
    halo = [withStroke(linewidth=2.5, foreground=ax.get_facecolor())]
    style = {"size": SMALL + 1, "weight": "bold", "color": ink(), "path_effects": halo, **AS_TYPED}
    return [
        ax.annotate(name, tuple(place), (7, 6), textcoords="offset points", **style)
        for name, place in zip(told_apart(names, 24), places, strict=True)
        if len(names) <= MOST_NAMED
    ]
