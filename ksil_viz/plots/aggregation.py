"""A bar chart that explains the micro (per row) and the macro (per cluster) mean silhouette."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ksil_core import SilhouetteReport
from ksil_core.wording import shorten_unique
from ksil_viz.geometry.palette import MACRO, MICRO, cluster_colors
from ksil_viz.plots import style
from ksil_viz.plots.fonts import with_fallback_fonts
from ksil_viz.plots.text_layout import on_draw, uncrowd

MACRO_LEFT = 1.12  # where the macro bars begin, as the micro bars span 0 to 1


@with_fallback_fonts
def plot_aggregation(
    report: SilhouetteReport, *, ax: Axes | None = None, palette: Any = None
) -> Axes:
    """Draw the cluster means twice: as wide as their sizes (micro) and equally wide (macro).

    Each average is the height that its bars would level out to.

    Parameters
    ----------
    report : SilhouetteReport
        What `silhouette` gives.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    palette : list, dict or str, optional
        As in `plot_map`.
    """
    clusters = report.clusters
    ax = style.axes_or_new(ax, 3.8)
    colors = cluster_colors(clusters.index, palette)
    (width, height), letter = style.size_of(ax), style.LETTER * style.font_size(style.TINY)
    names = shorten_unique(clusters.index, style.chars_in(0.4 * height, style.TINY))
    sides = (
        ("micro", 0.0, report.micro, MICRO, "--"),
        ("macro", MACRO_LEFT, report.macro, MACRO, ":"),
    )
    for name, left, score, color, dashes in sides:
        widths = clusters[f"{name}_weight"].to_numpy()
        middles = left + np.cumsum(widths) - widths / 2
        ax.bar(middles, clusters["mean"], widths, color=colors, edgecolor=colors, linewidth=0.6)
        ax.plot(
            [left, left + 1], [score] * 2, dashes, color=color, lw=2, label=f"{name} {score:.3f}"
        )
        look = {"ha": "center", "va": "bottom", "size": style.TINY, **style.NO_MATH}
        texts = [
            ax.text(middle, 0.02, text, rotation=90 if len(text) * letter > bar else 0, **look)
            for text, middle, bar in zip(names, middles, 0.36 * width * widths, strict=True)
            if bar >= style.SMALLEST
        ]
        on_draw(ax, uncrowd, texts)
    ax.axhline(0, color=style.text_color(), linewidth=0.6)
    ax.set_xticks([0.5, MACRO_LEFT + 0.5], ["Every row\ncounts equally", "Every cluster\ndoes"])
    style.label_axis(ax, "; ".join(["Width is weight in the average", *report.caveats]))
    ax.set(ylabel="Cluster's mean silhouette", ylim=(min(0, 1.1 * clusters["mean"].min()), 1))
    ax.tick_params(axis="x", length=0)
    ax.spines["bottom"].set_visible(False)
    style.legend_above(ax)
    return ax
