"""A heatmap of the profile, which is each cluster's mean or share for each column."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgba

from ksil_core import Dataset, checks
from ksil_core.arrays import Array
from ksil_core.data.overrides import as_names
from ksil_core.describing.describe import build_profile, read_input
from ksil_core.describing.profiles import ALL_ROWS, Profile, format_means
from ksil_viz.geometry import palette
from ksil_viz.plots import style
from ksil_viz.plots.fonts import with_fallback_fonts
from ksil_viz.plots.text_layout import on_draw, uncrowd

MAX_ALPHA = 0.62  # the highest opacity under which the numbers can still be read
MOST = 12


@with_fallback_fonts
def plot_profiles(
    data: Any, labels: Any, *, ax: Axes | None = None, features: Any = None, most: int = MOST
) -> Axes:
    """Draw the `profile`: columns against clusters, coloured by how far each lies from all rows.

    Parameters
    ----------
    data : DataFrame, array, sparse matrix or Dataset
        The rows, in original units.
    labels : sequence, Series or column name
        The label -1 is noise, and left out.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    features : list, optional
        Draw only these columns. For an array, it can instead give the names of all its columns.
    most : int
        Show at most this many lines: each cluster's highest, then the most discriminating.
    """
    features = None if features is None or isinstance(data, Dataset) else as_names(features)
    reader, labeling = read_input(data, labels, features=features)
    profile = build_profile(reader, labeling)
    shown = [at for at, line in enumerate(profile.lines) if not features or line.column in features]
    shown = _top_lines(profile, shown, checks.integer("most", most, 1))
    width = min(4.4 + 1.1 * len(labeling.names), 24)
    ax = style.axes_or_new(ax, 1.6 + 0.29 * len(shown), width)
    return draw_profile(ax, profile, labeling.names, labeling.sizes, shown=shown)


def _top_lines(profile: Profile, lines: Sequence[int], most: int) -> list[int]:
    if not len(lines):
        raise ValueError("No column holds numbers, flags or categories to draw.")
    highest = np.take(lines, profile.tints[lines].argmax(axis=0)) if len(lines) > most else []
    return sorted(list(dict.fromkeys([*sorted(highest), *lines]))[:most])


def draw_profile(
    ax: Axes,
    profile: Profile,
    names: Any,
    sizes: Array,
    order: Any = slice(None),
    shown: Any = None,
) -> Axes:
    """Draw a profile's lines ``shown``, with numbers if they fit, and clusters in ``order``."""
    shown = shown or _top_lines(profile, range(len(profile.lines)), MOST)
    columns = [*np.arange(len(names))[order], -1]  # the last is for all rows together
    cell = 0.58 * style.size_of(ax)[0] / len(columns)
    low, _, high = palette.DIVERGING
    ends = [to_rgba(low, MAX_ALPHA), to_rgba(low, 0), to_rgba(high, 0), to_rgba(high, MAX_ALPHA)]
    stops = list(zip([0, 0.5, 0.5, 1], ends, strict=True))
    shades = LinearSegmentedColormap.from_list("tint", stops)
    tints = np.c_[profile.tints[shown], np.zeros(len(shown))][:, columns]
    ax.imshow(tints, shades, vmin=-1, vmax=1, aspect="auto", interpolation="nearest")
    ax.axvline(len(names) - 0.5, color=palette.NOISE, linewidth=0.6)
    ax.xaxis.tick_top()

    lines = [profile.lines[at] for at in shown]
    ranges = [f" ({e.scale[0][0]:g} to {e.scale[1][0]:g})" if e.scale else "" for e in lines]
    share = style.label_share(ax, len(columns), 0.36)
    size = style.label_ticks(ax, [line.name for line in lines], ends=ranges, share=share)
    cells = [format_means(profile.lines[at], profile.means[at, columns]) for at in shown]
    size = min(size, cell / (style.LETTER * (max(len(text) for row in cells for text in row) + 1)))
    counts = []
    if size >= style.SMALLEST:
        counts = [f" (n={each:,})" for each in np.append(sizes, sizes.sum())[columns]]
        look: dict[str, Any] = {"ha": "center", "va": "center", "size": size}
        for column, texts in enumerate(zip(*cells, strict=True)):
            on_draw(ax, uncrowd, [ax.text(column, at, e, **look) for at, e in enumerate(texts)])
    style.label_ticks(ax, [*names[order], ALL_ROWS], ends=counts, along="x", share=0.3)
    ax.set_ylabel("Column")
    style.label_axis(ax, "Means and shares. Violet is above all rows, and brown below.", share=0.6)
    ax.spines[:].set_visible(False)
    ax.grid(False)
    return ax
