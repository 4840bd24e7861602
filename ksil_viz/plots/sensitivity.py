"""The objective over the sensitivity."""

import pandas as pd
from matplotlib.axes import Axes

from ksil_core.wording import percent
from ksil_viz.geometry import palette
from ksil_viz.plots.style import axes_or_new, ink, legend_above


def plot_sensitivity(curve: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the objective at each sensitivity, with a line for each weighting and the best marked.

    Parameters
    ----------
    curve : DataFrame
        An explorer's ``sensitivity_curve``.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
    """
    needed = {"sensitivity", "weighting", "objective", "changed"}
    if not isinstance(curve, pd.DataFrame) or curve.empty or not needed.issubset(curve):
        raise TypeError("plot_sensitivity takes an explorer's sensitivity_curve.")
    ax = axes_or_new(ax, height=3.4)
    lines = curve.groupby("weighting", sort=False)
    for (weighting, line), color in zip(lines, palette.colors(range(len(lines))), strict=True):
        ax.plot(line["sensitivity"], line["objective"], ".-", color=color, label=weighting)
    best = curve.iloc[curve["objective"].argmax()]
    label = f"best, at {best['sensitivity']:g}: {percent(best['changed'])} differ from k-means"
    ax.plot(best["sensitivity"], best["objective"], "o", ms=11, mfc="none", c=ink(), label=label)
    ax.set_xlabel("Sensitivity" + (f" ({curve.columns.name})" if curve.columns.name else ""))
    ax.set_ylabel("Objective")
    ax.ticklabel_format(axis="y", useOffset=False)
    legend_above(ax, 3)
    return ax
