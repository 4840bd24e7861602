"""Plot CompSil's scores against the number of clusters, k."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ksil_core import CompSil
from ksil_core.selection.baseline import REFERENCES
from ksil_core.selection.verdict import Verdict
from ksil_viz.geometry import palette
from ksil_viz.geometry.sweep_table import SweepTable
from ksil_viz.plots.style import axes_or_new, label_axis, legend_above, text_color


def plot_k_selection(compsil: CompSil, *, ax: Axes | None = None) -> Axes:
    """Draw the composite with its error band, micro and macro, and each one's peak.

    The recommended k is marked, and so is any coarser k whose clusters are separate or distinct.
    The baseline (data without clusters) is drawn if computed, as by ``evaluate(baseline=True)``.

    Parameters
    ----------
    compsil : CompSil
        The sweep over k to draw.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    """
    if not isinstance(compsil, CompSil):
        raise TypeError(f"plot_k_selection takes a CompSil; got {compsil!r}.")
    verdict = compsil.judge()
    # If judging began the baseline, it may have stopped after one kind of reference: finish it.
    compsil.evaluate(baseline=any(map(compsil.sweep.trials, REFERENCES)))
    return draw_sweep(axes_or_new(ax), SweepTable.of(compsil), verdict)


def draw_sweep(ax: Axes, sweep: SweepTable, verdict: Verdict | None, use_lcb: bool = False) -> Axes:
    """Draw as much of a sweep as is done."""
    styles = {
        "composite": (text_color(), ".-"),
        "micro": (palette.MICRO, "--"),
        "macro": (palette.MACRO, ":"),
        "baseline": (palette.NOISE, "-."),
    }
    for name, values, best, edges in sweep.curves(use_lcb):
        color, line = styles[name]
        label = f"{name}: peak at {best}" if best else name.replace("baseline", "no structure")
        ax.plot(values, line, color=color, label=label)
        if edges:
            ax.fill_between(values.index, *edges, color=color, alpha=0.18, lw=0)
        if best:
            ax.plot(best, values[best], "o", color=color, markersize=10, markerfacecolor="none")
    if verdict and (best := verdict.best_k):
        band: dict[str, Any] = {"color": palette.HUES[0], "lw": 0, "zorder": 0}
        ax.axvspan(best - 0.3, best + 0.3, alpha=0.25, label=f"recommended: k = {best}", **band)
        for at, k in enumerate(verdict.levels[:-1]):
            ax.axvspan(k - 0.3, k + 0.3, alpha=0.1, label=None if at else "separate", **band)
    if (truth := sweep.truth) is not None:
        ax.axvline(truth, color=palette.HUES[2], linewidth=1, label=f"ground truth: {truth}")
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    label_axis(ax, "Number of clusters, k", *sweep.notes, share=0.92)
    ax.set_ylabel("Mean silhouette")
    legend_above(ax)
    return ax
