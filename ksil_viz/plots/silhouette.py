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
WIDE = 55  # the width in characters from which each cluster's size is written too
MOST_NAMED = 100
ROUND_UP = 1 + 1e-7  # a factor that makes halves round away from 0, as in the browser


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
        Each cluster's index into the palette, which also orders the clusters from the top.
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
    """Draw each cluster's band of sorted silhouettes, in ``order`` from the top."""
    names, sizes, (width, height) = shown.names, shown.sizes, style.size_of(ax)
    line = style.LINE * style.font_size(style.SMALL)
    longest = max(len(str(name)) for name in names)
    wraps = longest > style.chars_in(0.4 * width, style.SMALL) and len(names) < 0.3 * height / line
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

    named = slice(None, None, -(-len(names) // MOST_NAMED))  # every nth cluster, with n rounded up
    size = style.label_ticks(ax, names[order][named], middles[named], share=0.4)
    size = min(size, style.font_size(style.TINY))
    is_wide = style.chars_in(width, style.SMALL) >= WIDE + (20 if longest > 8 else 0)
    look: dict[str, Any] = {"transform": ax.get_yaxis_transform(), "va": "center"}
    texts = []
    for at, middle in zip(order[named], middles[named], strict=True):
        mean = f"{shown.means[at] * ROUND_UP:z.2f}".replace("-", "−")
        text = f"n = {sizes[at]:,}, mean {mean}" if is_wide else mean
        texts.append(ax.text(1.02, middle, text, size=size, **look))
    on_draw(ax, uncrowd, texts)
    if not is_wide:
        ax.annotate("mean", (1.02, 1), (0, 3.5), ax.transAxes, "offset points", size=size)
    ax.axvline(0, color=style.text_color(), linewidth=0.6)
    ax.axvline(shown.micro, color=MICRO, ls="--", lw=1.2, label=f"micro {shown.micro:.3f}")
    ax.axvline(shown.macro, color=MACRO, ls=":", lw=1.2, label=f"macro {shown.macro:.3f}")
    style.legend_above(ax, share=0.8)
    notes = "; ".join(note.text for note in shown.caveats)
    title = f"Silhouette ({shown.metric})"
    style.label_axis(ax, title, notes, share=0.75)
    ends = bands.axis_floor(np.nanmin(shown.values)), max(1.03 * np.nanmax(shown.values), 0.1)
    ax.set(xlim=ends, ylim=(1.015, -0.015))
    ax.set_ylabel("Cluster")
    ax.spines["left"].set_visible(False)
    return ax
