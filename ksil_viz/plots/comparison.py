"""Several labelings of one table, ranked."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ksil_core.wording import count, percent, shortened, told_apart
from ksil_viz.geometry import palette
from ksil_viz.plots.fonts import with_fallback_fonts
from ksil_viz.plots.style import AS_TYPED, SMALL, axes_or_new, ink, legend_above

NEEDED = ("score", "clusters", "noise", "micro", "macro", "problem")
MOST_LINES = 40
NAME_WIDTH, PROBLEM_WIDTH = 34, 60


@with_fallback_fonts
def plot_comparison(ranking: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw each labeling's score as a bar, with its micro and macro, or else its problem.

    A bar falls short of its micro by what the noise costs. The first 40 labelings are drawn.

    Parameters
    ----------
    ranking : DataFrame
        What `compare` gives, or some of its rows in any order.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from ksil_core import compare
    >>> ranking = compare([0, 1, 5, 6], {"pairs": [0, 0, 1, 1], "one": [0, 0, 0, 0]})
    >>> [name.get_text() for name in plot_comparison(ranking).get_yticklabels()]
    ['pairs', 'one']
    """
    if not isinstance(ranking, pd.DataFrame) or not set(NEEDED) <= set(ranking):
        raise TypeError(
            f"plot_comparison takes the table that compare() gives, with the columns {NEEDED}."
        )
    if ranking.empty:
        raise ValueError("The ranking has no labeling to draw.")
    shown = ranking.iloc[:MOST_LINES]
    ax = axes_or_new(ax, 8.4, 1.3 + 0.3 * len(shown))
    _scores(ax, shown)
    for place, (_, line) in enumerate(shown.iterrows()):
        _remarks(ax, place, line)
    ax.set_yticks(range(len(shown)), told_apart(shown.index, NAME_WIDTH), **AS_TYPED)
    ax.set_ylim(len(shown) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.set_xlabel("; ".join(["Mean silhouette", *_caveats(ranking)]), size=9)
    return ax


def _scores(ax: Axes, shown: pd.DataFrame) -> None:
    places = np.flatnonzero(shown["score"].notna())
    scored = shown.iloc[places]
    values = scored[["score", "micro", "macro"]].to_numpy(float)
    low, high = values.min(initial=0), values.max(initial=0.1)
    margin = 0.05 * (high - low)
    ax.set_xlim(low - margin if low < 0 else 0, high + margin)
    ax.axvline(0, color=ink(), linewidth=0.6)
    if len(places):
        label = "score (noise counts 0)"
        ax.barh(places, scored["score"], 0.66, color=palette.NOISE, alpha=0.55, label=label)
        ax.plot(scored["micro"], places, "o", color=palette.MICRO, markersize=5, label="micro")
        ax.plot(scored["macro"], places, "D", color=palette.MACRO, mfc="none", label="macro")
        legend_above(ax, 3)


def _remarks(ax: Axes, place: int, line: pd.Series) -> None:
    """Write a labeling's figures beside the plot, and in place of a bar why it has none."""
    style: dict[str, Any] = {
        **AS_TYPED,
        "textcoords": "offset points",
        "va": "center",
        "size": SMALL,
    }
    ax.annotate(_figures(line), (1, place), (5, 0), ax.get_yaxis_transform(), **style)
    if pd.isna(line["score"]):
        text = shortened(line["problem"] or "Not scored yet.", PROBLEM_WIDTH)
        written = ax.annotate(text, (0, place), (5, 0), style="italic", **style)
        written.set(alpha=0.7, in_layout=False, clip_on=True, clip_box=ax.bbox)


def _figures(line: pd.Series) -> str:
    if pd.isna(line["clusters"]):
        return ""
    parts = [count(int(line["clusters"]), "cluster")]
    parts += [f"{percent(line['noise'])} noise"] if line["noise"] else []
    parts += [f"ARI {line['ARI']:z.2f}"] if "ARI" in line else []
    return ", ".join(parts)


def _caveats(ranking: pd.DataFrame) -> list[str]:
    estimated = set(ranking.attrs.get("estimated", ())) & set(ranking.index)
    caveats = {
        "in the models' own space": ranking.attrs.get("space") == "own",
        "estimated": bool(estimated),
        f"the first {MOST_LINES} of {len(ranking):,} labelings": len(ranking) > MOST_LINES,
    }
    return [text for text, holds in caveats.items() if holds]
