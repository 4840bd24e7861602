"""The silhouette plot."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ksil_core import SilhouetteReport
from ksil_core.arrays import Array
from ksil_viz.geometry import bands
from ksil_viz.geometry.palette import MACRO, MICRO, cluster_colors
from ksil_viz.geometry.partition import Partition
from ksil_viz.plots import style
from ksil_viz.plots.fonts import with_fallback_fonts
from ksil_viz.plots.text_layout import on_draw, uncrowd

STEPS = 1500  # a band is drawn with at most this many steps
WIDE = 55  # letters across, from which there is room for each cluster's size
MOST_NAMED = 100
ROUND_UP = 1 + 1e-7  # a half, as the page does


@with_fallback_fonts
def plot_silhouette(
    report: SilhouetteReport,
    *,
    ax: Axes | None = None,
    slots: Sequence[int] | None = None,
    palette: Any = None,
) -> Axes:
    """Draw each cluster's sorted silhouettes, with the micro and the macro line.

    Parameters
    ----------
    report : SilhouetteReport
        What `silhouette` gives.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    slots : sequence of int, optional
        Each cluster's palette colour and place from the top.
    palette : list, dict or str, optional
        As in `plot_map`.
    """
    if not isinstance(report, SilhouetteReport):
        raise TypeError("plot_silhouette takes the report from silhouette(X, labels).")
    colors = cluster_colors(report.labeling.names, palette, slots)
    ax = style.axes_or_new(ax, max(style.height_for(len(colors), 1.8), 4.2))
    order = np.arange(len(colors)) if slots is None else np.argsort(slots)
    return draw_silhouettes(ax, Partition.of_report(report), colors, order)


def draw_silhouettes(ax: Axes, shown: Partition, colors: Sequence[str], order: Array) -> Axes:
    """Draw a partition's bands, in some order from the top."""
    names, sizes, (width, height) = shown.names, shown.sizes, style.room(ax)
    line = style.LINE * style.points(style.SMALL)
    longest = max(len(str(name)) for name in names)
    wraps = longest > style.letters(0.4 * width, style.SMALL) and len(names) < 0.3 * height / line
    lane = 2 * line if wraps else line
    middles, thicknesses = bands.lanes(shown.totals[order], lane / max(height - 5 * line, line))
    outlines = shown.outlines(STEPS)
    for cluster, middle, thickness in zip(order, middles, thicknesses, strict=True):
        band = outlines[cluster]
        edges = middle + thickness * np.linspace(-0.5, 0.5, len(band) + 1)
        # The outline keeps a one-row cluster, or one negative row among very many, visible.
        ax.fill_betweenx(
            np.repeat(edges, 2)[1:-1], np.repeat(band, 2), color=colors[cluster], linewidth=0.7
        )

    named = slice(None, None, -(-len(names) // MOST_NAMED))
    size = style.name_ticks(ax, names[order][named], middles[named], share=0.4)
    size = min(size, style.points(style.TINY))
    is_wide = style.letters(width, style.SMALL) >= WIDE + 20 * (longest > 8)
    look: dict[str, Any] = {"transform": ax.get_yaxis_transform(), "va": "center"}
    figures = [
        ax.text(
            1.02,
            middle,
            f"n = {sizes[at]:,}, mean " * is_wide
            + f"{shown.means[at] * ROUND_UP:z.2f}".replace("-", "−"),
            size=size,
            **look,
        )
        for at, middle in zip(order[named], middles[named], strict=True)
    ]
    on_draw(ax, uncrowd, figures)
    if not is_wide:
        ax.annotate("mean", (1.02, 1), (0, 3.5), ax.transAxes, "offset points", size=size)
    ax.axvline(0, color=style.ink(), linewidth=0.6)
    ax.axvline(shown.micro, color=MICRO, ls="--", lw=1.2, label=f"micro {shown.micro:.3f}")
    ax.axvline(shown.macro, color=MACRO, ls=":", lw=1.2, label=f"macro {shown.macro:.3f}")
    style.legend_above(ax, share=0.8)
    notes = "; ".join(note.text for note in shown.caveats)
    title = f"Silhouette ({shown.metric})"
    style.title_axis(ax, title, notes, share=0.75)
    ends = bands.axis_floor(np.nanmin(shown.values)), max(1.03 * np.nanmax(shown.values), 0.1)
    ax.set(xlim=ends, ylim=(1.015, -0.015))
    ax.set_ylabel("Cluster")
    ax.spines["left"].set_visible(False)
    return ax
