"""The silhouette plot."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from ksil_core import SilhouetteReport
from ksil_core.wording import told_apart
from ksil_viz.geometry import bands, palette
from ksil_viz.geometry.partition import Partition
from ksil_viz.plots.fonts import with_fallback_fonts
from ksil_viz.plots.style import AS_TYPED, SMALL, axes_or_new, ink, legend_above

STEPS = 1500  # a band is drawn with at most this many steps
LABEL_POINTS = 11


@with_fallback_fonts
def plot_silhouette(
    report: SilhouetteReport, *, ax: Axes | None = None, slots: Sequence[int] | None = None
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

    Returns
    -------
    Axes
    """
    if not isinstance(report, SilhouetteReport):
        raise TypeError("plot_silhouette takes the report from silhouette(X, labels).")
    return draw_silhouettes(Partition.of_report(report), ax, slots)


def draw_silhouettes(shown: Partition, ax: Axes | None, slots: Sequence[int] | None) -> Axes:
    """Draw a partition's bands."""
    names, sizes = shown.names, shown.sizes
    slots = range(len(names)) if slots is None else slots
    order, colors = np.argsort(slots), palette.colors(slots)
    ax = axes_or_new(ax, height=float(np.clip(1.3 + 0.21 * len(names), 4.2, 14)))
    figure_points = ax.figure.bbox.height * 72 / ax.figure.dpi
    label_height = LABEL_POINTS / (ax.get_position().height * figure_points)
    middles, thicknesses = bands.lanes(shown.totals[order], label_height)
    outlines = shown.outlines(STEPS)
    for cluster, middle, thickness in zip(order, middles, thicknesses, strict=True):
        band = outlines[cluster]
        edges = middle + thickness * np.linspace(-0.5, 0.5, len(band) + 1)
        # The outline keeps a one-row cluster, or one negative row among very many, visible.
        ax.fill_betweenx(
            np.repeat(edges, 2)[1:-1], np.repeat(band, 2), color=colors[cluster], linewidth=0.7
        )

    named = slice(None, None, int(np.ceil(len(names) * label_height * 0.85)))
    ax.set_yticks(middles[named], told_apart(names[order])[named], **AS_TYPED)
    for cluster, middle in zip(order[named], middles[named], strict=True):
        text = f"n = {sizes[cluster]:,}, mean {shown.means[cluster]:.2f}"
        ax.text(1.02, middle, text, transform=ax.get_yaxis_transform(), va="center", size=SMALL - 1)
    ax.axvline(0, color=ink(), linewidth=0.6)
    ax.axvline(shown.micro, color=palette.MICRO, ls="--", label=f"micro {shown.micro:.3f}")
    ax.axvline(shown.macro, color=palette.MACRO, ls=":", label=f"macro {shown.macro:.3f}")
    legend_above(ax, 2)
    title = [
        f"Silhouette ({shown.metric})",
        *textwrap.wrap("; ".join(note.text for note in shown.caveats), 48),
    ]
    ax.set_xlabel("\n".join(title), **AS_TYPED)
    ends = bands.axis_floor(np.nanmin(shown.values)), bands.axis_ceiling(np.nanmax(shown.values))
    ax.set(xlim=ends, ylim=(1.015, -0.015))
    ax.set_ylabel("Cluster")
    ax.spines["left"].set_visible(False)
    ax.tick_params(axis="y", length=0)
    return ax
