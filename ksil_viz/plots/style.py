"""The look that the figures share. It follows rcParams, and never changes them."""

import io
import os
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend

from ksil_core.wording import shorten_unique
from ksil_viz.plots.text_layout import SMALLEST, keep_inside, on_draw, uncrowd

# For anything a user wrote: a dollar sign in a column name is no formula.
AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}
SMALL, TINY = "small", "x-small"
LETTER, LINE = 0.56, 1.25  # a letter's mean width and a line's height, in font sizes
LONG_NAME, SHRUNK = 33, 0.72  # letters, and a share of the usual font size
PRINT_DPI = 300
DESCRIPTION_KEYS = {"pdf": "Subject", "svg": "Description", "png": "Description"}


class PaperFigure(Figure):
    """A figure whose files keep text as text, and its ``description`` in their metadata.

    A notebook shows it even if pyplot does not hold it.
    """

    description = ""

    def savefig(self, fname: Any, **options: Any) -> None:
        """Save as matplotlib does, with rasterised points fine enough for print."""
        suffix = Path(fname).suffix[1:] if isinstance(fname, str | os.PathLike) else ""
        kind = (options.get("format") or suffix or mpl.rcParams["savefig.format"]).lower()
        if self.description and kind in DESCRIPTION_KEYS:
            own = {DESCRIPTION_KEYS[kind]: self.description}
            options["metadata"] = own | (options.get("metadata") or {})
        if kind in ("pdf", "svg", "eps") and mpl.rcParams["savefig.dpi"] == "figure":
            options.setdefault("dpi", max(self.dpi, PRINT_DPI))
        with mpl.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42, "svg.fonttype": "none"}):
            super().savefig(fname, **options)

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=96)
        return image.getvalue()


def new_figure(width: float, height: float) -> Figure:
    """Make a figure that pyplot holds."""
    import matplotlib.pyplot as plt  # here, since importing it chooses a backend

    return plt.figure(figsize=(width, height), layout="constrained", FigureClass=PaperFigure)


def axes_or_new(ax: Axes | None, height: float = 4.2, width: float = 0) -> Axes:
    """Return the Axes to draw in. A new one has the style's width, and grows with its type."""
    if ax is None:
        scale = points("medium") / 10
        ax = new_figure(width * scale or mpl.rcParams["figure.figsize"][0], height * scale).gca()
    ax.spines[["top", "right"]].set_visible(False)
    for name, axis in {"x": ax.xaxis, "y": ax.yaxis}.items():
        axis.set_tick_params(labelsize=styled(f"{name}tick.labelsize"))
        axis.label.set(size=styled("axes.labelsize"), **AS_TYPED)
    on_draw(ax, keep_inside, ax)
    return ax


def height_for(n_lines: float, margins: float = 1.3) -> float:
    """Return the height in inches of a plot with so many lines of text."""
    return min(margins + 0.17 * n_lines, 14)


def points(size: Any) -> float:
    """Return a font size, such as "small", in points."""
    return FontProperties(size=size).get_size_in_points()


def styled(key: str) -> float:
    """Return one of the style's font sizes, a step smaller if it has none of its own."""
    size = mpl.rcParams[key]  # type: ignore[index]
    return points(SMALL if size == "medium" else size)


def ink() -> str:
    """Return the text colour of the user's style."""
    return mpl.rcParams["text.color"]


def room(ax: Axes) -> tuple[float, float]:
    """Return, in points, about the width and height of a plot together with its labels."""
    figure: Any = ax.figure
    spec = ax.get_subplotspec()
    box = spec.get_position(figure) if spec else ax.get_position(original=True)
    # Before any layout, matplotlib leaves 23% of each side for margins.
    return tuple(np.minimum(np.divide(box.size, 0.77), 1) * figure.bbox.size * 72 / figure.dpi)


def letters(length: float, size: Any) -> int:
    """Count the letters that fit a length in points."""
    return max(int(length / (LETTER * points(size))), 6)


