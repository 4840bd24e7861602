"""How new rows differ from the fitted ones."""

import io
import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from ksil_core import checks
from ksil_core.saving.drift import CLUSTERS, Bins
from ksil_core.wording import count, shortened, told_apart
from ksil_viz.geometry import palette
from ksil_viz.plots import style
from ksil_viz.plots.fonts import with_fallback_fonts
from ksil_viz.plots.style import AS_TYPED, SMALL, PaperFigure, axes_or_new, ink

WIDTH, LINE, HEAD, MARGIN = 8.4, 0.5, 0.6, 0.12  # inches
BARS, GAPS = 0.44, 0.49  # where the bins end and the gaps stand, as shares of the width
TALLEST, BASE = 0.56, 0.16  # as shares of a line
MOST, LEAST_LETTERS, BIN_LETTERS, LETTERS, DPI = 12, 6, 54, 46, 96
FITTED, STEADY, SHIFTED = palette.DIVERGING[1], palette.CLASSES[6], palette.CLASSES[2]


@with_fallback_fonts
def plot_drift(drift: pd.DataFrame, *, ax: Axes | None = None, most: int = MOST) -> Axes:
    """Draw each column's new rows beside the fitted ones, and say what has shifted.

    Parameters
    ----------
    drift : DataFrame
        What ``check`` gave, or some of its lines.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    most : int
        Show at most this many lines, those that shifted first.

    Returns
    -------
    Axes
    """
    shown = _shown(drift, checks.whole("most", most, 1))
    bins = [drift.attrs["bins"][repr(name)] for name in shown.index]
    ax = axes_or_new(ax, _height(shown), WIDTH)
    scale = min(style.room(ax)[0] / (72 * WIDTH) * 10 / style.points("medium"), 1)
    usual = style.points(SMALL)
    size = max(usual * scale**0.5, style.SMALLEST)
    for line, (each, shifted, text) in enumerate(zip(bins, shown.shifted, shown.text, strict=True)):
        _draw_bins(ax, line, each, SHIFTED if shifted else STEADY, scale)
        look = {"size": size, "alpha": 1 if shifted else 0.6, **AS_TYPED}
        letters = int(LETTERS * scale * usual / size)
        if shown.index[line] == CLUSTERS:  # the last line has room below it for every share
            ax.text(GAPS + 0.05, line - 0.3, textwrap.fill(text, letters), va="top", **look)
        else:
            ax.text(GAPS + 0.05, line, _wrapped(text, letters), va="center", **look)
    names = ["Clusters" if name == CLUSTERS else name for name in shown.index]
    style.name_ticks(ax, names, share=0.24)
    for label, shifted in zip(ax.get_yticklabels(), shown.shifted, strict=True):
        label.set_fontweight("bold" if shifted else "normal")
    ax.set(xlim=(0, 1), ylim=(len(shown) - 0.5, -0.5), xticks=[])
    ax.spines[:].set_visible(False)
    ax.tick_params(pad=8 * scale)
    _draw_head(ax, drift, shown)
    return ax


def drift_png(drift: pd.DataFrame) -> tuple[bytes, dict[str, int]]:
    """Return the picture for a notebook, at twice the size at which it is to be shown."""
    figure, image = PaperFigure((WIDTH, _height(_shown(drift, MOST)))), io.BytesIO()
    figure.set_layout_engine("constrained", w_pad=MARGIN, h_pad=MARGIN)
    plot_drift(drift, ax=figure.subplots())
    figure.savefig(image, format="png", dpi=2 * DPI)
    return image.getvalue(), {"width": round(WIDTH * DPI)}


def _shown(drift: Any, most: int) -> pd.DataFrame:
    """Put the shifted columns first, and keep the clusters last."""
    bins = drift.attrs.get("bins") if isinstance(drift, pd.DataFrame) else None
    if not bins or not {"shifted", "text"} <= set(drift) or set(map(repr, drift.index)) - {*bins}:
        raise ValueError(
            "plot_drift draws what check(rows) gives, as in plot_drift(saved.check(rows))."
        )
    if drift.empty:
        raise ValueError("There are no lines to draw.")
    is_last = np.array([name == CLUSTERS for name in drift.index])
    columns = drift[~is_last].sort_values("shifted", ascending=False, kind="stable")
    return pd.concat([columns[: most - is_last.sum()], drift[is_last]])


