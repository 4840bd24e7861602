"""A Sankey diagram of how rows move from one set of labels to another."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ksil_core import migration
from ksil_viz.geometry import bands
from ksil_viz.geometry.palette import NOISE, cluster_colors
from ksil_viz.plots import style
from ksil_viz.plots.fonts import with_fallback_fonts

NODE = 0.05  # the width of a cluster's bar, as a share of the streams' length


@with_fallback_fonts
def plot_flow(
    before: pd.Series, after: pd.Series, *, ax: Axes | None = None, palette: Any = None
) -> Axes:
    """Draw the rows that go from each cluster to each other one, as `migration` counts them.

    A label has one colour on both sides, and a stream has that of its source. New and lost rows
    are grey.

    Parameters
    ----------
    before, after : Series
        Labels, whose index says which row each is for.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    palette : list, dict or str, optional
        As in `plot_map`.
    """
    table = migration(before, after)  # its last row and column count the new and the lost rows
    names = list(dict.fromkeys([*table.columns[:-1], *table.index[:-1]]))
    colors = dict(zip(names, cluster_colors(names, palette), strict=True))
    # Each later cluster stands across from its main source, so that few streams cross.
    order = np.argsort(table.to_numpy()[:, :-1].argmax(axis=0), kind="stable")
    table = table.iloc[:, [*order, -1]]
    left, right = ([colors[name] for name in side[:-1]] for side in table.axes)
    ax = style.axes_or_new(ax, max(3.4, style.height_for(1.4 * max(table.shape), 0.5)))
    return draw_flow(ax, table, left, right, ("before", "after"))


def draw_flow(
    ax: Axes, table: pd.DataFrame, left: list[str], right: list[str], titles: Sequence[str]
) -> Axes:
    """Draw a contingency table. Rows and columns beyond the colours given are grey."""
    kept = table.any(axis=1).to_numpy(), table.any(axis=0).to_numpy()
    colors = [
        np.array([*own, NOISE, NOISE])[: len(used)][used]
        for own, used in zip((left, right), kept, strict=True)
    ]
    table = table.loc[kept]
    counts, line = table.to_numpy(), style.LINE * style.font_size(style.SMALL)
    sizes = counts.sum(axis=1), counts.sum(axis=0)
    lanes = [bands.lanes(each, 2.3 * line / style.size_of(ax)[1]) for each in sizes]
    scale = min(heights.sum() for _, heights in lanes) / counts.sum()
    for x, side in enumerate((ax, style.axes_or_new(ax.twinx()))):
        ax.barh(lanes[x][0], NODE, sizes[x] * scale, x - NODE * (1 - x), color=colors[x])
        ends = [f" ({size:,})" for size in sizes[x]]
        style.label_ticks(side, table.axes[x], lanes[x][0], ends=ends, share=0.32)
        side.set_ylim(1, 0)
        side.spines[:].set_visible(False)
        side.grid(False)
    heights, x_steps = counts * scale, np.linspace(0, 1, 50)
    leaving = (lanes[0][0] - scale * sizes[0] / 2)[:, None] + heights.cumsum(axis=1) - heights
    arriving = lanes[1][0] - scale * sizes[1] / 2 + heights.cumsum(axis=0) - heights
    # Each stream is a smoothstep curve, paler if its rows keep their label.
    for at in zip(*counts.nonzero(), strict=True):
        top = leaving[at] + (arriving[at] - leaving[at]) * x_steps**2 * (3 - 2 * x_steps)
        color, stays = colors[0][at[0]], colors[0][at[0]] == colors[1][at[1]]
        alpha = 0.25 if stays else 0.6
        ax.fill_between(x_steps, top, top + heights[at], color=color, alpha=alpha, lw=0)
    ax.set_xlim(-NODE, 1 + NODE)
    ax.set_xticks([-NODE, 1 + NODE], titles)
    for title, side_name in zip(ax.get_xticklabels(), ("left", "right"), strict=True):
        title.set(ha=side_name)  # away from the names
    ax.tick_params(length=0)
    return ax
