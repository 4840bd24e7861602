"""A bar chart of the ranking that `compare` gives."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.text import Text

from ksil_core.wording import count, percent, shorten
from ksil_viz.geometry import palette
from ksil_viz.plots import style
from ksil_viz.plots.fonts import with_fallback_fonts
from ksil_viz.plots.text_layout import on_draw, uncrowd

NEEDED = ("score", "clusters", "noise", "micro", "macro", "problem")
MOST_LINES = 40
WIDE = 75  # the width in characters from which a labeling's statistics are written in full


@with_fallback_fonts
def plot_comparison(ranking: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw each labeling's score as a bar, with its micro and macro, or say why it has none.

    The score is micro with noise rows counted as 0. The first 40 labelings are drawn.

    Parameters
    ----------
    ranking : DataFrame
        What `compare` gives, or some of its rows in any order.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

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
    ax = style.axes_or_new(ax, 1.3 + 0.3 * len(shown), 8.4)
    _draw_scores(ax, shown)
    size = style.label_ticks(ax, shown.index, share=0.3)
    remarks = [_annotate(ax, at, line, size) for at, (_, line) in enumerate(shown.iterrows())]
    on_draw(ax, uncrowd, remarks)
    ax.set_ylim(len(shown) - 0.5, -0.5)
    ax.spines["left"].set_visible(False)
    style.label_axis(ax, "; ".join(["Mean silhouette", *_caveats(ranking)]), share=0.6)
    return ax


def _draw_scores(ax: Axes, shown: pd.DataFrame) -> None:
    places = np.flatnonzero(shown["score"].notna())
    scored = shown.iloc[places]
    values = scored[["score", "micro", "macro"]].to_numpy(float)
    low, high = values.min(initial=0), values.max(initial=0.1)
    margin = 0.05 * (high - low)
    ax.set_xlim(low - margin if low < 0 else 0, high + margin)
    ax.axvline(0, color=style.text_color(), linewidth=0.6)
    if len(places):
        label = "score (noise counts 0)"
        ax.barh(places, scored["score"], 0.66, color=palette.NOISE, alpha=0.55, label=label)
        ax.plot(scored["micro"], places, "o", color=palette.MICRO, markersize=5, label="micro")
        ax.plot(scored["macro"], places, "D", color=palette.MACRO, mfc="none", label="macro")
        style.legend_above(ax, share=0.6)


def _annotate(ax: Axes, place: int, line: pd.Series, size: float) -> Text:
    """Write a labeling's statistics beside the plot and, if it has no bar, the reason."""
    look = {**style.NO_MATH, "textcoords": "offset points", "va": "center", "size": size}
    width = style.chars_in(style.size_of(ax)[0], size)
    if pd.isna(line["score"]):
        problem = line["problem"] or "Not scored yet."
        text = shorten(problem, width // (2 if width >= WIDE else 3))
        written = ax.annotate(text, (0, place), (5, 0), style="italic", **look)
        written.set(alpha=0.7, in_layout=False, clip_on=True, clip_box=ax.bbox)
    stats = _stats(line) if width >= WIDE else _stats(line).partition(", ")[0]
    return ax.annotate(stats, (1, place), (5, 0), ax.get_yaxis_transform(), **look)


def _stats(line: pd.Series) -> str:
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
