"""How rows flow from one set of labels to another."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ksil_core import migration
from ksil_core.arrays import Array
from ksil_viz.geometry import bands, palette
from ksil_viz.plots.style import AS_TYPED, SMALL, axes_or_new

NODE, LEAST_LANE = 0.035, 0.06  # as shares of the flow's width and height
LONGEST_NAME = 28


def plot_flow(before: pd.Series, after: pd.Series, *, ax: Axes | None = None) -> Axes:
    """Draw the rows that go from each cluster to each other one, as `migration` counts them.

    A label has one colour on both sides, and a stream has that of its source. New and lost rows
    are grey.

    Parameters
    ----------
    before, after : Series
        Labels, whose index says which row each is for.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
    """
    table = migration(before, after)
    names = list(dict.fromkeys([*table.index[:-1], *table.columns[:-1]]))
    colors = dict(zip(names, palette.colors(range(len(names))), strict=True))
    table = table.loc[table.any(axis=1), table.any(axis=0)]
    ax = axes_or_new(ax, height=max(3.4, 0.3 * max(table.shape)))
    counts = table.to_numpy()
    (left, scale), (right, other) = (_stacked(counts.sum(axis=axis)) for axis in (1, 0))
    heights = counts * min(scale, other)
    for x, middles, side in ((0, left, table.sum(axis=1)), (1, right, table.sum(axis=0))):
        for middle, (name, size) in zip(middles, side.items(), strict=True):
            color = colors.get(name, palette.NOISE)
            ax.barh(middle, NODE, size * min(scale, other), x - NODE * (1 - x), color=color)
            _label(ax, x, middle, name, size)
    leaving = (left - heights.sum(axis=1) / 2)[:, None] + heights.cumsum(axis=1) - heights
    arriving = right - heights.sum(axis=0) / 2 + heights.cumsum(axis=0) - heights
    t = np.linspace(0, 1, 50)
    for at in zip(*counts.nonzero(), strict=True):
        top = leaving[at] + (arriving[at] - leaving[at]) * t**2 * (3 - 2 * t)
        source, target = table.index[at[0]], table.columns[at[1]]
        color, alpha = colors.get(source, palette.NOISE), 0.2 if source == target else 0.55
        ax.fill_between(t, top, top + heights[at], color=color, alpha=alpha, linewidth=0)
    ax.set(xlim=(-NODE, 1 + NODE), ylim=(1, 0), yticks=[])
    ax.set_xticks([0, 1], ["before", "after"])
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return ax


def _stacked(sizes: Array) -> tuple[Array, float]:
    """Return the nodes' middles, and the height of one row."""
    middles, heights = bands.lanes(sizes, LEAST_LANE)
    return middles, heights[0] / sizes[0]


def _label(ax: Axes, x: int, y: float, name: Any, size: int) -> None:
    text = str(name) if len(str(name)) <= LONGEST_NAME else f"{str(name)[: LONGEST_NAME - 1]}…"
    place, align = (1 + 1.5 * NODE, "left") if x else (-1.5 * NODE, "right")
    ax.text(place, y, f"{text}  {size:,}", ha=align, va="center", size=SMALL, **AS_TYPED)
