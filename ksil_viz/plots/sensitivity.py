"""Plot K-Sil's objective against its ``sensitivity`` parameter."""

import pandas as pd
from matplotlib.axes import Axes

from ksil_core.wording import percent
from ksil_viz.geometry import palette
from ksil_viz.plots.style import axes_or_new, label_axis, legend_above, text_color


def plot_sensitivity(curve: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the objective at each sensitivity, with a line for each weighting and the best marked.

    Parameters
    ----------
    curve : DataFrame
        An explorer's ``sensitivity_curve``.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    """
    needed = {"sensitivity", "weighting", "objective", "changed"}
    if not isinstance(curve, pd.DataFrame) or curve.empty or not needed.issubset(curve):
        raise TypeError("plot_sensitivity takes an explorer's sensitivity_curve.")
    ax = axes_or_new(ax, height=3.4)
    for at, (weighting, line) in enumerate(curve.groupby("weighting", sort=False)):
        look = {"color": palette.CLASSES[2 * at % 8], "ls": "--" if at else "-", "label": weighting}
        ax.plot(line["sensitivity"], line["objective"], marker=".", **look)  # no cluster's colour
    best = curve.iloc[curve["objective"].argmax()]
    label = f"best, at {best['sensitivity']:g}"
    x, y = best["sensitivity"], best["objective"]
    ax.plot(x, y, "o", ms=11, mfc="none", c=text_color(), label=label)
    title = "Sensitivity" + (f" ({curve.columns.name})" if curve.columns.name else "")
    label_axis(ax, title, f"At the best, {percent(best['changed'])} differ from k-means")
    ax.set_ylabel("Objective")
    ax.ticklabel_format(axis="y", useOffset=False)
    legend_above(ax)
    return ax
