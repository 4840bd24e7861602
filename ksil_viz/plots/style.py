"""Fonts, sizes, labels and legends for all figures. It reads rcParams, and never changes them."""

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
NO_MATH: dict[str, Any] = {"parse_math": False, "usetex": False}
SMALL, TINY = "small", "x-small"
LETTER, LINE = 0.56, 1.25  # a letter's mean width and a line's height, in font sizes
LONG_NAME, SHRUNK = 33, 0.72  # a length in characters, and a share of the usual font size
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
    """Style and return ``ax``, or a new Axes whose size in inches scales with the font size."""
    if ax is None:
        scale = font_size("medium") / 10
        ax = new_figure(width * scale or mpl.rcParams["figure.figsize"][0], height * scale).gca()
    ax.spines[["top", "right"]].set_visible(False)
    for name, axis in {"x": ax.xaxis, "y": ax.yaxis}.items():
        axis.set_tick_params(labelsize=rc_font_size(f"{name}tick.labelsize"))
        axis.label.set(size=rc_font_size("axes.labelsize"), **NO_MATH)
    on_draw(ax, keep_inside, ax)
    return ax


def height_for(n_lines: float, margins: float = 1.3) -> float:
    """Return the height in inches of a plot with ``n_lines`` lines of text."""
    return min(margins + 0.17 * n_lines, 14)


def font_size(size: Any) -> float:
    """Return a font size, such as "small", in points."""
    return FontProperties(size=size).get_size_in_points()


def rc_font_size(key: str) -> float:
    """Return a font size from rcParams in points, taking the default "medium" as "small"."""
    size = mpl.rcParams[key]  # type: ignore[index]
    return font_size(SMALL if size == "medium" else size)


def text_color() -> str:
    """Return the text colour of the user's style."""
    return mpl.rcParams["text.color"]


def size_of(ax: Axes) -> tuple[float, float]:
    """Return, in points, about the width and height of a plot together with its labels."""
    figure: Any = ax.figure
    spec = ax.get_subplotspec()
    box = spec.get_position(figure) if spec else ax.get_position(original=True)
    # Before any layout, matplotlib leaves 23% of each side for margins.
    return tuple(np.minimum(np.divide(box.size, 0.77), 1) * figure.bbox.size * 72 / figure.dpi)


def chars_in(length: float, size: Any) -> int:
    """Estimate how many characters fit a length in points, and allow at least 6."""
    return max(int(length / (LETTER * font_size(size))), 6)


def wrapped(name: str, width: int) -> str:
    """Break a name into lines, at spaces only."""
    return textwrap.fill(name, width, break_long_words=False, break_on_hyphens=False)


def label_share(ax: Axes, n_columns: int, most: float) -> float:
    """Return the share of the width for row labels that leaves room for ``n_columns`` labels."""
    return float(np.clip(0.86 - n_columns * 1.15 * SMALLEST / size_of(ax)[0], 0.18, most))


def label_axis(ax: Axes, *lines: str, along: str = "x", share: float = 0.75) -> None:
    """Set an axis label, wrapped to a ``share`` of the plot's width or height."""
    label = getattr(ax, f"{along}axis").label
    width = chars_in(share * size_of(ax)[along == "y"], label.get_size())
    label.set_text("\n".join(part for line in lines for part in textwrap.wrap(line, width)))


def label_ticks(
    ax: Axes,
    names: Sequence[Any],
    places: Any = None,
    colors: Sequence[str] = (),
    *,
    ends: Sequence[str] = (),
    along: str = "y",
    share: float = 0.36,
) -> float:
    """Set tick labels that fit a ``share`` of the plot, and return their font size.

    Names are wrapped, shrunk, shortened or, on the x axis, rotated. ``ends`` are suffixes that are
    never shortened, and ``colors`` are for the tick marks.
    """
    # ``length`` runs along the axis and ``depth`` across it. A lane is the length for one name.
    axis, (depth, length) = getattr(ax, f"{along}axis"), size_of(ax)[:: 1 if along == "y" else -1]
    lane, usual = 0.6 * length / len(names), rc_font_size(f"{along}tick.labelsize")
    texts, ends = list(map(str, names)), ends or [""] * len(names)
    end, word = max(map(len, ends)), max(map(len, " ".join([*texts, *ends]).split(" ")))
    longest, across = max(map(len, texts)) + end, int(lane / (LETTER * usual))
    is_rotated = along == "x" and (word > across or longest > 2.5 * across)
    size, width, n_lines = usual, across, 3
    if along == "y" or is_rotated:
        can_wrap = word <= chars_in(share * depth, SHRUNK * usual)
        n_lines = int(np.clip(lane // (LINE * usual), 1, n_lines)) if can_wrap else 1
        # Prefer a smaller font to a shortened name, but only down to a limit for very long names.
        whole, long = (
            share * depth / LETTER / np.array([max(longest / n_lines, word, 1), LONG_NAME])
        )
        size = min(usual, max(min(lane / LINE, max(whole, min(long, SHRUNK * usual))), SMALLEST))
        width = chars_in(share * depth + 1, size)
    texts = list(map(str.__add__, shorten_unique(texts, max(n_lines * width - end, 6)), ends))
    texts = [wrapped(text, width) for text in texts] if n_lines > 1 else texts
    axis.set_ticks(range(len(names)) if places is None else places, texts, **NO_MATH)
    axis.set_tick_params(labelsize=size, labelrotation=90 * is_rotated, length=0)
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
    size, width = rc_font_size("legend.fontsize"), share * size_of(ax)[0]
    lengths = np.array([len(str(each.get_label())) + 4 for each in handles])
    size = size if lengths.sum() <= chars_in(width, size) else min(size, font_size(TINY))
    fitting = (
        count
        for count in range(len(handles), 1, -1)
        if sum(map(max, np.array_split(lengths, count))) <= chars_in(width, size)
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
