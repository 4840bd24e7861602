"""The CompSil curves over k."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ksil_core import CompSil
from ksil_core.selection import tables
from ksil_core.selection.verdict import Verdict
from ksil_viz.geometry import palette
from ksil_viz.geometry.sweep_table import SweepTable
from ksil_viz.plots.style import axes_or_new, ink, legend_above, title_axis


def plot_k_selection(compsil: CompSil, *, ax: Axes | None = None) -> Axes:
    """Draw the composite with its error band, micro and macro, and each one's peak.

    The recommended k and the other levels are marked. The baseline is drawn too once it has been
    computed, as by ``evaluate(baseline=True)``.

    Parameters
    ----------
    compsil : CompSil
        The sweep over k to draw.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
    """
    if not isinstance(compsil, CompSil):
        raise TypeError(f"plot_k_selection takes a CompSil; got {compsil!r}.")
    verdict = compsil.judge()
    return draw_sweep(axes_or_new(ax), SweepTable.of(compsil.evaluate()), verdict)


def draw_sweep(ax: Axes, sweep: SweepTable, verdict: Verdict | None, use_lcb: bool = False) -> Axes:
    """Draw as much of a sweep as is done."""
    results = sweep.results
    table = results.set_index("k")
    composite, error = table["S_mM"], table["se S_mM"].fillna(0)
    ax.fill_between(
        table.index, composite - error, composite + error, color=ink(), alpha=0.15, lw=0
    )
    _curve(ax, table["avg S_micro"], table["avg S_micro"], "micro", palette.MICRO, "--")
    _curve(ax, table["avg S_macro"], table["avg S_macro"], "macro", palette.MACRO, ":")
    _curve(ax, composite, tables.ranking(results, use_lcb), "composite", ink(), ".-")
    if (baseline := sweep.baseline) is not None:
        ax.plot(baseline["baseline"], "-.", color=palette.NOISE, label="no structure")
        ax.fill_between(
            table.index, baseline["baseline"], baseline["bar"], color=palette.NOISE, alpha=0.2, lw=0
        )
    if verdict and (best := verdict.best_k):
        band: dict[str, Any] = {"color": palette.HUES[0], "lw": 0, "zorder": 0}
        ax.axvspan(best - 0.3, best + 0.3, alpha=0.25, label=f"recommended: k = {best}", **band)
        for at, k in enumerate(verdict.levels[:-1]):
            ax.axvspan(k - 0.3, k + 0.3, alpha=0.1, label=None if at else "separate", **band)
    if (truth := sweep.truth) is not None:
        ax.axvline(truth, color=palette.HUES[2], linewidth=1, label=f"ground truth: {truth}")
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    title_axis(ax, "Number of clusters, k", *sweep.notes, share=0.92)
    ax.set_ylabel("Mean silhouette")
    legend_above(ax)
    return ax


def _curve(ax: Axes, shown: pd.Series, ranked: pd.Series, name: str, color: str, line: str) -> None:
    best = tables.best_k(ranked)
    ax.plot(shown, line, color=color, label=name if best is None else f"{name}: peak at {best}")
    if best is not None:
        ax.plot(best, shown[best], "o", color=color, markersize=10, markerfacecolor="none")
