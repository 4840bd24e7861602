"""The two averages, as the same bars at two sets of widths."""

import numpy as np
from matplotlib.axes import Axes

from ksil_core import SilhouetteReport
from ksil_core.wording import told_apart
from ksil_viz.geometry import palette
from ksil_viz.plots.fonts import with_fallback_fonts
from ksil_viz.plots.style import AS_TYPED, SMALL, axes_or_new, ink, legend_above

MACRO_LEFT = 1.12
NAMED_WIDTH = 0.035


@with_fallback_fonts
def plot_aggregation(report: SilhouetteReport, *, ax: Axes | None = None) -> Axes:
    """Draw the cluster means twice: as wide as their sizes (micro) and equally wide (macro).

    Each average is the height that its bars would level out to.

    Parameters
    ----------
    report : SilhouetteReport
        What `silhouette` gives.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
    """
    clusters = report.clusters
    ax = axes_or_new(ax, 7.2, 3.8)
    colors = palette.colors(range(len(clusters)))
    sides = (
        ("micro", 0.0, report.micro, palette.MICRO, "--"),
        ("macro", MACRO_LEFT, report.macro, palette.MACRO, ":"),
    )
    for name, left, score, color, dashes in sides:
        widths = clusters[f"{name}_weight"].to_numpy()
        middles = left + np.cumsum(widths) - widths / 2
        ax.bar(middles, clusters["mean"], widths, color=colors, edgecolor=colors, linewidth=0.6)
        ax.plot(
            [left, left + 1], [score] * 2, dashes, color=color, lw=2, label=f"{name} {score:.3f}"
        )
        for text, middle, width in zip(
            told_apart(clusters.index, 16), middles, widths, strict=True
        ):
            if width >= NAMED_WIDTH:
                turned = 90 if len(text) > 30 * width else 0
                ax.text(
                    middle,
                    0.02,
                    text,
                    ha="center",
                    va="bottom",
                    rotation=turned,
                    size=SMALL,
                    **AS_TYPED,
                )
    ax.axhline(0, color=ink(), linewidth=0.6)
    ax.set_xticks([0.5, MACRO_LEFT + 0.5], ["Every row counts equally", "Every cluster does"])
    ax.set_xlabel("; ".join(["Width is weight in the average", *report.caveats]), size=9)
    ax.set(ylabel="Cluster's mean silhouette", ylim=(min(0, 1.1 * clusters["mean"].min()), 1))
    ax.tick_params(axis="x", length=0, labelsize=10)
    ax.spines["bottom"].set_visible(False)
    legend_above(ax, 2)
    return ax