def _wrapped(text: str, letters: int) -> str:
    """Break the line before the fitted share, unless either half would be too long."""
    halves = text.replace(", against ", ",\nagainst ")
    if max(map(len, halves.split("\n"))) <= letters:
        return halves
    return textwrap.fill(
        text, letters, max_lines=3 if letters > LETTERS / 1.3 else 4, placeholder="…"
    )


def _height(shown: pd.DataFrame) -> float:
    return HEAD + LINE * (len(shown) + max(len(shown.text.iloc[-1]) / LETTERS / 3 - 1, 0))


def _draw_bins(ax: Axes, line: int, bins: Bins, color: str, scale: float) -> None:
    names = bins["names"]
    shares = [np.divide(each, max(sum(each), 1)) for each in (bins["fitted"], bins["new"])]
    step, base = BARS / max(len(names), 1), line + BASE
    middles = np.append(step * (np.arange(len(names)) + 0.5), GAPS)
    thickness = min(0.42 * step, 0.022)
    for each, side, fill in zip(shares, (-1, 1), (FITTED, color), strict=True):
        heights = -TALLEST * each / np.max(shares)
        ax.bar(middles + side * thickness / 2, heights, thickness, base, color=fill, linewidth=0)
    has_gaps = bool(bins["fitted"][-1] + bins["new"][-1])
    floors = [(0.0, BARS), *[(GAPS - 0.025, GAPS + 0.025)] * has_gaps]
    for floor in floors:
        ax.plot(floor, (base, base), color=ink(), linewidth=0.5, alpha=0.3)
    size = max(0.65 * style.points("medium") * scale**0.5, style.SMALLEST)
    labels = _labels(bins, middles, int(BIN_LETTERS * scale * 0.65 * style.points("medium") / size))
    for x, text, place in [*labels, *[(GAPS, "empty", "center")] * has_gaps]:
        ax.text(x, base + 0.04, text, size=size, ha=place, va="top", alpha=0.7, **AS_TYPED)


def _labels(bins: Bins, middles: Any, letters: int) -> list[tuple[float, str, str]]:
    """Name every bin if there is room, and otherwise the two ends."""
    names = bins["names"]
    room = letters // max(len(names), 1)
    if all(len(name) <= room for name in names) or (
        room >= LEAST_LETTERS and not bins["is_ordered"]
    ):
        texts = told_apart(names, room)
        return [(x, text, "center") for x, text in zip(middles, texts, strict=False)]
    first, last = (shortened(names[at], letters // 2 - 1) for at in (0, -1))
    return [(0, first, "left"), (BARS, last, "right")]


def _draw_head(ax: Axes, drift: pd.DataFrame, shown: pd.DataFrame) -> None:
    columns = drift[[name != CLUSTERS for name in drift.index]]
    n_shifted = int(columns.shifted.sum())
    title = f"Shifted: {n_shifted:,} of {count(len(columns), 'column')}"
    if not n_shifted:
        title = "Shifted: the clusters' shares" if drift.shifted.any() else "No clear shift"
    hidden = f" ({len(drift) - len(shown):,} not shown)" if len(shown) < len(drift) else ""
    is_narrow = style.letters(style.room(ax)[0], SMALL) < 2 * LETTERS  # then the key goes under it
    look = {"size": SMALL, "pad": 2 * style.points(SMALL)} if is_narrow else {"size": "medium"}
    ax.set_title(title + hidden, loc="right" if is_narrow else "left", weight="bold", **look)
    first = next(iter(drift.attrs["bins"].values()))
    keys = {f"{sum(first['fitted']):,} fitted": FITTED, f"{sum(first['new']):,} new": STEADY}
    keys |= {"shifted": SHIFTED} if shown.shifted.any() else {}
    style.legend_above(ax, [Patch(color=color, label=label) for label, color in keys.items()])