def wrapped(name: str, width: int) -> str:
    """Break a name into lines, at spaces only."""
    return textwrap.fill(name, width, break_long_words=False, break_on_hyphens=False)


def share_beside(ax: Axes, n_columns: int, most: float) -> float:
    """Return the share of the width that names can take, and leave room to name some columns."""
    return float(np.clip(0.86 - n_columns * 1.15 * SMALLEST / room(ax)[0], 0.18, most))


def title_axis(ax: Axes, *lines: str, along: str = "x", share: float = 0.75) -> None:
    """Title an axis, in lines no longer than a share of the room."""
    label = getattr(ax, f"{along}axis").label
    width = letters(share * room(ax)[along == "y"], label.get_size())
    label.set_text("\n".join(part for line in lines for part in textwrap.wrap(line, width)))


def name_ticks(
    ax: Axes,
    names: Sequence[Any],
    places: Any = None,
    colors: Sequence[str] = (),
    *,
    ends: Sequence[str] = (),
    along: str = "y",
    share: float = 0.36,
) -> float:
    """Name places along an axis, within a ``share`` of the room, and return the font's size.

    Names under a plot stand upright where they would touch. Their ``ends`` are never cut, and
    their ticks take any ``colors``.
    """
    axis, (depth, length) = getattr(ax, f"{along}axis"), room(ax)[:: 1 if along == "y" else -1]
    lane, usual = 0.6 * length / len(names), styled(f"{along}tick.labelsize")
    texts, ends = list(map(str, names)), ends or [""] * len(names)
    end, word = max(map(len, ends)), max(map(len, " ".join([*texts, *ends]).split(" ")))
    longest, across = max(map(len, texts)) + end, int(lane / (LETTER * usual))
    is_turned = along == "x" and (word > across or longest > 2.5 * across)
    size, width, n_lines = usual, across, 3
    if along == "y" or is_turned:
        can_wrap = word <= letters(share * depth, SHRUNK * usual)
        n_lines = int(np.clip(lane // (LINE * usual), 1, n_lines)) if can_wrap else 1
        # Smaller type beats a cut name, though only up to a point if the name is very long.
        whole, long = (
            share * depth / LETTER / np.array([max(longest / n_lines, word, 1), LONG_NAME])
        )
        size = min(usual, max(min(lane / LINE, max(whole, min(long, SHRUNK * usual))), SMALLEST))
        width = letters(share * depth + 1, size)
    texts = list(map(str.__add__, shorten_unique(texts, max(n_lines * width - end, 6)), ends))
    texts = [wrapped(text, width) for text in texts] if n_lines > 1 else texts
    axis.set_ticks(range(len(names)) if places is None else places, texts, **AS_TYPED)
    axis.set_tick_params(labelsize=size, labelrotation=90 * is_turned, length=0)
    if colors:
        axis.set_tick_params(length=0.6 * size, width=0.75 * size, direction="out", pad=2)
        for tick, color in zip(axis.get_major_ticks(), colors, strict=True):
            tick.tick1line.set_markeredgecolor(color)
            tick.tick2line.set_markeredgecolor(color)
    on_draw(ax, uncrowd, axis)
    return size


def legend_above(ax: Axes, handles: Sequence[Any] = (), share: float = 0.85) -> Legend:
    """Put the legend over the plot, where it hides nothing, in as few rows as fit the room."""
    handles = list(handles or ax.get_legend_handles_labels()[0])
    size, width = styled("legend.fontsize"), share * room(ax)[0]
    lengths = np.array([len(str(each.get_label())) + 4 for each in handles])
    size = size if lengths.sum() <= letters(width, size) else min(size, points(TINY))
    fitting = (
        count
        for count in range(len(handles), 1, -1)
        if sum(map(max, np.array_split(lengths, count))) <= letters(width, size)
    )
    return ax.legend(
        handles=handles,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=next(fitting, 1),
        frameon=False,
        fontsize=size,
        borderaxespad=0.2,
        borderpad=0,
        columnspacing=1,
        handlelength=1.4,
        handletextpad=0.4,
    )
