"""Plot data drift from `SavedClustering.check`: histograms of the fitted and the new rows."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from ksil_core import checks
from ksil_core.saving.drift import CLUSTERS, SHOWN_LINES, Bins, bin_shares, shifted_first
from ksil_core.wording import count, shorten, shorten_unique
from ksil_viz.geometry import palette
from ksil_viz.plots import style
from ksil_viz.plots.fonts import with_fallback_fonts
from ksil_viz.plots.style import NO_MATH, SMALL, axes_or_new, text_color

WIDTH, LINE, HEAD = 8.4, 0.5, 0.6  # inches
BARS, MISSING = 0.4, 0.48  # the bins' end and the missing values' bar, as shares of the width
TALLEST, BASE = 0.56, 0.16  # the tallest bar and the baseline's offset, in line heights
LEAST_LETTERS, BIN_LETTERS, LETTERS = 6, 54, 46  # of one bin's name, of all, and of a line of text
FITTED, STEADY, SHIFTED = palette.DIVERGING[1], palette.CLASSES[6], palette.CLASSES[2]


@with_fallback_fonts
def plot_drift(drift: pd.DataFrame, *, ax: Axes | None = None, most: int = SHOWN_LINES) -> Axes:
    """Draw each column's new rows beside the fitted ones, and say what has shifted.

    Parameters
    ----------
    drift : DataFrame
        What `SavedClustering.check` gives, or some of its rows.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    most : int
        Show at most this many columns, the shifted ones first.
    """
    _check_drift(drift)
    shown = shifted_first(drift, checks.integer("most", most, 1))
    bins = [drift.attrs["bins"][repr(name)] for name in shown.index]
    n_more = max(len(shown.text.iloc[-1]) / LETTERS / 3 - 1, 0)  # lines for the clusters' shares
    ax = axes_or_new(ax, HEAD + LINE * (len(shown) + n_more), WIDTH)
    scale = min(style.size_of(ax)[0] / (72 * WIDTH) * 10 / style.font_size("medium"), 1)
    usual = style.font_size(SMALL)
    size = max(usual * scale**0.5, style.SMALLEST)
    for line, (each, shifted, text) in enumerate(zip(bins, shown.shifted, shown.text, strict=True)):
        _draw_bins(ax, line, each, SHIFTED if shifted else STEADY, scale)
        look = {"size": size, "alpha": 1 if shifted else 0.6, **NO_MATH}
        letters = int(LETTERS * scale * usual / size)
        if shown.index[line] == CLUSTERS:  # the last line has room below it for every share
            ax.text(MISSING + 0.05, line - 0.3, textwrap.fill(text, letters), va="top", **look)
        else:
            ax.text(MISSING + 0.05, line, _wrapped(text, letters), va="center", **look)
    names = ["Clusters" if name == CLUSTERS else name for name in shown.index]
    style.label_ticks(ax, names, share=0.24)
    for label, shifted in zip(ax.get_yticklabels(), shown.shifted, strict=True):
        label.set_fontweight("bold" if shifted else "normal")
    ax.set(xlim=(0, 1), ylim=(len(shown) - 0.5, -0.5), xticks=[])
    ax.spines[:].set_visible(False)
    ax.tick_params(pad=8 * scale)
    _draw_title(ax, drift, shown)
    return ax


def _check_drift(drift: Any) -> None:
    bins = drift.attrs.get("bins") if isinstance(drift, pd.DataFrame) else None
    if not bins or not {"shifted", "text"} <= set(drift) or set(map(repr, drift.index)) - {*bins}:
        raise ValueError(
            "plot_drift draws what check(rows) gives, as in plot_drift(saved.check(rows))."
        )
    if drift.empty:
        raise ValueError("There are no lines to draw.")


def _wrapped(text: str, letters: int) -> str:
    """Break the line before the fitted share, unless either half would be too long."""
    halves = text.replace(", against ", ",\nagainst ")
    if max(map(len, halves.split("\n"))) <= letters:
        return halves
    return textwrap.fill(
        text, letters, max_lines=3 if letters > LETTERS / 1.3 else 4, placeholder="…"
    )


def _draw_bins(ax: Axes, line: int, bins: Bins, color: str, scale: float) -> None:
    names, shares = bins["names"], bin_shares(bins)
    step, base = BARS / max(len(names), 1), line + BASE
    middles = np.append(step * (np.arange(len(names)) + 0.5), MISSING)
    thickness = min(0.42 * step, 0.022)
    for each, side, fill in zip(shares, (-1, 1), (FITTED, color), strict=True):
        heights = -TALLEST * each / np.max(shares)
        ax.bar(middles + side * thickness / 2, heights, thickness, base, color=fill, linewidth=0)
    has_missing = bool(bins["fitted"][-1] + bins["new"][-1])  # the last bin counts missing values
    floors = [(0.0, BARS), *[(MISSING - 0.025, MISSING + 0.025)] * has_missing]
    for floor in floors:
        ax.plot(floor, (base, base), color=text_color(), linewidth=0.5, alpha=0.3)
    size = max(0.65 * style.font_size("medium") * scale**0.5, style.SMALLEST)
    letters = int(BIN_LETTERS * scale * 0.65 * style.font_size("medium") / size)
    labels = _labels(bins, middles, letters)
    for x, text, place in [*labels, *[(MISSING, "missing", "center")] * has_missing]:
        ax.text(x, base + 0.04, text, size=size, ha=place, va="top", alpha=0.7, **NO_MATH)


def _labels(bins: Bins, middles: Any, letters: int) -> list[tuple[float, str, str]]:
    """Name every bin if there is room, and otherwise the two ends."""
    names = bins["names"]
    room = letters // max(len(names), 1)
    if all(len(name) <= room for name in names) or (
        room >= LEAST_LETTERS and not bins["is_ordered"]
    ):
        texts = shorten_unique(names, room)
        return [(x, text, "center") for x, text in zip(middles, texts, strict=False)]
    first, last = (shorten(names[at], letters // 2 - 1) for at in (0, -1))
    return [(0, first, "left"), (BARS, last, "right")]


def _draw_title(ax: Axes, drift: pd.DataFrame, shown: pd.DataFrame) -> None:
    columns = drift[[name != CLUSTERS for name in drift.index]]
    n_shifted = int(columns.shifted.sum())
    title = f"Shifted: {n_shifted:,} of {count(len(columns), 'column')}"
    if not n_shifted:
        title = "Shifted: the clusters' shares" if drift.shifted.any() else "No clear shift"
    hidden = f" ({len(drift) - len(shown):,} not shown)" if len(shown) < len(drift) else ""
    is_narrow = style.chars_in(style.size_of(ax)[0], SMALL) < 2 * LETTERS
    look = {"size": SMALL, "pad": 2 * style.font_size(SMALL)} if is_narrow else {"size": "medium"}
    ax.set_title(title + hidden, loc="right" if is_narrow else "left", weight="bold", **look)
    first = next(iter(drift.attrs["bins"].values()))
    keys = {f"{sum(first['fitted']):,} fitted": FITTED, f"{sum(first['new']):,} new": STEADY}
    keys |= {"shifted": SHIFTED} if shown.shifted.any() else {}
    style.legend_above(ax, [Patch(color=color, label=label) for label, color in keys.items()])
